// Each function of the catalogue, alone, against the oracle.
#include <catch2/catch.hpp>

#include "api/catalogue/arguments.hpp"
#include "api/catalogue/steps.hpp"
#include "support/refusals.hpp"

namespace quest::test {

namespace {

void checkEverywhere(const std::vector<Circuit>& calls) {
    REQUIRE_FALSE(calls.empty());
    forEachDeployment([&](const Deployment& deployment) {
        const Owned qureg(deployment.create(calls[0].first.numQubits, calls[0].first.isDensityMatrix));
        for (const Circuit& call : calls) call.check(qureg, deployment);
    });
}

void checkEachFunction(int numQubits, bool isDensityMatrix) {
    Random random(numQubits);
    std::vector<Circuit> calls;
    for (const Function& function : catalogue())
        if (fits(function, numQubits, isDensityMatrix))
            calls.push_back(drawCall(function, numQubits, isDensityMatrix, random));
    checkEverywhere(calls);
}

bool mayDifferInDevice(const Circuit& call) {
    const Function& function = *call.steps[0].function;
    const bool isDensityMatrix = call.first.isDensityMatrix;
    return function.has(takes::fullState) || isDensityMatrix != call.steps[0].inputs.other.isDensityMatrix ||
           (isDensityMatrix && function.has(does::crossDevices));
}

void checkMixed(const Circuit& call, const Deployment& main, const Deployment& operands) {
    INFO("a register on the " << main.name() << " and its operands on the " << operands.name());
    const Owned qureg = quregHolding(call.first, main);
    const Step& step = call.steps[0];
    if (main.isGpu == operands.isGpu || mayDifferInDevice(call)) {
        call.check(qureg, operands);
    } else {
        Arguments arguments(*step.function, step.inputs, qureg, operands);
        requireRefusal(step.function->name, [&] { step.function->call(arguments); });
    }
}

}  // namespace

TEST_CASE("each function acts on a state vector as the oracle does", "[functions]") {
    checkEachFunction(GENERATE(1, 3, 9), false);
}

TEST_CASE("each function acts on a density matrix as the oracle does", "[functions]") {
    checkEachFunction(GENERATE(1, 2, 5), true);
}

TEST_CASE("gates take every count of targets and controls", "[functions]") {
    const bool isDensityMatrix = GENERATE(false, true);
    const int numQubits = isDensityMatrix ? 4 : 7;
    Random random(1);
    std::vector<Circuit> calls;
    for (const std::string gate : {"CompMatr", "DiagMatr", "PauliStr", "PauliGadget", "MultiQubitNot"})
        for (int numTargets = 1; numTargets <= numQubits; ++numTargets)
            for (int numControls = 0; numTargets + numControls <= numQubits; ++numControls)
                calls.push_back(drawCall(functionNamed("applyMultiStateControlled" + gate), numQubits, isDensityMatrix,
                                         random, {numTargets, numControls}));
    checkEverywhere(calls);
}

TEST_CASE("operands may be wider than any tile", "[functions]") {
    const auto [name, numQubits, isDensityMatrix, numTargets] = GENERATE(table<const char*, int, bool, int>({
        {"leftapplyCompMatr", 11, false, 9},
        {"applyMultiStateControlledCompMatr", 14, false, 6},
        {"applyCompMatr", 6, true, 6},
        {"rightapplyCompMatr", 6, true, 5},
        {"mixKrausMap", 5, true, 4},
        {"mixSuperOp", 4, true, 4},
        {"applyControlledDiagMatr", 15, false, 14},
        {"applyPauliGadget", 15, false, 15},
        {"applyControlledMultiQubitNot", 15, false, 14},
        {"applyQuantumFourierTransform", 15, false, 14},
        {"calcExpecNonHermitianPauliStrSum", 15, false, 15},
        {"calcProbsOfAllMultiQubitOutcomes", 15, false, 14},
        {"calcPartialTrace", 7, true, 6},
    }));
    Random random(numTargets);
    checkEverywhere({drawCall(functionNamed(name), numQubits, isDensityMatrix, random, {numTargets, {}})});
}

TEST_CASE("operands may be deployed unlike the register where the contract allows it", "[functions]") {
    const bool isDensityMatrix = GENERATE(false, true);
    Random random(2);
    for (const Function& function : catalogue()) {
        if (!function.has(takes::fullState | takes::otherInput | takes::otherOutput)) continue;
        if (!function.accepts(isDensityMatrix)) continue;

        const Circuit call = drawCall(function, 4, isDensityMatrix, random);
        for (const Deployment& main : plainDeployments())
            for (const Deployment& operands : plainDeployments()) checkMixed(call, main, operands);
    }
}

TEST_CASE("null control states mean that every control is 1", "[functions]") {
    Random random(3);
    for (const Function& function : catalogue()) {
        if (!function.has(takes::controlStates) || function.has(takes::vectors)) continue;

        Circuit call = drawCall(function, 5, false, random, {2, 2});
        Inputs inputs = call.steps[0].inputs;
        inputs.states.clear();
        call.last = call.first;
        call.steps = {Step(function, inputs, call.last)};
        call.check(Owned(createQureg(5)), {});
    }
}

}  // namespace quest::test
