/** @file
 * The bodies that move amplitudes, or combine them linearly.
 */
#pragma once

#include "core/backend/kernels/body.hpp"

namespace quest::kernels {

QUEST_HOST_DEVICE Mask indexOfEntry(const Region& region, Index entry) {
    if (region.numRows == 1) return region.routes(region.start + entry * region.columnStride);
    return region.routes(region.start + entry % region.numRows + entry / region.numRows * region.columnStride);
}

/// The bytes that move for each entry of a region, roughly if its sides are not powers of two.
template <typename T>
Index bytesPerEntry(const Region& region) {
    const auto spanOf = [](Index count) { return lowBits(bitsToNumber(count)); };
    const Mask varying = region.routes(spanOf(region.numRows) | spanOf(region.numColumns) * region.columnStride);
    return bytesMovedPerElement(sizeof(Amplitude<T>), ~varying);
}

template <typename T>
struct Gather {
    static constexpr KernelInfo info{"quest::gather"};
    Slice<T> slice;
    Region region;
    Sum* table;

    [[nodiscard]] Work cost() const { return reads<std::byte>(bytesPerEntry<T>(region)) + writes<Sum>(); }
    QUEST_HOST_DEVICE void operator()(Index i) const { table[i] = slice.read(indexOfEntry(region, i)); }
};

template <typename T>
struct Scatter {
    static constexpr KernelInfo info{"quest::scatter"};
    Slice<T> slice;
    Region region;
    const Sum* table;

    [[nodiscard]] Work cost() const { return reads<Sum>() + writes<std::byte>(bytesPerEntry<T>(region)); }
    QUEST_HOST_DEVICE void operator()(Index i) const { slice.write(indexOfEntry(region, i), table[i]); }
};

template <typename T, typename U>
struct Clone {
    static constexpr KernelInfo info{"quest::clone"};
    Amplitude<T>* amps;
    const Amplitude<U>* source;

    static Work cost() { return reads<Amplitude<U>>() + writes<Amplitude<T>>(); }
    QUEST_HOST_DEVICE void operator()(Index i) const { amps[i] = convert<T>(source[i]); }
};

template <typename T>
struct Combine {
    struct Term {
        Sum weight;
        const Amplitude<T>* amps;
    };

    static constexpr KernelInfo info{"quest::weightedSum"};
    Amplitude<T>* amps;
    const Term* terms;
    Index numTerms;

    [[nodiscard]] Work cost() const {
        return repeated(reads<Amplitude<T>>() + flops(8), numTerms) + writes<Amplitude<T>>();
    }

    QUEST_HOST_DEVICE void operator()(Index i) const {
        Sum sum{};
        for (Index k = 0; k < numTerms; k++) sum = multiplyAdd(terms[k].weight, convert<Real>(terms[k].amps[i]), sum);
        amps[i] = convert<T>(sum);
    }
};

/// The element of |pure><pure| at a flat index, counted from `first`.
template <typename T>
struct Projector {
    const Amplitude<T>* pure;
    int numQubits;
    Mask first = 0;

    QUEST_HOST_DEVICE Sum operator()(Mask index) const {
        index += first;
        return convert<Real>(pure[index & (bit(numQubits) - 1)]) * conjugate(convert<Real>(pure[index >> numQubits]));
    }
};

template <typename T>
struct MixPure {
    static constexpr KernelInfo info{"quest::mixPure"};
    Amplitude<T>* amps;
    Real ownWeight;
    Real weight;
    Projector<T> projector;

    [[nodiscard]] Work cost() const {
        return (ownWeight == 0 ? writes<Amplitude<T>>() : modifies<Amplitude<T>>()) + flops(12);
    }

    QUEST_HOST_DEVICE void operator()(Index i) const {
        const Sum own = ownWeight == 0 ? Sum{} : ownWeight * convert<Real>(amps[i]);
        amps[i] = convert<T>(own + weight * projector(i));
    }
};

template <typename T>
struct Trace {
    static constexpr KernelInfo info{"quest::partialTrace"};
    Amplitude<T>* amps;
    const Amplitude<T>* source;
    BitRoutes kept;
    BitRoutes traced;
    Index numTraced;

    [[nodiscard]] Work cost() const {
        return repeated(readsSectors<Amplitude<T>>(~kept(~Mask{0})) + flops(2), numTraced) + writes<Amplitude<T>>();
    }

    QUEST_HOST_DEVICE void operator()(Index i) const {
        const Mask start = kept(i);
        Sum sum{};
        for (Index t = 0; t < numTraced; t++) sum = sum + convert<Real>(source[start | traced(t)]);
        amps[i] = convert<T>(sum);
    }
};

// The bodies that carry amplitudes to and from other ranks.

/// The index of each member of a stretch.
class Members {
public:
    explicit Members(const Stretch& stretch)
        : first_(stretch.first), gaps_(stretch.domain.gaps()), fixed_(stretch.domain.fixed) {}

    QUEST_HOST_DEVICE Mask operator()(Index i) const { return insertZeros(first_ + i, gaps_) | fixed_; }

private:
    Index first_;
    Mask gaps_;
    Mask fixed_;
};

template <typename T>
struct Pack {
    static constexpr KernelInfo info{"quest::pack"};
    const Amplitude<T>* amps;
    Members members;
    Amplitude<T>* message;

    static Work cost() { return reads<Amplitude<T>>() + writes<Amplitude<T>>(); }
    QUEST_HOST_DEVICE void operator()(Index i) const { message[i] = amps[members(i)]; }
};

template <typename T>
struct Unpack {
    static constexpr KernelInfo info{"quest::unpack"};
    Amplitude<T>* amps;
    Members members;
    const Amplitude<T>* message;

    static Work cost() { return reads<Amplitude<T>>() + writes<Amplitude<T>>(); }
    QUEST_HOST_DEVICE void operator()(Index i) const { amps[members(i)] = message[i]; }
};

template <typename T>
struct SwapWithNeighbour {
    static constexpr KernelInfo info{"quest::swapWithNeighbour"};
    Amplitude<T>* amps;
    Members members;
    Amplitude<T>* others;
    Mask difference;  ///< The XOR of the two indices of a pair.

    static Work cost() { return modifies<Amplitude<T>>(2); }

    QUEST_HOST_DEVICE void operator()(Index i) const {
        const Mask index = members(i);
        const Amplitude<T> own = amps[index];
        amps[index] = others[index ^ difference];
        others[index ^ difference] = own;
    }
};

}  // namespace quest::kernels
