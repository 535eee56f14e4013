/** @file
 * The built-in workloads: benchmark circuits that the library tunes itself on, and that `quest bench` times.
 */
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/operations/gate_table.hpp"

namespace quest::tuning {

inline constexpr int minWorkloadQubits = 4;

struct WorkloadGate {
    const BuiltinGate* kind;
    std::array<int, 3> qubits;  ///< The controls, and then the targets.
    std::array<double, 3> angles;
};

std::vector<const char*> workloadNames();

/// The seed chooses the angles and the pairs of qubits. Throws InputError for an unknown name or size.
std::vector<WorkloadGate> generateWorkload(std::string_view name, int numQubits, std::uint32_t seed);

/// The same workload, lowered to one operation for each gate.
std::vector<Operation> workloadOperations(std::string_view name, int numQubits, std::uint32_t seed);

}  // namespace quest::tuning
