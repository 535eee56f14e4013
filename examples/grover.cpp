// Grover's search for several marked items at once, with the oracle written as a full-state diagonal.
#include <cmath>
#include <iostream>
#include <numeric>

#include "quest.h"

int main() {
    const int numQubits = 12;
    const std::vector<qindex> marked = {314, 1618, 2718};

    initQuESTEnv();
    Qureg qureg = createQureg(numQubits);
    std::vector<int> qubits(numQubits);
    std::iota(qubits.begin(), qubits.end(), 0);

    std::vector<qcomp> signs(qureg.numAmps, 1);
    for (const qindex item : marked) signs[item] = -1;
    FullStateDiagMatr oracle = createFullStateDiagMatr(numQubits);
    setFullStateDiagMatr(oracle, 0, signs);

    // Each query turns the state by twice this angle towards the marked items.
    const double angle = std::asin(std::sqrt(static_cast<double>(marked.size()) / qureg.numAmps));
    const int numQueries = static_cast<int>(std::atan(1) / angle);

    initPlusState(qureg);
    for (int query = 0; query < numQueries; ++query) {
        applyFullStateDiagMatr(qureg, oracle);

        // Reflect about the plus state.
        for (const int qubit : qubits) applyRotateY(qureg, qubit, std::acos(0));
        applyMultiQubitPhaseFlip(qureg, qubits);
        for (const int qubit : qubits) applyRotateY(qureg, qubit, -std::acos(0));
    }

    double success = 0;
    for (const qindex item : marked) success += calcProbOfBasisState(qureg, item);
    const double expected = std::pow(std::sin((2 * numQueries + 1) * angle), 2);
    std::cout << "After " << numQueries << " queries, the chance of a marked item is " << success << "; theory gives "
              << expected << ".\n";
    std::cout << "Measured item " << applyMultiQubitMeasurement(qureg, qubits) << ".\n";

    destroyFullStateDiagMatr(oracle);
    destroyQureg(qureg);
    finalizeQuESTEnv();
    return std::abs(success - expected) < 1e-3 ? 0 : 1;
}
