/** @file
 * The adjoint method: the energy of a list of gates, and its derivatives by the nodes that they carry.
 */
#pragma once

#include <functional>

#include "circuit/classical/tape.hpp"
#include "circuit/execution/event.hpp"
#include "core/registers/register.hpp"

namespace quest::circuit {

struct Sweep {
    std::span<const Event> gates;
    std::span<const int> places;
    const std::vector<PauliTerm>& observable;  ///< On the register's qubits.

    /// If set, it is told the fraction that is done, and may throw.
    std::function<void(double fraction)> onProgress{};
};

/// Both start from the zero state, and leave the registers undefined.
Real energyOf(const Sweep& sweep, Register& state);

/// Adds the energy's derivatives to the tape.
Real differentiate(const Sweep& sweep, Register& ket, Register& bra, Tape& tape);

}  // namespace quest::circuit
