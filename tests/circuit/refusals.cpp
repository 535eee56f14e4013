#include <fmt/format.h>

#include "circuit/dry_run.hpp"
#include "common.hpp"
#include "qasm/parse.hpp"

namespace quest::test {

namespace {

std::string repeated(const std::string& text, int count) {
    std::string result;
    while (count-- > 0) result += text;
    return result;
}

/// Parses and dry-runs under a low limit on steps.
void dryRunBriefly(const std::string& text) {
    const circuit::Program program = circuit::parse("brief", text, {}, {.steps = 10000});
    circuit::makeDryRun({program, {}});
}

}  // namespace

TEST_CASE("a fault is refused at its position, with its cause") {
    const auto [code, column, cause] = GENERATE(table<std::string, int, std::string>({
        {"h q[0]\nh q[1];", 7, "expected ';'"},
        {"h q[3];", 5, "index 3 is out of range"},
        {"for int k in [0:3] h q[k];", 24, "index 3 is out of range"},
        {"h r[0];", 3, "'r' is not declared"},
        {"h c[0];", 3, "expected a qubit"},
        {"hadamard q;", 1, "'hadamard' is not declared"},
        {"H q;", 1, "write 'h'"},
        {"cnot q[0], q[1];", 1, "Braket"},
        {"cx q[0];", 1, "acts on 2 qubits, not 1"},
        {"ctrl(2) @ x q[0], q[1];", 11, "acts on 3 qubits"},
        {"rx(1, 2) q;", 1, "takes 1 parameter, not 2"},
        {"cx q[1], q[1];", 1, "same qubit"},
        {"cx q[0], q;", 1, "same qubit"},
        {"cx q[0:1], q;", 1, "of one size"},
        {"rx(pi / 0) q;", 4, "infinite"},
        {"gate g(a) r { rx(sqrt(a)) r; } g(-1) q;", 15, "NaN"},
        {"rx(1im) q;", 4, "complex"},
        {"int n = 1 / 0;", 11, "division by zero"},
        {"bit q;", 5, "already declared"},
        {"int for;", 5, "reserved"},
        {"const int n = 1; n = 2;", 18, "assigned"},
        {"int n = 2; qubit[n] r;", 18, "must be constant"},
        {"c = \"01\";", 1, "size 3"},
        {"measure q[0] -> c;", 1, "3 bits"},
        {"if (q[0]) x q;", 5, "until it is measured"},
        {"gate g a { g a; }", 12, "recursive"},
        {"gate g a { x q; }", 14, "own qubits"},
        {"gate g a { reset a; }", 12, "cannot appear in the gate"},
        {"gate g a { x a;", 10, "never closed"},
        {"gate g a, b, c, d, e { } qubit[2] r; pow(0.5) @ g q[0], q[1], q[2], r[0], r[1];", 49, "at most 4 qubits"},
        {"def f() -> int { } int n = f();", 5, "without returning"},
        {"def f(qubit[2] r) { } f(q);", 25, "expected 2 qubits"},
        {"extern f() -> int; int n = f();", 28, "extern"},
        {"opaque g a; g q;", 13, "opaque"},
        {"break;", 1, "outside every loop"},
        {"if (true) { qubit r; }", 13, "outside every block"},
        {"x $0;", 3, "physical"},
        {"input float theta;", 13, "'theta' has no value"},
        {"defcal x $0 { play(frame, wave); }", 1, "'defcal' is pulse-level"},
        {"cal { }", 1, "'cal' is pulse-level"},
        {"defcalgrammar \"openpulse\";", 1, "'defcalgrammar' is pulse-level"},
        {"#pragma braket noise bit_flop(0.1) q[0]", 22, "not one of Braket's channels"},
        {"#pragma braket noise bit_flip(1.5) q[0]", 31, "from 0 to 1"},
        {"#pragma braket noise bit_flip(0.1, 0.2) q[0]", 22, "takes 1 number"},
        {"#pragma braket noise bit_flip(0.1) q", 22, "a list of 1 qubit"},
        {"#pragma braket noise pauli_channel(0.5, 0.5, 0.5) q[0]", 22, "over 1"},
        {"#pragma braket noise kraus([[1, 0], [0, 0.5]]) q[0]", 22, "preserve the trace"},
        {"gate g a { #pragma braket noise bit_flip(0.1) a", 12, "cannot have noise"},
        {"#pragma braket unitary([[1, 1], [0, 1]]) q[0]", 1, "not unitary"},
        {"#pragma braket teleport q[0]", 1, "'#pragma braket teleport' is unknown"},
        {"#pragma braket result adjoint_gradient expectation(z(q[0])) all", 23, "--gradient"},
        {"#pragma braket result sample w(q[0])", 30, "Braket's observables"},
        {"#pragma braket result sample x(q[0]) @ z(q[0])", 40, "another basis"},
        {"#pragma braket result sample x(q[0]) + z(q[1])", 38, "end of the pragma"},
        {"#pragma braket result sample hermitian([[0, 1], [0, 0]]) q[0]", 30, "not Hermitian"},
        {"c[0] = measure q[0]; #pragma braket result sample x(q[1])", 51, "terminal measurement of qubit 1"},
        {"if (1dt == 1ns) x q;", 9, "length of 'dt'"},
        {"rx(4dt / 1ns) q;", 8, "length of 'dt'"},
        {"rx(4dt) q;", 4, "length of 'dt'"},
        {"if (durationof({ x q; }) > 0ns) x q;", 26, "'durationof'"},
        {"stretch g; rx(2 * g / 1ns) q;", 21, "'stretch'"},
        {"include \"absent.inc\";", 9, "absent.inc"},
        {"include \"/dev/null\";", 9, "not a regular file"},
        {"include “a.inc”;", 9, "unexpected character '“'"},
        {"x q; /* open", 6, "never closed"},
        {"OPENQASM 3;", 1, "first statement"},
        {"qubit[100] wide; for int k in [0:299] { ry(1) wide; cx wide[k % 100], wide[(k + 1) % 100]; }", 12,
         "100 qubits"},
        {"qubit[50] wide; for int k in [0:149] { ry(1) wide; cx wide[k % 50], wide[(k + 1) % 50]; }", 11, "50 qubits"},
        {"c = measure q; if (c == 0) { int n = 3; x q[n]; }", 45, "out of range"},
    }));
    CAPTURE(code);
    const std::string message = refusalOf(qasm3("qubit[3] q; bit[3] c;\n" + code));
    requireContains(message, fmt::format("<circuit>:3:{}: error: ", column));
    requireContains(message, cause);
}

TEST_CASE("a message quotes the line, with a caret under the character") {
    REQUIRE(refusalOf("qubit ψ;\r\n\trx(π) φ;\r\n") ==
            "createInlineCircuit: <circuit>:2:8: error: 'φ' is not declared\n     rx(π) φ;\n           ^");
    const std::string message = refusalOf("qubit q;" + repeated("x q;", 1000) + "\x1b[2J" + repeated("x q;", 1000));
    REQUIRE(message.size() < 400);
    REQUIRE(message.find('\x1b') == std::string::npos);
}

TEST_CASE("a file that is not a circuit is refused") {
    requireContains(refusalOf(""), "no qubits");
    requireContains(refusalOf("OPENQASM 4.0;"), ":1:10:");
    requireContains(refusalOf("\xff\xfeO"), "UTF-16");
    requireContains(refusalOf("OPENQASM 2.0; qreg q[1]; h q;"), "qelib1.inc");
    requireContains(refusalOf(qasm2("qreg q[2]; x q[-1];")), "expected an index");
    requireContains(refusalOf("OPENQASM 2.0; qubit q;"), "is OpenQASM 3");
    requireContains(REQUIRE_REFUSED(createCircuitFromBuffer, "qubit q;\0x q;", 13, "a.qasm"), "a.qasm:1:9:");
}

TEST_CASE("runaway circuits meet the stated limits") {
    std::string doubling = "qubit q; gate g0 a { x a; }";
    for (int k = 1; k <= 100; k++) doubling += fmt::format("gate g{0} a {{ g{1} a; g{1} a; }}", k, k - 1);
    requireContains(refusalOf(doubling + "g100 q;"), "more gates than the limit of 100000000");
    requireContains(refusalOf(doubling + "pow(2) @ g100 q;"), "more gates than the limit");
    requireContains(refusalOf("qubit[5] q; gate g a, b, c, d, e { } pow(1e18) @ g q[0], q[1], q[2], q[3], q[4];"),
                    "limit");
    requireContains(refusalOf("qubit[30] q; h q; while (true) { }"), "limit of 1000000 iterations");
    requireContains(refusalOf("qubit q; bit b; while (!b) b = measure q;"), "limit of 1000000 iterations");
    requireContains(refusalOf("qubit q; def f() { f(); } f();"), "limit of 1000");
    requireContains(refusalOf("qubit[5000] q;"), "4096");
    requireContains(refusalOf("qubit q; array[int, 100000, 100000] a;"), "limit of 4194304");

    for (const char* opener : {"(", "-", "2 ** ", "{", "sin(", "int[", "q["})
        requireContains(refusalOf("qubit q; rx(" + repeated(opener, 100000)), "limit of 200");
    for (const char* opener : {"{", "if (true) ", "for int k in [0:1] ", "@a\n", "box {"})
        requireContains(refusalOf("qubit q; " + repeated(opener, 100000)), "limit of 200");

    const auto steps = Catch::Contains("more steps than the limit of 10000");
    REQUIRE_THROWS_WITH(dryRunBriefly("qubit q; for int k in [0:1 << 60] x q;"), steps);
    REQUIRE_THROWS_WITH(dryRunBriefly("qubit q; def f(int n) { if (n > 0) { f(n - 1); f(n - 1); } } f(60);"), steps);
}

TEST_CASE("includes cannot cycle or multiply") {
    const auto parseWith = [](const circuit::IncludeReader& reader) { circuit::parse("a", "include \"b\";", reader); };
    REQUIRE_THROWS_WITH(parseWith([](auto&) { return "include \"./a\";"; }),
                        Catch::Contains("b:1:9: error: \"./a\" includes itself") &&
                            Catch::EndsWith("\na:1:9: note: included from here"));
    REQUIRE_THROWS_WITH(parseWith([](auto&) { return "include \"d/b\";"; }), Catch::Contains("limit of 32"));
    REQUIRE_THROWS_WITH(
        parseWith([](const std::string& path) { return repeated("include \"d/b\";", path.size() < 40 ? 2 : 0); }),
        Catch::Contains("limit of 1024"));
}

TEST_CASE("length alone meets no limit, and costs one instruction a gate") {
    const circuit::Program program =
        circuit::parse("long", "qubit[2] q;" + repeated("crx(pi / 2) q[0], q[1];", 50000), {}, {.steps = 10});
    REQUIRE(program.code.size() == 50001);
    REQUIRE(program.constants.empty());
    REQUIRE(circuit::makeDryRun({program, {}}).numGates == 50000);

    REQUIRE(certainOutcome("qubit q; rx(0" + repeated(" + pi / 5000", 5000) + ") q;") == "1");
    REQUIRE(certainOutcome("qubit q; " + repeated("if (false) { } else ", 5000) + "x q;") == "1");
    std::string chain = "qubit q; gate g0 a { x a; }";
    for (int k = 1; k <= 5000; k++) chain += fmt::format("gate g{} a {{ g{} a; }}", k, k - 1);
    REQUIRE(certainOutcome(chain + "g5000 q;") == "1");
}

TEST_CASE("the calls of circuit.h refuse bad arguments and change nothing") {
    const Options options;
    const OwnedCircuit circuit("qubit[2] q; x q; for int k in [0:2] h q[k];");
    const Owned<Qureg> small(createQureg(1));
    const Owned<Qureg> qureg(createQureg(2));
    REQUIRE_REFUSED(applyCircuit, small, circuit);
    REQUIRE_REFUSED(applyCircuit, qureg, circuit);
    requireState(qureg, oracle::classicalState(2));

    const std::array qubits{1, 1, 2};
    REQUIRE_REFUSED(sampleQureg, qureg, qubits.data(), 2, 10);
    REQUIRE_REFUSED(sampleQureg, qureg, &qubits[2], 1, 10);
    REQUIRE_REFUSED(sampleQureg, qureg, qubits.data(), 0, 10);
    REQUIRE_REFUSED(sampleQureg, qureg, nullptr, 1, 10);
    REQUIRE_REFUSED(sampleQureg, qureg, qubits.data(), 1, 0);
    REQUIRE_REFUSED(createCircuitFromFile, nullptr);
    REQUIRE_REFUSED(createCircuitFromFile, "absent.qasm");
    REQUIRE_REFUSED(getCircuitParamName, circuit, 0);
    REQUIRE_REFUSED(setCircuitShots, options, -1);
    REQUIRE_REFUSED(setCircuitGpuAccel, options, 2);
    REQUIRE_REFUSED(setCircuitPrecision, options, 16);
    REQUIRE_REFUSED(setCircuitMethod, options, static_cast<CircuitMethod>(3));
    REQUIRE_REFUSED(setCircuitStateFile, options, "absent/state.npy");
    REQUIRE(run("qubit q;", options).counts == Histogram{{"0", 20000}});

    const ShotCounts counts = sampleQureg(qureg, qubits.data(), 1, 10);
    REQUIRE_REFUSED(getShotCount, counts, 1);
    destroyShotCounts(counts);
    REQUIRE_REFUSED(getShotOutcome, counts, 0);
    REQUIRE_REFUSED(destroyShotCounts, counts);
    REQUIRE_REFUSED(runCircuit, Circuit{}, options);
}

}  // namespace quest::test
