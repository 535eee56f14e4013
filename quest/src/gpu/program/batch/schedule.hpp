/** @file
 * Orders a batch's butterflies into passes, and a pass's into stages. A tile, or a lane's share of it, is a coset of
 * the span of some flips, so a butterfly takes up one dimension however many qubits it acts on.
 */
#pragma once

#include <span>

#include "gpu/program/batch/lowering.hpp"

namespace quest::gpu::batch {

/// The lowest bits of an address span a cache line, and belong to every tile.
inline constexpr int numLineBits = 3;

inline constexpr int maxButterfliesPerPass = 96;

struct ScheduledPass {
    std::vector<int> butterflies;
    Basis tile;  ///< It has at most the wanted size. Those of all passes begin with the same numLineBits vectors.
};

/// `line` has those vectors. If the whole state is one tile, butterflies keep their order.
std::vector<ScheduledPass> schedulePasses(std::span<const LoweredButterfly> butterflies, const Basis& line,
                                          int numTileBits, bool isTiled, int capacity);

struct ScheduledStage {
    std::vector<int> butterflies;
    Basis axes;  ///< At most numAxes. Each butterfly's flip is one of them, or 0.

    /// For each axis, the selector of its matrices, without `always`. No other axis changes it.
    std::array<Predicate, numAxes> orientations{};
};

std::vector<ScheduledStage> scheduleStages(std::span<const LoweredButterfly> butterflies, std::span<const int> ofPass);

}  // namespace quest::gpu::batch
