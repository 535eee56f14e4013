// A Kokkos tool that aborts on anything that some real tool cannot survive, and on a missing or needless fence. It also
// poses as Caliper. With the argument "nofence" it declines fences. At the end it prints what it has seen.
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail(__func__, #condition))

struct Space {
    char name[64];
};
struct Settings {
    bool requiresFences;
    bool padding[255];
};
struct Actions {
    void (*fence)(uint32_t device);
    void (*padding[31])(void);
};

enum Phase { unborn, initialised, asked, provided, parsed, running, finalised };
enum Kind { parallelFor, parallelReduce, parallelScan, region, copy, fence, toolFence, numKinds };
enum { maxDepth = 512, maxAllocations = 1024, maxLabel = 256, maxAttributes = 64 };

struct Frame {
    enum Kind kind;
    uint64_t id;
};
struct Allocation {
    struct Space space;
    char label[maxLabel];
    const char* address;
    uint64_t bytes;
};

static enum Phase phase = unborn;
static bool wantsFences = true;
static struct Actions actions;
static struct Frame frames[maxDepth];
static int depth = 0;
static uint64_t lastId = 1000;
static int numNewFences = 0;  // Since the last callback of another kind.
static struct Allocation allocations[maxAllocations];
static int numAllocations = 0;
static int counts[numKinds], numOnGpu, numFrees, numMarks, numSyncs, numAttributes;
static bool isAttributeSet[maxAttributes];
static pthread_t kernelThread;

static void fail(const char* function, const char* condition) {
    fprintf(stderr, "strict_tool: %s requires %s\n", function, condition);
    abort();
}

static void advance(enum Phase from, enum Phase to) {
    REQUIRE(phase == from);
    phase = to;
}

static void event(bool followsFence) {
    REQUIRE(phase == parsed || phase == running);
    phase = running;
    REQUIRE(numNewFences == (followsFence && wantsFences ? 1 : 0));
    numNewFences = 0;
}

static uint64_t openFrame(enum Kind kind, const char* name) {
    REQUIRE(name != NULL && name[0] != '\0' && depth < maxDepth);
    const bool isAtTop = depth == 0 || frames[depth - 1].kind == region;
    REQUIRE(isAtTop || (kind == toolFence && pthread_equal(kernelThread, pthread_self())));
    kernelThread = pthread_self();
    counts[kind]++;
    frames[depth++] = (struct Frame){kind, ++lastId};
    return lastId;
}

static void closeFrame(enum Kind kind, const uint64_t* id) {
    REQUIRE(depth > 0 && frames[depth - 1].kind == kind);
    depth--;
    REQUIRE(id == NULL || (*id == frames[depth].id && pthread_equal(kernelThread, pthread_self())));
}

static void beginKernel(enum Kind kind, const char* name, uint32_t device, uint64_t* id) {
    event(true);
    REQUIRE(*id == 0 && device >> 24 <= 3 && (device & 0x1FFFF) != 0);
    numOnGpu += device >> 24 >= 2;
    for (int k = 0; k < numAttributes; k++) REQUIRE(isAttributeSet[k]);
    memset(isAttributeSet, 0, sizeof isAttributeSet);
    *id = openFrame(kind, name);
}

static void endKernel(enum Kind kind, uint64_t id) {
    event(true);
    closeFrame(kind, &id);
}

static struct Allocation* holderOf(const void* address) {
    for (struct Allocation* each = allocations; each < allocations + numAllocations; each++)
        if ((uintptr_t)address - (uintptr_t)each->address < each->bytes) return each;
    return NULL;
}

static void checkPlace(struct Space space, const char* label, const void* address) {
    REQUIRE(label != NULL && label[0] != '\0' && strlen(label) < maxLabel && address != NULL);
    const struct Allocation* holder = holderOf(address);
    REQUIRE(strcmp(space.name, holder != NULL ? holder->space.name : "Host") == 0);
    REQUIRE(holder == NULL || strcmp(label, holder->label) == 0);
}

static void checkDualView(const char* label, const void* address) {
    event(false);
    const struct Allocation* holder = holderOf(address);
    REQUIRE(holder != NULL && holder->address == address && strcmp(label, holder->label) == 0);
}

// NOLINTBEGIN(readability-identifier-naming): the interfaces choose these names.

void kokkosp_init_library(int sequence, uint64_t version, uint32_t numDevices, void* devices) {
    advance(unborn, initialised);
    REQUIRE(sequence == 0 && version == 20240906 && numDevices == 0 && devices == NULL);
    const char* arguments = getenv("KOKKOS_TOOLS_ARGS");
    wantsFences = arguments == NULL || strstr(arguments, "nofence") == NULL;
}

void kokkosp_request_tool_settings(uint32_t count, struct Settings* settings) {
    advance(initialised, asked);
    REQUIRE(count == 1 && settings->requiresFences);
    settings->requiresFences = wantsFences;
}

void kokkosp_provide_tool_programming_interface(uint32_t count, struct Actions given) {
    advance(asked, provided);
    REQUIRE(count == 1 && given.fence != NULL);
    actions = given;
}

void kokkosp_parse_args(int argc, char** argv) {
    advance(provided, parsed);
    REQUIRE(argc == (wantsFences ? 1 : 2) && argv[0][0] != '\0' && argv[argc] == NULL);
    REQUIRE(wantsFences || strcmp(argv[1], "nofence") == 0);
}

void kokkosp_declare_metadata(const char* key, const char* value) {
    REQUIRE(phase == parsed && key != NULL && value != NULL);
}

void kokkosp_begin_parallel_for(const char* name, uint32_t device, uint64_t* id) {
    beginKernel(parallelFor, name, device, id);
}
void kokkosp_begin_parallel_reduce(const char* name, uint32_t device, uint64_t* id) {
    beginKernel(parallelReduce, name, device, id);
}
void kokkosp_begin_parallel_scan(const char* name, uint32_t device, uint64_t* id) {
    beginKernel(parallelScan, name, device, id);
}
void kokkosp_end_parallel_for(uint64_t id) { endKernel(parallelFor, id); }
void kokkosp_end_parallel_reduce(uint64_t id) { endKernel(parallelReduce, id); }

// As the sampler does, this asks for a fence from within a callback.
void kokkosp_end_parallel_scan(uint64_t id) {
    endKernel(parallelScan, id);
    if (wantsFences) actions.fence(0);
    event(true);
}

void kokkosp_begin_fence(const char* name, uint32_t device, uint64_t* id) {
    REQUIRE(name != NULL && *id == 0);
    const bool isForTool = strstr(name, "Kokkos Profile Tool Fence") != NULL;
    if (!isForTool) event(false);
    REQUIRE(!isForTool || (wantsFences && (device & 0x1FFFF) == 0));
    numNewFences += isForTool;
    *id = openFrame(isForTool ? toolFence : fence, name);
}

void kokkosp_end_fence(uint64_t id) { closeFrame(numNewFences > 0 ? toolFence : fence, &id); }

void kokkosp_push_profile_region(const char* name) {
    event(true);
    openFrame(region, name);
}

void kokkosp_pop_profile_region(void) {
    event(true);
    closeFrame(region, NULL);
}

void kokkosp_allocate_data(struct Space space, const char* label, const void* address, uint64_t bytes) {
    event(false);
    REQUIRE(strcmp(space.name, "Host") == 0 || strncmp(space.name, "Cuda", 4) == 0 ||
            strncmp(space.name, "HIP", 3) == 0);
    REQUIRE(label != NULL && strlen(label) < maxLabel && bytes > 0 && holderOf(address) == NULL &&
            numAllocations < maxAllocations);
    allocations[numAllocations] = (struct Allocation){space, "", address, bytes};
    snprintf(allocations[numAllocations++].label, maxLabel, "%s", label);
}

void kokkosp_deallocate_data(struct Space space, const char* label, const void* address, uint64_t bytes) {
    event(false);
    checkPlace(space, label, address);
    struct Allocation* holder = holderOf(address);
    REQUIRE(holder != NULL && holder->address == address && holder->bytes == bytes);
    *holder = allocations[--numAllocations];
    numFrees++;
}

void kokkosp_begin_deep_copy(struct Space toSpace, const char* toLabel, const void* to, struct Space fromSpace,
                             const char* fromLabel, const void* from, uint64_t bytes) {
    event(false);
    checkPlace(toSpace, toLabel, to);
    checkPlace(fromSpace, fromLabel, from);
    REQUIRE(bytes == 0 || holderOf(to) == NULL || holderOf((const char*)to + bytes - 1) == holderOf(to));
    openFrame(copy, toLabel);
}

void kokkosp_end_deep_copy(void) {
    event(false);
    closeFrame(copy, NULL);
}

void kokkosp_dual_view_modify(const char* label, const void* address, bool isOnDevice) {
    checkDualView(label, address);
    REQUIRE(isOnDevice || strcmp(holderOf(address)->space.name, "Host") == 0);
    numMarks++;
}

void kokkosp_dual_view_sync(const char* label, const void* address, bool isToDevice) {
    checkDualView(label, address);
    REQUIRE(isToDevice || strcmp(holderOf(address)->space.name, "Host") == 0);
    numSyncs++;
}

void kokkosp_finalize_library(void) {
    event(false);
    advance(running, finalised);
    REQUIRE(depth == 0);
    fprintf(stderr,
            "strict_tool: for=%d reduce=%d scan=%d gpu=%d regions=%d copies=%d waits=%d fences=%d frees=%d leaks=%d "
            "marks=%d syncs=%d attributes=%d\n",
            counts[parallelFor], counts[parallelReduce], counts[parallelScan], numOnGpu, counts[region], counts[copy],
            counts[fence], counts[toolFence], numFrees, numAllocations, numMarks, numSyncs, numAttributes);
}

uint64_t cali_create_attribute(const char* name, int type, int flags) {
    REQUIRE(phase < parsed && name != NULL && numAttributes < maxAttributes);
    REQUIRE(type == 4 || (type == 6 && flags == (1 | 2048 | 64)));
    return numAttributes++;
}

void cali_set_double(uint64_t attribute, double value) {
    REQUIRE(attribute < (uint64_t)numAttributes && value >= 0);
    isAttributeSet[attribute] = true;
}

void cali_set_string(uint64_t attribute, const char* value) { cali_set_double(attribute, value != NULL ? 0 : -1); }

// NOLINTEND(readability-identifier-naming)
