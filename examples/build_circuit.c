/** @file
 * Builds a circuit with no text, samples it, and differentiates its energy.
 */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "quest.h"
#include "quest/include/builder.h"
#include "quest/include/gradients.h"
#include "quest/include/observables.h"

/// The gates' numbers may change between releases, so they are looked up by name.
static int findGate(const char* name) {
    int number = 0;
    while (strcmp(getQuESTGateInfo(number).name, name) != 0) number++;
    return number;
}

/// Prepares cos(t) |00> + sin(t) |11>, and measures it.
static Circuit buildPair(void) {
    const CircuitBuilder builder = createCircuitBuilder(2);
    const int qubits[] = {0, 1};
    const CircuitExpr t = addCircuitParam(builder, "t");
    const CircuitAngle twice = {0, getCircuitExprOfOperation(builder, "*", getCircuitExprOfReal(builder, 2), t)};
    addCircuitGate(builder, findGate("ry"), qubits, &twice, NULL);
    addCircuitGate(builder, findGate("cx"), qubits, NULL, NULL);

    const qindex first = addCircuitBits(builder, "c", 2);
    const qindex bits[] = {first, first + 1};
    addCircuitMeasurement(builder, qubits, bits, 2);

    const Circuit circuit = createCircuitFromBuilder(builder);
    destroyCircuitBuilder(builder);
    return circuit;
}

int main(void) {
    initQuESTEnv();
    const bool prints = getQuESTEnv().rank == 0;
    const Circuit circuit = buildPair();
    const CircuitOptions options = createCircuitOptions();
    const double t = 0.4;

    setCircuitValues(options, &t, 1);
    const ShotCounts counts = runCircuit(circuit, options).counts;
    for (qindex k = 0; k < counts.numOutcomes && prints; k++)
        printf("%s: %lld\n", getShotOutcome(counts, k), getShotCount(counts, k));

    // The expectation of XX is sin(2t).
    const qcomp coeffs[] = {1};
    const qindex starts[] = {0, 2};
    const int qubits[] = {0, 1};
    const SparsePauliTerms terms = {1, coeffs, starts, "XX", qubits};
    const SparsePauliSum observable = createSparsePauliSum(terms);
    setCircuitSparseObservable(options, observable);
    double energy = 0;
    double slope = 0;
    calcCircuitGradients(circuit, options, &t, 1, &energy, &slope);
    if (prints) printf("<XX> = %.6f, and its derivative is %.6f\n", energy, slope);

    destroySparsePauliSum(observable);
    destroyShotCounts(counts);
    destroyCircuitOptions(options);
    destroyCircuit(circuit);
    finalizeQuESTEnv();
    return fabs(energy - sin(2 * t)) < 1e-5 && fabs(slope - (2 * cos(2 * t))) < 1e-5 ? 0 : 1;
}
