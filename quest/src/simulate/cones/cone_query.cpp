#include "simulate/cones/cone_query.hpp"

#include <algorithm>

#include "core/state/environment.hpp"
#include "simulate/batches/arrays.hpp"
#include "simulate/batches/one_set.hpp"
#include "simulate/batches/query.hpp"
#include "simulate/batches/rounds.hpp"
#include "simulate/batches/trace.hpp"
#include "simulate/cones/angles.hpp"
#include "simulate/cones/cone_sum.hpp"
#include "simulate/live_plan.hpp"

namespace quest::circuit {

namespace {

using namespace cones;

/// Bounds the memory for the angles of a chunk of sets, and for each list of one cone.
constexpr Index maxNumbersPerChunk = 1 << 22;

class ConeQuery {
public:
    /// If `mustNarrow`, the whole circuit has been refused, so only a narrower cone can help.
    ConeQuery(const Batch& query, const RunOptions& options, bool isForced, bool mustNarrow)
        : query_(query), options_(options), mustNarrow_(mustNarrow), binder_(query) {
        work_ = {.numRuns = static_cast<double>(query.numSets * (query.gradients != nullptr ? runsPerGradient : 1)),
                 .numShots = static_cast<double>(options.numShots),
                 .mayUseGpu = environment::current().isGpuAccelerated && options.device != Device::cpu,
                 .isForced = isForced};
    }

    /// Returns nothing if the whole circuit should run.
    std::optional<RunResult> run() {
        const Program& program = query_.program;
        const bool mayBeMixed = !program.channels.empty() || (options_.noise && !options_.noise->gateRules.empty());
        if (!repaysSearch(static_cast<int>(std::ranges::count(program.mayBeDisturbed, true)), mayBeMixed, work_))
            return std::nullopt;
        try {
            if (query_.numSets > 1) return runTogether();
        } catch (const NotBatchable&) {
            work_.numRuns /= static_cast<double>(query_.numSets);
        }
        std::optional<RunResult> last = runSet(0, progressOf(0, 1));
        for (Index set = 1; last && set < query_.numSets; set++) last = runSetSomehow(set, progressOf(set, 1));
        return last;
    }

private:
    /// The sets have the same steps, so each cone is one batch.
    std::optional<RunResult> runTogether() {
        if (checkRounding(query_.program)) throw NotBatchable();
        const Index width = query_.values != nullptr ? query_.variables.size() : 0;
        FormulaTape tape(static_cast<int>(width));
        const std::unique_ptr<Division> division = divide(0, width > 0 ? &tape : nullptr);
        if (!division) return std::nullopt;
        checkNumbers(query_, 0, query_.numSets);

        Angles angles(tape, width);
        const ConeVariables variables{
            [&](const ConeProgram& cone, std::vector<double>& values) { angles.read(cone.nodes, values); },
            [&](const ConeProgram& cone, std::span<const double> slopes) { angles.addSlopes(cone.nodes, slopes); }};
        Index rowSize = angles.rowSize() + std::ssize(query_.observables);
        for (const TermGroup& group : division->groups) rowSize = std::max(rowSize, std::ssize(group.cone.blocks));
        const Index chunkSize = std::max<Index>(maxNumbersPerChunk / rowSize, 1);
        RunResult last;
        for (Index first = 0; first < query_.numSets; first += chunkSize) {
            const Batch chunk = sliceOf(query_, first, std::min(chunkSize, query_.numSets - first));
            angles.assign(chunk.values, chunk.numSets, chunk.gradients != nullptr);
            last = sumOverCones(chunk, *division, variables, withProgress(progressOf(first, chunk.numSets)));
            if (chunk.gradients != nullptr) angles.backPropagate(chunk.gradients);
            for (Index k = 0; k < chunk.numSets; k++)
                if (!angles.isFinite(k)) runSetSomehow(first + k, nullptr);
        }
        return last;
    }

