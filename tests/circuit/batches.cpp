// Sets that run together, against the same sets one by one and against the oracle.
#include <cmath>
#include <set>

#include "api/support/circuit_objects.hpp"
#include "builder_common.hpp"
#include "core/operations/gate_table.hpp"
#include "gradients.h"
#include "simulate/batches/trace.hpp"
#include "support/random.hpp"
#include "support/refusals.hpp"

namespace quest::test {

namespace {

using Numbers = std::vector<double>;
using Catch::Contains;

constexpr qindex numSets = 11;
constexpr double untouched = 7;

Numbers randomSets(Circuit circuit, qindex count = numSets) {
    Random random(1);
    Numbers values(count * getCircuitNumVariables(circuit));
    for (double& value : values) value = static_cast<double>(random.real(0.1L, 0.9L));
    return values;
}

void observeAll(CircuitOptions options, int numQubits) {
    Random random(2);
    oracle::PauliSum sum{{0.25L, {}}};
    for (int k = 0; k < 12; k++)
        sum.push_back({random.real(-1, 1), random.pauliString(random.qubits(1 + (k % numQubits), numQubits))});
    setCircuitObservable(options, Owned(toPauliStrSum(sum)));
}

bool isTraced(Circuit circuit, CircuitOptions options) {
    const auto bound = circuit::liveCircuits().find(circuit.handle);
    const auto chosen = circuit::liveOptions().find(options.handle);
    const Numbers values = randomSets(circuit, 1);
    const circuit::Batch query{.program = bound->program(),
                               .variables = bound->variables(),
                               .inputs = bound->inputs(),
                               .observables = {chosen->observable},
                               .values = values.data()};
    circuit::SetBinder binder(query);
    return traceForBatch(query, binder, *chosen).has_value();
}

void requireNear(const Numbers& found, const Numbers& expected, oracle::Real tolerance) {
    requireClose(oracle::Vector(found.begin(), found.end()), {expected.begin(), expected.end()}, tolerance);
}

void requireAsOneByOne(Circuit circuit, CircuitOptions options, const Numbers& values, bool hasGradient = true,
                       oracle::Real tolerance = QUEST_FLOAT_PRECISION == 1 ? 2e-4L : 1e-12L) {
    const qindex width = getCircuitNumVariables(circuit);
    const qindex count = std::ssize(values) / width;
    Numbers expected(count);
    Numbers energies(count);
    CircuitResult last{};
    for (qindex k = 0; k < count; k++)
        last = calcCircuitEnergies(circuit, options, &values[k * width], 1, &expected[k]);
    const CircuitResult result = calcCircuitEnergies(circuit, options, values.data(), count, energies.data());
    requireNear(energies, expected, tolerance);
    REQUIRE(result.expectation == energies.back());
    REQUIRE(result.numGates == last.numGates);
    REQUIRE(result.numSimulatedQubits == last.numSimulatedQubits);
    REQUIRE(result.numRealBits == last.numRealBits);
    REQUIRE(result.isGpuAccelerated == last.isGpuAccelerated);
    if (!hasGradient) return;

    Numbers expectedSlopes(values.size());
    Numbers slopes(values.size());
    for (qindex k = 0; k < count; k++)
        calcCircuitGradients(circuit, options, &values[k * width], 1, nullptr, &expectedSlopes[k * width]);
    calcCircuitGradients(circuit, options, values.data(), count, energies.data(), slopes.data());
    requireNear(energies, expected, tolerance);
    requireNear(slopes, expectedSlopes, tolerance);
}

/// The body acts on four entangled qubits q, and has the variables a and b.
std::string around(const std::string& body, const std::string& inputs = "input float a; input float b;") {
    const std::string mix =
        "for int k in [0:3] { U(k + 1, 0.3 * k, 0.7) q[k]; ctrl @ U(2, 1, 0) q[k], q[(k + 1) % 4]; }\n";
    return qasm3(inputs + " qubit[4] q;\n" + mix + body + "\n" + mix);
}

void checkText(const std::string& text, bool isBatched, bool hasGradient = true) {
    INFO(text);
    const OwnedCircuit circuit(text);
    for (const Deployment& deployment : plainDeployments()) {
        const Options options(deployment);
        observeAll(options, 4);
        REQUIRE(isTraced(circuit, options) == isBatched);
        requireAsOneByOne(circuit, options, randomSets(circuit), hasGradient);
    }
}

/// `add` adds one gate on at most the first four of six qubits, with the modifiers and the first of four variables.
void checkUnderModifiers(const std::function<void(const Building&, CircuitExpr, const CircuitModifiers*)>& add) {
    const std::array controls{5, 4};
    const std::array states{0, 1};
    for (const auto& [numControls, power] : {std::pair{0, 1.0}, {1, 1.0}, {0, -1.0}, {2, -3.0}, {1, 2.0}}) {
        CAPTURE(numControls, power);
        const Building builder(6);
        const auto mix = [&] {
            for (int k = 0; k < 6; k++) builder.gate("u3", {k}, {{k + 1.0, 0}, {0.3 * k, 0}, {0.7, 0}});
            for (int k = 0; k < 6; k++) builder.gate("cu3", {k, (k + 1) % 6}, {{2, 0}, {1, 0}, {0, 0}});
        };
        const CircuitModifiers modifiers{controls.data(), states.data(), numControls, {power, 0}};
        const CircuitExpr first = addCircuitParamArray(builder, "w", 4);
        mix();
        add(builder, first, &modifiers);
        mix();
        const OwnedCircuit circuit = builder.circuit();
        for (const Deployment& deployment : plainDeployments()) {
            const Options options(deployment);
            observeAll(options, 6);
            REQUIRE(isTraced(circuit, options));
            requireAsOneByOne(circuit, options, randomSets(circuit, 8));
        }
    }
}

CircuitAngle variable(CircuitExpr first, int number) { return {0, first + number}; }

TEST_CASE("each gate of the table is batched, under controls and powers", "[batches]") {
    for (const BuiltinGate& gate : builtinGates()) {
        CAPTURE(gate.name);
        if (gate.numParameters == 0) continue;
        // Every parameter varies, or just the last does.
        for (const int firstVariable : std::set{0, gate.numParameters - 1})
            checkUnderModifiers([&](const Building& builder, CircuitExpr first, const CircuitModifiers* modifiers) {
                std::vector<CircuitAngle> angles(gate.numParameters, {0.4, 0});
                for (int k = firstVariable; k < gate.numParameters; k++) angles[k] = variable(first, k);
                builder.gate(std::string(gate.name), {2, 0, 3}, angles, modifiers);
            });
    }
}

TEST_CASE("Pauli rotations and excitations are batched", "[batches]") {
    const std::array qubits{2, 0, 3, 1};
    for (const char* paulis : {"XYZX", "IIII", "ZIZI", "IYII"})
        checkUnderModifiers([&](const Building& builder, CircuitExpr first, const CircuitModifiers* modifiers) {
            addCircuitPauliRotation(builder, paulis, qubits.data(), 4, variable(first, 1), modifiers);
        });
    for (const int width : {2, 4})
        checkUnderModifiers([&](const Building& builder, CircuitExpr first, const CircuitModifiers* modifiers) {
            addCircuitExcitation(builder, qubits.data(), width, variable(first, 2), modifiers);
        });
}

TEST_CASE("formulas, definitions and loops are batched", "[batches]") {
    for (const char* body : {
             "rx(a) q; ry(-a) q[0]; rz(2 * a + 1) q[1]; ry(1 - b / 2) q[2]; rx(3 * (b - 0.1) * 0.7 + 2 + 1) q[3];",
             "rx(a * b) q[0]; ry(a / b) q[1]; rx(a - b) q[2]; ry(a + a) q[3]; rz(a / 3) q[0]; rx(2 / b) q[1];",
             "rx(a ** b) q[0]; ry(pow(a - 1, 2)) q[1]; rx(2 ** b) q[2]; ry(0 * a) q[3];",
             "rx(sin(a) + cos(b)) q[0]; ry(tan(a) * exp(b)) q[1]; rx(log(a) - sqrt(b)) q[2];",
             "rx(arcsin(a)) q[0]; ry(arccos(b)) q[1]; rx(arctan(a)) q[2]; ry(abs(a - b)) q[3];",
             R"(gate g(t, u) x, y { rx(t * u) x; cx x, y; p(t) y; }
                g(a, b) q[0], q[1]; ctrl @ inv @ g(b, 2) q[3], q[2], q[0]; pow(2) @ g(a, a) q[1], q[2];)",
             "float[64] x = a; for int k in [0:3] { x = x * b + k; ry(x) q[k]; } for float y in {a, 2 * b} rx(y) q;",
             "def f(float t) -> float { return t * t; } ry(f(a)) q[0]; pow(0.5) @ cx q[0], q[1]; gphase(b);",
             "ctrl @ U(a, b, a) q[0], q[1]; U(a, 1, b) q[2]; ctrl @ gphase(a) q[3]; negctrl @ gphase(b) q[1];",
         })
        checkText(around(body), true);
    checkText(around("ry(a) q; rz(b) q;") + "bit[4] c = measure q;", true);
}

TEST_CASE("inputs that are rounded to their types are batched", "[batches]") {
    checkText(around("cry(a) q[0], q[1]; rx(2.5 * a + sin(b)) q[2];", "input angle[5] a; input float[32] b;"), true);
    checkText(around("cry(a / 2) q[0], q[1]; rx(w[0] * w[1]) q[2];", "input angle a; input array[float[32], 2] w;") +
                  "bit[4] c; c = measure q;",
              true);
}

TEST_CASE("a circuit whose structure or rounding depends on the values runs one by one", "[batches]") {
    for (const char* body : {
             "pow(a) @ cx q[0], q[1];",
             "pow(0.5) @ rx(9 * a) q[0];",
             "pow(100) @ rx(a / 100) q[0];",
             "gate g(t) x { rx(t) x; h x; } pow(0.5) @ g(a) q[0];",
             "gate g(t) x { rx(t) x; h x; } pow(17) @ g(a) q[0];",
             "float[32] x = a; float y = x; rx(y) q[0];",
             "rx(float(angle[4](a))) q[0];",
             "def f(angle[3] t) -> float { return float(t); } ry(f(a)) q[0];",
             "rx(real(exp(a * 1im))) q[0];",
             "rx(floor(4 * a)) q[0];",
             "rx(mod(4 * a, 1.5)) q[0];",
         })
        checkText(around(body), false);
    checkText(around("ry(a / 2) q[0];", "input angle[6] a;"), false);
    checkText(around("cry(9 * a) q[0], q[1];", "input angle a;"), false);
    checkText(around("a = a * 3; ry(a) q[0];", "input float[32] a;"), false);
    for (const char* body : {
             "if (a > 0.5) x q[0];",
             "if (bool(floor(2 * a))) x q[0];",
             "x q[int(4 * a)];",
             "for int k in [0:int(4 * b)] h q[0];",
             "rx(a) q[0]; reset q[0];",
             "rx(a) q[0]; bit c = measure q[0];",
         })
        checkText(around(body), false, false);
}

TEST_CASE("a long batch equals the oracle on every deployment", "[batches]") {
    const OwnedCircuit circuit(qasm3("input float a; input float b; qubit[5] q; ry(a) q[1]; crx(2 * b) q[1], q[3];"));
    const Numbers values = randomSets(circuit, QUEST_FLOAT_PRECISION == 4 ? numSets : 70'001);
    Numbers expected;
    Numbers expectedSlopes;
    for (std::size_t k = 0; k < values.size(); k += 2) {
        const double chance = std::pow(std::sin(values[k] / 2), 2);
        const double change = std::cos(2 * values[k + 1]) - 1;
        expected.push_back(1 + (chance * change));
        expectedSlopes.push_back(std::sin(values[k]) / 2 * change);
        expectedSlopes.push_back(-2 * chance * std::sin(2 * values[k + 1]));
    }
    forEachDeployment([&](const Deployment& deployment) {
        const Options options(deployment);
        setCircuitDistribution(options, 0);
        setCircuitObservable(options, Owned(createInlinePauliStrSum("1 ZZIII")));
        Numbers energies(expected.size());
        Numbers inPlace = values;
        const CircuitResult result = calcCircuitGradients(circuit, options, inPlace.data(), std::ssize(energies),
                                                          energies.data(), inPlace.data());
        const oracle::Real tolerance = result.numRealBits == 32 ? 1e-5L : 1e-12L;
        requireNear(energies, expected, tolerance);
        requireNear(inPlace, expectedSlopes, tolerance);
        REQUIRE(result.isGpuAccelerated == deployment.isGpu);
        REQUIRE(result.numSimulatedQubits == 2);
    });
}

TEST_CASE("huge angles and formulas that pass through infinity are as they are one by one", "[batches]") {
    const OwnedCircuit circuit(around("rx(a) q[0]; ry(arctan(1 / b)) q[1];"));
    for (const Deployment& deployment : plainDeployments())
        for (const double huge : {1e6, 1e15, 1e90, 1e300}) {
            const Options options(deployment);
            observeAll(options, 4);
            Numbers values = randomSets(circuit);
            values[4] = huge;
            requireAsOneByOne(circuit, options, values);
            values[7] = 0;
            requireAsOneByOne(circuit, options, values, false);
        }
}

TEST_CASE("a bad set is named, and nothing is written", "[batches]") {
    const OwnedCircuit circuit(around("rx(log(a)) q[0]; ry(sqrt(b)) q[1];"));
    for (const Deployment& deployment : plainDeployments()) {
        const Options options(deployment);
        observeAll(options, 4);
        Numbers energies(numSets, untouched);
        Numbers slopes(2 * numSets, untouched);
        const auto refusalWith = [&](int position, double value) {
            Numbers values = randomSets(circuit);
            values[position] = value;
            return REQUIRE_REFUSED(calcCircuitGradients, circuit, options, values.data(), numSets, energies.data(),
                                   slopes.data());
        };
        REQUIRE_THAT(refusalWith(18, -1), Contains(":4:") && Contains("in set 9,"));
        REQUIRE_THAT(refusalWith(0, -1), Contains("in set 0,"));
        REQUIRE_THAT(refusalWith(7, 0), Contains("no finite derivative") && Contains("in set 3,"));
        REQUIRE_THAT(refusalWith(21, NAN), Contains("'b' is nan in set 10,"));
        REQUIRE(energies == Numbers(numSets, untouched));
        REQUIRE(slopes == Numbers(2 * numSets, untouched));
    }
}

TEST_CASE("a long batch, which is written in place, still refuses its last set and may replace its values",
          "[batches]") {
    constexpr qindex numLongSets = 40000;
    const OwnedCircuit circuit(around("rx(a) q[0]; ry(b) q[1];"));
    const Options options;
    observeAll(options, 4);
    Numbers values(2 * numLongSets);
    for (std::size_t k = 0; k < values.size(); k++) values[k] = std::sin(static_cast<double>(k));
    Numbers slopes(values.size(), untouched);
    values.back() = NAN;
    REQUIRE_THAT(
        REQUIRE_REFUSED(calcCircuitGradients, circuit, options, values.data(), numLongSets, nullptr, slopes.data()),
        Contains("in set 39999,"));
    REQUIRE(std::ranges::count(slopes, untouched) == std::ssize(slopes));

    values.back() = 1;
    Numbers last(2);
    calcCircuitGradients(circuit, options, &*(values.end() - 2), 1, nullptr, last.data());
    calcCircuitGradients(circuit, options, values.data(), numLongSets, nullptr, slopes.data());
    REQUIRE(slopes.back() == Approx(last.back()).margin(1e-5));
    calcCircuitGradients(circuit, options, values.data(), numLongSets, nullptr, values.data());
    REQUIRE((values == slopes));
}

TEST_CASE("a batch that is cancelled writes nothing", "[batches]") {
    const OwnedCircuit circuit(around("rx(a) q[0]; ry(b) q[1];"));
    const Options options;
    observeAll(options, 4);
    const Numbers values = randomSets(circuit);
    Numbers energies(numSets, untouched);
    Numbers slopes(values.size(), untouched);
    setCircuitProgressHandler(
        options, [](CircuitStage /*stage*/, double fraction, void* /*context*/) { return fraction < 1; }, nullptr);
    REQUIRE(
        calcCircuitGradients(circuit, options, values.data(), numSets, energies.data(), slopes.data()).wasCancelled);
    REQUIRE(energies == Numbers(numSets, untouched));
    REQUIRE(slopes == Numbers(values.size(), untouched));
}

}  // namespace

}  // namespace quest::test
