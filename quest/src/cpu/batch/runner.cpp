/** @file
 * Divides a batch into groups of members and the groups among threads, and works out each member's formulas.
 */
#include <algorithm>
#include <atomic>
#include <climits>
#include <cmath>
#include <utility>

#include "core/backend/backends.hpp"
#include "core/backend/kernels/formulas.hpp"
#include "core/base/host_memory.hpp"
#include "core/runtime/launch.hpp"
#include "cpu/batch/program.hpp"
#include "cpu/batch/states.hpp"
#include "cpu/host/machine.hpp"

namespace quest::cpu {

namespace {

constexpr KernelInfo energiesKernel{"quest::batchEnergies"};
constexpr KernelInfo gradientsKernel{"quest::batchGradients"};

constexpr Index maxBytesPerThread = Index{32} << 20;
static_assert(maxVectorBytes / sizeof(double) <= CHAR_BIT, "A byte holds a flag for each lane.");

/// Rough costs on one core. A vector's lanes take no longer than one lane does.
constexpr double secondsPerVectorFlop = 1.3e-10;
constexpr double secondsPerNumber = 3e-9;
constexpr double secondsToWakeThreads = 5e-6;

/// Long enough that threads seldom meet at the counter, or write to one cache line.
constexpr double secondsPerClaim = 1e-4;

/// A group's states fill at most three quarters of the level 1 cache, which leaves room for the steps and tables.
int chooseBlockBits(int numLanes, bool wantsGradients) {
    const Index bytesPerAddress = Index{sizeof(double)} * 2 * numLanes * (wantsGradients ? 2 : 1);
    return highestBit(std::max(cacheSizes().level1 * 3 / 4 / bytesPerAddress, powerOfTwo(maxOperationTargets)));
}

struct ThreadMemory {
    batch::Workspace workspace;
    double* numbers = nullptr;       ///< The variables and the results of the formulas, with a lane for each member.
    double* numberSlopes = nullptr;  ///< The energy's derivative by each number.
    double* chances = nullptr;       ///< The probability of each basis state.
};

class Runner final : public BatchRunner {
public:
    Runner(const BatchCircuit& circuit, BatchSpec spec, batch::GroupKernel kernel, batch::Program program)
        : spec_(std::move(spec)),
          kernel_(kernel),
          program_(std::move(program)),
          formulas_(circuit.formulas),
          numVariables_(circuit.numVariables),
          numGates_(std::ssize(circuit.gates)) {}

    /// Whole pages, so that threads share none.
    [[nodiscard]] Index bytesPerThread() const {
        constexpr Index pageBytes = 4096;
        ThreadMemory memory;
        Index bytes = 0;
        forEachArray(memory, [&](double*& /*array*/, Index size) { bytes += size * Index{sizeof(double)}; });
        return ((bytes / pageBytes) + 1) * pageBytes;
    }

    [[nodiscard]] Index chunkSize() const override {
        constexpr double seconds = 0.05;
        constexpr Index maxValues = powerOfTwo(23);
        const Index round = Index{kernel_.numLanes} * maxThreads();
        const auto numRounds = static_cast<Index>(seconds / secondsPerGroup());
        return round * std::max<Index>(1, std::min(numRounds, maxValues / (round * (numInputs() + numOutputs() + 1))));
    }

    [[nodiscard]] double estimateSeconds(Index numMembers) const override {
        const int numShares = threadsFor(numMembers);
        const Index numRounds = (numGroups(numMembers) + numShares - 1) / numShares;
        return (static_cast<double>(numRounds) * secondsPerGroup()) + (numShares > 1 ? secondsToWakeThreads : 0);
    }

