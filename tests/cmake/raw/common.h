// What the programs of raw_amplitudes*.cmake share. They are valid C, C++ and CUDA.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "quest.h"

// Too many for the first gates after a read to be applied directly.
enum { numQubits = 16 };

static inline void check(bool isTrue, const char* claim) {
    if (isTrue) return;
    printf("It is not true that %s\n", claim);
    exit(EXIT_FAILURE);
}

/// On the GPU if the argument says so, and distributed under a launcher.
static inline Qureg startWith(int argc, char** argv) {
    const int usesGpu = argc > 1 && strcmp(argv[1], "gpu") == 0;
    const int usesRanks = argc > 1 && strcmp(argv[1], "ranks") == 0;
    initCustomQuESTEnv(usesRanks, usesGpu, 0);
    return createCustomQureg(numQubits, 0, usesRanks, usesGpu, 0);
}

/// Whether 40 gates, which undo each other, take fewer than 40 kernels.
static inline bool fuses(Qureg qureg) {
    startQuESTProfile();
    for (int k = 0; k < 40; k++) applyPauliX(qureg, k % 4);
    stopQuESTProfile();
    return getQuESTProfileTotal().numKernels < 40;
}

/// The real part of an amplitude, since C and C++ spell that differently.
static inline qreal* realAt(qcomp* amps, qindex index) { return (qreal*)amps + 2 * index; }
