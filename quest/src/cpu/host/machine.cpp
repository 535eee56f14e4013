#include "cpu/host/machine.hpp"

#include <unistd.h>
#if QUEST_COMPILE_OMP
#include <omp.h>
#endif

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "core/backend/backends.hpp"
#include "core/backend/network.hpp"
#include "core/backend/thread_limit.hpp"
#include "core/runtime/settings.hpp"

namespace quest::cpu {

namespace {

bool mayUseThreads = true;

std::string findName() {
    std::ifstream description("/proc/cpuinfo");
    for (std::string line; std::getline(description, line);) {
        // Arm processors give a part number in place of a name.
        const bool isPart = line.starts_with("CPU part");
        const std::size_t separator = line.find(": ");
        if (separator != std::string::npos && (isPart || line.starts_with("model name")))
            return (isPart ? "Arm part " : "") + line.substr(separator + 2, line.find_last_not_of(' ') - separator - 1);
    }
    return "unnamed processor";
}

}  // namespace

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

void useOneThread() { mayUseThreads = false; }

namespace {

int numThreadsOfProcess() {
    if (!mayUseThreads) return 1;
#if QUEST_COMPILE_OMP
    const std::int64_t chosen = settings::get(Setting::cpuThreads);
    if (chosen != automatic) return static_cast<int>(chosen);
    const int numRanks = comm::world().numRanksOnNode;
    if (numRanks == 1 || std::getenv("OMP_NUM_THREADS") != nullptr) return omp_get_max_threads();
    // Ranks that are not bound to cores of their own would each start a thread for every core.
    static const auto numCores = static_cast<int>(std::thread::hardware_concurrency());
    return std::clamp(numCores / numRanks, 1, omp_get_max_threads());
#else
    return 1;
#endif
}

}  // namespace

int numThreads() { return std::min(numThreadsOfProcess(), ThreadLimit::current()); }

int numThreads(const StoreSpec& store) {
    if (!store.isMultithreaded) return 1;
    // A tuning profile may have been made with more cores than this process has.
    const std::int64_t tuned = settings::get(Setting::cpuThreads, store);
    return tuned == automatic ? numThreads() : std::min(static_cast<int>(tuned), numThreads());
}

const std::string& name() {
    static const std::string& found = *new std::string(findName());
    return found;
}

}  // namespace quest::cpu
