#include "circuit/flatten.hpp"

#include <fmt/format.h>

#include "builder_common.hpp"
#include "exact.hpp"
#include "mirrored.hpp"

namespace quest::test {

namespace {

using circuit::FlatCircuit;
using circuit::FlatStep;

FlatCircuit flatOf(const Bound& bound, const circuit::FlattenOptions& options = {}) {
    std::optional<FlatCircuit> flat = circuit::flatten(*bound, options);
    REQUIRE(flat.has_value());
    return std::move(flat).value_or(FlatCircuit{});
}

void requireExact(const Bound& bound, const circuit::FlattenOptions& options = {}) {
    const Exact expected = exactResultOf(*bound);
    Exact found = exactResultOf(flatOf(bound, options));
    requireSame(found.distribution, expected.distribution);
    for (const auto& [rule, uses] : expected.ruleUses) REQUIRE(found.ruleUses[rule] == Approx(uses).margin(1e-9));
}

auto numSteps(const FlatCircuit& flat, FlatStep::Kind kind) {
    return std::ranges::count(flat.steps, kind, &FlatStep::kind);
}

/// Three bits that take every value, each with its own probability, and a qubit and a bit to act on.
std::string withRandomBits(const std::string& body) {
    return qasm3("qubit[3] q; qubit t; bit[3] c; bit r; ry(0.9) q[0]; ry(1.4) q[1]; ry(2) q[2]; c = measure q;\n" +
                 body + "\nr = measure t;");
}

}  // namespace

TEST_CASE("A random dynamic circuit keeps its distribution when it is flattened", "[flatten]") {
    Random random(1);
    for (int trial = 0; trial < 150; trial++) {
        const std::string text = qasm3(randomDynamicCircuit(3, 14, random));
        const std::string noise = randomNoiseRules(random);
        CAPTURE(text, noise);
        requireExact(Bound(text, noise), {.keepsState = trial % 4 == 0});
    }
}

TEST_CASE("Classical code on outcomes becomes logic", "[flatten]") {
    for (const char* body :
         {"if (c == 5) x t; else if (c < 2) h t; else ry(1) t;", "if (c) x t;", "if (c >= 3 && c != 6 || c <= 0) x t;",
          "if (int(c) == 3 || uint[2](c) == 2) x t;", "if ((c & 5) == 4) x t; if (((c ^ \"011\") | \"100\") == 6) h t;",
          "if ((c << 1) == 2) x t; if ((~c >> 1) == 1) h t;", "if (uint[3](c)[1]) x t; if (c[0:1] == 2) h t;",
          "switch (int(c)) { case 1, 2 { x t; } case 7 { h t; } default { ry(1) t; } }",
          "bool b = c[0] && c[1]; if (!b) b = c[2]; if (b) x t;",
          "if (c[0]) c = 6; else c[1:2] = c[0:1]; c ^= \"001\";",
          "if (c[0]) { for int k in [1:3] { int j = 2 * k; rx(0.1 * j) t; } }",
          "for int k in [0:2] { if (c[k]) break; rx(0.5) t; }",
          "for int k in [0:2] { if (c[k]) continue; rx(0.5 + k) t; }", "for bit b in c { if (b) rx(0.5) t; }",
          "def parity(bit[3] v) -> bit { return v[0] ^ v[1] ^ v[2]; } if (parity(c)) x t;",
          "gate g(a) v { h v; rz(a) v; h v; } if (c[1]) {pow(2) @ g(0.3) t; if (c[0]) reset t; else c[2]=measure t;}",
          "int n = 0; if (c[0]) n = 1; n = 2; rx(n) t;"}) {
        CAPTURE(body);
        requireExact(Bound(withRandomBits(body)));
    }
}

TEST_CASE("A program whose steps depend on its outcomes has no flat form", "[flatten]") {
    for (const char* body :
         {"while (c[0]) { h q[0]; c[0] = measure q[0]; }", "while (true) { h t; r = measure t; if (r) break; }",
          "rx(c[0] + c[1]) t;", "rx(c) t;", "x q[c[0:0]];", "int n = 0; if (c[0]) n = 1; rx(n) t;",
          "int n = 0; if (c[0]) n = 1; else rx(n) t;", "if (int[3](c) == -1) x t;", "if (popcount(c) == 2) x t;",
          "if (c[0]) end;", "int n = 0; if (c[0]) rx(1 / n) t;",
          "def f(bit b) -> int { if (b) return 1; return 2; } rx(f(c[0])) t;"}) {
        CAPTURE(body);
        REQUIRE(!circuit::flatten(*Bound(withRandomBits(body))));
    }
    REQUIRE(!circuit::flatten(*Bound(qasm3("qubit q; for int k in [0:99] h q;")), {.maxSteps = 50}));
}

TEST_CASE("The builder's conditions become logic", "[flatten]") {
    for (const int width : {3, 70}) {
        const Building builder(4);
        addCircuitBits(builder, "c", width + 1);
        for (const int qubit : {0, 1, 2}) {
            builder.gate("ry", {qubit}, {{1 + (0.3 * qubit), 0}});
            builder.measure(qubit, qubit);
        }
        const CircuitExpr kept = addCircuitVariable(builder, CIRCUIT_TYPE_BOOL, 1);
        const CircuitExpr bits = builder.bits(0, width);
        addCircuitStore(builder, kept,
                        builder.apply("<", builder.apply("~", builder.bits(0, 3)), builder.integer(3, 3)));
        beginCircuitIf(builder, builder.apply("==", bits, builder.integer(5, 3)));
        builder.gate("x", {3});
        beginCircuitElse(builder);
        beginCircuitIf(builder, builder.apply("||", kept, builder.apply("[]", bits, builder.integer(1, 2))));
        builder.gate("h", {3});
        endCircuitBlock(builder);
        endCircuitBlock(builder);
        builder.measure(3, width);
        requireExact(Bound(builder.circuit()));
    }
}

TEST_CASE("Channels, preparations and readout errors that are instructions are flattened", "[flatten]") {
    Random random(2);
    MirroredCircuit mirrored(3, 3);
    mirrored.scramble({0, 1, 2}, random);
    mirrored.lindblad({"XIZ", "IYI"}, {0.2, 0.1}, {2, 0, 1});
    mirrored.measure(0, 0);
    mirrored.readoutError({0.9, 0.1, 0.3, 0.7}, {0});
    mirrored.gate(random.unitary(2), {1}, 0);
    mirrored.prepare(random.validState(2, false), {2, 0});
    mirrored.kraus(random.krausOperators(8, 2), {0, 1, 2});
    mirrored.measure(1, 1);
    mirrored.measure(2, 2);
    mirrored.readoutError({0.8, 0.2, 0.1, 0.9}, {2});
    const Bound bound(mirrored.circuit());
    const FlatCircuit flat = flatOf(bound);
    requireSame(exactResultOf(flat).distribution, mirrored.distribution());
    REQUIRE(numSteps(flat, FlatStep::Kind::chance) == 2);
}

TEST_CASE("A flat circuit decides only what a later step needs", "[flatten]") {
    const std::string readout = R"({"type": "readout", "probability": 0.1})";
    const Bound terminal(qasm3("qubit[2] q; bit[2] c; reset q; h q; c = measure q; cz q[0], q[1]; reset q;"), readout);
    REQUIRE(flatOf(terminal).numDecisions == 0);
    REQUIRE(flatOf(terminal).outputs[1].qubit == 1);
    REQUIRE(flatOf(terminal).ruleUses.at(0).count == 2);
    REQUIRE(flatOf(terminal, {.keepsState = true}).numDecisions == 2);

    const FlatCircuit reused = flatOf(Bound(qasm3("qubit q; bit[2] c; h q; c[0] = measure q; reset q; h q;")));
    REQUIRE(reused.numDecisions == 1);
    REQUIRE(numSteps(reused, FlatStep::Kind::reset) == 1);
}

TEST_CASE("Conditions on a wide register share their logic", "[flatten]") {
    constexpr int width = 256;
    const FlatCircuit flat = flatOf(Bound(qasm3(fmt::format(
        "qubit q; bit[{}] c; for int k in [0:{}] {{ h q; c[k] = measure q; if (c == 5) x q; if (c == 5) z q; }}", width,
        width - 1))));
    REQUIRE(numSteps(flat, FlatStep::Kind::logic) < 12 * width);
}

}  // namespace quest::test
