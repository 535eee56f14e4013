#include "gpu/program/swizzle.hpp"

#include "core/runtime/settings.hpp"

namespace quest::gpu {

namespace {

constexpr std::size_t bytesAcrossBanks = 128;

/// Cycles through the non-zero patterns of bank bits, starting with those that have one bit set.
unsigned bankPattern(int number, int numBankBits) {
    number %= (1 << numBankBits) - 1;
    if (number < numBankBits) return 1U << number;
    unsigned pattern = 2;
    for (int skipped = numBankBits; skipped <= number;) skipped += countBits(++pattern) > 1 ? 1 : 0;
    return pattern;
}

}  // namespace

Swizzle::Swizzle(int numStoreBits, Mask tile, const BitMap& destination, std::size_t bytesPerElement)
    : numStoreBits_(numStoreBits),
      tile_(tile),
      source_(destination.inverse()),
      numBankBits_(std::min(highestBit(bytesAcrossBanks / bytesPerElement), countBits(tile))) {
    int tileBit = 0;
    for (const int position : BitsOf(tile)) {
        offsets_[position] = (1U << tileBit) | bankPattern(tileBit, numBankBits_);
        tileBit++;
    }
    // Storing reads along the bits that become the lowest, so those need independent patterns too.
    const Mask lowest = topUp(0, tile, numBankBits_);
    Mask settled = source_(lowest) & lowest;
    for (const int position : BitsOf(source_(lowest) & ~lowest)) {
        settled |= bit(position);
        for (int k = 0; !spreadsOverBanks(settled); k++)
            offsets_[position] = (offsets_[position] & ~lowBits(numBankBits_)) | (1U << k);
    }
}

Swizzle Swizzle::inBasis(const ParityBasis& basis) const {
    Swizzle result = *this;
    for (const int coordinate : BitsOf(tile_))
        result.offsets_[coordinate] = offsetOfIndex(basis.indexOf(bit(coordinate)));
    return result;
}

std::uint16_t Swizzle::offsetOfIndex(Mask index) const {
    std::uint16_t offset = 0;
    for (const int position : BitsOf(index)) offset ^= offsets_[position];
    return offset;
}

bool Swizzle::spreadsOverBanks(Mask positions) const {
    Mask banksUsed = bit(0);
    for (const int position : BitsOf(positions)) {
        const int pattern = static_cast<int>(offsets_[position] & lowBits(numBankBits_));
        if (hasBit(banksUsed, pattern)) return false;
        for (const int bank : BitsOf(banksUsed)) banksUsed |= bit(bank ^ pattern);
    }
    return true;
}

std::vector<int> Swizzle::orderForThreads(Mask positions) const {
    Mask leading = 0;
    for (const int position : BitsOf(positions))
        if (spreadsOverBanks(leading | bit(position))) leading |= bit(position);
    std::vector<int> order;
    for (const Mask part : {leading, positions & ~leading})
        for (const int position : BitsOf(part)) order.push_back(position);
    return order;
}

TileLayout Swizzle::layoutFor(const BitMap& source) const {
    TileLayout layout;
    layout.bits = tile_;
    layout.numBits = countBits(tile_);
    layout.numTiles = powerOfTwo(numStoreBits_ - layout.numBits);
    layout.isCopiedPlainly = settings::get(Setting::gpuStages) == static_cast<std::int64_t>(GpuStages::portable);
    const int numBatchBits = layout.numBits - TileLayout::batchBits;
    int tileBit = 0;
    for (const int position : BitsOf(tile_)) {
        const TileSpot spot{bit(position), offsets_[position], offsets_[source[position]]};
        if (tileBit < numBatchBits) {
            layout.ofBatchBit[tileBit] = spot;
        } else {
            const int half = 1 << (tileBit - numBatchBits);
            for (int k = 0; k < half; k++) layout.inBatch[half + k] = layout.inBatch[k] ^ spot;
        }
        tileBit++;
    }
    return layout;
}

}  // namespace quest::gpu
