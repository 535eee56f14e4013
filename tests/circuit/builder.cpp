/** @file
 * Built circuits act as the oracle says and as their OpenQASM does, and a refused call leaves a builder as it was.
 */
#include "circuit/builder.hpp"

#include <cmath>

#include "api/support/circuit_objects.hpp"
#include "builder_common.hpp"
#include "gradients.h"
#include "snapshots.h"
#include "support/random.hpp"
#include "support/refusals.hpp"

using namespace quest::test;
using Catch::Contains;
namespace oracle = quest::oracle;

namespace {

void requireActsLike(const Building& builder, const oracle::Operator& expected) {
    const OwnedCircuit circuit = builder.circuit();
    for (const bool isDensityMatrix : {false, true}) {
        oracle::State state = Random(1).validState(getCircuitNumQubits(circuit), isDensityMatrix);
        const Owned<Qureg> qureg = quregHolding(state);
        applyCircuit(qureg, circuit);
        oracle::applyGate(state, expected);
        requireClose(amplitudesOf(qureg), state.amps, std::max(toleranceFor(qureg), 1e-12L));
    }
}

void requireSameState(Circuit first, Circuit second) {
    const oracle::State state = Random(2).validState(getCircuitNumQubits(first), false);
    const Owned<Qureg> left = quregHolding(state);
    const Owned<Qureg> right = quregHolding(state);
    applyCircuit(left, first);
    applyCircuit(right, second);
    requireClose(amplitudesOf(left), amplitudesOf(right), std::max(toleranceFor(left), 1e-12L));
}

std::vector<qcomp> byRows(const oracle::Matrix& matrix) {
    std::vector<qcomp> elements;
    for (const std::vector<qcomp>& row : toQcomps(matrix)) elements.insert(elements.end(), row.begin(), row.end());
    return elements;
}

std::uint64_t fingerprintOf(const Building& builder) {
    return quest::circuit::fingerprintOf(quest::circuit::liveCircuits().find(builder.circuit().handle)->program());
}

void requireFault(CircuitFaultCode code, qindex instruction, const std::string& message) {
    const CircuitFault fault = getCircuitFault();
    CAPTURE(message);
    REQUIRE(fault.code == code);
    REQUIRE(fault.instruction == instruction);
    const std::string prefix = instruction < 0 ? "" : "Instruction " + std::to_string(instruction) + ": ";
    REQUIRE_THAT(message, Catch::EndsWith(prefix + fault.cause));
}

double energyOf(Circuit circuit, const std::vector<double>& values, std::vector<double>& gradient) {
    const Options options;
    const Owned<PauliStrSum> observable(createInlinePauliStrSum("1 Z"));
    setCircuitObservable(options, observable);
    double energy = 0;
    gradient.resize(values.size());
    calcCircuitGradients(circuit, options, values.data(), 1, &energy, gradient.data());
    return energy;
}

const double closeness = sizeof(qreal) == sizeof(float) ? 1e-4 : 1e-9;

}  // namespace

TEST_CASE("every gate of the table is built as its OpenQASM is parsed", "[builder]") {
    Random random(3);
    for (int number = 0; number < getQuESTNumGates(); number++) {
        const QuESTGateInfo info = getQuESTGateInfo(number);
        // OpenQASM 3's U has a phase that the table's lacks, and its delay is not a gate.
        if (info.name == std::string("U") || info.name == std::string("delay")) continue;
        const int width = info.numControls + info.numTargets;
        const std::vector<int> qubits = random.qubits(width + 2, 7);
        std::vector<CircuitAngle> angles;
        std::string call = info.name;
        for (int k = 0; k < info.numAngles; k++) {
            angles.push_back({random.integer(-20, 20) / 8.0, 0});
            call += (k == 0 ? "(" : ",") + std::to_string(angles.back().value) + (k + 1 == info.numAngles ? ")" : "");
        }
        const auto operands = [&](int first) {
            std::string text;
            for (int k = first; k < width + 2; k++)
                text += (k == first ? " q[" : ",q[") + std::to_string(qubits[k]) + "]";
            return text + ";";
        };
        CAPTURE(call);
        const Building builder(7);
        const int states[] = {0, 1};
        const CircuitModifiers modifiers{qubits.data(), states, 2, {-0.25, 0}};
        addCircuitGate(builder, number, qubits.data() + 2, angles.data(), nullptr);
        addCircuitGate(builder, number, qubits.data() + 2, angles.data(), &modifiers);
        std::string text = "OPENQASM 3; qubit[7] q;";
        text.append(call).append(operands(2)).append("negctrl @ ctrl @ pow(-0.25) @ ").append(call).append(operands(0));
        requireSameState(builder.circuit(), OwnedCircuit(text));
    }
}

