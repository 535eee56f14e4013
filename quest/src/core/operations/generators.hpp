/** @file
 * How small unitaries change with a number. The generator of U for the number t is the Hermitian G in dU/dt = -i G U.
 */
#pragma once

#include "core/operations/gate_table.hpp"
#include "core/operations/small_matrices.hpp"

namespace quest {

struct Generator {
    std::uint32_t node = 0;  ///< The tape's node for the number t.
    Matrix matrix;
};

/// The generator of a built-in gate for parameter number `which`, as a matrix on the gate's targets.
Matrix generatorOf(const BuiltinGate& gate, std::span<const double> parameters, int which);

/// Turns a unitary's generators into those of its unitaryPower. If the exponent has a node, a generator for it is
/// added.
void raiseGenerators(std::vector<Generator>& generators, const Matrix& unitary, Real exponent,
                     std::uint32_t exponentNode);

}  // namespace quest
