#include <algorithm>
#include <cstdlib>
#include <thread>

#include "core/backend/backends.hpp"
#include "core/backend/network.hpp"
#include "core/settings/settings.hpp"

#if QUEST_COMPILE_OMP
#include <omp.h>
#endif

namespace quest::cpu {

namespace {

bool mayUseThreads = true;

}  // namespace

void useOneThread() { mayUseThreads = false; }

int numThreads() {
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

int numThreads(const StoreSpec& store) {
    if (!store.isMultithreaded) return 1;
    // A profile may have been made by a job with more cores than this one has.
    const std::int64_t tuned = settings::get(Setting::cpuThreads, store);
    return tuned == automatic ? numThreads() : std::min(static_cast<int>(tuned), numThreads());
}

}  // namespace quest::cpu
