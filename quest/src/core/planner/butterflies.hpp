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

/// The runs that `isWanted` among `size` positions. A run of several begins and ends where `canEnd` holds, and
/// `canJoin` holds throughout it. Every other position is offered as a run of one.
template <typename CanEnd, typename CanJoin, typename IsWanted>
std::vector<Run> findRuns(Index size, const CanEnd& canEnd, const CanJoin& canJoin, const IsWanted& isWanted) {
    constexpr Index maxGap = 24;  // The most positions in a row that could not end the run.
    std::vector<Run> runs;
    for (Index first = 0; first < size;) {
        Index last = first + 1;
        if (canEnd(first) && canJoin(first))
            for (Index k = last; k < size && k <= last + maxGap && canJoin(k); k++)
                if (canEnd(k)) last = k + 1;
        if (isWanted(Run{first, last})) runs.push_back({first, last});
        first = last;
    }
    return runs;
}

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
