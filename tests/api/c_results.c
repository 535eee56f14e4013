#include "api/c_program.h"

// C and C++ return complex numbers differently on some platforms.
int checkComplexResults(void) {
    const Qureg psi = createQureg(1);
    const Qureg phi = createQureg(1);
    const Qureg rho = createDensityQureg(1);
    const PauliStrSum sum = createInlinePauliStrSum("1+2i Z");
    const FullStateDiagMatr matrix = createFullStateDiagMatrFromPauliStrSum(sum);
    initDebugState(psi);
    initDebugState(rho);

    CHECK_CLOSE(getQuregAmp(psi, 1), 0.2 + 0.3 * I);
    CHECK_CLOSE(getDensityQuregAmp(rho, 0, 1), 0.4 + 0.5 * I);
    CHECK_CLOSE(calcInnerProduct(psi, phi), -0.1 * I);
    CHECK_CLOSE(calcExpecNonHermitianPauliStrSum(phi, sum), 1 + 2 * I);
    CHECK_CLOSE(calcExpecNonHermitianFullStateDiagMatr(phi, matrix), 1 + 2 * I);
    CHECK_CLOSE(calcExpecNonHermitianFullStateDiagMatrPower(phi, matrix, 2), -3 + 4 * I);

    destroyFullStateDiagMatr(matrix);
    destroyPauliStrSum(sum);
    destroyQureg(rho);
    destroyQureg(phi);
    destroyQureg(psi);
    return 0;
}

static qcomp twoVariables(qindex* values) { return getQcomp(values[0], values[1]); }

int checkComplexCallbacks(void) {
    int widths[] = {2, 1};
    const DiagMatr diagonal = createDiagMatr(3);
    const FullStateDiagMatr full = createFullStateDiagMatr(3);
    setDiagMatrFromMultiVarFunc(diagonal, twoVariables, widths, 2, 0);
    setFullStateDiagMatrFromMultiVarFunc(full, twoVariables, widths, 2, 1);
    CHECK_CLOSE(diagonal.cpuElems[6], 2 + I);
    CHECK_CLOSE(full.cpuElems[6], -2 - I);

    destroyFullStateDiagMatr(full);
    destroyDiagMatr(diagonal);
    return 0;
}

// Each call without the final flag is undone by one with it.
int checkOlderArgumentLists(void) {
    const Qureg qureg = createQureg(3);
    const PauliStrSum sum = createInlinePauliStrSum("1 XYZ");
    initClassicalState(qureg, 3);

    applyFullQuantumFourierTransform(qureg);
    applyQuantumFourierTransform(qureg, (int[]){0, 1, 2}, 3, true);
    applyQuantumFourierTransform(qureg, (int[]){0, 1, 2}, 3);
    applyFullQuantumFourierTransform(qureg, true);
    applyTrotterizedPauliStrSumGadget(qureg, sum, 0.5, 2, 1);
    applyTrotterizedUnitaryTimeEvolution(qureg, sum, 0.5, 2, 1, false);
    CHECK_CLOSE(getQuregAmp(qureg, 3), 1);

    destroyPauliStrSum(sum);
    destroyQureg(qureg);
    return 0;
}
