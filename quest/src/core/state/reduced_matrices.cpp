#include "core/state/reduced_matrices.hpp"

#include <algorithm>

#include "core/backend/backends.hpp"
#include "core/backend/ranks.hpp"
#include "core/base/errors.hpp"
#include "core/state/access.hpp"

namespace quest::state {

namespace {

/// Amplitudes reach the host in tables of about 2^tableBits, which stay in its cache while they are multiplied.
constexpr int tableBits = 16;

/// From this many products in one table, threads repay their start.
constexpr Index minProductsForThreads = 1 << 19;

Mask maskOf(std::span<const int> qubits) {
    Mask mask = 0;
    for (const int qubit : qubits) mask |= bit(qubit);
    return mask;
}

/// Adds table table^dagger to the lower triangle of `matrix`. Both are row-major, with `size` rows.
void addProducts(std::span<const Complex> table, Index size, std::span<Complex> matrix,
                 [[maybe_unused]] int numThreads) {
    const Index length = std::ssize(table) / size;
#if QUEST_COMPILE_OMP
#pragma omp parallel for schedule(static, 1) num_threads(numThreads) if (numThreads > 1)
#endif
    for (Index row = 0; row < size; row++)
        for (Index column = 0; column <= row; column++) {
            Real real = 0;
            Real imag = 0;
            for (Index k = 0; k < length; k++) {
                const Complex& a = table[(row * length) + k];
                const Complex& b = table[(column * length) + k];
                real += (a.real() * b.real()) + (a.imag() * b.imag());
                imag += (a.imag() * b.real()) - (a.real() * b.imag());
            }
            matrix[(row * size) + column] += Complex(real, row == column ? 0 : imag);
        }
}

/// The amplitudes form a matrix A whose row the kept qubits spell, and the result is A A^dagger.
std::vector<Complex> reduceVector(Register& pure, std::span<const int> qubits) {
    const int numKept = static_cast<int>(qubits.size());
    const int numLocalBits = pure.spec().numLocalBits();
    // If a rank can hold all the kept qubits, each multiplies its own columns. Otherwise all multiply every column.
    const bool isDivided = numKept <= numLocalBits;
    Store& store = pure.isDistributed() && isDivided ? pure.holding(maskOf(qubits)) : pure.flushed();
    const Mask tracedBits = lowBits(pure.numQubits()) & ~pure.map()(maskOf(qubits));
    const int numColumnBits = (isDivided ? numLocalBits : pure.numQubits()) - numKept;
    const int numTableColumnBits = std::clamp(tableBits - numKept, std::min(numColumnBits, 2), numColumnBits);

    // An index of the region has a table's columns lowest, then its rows, and then the table's number.
    const Mask tableColumnBits = depositBits(lowBits(numTableColumnBits), tracedBits);
    Region region{.numColumns = powerOfTwo(numTableColumnBits + numKept), .routes = {}};
    region.routes.addRun(0, tableColumnBits);
    for (int k = 0; k < numKept; k++) region.routes.add(numTableColumnBits + k, pure.map()[qubits[k]]);
    region.routes.addRun(numTableColumnBits + numKept, tracedBits & ~tableColumnBits);

    const Index size = powerOfTwo(numKept);
    const int numThreads = region.size() * size < minProductsForThreads ? 1 : cpu::numThreads(store.spec());
    std::vector<Complex> table(region.size());
    std::vector<Complex> matrix(size * size);
    const Index first = isDivided ? pure.firstIndex() : 0;
    for (region.start = first; region.start < first + (size << numColumnBits); region.start += region.size()) {
        if (region.start > first && !pure.isDistributed()) throwIfInterrupted();
        store.kernels().read(region, table.data());
        if (!isDivided) ranks::merge(table.data(), table.size() * sizeof(Complex));
        addProducts(table, size, matrix, numThreads);
    }
    if (pure.isDistributed() && isDivided) ranks::sum(reinterpret_cast<Real*>(matrix.data()), 2 * std::ssize(matrix));
    pure.flushed();
    for (Index row = 0; row < size; row++)
        for (Index column = 0; column < row; column++)
            matrix[(column * size) + row] = std::conj(matrix[(row * size) + column]);
    return matrix;
}

/// Reads only the blocks in which the rows and columns agree on the other qubits, and adds them.
std::vector<Complex> reduceMatrix(Register& density, std::span<const int> qubits) {
    const int numKept = static_cast<int>(qubits.size());
    const int numQubits = density.numQubits();
    Store& store = density.flushed();
    const BitMap& map = density.map();

    // An index of the region has the result's column lowest, then its row, and then the block's number.
    Region region{.numColumns = powerOfTwo(std::min(numQubits + numKept, tableBits)), .routes = {}};
    for (int k = 0; k < numKept; k++) {
        region.routes.add(k, map[qubits[k] + numQubits]);
        region.routes.add(numKept + k, map[qubits[k]]);
    }
    int next = 2 * numKept;
    for (const int qubit : BitsOf(lowBits(numQubits) & ~maskOf(qubits))) {
        region.routes.add(next, map[qubit]);
        region.routes.add(next++, map[qubit + numQubits]);
    }

    std::vector<Complex> table(region.size());
    std::vector<Complex> matrix(powerOfTwo(2 * numKept));
    for (; region.start < powerOfTwo(numQubits + numKept); region.start += region.size()) {
        if (region.start > 0 && !density.isDistributed()) throwIfInterrupted();
        store.kernels().read(region, table.data());
        for (Index k = 0; k < region.size(); k++) matrix[(region.start + k) & lowBits(2 * numKept)] += table[k];
    }
    if (density.isDistributed()) ranks::sum(reinterpret_cast<Real*>(matrix.data()), 2 * std::ssize(matrix));
    return matrix;
}

}  // namespace

std::vector<Complex> reducedDensityMatrix(Register& source, std::span<const int> qubits) {
    noteQubits(source, qubits);
    return source.isDensityMatrix() ? reduceMatrix(source, qubits) : reduceVector(source, qubits);
}

}  // namespace quest::state
