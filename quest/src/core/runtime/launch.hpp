/** @file
 * The launch hook, through which every kernel, copy, message and wait passes, and where observers attach.
 */
#pragma once

#include <array>
#include <atomic>

#include "core/base/bits.hpp"
#include "core/base/types.hpp"

namespace quest {

/// Launches do not nest, except that a message may hold others.
enum class Pattern : std::uint8_t { parallelFor, reduce, scan, copy, wait, message };

constexpr bool isKernel(Pattern pattern) { return pattern <= Pattern::scan; }

/// A kernel's fixed description. It is a constant beside the kernel, and its name must have a row in kernels.json.
struct KernelInfo {
    const char* name;  ///< A string literal, such as "quest::tilePass". A wait's name gives its reason.
    Pattern pattern = Pattern::parallelFor;
};

/// The units that do a kernel's arithmetic. Each has a peak rate of its own.
enum class Arithmetic : std::uint8_t { fp64, fp32, fp64Tensor };

/// Memory moves in sectors of this size, however little of one is wanted.
inline constexpr Index sectorBytes = 32;

/// What one launch must do, assuming a perfect cache. A byte counts as read, written or modified, only once.
struct Work {
    Index bytesRead = 0;
    Index bytesWritten = 0;
    Index bytesModified = 0;
    Index flops = 0;
    Index problemSize = 1;  ///< The amplitudes, or other elements, that define the problem.
    Index iterations = 1;   ///< The items of the parallel loop.
    Index numGates = 0;     ///< The user's gates that it applies.
    Arithmetic arithmetic = Arithmetic::fp64;
};

struct Launch {
    KernelInfo kernel;
    Device device = Device::cpu;
    Work work;
    int numThreads = 1;      ///< Threads per block on a GPU; OpenMP threads on a CPU.
    void* stream = nullptr;  ///< On a GPU, the runtime's handle of the stream that takes the work.

    /// The two ends of a copy. Its size is work.bytesWritten.
    const void* destination = nullptr;
    const void* source = nullptr;
};

inline Launch copyLaunch(const char* name, Device device, const void* destination, const void* source,
                         std::size_t bytes, void* stream = nullptr) {
    const auto size = static_cast<Index>(bytes);
    return {{name, Pattern::copy}, device, {size, size}, 1, stream, destination, source};
}

/// Called on the thread that launches, with no lock held. A GPU may still be working when `end` is called.
class Observer {
public:
    virtual ~Observer() = default;
    virtual void begin(const Launch& launch) = 0;
    virtual void end(const Launch& launch) noexcept = 0;
};

/// The observer added first begins first and ends last. An observer must outlive the launches it has begun.
void addObserver(Observer& observer);
void removeObserver(Observer& observer);

namespace detail {

extern std::atomic<bool> isObserved;

/// Tells the observers of a launch's beginning, and of its end even if it fails.
class ObservedLaunch {
public:
    static constexpr std::size_t maxObservers = 8;

    explicit ObservedLaunch(const Launch& launch);
    ObservedLaunch(const ObservedLaunch&) = delete;
    ObservedLaunch& operator=(const ObservedLaunch&) = delete;
    ~ObservedLaunch() { endAll(); }

private:
    void endAll() noexcept;

    Launch launch_;
    std::array<Observer*, maxObservers> observers_{};
    std::size_t numBegun_ = 0;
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

/// The index bits that number elements of this size within a sector.
constexpr Mask bitsWithinSector(Index elementBytes) {
    return elementBytes > 0 && elementBytes < sectorBytes ? static_cast<Mask>(sectorBytes / elementBytes - 1) : 0;
}

/// The bytes that move for each element, where only elements with one value of the `fixed` index bits are touched.
inline Index bytesMovedPerElement(Index elementBytes, Mask fixed) {
    return elementBytes << countBits(fixed & bitsWithinSector(elementBytes));
}

}  // namespace quest
