/** @file
 * What observers can learn of besides launches: regions, allocations and the marks on a register's two copies.
 */
#pragma once

#include <string>

#include "core/runtime/launch.hpp"

namespace quest {

enum class Space : std::uint8_t { host, device, pinned };

struct Allocation {
    Space space = Space::host;
    const char* label = "";  ///< A string literal.
    const void* address = nullptr;
    std::size_t bytes = 0;
};

/// An observer that also hears these events, once added with addObserver.
class Listener : public Observer {
public:
    virtual void pushRegion(const std::string& name) = 0;

    /// May end a region that began before the listener was added.
    virtual void popRegion() = 0;

    virtual void allocated(const Allocation& /*allocation*/) {}

    /// May name memory from before the listener was added.
    virtual void freeing(const void* /*address*/) noexcept {}

    /// The user has marked the copy at `address`, which is on `side`, as modified; or has brought it up to date.
    virtual void marked(const void* /*address*/, Device /*side*/) {}
    virtual void synced(const void* /*address*/, Device /*side*/) {}
};

namespace events {

/// Regions nest, in one stack for the whole process. Popping an empty stack throws InputError.
void pushRegion(const std::string& name);
void popRegion();

void allocated(const Allocation& allocation);
void freeing(const void* address) noexcept;
void marked(const void* address, Device side);
void synced(const void* address, Device side);

}  // namespace events

/// Tells listeners of some memory for as long as this object lives.
class ObservedAllocation {
public:
    explicit ObservedAllocation(const Allocation& allocation) : address_(allocation.address) {
        events::allocated(allocation);
    }
    ObservedAllocation(const ObservedAllocation&) = delete;
    ObservedAllocation& operator=(const ObservedAllocation&) = delete;
    ~ObservedAllocation() { events::freeing(address_); }

private:
    const void* address_;
};

/// Makes the host spin for this long before each kernel, without waiting for the device.
void setSimulatedLatency(std::int64_t microseconds);

}  // namespace quest
