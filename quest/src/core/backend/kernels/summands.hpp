/** @file
 * The summands of probabilities and of comparisons between states.
 */
#pragma once

#include "core/backend/kernels/transfers.hpp"

namespace quest::kernels {

/// The diagonals of |psi><psi| and of rho.
template <typename T>
struct VectorPopulations {
    const Amplitude<T>* amps;

    static Work cost() { return reads<Amplitude<T>>() + flops(4); }
    QUEST_HOST_DEVICE Sum operator()(Mask i) const { return {squaredMagnitude(convert<Real>(amps[i])), 0}; }
};

template <typename T>
struct MatrixPopulations {
    const Amplitude<T>* amps;
    BitRoutes diagonal;
    Mask offset;

    static Work cost() { return readsSector() + flops(1); }
    QUEST_HOST_DEVICE Sum operator()(Mask i) const { return convert<Real>(amps[diagonal(i) | offset]); }
};

/// Returns visit(p), where p is the VectorPopulations or the MatrixPopulations of the store.
template <typename T, typename Visitor>
auto visitPopulations(const Amplitude<T>* amps, const Populations& populations, const Visitor& visit) {
    return populations.isDensityMatrix ? visit(MatrixPopulations<T>{amps, populations.diagonal, populations.offset})
                                       : visit(VectorPopulations<T>{amps});
}

template <typename Source>
struct Probability {
    using Value = Real;
    static constexpr KernelInfo info{"quest::probability", Pattern::reduce};
    Source populations;

    static Work cost() { return Source::cost(); }
    QUEST_HOST_DEVICE Real operator()(Mask i) const { return populations(i).re; }
};

template <typename T>
struct InnerProduct {
    using Value = Sum;
    static constexpr KernelInfo info{"quest::innerProduct", Pattern::reduce};
    const Amplitude<T>* bra;
    const Amplitude<T>* ket;

    [[nodiscard]] Work cost() const { return reads<Amplitude<T>>(bra == ket ? 1 : 2) + flops(8); }
    QUEST_HOST_DEVICE Sum operator()(Mask i) const { return conjugate(convert<Real>(bra[i])) * convert<Real>(ket[i]); }
};

template <typename T>
struct SquaredDistance {
    using Value = Real;
    static constexpr KernelInfo info{"quest::squaredDistance", Pattern::reduce};
    const Amplitude<T>* first;
    const Amplitude<T>* second;

    static Work cost() { return reads<Amplitude<T>>(2) + flops(6); }
    QUEST_HOST_DEVICE Real operator()(Mask i) const {
        return squaredMagnitude(convert<Real>(first[i]) - convert<Real>(second[i]));
    }
};

template <typename T>
struct OverlapWithPure {
    using Value = Sum;
    static constexpr KernelInfo info{"quest::overlapWithPure", Pattern::reduce};
    const Amplitude<T>* amps;
    Projector<T> projector;

    static Work cost() { return reads<Amplitude<T>>() + flops(14); }
    QUEST_HOST_DEVICE Sum operator()(Mask i) const { return conjugate(projector(i)) * convert<Real>(amps[i]); }
};

}  // namespace quest::kernels
