#include "cpu/tile/tiling.hpp"

#include <algorithm>

#include "core/backend/backends.hpp"
#include "core/backend/peers.hpp"
#include "core/settings/settings.hpp"

namespace quest::cpu {

namespace {

/// A tile is read and written in runs of at least this length, which memory serves nearly as fast as one long run.
constexpr Mask bytesPerRun = 256;

/// The widest vector's lanes and a gate's targets, so that tiles are not shrunk below what vectors can use.
constexpr int minSharedTileBits = 9;

/// The bits of the most amplitudes that fit.
int bitsThatFit(Mask bytes, const StoreSpec& spec) { return highestBit(bytes / bytesPerAmplitude(spec.precision)); }

int automaticTileBits(const StoreSpec& spec, int numThreads) {
    const int cacheBits = bitsThatFit(cacheSizes().level2 / 2, spec);
    if (numThreads == 1) return cacheBits;
    // Unless tiles divide evenly among the threads, each needs several, so that one more makes little difference.
    const bool isEven = countBits(numThreads) == 1;
    const int sharingBits = highestBit(numThreads) + (isEven ? 0 : 3);
    return std::min(cacheBits, std::max(spec.numBits - sharingBits, minSharedTileBits));
}

}  // namespace

TileShape chooseTileShape(const StoreSpec& spec, int numThreads) {
    const std::int64_t chosen = settings::get(Setting::cpuTileQubits, spec);
    const int numBits =
        std::min(spec.numBits, chosen == automatic ? automaticTileBits(spec, numThreads) : static_cast<int>(chosen));
    const int room = numBits == spec.numBits ? numBits : numBits - maxOperationTargets;
    return {numBits, std::min(bitsThatFit(bytesPerRun, spec), room)};
}

TileShape tileShapeOf(const StoreSpec& spec) { return chooseTileShape(spec, numThreads(spec)); }

TileGeometry chooseGeometry(const StoreSpec& spec, int numLaneBits) {
    // The rest of L1 holds the steps and their coefficients.
    const int numBlockBits = bitsThatFit(cacheSizes().level1 * 2 / 3, spec) - numLaneBits;
    return {spec.numBits, numLaneBits, std::clamp(numBlockBits, maxOperationTargets + 1, maxBlockBits),
            static_cast<int>(bytesPerAmplitude(spec.precision) / 2)};
}

Mask chooseTileForSwaps(const BitMap& pairs, const StoreSpec& spec, TileShape shape) {
    // Two tiles are held at once.
    const int numBits = std::max(shape.numBits - 2, std::min(shape.numBits, 2 * shape.numLowBits));
    Mask tile = 0;
    for (int position = 0; position < spec.numBits; position++) {
        const Mask grown = tile | bit(position) | bit(pairs[position]);
        if (countBits(grown) <= numBits) tile = grown;
    }
    return tile;
}

}  // namespace quest::cpu
