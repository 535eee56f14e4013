/** @file
 * Applies users' diagonals, and takes their expectations.
 *
 * Powers are tabulated first, since an element usually serves many amplitudes.
 */
#pragma once

#include <cmath>

#include "core/kernels/reduction.hpp"

namespace quest::kernels {

/// Zero to the power of zero is one, as for reals.
QUEST_HOST_DEVICE Sum principalPower(Sum base, Sum exponent) {
    const Real magnitude = std::hypot(base.re, base.im);
    const Real argument = std::atan2(base.im, base.re);
    const Real angle = exponent.re * argument + (magnitude > 0 ? exponent.im * std::log(magnitude) : 0);
    return std::pow(magnitude, exponent.re) * std::exp(-exponent.im * argument) * Sum{std::cos(angle), std::sin(angle)};
}

struct Raise {
    static constexpr KernelInfo info{"quest::raiseDiagonal"};
    Element* powers;
    const Element* elements;
    Sum exponent;
    bool isReal;

    static Work cost() { return reads<Element>() + writes<Element>() + flops(200); }

    QUEST_HOST_DEVICE void operator()(Index i) const {
        const Sum base = convert<Real>(elements[i]);
        powers[i] =
            convert<NativeReal>(isReal ? Sum{std::pow(base.re, exponent.re), 0} : principalPower(base, exponent));
    }
};

template <typename T>
struct MultiplyByDiagonal {
    static constexpr KernelInfo info{"quest::wideDiagonal"};
    Amplitude<T>* amps;
    const Element* elements;
    DiagonalPlacement placement;
    Mask gaps;

    static Work cost() { return modifies<Amplitude<T>>() + flops(6); }

    QUEST_HOST_DEVICE void operator()(Index i) const {
        const Mask index = insertZeros(i, gaps) | placement.domain.fixed;
        Amplitude<T> amp = amps[index];
        if (!placement.plain.isEmpty()) amp = amp * convert<T>(elements[placement.plain(index)]);
        if (!placement.conjugated.isEmpty()) amp = amp * conjugate(convert<T>(elements[placement.conjugated(index)]));
        amps[index] = amp;
    }
};

template <typename Source>
struct DiagonalExpectation {
    using Value = Sum;
    static constexpr KernelInfo info{"quest::diagonalExpectation", Pattern::reduce};
    Source populations;
    const Element* elements;
    Mask start;

    static Work cost() { return Source::cost() + reads<Element>() + flops(8); }
    QUEST_HOST_DEVICE Sum operator()(Mask i) const { return convert<Real>(elements[i]) * populations(start + i); }
};

/// How many elements of scratch memory `prepare` needs.
inline Index tableSize(const DiagonalPart& part, Device device) {
    return part.device != device || part.power.changesElements() ? powerOfTwo(part.numBits) : 0;
}

/// The part's elements, raised and on the executor's device.
template <typename Executor>
const Element* prepare(Executor& executor, const DiagonalPart& part, Element* table) {
    const auto* elements = reinterpret_cast<const Element*>(part.elements);
    const Index count = powerOfTwo(part.numBits);
    if (part.device != Executor::device) {
        executor.copy(table, elements, count * sizeof(Element));
        elements = table;
    }
    if (!part.power.changesElements()) return elements;
    executor.forEach(count, Raise{table, elements, toAmplitude<Real>(part.power.exponent), part.power.isReal});
    return table;
}

template <typename Executor, typename T>
void applyDiagonal(Executor& executor, Amplitude<T>* amps, const DiagonalPart& part,
                   const DiagonalPlacement& placement) {
    const auto [table] = scratchArrays<Element>(executor, tableSize(part, Executor::device));
    const Element* elements = prepare(executor, part, table);
    executor.forEach(placement.domain.size(),
                     MultiplyByDiagonal<T>{amps, elements, placement, placement.domain.gaps()});
}

template <typename Executor, typename Source>
Sum expectDiagonal(Executor& executor, const Source& populations, Index start, const DiagonalPart& part) {
    const Reduction reduction(Executor::device, Domain::of(part.numBits));
    const auto [table, partials] =
        scratchArrays<Element, Sum>(executor, tableSize(part, Executor::device), reduction.numPartials);
    const DiagonalExpectation<Source> summand{populations, prepare(executor, part, table), static_cast<Mask>(start)};
    return sumOf(executor, reduction, summand, partials);
}

}  // namespace quest::kernels
