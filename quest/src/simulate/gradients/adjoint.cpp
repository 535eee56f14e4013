#include "simulate/gradients/adjoint.hpp"

#include <algorithm>
#include <map>

#include "core/backend/costs.hpp"
#include "core/operations/gates.hpp"
#include "core/state/capacity.hpp"
#include "core/state/expectations.hpp"
#include "core/state/initialisations.hpp"
#include "simulate/apply_gate.hpp"
#include "simulate/gradients/cuts.hpp"
#include "simulate/gradients/mixed_adjoint.hpp"
#include "simulate/gradients/rotation_runs.hpp"
#include "simulate/gradients/sequence_progress.hpp"
#include "simulate/preparation.hpp"
#include "simulate/shot_tree.hpp"

namespace quest::circuit {

namespace {

/// Queues what `body` applies, and spares the memory passes that would put an unwanted state back in order.
void fuseAndDiscard(Register& state, const std::function<void()>& body) {
    state.fuse([&] {
        body();
        state.discard();
    });
}

void fuseAndDiscard(StatePair& pair, const std::function<void()>& body) {
    fuseAndDiscard(pair.ket, [&] { fuseAndDiscard(pair.bra, body); });
}

/// Waits before a progress report. A distributed register is not flushed, since reports must not change its plan.
void catchUp(Register& state) {
    if (!state.isDistributed()) state.flushed().wait();
}

double fractionOf(Index part, const GateSequence& sequence) {
    return static_cast<double>(part) / static_cast<double>(sequence.gates.size());
}

void applyGates(const GateSequence& sequence, Register& state, double share, SequenceProgress* progress = nullptr) {
    const Index interval =
        progress != nullptr ? sequence.journal->operationsPerPause(state) : operationsPerProgressReport(state);
    setToPrepared(state, sequence.preparations, sequence.places);
    SequencePoint point;
    if (progress != nullptr) point = progress->resume({&state}).value_or(point);
    while (sequence.onProgress && point.gate + interval < std::ssize(sequence.gates)) {
        const Index gate = point.gate + interval;
        const auto channel = std::ranges::lower_bound(sequence.channels, gate, {}, &RecordedChannel::position);
        const SequencePoint next{gate, channel - sequence.channels.begin()};
        applySteps(state, sequence, std::exchange(point, next), next);
        catchUp(state);
        sequence.onProgress(share * fractionOf(gate, sequence));
        if (progress != nullptr) progress->pause(point, {&state});
    }
    applySteps(state, sequence, point, endOf(sequence));
    if (sequence.onFinalState) sequence.onFinalState(state);
}

/// A distributed register has no light cone, because its ranks might disagree on whether one pays.
bool mayHaveCone(Register& state) {
    const int numTileBits = state.flushed().tileShape().numBits;
    const int minQubits = costsOf(state.spec().device).minBitsForGradientCone(numTileBits);
    return !state.isDistributed() && !state.isInParts() && state.numQubits() >= minQubits;
}

Segment segmentOf(std::span<const Event> gates, std::span<const int> places) {
    Segment segment{{}, {places.begin(), places.end()}};
    for (const Event& gate : gates) segment.gates.push_back(&gate);
    return segment;
}

SlopeAdder adderTo(Tape& tape) {
    return [&tape](Node node, double slope) { tape.addSlope(node, slope); };
}

/// Takes one pair of registers back through a segment. The segment's light cone, if any, runs on a smaller pair.
class BackwardPass {
public:
    /// The constructor only plans, so the device may still be working on the states. Only a segment that is first in
    /// its sequence can have a cone.
    BackwardPass(const GateSequence& sequence, Segment segment, std::deque<StatePair>& pairs, std::size_t level,
                 bool isFirst = true)
        : sequence_(sequence),
          pairs_(pairs),
          level_(level),
          ket_(pairs[level].ket),
          bra_(pairs[level].bra),
          cone_(isFirst ? coneThatFits(segment) : std::nullopt),
          segment_(cone_ ? std::move(cone_->outer) : std::move(segment)),
          runs_(findRotationRuns(segment_, ket_)),
          finder_(finderAfterLastRun()),
          cut_(finder_.next()) {}

