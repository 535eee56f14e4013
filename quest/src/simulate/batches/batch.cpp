#include "simulate/batches/batch.hpp"

#include <algorithm>
#include <chrono>

#include "core/backend/batch.hpp"
#include "core/base/errors.hpp"
#include "simulate/batches/arrays.hpp"
#include "simulate/batches/bulk.hpp"
#include "simulate/batches/query.hpp"
#include "simulate/batches/team.hpp"
#include "simulate/batches/trace.hpp"
#include "simulate/shots/replicas.hpp"

namespace quest::circuit {

namespace {

void copyBetween(double* destination, const double* source, Index size, bool isEitherOnDevice) {
    if (isEitherOnDevice)
        gpu::copyArray(destination, source, size);
    else
        copyNumbers({source, source + size}, destination);
}

/// A batch whose results go to buffers of its own, until all are known.
class StagedBatch {
public:
    /// The batch is moved to the host unless `isOnDevice`.
    StagedBatch(const Batch& batch, bool isOnDevice, bool mayWriteEarly) : original_(batch), staged_(batch) {
        staged_.isOnDevice = isOnDevice;
        const bool isMoved = isOnDevice != batch.isOnDevice;
        for (const auto& [array, rowSize] : inputsOf(batch))
            if (isMoved && rowSize > 0) {
                double* const copy = addBuffer(rowSize);
                gpu::copyArray(copy, batch.*array, batch.numSets * rowSize);
                staged_.*array = copy;
            }
        for (const auto& [array, rowSize] : outputsOf(batch))
            if (rowSize > 0 && (isMoved || !mayWriteEarly)) staged_.*array = addBuffer(rowSize);
        if (staged_.energies == nullptr && !batch.observables.empty())
            staged_.energies = addBuffer(std::ssize(batch.observables));
    }

    [[nodiscard]] const Batch& batch() const { return staged_; }

    void commit() const {
        for (const auto& [array, rowSize] : outputsOf(original_))
            if (rowSize > 0 && staged_.*array != original_.*array)
                copyBetween(original_.*array, staged_.*array, original_.numSets * rowSize, original_.isOnDevice);
    }

private:
    double* addBuffer(Index rowSize) {
        return buffers_.emplace_back(staged_.numSets * rowSize, staged_.isOnDevice).data();
    }

    const Batch& original_;
    Batch staged_;
    std::vector<Buffer> buffers_;
};

/// Runs a batch's queries in turn.
class Queries {
public:
    Queries(const Batch& batch, const RunOptions& options, QueryRunner runner)
        : batch_(batch), options_(options), runner_(runner) {
        const bool hasDerivatives = batch.gradients != nullptr || batch.jacobians != nullptr;
        const bool needsEnergies = batch.energies != nullptr && !hasDerivatives;
        if (needsEnergies || batch.probabilities != nullptr) {
            Batch& query = add(&Batch::probabilities);
            query.qubits = batch.qubits;
            if (needsEnergies) giveObservables(query).errors = batch.errors;
        }
        if (batch.gradients != nullptr) giveObservables(add(&Batch::gradients)).weights = batch.weights;
        if (batch.jacobians != nullptr && batch.observables.size() == 1)
            giveObservables(add(&Batch::gradients)).gradients = batch.jacobians;
        else if (batch.jacobians != nullptr)
            numRows_ = std::ssize(batch.observables);
        if (batch.states != nullptr) add(&Batch::states);
        if (batch.densityMatrices != nullptr) add(&Batch::densityMatrices);
        if (batch.counts != nullptr) queries_.emplace_back(blankQuery()).counts = batch.counts;
    }

    /// Returns nothing if the arrays are on the GPU, and the batch needs them on the host.
    std::optional<RunResult> run() {
        const bool needsHost = numRows_ > 0 || batch_.errors != nullptr || batch_.counts != nullptr;
        if ((batch_.isOnDevice && needsHost) || !checkInitialStates(batch_)) return std::nullopt;
        if (batch_.errors != nullptr) std::fill_n(batch_.errors, batch_.numSets * batch_.observables.size(), 0.0);
        std::optional<RunResult> last = RunResult{};
        if (numRows_ > 0) last = findJacobians();
        for (const Batch& query : queries_)
            if (last) last = runWithProgress(query);
        if (last && batch_.energies != nullptr) {
            double energy = 0;
            copyBetween(&energy, batch_.energies + ((batch_.numSets - 1) * batch_.observables.size()), 1,
                        batch_.isOnDevice);
            last->expectation = energy;
        }
        return last;
    }

private:
    [[nodiscard]] Batch blankQuery() const {
        return {.program = batch_.program,
                .variables = batch_.variables,
                .inputs = batch_.inputs,
                .numSets = batch_.numSets,
                .isOnDevice = batch_.isOnDevice,
                .values = batch_.variables.size() > 0 ? batch_.values : nullptr,
                .initialStates = batch_.initialStates,
                .seeds = batch_.seeds};
    }

