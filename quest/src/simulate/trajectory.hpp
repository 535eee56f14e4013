/** @file
 * Takes a register through a program, and stops at each fork: a place where chance must choose between branches.
 *
 * Measurements and resets are deferred until a gate or the program depends on them. Those that nothing depends on are
 * terminal wherever they were written, and are left for sampling. A runner can be copied, and the copy continues from
 * the same fork, given a copy of the register's state.
 */
#pragma once

#include "circuit/dry_run.hpp"
#include "core/state/register.hpp"

namespace quest::circuit {

/// What all the trajectories of a run share.
struct RunContext {
    const BoundProgram& boundProgram;
    std::vector<int> places;  ///< Each declared qubit's qubit in the register, or -1 if it always stays at |0>.
    bool startsAtZero = true;

    /// Whether the final state matters, and not only its samples. If so, a measurement is not deferred past any gate on
    /// its qubit, even a diagonal one.
    bool keepsState = false;
};

struct Decision {
    int branch = 0;
    Real weight = 1;  ///< The squared norm that the branch's operator leaves, if the state was read.
};

/// Where one bit of a shot's result comes from.
struct OutputBit {
    int place = -1;      ///< The qubit of the register to sample, or -1.
    bool value = false;  ///< The bit's value, if `place` is -1.
    int measurement = -1;
    FlipProbabilities flips{};
};

class TrajectoryRunner {
public:
    enum class Stop : std::uint8_t { fork, pause, end };

    explicit TrajectoryRunner(const RunContext& context);

    /// Applies operations until a fork, the end, or until numOperations() reaches `pauseAt`.
    Stop advance(Register& state, Index pauseAt);

    /// At a fork: the relative probability of each branch. The state is read only if the probabilities depend on it.
    void weighBranches(Register& state, std::vector<Real>& probabilities, std::vector<Real>& weights) const;
    void take(Register& state, const Decision& decision);

    /// At the end: the result's bits, lowest first.
    [[nodiscard]] std::vector<OutputBit> outputBits() const;

    /// At the end: how often each noise rule has acted.
    [[nodiscard]] std::vector<Index> noiseRuleUses() const;

    [[nodiscard]] Index numOperations() const { return numOperations_; }
    [[nodiscard]] Location location() const { return machine_.current().location; }

private:
    enum class Fork : std::uint8_t { none, collapse, readout, fixedBranch, stateDependentBranch };

    struct Measurement {
        int qubit = 0;
        int earlier = -1;  ///< Another undrawn measurement of the same qubit.
        std::int8_t outcome = -1;
    };

    bool handleEvent(Register& state);
    bool applyGate(Register& state, const Event& event);
    bool applyChannel(Register& state);
    void measure(int qubit);
    void reset(Register& state, int place);
    bool supplyOutcome(int measurement);
    bool mustCollapse(Mask measuredQubits, Mask resetQubits);
    void collapse(Register& state, const Decision& decision);
    void apply(Register& state, Operation operation);
    void applyOnChannelQubits(Register& state, const Operation& operation);
    [[nodiscard]] std::array<int, maxChannelWidth> channelPlaces() const;
    [[nodiscard]] OutputBit sourceOf(int qubit) const;
    void weighKrausBranches(Register& state, std::vector<Real>& probabilities, std::vector<Real>& weights) const;

    const RunContext* context_;
    Machine machine_;
    bool isEventHandled_ = true;
    std::vector<PlacedChannel> channels_;  ///< Still to apply; the next is last.
    Fork fork_ = Fork::none;
    int collapsing_ = 0;
    Index numOperations_ = 0;
    std::vector<Index> gateRuleUses_;  ///< Indexed by each rule's number.

    std::vector<Measurement> measurements_;
    std::array<int, maxIndexBits> lastUndrawn_{};  ///< For each qubit of `measured_`.
    Mask measured_ = 0;                            ///< The qubits with an undrawn measurement.
    Mask awaitingReset_ = 0;
    Mask rotated_ = 0;  ///< The qubits that are measured in another basis than Z, even if known in Z.
    Controls known_;    ///< The qubits that are certainly in a basis state.
};

/// A circuit without measurements, or without bits to keep them in, measures every qubit.
inline bool measuresEveryQubit(const Program& program) {
    return program.numQubits > 0 && (!program.hasMeasurement || program.registers.empty());
}

}  // namespace quest::circuit
