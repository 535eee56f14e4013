#include "core/backend/backends.hpp"
#include "core/settings/settings.hpp"

#if QUEST_COMPILE_OMP
#include <omp.h>
#endif

namespace quest::cpu {

int numThreads() {
#if QUEST_COMPILE_OMP
    const std::int64_t chosen = settings::get(Setting::cpuThreads);
    return chosen == automatic ? omp_get_max_threads() : static_cast<int>(chosen);
#else
    return 1;
#endif
}

}  // namespace quest::cpu
