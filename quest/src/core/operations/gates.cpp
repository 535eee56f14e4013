#include "core/operations/gates.hpp"

#include <cmath>
#include <numbers>
#include <utility>

namespace quest::gates {

Operation hadamard(int target, Controls controls) {
    const Real r = std::numbers::sqrt2_v<Real> / 2;
    return Operation::dense({target}, {r, r, r, -r}, controls);
}

Operation sqrtSwap(int first, int second, Controls controls) {
    const Complex stay(0.5, 0.5);
    const Complex cross(0.5, -0.5);
    return Operation::dense({first, second}, {1, 0, 0, 0, 0, stay, cross, 0, 0, cross, stay, 0, 0, 0, 0, 1}, controls);
}

Operation phase(Complex factor, Controls controls) { return Operation::diagonal({}, {factor}, controls); }

Operation pauliString(PauliMasks string, Controls controls) { return Operation::pauli(string, 0, 1, controls); }

Operation pauliRotation(PauliMasks string, Real angle, Controls controls) {
    return Operation::pauli(string, std::cos(angle / 2), {0, -std::sin(angle / 2)}, controls);
}

Operation pauliRotation(PauliMasks string, Complex angle, Controls controls) {
    const Complex half = angle / Real{2};
    return Operation::pauli(string, std::cos(half), Complex(0, -1) * std::sin(half), controls);
}

Operation axisRotation(int target, Real angle, std::array<Real, 3> axis, Controls controls) {
    const Real c = std::cos(angle / 2);
    const Real s = std::sin(angle / 2) / std::hypot(axis[0], axis[1], axis[2]);
    const auto [x, y, z] = axis;
    return Operation::dense({target}, {{c, -s * z}, {-s * y, -s * x}, {s * y, -s * x}, {c, s * z}}, controls);
}

}  // namespace quest::gates

namespace quest {

std::vector<Operation> projector(Controls outcome, Real factor) {
    std::vector<Operation> parts;
    for (Mask rest = outcome.mask; rest != 0;) {
        const Targets targets = Targets::of(depositBits(lowBits(maxOperationTargets), rest));
        rest &= ~targets.mask();
        std::vector<Complex> diagonal(powerOfTwo(targets.size()));
        diagonal[targets.gather(outcome.values)] = rest == 0 ? factor : 1;
        parts.push_back(Operation::diagonal(targets, std::move(diagonal)));
    }
    return parts;
}

std::vector<Operation> fourierTransform(std::span<const int> targets, bool inverse) {
    // The matrix is symmetric, so its inverse is its conjugate: the same circuit with each angle negated.
    const Real halfTurn = inverse ? -std::numbers::pi_v<Real> : std::numbers::pi_v<Real>;
    const auto count = static_cast<int>(targets.size());
    std::vector<Operation> circuit;
    for (int high = count - 1; high >= 0; high--) {
        circuit.push_back(gates::hadamard(targets[high]));
        for (int low = high - 1; low >= 0; low--)
            circuit.push_back(gates::phase(std::polar(Real{1}, std::ldexp(halfTurn, low - high)),
                                           Controls::allOnes(bit(targets[high]) | bit(targets[low]))));
    }
    for (int k = 0; k < count / 2; k++) circuit.push_back(Operation::swap(targets[k], targets[count - 1 - k]));
    return circuit;
}

}  // namespace quest
