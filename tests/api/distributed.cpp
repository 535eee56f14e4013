// The catalogue against the oracle, on registers that are divided among ranks. CTest runs these under a launcher.
#include <catch2/catch.hpp>

#include "api/catalogue/arguments.hpp"
#include "api/catalogue/steps.hpp"
#include "core/backend/ranks.hpp"
#include "support/refusals.hpp"

namespace quest::test {

namespace {

/// Whether the contract allows the call on shares of this size.
bool isLegal(const Step& step, const oracle::State& state) {
    const Function& function = *step.function;
    const auto numTargets = static_cast<int>(step.inputs.targets.size());
    const int numLocalBits = state.numQubits * (state.isDensityMatrix ? 2 : 1) - ranks::numBits();
    const std::string_view name = function.name;
    if (function.has(takes::channel)) return 2 * numTargets <= numLocalBits;
    if (function.has(takes::smallDense | takes::heapDense) || name.ends_with("SqrtSwap"))
        return numTargets <= numLocalBits;
    if (name.ends_with("PartialTrace")) return state.numQubits - numTargets >= ranks::numBits();
    return !name.ends_with("ReducedDensityMatrix") || numTargets >= ranks::numBits();
}

/// On an eager host register, each rank's raw share must be current and in order too.
void check(const Circuit& circuit, Qureg qureg, const Deployment& deployment, const Deployment& operands) {
    circuit.check(qureg, operands);
    if (!deployment.isEager || deployment.isGpu || deployment.isSingle) return;
    const auto first = circuit.last.amps.begin() + qureg.rank * qureg.numAmpsPerNode;
    requireClose(toOracle(qureg.cpuAmps, qureg.numAmpsPerNode), oracle::Vector(first, first + qureg.numAmpsPerNode));
}

void checkEverywhere(const std::vector<Circuit>& circuits) {
    REQUIRE(ranks::count() > 1);
    for (const Deployment& deployment : distributedDeployments())
        deployment.use([&] {
            const Owned qureg(deployment.create(circuits.at(0).first.numQubits, circuits[0].first.isDensityMatrix));
            REQUIRE(qureg.numNodes == ranks::count());
            for (const Circuit& circuit : circuits) check(circuit, qureg, deployment, deployment);
        });
}

void checkEachFunction(int numQubits, bool isDensityMatrix) {
    Random random(numQubits);
    std::vector<Circuit> calls;
    for (const Function& function : catalogue()) {
        // A form that takes vectors only forwards to its twin.
        if (function.has(takes::vectors) || !fits(function, numQubits, isDensityMatrix)) continue;
        for (int attempt = 0; attempt < 10; attempt++) {
            Circuit call = drawCall(function, numQubits, isDensityMatrix, random);
            if (!isLegal(call.steps[0], call.first)) continue;
            calls.push_back(std::move(call));
            break;
        }
    }
    checkEverywhere(calls);
}

Circuit drawLegalCircuit(Style style, int numQubits, bool isDensityMatrix, Random& random) {
    Circuit circuit = drawCircuit(style, numQubits, isDensityMatrix, 0, random);
    while (circuit.steps.size() < 60) {
        oracle::State after = circuit.last;
        Step step = drawStep(style, after, random);
        if (!isLegal(step, after)) continue;
        circuit.steps.push_back(std::move(step));
        circuit.last = std::move(after);
    }
    return circuit;
}

void checkRandomCircuits(int numQubits, bool isDensityMatrix) {
    Random random(numQubits);
    std::vector<Circuit> circuits;
    for (const Style style : {Style::unbroken, Style::physical, Style::unphysical})
        circuits.push_back(drawLegalCircuit(style, numQubits, isDensityMatrix, random));
    checkEverywhere(circuits);
}

}  // namespace

TEST_CASE("each function acts on a distributed state vector as the oracle does", "[.ranks]") {
    checkEachFunction(ranks::numBits() + GENERATE(0, 5), false);
}

TEST_CASE("each function acts on a distributed density matrix as the oracle does", "[.ranks]") {
    checkEachFunction(GENERATE_COPY(ranks::numBits(), 4), true);
}

TEST_CASE("random circuits on distributed state vectors match the oracle", "[.ranks]") {
    checkRandomCircuits(ranks::numBits() + GENERATE(0, 1, 2, 4, 8), false);
}

TEST_CASE("random circuits on distributed density matrices match the oracle", "[.ranks]") {
    checkRandomCircuits(ranks::numBits() + GENERATE(0, 2), true);
}

TEST_CASE("operands may be as wide as a rank's share, and strings wider", "[.ranks]") {
    const int numQubits = ranks::numBits() + 6;
    Random random(1);
    std::vector<Circuit> calls;
    const auto add = [&](const char* name, int numTargets) {
        for (int k = 0; k < 3; k++)
            calls.push_back(drawCall(functionNamed(name), numQubits, false, random, {numTargets, {}}));
    };
    add("applyMultiStateControlledCompMatr", 5);
    add("applyCompMatr", 6);
    add("applyMultiStateControlledDiagMatr", 5);
    for (const char* name : {"applyPauliGadget", "calcExpecNonHermitianPauliStrSum"}) {
        // Random strings have too many Zs to outgrow a share.
        Circuit call = drawCall(functionNamed(name), numQubits, false, random, {numQubits, {}});
        Inputs inputs = call.steps[0].inputs;
        inputs.string.resize(numQubits);
        for (int& pauli : inputs.string) pauli = random.integer(1, 2);
        if (!inputs.sum.empty()) inputs.sum[0].string = inputs.string;
        call.last = call.first;
        call.steps = {Step(functionNamed(name), inputs, call.last)};
        calls.push_back(call);
    }
    checkEverywhere(calls);
}

TEST_CASE("only one of two operands need be distributed, where the contract allows it", "[.ranks]") {
    const bool isDensityMatrix = GENERATE(false, true);
    const Deployment replicated;
    const Deployment distributed{.isDistributed = true};
    Random random(2);
    for (const Function& function : catalogue()) {
        if (!function.has(takes::fullState | takes::otherInput) || !function.accepts(isDensityMatrix)) continue;
        const Circuit call = drawCall(function, 4, isDensityMatrix, random);
        const Step& step = call.steps[0];
        const bool areAlike = function.has(takes::otherInput) && isDensityMatrix == step.inputs.other.isDensityMatrix;
        for (const bool isMainDistributed : {false, true}) {
            const Deployment& operands = isMainDistributed ? replicated : distributed;
            const Owned qureg = quregHolding(call.first, isMainDistributed ? distributed : replicated);
            const bool isAllowed =
                areAlike ? function.has(does::read)
                         : isMainDistributed || (function.has(does::read) && function.has(takes::fullState));
            if (isAllowed) {
                call.check(qureg, operands);
            } else {
                Arguments arguments(function, step.inputs, qureg, operands);
                requireRefusal(function.name, [&] { function.call(arguments); });
            }
        }
    }
}

}  // namespace quest::test
