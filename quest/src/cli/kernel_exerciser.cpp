#include "cli/kernel_exerciser.hpp"

#include <algorithm>
#include <numeric>
#include <string>

#include "cli/tasks.hpp"
#include "quest/include/entanglement.h"
#include "quest/include/gradients.h"

namespace quest::cli {

namespace {

/// This is one more target than a queued matrix can have.
constexpr int numWideTargets = 5;
constexpr std::size_t numTerms = 8;
constexpr int numBatchedQubits = 6;
constexpr qindex numBatchedSets = 1024;

std::vector<int> firstQubits(int count) {
    std::vector<int> qubits(count);
    std::iota(qubits.begin(), qubits.end(), 0);
    return qubits;
}

void applySingleGates(Qureg qureg) {
    const int top = qureg.numQubits - 1;
    setQuESTSetting("execution", "eager");
    applyHadamard(qureg, top);
    applyControlledHadamard(qureg, 0, top);
    applyControlledT(qureg, top, 3);
    applyPauliGadget(qureg, getPauliStr("XYZ", {1, 5, top}), 1);
    applySwap(qureg, 4, top);
}

void applyFusedGates(Qureg qureg) {
    setQuESTSetting("execution", "deferred");
    for (const char* stages : {"tensor", "portable"}) {
        setQuESTSetting("gpu_stages", stages);
        loadWorkload("qft", qureg.numQubits, 1).applyTo(qureg);
        syncQuESTEnv();
    }
    // With one thread and a large cache, a tile could hold all the qubits, and reorder them in an ordinary pass.
    setQuESTNumericSetting("cpu_tile_qubits", std::clamp(qureg.numQubits - 4, 4, 12));
    setQuESTNumericSetting("gpu_cluster_qubits", 0);  // So could a cluster.
    for (int q = 0; q < qureg.numQubits / 2; q++) applySwap(qureg, q, qureg.numQubits - 1 - q);
    syncQuESTEnv();
    resetQuESTSetting("cpu_tile_qubits");
    resetQuESTSetting("gpu_cluster_qubits");
}

/// Parities are computed and uncomputed over more qubits than two tiles hold, and leave one qubit changed. Another
/// changes so seldom that only trying every index finds it.
void applyClassicalLogic(Qureg qureg) {
    const int top = qureg.numQubits - 1;
    setQuESTNumericSetting("gpu_tile_qubits", std::clamp((top - 1) / 2, 4, 12));
    for (int repeat = 0; repeat < 3; repeat++)
        for (int step = 1; step < 2 * top; step++) {
            const int target = std::min(step, 2 * top - step);
            applyControlledPauliX(qureg, target - 1, target);
        }
    std::vector<int> controls(top - 1);
    std::iota(controls.begin(), controls.end(), 2);
    applyMultiControlledPauliX(qureg, controls.data(), top - 1, 1);
    syncQuESTEnv();
    resetQuESTSetting("gpu_tile_qubits");
}

void applyWideOperators(Qureg qureg) {
    setQuESTSetting("execution", "deferred");
    const int top = qureg.numQubits - 1;
    for (const char* letters : {"XXXYYZ", "XYZXYX", "YXXXXY"})
        applyPauliGadget(qureg, getPauliStr(letters, {0, 2, 4, top - 2, top - 1, top}), 1);
    const CompMatr matrix = createCompMatr(numWideTargets);
    const DiagMatr diagonal = createDiagMatr(numWideTargets);
    for (qindex k = 0; k < matrix.numRows; k++) matrix.cpuElems[k][k] = diagonal.cpuElems[k] = 1;
    syncCompMatr(matrix);
    syncDiagMatr(diagonal);
    leftapplyCompMatr(qureg, firstQubits(numWideTargets), matrix);
    leftapplyDiagMatrPower(qureg, firstQubits(numWideTargets), diagonal, 2);

    // No tile is wider than its register.
    const Qureg narrow = createCustomQureg(numWideTargets, 0, 0, qureg.isGpuAccelerated, -1);
    leftapplyCompMatr(narrow, firstQubits(numWideTargets), matrix);
    destroyQureg(narrow);
    destroyDiagMatr(diagonal);
    destroyCompMatr(matrix);
}

void readResults(Qureg qureg) {
    constexpr qindex maxShots = 1 << 20;
    calcTotalProb(qureg);
    calcProbOfQubitOutcome(qureg, 0, 1);
    calcVonNeumannEntropy(qureg, firstQubits(2).data(), 2);
    destroyShotCounts(sampleQureg(qureg, firstQubits(qureg.numQubits).data(), qureg.numQubits,
                                  std::min(qureg.numAmps / 16, maxShots)));

    const FullStateDiagMatr diagonal =
        createCustomFullStateDiagMatr(qureg.numQubits, qureg.isDistributed, qureg.isGpuAccelerated, -1);
    syncFullStateDiagMatr(diagonal);
    calcExpecNonHermitianFullStateDiagMatr(qureg, diagonal);
    leftapplyFullStateDiagMatr(qureg, diagonal);
    destroyFullStateDiagMatr(diagonal);
}

void combineStateVectors(Qureg qureg) {
    const Qureg other = createCloneQureg(qureg);
    const PauliStrSum sum =
        createPauliStrSum({getPauliStr("XZ", {0, 3}), getPauliStr("Y", {qureg.numQubits - 1})}, {1, 1});
    initDebugState(other);
    calcInnerProduct(qureg, other);
    calcExpecPauliStrSum(qureg, sum);
    leftapplyPauliStrSum(qureg, sum, other);
    setQuregToWeightedSum(qureg, {1, 1}, {qureg, other});
    destroyPauliStrSum(sum);
    destroyQureg(other);
}

void useDensityMatrices(int numQubits, int useGpuAccel) {
    const Qureg pure = createCustomQureg(numQubits, 0, 0, useGpuAccel, -1);
    const Qureg density = createCustomQureg(numQubits, 1, 0, useGpuAccel, -1);
    const Qureg other = createCloneQureg(density);
    const PauliStrSum sum = molecularSum(numQubits, numTerms);
    const qindex side = std::min<qindex>(pure.numAmps, 1024);
    setQuregToPauliStrSum(other, sum);
    setDensityQuregAmps(other, 0, 0, getDensityQuregAmps(density, 0, 0, side, side));
    initPureState(density, pure);
    calcExpecPauliStrSum(density, sum);
    calcFidelity(density, pure);
    calcDistance(density, other);
    destroyQureg(other);
    destroyQureg(calcPartialTrace(density, {numQubits - 1}));
    destroyPauliStrSum(sum);
    destroyQureg(density);
    destroyQureg(pure);
}

void takeGradients(int numQubits, qindex numSets, int useGpuAccel) {
    const std::string text = "input float t; qubit[" + std::to_string(numQubits) + "] q; U(t, t, 0) q;";
    const Circuit circuit = createInlineCircuit(text.c_str());
    const CircuitOptions options = createCircuitOptions();
    const PauliStrSum sum = createInlinePauliStrSum("1 X");
    const std::vector<double> angles(numSets, 1);
    std::vector<double> results(numSets);
    setCircuitGpuAccel(options, useGpuAccel);
    setCircuitObservable(options, sum);
    if (numSets > 1) {
        setCircuitDistribution(options, 0);
        calcCircuitEnergies(circuit, options, angles.data(), numSets, results.data());
    }
    calcCircuitGradients(circuit, options, angles.data(), numSets, nullptr, results.data());
    destroyPauliStrSum(sum);
    destroyCircuitOptions(options);
    destroyCircuit(circuit);
}

/// Almost every shot has a history of its own, so a GPU runs them as a batch.
void takeShots(int useGpuAccel) {
    const std::string size = std::to_string(numBatchedQubits);
    const std::string text =
        "qubit[" + size + "] q; bit[" + size + "] c; for int k in [0:3] { U(1, 2, 3) q; c = measure q; }";
    const Circuit circuit = createInlineCircuit(text.c_str());
    const CircuitOptions options = createCircuitOptions();
    setCircuitGpuAccel(options, useGpuAccel);
    setCircuitDistribution(options, 0);
    destroyShotCounts(runCircuit(circuit, options).counts);
    destroyCircuitOptions(options);
    destroyCircuit(circuit);
}

}  // namespace

void launchEveryKernel(int numQubits, bool usesGpu) {
    const int useGpuAccel = usesGpu ? 1 : 0;
    setQuESTValidationOff();
    const Qureg qureg = createCustomQureg(numQubits, 0, getQuESTEnv().isDistributed, useGpuAccel, -1);
    initRandomPureState(qureg);
    for (const auto& [name, step] : {std::pair{"single gates", &applySingleGates},
                                     {"fused gates", applyFusedGates},
                                     {"classical logic", applyClassicalLogic},
                                     {"wide operators", applyWideOperators},
                                     {"results", readResults},
                                     {"combinations", combineStateVectors}}) {
        pushQuESTRegion(name);
        step(qureg);
        popQuESTRegion();
    }
    destroyQureg(qureg);
    pushQuESTRegion("gradients");
    takeGradients(numQubits, 1, useGpuAccel);
    popQuESTRegion();
    pushQuESTRegion("batches");
    takeGradients(numBatchedQubits, numBatchedSets, useGpuAccel);
    if (usesGpu) takeShots(useGpuAccel);
    popQuESTRegion();
    pushQuESTRegion("density matrices");
    useDensityMatrices(numQubits / 2, useGpuAccel);
    popQuESTRegion();
}

}  // namespace quest::cli
