/** @file
 * What a running program asks of the quantum state.
 */
#pragma once

#include <cmath>

#include "circuit/program.hpp"
#include "core/operations/generators.hpp"

namespace quest::circuit {

struct Exponent {
    double value = 1;
    Node node = 0;

    /// An exponent that depends on a parameter is treated as fractional, even if its present value is an integer.
    [[nodiscard]] bool isWhole() const { return node == 0 && value == std::trunc(value); }
};

struct Event {
    enum class Kind : std::uint8_t {
        gate,
        endOfNoisyGate,  ///< A defined gate that the noise model names has been applied in full.
        measure,
        reset,
        channel,
        preparation,
        snapshot,
        readoutError,   ///< Its inputs are Machine::misreadBits(), and its results are measurements from `measurement`
                        ///< on.
        outcomeNeeded,  ///< The program cannot go on until `measurement` is supplied.
        finished,
    };

    Kind kind = Kind::finished;
    bool isQuiet = false;  ///< Whether this is part of a defined gate that takes noise as a whole.
    Location location = 0;
    int gate = 0;
    int number = 0;       ///< Of a channel, a snapshot or a readout error, in the program's list of those.
    int measurement = 0;  ///< Measurements are numbered from 0 in each shot.

    std::vector<int> qubits{};  ///< The controls that modifiers add, and then the gate's own operands.
    int numControls = 0;
    Mask negativeControls = 0;  ///< Bit k is set if control k must be 0.

    std::vector<double> parameters{};
    std::vector<Exponent> exponents{};   ///< Innermost first. Unless they have nodes, all but the first are fractions.
    const NativeGate* native = nullptr;  ///< If not null, it stands for the gate. The program owns it.
    const Preparation* preparation = nullptr;
    Matrix matrix{};  ///< The matrix of a gate that is not built in.

    // These two are empty unless the machine has a tape.
    std::vector<Node> nodes{};            ///< The tape's node for each parameter.
    std::vector<Generator> generators{};  ///< The generators of `matrix`.
};

/// Raises a gate to a further power; -1 inverts it.
void raise(Event& gate, Exponent exponent);

bool hasTracedExponent(const Event& gate);

/// The gate's last operands, which are not controls.
int numTargetsOf(const Event& gate);

struct Operands {
    Targets targets;
    Controls controls;  ///< Those of modifiers, and those that are built in.
};

Operands operandsOf(const Event& gate, std::span<const int> places);

/// The generators of a gate, as matrices on its targets. There is one for each use of a node of the tape.
std::vector<Generator> generatorsOf(const Event& gate);

/// The operation of a gate event, with declared qubit q at places[q].
Operation lower(const Event& gate, std::span<const int> places);

}  // namespace quest::circuit
