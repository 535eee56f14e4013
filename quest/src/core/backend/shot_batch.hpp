/** @file
 * One small circuit with noise or measurements, to be run for many shots at once. Each shot is a member of the batch,
 * and the device makes its decisions.
 *
 * Forks and logic steps are numbered together from 0, in order, and each gives a shot one decision. A draw depends only
 * on the seed, the shot's number and the decision's number, so every device draws alike. Device code includes this, so
 * it is C++17.
 */
#pragma once

#include <memory>
#include <vector>

#include "core/base/philox.hpp"
#include "core/operations/operation.hpp"

namespace quest {

/// Shots `first` to `first + count - 1`, which have one history so far. The first is their leader.
struct ShotGroup {
    Index first = 0;
    Index count = 0;
};

/// The branch that a shot took at a fork, or the value of a logic step. As a condition it holds unless it is 0.
struct ShotDecision {
    static constexpr unsigned maxBranches = 1U << 13;
    static constexpr std::uint16_t wasReadFlag = 1U << 13;     ///< The branch was drawn from the state's weights.
    static constexpr std::uint16_t wasSkippedFlag = 1U << 14;  ///< The step's condition failed. The branch is 0.

    std::uint16_t bits = 0;  ///< The highest is for a runner's own use, and is 0 elsewhere.

    [[nodiscard]] QUEST_HOST_DEVICE int branch() const { return static_cast<int>(bits % maxBranches); }
    [[nodiscard]] QUEST_HOST_DEVICE bool wasRead() const { return (bits & wasReadFlag) != 0; }
    [[nodiscard]] QUEST_HOST_DEVICE bool wasSkipped() const { return (bits & wasSkippedFlag) != 0; }
};

/// A fork has two draws. The first picks a branch by its minProbability, or else that the state must be read. The
/// second picks a branch by its excessWeight.
QUEST_HOST_DEVICE std::uint64_t drawNumber(Index decision, bool isRead) {
    return 2 * static_cast<std::uint64_t>(decision) + (isRead ? 1 : 0);
}

QUEST_HOST_DEVICE double leadersDraw(std::uint64_t seed, Index shot, std::uint64_t draw) {
    return toUniform(philox(seed, static_cast<std::uint64_t>(shot), draw).low);
}

/// `weight` is the squared norm that a branch's operator leaves, and `total` is the sum of that over the branches.
template <typename Number>
QUEST_HOST_DEVICE Number excessWeight(Number weight, Number total, Number minProbability) {
    const Number excess = weight - total * minProbability;
    return excess > 0 ? excess : 0;
}

/// The branch that a uniform number picks, in proportion to weightOf(branch); or -1 if no weight is positive.
template <typename WeightOf>
QUEST_HOST_DEVICE int pickBranch(double uniform, int numBranches, const WeightOf& weightOf) {
    double rest = 0;
    for (int k = 0; k < numBranches; k++) rest += static_cast<double>(weightOf(k));
    rest *= uniform;
    int chosen = -1;
    for (int k = 0; k < numBranches && rest >= 0; k++) {
        if (weightOf(k) > 0) chosen = k;
        rest -= static_cast<double>(weightOf(k));
    }
    return chosen;
}

/// What may happen at a fork: a channel, a measurement, a reset, or chance on no qubits. Its qubits count from 0.
struct ForkBranches {
    /// For each branch, and then the probability that the state must be read. A measurement has {0, 0, 1}.
    std::vector<double> minProbabilities;

    /// Each branch's Kraus operator K. It is divided by the root of its minProbability, or of its weight after a read.
    std::vector<Operation> operators;

    /// K^dagger K for each branch, with real weights. Empty if the state is never read.
    std::vector<std::vector<PauliTerm>> effects;
};

/// Each takes its operands as true unless they are 0, and gives 0 or 1.
enum class Logic : std::uint8_t { negation, conjunction, disjunction, difference };

QUEST_HOST_DEVICE bool logicValue(Logic logic, bool first, bool second) {
    if (logic == Logic::negation) return !first;
    if (logic == Logic::conjunction) return first && second;
    return logic == Logic::disjunction ? first || second : first != second;
}

struct ShotStep {
    enum class Kind : std::uint8_t { gate, fork, logic };

    Kind kind = Kind::gate;
    int condition = -1;  ///< The number of an earlier decision, or -1. Logic steps have none.

    Operation gate{};  ///< A unitary.

    int branches = 0;           ///< A fork's position in ShotCircuit::forks.
    std::vector<int> qubits{};  ///< Where its qubits are.

    Logic logic = Logic::negation;
    int first = 0;  ///< The numbers of earlier decisions.
    int second = 0;
};

/// Every shot starts in the zero state.
struct ShotCircuit {
    int numQubits = 0;
    int numDecisions = 0;
    std::vector<ForkBranches> forks;
    std::vector<ShotStep> steps;
    std::vector<PauliTerm> observable;  ///< With real weights. It may be empty.
    bool wantsSamples = true;
};

/// The leader of each group is simulated. It takes the decisions that it is given, and draws the rest.
struct ShotMembers {
    std::uint64_t seed = 0;
    std::vector<ShotGroup> groups;
    std::vector<int> numGiven;              ///< For each member, how many of its first decisions are given.
    std::vector<std::uint64_t> sampleKeys;  ///< For each member, the key of its samples, as in state::sample.

    /// A row for each member, which the runner completes. If the first that is not given has its wasReadFlag, that
    /// fork's first draw is skipped and the state is read.
    std::vector<ShotDecision> decisions;
};

struct ShotResults {
    /// For each member of a group of several shots, each branch's weight at every read that was not given, in order.
    /// Member k's are from weightStarts[k] on.
    std::vector<double> weights;
    std::vector<Index> weightStarts;

    /// For each member in turn, a basis state of its final state for every shot of its group, in the order of drawing.
    std::vector<Index> samples;

    /// For each member, the observable's expectation in its normalised final state, if there is an observable.
    std::vector<double> expectations;
};

/// A circuit that is compiled for one device. One thread may use it at a time.
class ShotRunner {
public:
    ShotRunner() = default;
    ShotRunner(const ShotRunner&) = delete;
    ShotRunner& operator=(const ShotRunner&) = delete;
    virtual ~ShotRunner() = default;

    /// A number of members that keeps the device busy for up to about a tenth of a second, within bounded memory.
    [[nodiscard]] virtual Index chunkSize() const = 0;

    /// Rough figures for choosing a device: the seconds that `run` takes for this many members.
    [[nodiscard]] virtual double estimateSeconds(Index numMembers) const = 0;

    /// A member's results do not depend on the other members. Time and memory grow with the groups' counts, for the
    /// samples. Throws InputError if a state that it must read is zero or not finite.
    virtual void run(ShotMembers& members, ShotResults& results) = 0;
};

namespace gpu {
/// Returns null if the circuit does not suit the device.
std::unique_ptr<ShotRunner> makeShotRunner(const ShotCircuit& circuit);
}  // namespace gpu

}  // namespace quest
