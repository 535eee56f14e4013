#include "core/state/wide_operators.hpp"

#include <numeric>
#include <vector>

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

/// One, or two for both sides of a density matrix. The register is flushed.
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

/// For the part of a diagonal from `start` on: its targets beyond `numPartBits` become controls.
DiagonalPlacement placementOf(const Action& action, int numBits, Index start, int numPartBits) {
    Controls controls = action.controls;
    BitRoutes routes;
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
    const int numBits = store.spec().numBits;
    DiagonalPlacement placement = placementOf(actions[0], numBits, start, part.numBits);
    if (actions.size() == 2) {
        const DiagonalPlacement onColumns = placementOf(actions[1], numBits, start, part.numBits);
        // Without controls both sides change every amplitude, so one trip does for the two.
        if (onColumns.domain.varying == placement.domain.varying)
            placement.conjugated = onColumns.conjugated;
        else
            store.kernels().applyDiagonal(part, onColumns);
    }
    store.kernels().applyDiagonal(part, placement);
}

}  // namespace

void applyWideMatrix(Register& target, std::span<const int> targets, Elements matrix, Side side, Controls controls) {
    target.willChange();
    Store& store = target.flushed();
    const NativeComplex* elements = store.spec().device == Device::gpu ? matrix.device : matrix.host;
    for (const Action& action : actionsOf(target, targets, side, controls))
        store.kernels().applyMatrix(
            {elements, action.targets, action.controls, action.isConjugated, action.isTransposed});
    store.wait();
}

void applyWideDiagonal(Register& target, std::span<const int> targets, Elements diagonal, Side side, Power power,
                       Controls controls) {
    target.willChange();
    Store& store = target.flushed();
    const std::vector<Action> actions = actionsOf(target, targets, side, controls);
    forEachPart(diagonal, static_cast<int>(targets.size()), power, store,
                [&](Index start, const DiagonalPart& part) { applyPart(store, actions, start, part); });
    store.wait();
}

void applyFullStateDiagonal(Register& target, Elements diagonal, Side side, Power power) {
    // A state vector's diagonal is as large as it is, and out of order would be read at random.
    if (!target.isDensityMatrix()) target.ordered();
    std::vector<int> qubits(target.numQubits());
    std::iota(qubits.begin(), qubits.end(), 0);
    applyWideDiagonal(target, qubits, diagonal, side, power);
}

}  // namespace quest::state
