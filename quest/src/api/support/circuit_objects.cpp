#include "api/support/circuit_objects.hpp"

#include <algorithm>
#include <climits>

#include "core/backend/backends.hpp"
#include "simulate/run.hpp"

namespace quest::circuit {

const Input& BoundCircuit::inputAt(int index) const {
    checkAlways(index >= 0 && index < std::ssize(inputs_),
                "There is no parameter {}: the circuit has {}, numbered from 0.", index, inputs_.size());
    return program_.inputs[index];
}

const Input& BoundCircuit::findInput(std::string_view name) const {
    const auto found = std::ranges::find(program_.inputs, name, &Input::name);
    if (found != program_.inputs.end()) return *found;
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

DryRun BoundCircuit::dryRunFor(const RunOptions& options) {
    const std::lock_guard lock(mutex_);
    if (!dryRun_ || dryRunNoise_ != options.noise) {
        dryRun_ = makeDryRun(bindProgram(program_, inputs_, options));
        dryRunNoise_ = options.noise;
    }
    return *dryRun_;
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
    result.simulationSeconds = run.simulationSeconds;
    result.samplingSeconds = run.samplingSeconds;
    result.observableSeconds = run.observableSeconds;
    result.writingSeconds = run.writingSeconds;
    return result;
}

}  // namespace quest::circuit
