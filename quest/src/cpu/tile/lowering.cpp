#include "cpu/tile/lowering.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cpu/host/elements.hpp"

namespace quest::cpu {

namespace {

int sizeOf(const Operation& dense) { return 1 << dense.targets.size(); }

Operation asDense(const Operation& pauli) {
    Operation dense = Operation::dense(Targets::of(pauli.nonDiagonalQubits()), {}, pauli.controls);
    const auto indexOf = [&](int k) { return pauli.controls.values | dense.targets.spread(k); };
    for (int row = 0; row < sizeOf(dense); row++)
        for (int column = 0; column < sizeOf(dense); column++)
            dense.elements.push_back(elementOf(pauli, indexOf(row), indexOf(column)));
    return dense;
}

/// If each row and column has one element that is not zero, each row's column; otherwise nothing.
std::vector<int> findSources(const Operation& dense) {
    const int size = sizeOf(dense);
    std::vector<int> sources;
    Mask used = 0;
    for (int k = 0; k < size * size; k++) {
        if (dense.elements[k] == Real{0}) continue;
        if (k / size != std::ssize(sources) || hasBit(used, k % size)) return {};
        sources.push_back(k % size);
        used |= bit(k % size);
    }
    if (std::ssize(sources) != size) return {};
    return sources;
}

/// Writes swaps for a matrix with one element in each row, and defers those elements as a diagonal.
void lowerPermutation(const Operation& dense, const std::vector<int>& sources, StepWriter& writer,
                      PendingDiagonals& pending) {
    const Targets& targets = dense.targets;
    std::vector<int> held(sources.size());
    std::iota(held.begin(), held.end(), 0);
    std::vector<Complex> factors(sources.size());
    for (int row = 0; row < sizeOf(dense); row++) {
        factors[row] = dense.elements[row * sizeOf(dense) + sources[row]];
        const auto other = std::ranges::find(held, sources[row]) - held.begin();
        if (other == row) continue;
        writer.swap(targets.mask(), targets.spread(row), targets.spread(other), dense.controls);
        std::swap(held[row], held[other]);
    }
    pending.add(Operation::diagonal(targets, std::move(factors), dense.controls));
}

/// The sets of rows that mix only among themselves.
std::vector<Mask> findComponents(const Operation& dense) {
    const int size = sizeOf(dense);
    std::vector<Mask> components;
    for (int row = 0; row < size; row++) {
        Mask linked = bit(row);
        for (int column = 0; column < size; column++)
            if (dense.elements[row * size + column] != Real{0}) linked |= bit(column);
        for (const Mask component : components)
            if ((component & linked) != 0) linked |= component;
        std::erase_if(components, [&](Mask component) { return isSubset(component, linked); });
        components.push_back(linked);
    }
    return components;
}

/// Kernels need a power of two of rows, so the component is padded with rows of the identity.
Submatrix submatrixOf(const Operation& dense, Mask component) {
    Mask padded = component;
    while (countBits(padded) != powerOfTwo(highestBit(countBits(padded)))) padded |= padded + 1;
    Submatrix matrix{dense.targets.mask(), {}, {}};
    for (const int row : BitsOf(padded)) {
        matrix.rows.push_back(dense.targets.spread(row));
        for (const int column : BitsOf(padded))
            matrix.elements.push_back(hasBit(component, row) ? dense.elements[row * sizeOf(dense) + column]
                                                             : Complex(row == column ? 1 : 0));
    }
    return matrix;
}

/// Splits row scales that are a product of one scale for each target into one diagonal for each target.
std::vector<Operation> separated(const Targets& targets, std::span<const Complex> scales) {
    std::vector<Operation> diagonals{Operation::diagonal({targets[0]}, {scales[0], scales[1]})};
    if (targets.size() == 2) diagonals.push_back(Operation::diagonal({targets[1]}, {1, scales[2] / scales[0]}));
    return diagonals;
}

/// Divides each row by its diagonal element, and returns those elements as diagonal operations to owe. If they cannot
/// be owed, it changes and returns nothing. Scaling a row costs no accuracy, and halves a one-qubit gate's arithmetic.
std::vector<Operation> extractRowScales(Operation& dense, const PendingDiagonals& pending) {
    const int size = sizeOf(dense);
    std::vector<Complex> scales(size);
    for (int row = 0; row < size; row++) scales[row] = dense.elements[row * (size + 1)];

    // A separate scale on each bit can join the next matrix on that bit. That is worth leaving the last diagonal
    // element different from 1.
    const bool isSeparable = size == 4 && !std::ranges::all_of(dense.elements, isReal);
    const int numOnes = isSeparable ? 3 : size;
    if (!pending.canOweScales(std::span(scales).first(numOnes))) return {};
    if (isSeparable) scales[3] = scales[1] * (scales[2] / scales[0]);

    for (int row = 0; row < size; row++) {
        const Complex inverse = Real{1} / scales[row];
        for (int k = row * size; k < (row + 1) * size; k++) dense.elements[k] = product(dense.elements[k], inverse);
        if (row < numOnes) dense.elements[row * (size + 1)] = 1;
    }
    if (!isSeparable) return {Operation::diagonal(dense.targets, std::move(scales))};
    return separated(dense.targets, scales);
}

/// Whether a matrix, with its rows divided by their diagonal elements, needs less arithmetic than rotations do.
bool hasCheapForm(const Operation& dense) {
    if (std::ranges::all_of(dense.elements, isReal)) return true;
    if (sizeOf(dense) != 2) return false;
    const Complex upper = product(dense.elements[1], std::conj(dense.elements[0]));
    return isReal(upper) || isImaginary(upper);
}

bool lowerToRotations(const Operation& dense, std::span<const Mask> components, StepWriter& writer,
                      PendingDiagonals& pending) {
    if (hasCheapForm(dense)) return false;
    std::optional<Factorisation> found = factorise(dense, components, pending, writer.geometry());
    if (!found) return false;
    writer.rotate(std::move(found->rotations));
    for (Operation& scale : separated(dense.targets, found->scales)) pending.add(std::move(scale));
    return true;
}

void lowerDense(Operation dense, StepWriter& writer, PendingDiagonals& pending) {
    const bool isControlled = dense.controls.mask != 0;
    if (!isControlled) pending.foldInto(dense);
    pending.flush(dense.nonDiagonalQubits());

    if (const std::vector<int> sources = findSources(dense); !sources.empty())
        return lowerPermutation(dense, sources, writer, pending);
    if ((dense.controls.mask & writer.layout().laneBits()) != 0) return writer.multiplyLanes(dense);

    const std::vector<Mask> components = findComponents(dense);
    if (!isControlled && lowerToRotations(dense, components, writer, pending)) return;

    const bool isNarrow = std::ranges::all_of(components, [](Mask rows) { return countBits(rows) <= 4; });
    std::vector<Operation> scales;
    if (!isControlled && isNarrow) scales = extractRowScales(dense, pending);
    if (!isControlled && scales.empty()) pending.foldFactorInto(dense);

    for (const Mask component : components) {
        const Submatrix matrix = submatrixOf(dense, component);
        if (matrix.elements.size() > 1 || matrix.elements[0] != Real{1}) writer.multiply(matrix, dense.controls);
    }
    for (Operation& scale : scales) pending.add(std::move(scale));
}

}  // namespace

void lower(const Operation& operation, StepWriter& writer, PendingDiagonals& pending) {
    const Mask nonDiagonal = operation.nonDiagonalQubits();
    if (operation.kind == Operation::Kind::dense) return lowerDense(operation, writer, pending);
    if (nonDiagonal == 0) return pending.add(operation);
    if (countBits(nonDiagonal) <= 2 && isSubset(operation.string.z, nonDiagonal))
        return lowerDense(asDense(operation), writer, pending);
    pending.flush(nonDiagonal);
    writer.multiplyLanes(operation);
}

}  // namespace quest::cpu
