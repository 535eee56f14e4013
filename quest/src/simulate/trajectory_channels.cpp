/** @file
 * A trajectory's channels. A density matrix takes each whole, and a state vector forks between its branches.
 */
#include <algorithm>
#include <cmath>

#include "core/operations/gates.hpp"
#include "simulate/apply_channel.hpp"
#include "simulate/apply_gate.hpp"
#include "simulate/shots/draws.hpp"
#include "simulate/trajectory.hpp"

namespace quest::circuit {

namespace {

/// A fork costs a fixed time, and then some for each error that it covers. Those after the first to act are covered
/// again by the next fork.
constexpr std::size_t maxPauliErrorsPerFork = 32;

}  // namespace

/// A channel that cannot change its qubits is skipped, as it was in the dry run, so they need not be simulated.
void TrajectoryRunner::queueChannel(const Event& event) {
    const Channel& channel = *context_->boundProgram.program.channels[event.number];
    channelPlaces_.clear();
    for (const int qubit : event.qubits) channelPlaces_.push_back(context_->places[qubit]);
    if (!basis_.ignores(channel, channelPlaces_)) channels_.push_back({&channel});
}

bool TrajectoryRunner::applyChannel(Register& state) {
    const Channel& channel = *channels_.back().channel;
    const bool isInstruction = machine_.current().kind == Event::Kind::channel;
    const int* const declared = isInstruction ? machine_.current().qubits.data() : channels_.back().qubits.data();
    Mask qubits = 0;
    Mask flipped = 0;
    channelPlaces_.resize(channel.width);
    for (int k = 0; k < channel.width; k++) {
        const int place = channelPlaces_[k] = context_->places[declared[k]];
        if (place < 0) continue;  // The plan leaves out only qubits that the channel cannot flip.
        qubits |= bit(place);
        if (channel.mayFlip[k]) flipped |= bit(place);
    }
    if (mustCollapse(context_->keepsState ? qubits : flipped, qubits)) return false;
    if (!state.isDensityMatrix()) {
        fork_ = channel.kind == Channel::Kind::kraus   ? Fork::fixedBranch
                : channel.kind == Channel::Kind::pauli ? Fork::pauliError
                                                       : Fork::firstPauliError;
        return false;
    }
    if (!isSkipping_ && (!context_->isModelled || channel.numScratchCopies() == 0))
        applyToDensityMatrix(state, channel, channelPlaces_);
    basis_.forgetEach(flipped);
    numOperations_++;
    return true;
}

void TrajectoryRunner::weighChannelBranches(Register& state, std::vector<Real>& probabilities,
                                            std::vector<Real>& weights) const {
    const Channel& channel = *channels_.back().channel;
    if (fork_ == Fork::firstPauliError) {
        // Branch 0 is that of no error, and holds the probability that none has acted so far.
        probabilities.assign(1, 1);
        const std::size_t end = std::min(channel.errors.size(), nextPauliError_ + maxPauliErrorsPerFork);
        for (std::size_t k = nextPauliError_; k < end; k++) {
            probabilities.push_back(probabilities[0] * channel.errors[k].probability);
            probabilities[0] -= probabilities.back();
        }
    } else if (fork_ != Fork::stateDependentBranch) {
        probabilities = channel.minProbabilities;
    } else if (context_->isModelled && !channel.isNarrow()) {
        probabilities.assign(channel.branches.size(), 1);
    } else {
        // The previous fork has already drawn from each branch's minProbability, so this one draws from the excess.
        weighKrausOperators(state, channel, channelPlaces_, weights);
        findExcessWeights(weights, channel.minProbabilities, probabilities);
        return;
    }
    weights = probabilities;
}

void TrajectoryRunner::takeChannelBranch(Register& state, Fork fork, const Decision& decision) {
    const Channel& channel = *channels_.back().channel;
    if (channel.kind != Channel::Kind::kraus) {
        if (decision.branch > 0)
            apply(state,
                  gates::pauliString(channel.errors[nextPauliError_ + decision.branch - 1].placedOn(channelPlaces_)));
        nextPauliError_ += decision.branch > 0 ? static_cast<std::size_t>(decision.branch) : maxPauliErrorsPerFork;
        if (fork == Fork::firstPauliError && nextPauliError_ < channel.errors.size()) {
            fork_ = fork;
            return;
        }
        nextPauliError_ = 0;
    } else if (decision.branch == std::ssize(channel.branches)) {
        fork_ = Fork::stateDependentBranch;
        return;
    } else {
        const Channel::Branch& branch = channel.branches[decision.branch];
        isNormalised_ = false;
        if (fork == Fork::stateDependentBranch || (!channel.isNarrow() && !branch.isIdle))
            applyKrausOperator(state, branch, decision.weight);
        else if (!branch.isIdle)
            apply(state, placed(branch.scaledOperation, channelPlaces_));
    }
    channels_.pop_back();
}

void TrajectoryRunner::applyKrausOperator(Register& state, const Channel::Branch& branch, Real weight) {
    Matrix matrix = scaled(branch.kraus, 1 / std::sqrt(weight));
    if (channelPlaces_.size() <= maxOperationTargets)
        return apply(state, placed(operationOf(std::move(matrix)), channelPlaces_));
    basis_.forget(channelPlaces_);
    numOperations_++;
    if (!isSkipping_) applyMatrixToVector(state, channelPlaces_, matrix);
}

}  // namespace quest::circuit
