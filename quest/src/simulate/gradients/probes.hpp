/** @file
 * Gates' generators as sums of Pauli strings, and how they change when they are carried past other gates.
 *
 * With the ket just after a gate, and the bra the observable times the final state, brought back to the same place, the
 * energy's derivative is 2 Im <bra|G|ket>. Undoing an operation U on both leaves that the same if G becomes
 * U^dagger G U. So a generator can be measured wherever it is still a short sum.
 */
#pragma once

#include "circuit/event.hpp"
#include "core/planner/grouping.hpp"

namespace quest::circuit {

/// One term of a generator. In a list, those of one generator are neighbours.
struct Probe {
    PauliMasks string;
    Real weight = 0;
    Node node = 0;
    int generator = 0;  ///< Tells neighbouring generators apart.
    int maxTerms = 0;   ///< The most that its generator may grow to.
};

using Probes = std::vector<Probe>;

/// Each control doubles a generator's terms, so more than this many are not multiplied out.
inline constexpr int maxExpandedControls = 3;

/// The probes of a gate, for just after it. Controls that are too many to expand are left out, for the caller to apply.
Probes probesOf(const Event& gate, std::span<const int> places);

/// G -> U^dagger G U, for one operation U.
class Conjugation {
public:
    explicit Conjugation(Operation operation) : operation_(std::move(operation)), shape_(footprintOf(operation_, 0)) {}

    /// Returns false, and leaves the list spoilt, if a generator would outgrow its limit or a string would flip more
    /// than `maxFlips` qubits.
    bool applyTo(Probes& probes, int maxFlips);

private:
    /// On more qubits than this, only the strings that plainly commute get past.
    static constexpr int maxWidth = 2;

    [[nodiscard]] bool commutesWith(PauliMasks string) const {
        return ((string.x & shape_.nonDiagonalInX) | (string.z & shape_.nonDiagonal)) == 0;
    }
    bool appendImage(std::span<const Probe> generator, Probes& result, int maxFlips);
    const std::vector<PauliTerm>& imageOf(PauliMasks string);

    Operation operation_;
    Footprint shape_;
    Matrix inverse_;
    std::vector<std::vector<PauliTerm>> images_;  ///< Of the strings on its qubits, each found when first needed.
};

}  // namespace quest::circuit
