/** @file
 * Shots give one result, however they are divided among threads, waves and ranks.
 */
#include <fmt/format.h>

#include <atomic>
#include <thread>

#include "api/support/circuit_objects.hpp"
#include "bindings.h"
#include "builder_common.hpp"
#include "circuit/flatten.hpp"
#include "core/backend/ranks.hpp"
#include "exact.hpp"
#include "simulate/run.hpp"
#include "simulate/run_flat.hpp"
#include "simulate/run_record.hpp"
#include "snapshots.h"
#include "support/refusals.hpp"
#include "support/shot_runner.hpp"

namespace quest::test {

namespace {

constexpr const char* noiseRules = R"({"type": "depolarising", "probability": 0.03, "width": 2},
    {"type": "damping", "probability": 0.02}, {"type": "readout", "zeroToOne": 0.02, "oneToZero": 0.05})";

/// Layers of gates with a measurement and a condition in each. Only the interpreter can run the loop.
std::string layeredCircuit(int numQubits, bool hasLoop) {
    return qasm3(
        fmt::format(R"(qubit[{0}] q; bit[{0}] c; bit[3] m;
        for int layer in [0:2] {{
            for int k in [0:{1}] u3(0.4 + k + layer, k, layer) q[k];
            for int k in [1:{1}] cx q[k - 1], q[k];
            m[layer] = measure q[layer];
            if (m[layer] && !m[(layer + 1) % 3]) {{ ry(1) q[{1}]; reset q[0]; }}
        }}
        {2} c = measure q;)",
                    numQubits, numQubits - 1,
                    hasLoop ? "bit again = 1; while (again) { ry(0.5) q[1]; again = measure q[1]; x q[1]; }" : ""));
}

/// All that a run must repeat.
struct Findings {
    Histogram counts;
    std::vector<qindex> record;
    std::vector<double> ruleUses;
    qindex numHistories = 0;
    double expectation = 0;
    double expectationError = 0;
};

Findings findingsOf(const std::string& text, const Options& options) {
    setCircuitShotRecord(options, true);
    const CircuitResult result = runCircuit(OwnedCircuit(text), options);
    const qindex* const record = getShotRecord(result.counts);
    Findings found{
        {}, {record, record + result.numShots}, {}, result.numHistories, result.expectation, result.expectationError};
    for (qindex rule = 0; rule < result.numNoiseRules; rule++)
        found.ruleUses.push_back(getNoiseRuleUses(result.counts, rule));
    found.counts = takeHistogram(result.counts);
    return found;
}

Findings findingsOf(const circuit::RunResult& result) {
    const auto& record = result.counts.record()->outcomeOfShot;
    const auto uses = result.counts.noiseRuleUses();
    Findings found{{},
                   {record.begin(), record.end()},
                   {uses.begin(), uses.end()},
                   result.numHistories,
                   static_cast<double>(result.expectation),
                   static_cast<double>(result.expectationError)};
    std::string text;
    for (Index k = 0; k < result.counts.size(); k++) {
        result.counts.writeText(k, text);
        found.counts[text] = result.counts.countAt(k);
    }
    return found;
}

void requireAlike(const Findings& found, const Findings& expected, double margin = 0) {
    REQUIRE(found.numHistories == expected.numHistories);
    REQUIRE(found.counts == expected.counts);
    REQUIRE(found.record == expected.record);
    REQUIRE(found.ruleUses == expected.ruleUses);
    REQUIRE(std::abs(found.expectation - expected.expectation) <= margin);
    REQUIRE(std::abs(found.expectationError - expected.expectationError) <= margin);
}

void addNoiseAndObservable(const Options& options, CircuitMethod method, qindex numShots) {
    setCircuitNoiseFromStr(options, fmt::format(R"({{"noise": [{}]}})", noiseRules).c_str());
    setCircuitObservable(options, Owned(createInlinePauliStrSum("0.5 ZXI\n-2 YIZ\n1 III")));
    setCircuitMethod(options, method);
    setCircuitShots(options, numShots);
    setCircuitPrecision(options, 64);
}

/// The tree reaches a different error on each of several paths.
std::string failingCircuit() {
    return qasm3(R"(qubit[4] q; bit[4] c; int sum = 0; array[int, 3] list = {1, 2, 3};
        for int k in [0:2] { h q; cx q[0], q[1]; c = measure q; sum += int(uint[4](c)); }
        if (sum > 36) sum = list[sum];)");
}

