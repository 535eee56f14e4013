/** @file
 * Which qubits are in a basis state, and in which. Everything that follows a circuit's instructions keeps this here.
 */
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "circuit/channel.hpp"
#include "circuit/classical/bit_logic.hpp"

namespace quest::circuit {

/// A value is `never` for |0>, `always` for |1>, or else a formula of outcomes that are not yet drawn.
class BasisTracker {
public:
    explicit BasisTracker(Index numQubits = 0, bool startsAtZero = true)
        : values_(numQubits, startsAtZero ? never : unknown) {}

    /// The new qubit is at |0>.
    void addQubit() { values_.push_back(never); }

    /// In these three, -1 stands for a qubit that is not simulated, and so stays at |0>.
    [[nodiscard]] bool isKnown(int qubit) const { return valueOf(qubit) != unknown; }
    [[nodiscard]] bool isZero(int qubit) const { return valueOf(qubit) == never; }
    [[nodiscard]] Literal valueOf(int qubit) const { return qubit < 0 ? never : values_[qubit]; }

    [[nodiscard]] bool areKnown(std::span<const int> qubits) const {
        return std::ranges::all_of(qubits, [this](int qubit) { return isKnown(qubit); });
    }

    [[nodiscard]] bool areZero(std::span<const int> qubits) const {
        return std::ranges::all_of(qubits, [this](int qubit) { return isZero(qubit); });
    }

    /// For each qubit, whether it may be in any state but |0>.
    [[nodiscard]] std::vector<bool> disturbed() const {
        std::vector<bool> flags;
        flags.reserve(values_.size());
        for (const Literal value : values_) flags.push_back(value != never);
        return flags;
    }

    /// Whether a channel would leave the state as it is.
    [[nodiscard]] bool ignores(const Channel& channel, std::span<const int> qubits) const {
        return (channel.branches.empty() && channel.errors.empty()) || (channel.keepsZero && areZero(qubits));
    }

    /// Whether an operand is sure to be at |0> after a channel.
    [[nodiscard]] bool staysZero(const Channel& channel, std::span<const int> qubits, int operand) const {
        return !channel.mayFlip[operand] && isZero(qubits[operand]);
    }

    void set(int qubit, Literal value) { values_[qubit] = value; }
    void exchange(int first, int second) { std::swap(values_[first], values_[second]); }
    void forget(int qubit) { values_[qubit] = unknown; }

    void forget(std::span<const int> qubits) {
        for (const int qubit : qubits) forget(qubit);
    }

    void forgetEach(Mask qubits) {
        for (const int qubit : BitsOf(qubits)) forget(qubit);
    }

private:
    static constexpr Literal unknown = -1;

    std::vector<Literal> values_;
};

}  // namespace quest::circuit
