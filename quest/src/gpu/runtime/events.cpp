/** @file
 * Events on a stream, which give timestamps and mark the arrival of a reduction's result.
 */
#include <mutex>
#include <vector>

#include "core/backend/backends.hpp"
#include "gpu/runtime/device.hpp"
#include "gpu/runtime/stream.hpp"

namespace quest::gpu {

namespace {

/// Events are reused, since creating one costs more than recording it.
struct EventPool {
    std::mutex mutex;
    std::vector<cudaEvent_t> idle;
    std::size_t numMade = 0;
};

/// Never destroyed, since the runtime may shut down before static destructors run.
EventPool& pool() {
    static EventPool& instance = *new EventPool;
    return instance;
}

cudaEvent_t eventOf(const Timestamp& timestamp) { return static_cast<cudaEvent_t>(timestamp.get()); }

void returnToPool(void* event) noexcept {
    const std::scoped_lock lock(pool().mutex);
    pool().idle.push_back(static_cast<cudaEvent_t>(event));
}

Timestamp leaseEvent() {
    const std::scoped_lock lock(pool().mutex);
    std::vector<cudaEvent_t>& idle = pool().idle;
    cudaEvent_t event = nullptr;
    if (idle.empty()) {
        if (idle.capacity() < ++pool().numMade) idle.reserve(2 * pool().numMade);  // So that returnToPool cannot fail.
        check(cudaEventCreate(&event), "create an event");
    } else {
        event = idle.back();
        idle.pop_back();
    }
    return {event, returnToPool};
}

/// Pinned places for results. Only a copy to pinned memory is asynchronous, and pinning waits for the device, so the
/// places are reused.
class ResultPool {
public:
    Complex* take() {
        constexpr std::size_t cellsPerPage = 4096;
        const std::scoped_lock lock(mutex_);
        if (idle_.empty()) {
            idle_.reserve(numCells_ += cellsPerPage);
            auto* const page = reinterpret_cast<Complex*>(pinnedMemory(cellsPerPage * sizeof(Complex)).release());
            for (std::size_t k = 0; k < cellsPerPage; k++) idle_.push_back(page + k);
        }
        Complex* const cell = new (idle_.back()) Complex;
        idle_.pop_back();
        return cell;
    }

    void release(Complex* cell) {
        const std::scoped_lock lock(mutex_);
        idle_.push_back(cell);
    }

private:
    std::mutex mutex_;
    std::vector<Complex*> idle_;
    std::size_t numCells_ = 0;
};

ResultPool& resultPool() {
    static ResultPool& instance = *new ResultPool;
    return instance;
}

class AsynchronousSum final : public PendingSum {
public:
    AsynchronousSum(Complex* cell, Timestamp arrival) : cell_(cell), arrival_(std::move(arrival)) {}

    ~AsynchronousSum() override {
        warnIfFailed(cudaEventSynchronize(event()), "finish its work");
        resultPool().release(cell_);
    }

    [[nodiscard]] bool isReady() const override { return hasPassed(arrival_); }

    Complex collect() override {
        launch({{"quest::collectResult", Pattern::wait}, Device::gpu, {}},
               [&] { check(cudaEventSynchronize(event()), "finish its work"); });
        return *cell_;
    }

private:
    [[nodiscard]] cudaEvent_t event() const { return static_cast<cudaEvent_t>(arrival_.get()); }

    Complex* cell_;
    Timestamp arrival_;
};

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

std::unique_ptr<PendingSum> startFetchOn(Stream& stream, const void* sum, std::size_t bytes) {
    Complex* const cell = resultPool().take();
    stream.copy(cell, sum, bytes);
    return std::make_unique<AsynchronousSum>(cell, takeTimestamp(stream.handle()));
}

}  // namespace quest::gpu