    void run(const Tape& tape, const SlopeAdder& addSlope) {
        while (true) {
            while (cut_) {
                const Cut cut = std::move(*cut_);
                retreatTo(endOfLastRun() + cut.position);
                cut_ = finder_.next();  // The host finds the next cut while the device works.
                measure(cut, addSlope);
            }
            if (runs_.empty()) break;
            undoLastRun(tape, addSlope);
            finder_ = finderAfterLastRun();
            cut_ = finder_.next();
        }
        if (cone_) enter(*cone_, tape, addSlope);
    }

    /// Undoes the gates that `run` had no need to.
    void rewind() {
        while (position_ > 0) undo(*segment_.gates[--position_]);
    }

private:
    [[nodiscard]] Index endOfLastRun() const { return runs_.empty() ? 0 : runs_.back().last; }

    [[nodiscard]] CutFinder finderAfterLastRun() const {
        const std::span gates = std::span(segment_.gates).first(position_).subspan(endOfLastRun());
        // Long strings would each need an exchange of their own.
        const int maxFlips = ket_.isDistributed() ? ket_.spec().numLocalBits() / 2 : maxIndexBits;
        return {gates, segment_.places, maxFlips};
    }

    void undoLastRun(const Tape& tape, const SlopeAdder& addSlope) {
        constexpr Index maxGatesAtOnce = 1 << 14;
        const Index interval = sequence_.onProgress ? operationsPerProgressReport(ket_) : maxGatesAtOnce;
        const Run run = runs_.back();
        runs_.pop_back();
        retreatTo(run.last);
        while (position_ > run.first) {
            const Index first = std::max(run.first, position_ - std::min(interval, maxGatesAtOnce));
            undoRotations(segment_, {first, position_}, tape, bra_, ket_, addSlope);
            position_ = first;
            if (sequence_.onProgress) reportProgress();
        }
    }

    void reportProgress() const {
        const Index numInCone = cone_ ? std::ssize(cone_->inner.gates) : 0;
        sequence_.onProgress(1 - ((1 - forwardShare) * fractionOf(numInCone + position_, sequence_)));
    }

    void enter(Cone& cone, const Tape& tape, const SlopeAdder& addSlope) {
        retreatTo(0);
        StatePair& inner = pairs_[level_ + 1];
        fuseAndDiscard(inner, [&] {
            BackwardPass backward(sequence_, std::move(cone.inner), pairs_, level_ + 1);
            state::setToSlice(inner.ket, ket_, cone.qubits);
            state::setToSlice(inner.bra, bra_, cone.qubits);
            backward.run(tape, addSlope);
        });
    }

    /// Makes the next pair of registers, if there is a cone for it.
    std::optional<Cone> coneThatFits(const Segment& segment) {
        // A cone relies on the other qubits starting at |0>.
        if (!sequence_.preparations.empty() || ket_.isDensityMatrix() || !mayHaveCone(ket_)) return std::nullopt;
        std::optional<Cone> cone = findCone(segment, ket_.numQubits());
        if (!cone || pairs_.size() > level_ + 1) return cone;
        RegisterSpec spec = ket_.spec();
        spec.numQubits -= numQubitsOutsideCone;
        if (maxQubitsThatFit(spec) < ket_.numQubits() - 1) return std::nullopt;
        try {
            pairs_.emplace_back(spec);
        } catch (const InputError&) {
            return std::nullopt;  // The smaller pair only saves time, so the gradient goes on without it.
        }
        return cone;
    }

    /// Starts undoing the gates after `position`, and does not wait for the device.
    void retreatTo(Index position) {
        const Index interval = operationsPerProgressReport(ket_);
        while (position_ > position) {
            undo(*segment_.gates[--position_]);
            if (!sequence_.onProgress || (position_ != position && position_ % interval != 0)) continue;
            if (position_ != position) {
                catchUp(ket_);
                catchUp(bra_);
            }
            reportProgress();
        }
        ket_.flushed();
        bra_.flushed();
    }