    std::vector<Index> run(const BatchArrays& arrays) override {
        const Index numMembers = arrays.numMembers;
        if (numMembers == 0) return {};
        const int numShares = threadsFor(numMembers);
        const Index stride = bytesPerThread();
        if (numShares > numWorkspaces_) {
            memory_ = std::make_unique<HostMemory>(numShares * stride, HostMemory::Use::whole);
            numWorkspaces_ = numShares;
        }
        const Index end = numGroups(numMembers);
        std::vector<std::uint8_t> faultyLanes(end);
        // Threads claim groups as they go, since those that share a core or a busy host run at different speeds.
        const auto groupsPerClaim = std::clamp<Index>(static_cast<Index>(secondsPerClaim / secondsPerGroup()), 1,
                                                      (end + numShares - 1) / numShares);
        std::atomic<Index> numClaimed = 0;
        const auto runShare = [&](Share share) {
            const ThreadMemory memory = layOut(static_cast<std::byte*>(memory_->data()) + (share.index * stride));
            for (Index start = 0; (start = numClaimed.fetch_add(groupsPerClaim)) < end;)
                for (Index number = start; number < std::min(start + groupsPerClaim, end); number++) {
                    const Index first = number * kernel_.numLanes;
                    const auto count = static_cast<int>(std::min<Index>(kernel_.numLanes, numMembers - first));
                    faultyLanes[number] =
                        static_cast<std::uint8_t>(runGroup(memory, arrays, {first, count, kernel_.numLanes}));
                }
        };
        launch({spec_.wantsGradients ? gradientsKernel : energiesKernel, Device::cpu, workOf(numMembers), numShares},
               [&] { forEachShare(numShares, runShare); });
        std::vector<Index> faulty;
        for (Index number = 0; number < end; number++)
            for (const int lane : BitsOf(faultyLanes[number])) faulty.push_back((number * kernel_.numLanes) + lane);
        return faulty;
    }

private:
    [[nodiscard]] Index numNumbers() const { return numVariables_ + std::ssize(formulas_); }
    [[nodiscard]] bool readsChances() const { return spec_.wantsProbabilities || spec_.numSamples > 0; }

    /// The numbers of one member that are read from the arrays, and that are written to them.
    [[nodiscard]] Index numInputs() const {
        return numVariables_ + (spec_.hasInitialStates ? powerOfTwo(program_.numQubits + 1) : 0);
    }
    [[nodiscard]] Index numOutputs() const {
        return program_.numObservables + (spec_.wantsGradients ? numVariables_ : 0) +
               (spec_.wantsStates ? powerOfTwo(program_.numQubits + 1) : 0) +
               (spec_.wantsProbabilities ? powerOfTwo(static_cast<int>(spec_.measuredQubits.size())) : 0) +
               spec_.numSamples;
    }

    [[nodiscard]] Index numGroups(Index numMembers) const {
        return (numMembers + kernel_.numLanes - 1) / kernel_.numLanes;
    }
    [[nodiscard]] int maxThreads() const { return spec_.isMultithreaded ? numThreads() : 1; }

    [[nodiscard]] int threadsFor(Index numMembers) const {
        const Index groups = numGroups(numMembers);
        const auto worthwhile =
            static_cast<Index>(static_cast<double>(groups) * secondsPerGroup() / secondsToWakeThreads);
        return static_cast<int>(std::clamp<Index>(std::min(groups, worthwhile), 1, maxThreads()));
    }

    /// The backward pass undoes each gate on two states, and takes their overlaps.
    [[nodiscard]] Index flopsPerMember() const {
        constexpr Index flopsPerAngle = 100;
        const Index forward = program_.forwardFlops + program_.observableFlops;
        const Index backward = (3 * program_.forwardFlops) + program_.observableFlops;
        return forward + (spec_.wantsGradients ? backward : 0) + (flopsPerAngle * std::ssize(program_.angles));
    }

    [[nodiscard]] double secondsPerGroup() const {
        constexpr Index numbersPerSample = 10;
        const Index numInStates =
            (spec_.hasInitialStates || spec_.wantsStates || readsChances()) ? powerOfTwo(program_.numQubits) : 0;
        const Index count = numNumbers() + 1 + numInStates + (numbersPerSample * spec_.numSamples);
        return (secondsPerVectorFlop * static_cast<double>(flopsPerMember())) +
               (secondsPerNumber * static_cast<double>(kernel_.numLanes * count));
    }

    [[nodiscard]] Work workOf(Index numMembers) const {
        const Index columnBytes = numMembers * Index{sizeof(double)};
        Work work;
        work.bytesRead = columnBytes * numInputs();
        work.bytesWritten = columnBytes * numOutputs();
        work.flops = numMembers * flopsPerMember();
        work.problemSize = numMembers << program_.numQubits;
        work.iterations = numMembers;
        work.numGates = numMembers * numGates_;
        return work;
    }

