#include "gpu/program/batch/pieces.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/operations/small_matrices.hpp"

namespace quest::gpu::batch {

namespace {

using Number = std::complex<double>;

/// Elements up to this size are the rounding errors of ones that should be 0.
constexpr double roundingError = 1e-15;

/// Pairs the indices in which the targets of an operation spell `first` with those in which they spell `second`.
Pairing between(const Operation& operation, Mask first, Mask second) {
    const Targets& targets = operation.targets;
    return {{operation.controls.mask | targets.mask(), operation.controls.values | targets.spread(first)},
            0,
            targets.spread(first ^ second),
            0};
}

void append(std::vector<Piece>& pieces, const Pairing& pairing, const PieceMatrix& matrix) {
    if (matrix != identityPiece) pieces.push_back({pairing, matrix});
}

void appendString(std::vector<Piece>& pieces, PauliMasks string, Controls controls, Number identityWeight,
                  Number stringWeight) {
    auto [pairing, generator] = generatorOf(string, controls);
    const auto diagonal = [&](Number element) {
        return string.x == 0 && element == 0.0 ? 1 : identityWeight + (stringWeight * element);
    };

    // Unless this is a rotation, the signs are pieces of their own. The Ys are even, so both indices have one parity.
    std::vector<Piece> signs;
    if (pairing.signs != 0 && (identityWeight.imag() != 0 || stringWeight.real() != 0)) {
        const Mask qubits = std::exchange(pairing.signs, 0);
        signs.push_back(
            {{Controls::allOnes(pairing.even), qubits, bit(lowestBit(qubits & ~pairing.even))}, {1, 0, 0, -1}});
    }
    pieces.insert(pieces.end(), signs.begin(), signs.end());
    append(pieces, pairing,
           {diagonal(generator[0]), stringWeight * generator[1], stringWeight * generator[2], diagonal(generator[3])});
    pieces.insert(pieces.end(), signs.begin(), signs.end());
}

/// The diagonal is on the operation's targets, under its controls.
void appendDiagonal(std::vector<Piece>& pieces, const Operation& operation, const std::vector<Number>& diagonal) {
    const Targets& targets = operation.targets;
    if (targets.size() == 0) return appendString(pieces, {}, operation.controls, diagonal[0], 0);
    for (Mask row = 0; row < diagonal.size(); row += 2) {
        const Controls controls{operation.controls.mask | (targets.mask() & ~bit(targets[0])),
                                operation.controls.values | targets.spread(row)};
        append(pieces, Pairing::across(targets[0], controls), {diagonal[row], 0, 0, diagonal[row + 1]});
    }
}

/// Uses the QR decomposition by Givens rotations, each of which mixes two rows. R is diagonal if the matrix is unitary.
/// Otherwise its rows are applied from the top, since each reads only those below it.
void appendDense(std::vector<Piece>& pieces, const Operation& operation, std::vector<Number> matrix) {
    const Mask size = bit(operation.targets.size());
    const auto at = [&](Mask row, Mask column) -> Number& { return matrix[(row * size) + column]; };
    std::vector<Piece> rotations;
    for (Mask pivot = 0; pivot < size; pivot++)
        for (Mask row = pivot + 1; row < size; row++) {
            if (std::abs(at(row, pivot)) <= roundingError) continue;
            const double length = std::hypot(std::abs(at(pivot, pivot)), std::abs(at(row, pivot)));
            const Number cosine = at(pivot, pivot) / length;
            const Number sine = at(row, pivot) / length;
            append(rotations, between(operation, pivot, row), {cosine, -std::conj(sine), sine, std::conj(cosine)});
            for (Mask column = pivot; column < size; column++) {
                const Number upper = at(pivot, column);
                at(pivot, column) = (std::conj(cosine) * upper) + (std::conj(sine) * at(row, column));
                at(row, column) = (cosine * at(row, column)) - (sine * upper);
            }
        }

    std::vector<Number> diagonal(size);
    for (Mask row = 0; row < size; row++) {
        diagonal[row] = at(row, row);
        for (Mask column = row + 1; column < size; column++)
            if (std::abs(at(row, column)) > roundingError)
                append(pieces, between(operation, row, column),
                       {std::exchange(diagonal[row], 1), at(row, column), 0, 1});
    }
    appendDiagonal(pieces, operation, diagonal);
    pieces.insert(pieces.end(), rotations.rbegin(), rotations.rend());
}

/// The matrices on qubits 0 and 1 whose tensor product is this one, if there are such.
std::optional<std::array<PieceMatrix, 2>> tensorFactorsOf(const Matrix& matrix) {
    const auto largest = std::ranges::max_element(matrix, {}, [](Complex element) { return std::norm(element); });
    if (*largest == Complex{0}) return std::nullopt;
    const auto at = [&](Index low, Index high) {
        return Number(matrix[(4 * ((low / 2) + (high & 2))) + (low % 2) + (2 * (high % 2))]);
    };
    const Index row = (largest - matrix.begin()) / 4;
    const Index column = (largest - matrix.begin()) % 4;
    std::array<PieceMatrix, 2> factors;
    for (Index k = 0; k < 4; k++) {
        factors[0][k] = at(k, (row & 2) + (column / 2));
        factors[1][k] = at((2 * (row % 2)) + (column % 2), k) / Number(*largest);
    }
    for (Index low = 0; low < 4; low++)
        for (Index high = 0; high < 4; high++)
            if (std::abs((factors[0][low] * factors[1][high]) - at(low, high)) > roundingError) return std::nullopt;
    return factors;
}

/// A branch is split by qubit where it can be, since the branches then share their pairings. Global phase may change.
std::vector<Piece> piecesOfBranch(const Operation& operation, int width, double scale) {
    std::vector<Piece> pieces;
    if (operation.kind == Operation::Kind::pauli && operation.controls.mask == 0 && operation.elements[0] == Real{0}) {
        const PauliMasks string = operation.string;
        for (const int qubit : BitsOf(string.x | string.z)) {
            const double sign = hasBit(string.z, qubit) ? -1 : 1;
            append(pieces, Pairing::across(qubit),
                   hasBit(string.x, qubit) ? PieceMatrix{0, sign, 1, 0} : PieceMatrix{1, 0, 0, sign});
        }
        scale *= static_cast<double>(std::abs(operation.elements[1]));
    } else if (const auto factors = width == 2 ? tensorFactorsOf(matrixOf(operation, 2)) : std::nullopt) {
        for (const int qubit : {0, 1}) append(pieces, Pairing::across(qubit), (*factors)[qubit]);
    } else {
        pieces = piecesOf(operation);
    }

    if (pieces.empty() || pieces[0].pairing != Pairing::across(0)) pieces.insert(pieces.begin(), {Pairing::across(0)});
    PieceMatrix& first = pieces[0].matrix;
    double distance = 0;
    for (int k = 0; k < 4; k++) distance += std::abs((first[k] *= scale) - identityPiece[k]);
    // A shot skips a butterfly whose matrix is exactly the identity.
    if (distance <= 4 * roundingError) first = identityPiece;
    return pieces;
}

}  // namespace

Pairing Pairing::placedOn(std::span<const int> qubits) const {
    const auto place = [&](Mask mask) {
        Mask placed = 0;
        for (const int k : BitsOf(mask)) placed |= bit(qubits[k]);
        return placed;
    };
    return {{place(first.mask), place(first.values)}, place(even), place(flip), place(signs)};
}

Piece generatorOf(PauliMasks string, Controls controls) {
    if (string.x != 0) {
        const Number phase(string.phase());
        if (hasOddParity(string.x & string.z)) return {{controls, string.z, string.x, 0}, {0, -phase, phase, 0}};
        return {{controls, bit(lowestBit(string.x)), string.x, string.z}, {0, phase, phase, 0}};
    }
    if (string.z != 0) return {{controls, string.z, bit(lowestBit(string.z)), 0}, {1, 0, 0, -1}};
    if (controls.mask == 0) return {Pairing::across(0)};
    const int target = lowestBit(controls.mask);
    const double onOne = hasBit(controls.values, target) ? 1 : 0;
    return {Pairing::across(target, controls.within(~bit(target))), {1 - onOne, 0, 0, onOne}};
}

std::vector<Piece> piecesOf(const Operation& operation) {
    std::vector<Piece> pieces;
    const std::vector<Number> elements(operation.elements.begin(), operation.elements.end());
    if (operation.kind == Operation::Kind::swap)
        append(pieces, between(operation, 1, 2), {0, 1, 1, 0});
    else if (operation.kind == Operation::Kind::pauli)
        appendString(pieces, operation.string, operation.controls, elements[0], elements[1]);
    else if (operation.kind == Operation::Kind::diagonal || operation.targets.size() == 0)
        appendDiagonal(pieces, operation, elements);
    else if (operation.targets.size() == 1)
        append(pieces, Pairing::across(operation.targets[0], operation.controls),
               {elements[0], elements[1], elements[2], elements[3]});
    else
        appendDense(pieces, operation, elements);
    return pieces;
}

std::vector<BranchPiece> piecesOf(const ForkBranches& fork, int width) {
    if (width == 0) return {};
    const std::vector<PieceMatrix> identities(fork.operators.size(), identityPiece);
    std::vector<BranchPiece> merged;
    merged.reserve(width);
    for (int qubit = 0; qubit < width; qubit++) merged.push_back({Pairing::across(qubit), identities});
    for (std::size_t branch = 0; branch < fork.operators.size(); branch++) {
        const double divisor = fork.minProbabilities[branch];
        auto next = merged.begin();
        for (const Piece& piece :
             piecesOfBranch(fork.operators[branch], width, divisor > 0 ? 1 / std::sqrt(divisor) : 1)) {
            next = std::find_if(next, merged.end(),
                                [&](const BranchPiece& other) { return other.pairing == piece.pairing; });
            if (next == merged.end()) next = merged.insert(next, {piece.pairing, identities});
            (next++)->matrices[branch] = piece.matrix;
        }
    }
    const auto isIdle = [&](const BranchPiece& piece) { return piece.matrices == identities; };
    merged.erase(std::remove_if(merged.begin() + (fork.effects.empty() ? 0 : 1), merged.end(), isIdle), merged.end());
    return merged;
}

}  // namespace quest::gpu::batch
