#include "circuit/gradients/cuts.hpp"

#include <algorithm>

namespace quest::circuit {

namespace {

/// These keep the host's work for each gate bounded: a cut gathers so many probes from each side, from so far away.
constexpr Index maxProbesPerSide = 256;
constexpr Index maxDistance = 4096;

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
    const Controls controls = operandsOf(*gates_[position_ - 1], places_).controls;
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
            if (!Conjugation(lower(*gates_[k], places_)).applyTo(carried, maxFlips_)) return;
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
            between.emplace_back(inverted(lower(*gates_[k], places_)));
        Probes carried = pending_;
        if (!std::all_of(between.rbegin(), between.rend(),
                         [&](Conjugation& conjugation) { return conjugation.applyTo(carried, maxFlips_); }))
            return;
        join(cut, carried);
    }
}

}  // namespace quest::circuit
