/** @file
 * Finds the ground energy of two coupled spins in a field, by gradient descent on a circuit's angles.
 */
#include <math.h>
#include <stdio.h>

#include "quest.h"
#include "quest/include/gradients.h"

enum { numAngles = 3, numSteps = 200 };

int main(void) {
    initQuESTEnv();
    const Circuit circuit = createInlineCircuit(
        "include \"stdgates.inc\"; input array[float, 3] w; qubit[2] q;"
        "ry(w[0]) q[0]; cx q[0], q[1]; ry(w[1]) q[0]; ry(w[2]) q[1];");
    const PauliStrSum hamiltonian = createInlinePauliStrSum("1 ZZ\n1 XI\n1 IX");
    const CircuitOptions options = createCircuitOptions();
    setCircuitObservable(options, hamiltonian);

    double angles[numAngles] = {0.1, -0.2, -0.3};
    double gradient[numAngles];
    double energy = 0;
    for (int step = 0; step < numSteps; step++) {
        calcCircuitGradients(circuit, options, angles, 1, &energy, gradient);
        for (int k = 0; k < numAngles; k++) angles[k] -= 0.3 * gradient[k];
    }

    const double exact = -2.2360679774997897;  // Minus the square root of 5.
    if (getQuESTEnv().rank == 0) printf("Energy %.6f after %d steps; the exact one is %.6f\n", energy, numSteps, exact);

    destroyCircuitOptions(options);
    destroyPauliStrSum(hamiltonian);
    destroyCircuit(circuit);
    finalizeQuESTEnv();
    return fabs(energy - exact) < 1e-5 ? 0 : 1;
}
