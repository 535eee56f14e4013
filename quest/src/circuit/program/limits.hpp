/** @file
 * The limits that stop a runaway circuit. docs/openqasm.md states them.
 */
#pragma once

#include <cstdint>

namespace quest::circuit {

struct Limits {
    std::int64_t sourceBytes = std::int64_t{2} << 30;  ///< Of a file and all that it includes.
    int includeDepth = 32;
    int includes = 1024;
    int nesting = 200;                    ///< Of blocks, brackets and operators, together.
    int qubits = 4096;                    ///< Declared. Only those that gates act on are simulated.
    std::int64_t variableSize = 1 << 22;  ///< The elements of all live variables, or of one value.
    int callDepth = 1000;
    std::int64_t whileIterations = 1'000'000;  ///< In one shot.
    std::int64_t steps = 100'000'000;          ///< In one shot, beyond one pass over the file.
    std::int64_t recordedGates = 10'000'000;   ///< In a circuit that is differentiated.
};

}  // namespace quest::circuit