    void undo(const Event& gate) {
        if (isOneOperation(gate)) {
            Operation inverse = inverted(lower(gate, segment_.places));
            ket_.apply(inverse);
            bra_.apply(std::move(inverse));
            return;
        }
        Event inverse = gate;
        raise(inverse, {-1});
        applyWideGate(ket_, inverse, segment_.places);
        applyWideGate(bra_, inverse, segment_.places);
    }

    void measure(const Cut& cut, const SlopeAdder& addSlope) {
        std::map<std::pair<Mask, Mask>, std::size_t> numbers;
        std::vector<PauliTerm> terms;
        for (const Probe& probe : cut.probes)
            if (numbers.try_emplace({probe.string.x, probe.string.z}, terms.size()).second)
                terms.push_back({probe.string});
        const std::vector<Real> overlaps = overlapsWhere(cut.controls, terms);
        for (const Probe& probe : cut.probes)
            addSlope(probe.node,
                     static_cast<double>(2 * probe.weight * overlaps[numbers[{probe.string.x, probe.string.z}]]));
    }

    /// The projector on the controls is half of 1 minus the reflection about them.
    std::vector<Real> overlapsWhere(Controls controls, const std::vector<PauliTerm>& terms) {
        std::vector<Real> overlaps = state::overlapsOf(bra_, terms, ket_);
        if (controls.mask == 0) return overlaps;
        reflect(controls, {0, 1});
        const std::vector<Real> reflected = state::overlapsOf(bra_, terms, ket_);
        reflect(controls, {0, -1});
        for (std::size_t k = 0; k < overlaps.size(); k++) overlaps[k] = (overlaps[k] - reflected[k]) / 2;
        return overlaps;
    }

    /// Each register takes half of the phase, so that both have the same gates and share one plan.
    void reflect(Controls controls, Complex quarterTurn) {
        ket_.applyToVector(gates::phase(quarterTurn, controls));
        bra_.applyToVector(gates::phase(-quarterTurn, controls));
    }

    const GateSequence& sequence_;
    std::deque<StatePair>& pairs_;
    std::size_t level_;
    Register& ket_;
    Register& bra_;
    std::optional<Cone> cone_;
    Segment segment_;
    std::vector<Run> runs_;  ///< Of rotations that are yet to be undone.
    Index position_ = std::ssize(segment_.gates);
    CutFinder finder_;
    std::optional<Cut> cut_;
};

/// Goes back through a sequence in pieces, at whose ends both registers are at one place. Channels need that, and so
/// does a checkpoint.
class PiecewiseGradient {
public:
    PiecewiseGradient(const GateSequence& sequence, std::deque<StatePair>& pairs, Tape& tape)
        : sequence_(sequence),
          tape_(tape),
          unwatched_{sequence.preparations, sequence.gates, sequence.places, sequence.observable},
          pairs_(pairs),
          pair_(pairs.front()) {
        if (sequence.journal != nullptr) progress_ = std::make_unique<SequenceProgress>(sequence, pair_.ket.spec());
    }