    Batch& add(double* Batch::* array) {
        Batch& query = queries_.emplace_back(blankQuery());
        query.*array = batch_.*array;
        return query;
    }

    Batch& giveObservables(Batch& query) const {
        query.observables = batch_.observables;
        query.energies = batch_.energies;
        return query;
    }

    /// Each observable's gradients are a query.
    std::optional<RunResult> findJacobians() {
        const Index width = batch_.variables.size();
        const Buffer energies(batch_.numSets);
        const Buffer gradients(batch_.numSets * width);
        Batch query = blankQuery();
        query.energies = energies.data();
        query.gradients = gradients.data();
        std::optional<RunResult> last;
        for (Index row = 0; row < numRows_; row++) {
            query.observables = {batch_.observables[row]};
            last = runWithProgress(query);
            forEachRow(batch_.numSets, width + 1, [&](Index set) {
                batch_.energies[(set * numRows_) + row] = query.energies[set];
                std::copy_n(query.gradients + (set * width), width,
                            batch_.jacobians + (((set * numRows_) + row) * width));
            });
        }
        return last;
    }

    std::optional<RunResult> runWithProgress(const Batch& query) {
        RunOptions options = options_;
        const auto numDone = static_cast<double>(numStarted_++);
        if (options.onProgress)
            options.onProgress = [this, numDone](RunPhase phase, double fraction) {
                return options_.onProgress(phase,
                                           (numDone + fraction) / static_cast<double>(numRows_ + std::ssize(queries_)));
            };
        return runner_(query, options);
    }

    const Batch& batch_;
    const RunOptions& options_;
    QueryRunner runner_;
    std::vector<Batch> queries_;
    Index numRows_ = 0;  ///< Of a Jacobian that is not one of `queries_`.
    Index numStarted_ = 0;
};

/// Whether a long list of energies or gradients may go straight to the caller's arrays, because nothing could stop the
/// batch once it has begun. A small circuit takes less time than a copy of its gradients does.
bool cannotStop(const Batch& batch, const RunOptions& options) {
    constexpr Index minNumbers = 1 << 16;
    constexpr double maxValue = 1e100;  // With that, no angle overflows unless a formula does.
    const std::span values(batch.values, batch.values == nullptr ? 0 : batch.numSets * batch.variables.size());
    if (std::ssize(values) < minNumbers || batch.isOnDevice || options.onProgress || hasCompany(options) ||
        interruptHandler.load() != nullptr || batch.initialStates != nullptr || batch.weights != nullptr ||
        batch.counts != nullptr)
        return false;
    for (const auto& [array, rowSize] : outputsOf(batch)) {
        if (rowSize == 0) continue;
        const double* const first = batch.*array;
        const bool overlaps = std::less()(first, std::to_address(values.end())) &&
                              std::less()(values.data(), first + (batch.numSets * rowSize));
        if (overlaps || (array != &Batch::energies && array != &Batch::gradients)) return false;
    }
    SetBinder binder(batch);
    const std::optional<Trace> trace = traceForBatch(batch, binder, options);
    return trace && trace->circuit.formulas.empty() && !trace->roundsValues && areAllBelow(values, maxValue);
}

std::optional<RunResult> runStaged(const Batch& batch, const RunOptions& options, QueryRunner runner, bool isOnDevice) {
    const StagedBatch staged(batch, isOnDevice, batch.mayWriteEarly || cannotStop(batch, options));
    std::optional<RunResult> result = Queries(staged.batch(), options, runner).run();
    if (result) staged.commit();
    return result;
}

}  // namespace

RunResult runBatch(const Batch& batch, RunOptions options, QueryRunner runner) try {
    if (batch.numSets == 0) return {};
    const auto start = std::chrono::steady_clock::now();
    options.values.reset();
    options.observable.reset();
    options.statePath.clear();
    std::optional<RunResult> found;
    if (batch.isOnDevice) gpu::copyArray(nullptr, nullptr, 0);  // This waits for the work that makes the arrays.
    if (batch.isOnDevice && options.device != Device::cpu && !hasCompany(options))
        found = runStaged(batch, options, runner, true);
    if (!found) found = runStaged(batch, options, runner, false);
    RunResult result = std::move(found).value_or(RunResult{});
    result.samplingSeconds = result.observableSeconds = 0;
    result.simulationSeconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return result;
} catch (const Cancelled&) {
    return {.wasCancelled = true};
}

}  // namespace quest::circuit
