#include "core/state/amplitudes.hpp"

#include <algorithm>
#include <vector>

#include "core/backend/ranks.hpp"
#include "core/base/errors.hpp"
#include "core/state/access.hpp"

namespace quest::state {

namespace {

/// Whether a range is best copied directly from the ordered store. Restoring order takes memory passes over the whole
/// state, which only a long range repays.
template <typename U>
bool isPlainCopy(Register& state, Index count) {
    constexpr Index longShare = 8;
    constexpr Index longRangeInParts = 1 << 16;
    if (sizeof(std::complex<U>) != bytesPerAmplitude(state.spec().precision)) return false;
    state.flushed();
    // Scattered amplitudes would have to be picked from many parts, and a range this long is seldom the only one read.
    if (state.isInParts() && count >= longRangeInParts) return true;
    return count >= state.numAmps() / longShare || state.map().isIdentity();
}

/// A range of amplitudes is a table of one row.
Region rangeOf(Register& state, Index start, Index count) { return {start, 1, count, 1, storedIndices(state)}; }

Region regionOf(Register& density, const Block& block) {
    const Index stride = powerOfTwo(density.numQubits());
    return {block.firstRow + block.firstColumn * stride, block.numRows, block.numColumns, stride,
            storedIndices(density)};
}

/// Calls `visit(part, table, row, column)` for parts of `whole` that start at that row and column, and fit in `table`.
template <typename Visitor>
void forEachPartOf(const Region& whole, const Visitor& visit) {
    if (whole.size() == 0) return;
    const Index maxRows = std::min(whole.numRows, powerOfTwo(partBits));
    const Index maxColumns = std::min(whole.numColumns, powerOfTwo(partBits) / maxRows);
    std::vector<Complex> table(maxRows * maxColumns);
    Region part = whole;
    for (Index row = 0; row < whole.numRows; row += maxRows) {
        for (Index column = 0; column < whole.numColumns; column += maxColumns) {
            part.start = whole.start + row + column * whole.columnStride;
            part.numRows = std::min(maxRows, whole.numRows - row);
            part.numColumns = std::min(maxColumns, whole.numColumns - column);
            visit(part, table.data(), row, column);
        }
    }
}

template <typename U>
void readRegion(Store& store, const Region& region, std::complex<U>* const* rows, bool isShared) {
    forEachPartOf(region, [&](const Region& part, Complex* table, Index row, Index column) {
        if (row + column > 0 && store.spec().numRankBits == 0) throwIfInterrupted();
        store.kernels().read(part, table);
        if (isShared) ranks::merge(table, part.size() * sizeof(Complex));
        for (Index r = 0; r < part.numRows; r++)
            for (Index c = 0; c < part.numColumns; c++)
                rows[row + r][column + c] = std::complex<U>(table[c * part.numRows + r]);
    });
}

void writeRegion(Store& store, const Region& region, const NativeComplex* const* rows) {
    forEachPartOf(region, [&](const Region& part, Complex* table, Index row, Index column) {
        for (Index r = 0; r < part.numRows; r++)
            for (Index c = 0; c < part.numColumns; c++) table[c * part.numRows + r] = rows[row + r][column + c];
        store.kernels().write(part, table);
    });
}

}  // namespace

Complex amplitudeAt(Register& source, Index index) {
    Complex amplitude;
    readAmplitudes(source, index, 1, &amplitude);
    return amplitude;
}

template <typename U>
void readAmplitudes(Register& source, Index start, Index count, std::complex<U>* destination) {
    noteArguments(source, Fingerprint().add(start, count));
    if (source.isDistributed())
        readRegion(source.flushed(), rangeOf(source, start, count), &destination, true);
    else
        readOwnAmplitudes(source, start, count, destination);
}

template <typename U>
void readOwnAmplitudes(Register& source, Index start, Index count, std::complex<U>* destination) {
    if (count == 0) return;
    if (isPlainCopy<U>(source, count))
        source.ordered().download(start - source.firstIndex(), count, destination);
    else
        readRegion(source.flushed(), rangeOf(source, start, count), &destination, false);
}

template void readOwnAmplitudes(Register&, Index, Index, std::complex<float>*);
template void readOwnAmplitudes(Register&, Index, Index, std::complex<double>*);
template void readOwnAmplitudes(Register&, Index, Index, std::complex<long double>*);
template void readAmplitudes(Register&, Index, Index, std::complex<float>*);
template void readAmplitudes(Register&, Index, Index, std::complex<double>*);
template void readAmplitudes(Register&, Index, Index, std::complex<long double>*);

void writeAmplitudes(Register& target, Index start, Index count, const NativeComplex* source) {
    if (count == 0) return;
    target.willChange();
    if (count == target.numAmps()) target.discard();
    if (!isPlainCopy<NativeReal>(target, count)) {
        writeRegion(target.flushed(), rangeOf(target, start, count), &source);
        return;
    }
    Store& store = target.ordered();
    const Index first = std::max(start, target.firstIndex());
    const Index end = std::min(start + count, target.firstIndex() + store.numAmps());
    if (first < end) store.upload(first - target.firstIndex(), end - first, source + (first - start));
}

void readBlock(Register& density, const Block& block, NativeComplex* const* rows) {
    noteArguments(density, Fingerprint().add(block.firstRow, block.firstColumn, block.numRows, block.numColumns));
    readRegion(density.flushed(), regionOf(density, block), rows, density.isDistributed());
}

void writeBlock(Register& density, const Block& block, const NativeComplex* const* rows) {
    density.willChange();
    writeRegion(density.flushed(), regionOf(density, block), rows);
}

}  // namespace quest::state
