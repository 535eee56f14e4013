#include "core/operations/fourier.hpp"

#include <cmath>
#include <numbers>

#include "core/operations/gates.hpp"

namespace quest {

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
