/** @file
 * Builds gates on any qubits, for the gate table and QuEST's functions. Rotations are exp(-i angle P / 2), and global
 * phases are kept.
 */
#pragma once

#include <numbers>
#include <span>

#include "core/operations/operation.hpp"

namespace quest::gates {

/// What the S and T gates multiply |1> by.
inline constexpr Complex factorOfS{0, 1};
inline constexpr Complex factorOfT{std::numbers::sqrt2_v<Real> / 2, std::numbers::sqrt2_v<Real> / 2};

Operation hadamard(int target, Controls controls = {});
Operation sqrtSwap(int first, int second, Controls controls = {});

/// Multiplies by `factor` where the controls hold: Z, S, T, and phase flips and shifts on any number of qubits.
Operation phase(Complex factor, Controls controls);

Operation pauliString(PauliMasks string, Controls controls = {});
Operation pauliRotation(PauliMasks string, Real angle, Controls controls = {});

/// Not unitary unless the angle is real.
Operation pauliRotation(PauliMasks string, Complex angle, Controls controls = {});

/// The axis is normalised here.
Operation axisRotation(int target, Real angle, std::array<Real, 3> axis, Controls controls = {});

}  // namespace quest::gates

namespace quest {

/// A projector on one or more qubits, as diagonal operations. Together they multiply by `factor` where the outcome
/// holds, and by 0 elsewhere.
std::vector<Operation> projector(Controls outcome, Real factor = 1);

/// The quantum Fourier transform, in which targets[k] is bit k of the transformed number. The final reversal is made of
/// swaps, which move no data.
std::vector<Operation> fourierTransform(std::span<const int> targets, bool inverse);

}  // namespace quest
