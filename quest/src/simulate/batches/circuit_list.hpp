/** @file
 * Runs a list of different circuits, and gives each small one to a thread of its own.
 */
#pragma once

#include "circuit/dry_run.hpp"
#include "simulate/options.hpp"

namespace quest::circuit {

struct ListedCircuit {
    const Program* program = nullptr;
    InputValues inputs;
    RunOptions options;
};

/// Each result is what `run` gives for that circuit. Seeds that are missing are drawn first, in order. A refusal names
/// its circuit's position.
std::vector<RunResult> runList(std::vector<ListedCircuit> circuits);

}  // namespace quest::circuit
