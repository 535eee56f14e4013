#include <bitset>
#include <tuple>

#include "common.hpp"

namespace quest::test {

namespace {

/// The variable `r` after some classical code, read out through 16 bits.
int resultOf(const std::string& code) {
    const std::string bits = certainOutcome(qasm3("int r;\n" + code + "\nbit[16] out = bit[16](r);"));
    return static_cast<std::int16_t>(std::bitset<16>(bits.substr(0, 16)).to_ulong());
}

/// A register wider than any integer, with bits 1 and 69 set.
const std::string wideRegister =
    "qreg q[2]; creg c[70]; creg d[1]; x q[0]; measure q[0] -> c[69]; measure q[0] -> c[1];";

}  // namespace

TEST_CASE("expressions have OpenQASM 3's values") {
    const auto [expression, expected] = GENERATE(table<std::string, int>({
        {"1 + 2 * 3 - 8 / 4 / 2", 6},
        {"7 / 2 * 10 + -7 / 2", 27},
        {"-7 % 3", -1},
        {"2 ** 3 ** 2", 512},
        {"-2 ** 2", -4},
        {"int(100 * 2 ** -1)", 50},
        {"1 | 6 ^ 3 & 5", 7},
        {"1 << 2 + 1", 8},
        {"-16 >> 2", -4},
        {"0x1F + 0o17 + 0b11 + 1_000 + 010", 1059},
        {"3 > 2 == 1 < 2", 1},
        {"!0 && (0 || 2 != 3)", 1},
        {"2 in {1, 2}", 1},
        {"~uint[4](5)", 10},
        {"int[4](\"1110\")", -2},
        {"uint[4](\"11_10\")", 14},
        {"uint[3](13)", 5},
        {"int(-2.9)", -2},
        {"bool(0.1)", 1},
        {"\"0110\" << 2", 8},
        {"(\"1100\" & \"1010\") == \"1000\"", 1},
        {"\"01\" ++ \"10\"", 9},
        {"rotl(\"1001\", 1)", 3},
        {"rotr(uint[4](3), 1)", 9},
        {"popcount(\"1011\") + popcount(uint[8](255))", 11},
        {"mod(7, 4) + pow(2, 3) + floor(2.7) + ceiling(0.2)", 14},
        {"int(1000 * (sin(pi / 6) + cos(τ) + tan(0) + log(ℇ) + sqrt(4) + exp(0)) + 0.5)", 5500},
        {"int(100 * (arcsin(1) + arccos(1) + arctan(1)))", 235},
        {"real((1 + 2im) * (3 - 1 im)) + imag(sqrt(complex(-4)))", 7},
        {"bit[4](angle[4](3 * pi / 2))", 12},
        {"bit[4](angle[4](3 * pi / 2) + angle[4](pi))", 4},
        {"bit[4](-angle[4](pi / 4) / 2)", 7},
        {"angle[8](pi) / angle[8](pi / 4)", 4},
        {"float[32](0.1) == 0.1", 0},
        {"int(2us / 500ns + 0.5)", 4},
        {"1000ns == 1us && 1100ns == 1.1us && 4.35s == 4350ms && 0.07ms == 70µs", 1},
        {"0.1ns + 0.2ns == 0.3ns && 0.7us - 0.4us == 300ns && 3 * 0.1us == 300ns && -1us / 8 == -125ns", 1},
        {"1000ns < 1us || 1000ns > 1us || 1000ns != 1us || 1001ns <= 1us", 0},
        {"int(3us / 1000ns) + 10 * int(0.3ms / 100us) + 100 * int(6dt / 2dt)", 333},
        {"2dt > 1dt && 1dt + 1ns > 1ns && 1dt != 0ns", 1},
        {"uint(-1) > 1", 1},
        {"int(.5e1 + 2. + 1E+1 − 1)", 16},
    }));
    CAPTURE(expression);
    REQUIRE(resultOf("r = " + expression + ";") == expected);
}

TEST_CASE("statements have OpenQASM 3's effects") {
    const auto [code, expected] = GENERATE(table<std::string, int>({
        {"r = 5; r += 3; r *= 4; r -= 2; r /= 4; r %= 4; r **= 3; r <<= 2; r >>= 1; r |= 1; r &= 29; r ^= 2;", 23},
        {"uint[4] n = 15; n += 2; r = n;", 1},
        {"uint[32] n = 4294967295; r = n + 1 == 0 && (n + 3) / 2 == 1 && -n == 1 && ((n ^ 1) + 2) == 0;", 1},
        {"uint[32] n = 12345; r = n * 2654435761 % 1000;", static_cast<int>(12345U * 2654435761U % 1000U)},
        {"uint[32] n = 3; r = (n - 4) % 1000 + n ** 21 % 1000;",
         295 + static_cast<int>(10460353203 % (1LL << 32) % 1000)},
        {"int[32] n = 2147483647; r = n + 1 < 0 && n * (1 + 1) == -2;", 1},
        {"uint[40] n = -1; uint[32] m = 1; uint[64] w; r = n + m == 0 && w - 1 > 0;", 1},
        {"uint[32] n = 4294967295; int one = 1; int[64] two = 2; r = (n + one >> 32) + (n * two >> 32);", 2},
        {"uint[8] n = 200; int[4] m = 7; r = n + n + m * m;", 449},
        {"int[32] k = 40; r = 2 ** k >> 38;", 4},
        {"angle[4] a = 3 * pi / 2; r = a + a == angle[4](pi) && 4 * a == 0;", 1},
        {"int[8] n; n[7] = 1; n[0:1] = \"10\"; r = n + n[1];", -125},
        {"int zero; r = zero != 0 && 1 / zero > 0;", 0},
        {"for int k in [1:10] r += k;", 55},
        {"for k in [9:-4:0] { r = 10 * r + k; } for int k in [1:0] r = 0;", 951},
        {"for float f in {0.5, 1.5} r += 2 * f;", 4},
        {"for bit b in \"0111\" r = 2 * r + b;", 14},
        {"for int k in [0:1000000000000] { if (k == 2) continue; if (k > 4) break; r += k; }", 8},
        {"for int k in [1:3] { int fresh; fresh += k; r += fresh; }", 6},
        {"while (true) { r += 1; if (r < 3) continue; break; }", 3},
        {"if (r == 1) r = 10; else if (r == 0) r = 20; else r = 30;", 20},
        {"for int k in [0:3] switch (k) { case 0, 2 { r += 1; } case 1 { r += 10; } default { r += 100; } }", 112},
        {"int v = 1; { int v = 2; r = v; } r = 10 * r + v;", 21},
        {"array[int, 2, 3] a = {{1, 2, 3}, {4, 5, 6}}; a[0, 1] = 7; r = a[0][1] * a[-1, -1] + sizeof(a, 1);", 45},
        {"array[int, 4] a = {1, 2, 3, 4}; a[0:1] = a[2:3]; for int v in a r = 10 * r + v;", 3434},
        {"const array[int, 2] a = {3, 4}; array[int, 4] b = a ++ a; r = b[2];", 3},
        {"bit[4] b; let ends = b[{0, 3}]; ends[1] = 1; r = b;", 8},
        {"def f(int n) -> int { if (n < 2) return 1; return n * f(n - 1); } r = f(6);", 720},
        {"def f(int n) { n = 9; return; } r = 1; f(r);", 1},
        {"def twice(mutable array[int, #dim = 1] a) { for int k in [0:sizeof(a) - 1] a[k] *= 2; }"
         "array[int, 3] v = {1, 2, 3}; twice(v); twice(v[1:2]); r = v[0] + v[2];",
         14},
        {"const int n = 2 * 2; const bit[n] mask = \"0101\"; bit[n + 1] b; r = sizeof(b) + mask;", 10},
        {"extern unused(int, float) -> bit;\npragma any ' text\n@note \" here\nr = 2;\n#pragma more\n", 2},
        {"qubit[2] q; measure q; stretch g; duration d = durationof({ x q; }) + 1dt; delay[d + g] q; barrier; box[1ms] "
         "{ r = 3; }",
         3},
        {"int größe = 2; int θ₁ = 3; r = größe * θ₁;", 6},
    }));
    CAPTURE(code);
    REQUIRE(resultOf(code) == expected);
}

TEST_CASE("version 2 has its own arithmetic and fewer reserved words") {
    requireActsAs(
        qasm2("qreg input[1]; gate inv(angle) ctrl { ry(angle) ctrl; } inv(1/2 + 2^2^-1 - -1^2 + ln(1)) input;"),
        oracle::dense(oracle::matrices::rotation(1.5L + std::sqrt(2.0L), 0, 1, 0), {0}));
    REQUIRE(certainOutcome(qasm2("opaque delay(t) a; opaque unused a; qreg q[1]; creg none[0]; delay(5) q; x q;")) ==
            "1");
}

TEST_CASE("text with no version is version 2 unless it uses something of version 3's") {
    const auto rx = [](oracle::Real angle) { return oracle::dense(oracle::matrices::rotation(angle, 1, 0, 0), {0}); };
    requireActsAs("qreg q[1]; creg c[1]; gate g(a) r { rx(a + 1/4) r; } if (c == 0) g(1/2 + 2^3) q;", rx(8.75L));
    for (const char* statement : {"int n;", "c = measure q;", "gphase(1);", "if (c == 0) { }", "inv @ x q;", "x q[-1];",
                                  "if (c ^ 1) x q;", "rx(float(1)) q;", "include \"stdgates.inc\";"})
        requireContains(refusalOf(std::string("qreg q[1]; creg c[1]; rx(1/2) q;") + statement), "integer division");
    requireContains(refusalOf("qreg q[1]; rx(1/2) q; flip q;"), "'flip' is not declared");
}

TEST_CASE("version 3 refuses an inexact integer division in an angle, unless it is cast") {
    const std::string head = qasm3(R"(qubit q; const int two = 2; int one = 1; array[float, 2] a = {0.25, 0.75};
        def same(float v) -> float { return v; })");
    for (const char* code :
         {"rx(1/2) q;", "rx(one / two * pi) q;", "for int k in [0:1] rx(k / 2) q;", "gphase(1/2);", "u(0, 0, 1/2) q;",
          "gate g(t) r { rx(t + 1/two) r; }", "rx(2 * sin(-(1/2))) q;", "rx(same(one/2)) q;", "rx(a[0] + 1/2) q;",
          "rx(int(3/2) / 2) q;", "pow(one/2) @ x q;", "x q; bit b = measure q; rx(b/2) q;"}) {
        CAPTURE(code);
        const std::string message = refusalOf(head + code);
        requireContains(message, "1.0/2");
        requireContains(message, "int(1/2)");
    }
    requireContains(refusalOf(head + "rx(angle(1) / angle(2)) q;"), "float(a)/float(b)");
    for (const auto& [angle, value] : {std::pair("4/2", 2.0L),
                                       {"6 * one / two", 3},
                                       {"1.0/2", 0.5L},
                                       {"float(one)/2", 0.5L},
                                       {"int(7/2)", 3},
                                       {"a[3/2]", 0.75L},
                                       {"a[one/2] / 2", 0.125L}})
        requireActsAs(head + "int k = 1/2; rx(k + " + angle + ") q;",
                      oracle::dense(oracle::matrices::rotation(value, 1, 0, 0), {0}));
}

TEST_CASE("an input's value is computed in its own type's arithmetic") {
    const OwnedCircuit circuit(qasm3(R"(input float t; input angle a; input complex z; input array[float, 2] v;
        input array[int, 2] n; qubit[5] q;
        rx(t) q[0]; rx(a) q[1]; rx(imag(z)) q[2]; rx(v[1]) q[3]; x q[n[1]];)"));
    setCircuitParamFromStr(circuit, "t", "1/2*pi*2");
    setCircuitParamFromStr(circuit, "a", "1/2*tau");
    setCircuitParamFromStr(circuit, "z", "1/2*tau*1im");
    setCircuitParamFromStr(circuit, "v", "{0, 1/2*tau}");
    setCircuitParamFromStr(circuit, "n", "{4/2, int(9/2)}");
    requireContains(REQUIRE_REFUSED(setCircuitParamFromStr, circuit, "n", "{0, 7/2}"), "int(7/2)");
    requireContains(REQUIRE_REFUSED(setCircuitParamFromStr, circuit, "n", "{0, 3.5}"), "exactly");
    REQUIRE(run(circuit).counts == Histogram{{"11111", 20000}});

    const OwnedCircuit narrow("input uint[32] n; qubit q;");
    requireContains(REQUIRE_REFUSED(setCircuitParamFromStr, narrow, "n", "-1"), "exactly");
}

TEST_CASE("a condition may test a register wider than an integer") {
    const auto isTaken = [](const std::string& number) {
        return certainOutcome(qasm2(wideRegister + "if (c == " + number + ") x q[1]; measure q[1] -> d[0];"))[0] == '1';
    };
    REQUIRE(isTaken("590295810358705651714"));
    REQUIRE_FALSE(isTaken("590295810358705651712"));
    REQUIRE_FALSE(isTaken("2"));
}

TEST_CASE("subroutines take qubits and return measurements") {
    REQUIRE(certainOutcome(qasm3(R"(
        def flip(qubit a) { x a; }
        def read(qubit[2] pair, int which) -> bit[2] { flip(pair[which]); return measure pair; }
        qubit[4] q;
        bit[2] low = read(q[0:1], 0);
        bit[2] high = read(q[{3, 2}], 1);
        end;
        low = "00";)")) == "10 01");
}

TEST_CASE("an alias may be a set of single qubits or bits") {
    REQUIRE(certainOutcome(qasm3(
                "qubit a; qubit b; bit u; bit v; let q = {b, a}; let c = {u, v}; x q[1]; c = measure q;")) == "1 0");
}

TEST_CASE("inputs of every type are bound without parsing again") {
    const OwnedCircuit circuit(qasm3(R"(input int n; input bool flag; input angle turn; input array[float, 2] v;
        input bit[3] mask; qubit[4] q; x q[n]; if (flag) x q[3]; rx(turn + v[1]) q[2]; bit[4] c = measure q;)"));
    REQUIRE(getCircuitNumParams(circuit) == 5);
    REQUIRE(std::string(getCircuitParamName(circuit, 2)) == "turn");
    setCircuitParam(circuit, "n", 1);
    setCircuitParamFromStr(circuit, "flag", "true");
    setCircuitParamFromStr(circuit, "turn", "pi/4");
    setCircuitParamFromStr(circuit, "v", "{0, 3 * pi / 4}");
    setCircuitParamFromStr(circuit, "mask", "011");
    REQUIRE(run(circuit).counts.begin()->first == "1110 011");
    setCircuitParam(circuit, "n", 0);
    REQUIRE(run(circuit).counts.begin()->first == "1101 011");

    requireContains(REQUIRE_REFUSED(setCircuitParam, circuit, "n", 1.5), "'n'");
    requireContains(REQUIRE_REFUSED(setCircuitParamFromStr, circuit, "mask", "9"), "'mask'");
    requireContains(REQUIRE_REFUSED(setCircuitParamFromStr, circuit, "turn", "0,5"), ":1:2:");
    requireContains(REQUIRE_REFUSED(setCircuitParam, circuit, "m", 1), "n, flag, turn");
    REQUIRE(run(circuit).counts.begin()->first == "1101 011");
}

TEST_CASE("untidy text reads like clean text") {
    const std::string text = GENERATE(as<std::string>(), "\ufeffOPENQASM 3;\r\nqubit[2] q; // a\r\nx q[1];\r\n",
                                      "OPENQASM 3;\rqubit[2] q; // a\rx q[1]; // no newline",
                                      "/* ; */ OPENQASM\t3.1 ;qubit [ 2 ]q;;x/**/q[1\n]\n;",
                                      "include 'stdgates.inc';\u00a0qubit[2]\u00a0q; x q[1]; // caf\xe9");
    REQUIRE(certainOutcome(text) == "10");
}

TEST_CASE("an include is found beside the file that names it") {
    const ScratchDirectory folder;
    std::ignore = folder.write("flip.inc", "OPENQASM 2.0; gate flip a { x a; }");
    std::ignore = folder.write("gates.inc", "include \"flip.inc\";");
    const std::string main = folder.write("main.qasm", qasm2("include \"gates.inc\"; qreg q[1]; flip q;"));
    const OwnedCircuit circuit(createCircuitFromFile(main.c_str()));
    REQUIRE(run(circuit).counts.begin()->first == "1");
    REQUIRE(getCircuitNumIncludes(circuit) == 2);
    REQUIRE(getCircuitIncludePath(circuit, 1) == folder.path("flip.inc"));
    REQUIRE_REFUSED(getCircuitIncludePath, circuit, 2);
}

}  // namespace quest::test
