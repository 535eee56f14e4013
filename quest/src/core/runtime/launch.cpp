#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <stdexcept>

#include "core/base/checks.hpp"
#include "core/base/output.hpp"
#include "core/runtime/events.hpp"

namespace quest {

namespace {

/// The observers in the order of their addition, followed by nulls.
using Observers = std::array<Observer*, detail::ObservedLaunch::maxObservers>;

/// Regions may nest only as deeply as the most limited of Kokkos's tools allows.
constexpr int maxRegionDepth = 500;

constinit std::mutex mutex;
constinit Observers observers{};
constinit int regionDepth = 0;
constinit std::atomic<std::int64_t> latencyMicroseconds{0};

/// The caller must hold the mutex.
void updateIsObserved() { detail::isObserved = observers[0] != nullptr || latencyMicroseconds > 0; }

Observers currentObservers() {
    const std::scoped_lock lock(mutex);
    return observers;
}

template <typename Tell>
void tellListeners(const Tell& tell) {
    if (!detail::isObserved.load(std::memory_order_relaxed)) return;
    for (Observer* observer : currentObservers())
        if (auto* listener = dynamic_cast<Listener*>(observer)) tell(*listener);
}

/// This spins, because sleeping would overshoot by tens of microseconds.
void simulateLatency() {
    const std::chrono::microseconds latency{latencyMicroseconds.load(std::memory_order_relaxed)};
    if (latency.count() == 0) return;
    static std::atomic<bool> hasWarned{false};
    if (!hasWarned.load(std::memory_order_relaxed) && !hasWarned.exchange(true))
        warn(fmt::format("Kernels are delayed on purpose, since QUEST_SIMULATED_LAUNCH_LATENCY_US is {}.",
                         latency.count()));
    const auto end = std::chrono::steady_clock::now() + latency;
    while (std::chrono::steady_clock::now() < end) {
    }
}

}  // namespace

std::atomic<bool> detail::isObserved{false};

void addObserver(Observer& observer) {
    const std::scoped_lock lock(mutex);
    auto* const vacancy = std::ranges::find(observers, nullptr);
    if (vacancy == observers.end()) throw std::logic_error("too many observers");
    *vacancy = &observer;
    updateIsObserved();
}

void removeObserver(Observer& observer) {
    const std::scoped_lock lock(mutex);
    std::fill(std::remove(observers.begin(), observers.end(), &observer), observers.end(), nullptr);
    updateIsObserved();
}

void setSimulatedLatency(std::int64_t microseconds) {
    const std::scoped_lock lock(mutex);
    latencyMicroseconds = microseconds;
    updateIsObserved();
}

detail::ObservedLaunch::ObservedLaunch(const Launch& launch) : launch_(launch), observers_(currentObservers()) {
    if (isKernel(launch.kernel.pattern)) simulateLatency();
    try {
        for (; numBegun_ < maxObservers && observers_[numBegun_] != nullptr; numBegun_++)
            observers_[numBegun_]->begin(launch_);
    } catch (...) {
        endAll();
        throw;
    }
}

void detail::ObservedLaunch::endAll() noexcept {
    while (numBegun_ > 0) observers_[--numBegun_]->end(launch_);
}

void events::pushRegion(const std::string& name) {
    {
        const std::scoped_lock lock(mutex);
        checkAlways(regionDepth < maxRegionDepth, "{} regions are open already. Pop each region that is pushed.",
                    regionDepth);
        regionDepth++;
    }
    tellListeners([&](Listener& listener) { listener.pushRegion(name); });
}

void events::popRegion() {
    {
        const std::scoped_lock lock(mutex);
        checkAlways(regionDepth > 0, "No region is open. Pop each region once, after pushing it.");
        regionDepth--;
    }
    tellListeners([](Listener& listener) { listener.popRegion(); });
}

void events::allocated(const Allocation& allocation) {
    if (allocation.address != nullptr) tellListeners([&](Listener& listener) { listener.allocated(allocation); });
}

void events::freeing(const void* address) noexcept {
    tellListeners([&](Listener& listener) { listener.freeing(address); });
}

void events::marked(const void* address, Device side) {
    tellListeners([&](Listener& listener) { listener.marked(address, side); });
}

void events::synced(const void* address, Device side) {
    tellListeners([&](Listener& listener) { listener.synced(address, side); });
}

}  // namespace quest
