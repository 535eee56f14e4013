/** @file
 * Phases on one or two qubits that wait to be applied together.
 *
 * Each is written as factors that apply always, where one qubit is 1, and where two are. All the factors that involve
 * one qubit then cost a single multiplication of half the amplitudes, however many gates they came from.
 */
#pragma once

#include <array>
#include <vector>

#include "core/operations/operation.hpp"

namespace quest::gpu {

/// A product of factors: `constant`, and ofQubit[q] for each q of `qubits` that is 1.
struct PhaseProduct {
    Complex constant = 1;
    Mask qubits = 0;
    std::array<Complex, maxIndexBits> ofQubit;

    void multiply(int qubit, Complex factor) {
        ofQubit[qubit] = hasBit(qubits, qubit) ? ofQubit[qubit] * factor : factor;
        qubits |= bit(qubit);
    }

    [[nodiscard]] bool isOne() const { return qubits == 0 && constant == Complex(1); }
};

class PendingPhases {
public:
    /// Takes an operation that moves nothing, unless it is too wide or its factors would not be of size 1.
    bool absorb(const Operation& operation);

    /// The qubits that have factors shared with another, and those that have any.
    [[nodiscard]] Mask pairedQubits() const;
    [[nodiscard]] Mask qubits() const { return unpaired_.qubits | pairedQubits(); }

    /// Removes the factors that involve `hub`. Their product applies where it is 1.
    PhaseProduct takeFactorsOn(int hub);

    /// Removes the factors that involve fewer than two qubits.
    PhaseProduct takeUnpaired();

private:
    struct Pair {
        Mask qubits;
        Complex factor;
    };

    PhaseProduct unpaired_;
    std::vector<Pair> pairs_;
};

}  // namespace quest::gpu
