/** @file
 * Divides the terms of observables among light cones, if that is much cheaper than simulating the whole circuit.
 */
#pragma once

#include "core/operations/sparse_paulis.hpp"
#include "simulate/cones/light_cone.hpp"

namespace quest::circuit::cones {

/// No index reaches the amplitudes of more qubits, so the search stops at such a cone.
inline constexpr int maxConeQubits = 58;

/// Up to here, a cone whose state is mixed takes a density matrix unless trajectories were asked for.
inline constexpr int maxQubitsForExactNoise = 12;

struct TermNumber {
    Index observable = 0;
    Index term = 0;
};

struct TermGroup {
    LightCone cone;
    std::vector<TermNumber> terms;  ///< If the terms were divided, the first needs all the cone's qubits.
};

/// What is to be done with each cone.
struct ConeWork {
    double numRuns = 1;
    double numShots = 1;     ///< For a mixed state that is not held as a density matrix.
    bool mayUseGpu = false;  ///< Whether the GPU's costs count.
    bool isForced = false;   ///< Whether the terms are divided whatever that costs.
};

/// Whether a circuit on so many qubits takes so long that looking for its cones adds next to nothing.
bool repaysSearch(int numQubits, bool mayBeMixed, const ConeWork& work);

/// The widest group comes first. There are no groups if the whole circuit should run. If the division is forced and
/// the first group has more than maxConeQubits, terms may be missing.
std::optional<std::vector<TermGroup>> divideTerms(ConeFinder& finder, std::span<const Step> steps, int numQubits,
                                                  std::span<const std::shared_ptr<const SparseSum>> observables,
                                                  const ConeWork& work);

}  // namespace quest::circuit::cones
