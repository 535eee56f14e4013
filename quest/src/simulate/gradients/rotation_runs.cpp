#include "simulate/gradients/rotation_runs.hpp"

#include <algorithm>

#include "core/operations/small_matrices.hpp"
#include "core/planner/butterfly_table.hpp"
#include "core/state/expectations.hpp"
#include "simulate/apply_gate.hpp"

namespace quest::circuit {

namespace {

/// A run begins and ends with a gate that has a variable and at least this many qubits. Probes pass narrower gates.
constexpr std::size_t minWidthOfEnds = 3;

/// This many gates share their overlaps at most, which bounds the search for those that commute.
constexpr std::size_t maxGroupSize = 32;

// In memory passes. A cut undoes gates on two states and then reads both.
constexpr double costOfCut = 3;
constexpr double costOfFlip = 0.5;

bool canEndRun(const Event* gate) { return gate->qubits.size() >= minWidthOfEnds && dependsOnVariables(*gate); }

bool canJoinRun(const Event& gate, std::span<const int> places) {
    if (!isOneOperation(gate)) return false;
    if (dependsOnVariables(gate) && countBits(controlsOf(gate, places).mask) > maxExpandedControls) return false;
    const Operation operation = lower(gate, places);
    return operation.kind != Operation::Kind::swap && ButterflyShape::of(operation);
}

/// Judges a run by its last few hundred gates.
bool isFasterThanCuts(const Segment& segment, Run run) {
    constexpr Index sampleSize = 256;
    const Index size = std::min(run.last - run.first, sampleSize);
    const std::span sample = std::span(segment.gates).subspan(run.last - size, size);
    double cost = costOfCut;
    Mask earlier = 0;
    for (const Event* const gate : sample) {
        const Mask flip = lower(*gate, segment.places).nonDiagonalQubits();
        if (std::exchange(earlier, flip) != flip || flip == 0) cost += costOfFlip;
    }
    for (CutFinder finder(sample, segment.places, maxIndexBits); cost >= 0 && finder.next();) cost -= costOfCut;
    return cost < 0;
}

/// Lists the steps of the way back. Neighbours that commute have their overlaps taken together, and those of them whose
/// angles follow one node share an overlap. So the eight rotations of a fermionic excitation make two steps of a pass.
class StepWriter {
public:
    StepWriter(std::span<const int> places, const Tape& tape) : places_(places), tape_(tape) {}

    void undo(const Event& gate) {
        Operation inverse = inverted(lower(gate, places_));
        const Probes probes = probesOf(gate, places_);
        const auto passesGroup = [&](const Probe& probe) {
            return std::ranges::all_of(inverses_, [&](const Operation& other) { return passes(probe, other); });
        };
        if (inverses_.size() == maxGroupSize || !std::ranges::all_of(probes, passesGroup)) endGroup();
        for (const Probe& probe : probes) {
            const auto [node, factor] = tape_.sourceOf(probe.node);
            const Index number = std::find(nodes.begin() + firstOfGroup_, nodes.end(), node) - nodes.begin();
            if (number == std::ssize(nodes)) nodes.push_back(node);
            steps.push_back({Operation::pauli(probe.string, 0, 2 * probe.weight * factor), number});
        }
        inverses_.push_back(std::move(inverse));
    }

    void endGroup() {
        std::ranges::stable_sort(steps.begin() + firstStepOfGroup_, steps.end(), {}, &PairStep::overlap);
        for (Operation& inverse : std::exchange(inverses_, {})) steps.push_back({std::move(inverse)});
        firstOfGroup_ = std::ssize(nodes);
        firstStepOfGroup_ = std::ssize(steps);
    }

    std::vector<PairStep> steps;
    std::vector<Node> nodes;  ///< Each overlap is the derivative by one of these.

private:
    /// Only strings with one flip count, since others could not share a step.
    static bool passes(const Probe& probe, const Operation& other) {
        return other.kind == Operation::Kind::pauli && other.controls.mask == 0 && other.string.x == probe.string.x &&
               commute(probe.string, other.string);
    }

    std::span<const int> places_;
    const Tape& tape_;
    std::vector<Operation> inverses_;  ///< They follow the group's overlaps.
    Index firstOfGroup_ = 0;
    Index firstStepOfGroup_ = 0;
};

}  // namespace

std::vector<Run> findRotationRuns(const Segment& segment, Register& ket) {
    const std::vector<const Event*>& gates = segment.gates;
    if (ket.isDistributed() || ket.isDensityMatrix() || std::ranges::none_of(gates, canEndRun) ||
        !suitsButterflyPairs(ket.flushed()))
        return {};
    const auto canEnd = [&](Index k) { return canEndRun(gates[k]); };
    const auto canJoin = [&](Index k) { return canJoinRun(*gates[k], segment.places); };
    return findRuns(std::ssize(gates), canEnd, canJoin,
                    [&](Run run) { return run.last - run.first > 1 && isFasterThanCuts(segment, run); });
}

void undoRotations(const Segment& segment, Run run, const Tape& tape, Register& bra, Register& ket,
                   const SlopeAdder& addSlope) {
    StepWriter writer(segment.places, tape);
    for (Index k = run.last; k-- > run.first;) writer.undo(*segment.gates[k]);
    writer.endGroup();
    const std::vector<Real> overlaps = state::applyToPair(bra, std::move(writer.steps), ket);
    for (std::size_t k = 0; k < overlaps.size(); k++) addSlope(writer.nodes[k], static_cast<double>(overlaps[k]));
}

}  // namespace quest::circuit
