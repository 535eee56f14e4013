#include "core/backend/part_device.hpp"

#include "core/backend/state_kernels.hpp"

namespace quest {

void PartDevice::swap(const StoreSpec& part, void* own, void* other) {
    const Domain all = Domain::of(part.numBits);
    view(Channel::swaps, part, own)->kernels().swapWith({all, 0, all.size()}, other, 0);
}

}  // namespace quest
