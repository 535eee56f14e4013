#include "core/state/reduced_matrices.hpp"

#include <algorithm>
#include <cmath>

#include "core/backend/ranks.hpp"
#include "core/base/checks.hpp"
#include "core/base/errors.hpp"
#include "core/state/access.hpp"
#include "core/state/capacity.hpp"
#include "core/state/initialisations.hpp"

namespace quest::state {

namespace {

/// A density matrix's elements reach the host in tables of 2^tableBits, which stay in its cache while they are added.
constexpr int tableBits = 16;

Mask maskOf(std::span<const int> qubits) {
    Mask mask = 0;
    for (const int qubit : qubits) mask |= bit(qubit);
    return mask;
}

/// Once the kept qubits are off the rank bits, each rank reduces its own share, and the results add up.
std::vector<Complex> reduceVector(Register& pure, std::span<const int> qubits) {
    if (std::ssize(qubits) > pure.spec().numLocalBits()) {
        // No rank can hold the kept qubits, so the whole state is smaller than the result, or has few amplitudes.
        const auto whole = vectorLike(pure, pure.numQubits());
        setToClone(*whole, pure);
        return reduceVector(*whole, qubits);
    }
    Store& store = pure.isDistributed() ? pure.holding(maskOf(qubits)) : pure.flushed();
    std::vector<int> bits;
    for (const int qubit : qubits) bits.push_back(pure.map()[qubit]);
    std::vector<Complex> matrix = store.kernels().reduceToBits(bits);
    if (pure.isDistributed()) ranks::sum(reinterpret_cast<Real*>(matrix.data()), 2 * std::ssize(matrix));
    pure.flushed();
    return matrix;
}

/// The result, and the sums from which it is made, are on the host.
void checkFits(int numKept) {
    // Asking how much memory there is takes longer than a small matrix does.
    constexpr int alwaysFitting = 10;
    if (numKept <= alwaysFitting) return;
    const double numBytes = std::ldexp(2.0 * sizeof(Complex), 2 * numKept);
    checkAlways(numBytes <= static_cast<double>(hostBytesOnAllRanks()),
                "The density matrix of {} qubits needs {:.3g} GiB, which the host does not have. Keep fewer qubits.",
                numKept, std::ldexp(numBytes, -30));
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
    checkFits(static_cast<int>(qubits.size()));
    noteQubits(source, qubits);
    return source.isDensityMatrix() ? reduceMatrix(source, qubits) : reduceVector(source, qubits);
}

}  // namespace quest::state
