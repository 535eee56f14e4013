/** @file
 * Events on a stream, which give timestamps, order streams, and mark the arrival of a reduction's result.
 */
#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "core/backend/backends.hpp"
#include "gpu/runtime/device.hpp"
#include "gpu/runtime/stream.hpp"

namespace quest::gpu {

namespace {

/// An event can be recorded only on its own GPU. One that keeps no time is cheaper to record and to wait for.
struct Event {
    cudaEvent_t handle = nullptr;
    int ordinal = 0;
    bool isTimed = false;
};

/// Events are reused, since creating one costs more than recording it.
struct EventPool {
    std::mutex mutex;
    std::deque<Event> all;
    std::map<std::pair<int, bool>, std::vector<Event*>> idle;  ///< By GPU and kind.
};

/// Never destroyed, since the runtime may shut down before static destructors run.
EventPool& pool() {
    static EventPool& instance = *new EventPool;
    return instance;
}

const Event& eventOf(const Timestamp& timestamp) { return *static_cast<const Event*>(timestamp.get()); }

void returnToPool(void* leased) noexcept {
    auto* const event = static_cast<Event*>(leased);
    const std::scoped_lock lock(pool().mutex);
    pool().idle[{event->ordinal, event->isTimed}].push_back(event);
}

Timestamp leaseEvent(int ordinal, bool isTimed) {
    const std::scoped_lock lock(pool().mutex);
    std::vector<Event*>& idle = pool().idle[{ordinal, isTimed}];
    if (idle.empty()) {
        const std::size_t numMade = pool().all.size() + 1;
        if (idle.capacity() < numMade) idle.reserve(2 * numMade);  // So that returnToPool cannot fail.
        Event event{nullptr, ordinal, isTimed};
        check(cudaEventCreateWithFlags(&event.handle, isTimed ? cudaEventDefault : cudaEventDisableTiming),
              "create an event");
        return {&pool().all.emplace_back(event), returnToPool};
    }
    Event* const event = idle.back();
    idle.pop_back();
    return {event, returnToPool};
}

Timestamp record(cudaStream_t stream, int ordinal, bool isTimed) {
    const DeviceScope scope(ordinal);
    Timestamp timestamp = leaseEvent(ordinal, isTimed);
    check(cudaEventRecord(eventOf(timestamp).handle, stream), "record an event");
    return timestamp;
}

cudaError_t waitFor(const Timestamp& timestamp) {
    const DeviceScope scope(eventOf(timestamp).ordinal);
    return cudaEventSynchronize(eventOf(timestamp).handle);
}

double secondsOnOneGpu(const Timestamp& start, const Timestamp& end) {
    const DeviceScope scope(eventOf(end).ordinal);
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, eventOf(start).handle, eventOf(end).handle), "time its work");
    return milliseconds / 1e3;
}

/// Two GPUs' events cannot be compared, so each GPU's clock is read once beside the host's.
double secondsOnHostClock(const Timestamp& timestamp) {
    struct Reading {
        Timestamp onGpu;
        std::chrono::duration<double> onHost;
    };
    static std::mutex mutex;
    static auto& readings = *new std::map<int, Reading>;
    const std::scoped_lock lock(mutex);
    const int ordinal = eventOf(timestamp).ordinal;
    if (!readings.contains(ordinal)) {
        Timestamp now = record(nullptr, ordinal, true);
        check(waitFor(now), "finish its work");
        readings.emplace(ordinal, Reading{std::move(now), std::chrono::steady_clock::now().time_since_epoch()});
    }
    const Reading& reading = readings.at(ordinal);
    return reading.onHost.count() + secondsOnOneGpu(reading.onGpu, timestamp);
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
        warnIfFailed(waitFor(arrival_), "finish its work");
        resultPool().release(cell_);
    }

    [[nodiscard]] bool isReady() const override { return hasPassed(arrival_); }

    Complex collect() override {
        launch({{"quest::collectResult", Pattern::wait}, Device::gpu, {}},
               [&] { check(waitFor(arrival_), "finish its work"); });
        return *cell_;
    }

private:
    Complex* cell_;
    Timestamp arrival_;
};

}  // namespace

void waitForDevice() { waitForDevice(ordinal()); }

void waitForDevice(int ordinal) {
    const DeviceScope scope(ordinal);
    check(cudaDeviceSynchronize(), "finish its work");
}

Timestamp takeTimestamp(void* stream) {
    auto* const handle = static_cast<cudaStream_t>(stream);
    return record(handle, Stream::ordinalOf(handle), true);
}

bool hasPassed(const Timestamp& timestamp) {
    const DeviceScope scope(eventOf(timestamp).ordinal);
    const cudaError_t status = cudaEventQuery(eventOf(timestamp).handle);
    if (status != cudaErrorNotReady) check(status, "finish its work");
    return status == cudaSuccess;
}

double secondsBetween(const Timestamp& start, const Timestamp& end) {
    check(waitFor(end), "finish its work");
    if (eventOf(start).ordinal == eventOf(end).ordinal) return secondsOnOneGpu(start, end);
    return secondsOnHostClock(end) - secondsOnHostClock(start);
}

void pushRange(const char* name) { pushVendorRange(name); }

void popRange() { popVendorRange(); }

std::unique_ptr<PendingSum> startFetchOn(Stream& stream, const void* sum, std::size_t bytes) {
    Complex* const cell = resultPool().take();
    stream.copy(cell, sum, bytes);
    return std::make_unique<AsynchronousSum>(cell, record(stream.handle(), stream.ordinal(), false));
}

std::shared_ptr<void> recordMarker(Stream& stream) { return record(stream.handle(), stream.ordinal(), false); }

/// The wait is for what the event holds now, so the event may be recorded again at once.
void awaitMarker(Stream& stream, const std::shared_ptr<void>& marker) {
    const DeviceScope scope(stream.ordinal());
    check(cudaStreamWaitEvent(stream.handle(), static_cast<const Event*>(marker.get())->handle, 0), "order its work");
}

}  // namespace quest::gpu
