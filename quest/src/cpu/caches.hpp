/** @file
 * What the kernels assume, or find out, about the machine's caches.
 */
#pragma once

#include "core/base/types.hpp"

namespace quest::cpu {

inline constexpr int cacheLineBytes = 64;

/// How far ahead memory is requested: about what one core can have in flight.
inline constexpr int prefetchBytes = 2048;

/// In bytes, for one core. The defaults hold where the system does not tell.
struct CacheSizes {
    Index level1 = 32 << 10;
    Index level2 = 512 << 10;
};

const CacheSizes& cacheSizes();

}  // namespace quest::cpu
