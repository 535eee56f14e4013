#include <fmt/format.h>

#include <filesystem>

#include "common.hpp"
#include "qasm/parse.hpp"
#include "simulate/run.hpp"
#include "simulate/shots/draws.hpp"
#include "support/random.hpp"
#include "support/scoped_setting.hpp"

namespace quest::test {

namespace {

constexpr int numQubits = 4;

/// A history of the oracle, which collapses at every measurement and reset.
struct History {
    oracle::State state = oracle::classicalState(numQubits);
    std::string bits = std::string(numQubits, '0');
    double probability = 1;

    char& bit(int k) { return bits[numQubits - 1 - k]; }
};

class RandomDynamicCircuit {
public:
    explicit RandomDynamicCircuit(std::uint64_t seed) : random_(seed) {
        for (int k = 0; k < 8; k++) {
            for (int gate = 0; gate < 6; gate++) addGate();
            addCollapse(random_.integer(0, 2) == 0);
        }
    }

    [[nodiscard]] const std::string& text() const { return text_; }

    [[nodiscard]] Distribution distribution() const {
        Distribution distribution;
        for (const History& history : histories_) distribution[history.bits] += history.probability;
        return distribution;
    }

private:
    void addGate() {
        const oracle::Qubits q = random_.qubits(2, numQubits);
        const auto angle = static_cast<double>(random_.real(0, 3));
        const bool isDiagonal = random_.integer(0, 2) == 0;
        const bool isControlled = random_.integer(0, 1) == 0;
        const int condition = random_.integer(-12, numQubits - 1);
        if (condition >= 0) text_ += fmt::format("if (c[{}]) ", condition);
        text_ += fmt::format("{}r{}({}) {}q[{}];\n", isControlled ? "c" : "", isDiagonal ? 'z' : 'y', angle,
                             isControlled ? fmt::format("q[{}], ", q[1]) : "", q[0]);
        const oracle::Operator gate =
            oracle::dense(oracle::matrices::rotation(angle, 0, isDiagonal ? 0 : 1, isDiagonal ? 1 : 0), {q[0]});
        for (History& history : histories_)
            if (condition < 0 || history.bit(condition) == '1')
                oracle::applyGate(history.state, isControlled ? oracle::controlled(gate, {q[1]}) : gate);
    }

    void addCollapse(bool isReset) {
        const int qubit = random_.integer(0, numQubits - 1);
        const int target = random_.integer(0, numQubits - 1);
        text_ +=
            isReset ? fmt::format("reset q[{}];\n", qubit) : fmt::format("c[{}] = measure q[{}];\n", target, qubit);
        for (const History& parent : std::exchange(histories_, {}))
            for (const int outcome : {0, 1}) {
                if (oracle::probabilities(parent.state, {qubit})[outcome] < 1e-15L) continue;
                History& child = histories_.emplace_back(parent);
                child.probability *= static_cast<double>(oracle::collapse(child.state, {qubit}, outcome));
                if (!isReset) child.bit(target) = outcome == 1 ? '1' : '0';
                if (isReset && outcome == 1)
                    oracle::applyGate(child.state, oracle::dense(oracle::matrices::pauli(1), {qubit}));
            }
    }

