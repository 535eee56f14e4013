/** @file
 * The adjoint method: the energy of a list of gates, and its derivatives by the nodes that they carry.
 */
#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "circuit/classical/tape.hpp"
#include "circuit/event.hpp"
#include "core/state/register.hpp"

namespace quest::circuit {

struct GateSequence {
    std::span<const Event> gates;
    std::span<const int> places;
    const std::vector<PauliTerm>& observable;  ///< On the register's qubits.

    /// If set, it is told the fraction that is done, and may throw.
    std::function<void(double fraction)> onProgress{};
};

struct StatePair {
    explicit StatePair(const RegisterSpec& spec) : ket(spec), bra(spec) {}
    Register ket, bra;
};

/// The registers of one sweep after another.
class Workspace {
public:
    /// Each is made when first needed.
    explicit Workspace(const RegisterSpec& spec) : spec_(spec) {}

    [[nodiscard]] const RegisterSpec& spec() const { return spec_; }

    /// Of all the registers so far.
    [[nodiscard]] Traffic traffic() const;

    /// Both start from the zero state.
    Real energyOf(const GateSequence& sequence);

    /// Also adds the energy's derivatives to the tape.
    Real differentiate(const GateSequence& sequence, Tape& tape);

private:
    RegisterSpec spec_;
    std::optional<Register> lone_;
    std::deque<StatePair> pairs_;  ///< Each is for the cone of the one before. Together they are under 2.3 registers.
};

}  // namespace quest::circuit
