// What a long circuit must not wear away: accuracy and memory.
#include "api/common.hpp"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace quest::test {

namespace {

struct Gate {
    std::function<void(Qureg)> call;
    oracle::Operator model;
};

/// Of each kind that the queue or a kernel treats in its own way.
Gate randomGate(Random& random, int numQubits) {
    const oracle::Qubits q = random.qubits(3, numQubits);
    const auto angle = static_cast<qreal>(random.real(-oracle::pi, oracle::pi));
    const auto onFirst = [&](const oracle::Matrix& matrix) { return oracle::dense(matrix, {q[0]}); };
    const oracle::Operator flip = onFirst(oracle::matrices::pauli(1));
    switch (random.integer(0, 9)) {
        case 0:
            return {[=](Qureg qureg) { applyHadamard(qureg, q[0]); }, onFirst(oracle::matrices::hadamard())};
        case 1:
            return {[=](Qureg qureg) { applyRotateX(qureg, q[0], angle); },
                    onFirst(oracle::matrices::rotation(angle, 1, 0, 0))};
        case 2:
            return {[=](Qureg qureg) { applyControlledPauliX(qureg, q[1], q[0]); }, oracle::controlled(flip, {q[1]})};
        case 3:
            return {[=](Qureg qureg) { applyMultiControlledPauliX(qureg, {q[1], q[2]}, q[0]); },
                    oracle::controlled(flip, {q[1], q[2]})};
        case 4:
            return {[=](Qureg qureg) { applyTwoQubitPhaseShift(qureg, q[0], q[1], angle); },
                    oracle::controlled(onFirst(oracle::matrices::phase(angle)), {q[1]})};
        case 5:
            return {[=](Qureg qureg) { applySwap(qureg, q[0], q[1]); },
                    oracle::dense(oracle::matrices::swap(), {q[0], q[1]})};
        case 6: {
            const oracle::PauliString string = random.pauliString(q);
            return {[=, str = toPauliStr(string)](Qureg qureg) { applyPauliGadget(qureg, str, angle); },
                    oracle::pauliExponential(string, -angle / 2)};
        }
        case 7: {
            const oracle::Matrix unitary = random.unitary(4);
            return {[=, matrix = getCompMatr2(toQcomps(unitary))](Qureg qureg) {
                        applyCompMatr2(qureg, q[0], q[1], matrix);
                    },
                    oracle::dense(unitary, {q[0], q[1]})};
        }
        default: {
            const oracle::Matrix unitary = random.unitary(2);
            return {[=, matrix = getCompMatr1(toQcomps(unitary))](Qureg qureg) { applyCompMatr1(qureg, q[0], matrix); },
                    onFirst(unitary)};
        }
    }
}

}  // namespace

TEST_CASE("ten thousand random gates leave the state within 1e-12 of the oracle", "[long-runs]") {
    // The least on which the CPU compiles a pass, whatever the tile.
    constexpr int numQubits = 10;
    Random random(61);
    const oracle::State before = random.validState(numQubits, false);
    oracle::Vector expected = before.amps;
    std::vector<Gate> gates;
    while (gates.size() < 10'000) expected = gates.emplace_back(randomGate(random, numQubits)).model(expected);

    forEachDeployment([&](const Deployment& deployment) {
        const Owned qureg = quregHolding(before, deployment);
        for (const Gate& gate : gates) gate.call(qureg);
        // The length of the whole error, which is far more than any one amplitude's.
        const oracle::Real error = oracle::length(oracle::weightedSum(1, amplitudesOf(qureg), -1, expected));
        REQUIRE(error < (toleranceFor(qureg) == singleTolerance ? 1e-4L : 1e-12L));
    });
}

#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 33
TEST_CASE("memory stays bounded however many gates are queued", "[long-runs]") {
    const auto heapBytes = [] {
        const auto heap = mallinfo2();
        return heap.uordblks + heap.hblkhd;
    };
    const ScopedSettings settings(SettingValues{{"QUEST_EXECUTION", "deferred"}, {"QUEST_QUEUE_BYTES", "64KiB"}});
    for (const Deployment& deployment : plainDeployments()) {
        deployment.use([&] {
            constexpr int numQubits = 10;
            const Owned qureg(deployment.create(numQubits));
            // Toffoli gates never merge, so without a bound these would hold megabytes.
            const auto mostBytesDuring = [&](int numGates) {
                std::size_t most = 0;
                for (int k = 0; k < numGates; k++) {
                    applyMultiControlledPauliX(qureg, {k % numQubits, (k + 3) % numQubits}, (k + 4) % numQubits);
                    if (k % 1000 == 0) most = std::max(most, heapBytes());
                }
                return most;
            };
            initPlusState(qureg);
            const std::size_t early = mostBytesDuring(5'000);
            REQUIRE(mostBytesDuring(50'000) < early + (512 << 10));
        });
    }
}
#endif

}  // namespace quest::test
