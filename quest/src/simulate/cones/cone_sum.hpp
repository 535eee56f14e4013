/** @file
 * Runs each of a circuit's cones as a query of its own, and adds up what they find.
 */
#pragma once

#include "simulate/batches/batch.hpp"
#include "simulate/cones/cone_program.hpp"

namespace quest::circuit::cones {

/// A circuit's steps, and the groups among which a query's terms are divided.
struct Division {
    Division(std::vector<Step> listed, int numQubits) : steps(std::move(listed)), finder(steps, numQubits) {}

    std::vector<Step> steps;
    ConeFinder finder;
    std::vector<TermGroup> groups;
};

/// How the variables of a cone relate to those of the query. The lists have a row for each set.
struct ConeVariables {
    std::function<void(const ConeProgram& cone, std::vector<double>& values)> read;
    std::function<void(const ConeProgram& cone, std::span<const double> slopes)> addSlopes;
};

/// Writes the query's energies and errors, and passes on the derivatives if it has gradients. The result describes the
/// widest cone. Throws Cancelled. A cone that does not fit is refused with its term, width and memory.
RunResult sumOverCones(const Batch& query, const Division& division, const ConeVariables& variables,
                       const RunOptions& options);

}  // namespace quest::circuit::cones
