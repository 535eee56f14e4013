/** @file
 * The builder's checks of the numbers that an instruction carries. Each throws CircuitError.
 *
 * The tolerance is that of a typed matrix. Each check takes a time that is linear in the elements, once they are many.
 */
#pragma once

#include <fmt/format.h>

#include <span>

#include "core/base/checks.hpp"
#include "core/base/types.hpp"
#include "io/sources.hpp"

namespace quest::circuit {

template <typename... Args>
[[noreturn, gnu::cold]] void refuseAs(Fault fault, fmt::format_string<Args...> format, Args&&... arguments) {
    throw CircuitError(fault, fmt::vformat(textOfFormat(format), fmt::make_format_args(arguments...)));
}

void checkFinite(std::span<const Complex> elements);

/// `elements` holds one or more row-major matrices of `size` rows.
void checkUnitaries(std::span<const Complex> elements, Index size);
void checkPhases(std::span<const Complex> elements);

/// These two refuse what is not a state, and then remove the rounding from its norm.
void normaliseStateVector(std::span<Complex> amplitudes);
void normaliseDensityMatrix(std::span<Complex> elements, Index size);

/// Refuses a row that is not a probability distribution, and then removes the rounding from its sum.
void normaliseDistributions(std::span<Real> probabilities, Index size);

}  // namespace quest::circuit
