/** @file
 * Applies users' diagonals, and takes their expectations.
 *
 * Powers are tabulated first, since an element usually serves many amplitudes.
 */
#pragma once

#include <cmath>

#include "core/backend/kernels/reduction.hpp"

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

/// An item takes a few amplitudes, whose indices differ in the `inner` bits, and locates their elements only once.
template <typename T, int numInnerBits>
class MultiplyByDiagonal {
public:
    static constexpr KernelInfo info{"quest::wideDiagonal"};

    MultiplyByDiagonal(Slice<T> slice, const Element* elements, const DiagonalPlacement& placement, Mask inner)
        : amps_(slice.amps),
          first_(slice.first),
          elements_(elements),
          placement_(placement),
          gaps_(Domain{placement.domain.varying & ~inner}.gaps()),
          numSteps_(1 << countBits(inner)) {
        for (int k = 0; k < numSteps_; k++) steps_[k] = locate(depositBits(k, inner));
    }

    [[nodiscard]] Work cost() const {
        const Mask varying = placement_.domain.varying;
        const int numFactors = (placement_.plain.isEmpty() ? 0 : 1) + (placement_.conjugated.isEmpty() ? 0 : 1);
        const int numSharingBits =
            countBits(varying) - countBits(placement_.plain(varying) | placement_.conjugated(varying));
        return repeated(modifiesSectors<Amplitude<T>>(~varying) + flops<T>(6 * numFactors), numSteps_) +
               reads<std::byte>(numSteps_ * Index{sizeof(Element)} >> numSharingBits);
    }

    QUEST_HOST_DEVICE void operator()(Index item) const {
        Location first = locate(insertZeros(item, gaps_) | placement_.domain.fixed | first_);
        first.index -= first_;
        std::array<Amplitude<T>, maxSteps> values{};
        for (int k = 0; k < maxSteps; k++)
            if (k < numSteps_) values[k] = amps_[first.index + steps_[k].index];
        if (!placement_.plain.isEmpty())
            for (int k = 0; k < maxSteps; k++)
                values[k] = values[k] * convert<T>(elements_[first.plain + steps_[k].plain]);
        if (!placement_.conjugated.isEmpty())
            for (int k = 0; k < maxSteps; k++)
                values[k] = values[k] * conjugate(convert<T>(elements_[first.conjugated + steps_[k].conjugated]));
        for (int k = 0; k < maxSteps; k++)
            if (k < numSteps_) amps_[first.index + steps_[k].index] = values[k];
    }

private:
    static constexpr int maxSteps = 1 << numInnerBits;

    struct Location {
        Mask index, plain, conjugated;
    };

    [[nodiscard]] QUEST_HOST_DEVICE Location locate(Mask index) const {
        return {index, placement_.plain(index), placement_.conjugated(index)};
    }

    Amplitude<T>* amps_;
    Mask first_;
    const Element* elements_;
    DiagonalPlacement placement_;
    Mask gaps_;
    int numSteps_;
    std::array<Location, maxSteps> steps_{};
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

/// Returns the part's elements on the executor's device, raised to the part's power.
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
void applyDiagonal(Executor& executor, Slice<T> slice, const DiagonalPart& part, const DiagonalPlacement& placement) {
    const auto [table] = scratchArrays<Element>(executor, tableSize(part, Executor::device));
    const Element* elements = prepare(executor, part, table);

    // A CPU thread wants consecutive amplitudes; on a GPU those belong to neighbouring threads.
    constexpr bool isOnGpu = Executor::device == Device::gpu;
    constexpr int numInnerBits = isOnGpu ? 2 : 3;
    const Mask inner = depositBits(lowBits(numInnerBits) << (isOnGpu ? 7 : 0), placement.domain.varying);
    executor.forEach(placement.domain.size() >> countBits(inner),
                     MultiplyByDiagonal<T, numInnerBits>(slice, elements, placement, inner));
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
