#include "api/support/circuit_objects.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

#include "core/backend/backends.hpp"
#include "simulate/run.hpp"

namespace quest::circuit {

const Input& BoundCircuit::inputAt(int index) const {
    checkAlways(index >= 0 && index < std::ssize(inputs_),
                "There is no parameter {}: the circuit has {}, numbered from 0.", index, inputs_.size());
    return program_.inputs[index];
}

const Input& BoundCircuit::findInput(std::string_view name) const {
    const auto found = program_.inputOfName.find(std::string(name));
    if (found != program_.inputOfName.end()) return program_.inputs[found->second];
    constexpr std::size_t longestList = 200;
    std::string names;
    for (const Input& input : program_.inputs) {
        if (!names.empty()) names += ", ";
        names += names.size() > longestList ? "..." : input.name;
        if (names.ends_with("...")) break;
    }
    refuse("The circuit has no input named '{}'. {}{}.", name, names.empty() ? "It declares none" : "It declares ",
           names);
}

void BoundCircuit::bind(const Input& input, Value value) {
    const std::lock_guard lock(mutex_);
    inputs_[&input - program_.inputs.data()] = std::move(value);
    dryRun_.reset();
}

InputValues BoundCircuit::inputsFor(const RunOptions& options) const {
    InputValues inputs = inputs_;
    if (!options.values) return inputs;
    checkAlways(std::ssize(*options.values) == variables_.size(),
                "The options have {} values, but the circuit has {} variables. Give setCircuitValues() one for each.",
                options.values->size(), variables_.size());
    variables_.assign(inputs, *options.values);
    return inputs;
}

DryRun BoundCircuit::dryRunFor(const RunOptions& options) {
    std::unique_lock lock(mutex_);
    if (dryRun_ && dryRunNoise_ == options.noise && dryRunValues_ == options.values) return *dryRun_;
    // Threads that share the circuit with different values do not wait for each other.
    lock.unlock();
    const InputValues inputs = inputsFor(options);
    DryRun found = makeDryRun(bindProgram(program_, inputs, options));
    lock.lock();
    dryRun_.reset();
    dryRunNoise_ = options.noise;
    dryRunValues_ = options.values;
    dryRun_ = found;
    return found;
}

api::HandleTable<BoundCircuit>& liveCircuits() {
    return api::HandleTable<BoundCircuit>::instance("The Circuit was destroyed, or was never created.");
}

api::HandleTable<RunOptions>& liveOptions() {
    return api::HandleTable<RunOptions>::instance("The CircuitOptions was destroyed, or was never created.");
}

api::HandleTable<Counts>& liveCounts() {
    return api::HandleTable<Counts>::instance("The ShotCounts was destroyed, or was never created.");
}

const char* checkedText(const char* text, const char* role) {
    checkAlways(text != nullptr, "The {} is a null pointer.", role);
    return text;
}

void checkNumShots(qindex numShots) {
    constexpr qindex maxShots = RunOptions::maxShots;
    checkAlways(numShots >= 1 && numShots <= maxShots, "The number of shots must be from 1 to {}, but is {}.", maxShots,
                numShots);
}

std::shared_ptr<const SparseSum> checkedObservable(std::shared_ptr<const SparseSum> sum) {
    constexpr Real tolerance = 1e-9;
    for (Index k = 0; k < sum->size(); k++) {
        const std::complex<double> weight(sum->weights[k]);
        checkAlways(std::isfinite(weight.real()) &&
                        std::abs(weight.imag()) <= tolerance * std::max(1.0, std::abs(weight.real())),
                    "An observable's coefficients must be real and finite, but term {} has {}{:+}i.", k + 1,
                    weight.real(), weight.imag());
    }
    return sum;
}

CircuitResult describeRun(const RunResult& run, Index numShots) {
    CircuitResult result{};
    result.wasCancelled = run.wasCancelled;
    result.numShots = numShots;
    result.seed = run.seed;
    result.expectation = static_cast<double>(run.expectation);
    result.expectationError = static_cast<double>(run.expectationError);
    result.numSimulatedQubits = run.spec.numQubits;
    result.numGates = run.numGates;
    result.numHistories = run.numHistories;
    result.isDensityMatrix = run.spec.isDensityMatrix;
    result.isGpuAccelerated = run.spec.device == Device::gpu;
    result.numRealBits = static_cast<int>(bytesPerAmplitude(run.spec.precision) / 2 * CHAR_BIT);
    result.numThreads =
        result.isGpuAccelerated
            ? 1
            : cpu::numThreads({run.spec.numLocalBits(), run.spec.precision, Device::cpu, run.spec.isMultithreaded});
    result.numNodes = 1 << run.spec.numRankBits;
    result.numPasses = run.traffic.numPasses;
    result.numExchanges = run.traffic.numExchanges;
    result.numBytesSent = run.traffic.bytesSent;
    result.numVisits = run.traffic.numVisits;
    result.numGpus = run.traffic.numGpus;
    result.numBytesOnGpus = run.traffic.bytesOnGpus;
    result.numBytesOnHost = run.traffic.bytesOnHost;
    result.simulationSeconds = run.simulationSeconds;
    result.samplingSeconds = run.samplingSeconds;
    result.observableSeconds = run.observableSeconds;
    result.writingSeconds = run.writingSeconds;
    return result;
}

}  // namespace quest::circuit
