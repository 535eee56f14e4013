/** @file
 * Trotter-Suzuki product formulas. The order of the factors is QuEST's, since it fixes the approximation's error.
 */
#pragma once

#include <functional>
#include <span>

#include "core/operations/operation.hpp"

namespace quest::trotter {

struct Formula {
    int order = 1;  ///< 1, or even.
    int numRepetitions = 1;
    bool shufflesTerms = false;  ///< Before each repetition, with the seeded generator.
};

/// Calls `emit` with each factor of an approximation to exp(i angle H), in order of application. `shuffle`
/// puts the terms' numbers in random order.
void expand(std::span<const PauliTerm> hamiltonian, Complex angle, Formula formula, Controls controls,
            const std::function<void(std::span<Index>)>& shuffle, const std::function<void(Operation)>& emit);

struct Jump {
    Real rate = 0;
    std::vector<PauliTerm> terms;
};

/// The generator of the Lindblad equation, on the row and column qubits of a density matrix. No terms are merged.
/// Throws InputError if it would need `maxBytes` or more.
std::vector<PauliTerm> lindbladian(std::span<const PauliTerm> hamiltonian, std::span<const Jump> jumps, int numQubits,
                                   std::size_t maxBytes);

}  // namespace quest::trotter
