/** @file
 * Applies a dense matrix of many targets in place.
 *
 * The amplitudes that the controls admit form a table, with a row for each value of the targets and a column for each
 * value of the other bits, and the matrix multiplies it from the left. If two columns fit in a tile, tiles are brought
 * on chip and multiplied there. Otherwise columns are copied to scratch memory, a batch at a time.
 */
#pragma once

#include <algorithm>
#include <vector>

#include "core/backend/kernels/transfers.hpp"

namespace quest::kernels {

/// A user's matrix as it is to be applied.
struct MatrixView {
    explicit MatrixView(const WideMatrix& matrix);

    [[nodiscard]] QUEST_HOST_DEVICE Element at(Mask row, Mask column) const {
        const Element element = elements[isTransposed ? (column << numTargets) | row : (row << numTargets) | column];
        return isConjugated ? conjugate(element) : element;
    }

    const Element* elements;
    int numTargets;
    bool isConjugated;
    bool isTransposed;
};

/// Where an amplitude of a tile lies in the store, from the tile's start, and where on chip.
struct TileSlot {
    Mask offset;
    int position;
};

/// A tile's rows are numbered by the targets in ascending order, whatever the matrix's order.
struct MatrixTiling {
    MatrixTiling(const WideMatrix& matrix, int numBits, int numTileBits);

    Domain starts;
    int numColumnBits;
    BitRoutes matrixRowOf;

    /// A slot for every amplitude in order of address, then one for the start of each row, then one for each column's.
    std::vector<TileSlot> slots;
};

/// A row is padded on chip, so that a column's amplitudes lie in different banks.
QUEST_HOST_DEVICE int rowPitch(int numColumnBits) { return (1 << numColumnBits) + 1; }

/// Copies the matrix to the store's precision and the tile's order of rows, column by column.
template <typename T>
struct ArrangeMatrix {
    static constexpr KernelInfo info{"quest::arrangeWideMatrix"};
    Amplitude<T>* arranged;
    MatrixView matrix;
    BitRoutes matrixRowOf;

    static Work cost() { return reads<Element>() + writes<Amplitude<T>>(); }
    QUEST_HOST_DEVICE void operator()(Index i) const {
        arranged[i] = convert<T>(matrix.at(matrixRowOf(i), matrixRowOf(i >> matrix.numTargets)));
    }
};

template <typename T>
struct MultiplyTiles {
    /// An item keeps this many results in hardware registers, so that it uses each loaded value several times.
    static constexpr int rowsPerItem = 4;
    static constexpr int columnsPerItem = 2;

    static constexpr KernelInfo info{"quest::wideMatrixTiles"};
    Amplitude<T>* amps;
    const Amplitude<T>* arranged;
    const TileSlot* slots;
    int numTargets;
    int numColumnBits;
    Mask gaps;
    Mask fixed;
    Mask controls;

    [[nodiscard]] std::size_t tileBytes() const { return sizeof(Amplitude<T>) * rowPitch(numColumnBits) << numTargets; }
    [[nodiscard]] Work cost() const {
        return repeated(modifiesSectors<Amplitude<T>>(controls) + flops<T>(Index{8} << numTargets), tileSize());
    }

    template <typename Team>
    QUEST_HOST_DEVICE void operator()(Index number, Team team, void* memory) const {
        auto* const tile = static_cast<Amplitude<T>*>(memory);
        Amplitude<T>* const start = startOf(number);
        load(start, team, tile);
        team.synchronise();
        for (int item = team.rank(); item < tileSize() / (rowsPerItem * columnsPerItem); item += team.size())
            multiply(tile, item, start);
        team.synchronise();
    }

    [[nodiscard]] QUEST_HOST_DEVICE int tileSize() const { return 1 << (numTargets + numColumnBits); }

    [[nodiscard]] QUEST_HOST_DEVICE Amplitude<T>* startOf(Index number) const {
        return amps + (insertZeros(number, gaps) | fixed);
    }

    [[nodiscard]] QUEST_HOST_DEVICE Mask offsetOf(int row, int column) const {
        return slots[tileSize() + row].offset + slots[tileSize() + (1 << numTargets) + column].offset;
    }

