#include <fmt/format.h>

#include "common.hpp"
#include "support/launch_counter.hpp"
#include "support/random.hpp"

namespace quest::test {

namespace {

using oracle::ChannelTerm;
using Terms = std::vector<ChannelTerm>;

constexpr std::array bothMethods{CIRCUIT_METHOD_DENSITY, CIRCUIT_METHOD_TRAJECTORIES};

void setRules(const Options& options, const std::string& rules) {
    setCircuitNoiseFromStr(options, ("{\"version\": 1, \"noise\": [" + rules + "]}").c_str());
}

oracle::Operator pauli(int code, int qubit) { return oracle::dense(oracle::matrices::pauli(code), {qubit}); }

/// Every string of the given Paulis on two qubits, or on one if they are the same.
Terms uniformErrors(oracle::Real probability, const std::vector<int>& codes, int a, int b) {
    Terms terms;
    for (const int first : codes)
        for (const int second : a == b ? std::vector{0} : codes)
            terms.push_back({0, oracle::sequence({pauli(first, a), pauli(second, b)})});
    for (ChannelTerm& term : terms) term.weight = probability / static_cast<oracle::Real>(terms.size() - 1);
    terms[0].weight = 1 - probability;
    return terms;
}

Terms krausTerms(const std::vector<oracle::Matrix>& operators, const oracle::Qubits& qubits) {
    Terms terms;
    for (const oracle::Matrix& matrix : operators) terms.push_back({1, oracle::dense(matrix, qubits)});
    return terms;
}

std::string toJson(const oracle::Complex& value) { return fmt::format("[{}, {}]", value.real(), value.imag()); }

template <typename Item>
std::string toJson(const std::vector<Item>& items) {
    std::string text;
    for (const Item& item : items) text += (text.empty() ? "[" : ", ") + toJson(item);
    return text + "]";
}

struct Case {
    std::string rule;
    std::function<Terms(int a, int b)> terms;
    bool isJoint = false;
};

std::vector<Case> channelCases() {
    Random random(1);
    const auto one = random.krausOperators(2, 3);
    const auto two = random.krausOperators(4, 2);
    const std::vector<oracle::Matrix> damping{{{1, 0}, {0, std::sqrt(0.8L)}}, {{0, std::sqrt(0.2L)}, {0, 0}}};
    return {
        {R"("depolarising", "probability": 0.1)", [](int a, int b) { return uniformErrors(0.1L, {0, 1, 2, 3}, a, b); }},
        {R"("depolarizing", "probability": 0.2, "width": 2)",
         [](int a, int b) { return uniformErrors(0.2L, {0, 1, 2, 3}, a, b); }, true},
        {R"("dephasing", "probability": 0.2)", [](int a, int b) { return uniformErrors(0.2L, {0, 3}, a, b); }},
        {R"("dephasing", "probability": 0.3, "width": 2)",
         [](int a, int b) { return uniformErrors(0.3L, {0, 3}, a, b); }, true},
        {R"("damping", "probability": 0.2)", [=](int a, int) { return krausTerms(damping, {a}); }},
        {R"("pauli", "probabilities": {"X": 0.1, "Y": 0.2})",
         [](int a, int) { return Terms{{0.7L, pauli(0, a)}, {0.1L, pauli(1, a)}, {0.2L, pauli(2, a)}}; }},
        {R"("pauli", "probabilities": {"ZX": 0.3})",
         [](int a, int b) { return Terms{{0.7L, pauli(0, a)}, {0.3L, oracle::sequence({pauli(1, a), pauli(3, b)})}}; },
         true},
        {R"("kraus", "operators": )" + toJson(one), [=](int a, int) { return krausTerms(one, {a}); }},
        {R"("kraus", "operators": )" + toJson(two), [=](int a, int b) { return krausTerms(two, {a, b}); }, true},
    };
}

const std::string noisyCircuit =
    qasm3("qubit[3] q; rx(0.9) q[2]; cx q[2], q[0]; rx(0.9) q[0]; rx(0.9) q[2]; cx q[0], q[1];");

oracle::State noisyState(const Case& noise) {
    oracle::State state = oracle::classicalState(3, true);
    for (const oracle::Qubits& q : std::vector<oracle::Qubits>{{2}, {2, 0}, {0}, {2}, {0, 1}}) {
        oracle::applyGate(state, q.size() == 1 ? oracle::dense(oracle::matrices::rotation(0.9L, 1, 0, 0), q)
                                               : oracle::controlled(pauli(1, q[1]), {q[0]}));
        if (noise.isJoint && q.size() == 2) oracle::applyChannel(state, noise.terms(q[0], q[1]));
        for (const int qubit : noise.isJoint ? oracle::Qubits{} : q)
            oracle::applyChannel(state, noise.terms(qubit, qubit));
    }
    return state;
}

}  // namespace

TEST_CASE("both methods give the oracle's counts and expectation for every channel") {
    const Owned<PauliStrSum> observable(createInlinePauliStrSum("1 YIZ\n0.5 IZI"));
    for (const Case& noise : channelCases()) {
        const oracle::State expected = noisyState(noise);
        const auto value = oracle::expectation(expected, oracle::pauliSum({{1, {3, 0, 2}}, {0.5L, {0, 3, 0}}})).real();
        for (const Deployment& deployment : plainDeployments())
            for (const CircuitMethod method : bothMethods) {
                CAPTURE(noise.rule, method, deployment.name());
                const Options options(deployment);
                setRules(options, "{\"type\": " + noise.rule + "}");
                setCircuitMethod(options, method);
                setCircuitShots(options, 10000);
                setCircuitObservable(options, observable);
                const auto [counts, result] = run(noisyCircuit, options);
                REQUIRE(result.isDensityMatrix == (method == CIRCUIT_METHOD_DENSITY));
                requireDistribution(counts, distributionOf(expected));
                REQUIRE(result.expectation == Approx(value).margin(1e-5 + (5 * result.expectationError)));
            }
    }
}

TEST_CASE("rules choose their gates and qubits") {
    const auto [filter, code, expected] = GENERATE(table<std::string, std::string, std::string>({
        {R"("gates": ["z"])", "z q[0]; id q[1];", "001"},
        {R"("gates": "cz", "qubits": [2, 1])", "cz q[0], q[2];", "100"},
        {R"("qubits": 1)", "id q;", "010"},
        {R"("gates": ["z"])", "gate g a, b { z a; } g q[1], q[2];", "010"},
        {R"("gates": ["g", "z"])", "gate g a, b { z a; } g q[1], q[2];", "110"},
        {R"("gates": ["cnot"])", "CX q[0], q[1];", "011"},
        {R"("gates": ["u3"])", "U(0, 0, 0) q[0]; u(0, 0, 0) q[1]; u2(0, pi) q[2]; u2(0, pi) q[2];", "011"},
        {R"("gates": ["zz"])", "gate rzz(t) a, b { } rzz(1) q[1], q[2];", "110"},
        {R"("gates": ["sx"])", "gate v a { } v q;", "000"},
        {R"("gates": ["z"])", "ctrl @ z q[0], q[2]; barrier q; reset q[0];", "100"},
    }));
    CAPTURE(filter, code);
    for (const CircuitMethod method : bothMethods) {
        const Options options;
        setRules(options, R"({"type": "pauli", "probabilities": {"X": 1}, )" + filter + "}");
        setCircuitMethod(options, method);
        REQUIRE(run(qasm3("qubit[3] q;" + code), options).counts == Histogram{{expected, 20000}});
    }
}

TEST_CASE("a rule matches every name of its gate, and no other gate") {
    const std::vector<std::pair<std::vector<std::string>, std::string>> groups{
        {{"cx", "CX", "cnot"}, " q[0], q[1];"},
        {{"ccx", "ccnot"}, " q[0], q[1], q[2];"},
        {{"x"}, " q[0];"},
        {{"id", "i"}, " q[0];"},
        {{"sx", "v"}, " q[0];"},
        {{"sdg", "si"}, " q[0];"},
        {{"p", "phase", "u1", "phaseshift"}, "(1) q[0];"},
        {{"rz"}, "(1) q[0];"},
        {{"cp", "cphase", "cu1", "cphaseshift"}, "(1) q[0], q[1];"},
        {{"U", "u", "u3"}, "(1, 2, 3) q[0];"},
    };
    std::string text = "qubit[3] q;";
    for (const auto& [names, operands] : groups)
        for (const std::string& name : names) text += name + operands;
    const OwnedCircuit circuit(text);
    const Options options;
    for (const auto& [names, operands] : groups)
        for (const std::string& name : names) {
            CAPTURE(name);
            setRules(options, R"({"type": "dephasing", "probability": 0.1, "qubits": 0, "gates": ")" + name + "\"}");
            const ShotCounts counts = runCircuit(circuit, options).counts;
            CHECK(getNoiseRuleUses(counts, 0) == static_cast<double>(names.size()));
            destroyShotCounts(counts);
        }
}

