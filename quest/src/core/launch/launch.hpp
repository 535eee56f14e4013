/** @file
 * The one door that every kernel, copy and wait passes, and where observers attach.
 */
#pragma once

#include <atomic>

#include "core/base/types.hpp"

namespace quest {

enum class Pattern : std::uint8_t { parallelFor, reduce, scan, copy, wait };

/// A kernel's fixed description. Each is a constant beside its kernel.
struct KernelInfo {
    const char* name;  ///< Such as "quest::tilePass". A wait's name gives its reason.
    Pattern pattern = Pattern::parallelFor;
};

/// What one launch must do, assuming a perfect cache. A byte counts in one of the three only.
struct Work {
    Index bytesRead = 0;
    Index bytesWritten = 0;
    Index bytesModified = 0;
    Index flops = 0;
};

struct Launch {
    KernelInfo kernel;
    Device device = Device::cpu;
    Work work;
    int numThreads = 1;  ///< Threads per block on a GPU; OpenMP threads on a CPU.
};

/// Called on the thread that launches. A GPU may still be working when `end` is called.
class Observer {
public:
    virtual ~Observer() = default;
    virtual void begin(const Launch& launch) = 0;
    virtual void end(const Launch& launch) noexcept = 0;
};

void addObserver(Observer& observer);
void removeObserver(Observer& observer);

namespace detail {

extern std::atomic<bool> isObserved;

/// Tells the observers of a launch's beginning, and of its end even if it fails.
class ObservedLaunch {
public:
    explicit ObservedLaunch(const Launch& launch);
    ObservedLaunch(const ObservedLaunch&) = delete;
    ObservedLaunch& operator=(const ObservedLaunch&) = delete;
    ~ObservedLaunch();

private:
    Launch launch_;
};

}  // namespace detail

template <typename Body>
void launch(const Launch& description, const Body& body) {
    if (!detail::isObserved.load(std::memory_order_relaxed)) {
        body();
        return;
    }
    const detail::ObservedLaunch observed(description);
    body();
}

}  // namespace quest
