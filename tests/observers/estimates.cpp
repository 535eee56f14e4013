// Work estimates, against counts made one amplitude at a time.
#include <set>

#include "core/backend/store.hpp"
#include "observers/common.hpp"

namespace quest::test {

namespace {

bool touches(const Operation& operation, Mask index) {
    const bool isFixedBySwap =
        operation.kind == Operation::Kind::swap && countBits(index & operation.targets.mask()) != 1;
    return operation.controls.admit(index) && !isFixedBySwap;
}

}  // namespace

TEST_CASE("an operation's bytes are those of the sectors that it touches") {
    constexpr int numBits = 5;
    for (const Precision precision : {Precision::fp32, Precision::fp64}) {
        for (Mask controls = 0; controls < bit(numBits); controls++) {
            const Mask free = lowBits(numBits) & ~controls;
            if (countBits(free) < 2) continue;
            const int low = lowestBit(free);
            const Controls given{controls, controls & 0b10110};
            for (const Operation& operation :
                 {Operation::dense({low}, {0, 1, 1, 0}, given), Operation::swap(highestBit(free), low, given),
                  Operation::swap(low, lowestBit(free & (free - 1)), given)}) {
                std::set<Mask> sectors;
                for (Mask index = 0; index < bit(numBits); index++)
                    if (touches(operation, index)) sectors.insert(index * bytesPerAmplitude(precision) / 32);
                CAPTURE(precision, controls, operation.kind, operation.targets.mask());
                REQUIRE(workOf(operation, {numBits, precision}).bytesModified == 32 * std::ssize(sectors));
            }
        }
    }
}

TEST_CASE("a probability reads whole sectors") {
    for (const Deployment& deployment : plainDeployments()) {
        const Owned qureg(deployment.create(12));
        const auto bytesRead = [&](int qubit) {
            return launchesOf([&] { calcProbOfQubitOutcome(qureg, qubit, 1); }).at(0).work.bytesRead;
        };
        const Index whole = sizeof(qcomp) << 12;
        REQUIRE(bytesRead(5) == whole / 2);
        REQUIRE(bytesRead(0) == (sizeof(qcomp) < 32 ? whole : whole / 2));
    }
}

TEST_CASE("passes count each of the user's gates once, however they were merged or split") {
    forEachDeploymentAndKind([](const Deployment& deployment, bool isDensityMatrix) {
        const Owned qureg(deployment.create(6, isDensityMatrix));
        Index numGates = 0;
        const auto circuit = [&] {
            for (int q = 0; q < 4; q++) {
                applyHadamard(qureg, q);
                applyT(qureg, q);
                applyControlledPauliX(qureg, q, q + 1);
                applyRotateY(qureg, q + 1, 1);
                applyControlledRotateX(qureg, q + 1, q, 1);
                applyControlledSwap(qureg, q, q + 1, q + 2);
                applyPauliStr(qureg, getPauliStr("XYZ", {q, q + 1, q + 2}));
            }
            syncQuESTEnv();
        };
        for (const Launch& launch : launchesOf(circuit)) numGates += launch.work.numGates;
        REQUIRE(numGates == 28);
    });
}

TEST_CASE("a kernel's attributes are fixed ones and the last profile's means") {
    const Owned qureg(Deployment().create(8));
    const ScopedSettings eager(SettingValues{{"execution", "eager"}});
    startQuESTProfile();
    applyHadamard(qureg, 0);
    applyControlledHadamard(qureg, 7, 0);
    stopQuESTProfile();

    const auto attribute = [](const char* name) {
        return std::stod(getQuESTKernelAttribute("quest::denseGate", name));
    };
    const double modified = 192.0 * sizeof(qcomp);
    for (const char* name : {"BytesRead/Rep", "BytesWritten/Rep", "BytesModifyWritten/Rep", "BytesTouched/Rep"})
        CHECK(attribute(name) == modified);
    CHECK(attribute("BytesMoved/Rep") == 2 * modified);
    CHECK(attribute("Flops/Rep") == 14 * 192);
    CHECK(attribute("ProblemSize") == 256);
    CHECK(attribute("Iterations/Rep") == 96);
    CHECK(attribute("Reps") == 2);
    CHECK(getQuESTKernelAttribute("quest::sort", "Complexity") == std::string("NlogN"));
    CHECK(getQuESTKernelAttribute("quest::sort", "Flops/Rep") == nullptr);

    REQUIRE_REFUSED(getQuESTKernelAttribute, "sort", "Complexity");
    REQUIRE_REFUSED(getQuESTKernelAttribute, "quest::sort", "Speed");
    REQUIRE_REFUSED(getQuESTKernelHelp, nullptr);
    REQUIRE_REFUSED(getQuESTKernelName, getQuESTNumKernels());
    REQUIRE_REFUSED(getQuESTKernelAttributeName, -1);
    REQUIRE_REFUSED(getQuESTKernelAttributeName, getQuESTNumKernelAttributes());
    CHECK(getQuESTKernelAttributeName(getQuESTNumKernelAttributes() - 1) != nullptr);
}

}  // namespace quest::test
