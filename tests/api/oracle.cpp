// The judge is tested too, against definitions and hand-worked values.
#include "api/common.hpp"

namespace quest::test {

TEST_CASE("the oracle's Fourier transform is the defining sum", "[oracle]") {
    const oracle::Vector input = Random(1).vector(16);
    oracle::Vector expected(16);
    for (int y = 0; y < 16; ++y)
        for (int x = 0; x < 16; ++x) expected[y] += std::polar(0.25L, 2 * oracle::pi * x * y / 16) * input[x];
    requireClose(oracle::fourier({0, 1, 2, 3}, false)(input), expected);
    requireClose(oracle::fourier({0, 1, 2, 3}, true)(expected), input);
}

TEST_CASE("the oracle's Pauli strings are products of Pauli matrices", "[oracle]") {
    const oracle::Vector input = Random(2).vector(16);
    const oracle::PauliString string = {2, 0, 3, 1};
    oracle::Vector expected = input;
    for (int qubit = 0; qubit < 4; ++qubit)
        expected = oracle::dense(oracle::matrices::pauli(string[qubit]), {qubit})(expected);
    requireClose(oracle::pauliString(string)(input), expected);
    requireClose(oracle::pauliExponential({2}, -0.35L)(input),
                 oracle::dense(oracle::matrices::rotation(0.7L, 0, 3, 0), {0})(input));
}

TEST_CASE("the oracle's first target is least significant, and its density matrices are column-major", "[oracle]") {
    const oracle::Matrix increment = {{0, 0, 0, 1}, {1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}};
    requireClose(oracle::dense(increment, {2, 0})(oracle::basisVector(8, 0)), oracle::basisVector(8, 0b100));

    oracle::State state{1, true, {1, 3, 2, 4}};
    const oracle::Operator op = oracle::dense({{0, oracle::i}, {1, 0}}, {0});
    oracle::applyOnRight(state, op);
    requireClose(state.amps, {2, 4, oracle::i, {0, 3}});
    oracle::applyGate(state, op);
    requireClose(state.amps, {{0, 3}, 1, {0, 4}, 2});
}

TEST_CASE("closeness fails on a small error, a wrong length or NaN", "[oracle]") {
    REQUIRE(firstDifference({1, 2e-13L}, {1, 0}, 1e-12L).empty());
    for (const oracle::Vector& wrong : {oracle::Vector{1, {0, 2e-12L}}, oracle::Vector{1}, oracle::Vector{1, NAN}})
        REQUIRE_FALSE(firstDifference(wrong, {1, 0}, 1e-12L).empty());
}

}  // namespace quest::test
