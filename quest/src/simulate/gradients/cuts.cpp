#include "simulate/gradients/cuts.hpp"

#include <algorithm>

namespace quest::circuit {

namespace {

/// These limits bound the host's work for each gate: the probes that a cut gathers from each side, and the number of
/// gates that a probe is carried past.
constexpr Index maxProbesPerSide = 256;
constexpr Index maxDistance = 4096;

/// A cone is used only if it holds more than one in this many of the gates that depend on variables.
constexpr Index maxGatesPerMember = 4;

/// The past of each gate: its qubits, and those of all the gates that must come before it.
std::vector<Mask> pastsOf(const Segment& segment) {
    std::array<Mask, maxIndexBits> pastOfQubit{};
    std::vector<Mask> pasts;
    pasts.reserve(segment.gates.size());
    for (const Event* gate : segment.gates) {
        Mask past = 0;
        for (const int qubit : gate->qubits) past |= bit(segment.places[qubit]) | pastOfQubit[segment.places[qubit]];
        for (const int qubit : gate->qubits) pastOfQubit[segment.places[qubit]] = past;
        pasts.push_back(past);
    }
    return pasts;
}

/// Repeatedly drops the qubit that is in the fewest pasts, and those pasts with it. Returns the remaining qubits.
Mask narrow(std::vector<Mask>& pasts, int numQubits) {
    Mask qubits = lowBits(numQubits);
    for (int k = 0; k < numQubitsOutsideCone; k++) {
        std::array<Index, maxIndexBits> counts{};
        for (const Mask past : pasts)
            for (const int qubit : BitsOf(past)) counts[qubit]++;
        int rarest = lowestBit(qubits);
        for (const int qubit : BitsOf(qubits)) rarest = counts[qubit] <= counts[rarest] ? qubit : rarest;
        qubits &= ~bit(rarest);
        std::erase_if(pasts, [&](Mask past) { return hasBit(past, rarest); });
    }
    return qubits;
}

}  // namespace

CutFinder::CutFinder(std::span<const Event* const> gates, std::span<const int> places, int maxFlips)
    : gates_(gates), places_(places), maxFlips_(maxFlips), position_(std::ssize(gates) + 1) {
    findPending();
}

std::optional<Cut> CutFinder::next() {
    if (position_ == 0) return std::nullopt;
    Cut cut{position_, {}, unexpandedControls()};
    join(cut, pending_);
    if (cut.controls.mask != 0) return cut;
    moveBack(cut);
    reachBack(cut);
    return cut;
}

void CutFinder::findPending() {
    pending_.clear();
    while (pending_.empty() && --position_ > 0) pending_ = probesOf(*gates_[position_ - 1], places_);
}

Controls CutFinder::unexpandedControls() const {
    const Controls controls = controlsOf(*gates_[position_ - 1], places_);
    return countBits(controls.mask) > maxExpandedControls ? controls : Controls{};
}

/// Adds the pending gate's probes, as they are at the cut, and finds the gate before.
void CutFinder::join(Cut& cut, const Probes& probes) {
    const int offset = cut.probes.empty() ? 0 : cut.probes.back().generator + 1;
    for (const Probe& probe : probes) cut.probes.emplace_back(probe).generator += offset;
    findPending();
}

/// Moves the cut, with its probes, to one earlier gate after another.
void CutFinder::moveBack(Cut& cut) {
    const Index start = cut.position;
    while (position_ > 0 && start - position_ <= maxDistance && std::ssize(cut.probes) < maxProbesPerSide &&
           unexpandedControls().mask == 0) {
        Probes carried = cut.probes;
        for (Index k = cut.position; k-- > position_;)
            if (!Conjugation(*gates_[k], places_, false).applyTo(carried, maxFlips_)) return;
        cut = {position_, std::move(carried)};
        join(cut, pending_);
    }
}

/// Carries the probes of one earlier gate after another forward to the cut.
void CutFinder::reachBack(Cut& cut) {
    const Index maxProbes = std::ssize(cut.probes) + maxProbesPerSide;
    std::vector<Conjugation> between;  // The latest gate is first.
    while (position_ > 0 && cut.position - position_ <= maxDistance && std::ssize(cut.probes) < maxProbes &&
           unexpandedControls().mask == 0) {
        for (Index k = cut.position - std::ssize(between); k-- > position_;)
            between.emplace_back(*gates_[k], places_, true);
        Probes carried = pending_;
        if (!std::all_of(between.rbegin(), between.rend(),
                         [&](Conjugation& conjugation) { return conjugation.applyTo(carried, maxFlips_); }))
            return;
        join(cut, carried);
    }
}

std::optional<Cone> findCone(const Segment& segment, int numQubits) {
    const std::vector<Mask> pasts = pastsOf(segment);
    std::vector<Mask> wanted;
    for (std::size_t k = 0; k < pasts.size(); k++)
        if (dependsOnVariables(*segment.gates[k])) wanted.push_back(pasts[k]);
    const Index numWanted = std::ssize(wanted);
    Cone cone{narrow(wanted, numQubits), {}, {{}, segment.places}};
    if (std::ssize(wanted) * maxGatesPerMember <= numWanted) return std::nullopt;

    for (std::size_t k = 0; k < pasts.size(); k++)
        (isSubset(pasts[k], cone.qubits) ? cone.inner : cone.outer).gates.push_back(segment.gates[k]);
    for (const int place : segment.places)
        cone.inner.places.push_back(place >= 0 && hasBit(cone.qubits, place) ? countBits(cone.qubits & lowBits(place))
                                                                             : -1);
    return cone;
}

}  // namespace quest::circuit
