/** @file
 * What the back ends offer to observers. None of it passes the door for launches.
 */
#pragma once

#include <array>
#include <memory>

#include "core/launch/launch.hpp"

namespace quest {

/// A device's roofline.
struct PeakRates {
    double bytesPerSecond = 0;               ///< Of changing an array in place that is too large for the caches.
    std::array<double, 4> flopsPerSecond{};  ///< By Arithmetic; 0 for units that the device lacks.
};

}  // namespace quest

namespace quest::cpu {

/// On all threads. Takes a fraction of a second, and throws std::bad_alloc if it finds no memory.
PeakRates measurePeakRates();

}  // namespace quest::cpu

// These need an available GPU.
namespace quest::gpu {

PeakRates measurePeakRates();

/// Waits for every stream.
void waitForDevice();

/// The moment at which a stream finishes the work that it has been given so far. Taking one does not wait.
using Timestamp = std::unique_ptr<void, void (*)(void*) noexcept>;
Timestamp takeTimestamp(void* stream);

bool hasPassed(const Timestamp& timestamp);

/// Waits for `end`; `start` has passed by then.
double secondsBetween(const Timestamp& start, const Timestamp& end);

/// NVTX ranges, on the calling thread.
void pushRange(const char* name);
void popRange();

}  // namespace quest::gpu
