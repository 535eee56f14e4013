#include "core/state/wide_operators.hpp"

#include <numeric>
#include <vector>

#include "core/backend/ranks.hpp"
#include "core/base/checks.hpp"
#include "core/state/access.hpp"

namespace quest::state {

namespace {

/// The index bits of an operator on the row or the column qubits, and how it is changed there.
struct Action {
    std::vector<int> targets;
    Controls controls;
    bool isConjugated = false;
    bool isTransposed = false;
};

/// Returns one action, or two for both sides of a density matrix. The register must be flushed.
std::vector<Action> actionsOf(const Register& state, std::span<const int> targets, Side side, Controls controls) {
    const BitMap& map = state.map();
    const auto place = [&](int offset) {
        Action action{.targets = {}, .controls = {map(controls.mask << offset), map(controls.values << offset)}};
        for (const int target : targets) action.targets.push_back(map[target + offset]);
        return action;
    };
    std::vector<Action> actions;
    if (side != Side::right) actions.push_back(place(0));
    if (side != Side::left && state.isDensityMatrix()) {
        actions.push_back(place(state.numQubits()));
        actions.back().isConjugated = side == Side::both;
        actions.back().isTransposed = side == Side::right;
    }
    return actions;
}

/// Places the part of a diagonal that begins at `start`. The targets beyond `numPartBits` become controls.
DiagonalPlacement placementOf(const Action& action, int numBits, Index start, int numPartBits) {
    Controls controls = action.controls;
    BitRoutes routes;
    // Empty routes would add no factor, so a lone element is reached from a bit that is always 0.
    if (numPartBits == 0) routes.add(maxIndexBits - 1, 0);
    for (int k = 0; k < std::ssize(action.targets); k++) {
        const int target = action.targets[k];
        if (k < numPartBits) {
            routes.add(target, k);
        } else {
            controls.mask |= bit(target);
            controls.values |= hasBit(start, k) ? bit(target) : 0;
        }
    }
    DiagonalPlacement placement{Domain::of(numBits, controls), {}, {}};
    (action.isConjugated ? placement.conjugated : placement.plain) = routes;
    return placement;
}

void applyPart(Store& store, const std::vector<Action>& actions, Index start, const DiagonalPart& part) {
    const int numBits = store.spec().numBits + store.spec().numRankBits;
    const auto apply = [&](DiagonalPlacement whole) {
        const std::optional<Domain> own = ownPart(whole.domain, store);
        if (!own) return;
        whole.domain = *own;
        store.kernels().applyDiagonal(part, whole);
    };
    DiagonalPlacement placement = placementOf(actions[0], numBits, start, part.numBits);
    if (actions.size() == 2) {
        const DiagonalPlacement onColumns = placementOf(actions[1], numBits, start, part.numBits);
        // Without controls both sides change every amplitude, so one memory pass serves both.
        if (onColumns.domain.varying == placement.domain.varying)
            placement.conjugated = onColumns.conjugated;
        else
            apply(onColumns);
    }
    apply(placement);
}

void noteOperator(const Register& target, std::span<const int> targets, const NativeComplex* elements, Index count,
                  Side side, Controls controls) {
    if (!target.isDistributed()) return;
    noteQubits(target, targets);
    Fingerprint print;
    for (Index k = 0; k < count; k++) print.add(Complex(elements[k]));
    noteArguments(target, print.add(side, controls.mask, controls.values));
}

}  // namespace

void applyWideMatrix(Register& target, std::span<const int> targets, Elements matrix, Side side, Controls controls) {
    const int numBits = target.spec().numLocalBits();
    checkAlways(std::ssize(targets) <= numBits,
                "The matrix has {} targets, but each rank holds only 2^{} amplitudes. Use fewer ranks.", targets.size(),
                numBits);
    target.willChange();
    noteOperator(target, targets, matrix.host, powerOfTwo(2 * static_cast<int>(targets.size())), side, controls);
    const NativeComplex* elements = target.spec().device == Device::gpu ? matrix.device : matrix.host;
    const std::size_t numActions = actionsOf(target, targets, side, controls).size();
    for (std::size_t k = 0; k < numActions; k++) {
        Mask qubits = 0;
        for (const int qubit : targets) qubits |= bit(qubit + (k == 1 || side == Side::right ? target.numQubits() : 0));
        Store& store = target.holding(qubits);
        const Action action = actionsOf(target, targets, side, controls)[k];
        if (const auto own = ownPart(Domain::of(target.spec().numVectorQubits(), action.controls), store))
            store.kernels().applyMatrix({elements,
                                         action.targets,
                                         {lowBits(numBits) & ~own->varying, own->fixed},
                                         action.isConjugated,
                                         action.isTransposed});
    }
    target.flushed().wait();
}

void applyWideDiagonal(Register& target, std::span<const int> targets, Elements diagonal, Side side, Power power,
                       Controls controls) {
    target.willChange();
    // A diagonal on all qubits may be divided among the ranks, and is too long to be worth comparing.
    const Index numCompared = std::ssize(targets) < target.numQubits() && !diagonal.isDistributed
                                  ? powerOfTwo(static_cast<int>(targets.size()))
                                  : 0;
    noteOperator(target, targets, diagonal.host, numCompared, side, controls);
    Store& store = target.flushed();
    const std::vector<Action> actions = actionsOf(target, targets, side, controls);
    forEachPart(diagonal, static_cast<int>(targets.size()), power, store,
                [&](Index start, const DiagonalPart& part) { applyPart(store, actions, start, part); });
    store.wait();
}

void applyFullStateDiagonal(Register& target, Elements diagonal, Side side, Power power) {
    // The diagonal is as large as a state vector, and would be read at random if the register were out of order.
    if (!target.isDensityMatrix()) target.ordered();
    std::vector<int> qubits(target.numQubits() -
                            (target.isDensityMatrix() || !diagonal.isDistributed ? 0 : ranks::numBits()));
    std::vector<NativeComplex> whole;
    if (target.isDensityMatrix() && diagonal.isDistributed) {
        // Every rank needs the whole diagonal, which is only as large as one column.
        whole = ranks::concatenate(diagonal.host, powerOfTwo(target.numQubits() - ranks::numBits()));
        diagonal = {whole.data()};
    }
    std::iota(qubits.begin(), qubits.end(), 0);
    applyWideDiagonal(target, qubits, diagonal, side, power);
}

}  // namespace quest::state
