/** @file
 * What all kernel bodies share. A body is written once, in C++17, and each back end's executor runs it.
 *
 * A body has a KernelInfo `info`, a `cost()` for one item of its loop, and a call operator. An executor offers:
 *
 *     device                            the Device that it runs on
 *     forEach(count, body)              calls body(i) for each i, in any order
 *     forEachTile(count, body)          calls body(i, team, tile), with body.tileBytes() of fast memory for each team.
 *                                       A third argument is the number of gates that it applies
 *     scratch(bytes), upload(vector)    memory that bodies can reach, each valid until its next call
 *     copy(to, from, bytes), wait(reason)
 *     startFetch(sum, bytes)            a PendingSum of the Real or Sum at that address
 *     scan(values, count, workspace), sort(values, count, workspace)
 *
 * A team is the threads that share a tile: a thread block on a GPU, and one thread on a CPU. It has `rank()`, `size()`
 * and `synchronise()`. Memory "on chip" is a GPU's shared memory or a CPU's cache.
 */
#pragma once

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "core/backend/costs.hpp"
#include "core/backend/state_kernels.hpp"
#include "core/base/amplitude.hpp"
#include "core/base/errors.hpp"
#include "core/runtime/launch.hpp"

namespace quest::kernels {

/// The type in which sums are kept, and that of users' elements.
using Sum = Amplitude<Real>;
using Element = Amplitude<NativeReal>;

/// A tile of doubles then takes 32 KiB. Several fit in a GPU's multiprocessor, and one in an L1 cache.
inline constexpr int maxTileBits = 11;

template <typename T, typename U>
QUEST_HOST_DEVICE Amplitude<T> convert(Amplitude<U> value) {
    return {static_cast<T>(value.re), static_cast<T>(value.im)};
}

/// A store's amplitudes, by their indices in the whole state. Those of other ranks read as zero and ignore writes.
template <typename T>
struct Slice {
    Amplitude<T>* amps;
    Mask first;
    Mask size;

    [[nodiscard]] QUEST_HOST_DEVICE Sum read(Mask index) const {
        return index - first < size ? convert<Real>(amps[index - first]) : Sum{};
    }

    QUEST_HOST_DEVICE void write(Mask index, Sum value) const {
        if (index - first < size) amps[index - first] = convert<T>(value);
    }
};

/// The bits that it takes to number `count` items.
inline int bitsToNumber(Index count) { return count > 1 ? highestBit(count - 1) + 1 : 0; }

template <typename U>
constexpr Work reads(Index count = 1) {
    return {count * Index{sizeof(U)}, 0, 0, 0};
}

template <typename U>
constexpr Work writes(Index count = 1) {
    return {0, count * Index{sizeof(U)}, 0, 0};
}

template <typename U>
constexpr Work modifies(Index count = 1) {
    return {0, 0, count * Index{sizeof(U)}, 0};
}

/// The work on an element that is touched for only one value of the `fixed` index bits. Memory moves in whole sectors.
template <typename U>
Work readsSectors(Mask fixed) {
    return reads<std::byte>(bytesMovedPerElement(sizeof(U), fixed));
}

template <typename U>
Work modifiesSectors(Mask fixed) {
    return modifies<std::byte>(bytesMovedPerElement(sizeof(U), fixed));
}

/// The read of an element that shares its sector with no other that is read.
constexpr Work readsSector() { return reads<std::byte>(sectorBytes); }

/// Arithmetic in the real type T.
template <typename T = Real>
constexpr Work flops(Index count) {
    return {0, 0, 0, count, 1, 1, 0, std::is_same_v<T, float> ? Arithmetic::fp32 : Arithmetic::fp64};
}

constexpr Work operator+(const Work& a, const Work& b) {
    return {a.bytesRead + b.bytesRead,
            a.bytesWritten + b.bytesWritten,
            a.bytesModified + b.bytesModified,
            a.flops + b.flops,
            std::max(a.problemSize, b.problemSize),
            1,
            0,
            std::max(a.arithmetic, b.arithmetic)};
}

constexpr Work repeated(const Work& work, Index count) {
    return {count * work.bytesRead,
            count * work.bytesWritten,
            count * work.bytesModified,
            count * work.flops,
            count * work.problemSize,
            1,
            0,
            work.arithmetic};
}

constexpr Work workOfLoop(const Work& item, Index count, Index numGates = 0) {
    Work work = repeated(item, count);
    work.iterations = count;
    work.numGates = numGates;
    return work;
}

/// The work of a scan. It also serves for a sort, whose values fit in the cache.
constexpr Work workOfScan(Index count) { return workOfLoop(modifies<Index>(), count); }

/// Scratch memory that an executor's scan and sort may use.
struct Workspace {
    std::byte* data = nullptr;
    std::size_t bytes = 0;
};

/// Divides the executor's scratch memory into one array of each type.
template <typename... Types, typename Executor>
std::tuple<Types*...> scratchArrays(Executor& executor, std::conditional_t<true, Index, Types>... counts) {
    constexpr std::size_t alignment = 256;
    const auto padded = [](std::size_t bytes) { return (bytes + alignment - 1) / alignment * alignment; };
    auto* next = static_cast<std::byte*>(executor.scratch((padded(counts * sizeof(Types)) + ...)));
    return {reinterpret_cast<Types*>(std::exchange(next, next + padded(counts * sizeof(Types))))...};
}

/// Copies results to the host, and returns when they have arrived.
template <typename Executor, typename U>
void fetch(Executor& executor, void* destination, const U* source, Index count) {
    executor.copy(destination, source, count * sizeof(U));
    executor.wait("quest::fetchResult");
}

template <typename Executor, typename U>
U fetchOne(Executor& executor, const U* source) {
    U value{};
    fetch(executor, &value, source, 1);
    return value;
}

/// How many updates take a device a fraction of a second. An update is one Pauli term applied to one amplitude.
inline Index updatesPerPoll(Device device) { return powerOfTwo(costsOf(device).pollBits); }

/// The most terms that one kernel applies to 2^numBits amplitudes. There are always enough to hide the memory traffic.
inline Index maxTermsPerKernel(Device device, int numBits) {
    return std::max<Index>(updatesPerPoll(device) >> numBits, costsOf(device).minTermsPerPoll);
}

/// Keeps a long series of kernels open to interruption.
template <typename Executor>
class InterruptPoll {
public:
    InterruptPoll(Executor& executor, bool isInterruptible) : executor_(executor), isInterruptible_(isInterruptible) {}

    /// Call before each kernel. Throws Interruption if enough work has been launched, and the program wants to stop.
    void beforeLaunching(Index numUpdates) {
        if (numLaunched_ >= updatesPerPoll(Executor::device) && isInterruptible_ && interruptHandler != nullptr) {
            numLaunched_ = 0;
            // Without this wait, the host would queue every kernel on a GPU at once, and then block without polling.
            executor_.wait("quest::pollInterrupt");
            throwIfInterrupted();
        }
        numLaunched_ = std::min(numLaunched_, updatesPerPoll(Executor::device)) + numUpdates;
    }

private:
    Executor& executor_;
    bool isInterruptible_;
    Index numLaunched_ = 0;
};

}  // namespace quest::kernels
