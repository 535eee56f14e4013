/** @file
 * The bodies that carry amplitudes to and from other ranks.
 */
#pragma once

#include "core/kernels/body.hpp"

namespace quest::kernels {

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
    Mask difference;  ///< Between the two indices of a pair.

    static Work cost() { return modifies<Amplitude<T>>(2); }

    QUEST_HOST_DEVICE void operator()(Index i) const {
        const Mask index = members(i);
        const Amplitude<T> own = amps[index];
        amps[index] = others[index ^ difference];
        others[index ^ difference] = own;
    }
};

}  // namespace quest::kernels
