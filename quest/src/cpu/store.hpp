/** @file
 * A register's amplitudes in the host's memory.
 */
#pragma once

#include <memory>

#include "core/backend/store.hpp"
#include "cpu/kernel_set.hpp"

namespace quest::cpu {

/// As makeView, with the given kernels rather than the machine's best. T is the real type of `spec`.
template <typename T>
std::unique_ptr<Store> makeStoreWith(const StoreSpec& spec, const KernelSet<T>& kernels, void* data = nullptr);

}  // namespace quest::cpu
