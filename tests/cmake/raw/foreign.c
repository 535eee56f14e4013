// Declares the library for itself, as a binding from another language does.
#include <stdio.h>

// The type of the library's qreal.
#ifndef REAL
#define REAL double
#endif

typedef struct {
    int flags[8];
    long long sizes[5];
    REAL* amps[4];
    long long rest[5];
} Qureg;

void initCustomQuESTEnv(int useDistrib, int useGpuAccel, int useMultithread);
Qureg createQureg(int numQubits);
void applyPauliX(Qureg qureg, int target);

int main(void) {
    initCustomQuESTEnv(0, 0, 0);
    const Qureg qureg = createQureg(16);
    applyPauliX(qureg, 3);
    printf("amplitude %g\n", (double)qureg.amps[0][16]);
    return 0;
}
