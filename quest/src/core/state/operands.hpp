/** @file
 * The users' operands that the functions of this folder take.
 *
 * Those functions validate nothing but precision: the caller has checked kinds, sizes and ranges. They name qubits,
 * see through a register's queue and map, and leave an eager register in order.
 */
#pragma once

#include "core/backend/operands.hpp"

namespace quest {

/// A user's array. `device` is its copy in GPU memory, or null if it has none.
struct Elements {
    const NativeComplex* host = nullptr;
    const NativeComplex* device = nullptr;
    bool isDistributed = false;  ///< If so, these are this rank's equal share of a diagonal.
};

/// Where an operator M stands.
enum class Side : std::uint8_t {
    both,   ///< psi -> M psi, or rho -> M rho M^dagger.
    left,   ///< psi -> M psi, or rho -> M rho. The qubits are the vector's, so a superoperator acts this way too.
    right,  ///< rho -> rho M.
};

}  // namespace quest
