#include "core/backend/kernels/row_products.hpp"

namespace quest::kernels {

std::vector<Complex> matrixOfBlocks(const BlockLayout& layout, const std::vector<Complex>& sums) {
    const Index size = layout.numRows;
    std::vector<Complex> matrix(size * size);
    for (Index k = 0; k < std::ssize(sums); k++) {
        const Index item = k / RowProducts::sumsPerItem;
        const Index row = layout.rowOf(item) + (k / 2 % 2);
        const Index column = layout.columnOf(item) + (k % 2);
        // The blocks on the diagonal, and those exactly halfway round, have each element and its mirror image.
        const bool isTwice = 2 * layout.offsetOf(item) % layout.numBlockRows() == 0;
        if (std::max(row, column) >= size || (isTwice && row < column)) continue;
        matrix[(row * size) + column] += row == column ? Complex(sums[k].real()) : sums[k];
        if (row != column) matrix[(column * size) + row] += std::conj(sums[k]);
    }
    return matrix;
}

}  // namespace quest::kernels
