// Operations without controlled forms, measurements, Trotter circuits and one-sided products.
#include "api/catalogue/arguments.hpp"
#include "api/catalogue/models.hpp"

#define BOTH_SIDES(G, traits, op, ...)                                                                   \
    {CALL(leftapply##G, a.qureg, __VA_ARGS__), (traits) | does::unphysical, model::onLeft<model::op>}, { \
        CALL(rightapply##G, a.qureg, __VA_ARGS__), (traits) | does::unphysical | needs::density,         \
            model::onRight<model::op>                                                                    \
    }

#define LIST_PRODUCTS(G, traits, op, ...)                                                  \
    BOTH_SIDES(G, (traits) | targetList, op, COUNTED(targets) __VA_OPT__(, ) __VA_ARGS__), \
        BOTH_SIDES(G, (traits) | targetVector, op, a.targets.values __VA_OPT__(, ) __VA_ARGS__)

// With `permuteTerms`, and without it as before QuEST 4.3.
#define TROTTER(G, traits, expected, ...)                                                                         \
    {CALL(applyTrotterized##G, a.qureg, __VA_ARGS__, a.order, a.repetitions, a.flag),                             \
     (traits) | trotterised | takes::flag | does::draw, expected},                                                \
    {                                                                                                             \
        CALL(applyTrotterized##G, a.qureg, __VA_ARGS__, a.order, a.repetitions), (traits) | trotterised, expected \
    }

namespace quest::test {

namespace {

using model::gate;
using needs::hermitian;
using takes::angle;
using takes::oneTarget;
using takes::outcomes;
using takes::targetList;
using takes::twoTargets;

constexpr Traits targetVector = targetList | takes::vectors;
constexpr Traits trotterised = takes::pauliSum | angle | takes::trotterSteps;
constexpr Traits sampled = does::measure | does::draw | needs::normalised;
constexpr Traits forced = does::measure | outcomes | needs::likelyOutcome;
constexpr Traits projecting = outcomes | does::unphysical;

qcomp complexAngle(const Arguments& a) { return {a.angle, a.angle * static_cast<qreal>(Inputs::angleSlope)}; }

constexpr Function rows[] = {
    {CALL(applyFullStateDiagMatr, a.qureg, a.fullMatr), takes::fullState | needs::unitary, gate<model::fullState>},
    {CALL(applyFullStateDiagMatrPower, a.qureg, a.fullMatr, a.exponent),
     takes::fullState | takes::exponent | needs::unitary, gate<model::fullState>},
    {CALL(applyNonUnitaryPauliGadget, a.qureg, a.str, complexAngle(a)), takes::pauliStr | angle | does::unphysical,
     gate<model::complexPauliGadget>},

    {CALL(applyPhaseFlip, a.qureg, a.targets[0]), oneTarget, gate<model::phaseFlip>},
    {CALL(applyTwoQubitPhaseFlip, a.qureg, a.targets[0], a.targets[1]), twoTargets, gate<model::phaseFlip>},
    {CALL(applyMultiQubitPhaseFlip, a.qureg, COUNTED(targets)), targetList, gate<model::phaseFlip>},
    {CALL(applyMultiQubitPhaseFlip, a.qureg, a.targets.values), targetVector, gate<model::phaseFlip>},
    {CALL(applyPhaseShift, a.qureg, a.targets[0], a.angle), oneTarget | angle, gate<model::phaseShift>},
    {CALL(applyTwoQubitPhaseShift, a.qureg, a.targets[0], a.targets[1], a.angle), twoTargets | angle,
     gate<model::phaseShift>},
    {CALL(applyMultiQubitPhaseShift, a.qureg, COUNTED(targets), a.angle), targetList | angle, gate<model::phaseShift>},
    {CALL(applyMultiQubitPhaseShift, a.qureg, a.targets.values, a.angle), targetVector | angle,
     gate<model::phaseShift>},

    {CALL(applyQubitProjector, a.qureg, a.targets[0], a.outcomes[0]), oneTarget | projecting, gate<model::projector>},
    {CALL(applyMultiQubitProjector, a.qureg, a.targets.data(), a.outcomes.data(), a.targets.count),
     targetList | projecting, gate<model::projector>},
    {CALL(applyMultiQubitProjector, a.qureg, a.targets.values, a.outcomes.values), targetVector | projecting,
     gate<model::projector>},

    {QUERY(applyQubitMeasurement, a.qureg, a.targets[0]), oneTarget | sampled, model::measurement},
    {QUERY(applyMultiQubitMeasurement, a.qureg, COUNTED(targets)), targetList | sampled, model::measurement},
    {QUERY(applyMultiQubitMeasurement, a.qureg, a.targets.values), targetVector | sampled, model::measurement},
    {QUERY(applyQubitMeasurementAndGetProb, a.qureg, a.targets[0], a.realOutput(1)), oneTarget | sampled,
     model::measurementWithProbability},
    {QUERY(applyMultiQubitMeasurementAndGetProb, a.qureg, COUNTED(targets), a.realOutput(1)), targetList | sampled,
     model::measurementWithProbability},
    {QUERY(applyMultiQubitMeasurementAndGetProb, a.qureg, a.targets.values, a.realOutput(1)), targetVector | sampled,
     model::measurementWithProbability},
    {QUERY(applyForcedQubitMeasurement, a.qureg, a.targets[0], a.outcomes[0]), oneTarget | forced,
     model::forcedMeasurement},
    {QUERY(applyForcedMultiQubitMeasurement, a.qureg, a.targets.data(), a.outcomes.data(), a.targets.count),
     targetList | forced, model::forcedMeasurement},
    {QUERY(applyForcedMultiQubitMeasurement, a.qureg, a.targets.values, a.outcomes.values), targetVector | forced,
     model::forcedMeasurement},

    {CALL(applyQuantumFourierTransform, a.qureg, COUNTED(targets), a.flag), targetList | takes::flag,
     gate<model::fourier>},
    {CALL(applyQuantumFourierTransform, a.qureg, a.targets.values, a.flag), targetVector | takes::flag,
     gate<model::fourier>},
    {CALL(applyQuantumFourierTransform, a.qureg, COUNTED(targets)), targetList, gate<model::fourier>},
    {CALL(applyQuantumFourierTransform, a.qureg, a.targets.values), targetVector, gate<model::fourier>},
    {CALL(applyFullQuantumFourierTransform, a.qureg, a.flag), takes::flag, model::fullFourier},
    {CALL(applyFullQuantumFourierTransform, a.qureg), 0, model::fullFourier},

    TROTTER(PauliStrSumGadget, hermitian, gate<model::sumGadget>, a.sum, a.angle),
    TROTTER(ControlledPauliStrSumGadget, hermitian | takes::oneControl, gate<model::sumGadget>, a.controls[0], a.sum,
            a.angle),
    TROTTER(MultiControlledPauliStrSumGadget, hermitian | takes::controlList, gate<model::sumGadget>, COUNTED(controls),
            a.sum, a.angle),
    TROTTER(MultiControlledPauliStrSumGadget, hermitian | takes::controlList | takes::vectors, gate<model::sumGadget>,
            a.controls.values, a.sum, a.angle),
    TROTTER(MultiStateControlledPauliStrSumGadget, hermitian | takes::controlList | takes::controlStates,
            gate<model::sumGadget>, a.controls.data(), a.states.data(), a.controls.count, a.sum, a.angle),
    TROTTER(MultiStateControlledPauliStrSumGadget,
            hermitian | takes::controlList | takes::controlStates | takes::vectors, gate<model::sumGadget>,
            a.controls.values, a.states.values, a.sum, a.angle),
    TROTTER(NonUnitaryPauliStrSumGadget, does::unphysical, gate<model::complexSumGadget>, a.sum, complexAngle(a)),
    TROTTER(UnitaryTimeEvolution, hermitian, gate<model::realTime>, a.sum, a.angle),
    TROTTER(ImaginaryTimeEvolution, hermitian | does::unphysical, gate<model::imaginaryTime>, a.sum, a.angle),
    TROTTER(NoisyTimeEvolution, hermitian | takes::jumps | needs::density | does::unphysical, model::noisyEvolution,
            a.sum, a.rates.data(), a.jumps.data(), a.numJumps, a.angle),

    BOTH_SIDES(CompMatr1, oneTarget | takes::smallDense, dense, a.targets[0], a.compMatr1),
    BOTH_SIDES(CompMatr2, twoTargets | takes::smallDense, dense, a.targets[0], a.targets[1], a.compMatr2),
    BOTH_SIDES(DiagMatr1, oneTarget | takes::smallDiagonal, diagonal, a.targets[0], a.diagMatr1),
    BOTH_SIDES(DiagMatr2, twoTargets | takes::smallDiagonal, diagonal, a.targets[0], a.targets[1], a.diagMatr2),
    BOTH_SIDES(FullStateDiagMatr, takes::fullState, fullState, a.fullMatr),
    BOTH_SIDES(FullStateDiagMatrPower, takes::fullState | takes::exponent, fullState, a.fullMatr, a.exponent),
    BOTH_SIDES(Swap, twoTargets, swap, a.targets[0], a.targets[1]),
    BOTH_SIDES(PauliX, oneTarget, pauliX, a.targets[0]),
    BOTH_SIDES(PauliY, oneTarget, pauliY, a.targets[0]),
    BOTH_SIDES(PauliZ, oneTarget, pauliZ, a.targets[0]),
    BOTH_SIDES(PauliStr, takes::pauliStr, pauliStr, a.str),
    BOTH_SIDES(PauliGadget, takes::pauliStr | angle, pauliGadget, a.str, a.angle),
    BOTH_SIDES(PauliStrSum, takes::pauliSum | takes::otherAlike, pauliSum, a.sum, a.other),
    LIST_PRODUCTS(CompMatr, takes::heapDense, dense, a.compMatr),
    LIST_PRODUCTS(DiagMatr, takes::heapDiagonal, diagonal, a.diagMatr),
    LIST_PRODUCTS(DiagMatrPower, takes::heapDiagonal | takes::exponent, diagonal, a.diagMatr, a.exponent),
    LIST_PRODUCTS(PhaseGadget, angle, phaseGadget, a.angle),
    LIST_PRODUCTS(MultiQubitNot, 0, multiQubitNot),
    BOTH_SIDES(QubitProjector, oneTarget | outcomes, projector, a.targets[0], a.outcomes[0]),
    BOTH_SIDES(MultiQubitProjector, targetList | outcomes, projector, a.targets.data(), a.outcomes.data(),
               a.targets.count),
    BOTH_SIDES(MultiQubitProjector, targetVector | outcomes, projector, a.targets.values, a.outcomes.values),
};

}  // namespace

std::span<const Function> operationFunctions() { return rows; }

}  // namespace quest::test
