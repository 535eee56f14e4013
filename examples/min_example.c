// The smallest useful program: make a Bell pair and measure it.
#include <stdio.h>

#include "quest.h"

int main(void) {
    initQuESTEnv();
    Qureg qureg = createQureg(2);

    applyHadamard(qureg, 0);
    applyControlledPauliX(qureg, 0, 1);
    reportQureg(qureg);

    const int first = applyQubitMeasurement(qureg, 0);
    const int second = applyQubitMeasurement(qureg, 1);
    printf("Measured %d and %d.\n", first, second);

    destroyQureg(qureg);
    finalizeQuESTEnv();
    return first == second ? 0 : 1;
}
