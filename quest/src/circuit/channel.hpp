/** @file
 * A channel on one or two qubits, prepared for both density matrices and trajectories.
 *
 * A trajectory takes Kraus operator K with probability <K^dagger K>. Whatever the state, that is at least the
 * operator's `minProbability`, so most draws need not read the state. For a mixture of unitaries, none need to.
 */
#pragma once

#include "core/operations/channels.hpp"
#include "core/operations/operation.hpp"
#include "core/operations/small_matrices.hpp"

namespace quest::circuit {

inline constexpr int maxChannelWidth = channels::maxTargets;

struct Channel {
    struct Branch {
        Matrix kraus;
        Real minProbability = 0;
        Operation scaledOperation{};      ///< kraus / sqrt(minProbability).
        bool isIdle = false;              ///< Whether scaledOperation is the identity.
        std::vector<PauliTerm> effect{};  ///< kraus^dagger kraus.
    };

    int width = 1;
    std::vector<Branch> branches;  ///< Those of larger minProbability come first.

    /// Each branch's minProbability, and then the probability that the state must be read.
    std::vector<Real> minProbabilities;

    /// Its row qubits are numbered from 0, and its column qubits from `width`.
    Operation superoperator;

    /// The matrices must be of one size. Throws InputError unless they preserve the trace.
    static Channel ofKraus(const std::vector<Matrix>& operators);

    /// Applies each string, on qubits from 0, with its weight as probability; and otherwise nothing.
    static Channel ofPaulis(int width, std::span<const PauliTerm> errors);
};

}  // namespace quest::circuit