    template <typename Team>
    QUEST_HOST_DEVICE void load(const Amplitude<T>* start, Team team, Amplitude<T>* tile) const {
        // A batch is read before any of it is stored, so that its loads are in flight together.
        constexpr int batch = 8;
        const int stride = tileSize() / batch;
        for (int first = team.rank(); first < stride; first += team.size()) {
            const TileSlot slot = slots[first];
            std::array<Amplitude<T>, batch> values{};
            for (int k = 0; k < batch; k++) values[k] = start[slot.offset + slots[k * stride].offset];
            for (int k = 0; k < batch; k++) tile[slot.position + slots[k * stride].position] = values[k];
        }
    }

private:
    /// Neighbouring items take neighbouring columns, and so the same matrix elements.
    QUEST_HOST_DEVICE void multiply(const Amplitude<T>* tile, int item, Amplitude<T>* start) const {
        const int numRows = 1 << numTargets;
        const int columnStride = (1 << numColumnBits) / columnsPerItem;
        const int firstColumn = item & (columnStride - 1);
        const int firstRow = (item >> (numColumnBits - 1)) * rowsPerItem;

        std::array<std::array<Amplitude<T>, columnsPerItem>, rowsPerItem> results{};
        const Amplitude<T>* elements = arranged + firstRow;
        const Amplitude<T>* inputs = tile + firstColumn;
        for (int k = 0; k < numRows; k++, elements += numRows, inputs += rowPitch(numColumnBits))
            for (int r = 0; r < rowsPerItem; r++)
                for (int c = 0; c < columnsPerItem; c++)
                    results[r][c] = multiplyAdd(elements[r], inputs[c * columnStride], results[r][c]);

        for (int r = 0; r < rowsPerItem; r++)
            for (int c = 0; c < columnsPerItem; c++)
                start[offsetOf(firstRow + r, firstColumn + c * columnStride)] = results[r][c];
    }
};

/// `copies` holds the amplitudes of `region`, whose entries are numbered (row, column), column lowest.
template <typename T>
struct MultiplyCopies {
    static constexpr KernelInfo info{"quest::wideMatrixColumns"};
    Amplitude<T>* amps;
    Region region;
    const Sum* copies;
    MatrixView matrix;
    int numColumnBits;

    [[nodiscard]] Work cost() const {
        return reads<Sum>() + reads<Element>(powerOfTwo(matrix.numTargets) >> numColumnBits) + writes<Amplitude<T>>() +
               flops(Index{8} << matrix.numTargets);
    }

    QUEST_HOST_DEVICE void operator()(Index entry) const {
        const Index row = entry >> numColumnBits;
        const Sum* column = copies + (entry & lowBits(numColumnBits));
        Sum sum{};
        for (Index k = 0; k < powerOfTwo(matrix.numTargets); k++)
            sum = multiplyAdd(convert<Real>(matrix.at(row, k)), column[k << numColumnBits], sum);
        amps[indexOfEntry(region, entry)] = convert<T>(sum);
    }
};

/// Maps the bits (batch, row, column), column lowest, to an index in which the controls are zero.
BitRoutes routesOfBatches(const WideMatrix& matrix, int numBits, int numColumnBits);

template <typename Executor, typename T>
void multiplyInTiles(Executor& executor, Amplitude<T>* amps, const WideMatrix& matrix, const MatrixTiling& tiling) {
    const MatrixView view(matrix);
    const Index numElements = powerOfTwo(2 * view.numTargets);
    const auto [arranged] = scratchArrays<Amplitude<T>>(executor, numElements);
    executor.forEach(numElements, ArrangeMatrix<T>{arranged, view, tiling.matrixRowOf});
    executor.forEachTile(
        tiling.starts.size(),
        MultiplyTiles<T>{amps, arranged, executor.upload(tiling.slots), view.numTargets, tiling.numColumnBits,
                         tiling.starts.gaps(), tiling.starts.fixed, matrix.controls.mask});
}

template <typename Executor, typename T>
void multiplyInBatches(Executor& executor, Amplitude<T>* amps, int numBits, const WideMatrix& matrix) {
    // A GPU needs many items. A CPU thread walks down a column, so it needs the rows close together.
    constexpr int maxColumnBits = Executor::device == Device::gpu ? 8 : 2;
    const MatrixView view(matrix);
    const int numFreeBits = numBits - countBits(matrix.controls.mask);
    const int numColumnBits = std::min(numFreeBits - view.numTargets, maxColumnBits);
    Region region{0, 1, powerOfTwo(view.numTargets + numColumnBits), 1,
                  routesOfBatches(matrix, numBits, numColumnBits)};
    const auto [copies] = scratchArrays<Sum>(executor, region.size());
    amps += matrix.controls.values;
    for (; region.start < powerOfTwo(numFreeBits); region.start += region.size()) {
        executor.forEach(region.size(), Gather<T>{{amps, 0, bit(numBits)}, region, copies});
        executor.forEach(region.size(), MultiplyCopies<T>{amps, region, copies, view, numColumnBits});
    }
}

template <typename Executor, typename T>
void applyMatrix(Executor& executor, Amplitude<T>* amps, int numBits, int numTileBits, const WideMatrix& matrix) {
    numTileBits = std::min(numTileBits, numBits - countBits(matrix.controls.mask));
    if (static_cast<int>(matrix.targets.size()) < numTileBits)
        multiplyInTiles(executor, amps, matrix, MatrixTiling(matrix, numBits, numTileBits));
    else
        multiplyInBatches(executor, amps, numBits, matrix);
}

}  // namespace quest::kernels
