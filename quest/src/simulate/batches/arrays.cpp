#include "simulate/batches/arrays.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/backend/backends.hpp"
#include "core/backend/batch.hpp"
#include "core/base/checks.hpp"
#include "simulate/batches/bulk.hpp"
#include "simulate/batches/team.hpp"

namespace quest::circuit {

namespace {

template <typename Number>
BatchField<Number> fieldOf(const Batch& batch, Number* Batch::* array, Index factor, int numBits = 0) {
    return {array, batch.*array == nullptr ? 0 : factor << numBits};
}

/// The position of the first number that is not finite, if there is one.
std::optional<Index> findNotFinite(const double* numbers, Index first, Index end) {
    if (numbers == nullptr || areAllBelow({numbers + first, numbers + end}, HUGE_VAL)) return std::nullopt;
    return std::find_if_not(numbers + first, numbers + end, [](double x) { return std::isfinite(x); }) - numbers;
}

void checkNorm(double squaredNorm, Index set) {
    checkAlways(std::abs(squaredNorm - 1) <= typedMatrixTolerance,
                "Initial states must be normalised, but the squared norm is {} in set {}, numbered from 0.",
                squaredNorm, set);
}

/// The squared norm is the identity's expectation, so the states need not be copied.
bool checkNormsOnDevice(const Batch& batch) {
    const BatchCircuit empty{
        .numQubits = batch.program.numQubits, .formulas = {}, .gates = {}, .observables = {{PauliTerm{}}}};
    const auto runner = gpu::makeBatchRunner(empty, {.hasInitialStates = true});
    if (!runner) return false;
    const Buffer onDevice(batch.numSets, true);
    for (Index first = 0; first < batch.numSets; first += runner->chunkSize())
        if (!runner
                 ->run({.numMembers = std::min(runner->chunkSize(), batch.numSets - first),
                        .isOnDevice = true,
                        .initialStates = batch.initialStates + (first << (empty.numQubits + 1)),
                        .energies = onDevice.data() + first})
                 .empty())
            return false;
    std::vector<double> norms(batch.numSets);
    gpu::copyArray(norms.data(), onDevice.data(), batch.numSets);
    for (Index set = 0; set < batch.numSets; set++) checkNorm(norms[set], set);
    return true;
}

}  // namespace

std::array<BatchField<const double>, 3> inputsOf(const Batch& batch) {
    return {fieldOf(batch, &Batch::values, batch.variables.size()),
            fieldOf(batch, &Batch::initialStates, 2, batch.program.numQubits),
            fieldOf(batch, &Batch::weights, std::ssize(batch.observables))};
}

std::array<BatchField<double>, 7> outputsOf(const Batch& batch) {
    const Index numObservables = std::ssize(batch.observables);
    return {fieldOf(batch, &Batch::energies, numObservables),
            fieldOf(batch, &Batch::errors, numObservables),
            fieldOf(batch, &Batch::gradients, batch.variables.size()),
            fieldOf(batch, &Batch::jacobians, numObservables * batch.variables.size()),
            fieldOf(batch, &Batch::probabilities, 1, static_cast<int>(batch.qubits.size())),
            fieldOf(batch, &Batch::states, 2, batch.program.numQubits),
            fieldOf(batch, &Batch::densityMatrices, 2, 2 * batch.program.numQubits)};
}

Batch sliceOf(Batch batch, Index first, Index numSets) {
    for (const auto& [array, rowSize] : inputsOf(batch)) batch.*array += first * rowSize;
    for (const auto& [array, rowSize] : outputsOf(batch)) batch.*array += first * rowSize;
    if (batch.seeds != nullptr) batch.seeds += first;
    if (batch.counts != nullptr) batch.counts += first;
    batch.numSets = numSets;
    return batch;
}

Fingerprint fingerprintOfSets(const Batch& batch) {
    const auto bytesOf = [](const auto* numbers, Index size) {
        return numbers == nullptr ? std::string_view()
                                  : std::string_view(reinterpret_cast<const char*>(numbers), size * sizeof *numbers);
    };
    Fingerprint print;
    print.add(batch.numSets, bytesOf(batch.seeds, batch.numSets),
              bytesOf(batch.qubits.data(), std::ssize(batch.qubits)));
    for (const auto& [array, rowSize] : inputsOf(batch)) print.add(bytesOf(batch.*array, batch.numSets * rowSize));
    for (const auto& field : outputsOf(batch)) print.add(field.rowSize);
    for (const auto& observable : batch.observables) observable->addTo(print);
    return print;
}

void checkNumbers(const Batch& batch, Index first, Index numSets) {
    const Index width = batch.variables.size();
    if (const auto bad = findNotFinite(batch.values, first * width, (first + numSets) * width))
        refuse("Values must be finite, but '{}' is {} in set {}, numbered from 0.",
               batch.variables.nameOf(*bad % width), batch.values[*bad], *bad / width);
    const Index count = std::ssize(batch.observables);
    if (const auto bad = findNotFinite(batch.weights, first * count, (first + numSets) * count))
        refuse("Weights must be finite, but that of observable {} is {} in set {}, numbered from 0.", *bad % count,
               batch.weights[*bad], *bad / count);
}

bool checkInitialStates(const Batch& batch) {
    if (batch.initialStates == nullptr) return true;
    if (batch.isOnDevice) return checkNormsOnDevice(batch);
    const Index size = powerOfTwo(batch.program.numQubits + 1);
    forEachRow(batch.numSets, size, [&](Index set) {
        const double* const parts = batch.initialStates + (set * size);
        checkNorm(std::transform_reduce(parts, parts + size, parts, 0.0), set);
    });
    return true;
}

Buffer::Buffer(Index size, bool isOnDevice) {
    // Mapping pages would take longer than one set of a small circuit does.
    constexpr Index minSizeForPages = 1 << 14;
    const std::size_t bytes = std::max<Index>(size, 1) * sizeof(double);
    if (isOnDevice) {
        data_ = {static_cast<double*>(gpu::allocate(bytes)), gpu::release};
    } else if (size < minSizeForPages) {
        const auto owner = std::make_shared<std::vector<double>>(bytes / sizeof(double));
        data_ = {owner, owner->data()};
    } else {
        const auto owner = std::make_shared<HostMemory>(bytes, HostMemory::Use::whole);
        data_ = {owner, static_cast<double*>(owner->data())};
    }
}

}  // namespace quest::circuit
