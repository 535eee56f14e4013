#include "cpu/batch/states.hpp"

#include "core/base/philox.hpp"

namespace quest::cpu::batch {

namespace {

/// The first of the ascending totals that exceeds `limit`, or else the last. Their number is a power of two.
Index firstAbove(std::span<const double> totals, double limit) {
    Index first = 0;
    for (Index half = std::ssize(totals) / 2; half > 0; half /= 2)
        first += totals[first + half - 1] <= limit ? half : 0;
    return first;
}

}  // namespace

void readStates(const Program& program, const double* states, Group group, double* ket) {
    const Index size = std::ssize(program.firstAddresses);
    for (Index index = 0; index < size; index++) {
        double* const cell = ket + (Index{2} * group.numLanes * program.firstAddresses[index]);
        for (int lane = 0; lane < group.numLanes; lane++) {
            const double* const parts = states + (2 * ((group.memberIn(lane) * size) + index));
            cell[lane] = parts[0];
            cell[group.numLanes + lane] = parts[1];
        }
    }
}

void writeStates(const Program& program, const double* ket, Group group, double* states) {
    const Index size = std::ssize(program.lastAddresses);
    for (Index index = 0; index < size; index++) {
        const double* const cell = ket + (Index{2} * group.numLanes * program.lastAddresses[index]);
        for (int lane = 0; lane < group.count; lane++) {
            double* const parts = states + (2 * (((group.first + lane) * size) + index));
            parts[0] = cell[lane];
            parts[1] = cell[group.numLanes + lane];
        }
    }
}

void findChances(const Program& program, const double* ket, Group group, double* chances) {
    const Index size = numBasisStatesOf(program);
    const Index stride = program.isDensityMatrix ? size + 1 : 1;
    for (Index state = 0; state < size; state++) {
        const double* const real = ket + (Index{2} * group.numLanes * program.lastAddresses[state * stride]);
        const double* const imag = real + group.numLanes;
        for (int lane = 0; lane < group.count; lane++)
            chances[(lane * size) + state] =
                program.isDensityMatrix ? real[lane] : (real[lane] * real[lane]) + (imag[lane] * imag[lane]);
    }
}

void writeProbabilities(const Program& program, const double* chances, std::span<const int> qubits, Group group,
                        double* probabilities) {
    const Index size = numBasisStatesOf(program);
    const Index numOutcomes = powerOfTwo(static_cast<int>(qubits.size()));
    BitRoutes outcomeOf;
    for (int k = 0; k < std::ssize(qubits); k++) outcomeOf.add(qubits[k], k);
    double* const rows = probabilities + (group.first * numOutcomes);
    std::fill_n(rows, group.count * numOutcomes, 0.0);
    for (Index state = 0; state < size; state++) {
        const auto outcome = static_cast<Index>(outcomeOf(state));
        for (int lane = 0; lane < group.count; lane++)
            rows[(lane * numOutcomes) + outcome] += chances[(lane * size) + state];
    }
}

void drawSamples(const Program& program, double* chances, Index numSamples, Group group, const BatchArrays& arrays) {
    const Index size = numBasisStatesOf(program);
    for (int lane = 0; lane < group.count; lane++) {
        const std::span totals(chances + (lane * size), size);
        double total = 0;
        for (double& chance : totals) chance = total += std::max(chance, 0.0);
        const std::uint64_t key = arrays.sampleKeys[group.first + lane];
        Index* const samples = arrays.samples + ((group.first + lane) * numSamples);
        for (Index shot = 0; shot < numSamples; shot++)
            samples[shot] = firstAbove(totals, toUniform(philox(key, 0, shot).low) * total);
    }
}

}  // namespace quest::cpu::batch
