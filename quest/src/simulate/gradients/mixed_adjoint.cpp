#include "simulate/gradients/mixed_adjoint.hpp"

#include <algorithm>

#include "core/backend/ranks.hpp"
#include "core/operations/inverse.hpp"
#include "core/state/capacity.hpp"
#include "core/state/initialisations.hpp"
#include "simulate/apply_channel.hpp"
#include "simulate/gradients/probes.hpp"
#include "simulate/preparation.hpp"

namespace quest::circuit {

namespace {

/// Pauli channels are their own adjoints. The result serves only applyToDensityMatrix, and only if it is wide.
Channel adjointOfWide(Channel channel) {
    for (Channel::Branch& branch : channel.branches) branch.kraus = adjoint(branch.kraus);
    if (!channel.wideSuperoperator.empty()) channel.wideSuperoperator = adjoint(channel.wideSuperoperator);
    return channel;
}

class MixedBackwardPass {
public:
    MixedBackwardPass(const GateSequence& sequence, StatePair& pair, const GateUndoer& undoGates,
                      const PauseHandler& onPause)
        : sequence_(sequence), ket_(pair.ket), bra_(pair.bra), undoGates_(undoGates), onPause_(onPause) {
        findStretches();
    }

    void run(SequencePoint from) {
        const Index last =
            std::ranges::upper_bound(starts_, from.channel, {}, &SequencePoint::channel) - starts_.begin() - 1;
        if (last < 0) return;
        undoStretch(last, from);
        if (last > 0) undoStretches(0, last, {}, numCopiesThatFit());
    }

private:
    /// A state on the way forward. With no register, it is the start.
    struct Saved {
        Register* state = nullptr;
        SequencePoint point;
    };

    /// The factor by which undoing a channel may magnify errors.
    [[nodiscard]] Real growthOf(const RecordedChannel& recorded) const {
        const auto operations =
            superoperatorsOf(*recorded.channel, placesOf(recorded, sequence_.places), ket_.numQubits());
        if (!operations) return HUGE_VAL;
        Real growth = 1;
        for (const Operation& operation : *operations) {
            const std::optional<Inverse> inverse = inverseOf(operation);
            growth *= inverse ? inverse->norm : HUGE_VAL;
        }
        return growth;
    }

    /// A stretch starts just after a channel that the ket does not undo. The first starts at the first variable.
    void findStretches() {
        const Index first = std::ranges::find_if(sequence_.gates, dependsOnVariables) - sequence_.gates.begin();
        if (first == std::ssize(sequence_.gates)) return;
        Index channel = std::ssize(sequence_.channels);
        for (Real growth = 1; channel > 0 && sequence_.channels[channel - 1].position > first; channel--) {
            growth *= growthOf(sequence_.channels[channel - 1]);
            if (growth <= maxGrowthOfErrors(ket_.spec().precision)) continue;
            starts_.push_back({sequence_.channels[channel - 1].position, channel});
            growth = 1;
        }
        starts_.push_back({first, channel});
        std::ranges::reverse(starts_);
    }

    [[nodiscard]] Index numCopiesThatFit() const {
        if (sequence_.maxSavedStates) return *sequence_.maxSavedStates;
        const ranks::Alone alone(!ket_.isDistributed());
        const auto bytes = static_cast<Index>(bytesPerAmplitude(ket_.spec().precision)) * ket_.numLocalAmps();
        constexpr Index smallBytes = 1 << 18;  // Asking the system would take longer than the gradient.
        if (bytes <= smallBytes) return maxIndexBits;
        constexpr Index numForWideChannels = 2;
        return (ranks::minimum(static_cast<Index>(spareBytes(ket_.spec().device))) / bytes) - numForWideChannels;
    }

    void compute(Register& state, const Saved& from, SequencePoint to) const {
        if (from.state != nullptr)
            state::setToClone(state, *from.state);
        else
            setToPrepared(state, sequence_.preparations, sequence_.places);
        applySteps(state, sequence_, from.point, to);
    }

    /// A copy only saves time, so the gradient goes on without it.
    [[nodiscard]] std::unique_ptr<Register> tryToAllocate() const try {
        return std::make_unique<Register>(ket_.spec());
    } catch (const InputError&) {
        return nullptr;
    }

    /// Halving the range takes n log n time for n stretches, with log n copies. With none, the time is quadratic.
    void undoStretches(Index first, Index end, const Saved& saved, Index numCopies) {
        while (end - first > 1 && numCopies > 0) {
            const std::unique_ptr<Register> copy = tryToAllocate();
            if (!copy) break;
            const Index middle = (first + end) / 2;
            copy->fuse([&] { compute(*copy, saved, starts_[middle]); });
            undoStretches(middle, end, {copy.get(), starts_[middle]}, numCopies - 1);
            end = middle;
        }
        for (Index stretch = end - 1; stretch >= first; stretch--) {
            // The channel that ends the stretch is undone on the bra alone, so the ket stops before it.
            const SequencePoint next = starts_[stretch + 1];
            compute(ket_, saved, {next.gate, next.channel - 1});
            undoChannel(sequence_.channels[next.channel - 1], false);
            onPause_({next.gate, next.channel - 1});
            undoStretch(stretch, {next.gate, next.channel - 1});
        }
    }

    void undoStretch(Index stretch, SequencePoint point) {
        const SequencePoint start = starts_[stretch];
        for (; point.channel > start.channel; point.channel--) {
            const RecordedChannel& channel = sequence_.channels[point.channel - 1];
            undoGatesBetween(channel.position, point.gate, true);
            undoChannel(channel, true);
            point.gate = channel.position;
            onPause_({point.gate, point.channel - 1});
        }
        undoGatesBetween(start.gate, point.gate, stretch > 0);
    }

    void undoGatesBetween(Index first, Index end, bool mustEndAtFirst) {
        if (first == end) return;
        undoGates_(sequence_.gates.subspan(first, end - first), mustEndAtFirst);
        if (sequence_.onProgress)
            sequence_.onProgress(
                1 - ((1 - forwardShare) * static_cast<double>(first) / static_cast<double>(sequence_.gates.size())));
    }

    void undoChannel(const RecordedChannel& recorded, bool undoesKet) {
        const std::vector<int> places = placesOf(recorded, sequence_.places);
        const auto operations = superoperatorsOf(*recorded.channel, places, ket_.numQubits());
        if (!operations) return applyToDensityMatrix(bra_, adjointOfWide(*recorded.channel), places);
        for (std::size_t k = operations->size(); k-- > 0;) {
            const Operation& operation = (*operations)[k];
            bra_.applyToVector(conjugated(transposed(operation)));
            if (std::optional<Inverse> inverse = undoesKet ? inverseOf(operation) : std::nullopt)
                ket_.applyToVector(std::move(inverse->operation));
        }
    }

    const GateSequence& sequence_;
    Register& ket_;
    Register& bra_;
    const GateUndoer& undoGates_;
    const PauseHandler& onPause_;
    std::vector<SequencePoint> starts_;  ///< Of the stretches.
};

}  // namespace

void goBackThroughChannels(const GateSequence& sequence, StatePair& pair, SequencePoint from,
                           const GateUndoer& undoGates, const PauseHandler& onPause) {
    MixedBackwardPass(sequence, pair, undoGates, onPause).run(from);
}

}  // namespace quest::circuit
