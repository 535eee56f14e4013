/** @file
 * A built circuit's integers, stores and blocks, against C++'s arithmetic and the same circuits as OpenQASM.
 */
#include <random>

#include "builder_common.hpp"
#include "support/refusals.hpp"

using namespace quest::test;

namespace {

__extension__ using Wide = unsigned __int128;

Wide wrappedTo(int width, Wide value) { return width == 128 ? value : value & ((Wide{1} << width) - 1); }

CircuitExpr constantOf(const Building& builder, Wide value, int width) {
    const unsigned long long words[] = {static_cast<unsigned long long>(value),
                                        static_cast<unsigned long long>(value >> 64)};
    return getCircuitExprOfUint(builder, words, width);
}

/// Stores expressions to registers of their own, and keeps the outcome that they should give.
struct Expectations {
    const Building& builder;
    std::string outcome{};

    void add(CircuitExpr expression, Wide value) {
        addCircuitStore(builder, builder.bits(addCircuitBits(builder, "r", 128), 128), expression);
        if (!outcome.empty()) outcome.insert(0, " ");
        for (int k = 0; k < 128; k++) outcome.insert(0, ((value >> k) & 1) != 0 ? "1" : "0");
    }
};

}  // namespace

TEST_CASE("integers of any width compute as C++'s do, and wrap", "[builder]") {
    std::mt19937_64 random(Catch::rngSeed());
    for (const int left : {1, 7, 31, 32, 63, 64, 65, 128})
        for (const int right : {3, 32, 64, 100}) {
            CAPTURE(left, right);
            const Building builder(1);
            const int width = std::max(left, right);
            const Wide x = wrappedTo(left, (Wide{random()} << 64) | random()) | (Wide{1} << (left - 1));
            const Wide y = wrappedTo(right, (Wide{random()} << 64) | random()) | 1;
            const CircuitExpr a = addCircuitVariable(builder, CIRCUIT_TYPE_UINT, left);
            const CircuitExpr b = constantOf(builder, y, right);
            addCircuitStore(builder, a, constantOf(builder, x, left));

            Expectations expected{builder};
            const std::pair<const char*, Wide> results[] = {
                {"+", x + y},   {"-", x - y}, {"*", x * y},   {"/", x / y},   {"&", x & y},
                {"|", x | y},   {"^", x ^ y}, {"==", x == y}, {"!=", x != y}, {"<", x < y},
                {"<=", x <= y}, {">", x > y}, {">=", x >= y}, {"&&", 1},      {"||", 1}};
            for (const auto& [operation, value] : results)
                expected.add(builder.apply(operation, a, b), wrappedTo(width, value));
            for (const int distance : {0, 5, 64, 90}) {
                expected.add(builder.apply("<<", a, builder.integer(distance, 8)), wrappedTo(left, x << distance));
                expected.add(builder.apply(">>", a, builder.integer(distance, 8)), x >> distance);
            }
            expected.add(builder.apply("~", a), wrappedTo(left, ~x));
            expected.add(builder.apply("!", a), 0);
            expected.add(getCircuitExprOfCast(builder, a, CIRCUIT_TYPE_UINT, right), wrappedTo(right, x));
            expected.add(getCircuitExprOfCast(builder, builder.real(5.5), CIRCUIT_TYPE_UINT, right), 5);
            const CircuitExpr top = builder.integer(left - 1, 8);
            expected.add(builder.apply("[]", builder.apply("~", a), top), 0);
            expected.add(builder.apply("[]", a, top), 1);
            addCircuitStore(builder, builder.apply("[]", a, top), getCircuitExprOfBool(builder, false));
            expected.add(a, wrappedTo(left - 1, x));
            REQUIRE(builder.certainOutcome() == expected.outcome);
        }
}

