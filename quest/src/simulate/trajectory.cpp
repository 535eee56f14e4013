#include "simulate/trajectory.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/operations/gates.hpp"
#include "core/state/probabilities.hpp"
#include "simulate/apply_channel.hpp"
#include "simulate/apply_gate.hpp"
#include "simulate/preparation.hpp"

namespace quest::circuit {

Operation collapseOperation(int place, const Decision& decision, bool isReset) {
    const Real scale = 1 / std::sqrt(decision.weight);
    if (decision.branch == 0) return Operation::diagonal({place}, {scale, 0});
    return isReset ? Operation::dense({place}, {0, scale, 0, 0}) : Operation::diagonal({place}, {0, scale});
}

TrajectoryRunner::TrajectoryRunner(const RunContext& context)
    : context_(&context),
      machine_(context.boundProgram.start()),
      gateRuleUses_(context.boundProgram.noise.numRules()),
      basis_(maxIndexBits, context.startsAtZero) {
    for (const MeasurementBasis& basis : context.boundProgram.program.bases)
        for (const int qubit : basis.qubits) rotated_ |= bit(context.places[qubit]);
}

Stop TrajectoryRunner::advance(Register& state, Index pauseAt) {
    while (fork_ == Fork::none) {
        if (numOperations_ >= pauseAt) return Stop::pause;
        if (!channels_.empty()) {
            if (applyChannel(state)) channels_.pop_back();
            continue;
        }
        if (isEventHandled_) machine_.next();
        isEventHandled_ = handleEvent(state);
        if (!isEventHandled_) continue;
        if (machine_.current().kind == Event::Kind::finished) return Stop::end;
        if (machine_.current().kind == Event::Kind::snapshot && context_->takesSnapshots) return Stop::snapshot;
    }
    return Stop::fork;
}

/// Returns false if a fork must be taken first.
bool TrajectoryRunner::handleEvent(Register& state) {
    const Event& event = machine_.current();
    switch (event.kind) {
        case Event::Kind::measure:
            if (const int place = context_->places[event.qubits[0]];
                place >= 0 && mustCollapse(0, rotated_ & bit(place)))
                return false;
            measure(event.qubits[0]);
            return true;
        case Event::Kind::reset:
            reset(state, context_->places[event.qubits[0]]);
            return true;
        case Event::Kind::outcomeNeeded:
            if (wanted_.empty()) wanted_.push_back(event.measurement);
            return drawWantedOutcomes();
        case Event::Kind::readoutError:
            noteReadout(event);
            return true;
        case Event::Kind::channel:
            queueChannel(event);
            return true;
        case Event::Kind::preparation:
            return prepare(state, event);
        case Event::Kind::snapshot:
            return !context_->takesSnapshots ||
                   settleForSnapshot(context_->boundProgram.program.snapshots[event.number]);
        case Event::Kind::finished:
            return !context_->keepsState || !mustCollapse(0, ~Mask{0});
        case Event::Kind::gate:
            if (!applyGate(state, event)) return false;
            break;
        case Event::Kind::endOfNoisyGate:
            break;
    }
    context_->boundProgram.noise.appendChannelsAfter(event, channels_);
    for (const PlacedChannel& placed : channels_) gateRuleUses_[placed.rule]++;
    std::ranges::reverse(channels_);
    return true;
}

/// A measurement commutes with a gate that is diagonal in its qubit.
bool TrajectoryRunner::applyGate(Register& state, const Event& event) {
    if (event.native != nullptr && !isOneOperation(event)) {
        const auto [all, nonDiagonal] = qubitsOfWideGate(event, context_->places);
        if (mustCollapse(context_->keepsState ? all : nonDiagonal, all)) return false;
        basis_.forgetEach(nonDiagonal);
        numOperations_++;
        if (!isSkipping_) applyWideGate(state, event, context_->places);
        return true;
    }
    Operation operation = lower(event, context_->places);
    if (mustCollapse(context_->keepsState ? operation.support() : operation.nonDiagonalQubits(), operation.support()))
        return false;
    apply(state, std::move(operation));
    return true;
}

void TrajectoryRunner::apply(Register& state, Operation operation) {
    basis_.forgetEach(operation.nonDiagonalQubits());
    numOperations_++;
    const bool isIdentity =
        operation.support() == 0 && operation.elements.size() == 1 && operation.elements[0] == Real{1};
    if (!isIdentity && !isSkipping_) state.apply(std::move(operation));
}

bool TrajectoryRunner::prepare(Register& state, const Event& event) {
    std::vector<int> places;
    Mask qubits = 0;
    for (const int qubit : event.qubits) qubits |= bit(places.emplace_back(context_->places[qubit]));
    if (mustCollapse(qubits, 0)) return false;

    // Resets need not be drawn if nothing else is in the register. But a basis state's global phase outlasts a reset,
    // so it is kept unless all the declared qubits are prepared.
    const bool hasPhase = basis_.areKnown(places) && numOperations_ > 0;
    const bool isEveryQubit = std::ssize(places) == context_->boundProgram.program.numQubits;
    const bool overwrites = std::ssize(places) == state.numQubits() && (isEveryQubit || !hasPhase);
    if (!overwrites) {
        for (const int place : places) reset(state, place);
        if (mustCollapse(0, qubits)) return false;
    }
    awaitingReset_ &= ~qubits;
    basis_.forget(places);
    numOperations_ += std::ssize(places);
    if (context_->isModelled || isSkipping_) return true;
    if (overwrites)
        setToPrepared(state, *event.preparation, places);
    else
        prepareFromZero(state, *event.preparation, places);
    return true;
}

bool TrajectoryRunner::settleForSnapshot(const SnapshotRequest& request) {
    if (mustCollapse(~Mask{0}, ~Mask{0})) return false;
    if (request.mode != SnapshotRequest::Mode::mean && wanted_.empty())
        for (const Value& value : machine_.outputBits())
            if (value.kind == Kind::measuredBit) wanted_.push_back(static_cast<int>(value.integer));
    return drawWantedOutcomes();
}

void TrajectoryRunner::reset(Register& state, int place) {
    if (place < 0) return;
    if (basis_.isKnown(place)) {
        if (!basis_.isZero(place)) apply(state, gates::pauliString({bit(place), 0}));
    } else if (state.isDensityMatrix() && !hasBit(measured_, place)) {
        if (!isSkipping_) applyToDensityMatrix(state, resetChannel(), {&place, 1});
    } else {
        awaitingReset_ |= bit(place);
        return;
    }
    basis_.set(place, never);
}

/// Starts a fork if one of `measuredQubits` has an undrawn measurement, or one of `resetQubits` awaits a reset.
bool TrajectoryRunner::mustCollapse(Mask measuredQubits, Mask resetQubits) {
    const Mask due = (measured_ & measuredQubits) | (awaitingReset_ & resetQubits);
    if (due == 0) return false;
    fork_ = Fork::collapse;
    collapsing_ = lowestBit(due);
    return true;
}

void TrajectoryRunner::collapse(Register& state, const Decision& decision) {
    const Mask qubit = bit(collapsing_);
    const bool isOne = decision.branch == 1;
    const bool isReset = (awaitingReset_ & qubit) != 0;
    apply(state, collapseOperation(collapsing_, decision, isReset));

    for (int k = (measured_ & qubit) != 0 ? lastUndrawn_.at(collapsing_) : -1; k >= 0; k = measurements_[k].earlier)
        measurements_[k].outcome = static_cast<std::int8_t>(isOne);
    isNormalised_ = true;
    measured_ &= ~qubit;
    awaitingReset_ &= ~qubit;
    basis_.set(collapsing_, isOne && !isReset ? always : never);
}

void TrajectoryRunner::weighBranches(Register& state, std::vector<Real>& probabilities,
                                     std::vector<Real>& weights) const {
    if (fork_ == Fork::collapse) {
        probabilities.resize(2);
        state::probabilitiesOfAllOutcomes(state, {&collapsing_, 1}, probabilities.data());
    } else if (fork_ == Fork::flip || fork_ == Fork::readout) {
        weighReadoutBranches(probabilities);
    } else {
        return weighChannelBranches(state, probabilities, weights);
    }
    weights = probabilities;
}

void TrajectoryRunner::take(Register& state, const Decision& decision) {
    const Fork fork = std::exchange(fork_, Fork::none);
    numForks_++;
    if (fork == Fork::collapse)
        collapse(state, decision);
    else if (fork == Fork::flip || fork == Fork::readout)
        takeReadoutBranch(fork, decision.branch);
    else
        takeChannelBranch(state, fork, decision);
}

int TrajectoryRunner::declaredQubitAt(int place) const {
    return static_cast<int>(std::ranges::find(context_->places, place) - context_->places.begin());
}

void TrajectoryRunner::fail(std::string_view cause, Fault fault) const {
    context_->boundProgram.program.sources.fail(location(), cause, fault);
}

std::vector<Index> TrajectoryRunner::noiseRuleUses() const {
    const BoundProgram& boundProgram = context_->boundProgram;
    std::vector<Index> uses = gateRuleUses_;
    if (uses.empty()) return uses;
    std::vector<Index> measurementsOfQubit(boundProgram.program.numQubits,
                                           measuresEveryQubit(boundProgram.program) ? 1 : 0);
    for (const Measurement& record : measurements_)
        if (record.readout < 0) measurementsOfQubit[record.qubit]++;
    boundProgram.noise.countReadouts(measurementsOfQubit, uses);
    return uses;
}

}  // namespace quest::circuit
