#include "common.hpp"

namespace quest::test {

TEST_CASE("Braket's result pragma chooses the basis of the terminal measurements") {
    const auto [code, result, expected] = GENERATE(table<std::string, std::string, Distribution>({
        {"h q[0];", "sample x(q[0])", {{"00", 1}}},
        {"", "sample x(q[1])", {{"00", 0.5}, {"10", 0.5}}},
        {"h q; s q[0]; si q[1];", "expectation y all // comment", {{"10", 1}}},
        {"ry(pi / 4) q[0]; ry(5 * pi / 4) q[1];", "variance h(q)", {{"10", 1}}},
        {"x q; h q[1];", "expectation -2.5 * i(q[0]) @ x(q[1])", {{"11", 1}}},
        {"h q[0]; x q[1];",
         "sample x(q[0])\n#pragma braket result probability q[1]\n"
         "#pragma braket result variance x(q[0])",
         {{"10", 1}}},
        {"x q[0];", "probability\nx q[1];", {{"11", 1}}},
        {"x q[0];", "amplitude \"00\", \"01\"\n#pragma braket result state_vector", {{"01", 1}}},
        // A Hermitian matrix's outcome is the rank of its eigenvalue, with the first qubit as the highest bit.
        {"h q[0]; s q[0];", "sample hermitian([[0, -1im], [1im, 0]]) q[0]", {{"01", 1}}},
        {"x q[0]; h q[1];", "sample hermitian([[9,0,0,0], [0,8,0,0], [0,0,2,1], [0,0,1,2]]) q[0], q[1]", {{"10", 1}}},
        {"bit[2] c; h q; c = measure q;", "sample x all", {{"00", 1}}},
        {"bit[2] c; h q[0]; reset q[0]; c = measure q;", "sample x(q[0])", {{"00", 0.5}, {"01", 0.5}}},
        {"bit[2] c; x q[0]; c[0] = measure q[0]; h q[0]; c[1] = measure q[0];", "sample x(q[0])", {{"11", 1}}},
    }));
    CAPTURE(code, result);
    requireDistribution(run("OPENQASM 3; qubit[2] q;" + code + "\n#pragma braket result " + result).counts, expected);
}

TEST_CASE("a change of basis takes no noise, and leaves the state and the observable alone") {
    const std::string text = "OPENQASM 3; h $0;\n#pragma braket result sample x($0)";
    requireActsAs(text, oracle::dense(oracle::matrices::hadamard(), {0}));
    const Owned<PauliStrSum> observable(createInlinePauliStrSum("1 X"));
    for (const CircuitMethod method : {CIRCUIT_METHOD_DENSITY, CIRCUIT_METHOD_TRAJECTORIES}) {
        const Options options;
        setCircuitMethod(options, method);
        setCircuitObservable(options, observable);
        setCircuitNoiseFromStr(options, R"({"noise": [{"type": "pauli", "probabilities": {"Y": 1}}]})");
        const Outcome outcome = run(text, options);
        REQUIRE(outcome.counts == Histogram{{"1", 20000}});
        REQUIRE(outcome.result.expectation == Approx(-1).margin(1e-5));
    }
}

}  // namespace quest::test
