/** @file
 * The adjoint method: the energy of a list of gates, and its derivatives with respect to the gates' nodes on a tape.
 */
#pragma once

#include <deque>
#include <optional>

#include "circuit/classical/tape.hpp"
#include "simulate/gradients/sequence.hpp"

namespace quest::circuit {

/// Roughly the share of a gradient's time that the forward pass takes.
inline constexpr double forwardShare = 0.2;

struct StatePair {
    explicit StatePair(const RegisterSpec& spec) : ket(spec), bra(spec) {}
    Register ket, bra;
};

/// The registers that successive gate sequences reuse.
class Workspace {
public:
    /// Each register is made when it is first needed.
    explicit Workspace(const RegisterSpec& spec) : spec_(spec) {}

    [[nodiscard]] const RegisterSpec& spec() const { return spec_; }

    /// The total over all the registers so far.
    [[nodiscard]] Traffic traffic() const;

    /// This and `differentiate` start from the prepared state, which is |0> on the other qubits.
    Real energyOf(const GateSequence& sequence);

    /// Also adds the energy's derivatives to the tape.
    Real differentiate(const GateSequence& sequence, Tape& tape);

private:
    RegisterSpec spec_;
    std::optional<Register> lone_;
    std::deque<StatePair> pairs_;  ///< Each pair holds the cone of the pair before. All take under 2.3 registers.
};

}  // namespace quest::circuit
