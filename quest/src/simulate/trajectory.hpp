/** @file
 * Takes a register through a program, and stops at each fork: a place where chance must choose between branches.
 *
 * Measurements and resets are deferred until a gate or the program depends on them. Those that nothing depends on are
 * terminal wherever they were written, and are left for sampling. A runner can be copied, and the copy continues from
 * the same fork, given a copy of the register's state.
 */
#pragma once

#include "circuit/basis_tracker.hpp"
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

    bool takesSnapshots = false;
    bool isModelled = false;  ///< Whether the register has no amplitudes, and only counts its traffic.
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

/// How a shot's result is drawn from its final state.
struct Outputs {
    /// A readout error that is still to be drawn. The numbers are positions in `bits`.
    struct Readout {
        const ReadoutError* error = nullptr;
        std::vector<Index> inputs{};
        std::vector<Index> results{};
    };

    /// Without readout errors, these are the result's bits, lowest first. With them, `reported` picks those.
    std::vector<OutputBit> bits;
    std::vector<Readout> readouts;
    std::vector<Index> reported;
};

/// Where a runner has stopped.
enum class Stop : std::uint8_t { fork, snapshot, pause, end };

/// Projects a qubit on the decision's value and normalises the state. A reset then leaves the qubit at |0>.
Operation collapseOperation(int place, const Decision& decision, bool isReset);

class TrajectoryRunner {
public:
    explicit TrajectoryRunner(const RunContext& context);

    /// Applies operations until a fork, a snapshot, the end, or until numOperations() reaches `pauseAt`.
    Stop advance(Register& state, Index pauseAt);

    /// At a fork: the relative probability of each branch. The state is read only if the probabilities depend on it.
    void weighBranches(Register& state, std::vector<Real>& probabilities, std::vector<Real>& weights) const;
    void take(Register& state, const Decision& decision);

    /// While it skips, the runner leaves the register alone, and must be given each decision. That takes it quickly to
    /// a pause whose state is known.
    void setSkipping(bool isSkipping) { isSkipping_ = isSkipping; }

    /// At a fork: a number that no other fork of this history has.
    [[nodiscard]] std::uint64_t drawNumber() const { return numForks_; }

    /// At a snapshot: its number. No measurement or reset is pending, and unless it is a mean, every bit is drawn.
    [[nodiscard]] int snapshot() const { return machine_.current().number; }

    /// At the end: how to draw the result.
    [[nodiscard]] Outputs outputs() const;

    /// At the end: how often each noise rule has acted.
    [[nodiscard]] std::vector<Index> noiseRuleUses() const;

    [[nodiscard]] Index numOperations() const { return numOperations_; }
    [[nodiscard]] Location location() const { return machine_.current().location; }
    [[nodiscard]] const Machine& machine() const { return machine_; }

    /// Its qubits are those of the register.
    [[nodiscard]] const BasisTracker& basis() const { return basis_; }
    [[nodiscard]] int declaredQubitAt(int place) const;

    /// A trajectory that applies a Kraus operator without reading the state does not know the norm that this leaves.
    [[nodiscard]] bool isNormalised() const { return isNormalised_; }

    /// Refuses the present instruction.
    [[noreturn]] void fail(std::string_view cause, Fault fault) const;

private:
    enum class Fork : std::uint8_t {
        none,
        collapse,
        flip,     ///< The noise model's error in one measurement.
        readout,  ///< A readout error that is an instruction.
        fixedBranch,
        stateDependentBranch,
        pauliError,
        firstPauliError,  ///< Which of a Pauli-Lindblad channel's next few errors is the first to act, if any is.
    };

    /// A measurement of a qubit, or one of the bits that a readout error reports.
    struct Measurement {
        int qubit = 0;
        int earlier = -1;  ///< Another undrawn measurement of the same qubit.
        std::int8_t outcome = -1;
        int readout = -1;
    };

    struct Readout {
        /// The outcome of a measurement, or `value` if there is none.
        struct Input {
            int measurement = -1;
            bool value = false;
        };

        const ReadoutError* error = nullptr;
        int firstResult = 0;  ///< Its results are the measurements from this one on.
        std::vector<Input> inputs{};
    };

    // trajectory.cpp
    bool handleEvent(Register& state);
    bool applyGate(Register& state, const Event& event);
    bool prepare(Register& state, const Event& event);
    bool settleForSnapshot(const SnapshotRequest& request);
    void reset(Register& state, int place);
    bool mustCollapse(Mask measuredQubits, Mask resetQubits);
    void collapse(Register& state, const Decision& decision);
    void apply(Register& state, Operation operation);

    // trajectory_channels.cpp
    void queueChannel(const Event& event);
    bool applyChannel(Register& state);
    void weighChannelBranches(Register& state, std::vector<Real>& probabilities, std::vector<Real>& weights) const;
    void takeChannelBranch(Register& state, Fork fork, const Decision& decision);
    void applyKrausOperator(Register& state, const Channel::Branch& branch, Real weight);

    // trajectory_bits.cpp
    void measure(int qubit);
    void noteReadout(const Event& event);
    bool drawWantedOutcomes();
    bool drawOutcome(int measurement);
    void weighReadoutBranches(std::vector<Real>& probabilities) const;
    void takeReadoutBranch(Fork fork, int branch);
    [[nodiscard]] OutputBit sourceOf(int qubit) const;
    [[nodiscard]] OutputBit outputOf(int measurement) const;
    [[nodiscard]] Outputs outputsWithReadouts(std::span<const Value> bits) const;

    const RunContext* context_;
    Machine machine_;
    bool isEventHandled_ = true;
    std::vector<PlacedChannel> channels_;  ///< Still to apply; the next is last.
    std::vector<int> channelPlaces_;       ///< Those of the next channel's qubits, once it has been reached.
    std::size_t nextPauliError_ = 0;       ///< Of a Pauli-Lindblad channel that is under way.
    bool isNormalised_ = true;
    bool isSkipping_ = false;
    Fork fork_ = Fork::none;
    int collapsing_ = 0;
    Index numOperations_ = 0;
    std::uint64_t numForks_ = 0;
    std::vector<Index> gateRuleUses_;  ///< Indexed by each rule's number.

    std::vector<Measurement> measurements_;
    std::vector<Readout> readouts_;
    std::vector<int> wanted_;  ///< Measurements whose outcomes the machine needs now; the next is last.
    std::array<int, maxIndexBits> lastUndrawn_{};  ///< For each qubit of `measured_`.
    Mask measured_ = 0;                            ///< The qubits with an undrawn measurement.
    Mask awaitingReset_ = 0;
    Mask rotated_ = 0;  ///< The qubits that are measured in another basis than Z, even if known in Z.
    BasisTracker basis_;
};

}  // namespace quest::circuit
