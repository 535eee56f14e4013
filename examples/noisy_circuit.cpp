// A three-qubit repetition code protects a qubit from bit flips, which are given as a Kraus map.
#include <cmath>
#include <iostream>

#include "quest.h"

int main() {
    const qreal p = 0.1;

    initQuESTEnv();
    const qreal keep = std::sqrt(1 - p);
    const qreal flip = std::sqrt(p);
    KrausMap bitFlip = createInlineKrausMap(1, 2, {{{keep, 0}, {0, keep}}, {{0, flip}, {flip, 0}}});

    // The message is a Y eigenstate, which a bit flip makes orthogonal to itself.
    Qureg message = createQureg(1);
    Qureg code = createDensityQureg(3);
    for (const Qureg& qureg : {message, code}) {
        applyHadamard(qureg, 0);
        applyS(qureg, 0);
    }

    applyControlledMultiQubitNot(code, 0, {1, 2});
    for (const int qubit : {0, 1, 2}) mixKrausMap(code, {qubit}, bitFlip);
    applyControlledMultiQubitNot(code, 0, {1, 2});
    applyMultiControlledPauliX(code, {1, 2}, 0);

    // The code fails when two or three qubits flip.
    Qureg decoded = calcReducedDensityMatrix(code, {0});
    const qreal error = 1 - calcFidelity(decoded, message);
    const qreal expected = 3 * p * p - 2 * p * p * p;
    std::cout << "The code lowers the error from " << p << " to " << error << "; theory gives " << expected << ".\n";

    for (const Qureg& qureg : {message, code, decoded}) destroyQureg(qureg);
    destroyKrausMap(bitFlip);
    finalizeQuESTEnv();
    return std::abs(error - expected) < 1e-5 ? 0 : 1;
}
