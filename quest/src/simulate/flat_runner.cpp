#include "simulate/flat_runner.hpp"

#include <algorithm>
#include <cmath>

#include "core/operations/gates.hpp"
#include "core/state/probabilities.hpp"
#include "simulate/apply_channel.hpp"
#include "simulate/apply_gate.hpp"
#include "simulate/preparation.hpp"

namespace quest::circuit {

namespace {

using StepKind = FlatStep::Kind;

bool isCollapse(const FlatStep& step) { return step.kind == StepKind::measure || step.kind == StepKind::reset; }

bool isKrausChannel(const FlatStep& step) {
    return step.kind == StepKind::channel && step.channel->kind == Channel::Kind::kraus;
}

}  // namespace

PlacedCircuit::PlacedCircuit(const FlatCircuit& circuit, std::span<const int> qubitPlaces)
    : flat(circuit), places(qubitPlaces) {
    steps.reserve(flat.steps.size());
    for (const FlatStep& step : flat.steps) {
        PlacedStep& own = steps.emplace_back(PlacedStep{&step, step.qubits});
        for (int& qubit : own.places) qubit = places[qubit];
        if (step.kind == StepKind::gate) {
            const Event event = eventOf(step);
            if (event.kind == Event::Kind::gate && isOneOperation(event)) own.operation = lower(event, places);
        } else if (isKrausChannel(step) && step.channel->isNarrow()) {
            const Channel::Branch& first = step.channel->branches[0];
            if (first.minProbability > 0 && !first.isIdle) own.operation = placed(first.scaledOperation, own.places);
        }
    }
}

Event PlacedCircuit::eventOf(const FlatStep& step) const {
    Event event = flat.gates[step.gate];
    event.qubits = step.qubits;
    return event;
}

Stop FlatRunner::advance(Register& state, Index pauseAt) {
    for (; position_ < circuit_->steps.size(); position_++) {
        const FlatStep& step = *current().step;
        if (step.condition >= 0 && !holds(step.condition)) {
            if (step.kind != StepKind::gate) decisions_.push_back({ShotDecision::wasSkippedFlag});
        } else if (step.kind == StepKind::logic) {
            const bool second = step.logic != Logic::negation && holds(step.second);
            decisions_.push_back({static_cast<std::uint16_t>(logicValue(step.logic, holds(step.first), second))});
        } else if (numOperations_ >= pauseAt) {
            return Stop::pause;
        } else if (step.kind == StepKind::gate) {
            applyGateStep(state);
        } else {
            isReading_ = isReading_ || isCollapse(step);  // Its first draw could only say so.
            return Stop::fork;
        }
    }
    return Stop::end;
}

void FlatRunner::applyGateStep(Register& state) {
    const auto& [step, places, operation] = current();
    if (operation) return apply(state, *operation);
    const Event event = circuit_->eventOf(*step);
    numOperations_ += std::ssize(places);
    if (isSkipping_) return;
    if (event.kind == Event::Kind::preparation)
        prepareFromZero(state, *event.preparation, places);
    else
        applyWideGate(state, event, circuit_->places);
}

void FlatRunner::apply(Register& state, Operation operation) {
    numOperations_++;
    const bool isIdentity =
        operation.support() == 0 && operation.elements.size() == 1 && operation.elements[0] == Real{1};
    if (!isIdentity && !isSkipping_) state.apply(std::move(operation));
}

void FlatRunner::weighBranches(Register& state, std::vector<Real>& probabilities, std::vector<Real>& weights) const {
    const FlatStep& step = *current().step;
    if (isCollapse(step)) {
        probabilities.resize(2);
        state::probabilitiesOfAllOutcomes(state, current().places, probabilities.data());
    } else if (step.kind == StepKind::chance) {
        probabilities = {1 - step.probability, step.probability};
    } else if (!isReading_) {
        probabilities = step.channel->minProbabilities;
    } else {
        weighKrausOperators(state, *step.channel, current().places, weights);
        return findExcessWeights(weights, step.channel->minProbabilities, probabilities);
    }
    weights = probabilities;
}

bool FlatRunner::callsForRead(int branch) const {
    const FlatStep& step = *current().step;
    return isKrausChannel(step) && branch == std::ssize(step.channel->branches);
}

Departure FlatRunner::departureTo(int branch) const {
    const int decision = static_cast<int>(decisions_.size());
    return callsForRead(branch) ? Departure::toRead(decision) : Departure::toBranch(decision, isReading_, branch);
}

void FlatRunner::take(Register& state, const Decision& decision) {
    if (callsForRead(decision.branch)) {
        isReading_ = true;
        return;
    }
    const FlatStep& step = *current().step;
    if (isCollapse(step)) {
        apply(state, collapseOperation(current().places[0], decision, step.kind == StepKind::reset));
        isNormalised_ = true;
    } else if (step.kind == StepKind::channel) {
        applyChannelBranch(state, decision);
    }
    // A channel with more branches than a decision can tell apart runs only here, where conditions alone read it.
    decisions_.push_back(departureTo(std::min<int>(decision.branch, ShotDecision::maxBranches - 1)).next);
    isReading_ = false;
    position_++;
}

void FlatRunner::applyChannelBranch(Register& state, const Decision& decision) {
    const auto& [step, places, firstBranch] = current();
    const Channel& channel = *step->channel;
    if (channel.kind != Channel::Kind::kraus) {
        if (decision.branch > 0) apply(state, gates::pauliString(channel.errors[decision.branch - 1].placedOn(places)));
        return;
    }
    const Channel::Branch& branch = channel.branches[decision.branch];
    if (!isReading_ && branch.isIdle) return;
    isNormalised_ = false;
    if (!isReading_ && decision.branch == 0 && firstBranch) return apply(state, *firstBranch);
    numOperations_++;
    if (!isSkipping_) applyMatrixToVector(state, places, scaled(branch.kraus, 1 / std::sqrt(decision.weight)));
}

}  // namespace quest::circuit
