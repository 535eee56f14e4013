/** @file
 * The one table of named gates: those of qelib1.inc and stdgates.inc, with Qiskit's additions and conventions, and
 * Braket's.
 */
#pragma once

#include <span>
#include <string_view>

#include "core/operations/operation.hpp"

namespace quest {

/// Where a gate's name comes from, which decides the files that can use it.
enum class Library : std::uint8_t { language, version3, qiskit, braket };

struct BuiltinGate {
    std::string_view name;
    Library library;
    int numParameters;
    int numControls;  ///< The controls are the gate's first operands.
    int numTargets;

    /// The gate without its controls, on qubits 0 to numTargets - 1.
    Operation (*make)(std::span<const double> parameters);

    [[nodiscard]] int numQubits() const { return numControls + numTargets; }
};

std::span<const BuiltinGate> builtinGates();

/// The position of a gate in the table, or -1. "U" finds OpenQASM 2's gate.
int findBuiltinGate(std::string_view name);

/// The position of OpenQASM 3's `U`, which is OpenQASM 2's times exp(i theta / 2).
int findVersion3U();

/// The names of the gate at a position, its own included: `CX`, `cx` and `cnot` for any of the three.
std::vector<std::string_view> aliasesOf(int position);

}  // namespace quest
