#include "simulate/trajectory.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/operations/gates.hpp"
#include "core/state/expectations.hpp"
#include "core/state/probabilities.hpp"

namespace quest::circuit {

namespace {

void applyToDensityMatrix(Register& density, const Channel& channel, std::span<const int> places) {
    std::array<int, maxOperationTargets> qubits{};
    for (int k = 0; k < channel.width; k++) {
        qubits.at(k) = places[k];
        qubits.at(k + channel.width) = places[k] + density.numQubits();
    }
    density.applyToVector(placed(channel.superoperator, qubits));
}

}  // namespace

TrajectoryRunner::TrajectoryRunner(const RunContext& context)
    : context_(&context),
      machine_(context.boundProgram.start()),
      gateRuleUses_(context.boundProgram.noise.numRules()),
      known_{context.startsAtZero ? ~Mask{0} : 0, 0} {
    for (const MeasurementBasis& basis : context.boundProgram.program.bases)
        for (const int qubit : basis.qubits) rotated_ |= bit(context.places[qubit]);
}

TrajectoryRunner::Stop TrajectoryRunner::advance(Register& state, Index pauseAt) {
    while (fork_ == Fork::none) {
        if (numOperations_ >= pauseAt) return Stop::pause;
        if (!channels_.empty()) {
            if (applyChannel(state)) channels_.pop_back();
            continue;
        }
        if (isEventHandled_) machine_.next();
        isEventHandled_ = handleEvent(state);
        if (isEventHandled_ && machine_.current().kind == Event::Kind::finished) return Stop::end;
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
            return supplyOutcome(event.measurement);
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
    Operation operation = lower(event, context_->places);
    if (mustCollapse(context_->keepsState ? operation.support() : operation.nonDiagonalQubits(), operation.support()))
        return false;
    apply(state, std::move(operation));
    return true;
}

void TrajectoryRunner::apply(Register& state, Operation operation) {
    known_.mask &= ~operation.nonDiagonalQubits();
    numOperations_++;
    const bool isIdentity = operation.support() == 0 && operation.elements == std::vector<Complex>{1};
    if (!isIdentity) state.apply(std::move(operation));
}

std::array<int, maxChannelWidth> TrajectoryRunner::channelPlaces() const {
    const PlacedChannel& next = channels_.back();
    return {context_->places[next.qubits[0]], context_->places[next.qubits.at(next.channel->width - 1)]};
}

void TrajectoryRunner::applyOnChannelQubits(Register& state, const Operation& operation) {
    apply(state, placed(operation, channelPlaces()));
}

bool TrajectoryRunner::applyChannel(Register& state) {
    const auto places = channelPlaces();
    const Mask qubits = bit(places[0]) | bit(places[1]);
    if (mustCollapse(qubits, qubits)) return false;
    if (!state.isDensityMatrix()) {
        fork_ = Fork::fixedBranch;
        return false;
    }
    applyToDensityMatrix(state, *channels_.back().channel, places);
    known_.mask &= ~qubits;
    numOperations_++;
    return true;
}

OutputBit TrajectoryRunner::sourceOf(int qubit) const {
    const int place = context_->places[qubit];
    OutputBit source{.flips = context_->boundProgram.noise.readoutOf(qubit)};
    if (place < 0 || hasBit(awaitingReset_, place)) return source;
    if (hasBit(known_.mask & ~rotated_, place))
        source.value = hasBit(known_.values, place);
    else
        source.place = place;
    return source;
}

void TrajectoryRunner::measure(int qubit) {
    const OutputBit source = sourceOf(qubit);
    if (source.place < 0) {
        measurements_.push_back({qubit, -1, static_cast<std::int8_t>(source.value)});
        return;
    }
    int& last = lastUndrawn_.at(source.place);
    measurements_.push_back({qubit, hasBit(measured_, source.place) ? last : -1});
    last = static_cast<int>(measurements_.size()) - 1;
    measured_ |= bit(source.place);
    known_.mask &= ~bit(source.place);
}

void TrajectoryRunner::reset(Register& state, int place) {
    if (place < 0) return;
    if (hasBit(known_.mask, place)) {
        if (hasBit(known_.values, place)) apply(state, gates::pauliString({bit(place), 0}));
    } else if (state.isDensityMatrix() && !hasBit(measured_, place)) {
        static const Channel decay = Channel::ofKraus(channels::dampingOperators(1));
        applyToDensityMatrix(state, decay, {&place, 1});
    } else {
        awaitingReset_ |= bit(place);
        return;
    }
    known_ = {known_.mask | bit(place), known_.values & ~bit(place)};
}

bool TrajectoryRunner::supplyOutcome(int measurement) {
    const Measurement& record = measurements_[measurement];
    if (record.outcome < 0) return !mustCollapse(bit(context_->places[record.qubit]), 0);
    if (context_->boundProgram.noise.readoutOf(record.qubit).at(record.outcome) > 0) {
        fork_ = Fork::readout;
        return false;
    }
    machine_.supplyOutcome(measurement, record.outcome != 0);
    return true;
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
    const Real scale = 1 / std::sqrt(decision.weight);
    const bool isOne = decision.branch == 1;
    const bool isReset = (awaitingReset_ & qubit) != 0;
    if (isOne && isReset)
        apply(state, Operation::dense({collapsing_}, {0, scale, 0, 0}));
    else
        apply(state, Operation::diagonal({collapsing_}, {isOne ? 0 : scale, isOne ? scale : 0}));

    for (int k = (measured_ & qubit) != 0 ? lastUndrawn_.at(collapsing_) : -1; k >= 0; k = measurements_[k].earlier)
        measurements_[k].outcome = static_cast<std::int8_t>(isOne);
    measured_ &= ~qubit;
    awaitingReset_ &= ~qubit;
    known_ = {known_.mask | qubit, isOne && !isReset ? known_.values | qubit : known_.values & ~qubit};
}

void TrajectoryRunner::weighBranches(Register& state, std::vector<Real>& probabilities,
                                     std::vector<Real>& weights) const {
    if (fork_ == Fork::stateDependentBranch) return weighKrausBranches(state, probabilities, weights);
    if (fork_ == Fork::collapse) {
        probabilities.resize(2);
        state::probabilitiesOfAllOutcomes(state, {&collapsing_, 1}, probabilities.data());
    } else if (fork_ == Fork::readout) {
        const Measurement& record = measurements_[machine_.current().measurement];
        const Real flip = context_->boundProgram.noise.readoutOf(record.qubit).at(record.outcome);
        probabilities = {1 - flip, flip};
    } else {
        probabilities = channels_.back().channel->minProbabilities;
    }
    weights = probabilities;
}

/// Finds how far each branch's probability exceeds its minProbability, which the previous fork has already drawn from.
void TrajectoryRunner::weighKrausBranches(Register& state, std::vector<Real>& probabilities,
                                          std::vector<Real>& weights) const {
    const Channel& channel = *channels_.back().channel;
    weights.clear();
    for (const Channel::Branch& branch : channel.branches) {
        std::vector<PauliTerm> effect = branch.effect;
        for (PauliTerm& term : effect) term.string = placed(gates::pauliString(term.string), channelPlaces()).string;
        weights.push_back(std::max<Real>(0, state::expectationOfPauliSum(state, effect).real()));
    }
    const Real total = std::reduce(weights.begin(), weights.end());
    probabilities = weights;
    for (std::size_t k = 0; k < weights.size(); k++)
        probabilities[k] = std::max<Real>(0, weights[k] - (total * channel.minProbabilities[k]));
    if (std::reduce(probabilities.begin(), probabilities.end()) == 0) probabilities = weights;
}

void TrajectoryRunner::take(Register& state, const Decision& decision) {
    const Fork fork = std::exchange(fork_, Fork::none);
    if (fork == Fork::collapse) return collapse(state, decision);
    if (fork == Fork::readout) {
        const int measurement = machine_.current().measurement;
        machine_.supplyOutcome(measurement, measurements_[measurement].outcome != decision.branch);
        isEventHandled_ = true;
        return;
    }
    const auto& branches = channels_.back().channel->branches;
    if (decision.branch == std::ssize(branches)) {
        fork_ = Fork::stateDependentBranch;
        return;
    }
    const Channel::Branch& branch = branches[decision.branch];
    if (fork == Fork::stateDependentBranch)
        applyOnChannelQubits(state, operationOf(scaled(branch.kraus, 1 / std::sqrt(decision.weight))));
    else if (!branch.isIdle)
        applyOnChannelQubits(state, branch.scaledOperation);
    channels_.pop_back();
}

std::vector<Index> TrajectoryRunner::noiseRuleUses() const {
    const BoundProgram& boundProgram = context_->boundProgram;
    std::vector<Index> uses = gateRuleUses_;
    if (uses.empty()) return uses;
    std::vector<Index> measurementsOfQubit(boundProgram.program.numQubits,
                                           measuresEveryQubit(boundProgram.program) ? 1 : 0);
    for (const Measurement& record : measurements_) measurementsOfQubit[record.qubit]++;
    boundProgram.noise.countReadouts(measurementsOfQubit, uses);
    return uses;
}

std::vector<OutputBit> TrajectoryRunner::outputBits() const {
    const Program& program = context_->boundProgram.program;
    std::vector<OutputBit> bits;
    if (measuresEveryQubit(program)) {
        for (int qubit = 0; qubit < program.numQubits; qubit++) bits.emplace_back(sourceOf(qubit)).measurement = qubit;
        return bits;
    }
    for (const Value& value : machine_.outputBits()) {
        if (value.kind != Kind::measuredBit) {
            bits.push_back({.value = value.integer != 0});
            continue;
        }
        const Measurement& record = measurements_[value.integer];
        bits.push_back({record.outcome < 0 ? context_->places[record.qubit] : -1, record.outcome == 1,
                        static_cast<int>(value.integer), context_->boundProgram.noise.readoutOf(record.qubit)});
    }
    return bits;
}

}  // namespace quest::circuit
