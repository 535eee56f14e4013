/** @file
 * Sums a function of the index, in an order that depends only on the domain and the kind of device.
 *
 * Each level folds a few index bits away: one item adds at most 1,024 values and shares nothing with another. That
 * makes the sum accurate, and the same for any number of threads, block size or grid.
 */
#pragma once

#include <vector>

#include "core/backend/kernels/body.hpp"

namespace quest::kernels {

/// One level of a reduction. It gives a sum for each member of `starts`, over every value of the `folded` bits.
struct Fold {
    Domain starts;
    Mask folded = 0;
};

struct Reduction {
    /// Leaves a sum for each value of the `kept` bits, which are among the varying ones.
    Reduction(Device device, Domain domain, Mask kept = 0);

    std::vector<Fold> folds;
    Index numPartials = 0;  ///< The sums of all levels together.
};

/// The body of one level. A summand is like a body, but its call operator returns the value to add.
template <typename Summand>
class FoldBody {
public:
    using Value = typename Summand::Value;
    static constexpr KernelInfo info = Summand::info;

    FoldBody(const Summand& summand, const Fold& fold, Value* sums)
        : summand_(summand), gaps_(fold.starts.gaps()), fixed_(fold.starts.fixed), folded_(fold.folded), sums_(sums) {}

    [[nodiscard]] Work cost() const {
        Work each = summand_.cost();
        each.bytesRead = bytesMovedPerElement(each.bytesRead, gaps_ & ~folded_);
        return repeated(each, powerOfTwo(countBits(folded_))) + writes<Value>();
    }

    QUEST_HOST_DEVICE void operator()(Index item) const {
        const Mask start = insertZeros(item, gaps_) | fixed_;
        const Mask first = folded_ & -folded_;
        const Mask second = (folded_ ^ first) & -(folded_ ^ first);
        if (second == 0) {
            sums_[item] = first == 0 ? summand_(start) : summand_(start) + summand_(start | first);
            return;
        }
        // Taking four values in each iteration keeps several loads in flight.
        const Mask rest = folded_ ^ first ^ second;
        Value sum{};
        Mask offset = 0;
        do {
            const Mask index = start | offset;
            sum = sum + ((summand_(index) + summand_(index | first)) +
                         (summand_(index | second) + summand_(index | first | second)));
            offset = (offset - rest) & rest;
        } while (offset != 0);
        sums_[item] = sum;
    }

private:
    Summand summand_;
    Mask gaps_, fixed_, folded_;
    Value* sums_;
};

template <typename V>
struct Partials {
    using Value = V;
    static constexpr KernelInfo info{"quest::sumPartials", Pattern::reduce};
    const Value* values;

    static Work cost() { return reads<Value>() + flops(std::is_same_v<Value, Sum> ? 2 : 1); }
    QUEST_HOST_DEVICE Value operator()(Mask index) const { return values[index]; }
};

/// Sums that are padded with zeros, since a reduction's domain is a power of two.
struct PaddedPartials {
    using Value = Real;
    static constexpr KernelInfo info = Partials<Real>::info;
    const Real* values;
    Mask count;

    static Work cost() { return Partials<Real>::cost(); }
    QUEST_HOST_DEVICE Real operator()(Mask index) const { return index < count ? values[index] : 0; }
};

/// Returns the final sums, which lie within `partials` on the device.
template <typename Executor, typename Summand, typename Value>
const Value* reduce(Executor& executor, const Reduction& reduction, const Summand& summand, Value* partials) {
    const std::vector<Fold>& folds = reduction.folds;
    executor.forEach(folds[0].starts.size(), FoldBody<Summand>(summand, folds[0], partials));
    for (std::size_t level = 1; level < folds.size(); level++) {
        const Partials<Value> previous{partials};
        partials += folds[level - 1].starts.size();
        executor.forEach(folds[level].starts.size(), FoldBody<Partials<Value>>(previous, folds[level], partials));
    }
    return partials;
}

/// The one sum of a reduction that keeps no bits, on the host.
template <typename Executor, typename Summand, typename Value>
Value sumOf(Executor& executor, const Reduction& reduction, const Summand& summand, Value* partials) {
    return fetchOne(executor, reduce(executor, reduction, summand, partials));
}

/// As `reduce`, in scratch memory, for a summand that uses none itself.
template <typename Executor, typename Summand>
const typename Summand::Value* reduceOver(Executor& executor, Domain domain, const Summand& summand, Mask kept = 0) {
    const Reduction reduction(Executor::device, domain, kept);
    const auto [partials] = scratchArrays<typename Summand::Value>(executor, reduction.numPartials);
    return reduce(executor, reduction, summand, partials);
}

}  // namespace quest::kernels
