/** @file
 * What pytket, Qiskit and Braket write beyond the OpenQASM specification's everyday forms.
 */
#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "exact.hpp"

namespace quest::test {

namespace {

using oracle::sequence;

constexpr oracle::Real pi = std::numbers::pi_v<oracle::Real>;

std::string quantinuum(const std::string& body) { return "OPENQASM 2.0; include \"hqslib1_dev.inc\";\n" + body; }

oracle::Operator turn(const oracle::PauliString& string, oracle::Real angle) {
    return oracle::pauliExponential(string, -angle / 2);
}

}  // namespace

TEST_CASE("Quantinuum's gates are rotations about Pauli strings", "[exporters]") {
    const auto require = [](const std::string& call, const oracle::Operator& expected) {
        requireActsAs("OPENQASM 2.0; include \"hqslib1.inc\"; qreg q[2];" + call, expected);
    };
    require("U1q(0.3, 0.8) q[0];", sequence({turn({3}, -0.8L), turn({1}, 0.3L), turn({3}, 0.8L)}));
    require("Rz(0.3) q[1];", turn({0, 3}, 0.3L));
    require("RZZ(0.3) q[0], q[1]; ZZ() q[1], q[0];", turn({3, 3}, 0.3L + (pi / 2)));
    require("Rxxyyzz(0.3, 0.5, 0.7) q[0], q[1];",
            sequence({turn({1, 1}, 0.3L), turn({2, 2}, 0.5L), turn({3, 3}, 0.7L)}));
    REQUIRE(certainOutcome(quantinuum("qreg q[3]; creg c[1]; x q[0]; sleep(1.5) q[0]; order2 q[0], q[1];"
                                      "group3 q[0], q[1], q[2]; barrier q[0], c[0], c;")) == "001");
    REQUIRE_THAT(refusalOf(qasm2("qreg q[1]; U1q(1, 2) q;")), Catch::Contains("'U1q' is not declared"));
}

TEST_CASE("a noise rule names Quantinuum's gates as the file does", "[exporters]") {
    const Bound bound(quantinuum("qreg q[1]; creg c[1]; U1q(0, 0) q; Rz(1) q; sleep(1) q; measure q -> c;"),
                      R"({"type": "pauli", "probabilities": {"X": 0.25}, "gates": ["U1q"]})");
    requireSame(exactResultOf(*bound).distribution, {{"0", 0.75}, {"1", 0.25}});
}

TEST_CASE("version 2's assignments compute on words, and keep the low bits", "[exporters]") {
    const auto [code, expected] = GENERATE(table<std::string, std::string>({
        {"d = a;", "00101"},
        {"d = a ^ b;", "00110"},
        {"d = b - a;", "11110"},
        {"d = (a * b) / 2;", "00111"},
        {"d = b ** 3;", "11011"},
        {"d = a << 2;", "10100"},
        {"d = ~a;", "11010"},
        {"d = 37;", "00101"},
        {"d[4] = a[0] ^ a[1]; d[3] = a[0] ^ a[2]; d[2] = a[0] + a[2]; d[1] = ~a[1]; d[0] = b[0] & (~ a[0]);", "10010"},
        {"if (a >= 5) d[0] = 1; if (b != 3) d[1] = 1; if (a[1] == 0) d[2] = 1;", "00101"},
    }));
    CAPTURE(code);
    const std::string start = "qreg q[3]; creg a[3]; creg b[2]; creg d[5]; x q[0]; x q[2]; measure q -> a; b = 3;";
    REQUIRE(certainOutcome(quantinuum(start + code)) == expected + " 11 101");
}

TEST_CASE("Qiskit's numbered delays, and its gates on no qubits, are read", "[exporters]") {
    REQUIRE(certainOutcome(qasm2("opaque delay_1407(t) a; qreg q[1]; x q; delay_1407(20.0) q;")) == "1");
    REQUIRE_THAT(refusalOf(qasm2("opaque delay_x(t) a; qreg q[1]; delay_x(1) q;")), Catch::Contains("opaque"));

    const std::string start = qasm3("gate nothing { } gate shift(t) { gphase(t); } qubit[1] q; nothing ;");
    requireActsAs(start + "shift(0.3) ;", oracle::diagonal({std::polar(1.0L, 0.3L)}, {}));
    requireActsAs(start + "ctrl @ pow(0.5) @ shift(0.6) q;", oracle::dense(oracle::matrices::phase(0.3L), {0}));
    REQUIRE_THAT(refusalOf(start + "nothing q;"), Catch::Contains("acts on 0 qubits, not 1"));
}

TEST_CASE("Braket's channels have their textbook effects", "[exporters]") {
    const auto [code, expected] = GENERATE(table<std::string, Distribution>({
        {"@bit_flip(0.25) q[1]", {{"00", 0.75}, {"10", 0.25}}},
        {"h q[0]; @phase_flip(0.25) q[0]\nh q[0];", {{"00", 0.75}, {"01", 0.25}}},
        {"@depolarizing(0.3) q[0]", {{"00", 0.8}, {"01", 0.2}}},
        {"@pauli_channel(0.1, 0.2, 0.4) q[0]", {{"00", 0.7}, {"01", 0.3}}},
        {"h q[0]; @pauli_channel(0.1, 0.2, 0.4) q[0]\nh q[0];", {{"00", 0.4}, {"01", 0.6}}},
        {"@two_qubit_depolarizing(0.75) q[0], q[1]", {{"00", 0.4}, {"01", 0.2}, {"10", 0.2}, {"11", 0.2}}},
        {"h q; @two_qubit_dephasing(0.3) q\nh q;", {{"00", 0.7}, {"01", 0.1}, {"10", 0.1}, {"11", 0.1}}},
        {"x q[0]; @amplitude_damping(0.3) q[0]", {{"00", 0.3}, {"01", 0.7}}},
        {"@generalized_amplitude_damping(0.5, 0.2) q[0]", {{"00", 0.6}, {"01", 0.4}}},
        {"x q[0]; @generalized_amplitude_damping(0.5, 0.2) q[0]", {{"00", 0.1}, {"01", 0.9}}},
        {"h q[0]; @phase_damping(0.64) q[0]\nh q[0];", {{"00", 0.8}, {"01", 0.2}}},
        // The first qubit is the highest bit of each matrix.
        {"@kraus([[0.6,0,0,0], [0,0.6,0,0], [0,0,0.6,0], [0,0,0,0.6]], "
         "[[0,0,0.8im,0], [0,0,0,0.8im], [0.8im,0,0,0], [0,0.8im,0,0]]) q[0], q[1]",
         {{"00", 0.36}, {"01", 0.64}}},
        {"for int k in [0:1] { @bit_flip(0.25) q[0]\n}", {{"00", 0.625}, {"01", 0.375}}},
    }));
    std::string text = "OPENQASM 3; qubit[2] q;" + code;
    text.replace(text.find('@'), 1, "\n#pragma braket noise ");
    CAPTURE(text);
    for (const CircuitMethod method : {CIRCUIT_METHOD_DENSITY, CIRCUIT_METHOD_TRAJECTORIES}) {
        const Options options;
        setCircuitMethod(options, method);
        requireDistribution(run(text, options).counts, expected);
    }
}

TEST_CASE("Braket's unitary may be wider than a fused gate", "[exporters]") {
    // It adds 1 to a number whose highest bit is the first operand.
    constexpr int size = 32;
    std::string rows;
    for (int row = 0; row < size; row++) {
        rows += '[';
        for (int column = 0; column < size; column++) rows += (column + 1) % size == row ? "1im," : "0,";
        rows += "],";
    }
    const std::string pragma = "\n#pragma braket unitary([" + rows + "]) ";
    REQUIRE(certainOutcome("qubit[5] q; x q[4];" + pragma + "q[0], q[1], q[2], q[3], q[4]") == "01000");
    REQUIRE(certainOutcome("qubit[6] q; gate up a, b, c, d, e {" + pragma +
                           "e, d, c, b, a\n} x q[5]; ctrl @ pow(-2) @ up q[5], q[0], q[1], q[2], q[3], q[4];") ==
            "111110");
}

TEST_CASE("a measurement may be stored in the bits of a number", "[exporters]") {
    const std::string start = qasm3("qubit[2] q; bit[4] c; x q[0];");
    REQUIRE(certainOutcome(start + "uint[4] n = 1; measure q[0] -> n[2]; c = n;") == "0101");
    REQUIRE(certainOutcome(start + "int[4] n; measure q -> n[1:2]; c = n;") == "0010");
    REQUIRE(certainOutcome(start + "angle[4] a; measure q[0] -> a[0]; a <<= 1; a[3] = measure q[0]; c = a;") == "1010");
    REQUIRE(certainOutcome(start + "angle[1] a; measure q[0] -> a; rx(a) q[1]; c[0] = measure q[1];") == "0001");
    requireDistribution(run(start + "bool b; h q[1]; measure q[1] -> b; if (b) x q[0]; c[0:1] = measure q;").counts,
                        {{"0001", 0.5}, {"0010", 0.5}});
    REQUIRE_THAT(refusalOf(start + "float f; measure q[0] -> f;"), Catch::Contains("must be stored in bits"));
}

TEST_CASE("registers and arrays may be empty", "[exporters]") {
    REQUIRE(certainOutcome(qasm3(R"(
        qubit[0] e; qubit[2] q; bit[0] none; bit[2] c;
        let nobody = {}; let all = e ++ nobody ++ q ++ e;
        array[int[8], 0] a; const array[float, 2, 0] b = {{}, {}};
        def total(readonly array[int[8], #dim = 1] list, qubit[0] r) -> int {
            int sum = 1 + sizeof(list);
            for int k in list sum += k;
            return sum;
        }
        h e; cx e[:], q[0]; reset nobody; none = measure e;
        for int k in {} x q[0];
        x all[total(a, e) + sizeof(b, 1)];
        c = measure q;)")) == "10");
    for (const char* code : {"x e[0];", "x q[{}];", "int n = {};", "array[int, 0] a = {1};", "cx e, q;"})
        REQUIRE_THAT(refusalOf(qasm3("qubit[0] e; qubit[2] q;\n" + std::string(code))),
                     Catch::Contains("<circuit>:3:"));
}

}  // namespace quest::test
