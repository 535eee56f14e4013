#include "core/operations/operation.hpp"

#include <utility>

namespace quest {

namespace {

/// Y is the one Pauli that changes sign when conjugated or transposed.
void negateStringForOddYs(Operation& operation) {
    if (operation.kind == Operation::Kind::pauli && hasOddParity(operation.string.x & operation.string.z))
        operation.elements[1] = -operation.elements[1];
}

template <typename MapMask>
Operation withMappedQubits(Operation operation, const MapMask& map) {
    Targets targets;
    for (const int qubit : operation.targets) targets.append(lowestBit(map(bit(qubit))));
    operation.targets = targets;
    operation.controls = {map(operation.controls.mask), map(operation.controls.values)};
    operation.string = {map(operation.string.x), map(operation.string.z)};
    return operation;
}

}  // namespace

Complex PauliMasks::phase() const {
    static constexpr std::array<Complex, 4> powersOfI{{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};
    return powersOfI[countBits(x & z) % 4];
}

Operation Operation::dense(Targets targets, std::vector<Complex> matrix, Controls controls) {
    return {Kind::dense, targets, controls, {}, std::move(matrix)};
}

Operation Operation::diagonal(Targets targets, std::vector<Complex> diagonal, Controls controls) {
    return {Kind::diagonal, targets, controls, {}, std::move(diagonal)};
}

Operation Operation::pauli(PauliMasks string, Complex identityWeight, Complex stringWeight, Controls controls) {
    return {Kind::pauli, {}, controls, string, {identityWeight, stringWeight}};
}

Operation Operation::swap(int first, int second, Controls controls) {
    return {Kind::swap, {first, second}, controls, {}, {}};
}

Operation conjugated(Operation operation) {
    for (Complex& element : operation.elements) element = std::conj(element);
    negateStringForOddYs(operation);
    return operation;
}

Operation transposed(Operation operation) {
    if (operation.kind == Operation::Kind::dense) {
        const Index size = powerOfTwo(operation.targets.size());
        for (Index row = 0; row < size; row++)
            for (Index column = 0; column < row; column++)
                std::swap(operation.elements[row * size + column], operation.elements[column * size + row]);
    }
    negateStringForOddYs(operation);
    return operation;
}

Operation shifted(Operation operation, int offset) {
    return withMappedQubits(std::move(operation), [offset](Mask mask) { return mask << offset; });
}

Operation relabelled(Operation operation, const BitMap& map) { return withMappedQubits(std::move(operation), map); }

namespace {

void dropFixedTargets(Operation& diagonal, Controls fixed) {
    const Targets remaining = Targets::of(diagonal.targets.mask() & ~fixed.mask);
    std::vector<Complex> elements(powerOfTwo(remaining.size()));
    for (Mask k = 0; k < elements.size(); k++)
        elements[k] = diagonal.elements[diagonal.targets.gather(remaining.spread(k) | fixed.values)];
    diagonal.targets = remaining;
    diagonal.elements = std::move(elements);
}

void dropFixedZs(Operation& pauli, Controls fixed) {
    if (hasOddParity(pauli.string.z & fixed.values)) pauli.elements[1] = -pauli.elements[1];
    pauli.string.z &= ~fixed.mask;
    if ((pauli.string.x | pauli.string.z) != 0) return;
    pauli.kind = Operation::Kind::diagonal;
    pauli.elements = {pauli.elements[0] + pauli.elements[1]};
}

}  // namespace

std::optional<Operation> specialised(Operation operation, Controls fixed) {
    if ((operation.support() & fixed.mask) == 0) return operation;
    if (!operation.controls.within(fixed.mask).admit(fixed.values)) return std::nullopt;
    operation.controls = operation.controls.within(~fixed.mask);
    if (operation.kind == Operation::Kind::diagonal) dropFixedTargets(operation, fixed);
    if (operation.kind == Operation::Kind::pauli) dropFixedZs(operation, fixed);
    return operation;
}

}  // namespace quest
