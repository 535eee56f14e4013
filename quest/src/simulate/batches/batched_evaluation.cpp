#include "simulate/batches/batched_evaluation.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "core/backend/ranks.hpp"
#include "core/base/errors.hpp"
#include "core/base/host_memory.hpp"
#include "core/state/environment.hpp"
#include "simulate/batches/bulk.hpp"
#include "simulate/batches/trace.hpp"

namespace quest::circuit {

namespace {

/// Fewer sets do not repay tracing and compiling the circuit.
constexpr Index minSets = 8;

/// On a CPU, a few wide states run faster one by one, since each then has several threads.
constexpr int maxQubitsForFewSets = 12;
constexpr Index minSetsForWideCircuits = 32;

/// A CPU that needs less time than this has finished before a GPU's runner could be made and launched.
constexpr double minSecondsForGpu = 2e-4;

bool overlap(std::span<const double> first, std::span<const double> second) {
    const std::less<> isBefore;
    return isBefore(first.data(), second.data() + second.size()) &&
           isBefore(second.data(), first.data() + first.size());
}

/// Where results are gathered: in the caller's list, or in a copy that replaces it once all are known.
class Results {
public:
    Results(double* destination, Index size, bool isDirect) : destination_(destination), numbers_(destination, size) {
        if (size == 0 || (isDirect && destination != nullptr)) return;
        numbers_ = {static_cast<double*>(copy_.emplace(numbers_.size_bytes(), HostMemory::Use::whole).data()),
                    numbers_.size()};
    }

    [[nodiscard]] std::span<double> numbers() const { return numbers_; }

    void commit() const {
        if (copy_ && destination_ != nullptr) copyNumbers(numbers_, destination_);
    }

private:
    double* destination_;
    std::span<double> numbers_;
    std::optional<HostMemory> copy_;
};

class BatchEvaluator {
public:
    BatchEvaluator(const Batch& batch, const RunOptions& options)
        : batch_(batch), options_(options), width_(batch.variables.size()) {}

    std::optional<RunResult> run(double* energies, double* gradients) {
        const auto start = std::chrono::steady_clock::now();
        if (!prepare()) return std::nullopt;
        const std::span values(batch_.values, batch_.numSets * width_);
        const Index numSlopes = batch_.wantsGradients ? std::ssize(values) : 0;
        const bool isWatched = onAnyRank(options_.onProgress != nullptr);
        const bool cannotStop = !isWatched && interruptHandler.load() == nullptr && !hasFormulas_;
        const auto resultsFor = [&](double* list, Index size) {
            return Results(list, size, cannotStop && list != nullptr && !overlap(values, std::span(list, size)));
        };
        const Results allEnergies = resultsFor(energies, batch_.numSets);
        const Results allGradients = resultsFor(gradients, numSlopes);

        const Index chunkSize = options_.isCollective ? ranks::minimum(runner_->chunkSize()) : runner_->chunkSize();
        for (Index first = 0; first < batch_.numSets; first += chunkSize) {
            const Index count = std::min(chunkSize, batch_.numSets - first);
            runChunk(
                first, allEnergies.numbers().subspan(first, count),
                numSlopes == 0 ? std::span<double>() : allGradients.numbers().subspan(first * width_, count * width_));
            if (isWatched && isCancelledAfter(first + count)) return RunResult{.wasCancelled = true};
            throwIfInterrupted();
        }
        result_.expectation = allEnergies.numbers().back();
        allEnergies.commit();
        allGradients.commit();
        result_.simulationSeconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        return result_;
    }

private:
    /// Returns whether there is a runner.
    bool prepare() {
        InputValues inputs = batch_.inputs;
        batch_.variables.assign(inputs, std::span(batch_.values, width_));
        const std::optional<Trace> trace = traceForBatch(batch_.program, batch_.variables, inputs, options_);
        if (!trace) return false;
        result_ = {.spec = deploy({batch_.program, inputs}, trace->plan, options_),
                   .numGates = trace->numGates,
                   .numHistories = 1};
        if (result_.spec.numRankBits > 0) return false;
        hasFormulas_ = !trace->circuit.formulas.empty();
        chooseRunner(trace->circuit, trace->plan);
        return !onAnyRank(runner_ == nullptr);
    }

