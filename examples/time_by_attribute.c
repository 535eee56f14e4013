// Profiles a small study in named regions, and groups its kernels' time by one of their attributes.
//
//     time_by_attribute_c [QUBITS [ATTRIBUTE]]
//
// With QUEST_PROFILE=profile.html it also writes the page.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "quest.h"

enum { maxGroups = 64, numLayers = 4 };

static void applyLayer(Qureg qureg, int layer) {
    for (int q = 0; q < qureg.numQubits; q++) applyRotateY(qureg, q, (qreal)(0.1 * (q + layer + 1)));
    for (int q = layer % 2; q + 1 < qureg.numQubits; q += 2) applyControlledPauliX(qureg, q, q + 1);
}

static void study(Qureg qureg) {
    pushQuESTRegion("prepare");
    initRandomPureState(qureg);
    popQuESTRegion();

    pushQuESTRegion("ansatz");
    PendingReal correlations[numLayers];
    for (int layer = 0; layer < numLayers; layer++) {
        pushQuESTRegion("layer");
        applyLayer(qureg, layer);
        popQuESTRegion();
        // The device takes this in its turn, while the host goes on to the next layer.
        correlations[layer] = startCalcExpecPauliStr(qureg, getInlinePauliStr("XX", {0, 1}));
    }
    for (int layer = 0; layer < numLayers; layer++)
        printf("<XX> = %+.6f\n", (double)collectPendingReal(correlations[layer]));
    popQuESTRegion();

    pushQuESTRegion("Fourier transform");
    applyFullQuantumFourierTransform(qureg, false);
    popQuESTRegion();

    pushQuESTRegion("measure");
    applyQubitMeasurement(qureg, 0);
    popQuESTRegion();
}

static void printTimeBy(const char* attribute) {
    char values[maxGroups][32];
    double seconds[maxGroups] = {0};
    int numGroups = 0;
    for (int k = 0; k < getQuESTNumProfileEntries(); k++) {
        const QuESTProfileEntry entry = getQuESTProfileEntry(k);
        if (strcmp(entry.kind, "kernel") != 0) continue;
        const char* value = getQuESTKernelAttribute(entry.name, attribute);
        int group = 0;
        while (group < numGroups && strcmp(values[group], value) != 0) group++;
        if (group == maxGroups) continue;
        if (group == numGroups) snprintf(values[numGroups++], sizeof values[0], "%s", value);
        seconds[group] += entry.seconds;
    }
    for (int group = 0; group < numGroups; group++)
        printf("%s = %s: %.3f ms\n", attribute, values[group], 1e3 * seconds[group]);
}

int main(int argc, char** argv) {
    initQuESTEnv();
    const Qureg qureg = createQureg(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 16);

    startQuESTProfile();
    study(qureg);
    stopQuESTProfile();
    if (getQuESTEnv().rank == 0) printTimeBy(argc > 2 ? argv[2] : "MaxLoopDimensions");

    destroyQureg(qureg);
    finalizeQuESTEnv();
    return 0;
}
