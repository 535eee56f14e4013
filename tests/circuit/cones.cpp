// Energies and gradients on light cones, against closed forms and against the whole state.
#include <algorithm>
#include <cmath>
#include <set>

#include "batches.h"
#include "builder.h"
#include "common.hpp"
#include "support/refusals.hpp"

namespace quest::test {

namespace {

using std::to_string;
using Edge = std::pair<int, int>;

constexpr double tolerance = QUEST_FLOAT_PRECISION == 1 ? 2e-3 : 1e-10;

/// A ring with chords that match its vertices in pairs. Some of the chords make triangles.
std::vector<Edge> cubicGraph(int size) {
    constexpr int numInTriangles = 12;
    std::vector<Edge> edges;
    edges.reserve(std::size_t{2} * size);
    for (int k = 0; k < size; k++) edges.emplace_back(k, (k + 1) % size);
    for (int k = 0; k < numInTriangles; k += 4) edges.insert(edges.end(), {{k, k + 2}, {k + 1, k + 3}});
    const int half = (size - numInTriangles) / 2;
    for (int k = 0; k < half; k++) edges.emplace_back(numInTriangles + k, numInTriangles + half + (k * 37 % half));
    return edges;
}

std::string qubit(int number) { return "q[" + to_string(number) + "]"; }

std::string qaoa(const std::vector<Edge>& edges, int size, int numRounds, bool usesCnots) {
    std::string round;
    for (const auto& [first, second] : edges) {
        const std::string pair = qubit(first) + ", " + qubit(second) + ";";
        if (usesCnots)
            round.append("cx ").append(pair).append("rz(gamma) ").append(qubit(second)).append("; cx ").append(pair);
        else
            round.append("rzz(gamma) ").append(pair);
    }
    return qasm3("input float gamma; input float beta; qubit[" + to_string(size) +
                 "] q; h q; for int k in [1:" + to_string(numRounds) + "] {" + round + " rx(2 * beta) q; }");
}

void observe(CircuitOptions options, const std::string& text) {
    const SparsePauliSum sum = createSparsePauliSumFromText(text.c_str());
    setCircuitSparseObservable(options, sum);
    destroySparsePauliSum(sum);
}

std::string costOf(const std::vector<Edge>& edges) {
    std::string text;
    for (const auto& [first, second] : edges)
        text.append("1.0 Z").append(to_string(first)).append(" Z").append(to_string(second)) += '\n';
    return text;
}

/// The sum of ZZ over the edges of a cubic graph after one round. It depends only on each edge's triangles.
oracle::Complex closedForm(const std::vector<Edge>& edges, oracle::Complex gamma, oracle::Complex beta) {
    std::map<int, std::set<int>> neighbours;
    for (const auto& [first, second] : edges) {
        neighbours[first].insert(second);
        neighbours[second].insert(first);
    }
    const auto power = [](oracle::Complex base, long exponent) {
        oracle::Complex product = 1;
        while (exponent-- > 0) product *= base;
        return product;
    };
    oracle::Complex total = 0;
    for (const Edge& edge : edges) {
        REQUIRE(neighbours[edge.first].size() == 3);
        const auto triangles = std::ranges::count_if(
            neighbours[edge.first], [&](int other) { return neighbours[edge.second].contains(other); });
        total += (std::sin(4.0L * beta) * std::sin(gamma) * power(std::cos(gamma), 2)) +
                 (power(std::sin(2.0L * beta), 2) * power(std::cos(gamma), 4 - (2 * triangles)) *
                  (1.0L - power(std::cos(2.0L * gamma), triangles)) / 2.0L);
    }
    return total;
}

void checkQaoa(const Options& options, bool usesCnots, int numSets) {
    constexpr int size = 200;
    const std::vector<Edge> edges = cubicGraph(size);
    const OwnedCircuit circuit(qaoa(edges, size, 1, usesCnots));
    observe(options, costOf(edges));
    std::vector<double> values;
    for (int set = 0; set < numSets; set++) values.insert(values.end(), {0.4 + (0.1 * set), 0.3 - (0.07 * set)});
    std::vector<double> energies(numSets);
    std::vector<double> alone(numSets);
    std::vector<double> gradients(values.size());
    const CircuitResult result =
        calcCircuitGradients(circuit, options, values.data(), numSets, energies.data(), gradients.data());
    calcCircuitEnergies(circuit, options, values.data(), numSets, alone.data());
    REQUIRE(result.numSimulatedQubits == 6);
    for (std::size_t set = 0; set < energies.size(); set++) {
        // An imaginary step gives a derivative with no cancellation.
        constexpr oracle::Real step = 1e-20L;
        const oracle::Complex byGamma = closedForm(edges, {values[2 * set], step}, values[(2 * set) + 1]);
        const oracle::Complex byBeta = closedForm(edges, values[2 * set], {values[(2 * set) + 1], step});
        REQUIRE(energies[set] == Approx(byGamma.real()).epsilon(0).margin(tolerance));
        REQUIRE(alone[set] == Approx(byGamma.real()).epsilon(0).margin(tolerance));
        REQUIRE(gradients[2 * set] == Approx(byGamma.imag() / step).epsilon(0).margin(tolerance));
        REQUIRE(gradients[(2 * set) + 1] == Approx(byBeta.imag() / step).epsilon(0).margin(tolerance));
    }
}

int widthFor(const std::string& body, const std::string& observable) {
    const ScopedSettings forced(SettingValues{{"QUEST_LIVE_QUBITS", "on"}});
    const OwnedCircuit circuit(qasm3("qubit[8] q; ry(0.3) q;" + body));
    const Options options;
    observe(options, observable);
    double energy = 0;
    const int width = calcCircuitEnergies(circuit, options, nullptr, 1, &energy).numSimulatedQubits;
    const ScopedSettings whole(SettingValues{{"QUEST_LIVE_QUBITS", "off"}});
    double expected = 0;
    REQUIRE(calcCircuitEnergies(circuit, options, nullptr, 1, &expected).numSimulatedQubits == 8);
    REQUIRE(energy == Approx(expected).margin(tolerance));
    return width;
}

}  // namespace

TEST_CASE("one round of QAOA on 200 vertices equals its closed form", "[cones]") {
    for (const Deployment& deployment : plainDeployments())
        deployment.use([&] {
            checkQaoa(Options(deployment), false, 1);
            checkQaoa(Options(deployment), true, 9);
        });
}

TEST_CASE("ranks that share a run agree on its cones", "[.ranks]") {
    const Options options;
    setCircuitCollective(options, true);
    checkQaoa(options, false, 1);
    checkQaoa(options, true, 9);
}

TEST_CASE("gates that commute with the observable do not widen its cone", "[cones]") {
    const std::string chain = "for int k in [0:6] ";
    REQUIRE(widthFor(chain + "cz q[6 - k], q[7 - k];", "1 Z0") == 1);
    REQUIRE(widthFor(chain + "cz q[6 - k], q[7 - k];", "1 X0") == 2);
    REQUIRE(widthFor(chain + "rxx(0.7) q[6 - k], q[7 - k];", "1 Z0") == 2);
    REQUIRE(widthFor(chain + "cx q[k], q[k + 1];", "1 Z2") == 3);
    REQUIRE(widthFor(chain + "cx q[k], q[k + 1];", "1 Z7") == 8);
    REQUIRE(widthFor(chain + "cz q[6 - k], q[7 - k]; h q[0];", "1 X0") == 1);
    REQUIRE(widthFor("negctrl(2) @ inv @ pow(0.3) @ rx(2) q[1], q[2], q[0]; cz q[1], q[3];", "1 Z0 Z1") == 3);
}

TEST_CASE("gradients on cones follow modifiers, definitions and branches", "[cones]") {
    const std::string start =
        "input float a; input float b; gate g(t) u, v { rx(t) u; cx u, v; } qubit[5] q; ry(b) q; cz q[3], q[4];";
    const std::string body = GENERATE("ctrl @ inv @ g(a * b) q[2], q[0], q[1];", "pow(a) @ swap q[0], q[1];",
                                      "pow(0.5) @ g(a) q[0], q[1];", "if (a > 0.5) cry(a) q[3], q[0]; else rx(a) q[0];",
                                      "angle c = a; rx(c) q[0];", "rx(abs(a + 1im)) q[0];");
    CAPTURE(body);
    const OwnedCircuit circuit(qasm3(start + body));
    const Options options;
    observe(options, "0.5 Z0\n0.25 X1 Y0\n2 X4");
    const std::vector<double> values{0.2, 0.7, 0.9, 0.4, 0.6, 1.1};
    const auto resultsWith = [&](const char* setting) {
        const ScopedSettings chosen(SettingValues{{"QUEST_LIVE_QUBITS", setting}});
        std::vector<double> results(9);
        if (body.starts_with("if"))
            calcCircuitEnergies(circuit, options, values.data(), 3, results.data());
        else
            calcCircuitGradients(circuit, options, values.data(), 3, results.data(), results.data() + 3);
        return results;
    };
    REQUIRE_THAT(resultsWith("on"), Catch::Approx(resultsWith("off")).margin(tolerance));
}

TEST_CASE("a cone that is too wide is refused with its width and memory", "[cones]") {
    const std::vector<Edge> edges = cubicGraph(200);
    const Options options;
    double energy = 0;
    const std::vector<double> values{0.4, 0.3};
    const OwnedCircuit deep(qaoa(edges, 200, 5, false));
    observe(options, costOf(edges));
    REQUIRE_THAT(REQUIRE_REFUSED(calcCircuitEnergies, deep, options, values.data(), 1, &energy),
                 Catch::Contains("depends on a light cone of"));
    REQUIRE(getCircuitFault().code == CIRCUIT_FAULT_MEMORY);

    const OwnedCircuit star(
        qasm3("qubit[90] q; ry(1) q; for int k in [1:49] { crx(1) q[k], q[0]; cry(1) q[0], q[k]; }"
              "for int k in [1:49] cry(1) q[k], q[0];"));
    observe(options, "1 Z80\n1 Z0");
    REQUIRE_THAT(
        REQUIRE_REFUSED(calcCircuitEnergies, star, options, nullptr, 1, &energy),
        Catch::Contains("term Z0 of the observable depends on a light cone of 50 qubits") && Catch::Contains("PiB"));
    REQUIRE(energy == 0);
}

}  // namespace quest::test
