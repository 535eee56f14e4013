/** @file
 * Moves a group's states between the lanes of a ket and the members' rows, and measures them.
 */
#pragma once

#include <algorithm>

#include "cpu/batch/program.hpp"

namespace quest::cpu::batch {

/// The members from `first` on. The lanes beyond `count` repeat the last of them.
struct Group {
    Index first = 0;
    int count = 1;
    int numLanes = 1;

    [[nodiscard]] Index memberIn(int lane) const { return first + std::min(lane, count - 1); }
};

inline Index numBasisStatesOf(const Program& program) {
    return powerOfTwo(program.numQubits / (program.isDensityMatrix ? 2 : 1));
}

// The arrays of states and of probabilities have a row for each member of the batch.

void readStates(const Program& program, const double* states, Group group, double* ket);
void writeStates(const Program& program, const double* ket, Group group, double* states);

/// The chances have a row for each member of the group, with the probability of each basis state.
void findChances(const Program& program, const double* ket, Group group, double* chances);

void writeProbabilities(const Program& program, const double* chances, std::span<const int> qubits, Group group,
                        double* probabilities);

/// The chances are overwritten.
void drawSamples(const Program& program, double* chances, Index numSamples, Group group, const BatchArrays& arrays);

}  // namespace quest::cpu::batch
