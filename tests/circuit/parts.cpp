// Circuits and registers whose states are split into parts. The CPU stands in for GPUs where there is none.
#include <fmt/format.h>

#include "bindings.h"
#include "common.hpp"
#include "support/random.hpp"

namespace quest::test {

namespace {

using Catch::Matchers::Contains;

constexpr int numQubits = 11;

/// Layers of rotations and a ring of CNOTs, with `middle` between two of them.
std::string ring(const std::string& middle = "") {
    std::string layer;
    for (int q = 0; q < numQubits; q++) {
        layer += fmt::format("ry({1:f}) q[{0}]; rz(0.4) q[{0}]; cx q[{0}], q[{2}];\n", q, 0.3 + (0.2 * q),
                             (q + 4) % numQubits);
    }
    return qasm3("qubit[11] q; bit[11] c; bit m;\n" + layer + middle + layer + "c = measure q;");
}

void forEachSplitDeployment(const std::function<void(const Deployment&)>& body) {
    const ScopedSettings whole(SettingValues{{"QUEST_LIVE_QUBITS", "off"}});
    for (const Deployment& deployment : deployments())
        if (deployment.isInParts()) deployment.use([&] { body(deployment); });
}

}  // namespace

TEST_CASE("a seed gives the same counts in parts as on a whole state", "[parts]") {
    const bool forks = GENERATE(false, true);
    const std::string text = ring(forks ? "m = measure q[10]; if (m) x q[9]; reset q[8];" : "");
    forEachSplitDeployment([&](const Deployment& deployment) {
        if (deployment.isSingle) return;
        const Options options(deployment);
        setCircuitShots(options, 300);
        const Outcome split = run(text, options);
        // A GPU runs the forking shots of so small a circuit in waves, which need no state in its memory.
        if (!forks || !deployment.isGpu) {
            REQUIRE(split.result.numGpus > 0);
            REQUIRE(split.result.numVisits > 0);
            REQUIRE(split.result.numBytesOnGpus + split.result.numBytesOnHost == sizeof(qcomp) << numQubits);
        }

        const ScopedSettings uncapped(SettingValues{{"QUEST_GPU_MEMORY", "auto"}});
        const Outcome whole = run(text, options);
        REQUIRE(whole.result.numGpus == 0);
        // In single precision, rounding decides a few of the draws.
        qindex numMoved = 0;
        for (const auto& [outcome, count] : whole.counts)
            numMoved += std::max<qindex>(0, count - (split.counts.contains(outcome) ? split.counts.at(outcome) : 0));
        REQUIRE(numMoved <= (sizeof(qreal) == sizeof(float) ? 3 : 0));
    });
}

TEST_CASE("a plan shows the layout on the GPUs that the settings describe", "[parts]") {
    const ScopedSettings machine(
        SettingValues{{"QUEST_LIVE_QUBITS", "off"}, {"QUEST_GPU_MEMORY", "2KiB"}, {"QUEST_GPUS", "0,1,2"}});
    const OwnedCircuit circuit(ring());
    const Options options;
    setCircuitGpuAccel(options, 1);
    const CircuitResult plan = planCircuit(circuit, options, 1);
    CHECK(plan.numGpus == 3);
    CHECK(plan.numBytesOnGpus == 3 * 2048);
    CHECK(plan.numBytesOnHost == (sizeof(qcomp) << numQubits) - (3 * 2048));
    CHECK(plan.numBytesSent >= 2 * plan.numBytesOnHost);
    CHECK(planCircuit(circuit, options, 2).numGpus == 0);
}

TEST_CASE("a register in parts reports its layout, and has no address to share", "[parts]") {
    forEachSplitDeployment([](const Deployment& deployment) {
        const oracle::State state = Random(1).validState(7, false);
        const Owned qureg = quregHolding(state, deployment);
        CHECK_THAT(outputOf([&] { reportQuregParams(qureg); }), Contains("in parts") && Contains("onHost"));
        CHECK_THAT(REQUIRE_REFUSED(getQuregStorage, qureg), Contains("split into parts"));
        CHECK(getQuregNumRealBits(qureg) == (deployment.isSingle ? 32 : 8 * static_cast<int>(sizeof(qreal))));
        requireState(qureg, state);
    });
}

TEST_CASE("a state that fits nowhere is refused, with the largest that does", "[parts]") {
    forEachSplitDeployment([](const Deployment& deployment) {
        const ScopedSettings cap(SettingValues{{"QUEST_GPU_MEMORY", "1GiB"}});
        CHECK_THAT(REQUIRE_REFUSED(createCustomQureg, 50, 0, 0, deployment.isGpu ? 1 : 0, 0),
                   Contains("50 qubits") && Contains("on the host") && Contains("The largest that fits has"));
    });
}

TEST_CASE("a register is not split if the program names gpuAmps, or the settings forbid it", "[parts][gpu]") {
    if (getQuESTEnv().numNodes > 1) return;
    const ScopedSettings cap(SettingValues{{"QUEST_GPU_MEMORY", "4KiB"}, {"QUEST_MIN_QUBITS_FOR_GPU", "1"}});
    const Owned automatic(createQureg(numQubits));
    CHECK(automatic.isGpuAccelerated == 0);
    CHECK(automatic.gpuAmps == nullptr);
    CHECK_THAT(REQUIRE_REFUSED(createCustomQureg, numQubits, 0, 0, 1, 0), Contains("names gpuAmps"));
    {
        const ScopedSettings forced(SettingValues{{"QUEST_SPLIT", "on"}});
        const Owned split(createQureg(numQubits));
        CHECK(split.isGpuAccelerated == 1);
        CHECK(split.gpuAmps == nullptr);
    }
    const ScopedSettings forbidden(SettingValues{{"QUEST_SPLIT", "off"}});
    CHECK_THAT(REQUIRE_REFUSED(createCustomQureg, numQubits, 0, 0, 1, 0), Contains("QUEST_SPLIT is off"));
}

}  // namespace quest::test
