/** @file
 * The machine's caches, and the division of work among its threads.
 */
#pragma once

#include <algorithm>

#include "core/base/types.hpp"

namespace quest::cpu {

inline constexpr int maxVectorBytes = 64;

inline constexpr int cacheLineBytes = 64;

/// How far ahead memory is requested: about what one core can have in flight.
inline constexpr int prefetchBytes = 2048;

/// In bytes, for one core. The defaults hold where the system does not tell.
struct CacheSizes {
    Index level1 = 32 << 10;
    Index level2 = 512 << 10;
};

const CacheSizes& cacheSizes();

/// One of `count` nearly equal parts of a loop. Every kernel divides memory in the same order, so a page stays near the
/// thread that first wrote it.
struct Share {
    int index = 0;
    int count = 1;

    [[nodiscard]] Index begin(Index numItems) const { return index == 0 ? 0 : boundary(numItems, index); }
    [[nodiscard]] Index end(Index numItems) const {
        return index + 1 == count ? numItems : boundary(numItems, index + 1);
    }

private:
    [[nodiscard]] Index boundary(Index numItems, Index part) const {
        return numItems / count * part + std::min(part, numItems % count);
    }
};

/// Calls `body(share)`, which must not throw, for each share. OpenMP may grant fewer threads than there are shares.
template <typename Body>
void forEachShare(int numShares, const Body& body) {
    if (numShares == 1) {
        body(Share{});
        return;
    }
#pragma omp parallel for num_threads(numShares) schedule(static)
    for (int index = 0; index < numShares; index++) body(Share{index, numShares});
}

}  // namespace quest::cpu