TEST_CASE("gates in bulk take constants and expressions", "[builder]") {
    const Building builder(2);
    const int gates[] = {numberOfGate("h"), numberOfGate("cx"), numberOfGate("u3"), numberOfGate("rz")};
    const int qubits[] = {0, 0, 1, 1, 0};
    const double angles[] = {0.1, 99, 0.3, 0.4};
    const CircuitExpr exprs[] = {0, addCircuitParam(builder, "t"), 0, 0};
    addCircuitGates(builder, gates, 4, qubits, 5, angles, exprs, 4);
    REQUIRE(getCircuitBuilderNumInstructions(builder) == 4);
    const OwnedCircuit circuit = builder.circuit();
    setCircuitParam(circuit, "t", 0.2);
    requireSameState(circuit, OwnedCircuit(qasm3("h $0; cx $0, $1; u3(0.1, 0.2, 0.3) $1; rz(0.4) $0;")));
}

TEST_CASE("native gates and the gates of another circuit act as the oracle's", "[builder]") {
    Random random(4);
    const oracle::Matrix wide = random.unitary(32);
    const oracle::Matrix first = random.unitary(2);
    const oracle::Matrix second = random.unitary(2);
    const oracle::Vector phases = random.phases(8);
    const std::vector<int> qubits{4, 0, 5, 2, 1};
    const int control = 3;
    const CircuitModifiers controlled{&control, nullptr, 1, {1, 0}};

    const Building builder(6);
    addCircuitMatrix(builder, qubits.data(), 5, byRows(wide).data(), &controlled, nullptr);
    addCircuitDiagonal(builder, qubits.data(), 3, toQcomps(phases).data(), nullptr);
    addCircuitMultiplexer(builder, qubits.data(), 1, &control, 1,
                          byRows({first[0], first[1], second[0], second[1]}).data(), nullptr);
    addCircuitPauliRotation(builder, "XIZY", qubits.data(), 4, {0.7, 0}, nullptr);
    addCircuitPauliRotation(builder, "", nullptr, 0, {0.5, 0}, &controlled);
    addCircuitExcitation(builder, qubits.data(), 2, {0.6, 0}, nullptr);
    const oracle::Real c = std::cos(0.3L);
    const oracle::Real s = std::sin(0.3L);
    const oracle::Operator expected = oracle::sequence(
        {oracle::controlled(oracle::dense(wide, qubits), {3}), oracle::diagonal(phases, {4, 0, 5}),
         oracle::controlled(oracle::dense(first, {4}), {3}, {0}), oracle::controlled(oracle::dense(second, {4}), {3}),
         oracle::pauliExponential({0, 0, 2, 0, 1, 3}, -0.35L), oracle::dense(oracle::matrices::phase(-0.25L), {3}),
         oracle::dense({{1, 0, 0, 0}, {0, c, s, 0}, {0, -s, c, 0}, {0, 0, 0, 1}}, {4, 0})});
    requireActsLike(builder, expected);

    const std::vector<int> inOrder = oracle::firstQubits(6);
    const Building copy(6);
    addCircuitGatesOf(copy, builder.circuit(), inOrder.data(), false);
    requireActsLike(copy, expected);
    addCircuitGatesOf(copy, builder.circuit(), inOrder.data(), true);
    requireActsLike(copy, oracle::sequence({}));
}

