/** @file
 * A program with its inputs and noise, and what a dry run of it shows.
 */
#pragma once

#include "circuit/machine.hpp"
#include "circuit/noise_model.hpp"

namespace quest::circuit {

struct BoundProgram {
    const Program& program;
    const InputValues& inputs;
    Noise noise{};

    [[nodiscard]] Machine start() const { return {program, inputs, noise.namedGates()}; }
};

/// The figures are exact unless the program computes with a measurement. Then they are of one typical shot.
struct DryRun {
    std::vector<bool> isDisturbed;  ///< For each declared qubit, whether it may leave |0> in any shot.
    Index numGates = 0;
    Index numChannels = 0;
    Index numCollapses = 0;  ///< Measurements and resets that later operations depend on.
    double expectedErrors = 0;
};

/// Runs the classical side alone, so that a mistake or an endless loop is refused before a state is allocated.
DryRun makeDryRun(const BoundProgram& boundProgram);

}  // namespace quest::circuit
