#include "gpu/program/pending_phases.hpp"

#include <cmath>
#include <utility>

#include "core/operations/matrix.hpp"

namespace quest::gpu {

bool PendingPhases::absorb(const Operation& operation) {
    const Mask support = operation.support();
    if (countBits(support) > 2) return false;

    const Targets qubits = Targets::of(support);
    std::array<Complex, 4> d;
    for (int k = 0; k < 4; k++) {
        d[k] = diagonalElement(operation, qubits.spread(k));
        // Larger and smaller factors could overflow on their way to cancelling.
        if (!(std::abs(std::norm(d[k]) - 1) < 1e-6)) return false;
    }
    const auto over = [](Complex a, Complex b) { return b == Complex(1) ? a : a * std::conj(b) / std::norm(b); };
    unpaired_.constant *= d[0];
    for (int k = 0; k < qubits.size(); k++)
        if (d[1 << k] != d[0]) unpaired_.multiply(qubits[k], over(d[1 << k], d[0]));
    if (d[0] * d[3] != d[1] * d[2] && qubits.size() == 2) pairs_.push_back({support, over(d[0] * d[3], d[1] * d[2])});
    return true;
}

Mask PendingPhases::pairedQubits() const {
    Mask qubits = 0;
    for (const Pair& pair : pairs_) qubits |= pair.qubits;
    return qubits;
}

PhaseProduct PendingPhases::takeFactorsOn(int hub) {
    PhaseProduct product;
    if (hasBit(unpaired_.qubits, hub)) product.constant = unpaired_.ofQubit[hub];
    unpaired_.qubits &= ~bit(hub);
    std::erase_if(pairs_, [&](const Pair& pair) {
        if (hasBit(pair.qubits, hub)) product.multiply(lowestBit(pair.qubits & ~bit(hub)), pair.factor);
        return hasBit(pair.qubits, hub);
    });
    return product;
}

PhaseProduct PendingPhases::takeUnpaired() { return std::exchange(unpaired_, {}); }

}  // namespace quest::gpu