    Real run() {
        addSlope_ = adderTo(tape_);
        if (progress_) addSlope_ = [this](Node node, double slope) { progress_->slopes[node] += slope; };
        Real energy = 0;
        fuseAndDiscard(pair_, [&] {
            const std::optional<SequencePoint> resumed =
                progress_ ? progress_->resume({&pair_.ket, &pair_.bra}) : std::nullopt;
            energy = resumed ? progress_->energy : goForward();
            if (progress_) progress_->energy = energy;
            const SequencePoint from = resumed.value_or(endOf(sequence_));
            if (!pair_.ket.isDensityMatrix()) return goBackInPieces(from.gate);
            goBackThroughChannels(sequence_, pair_, from, std::bind_front(&PiecewiseGradient::undo, this),
                                  std::bind_front(&PiecewiseGradient::pause, this));
        });
        if (progress_)
            for (const auto& [node, slope] : progress_->slopes) tape_.addSlope(node, slope);
        return energy;
    }

private:
    /// With the observable's matrix as the bra, a generator on the row qubits gives the derivative as it does for a
    /// vector.
    Real goForward() {
        applyGates(sequence_, pair_.ket, forwardShare, progress_.get());
        if (pair_.ket.isDensityMatrix()) {
            const Real energy = state::expectationOfPauliSum(pair_.ket, sequence_.observable).real();
            state::setToPauliSum(pair_.bra, sequence_.observable);
            return energy;
        }
        pair_.ket.ordered();
        state::setToProduct(pair_.bra, sequence_.observable, pair_.ket);
        return state::innerProduct(pair_.ket, pair_.bra).real();
    }

    void goBackInPieces(Index end) {
        const Index size = sequence_.journal->operationsPerPause(pair_.ket);
        const Index numFixed = std::ranges::find_if(sequence_.gates, dependsOnVariables) - sequence_.gates.begin();
        while (end > numFixed) {
            const Index first = std::max<Index>(end - size, 0);
            undo(sequence_.gates.subspan(first, end - first), first > numFixed);
            end = first;
            sequence_.onProgress(1 - ((1 - forwardShare) * fractionOf(end, sequence_)));
            if (end > numFixed) pause({end, 0});
        }
    }

    void undo(std::span<const Event> gates, bool mustEndAtFirst) {
        BackwardPass backward(unwatched_, segmentOf(gates, sequence_.places), pairs_, 0,
                              gates.data() == sequence_.gates.data());
        backward.run(tape_, addSlope_);
        if (mustEndAtFirst) backward.rewind();
    }

    void pause(SequencePoint point) {
        if (progress_) progress_->pause(point, {&pair_.ket, &pair_.bra});
    }

    const GateSequence& sequence_;
    Tape& tape_;
    GateSequence unwatched_;
    std::deque<StatePair>& pairs_;
    StatePair& pair_;
    std::unique_ptr<SequenceProgress> progress_;
    SlopeAdder addSlope_;
};

}  // namespace

Traffic Workspace::traffic() const {
    if (pairs_.empty()) return lone_ ? lone_->traffic() : Traffic{};
    const Traffic ket = pairs_.front().ket.traffic();
    Traffic total = pairs_.front().bra.traffic();
    total.numPasses += ket.numPasses;
    total.numExchanges += ket.numExchanges;
    total.bytesSent += ket.bytesSent;
    return total;
}

Real Workspace::energyOf(const GateSequence& sequence) {
    Register& state = lone_ ? *lone_ : lone_.emplace(spec_);
    Real energy = 0;
    const auto progress = sequence.journal != nullptr ? std::make_unique<SequenceProgress>(sequence, spec_) : nullptr;
    fuseAndDiscard(state, [&] {
        applyGates(sequence, state, 1, progress.get());
        if (!sequence.observable.empty()) energy = state::expectationOfPauliSum(state, sequence.observable).real();
    });
    return energy;
}

Real Workspace::differentiate(const GateSequence& sequence, Tape& tape) {
    StatePair& pair = pairs_.empty() ? pairs_.emplace_back(spec_) : pairs_.front();
    if (spec_.isDensityMatrix || sequence.journal != nullptr) return PiecewiseGradient(sequence, pairs_, tape).run();
    Real energy = 0;
    fuseAndDiscard(pair, [&] {
        applyGates(sequence, pair.ket, forwardShare);
        pair.ket.ordered();
        BackwardPass backward(sequence, segmentOf(sequence.gates, sequence.places), pairs_, 0);
        state::setToProduct(pair.bra, sequence.observable, pair.ket);
        energy = state::innerProduct(pair.ket, pair.bra).real();
        backward.run(tape, adderTo(tape));
    });
    return energy;
}

}  // namespace quest::circuit
