/** @file
 * Runs rotations about long Pauli strings in shared passes.
 *
 * An operation that mixes each amplitude with at most one other is a butterfly, and the XOR of the two indices is its
 * flip. A tile here is the span of some flips and not a set of qubits, so each takes up one bit, whatever its weight.
 */
#pragma once

#include <span>

#include "core/planner/passes.hpp"

namespace quest {

/// Positions in a list of operations; `last` is one past the end.
struct Run {
    Index first, last;
};

/// The runs that are faster as butterflies than in ordinary passes. They hold every wide operation.
std::vector<Run> findButterflyRuns(std::span<const Operation> operations, const Store& store);

/// Applies one of those runs, and moves no qubit.
void runAsButterflies(std::vector<Operation> run, Store& store, FlushState& flush);

/// A butterfly for both a ket and a bra, or a Pauli term G that adds Im <bra|G|ket> to a numbered overlap.
struct PairStep {
    static constexpr Index none = -1;

    Operation operation;
    Index overlap = none;
};

bool suitsButterflyPairs(const Store& store);

/// Takes two stores of one kind through the steps, and returns the overlaps. The bra must be idle.
std::vector<Real> runOnPair(Store& bra, std::span<const PairStep> steps, Store& ket);

}  // namespace quest
