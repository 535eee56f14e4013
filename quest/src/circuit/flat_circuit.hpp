/** @file
 * A program with its loops unrolled, its noise written in, and its classical code reduced to logic on random bits.
 * Every shot has the same steps, so they can be reordered beforehand, and a device can run them without an interpreter.
 *
 * Each step that is not a gate gives a shot one decision, as core/backend/shot_batch.hpp describes. Decisions are
 * numbered from 0 in the order of their steps.
 */
#pragma once

#include "circuit/machine.hpp"
#include "core/backend/shot_batch.hpp"

namespace quest::circuit {

struct FlatStep {
    enum class Kind : std::uint8_t {
        gate,     ///< A gate or a preparation of qubits that are at |0>.
        channel,  ///< Its decision is the branch. It is not a Pauli-Lindblad channel: each error of one is a step.
        measure,  ///< Collapses one qubit.
        reset,    ///< Collapses one qubit, whose value is its decision, and leaves it at |0>.
        chance,   ///< A bit that is 1 with some probability.
        logic,
    };

    Kind kind = Kind::gate;
    int condition = -1;  ///< The decision that must not be 0 for the step to act, or -1. A skipped step decides 0.
    Location location = 0;
    std::vector<int> qubits{};

    int gate = 0;  ///< A position in FlatCircuit::gates. `qubits` stands in for that event's own.
    const Channel* channel = nullptr;
    double probability = 0;

    Logic logic = Logic::negation;
    int first = 0;
    int second = 0;
};

/// Where one bit of a shot's result comes from.
struct FlatOutput {
    int qubit = -1;      ///< The qubit to sample from the final state, or -1.
    int decision = -1;   ///< Or else the decision that gives the bit, or -1.
    bool value = false;  ///< Inverts either of those, or else is the bit.

    /// A readout error that is still to be drawn. Bits with one `measurement` share it.
    int measurement = -1;
    FlipProbabilities flips{};
};

/// A rule of the noise model acts `count` times in each shot in which the decision `condition` is not 0.
struct FlatRuleUse {
    std::size_t rule = 0;
    int condition = -1;  ///< Or -1 for every shot.
    Index count = 0;
};

/// It points into the program and the noise model, which must outlive it.
struct FlatCircuit {
    int numQubits = 0;
    int numDecisions = 0;
    std::vector<FlatStep> steps;
    std::vector<Event> gates;
    std::vector<std::shared_ptr<const Channel>> ownChannels;
    std::vector<FlatOutput> outputs;  ///< Lowest first.
    std::vector<FlatRuleUse> ruleUses;
};

}  // namespace quest::circuit
