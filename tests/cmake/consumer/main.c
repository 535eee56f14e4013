#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "quest.h"
#include "quest/include/circuit.h"

void prepareBellState(Qureg qureg);

static bool gatesWork(void) {
    Qureg qureg = createQureg(2);
    prepareBellState(qureg);
    const double amplitude = creal(getQuregAmp(qureg, 3));
    printf("QuEST %s API: the amplitude of |11> is %f\n", QUEST_VERSION_STRING, amplitude);
    destroyQureg(qureg);
    return fabs(2 * amplitude * amplitude - 1) < 1e-6;
}

static bool openQasmWorks(void) {
    Circuit circuit = createInlineCircuit("qubit[3] q; x q[0]; cx q[0], q[1];");
    CircuitOptions options = createCircuitOptions();
    const ShotCounts counts = runCircuit(circuit, options).counts;
    printf("OpenQASM: the outcome is %s\n", getShotOutcome(counts, 0));
    const bool isRight = counts.numOutcomes == 1 && strcmp(getShotOutcome(counts, 0), "011") == 0;
    destroyShotCounts(counts);
    destroyCircuitOptions(options);
    destroyCircuit(circuit);
    return isRight;
}

int main(void) {
    initQuESTEnv();
    const bool works = gatesWork() && openQasmWorks();
    finalizeQuESTEnv();
    return works ? 0 : 1;
}
