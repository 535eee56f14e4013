#include "gpu/program/parity_basis.hpp"

#include <algorithm>
#include <utility>

#include "core/operations/matrix.hpp"

namespace quest::gpu {

namespace {

struct ParityBasis {
    std::array<Mask, maxIndexBits> next{}, previous{};  ///< Each bit's neighbours in its chain, if any.
    std::vector<Operation> ladder;                      ///< Turns the index bits into coordinates.

    [[nodiscard]] Mask indexOf(Mask coordinates) const {
        Mask index = coordinates;
        for (const int coordinate : BitsOf(coordinates)) index ^= next[coordinate];
        return index;
    }

    /// The coordinates that determine these index bits.
    [[nodiscard]] Mask coordinatesOf(Mask positions) const {
        Mask coordinates = positions;
        for (const int position : BitsOf(positions)) coordinates |= previous[position];
        return coordinates;
    }
};

bool conservesPairParity(const Operation& operation) {
    if (operation.kind != Operation::Kind::dense || operation.targets.size() != 2 || operation.controls.mask != 0)
        return false;
    for (int element = 0; element < 16; element++)
        if (hasOddParity(element) && operation.elements[element] != Complex(0)) return false;
    return true;
}

std::optional<ParityBasis> findChains(const Pass& pass) {
    std::array<Mask, maxIndexBits> neighbours{};
    for (const Operation& operation : pass.operations) {
        const Mask nonDiagonal = operation.nonDiagonalQubits();
        if (nonDiagonal == 0 ? countBits(operation.support()) > 2 : !conservesPairParity(operation))
            return std::nullopt;
        for (const int position : BitsOf(nonDiagonal)) neighbours[position] |= nonDiagonal & ~bit(position);
    }
    ParityBasis basis;
    for (const int end : BitsOf(pass.tile)) {
        for (int position = end; countBits(neighbours[position]) == 1;) {
            basis.next[position] = std::exchange(neighbours[position], 0);
            const Mask own = bit(position);
            position = lowestBit(basis.next[position]);
            if (basis.previous[position] != 0) return std::nullopt;
            basis.previous[position] = own;
            basis.ladder.push_back(flipOf(position, Controls::allOnes(own)));
            neighbours[position] &= ~own;
        }
    }
    // Any neighbours that are left belong to a ring or a fork.
    return std::ranges::count(neighbours, 0) == maxIndexBits ? std::optional(basis) : std::nullopt;
}

Operation rewriteDiagonal(const Operation& operation, const ParityBasis& basis) {
    const Targets targets = Targets::of(basis.coordinatesOf(operation.support()));
    std::vector<Complex> elements(bit(targets.size()));
    for (Mask k = 0; k < elements.size(); k++)
        elements[k] = diagonalElement(operation, basis.indexOf(targets.spread(k)));
    return Operation::diagonal(targets, std::move(elements));
}

/// Turns a two-qubit gate into one-qubit gates on its coordinate, controlled by the coordinates on either side.
void rewriteLink(const Operation& operation, const ParityBasis& basis, std::vector<Operation>& rewritten) {
    const Targets& pair = operation.targets;
    const int link = basis.next[pair[0]] == bit(pair[1]) ? pair[0] : pair[1];
    const Mask sides = basis.coordinatesOf(pair.mask()) & ~bit(link);
    for (Mask k = 0; k < bit(countBits(sides)); k++) {
        const Mask values = depositBits(k, sides);
        const std::array states{pair.gather(basis.indexOf(values)), pair.gather(basis.indexOf(values | bit(link)))};
        std::vector<Complex> matrix;
        for (const int row : states)
            for (const int column : states) matrix.push_back(operation.elements[4 * row + column]);
        rewritten.push_back(Operation::dense({link}, std::move(matrix), {sides, values}));
    }
}

}  // namespace

std::optional<Pass> inParityBasis(const Pass& pass) {
    const std::optional<ParityBasis> basis =
        nonDiagonalQubitsOf(pass.operations) != 0 ? findChains(pass) : std::nullopt;
    if (!basis) return std::nullopt;
    Pass result{pass.tile, basis->ladder, pass.destination, pass.occupied, pass.occupiedInTile};
    for (const Operation& operation : pass.operations) {
        if (operation.nonDiagonalQubits() == 0)
            result.operations.push_back(rewriteDiagonal(operation, *basis));
        else
            rewriteLink(operation, *basis, result.operations);
    }
    result.operations.insert(result.operations.end(), basis->ladder.rbegin(), basis->ladder.rend());
    return result;
}

}  // namespace quest::gpu
