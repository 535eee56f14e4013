// A Kokkos tool that stops its process before each loop kernel and each copy, until the parent continues it.
// A test can then send a signal at an exact point of a run, however busy the machine is.
#include <signal.h>
#include <stdint.h>

struct Space {
    char name[64];
};

// NOLINTBEGIN(readability-identifier-naming): Kokkos's interface fixes these names.
void kokkosp_begin_parallel_for(const char* name, uint32_t device, uint64_t* id) {
    (void)name, (void)device;
    *id = 0;
    raise(SIGSTOP);
}

void kokkosp_begin_deep_copy(struct Space toSpace, const char* toLabel, const void* to, struct Space fromSpace,
                             const char* fromLabel, const void* from, uint64_t bytes) {
    (void)toSpace, (void)toLabel, (void)to, (void)fromSpace, (void)fromLabel, (void)from, (void)bytes;
    raise(SIGSTOP);
}
// NOLINTEND(readability-identifier-naming)
