/** @file
 * Writes one light cone as a program of its own, which then runs as any other does.
 */
#pragma once

#include "simulate/cones/division.hpp"

namespace quest::circuit::cones {

/// It points into the circuit's program and noise model.
struct ConeProgram {
    Program program;
    std::vector<Node> nodes;          ///< For each of its variables, the node of the angle that this stands for.
    std::vector<double> values;       ///< And that angle's value when the steps were listed.
    std::vector<Location> locations;  ///< For each of its instructions, the place in the circuit.
    bool isMixed = false;             ///< Whether one state vector cannot hold its state.

    std::vector<Index> observableNumbers;  ///< The circuit's observables that have terms here, ascending.
    std::vector<std::shared_ptr<const SparseSum>> observables;  ///< Those terms, on its own qubits.
};

/// Whether a cone's program can hold the step. A gate that was multiplied out has lost its dependence on its angles.
inline bool isPortable(const Step& step) { return step.event.generators.empty(); }

ConeProgram writeCone(const Program& source, std::span<const Step> steps, const ConeFinder& finder,
                      std::span<const std::shared_ptr<const SparseSum>> observables, const TermGroup& group);

}  // namespace quest::circuit::cones