    /// Calls `visit(array, numDoubles)` for each array of a thread.
    template <typename Visit>
    void forEachArray(ThreadMemory& memory, const Visit& visit) const {
        batch::Workspace& space = memory.workspace;
        const Index lanes = kernel_.numLanes;
        const Index stateSize = (2 * lanes) << program_.numQubits;
        const Index anglesSize = lanes * std::ssize(program_.angles);
        visit(space.ket, stateSize);
        visit(space.energies, lanes * program_.numObservables);
        if (readsChances()) visit(memory.chances, lanes * batch::numBasisStatesOf(program_));
        if (spec_.wantsGradients) {
            visit(space.bra, stateSize);
            visit(space.weights, lanes * program_.numObservables);
            visit(space.overlaps, 3 * lanes * std::ssize(program_.runs));
            visit(space.phaseOverlaps, lanes * program_.numPhases);
            visit(space.angleSlopes, anglesSize);
            visit(memory.numberSlopes, lanes * numNumbers());
        }
        for (double** const array : {&space.halfAngles, &space.cosines, &space.sines}) visit(*array, anglesSize);
        visit(space.products, 4 * lanes * std::ssize(program_.runs));
        visit(space.phases, 2 * lanes * program_.numPhases);
        visit(memory.numbers, lanes * numNumbers());
    }

    [[nodiscard]] ThreadMemory layOut(void* start) const {
        ThreadMemory memory;
        auto* next = static_cast<double*>(start);
        forEachArray(memory, [&](double*& array, Index size) { array = std::exchange(next, next + size); });
        return memory;
    }

    /// The operands of a step for the member whose first number is at `numbers`.
    [[nodiscard]] std::pair<double, double> operandsOf(const FormulaStep& step, const double* numbers) const {
        const int count = kernels::numOperands(step);
        return {count > 0 ? numbers[step.first * kernel_.numLanes] : 0,
                count > 1 ? numbers[step.second * kernel_.numLanes] : 0};
    }

    /// Returns the lanes whose results mean nothing.
    [[nodiscard]] Mask runGroup(const ThreadMemory& memory, const BatchArrays& arrays, batch::Group group) const {
        const batch::Workspace& space = memory.workspace;
        const Index lanes = kernel_.numLanes;
        const Index numObservables = program_.numObservables;
        Mask faulty = findAngles(memory, arrays.values, group);
        for (int lane = 0; spec_.wantsGradients && lane < lanes; lane++)
            for (Index k = 0; k < numObservables; k++)
                space.weights[(k * lanes) + lane] =
                    arrays.weights != nullptr ? arrays.weights[(group.memberIn(lane) * numObservables) + k] : 1;
        if (spec_.hasInitialStates) batch::readStates(program_, arrays.initialStates, group, space.ket);
        kernel_.run(program_, space);

        for (int lane = 0; lane < group.count; lane++)
            for (Index k = 0; k < numObservables; k++) {
                const double energy = space.energies[(k * lanes) + lane];
                arrays.energies[((group.first + lane) * numObservables) + k] = energy;
                const bool isWeightFinite = !spec_.wantsGradients || std::isfinite(space.weights[(k * lanes) + lane]);
                if (!std::isfinite(energy) || !isWeightFinite) faulty |= bit(lane);
            }
        if (spec_.wantsGradients)
            faulty |= writeGradients(memory, group.count, arrays.gradients + (group.first * numVariables_));
        if (spec_.wantsStates) batch::writeStates(program_, space.ket, group, arrays.states);
        if (readsChances()) batch::findChances(program_, space.ket, group, memory.chances);
        if (spec_.wantsProbabilities)
            batch::writeProbabilities(program_, memory.chances, spec_.measuredQubits, group, arrays.probabilities);
        if (spec_.numSamples > 0) batch::drawSamples(program_, memory.chances, spec_.numSamples, group, arrays);
        return faulty & lowBits(group.count);
    }

