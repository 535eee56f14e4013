#include "simulate/batches/one_set.hpp"

#include <fmt/format.h>

#include "core/backend/ranks.hpp"
#include "core/state/amplitudes.hpp"
#include "core/state/expectations.hpp"
#include "core/state/probabilities.hpp"
#include "simulate/batches/arrays.hpp"
#include "simulate/batches/means.hpp"
#include "simulate/run.hpp"
#include "simulate/shots/replicas.hpp"

namespace quest::circuit {

void failInPart(const SourceError& error, std::string_view part, Index number) {
    const bool hasText = error.instruction() == noInstruction;
    std::string message(hasText ? error.what() : error.cause());
    message.insert(std::min(message.find('\n'), message.size()),
                   fmt::format(" (in {} {}, numbered from 0)", part, number));
    if (hasText) throw SourceError(message, error.fault());
    throw SourceError(error.instruction(), message, error.fault());
}

SetEvaluator::SetEvaluator(const Batch& query, RunOptions options)
    : query_(query), options_(std::move(options)), binder_(query) {
    options_.recordsShots = options_.recordsShots && query.counts != nullptr;
}

RunResult SetEvaluator::evaluate(Index set, ProgressHandler onProgress) try {
    set_ = set;
    options_.onProgress = std::move(onProgress);
    if (query_.seeds != nullptr) options_.seed = query_.seeds[set];
    checkNumbers(query_, set, 1);
    const Task task = taskOf(query_);
    if (task == Task::observe)
        observe();
    else if (task == Task::differentiate)
        differentiate();
    else if (task == Task::count)
        count();
    else
        readState();
    report(1);
    if (result_.spec.numRankBits == 0) throwIfInterrupted();
    return std::move(result_);
} catch (const SourceError& error) {
    // Any other fault of the first set is likely to be the circuit's, whatever the values.
    if (set > 0 || (query_.numSets > 1 && error.fault() == Fault::number)) failInPart(error, "set", set);
    throw;
}

void SetEvaluator::observe() {
    const BoundProgram bound = binder_.bind(set_, options_);
    if (const Recording recording = record(bound, nullptr, false); !recording.obstacle) {
        const std::vector<PauliTerm> none;
        GateSequence sequence = prepare(recording, none);
        sequence.onFinalState = [this](Register& state) { readFrom(state); };
        workspace_->energyOf(sequence);
        result_.traffic = workspace_->traffic();
        return;
    }
    workspace_.reset();
    if (query_.observables.size() != 1 || query_.probabilities != nullptr) {
        result_ = findMeans(sliceOf(query_, set_, 1), bound, options_);
        return;
    }
    options_.observable = query_.observables.front();
    runWhole(bound);
    query_.energies[set_] = static_cast<double>(result_.expectation);
    if (query_.errors != nullptr) query_.errors[set_] = static_cast<double>(result_.expectationError);
}

void SetEvaluator::differentiate() {
    const BoundProgram bound = binder_.bind(set_, options_, true);
    if (bound.noise.affectsGates() && options_.method == Method::trajectories)
        throw CircuitError(Fault::method,
                           "A gradient cannot be taken with noise by trajectories. Choose the density or the automatic "
                           "method, or take differences of energies.");
    const Index width = query_.variables.size();
    Tape tape(width);
    const Recording recording = recordFor(query_, bound, options_, &tape);
    if (recording.obstacle)
        bound.program.sources.fail(
            recording.obstacle->location,
            fmt::format("a gradient cannot be taken through {}; {}take differences of energies instead",
                        recording.obstacle->description,
                        recording.obstacle->needsDensityMatrix ? "choose the density method, or " : ""),
            Fault::method);

    std::vector<PauliTerm> sum;
    GateSequence sequence = prepare(recording, sum);
    const Index numObservables = std::ssize(query_.observables);
    for (Index k = 0; k < numObservables; k++)
        for (const auto& [string, weight] : readings_.observables[k])
            sum.push_back(
                {string, weight * Real{query_.weights != nullptr ? query_.weights[(set_ * numObservables) + k] : 1}});
    const bool isSumWanted = numObservables == 1 && query_.weights == nullptr;
    if (!isSumWanted) sequence.onFinalState = [this](Register& state) { readFrom(state); };
    const Real energy = workspace_->differentiate(sequence, tape);
    if (isSumWanted) query_.energies[set_] = static_cast<double>(energy);
    tape.backPropagate(std::span(query_.gradients + (set_ * width), width));
    result_.traffic = workspace_->traffic();
}

void SetEvaluator::readState() {
    const BoundProgram bound = binder_.bind(set_, options_);
    const DryRun dryRun = makeDryRun(bound);
    const bool isDensityMatrix = query_.densityMatrices != nullptr;
    if (!whole_)
        whole_ = std::make_unique<Register>(
            deploy(bound, planFor(query_, bound.program, dryRun, options_, isDensityMatrix), options_));
    // Any seed serves a circuit that leaves nothing to chance, and then none is drawn from the library's generator.
    RunOptions shot = options_;
    if (!shot.seed && !recordFor(query_, bound, options_, nullptr).obstacle) shot.seed = 0;
    setToShot(*whole_, bound, shot);
    const Index size = powerOfTwo((isDensityMatrix ? 2 : 1) * bound.program.numQubits);
    auto* const states =
        reinterpret_cast<std::complex<double>*>(isDensityMatrix ? query_.densityMatrices : query_.states);
    state::readAmplitudes(*whole_, 0, size, states + (set_ * size));
    result_ = {.seed = shot.seed.value_or(0), .spec = whole_->spec(), .numGates = dryRun.numGates, .numHistories = 1};
}

void SetEvaluator::count() {
    runWhole(binder_.bind(set_, options_));
    query_.counts[set_] = std::exchange(result_.counts, {});
    query_.counts[set_].setNoiseRuleUses({});
}

void SetEvaluator::runWhole(const BoundProgram& bound) {
    result_ = run(bound, makeDryRun(bound), options_);
    if (result_.wasCancelled) throw Cancelled();
}

void SetEvaluator::readFrom(Register& state) {
    const Index numObservables = std::ssize(readings_.observables);
    for (Index k = 0; k < numObservables; k++)
        query_.energies[(set_ * numObservables) + k] =
            static_cast<double>(state::expectationOfPauliSum(state, readings_.observables[k]).real());
    if (query_.probabilities != nullptr)
        state::probabilitiesOfAllOutcomes(state, readings_.qubits,
                                          query_.probabilities + (set_ << query_.qubits.size()));
}

/// The registers are made again only if this set needs others than the one before.
GateSequence SetEvaluator::prepare(const Recording& recording, const std::vector<PauliTerm>& observable) {
    const bool isDensityMatrix = isMixed(recording);
    if (!workspace_ || recording.dryRun.isDisturbed != isDisturbed_ || isDensityMatrix != plan_.isDensityMatrix) {
        workspace_.reset();
        isDisturbed_ = recording.dryRun.isDisturbed;
        plan_ = planFor(query_, binder_.program(), recording.dryRun, options_, isDensityMatrix);
        readings_ = {query_, plan_.places};
        RunOptions shared = options_;
        if (!query_.observables.empty()) shared.observable = query_.observables.front();
        workspace_ = std::make_unique<Workspace>(deploy({binder_.program(), binder_.inputs()}, plan_, shared));
    }
    result_ = {.spec = workspace_->spec(), .numGates = recording.dryRun.numGates, .numHistories = 1};
    GateSequence sequence{recording.preparations, recording.gates,        plan_.places, observable,
                          recording.channels,     options_.maxSavedStates};
    if (onAnyRank(options_.onProgress != nullptr)) sequence.onProgress = [this](double fraction) { report(fraction); };
    if (sequence.onProgress) sequence.journal = options_.journal;
    return sequence;
}

/// Whether the condition holds on any rank that shares the present set.
bool SetEvaluator::onAnyRank(bool condition) const {
    return isShared(result_.spec, options_) ? ranks::any(condition) : condition;
}

void SetEvaluator::report(double fraction) const {
    if (onAnyRank(options_.onProgress && !options_.onProgress(RunPhase::simulating, fraction))) throw Cancelled();
}

}  // namespace quest::circuit
