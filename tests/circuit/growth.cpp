/** @file
 * Inputs whose work must grow no faster than they do. Each is large enough to meet a limit, or not to end, otherwise.
 */
#include <fmt/format.h>

#include <cmath>

#include "builder_common.hpp"
#include "circuit/flatten.hpp"
#include "exact.hpp"
#include "support/scoped_setting.hpp"

namespace quest::test {

TEST_CASE("very many shots of a wide state are divided, not drawn one by one", "[growth]") {
    const ScopedSetting everyQubit(Setting::liveQubits, static_cast<int>(LiveQubits::off));
    const Options options;
    setCircuitOption(options, "shots", "1000000000000");
    const Histogram counts =
        run(qasm3("qubit[20] q; ry(1) q[0]; ry(2) q[19]; for int k in [1:9] { cx q[0], q[k]; cx q[19], q[k + 9]; }"),
            options)
            .counts;
    const double low = std::pow(std::sin(0.5), 2);
    const double high = std::pow(std::sin(1.0), 2);
    const std::string zeros(10, '0');
    const std::string ones(10, '1');
    REQUIRE(counts.size() == 4);
    const auto share = [&](const std::string& key) { return static_cast<double>(counts.at(key)) / 1e12; };
    REQUIRE(share(zeros + zeros) == Approx((1 - high) * (1 - low)).margin(1e-5));
    REQUIRE(share(zeros + ones) == Approx((1 - high) * low).margin(1e-5));
    REQUIRE(share(ones + zeros) == Approx(high * (1 - low)).margin(1e-5));
    REQUIRE(share(ones + ones) == Approx(high * low).margin(1e-5));
}

TEST_CASE("a wide register is compared as the number that it holds", "[growth]") {
    const char* const comparison = GENERATE("==", "!=", "<", "<=", ">", ">=");
    const auto holds = [&](int order) {
        const std::string_view text = comparison;
        return text == "!=" ? order != 0 : text.find(order == 0 ? '=' : (order < 0 ? '<' : '>')) != std::string::npos;
    };
    // The register is 4 or 5, and may have bit 90 too. The first comparison is made before it changes.
    const Bound bound(
        qasm3(fmt::format("qubit[2] q; bit[100] c; bit r; c[50] = 1; r = c == 0; c = 4; h q;"
                          "c[0] = measure q[0]; c[90] = measure q[1]; r = c {} 5;",
                          comparison)));
    Distribution expected;
    for (const int outcome : {0, 1, 2, 3}) {
        std::string key = std::string(98, '0') + (outcome % 2 == 1 ? "101" : "100");
        key[0] = holds(outcome - 1) ? '1' : '0';
        key[10] = outcome >= 2 ? '1' : '0';
        expected[key] = 0.25;
    }
    requireSame(exactResultOf(*bound).distribution, expected);
    const auto flat = circuit::flatten(*bound, {});
    REQUIRE(flat);
    if (flat) requireSame(exactResultOf(*flat).distribution, expected);
}

TEST_CASE("rounds of a comparison on a wide register take steps in proportion", "[growth]") {
    constexpr int numRounds = 12000;
    const LiveQubits choice = GENERATE(LiveQubits::on, LiveQubits::off);
    const ScopedSetting live(Setting::liveQubits, static_cast<int>(choice));
    const std::string expected = "1 " + std::string(numRounds - 3, '0') + "101";

    // The register is 5 from the third round on, which is an even number of rounds.
    REQUIRE(certainOutcome(qasm3(fmt::format(
                "qubit[2] q; bit[{}] c; bit r; x q[1]; for int k in [0:{}] {{ reset q[0]; if (k == 0 || k == 2) x q[0];"
                "c[k] = measure q[0]; if (c == 5) x q[1]; }} r = measure q[1];",
                numRounds, numRounds - 1))) == expected);

    const Building builder(2);
    const CircuitExpr isFive =
        builder.apply("==", builder.bits(addCircuitBits(builder, "c", numRounds), numRounds), builder.integer(5, 8));
    builder.gate("x", {1});
    for (int k = 0; k < numRounds; k++) {
        if (k <= 3) builder.gate("x", {0});
        builder.measure(0, k);
        beginCircuitIf(builder, isFive);
        builder.gate("x", {1});
        endCircuitBlock(builder);
    }
    builder.measure(1, addCircuitBits(builder, "r", 1));
    REQUIRE(builder.certainOutcome() == expected);
}

}  // namespace quest::test