    /// Returns the lanes in which a number is not finite.
    [[nodiscard]] Mask findAngles(const ThreadMemory& memory, const double* values, batch::Group group) const {
        const int lanes = kernel_.numLanes;
        Mask faulty = 0;
        for (int lane = 0; lane < lanes; lane++) {
            const double* const row = values + (group.memberIn(lane) * numVariables_);
            double* const numbers = memory.numbers + lane;
            bool areAllFinite = true;
            for (Index k = 0; k < numVariables_; k++) {
                numbers[k * lanes] = row[k];
                areAllFinite &= std::isfinite(row[k]);
            }
            for (Index k = 0; k < std::ssize(formulas_); k++) {
                const auto [first, second] = operandsOf(formulas_[k], numbers);
                const double value = kernels::formulaValue(formulas_[k], first, second);
                numbers[(numVariables_ + k) * lanes] = value;
                areAllFinite &= std::isfinite(value);
            }
            double* halfAngle = memory.workspace.halfAngles + lane;
            for (const batch::Angle& angle : program_.angles) {
                const double value = (angle.scale * numbers[angle.number * lanes]) + angle.offset;
                *halfAngle = value / 2;
                halfAngle += lanes;
                areAllFinite &= std::isfinite(value);
            }
            if (!areAllFinite) faulty |= bit(lane);
        }
        return faulty;
    }

    /// Carries the slopes by the angles back through the formulas. Returns the lanes in which one is not finite.
    Mask writeGradients(const ThreadMemory& memory, int count, double* gradients) const {
        const int lanes = kernel_.numLanes;
        std::fill_n(memory.numberSlopes, lanes * numNumbers(), 0.0);
        const double* angleSlopes = memory.workspace.angleSlopes;
        for (const batch::Angle& angle : program_.angles) {
            double* const slopes = memory.numberSlopes + (angle.number * lanes);
            for (int lane = 0; lane < lanes; lane++) slopes[lane] += angle.scale * angleSlopes[lane];
            angleSlopes += lanes;
        }
        Mask faulty = 0;
        for (int lane = 0; lane < count; lane++) {
            const double* const numbers = memory.numbers + lane;
            double* const slopes = memory.numberSlopes + lane;
            for (Index k = std::ssize(formulas_) - 1; k >= 0; k--) {
                const FormulaStep& step = formulas_[k];
                const Index result = (numVariables_ + k) * lanes;
                const auto [first, second] = operandsOf(step, numbers);
                const kernels::FormulaSlopes by = kernels::formulaSlopes(step, first, second, numbers[result]);
                if (kernels::numOperands(step) > 0) slopes[step.first * lanes] += slopes[result] * by.byFirst;
                if (kernels::numOperands(step) > 1) slopes[step.second * lanes] += slopes[result] * by.bySecond;
            }
            bool areAllFinite = true;
            for (Index k = 0; k < numVariables_; k++) {
                gradients[(lane * numVariables_) + k] = slopes[k * lanes];
                areAllFinite &= std::isfinite(slopes[k * lanes]);
            }
            if (!areAllFinite) faulty |= bit(lane);
        }
        return faulty;
    }

    BatchSpec spec_;
    batch::GroupKernel kernel_;
    batch::Program program_;
    std::vector<FormulaStep> formulas_;
    Index numVariables_;
    Index numGates_;
    std::unique_ptr<HostMemory> memory_;
    int numWorkspaces_ = 0;
};

}  // namespace

std::unique_ptr<BatchRunner> makeBatchRunner(const BatchCircuit& circuit, const BatchSpec& spec) {
    if (spec.precision == Precision::extended || circuit.numQubits > batch::maxQubits) return nullptr;
    if (spec.wantsGradients && circuit.observables.empty()) return nullptr;
    const batch::GroupKernel kernel = batch::groupKernel();
    std::optional<batch::Program> program =
        batch::compile(circuit, spec, chooseBlockBits(kernel.numLanes, spec.wantsGradients));
    if (!program) return nullptr;
    auto runner = std::make_unique<Runner>(circuit, spec, kernel, std::move(*program));
    if (runner->bytesPerThread() > maxBytesPerThread) return nullptr;
    return runner;
}

}  // namespace quest::cpu
