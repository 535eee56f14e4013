/** @file
 * Checks of a register's kind, of two registers against each other, and of values computed from a state.
 */
#pragma once

#include "core/state/amplitudes.hpp"

namespace quest::api {

void checkStateVector(const Register& target);
void checkDensityMatrix(const Register& target);

void checkSameSize(const Register& a, const Register& b);
void checkSameDevice(const Register& a, const Register& b);

/// Registers of one kind must be distributed alike. Otherwise `operand` may be distributed only if `host` is.
void checkDistributedAlike(const Register& host, const Register& operand);

/// A rank must hold all the amplitudes that a dense matrix on this many vector qubits mixes.
void checkFitsOnRank(const Register& target, int numTargets);

/// The registers must agree in size, kind and distribution.
void checkSameShape(const Register& a, const Register& b);

/// The registers must agree in shape, and be on the same device.
void checkSameLayout(const Register& a, const Register& b);

void checkBlock(const Register& density, const state::Block& block);

/// Which qubits a partial trace's list names.
enum class Listed : std::uint8_t { tracedOut, retained };

/// Returns the qubits to trace out, which must be at least one and not all.
Mask checkTrace(const Register& density, const int* qubits, int count, Listed listed);

/// The validation epsilon for what is computed from this state. In single precision it is at least 1e-5.
Real epsilonFor(const Register& source);

/// The real part of a value that must be real, to within 100 times `epsilon`.
Real realPartOf(Complex value, Real epsilon, const char* name);

}  // namespace quest::api