/// Runs a program's flat circuit, in the tree unless a chunk size is given.
Findings runFlattened(const Bound& bound, const circuit::RunOptions& options, Index chunkSize = 0,
                      Index maxShotsInWave = 1'000'000) {
    const auto flat = circuit::flatten(*bound, {.keepsState = options.observable != nullptr});
    if (!flat) throw std::logic_error("the program does not flatten");
    const circuit::Plan plan = circuit::makePlan((*bound).program, circuit::makeDryRun(*bound), options);
    circuit::FlatJob job{*flat, circuit::registerSizesOf((*bound).program), circuit::placedObservable(plan, options)};
    job.maxShotsInWave = maxShotsInWave;
    bool hasRunner = false;
    if (chunkSize > 0)
        job.makeRunner = [&](const ShotCircuit& lowered) {
            hasRunner = true;
            return makeOracleShotRunner(lowered, chunkSize);
        };
    const circuit::RunResult result = circuit::runFlat(*bound, job, plan, options);
    REQUIRE(hasRunner == (chunkSize > 0));
    return findingsOf(result);
}

circuit::RunOptions flatOptions(Index numShots, std::uint64_t seed) {
    return {.numShots = numShots,
            .seed = seed,
            .device = Device::cpu,
            .precision = Precision::fp64,
            .method = circuit::Method::trajectories,
            .recordsShots = true};
}

}  // namespace

TEST_CASE("the shots of flat circuits have the oracle's distribution") {
    Random random(7);
    forEachDeployment([&](const Deployment& deployment) {
        for (int k = 0; k < 4; k++) {
            const std::string text = qasm3(randomDynamicCircuit(4, 14, random));
            const std::string rules = randomNoiseRules(random);
            CAPTURE(text, rules);
            const Options options(deployment);
            setCircuitShots(options, deployment.isGpu ? 500 : 2000);
            setCircuitMethod(options, CIRCUIT_METHOD_TRAJECTORIES);
            if (!rules.empty()) setCircuitNoiseFromStr(options, (R"({"noise": [)" + rules + "]}").c_str());
            requireDistribution(run(text, options).counts, exactResultOf(*Bound(text, rules)).distribution);
        }
    });
}

TEST_CASE("trajectories agree with a density matrix on an observable and on the uses of noise rules") {
    const std::string text = layeredCircuit(3, GENERATE(false, true));
    const Options trajectories;
    const Options density;
    addNoiseAndObservable(trajectories, CIRCUIT_METHOD_TRAJECTORIES, 20000);
    addNoiseAndObservable(density, CIRCUIT_METHOD_DENSITY, 200000);
    const Findings found = findingsOf(text, trajectories);
    const Findings expected = findingsOf(text, density);
    REQUIRE(found.expectationError < 0.01);
    REQUIRE(found.expectation ==
            Approx(expected.expectation).margin(5 * (found.expectationError + expected.expectationError)));
    for (std::size_t k = 0; k < expected.ruleUses.size(); k++)
        REQUIRE(found.ruleUses.at(k) == Approx(expected.ruleUses[k]).epsilon(0.01));
}

TEST_CASE("the results of shots do not depend on the threads") {
    const auto [hasLoop, method] = GENERATE(table<bool, CircuitMethod>(
        {{false, CIRCUIT_METHOD_TRAJECTORIES}, {true, CIRCUIT_METHOD_TRAJECTORIES}, {true, CIRCUIT_METHOD_DENSITY}}));
    const std::string text = layeredCircuit(method == CIRCUIT_METHOD_DENSITY ? 4 : 11, hasLoop);
    const Options options;
    addNoiseAndObservable(options, method, 600);
    setCircuitGpuAccel(options, 0);
    const auto onThreads = [&](const char* count, const char* minQubits = "14") {
        const ScopedSettings settings(
            {{"QUEST_DEFAULT_NUM_CPU_THREADS", count}, {"QUEST_MIN_QUBITS_FOR_THREADS", minQubits}});
        return findingsOf(text, options);
    };
    const Findings expected = onThreads("1");
    REQUIRE(expected.numHistories > 20);
    requireAlike(onThreads("2"), expected);
    requireAlike(onThreads("5"), expected);
    requireAlike(onThreads("3", "0"), expected, 1e-12);
}

