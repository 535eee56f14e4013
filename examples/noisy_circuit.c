// Prepares a GHZ state on a density matrix, with dephasing after each gate and damping at the end.
#include <math.h>
#include <stdio.h>

#include "quest.h"

int main(void) {
    const int numQubits = 6;
    const qreal dephasing = 0.02;
    const qreal damping = 0.05;

    initQuESTEnv();
    Qureg noisy = createDensityQureg(numQubits);
    Qureg ideal = createQureg(numQubits);

    applyHadamard(noisy, 0);
    applyHadamard(ideal, 0);
    for (int qubit = 1; qubit < numQubits; ++qubit) {
        applyControlledPauliX(noisy, qubit - 1, qubit);
        applyControlledPauliX(ideal, qubit - 1, qubit);
        mixDephasing(noisy, qubit, dephasing);
    }
    for (int qubit = 0; qubit < numQubits; ++qubit) mixDamping(noisy, qubit, damping);

    // Only the four corners of the density matrix overlap with the ideal state.
    const double survival = pow(1 - damping, numQubits);
    const double coherence = pow(1 - 2 * dephasing, numQubits - 1) * sqrt(survival);
    const double expected = (1 + pow(damping, numQubits) + survival + 2 * coherence) / 4;
    const double fidelity = calcFidelity(noisy, ideal);
    printf("The fidelity is %.6f; theory gives %.6f.\n", fidelity, expected);
    reportScalar("Purity", calcPurity(noisy));

    destroyQureg(ideal);
    destroyQureg(noisy);
    finalizeQuESTEnv();
    return fabs(fidelity - expected) < 1e-5 ? 0 : 1;
}
