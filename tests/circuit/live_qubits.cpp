#include <fmt/format.h>

#include <cmath>

#include "builder_common.hpp"
#include "exact.hpp"
#include "mirrored.hpp"
#include "support/scoped_setting.hpp"

namespace quest::test {

namespace {

ScopedSetting choose(LiveQubits choice) { return {Setting::liveQubits, static_cast<int>(choice)}; }

void setNoise(const Options& options, const std::string& rules) {
    setCircuitNoiseFromStr(options, (R"({"version": 1, "noise": [)" + rules + "]}").c_str());
}

void observe(const Options& options, const char* text) {
    const PauliStrSum sum = createPauliStrSumFromText(text);
    setCircuitObservable(options, sum);
    destroyPauliStrSum(sum);
}

/// A chain, which a sweep can follow with two qubits.
std::string chainOf(int numQubits) {
    return qasm3(fmt::format("qubit[{}] q; ry(0.8) q; for int k in [0:{}] cx q[k], q[k + 1]; rx(0.5) q;", numQubits,
                             numQubits - 2));
}

/// Three groups, each of two entangled qubits.
const char* const threePairs =
    "qubit[6] q; ry(1) q; ch q[0], q[3]; ch q[1], q[5]; ch q[4], q[2]; rx(0.7) q; bit[6] c = measure q;";

}  // namespace

TEST_CASE("Random circuits on their live qubits agree with the oracle", "[live]") {
    const ScopedSetting forced = choose(LiveQubits::on);
    Random random(3);
    for (int trial = 0; trial < 30; trial++) {
        const std::string text = qasm3(randomDynamicCircuit(4, 14, random));
        const std::string noise = randomNoiseRules(random);
        CAPTURE(text, noise);
        const Exact expected = exactResultOf(*Bound(text, noise));
        for (const Deployment& deployment : plainDeployments())
            deployment.use([&] {
                const Options options(deployment);
                if (!noise.empty()) setNoise(options, noise);
                const OwnedRun found(OwnedCircuit(text), options);
                requireDistribution(found.histogram(), expected.distribution);
                for (const auto& [rule, uses] : expected.ruleUses)
                    REQUIRE(getNoiseRuleUses(found.counts, static_cast<qindex>(rule)) == Approx(uses).margin(0.15));
            });
    }
}

TEST_CASE("Separate states give independent shots, the same on every deployment", "[live]") {
    const ScopedSetting forced = choose(LiveQubits::on);
    const Distribution expected = exactResultOf(*Bound(qasm3(threePairs))).distribution;
    const OwnedCircuit circuit(qasm3(threePairs));
    for (const qindex numShots : {200LL, 1'000'000'000'000LL}) {
        std::optional<Histogram> first;
        for (const Deployment& deployment : plainDeployments())
            deployment.use([&] {
                const Options options(deployment);
                setCircuitShots(options, deployment.isSingle ? 200 : numShots);
                const Outcome found = run(circuit, options);
                REQUIRE(found.result.numSimulatedQubits == 2);
                if (numShots == 200 || nativePrecision != Precision::fp32) requireDistribution(found.counts, expected);
                if (numShots == 200) REQUIRE(found.counts == first.emplace(first.value_or(found.counts)));
            });
    }
}

TEST_CASE("Separate states have one record, one seed and one progress bar", "[live]") {
    const OwnedCircuit circuit(qasm3("qubit[120] q; ry(1) q; for int k in [0:59] ch q[k], q[k + 60]; h q;"));
    const CircuitOptions unseeded = createCircuitOptions();
    const CircuitResult drawn = runCircuit(circuit, unseeded);
    destroyCircuitOptions(unseeded);

    const Options options;
    setCircuitShots(options, drawn.numShots);
    setCircuitSeed(options, drawn.seed);
    setCircuitShotRecord(options, true);
    std::vector<double> fractions;
    const auto note = [](CircuitStage /*stage*/, double fraction, void* list) {
        static_cast<std::vector<double>*>(list)->push_back(fraction);
        return true;
    };
    setCircuitProgressHandler(options, note, &fractions);
    const OwnedRun repeated(circuit, options);
    REQUIRE(repeated.histogram() == takeHistogram(drawn.counts));
    Histogram recorded;
    for (const qindex outcome : std::span(getShotRecord(repeated.counts), drawn.numShots))
        recorded[getShotOutcome(repeated.counts, outcome)]++;
    REQUIRE(recorded == repeated.histogram());
    REQUIRE(!fractions.empty());
    REQUIRE(std::ranges::is_sorted(fractions));

    setCircuitProgressHandler(options, [](CircuitStage, double fraction, void*) { return fraction < 0.1; }, nullptr);
    REQUIRE(OwnedRun(circuit, options).wasCancelled);
}

TEST_CASE("Ranks that share a run of separate states get the counts of one rank", "[.ranks]") {
    const OwnedCircuit circuit(qasm3("qubit[90] q; ry(1) q; cx q[0:29], q[30:59]; h q; cx q[30:59], q[60:89]; h q;"));
    const Options options;
    setCircuitShots(options, 300);
    setNoise(options, R"({"type": "depolarising", "probability": 0.05})");
    const Histogram alone = run(circuit, options).counts;
    setCircuitCollective(options, true);
    REQUIRE(run(circuit, options).counts == alone);
    REQUIRE(alone.size() > 1);
}

TEST_CASE("A wide circuit runs, and reports its peak", "[live]") {
    const Options options;
    const OwnedCircuit ghz(qasm3("qubit[433] q; h q[0]; for int k in [1:432] cx q[k - 1], q[k];"));
    const Outcome found = run(ghz, options);
    requireDistribution(found.counts, {{std::string(433, '0'), 0.5}, {std::string(433, '1'), 0.5}});
    REQUIRE(found.result.numSimulatedQubits == 1);
    REQUIRE(found.result.numGates == 433);
    REQUIRE(planCircuit(OwnedCircuit(chainOf(300)), options, 1).numSimulatedQubits == 2);
    REQUIRE(planCircuit(OwnedCircuit(chainOf(40)), options, 4).numSimulatedQubits == 40);
}

TEST_CASE("The rounds of a surface code hold one ancilla at a time", "[live]") {
    const OwnedCircuit surface(qasm3(R"(qubit[9] d; qubit[4] x_; qubit[4] z_; bit[24] s; bit[9] data;
        for int r in [0:2] {
            rx(0.05) d; h x_;
            cx x_[1:3], d[{0, 4, 6}]; cx d[{1, 3, 5}], z_[1:3]; cx x_[1:3], d[{1, 5, 7}]; cx d[{4, 6, 8}], z_[1:3];
            cx x_[0:2], d[{1, 3, 7}]; cx d[{0, 2, 4}], z_[0:2]; cx x_[0:2], d[{2, 4, 8}]; cx d[{3, 5, 7}], z_[0:2];
            h x_; s[8 * r:8 * r + 3] = measure x_; s[8 * r + 4:8 * r + 7] = measure z_; reset x_; reset z_;
        }
        data = measure d;)"));
    const Options options;
    REQUIRE(planCircuit(surface, options, 1).numSimulatedQubits == 10);
    setNoise(options, R"({"type": "depolarising", "probability": 0.005, "width": 2})");
    REQUIRE(planCircuit(surface, options, 1).numSimulatedQubits == 10);
}

TEST_CASE("The whole state is held on request, or if it is cheaper", "[live]") {
    const Options options;
    setCircuitShots(options, 10);
    const OwnedCircuit chain(chainOf(24));
    REQUIRE(planCircuit(chain, options, 1).numSimulatedQubits == 2);
    {
        const ScopedSetting off = choose(LiveQubits::off);
        REQUIRE(planCircuit(chain, options, 1).numSimulatedQubits == 24);
    }
    setCircuitShots(options, 1'000'000'000);
    REQUIRE(planCircuit(chain, options, 1).numSimulatedQubits == 24);
    setCircuitShots(options, 10);
    setCircuitDistribution(options, 1);
    REQUIRE(planCircuit(chain, options, 1).numSimulatedQubits == 24);
}

TEST_CASE("A circuit that is still too wide is refused with its peak and the memory", "[live]") {
    const auto refusalFor = [](int numTangled) {
        return refusalOf(
            qasm3(fmt::format("qubit[{0}] q; qubit[200] spare; h spare; for int k in [0:{1}] "
                              "{{ ry(1) q; cx q[k % {0}], q[(k + 1) % {0}]; }}",
                              numTangled, 3 * numTangled)));
    };
    REQUIRE_THAT(refusalFor(50), Catch::Contains("a state of 50 qubits") && Catch::Contains("PiB"));
    REQUIRE_THAT(refusalFor(90), Catch::Contains("a state of 90 qubits") && Catch::Contains("it takes 2^9"));
}

TEST_CASE("A caller with little patience is refused a wide run that would be long", "[live]") {
    const Options options;
    setCircuitOption(options, "patience", "1");
    setCircuitShots(options, 10);
    REQUIRE(run(chainOf(100), options).result.numSimulatedQubits == 2);
    setCircuitShots(options, 1'000'000);
    REQUIRE_THAT(refusalOf(chainOf(100), options), Catch::Contains("a state of 100 qubits"));
}

TEST_CASE("An observable of a wide circuit is exact on its light cone", "[live]") {
    for (const char* noise : {"", R"({"type": "damping", "probability": 0.1})"}) {
        const Options options;
        if (*noise != 0) setNoise(options, noise);
        setCircuitShots(options, 100);
        observe(options, "1 Y0 Z1\n0.5 X1");
        const OwnedRun narrow(OwnedCircuit(chainOf(4)), options);
        const OwnedRun wide(OwnedCircuit(chainOf(100)), options);
        REQUIRE(narrow.numSimulatedQubits == 4);
        REQUIRE(std::abs(narrow.expectation) > 0.01);
        REQUIRE(wide.expectation == Approx(narrow.expectation).margin(static_cast<double>(wide.tolerance())));
        REQUIRE(wide.numSimulatedQubits == 3);
        REQUIRE(wide.histogram().begin()->first.size() == 100);
        if (*noise != 0) REQUIRE(getNoiseRuleUses(wide.counts, 0) == 398);
    }
}

TEST_CASE("A snapshot of a wide circuit needs only its light cone", "[live]") {
    const Building builder(80);
    for (int qubit = 0; qubit < 80; qubit++) builder.gate("ry", {qubit}, {{1, 0}});
    for (int qubit = 1; qubit < 80; qubit++) builder.gate("cx", {qubit - 1, qubit});
    const int qubit = 1;
    SnapshotSpec spec{};
    spec.kind = SNAPSHOT_PROBABILITIES;
    spec.qubits = &qubit;
    spec.numQubits = 1;
    addCircuitSnapshot(builder, spec);
    const Options options;
    setNoise(options, R"({"type": "dephasing", "probability": 0.1, "gates": ["ry"]})");
    const OwnedRun found(builder.circuit(), options);
    REQUIRE(found.numSimulatedQubits == 3);
    REQUIRE(std::abs(found.entry(0).at(1).real() - (std::pow(std::sin(1.0L), 2) / 2)) < found.tolerance());
    REQUIRE(getNoiseRuleUses(found.counts, 0) == 80);
}

}  // namespace quest::test
