/** @file
 * The users' operands that the functions of this folder take.
 *
 * Those functions validate nothing but precision: the caller has checked kinds, sizes and ranges. They name qubits,
 * see through a register's queue and map, and leave an eager register in order.
 */
#pragma once

#include "core/operations/operation.hpp"

namespace quest {

/// The types `qreal` and `qcomp`.
using NativeReal = std::conditional_t<nativePrecision == Precision::single, float, Real>;
using NativeComplex = std::complex<NativeReal>;

/// A user's array. `device` is its copy in GPU memory, or null if it has none.
struct Elements {
    const NativeComplex* host = nullptr;
    const NativeComplex* device = nullptr;
};

struct PauliTerm {
    PauliMasks string;
    Complex weight{1};
};

/// How each element d of a diagonal is raised before use. An exponent of exactly 1 leaves it alone.
struct Power {
    Complex exponent{1};
    bool isReal = false;  ///< pow(Re d, Re exponent), in place of the principal complex power.
};

/// Where an operator M stands.
enum class Side : std::uint8_t {
    both,   ///< psi -> M psi, or rho -> M rho M^dagger.
    left,   ///< psi -> M psi, or rho -> M rho. The qubits are the vector's, so a superoperator acts this way too.
    right,  ///< rho -> rho M.
};

}  // namespace quest