    Random random_;
    std::string text_ = qasm3("qubit[4] q; bit[4] c;\n");
    std::vector<History> histories_{1};
};

void requireMoments(const std::vector<double>& values, double mean, double deviation) {
    const auto count = static_cast<double>(values.size());
    double sum = 0;
    double squares = 0;
    for (const double value : values) {
        sum += value - mean;
        squares += (value - mean) * (value - mean);
    }
    REQUIRE(std::abs(sum / count) < 5 * deviation / std::sqrt(count));
    REQUIRE(std::sqrt(squares / count) == Approx(deviation).epsilon(5 / std::sqrt(count)));
}

}  // namespace

TEST_CASE("random dynamic circuits have the oracle's distribution") {
    std::uint64_t seed = 0;
    forEachDeployment([&](const Deployment& deployment) {
        for (const CircuitMethod method : {CIRCUIT_METHOD_AUTO, CIRCUIT_METHOD_AUTO, CIRCUIT_METHOD_DENSITY}) {
            const RandomDynamicCircuit circuit(seed++);
            CAPTURE(circuit.text(), method);
            const Options options(deployment);
            setCircuitMethod(options, method);
            const Outcome outcome = run(circuit.text(), options);
            requireDistribution(outcome.counts, circuit.distribution());
            REQUIRE(outcome.result.numHistories <= 256);
        }
    });
}

TEST_CASE("a seed gives the same counts on every deployment") {
    const std::string text = RandomDynamicCircuit(100).text() + "h q; bit[4] d = measure q;";
    const Histogram expected = run(text).counts;
    forEachDeployment([&](const Deployment& deployment) {
        if (!deployment.isSingle && QUEST_FLOAT_PRECISION > 1)
            REQUIRE(run(text, Options(deployment)).counts == expected);
    });
    const Options reseeded;
    setCircuitSeed(reseeded, 2);
    REQUIRE(run(text, reseeded).counts != expected);
}

TEST_CASE("the counts do not depend on the room for checkpoints") {
    const circuit::Program program = circuit::parse("test", RandomDynamicCircuit(101).text(), {});
    const circuit::InputValues inputs;
    const auto countsWith = [&](Index room) {
        const circuit::RunOptions options{.numShots = 300,
                                          .seed = 1,
                                          .precision = Precision::fp64,
                                          .method = circuit::Method::trajectories,
                                          .noise = std::make_shared<circuit::NoiseModel>(circuit::parseNoiseModel(
                                              "noise", R"({"noise": [{"type": "damping", "probability": 0.02}]})")),
                                          .maxSavedStates = room};
        const circuit::BoundProgram boundProgram = circuit::bindProgram(program, inputs, options);
        const circuit::Counts counts = circuit::run(boundProgram, circuit::makeDryRun(boundProgram), options).counts;
        Histogram histogram;
        std::string text;
        for (Index k = 0; k < counts.size(); k++) {
            counts.writeText(k, text);
            histogram[text] = counts.countAt(k);
        }
        return histogram;
    };
    const Histogram replayed = countsWith(0);
    REQUIRE(replayed.size() > 1);
    REQUIRE(countsWith(1) == replayed);
    REQUIRE(countsWith(64) == replayed);
}

TEST_CASE("terminal measurements are simulated once, wherever they are written") {
    const std::string text = GENERATE(
        as<std::string>(), "reset q; h q[0]; c[0] = measure q[0]; h q[1]; barrier q; c[1] = measure q[1];",
        "h q[0]; c[0] = measure q[0]; h q[1]; cz q[0], q[1]; t q[0]; c[1] = measure q[1]; reset q;",
        "def read(qubit a) -> bit { bit b = measure a; return b; } h q; for int k in [0:1] c[k] = read(q[k]);");
    CAPTURE(text);
    const Outcome outcome = run(qasm3("qubit[2] q; bit[2] c;" + text));
    REQUIRE(outcome.result.numHistories == 1);
    requireDistribution(outcome.counts, {{"00", 0.25}, {"01", 0.25}, {"10", 0.25}, {"11", 0.25}});
}

TEST_CASE("shots share their work until their outcomes differ") {
    const Options options;
    setCircuitShots(options, 1'000'000'000'000);
    const Outcome outcome =
        run(qasm3("qubit q; bit[2] c; ry(pi / 3) q; c[0] = measure q; x q; c[1] = measure q;"), options);
    REQUIRE(outcome.result.numHistories == 2);
    REQUIRE(static_cast<double>(outcome.counts.at("01")) == Approx(0.25e12).epsilon(1e-5));

    const Histogram terminal = run(qasm3("qubit[3] q; ry(pi / 3) q[0]; cx q[0], q[2]; x q[1];"), options).counts;
    REQUIRE(terminal.size() == 2);
    REQUIRE(static_cast<double>(terminal.at("111")) == Approx(0.25e12).epsilon(1e-5));
}

TEST_CASE("a loop may repeat until a measurement succeeds") {
    const std::string text = qasm3(R"(qubit q; bit[2] tries; uint n; { bit failed = 1;
        while (failed && n < 3) { reset q; h q; failed = measure q; n += 1; } } tries = bit[2](n);)");
    requireDistribution(run(text).counts, {{"01", 0.5}, {"10", 0.25}, {"11", 0.25}});
}

TEST_CASE("bits are in Qiskit's order") {
    REQUIRE(certainOutcome(qasm3(
                "qubit[3] q; bit a; bit[3] b; bit[2] unused; x q[0]; a = measure q[0]; b[1:2] = measure q[0:1];")) ==
            "00 010 1");
    REQUIRE(certainOutcome(qasm2("qreg a[1]; qreg b[2]; creg unused[1]; x a; x b[0];")) == "011");
    const std::string zeros(62, '0');
    requireDistribution(
        run(qasm3("qubit q; bit[127] c; h q; c[0] = measure q; c[63] = measure q; c[126] = measure q;")).counts,
        {{std::string(127, '0'), 0.5}, {"1" + zeros + "1" + zeros + "1", 0.5}});
}

