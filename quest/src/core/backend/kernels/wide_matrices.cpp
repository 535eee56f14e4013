#include "core/backend/kernels/wide_matrices.hpp"

namespace quest::kernels {

namespace {

Mask targetBits(const WideMatrix& matrix) {
    Mask mask = 0;
    for (const int target : matrix.targets) mask |= bit(target);
    return mask;
}

Mask columnBits(const WideMatrix& matrix, int numBits) {
    return lowBits(numBits) & ~matrix.controls.mask & ~targetBits(matrix);
}

/// Appends a slot for each value of `bits`, by doubling: offsets and positions are sums over the bits that are set.
template <typename PositionOf>
void appendSlots(std::vector<TileSlot>& slots, Mask bits, const PositionOf& positionOf) {
    const std::size_t first = slots.size();
    slots.push_back({0, 0});
    for (const int position : BitsOf(bits)) {
        const TileSlot step{bit(position), positionOf(bit(position))};
        for (std::size_t k = first, end = slots.size(); k < end; k++)
            slots.push_back({slots[k].offset + step.offset, slots[k].position + step.position});
    }
}

}  // namespace

MatrixView::MatrixView(const WideMatrix& matrix)
    : elements(reinterpret_cast<const Element*>(matrix.elements)),
      numTargets(static_cast<int>(matrix.targets.size())),
      isConjugated(matrix.isConjugated),
      isTransposed(matrix.isTransposed) {}

MatrixTiling::MatrixTiling(const WideMatrix& matrix, int numBits, int numTileBits)
    : numColumnBits(numTileBits - static_cast<int>(matrix.targets.size())) {
    const Mask rows = targetBits(matrix);
    const Mask columns = depositBits(lowBits(numColumnBits), columnBits(matrix, numBits));
    starts = {columnBits(matrix, numBits) & ~columns, matrix.controls.values};
    for (int k = 0; k < std::ssize(matrix.targets); k++)
        matrixRowOf.add(countBits(rows & lowBits(matrix.targets[k])), k);

    const auto positionOf = [&](Mask offset) {
        return static_cast<int>(extractBits(offset, rows) * rowPitch(numColumnBits) + extractBits(offset, columns));
    };
    for (const Mask bits : {rows | columns, rows, columns}) appendSlots(slots, bits, positionOf);
}

BitRoutes routesOfBatches(const WideMatrix& matrix, int numBits, int numColumnBits) {
    const Mask withinBatch = depositBits(lowBits(numColumnBits), columnBits(matrix, numBits));
    BitRoutes routes;
    routes.addRun(0, withinBatch);
    int next = numColumnBits;
    for (const int target : matrix.targets) routes.add(next++, target);
    routes.addRun(next, columnBits(matrix, numBits) & ~withinBatch);
    return routes;
}

}  // namespace quest::kernels
