/** @file
 * Which of a register's two copies is the newer, as in Kokkos's DualView.
 *
 * The library works on the device's copy. A CPU register's two are one memory, but are marked alike, so that a program
 * meets the same errors on every machine.
 */
#pragma once

#include "core/base/errors.hpp"
#include "core/base/types.hpp"

namespace quest {

class Marks {
public:
    [[nodiscard]] bool isNewer(Device side) const { return isMarked_ && side_ == side; }

    /// Throws InputError if the other side is marked.
    void modify(Device side) {
        if (isMarked_ && side_ != side) refuse();
        isMarked_ = true;
        side_ = side;
    }

    void clear() { isMarked_ = false; }

private:
    [[noreturn]] void refuse() const {
        throw InputError(side_ == Device::cpu
                             ? "The register's CPU copy is marked as modified, so its GPU copy cannot be changed too. "
                               "Call syncQuregToGpuIfNeeded first."
                             : "The register's GPU copy has been modified, so its CPU copy cannot be marked too. Call "
                               "syncQuregFromGpuIfNeeded before writing to cpuAmps.");
    }

    bool isMarked_ = false;
    Device side_ = Device::cpu;
};

}  // namespace quest
