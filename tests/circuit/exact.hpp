/** @file
 * The exact joint distributions of programs and of flat circuits, from a density matrix of the oracle for each history.
 */
#pragma once

#include "circuit/flat_circuit.hpp"
#include "common.hpp"
#include "support/random.hpp"

namespace quest::test {

/// A circuit's program, with the noise model of some JSON rules.
class Bound {
public:
    explicit Bound(Circuit circuit, const std::string& noiseRules = "");
    explicit Bound(const std::string& text, const std::string& noiseRules = "")
        : Bound(OwnedCircuit(text), noiseRules) {}
    Bound(const Bound&) = delete;
    Bound& operator=(const Bound&) = delete;
    ~Bound() = default;

    [[nodiscard]] const circuit::BoundProgram& operator*() const { return bound_; }

private:
    circuit::Program program_;
    circuit::InputValues inputs_;
    circuit::NoiseModel model_;
    circuit::BoundProgram bound_;
};

struct Exact {
    Distribution distribution;               ///< Bit 0 is rightmost, and registers are not separated.
    std::map<std::size_t, double> ruleUses;  ///< The mean for each noise rule of gates.
};

/// Draws every measurement where it stands.
Exact exactResultOf(const circuit::BoundProgram& bound);
Exact exactResultOf(const circuit::FlatCircuit& flat);

/// Whether few enough decisions are remembered at once for the exact result to be quick.
bool hasFewHistories(const circuit::FlatCircuit& flat);

void requireSame(const Distribution& found, const Distribution& expected);

/// The body of an OpenQASM 3 program on `qubit[numQubits] q` and `bit[numQubits] c`, with measurements, resets and
/// conditions. Most of its gates keep basis states.
std::string randomDynamicCircuit(int numQubits, int numStatements, Random& random);

/// JSON rules: none, or Pauli noise, or damping as well, with errors of readout.
std::string randomNoiseRules(Random& random);

}  // namespace quest::test
