#include "cpu/caches.hpp"

#include <unistd.h>

#include <algorithm>

namespace quest::cpu {

const CacheSizes& cacheSizes() {
    static const CacheSizes sizes = [] {
        CacheSizes found;
#ifdef _SC_LEVEL2_CACHE_SIZE
        // Some virtual machines report nothing, or a shared cache as the second level.
        constexpr Index smallestLevel2 = 128 << 10;
        constexpr Index largestLevel2 = 4 << 20;
        found.level1 = std::max<Index>(found.level1, sysconf(_SC_LEVEL1_DCACHE_SIZE));
        if (const Index bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
            found.level2 = std::clamp(bytes, smallestLevel2, largestLevel2);
#endif
        return found;
    }();
    return sizes;
}

}  // namespace quest::cpu
