// Creating, destroying and synchronising registers.
#include <climits>

#include "api/common.hpp"

namespace quest::test {

namespace {

void requireFresh(Qureg qureg, int numQubits, bool isDensityMatrix, int isGpu, int isMultithreaded) {
    const Owned owned(qureg);
    const int kind = isDensityMatrix ? 1 : 0;
    const int logSize = numQubits << kind;
    requireEqual({qureg.numQubits, qureg.isDensityMatrix, qureg.isGpuAccelerated, qureg.isMultithreaded},
                 {numQubits, kind, isGpu, isMultithreaded});
    requireEqual(
        {qureg.numAmps, qureg.logNumAmps, qureg.numAmpsPerNode, qureg.logNumAmpsPerNode, qureg.logNumColsPerNode},
        {1 << logSize, logSize, 1 << logSize, logSize, kind * numQubits});
    requireEqual({qureg.isDistributed, qureg.rank, qureg.numNodes, qureg.logNumNodes}, {0, 0, 1, 0});
    requireEqual({qureg.cpuAmps != nullptr, qureg.gpuAmps != nullptr, qureg.cpuCommBuffer != nullptr,
                  qureg.gpuCommBuffer != nullptr},
                 {1, isGpu, 0, 0});
    requireState(qureg, oracle::classicalState(numQubits, isDensityMatrix));
}

void forEachVisibleDeployment(const std::function<void(const Deployment&, bool)>& body) {
    forEachDeploymentAndKind([&](const Deployment& deployment, bool isDensityMatrix) {
        if (!deployment.isSingle) body(deployment, isDensityMatrix);
    });
}

/// A register in parts has a mirror, as a GPU's does. One of 16 amplitudes is never split.
bool hasMirror(Qureg qureg, const Deployment& deployment) {
    return deployment.isGpu || (deployment.isInParts() && qureg.numAmps > 16);
}

/// Leaves gates in the queue and qubits out of order.
void stir(Qureg qureg, oracle::State& state) {
    applyHadamard(qureg, 0);
    applySwap(qureg, 0, 2);
    oracle::applyGate(state, oracle::sequence({oracle::dense(oracle::matrices::hadamard(), {0}),
                                               oracle::dense(oracle::matrices::swap(), {0, 2})}));
}

}  // namespace

TEST_CASE("a new register holds the zero state, deployed as asked", "[registers]") {
    const int threads = getQuESTEnv().isMultithreaded ? 1 : 0;
    for (const int numQubits : {1, 6}) {
        for (const Deployment& on : plainDeployments()) {
            for (const bool isDensityMatrix : {false, true}) {
                const Owned original(on.create(numQubits, isDensityMatrix));
                requireFresh(createCloneQureg(original), numQubits, isDensityMatrix, on.isGpu, on.isMultithreaded);
                requireFresh(on.create(numQubits, isDensityMatrix), numQubits, isDensityMatrix, on.isGpu,
                             on.isMultithreaded);
            }
        }
        requireFresh(createForcedQureg(numQubits), numQubits, false, gpuFlag(), threads);
        requireFresh(createForcedDensityQureg(numQubits), numQubits, true, gpuFlag(), threads);
    }
    requireFresh(createQureg(3), 3, false, 0, 0);
    requireFresh(createDensityQureg(2), 2, true, 0, 0);
    requireFresh(createCustomQureg(2, 0, modeflag::USE_AUTO, -1, -1), 2, false, 0, 0);
    requireFresh(createCustomQureg(16, 0, -1, 0, -1), 16, false, 0, threads);
    requireFresh(createCustomQureg(8, 1, -1, -1, 0), 8, true, gpuFlag(), 0);
}

TEST_CASE("a single-precision register hides its amplitudes unless qreal is single too", "[registers]") {
    const Owned qureg(createSinglePrecisionQureg(3, 0, 0, gpuFlag(), 0));
    const Owned clone(createCloneQureg(qureg));
    const int isVisible = QUEST_FLOAT_PRECISION == 1 ? 1 : 0;
    requireEqual({qureg.cpuAmps != nullptr, clone.cpuAmps != nullptr, qureg.gpuAmps != nullptr},
                 {isVisible, isVisible, isVisible * gpuFlag()});

    setQuregAmps(qureg, 0, {qcomp(0.1L)});
    REQUIRE(getQuregAmp(qureg, 0) == qcomp(0.1F));

    if (QUEST_FLOAT_PRECISION == 1) return;
    const Owned native(createCustomQureg(3, 0, 0, gpuFlag(), 0));
    REQUIRE_REFUSED(calcInnerProduct, qureg, native);
    REQUIRE_REFUSED(setQuregToWeightedSum, qureg, Amps{1}, std::vector<Qureg>{native});
}

TEST_CASE("creation refuses impossible sizes and flags", "[registers]") {
    for (const int numQubits : {0, -1, 50, 62, 63, 64, 100, INT_MAX}) {
        CAPTURE(numQubits);
        REQUIRE_REFUSED(createQureg, numQubits);
        REQUIRE_REFUSED(createForcedQureg, numQubits);
        REQUIRE_REFUSED(createCustomQureg, numQubits, 0, 0, 0, 0);
        REQUIRE_REFUSED(createSinglePrecisionQureg, numQubits, 0, 0, -1, 0);
    }
    for (const int numQubits : {0, -1, 25, 31, 32, 50, INT_MAX}) {
        CAPTURE(numQubits);
        REQUIRE_REFUSED(createDensityQureg, numQubits);
        REQUIRE_REFUSED(createForcedDensityQureg, numQubits);
    }
    for (const int flag : {-2, 2}) {
        REQUIRE_REFUSED(createCustomQureg, 2, flag, 0, 0, 0);
        REQUIRE_REFUSED(createCustomQureg, 2, 0, flag, 0, 0);
        REQUIRE_REFUSED(createCustomQureg, 2, 0, 0, flag, 0);
        REQUIRE_REFUSED(createCustomQureg, 2, 0, 0, 0, flag);
    }
    REQUIRE_REFUSED(createCustomQureg, 2, -1, 0, 0, 0);
    REQUIRE_REFUSED(createCustomQureg, 2, 0, 1, 0, 0);
    if (gpuFlag() == 0) REQUIRE_REFUSED(createCustomQureg, 2, 0, 0, 1, 0);
    if (!getQuESTEnv().isMultithreaded) REQUIRE_REFUSED(createCustomQureg, 2, 0, 0, 0, 1);
}

TEST_CASE("a bad register handle is refused, never followed", "[registers]") {
    const Owned live(createDensityQureg(2));
    const ScratchDirectory directory;
    for (const Qureg& bad : badHandles<Qureg>(live, createDensityQureg(2))) {
        REQUIRE_REFUSED(destroyQureg, bad);
        REQUIRE_REFUSED(reportQureg, bad);
        REQUIRE_REFUSED(reportQuregParams, bad);
        REQUIRE_REFUSED(syncQuregToGpu, bad);
        REQUIRE_REFUSED(syncQuregFromGpu, bad);
        REQUIRE_REFUSED(syncSubQuregToGpu, bad, 0, 0);
        REQUIRE_REFUSED(syncSubQuregFromGpu, bad, 0, 0);
        REQUIRE_REFUSED(initRandomPureState, bad);
        REQUIRE_REFUSED(initRandomMixedState, bad, 1);
        REQUIRE_REFUSED(saveQuregToFile, bad, directory.path("state"));

        // The register is checked before any list is read.
        Qureg input = live;
        REQUIRE_REFUSED(setQuregToWeightedSum, bad, nullptr, &input, 1);
        REQUIRE_REFUSED(setQuregToMixture, bad, nullptr, &input, 1);
        REQUIRE_REFUSED(getQuregAmps, nullptr, bad, 0, 1);
        REQUIRE_REFUSED(calcProbsOfAllMultiQubitOutcomes, nullptr, bad, nullptr, 1);
    }
}

TEST_CASE("a stale handle does not reach a register that has taken its memory", "[registers]") {
    const Qureg stale = createQureg(4);
    destroyQureg(stale);
    const Owned successor(createQureg(4));
    REQUIRE_REFUSED(applyPauliX, stale, 0);
    REQUIRE_REFUSED(destroyQureg, stale);
    requireState(successor, oracle::classicalState(4));
}

TEST_CASE("after syncQuregFromGpu, cpuAmps holds the state in order", "[registers]") {
    forEachVisibleDeployment([](const Deployment& deployment, bool isDensityMatrix) {
        oracle::State state = Random(1).arbitraryState(3, isDensityMatrix);
        const Owned qureg = quregHolding(state, deployment);
        stir(qureg, state);
        syncQuregFromGpu(qureg);
        requireClose(rawAmplitudesOf(qureg), state.amps);

        const oracle::State before = state;
        stir(qureg, state);
        syncSubQuregFromGpu(qureg, 2, 3);
        oracle::Vector expected = hasMirror(qureg, deployment) ? before.amps : state.amps;
        std::copy_n(state.amps.begin() + 2, 3, expected.begin() + 2);
        requireClose(rawAmplitudesOf(qureg), expected);

        stir(qureg, state);
        syncQuESTEnv();
        requireClose(rawAmplitudesOf(qureg), hasMirror(qureg, deployment) ? expected : state.amps);
    });
}

TEST_CASE("raw writes between the sync calls become the state", "[registers]") {
    forEachVisibleDeployment([](const Deployment& deployment, bool isDensityMatrix) {
        oracle::State state = Random(2).arbitraryState(3, isDensityMatrix);
        const Owned qureg = quregHolding(state, deployment);
        stir(qureg, state);
        syncQuregFromGpu(qureg);
        state.amps[1] = qureg.cpuAmps[1] = 0.5;
        syncQuregToGpu(qureg);
        stir(qureg, state);
        requireState(qureg, state);

        // A GPU sees only the range that is synced.
        syncQuregFromGpu(qureg);
        state.amps[6] = qureg.cpuAmps[6] = 0.25;
        qureg.cpuAmps[5] = 0.75;
        if (!hasMirror(qureg, deployment)) state.amps[5] = 0.75;
        syncSubQuregToGpu(qureg, 6, 2);
        requireState(qureg, state);
    });
}

TEST_CASE("syncQuregToGpu replaces whatever a GPU register had queued", "[registers]") {
    forEachVisibleDeployment([](const Deployment& deployment, bool isDensityMatrix) {
        if (!deployment.isGpu && !deployment.isEager) return;
        oracle::State state = oracle::classicalState(3, isDensityMatrix);
        const Owned qureg = quregHolding(state, deployment);
        stir(qureg, state);

        state = Random(3).arbitraryState(3, isDensityMatrix);
        std::ranges::copy(toQcomps(state.amps), qureg.cpuAmps);
        syncQuregToGpu(qureg);
        requireState(qureg, state);
    });
}

TEST_CASE("ranges may be empty, but must lie within the register", "[registers]") {
    forEachDeployment([](const Deployment& deployment) {
        const Owned qureg(deployment.create(3));
        for (const qindex start : {-5, 0, 99}) {
            syncSubQuregToGpu(qureg, start, 0);
            syncSubQuregFromGpu(qureg, start, 0);
        }
        setQuregAmps(qureg, 7, {});
        REQUIRE(getQuregAmps(qureg, 7, 0).empty());

        for (const auto& range : std::vector<std::array<qindex, 2>>{{-1, 1}, {8, 1}, {0, -1}, {7, 2}, {1, LLONG_MAX}}) {
            REQUIRE_REFUSED(syncSubQuregToGpu, qureg, range[0], range[1]);
            REQUIRE_REFUSED(syncSubQuregFromGpu, qureg, range[0], range[1]);
        }
        requireState(qureg, oracle::classicalState(3));
    });
}

TEST_CASE("a density matrix can be set from all of its rows", "[registers]") {
    forEachDeployment([](const Deployment& deployment) {
        Rows rows = {{1, 2_i}, {3, 4}};
        const Owned qureg(deployment.create(1, true));
        initArbitraryMixedState(qureg, pointersTo(rows).data());
        REQUIRE_REFUSED(initArbitraryMixedState, Owned(deployment.create(1)), pointersTo(rows).data());
        requireState(qureg, {1, true, {1, 3, {0, 2}, 4}});
    });
}

TEST_CASE("random states are valid, follow the seeds, and are the same on every deployment", "[registers]") {
    const bool isDensityMatrix = GENERATE(false, true);
    const auto randomState = [&](const Deployment& deployment, unsigned seed, qindex numMixed) {
        const Owned qureg(deployment.create(isDensityMatrix ? 5 : 15, isDensityMatrix));
        initDebugState(qureg);
        applySwap(qureg, 0, 3);
        setQuESTSeeds({7, seed});
        numMixed > 0 ? initRandomMixedState(qureg, numMixed) : initRandomPureState(qureg);
        return stateOf(qureg);
    };

    for (const qindex numMixed : isDensityMatrix ? Ints{0, 1, 6} : Ints{0}) {
        const oracle::State state = randomState({}, 1, numMixed);
        requireClose(oracle::totalProbability(state), 1);
        REQUIRE_FALSE(firstDifference(randomState({}, 2, numMixed).amps, state.amps, 1e-3L).empty());

        // The purity of a mixture of m random states of dimension d is near 1/m + (1 - 1/m)/d.
        const oracle::Real purity = std::pow(oracle::length(state.amps), 2);
        numMixed > 1 ? requireClose(purity, 1 / 6.0L + 5 / 6.0L / 32, 0.03L) : requireClose(purity, 1);

        forEachDeployment([&](const Deployment& deployment) {
            requireClose(randomState(deployment, 1, numMixed).amps, state.amps,
                         deployment.isSingle ? singleTolerance : nativeTolerance);
        });
    }
}

TEST_CASE("a random pure state has the moments of the Haar measure, and differs from the one before", "[registers]") {
    const Owned qureg(createQureg(14));
    setQuESTSeeds({3});
    initRandomPureState(qureg);
    const oracle::Vector amps = amplitudesOf(qureg);

    // Each amplitude is then a complex Gaussian. The tolerances are over five standard deviations.
    oracle::Complex sum = 0;
    oracle::Complex squares = 0;
    oracle::Real fourthPowers = 0;
    for (const oracle::Complex amp : amps) {
        sum += amp;
        squares += amp * amp;
        fourthPowers += std::norm(amp) * std::norm(amp);
    }
    requireClose(sum, 0, 5);
    requireClose(squares, 0, 0.06L);
    requireClose(fourthPowers * amps.size(), 2, 0.05L);

    initRandomPureState(qureg);
    requireClose(oracle::innerProduct(amps, amplitudesOf(qureg)), 0, 0.05L);

    REQUIRE_REFUSED(initRandomMixedState, qureg, 1);
    const Owned density(createDensityQureg(2));
    REQUIRE_REFUSED(initRandomMixedState, density, 0);
    REQUIRE_REFUSED(initRandomMixedState, density, -1);
}

}  // namespace quest::test
