/** @file
 * A benchmark circuit: a flat list of gates, each of which is one call to the C API.
 *
 * The command times these, and the library tunes itself on them.
 */
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "quest/include/quest.h"

namespace quest::workloads {

using Qubits = std::array<int, 3>;
using Angles = std::array<qreal, 3>;

struct GateKind {
    std::string_view name;  ///< As in OpenQASM.
    std::size_t numQubits;
    std::size_t numAngles;
    void (*apply)(Qureg qureg, Qubits qubits, Angles angles);
};

struct Gate {
    const GateKind* kind;
    Qubits qubits;
    Angles angles;
};

struct GateList {
    int numQubits = 0;
    std::vector<Gate> gates;

    void add(std::string_view name, Qubits qubits, std::array<double, 3> angles = {});

    /// Unless `errorRate` is 0, both qubits are depolarised after each two-qubit gate.
    void applyTo(Qureg qureg, qreal errorRate = 0) const;
};

std::vector<std::string> workloadNames();

/// Nothing if no workload has this name.
std::optional<GateList> generateWorkload(std::string_view name, int numQubits, std::uint32_t seed);

void printQasm(const GateList& circuit);

}  // namespace quest::workloads
