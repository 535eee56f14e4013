// An XX spin chain with the right couplings carries an excitation from one end to the other, perfectly.
#include <math.h>
#include <stdio.h>

#include "quest.h"

enum { numSpins = 10, numTerms = 2 * (numSpins - 1), numSteps = 8 };

static PauliStrSum createHamiltonian(void) {
    PauliStr strings[numTerms];
    qcomp coeffs[numTerms];
    for (int left = 0; left < numSpins - 1; ++left) {
        int pair[] = {left, left + 1};
        strings[2 * left] = getPauliStr("XX", pair, 2);
        strings[2 * left + 1] = getPauliStr("YY", pair, 2);
        coeffs[2 * left] = coeffs[2 * left + 1] = sqrt((left + 1) * (numSpins - 1 - left)) / 4;
    }
    return createPauliStrSum(strings, coeffs, numTerms);
}

int main(void) {
    initQuESTEnv();
    PauliStrSum hamiltonian = createHamiltonian();
    Qureg qureg = createQureg(numSpins);
    applyPauliX(qureg, 0);

    // The transfer takes a time of pi.
    const double stepTime = acos(-1) / numSteps;
    printf("time   chance that each spin is excited\n");
    for (int step = 1; step <= numSteps; ++step) {
        applyTrotterizedUnitaryTimeEvolution(qureg, hamiltonian, stepTime, 4, 2, false);
        printf("%.2f ", step * stepTime);
        for (int spin = 0; spin < numSpins; ++spin) printf("  %.2f", (double)calcProbOfQubitOutcome(qureg, spin, 1));
        printf("\n");
    }
    const bool hasArrived = calcProbOfQubitOutcome(qureg, numSpins - 1, 1) > 0.999;

    destroyQureg(qureg);
    destroyPauliStrSum(hamiltonian);
    finalizeQuESTEnv();
    return hasArrived ? 0 : 1;
}
