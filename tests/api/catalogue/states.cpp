// Channels, initialisations, amplitude access and calculations.
#include "api/catalogue/arguments.hpp"
#include "api/catalogue/models.hpp"
#include "api/catalogue/state_models.hpp"

namespace quest::test {

namespace {

using does::overwrite;
using does::read;
using does::unphysical;
using model::expectation;
using needs::density;
using needs::stateVector;
using needs::validState;
using takes::oneTarget;
using takes::otherAlike;
using takes::otherVector;
using takes::targetList;
using takes::twoTargets;
using takes::vectors;

constexpr Traits targetVector = targetList | vectors;
constexpr Traits noise = density | takes::probability;
constexpr Traits observable = read | needs::hermitian | validState;
constexpr Traits reduction = read | density | needs::spareQubit | targetList;
constexpr Traits combination = otherAlike | unphysical;

qreal share(const Arguments& a, oracle::Real fraction) { return a.probability * static_cast<qreal>(fraction); }

// The output is among the inputs, and an input repeats.
std::vector<Qureg> summands(const Arguments& a) { return {a.other, a.qureg, a.other}; }
std::vector<qcomp> weights(const Arguments& a) { return {a.angle, a.weight, 0.5}; }
std::vector<qreal> shares(const Arguments& a) { return {share(a, 0.25L), 1 - a.probability, share(a, 0.75L)}; }

oracle::Vector arbitraryPure(const Inputs& in, oracle::State& state) {
    state = oracle::pureState(in.elements, state.isDensityMatrix);
    return {};
}

constexpr Function rows[] = {
    {CALL(mixDephasing, a.qureg, a.targets[0], a.probability), oneTarget | noise, model::dephasing},
    {CALL(mixTwoQubitDephasing, a.qureg, a.targets[0], a.targets[1], a.probability), twoTargets | noise,
     model::dephasing},
    {CALL(mixDepolarising, a.qureg, a.targets[0], a.probability), oneTarget | noise, model::depolarising},
    {CALL(mixTwoQubitDepolarising, a.qureg, a.targets[0], a.targets[1], a.probability), twoTargets | noise,
     model::depolarising},
    {CALL(mixDamping, a.qureg, a.targets[0], a.probability), oneTarget | noise, model::damping},
    {CALL(mixPaulis, a.qureg, a.targets[0], share(a, model::shareOfX), share(a, model::shareOfY),
          share(a, model::shareOfZ)),
     oneTarget | noise, model::paulis},
    {CALL(mixQureg, a.qureg, a.other, a.probability), otherAlike | noise | does::crossDevices, model::mixture},
    {CALL(mixQureg, a.qureg, a.other, a.probability), otherVector | noise, model::mixture},
    {CALL(mixKrausMap, a.qureg, COUNTED(targets), a.krausMap), targetList | takes::krausMap | density, model::krausMap},
    {CALL(mixKrausMap, a.qureg, a.targets.values, a.krausMap), targetVector | takes::krausMap | density,
     model::krausMap},
    {CALL(mixSuperOp, a.qureg, COUNTED(targets), a.superOp), targetList | takes::superOp | density | unphysical,
     model::superOp},
    {CALL(mixSuperOp, a.qureg, a.targets.values, a.superOp), targetVector | takes::superOp | density | unphysical,
     model::superOp},

    {CALL(initBlankState, a.qureg), overwrite | unphysical, model::blank},
    {CALL(initZeroState, a.qureg), overwrite, model::zero},
    {CALL(initPlusState, a.qureg), overwrite, model::plus},
    {CALL(initClassicalState, a.qureg, a.index), overwrite | takes::index, model::classical},
    {CALL(initDebugState, a.qureg), overwrite | unphysical, model::debug},
    {CALL(initPureState, a.qureg, a.other), overwrite | otherVector, model::copy},
    {CALL(initArbitraryPureState, a.qureg, a.amps.data()), overwrite | unphysical, arbitraryPure},
    {CALL(setQuregToClone, a.qureg, a.other), overwrite | otherAlike | does::crossDevices, model::copy},
    {CALL(setQuregToPauliStrSum, a.qureg, a.sum), overwrite | takes::pauliSum | density | unphysical,
     model::pauliSumMatrix},

    {CALL(setQuregAmps, a.qureg, a.index, a.amps.data(), a.numAmps), takes::range | stateVector | unphysical,
     model::setRange},
    {CALL(setQuregAmps, a.qureg, a.index, a.amps), takes::range | vectors | stateVector | unphysical, model::setRange},
    {CALL(setDensityQuregFlatAmps, a.qureg, a.index, a.amps.data(), a.numAmps), takes::range | density | unphysical,
     model::setRange},
    {CALL(setDensityQuregFlatAmps, a.qureg, a.index, a.amps), takes::range | vectors | density | unphysical,
     model::setRange},
    {CALL(setDensityQuregAmps, a.qureg, a.index, a.column, a.rowPointers.data(), a.numRows, a.numColumns),
     takes::block | density | unphysical, model::setBlock},
    {CALL(setDensityQuregAmps, a.qureg, a.index, a.column, a.rows), takes::block | vectors | density | unphysical,
     model::setBlock},

    {CALL(setQuregToWeightedSum, a.qureg, weights(a).data(), summands(a).data(), 3), combination, model::weightedSum},
    {CALL(setQuregToWeightedSum, a.qureg, weights(a), summands(a)), combination, model::weightedSum},
    {CALL(setQuregToMixture, a.qureg, shares(a).data(), summands(a).data(), 3), otherAlike | noise, model::mixture},
    {CALL(setQuregToMixture, a.qureg, shares(a), summands(a)), otherAlike | noise, model::mixture},
    {QUERY(setQuregToRenormalized, a.qureg), does::measure | needs::likelyOutcome, model::renormalised},

    {QUERY(getQuregAmp, a.qureg, a.index), read | takes::index | stateVector, model::amplitude},
    {QUERY(getDensityQuregAmp, a.qureg, a.index, a.column), read | takes::index | density, model::amplitude},
    {CALL(getQuregAmps, a.ampOutput(), a.qureg, a.index, a.numAmps), read | takes::range | stateVector, model::range},
    {QUERY(getQuregAmps, a.qureg, a.index, a.numAmps), read | takes::range | stateVector, model::range},
    {CALL(getDensityQuregAmps, a.rowOutput(), a.qureg, a.index, a.column, a.numRows, a.numColumns),
     read | takes::block | density, model::block},
    {QUERY(getDensityQuregAmps, a.qureg, a.index, a.column, a.numRows, a.numColumns), read | takes::block | density,
     model::block},
    {QUERY(createCloneQureg, a.qureg), read, model::amplitudes},

    {QUERY(calcExpecPauliStr, a.qureg, a.str), read | takes::pauliStr | validState, expectation<model::pauliStr>},
    {QUERY(calcExpecPauliStrSum, a.qureg, a.sum), observable | takes::pauliSum, expectation<model::pauliSum>},
    {QUERY(calcExpecFullStateDiagMatr, a.qureg, a.fullMatr), observable | takes::fullState,
     expectation<model::fullState>},
    {QUERY(calcExpecFullStateDiagMatrPower, a.qureg, a.fullMatr, a.exponent.real()),
     observable | takes::fullState | takes::exponent, expectation<model::fullState>},
    {QUERY(calcExpecNonHermitianPauliStrSum, a.qureg, a.sum), read | takes::pauliSum, expectation<model::pauliSum>},
    {QUERY(calcExpecNonHermitianFullStateDiagMatr, a.qureg, a.fullMatr), read | takes::fullState,
     expectation<model::fullState>},
    {QUERY(calcExpecNonHermitianFullStateDiagMatrPower, a.qureg, a.fullMatr, a.exponent),
     read | takes::fullState | takes::exponent, expectation<model::fullState>},

    {QUERY(calcProbOfBasisState, a.qureg, a.index), read | takes::index, model::basisProbability},
    {QUERY(calcProbOfQubitOutcome, a.qureg, a.targets[0], a.outcomes[0]), read | oneTarget | takes::outcomes,
     model::outcomeProbability},
    {QUERY(calcProbOfMultiQubitOutcome, a.qureg, a.targets.data(), a.outcomes.data(), a.targets.count),
     read | targetList | takes::outcomes, model::outcomeProbability},
    {QUERY(calcProbOfMultiQubitOutcome, a.qureg, a.targets.values, a.outcomes.values),
     read | targetVector | takes::outcomes, model::outcomeProbability},
    {CALL(calcProbsOfAllMultiQubitOutcomes, a.realOutput(oracle::dimension(a.targets.values.size())), a.qureg,
          COUNTED(targets)),
     read | targetList, model::allProbabilities},
    {QUERY(calcProbsOfAllMultiQubitOutcomes, a.qureg, a.targets.values), read | targetVector, model::allProbabilities},
    {QUERY(calcTotalProb, a.qureg), read, model::totalProbability},
    {QUERY(calcPurity, a.qureg), read, model::purity},

    {QUERY(calcInnerProduct, a.qureg, a.other), read | otherAlike, model::innerProduct},
    {QUERY(calcInnerProduct, a.qureg, a.other), read | otherVector, model::innerProduct},
    {QUERY(calcInnerProduct, a.other, a.qureg), read | otherVector, model::innerProductReversed},
    {QUERY(calcFidelity, a.qureg, a.other), read | otherVector | validState, model::fidelity},
    {QUERY(calcFidelity, a.other, a.qureg), read | otherVector | validState, model::fidelity},
    {QUERY(calcDistance, a.qureg, a.other), read | otherAlike | validState, model::distance},
    {QUERY(calcDistance, a.qureg, a.other), read | otherVector | validState, model::distance},
    {QUERY(calcDistance, a.other, a.qureg), read | otherVector | validState, model::distance},

    {QUERY(calcPartialTrace, a.qureg, COUNTED(targets)), reduction, model::partialTrace},
    {QUERY(calcPartialTrace, a.qureg, a.targets.values), reduction | vectors, model::partialTrace},
    {QUERY(calcReducedDensityMatrix, a.qureg, COUNTED(targets)), reduction, model::reducedMatrix},
    {QUERY(calcReducedDensityMatrix, a.qureg, a.targets.values), reduction | vectors, model::reducedMatrix},
    {CALL(setQuregToPartialTrace, a.other, a.qureg, COUNTED(targets)), reduction | takes::otherTraced,
     model::partialTrace},
    {CALL(setQuregToPartialTrace, a.other, a.qureg, a.targets.values), reduction | vectors | takes::otherTraced,
     model::partialTrace},
    {CALL(setQuregToReducedDensityMatrix, a.other, a.qureg, COUNTED(targets)), reduction | takes::otherRetained,
     model::reducedMatrix},
    {CALL(setQuregToReducedDensityMatrix, a.other, a.qureg, a.targets.values),
     reduction | vectors | takes::otherRetained, model::reducedMatrix},
};

}  // namespace

std::span<const Function> stateFunctions() { return rows; }

const std::vector<Function>& catalogue() {
    static const std::vector<Function> all = [] {
        std::vector<Function> joined;
        for (const auto part : {gateFunctions(), operationFunctions(), stateFunctions()})
            joined.insert(joined.end(), part.begin(), part.end());
        return joined;
    }();
    return all;
}

}  // namespace quest::test
