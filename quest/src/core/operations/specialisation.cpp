#include "core/operations/specialisation.hpp"

namespace quest {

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
