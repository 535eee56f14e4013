/** @file
 * The reduced density matrix of a state vector.
 *
 * The amplitudes form a matrix A, whose row the kept bits spell, and the result is A A^dagger. A few of A's columns at
 * a time are gathered into a table that stays in the cache. Each item of the loop then adds the products of two of the
 * table's rows with two others, over its own run of columns, to sums that no other item touches.
 */
#pragma once

#include <vector>

#include "core/backend/kernels/transfers.hpp"

namespace quest::kernels {

/// Which 2x2 block of the result, and which run of columns, each item has.
///
/// The result is Hermitian, so about half of its blocks suffice: those at most halfway round from the diagonal. Unlike
/// a triangle, they give every row the same number of items.
struct BlockLayout {
    Index numRows;  ///< Of the result.
    int numRunBits;

    [[nodiscard]] QUEST_HOST_DEVICE Index numBlockRows() const { return (numRows + 1) / 2; }
    [[nodiscard]] Index numItems() const { return (numBlockRows() * (numBlockRows() / 2 + 1)) << numRunBits; }
    [[nodiscard]] QUEST_HOST_DEVICE Index runOf(Index item) const { return item & ((Index{1} << numRunBits) - 1); }
    [[nodiscard]] QUEST_HOST_DEVICE Index offsetOf(Index item) const { return (item >> numRunBits) / numBlockRows(); }

    /// The first of the block's two rows, and of its two columns.
    [[nodiscard]] QUEST_HOST_DEVICE Index rowOf(Index item) const {
        return 2 * ((item >> numRunBits) & (numBlockRows() - 1));
    }
    [[nodiscard]] QUEST_HOST_DEVICE Index columnOf(Index item) const {
        return (rowOf(item) + 2 * offsetOf(item)) & (numRows - 1);
    }
};

struct RowProducts {
    static constexpr KernelInfo info{"quest::rowProducts"};
    static constexpr Index sumsPerItem = 4;

    const Sum* table;  ///< By rows.
    Sum* sums;
    BlockLayout layout;
    Index numColumns;
    bool areRunsInterleaved;  ///< As a GPU wants them. A CPU wants each to be consecutive.
    bool doesAdd;

    [[nodiscard]] Work cost() const {
        return repeated(reads<Sum>(4) + flops(32), numColumns >> layout.numRunBits) + modifies<Sum>(sumsPerItem);
    }

    QUEST_HOST_DEVICE void operator()(Index item) const {
        const Index length = numColumns >> layout.numRunBits;
        const Index stride = areRunsInterleaved ? numColumns / length : 1;
        const Sum* const start = table + layout.runOf(item) * (areRunsInterleaved ? 1 : length);
        const Sum* const left = start + layout.rowOf(item) * numColumns;
        const Sum* const right = start + layout.columnOf(item) * numColumns;
        const Index nextRow = layout.numRows > 1 ? numColumns : 0;
        Sum topLeft{};
        Sum topRight{};
        Sum bottomLeft{};
        Sum bottomRight{};
        for (Index k = 0; k < length * stride; k += stride) {
            const Sum first = conjugate(right[k]);
            const Sum second = conjugate(right[k + nextRow]);
            topLeft = topLeft + left[k] * first;
            topRight = topRight + left[k] * second;
            bottomLeft = bottomLeft + left[k + nextRow] * first;
            bottomRight = bottomRight + left[k + nextRow] * second;
        }
        Sum* const own = sums + sumsPerItem * item;
        own[0] = doesAdd ? own[0] + topLeft : topLeft;
        own[1] = doesAdd ? own[1] + topRight : topRight;
        own[2] = doesAdd ? own[2] + bottomLeft : bottomLeft;
        own[3] = doesAdd ? own[3] + bottomRight : bottomRight;
    }
};

/// Adds up the items' sums, into a row-major matrix that is exactly Hermitian.
std::vector<Complex> matrixOfBlocks(const BlockLayout& layout, const std::vector<Complex>& sums);

/// As StateKernels::reduceToBits.
template <typename Executor, typename T>
std::vector<Complex> reduceToBits(Executor& executor, Amplitude<T>* amps, int numBits, int numTileBits,
                                  const std::vector<int>& kept, bool isInterruptible) {
    constexpr bool isGpu = Executor::device == Device::gpu;
    // A GPU's table fills its second-level cache, and its items all its threads.
    const int numTableBits = numTileBits + (isGpu ? 9 : 0);
    constexpr int minItemBits = isGpu ? 16 : 6;
    // With fewer columns than this, an item would spend its time on its sums.
    constexpr int minLengthBits = 4;

    const int numKept = static_cast<int>(kept.size());
    const int numColumnBits = std::min(std::max(numTableBits - numKept, minLengthBits), numBits - numKept);
    BlockLayout layout{powerOfTwo(numKept), 0};
    layout.numRunBits =
        std::max(0, std::min(minItemBits - bitsToNumber(layout.numItems()), numColumnBits - minLengthBits));

    // An index of the region has a table's columns lowest, then its rows, and then the table's number.
    Region region;
    region.numColumns = powerOfTwo(numColumnBits + numKept);
    Mask traced = lowBits(numBits);
    for (int k = 0; k < numKept; k++) {
        region.routes.add(numColumnBits + k, kept[k]);
        traced &= ~bit(kept[k]);
    }
    const Mask columnBits = depositBits(lowBits(numColumnBits), traced);
    region.routes.addRun(0, columnBits);
    region.routes.addRun(numColumnBits + numKept, traced & ~columnBits);

    const Index numSums = RowProducts::sumsPerItem * layout.numItems();
    const auto [table, sums] = scratchArrays<Sum, Sum>(executor, region.size(), numSums);
    const Slice<T> slice{amps, 0, bit(numBits)};
    InterruptPoll<Executor> poll(executor, isInterruptible);
    for (; region.start < powerOfTwo(numBits); region.start += region.size()) {
        poll.beforeLaunching(region.size() * layout.numRows);
        executor.forEach(region.size(), Gather<T>{slice, region, table});
        executor.forEach(layout.numItems(),
                         RowProducts{table, sums, layout, powerOfTwo(numColumnBits), isGpu, region.start > 0});
    }
    std::vector<Complex> fetched(numSums);
    fetch(executor, fetched.data(), sums, numSums);
    return matrixOfBlocks(layout, fetched);
}

}  // namespace quest::kernels
