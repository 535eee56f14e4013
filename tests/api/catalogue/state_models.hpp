/** @file
 * What the contract says that channels, initialisations and calculations do, in the oracle's terms.
 */
#pragma once

#include "api/catalogue/catalogue.hpp"

namespace quest::test::model {

using Model = oracle::Vector(const Inputs&, oracle::State&);

/// mixPaulis is given these multiples of the drawn probability.
inline constexpr oracle::Real shareOfX = 0.5L, shareOfY = 0.25L, shareOfZ = 0.125L;

Model dephasing, depolarising, damping, paulis, mixture, krausMap, superOp;

Model blank, zero, plus, classical, debug, copy, setRange, setBlock, weightedSum, renormalised, pauliSumMatrix;

Model amplitudes, amplitude, range, block, partialTrace, reducedMatrix;
Model basisProbability, outcomeProbability, allProbabilities, totalProbability, purity;
Model innerProduct, innerProductReversed, fidelity, distance;

}  // namespace quest::test::model
