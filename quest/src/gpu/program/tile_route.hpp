/** @file
 * Follows a tile through one launch: into the shared memory of a cluster, through exchanges, and out again.
 *
 * X and CX gates move no data, so a stage's slots are in general not bits of the address but flips: the XOR of the two
 * addresses that a gate mixes. A block can run a stage if its share is closed under the stage's flips. An exchange
 * comes before the first stage for which it is not.
 */
#pragma once

#include <algorithm>
#include <span>

#include "core/backend/store.hpp"
#include "gpu/program/swizzle.hpp"
#include "gpu/program/tile_layout.hpp"

namespace quest::gpu {

struct TileGeometry {
    int numStoreBits = 0;
    Mask tile = 0;
    int numShareBits = 0;
    std::size_t bytesPerAmplitude = 0;

    [[nodiscard]] int numClusterBits() const { return countBits(tile) - numShareBits; }

    /// The lowest bits of the tile, which every share holds so that memory moves in whole lines.
    [[nodiscard]] int numLowBits() const;

    /// An address within the tile is the tile's bits of an index, as it was loaded.
    [[nodiscard]] Address addressOf(Mask index) const { return static_cast<Address>(extractBits(index, tile)); }
    [[nodiscard]] Mask indexOf(Address address) const { return depositBits(address, tile); }
};

/// How a tile is stored: the amplitude for index j after the gates of `frame` goes to destination(j).
struct TileEnding {
    const BitMap& destination;
    const Frame<Mask>& frame;
};

/// A stage's flips, as addresses. Unused entries are 0.
using StageFlips = std::array<Address, numSlots>;

struct TileRoute {
    TileLayout layout;
    std::vector<ShareExchange> exchanges;
    std::vector<Swizzle> swizzles;  ///< One for each run of stages.
    int numStages = 0;
};

/// Takes as many of the stages as the limits allow. If that is not all, the tile is stored where it came from.
TileRoute routeTile(const TileGeometry& geometry, std::span<const StageFlips> stages, const TileEnding& ending,
                    int maxStages, int maxExchanges);

/// Spreads stages over as many launches as they need. `encode` takes a stage's number and its swizzle.
template <typename Stage, typename Encode>
std::vector<TileProgram<Stage>> makePrograms(const Pass& pass, const TileGeometry& geometry,
                                             std::span<const StageFlips> stages, const Frame<Mask>& lastFrame,
                                             const Encode& encode) {
    using Program = TileProgram<Stage>;
    std::vector<Program> programs;
    std::size_t next = 0;
    do {
        const TileRoute route = routeTile(geometry, stages.subspan(next), {pass.destination, lastFrame},
                                          Program::maxStages, Program::maxExchanges);
        Program& program = programs.emplace_back();
        program.layout = route.layout;
        program.layout.skipUnless(pass.occupied);
        if (next == 0) program.layout.loadedOnlyIf = pass.occupiedInTile;
        program.numStages = route.numStages;
        program.numExchanges = static_cast<int>(route.exchanges.size());
        std::ranges::copy(route.exchanges, program.exchanges);
        for (int run = 0, k = 0; run <= program.numExchanges; run++)
            for (; k < program.endOfRun(run); k++) program.stages[k] = encode(next++, route.swizzles[run]);
    } while (next < stages.size());
    return programs;
}

}  // namespace quest::gpu