TEST_CASE("qubits that no gate touches cost nothing") {
    const ScopedSetting whole(Setting::liveQubits, static_cast<int>(LiveQubits::off));
    const Outcome physical =
        run(qasm3("bit[3] c; x $126; cx $126, $5; barrier $7; c[0] = measure $5; c[1] = measure $90;"));
    REQUIRE(physical.counts.begin()->first == "001");
    REQUIRE(physical.result.numSimulatedQubits == 2);

    const Outcome dynamic =
        run(qasm2("qreg q[127]; creg c[127]; reset q; x q[1]; measure q -> c; if (c == 2) x q[100]; measure q -> c;"));
    REQUIRE(dynamic.counts.begin()->first == std::string(26, '0') + "1" + std::string(98, '0') + "10");
    REQUIRE(dynamic.result.numSimulatedQubits == 2);
    REQUIRE(run(qasm3("qubit[100] q; for int k in [3:5] x q[k];")).result.numSimulatedQubits == 3);
}

TEST_CASE("faults that other simulators have had with measurements") {
    forEachDeployment([](const Deployment& deployment) {
        const auto countsOf = [&](const std::string& text) { return run(text, Options(deployment)).counts; };
        const std::string bell = "qreg q[2]; h q[0]; cx q[0], q[1];";
        requireDistribution(
            countsOf(qasm2(bell + "creg c[2]; measure q[0] -> c[0]; if (c == 1) reset q[1]; measure q[1] -> c[1];")),
            {{"00", 0.5}, {"01", 0.5}});
        requireDistribution(
            countsOf(qasm2(bell + "creg c[3]; measure q[1] -> c[0]; measure q[1] -> c[2]; measure q[0] -> c[1];")),
            {{"000", 0.5}, {"111", 0.5}});
        requireDistribution(countsOf(qasm3("qubit q; bit c; h q; if (!c) { } else { } c = measure q;")),
                            {{"0", 0.5}, {"1", 0.5}});
    });
}

TEST_CASE("a register is sampled in the order of the listed qubits, and never at an amplitude of zero") {
    oracle::Vector ramp;
    for (int k = 0; k < 8; k++) ramp.emplace_back(k / std::sqrt(140.0L));
    const Distribution expected{{"001", 4. / 140}, {"010", 16. / 140}, {"011", 36. / 140}, {"100", 1. / 140},
                                {"101", 9. / 140}, {"110", 25. / 140}, {"111", 49. / 140}};
    forEachDeploymentAndKind([&](const Deployment& deployment, bool isDensityMatrix) {
        const oracle::State state = oracle::pureState(ramp, isDensityMatrix);
        const Owned<Qureg> qureg = quregHolding(state, deployment);
        requireDistribution(takeHistogram(sampleQureg(qureg, std::array{1, 2, 0}.data(), 3, 20000)), expected);
        requireState(qureg, state);
    });
    forEachDeployment([](const Deployment& deployment) {
        const std::string sparse = qasm3("qubit[15] q; id q; h q[0]; h q[14]; cx q[14], q[7]; x q[13];");
        requireDistribution(run(sparse, Options(deployment)).counts, {{"010000000000000", 0.25},
                                                                      {"010000000000001", 0.25},
                                                                      {"110000010000000", 0.25},
                                                                      {"110000010000001", 0.25}});
    });
}

TEST_CASE("consecutive seeds give independent counts") {
    const OwnedCircuit circuit(
        qasm3(GENERATE("qubit q; bit c; reset q; h q; c = measure q;", "qubit q; bit c; h q; c = measure q; h q;")));
    const Options options;
    setCircuitShots(options, 5000);
    std::vector<double> zeros;
    for (unsigned seed = 0; seed < 1000; seed++) {
        setCircuitSeed(options, seed);
        zeros.push_back(static_cast<double>(run(circuit, options).counts.at("0")));
    }
    requireMoments(zeros, 2500, std::sqrt(1250.0));
}

TEST_CASE("groups divide binomially") {
    const auto [count, probability] = GENERATE(table<Index, double>({{5, 0.3},
                                                                     {17, 0.5},
                                                                     {60, 0.5},
                                                                     {70, 0.5},
                                                                     {40, 0.8},
                                                                     {1000, 0.002},
                                                                     {Index{1} << 49, 0.9},
                                                                     {Index{1} << 49, 1e-14}}));
    RandomStream random(1);
    std::vector<double> draws(5000);
    for (double& draw : draws) draw = static_cast<double>(circuit::drawBinomial(count, probability, random));
    const double mean = static_cast<double>(count) * probability;
    requireMoments(draws, mean, std::sqrt(mean * (1 - probability)));
}

