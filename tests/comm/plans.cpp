// The planner of exchanges, on models that need neither MPI nor memory.
#include <catch2/catch.hpp>

#include "core/operations/gates.hpp"
#include "core/state/register.hpp"
#include "quest/include/circuit.h"
#include "quest/include/distribution.h"
#include "support/child_process.hpp"
#include "support/refusals.hpp"

namespace quest::test {

namespace {

const ChildProgram exits("exits", [](const std::string& message) { exitQuESTWithError(message.c_str(), 3); });

/// `sent` is a fraction of the whole state.
struct Cost {
    Index numExchanges;
    double sent;
};

Cost costOf(int numQubits, int numRankBits, bool isRestored, const std::function<void(Register&)>& body) {
    Register model({.numQubits = numQubits, .precision = Precision::fp64, .numRankBits = numRankBits},
                   Register::Modelled{});
    body(model);
    isRestored ? model.ordered() : model.flushed();
    const Traffic traffic = model.traffic();
    return {traffic.numExchanges, std::ldexp(traffic.bytesSent, -numQubits - 4)};
}

}  // namespace

TEST_CASE("one exchange brings in all the rank bits, and they stay for later gates", "[plans]") {
    const auto [numQubits, numRankBits] = GENERATE(table<int, int>({{12, 3}, {45, 12}}));
    const auto layers = [numQubits = numQubits](Register& model) {
        for (int layer = 0; layer < 3; layer++)
            for (int qubit = 0; qubit < numQubits; qubit++)
                model.apply(gates::hadamard(qubit, Controls::allOnes(qubit > 0 ? 1 : 0)));
    };
    const Cost cost = costOf(numQubits, numRankBits, false, layers);
    REQUIRE(cost.numExchanges <= 3);
    const auto once = [numQubits = numQubits](Register& model) {
        for (int qubit = 0; qubit < numQubits; qubit++) model.apply(gates::hadamard(qubit));
    };
    REQUIRE(costOf(numQubits, numRankBits, false, once).numExchanges == 1);
    REQUIRE(costOf(numQubits, numRankBits, false, once).sent == 1 - std::ldexp(1.0, -numRankBits));
    REQUIRE(costOf(numQubits, numRankBits, true, once).numExchanges == 2);
}

TEST_CASE("a swap with a rank bit sends nothing until order is restored, and then half the state", "[plans]") {
    const auto swap = [](Register& model) { model.apply(Operation::swap(0, 39)); };
    REQUIRE(costOf(40, 6, false, swap).sent == 0);
    REQUIRE(costOf(40, 6, true, swap).sent == 0.5);
}

TEST_CASE("a circuit is planned for any power of two of ranks, however large its state", "[plans]") {
    const Circuit circuit = createInlineCircuit("qubit[45] q; U(1, 2, 3) q;");
    const CircuitOptions options = createCircuitOptions();
    setCircuitPrecision(options, 64);
    const CircuitResult plan = planCircuit(circuit, options, 4096);
    REQUIRE((plan.numNodes == 4096 && plan.numSimulatedQubits == 45 && plan.numPasses >= 2));
    // The second exchange puts the qubits back in order, for sampling.
    REQUIRE(plan.numExchanges == 2);
    REQUIRE(plan.numBytesSent == 2 * (0x1p49 - 0x1p37));
    for (const int numNodes : {0, 3, -4}) REQUIRE_REFUSED(planCircuit, circuit, options, numNodes);
    REQUIRE_REFUSED(setCircuitDistribution, options, 2);
    destroyCircuitOptions(options);
    destroyCircuit(circuit);
}

TEST_CASE("a process that no launcher started ends alone", "[plans]") {
    REQUIRE_FALSE(isQuESTUnderLauncher());
    const ChildResult child = exits.run("no more");
    REQUIRE((child.exitStatus == 3 && child.output == "no more\n"));
}

}  // namespace quest::test
