#include "core/operations/matrix.hpp"

#include <algorithm>

namespace quest {

namespace {

constexpr std::array<Complex, 4> pauliX{0, 1, 1, 0};

/// Calls `visit(source, weight)` for each amplitude that the operation sums to make the one at `index`.
template <typename Visit>
void forEachSource(const Operation& operation, Mask index, const Visit& visit) {
    const Targets& targets = operation.targets;
    switch (operation.kind) {
        case Operation::Kind::dense: {
            const int size = 1 << targets.size();
            const Complex* row = operation.elements.data() + static_cast<Index>(targets.gather(index)) * size;
            const Mask rest = index & ~targets.mask();
            for (int column = 0; column < size; column++) visit(rest | targets.spread(column), row[column]);
            break;
        }
        case Operation::Kind::diagonal:
            visit(index, operation.elements[targets.gather(index)]);
            break;
        case Operation::Kind::pauli: {
            const Mask source = index ^ operation.string.x;
            const Complex weight = operation.elements[1] * operation.string.phase();
            visit(index, operation.elements[0]);
            visit(source, hasOddParity(source & operation.string.z) ? -weight : weight);
            break;
        }
        case Operation::Kind::swap:
            visit(hasOddParity(index & targets.mask()) ? index ^ targets.mask() : index, Complex(1));
            break;
    }
}

}  // namespace

// NOLINTNEXTLINE(*-member-init): a 2x2 block should not pay to clear 16x16 elements.
BlockMatrix::BlockMatrix(Targets qubits) : qubits_(qubits), size_(1 << qubits.size()) {
    std::fill_n(real_.begin(), size_ * size_, 0);
    std::fill_n(imag_.begin(), size_ * size_, 0);
    for (int k = 0; k < size_; k++) real_[k * size_ + k] = 1;
}

template <int Size>
void BlockMatrix::appendToRows(const Operation& operation, Mask outside) {
    std::array<Real, Size * Size> oldReal;
    std::array<Real, Size * Size> oldImag;
    std::copy_n(real_.begin(), oldReal.size(), oldReal.begin());
    std::copy_n(imag_.begin(), oldImag.size(), oldImag.begin());
    for (int row = 0; row < Size; row++) {
        const Mask index = outside | qubits_.spread(row);
        if (!operation.controls.admit(index)) continue;
        std::array<Real, Size> re{};
        std::array<Real, Size> im{};
        forEachSource(operation, index, [&](Mask source, Complex weight) {
            if (weight == Complex(0)) return;
            const int first = qubits_.gather(source) * Size;
            for (int k = 0; k < Size; k++) {
                re[k] += weight.real() * oldReal[first + k] - weight.imag() * oldImag[first + k];
                im[k] += weight.real() * oldImag[first + k] + weight.imag() * oldReal[first + k];
            }
        });
        std::ranges::copy(re, real_.begin() + row * Size);
        std::ranges::copy(im, imag_.begin() + row * Size);
    }
}

void BlockMatrix::append(const Operation& operation, Mask outside) {
    // With the size known, the compiler vectorises along the rows.
    static constexpr std::array bySize{&BlockMatrix::appendToRows<1>, &BlockMatrix::appendToRows<2>,
                                       &BlockMatrix::appendToRows<4>, &BlockMatrix::appendToRows<8>,
                                       &BlockMatrix::appendToRows<16>};
    (this->*bySize[qubits_.size()])(operation, outside & ~qubits_.mask());
}

Operation BlockMatrix::toOperation() const {
    std::vector<Complex> elements(static_cast<std::size_t>(size_) * size_);
    for (std::size_t k = 0; k < elements.size(); k++) elements[k] = {real_[k], imag_[k]};
    if (!isDiagonal(elements, size_)) return Operation::dense(qubits_, std::move(elements));
    for (int k = 0; k < size_; k++) elements[k] = at(k, k);
    elements.resize(size_);
    return Operation::diagonal(qubits_, std::move(elements));
}

Complex diagonalElement(const Operation& operation, Mask index) {
    if (!operation.controls.admit(index)) return 1;
    Complex sum = 0;
    forEachSource(operation, index, [&](Mask /*source*/, Complex weight) { sum += weight; });
    return sum;
}

bool isDiagonal(std::span<const Complex> matrix, int size) {
    for (int row = 0; row < size; row++)
        for (int column = 0; column < size; column++)
            if (row != column && matrix[row * size + column] != Complex(0)) return false;
    return true;
}

Operation flipOf(int target, Controls controls) {
    return Operation::dense({target}, {pauliX.begin(), pauliX.end()}, controls);
}

bool isFlip(const Operation& operation) {
    return operation.kind == Operation::Kind::dense && std::ranges::equal(operation.elements, pauliX);
}

}  // namespace quest
