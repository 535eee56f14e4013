#include "api/support/rows.hpp"

namespace quest::api {

Rows rowsOf(qcomp* const* pointers, Index size) {
    checkRowPointers(pointers, size, "matrix");
    return {pointers, pointers + size};
}

Rows rowsOf(const std::vector<std::vector<qcomp>>& matrix, Index size) {
    checkLength(matrix.size(), size, "rows");
    Rows rows;
    for (const auto& row : matrix) rows.push_back(elementsOf(row, size));
    return rows;
}

Rows rowsOf(const qcomp* flat, Index size) {
    nonNull(flat, "matrix");
    Rows rows(size);
    for (Index row = 0; row < size; row++) rows[row] = flat + row * size;
    return rows;
}

void copyRows(const Rows& rows, Index length, qcomp* destination) {
    for (const qcomp* row : rows) {
        copyElements(row, length, destination);
        destination += length;
    }
}

const qcomp* elementsOf(const std::vector<qcomp>& elements, Index count) {
    checkLength(elements.size(), count, "elements in a row or diagonal");
    return elements.data();
}

void checkStatedCount(Index stated, Index actual, const char* name) {
    checkAlways(stated == actual, "{} is {}, but must be {}.", name, stated, actual);
}

}  // namespace quest::api
