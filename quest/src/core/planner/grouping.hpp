/** @file
 * One step of planning: which qubits to bring on chip next, and which operations can then run.
 *
 * Operations may overtake each other where they commute. Two commute if, on each qubit that they share, both commute
 * with Z (controls, diagonals) or both commute with X (the targets of NOTs and of X rotations).
 */
#pragma once

#include <random>
#include <span>
#include <vector>

#include "core/operations/operation.hpp"

namespace quest {

/// All that planning needs to know of an operation.
struct Footprint {
    Mask nonDiagonal = 0;     ///< The qubits on which it does not commute with Z.
    Mask nonDiagonalInX = 0;  ///< The qubits on which it does not commute with X.
    int position = 0;         ///< In the caller's list.
    bool isFree = false;      ///< Whether it costs nothing between groups, and so needs no qubit in one.

    bool operator==(const Footprint& other) const = default;

    [[nodiscard]] bool commutesWith(const Footprint& other) const {
        return ((nonDiagonal & other.nonDiagonalInX) | (nonDiagonalInX & other.nonDiagonal)) == 0;
    }

    /// Makes this stand for the other's operations too.
    void add(const Footprint& other) {
        nonDiagonal |= other.nonDiagonal;
        nonDiagonalInX |= other.nonDiagonalInX;
    }

    /// Diagonal and free operations can run almost anywhere, so they count for little.
    [[nodiscard]] int weight() const { return nonDiagonal == 0 || isFree ? 1 : 8 + 8 * countBits(nonDiagonal); }

    /// Whether this is a diagonal on one qubit in `group` and one outside, and can run before the group's operations so
    /// far, whose non-diagonal qubits are `earlier`.
    [[nodiscard]] bool isLeadingPair(Mask group, Mask earlier) const {
        return nonDiagonal == 0 && countBits(nonDiagonalInX & group) == 1 && countBits(nonDiagonalInX) == 2 &&
               (nonDiagonalInX & earlier) == 0;
    }
};

Footprint footprintOf(const Operation& operation, int position);
std::vector<Footprint> footprintsOf(std::span<const Operation> operations);

struct GroupRules {
    Mask universe = 0;  ///< The qubits to choose from, which include every non-diagonal qubit.
    int size = 0;       ///< A group has exactly this many.

    /// A group holds at least `numAnchors` of the `anchors`.
    Mask anchors = 0;
    int numAnchors = 0;

    /// Whether each group's qubits are the anchors of the next group. Otherwise all groups have the same anchors.
    bool doAnchorsFollow = false;

    /// The most diagonal qubits that a group's operations may have outside it. No single operation may have more.
    int maxOutsideQubits = maxIndexBits;

    /// Exempts from that limit the operations for which Footprint::isLeadingPair holds.
    bool areLeadingPairsFree = false;

    /// If this is not 0, the last group may have up to so many qubits, and holds `lastQubits` if it can.
    int maxLastSize = 0;
    Mask lastQubits = 0;

    /// Whether a group may have one qubit less, for two thirds of the cost.
    bool allowsNarrowGroups = false;

    bool operator==(const GroupRules& other) const = default;
};

/// This generator gives the same sequence on every platform, so that all ranks of a job make the same plan.
using PlanRandom = std::minstd_rand;

/// Up to `numAttempts` different promising groups of qubits. At least one lets some operation run.
std::vector<Mask> proposeGroups(std::span<const Footprint> items, const GroupRules& rules, int numAttempts,
                                PlanRandom& random);

/// The indices in `items`, ascending, of the operations to run with `qubits` on chip.
std::vector<int> runnableItems(std::span<const Footprint> items, Mask qubits, const GroupRules& rules);

/// Removes the free operations that wait for no others, and appends their positions.
void takeFreeItems(std::vector<Footprint>& items, std::vector<int>& positions);

/// The qubits of a group that can run all the operations and meets the rules for the last, or 0 if there is none.
Mask lastGroupFor(std::span<const Footprint> items, const GroupRules& rules);

}  // namespace quest
