// Each function of the catalogue refuses each fault that its traits allow, and changes nothing.
#include <catch2/catch.hpp>
#include <climits>
#include <cmath>

#include "api/catalogue/arguments.hpp"
#include "api/catalogue/steps.hpp"
#include "api/garbage.hpp"
#include "support/refusals.hpp"

namespace quest::test {

namespace {

using namespace takes;

constexpr int numQubits = 5;
constexpr qindex numRows = 1 << numQubits;

// Circumstances that a fault can ask for, as if they were traits of the function.
constexpr Traits always = trait(61), gpuEnvironment = trait(62), gpuRegister = trait(63);

constexpr Traits others = otherInput | otherOutput;
constexpr Traits gpuMatrix = heapDense | heapDiagonal;

/// Applies to the functions that have any of `any`, all of `all` and none of `none`.
struct Fault {
    const char* description;
    void (*spoil)(Arguments&);
    Traits any, all = 0, none = 0;
};

#define FAULT(...) #__VA_ARGS__, [](Arguments& a) { __VA_ARGS__; }

/// Spoils the copy `m` of whichever heap matrix the function takes.
#define MATRIX_FAULT(...) #__VA_ARGS__, [](Arguments& a) { withHeapMatrix(a, [](auto& m) { __VA_ARGS__; }); }

template <typename Body>
void withHeapMatrix(Arguments& a, const Body& body) {
    if ((a.traits & heapDense) != 0) body(a.compMatr);
    if ((a.traits & heapDiagonal) != 0) body(a.diagMatr);
    if ((a.traits & fullState) != 0) body(a.fullMatr);
}

void setElement(CompMatr matrix, qcomp value) {
    matrix.cpuElems[1][1] = value;
    syncCompMatr(matrix);
}

void setElement(DiagMatr matrix, qcomp value) {
    matrix.cpuElems[1] = value;
    syncDiagMatr(matrix);
}

void setElement(FullStateDiagMatr matrix, qcomp value) { setFullStateDiagMatr(matrix, 1, {value}); }

void setSmallElements(Arguments& a, qcomp value) {
    a.compMatr1.elems[1][1] = a.compMatr2.elems[3][2] = a.diagMatr1.elems[1] = a.diagMatr2.elems[3] = value;
}

/// The flag gets its value back before the operand is destroyed.
void forceFlag(Arguments& a, int* flag, int value) {
    if (flag == nullptr) return;
    a.cleanUps.insert(a.cleanUps.begin(), [flag, earlier = *flag] { *flag = earlier; });
    *flag = value;
}

void flip(qcomp*& pointer) {
    static qcomp somewhere;
    pointer = pointer == nullptr ? &somewhere : nullptr;
}

void putX(PauliStr& string, int qubit) {
    (qubit < 32 ? string.lowPaulis : string.highPaulis) |= 1ULL << (2 * (qubit % 32));
}

PauliStr& lastString(PauliStrSum sum) { return sum.strings[sum.numTerms - 1]; }

Qureg destroyedLike(Qureg qureg) {
    const Qureg copy = createCloneQureg(qureg);
    destroyQureg(copy);
    return copy;
}

void replaceOther(Arguments& a, int extraQubits, bool isDensityMatrix) {
    const Deployment like{.isGpu = a.other.isGpuAccelerated != 0, .isSingle = a.other.cpuAmps == nullptr};
    a.other = like.create(a.other.numQubits + extraQubits, isDensityMatrix);
    a.cleanUps.emplace_back([made = a.other] { destroyQureg(made); });
}

void resizeFullState(Arguments& a, int size) {
    a.fullMatr = createFullStateDiagMatr(size);
    setFullStateDiagMatr(a.fullMatr, 0, std::vector<qcomp>(a.fullMatr.numElems, 1));
    a.cleanUps.emplace_back([made = a.fullMatr] { destroyFullStateDiagMatr(made); });
}

constexpr Fault registerFaults[] = {
    {FAULT(a.qureg.numQubits = 0), always},
    {FAULT(a.qureg.numQubits += 1), always},
    {FAULT(a.qureg.isDensityMatrix = 2), always},
    {FAULT(a.qureg.numAmps -= 1), always},
    {FAULT(a.qureg = garbage<Qureg>()), always},
    {FAULT(a.qureg = garbage<Qureg>(1)), always},
    {FAULT(a.qureg = destroyedLike(a.qureg)), always},
    {FAULT(a.qureg = Qureg{}; a.targets.isNull = a.controls.isNull = a.outcomes.isNull = true), always},

    {FAULT(a.other.numQubits = -1), others},
    {FAULT(a.other = garbage<Qureg>(1)), others},
    {FAULT(a.destroyOperands()), others | heapMatrix | channel, 0, pauliSum},
    {FAULT(replaceOther(a, 1, a.other.isDensityMatrix != 0)), others},
    {FAULT(replaceOther(a, 0, a.other.isDensityMatrix == 0)), otherAlike | otherOutput, 0, does::read | probability},
    {FAULT(replaceOther(a, 0, false)), otherOutput},
    {FAULT(a.other = a.qureg), otherAlike, pauliSum},

    {FAULT(a.index = -1), index | range | block},
    {FAULT(a.index = numRows), index | block},
    {FAULT(a.index = qindex{1} << 32), index | range | block},
    {FAULT(a.column = -1), index | block, needs::density},
    {FAULT(a.column = numRows), index | block, needs::density},
    {FAULT(a.index = a.qureg.numAmps - a.numAmps + 1), range},
    {FAULT(a.index = a.qureg.numAmps; a.numAmps = 0; a.amps.clear()), range},
    {FAULT(a.numAmps = -1), range, 0, vectors},
    {FAULT(a.index = 1; a.numAmps = LLONG_MAX), range, 0, vectors},
    {FAULT(a.index = numRows - a.numRows + 1), block},
    {FAULT(a.column = numRows - a.numColumns + 1), block},
    {FAULT(a.numRows = 0; a.rows.clear()), block},
    {FAULT(a.numColumns = 0; a.rows.assign(1, {})), block},
    {FAULT(a.index = 1; a.numRows = LLONG_MAX), block, 0, vectors},
    {FAULT(a.numColumns = -1), block, 0, vectors},
    {FAULT(a.index = a.column = 0; a.rows.assign(2, {0}); a.rows[1].resize(2)), block, vectors},
};

constexpr Fault qubitFaults[] = {
    {FAULT(a.targets[0] = -1), targets},
    {FAULT(a.targets.values.back() = numQubits), targets},
    {FAULT(a.targets[0] = 64), targets},
    {FAULT(a.targets[1] = a.targets[0]), twoTargets | targetList},
    {FAULT(a.targets = a.outcomes = List()), targetList},
    {FAULT(a.targets.count = -1), targetList, 0, vectors},
    {FAULT(a.targets.count = INT_MAX), targetList, 0, vectors},
    {FAULT(a.targets.isNull = true), targetList, 0, vectors},
    {FAULT(a.targets = List({a.targets[0]})), heapDense | heapDiagonal | channel},
    {FAULT(a.targets = List(oracle::firstQubits(numQubits))), needs::spareQubit},

    {FAULT(a.controls[0] = -1), controls},
    {FAULT(a.controls.values.back() = numQubits), controls},
    {FAULT(a.controls[1] = a.controls[0]), controlList},
    {FAULT(a.controls.values.back() = a.targets.values.back()), controls, 0, pauliStr | pauliSum},
    {FAULT(putX(a.str, a.controls.values.back())), controls, pauliStr},
    {FAULT(putX(lastString(a.sum), a.controls.values.back())), controls, pauliSum},
    {FAULT(a.controls.count = -1), controlList, 0, vectors},
    {FAULT(a.controls.count = INT_MAX), controlList, 0, vectors},
    {FAULT(a.controls.isNull = true), controlList, 0, vectors},

    {FAULT(a.states[0] = -1), controlStates},
    {FAULT(a.states[1] = 2), controlStates},
    {FAULT(a.states.values.pop_back()), controlStates, vectors},
    {FAULT(a.states.values.clear()), controlStates, vectors},
    {FAULT(a.outcomes[0] = -1), outcomes},
    {FAULT(a.outcomes.values.back() = 2), outcomes},
    {FAULT(a.outcomes.values.push_back(0)), outcomes, vectors},
};

constexpr Fault matrixFaults[] = {
    {FAULT(a.compMatr1.numQubits = a.diagMatr1.numQubits = 2; a.compMatr2.numQubits = a.diagMatr2.numQubits = 1),
     smallMatrix},
    {FAULT(a.compMatr1.numRows = a.compMatr2.numRows = a.diagMatr1.numElems = a.diagMatr2.numElems = 3), smallMatrix},
    {FAULT(setSmallElements(a, 2)), smallMatrix, needs::unitary},
    {FAULT(setSmallElements(a, NAN)), smallMatrix, needs::unitary},

    {MATRIX_FAULT(m.numQubits = 0), heapMatrix},
    {FAULT(a.compMatr.numRows = a.diagMatr.numElems = a.fullMatr.numElems = 3), heapMatrix},
    {MATRIX_FAULT(m.cpuElems = nullptr), heapMatrix},
    {MATRIX_FAULT(m.isApproxUnitary = nullptr), heapMatrix},
    {MATRIX_FAULT(m.wasGpuSynced = nullptr), heapMatrix},
    {MATRIX_FAULT(m = garbage<std::decay_t<decltype(m)>>(1)), heapMatrix},
    {FAULT(withHeapMatrix(a, [&](auto& m) { forceFlag(a, m.isApproxHermitian, 2); })), heapMatrix},
    {FAULT(flip(a.compMatr.gpuElemsFlat); flip(a.diagMatr.gpuElems); flip(a.fullMatr.gpuElems)), heapMatrix},
    {MATRIX_FAULT(*m.wasGpuSynced = 0), gpuMatrix, gpuEnvironment},
    {MATRIX_FAULT(*m.wasGpuSynced = 0), fullState, gpuRegister, does::read},
    {MATRIX_FAULT(*m.wasGpuSynced = 0), fullState, gpuRegister | needs::hermitian},
    {FAULT(resizeFullState(a, numQubits - 1)), fullState},
    {FAULT(resizeFullState(a, numQubits + 1)), fullState},
    {MATRIX_FAULT(setElement(m, 2)), heapMatrix, needs::unitary},
    {MATRIX_FAULT(setElement(m, NAN)), heapMatrix, needs::unitary},
    {MATRIX_FAULT(*m.isApproxUnitary = 0), heapMatrix, needs::unitary},
    {MATRIX_FAULT(setElement(m, {1, 1})), heapMatrix, needs::hermitian},
    {MATRIX_FAULT(*m.isApproxHermitian = 0), heapMatrix, needs::hermitian},

    {FAULT(a.exponent = {1, 0.5}), exponent, needs::unitary},
    {FAULT(a.exponent = -1; forceFlag(a, a.diagMatr.isApproxNonZero, 0); forceFlag(a, a.fullMatr.isApproxNonZero, 0)),
     exponent, needs::unitary},
    {FAULT(a.exponent = -1; withHeapMatrix(a, [](auto& m) { setElement(m, 0); })), does::unphysical | needs::hermitian,
     exponent},
    {FAULT(a.exponent = 0.5; setElement(a.fullMatr, -1)), exponent, needs::hermitian},

    {FAULT(a.krausMap.numQubits = a.superOp.numQubits = 0), channel},
    {FAULT(a.krausMap.numRows = a.superOp.numRows = 3), channel},
    {FAULT(a.krausMap.matrices = nullptr; a.superOp.cpuElems = nullptr), channel},
    {FAULT(a.krausMap.isApproxCPTP = a.superOp.wasGpuSynced = nullptr), channel},
    {FAULT(forceFlag(a, a.krausMap.isApproxCPTP, 2); forceFlag(a, a.superOp.wasGpuSynced, 2)), channel},
    {FAULT(a.krausMap = garbage<KrausMap>(1); a.superOp = garbage<SuperOp>(1)), channel},
    {FAULT(forceFlag(a, a.krausMap.superop.wasGpuSynced, 0); forceFlag(a, a.superOp.wasGpuSynced, 0)), channel,
     gpuEnvironment},
    {FAULT(a.krausMap.numMatrices = 0), krausMap},
    {FAULT(a.krausMap.superop.numQubits += 1), krausMap},
    {FAULT(*a.krausMap.isApproxCPTP = 0), krausMap},
    {FAULT(a.krausMap.matrices[0][0][0] = 2; syncKrausMap(a.krausMap)), krausMap},
};

constexpr Fault pauliAndScalarFaults[] = {
    {FAULT(putX(a.str, numQubits)), pauliStr},
    {FAULT(putX(a.str, 63)), pauliStr},
    {FAULT(putX(lastString(a.sum), numQubits)), pauliSum},
    {FAULT(putX(lastString(a.sum), 32)), pauliSum},
    {FAULT(a.sum.numTerms = 0), pauliSum},
    {FAULT(a.sum.strings = nullptr), pauliSum},
    {FAULT(a.sum.coeffs = nullptr), pauliSum},
    {FAULT(a.sum.isApproxHermitian = nullptr), pauliSum},
    {FAULT(a.sum = garbage<PauliStrSum>()), pauliSum},
    {FAULT(forceFlag(a, a.sum.isApproxHermitian, 2)), pauliSum},
    {FAULT(a.sum.coeffs[0].imag(0.5)), pauliSum, needs::hermitian},
    {FAULT(*a.sum.isApproxHermitian = 0), pauliSum, needs::hermitian},

    {FAULT(a.order = 0), trotterSteps},
    {FAULT(a.order = 3), trotterSteps},
    {FAULT(a.order = -2), trotterSteps},
    {FAULT(a.repetitions = 0), trotterSteps},
    {FAULT(a.repetitions = -1; a.angle = 0), trotterSteps},
    {FAULT(a.numJumps = -1), jumps},
    {FAULT(a.rates.back() = -0.5), jumps},
    {FAULT(a.jumps.back().numTerms = 0), jumps},
    {FAULT(putX(lastString(a.jumps.back()), numQubits)), jumps},

    {FAULT(a.angle = NAN), angle},
    {FAULT(a.angle = -INFINITY), angle},
    {FAULT(a.axis.assign(3, 0)), axis},
    {FAULT(a.axis[1] = NAN), axis},
    {FAULT(a.probability = -0.125), probability},
    {FAULT(a.probability = 1.125), probability},
    {FAULT(a.probability = NAN), probability},
};

void checkFaults(const Step& step, Qureg qureg, const Deployment& deployment) {
    const Function& function = *step.function;
    const Traits traits = function.traits | always | (deployment.isGpu ? gpuRegister : 0) |
                          (getQuESTEnv().isGpuAccelerated ? gpuEnvironment : 0);

    using Faults = std::span<const Fault>;
    for (const Faults faults :
         {Faults(registerFaults), Faults(qubitFaults), Faults(matrixFaults), Faults(pauliAndScalarFaults)}) {
        for (const Fault& fault : faults) {
            if ((traits & fault.any) == 0 || (traits & fault.all) != fault.all || (traits & fault.none) != 0) continue;
            Arguments arguments(function, step.inputs, qureg, deployment);
            fault.spoil(arguments);
            requireRefusal(function.name, [&] { function.call(arguments); }, fault.description);
        }
    }
}

void checkRefusals(const Function& function, bool isDensityMatrix, const Deployment& deployment, Random& random) {
    // A function that overwrites is drawn with an undefined state, in which no change would show.
    Circuit call = drawCall(function, numQubits, isDensityMatrix, random, {2, 2});
    if (function.has(does::overwrite)) call.first = random.arbitraryState(numQubits, isDensityMatrix);
    INFO(call.steps[0].description());

    const Owned qureg(deployment.create(numQubits, isDensityMatrix));
    loadOutOfOrder(qureg, call.first, 1, 4);
    checkFaults(call.steps[0], qureg, deployment);
    requireState(qureg, call.first);

    // The same call without a fault is accepted, so it was the faults that were refused.
    call.check(qureg, deployment);
}

void checkWrongKind(const Function& function, bool isDensityMatrix, const Deployment& deployment, Random& random) {
    const oracle::State state = random.validState(numQubits, isDensityMatrix);
    const Owned qureg = quregHolding(state, deployment);
    Inputs inputs = drawInputs(function, numQubits, isDensityMatrix, random, {2, 2});
    inputs.index = 0;
    if (function.has(range)) inputs.elements.resize(1);

    Arguments arguments(function, inputs, qureg, deployment);
    requireRefusal(function.name, [&] { function.call(arguments); }, "the wrong kind of register");
    requireState(qureg, state);
}

}  // namespace

TEST_CASE("each function refuses each fault under its own name, and changes nothing", "[refusals]") {
    const bool isDensityMatrix = GENERATE(false, true);
    Random random(isDensityMatrix ? 1 : 2);
    std::size_t turn = isDensityMatrix ? deployments().size() / 2 : 0;

    for (const Function& function : catalogue()) {
        const Deployment& deployment = deployments()[turn++ % deployments().size()];
        const auto check = function.accepts(isDensityMatrix) ? checkRefusals : checkWrongKind;
        deployment.use([&] { check(function, isDensityMatrix, deployment, random); });
    }
}

}  // namespace quest::test
