// Faults that simulators have had, each with its right answer worked out without the oracle.
#include <numeric>

#include "api/common.hpp"

namespace quest::test {

namespace {

constexpr oracle::Real halfRoot = 1 / std::numbers::sqrt2_v<oracle::Real>;

void requireAmplitudes(Qureg qureg, const oracle::Vector& first, Caller caller = Caller()) {
    oracle::Vector expected = first;
    expected.resize(qureg.numAmps);
    requireState(qureg, {qureg.numQubits, false, expected}, caller);
}

}  // namespace

TEST_CASE("fusion keeps the order of gates and their phases", "[pitfalls]") {
    forEachDeployment([](const Deployment& deployment) {
        const Owned wide(deployment.create(15));
        applyHadamard(wide, 0);
        applyControlledPauliX(wide, 1, 0);
        applyPauliX(wide, 0);
        applyS(wide, 0);
        applyPauliX(wide, 0);
        requireAmplitudes(wide, {{0, halfRoot}, halfRoot});

        const Owned narrow(deployment.create(1));
        applyPauliX(narrow, 0);
        applyRotateX(narrow, 0, 1);
        applyPauliY(narrow, 0);
        requireAmplitudes(narrow, {{0, -std::cos(0.5L)}, std::sin(0.5L)});
    });
}

TEST_CASE("a gate may have more controls than a tile has qubits", "[pitfalls]") {
    forEachDeployment([](const Deployment& deployment) {
        const ScopedSettings tiles(SettingValues{{"QUEST_CPU_TILE_QUBITS", "5"}, {"QUEST_GPU_TILE_QUBITS", "5"}});
        oracle::Vector amps(128);
        std::iota(amps.begin(), amps.end(), 0);
        const Owned qureg = quregHolding({7, false, amps}, deployment);
        applyMultiControlledPauliX(qureg, {0, 1, 2, 4, 5, 6}, 3);
        std::swap(amps[0b1110111], amps[0b1111111]);
        requireAmplitudes(qureg, amps);
    });
}

TEST_CASE("the probabilities of outcomes follow the order of the listed qubits", "[pitfalls]") {
    forEachDeployment([](const Deployment& deployment) {
        const Owned qureg =
            quregHolding({3, false, oracle::scaled(1 / std::sqrt(140.0L), {0, 1, 2, 3, 4, 5, 6, 7})}, deployment);
        const std::vector<qreal> found = calcProbsOfAllMultiQubitOutcomes(qureg, {1, 2, 0});
        requireClose({found.begin(), found.end()}, oracle::scaled(1 / 140.0L, {0, 4, 16, 36, 1, 9, 25, 49}),
                     toleranceFor(qureg));
    });
}

TEST_CASE("a small probability is summed directly, not taken from 1", "[pitfalls]") {
    forEachDeployment([](const Deployment& deployment) {
        const Owned qureg = quregHolding({1, false, {1, 1e-15L}}, deployment);
        requireClose(calcProbOfQubitOutcome(qureg, 0, 1) * 1e30L, 1, toleranceFor(qureg));
    });
}

TEST_CASE("simulating leaves the floating-point mode alone", "[pitfalls]") {
    forEachDeployment([](const Deployment& deployment) {
        const Owned qureg(deployment.create(14));
        applyFullQuantumFourierTransform(qureg, false);
        requireClose(calcTotalProb(qureg), 1, toleranceFor(qureg));

        const volatile float tiny = 1e-20F;
        const volatile float subnormal = tiny * tiny;
        REQUIRE(subnormal * 1e20F > 0);
    });
}

TEST_CASE("rounding over thousands of gates does not stop a measurement", "[pitfalls]") {
    forEachDeployment([](const Deployment& deployment) {
        const Owned qureg(deployment.create(4));
        for (int k = 0; k < 6370; ++k) applyHadamard(qureg, k % 4);
        qreal probability = 0;
        applyQubitMeasurementAndGetProb(qureg, 0, &probability);
        requireClose(probability, 0.5L, 100 * toleranceFor(qureg));
        requireClose(calcTotalProb(qureg), 1, toleranceFor(qureg));
    });
}

TEST_CASE("a Hadamard typed to eight digits can be measured after", "[pitfalls]") {
    forEachDeploymentAndKind([](const Deployment& deployment, bool isDensityMatrix) {
        const Owned qureg(deployment.create(2, isDensityMatrix));
        const qreal h = 0.70710678;
        for (const int target : {0, 1}) applyCompMatr1(qureg, target, getCompMatr1({{h, h}, {h, -h}}));
        const qindex outcome = applyMultiQubitMeasurement(qureg, {0, 1});
        requireClose(calcProbOfBasisState(qureg, outcome), 1, toleranceFor(qureg));
    });
}

TEST_CASE("an outcome of probability zero is never measured", "[pitfalls]") {
    forEachDeployment([](const Deployment& deployment) {
        const Owned qureg(deployment.create(9));
        setQuESTSeeds({1});
        for (int shot = 0; shot < 20; ++shot) {
            initClassicalState(qureg, 0b1000);
            applyHadamard(qureg, 8);
            applyControlledPauliX(qureg, 8, 0);
            const qindex outcome = applyMultiQubitMeasurement(qureg, oracle::firstQubits(9));
            REQUIRE((outcome == 0b1000 || outcome == 0b100001001));
        }
    });
}

TEST_CASE("neighbouring seeds give independent, unbiased measurements", "[pitfalls]") {
    constexpr int numSeeds = 100;
    constexpr int numShots = 400;
    const Owned qureg(createQureg(1));
    oracle::Real sum = 0;
    oracle::Real squares = 0;
    for (unsigned seed = 0; seed < numSeeds; ++seed) {
        setQuESTSeeds({seed});
        int excess = -numShots / 2;
        for (int shot = 0; shot < numShots; ++shot) {
            initZeroState(qureg);
            applyHadamard(qureg, 0);
            excess += applyQubitMeasurement(qureg, 0);
        }
        sum += excess;
        squares += excess * excess;
    }
    // A count has a standard deviation of 10. The tolerances are four standard errors.
    requireClose(sum / numSeeds, 0, 4);
    requireClose(std::sqrt(squares / numSeeds) - 10, 0, 3);
}

}  // namespace quest::test
