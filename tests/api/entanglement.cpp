#include "quest/include/entanglement.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "api/common.hpp"
#include "support/refusals.hpp"

namespace quest::test {

namespace {

/// By rows, from the definition.
oracle::Vector reduced(const oracle::State& state, const oracle::Qubits& kept) {
    const oracle::Qubits others = oracle::otherQubits(state.numQubits, kept);
    const std::size_t size = oracle::dimension(kept.size());
    oracle::Vector matrix(size * size);
    for (std::size_t row = 0; row < state.numRows(); row++)
        for (std::size_t column = 0; column < state.numRows(); column++)
            if (oracle::gatherBits(row, others) == oracle::gatherBits(column, others))
                matrix[(oracle::gatherBits(row, kept) * size) + oracle::gatherBits(column, kept)] +=
                    state.isDensityMatrix ? state.at(row, column) : state.amps[row] * std::conj(state.amps[column]);
    return matrix;
}

void checkReductions(const std::vector<Deployment>& places) {
    Random random(1);
    for (const bool isDensityMatrix : {false, true}) {
        const int numQubits = isDensityMatrix ? 4 : 7;
        const oracle::State state = random.validState(numQubits, isDensityMatrix);
        for (int numKept = 1; numKept <= numQubits; numKept++) {
            const oracle::Qubits kept = random.qubits(numKept, numQubits);
            const oracle::Vector expected = reduced(state, kept);
            for (const Deployment& deployment : places)
                deployment.use([&] {
                    const Owned qureg(deployment.create(numQubits, isDensityMatrix));
                    loadOutOfOrder(qureg, state, 0, numQubits - 1);
                    Amps found(expected.size());
                    calcReducedDensityMatrixElems(found.data(), qureg, kept.data(), numKept);
                    requireClose(toOracle(found.data(), std::ssize(found)), expected, toleranceFor(qureg));
                    requireState(qureg, state);
                });
        }
    }
}

/// Entangles qubit k with qubit k + half, for each angle, and then scrambles each half by itself.
void entangleHalves(Qureg qureg, const std::vector<qreal>& angles) {
    const int half = qureg.numQubits / 2;
    for (int k = 0; k < std::ssize(angles); k++) {
        applyRotateY(qureg, k, angles[k]);
        applyControlledPauliX(qureg, k, k + half);
    }
    for (int k = 0; k < 3 * qureg.numQubits; k++) {
        const int qubit = k % qureg.numQubits;
        applyRotateAroundAxis(qureg, qubit, static_cast<qreal>(k + 1), 1, 2, 3);
        if (qubit != 0 && qubit != half) applyControlledPauliX(qureg, qubit, qubit - 1);
    }
}

/// Entropies add up over independent pairs.
oracle::Real entropyOfPairs(const std::vector<qreal>& angles, oracle::Real order) {
    oracle::Real total = 0;
    for (const oracle::Real angle : angles) {
        const oracle::Real p = std::pow(std::cos(angle / 2), 2);
        if (order == 1)
            total -= (p * std::log2(p)) + ((1 - p) * std::log2(1 - p));
        else if (std::isinf(order))
            total -= std::log2(std::max(p, 1 - p));
        else
            total += std::log2(std::pow(p, order) + std::pow(1 - p, order)) / (1 - order);
    }
    return total;
}

void checkEntropies(const Deployment& deployment, int numQubits, bool isDensityMatrix,
                    const std::vector<qreal>& angles) {
    const Owned qureg(deployment.create(numQubits, isDensityMatrix));
    entangleHalves(qureg, angles);
    Ints qubits(numQubits);
    std::iota(qubits.begin(), qubits.end(), 0);
    const int half = numQubits / 2;
    const oracle::Real tolerance = 10 * toleranceFor(qureg);
    requireClose(calcVonNeumannEntropy(qureg, qubits.data(), half), entropyOfPairs(angles, 1), tolerance);
    requireClose(calcVonNeumannEntropy(qureg, qubits.data(), numQubits), 0, tolerance);
    for (const qreal order : std::vector<qreal>{0, 0.5, 2, 3, std::numeric_limits<qreal>::infinity()})
        requireClose(calcRenyiEntropy(qureg, qubits.data() + half, numQubits - half, order),
                     entropyOfPairs(angles, order), tolerance);
}

}  // namespace

TEST_CASE("a reduced density matrix is the oracle's, for any qubits in any order", "[entanglement][kernels]") {
    checkReductions(deployments());
}

TEST_CASE("entropies are those of the entangled pairs", "[entanglement]") {
    forEachDeployment([](const Deployment& deployment) {
        checkEntropies(deployment, 9, false, {0.75, 1.25, 2});
        checkEntropies(deployment, 4, true, {1});
    });
}

TEST_CASE("entropies of many qubits take many tables and threads", "[entanglement]") {
    for (const Deployment& deployment : plainDeployments())
        checkEntropies(deployment, 16, false, {0.75, 1.25, 2, 1.5, 1.5});
}

TEST_CASE("two qubits of a wide vector need no wide matrix", "[entanglement]") {
    for (const Deployment& deployment : plainDeployments()) {
        const Owned qureg(deployment.create(22));
        applyHadamard(qureg, 21);
        applyControlledPauliX(qureg, 21, 3);
        const Ints pair{21, 3};
        Amps found(16);
        calcReducedDensityMatrixElems(found.data(), qureg, pair.data(), 2);
        requireClose(toOracle(found.data(), 16), {0.5, 0, 0, 0.5, 0, 0, 0, 0, 0, 0, 0, 0, 0.5, 0, 0, 0.5});
    }
}

TEST_CASE("ranks share the work of reduced matrices and entropies", "[.ranks]") {
    checkReductions(distributedDeployments());
    for (const Deployment& deployment : distributedDeployments())
        deployment.use([&] { checkEntropies(deployment, 9, false, {0.75, 1.25, 2}); });
}

TEST_CASE("what has no reduced matrix or entropy is refused", "[entanglement]") {
    const Owned qureg(createDensityQureg(2));
    const Ints qubits{0, 1, 1, 2};
    Amps found(16);
    REQUIRE_REFUSED(calcReducedDensityMatrixElems, nullptr, qureg, qubits.data(), 1);
    REQUIRE_REFUSED(calcReducedDensityMatrixElems, found.data(), qureg, qubits.data() + 1, 2);
    REQUIRE_REFUSED(calcVonNeumannEntropy, qureg, qubits.data() + 3, 1);
    REQUIRE_REFUSED(calcVonNeumannEntropy, qureg, qubits.data(), 0);
    REQUIRE_REFUSED(calcRenyiEntropy, qureg, qubits.data(), 1, -1);
    REQUIRE_REFUSED(calcRenyiEntropy, qureg, qubits.data(), 1, NAN);
    setDensityQuregAmps(qureg, 0, 0, Rows{{2, 0}, {0, -1}});
    REQUIRE_THAT(REQUIRE_REFUSED(calcVonNeumannEntropy, qureg, qubits.data(), 2), Catch::Contains("eigenvalue"));
    initDebugState(qureg);
    REQUIRE_THAT(REQUIRE_REFUSED(calcVonNeumannEntropy, qureg, qubits.data(), 2), Catch::Contains("Hermitian"));
    initBlankState(qureg);
    REQUIRE_THAT(REQUIRE_REFUSED(calcVonNeumannEntropy, qureg, qubits.data(), 2), Catch::Contains("probability"));
}

}  // namespace quest::test
