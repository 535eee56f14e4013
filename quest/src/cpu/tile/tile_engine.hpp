/** @file
 * Shares the tiles of a pass among threads, each with a buffer of its own, and sizes tiles for the caches.
 */
#pragma once

#include <memory>

#include "core/backend/store.hpp"
#include "core/base/host_memory.hpp"
#include "cpu/tile/program.hpp"

namespace quest::cpu {

template <typename T>
class TileEngine {
public:
    TileEngine(const StoreSpec& spec, Amplitude<T>* amps, const TileKernels<T>& kernels)
        : spec_(spec), amps_(amps), kernels_(kernels) {}

    /// Tile j, once transformed, is stored in the place of tile pairs(j). `pairs` is its own inverse, and displaces no
    /// tile bit. If this throws, no amplitude has changed.
    void run(const Pass& pass, const BitMap& pairs, int numShares);

private:
    T* reserveBuffers(Index numReals);

    StoreSpec spec_;
    Amplitude<T>* amps_;
    TileKernels<T> kernels_;
    std::unique_ptr<HostMemory> buffers_;
    Index numBufferReals_ = 0;
};

TileShape chooseTileShape(const StoreSpec& spec, int numThreads);

TileGeometry chooseGeometry(const StoreSpec& spec, int numLaneBits);

/// A tile that `pairs` sends to itself, with the low bits in it if the shape has room for them and their partners.
Mask chooseTileForSwaps(const BitMap& pairs, const StoreSpec& spec, TileShape shape);

}  // namespace quest::cpu
