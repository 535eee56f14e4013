/** @file
 * A benchmark circuit: a flat list of gates, each of which is one call to the C API.
 */
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "quest.h"

namespace bench {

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

struct Circuit {
    int numQubits = 0;
    std::vector<Gate> gates;

    void add(std::string_view name, Qubits qubits, std::array<double, 3> angles = {});
};

/// Throws if there is none of this name.
const GateKind& gateKind(std::string_view name);

std::vector<std::string> workloadNames();

/// Nothing if no workload has this name.
std::optional<Circuit> generateWorkload(std::string_view name, int numQubits, std::uint32_t seed);

/// Reads the OpenQASM 2 that `printQasm` writes: one register, a gate a line, and plain numbers as angles.
Circuit readQasm(const std::string& path);
void printQasm(const Circuit& circuit);

}  // namespace bench