TEST_CASE("a parsed circuit is added on other qubits, with its definitions and powers", "[builder]") {
    const std::string head = "gate g(t) a, b { h a; crz(t) a, b; gphase(t); } qubit[3] q;";
    const OwnedCircuit source(qasm3(head + "input float t; bit[3] c; g(t) q[0], q[1]; U(1, 2, 3) q[2];"
                                           "negctrl @ pow(0.5) @ g(1) q[2], q[1], q[0]; pow(0.3) @ pow(3) @ t q[0];"
                                           "c = measure q;"));
    setCircuitParam(source, "t", 0.4);
    const int qubits[] = {2, 0, 1};
    const Building builder(3);
    addCircuitGatesOf(builder, source, qubits, false);
    requireSameState(builder.circuit(), OwnedCircuit(qasm3(head + "g(0.4) q[2], q[0]; U(1, 2, 3) q[1];"
                                                                  "negctrl @ pow(0.5) @ g(1) q[1], q[0], q[2];"
                                                                  "pow(0.3) @ pow(3) @ t q[2];")));
    addCircuitGatesOf(builder, source, qubits, true);
    requireActsLike(builder, oracle::sequence({}));
}

TEST_CASE("a built circuit reports its bits, or else every qubit", "[builder]") {
    const Building builder(3);
    builder.gate("x", {0});
    const OwnedCircuit earlier = builder.circuit();
    const Building clone(createCloneCircuitBuilder(builder));
    REQUIRE(addCircuitBits(builder, "a", 2) == 0);
    REQUIRE(addCircuitBits(builder, "empty", 0) == 2);
    REQUIRE(addCircuitBits(builder, "b", 3) == 2);
    REQUIRE(builder.certainOutcome() == "000 00");
    builder.measure(0, 1);
    builder.measure(0, 2);
    const int qubit = 0;
    addCircuitReset(builder, &qubit, 1);
    builder.measure(0, 4);
    REQUIRE(builder.certainOutcome() == "001 10");
    REQUIRE(run(earlier).counts.begin()->first == "001");
    REQUIRE(clone.certainOutcome() == "001");
    REQUIRE(Building(0).certainOutcome().empty());
}

TEST_CASE("channels, states and readout errors reach the outcome, and only they disturb a qubit", "[builder]") {
    const Building builder(6);
    addCircuitBits(builder, "c", 5);
    const int qubits[] = {0, 1, 2, 3, 4, 5};
    const qindex bits[] = {0, 1, 2, 3, 4};
    const qcomp one[] = {0, 1};
    const qcomp mixed[] = {0.25, 0, 0, 0.75};
    const double always[] = {1};
    const double flip[] = {0, 1, 1, 0};
    builder.measure(3, 3);
    beginCircuitIf(builder, builder.apply("!", getCircuitExprOfBit(builder, 3)));
    const CircuitChannel channel = createPauliChannel(1, "X", always, 1);
    addCircuitChannel(builder, channel, &qubits[0], 1);
    destroyCircuitChannel(channel);
    addCircuitStateVector(builder, &qubits[1], 1, one);
    addCircuitDensityMatrix(builder, &qubits[2], 1, mixed);
    endCircuitBlock(builder);
    SnapshotSpec spec{};
    spec.kind = SNAPSHOT_PROBABILITIES;
    spec.qubits = &qubits[5];
    spec.numQubits = 1;
    REQUIRE(addCircuitSnapshot(builder, spec) == 0);
    REQUIRE(addCircuitSnapshot(builder, spec) == 1);
    addCircuitMeasurement(builder, qubits, bits, 5);
    addCircuitReadoutError(builder, &bits[4], 1, flip);
    const Outcome outcome = run(builder.circuit());
    requireDistribution(outcome.counts, {{"10011", 0.25}, {"10111", 0.75}});
    REQUIRE(outcome.result.numSimulatedQubits == 3);
}

TEST_CASE("a sum of 10,000 parameters is an angle with a gradient", "[builder]") {
    constexpr int count = 10000;
    const bool isArray = GENERATE(false, true);
    const Building builder(1);
    const CircuitExpr first = isArray ? addCircuitParamArray(builder, "w", count) : 0;
    CircuitExpr sum = builder.real(0.5);
    for (int k = 0; k < count; k++) {
        const CircuitExpr term = isArray ? first + k : addCircuitParam(builder, ("p" + std::to_string(k)).c_str());
        sum = k % 2 == 0 ? builder.apply("+", sum, term) : builder.apply("+", term, sum);
    }
    builder.gate("ry", {0}, {{0, sum}});
    std::vector<double> gradient;
    REQUIRE(energyOf(builder.circuit(), std::vector(count, 1e-5), gradient) == Approx(std::cos(0.6)).margin(closeness));
    const auto [least, most] = std::ranges::minmax(gradient);
    REQUIRE(least == Approx(-std::sin(0.6)).margin(closeness));
    REQUIRE(most == Approx(-std::sin(0.6)).margin(closeness));
}

