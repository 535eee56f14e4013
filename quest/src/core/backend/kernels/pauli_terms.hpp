/** @file
 * The bodies that apply a Pauli sum one index at a time, without tiles.
 */
#pragma once

#include <vector>

#include "core/backend/kernels/reduction.hpp"

namespace quest::kernels {

/// The matrix whose element at (j ^ x, j) is `weight` times (-1)^|j & z|.
struct SignedTerm {
    Sum weight;
    Mask x;
    Mask z;

    [[nodiscard]] QUEST_HOST_DEVICE Sum inColumn(Mask column) const {
        return static_cast<Real>(hasOddParity(column & z) ? -1 : 1) * weight;
    }
};

SignedTerm signedTerm(const PauliTerm& term);

/// The terms, sorted by x.
std::vector<SignedTerm> signedTerms(const std::vector<PauliTerm>& terms);

/// The number of distinct X masks among sorted terms.
Index countFlips(const std::vector<SignedTerm>& terms);

/// Signed terms on the device. A group is a run with one x: together they make one element of each column.
struct TermList {
    const SignedTerm* terms;
    Index size;
    Index numGroups;

    /// The bytes moved for each of `numItems` items that take a term each, if every group moves one sector.
    [[nodiscard]] Index bytesPerItem(Index numItems) const {
        return numItems == 0 ? 0 : (sectorBytes * numGroups + numItems - 1) / numItems;
    }

    /// Returns the element of the group that starts at `next`, and advances `next` to the following group.
    [[nodiscard]] QUEST_HOST_DEVICE Sum takeGroup(Index& next, Mask column) const {
        const Mask x = terms[next].x;
        Sum element{};
        for (; next < size && terms[next].x == x; next++) element = element + terms[next].inColumn(column);
        return element;
    }
};

/// Writes the non-zero elements of the sum's matrix. An item is a term and a column. The first term of a group writes
/// for the whole group.
template <typename T>
struct FillPauliMatrix {
    static constexpr KernelInfo info{"quest::fillPauliMatrix"};
    Slice<T> slice;
    TermList list;
    int numQubits;

    [[nodiscard]] Work cost() const { return writes<std::byte>(list.bytesPerItem(list.size)) + flops(4); }

    QUEST_HOST_DEVICE void operator()(Index item) const {
        Index next = item >> numQubits;
        const Mask x = list.terms[next].x;
        if (next > 0 && list.terms[next - 1].x == x) return;
        const Mask column = item & lowBits(numQubits);
        slice.write((column << numQubits) | (column ^ x), list.takeGroup(next, column));
    }
};

/// Multiplies a store that is smaller than a tile.
template <typename T>
struct MultiplyByPauliSum {
    static constexpr KernelInfo info{"quest::multiplyByPauliSum"};
    Amplitude<T>* amps;
    const Amplitude<T>* source;
    TermList list;
    bool doesAdd;

    [[nodiscard]] Work cost() const { return reads<Amplitude<T>>() + writes<Amplitude<T>>() + flops(8 * list.size); }

    QUEST_HOST_DEVICE void operator()(Index row) const {
        Sum sum = doesAdd ? convert<Real>(amps[row]) : Sum{};
        for (Index next = 0; next < list.size;) {
            const Mask column = row ^ list.terms[next].x;
            sum = multiplyAdd(list.takeGroup(next, column), convert<Real>(source[column]), sum);
        }
        amps[row] = convert<T>(sum);
    }
};

/// The element of rho at a flat index.
template <typename T>
struct StoredMatrix {
    Slice<T> slice;
    BitRoutes routes;

    QUEST_HOST_DEVICE Sum operator()(Mask index) const { return slice.read(routes(index)); }
};

/// A part of Tr(sum rho). An index is a term and a row of rho.
template <typename Matrix>
struct PauliTrace {
    using Value = Sum;
    static constexpr KernelInfo info{"quest::pauliTrace", Pattern::reduce};
    Matrix rho;
    TermList list;
    int numQubits;

    [[nodiscard]] Work cost() const {
        // No two elements are neighbours, and memory delivers sectors in pairs.
        return reads<std::byte>(2 * list.bytesPerItem(powerOfTwo(bitsToNumber(list.size)))) + flops(10);
    }

    QUEST_HOST_DEVICE Sum operator()(Mask index) const {
        const auto number = static_cast<Index>(index >> numQubits);
        if (number >= list.size) return {};
        const SignedTerm term = list.terms[number];
        const Mask row = index & lowBits(numQubits);
        return term.inColumn(row) * rho(((row ^ term.x) << numQubits) | row);
    }
};

template <typename Executor>
TermList uploadTerms(Executor& executor, const std::vector<SignedTerm>& terms) {
    return {executor.upload(terms), static_cast<Index>(terms.size()), countFlips(terms)};
}

/// Returns the address of the sum on the device.
template <typename Executor, typename Matrix>
const Sum* tracePauliSum(Executor& executor, const Matrix& rho, int numQubits, const std::vector<PauliTerm>& terms) {
    const std::vector<SignedTerm> sorted = signedTerms(terms);
    const int numTermBits = bitsToNumber(static_cast<Index>(sorted.size()));
    return reduceOver(executor, Domain::of(numQubits + numTermBits),
                      PauliTrace<Matrix>{rho, uploadTerms(executor, sorted), numQubits});
}

}  // namespace quest::kernels
