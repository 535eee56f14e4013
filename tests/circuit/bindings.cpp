// What bindings to other languages rely on: interruption, a register's memory, and the state of one shot.
#include "bindings.h"

#include <fmt/format.h>

#include "common.hpp"
#include "support/refusals.hpp"

namespace quest::test {

namespace {

constexpr int numQubits = 9;
int numPassesAllowed = 0;

std::string layers() {
    std::string body = fmt::format("qubit[{}] q;\n", numQubits);
    for (int k = 0; k < 120; k++) {
        const int first = k % numQubits;
        const int second = (first + 1 + (k % 7)) % numQubits;
        body += fmt::format("u({0}, 1, 2) q[{1}]; cx q[{1}], q[{2}]; h q[{2}]; swap q[{2}], q[{3}];\n", 0.1 * k, first,
                            second, (second + 1 + (k % 5)) % numQubits);
    }
    return qasm3(body);
}

struct InterruptsEveryThirdPass {
    InterruptsEveryThirdPass() {
        numPassesAllowed = 2;
        setQuESTInterruptHandler([] {
            numPassesAllowed = (numPassesAllowed + 2) % 3;
            return numPassesAllowed == 2;
        });
    }
    InterruptsEveryThirdPass(const InterruptsEveryThirdPass&) = delete;
    InterruptsEveryThirdPass& operator=(const InterruptsEveryThirdPass&) = delete;
    ~InterruptsEveryThirdPass() { setQuESTInterruptHandler(nullptr); }
};

int interruptionsUntilFinished(Qureg qureg) {
    const InterruptsEveryThirdPass handler;
    for (int count = 0;; count++) {
        try {
            getQuregStorage(qureg);
            return count;
        } catch (const Refusal&) {
            continue;
        }
    }
}

}  // namespace

TEST_CASE("an interrupted read loses no gate", "[bindings]") {
    const OwnedCircuit circuit(layers());
    const Owned reference(Deployment().create(numQubits));
    applyCircuit(reference, circuit);
    const ScopedSettings small({{"EXECUTION", "deferred"}, {"CPU_TILE_QUBITS", "5"}, {"GPU_TILE_QUBITS", "5"}});
    for (const Deployment& deployment : plainDeployments()) {
        const Owned qureg(deployment.create(numQubits));
        applyCircuit(qureg, circuit);
        REQUIRE(interruptionsUntilFinished(qureg) > 1);
        requireState(qureg, stateOf(reference));
    }
}

TEST_CASE("storage is the register's own memory, in order", "[bindings]") {
    const OwnedCircuit circuit(qasm3("qubit[6] q; x q[0]; swap q[0], q[4];"));
    forEachDeployment([&](const Deployment& deployment) {
        if (deployment.isInParts()) return;
        const Owned qureg(deployment.create(6));
        applyCircuit(qureg, circuit);
        const QuregStorage storage = getQuregStorage(qureg);
        REQUIRE((storage.gpuOrdinal >= 0) == deployment.isGpu);
        REQUIRE(storage.numRealBits == (deployment.isSingle ? 32 : 8 * static_cast<int>(sizeof(qreal))));
        if (!deployment.isSingle) REQUIRE(storage.amps == (deployment.isGpu ? qureg.gpuAmps : qureg.cpuAmps));
        if (deployment.isSingle && !deployment.isGpu) REQUIRE(static_cast<float*>(storage.amps)[2 * 16] == 1);

        applySwap(qureg, 4, 2);
        if (deployment.isSingle && !deployment.isGpu) REQUIRE(static_cast<float*>(storage.amps)[2 * 4] == 1);
        releaseQuregStorage(qureg);
        requireRefusal("releaseQuregStorage", [&] { releaseQuregStorage(qureg); });
    });
}

TEST_CASE("each gate of the table acts by its number as it does by its name", "[bindings]") {
    const std::array qubits{4, 0, 6, 2, 5};
    const std::array angles{0.3, -1.1, 2.6, 0.7};
    const std::array controls{3, 1};
    const std::array states{0, 1};
    const CircuitModifiers modifiers{controls.data(), states.data(), 2, {-0.5, 0}};
    forEachDeployment([&](const Deployment& deployment) {
        const Owned qureg(deployment.create(numQubits));
        const Owned reference(Deployment().create(numQubits));
        for (const Qureg& each : std::array<Qureg, 2>{qureg, reference}) initPlusState(each);
        std::string text = fmt::format("OPENQASM 3; qubit[{}] q;", numQubits);
        for (int index = 0; index < getQuESTNumGates(); index++) {
            const QuESTGateInfo gate = getQuESTGateInfo(index);
            // The table's U is OpenQASM 2's, which version 3 calls u.
            std::string call = fmt::format("{}(", gate.name == std::string("U") ? "u" : gate.name);
            for (int k = 0; k < gate.numAngles; k++) call += fmt::format("{}{}", k == 0 ? "" : ", ", angles.at(k));
            std::string operands;
            for (int k = 0; k < gate.numControls + gate.numTargets; k++)
                operands += fmt::format(", q[{}]", qubits.at(k));
            text += fmt::format("pow(1) @ {}) {};", call, operands.empty() ? "" : operands.substr(1));
            text += fmt::format("negctrl @ ctrl @ pow(-0.5) @ {}) q[3], q[1]{};", call, operands);
            applyQuESTGate(qureg, index, qubits.data(), angles.data(), nullptr);
            applyQuESTGate(qureg, index, qubits.data(), angles.data(), &modifiers);
        }
        applyCircuit(reference, OwnedCircuit(text));
        requireState(qureg, stateOf(reference));
    });
}

TEST_CASE("a gate that is given by its number is checked, and then changes nothing", "[bindings]") {
    const Owned qureg(createQureg(2));
    const auto refuses = [&](int gate, int qubit, double angle, const CircuitModifiers* modifiers) {
        const std::array angles{1.0, angle, angle};
        requireRefusal("applyQuESTGate", [&] { applyQuESTGate(qureg, gate, &qubit, angles.data(), modifiers); });
    };
    const int control = 0;
    const CircuitModifiers controlled{&control, nullptr, 1, {1, 0}};
    const CircuitModifiers raisedToExpression{nullptr, nullptr, 0, {1, 1}};
    refuses(getQuESTNumGates(), 0, 0, nullptr);
    refuses(0, 2, 0, nullptr);
    refuses(0, 0, 1e308, nullptr);
    refuses(0, 0, 0, &controlled);
    refuses(0, 0, 0, &raisedToExpression);
    requireRefusal("applyQuESTGate", [&] { applyQuESTGate(qureg, 0, &control, nullptr, nullptr); });
    REQUIRE(calcProbOfBasisState(qureg, 0) == 1);
}

TEST_CASE("sampling with a seed repeats", "[bindings]") {
    const Owned qureg(createQureg(3));
    initPlusState(qureg);
    const std::array qubits{0, 1, 2};
    const auto countsWith = [&](unsigned seed) {
        return takeHistogram(sampleQuregWithSeed(qureg, qubits.data(), 3, 20000, seed));
    };
    requireDistribution(countsWith(1), distributionOf(stateOf(qureg)));
    REQUIRE(countsWith(1) == countsWith(1));
    REQUIRE(countsWith(1) != countsWith(2));
}

TEST_CASE("a register is set to one noisy shot, whatever it held", "[bindings]") {
    const OwnedCircuit circuit(qasm3("qubit[3] q; h q[0];"));
    const Options options;
    setCircuitNoiseFromStr(options, R"({"version": 1, "noise": [{"type": "damping", "probability": 0.25}]})");
    forEachDeploymentAndKind([&](const Deployment& deployment, bool isDensityMatrix) {
        const Owned qureg(deployment.create(3, isDensityMatrix));
        initClassicalState(qureg, 6);
        setQuregToCircuit(qureg, circuit, options);
        const double excited = calcProbOfBasisState(qureg, 1);
        REQUIRE(calcProbOfBasisState(qureg, 0) + excited == Approx(1).margin(1e-5));
        // A trajectory has either decayed or been reweighted.
        REQUIRE(excited == Approx(isDensityMatrix ? 3.0 / 8 : (excited > 0.1 ? 3.0 / 7 : 0)).margin(1e-5));
    });
    const Owned small(createQureg(2));
    requireRefusal("setQuregToCircuit", [&] { setQuregToCircuit(small, circuit, options); });
}

}  // namespace quest::test
