/** @file
 * Writes an operation as a product of pieces, each of which multiplies pairs of amplitudes by one 2x2 matrix.
 */
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/backend/shot_batch.hpp"

namespace quest::gpu::batch {

/// Which indices are paired.
struct Pairing {
    Controls first;  ///< The first index of each pair meets these conditions, and has even parity within `even`.
    Mask even = 0;
    Mask flip = 0;  ///< The qubits in which the second index differs.

    /// The second amplitude is negated, before and after, where the first has odd parity within these qubits. Only a
    /// rotation about X has any.
    Mask signs = 0;

    static Pairing across(int target, Controls controls = {}) { return {controls, bit(target), bit(target), 0}; }

    [[nodiscard]] Mask support() const { return first.mask | even | flip | signs; }

    /// The same with each qubit k replaced by qubits[k].
    [[nodiscard]] Pairing placedOn(std::span<const int> qubits) const;

    bool operator==(const Pairing& other) const {
        return first.mask == other.first.mask && first.values == other.first.values && even == other.even &&
               flip == other.flip && signs == other.signs;
    }
};

/// Row-major.
using PieceMatrix = std::array<std::complex<double>, 4>;
inline constexpr PieceMatrix identityPiece{1, 0, 0, 1};

struct Piece {
    Pairing pairing;
    PieceMatrix matrix = identityPiece;
};

/// A controlled Pauli string as one piece, which is 0 where the controls fail. Without a string or controls, it is the
/// identity across qubit 0.
Piece generatorOf(PauliMasks string, Controls controls);

/// In the order in which they act. The operation need not be unitary, or even have an inverse.
std::vector<Piece> piecesOf(const Operation& operation);

/// A piece whose matrix depends on a fork's branch.
struct BranchPiece {
    Pairing pairing;
    std::vector<PieceMatrix> matrices;
};

/// One list of pieces for all of a fork's branches, each divided by the root of its minProbability unless that is 0. If
/// the fork may read the state, the first piece is across its qubit 0, so that it can scale every amplitude.
std::vector<BranchPiece> piecesOf(const ForkBranches& fork, int width);

}  // namespace quest::gpu::batch
