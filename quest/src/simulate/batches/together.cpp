#include "simulate/batches/together.hpp"

#include <algorithm>
#include <cmath>

#include "core/state/environment.hpp"
#include "simulate/batches/arrays.hpp"
#include "simulate/batches/team.hpp"
#include "simulate/shots/replicas.hpp"

namespace quest::circuit {

namespace {

/// Fewer sets do not repay tracing and compiling the circuit.
constexpr Index minSets = 8;

/// On a CPU, a few wide states run faster one by one, since a group of them would keep only one thread busy.
constexpr int maxQubitsForFewSets = 12;
constexpr Index minSetsForWideCircuits = 32;

/// A CPU that needs less time than this has finished before a GPU's runner could be made and launched.
constexpr double minSecondsForGpu = 2e-4;

/// A runner lists every sample. With more shots than this, a set's own run is as fast.
constexpr Index maxShots = 1 << 18;

/// Of each array that the host makes for one chunk.
constexpr Index maxChunkBytes = Index{128} << 20;

BatchSpec specOf(const Batch& query, const Trace& trace, const RunOptions& options) {
    const Task task = taskOf(query);
    return {.precision = options.precision,
            .isMultithreaded = environment::current().isMultithreaded,
            .hasInitialStates = query.initialStates != nullptr || !trace.prepared.empty(),
            .wantsGradients = task == Task::differentiate,
            .wantsStates = task == Task::stateVector || task == Task::densityMatrix,
            .wantsProbabilities = query.probabilities != nullptr,
            .measuredQubits = trace.measuredQubits,
            .numSamples = task == Task::count ? options.numShots : 0};
}

/// Whether the host must work on the values or the initial states before a runner can take them.
bool needsPreparing(const Batch& query, const Trace& trace) {
    return trace.roundsValues || !trace.prepared.empty() ||
           (query.initialStates != nullptr && trace.circuit.isDensityMatrix);
}

/// Rounds as Variables::assign does. A value that is not finite is left for the runner to report.
void roundToTypes(const Program& program, const double* values, double* rounded) {
    for (const Input& input : program.inputs)
        for (Index k = numVariablesOf(input); k > 0; k--) {
            const double value = *values++;
            *rounded++ = std::isfinite(value)
                             ? toReal(converted(Value::ofReal(value), input.type.kind, input.type.width))
                             : value;
        }
}

}  // namespace

bool mayRunTogether(const Batch& query, const RunOptions& options) {
    const bool setsDiffer = query.values != nullptr || query.initialStates != nullptr;
    return (query.numSets >= minSets || query.isOnDevice) && setsDiffer && options.precision != Precision::extended &&
           (query.counts == nullptr || options.numShots <= maxShots);
}

std::unique_ptr<Together> Together::make(const Batch& query, const Trace& trace, const RunOptions& options,
                                         Index numSets) {
    const BatchCircuit& circuit = trace.circuit;
    const BatchSpec spec = specOf(query, trace, options);
    const auto on = [&](std::unique_ptr<BatchRunner> runner, Device device) {
        return runner ? std::make_unique<Together>(query, trace, options, std::move(runner), device) : nullptr;
    };
    if (query.isOnDevice)
        return needsPreparing(query, trace) ? nullptr : on(gpu::makeBatchRunner(circuit, spec), Device::gpu);

    const bool suitsCpu = circuit.numQubits <= maxQubitsForFewSets || numSets >= minSetsForWideCircuits;
    std::unique_ptr<BatchRunner> onCpu =
        options.device != Device::gpu && suitsCpu ? cpu::makeBatchRunner(circuit, spec) : nullptr;
    const double cpuSeconds = onCpu ? onCpu->estimateSeconds(numSets) : HUGE_VAL;
    const bool mayUseGpu = environment::current().isGpuAccelerated && options.device != Device::cpu;
    if (mayUseGpu && cpuSeconds > minSecondsForGpu) {
        std::unique_ptr<BatchRunner> onGpu = gpu::makeBatchRunner(circuit, spec);
        if (onGpu && onGpu->estimateSeconds(numSets) < cpuSeconds) return on(std::move(onGpu), Device::gpu);
        // A circuit that is too large for the GPU's runner may still be faster there, one set at a time.
        if (!onGpu && cpuSeconds > static_cast<double>(numSets) * trace.plan.gpuSeconds) return nullptr;
    }
    return on(std::move(onCpu), Device::cpu);
}

Together::Together(const Batch& query, const Trace& trace, const RunOptions& options,
                   std::unique_ptr<BatchRunner> runner, Device device)
    : query_(query), trace_(trace), options_(options), runner_(std::move(runner)), device_(device) {}

RunResult Together::run(Index first, Index numSets, const ProgressHandler& onProgress) {
    const Index size = chunkSize();
    for (Index numDone = 0; numDone < numSets;) {
        const Index count = std::min(size, numSets - numDone);
        runChunk(first + numDone, count);
        numDone += count;
        if (onProgress &&
            !onProgress(RunPhase::simulating, static_cast<double>(numDone) / static_cast<double>(numSets)))
            throw Cancelled();
        throwIfInterrupted();
    }
    return {.seed = query_.counts != nullptr ? seedOf(first + numSets - 1) : 0,
            .spec = {trace_.plan.numQubits, trace_.plan.isDensityMatrix, options_.precision, device_,
                     environment::current().isMultithreaded},
            .numGates = trace_.dryRun.numGates,
            .numHistories = 1};
}

Index Together::chunkSize() const {
    Index numDoubles = query_.counts != nullptr ? options_.numShots : 0;
    if (needsPreparing(query_, trace_))
        numDoubles =
            std::max(numDoubles, trace_.roundsValues && query_.initialStates == nullptr && trace_.prepared.empty()
                                     ? query_.variables.size()
                                     : query_.variables.size() + powerOfTwo(trace_.circuit.numQubits + 1));
    const Index size = runner_->chunkSize();
    return numDoubles == 0 ? size : std::clamp<Index>(maxChunkBytes / Index{sizeof(double)} / numDoubles, 1, size);
}

void Together::runChunk(Index first, Index numSets) {
    const Batch chunk = sliceOf(query_, first, numSets);
    if (trace_.readout) {
        sampleKeys_.resize(numSets);
        for (Index k = 0; k < numSets; k++) sampleKeys_[k] = Readout::keyOf(seedOf(first + k));
        samples_.resize(numSets * options_.numShots);
    }
    const std::vector<Index> faulty =
        runner_->run({.numMembers = numSets,
                      .isOnDevice = chunk.isOnDevice,
                      .values = valuesOf(chunk),
                      .initialStates = initialStatesOf(chunk),
                      .weights = chunk.weights,
                      .sampleKeys = trace_.readout ? sampleKeys_.data() : nullptr,
                      .energies = chunk.energies,
                      .gradients = chunk.gradients,
                      .states = chunk.states != nullptr ? chunk.states : chunk.densityMatrices,
                      .probabilities = chunk.probabilities,
                      .samples = trace_.readout ? samples_.data() : nullptr});
    constexpr Index nanosecondsPerShot = 20;
    if (trace_.readout)
        forEachRow(numSets, nanosecondsPerShot * (options_.numShots + nanosecondsPerShot), [&](Index k) {
            if (std::ranges::binary_search(faulty, k)) return;
            const std::span samples = std::span(samples_).subspan(k * options_.numShots, options_.numShots);
            chunk.counts[k] = trace_.readout->countsOf(samples, seedOf(first + k));
        });
    if (faulty.empty()) return;

    // The interpreter either finds a result where a formula was not finite, or names the position of the fault.
    if (query_.isOnDevice) throw NeedsHost();
    SetEvaluator evaluator(query_, options_);
    for (const Index k : faulty) evaluator.evaluate(first + k, nullptr);
}

const double* Together::valuesOf(const Batch& chunk) {
    if (!trace_.roundsValues || chunk.values == nullptr) return chunk.values;
    constexpr Index nanosecondsPerValue = 30;
    const Index width = chunk.variables.size();
    roundedValues_.resize(chunk.numSets * width);
    forEachRow(chunk.numSets, nanosecondsPerValue * width, [&](Index set) {
        roundToTypes(chunk.program, chunk.values + (set * width), &roundedValues_[set * width]);
    });
    return roundedValues_.data();
}

const double* Together::initialStatesOf(const Batch& chunk) {
    const bool isCommon = !trace_.prepared.empty();
    const bool isDensityMatrix = trace_.circuit.isDensityMatrix;
    if (!isCommon && (chunk.initialStates == nullptr || !isDensityMatrix)) return chunk.initialStates;
    const Index size = powerOfTwo(trace_.circuit.numQubits);
    const Index numRows = powerOfTwo(trace_.plan.numQubits);
    if (!isCommon || std::ssize(initialStates_) < chunk.numSets * size) {
        initialStates_.resize(chunk.numSets * size);
        forEachRow(chunk.numSets, size, [&](Index set) {
            const auto* const pure =
                isCommon ? trace_.prepared.data()
                         : reinterpret_cast<const std::complex<double>*>(chunk.initialStates) + (set * numRows);
            std::complex<double>* next = &initialStates_[set * size];
            for (Index column = 0; column < size / numRows; column++) {
                const std::complex<double> factor = isDensityMatrix ? std::conj(pure[column]) : 1;
                for (Index row = 0; row < numRows; row++) *next++ = factor * pure[row];
            }
        });
    }
    return reinterpret_cast<const double*>(initialStates_.data());
}

std::uint64_t Together::seedOf(Index set) const {
    return query_.seeds != nullptr ? query_.seeds[set] : options_.seed.value_or(0);
}

}  // namespace quest::circuit
