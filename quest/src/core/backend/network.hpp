/** @file
 * The entry points of comm/, which alone knows MPI. Other code uses them through ranks.hpp and shard.hpp.
 *
 * A failure of MPI throws DeviceError.
 */
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "core/backend/state_kernels.hpp"
#include "core/backend/store.hpp"

namespace quest::comm {

struct World {
    bool isActive = false;
    int rank = 0;
    int numRanks = 1;
    int rankOnNode = 0;
    int numRanksOnNode = 1;
    int node = 0;  ///< The lowest rank that shares this one's memory.

    /// Whether MPI takes addresses in a GPU's memory, if the MPI library reports that.
    std::optional<bool> isGpuAware;
};

/// Before `start` and after `stop`, the world is one inactive rank.
const World& world();

/// Whether anybody in this process has initialised MPI, and nobody has finalised it.
bool isMpiRunning();

/// Joins a duplicate of the MPI_Comm at `communicator`, or of the whole job if that is null. `onEarlyEnd` runs if
/// the program finalises MPI before the library has left.
void start(bool userOwnsMpi, const void* communicator, void (*onEarlyEnd)());

/// For a forked child, which is not a rank and must not call MPI.
void disown() noexcept;

/// Leaves the communicator. MPI keeps running, so that a refused start can be tried again.
void leave() noexcept;

/// Leaves the communicator, and finalises MPI if `start` initialised it.
void stop();

/// Whether `start` has initialised MPI.
bool ownsMpi();

/// For a process that is about to exit with an error: whether all ranks reach the same point within a few seconds.
bool areAllFailing() noexcept;

/// Ends every process of the job.
[[noreturn]] void abortJob() noexcept;

/// `all` gets `bytes` from each rank. `advice`, unless null, is printed after a minute's wait.
void allGather(const void* own, void* all, std::size_t bytes, const char* advice);

// These are as in core/backend/ranks.hpp, but trust the ranks to be in step.
void sum(Real* values, Index count);
void merge(void* data, std::size_t bytes);
void broadcast(void* data, std::size_t bytes, int source);

/// Two ranks exchange the amplitudes of equally large parts of their stores, in ascending order.
struct Exchange {
    int partner = 0;
    Domain own;
    Domain partners;
};

/// Moves a store's amplitudes between ranks. Making, using and destroying a link are collective.
class Link {
public:
    Link() = default;
    Link(const Link&) = delete;
    Link& operator=(const Link&) = delete;
    virtual ~Link() = default;

    /// Works in place. Partners list their exchange at the same position, and a rank skips an exchange with itself.
    virtual void exchange(std::span<const Exchange> exchanges) = 0;
};

std::unique_ptr<Link> makeLink(Store& store);

}  // namespace quest::comm
