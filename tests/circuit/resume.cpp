// Runs that stop and resume within one process, on threads, on ranks and in waves. tests/cli/resume.cpp has the rest.
#include <filesystem>

#include "checkpoints.h"
#include "circuit/flatten.hpp"
#include "common.hpp"
#include "core/backend/ranks.hpp"
#include "qasm/parse.hpp"
#include "simulate/journal.hpp"
#include "simulate/run.hpp"
#include "simulate/run_flat.hpp"
#include "snapshots.h"
#include "support/shot_runner.hpp"

namespace quest::test {

namespace {

std::string dynamicCircuit() {
    return qasm3(R"(qubit[5] q; bit[5] c;
        for int k in [0:7] { ry(k + 1) q; cx q[0:1], q[2:3]; cx q[3], q[4]; c[k % 5] = measure q[k % 5];
                             if (c[k % 5]) h q[2]; }
        c = measure q;)");
}

/// Returns false from the call that uses up the allowance.
bool spendAllowance(CircuitStage /*stage*/, double /*fraction*/, void* allowance) {
    return --*static_cast<int*>(allowance) > 0;
}

}  // namespace

TEST_CASE("a cancelled run saves its checkpoint, and the same call resumes it", "[ranks]") {
    const ScratchDirectory folder;
    const std::string path = ranks::fromRoot(folder.path("saved"));
    const OwnedCircuit circuit(dynamicCircuit());
    for (const int distribution : {0, 1}) {
        const Options options;
        setCircuitDistribution(options, distribution);
        setCircuitPrecision(options, 64);
        setCircuitShots(options, ranks::count() > 1 ? 30 : 3000);
        const Outcome unbroken = run(circuit, options);

        int allowance = 0;
        setCircuitCheckpointFile(options, path.c_str());
        setCircuitOption(options, "checkpoint-gates", "20");
        // Replicas would otherwise finish before they first meet.
        if (ranks::count() > 1) setCircuitOption(options, "checkpoint-interval", "0");
        setCircuitProgressHandler(options, spendAllowance, &allowance);
        Outcome latest{};
        int numCalls = 0;
        do {
            allowance = 1 << numCalls++;
            latest = run(circuit, options);
        } while (latest.result.wasCancelled);
        CHECK(numCalls > 3);
        CHECK(latest.counts == unbroken.counts);
        CHECK(latest.result.numHistories == unbroken.result.numHistories);
        CHECK(std::filesystem::exists(path));
        ranks::barrier();
        removeCircuitCheckpointFile(options);
        CHECK_FALSE(std::filesystem::exists(path));
    }
}

TEST_CASE("a checkpoint refuses a record of shots") {
    const ScratchDirectory folder;
    const Options options;
    setCircuitCheckpointFile(options, folder.path("saved").c_str());
    setCircuitShotRecord(options, true);
    requireContains(refusalOf(dynamicCircuit(), options), "record of shots");
}

TEST_CASE("waves and the shot tree resume each other's checkpoints") {
    using namespace quest::circuit;
    const ScratchDirectory folder;
    const Program program = parse("dynamic.qasm", dynamicCircuit(), {});
    const InputValues inputs;
    RunOptions options{.numShots = 500, .seed = 3, .device = Device::cpu, .precision = Precision::fp64};
    const BoundProgram bound = bindProgram(program, inputs, options);
    const FlatCircuit flat = flatten(bound).value();  // NOLINT(bugprone-unchecked-optional-access)
    const Plan plan = makePlan(program, makeDryRun(bound), options);
    FlatJob job{flat, registerSizesOf(program)};
    const RunResult unbroken = runFlat(bound, job, plan, options);

    job.maxShotsInWave = GENERATE(60, 500);
    options.checkpoint = std::make_shared<Journal>(folder.path("saved"));
    options.timing = {.timeLimit = 0, .operationsPerPause = 20};
    RunResult latest{.wasCancelled = true};
    int numCalls = 0;
    for (; latest.wasCancelled && numCalls < 500; numCalls++) {
        job.makeRunner = [](const ShotCircuit& lowered) { return makeOracleShotRunner(lowered, 16); };
        if (numCalls % 3 == 0) job.makeRunner = nullptr;
        latest = runResumably(program, inputs, options, {},
                              [&](const RunOptions& given) { return runFlat(bound, job, plan, given); });
    }
    CHECK(numCalls > 5);
    REQUIRE(latest.counts.size() == unbroken.counts.size());
    for (Index entry = 0; entry < unbroken.counts.size(); entry++) {
        CHECK(latest.counts.keyAt(entry)[0] == unbroken.counts.keyAt(entry)[0]);
        CHECK(latest.counts.countAt(entry) == unbroken.counts.countAt(entry));
    }
}

}  // namespace quest::test
