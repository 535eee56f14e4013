/** @file
 * Multiplies operations out into small dense matrices.
 */
#pragma once

#include <span>

#include "core/operations/operation.hpp"

namespace quest {

/// The product of a sequence of operations on a few qubits, starting from the identity.
class BlockMatrix {
public:
    explicit BlockMatrix(Targets qubits);

    /// Applies `operation` after those so far. Its non-diagonal qubits must be in the block. Its diagonal qubits
    /// outside the block take their values from the index `outside`.
    void append(const Operation& operation, Mask outside = 0);

    [[nodiscard]] int size() const { return size_; }
    [[nodiscard]] Complex at(int row, int column) const {
        return {real_[row * size_ + column], imag_[row * size_ + column]};
    }

    /// A diagonal operation if the matrix is exactly diagonal, else a dense one.
    [[nodiscard]] Operation toOperation() const;

private:
    static constexpr int maxSize = 1 << maxOperationTargets;
    using Plane = std::array<Real, maxSize * maxSize>;

    template <int Size>
    void appendToRows(const Operation& operation, Mask outside);

    Targets qubits_;
    int size_;
    Plane real_, imag_;  ///< Row-major, with only size_ * size_ elements in use.
};

/// The factor by which a diagonal operation multiplies the amplitude at `index`.
Complex diagonalElement(const Operation& operation, Mask index);

/// Whether a row-major square matrix is exactly zero off its diagonal.
bool isDiagonal(std::span<const Complex> matrix, int size);

/// X with any controls, in the form that isFlip recognises.
Operation flipOf(int target, Controls controls);

/// Whether the operation exchanges the two values of one qubit, and does no arithmetic: X with any controls.
bool isFlip(const Operation& operation);

}  // namespace quest
