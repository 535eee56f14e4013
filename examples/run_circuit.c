/** @file
 * Loads an OpenQASM circuit once and runs it at several angles. Then applies it to a register, and samples that.
 */
#include <stdio.h>

#include "quest.h"
#include "quest/include/circuit.h"

static const char* const source =
    "OPENQASM 3.0;\n"
    "include \"stdgates.inc\";\n"
    "input float theta;\n"
    "qubit[2] q;\n"
    "ry(theta) q[0];\n"
    "cx q[0], q[1];\n"
    "bit[2] c = measure q;\n";

static void printAndDestroy(ShotCounts counts) {
    for (qindex k = 0; k < counts.numOutcomes; k++)
        printf("  %s: %lld", getShotOutcome(counts, k), (long long)getShotCount(counts, k));
    printf("\n");
    destroyShotCounts(counts);
}

int main(void) {
    initQuESTEnv();
    Circuit circuit = createInlineCircuit(source);

    CircuitOptions options = createCircuitOptions();
    setCircuitShots(options, 1000);
    setCircuitNoiseFromStr(options, "{\"noise\": [{\"type\": \"readout\", \"probability\": 0.01}]}");
    for (int theta = 0; theta <= 2; theta++) {
        setCircuitParam(circuit, "theta", theta);
        printf("theta = %d, with readout error:", theta);
        printAndDestroy(runCircuit(circuit, options).counts);
    }
    destroyCircuitOptions(options);

    Qureg qureg = createQureg(getCircuitNumQubits(circuit));
    applyCircuit(qureg, circuit);
    applyPauliX(qureg, 0);
    const int qubits[] = {0, 1};
    printf("theta = 2, then X on qubit 0:");
    printAndDestroy(sampleQureg(qureg, qubits, 2, 1000));

    destroyQureg(qureg);
    destroyCircuit(circuit);
    finalizeQuESTEnv();
    return 0;
}
