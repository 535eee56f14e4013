/** @file
 * Several threads of a program call the library at once. `.ci/full` runs these cases under ThreadSanitizer.
 */
#include <catch2/catch.hpp>
#include <cmath>
#include <functional>
#include <future>
#include <latch>
#include <string>
#include <vector>

#include "circuit.h"
#include "coherence.h"
#include "gradients.h"
#include "profiling.h"
#include "support/registers.hpp"

namespace quest::test {

namespace {

constexpr int numThreads = 4;

/// With more than 10 qubits, a CPU register queues its gates and plans passes.
constexpr int numQubits = 12;

/// Starts `body` on all threads together, and compares the values that each returns with the expected ones.
/// Catch's assertions are not thread-safe, so they run afterwards.
void requireOnThreads(const std::function<oracle::Vector(int thread)>& body,
                      const std::function<oracle::Vector(int thread)>& expected,
                      oracle::Real tolerance = nativeTolerance) {
    std::latch start(numThreads);
    std::vector<std::future<oracle::Vector>> results(numThreads);
    for (int thread = 0; thread < numThreads; thread++)
        results[thread] = std::async(std::launch::async, [&, thread] {
            start.arrive_and_wait();
            return body(thread);
        });
    for (const auto& result : results) result.wait();
    for (int thread = 0; thread < numThreads; thread++) {
        CAPTURE(thread);
        requireClose(results[thread].get(), expected(thread), tolerance);
    }
}

qreal angleOf(int thread) { return static_cast<qreal>(thread + 1) / 2; }

oracle::Real cosineOf(int thread) { return std::cos(oracle::Real{angleOf(thread)} / 2); }

oracle::Real sineOf(int thread) { return std::sin(oracle::Real{angleOf(thread)} / 2); }

/// Prepares cos|0...0> + sin|1...1>, with the qubits out of order if the register defers its gates.
void prepareCatState(Qureg qureg, int thread) {
    initZeroState(qureg);
    applyRotateY(qureg, 0, angleOf(thread));
    for (int qubit = 1; qubit < qureg.numQubits; qubit++) applyControlledPauliX(qureg, qubit - 1, qubit);
    applySwap(qureg, 0, qureg.numQubits - 1);
}

}  // namespace

TEST_CASE("threads create, use and destroy their own registers and operators") {
    forEachDeploymentAndKind([](const Deployment& deployment, bool isDensityMatrix) {
        requireOnThreads(
            [&](int thread) {
                const Owned qureg(deployment.create(isDensityMatrix ? numQubits / 2 : numQubits, isDensityMatrix));
                prepareCatState(qureg, thread);
                const Owned flip(createInlineCompMatr(1, {{0, 1}, {1, 0}}));
                applyCompMatr(qureg, {1}, flip);
                const Owned clone(createCloneQureg(qureg));
                if (isDensityMatrix) destroyQureg(calcPartialTrace(qureg, {0}));
                const Owned sum(createInlinePauliStrSum("2 ZZ"));
                const PendingReal pending = startCalcProbOfQubitOutcome(qureg, 0, 1);
                const int outcome = applyQubitMeasurement(clone, 0);
                return oracle::Vector{collectPendingReal(pending), calcExpecPauliStrSum(qureg, sum),
                                      calcProbOfQubitOutcome(clone, 2, outcome)};
            },
            [](int thread) { return oracle::Vector{sineOf(thread) * sineOf(thread), -2, 1}; },
            deployment.isSingle ? singleTolerance : nativeTolerance);
    });
}

TEST_CASE("threads take turns at shared registers, whichever they name first") {
    const Owned first(createQureg(numQubits));
    const Owned second(createQureg(numQubits));
    prepareCatState(first, 0);
    prepareCatState(second, 0);
    requireOnThreads(
        [&](int thread) {
            const oracle::Complex overlap =
                thread % 2 == 0 ? calcInnerProduct(first, second) : calcInnerProduct(second, first);
            syncQuESTEnv();
            return oracle::Vector{overlap};
        },
        [](int /*thread*/) { return oracle::Vector{1}; });
}

TEST_CASE("threads share a circuit and its options") {
    const ScopedSettings tiles(SettingValues{{"cpu_tile_qubits", "6"}});
    const char* text = R"(input float t; qubit[12] q; ry(t) q[0]; for int k in [1:11] cx q[k - 1], q[k];)";
    const Circuit circuit = createInlineCircuit(text);
    setCircuitParam(circuit, "t", 1);
    const CircuitOptions options = createCircuitOptions();
    setCircuitShots(options, 20);
    setCircuitObservable(options, Owned(createInlinePauliStrSum("1 ZII")));

    requireOnThreads(
        [&](int thread) {
            const CircuitResult result = runCircuit(circuit, options);
            qindex numShots = 0;
            for (qindex k = 0; k < result.counts.numOutcomes; k++)
                if (const std::string outcome = getShotOutcome(result.counts, k);
                    outcome == std::string(12, outcome[0]))
                    numShots += getShotCount(result.counts, k);
            destroyShotCounts(result.counts);

            const double angle = thread;
            double energy = 0;
            double gradient = 0;
            calcCircuitGradients(circuit, options, &angle, 1, &energy, &gradient);

            const Circuit own = createInlineCircuit(text);
            setCircuitParam(own, "t", angle);
            const Owned qureg(createQureg(12));
            applyCircuit(qureg, own);
            destroyCircuit(own);
            return oracle::Vector{static_cast<oracle::Real>(numShots), result.expectation, gradient,
                                  getQuregAmp(qureg, 0)};
        },
        [](int thread) { return oracle::Vector{20, std::cos(1.0), -std::sin(thread), std::cos(thread / 2.0)}; },
        singleTolerance);
    destroyCircuitOptions(options);
    destroyCircuit(circuit);
}

TEST_CASE("threads change settings while others compute") {
    const ScopedSettings restored(SettingValues{{"cpu_tile_qubits", ""}, {"execution", ""}});
    requireOnThreads(
        [](int thread) {
            const Owned qureg(createQureg(numQubits));
            oracle::Vector values;
            for (int round = 0; round < 6; round++) {
                setQuESTSetting("cpu_tile_qubits", std::to_string(5 + thread).c_str());
                setQuESTSetting("execution", (thread + round) % 2 == 0 ? "eager" : "deferred");
                prepareCatState(qureg, thread);
                const int tileQubits = std::stoi(getQuESTSetting("cpu_tile_qubits"));
                const bool wasSetByAThread = tileQubits >= 5 && tileQubits < 5 + numThreads;
                values.emplace_back(wasSetByAThread ? getQuregAmp(qureg, 0) : 0);
            }
            return values;
        },
        [](int thread) { return oracle::Vector(6, cosineOf(thread)); });
}

// The first use of cpuAmps, on any thread, runs the queued gates of every thread's register.
TEST_CASE("threads read the raw amplitudes of their own registers") {
    const ScopedSettings tiles(SettingValues{{"cpu_tile_qubits", "6"}});
    requireOnThreads(
        [](int thread) {
            oracle::Vector values;
            for (int round = 0; round < 6; round++) {
                const Owned qureg(createCustomQureg(numQubits, 0, 0, 0, 0));
                prepareCatState(qureg, thread);
                values.emplace_back(qureg.cpuAmps[qureg.numAmps - 1]);
                applyPauliX(qureg, 0);
                values.emplace_back(qureg.cpuAmps[qureg.numAmps - 2]);
            }
            return values;
        },
        [](int thread) { return oracle::Vector(12, sineOf(thread)); });
}

TEST_CASE("threads record regions and gates in one profile") {
    const ScopedSettings eager(SettingValues{{"execution", "eager"}});
    startQuESTProfile();
    requireOnThreads(
        [](int thread) {
            const Owned qureg(createQureg(5));
            pushQuESTRegion("rotations");
            for (int k = 0; k < 8; k++) applyRotateY(qureg, 0, angleOf(thread) / 8);
            popQuESTRegion();
            return oracle::Vector{getQuregAmp(qureg, 0)};
        },
        [](int thread) { return oracle::Vector{cosineOf(thread)}; });
    stopQuESTProfile();
    REQUIRE(getQuESTProfileTotal().numGates == 8 * numThreads);
}

}  // namespace quest::test
