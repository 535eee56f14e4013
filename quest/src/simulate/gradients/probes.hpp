/** @file
 * Gates' generators as sums of Pauli strings, and how they change when they are carried past other gates.
 *
 * Let the ket be the state just after a gate with generator G. Let the bra be the observable times the final state,
 * with the later gates undone. The energy's derivative is then 2 Im <bra|G|ket>. Undoing an operation U on both states
 * keeps that value if G becomes U^dagger G U. So a generator can be measured wherever it is still a short sum.
 */
#pragma once

#include "circuit/event.hpp"
#include "core/planner/grouping.hpp"

namespace quest::circuit {

/// One Pauli term of a generator. In a list, the terms of one generator are adjacent.
struct Probe {
    PauliMasks string;
    Real weight = 0;
    Node node = 0;
    int generator = 0;  ///< Tells neighbouring generators apart.
    int maxTerms = 0;   ///< The most terms that its generator may grow to.
};

using Probes = std::vector<Probe>;

/// Each control doubles a generator's terms, so more than this many are not multiplied out.
inline constexpr int maxExpandedControls = 3;

/// Two Pauli strings commute if they differ on an even number of the qubits that they share.
inline bool commute(PauliMasks first, PauliMasks second) {
    return !hasOddParity((first.x & second.z) ^ (first.z & second.x));
}

bool dependsOnVariables(const Event& gate);

/// The controls of a gate that depends on variables: those of modifiers, and those that are built in.
Controls controlsOf(const Event& gate, std::span<const int> places);

/// The probes of a gate, for just after it. Controls that are too many to expand are left out, for the caller to apply.
Probes probesOf(const Event& gate, std::span<const int> places);

/// G -> U^dagger G U, for one gate U.
class Conjugation {
public:
    /// U is the gate, or its inverse.
    Conjugation(const Event& gate, std::span<const int> places, bool isInverse);

    /// Returns false if a generator would outgrow its limit, or a string would have X or Y on more than `maxFlips`
    /// qubits. The list must then be discarded.
    bool applyTo(Probes& probes, int maxFlips);

private:
    /// If the operation has more qubits than this, only the strings that plainly commute with it can be carried past.
    static constexpr int maxWidth = 2;

    [[nodiscard]] bool commutesWith(PauliMasks string) const;
    bool appendImage(std::span<const Probe> generator, Probes& result, int maxFlips);
    const std::vector<PauliTerm>& imageOf(PauliMasks string);

    Operation operation_;  ///< Unused if the gate is too wide to be one operation.
    Footprint shape_;
    Matrix inverse_;
    std::vector<std::vector<PauliTerm>> images_;  ///< Of the strings on its qubits, each found when first needed.
};

}  // namespace quest::circuit