TEST_CASE("a shared expression of parameters is evaluated once, and keeps its gradient", "[builder]") {
    const Building builder(1);
    CircuitExpr angle = builder.apply("sin", addCircuitParam(builder, "t"));
    for (int k = 0; k < 200; k++) angle = builder.apply("/", builder.apply("+", angle, angle), builder.real(2));
    for (int k = 0; k < 2; k++) builder.gate("ry", {0}, {{0, angle}});
    beginCircuitFor(builder, 0, nullptr, 3);
    builder.gate("ry", {0}, {{0, builder.apply("-", builder.apply("*", angle, builder.integer(2, 2)))}});
    endCircuitBlock(builder);

    const OwnedCircuit circuit = builder.circuit();
    std::vector<double> gradient;
    const double total = -4 * std::sin(0.3);
    REQUIRE(energyOf(circuit, {0.3}, gradient) == Approx(std::cos(total)).margin(closeness));
    REQUIRE(gradient[0] == Approx(4 * std::cos(0.3) * std::sin(total)).margin(closeness));
    const auto& code = quest::circuit::liveCircuits().find(circuit.handle)->program().code;
    REQUIRE(std::ranges::count(code, quest::circuit::Opcode::function, &quest::circuit::Instruction::opcode) == 1);
}

TEST_CASE("a run's values replace the circuit's own, which stay", "[builder]") {
    const Building builder(2);
    builder.gate("rx", {0}, {{0, addCircuitParam(builder, "a")}});
    builder.gate("rx", {1}, {{0, addCircuitParamArray(builder, "b", 1)}});
    const OwnedCircuit circuit = builder.circuit();
    setCircuitParam(circuit, "a", 0);
    setCircuitParamFromStr(circuit, "b", "{0}");
    const Options options;
    const double values[] = {std::numbers::pi, 0, std::numbers::pi};
    setCircuitValues(options, values, 2);
    REQUIRE(run(circuit, options).counts.begin()->first == "01");
    setCircuitValues(options, values + 1, 2);
    REQUIRE(run(circuit, options).counts.begin()->first == "10");
    REQUIRE(run(circuit).counts.begin()->first == "00");

    const Owned<Qureg> qureg = quregHolding(oracle::classicalState(2, false, 1));
    applyCircuitWithOptions(qureg, circuit, options);
    REQUIRE(calcProbOfBasisState(qureg, 3) == Approx(1));
    setCircuitNoiseFromStr(options, R"({"version": 1, "noise": [{"type": "pauli", "probabilities": {"X": 1}}]})");
    applyCircuitWithOptions(qureg, circuit, options);
    REQUIRE(calcProbOfBasisState(qureg, 2) == Approx(1));
    setQuregToCircuit(qureg, circuit, options);
    REQUIRE(calcProbOfBasisState(qureg, 1) == Approx(1));

    setCircuitValues(options, values, 3);
    REQUIRE_THAT(REQUIRE_REFUSED(runCircuit, circuit, options), Contains("3 values") && Contains("2 variables"));
    REQUIRE_REFUSED(applyCircuitWithOptions, qureg, circuit, options);
}