TEST_CASE("snapshots do not depend on the threads") {
    const Building b(9);
    addCircuitBits(b, "c", 6);
    for (int layer = 0; layer < 6; layer++) {
        for (int qubit = 0; qubit < 9; qubit++) b.gate("ry", {qubit}, {{0.3 + qubit + layer, 0}});
        for (int qubit = 1; qubit < 9; qubit++) b.gate("cx", {qubit - 1, qubit});
        b.measure(layer, layer);
        const std::array qubits{8, 1};
        SnapshotSpec spec{};
        spec.kind = SNAPSHOT_PROBABILITIES;
        spec.mode = static_cast<SnapshotMode>(layer % 3);
        spec.qubits = qubits.data();
        spec.numQubits = 2;
        addCircuitSnapshot(b, spec);
    }
    const OwnedCircuit circuit(b.circuit());
    const Options options;
    addNoiseAndObservable(options, CIRCUIT_METHOD_TRAJECTORIES, 300);
    setCircuitGpuAccel(options, 0);
    const auto onThreads = [&](const char* count) {
        const ScopedSettings settings(SettingValues{{"QUEST_DEFAULT_NUM_CPU_THREADS", count}});
        const ShotCounts counts = runCircuit(circuit, options).counts;
        std::vector<double> numbers;
        for (const circuit::SnapshotResult& found : circuit::liveCounts().find(counts.handle)->record()->snapshots) {
            numbers.insert(numbers.end(), found.values.begin(), found.values.end());
            numbers.insert(numbers.end(), found.numVisits.begin(), found.numVisits.end());
            numbers.insert(numbers.end(), found.entries.begin(), found.entries.end());
        }
        return std::pair(numbers, takeHistogram(counts));
    };
    const auto expected = onThreads("1");
    REQUIRE(expected.first.size() > 1000);
    REQUIRE((onThreads("4") == expected));
}

TEST_CASE("threads report the error that one would meet first") {
    const Options options;
    setCircuitGpuAccel(options, 0);
    for (unsigned seed = 0; seed < 4; seed++) {
        setCircuitSeed(options, seed);
        const auto onThreads = [&](const char* count) {
            const ScopedSettings settings(
                {{"QUEST_DEFAULT_NUM_CPU_THREADS", count}, {"QUEST_MIN_QUBITS_FOR_THREADS", "0"}});
            return refusalOf(failingCircuit(), options);
        };
        REQUIRE(onThreads("4") == onThreads("1"));
    }
}

TEST_CASE("only the calling thread runs the handlers, and either can stop every thread") {
    static const std::thread::id caller = std::this_thread::get_id();
    static std::atomic<int> numStrangers = 0;
    static std::atomic<bool> isInterrupting = false;
    static double latestFraction = 0;
    enum class Ending : std::uint8_t { finish, cancel, interrupt };
    Ending ending = GENERATE(Ending::finish, Ending::cancel, Ending::interrupt);
    isInterrupting = false;
    latestFraction = 0;

    const ScopedSettings settings({{"QUEST_DEFAULT_NUM_CPU_THREADS", "4"}, {"QUEST_MIN_QUBITS_FOR_THREADS", "0"}});
    const Options options;
    addNoiseAndObservable(options, CIRCUIT_METHOD_TRAJECTORIES, 500);
    setCircuitGpuAccel(options, 0);
    const auto onProgress = [](CircuitStage /*stage*/, double fraction, void* context) {
        numStrangers += std::this_thread::get_id() != caller || fraction < latestFraction ? 1 : 0;
        latestFraction = fraction;
        const Ending due = fraction > 0.2 ? *static_cast<Ending*>(context) : Ending::finish;
        isInterrupting = due == Ending::interrupt;
        return due != Ending::cancel;
    };
    setCircuitProgressHandler(options, onProgress, &ending);
    const std::shared_ptr<void> remover(nullptr, [](void* /*null*/) { setQuESTInterruptHandler(nullptr); });
    setQuESTInterruptHandler([] {
        numStrangers += std::this_thread::get_id() != caller ? 1 : 0;
        return isInterrupting.load();
    });
    const std::string text = layeredCircuit(12, false);
    if (ending == Ending::interrupt)
        requireContains(refusalOf(text, options), "interrupted");
    else
        REQUIRE(run(text, options).result.wasCancelled == (ending == Ending::cancel));
    REQUIRE(numStrangers == 0);
    if (ending == Ending::finish) REQUIRE(latestFraction == 1);
}

