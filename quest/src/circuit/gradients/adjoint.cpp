#include "circuit/gradients/adjoint.hpp"

#include <algorithm>
#include <map>

#include "circuit/gradients/cuts.hpp"
#include "circuit/shots/shot_tree.hpp"
#include "core/operations/gates.hpp"
#include "core/state/comparisons.hpp"
#include "core/state/expectations.hpp"
#include "core/state/initialisations.hpp"
#include "core/state/overlaps.hpp"

namespace quest::circuit {

namespace {

/// Of a gradient's time, roughly.
constexpr double forwardShare = 0.2;

/// Queues what `body` applies, and spares the trips that would put an unwanted state back in order.
void fuseAndDiscard(Register& state, const std::function<void()>& body) {
    state.fuse([&] {
        body();
        state.overwritten();
    });
}

/// As in a run, a distributed register's plan does not depend on who watches.
void catchUp(Register& state) {
    if (!state.isDistributed()) state.flushed().wait();
}

double fractionOf(Index part, const Sweep& sweep) {
    return static_cast<double>(part) / static_cast<double>(sweep.gates.size());
}

void applyGates(const Sweep& sweep, Register& state, double share) {
    const Index interval = operationsPerProgressReport(state);
    state::setClassical(state, 0);
    for (Index k = 0; k < std::ssize(sweep.gates); k++) {
        if (sweep.onProgress && k > 0 && k % interval == 0) {
            catchUp(state);
            sweep.onProgress(share * fractionOf(k, sweep));
        }
        state.apply(lower(sweep.gates[k], sweep.places));
    }
}

class WayBack {
public:
    WayBack(const Sweep& sweep, Register& ket, Register& bra) : sweep_(sweep), ket_(ket), bra_(bra) {}

    /// Starts undoing the gates after `position`, and does not wait for the device.
    void retreatTo(Index position) {
        const Index interval = operationsPerProgressReport(ket_);
        while (position_ > position) {
            Operation inverse = inverted(lower(sweep_.gates[--position_], sweep_.places));
            ket_.apply(inverse);
            bra_.apply(std::move(inverse));
            if (!sweep_.onProgress || (position_ != position && position_ % interval != 0)) continue;
            if (position_ != position) {
                catchUp(ket_);
                catchUp(bra_);
            }
            sweep_.onProgress(1 - ((1 - forwardShare) * fractionOf(position_, sweep_)));
        }
        ket_.flushed();
        bra_.flushed();
    }

    void measure(const Cut& cut, Tape& tape) {
        std::map<std::pair<Mask, Mask>, std::size_t> numbers;
        std::vector<PauliTerm> terms;
        for (const Probe& probe : cut.probes)
            if (numbers.try_emplace({probe.string.x, probe.string.z}, terms.size()).second)
                terms.push_back({probe.string});
        const std::vector<Real> overlaps = overlapsWhere(cut.controls, terms);
        for (const Probe& probe : cut.probes)
            tape.addSlope(probe.node,
                          static_cast<double>(2 * probe.weight * overlaps[numbers[{probe.string.x, probe.string.z}]]));
    }

private:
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

    /// Each register takes half, so that the two keep one plan.
    void reflect(Controls controls, Complex quarterTurn) {
        ket_.apply(gates::phase(quarterTurn, controls));
        bra_.apply(gates::phase(-quarterTurn, controls));
    }

    const Sweep& sweep_;
    Register& ket_;
    Register& bra_;
    Index position_ = std::ssize(sweep_.gates);
};

Real sweepBothWays(const Sweep& sweep, Register& ket, Register& bra, Tape& tape) {
    applyGates(sweep, ket, forwardShare);
    ket.ordered();
    // Long strings would each need an exchange of their own.
    CutFinder finder(sweep.gates, sweep.places, ket.isDistributed() ? ket.spec().numLocalBits() / 2 : maxIndexBits);
    std::optional<Cut> cut = finder.next();
    state::setToProduct(bra, sweep.observable, ket);
    const Real energy = state::innerProduct(ket, bra).real();

    WayBack way(sweep, ket, bra);
    while (cut) {
        way.retreatTo(cut->position);
        std::optional<Cut> earlier = finder.next();  // While the device works.
        way.measure(*cut, tape);
        cut = std::move(earlier);
    }
    return energy;
}

}  // namespace

Real energyOf(const Sweep& sweep, Register& state) {
    Real energy = 0;
    fuseAndDiscard(state, [&] {
        applyGates(sweep, state, 1);
        energy = state::expectationOfPauliSum(state, sweep.observable).real();
    });
    return energy;
}

Real differentiate(const Sweep& sweep, Register& ket, Register& bra, Tape& tape) {
    Real energy = 0;
    fuseAndDiscard(ket, [&] { fuseAndDiscard(bra, [&] { energy = sweepBothWays(sweep, ket, bra, tape); }); });
    return energy;
}

}  // namespace quest::circuit
