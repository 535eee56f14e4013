// The marks on a register's two copies, and reductions that are collected later.
#include <cmath>

#include "observers/common.hpp"

namespace quest::test {

namespace {

bool isAnything(Pattern /*pattern*/) { return true; }
bool isWait(Pattern pattern) { return pattern == Pattern::wait; }

}  // namespace

TEST_CASE("a marked sync copies when the other side is newer, and only then") {
    forEachDeployment([](const Deployment& deployment) {
        if (deployment.isSingle) return;
        const Owned qureg(deployment.create(6));
        applyPauliX(qureg, 0);
        applySwap(qureg, 0, 5);
        REQUIRE((isQuregSyncFromGpuNeeded(qureg) && !isQuregSyncToGpuNeeded(qureg)));
        REQUIRE_REFUSED(markQuregModifiedOnCpu, qureg);
        REQUIRE(launchesOf([&] { syncQuregToGpuIfNeeded(qureg); }, isAnything).empty());

        syncQuregFromGpuIfNeeded(qureg);
        REQUIRE(qureg.cpuAmps[32] == qcomp(1));
        calcTotalProb(qureg);
        REQUIRE(launchesOf([&] { syncQuregFromGpuIfNeeded(qureg); }, isAnything).empty());

        qureg.cpuAmps[3] = 2;
        markQuregModifiedOnCpu(qureg);
        REQUIRE((!isQuregSyncFromGpuNeeded(qureg) && isQuregSyncToGpuNeeded(qureg)));
        REQUIRE_REFUSED(markQuregModifiedOnGpu, qureg);
        syncQuregToGpuIfNeeded(qureg);
        REQUIRE((calcTotalProb(qureg) == 5 && !isQuregSyncToGpuNeeded(qureg)));

        markQuregModifiedOnGpu(qureg);
        syncSubQuregFromGpu(qureg, 0, 8);
        REQUIRE(isQuregSyncFromGpuNeeded(qureg));
        syncQuregFromGpu(qureg);
        REQUIRE_FALSE(isQuregSyncFromGpuNeeded(qureg));
    });
}

TEST_CASE("every kind of change marks the GPU copy, and is refused while the CPU copy is marked") {
    for (const Deployment& deployment : plainDeployments()) {
        const Owned qureg(deployment.create(5, true));
        const Owned pure(deployment.create(5));
        const Owned matrix(createCompMatr(5));
        const Owned diagonal(createDiagMatr(5));
        syncCompMatr(matrix);
        syncDiagMatr(diagonal);
        const std::vector qubits{0, 1, 2, 3, 4};
        qcomp amplitude = 1;
        const auto check = [&](const char* function, Action change) {
            syncQuregFromGpu(qureg);
            const oracle::State before = stateOf(qureg);
            markQuregModifiedOnCpu(qureg);
            requireContains(requireRefusal(function, change), "syncQuregToGpuIfNeeded");
            requireState(qureg, before);
            syncQuregToGpuIfNeeded(qureg);
            change();
            REQUIRE(isQuregSyncFromGpuNeeded(qureg));
        };
        check("initPlusState", [&] { initPlusState(qureg); });
        check("applyHadamard", [&] { applyHadamard(qureg, 0); });
        check("applyFullQuantumFourierTransform", [&] { applyFullQuantumFourierTransform(qureg); });
        check("mixDepolarising", [&] { mixDepolarising(qureg, 0, 0.5); });
        check("applyQubitMeasurement", [&] { applyQubitMeasurement(qureg, 0); });
        check("mixQureg", [&] { mixQureg(qureg, pure, 0.5); });
        check("setDensityQuregAmps", [&] { setDensityQuregAmps(qureg, 1, 1, {{amplitude}}); });
        check("setDensityQuregFlatAmps", [&] { setDensityQuregFlatAmps(qureg, 1, &amplitude, 1); });
        check("leftapplyCompMatr", [&] { leftapplyCompMatr(qureg, qubits, matrix); });
        check("leftapplyDiagMatr", [&] { leftapplyDiagMatr(qureg, qubits, diagonal); });
    }
}

TEST_CASE("a pending result is of the state when it was started") {
    forEachDeploymentAndKind([](const Deployment& deployment, bool isDensityMatrix) {
        const Owned sum(createPauliStrSum({getPauliStr("X", {5}), getPauliStr("Z", {5})}, {2, 3}));
        const std::array qubits{5, 0};
        const std::array outcomes{0, 0};
        std::vector<std::pair<PendingReal, double>> expected;
        {
            const Owned qureg(deployment.create(6, isDensityMatrix));
            for (int step = 1; step <= 3; step++) {
                applySwap(qureg, 0, 5);
                applyRotateY(qureg, 0, 0.5);
                applySwap(qureg, 0, 5);
                const double z = std::cos(0.5 * step);
                expected.insert(
                    expected.end(),
                    {{startCalcTotalProb(qureg), 1},
                     {startCalcProbOfQubitOutcome(qureg, 5, 1), (1 - z) / 2},
                     {startCalcProbOfMultiQubitOutcome(qureg, qubits.data(), outcomes.data(), 2), (1 + z) / 2},
                     {startCalcExpecPauliStr(qureg, getPauliStr("Z", {5})), z},
                     {startCalcExpecPauliStrSum(qureg, sum), 2 * std::sin(0.5 * step) + 3 * z}});
            }
            initBlankState(qureg);
            syncQuESTEnv();
        }
        for (const auto& [pending, value] : expected) {
            REQUIRE(isPendingRealReady(pending));
            REQUIRE(std::abs(collectPendingReal(pending) - value) < 1e-5);
        }
    });
}

TEST_CASE("starting a reduction does not wait, and a result is collected once") {
    const Owned qureg(plainDeployments().back().create(12));
    const auto start = [&] { return startCalcExpecPauliStr(qureg, getPauliStr("Z")); };
    collectPendingReal(start());  // The first makes room for its operands.
    PendingReal pending{};
    REQUIRE_REFUSED(isPendingRealReady, pending);
    REQUIRE(launchesOf([&] { pending = start(); }, isWait).empty());
    REQUIRE(collectPendingReal(pending) == 1);
    REQUIRE_REFUSED(collectPendingReal, pending);
    REQUIRE_REFUSED(startCalcProbOfQubitOutcome, qureg, 12, 0);
    REQUIRE_REFUSED(startCalcExpecPauliStr, qureg, getPauliStr("Z", {12}));
}

}  // namespace quest::test