TEST_CASE("a refused call names its fault and leaves the builder as it was", "[builder]") {
    const Building b(6);
    addCircuitBits(b, "c", 2);
    const CircuitExpr t = addCircuitParam(b, "t");
    const CircuitExpr bit = getCircuitExprOfBit(b, 0);
    const CircuitExpr two = b.integer(2, 2);
    b.gate("h", {0});
    const std::uint64_t before = fingerprintOf(b);
    const auto check = [&](CircuitFaultCode code, qindex instruction, const char* text, const std::string& message) {
        REQUIRE_THAT(message, Contains(text));
        requireFault(code, instruction, message);
        REQUIRE(getCircuitBuilderNumInstructions(b) == 1);
        REQUIRE(fingerprintOf(b) == before);
    };
    const auto operand = CIRCUIT_FAULT_OPERAND;
    const auto number = CIRCUIT_FAULT_NUMBER;
    const int q[] = {0, 1, 2, 3, 4, 5, 6, 0, 0};
    const qindex bits[] = {0, 1, 2, 0, 0};
    const int rx = numberOfGate("rx");
    const int cx = numberOfGate("cx");
    const CircuitAngle angles[] = {{1, 0}, {NAN, 0}, {0, 99}, {0, bit}};
    const CircuitModifiers overlapping{q, nullptr, 1, {1, 0}};
    const CircuitModifiers badState{q + 5, q + 2, 1, {1, 0}};
    const CircuitModifiers root{nullptr, nullptr, 0, {0.5, 0}};

    check(operand, 1, "no gate -1", REQUIRE_REFUSED(addCircuitGate, b, -1, q, angles, nullptr));
    check(operand, 1, "no qubit 6", REQUIRE_REFUSED(addCircuitGate, b, cx, q + 5, nullptr, nullptr));
    check(operand, 1, "qubit 0 is given twice", REQUIRE_REFUSED(addCircuitGate, b, cx, q + 7, nullptr, nullptr));
    check(operand, 1, "null", REQUIRE_REFUSED(addCircuitGate, b, rx, q, nullptr, nullptr));
    check(number, 1, "nan", REQUIRE_REFUSED(addCircuitGate, b, rx, q, angles + 1, nullptr));
    check(operand, 1, "no expression 99", REQUIRE_REFUSED(addCircuitGate, b, rx, q, angles + 2, &root));
    check(operand, 1, "a bool", REQUIRE_REFUSED(addCircuitGate, b, rx, q, angles + 3, nullptr));
    check(operand, 1, "twice", REQUIRE_REFUSED(addCircuitGate, b, rx, q, angles, &overlapping));
    check(operand, 1, "control 0 is 2", REQUIRE_REFUSED(addCircuitGate, b, rx, q, angles, &badState));

    const int gates[] = {rx, cx, cx};
    const double value = 1;
    check(operand, 3, "no qubit 6", REQUIRE_REFUSED(addCircuitGates, b, gates, 3, q + 2, 5, &value, &t, 1));
    check(operand, 3, "at least 5", REQUIRE_REFUSED(addCircuitGates, b, gates, 3, q, 4, &value, &t, 1));
    check(operand, 4, "5 qubits", REQUIRE_REFUSED(addCircuitGates, b, gates, 3, q, 6, &value, nullptr, 1));

    const qcomp ones[] = {1, 1, 1, 1};
    const qcomp matrices[] = {1, 0, 0, 1, 1, 0, 0, 2};
    const qcomp negative[] = {0.5, 1, 1, 0.5};
    const qcomp skew[] = {0.5, 0.25, 0, 0.5};
    const qcomp infinite[] = {1, INFINITY};
    std::vector<qcomp> wide = byRows(Random(5).unitary(32));
    check(CIRCUIT_FAULT_LIMIT, 1, "fractional",
          REQUIRE_REFUSED(addCircuitMatrix, b, q, 5, wide.data(), &root, nullptr));
    wide[700] += qreal{0.001F};
    check(number, 1, "not unitary", REQUIRE_REFUSED(addCircuitMatrix, b, q, 5, wide.data(), nullptr, nullptr));
    check(number, 1, "not unitary", REQUIRE_REFUSED(addCircuitMatrix, b, q, 1, ones, nullptr, nullptr));
    check(operand, 1, "twice", REQUIRE_REFUSED(addCircuitMatrix, b, q, 1, matrices, &overlapping, "mine"));
    check(operand, 1, "null", REQUIRE_REFUSED(addCircuitMatrix, b, q, 1, nullptr, nullptr, nullptr));
    check(number, 1, "element 1", REQUIRE_REFUSED(addCircuitDiagonal, b, q, 1, matrices, nullptr));
    check(number, 1, "finite", REQUIRE_REFUSED(addCircuitDiagonal, b, q, 1, infinite, nullptr));
    check(number, 1, "matrix 1", REQUIRE_REFUSED(addCircuitMultiplexer, b, q, 1, q + 1, 1, matrices, nullptr));
    check(operand, 1, "'Q'", REQUIRE_REFUSED(addCircuitPauliRotation, b, "XQ", q, 2, angles[0], nullptr));
    check(operand, 1, "1 Pauli letters", REQUIRE_REFUSED(addCircuitPauliRotation, b, "X", q, 2, angles[0], nullptr));
    check(number, 1, "nan", REQUIRE_REFUSED(addCircuitPauliRotation, b, "XZ", q, 2, angles[1], nullptr));
    check(operand, 1, "3 qubits", REQUIRE_REFUSED(addCircuitExcitation, b, q, 3, angles[0], nullptr));
    for (const char* body : {"reset $0;", "measure $0; x $0;", "bit c = measure $0; if (c) x $1;"})
        check(CIRCUIT_FAULT_METHOD, 1, "terminal",
              REQUIRE_REFUSED(addCircuitGatesOf, b, OwnedCircuit(qasm3(body)), q, false));

    const double rows[] = {0.5, 0.4, 0, 1};
    const CircuitChannel channel = createPauliChannel(1, "X", rows, 1);
    check(operand, 1, "list has 2", REQUIRE_REFUSED(addCircuitChannel, b, channel, q, 2));
    destroyCircuitChannel(channel);
    check(operand, 1, "destroyed", REQUIRE_REFUSED(addCircuitChannel, b, channel, q, 1));
    check(number, 1, "0.9", REQUIRE_REFUSED(addCircuitReadoutError, b, bits, 1, rows));
    check(number, 1, "not normalised", REQUIRE_REFUSED(addCircuitStateVector, b, q, 1, ones));
    check(number, 1, "trace 2", REQUIRE_REFUSED(addCircuitDensityMatrix, b, q, 1, ones));
    check(number, 1, "negative", REQUIRE_REFUSED(addCircuitDensityMatrix, b, q, 1, negative));
    check(number, 1, "Hermitian", REQUIRE_REFUSED(addCircuitDensityMatrix, b, q, 1, skew));
    check(operand, 1, "no bit 2", REQUIRE_REFUSED(addCircuitMeasurement, b, q, bits, 3));
    check(operand, 1, "bit 0 is given twice", REQUIRE_REFUSED(addCircuitMeasurement, b, q, bits + 3, 2));
    check(operand, 1, "negative", REQUIRE_REFUSED(addCircuitReset, b, q, -1));

    const SparsePauliSum sum = createSparsePauliSumFromText("1 XI");
    const SnapshotSpec badIndex{SNAPSHOT_PROBABILITIES, SNAPSHOT_MEAN, q, 1, bits, 3, nullptr, 0, {}};
    const SnapshotSpec badObservable{SNAPSHOT_EXPECTATIONS, SNAPSHOT_MEAN, q, 1, nullptr, 0, &sum, 1, {}};
    check(operand, 1, "no basis state 2", REQUIRE_REFUSED(addCircuitSnapshot, b, badIndex));
    check(operand, 1, "its qubit 1", REQUIRE_REFUSED(addCircuitSnapshot, b, badObservable));
    destroySparsePauliSum(sum);

    check(operand, 1, "cannot be stored to", REQUIRE_REFUSED(addCircuitStore, b, t, t));
    check(operand, 1, "a real", REQUIRE_REFUSED(addCircuitStore, b, bit, t));
    check(operand, 1, "no expression 0", REQUIRE_REFUSED(beginCircuitIf, b, 0));
    check(operand, 1, "no expression 0", REQUIRE_REFUSED(beginCircuitWhile, b, 0));
    check(operand, 1, "cannot be stored to", REQUIRE_REFUSED(beginCircuitFor, b, t, nullptr, 2));
    check(CIRCUIT_FAULT_BLOCK, 1, "outside every loop", REQUIRE_REFUSED(addCircuitBreak, b));
    check(CIRCUIT_FAULT_BLOCK, 1, "outside every loop", REQUIRE_REFUSED(addCircuitContinue, b));
    check(CIRCUIT_FAULT_BLOCK, 1, "not that of an if", REQUIRE_REFUSED(beginCircuitElse, b));
    check(CIRCUIT_FAULT_BLOCK, 1, "no block", REQUIRE_REFUSED(endCircuitBlock, b));

    const unsigned long long four = 4;
    check(operand, -1, "'t'", REQUIRE_REFUSED(addCircuitParam, b, "t"));
    check(CIRCUIT_FAULT_LIMIT, -1, "limit", REQUIRE_REFUSED(addCircuitParamArray, b, "w", qindex{1} << 60));
    check(CIRCUIT_FAULT_LIMIT, -1, "limit", REQUIRE_REFUSED(addCircuitBits, b, "d", qindex{1} << 40));
    check(operand, -1, "width is 0", REQUIRE_REFUSED(addCircuitVariable, b, CIRCUIT_TYPE_UINT, 0));
    check(number, -1, "inf", REQUIRE_REFUSED(getCircuitExprOfReal, b, INFINITY));
    check(number, -1, "does not fit", REQUIRE_REFUSED(getCircuitExprOfUint, b, &four, 2));
    check(operand, -1, "no bit 2", REQUIRE_REFUSED(getCircuitExprOfBits, b, bits, 3));
    check(operand, -1, "'%'", REQUIRE_REFUSED(getCircuitExprOfOperation, b, "%", t, t));
    check(operand, -1, "a real and a bool", REQUIRE_REFUSED(getCircuitExprOfOperation, b, "&", t, bit));
    check(operand, -1, "a real", REQUIRE_REFUSED(getCircuitExprOfOperation, b, "~", t, 0));
    check(operand, -1, "no bit 2", REQUIRE_REFUSED(getCircuitExprOfOperation, b, "[]", two, two));
    check(operand, -1, "no expression", REQUIRE_REFUSED(getCircuitExprOfCast, b, 99, CIRCUIT_TYPE_BOOL, 0));
    check(CIRCUIT_FAULT_LIMIT, -1, "4097", REQUIRE_REFUSED(createCircuitBuilder, 4097));

    REQUIRE(addCircuitParam(b, "w") == two + 1);
    addCircuitPauliRotation(b, "XZ", q, 2, angles[0], nullptr);
    requireSameState(b.circuit(), OwnedCircuit(qasm3("qubit[6] q; h q[0]; rzx(1) q[1], q[0];")));
}