TEST_CASE("waves give the tree's results, for any chunk size") {
    Random random(11);
    for (int k = 0; k < 24; k++) {
        const std::string text = k < 2 ? layeredCircuit(4, false) : qasm3(randomDynamicCircuit(4, 20, random));
        const std::string rules = k < 2 ? noiseRules : randomNoiseRules(random);
        CAPTURE(text, rules);
        const Bound bound(text, rules);
        circuit::RunOptions options = flatOptions(150, k);
        if (k % 2 == 1)
            options.observable =
                std::make_shared<SparseSum>(toSparseSum(std::vector<PauliTerm>{{{1, 6}, 2}, {{0, 9}}}));
        const Findings expected = runFlattened(bound, options);
        const ScopedSettings settings(SettingValues{{"QUEST_DEFAULT_NUM_CPU_THREADS", k % 3 == 0 ? "3" : "1"}});
        requireAlike(runFlattened(bound, options, 1 + (k * k)), expected, 1e-12);
        requireAlike(runFlattened(bound, options, 5, 1 + (2 * k)), expected, 1e-12);
    }
}

TEST_CASE("waves report their progress, and can be cancelled") {
    const Bound bound(layeredCircuit(3, false), noiseRules);
    const auto flat = circuit::flatten(*bound);
    if (!flat) throw std::logic_error("the program does not flatten");
    const double limit = GENERATE(0.5, 2.0);
    std::vector<double> fractions;
    circuit::RunOptions options = flatOptions(300, 1);
    options.onProgress = [&](circuit::RunPhase /*phase*/, double fraction) {
        return fractions.emplace_back(fraction) < limit;
    };
    const circuit::FlatJob job{
        *flat, {3, 3}, {}, [](const ShotCircuit& lowered) { return makeOracleShotRunner(lowered, 10); }};
    REQUIRE(circuit::runFlat(*bound, job, circuit::makePlan(*flat, options), options).wasCancelled == (limit < 1));
    REQUIRE(fractions.size() > 3);
    REQUIRE((fractions.back() == 1) == (limit > 1));
}

TEST_CASE("a GPU gives noisy dynamic shots the CPU's results", "[gpu]") {
    const std::string text = layeredCircuit(GENERATE(3, 9, 12, 14), false);
    const Options options;
    addNoiseAndObservable(options, CIRCUIT_METHOD_TRAJECTORIES, 3000);
    setCircuitGpuAccel(options, 0);
    const Findings expected = findingsOf(text, options);
    setCircuitGpuAccel(options, 1);
    requireAlike(findingsOf(text, options), expected, 1e-12);
}

TEST_CASE("ranks that divide the shots or the state get the results of one rank", "[.ranks]") {
    const auto [hasLoop, method] = GENERATE(table<bool, CircuitMethod>(
        {{false, CIRCUIT_METHOD_TRAJECTORIES}, {true, CIRCUIT_METHOD_TRAJECTORIES}, {true, CIRCUIT_METHOD_DENSITY}}));
    const qindex numShots = GENERATE(2, 9, 500);
    const std::string text = layeredCircuit(5, hasLoop);
    const Options options;
    addNoiseAndObservable(options, method, numShots);
    setCircuitDistribution(options, 0);
    const Findings expected = findingsOf(text, options);
    setCircuitCollective(options, true);
    requireAlike(findingsOf(text, options), expected, 1e-12);
    if (numShots > 9) return;
    setCircuitDistribution(options, 1);
    requireAlike(findingsOf(text, options), expected, 1e-12);
}

TEST_CASE("each replica simulates only some of the histories, in the tree or in waves", "[.ranks]") {
    const Bound bound(layeredCircuit(4, false), noiseRules);
    circuit::RunOptions options = flatOptions(2000, 3);
    options.distribution = 0;
    const Findings expected = runFlattened(bound, options);
    options.isCollective = true;
    requireAlike(runFlattened(bound, options, 20), expected);
    requireAlike(runFlattened(bound, options, ranks::isRoot() ? 0 : 20, 100), expected);

    const ScopedSettings settings(SettingValues{{"QUEST_DEFAULT_NUM_CPU_THREADS", "1"}});
    Index numReports = 0;  // The tree makes one for each history.
    options.onProgress = [&](circuit::RunPhase /*phase*/, double /*fraction*/) { return ++numReports > 0; };
    requireAlike(runFlattened(bound, options), expected);
    REQUIRE(numReports < expected.numHistories * 3 / 4);
}

TEST_CASE("replicas fail and cancel together", "[.ranks]") {
    const Options options;
    setCircuitDistribution(options, 0);
    const std::string alone = refusalOf(failingCircuit(), options);
    setCircuitCollective(options, true);
    REQUIRE(refusalOf(failingCircuit(), options) == alone);

    if (ranks::own() == ranks::count() - 1)
        setCircuitProgressHandler(options, [](CircuitStage, double, void*) { return false; }, nullptr);
    REQUIRE(run(layeredCircuit(4, true), options).result.wasCancelled);
}

}  // namespace quest::test
