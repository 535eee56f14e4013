#include "core/state/comparisons.hpp"

#include "core/state/access.hpp"

namespace quest::state {

namespace {

Complex overlap(Register& pure, Register& density) {
    const PureOperand operand(pure, density);
    return summedOverRanks(density, density.ordered().kernels().overlapWithPure(operand.data()));
}

/// The amplitudes of `other` that match this rank's share of `own`, which is distributed if either is.
const void* matching(Register& other, const Register& own) {
    return addressOf(settled(other), own.firstIndex() - other.firstIndex());
}

Complex braket(Register& own, Register& other) {
    Store& store = own.ordered();
    return summedOverRanks(own, store.kernels().innerProduct(matching(other, own)));
}

bool isOnlySecondDistributed(const Register& a, const Register& b) { return b.isDistributed() && !a.isDistributed(); }

}  // namespace

Complex innerProduct(Register& a, Register& b) {
    if (a.isDensityMatrix() != b.isDensityMatrix())
        return b.isDensityMatrix() ? overlap(a, b) : std::conj(overlap(b, a));
    requireOnePrecision(a, b);
    return isOnlySecondDistributed(a, b) ? std::conj(braket(b, a)) : braket(a, b);
}

Real squaredDistance(Register& a, Register& b) {
    requireOnePrecision(a, b);
    Register& own = isOnlySecondDistributed(a, b) ? b : a;
    Register& other = &own == &a ? b : a;
    Store& store = own.ordered();
    return summedOverRanks(own, store.kernels().squaredDistance(matching(other, own))).real();
}

}  // namespace quest::state
