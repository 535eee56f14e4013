#include <mutex>
#include <vector>

#include "core/backend/backends.hpp"
#include "gpu/runtime/check.hpp"

namespace quest::gpu {

namespace {

/// Making an event costs more than recording one.
struct EventPool {
    std::mutex mutex;
    std::vector<cudaEvent_t> idle;
    std::size_t numMade = 0;
};

/// Never destroyed, since the runtime may have gone by then.
EventPool& pool() {
    static EventPool& instance = *new EventPool;
    return instance;
}

cudaEvent_t eventOf(const Timestamp& timestamp) { return static_cast<cudaEvent_t>(timestamp.get()); }

void handBack(void* event) noexcept {
    const std::scoped_lock lock(pool().mutex);
    pool().idle.push_back(static_cast<cudaEvent_t>(event));
}

Timestamp leaseEvent() {
    const std::scoped_lock lock(pool().mutex);
    std::vector<cudaEvent_t>& idle = pool().idle;
    cudaEvent_t event = nullptr;
    if (idle.empty()) {
        if (idle.capacity() < ++pool().numMade) idle.reserve(2 * pool().numMade);  // So that handBack cannot fail.
        check(cudaEventCreate(&event), "create an event");
    } else {
        event = idle.back();
        idle.pop_back();
    }
    return {event, handBack};
}

}  // namespace

void waitForDevice() { check(cudaDeviceSynchronize(), "finish its work"); }

Timestamp takeTimestamp(void* stream) {
    Timestamp timestamp = leaseEvent();
    check(cudaEventRecord(eventOf(timestamp), static_cast<cudaStream_t>(stream)), "record an event");
    return timestamp;
}

bool hasPassed(const Timestamp& timestamp) {
    const cudaError_t status = cudaEventQuery(eventOf(timestamp));
    if (status != cudaErrorNotReady) check(status, "finish its work");
    return status == cudaSuccess;
}

double secondsBetween(const Timestamp& start, const Timestamp& end) {
    check(cudaEventSynchronize(eventOf(end)), "finish its work");
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, eventOf(start), eventOf(end)), "time its work");
    return milliseconds / 1e3;
}

void pushRange(const char* name) { pushVendorRange(name); }

void popRange() { popVendorRange(); }

}  // namespace quest::gpu
