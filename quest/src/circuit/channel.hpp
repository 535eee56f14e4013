/** @file
 * A channel, prepared for both density matrices and trajectories.
 *
 * A trajectory takes Kraus operator K with probability <K^dagger K>. Whatever the state, that is at least the
 * operator's `minProbability`, so most draws need not read the state. For a mixture of unitaries, none need to.
 */
#pragma once

#include <string_view>

#include "core/base/fingerprint.hpp"
#include "core/operations/channels.hpp"
#include "core/operations/operation.hpp"
#include "core/operations/small_matrices.hpp"

namespace quest::circuit {

/// The widest channel whose superoperator is one operation. The rules of a noise model are no wider.
inline constexpr int maxNarrowChannelWidth = channels::maxTargets;

/// Checking one operator of this width takes about a second.
inline constexpr int maxKrausWidth = 10;

struct Channel {
    enum class Kind : std::uint8_t {
        kraus,          ///< One of `branches` acts.
        pauli,          ///< At most one of `errors` acts.
        pauliLindblad,  ///< Each of `errors` acts or not, whatever the others do.
    };

    struct Branch {
        Matrix kraus;
        Real minProbability = 0;
        bool isIdle = false;  ///< Whether kraus / sqrt(minProbability) is the identity.

        // A narrow channel has the first two, and a wide one the third.
        Operation scaledOperation{};           ///< kraus / sqrt(minProbability).
        std::vector<PauliTerm> effectTerms{};  ///< kraus^dagger kraus.
        Matrix effect{};
    };

    /// A Pauli string other than the identity.
    struct PauliError {
        struct Factor {
            int operand = 0;  ///< Which of the channel's qubits.
            int code = 0;     ///< As in core/operations/paulis.hpp.
        };

        std::vector<Factor> factors;
        Real probability = 0;

        /// The string on a register, with operand k at places[k]. A place of -1 is at |0>, where only Z may act.
        [[nodiscard]] PauliMasks placedOn(std::span<const int> places) const;
    };

    Kind kind = Kind::kraus;
    int width = 1;
    std::vector<Branch> branches;  ///< Those of larger minProbability come first.
    std::vector<PauliError> errors;

    /// For Kind::kraus, each branch's minProbability, and then the probability that the state must be read. For
    /// Kind::pauli, the probability of no error, and then each error's.
    std::vector<Real> minProbabilities;

    Real expectedErrors = 0;    ///< How often, in one use, a trajectory leaves the likeliest branch.
    bool keepsZero = false;     ///< Whether the channel leaves its qubits alone when they are all |0>.
    std::vector<bool> mayFlip;  ///< For each operand, whether the channel could take it out of |0>.

    /// Of a narrow Kraus or Pauli channel. Its row qubits are numbered from 0, and its column qubits from `width`.
    Operation superoperator;

    /// The same as a matrix, for a wide Kraus channel where that is faster than its operators one by one.
    Matrix wideSuperoperator;

    [[nodiscard]] bool isNarrow() const { return width <= maxNarrowChannelWidth; }

    /// How many copies of a density matrix it takes to apply the channel to it.
    [[nodiscard]] int numScratchCopies() const;

    void addTo(Fingerprint& print) const;

    /// The matrices must be of one size. Throws InputError unless they preserve the trace.
    static Channel ofKraus(const std::vector<Matrix>& operators);

    /// A narrow Kraus channel that applies each string, on qubits from 0, with its weight as probability; and otherwise
    /// nothing.
    static Channel ofPaulis(int width, std::span<const PauliTerm> errors);

    /// These two take `width` letters of IXYZ for each number, as builder.h describes, and no number is negative. The
    /// first throws InputError if the probabilities add up to over 1.
    static Channel ofPauliProbabilities(int width, std::string_view letters, std::span<const double> probabilities);
    static Channel ofPauliRates(int width, std::string_view letters, std::span<const double> rates);
};

/// The channel that takes one qubit to |0>.
const Channel& resetChannel();

}  // namespace quest::circuit
