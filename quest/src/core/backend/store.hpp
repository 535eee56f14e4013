/** @file
 * What a back end provides: one register's amplitudes on one device, and the kernels that change them.
 *
 * A store knows index bits only. Qubits, density matrices and the queue belong to Register.
 * Calls may return before the device has finished, but take effect in order.
 */
#pragma once

#include <vector>

#include "core/base/bit_map.hpp"
#include "core/operations/operation.hpp"
#include "core/runtime/launch.hpp"

namespace quest {

class StateKernels;

struct TileShape {
    int numBits = 0;     ///< At least maxOperationTargets + numLowBits, unless that is the whole store.
    int numLowBits = 0;  ///< The lowest index bits belong to every tile, so that memory moves in whole lines.

    /// A GPU's cluster of blocks holds a tile with more bits. The planner adds the first number to every tile, and up
    /// to the second where that saves a pass.
    int minClusterBits = 0;
    int maxClusterBits = 0;

    int maxBitsToSwapOutside = 0;  ///< The largest tile whose pass can swap bits outside it.

    [[nodiscard]] int usualBits() const { return numBits + minClusterBits; }
    [[nodiscard]] int mostBits() const { return numBits + maxClusterBits; }
};

/// One memory pass: each tile is brought on chip, takes every operation, and is put back.
struct Pass {
    /// The index bits that vary within a tile: from TileShape::numBits to mostBits(), the low bits among them.
    Mask tile = 0;

    /// Each operation has at most maxOperationTargets non-diagonal qubits, all in the tile. Its diagonal qubits may be
    /// anywhere. None is a swap. The list may be empty.
    std::vector<Operation> operations;

    /// Afterwards the amplitude at index j is stored at index destination(j). Tile bits stay in the tile. Others are
    /// displaced only in pairs that swap, if the TileShape allows that and nothing is `occupied`.
    BitMap destination;

    /// Every amplitude that this does not admit is zero, so its tile can be skipped. The bits are outside the tile.
    Controls occupied{};

    /// The same for bits of the tile. A store may then read fewer amplitudes than it writes.
    Controls occupiedInTile{};

    bool isAwaited =
        false;  ///< Whether the device is likely to be idle until it starts, so that it needs a quick plan.
};

/// X on one index bit, where the controls admit the index.
struct Flip {
    int target = 0;
    Controls controls;
};

class Store {
public:
    explicit Store(const StoreSpec& spec) : spec_(spec) {}
    Store(const Store&) = delete;
    Store& operator=(const Store&) = delete;
    virtual ~Store() = default;

    [[nodiscard]] const StoreSpec& spec() const { return spec_; }
    [[nodiscard]] Index numAmps() const { return powerOfTwo(spec_.numBits); }

    /// Interleaved real and imaginary parts, in the device's memory. The address never changes.
    [[nodiscard]] virtual void* data() const = 0;

    /// A store in parts has no data(), and takes no operation with more than maxOperationTargets non-diagonal qubits.
    [[nodiscard]] virtual bool isInParts() const { return false; }

    /// May change with the settings between calls.
    [[nodiscard]] virtual TileShape tileShape() const = 0;

    /// Applies any one operation, touching only the amplitudes that it changes.
    virtual void apply(const Operation& operation) = 0;

    virtual void run(const Pass& pass) = 0;

    /// Moves the amplitude at each index j to pairs(j) in one memory pass. `pairs` is its own inverse.
    virtual void swapBits(const BitMap& pairs) = 0;

    /// Whether tryFlips is worth calling.
    [[nodiscard]] virtual bool takesFlips() const { return false; }

    /// Applies any number of flips, which stand for `numGates` gates, in about three memory passes; or does nothing,
    /// and returns false. It may wait for the device.
    virtual bool tryFlips(const std::vector<Flip>& /*flips*/, Index /*numGates*/) { return false; }

    /// Whether StateKernels::applyButterflies may stand in for passes.
    [[nodiscard]] virtual bool takesButterflies() const { return false; }

    /// Copy between a range of amplitudes and host memory of the same precision, and return when done.
    virtual void upload(Index start, Index count, const void* source) = 0;
    virtual void download(Index start, Index count, void* destination) = 0;

    /// Returns when all earlier work has finished.
    virtual void wait() = 0;

    /// From now on, work is ordered with the program's own as if it ran on the GPU's default stream.
    virtual void orderWithProgram() {}

    /// Initialisations, reductions and the other kernels that are not planned.
    [[nodiscard]] virtual StateKernels& kernels() = 0;

private:
    StoreSpec spec_;
};

/// The memory traffic and arithmetic of an operation that is applied on its own to a whole store.
Work workOf(const Operation& operation, const StoreSpec& store);

/// The memory traffic of bringing every tile on chip and putting it back. The caller adds the arithmetic.
Work workOfMemoryPass(const StoreSpec& store, int numTileBits, Controls occupied = {});

Index numGatesIn(const Pass& pass);

}  // namespace quest
