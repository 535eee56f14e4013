/** @file
 * Factorises a unitary on one or two bits into rotations of pairs of rows, which need a quarter less arithmetic.
 *
 * These are Givens rotations with their cosines left out. What that does to each row's scale is owed as a diagonal.
 */
#pragma once

#include <optional>
#include <span>

#include "cpu/tile/pending_diagonals.hpp"

namespace quest::cpu {

struct Factorisation {
    Rotations rotations;
    std::vector<Complex> scales;  ///< Owed by each row of the matrix: a product of one scale for each target.
};

/// `components` are the sets of the matrix's rows that mix only among themselves. Gives nothing unless the columns are
/// orthogonal, and one of the orders of the rows that it tries leaves scales that `pending` can owe.
std::optional<Factorisation> factorise(const Operation& dense, std::span<const Mask> components,
                                       const PendingDiagonals& pending, const TileGeometry& geometry);

}  // namespace quest::cpu
