/** @file
 * Evaluates a program at many sets of its variables, on registers that the sets share.
 */
#pragma once

#include "circuit/variables.hpp"
#include "simulate/options.hpp"

namespace quest::circuit {

/// When a device is chosen, a gradient is taken to cost this many runs.
inline constexpr Index runsPerGradient = 5;

struct Batch {
    const Program& program;
    const Variables& variables;
    const InputValues& inputs;

    Index numSets = 1;
    const double* values = nullptr;  ///< If null, the one set is that of `inputs`.
    bool wantsGradients = false;
    std::optional<Index> firstSet{};  ///< If these sets are part of a longer list, where they start in it.
};

struct Evaluation {
    RunResult description;  ///< Describes the last set, but its times are totals over all the sets.
    std::vector<double> energies{};
    std::vector<double> gradients{};
};

/// The options must have an observable, and no values.
Evaluation evaluateBatch(const Batch& batch, RunOptions options);

}  // namespace quest::circuit
