// Grover's search finds one marked item among 4,096 in 50 queries.
#include <math.h>
#include <stdio.h>

#include "quest.h"

enum { numQubits = 12, marked = 2718 };

// Negates the amplitude of one basis state.
static void flipSignOf(Qureg qureg, int item) {
    int controls[numQubits - 1];
    int states[numQubits - 1];
    for (int qubit = 1; qubit < numQubits; ++qubit) {
        controls[qubit - 1] = qubit;
        states[qubit - 1] = (item >> qubit) & 1;
    }
    DiagMatr1 flip = getInlineDiagMatr1({1, 1});
    flip.elems[item & 1] = -1;
    applyMultiStateControlledDiagMatr1(qureg, controls, states, numQubits - 1, 0, flip);
}

static void applyHadamards(Qureg qureg) {
    for (int qubit = 0; qubit < numQubits; ++qubit) applyHadamard(qureg, qubit);
}

int main(void) {
    initQuESTEnv();
    Qureg qureg = createQureg(numQubits);
    initPlusState(qureg);

    // Each query turns the state by twice this angle towards the marked item.
    const double angle = asin(pow(2, -0.5 * numQubits));
    const int numQueries = (int)(atan(1) / angle);
    for (int query = 0; query < numQueries; ++query) {
        flipSignOf(qureg, marked);
        applyHadamards(qureg);
        flipSignOf(qureg, 0);
        applyHadamards(qureg);
    }

    const double probability = calcProbOfBasisState(qureg, marked);
    const double expected = pow(sin((2 * numQueries + 1) * angle), 2);
    printf("After %d queries, item %d has probability %.6f; theory gives %.6f.\n", numQueries, marked, probability,
           expected);

    destroyQureg(qureg);
    finalizeQuESTEnv();
    return fabs(probability - expected) < 1e-3 ? 0 : 1;
}
