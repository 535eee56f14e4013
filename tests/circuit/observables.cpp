// Sparse Pauli sums, and observables on any declared qubit.
#include "observables.h"

#include <cmath>

#include "common.hpp"
#include "gradients.h"
#include "support/refusals.hpp"

namespace quest::test {

namespace {

constexpr oracle::Real tolerance = QUEST_FLOAT_PRECISION == 1 ? singleTolerance : 1e-12L;

/// Such as "2:X0Z70;", for real whole coefficients. It destroys the sum.
std::string takeSpelling(SparsePauliSum sum) {
    const SparsePauliTerms terms = getSparsePauliTerms(sum);
    std::string text;
    for (qindex term = 0; term < terms.numTerms; term++) {
        text += std::to_string(std::lround(terms.coeffs[term].real())) + ":";
        for (qindex k = terms.starts[term]; k < terms.starts[term + 1]; k++)
            text.append(1, terms.paulis[k]).append(std::to_string(terms.qubits[k]));
        text += ';';
    }
    destroySparsePauliSum(sum);
    return text;
}

void observe(CircuitOptions options, SparsePauliSum sum) {
    setCircuitSparseObservable(options, sum);
    destroySparsePauliSum(sum);
}

/// Qubits 3 and 150 end in cos(a/2) |00> + sin(a/2) |11>, and qubits 64 to 67 in |1>. All others stay at |0>.
void checkHighQubits(const std::vector<Deployment>& places) {
    const OwnedCircuit circuit(qasm3("input float a; qubit[200] q; ry(a) q[150]; cx q[150], q[3]; x q[64:67];"));
    std::string text = "2 Z150 Z199\n3 X3 X150 Z100\n5 X3 X150 X100\n7 Y0\n0.5 Z64\n0.25";
    for (int qubit = 70; qubit < 150; qubit++) text += " Z" + std::to_string(qubit);
    const double angle = 0.7;
    const double energy = (2 * std::cos(angle)) + (3 * std::sin(angle)) - 0.25;
    for (const Deployment& deployment : places)
        deployment.use([&] {
            const oracle::Real allowed = deployment.isSingle ? singleTolerance : tolerance;
            const Options options(deployment);
            setCircuitDistribution(options, deployment.isDistributed ? 1 : 0);
            observe(options, createSparsePauliSumFromText(text.c_str()));
            setCircuitValues(options, &angle, 1);
            requireClose(run(circuit, options).result.expectation, energy, allowed);
            double found = NAN;
            double slope = NAN;
            calcCircuitEnergies(circuit, options, nullptr, 1, &found);
            requireClose(found, energy, allowed);
            calcCircuitGradients(circuit, options, nullptr, 1, nullptr, &slope);
            requireClose(slope, (3 * std::cos(angle)) - (2 * std::sin(angle)), allowed);
        });
}

}  // namespace

TEST_CASE("a sparse sum keeps its terms, with qubits ascending and no identities", "[observables]") {
    const std::vector<qcomp> coeffs{2, -3, 4};
    const std::vector<qindex> starts{0, 3, 3, 4};
    const std::vector<int> qubits{900, 5, 64, 0};
    REQUIRE(takeSpelling(createSparsePauliSum({3, coeffs.data(), starts.data(), "XIzY", qubits.data()})) ==
            "2:Z64X900;-3:;4:Y0;");
    REQUIRE(takeSpelling(createSparsePauliSum({})).empty());
    REQUIRE(takeSpelling(createSparsePauliSumFromText("2 X900 I5 Z64 - 3")) == "2:Z64X900;-3:;");
    REQUIRE(takeSpelling(createSparsePauliSumFromText(("2 Y" + std::string(99, 'I') + "Z").c_str())) == "2:Z0Y100;");

    const ScratchDirectory folder;
    const std::string path = folder.write("h.txt", "\xEF\xBB\xBF(2+0j) [x70 Z1] +\r\n\r\n");
    REQUIRE(takeSpelling(createSparsePauliSumFromTextFile(path.c_str())) == "2:Z1X70;");
    REQUIRE_THAT(REQUIRE_REFUSED(createPauliStrSumFromTextFile, path.c_str()), Catch::Contains("at most 63"));
}

TEST_CASE("bad sparse sums are refused", "[observables]") {
    const auto refusalOfSum = [](qcomp coeff, std::vector<qindex> starts, const char* paulis, std::vector<int> qubits) {
        const SparsePauliTerms terms{1, &coeff, starts.data(), paulis, qubits.data()};
        return REQUIRE_REFUSED(createSparsePauliSum, terms);
    };
    REQUIRE_THAT(refusalOfSum(1, {0, 2}, "XI", {70, 70}), Catch::Contains("qubit 70 twice"));
    REQUIRE_THAT(refusalOfSum(1, {0, 1}, "X", {-1}), Catch::Contains("qubit -1"));
    REQUIRE_THAT(refusalOfSum(1, {0, 1}, "Q", {0}), Catch::Contains("IXYZ"));
    REQUIRE_THAT(refusalOfSum(1, {0, 1}, nullptr, {0}), Catch::Contains("null"));
    REQUIRE_THAT(refusalOfSum(1, {1, 1}, "X", {0}), Catch::Contains("first start"));
    REQUIRE_THAT(refusalOfSum(1, {0, -1}, "X", {0}), Catch::Contains("decrease"));
    REQUIRE_THAT(refusalOfSum(NAN, {0, 1}, "X", {0}), Catch::Contains("finite"));
    REQUIRE_THAT(REQUIRE_REFUSED(createSparsePauliSumFromText, "X70 Z70"), Catch::Contains("<string>:1:5:"));
    REQUIRE_REFUSED(createSparsePauliSumFromText, "X99999999999999999999");
    REQUIRE_REFUSED(createSparsePauliSumFromText, nullptr);
    REQUIRE_REFUSED(createSparsePauliSumFromTextFile, nullptr);

    const Options options;
    const SparsePauliSum sum = createSparsePauliSumFromText("2i Z70");
    REQUIRE_THAT(REQUIRE_REFUSED(setCircuitSparseObservable, options, sum), Catch::Contains("real"));
    destroySparsePauliSum(sum);
    REQUIRE_REFUSED(destroySparsePauliSum, sum);
    REQUIRE_REFUSED(getSparsePauliTerms, sum);
    REQUIRE_REFUSED(setCircuitSparseObservable, options, sum);

    observe(options, createSparsePauliSumFromText("Z70"));
    REQUIRE_THAT(refusalOf("qubit[70] q;", options), Catch::Contains("qubit 70"));
}

TEST_CASE("an observable may act on any declared qubit", "[observables]") { checkHighQubits(deployments()); }

TEST_CASE("an observable may act on any declared qubit on several ranks", "[.ranks][native-ranks]") {
    checkHighQubits(distributedDeployments());
}

TEST_CASE("an observable's file may name qubits past 63", "[observables]") {
    const ScratchDirectory folder;
    const Options options;
    setCircuitObservableFromFile(options, folder.write("h.txt", "2 Z99 Z0\n").c_str());
    requireClose(run(qasm3("qubit[100] q; x q[99];"), options).result.expectation, -2, tolerance);
}

TEST_CASE("an observable with no term left has the energy and the gradient 0", "[observables]") {
    const OwnedCircuit circuit(qasm3("input float a; qubit[2] q; ry(a) q[0];"));
    const Options options;
    const double angle = 0.7;
    for (const SparsePauliSum sum : {createSparsePauliSum({}), createSparsePauliSumFromText("Z0 X1")}) {
        observe(options, sum);
        double energy = NAN;
        double slope = NAN;
        calcCircuitGradients(circuit, options, &angle, 1, &energy, &slope);
        requireClose({energy, slope}, oracle::Vector{0, 0}, tolerance);
    }
}

TEST_CASE("the options' values stand in for the circuit's own, which stay", "[observables]") {
    const OwnedCircuit circuit(qasm3("input float a; qubit q; ry(a) q;"));
    setCircuitParamFromStr(circuit, "a", "1");
    const Options options;
    observe(options, createSparsePauliSumFromText("Z0"));
    const auto energyAt = [&](const double* values) {
        double energy = NAN;
        calcCircuitEnergies(circuit, options, values, 1, &energy);
        return energy;
    };
    const std::vector<double> values{2, 3, INFINITY};
    setCircuitValues(options, values.data(), 1);
    REQUIRE_THAT(REQUIRE_REFUSED(setCircuitValues, options, values.data(), 3), Catch::Contains("value 2"));
    REQUIRE_REFUSED(setCircuitValues, options, values.data(), -1);
    requireClose(energyAt(nullptr), std::cos(2.0), tolerance);
    requireClose(energyAt(&values[1]), std::cos(3.0), tolerance);

    setCircuitValues(options, values.data(), 2);
    double energy = NAN;
    REQUIRE_REFUSED(calcCircuitEnergies, circuit, options, nullptr, 1, &energy);
    setCircuitValues(options, nullptr, 0);
    requireClose(energyAt(nullptr), std::cos(1.0), tolerance);
}

}  // namespace quest::test