TEST_CASE("a run tells how often each noise rule acted") {
    const OwnedCircuit circuit(qasm3(R"(qubit[2] q; bit[2] c; h q[0]; cz q[0], q[1]; c[0] = measure q[0];
        if (c[0]) x q[1]; c[1] = measure q[1];)"));
    for (const CircuitMethod method : bothMethods) {
        const Options options;
        setCircuitMethod(options, method);
        setRules(options, R"({"type": "dephasing", "probability": 0.1, "gates": ["h", "cz"]},
            {"type": "readout", "probability": 0}, {"type": "dephasing", "probability": 0.1, "width": 2},
            {"type": "damping", "probability": 0.1, "gates": "y"}, {"type": "dephasing", "probability": 0.1, "gates": "x"})");
        const CircuitResult result = runCircuit(circuit, options);
        REQUIRE(result.numNoiseRules == 5);
        for (const auto& [rule, uses] : {std::pair(0, 3), {1, 2}, {2, 1}, {3, 0}})
            CHECK(getNoiseRuleUses(result.counts, rule) == uses);
        const double conditional = getNoiseRuleUses(result.counts, 4);
        REQUIRE_REFUSED(getNoiseRuleUses, result.counts, 5);
        REQUIRE(conditional * 20000 == Approx(takeHistogram(result.counts).at("11")));
    }
}

TEST_CASE("noise after a measurement does not change its outcome") {
    for (const CircuitMethod method : bothMethods) {
        const Options options;
        setRules(options, R"({"type": "damping", "probability": 0.5, "gates": ["z"]})");
        setCircuitMethod(options, method);
        requireDistribution(
            run(qasm3("qubit q; bit[2] c; h q; c[0] = measure q; z q; c[1] = measure q;"), options).counts,
            {{"00", 0.5}, {"01", 0.25}, {"11", 0.25}});
    }
}

TEST_CASE("readout error changes what is reported, and not the state") {
    const Options options;
    setRules(options, R"({"type": "readout", "zeroToOne": 0.1, "oneToZero": 0.3, "qubits": [0]})");
    const auto countsOf = [&](const std::string& code) {
        return run(qasm3("qubit[2] q; bit[2] c;" + code), options).counts;
    };
    requireDistribution(countsOf(""), {{"00", 0.9}, {"01", 0.1}});
    requireDistribution(countsOf("h q[0]; cx q[0], q[1]; c = measure q;"),
                        {{"00", 0.45}, {"01", 0.05}, {"10", 0.15}, {"11", 0.35}});
    requireDistribution(countsOf("x q[0]; c[0] = measure q[0]; c[1] = measure q[0];"),
                        {{"00", 0.09}, {"01", 0.21}, {"10", 0.21}, {"11", 0.49}});
    requireDistribution(countsOf("x q[0]; c[0] = measure q[0]; c[1] = c[0];"), {{"00", 0.3}, {"11", 0.7}});
    requireDistribution(countsOf("x q[0]; c[0] = measure q[0]; if (c[0]) x q[1]; c[1] = measure q[1];"),
                        {{"00", 0.3}, {"11", 0.7}});

    setRules(
        options,
        R"({"type": "readout", "probability": 0.1, "qubits": 0}, {"type": "readout", "zeroToOne": 0, "oneToZero": 0.5})");
    requireDistribution(countsOf("x q[0];"), {{"00", 0.55}, {"01", 0.45}});
}

TEST_CASE("the method is chosen by cost") {
    const Options options;
    setRules(options, R"({"type": "depolarising", "probability": 0.05})");
    REQUIRE(run("qubit[3] q; for int k in [1:20] h q;", options).result.isDensityMatrix);
    setCircuitShots(options, 5);
    REQUIRE_FALSE(run("qubit[12] q; h q;", options).result.isDensityMatrix);
}

TEST_CASE("rules for different gates and qubits act in the file's order") {
    const std::string flip = R"({"type": "pauli", "probabilities": {"X": 1}, )";
    const std::string reset = R"({"type": "damping", "probability": 1, )";
    const Options options;
    setRules(options, flip + R"("gates": "cz", "qubits": [1, 1]}, )" + reset + R"("qubits": [0, 1]}, )" + flip +
                          R"("gates": "cz", "qubits": [0, 2]}, )" + reset + R"("gates": ["cz", "id"], "qubits": 2})");
    REQUIRE(run(qasm3("qubit[3] q; cz q[1], q[2]; cz q[1], q[0];"), options).counts == Histogram{{"001", 20000}});
}

TEST_CASE("a trajectory stays fused through Pauli noise and weak damping") {
    const Options options;
    setCircuitShots(options, 1);
    setCircuitMethod(options, CIRCUIT_METHOD_TRAJECTORIES);
    setRules(options, GENERATE(R"({"type": "depolarising", "probability": 0.2})",
                               R"({"type": "damping", "probability": 0.0001})"));
    LaunchCounter launches;
    // A smaller register takes its gates directly, with no queue.
    run("qubit[12] q; for int k in [1:50] { rx(k) q; cx q[0], q[1]; }", options);
    REQUIRE(launches.numLaunches > 0);
    REQUIRE(launches.numLaunches < 50);
}

TEST_CASE("a faulty noise file is refused at its position") {
    const auto [rule, place, cause] = GENERATE(table<std::string, std::string, std::string>({
        {R"({"type": "damping", "probability": 1.5})", "/noise/0/probability", "from 0 to 1"},
        {R"({"type": "damping", "probability": "0.1"})", "/noise/0/probability", "without quotes"},
        {R"({"type": "damping", "probability": 0,"probability": 0})", "/noise/0/probability", "twice"},
        {R"({"type": "damping", /* ] */ "probabilty": 0.1})", "/noise/0/probabilty", "\"probabilty\" is unknown"},
        {R"({"type": "damping"})", "/noise/0", "needs a \"probability\""},
        {R"({"type": "thermal"})", "/noise/0/type", "the type must be"},
        {R"({"type": "damping", "probability": 0.1,})", "2:40", "not valid JSON"},
        {R"({"type": "dephasing", "probability": 0, "width": 3})", "/noise/0/width", "from 1 to 2"},
        {R"({"type": "dephasing", "probability": 0, "qubits": [0, -1]})", "/noise/0/qubits/1", "whole number"},
        {R"({"type": "dephasing", "probability": 0, "width": 2, "qubits": [1, 1]})", "/noise/0/qubits",
         "can never act"},
        {R"({"type": "pauli", "probabilities": {"X": 0.6, "Z": 0.6}})", "/noise/0", "over 1"},
        {R"({"type": "pauli", "probabilities": {"X": 0.1, "ZZ": 0.1}})", "/noise/0/probabilities/ZZ",
         "as many in every key"},
        {R"({"type": "kraus", "operators": [[[1, 0], [0, 0.9]]]})", "/noise/0", "preserve the trace"},
        {R"({"type": "kraus", "operators": [[[1, 0], [0]]]})", "/noise/0/operators/0/1", "2 elements"},
        {R"({"type": "readout", "probability": 0}, {"type": "damping", "a/b": 0})", "/noise/1/a~1b", "unknown"},
        {std::string(100, '['), "/noise/0/0/0/0/0/0/0/0/0/0/0/0/0/0/0/0/0/0/0/0/0/0/0/0/0/0/0/0/0/0/0", "limit of 32"},
    }));
    CAPTURE(rule);
    const Options options;
    const std::string text = "\ufeff{\"noise\": [ // rules\r\n" + rule + "]}";
    const std::string message = REQUIRE_REFUSED(setCircuitNoiseFromStr, options, text.c_str());
    requireContains(message, fmt::format("<noise>:{}: error: ", place));
    requireContains(message, cause);
}

TEST_CASE("a noise model is read from a file, and null removes it") {
    const ScratchDirectory folder;
    const Options options;
    const std::string flipped = qasm3("qubit q; x q;");
    const std::string path = folder.write("noise.json", R"({"noise": [{"type": "damping", "probability": 1}]})");
    setCircuitNoiseFromFile(options, path.c_str());
    requireContains(REQUIRE_REFUSED(setCircuitNoiseFromFile, options, folder.path("none.json").c_str()), "none.json");
    requireDistribution(run(flipped, options).counts, {{"0", 1}});
    setCircuitNoiseFromFile(options, nullptr);
    requireDistribution(run(flipped, options).counts, {{"1", 1}});
}

TEST_CASE("the early error handler hears of a fault in a circuit") {
    static std::string heard;
    setQuESTEarlyErrorHandler([](const char* function, const char* /*message*/) { heard = function; });
    createInlineCircuit("not a circuit");
    setQuESTEarlyErrorHandler(throwRefusal);
    REQUIRE(heard == "createInlineCircuit");
}

TEST_CASE("a noise model must be of a known version and name known gates") {
    const Options options;
    requireContains(REQUIRE_REFUSED(setCircuitNoiseFromStr, options, R"({"version": 2, "noise": []})"), "version 1");
    setRules(options, R"({"type": "damping", "probability": 0.1, "gates": ["hadamard"]})");
    requireContains(refusalOf("qubit q;", options), "<noise>:/noise/0/gates/0: error: 'hadamard' is neither");
    setRules(options, R"({"type": "dephasing", "probability": 0.1, "width": 2, "gates": ["ccx"]})");
    requireContains(refusalOf("qubit q;", options), "'ccx' acts on 3");
    setRules(options, R"({"type": "pauli", "probabilities": {"XI": 1}, "gates": ["z"]})");
    requireContains(refusalOf("qubit[2] q; z q;", options), "can never act");
    REQUIRE(run("qubit[2] q; ctrl @ z q[0], q[1];", options).counts == Histogram{{"10", 20000}});
    setRules(options, R"({"type": "damping", "probability": 0.1, "gates": ["delay"]})");
    requireContains(refusalOf("qubit q; delay[1us] q;", options), "not a gate");
}

}  // namespace quest::test