TEST_CASE("blocks give the counts of the same circuit as OpenQASM", "[builder]") {
    const Building b(3);
    addCircuitBits(b, "c", 3);
    const CircuitExpr first = getCircuitExprOfBit(b, 0);
    const CircuitExpr angle = addCircuitVariable(b, CIRCUIT_TYPE_REAL, 0);
    beginCircuitWhile(b, b.apply("~", first));
    b.gate("h", {0});
    b.measure(0, 0);
    endCircuitBlock(b);
    const qindex values[] = {-1, 2, 3, 5, 7};
    beginCircuitFor(b, angle, values, 5);
    beginCircuitIf(b, b.apply("==", angle, b.real(2)));
    addCircuitContinue(b);
    beginCircuitElse(b);
    beginCircuitIf(b, b.apply(">", angle, b.real(4)));
    addCircuitBreak(b);
    endCircuitBlock(b);
    endCircuitBlock(b);
    b.gate("ry", {1}, {{0, angle}});
    endCircuitBlock(b);
    beginCircuitFor(b, 0, nullptr, 0);
    b.gate("h", {1});
    endCircuitBlock(b);
    b.measure(1, 1);
    beginCircuitIf(b, b.apply("==", b.bits(0, 3), b.integer(3, 3)));
    b.gate("h", {2});
    endCircuitBlock(b);
    b.measure(2, 2);

    const Histogram counts = run(b.circuit()).counts;
    const double one = std::pow(std::sin(1.0), 2);
    requireDistribution(counts, {{"001", 1 - one}, {"011", one / 2}, {"111", one / 2}});
    REQUIRE(counts == run(qasm3("qubit[3] q; bit[3] c; while (!c[0]) { h q[0]; c[0] = measure q[0]; }"
                                "ry(-1) q[1]; ry(3) q[1]; c[1] = measure q[1]; if (c == 3) h q[2];"
                                "c[2] = measure q[2];"))
                          .counts);
}

TEST_CASE("copied measurements stay terminal, and a condition draws only the bit that it reads", "[builder]") {
    const Building b(2);
    addCircuitBits(b, "c", 2);
    addCircuitBits(b, "d", 2);
    for (int qubit = 0; qubit < 2; qubit++) {
        b.gate("h", {qubit});
        b.measure(qubit, qubit);
    }
    addCircuitStore(b, b.bits(2, 2), b.bits(0, 2));
    addCircuitStore(b, getCircuitExprOfBit(b, 3), getCircuitExprOfBit(b, 0));
    const Distribution expected{{"00 00", 0.25}, {"11 01", 0.25}, {"00 10", 0.25}, {"11 11", 0.25}};
    const Outcome terminal = run(b.circuit());
    requireDistribution(terminal.counts, expected);
    REQUIRE(terminal.result.numHistories == 1);

    beginCircuitIf(b, b.apply("[]", b.bits(0, 2), b.integer(1, 1)));
    b.gate("h", {1});
    endCircuitBlock(b);
    const Outcome drawn = run(b.circuit());
    requireDistribution(drawn.counts, expected);
    REQUIRE(drawn.result.numHistories == 2);
}

TEST_CASE("&& guards an operand that would be refused, even one that is shared", "[builder]") {
    const Building b(1);
    addCircuitBits(b, "c", 1);
    const CircuitExpr n = addCircuitVariable(b, CIRCUIT_TYPE_UINT, 8);
    const CircuitExpr next = b.apply("+", n, b.integer(1, 8));
    const CircuitExpr quotient = b.apply("/", next, n);
    addCircuitStore(b, getCircuitExprOfBit(b, 0), b.apply("^", b.apply("&&", n, quotient), next));
    REQUIRE(b.certainOutcome() == "1");
    addCircuitStore(b, n, quotient);
    REQUIRE_THAT(REQUIRE_REFUSED(runCircuit, b.circuit(), Options()),
                 Catch::Contains("Instruction 1: integer division"));
}

TEST_CASE("expressions of variables nest deeply and share operands", "[builder]") {
    const Building b(1);
    addCircuitBits(b, "c", 20);
    const CircuitExpr n = addCircuitVariable(b, CIRCUIT_TYPE_UINT, 20);
    const CircuitExpr one = b.integer(1, 1);
    CircuitExpr value = n;
    for (int k = 0; k < 100000; k++) value = b.apply("+", b.apply("&", value, value), one);
    beginCircuitFor(b, 0, nullptr, 2);
    addCircuitStore(b, n, value);
    endCircuitBlock(b);
    addCircuitStore(b, b.bits(0, 20), value);
    REQUIRE(std::stoi(b.certainOutcome(), nullptr, 2) == 300000);
}