TEST_CASE("a change that runs out of memory is undone", "[builder]") {
    quest::circuit::Builder builder(1);
    const std::uint64_t before = quest::circuit::fingerprintOf(builder.finish());
    const auto exhaust = [](quest::circuit::Builder& target) {
        target.addBits("c", 2);
        target.addStore(target.addVariable({}), target.addParameters("w", 3));
        throw std::bad_alloc();
    };
    for (int attempt = 0; attempt < 2; attempt++) REQUIRE_THROWS_AS(builder.change(true, exhaust), std::bad_alloc);
    REQUIRE(quest::circuit::fingerprintOf(builder.finish()) == before);
}

TEST_CASE("a fault that is found later names its instruction", "[builder]") {
    const Building builder(1);
    builder.gate("h", {0});
    builder.gate("rx", {0}, {{0, builder.apply("log", addCircuitParam(builder, "t"))}});
    const OwnedCircuit circuit = builder.circuit();
    const Options options;
    setCircuitParam(circuit, "t", -1);
    requireFault(CIRCUIT_FAULT_NUMBER, 1, REQUIRE_REFUSED(runCircuit, circuit, options));

    const Building endless(1);
    beginCircuitWhile(endless, getCircuitExprOfBool(endless, true));
    requireFault(CIRCUIT_FAULT_BLOCK, 0, REQUIRE_REFUSED(createCircuitFromBuilder, endless));
    endCircuitBlock(endless);
    requireFault(CIRCUIT_FAULT_LIMIT, 0, REQUIRE_REFUSED(runCircuit, endless.circuit(), options));

    const Building huge(70);
    for (int qubit = 0; qubit < 70; qubit++) huge.gate("h", {qubit});
    setCircuitDistribution(options, 1);
    requireFault(CIRCUIT_FAULT_MEMORY, -1, REQUIRE_REFUSED(runCircuit, huge.circuit(), options));
}

TEST_CASE("built circuits that differ have different fingerprints", "[builder]") {
    const auto fingerprintWith = [](int qubit, double angle, qreal sign) {
        const Building builder(2);
        const qcomp elements[] = {1, sign};
        builder.gate("rx", {qubit}, {{angle, 0}});
        addCircuitDiagonal(builder, &qubit, 1, elements, nullptr);
        return fingerprintOf(builder);
    };
    REQUIRE(fingerprintWith(0, 1, 1) == fingerprintWith(0, 1, 1));
    REQUIRE(fingerprintWith(0, 1, 1) != fingerprintWith(1, 1, 1));
    REQUIRE(fingerprintWith(0, 1, 1) != fingerprintWith(0, 2, 1));
    REQUIRE(fingerprintWith(0, 1, 1) != fingerprintWith(0, 1, -1));
}