    void chooseRunner(const BatchCircuit& circuit, const Plan& plan) {
        const environment::State& offered = environment::current();
        const BatchSpec spec{.precision = options_.precision,
                             .isMultithreaded = offered.isMultithreaded,
                             .wantsGradients = batch_.wantsGradients};
        const bool suitsCpu = circuit.numQubits <= maxQubitsForFewSets || batch_.numSets >= minSetsForWideCircuits;
        if (options_.device != Device::gpu && suitsCpu) runner_ = cpu::makeBatchRunner(circuit, spec);
        const double cpuSeconds = runner_ ? runner_->estimateSeconds(batch_.numSets) : HUGE_VAL;
        const bool mayUseGpu = offered.isGpuAccelerated && options_.device != Device::cpu;
        std::unique_ptr<BatchRunner> onGpu;
        if (onAnyRank(cpuSeconds > minSecondsForGpu) && mayUseGpu) onGpu = gpu::makeBatchRunner(circuit, spec);
        const bool usesGpu = onAnyRank(onGpu && onGpu->estimateSeconds(batch_.numSets) < cpuSeconds);
        if (usesGpu) runner_ = std::move(onGpu);
        // A circuit that is too large for the GPU's runner may still be faster there, one set at a time.
        const auto numRuns = static_cast<double>(batch_.numSets * (batch_.wantsGradients ? runsPerGradient : 1));
        if (!usesGpu && mayUseGpu && !onGpu && cpuSeconds > std::max(minSecondsForGpu, numRuns * plan.gpuSeconds))
            runner_.reset();
        result_.spec.device = usesGpu ? Device::gpu : Device::cpu;
        result_.spec.isMultithreaded = spec.isMultithreaded;
    }

    void runChunk(Index first, std::span<double> energies, std::span<double> gradients) {
        const BatchArrays arrays{.numMembers = std::ssize(energies),
                                 .values = batch_.values + (first * width_),
                                 .energies = energies.data(),
                                 .gradients = gradients.empty() ? nullptr : gradients.data()};
        for (const Index k : runner_->run(arrays))
            runAlone(first + k, energies[k], gradients.empty() ? gradients : gradients.subspan(k * width_, width_));
    }

    /// The interpreter either finds a result where a formula was not finite, or names the position of the fault.
    void runAlone(Index set, double& energy, std::span<double> gradient) const {
        Batch one = batch_;
        one.numSets = 1;
        one.values += set * width_;
        one.firstSet = set;
        RunOptions alone = options_;
        alone.isCollective = false;
        alone.distribution = 0;
        alone.onProgress = nullptr;
        const Evaluation found = evaluateBatch(one, std::move(alone));
        energy = found.energies.front();
        std::ranges::copy(found.gradients, gradient.begin());
    }

    [[nodiscard]] bool isCancelledAfter(Index numDone) const {
        const double fraction = static_cast<double>(numDone) / static_cast<double>(batch_.numSets);
        return onAnyRank(options_.onProgress && !options_.onProgress(RunPhase::simulating, fraction));
    }

    [[nodiscard]] bool onAnyRank(bool condition) const {
        return options_.isCollective ? ranks::any(condition) : condition;
    }

    const Batch& batch_;
    const RunOptions& options_;
    Index width_;
    bool hasFormulas_ = false;
    std::unique_ptr<BatchRunner> runner_;
    RunResult result_;
};

}  // namespace

std::optional<RunResult> evaluateTogether(const Batch& batch, const RunOptions& options, double* energies,
                                          double* gradients) {
    if (batch.numSets < minSets || batch.variables.size() == 0 || options.precision == Precision::extended)
        return std::nullopt;
    return BatchEvaluator(batch, options).run(energies, gradients);
}

}  // namespace quest::circuit
