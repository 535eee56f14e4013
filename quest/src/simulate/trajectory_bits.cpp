/** @file
 * A trajectory's measurements and readout errors. Each is drawn only when the program needs its outcome, and otherwise
 * left for sampling.
 */
#include <algorithm>

#include "simulate/trajectory.hpp"

namespace quest::circuit {

OutputBit TrajectoryRunner::sourceOf(int qubit) const {
    const int place = context_->places[qubit];
    OutputBit source{.flips = context_->boundProgram.noise.readoutOf(qubit)};
    if (place < 0 || hasBit(awaitingReset_, place)) return source;
    if (basis_.isKnown(place) && !hasBit(rotated_, place))
        source.value = !basis_.isZero(place);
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
    basis_.forget(source.place);
}

void TrajectoryRunner::noteReadout(const Event& event) {
    Readout readout{context_->boundProgram.program.readoutErrors[event.number].get(), event.measurement};
    for (const Value& input : machine_.misreadBits()) {
        const bool isMeasured = input.kind == Kind::measuredBit;
        readout.inputs.push_back({isMeasured ? static_cast<int>(input.integer) : -1, input.integer != 0});
        measurements_.push_back({.readout = static_cast<int>(readouts_.size())});
    }
    readouts_.push_back(std::move(readout));
}

/// Gives the machine every outcome of `wanted_`. Returns false if a fork must be taken first.
bool TrajectoryRunner::drawWantedOutcomes() {
    while (!wanted_.empty())
        if (machine_.outcomeOf(wanted_.back()) >= 0)
            wanted_.pop_back();
        else if (!drawOutcome(wanted_.back()))
            return false;
    return true;
}

/// Supplies the outcome, or asks for another that it depends on, or returns false at a fork.
bool TrajectoryRunner::drawOutcome(int measurement) {
    const Measurement& record = measurements_[measurement];
    if (record.readout >= 0) {
        for (const Readout::Input& input : readouts_[record.readout].inputs)
            if (input.measurement >= 0 && machine_.outcomeOf(input.measurement) < 0) {
                wanted_.push_back(input.measurement);
                return true;
            }
        fork_ = Fork::readout;
        return false;
    }
    if (record.outcome < 0) return !mustCollapse(bit(context_->places[record.qubit]), 0);
    if (context_->boundProgram.noise.readoutOf(record.qubit).at(record.outcome) > 0) {
        fork_ = Fork::flip;
        return false;
    }
    machine_.supplyOutcome(measurement, record.outcome != 0);
    return true;
}

void TrajectoryRunner::weighReadoutBranches(std::vector<Real>& probabilities) const {
    const Measurement& record = measurements_[wanted_.back()];
    if (fork_ == Fork::flip) {
        const Real flip = context_->boundProgram.noise.readoutOf(record.qubit).at(record.outcome);
        probabilities = {1 - flip, flip};
        return;
    }
    const Readout& readout = readouts_[record.readout];
    const int numBits = readout.error->numBits;
    Index truth = 0;
    for (int k = 0; k < numBits; k++) {
        const auto [measurement, value] = readout.inputs[k];
        if (measurement < 0 ? value : machine_.outcomeOf(measurement) == 1) truth |= powerOfTwo(k);
    }
    const auto row = readout.error->probabilities.begin() + (truth << numBits);
    probabilities.assign(row, row + powerOfTwo(numBits));
}

void TrajectoryRunner::takeReadoutBranch(Fork fork, int branch) {
    const Measurement& record = measurements_[wanted_.back()];
    if (fork == Fork::flip) return machine_.supplyOutcome(wanted_.back(), record.outcome != branch);
    const Readout& readout = readouts_[record.readout];
    for (int k = 0; k < readout.error->numBits; k++) machine_.supplyOutcome(readout.firstResult + k, hasBit(branch, k));
}

/// The result of a readout error that is not yet drawn starts as 0.
OutputBit TrajectoryRunner::outputOf(int measurement) const {
    const Measurement& record = measurements_[measurement];
    if (machine_.outcomeOf(measurement) >= 0 || record.readout >= 0)
        return {.value = machine_.outcomeOf(measurement) == 1};
    return {record.outcome < 0 ? context_->places[record.qubit] : -1, record.outcome == 1, measurement,
            context_->boundProgram.noise.readoutOf(record.qubit)};
}

Outputs TrajectoryRunner::outputs() const {
    const Program& program = context_->boundProgram.program;
    Outputs outputs;
    if (measuresEveryQubit(program)) {
        for (int qubit = 0; qubit < program.numQubits; qubit++)
            outputs.bits.emplace_back(sourceOf(qubit)).measurement = qubit;
        return outputs;
    }
    const std::vector<Value> bits = machine_.outputBits();
    const auto awaitsReadout = [this](const Value& value) {
        return value.kind == Kind::measuredBit && measurements_[value.integer].readout >= 0;
    };
    if (std::ranges::any_of(bits, awaitsReadout)) return outputsWithReadouts(bits);
    outputs.bits.reserve(bits.size());
    for (const Value& value : bits)
        outputs.bits.push_back(value.kind == Kind::measuredBit ? outputOf(static_cast<int>(value.integer))
                                                               : OutputBit{.value = value.integer != 0});
    return outputs;
}

/// Every measurement that the result depends on gets one bit. The search goes backwards, since a readout error reads
/// only earlier measurements.
Outputs TrajectoryRunner::outputsWithReadouts(std::span<const Value> bits) const {
    Outputs outputs;
    outputs.bits = {{.value = false}, {.value = true}};
    std::vector<Index> positions(measurements_.size(), -1);
    const auto positionOf = [&](Readout::Input input) -> Index {
        if (input.measurement < 0) return input.value ? 1 : 0;
        if (positions[input.measurement] < 0) {
            positions[input.measurement] = std::ssize(outputs.bits);
            outputs.bits.push_back(outputOf(input.measurement));
        }
        return positions[input.measurement];
    };
    for (const Value& value : bits)
        outputs.reported.push_back(
            positionOf({value.kind == Kind::measuredBit ? static_cast<int>(value.integer) : -1, value.integer != 0}));
    for (std::size_t k = readouts_.size(); k-- > 0;) {
        const auto& [error, firstResult, inputs] = readouts_[k];
        const bool isUsed = std::ranges::max(std::span(positions).subspan(firstResult, error->numBits)) >= 0;
        if (!isUsed || machine_.outcomeOf(firstResult) >= 0) continue;
        Outputs::Readout& pending = outputs.readouts.emplace_back(Outputs::Readout{error});
        for (int j = 0; j < error->numBits; j++) {
            pending.inputs.push_back(positionOf(inputs[j]));
            pending.results.push_back(positionOf({firstResult + j}));
        }
    }
    std::ranges::reverse(outputs.readouts);
    return outputs;
}

}  // namespace quest::circuit
