// A Kokkos tool that delays the host before each kernel, as QUEST_SIMULATED_LAUNCH_LATENCY_US does from within:
//
//     KOKKOS_TOOLS_LIBS=./liblatency_tool.so KOKKOS_TOOLS_ARGS=5 ./my_program
//
// The argument is in microseconds. The tool knows nothing of QuEST, and serves a Kokkos program as well.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct Settings {
    bool requiresGlobalFencing;
    bool padding[255];
};

static double latencyMicroseconds = 5;
static unsigned long long numLaunches = 0;

static void delay(void) {
    struct timespec start;
    struct timespec now;
    timespec_get(&start, TIME_UTC);
    do timespec_get(&now, TIME_UTC);
    while (1e6 * (double)(now.tv_sec - start.tv_sec) + 1e-3 * (double)(now.tv_nsec - start.tv_nsec) <
           latencyMicroseconds);
    numLaunches++;
}

// NOLINTBEGIN(readability-identifier-naming): the interface chooses these names.

// Without fences the device keeps running while the host idles, as it would behind a slow launch.
void kokkosp_request_tool_settings(uint32_t count, struct Settings* settings) {
    if (count > 0) settings->requiresGlobalFencing = false;
}

void kokkosp_parse_args(int argc, char** argv) {
    if (argc > 1) latencyMicroseconds = strtod(argv[1], NULL);
}

void kokkosp_begin_parallel_for(const char* name, uint32_t device, uint64_t* id) {
    (void)name, (void)device;
    *id = numLaunches;
    delay();
}

void kokkosp_begin_parallel_reduce(const char* name, uint32_t device, uint64_t* id) {
    kokkosp_begin_parallel_for(name, device, id);
}

void kokkosp_begin_parallel_scan(const char* name, uint32_t device, uint64_t* id) {
    kokkosp_begin_parallel_for(name, device, id);
}

void kokkosp_finalize_library(void) {
    fprintf(stderr, "latency_tool: delayed %llu launches by %g us each\n", numLaunches, latencyMicroseconds);
}

// NOLINTEND(readability-identifier-naming)
