// Neel order melts in a Heisenberg chain, while the energy stays constant.
#include <cmath>
#include <iostream>

#include "quest.h"

namespace {

constexpr int numSpins = 12;

PauliStrSum createHamiltonian() {
    std::vector<PauliStr> strings;
    for (int left = 0; left + 1 < numSpins; ++left)
        for (const char* paulis : {"XX", "YY", "ZZ"}) strings.push_back(getPauliStr(paulis, {left, left + 1}));
    return createPauliStrSum(strings, std::vector<qcomp>(strings.size(), 0.25));
}

PauliStrSum createStaggeredMagnetisation() {
    std::vector<PauliStr> strings;
    std::vector<qcomp> coeffs;
    for (int spin = 0; spin < numSpins; ++spin) {
        strings.push_back(getPauliStr("Z", {spin}));
        coeffs.emplace_back((spin % 2 == 0 ? 1.0 : -1.0) / numSpins);
    }
    return createPauliStrSum(strings, coeffs);
}

}  // namespace

int main() {
    initQuESTEnv();
    PauliStrSum hamiltonian = createHamiltonian();
    PauliStrSum order = createStaggeredMagnetisation();

    Qureg qureg = createQureg(numSpins);
    for (int spin = 1; spin < numSpins; spin += 2) applyPauliX(qureg, spin);

    const qreal stepTime = 0.25;
    std::cout << std::fixed << "time      order     energy\n";
    for (int step = 1; step <= 6; ++step) {
        applyTrotterizedUnitaryTimeEvolution(qureg, hamiltonian, stepTime, 4, 1, false);
        std::cout << step * stepTime << "  " << calcExpecPauliStrSum(qureg, order) << "  "
                  << calcExpecPauliStrSum(qureg, hamiltonian) << "\n";
    }

    // Each bond of the Neel state has an energy of -1/4.
    const bool isConserved = std::abs(calcExpecPauliStrSum(qureg, hamiltonian) + 0.25 * (numSpins - 1)) < 1e-2;
    const bool hasMelted = std::abs(calcExpecPauliStrSum(qureg, order)) < 0.3;

    destroyQureg(qureg);
    destroyPauliStrSum(order);
    destroyPauliStrSum(hamiltonian);
    finalizeQuESTEnv();
    return isConserved && hasMelted ? 0 : 1;
}
