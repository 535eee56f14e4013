/** @file
 * Gives a kernel's attributes to Caliper, whose Kokkos hooks have no way to take them.
 */
#pragma once

#include <vector>

#include "core/runtime/launch.hpp"
#include "profiling/kokkos_abi.hpp"

namespace quest {

/// Does nothing unless the library exports Caliper's C API.
class Caliper {
public:
    explicit Caliper(void* library) : library_(library) {}

    /// Call before Caliper starts measuring.
    void createAttributes();

    /// Call before the kernel's region opens.
    void describe(const Launch& launch) const;

private:
    void* library_;
    kokkos::Symbol<std::uint64_t(const char* name, int type, int flags)> create_{library_, "cali_create_attribute"};
    kokkos::Symbol<void(std::uint64_t, double)> setNumber_{library_, "cali_set_double"};
    kokkos::Symbol<void(std::uint64_t, const char*)> setText_{library_, "cali_set_string"};
    std::vector<std::uint64_t> ids_;
};

}  // namespace quest
