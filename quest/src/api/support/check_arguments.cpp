#include "api/support/check_arguments.hpp"

#include "core/base/checks.hpp"

namespace quest::api {

namespace {

Mask checkQubits(int numQubits, const int* qubits, int count, int minCount, const char* role) {
    checkAlways(count >= minCount && count <= numQubits,
                "The number of {}s is {}. On this register, make it from {} to {}.", role, count, minCount, numQubits);
    checkAlways(qubits != nullptr || count == 0, "The list of {}s is null.", role);
    Mask mask = 0;
    for (const int qubit : std::span(qubits, count)) {
        checkAlways(qubit >= 0 && qubit < numQubits,
                    "The {} qubit {} is not in the register, whose qubits are 0 to {}.", role, qubit, numQubits - 1);
        checkAlways(!hasBit(mask, qubit), "The {} qubit {} is given twice. Make the qubits distinct.", role, qubit);
        mask |= bit(qubit);
    }
    return mask;
}

Mask checkValues(const int* qubits, const int* values, int count, const char* role) {
    Mask ones = 0;
    for (int k = 0; k < count; k++) {
        checkIfValidating(values[k] == 0 || values[k] == 1, "The {} of qubit {} is {}. Make it 0 or 1.", role,
                          qubits[k], values[k]);
        if (values[k] != 0) ones |= bit(qubits[k]);
    }
    return ones;
}

}  // namespace

Mask checkTargets(const Register& target, const int* qubits, int count) {
    return checkQubits(target.numQubits(), qubits, count, 1, "target");
}

Controls checkControls(const Register& target, ControlList controls, Mask targets) {
    const auto [qubits, states, count] = controls;
    if (count == 0) return {};
    const Mask mask = checkQubits(target.numQubits(), qubits, count, 0, "control");
    if ((mask & targets) != 0)
        refuse("Qubit {} is both a control and a target. Make the qubits distinct.", lowestBit(mask & targets));
    return {mask, states == nullptr ? mask : checkValues(qubits, states, count, "control state")};
}

Controls checkOutcomes(const Register& target, const int* qubits, const int* outcomes, int count) {
    const Mask mask = checkTargets(target, qubits, count);
    checkAlways(outcomes != nullptr, "The list of outcomes is null.");
    return {mask, checkValues(qubits, outcomes, count, "outcome")};
}

Mask checkSupport(int numQubits, PauliMasks string) {
    const Mask support = string.x | string.z;
    if (!isSubset(support, lowBits(numQubits)))
        refuse("A Pauli string acts on qubit {}, but the qubits are 0 to {}.", highestBit(support), numQubits - 1);
    return support;
}

}  // namespace quest::api
