#include "cpu/tile/tile_engine.hpp"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <atomic>

#include "core/backend/backends.hpp"
#include "core/runtime/settings.hpp"
#include "cpu/host/machine.hpp"
#include "cpu/tile/program.hpp"

namespace quest::cpu {

namespace {

/// A buffer in one huge page is contiguous, so it fills the sets of L2 evenly.
constexpr std::size_t hugePageBytes = 2 << 20;
constexpr std::size_t minBytesForHugePage = 128 << 10;

/// Threads claim tiles in about this many batches each.
constexpr Index batchesPerThread = 32;

/// Hands out tiles. Each share starts on its own part of memory, then helps with the others': tiles differ in cost,
/// and threads in speed.
class TileDealer {
public:
    TileDealer(Index numTiles, int numShares)
        : numTiles_(numTiles), batch_(std::max<Index>(1, numTiles / numShares / batchesPerThread)), parts_(numShares) {}

    template <typename Body>
    void forEachTile(Share share, const Body& body) {
        for (int k = 0; k < share.count; k++) {
            const Share part{(share.index + k) % share.count, share.count};
            const Index end = part.end(numTiles_);
            std::atomic<Index>& numClaimed = parts_[part.index].numClaimed;
            for (;;) {
                const Index first = part.begin(numTiles_) + numClaimed.fetch_add(batch_, std::memory_order_relaxed);
                if (first >= end) break;
                for (Index tile = first; tile < std::min(end, first + batch_); tile++) body(tile);
            }
        }
    }

private:
    struct alignas(cacheLineBytes) Part {
        std::atomic<Index> numClaimed = 0;
    };

    Index numTiles_;
    Index batch_;
    std::vector<Part> parts_;
};

/// A tile is read and written in runs of at least this length, which memory serves nearly as fast as one long run.
constexpr Mask bytesPerRun = 256;

/// Threads never shrink a tile below this size, which holds the widest vector's lanes and a gate's targets.
constexpr int minSharedTileBits = 9;

/// log2 of the number of amplitudes that fit in so many bytes, rounded down.
int bitsThatFit(Mask bytes, const StoreSpec& spec) { return highestBit(bytes / bytesPerAmplitude(spec.precision)); }

int automaticTileBits(const StoreSpec& spec, int numThreads) {
    const int cacheBits = bitsThatFit(cacheSizes().level2 / 2, spec);
    if (numThreads == 1) return cacheBits;
    // Unless tiles divide evenly, each thread needs several, so that an extra tile makes little difference.
    const bool isEven = countBits(numThreads) == 1;
    const int sharingBits = highestBit(numThreads) + (isEven ? 0 : 3);
    return std::min(cacheBits, std::max(spec.numBits - sharingBits, minSharedTileBits));
}

}  // namespace

template <typename T>
void TileEngine<T>::run(const Pass& pass, const BitMap& pairs, int numShares) {
    const TileKernels<T> kernels = fitsLanes(pass.tile, kernels_.numLaneBits) ? kernels_ : scalarTileKernels<T>();
    const Program program = compile(pass, chooseGeometry(spec_, kernels.numLaneBits));
    const auto coefficients = hwy::AllocateAligned<T>(program.coefficients.size() + 1);
    if (!coefficients) throw std::bad_alloc();
    std::ranges::copy(program.coefficients, coefficients.get());

    const Index numTiles = powerOfTwo(spec_.numBits - countBits(pass.tile | pass.occupied.mask));
    const Index realsPerTile = 2 * powerOfTwo(countBits(pass.tile));
    const Index realsPerShare = (pairs.isIdentity() ? 1 : 2) * realsPerTile;
    T* buffers = reserveBuffers(numShares * realsPerShare);
    const bool changesFixedTiles = !pass.operations.empty() || !pass.destination.isIdentity();

    TileDealer dealer(numTiles, numShares);
    forEachShare(numShares, [&](Share share) {
        T* buffer = buffers + share.index * realsPerShare;
        const auto fetch = [&](Mask index, T* into) {
            kernels.gather(program, amps_ + index, into);
            kernels.transform(program, coefficients.get(), into, index);
        };
        dealer.forEachTile(share, [&](Index number) {
            const Mask index = insertZeros(number, pass.tile | pass.occupied.mask) | pass.occupied.values;
            const Mask partner = pairs(index);
            if (partner < index || (partner == index && !changesFixedTiles)) return;
            fetch(index, buffer);
            if (partner != index) fetch(partner, buffer + realsPerTile);
            kernels.scatter(program, buffer, amps_ + partner);
            if (partner != index) kernels.scatter(program, buffer + realsPerTile, amps_ + index);
        });
    });
}

template <typename T>
T* TileEngine<T>::reserveBuffers(Index numReals) {
    const std::size_t bytes = numReals * sizeof(T);
    const std::size_t alignment = bytes < minBytesForHugePage ? maxVectorBytes : hugePageBytes;
    std::size_t space = bytes + 2 * alignment;
    if (numReals > numBufferReals_) {
        buffers_ = std::make_unique<HostMemory>(space, HostMemory::Use::whole);
        numBufferReals_ = numReals;
    }
    void* start = buffers_->data();
    return static_cast<T*>(std::align(alignment, bytes, start, space));
}

template class TileEngine<float>;
template class TileEngine<double>;
#if QUEST_FLOAT_PRECISION == 4
template class TileEngine<long double>;
#endif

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
