#include "simulate/shots/threads.hpp"

#include "core/backend/backends.hpp"
#include "core/backend/ranks.hpp"
#include "core/backend/thread_limit.hpp"
#include "core/base/helper_thread.hpp"
#include "core/state/environment.hpp"
#include "quest/include/config.h"

#if QUEST_COMPILE_OMP
#include <omp.h>
#endif

namespace quest::circuit {

int numThreadsForShots() { return environment::current().isMultithreaded ? cpu::numThreads() : 1; }

void runOnThreads(int numThreads, const std::function<void(int thread)>& body) {
    if (numThreads == 1) return body(0);
    std::vector<std::exception_ptr> failures(numThreads);
    const auto runAs = [&](int thread) {
        const HelperThread helper(thread != 0);
        const ranks::Alone alone(thread != 0);
        const ThreadLimit limit(1);
        try {
            body(thread);
        } catch (...) {
            failures[thread] = std::current_exception();
        }
    };
#if QUEST_COMPILE_OMP
#pragma omp parallel num_threads(numThreads)
    runAs(omp_get_thread_num());
#else
    runAs(0);
#endif
    for (const std::exception_ptr& failure : failures)
        if (failure) std::rethrow_exception(failure);
}

}  // namespace quest::circuit
