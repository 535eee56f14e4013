// Refusals that depend on a state or belong to one function, and the switches that turn checks off.
#include <climits>

#include "api/catalogue/steps.hpp"
#include "api/common.hpp"

namespace quest::test {

namespace {

using Quregs = std::vector<Qureg>;
using Reals = std::vector<qreal>;

void checkCall(const char* name, const Inputs& inputs, const Deployment& deployment, bool isDensityMatrix = true) {
    Circuit call{Random(1).arbitraryState(3, isDensityMatrix), {}, {}};
    call.last = call.first;
    call.steps.emplace_back(functionNamed(name), inputs, call.last);
    call.check(Owned(deployment.create(3, isDensityMatrix)), deployment);
}

Inputs noiseOn(const oracle::Qubits& targets, oracle::Real probability) {
    Inputs inputs;
    inputs.targets = targets;
    inputs.probability = probability;
    return inputs;
}

}  // namespace

TEST_CASE("each channel takes probabilities from 0 to exactly its limit", "[validation]") {
    forEachDeployment([](const Deployment& deployment) {
        for (const oracle::Real share : {0.0L, 1.0L}) {
            checkCall("mixDephasing", noiseOn({1}, share / 2), deployment);
            checkCall("mixTwoQubitDephasing", noiseOn({2, 0}, share * 3 / 4), deployment);
            checkCall("mixDepolarising", noiseOn({2}, share * 3 / 4), deployment);
            checkCall("mixTwoQubitDepolarising", noiseOn({0, 1}, share * 15 / 16), deployment);
            checkCall("mixDamping", noiseOn({0}, share), deployment);
        }
    });

    const Owned qureg(createDensityQureg(2));
    const auto above = [](qreal limit) { return std::nextafter(limit, qreal{2}); };
    REQUIRE_REFUSED(mixDephasing, qureg, 0, above(0.5));
    REQUIRE_REFUSED(mixTwoQubitDephasing, qureg, 0, 1, above(0.75));
    REQUIRE_REFUSED(mixDepolarising, qureg, 0, above(0.75));
    REQUIRE_REFUSED(mixTwoQubitDepolarising, qureg, 0, 1, above(0.9375));
    REQUIRE_REFUSED(mixDamping, qureg, 0, above(1));
    REQUIRE_REFUSED(mixPaulis, qureg, 0, 0, 0, 0.5625);
    REQUIRE_REFUSED(mixPaulis, qureg, 0, 0, -0.125, 0.25);
    REQUIRE_REFUSED(mixPaulis, qureg, 0, 0.5, 0.5, 0.5);
    requireState(qureg, oracle::classicalState(2, true));

    mixPaulis(qureg, 0, 0.25, 0.25, 0.25);
    requireClose(calcPurity(qureg), 0.5L);
}

TEST_CASE("a state vector accepts channels of probability 0, and is left alone", "[validation]") {
    const oracle::State state = Random(2).validState(2, false);
    const Owned qureg = quregHolding(state);
    mixDephasing(qureg, 0, 0);
    mixTwoQubitDephasing(qureg, 0, 1, 0);
    mixDepolarising(qureg, 1, 0);
    mixTwoQubitDepolarising(qureg, 1, 0, 0);
    mixDamping(qureg, 0, 0);
    mixPaulis(qureg, 1, 0, 0, 0);
    REQUIRE_REFUSED(mixDamping, qureg, 2, 0);
    REQUIRE_REFUSED(mixQureg, qureg, qureg, 0);
    requireState(qureg, state);
}

TEST_CASE("measurements refuse impossible outcomes and unnormalised states", "[validation]") {
    forEachDeploymentAndKind([](const Deployment& deployment, bool isDensityMatrix) {
        oracle::State state = oracle::classicalState(3, isDensityMatrix, 0b101);
        state.amps = oracle::scaled(1.125L, state.amps);
        const Owned qureg = quregHolding(state, deployment);
        Ints qubits = {0, 1};
        Ints outcomes = {1, 1};
        qreal probability = 7;

        REQUIRE_REFUSED(applyForcedQubitMeasurement, qureg, 0, 0);
        REQUIRE_REFUSED(applyForcedMultiQubitMeasurement, qureg, qubits, outcomes);
        REQUIRE_REFUSED(applyForcedMultiQubitMeasurement, qureg, qubits.data(), outcomes.data(), 2);
        REQUIRE_REFUSED(applyQubitMeasurement, qureg, 0);
        REQUIRE_REFUSED(applyQubitMeasurementAndGetProb, qureg, 0, &probability);
        REQUIRE_REFUSED(applyMultiQubitMeasurement, qureg, qubits);
        REQUIRE_REFUSED(applyMultiQubitMeasurementAndGetProb, qureg, qubits.data(), 2, &probability);
        requireClose(probability, 7);
        requireState(qureg, state);

        initBlankState(qureg);
        REQUIRE_REFUSED(setQuregToRenormalized, qureg);
        requireClose(amplitudesOf(qureg), oracle::Vector(qureg.numAmps));
    });
}

TEST_CASE("a refused measurement takes no draw", "[validation]") {
    const Owned qureg(createQureg(10));
    const auto outcome = [&] {
        initPlusState(qureg);
        return applyMultiQubitMeasurement(qureg, oracle::firstQubits(10));
    };
    setQuESTSeeds({5});
    const qindex expected = outcome();

    setQuESTSeeds({5});
    initDebugState(qureg);
    REQUIRE_REFUSED(applyQubitMeasurement, qureg, 0);
    REQUIRE(outcome() == expected);
}

TEST_CASE_METHOD(DefaultsAfterwards, "values that should be real are refused if not, until epsilon is 0",
                 "[validation]") {
    forEachDeployment([](const Deployment& deployment) {
        const Owned rho = quregHolding({1, true, {{0.25L, 0.5L}, 0, 0, 0.75L}}, deployment);
        const Owned psi(deployment.create(1));
        const Owned doubled = quregHolding({1, false, {2, 0}}, deployment);
        const Owned pure(deployment.create(1, true));
        const Owned sum(createInlinePauliStrSum("2 Z"));
        const Owned matrix(createFullStateDiagMatrFromPauliStrSum(sum));
        const Owned positive(createFullStateDiagMatr(1));
        setFullStateDiagMatr(positive, 0, {2, 4});

        setQuESTValidationEpsilonToDefault();
        REQUIRE_REFUSED(calcExpecPauliStr, rho, getPauliStr("Z"));
        REQUIRE_REFUSED(calcExpecPauliStrSum, rho, sum);
        REQUIRE_REFUSED(calcExpecFullStateDiagMatr, rho, matrix);
        REQUIRE_REFUSED(calcExpecFullStateDiagMatrPower, rho, positive, 2);
        REQUIRE_REFUSED(calcFidelity, rho, psi);
        REQUIRE_REFUSED(calcDistance, psi, rho);
        REQUIRE_REFUSED(calcDistance, psi, doubled);
        REQUIRE_REFUSED(calcDistance, pure, doubled);

        setQuESTValidationEpsilon(0);
        requireClose({calcExpecPauliStr(rho, getPauliStr("Z")), calcExpecPauliStrSum(rho, sum),
                      calcExpecFullStateDiagMatr(rho, matrix), calcExpecFullStateDiagMatrPower(rho, matrix, 3),
                      calcFidelity(rho, psi), calcDistance(psi, doubled), calcDistance(pure, doubled)},
                     {-0.5L, -1, -1, -4, 0.25L, 0, 0}, toleranceFor(rho));
        REQUIRE_REFUSED(calcExpecFullStateDiagMatrPower, rho, matrix, 0.5);
        REQUIRE_REFUSED(calcFidelity, rho, pure);
    });
}

TEST_CASE("a register may be compared with itself, and copied or mixed into itself", "[validation]") {
    forEachDeploymentAndKind([](const Deployment& deployment, bool isDensityMatrix) {
        const oracle::State state = Random(3).validState(4, isDensityMatrix);
        const Owned qureg(deployment.create(4, isDensityMatrix));
        loadOutOfOrder(qureg, state, 0, 2);
        requireClose(calcInnerProduct(qureg, qureg), oracle::innerProduct(state.amps, state.amps), toleranceFor(qureg));
        requireClose(std::pow(calcDistance(qureg, qureg), 2), 0, toleranceFor(qureg));
        setQuregToClone(qureg, qureg);
        isDensityMatrix ? mixQureg(qureg, qureg, 0.25) : initPureState(qureg, qureg);
        requireState(qureg, state);
    });
}

TEST_CASE("a weighted sum of many registers overwrites its output", "[validation]") {
    forEachDeploymentAndKind([](const Deployment& deployment, bool isDensityMatrix) {
        Random random(4);
        const oracle::Vector weights = random.unitVector(20);
        oracle::Vector expected(isDensityMatrix ? 64 : 8);
        Quregs inputs;
        for (const oracle::Complex weight : weights) {
            const oracle::State state = random.arbitraryState(3, isDensityMatrix);
            inputs.push_back(deployment.create(3, isDensityMatrix));
            loadOutOfOrder(inputs.back(), state, random.integer(0, 2), random.integer(0, 2));
            expected = oracle::weightedSum(1, expected, weight, state.amps);
        }
        const Owned out = quregHolding({3, isDensityMatrix, oracle::Vector(expected.size(), NAN)}, deployment);
        setQuregToWeightedSum(out, toQcomps(weights), inputs);
        for (const Qureg& input : inputs) destroyQureg(input);
        requireState(out, {3, isDensityMatrix, expected});
    });
}

TEST_CASE("sums, mixtures and copies refuse bad lists and kinds", "[validation]") {
    const Owned rho(createDensityQureg(2));
    const Owned psi(createQureg(2));
    for (const int count : {0, -1}) {
        REQUIRE_REFUSED(setQuregToWeightedSum, rho, nullptr, nullptr, count);
        REQUIRE_REFUSED(setQuregToMixture, rho, nullptr, nullptr, count);
    }
    REQUIRE_REFUSED(setQuregToWeightedSum, rho, Amps{1, 1}, Quregs{rho});
    REQUIRE_REFUSED(setQuregToWeightedSum, rho, Amps{}, Quregs{});
    REQUIRE_REFUSED(setQuregToMixture, rho, Reals{1}, Quregs{rho, rho});
    REQUIRE_REFUSED(setQuregToMixture, rho, Reals{0.5, 0.25}, Quregs{rho, rho});
    REQUIRE_REFUSED(setQuregToMixture, rho, Reals{0.5, 0.5}, Quregs{rho, psi});
    REQUIRE_REFUSED(initPureState, rho, rho);
    REQUIRE_REFUSED(initPureState, psi, rho);
    requireState(rho, oracle::classicalState(2, true));
}

TEST_CASE_METHOD(DefaultsAfterwards, "without the epsilon checks, operations follow their formulas", "[validation]") {
    Inputs inputs = noiseOn({2}, 0);
    inputs.matrix = Random(5).matrix(2);
    inputs.elements = Random(5).vector(2);
    inputs.exponent = {0.5L, 0.25L};
    inputs.krausOperators = {inputs.matrix};
    inputs.sum = {{{0.5L, 0.25L}, {1, 2}}, {0.75L, {3}}};
    inputs.angle = 0.5L;

    setQuESTValidationEpsilon(0);
    forEachDeploymentAndKind([&](const Deployment& deployment, bool isDensityMatrix) {
        for (const char* name :
             {"applyCompMatr1", "applyCompMatr", "applyDiagMatrPower", "applyTrotterizedUnitaryTimeEvolution"})
            checkCall(name, inputs, deployment, isDensityMatrix);
        if (isDensityMatrix) checkCall("mixKrausMap", inputs, deployment);
    });
    REQUIRE_REFUSED(mixDamping, Owned(createDensityQureg(1)), 0, 2);
}

TEST_CASE_METHOD(DefaultsAfterwards, "with validation off, channels take any probability", "[validation]") {
    setQuESTValidationOff();
    setQuESTValidationOff();
    forEachDeployment([](const Deployment& deployment) {
        checkCall("mixDephasing", noiseOn({1}, 0.9L), deployment);
        checkCall("mixTwoQubitDephasing", noiseOn({1, 2}, -0.5L), deployment);
        checkCall("mixDepolarising", noiseOn({0}, 1.5L), deployment);
        checkCall("mixTwoQubitDepolarising", noiseOn({2, 0}, 1.25L), deployment);
        checkCall("mixPaulis", noiseOn({2}, 2), deployment);
    });
    setQuESTValidationOn();
    REQUIRE_REFUSED(mixDephasing, Owned(createDensityQureg(1)), 0, 0.9);
}

TEST_CASE_METHOD(DefaultsAfterwards, "epsilon bounds the squared error of a dense matrix, but not of a diagonal",
                 "[validation]") {
    const Owned qureg(createQureg(1));
    setQuESTValidationEpsilon(1e-4);
    applyCompMatr1(qureg, 0, getCompMatr1({{1.004, 0}, {0, 1}}));
    REQUIRE_REFUSED(applyCompMatr1, qureg, 0, getCompMatr1({{1.006, 0}, {0, 1}}));
    applyDiagMatr1(qureg, 0, getDiagMatr1({1, 1.00009}));
    REQUIRE_REFUSED(applyDiagMatr1, qureg, 0, getDiagMatr1({1, 1.00011}));
    requireClose(getQuregAmp(qureg, 0), 1.004);
}

TEST_CASE_METHOD(DefaultsAfterwards, "property flags are computed once, trusted, and reset with epsilon",
                 "[validation]") {
    const Owned qureg(createDensityQureg(1));
    const Owned dense(createInlineCompMatr(1, {{0, 1}, {1, 0}}));
    const Owned diagonal(createInlineDiagMatr(1, {2, 1}));
    const Owned sum(createInlinePauliStrSum("1 Z"));
    const Owned full(createFullStateDiagMatrFromPauliStrSum(sum));
    const Owned map(createInlineKrausMap(1, 1, {{{0, 1}, {1, 0}}}));
    const auto flags = [&] {
        return std::vector<long long>{*dense.isApproxUnitary, *diagonal.isApproxUnitary, *sum.isApproxHermitian,
                                      *full.isApproxHermitian, *map.isApproxCPTP};
    };
    const auto useAll = [&] {
        applyCompMatr(qureg, {0}, dense);
        REQUIRE_REFUSED(applyDiagMatr, qureg, Ints{0}, diagonal);
        mixKrausMap(qureg, {0}, map);
        requireClose(calcExpecPauliStrSum(qureg, sum) + calcExpecFullStateDiagMatr(qureg, full), 2);
        requireEqual(flags(), {1, 0, 1, 1, 1});
    };

    requireEqual(flags(), {-1, -1, -1, -1, -1});
    useAll();
    setQuESTValidationEpsilon(1e-3);
    requireEqual(flags(), {-1, -1, -1, -1, -1});
    useAll();
    setQuESTValidationEpsilonToDefault();
    requireEqual(flags(), {-1, -1, -1, -1, -1});

    *diagonal.isApproxUnitary = 1;
    applyDiagMatr(qureg, {0}, diagonal);
    requireClose(calcTotalProb(qureg), 4);
}

}  // namespace quest::test
