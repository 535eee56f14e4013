/** @file
 * Copies amplitudes between a register and host memory, converting precision. Each function waits for its copy.
 */
#pragma once

#include "core/backend/state_kernels.hpp"
#include "core/state/register.hpp"

namespace quest::state {

/// A rectangle of a density matrix.
struct Block {
    Index firstRow = 0;
    Index firstColumn = 0;
    Index numRows = 0;
    Index numColumns = 0;
};

/// Indices are flat: row + 2^numQubits * column in a density matrix.
Complex amplitudeAt(Register& source, Index index);

/// U is float, double or long double.
template <typename U>
void readAmplitudes(Register& source, Index start, Index count, std::complex<U>* destination);

/// Reads a range of this rank's share of an ordered register. It is not collective.
template <typename U>
void readOwnAmplitudes(Register& source, Index start, Index count, std::complex<U>* destination);

/// Each rank keeps the amplitudes that fall in its share. If the register is in order, ranks may pass different ranges.
void writeAmplitudes(Register& target, Index start, Index count, const NativeComplex* source);

/// rows[r][c] is the element at (firstRow + r, firstColumn + c).
void readBlock(Register& density, const Block& block, NativeComplex* const* rows);
void writeBlock(Register& density, const Block& block, const NativeComplex* const* rows);

}  // namespace quest::state