    std::optional<RunResult> runSet(Index set, ProgressHandler onProgress) {
        const Batch one = sliceOf(query_, set, 1);
        std::optional<Tape> tape;
        if (one.gradients != nullptr) tape.emplace(query_.variables.size());
        const std::unique_ptr<Division> division = divide(set, tape ? &*tape : nullptr);
        if (!division) return std::nullopt;
        checkNumbers(query_, set, 1);
        const ConeVariables variables{
            [](const ConeProgram& cone, std::vector<double>& values) { values = cone.values; },
            [&tape](const ConeProgram& cone, std::span<const double> slopes) {
                for (std::size_t k = 0; tape && k < slopes.size(); k++) tape->addSlope(cone.nodes[k], slopes[k]);
            }};
        RunResult result = sumOverCones(one, *division, variables, withProgress(std::move(onProgress)));
        if (tape) tape->backPropagate(std::span(one.gradients, query_.variables.size()));
        return result;
    }

    /// A set that has no cones runs whole, which also reports any fault of its values.
    RunResult runSetSomehow(Index set, const ProgressHandler& onProgress) {
        if (std::optional<RunResult> result = runSet(set, onProgress)) return std::move(*result);
        if (options_.journal == nullptr) return SetEvaluator(query_, options_).evaluate(set, onProgress);
        try {
            return runInRounds(sliceOf(query_, set, 1), withProgress(onProgress));
        } catch (const SourceError& error) {
            failInPart(error, "set", set);
        }
    }

    std::unique_ptr<Division> divide(Index set, Tape* tape) {
        std::optional<std::vector<Step>> steps;
        try {
            steps = stepsOf(binder_.bind(set, options_, tape != nullptr), tape);
        } catch (const InputError&) {
            steps.reset();  // If the fault is real, running the whole circuit reports it.
        }
        if (!steps || !std::ranges::all_of(*steps, isPortable)) {
            // The formulas may be the only obstacle.
            if (dynamic_cast<FormulaTape*>(tape) != nullptr) throw NotBatchable();
            return nullptr;
        }
        auto division = std::make_unique<Division>(std::move(*steps), query_.program.numQubits);
        auto groups =
            divideTerms(division->finder, division->steps, query_.program.numQubits, query_.observables, work_);
        if (!groups || groups->empty()) return nullptr;
        if (mustNarrow_ &&
            std::ssize(groups->front().cone.qubits) == std::ranges::count(query_.program.mayBeDisturbed, true))
            return nullptr;
        division->groups = std::move(*groups);
        return division;
    }

    [[nodiscard]] ProgressHandler progressOf(Index first, Index numSets) const {
        if (!options_.onProgress) return nullptr;
        return [this, first, numSets](RunPhase phase, double fraction) {
            const double numDone = static_cast<double>(first) + (fraction * static_cast<double>(numSets));
            return options_.onProgress(phase, numDone / static_cast<double>(query_.numSets));
        };
    }

    [[nodiscard]] RunOptions withProgress(ProgressHandler onProgress) const {
        RunOptions options = options_;
        options.onProgress = std::move(onProgress);
        return options;
    }

    const Batch& query_;
    const RunOptions& options_;
    bool mustNarrow_;
    SetBinder binder_;
    ConeWork work_;
};

bool mayHaveCones(const Batch& query, const RunOptions& options) {
    return !query.observables.empty() && query.probabilities == nullptr && query.initialStates == nullptr &&
           !query.isOnDevice && options.distribution != 1;
}

}  // namespace

std::optional<RunResult> runQueryOnCones(const Batch& query, const RunOptions& options) {
    const bool isForced = isChosen(LiveQubits::on);
    if (isChosen(LiveQubits::off) || !mayHaveCones(query, options)) return runQuery(query, options);
    try {
        if (std::optional<RunResult> result = ConeQuery(query, options, isForced, false).run()) return result;
        return runQuery(query, options);
    } catch (const CircuitError& error) {
        if (error.fault() != Fault::memory || isForced) throw;
        if (std::optional<RunResult> result = ConeQuery(query, options, true, true).run()) return result;
        throw;
    }
}

}  // namespace quest::circuit