TEST_CASE("applying a circuit keeps mid-circuit measurements and leaves out terminal ones") {
    forEachDeploymentAndKind([](const Deployment& deployment, bool isDensityMatrix) {
        const Owned<Qureg> qureg =
            quregHolding(oracle::pureState(oracle::Vector(4, 0.5L), isDensityMatrix), deployment);
        applyCircuit(qureg, OwnedCircuit(qasm3("qubit[2] q; bit[2] c = measure q; if (c[0]) x q[0];")));
        requireState(qureg, oracle::pureState(oracle::scaled(std::sqrt(0.5L), {1, 0, 1, 0}), isDensityMatrix));
    });
}

TEST_CASE("an observable is exact for one history and averaged over several") {
    const ScratchDirectory folder;
    const Options options;
    setCircuitObservableFromFile(options, folder.write("sum.txt", "2 X1\n0.5 Z0 Z2\n0.25\n").c_str());
    const CircuitResult exact = run(qasm3("qubit[3] q; ry(1) q[1]; x q[2]; bit[3] c = measure q;"), options).result;
    REQUIRE(exact.expectation == Approx((2 * std::sin(1.0)) - 0.25).margin(1e-6));
    REQUIRE(exact.expectationError == 0);

    const CircuitResult mean = run(qasm3("qubit[3] q; h q[1]; bit c = measure q[1]; cx q[1], q[2];"), options).result;
    REQUIRE(mean.expectationError == Approx(0.5 / std::sqrt(20000.0)).epsilon(0.01));
    REQUIRE(mean.expectation == Approx(0.25).margin(5 * mean.expectationError));
    requireContains(refusalOf("qubit[2] q;", options), "qubit 2");

    const Owned<PauliStrSum> real(createInlinePauliStrSum("3 ZI"));
    setCircuitObservable(options, real);
    REQUIRE(run("qubit[2] q; x q[1];", options).result.expectation == Approx(-3));
    const Owned<PauliStrSum> imaginary(createInlinePauliStrSum("3i ZI"));
    REQUIRE_REFUSED(setCircuitObservable, options, imaginary);
}

TEST_CASE("a state is saved only if all shots share it") {
    const ScratchDirectory folder;
    const Options options;
    setCircuitStateFile(options, folder.path("state.npy").c_str());
    const std::string dynamic = qasm3("qubit q; h q; bit c = measure q;\nh q;");
    requireContains(refusalOf(dynamic, options), ":3:1: error: from here on, the state differs");
    REQUIRE(std::filesystem::is_empty(folder.path()));
    setCircuitShots(options, 1);
    run(dynamic, options);
    requireContains(folder.read("state.npy"), "'fortran_order': False, 'shape': (2,)");
}

TEST_CASE("the progress handler sees rising fractions and can cancel either stage") {
    struct Watch {
        int stageToCancel;
        std::vector<double> fractions{};
    };
    Watch watch{GENERATE(-1, int{CIRCUIT_STAGE_SIMULATING}, int{CIRCUIT_STAGE_WRITING_STATE})};
    const ScratchDirectory folder;
    const Options options;
    setCircuitStateFile(options, folder.path("state.npy").c_str());
    const auto handler = [](CircuitStage phase, double fraction, void* context) {
        auto& seen = *static_cast<Watch*>(context);
        if (phase == CIRCUIT_STAGE_SIMULATING) seen.fractions.push_back(fraction);
        return phase != seen.stageToCancel || fraction == 0;
    };
    setCircuitProgressHandler(options, handler, &watch);
    const bool isCancelled = watch.stageToCancel >= 0;
    REQUIRE(run("qubit q; for int k in [1:140000] t q;", options).result.wasCancelled == isCancelled);
    REQUIRE(std::filesystem::is_empty(folder.path()) == isCancelled);
    REQUIRE(watch.fractions.size() == (watch.stageToCancel == CIRCUIT_STAGE_SIMULATING ? 1 : 2));
    REQUIRE(std::ranges::is_sorted(watch.fractions));
}

TEST_CASE("only a long run is worth starting a GPU for") {
    const Options options;
    REQUIRE_FALSE(isCircuitWorthGpu(OwnedCircuit("qubit[16] q; h q;"), options));
    REQUIRE_FALSE(isCircuitWorthGpu(OwnedCircuit("qubit[32] q; for int k in [1:100] h q;"), options));
    REQUIRE(isCircuitWorthGpu(
        OwnedCircuit("qubit[32] q; for int k in [0:99] { ry(1) q; cx q[k % 32], q[(k + 1) % 32]; }"), options));
}

}  // namespace quest::test
