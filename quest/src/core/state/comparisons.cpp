#include "core/state/comparisons.hpp"

#include "core/state/access.hpp"

namespace quest::state {

namespace {

Complex overlap(Register& pure, Register& density) {
    const PureOperand operand(pure, density);
    return density.ordered().kernels().overlapWithPure(operand.data());
}

}  // namespace

Complex innerProduct(Register& a, Register& b) {
    if (a.isDensityMatrix() != b.isDensityMatrix())
        return b.isDensityMatrix() ? overlap(a, b) : std::conj(overlap(b, a));
    requireOnePrecision(a, b);
    return a.ordered().kernels().innerProduct(settled(b).data());
}

Real squaredDistance(Register& a, Register& b) {
    requireOnePrecision(a, b);
    return a.ordered().kernels().squaredDistance(settled(b).data());
}

}  // namespace quest::state
