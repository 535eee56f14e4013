/** @file
 * Runs the shot tree on a ShotRunner, many groups at once.
 *
 * The device simulates the leader of each group. The host then replays the leader's decisions, and divides its
 * followers exactly as the tree would. Those that leave become the groups of a later wave, and are given the decisions
 * up to there. So each history is simulated once, and the counts are the tree's.
 */
#pragma once

#include <functional>
#include <memory>

#include "simulate/shots/draws.hpp"
#include "simulate/shots/replicas.hpp"

namespace quest::circuit {

/// A group at the end of the circuit.
struct WaveEnding {
    ShotGroup group;
    std::span<const ShotDecision> decisions;
    std::span<const Index> samples;  ///< A basis state for each shot, if the circuit wants them.
    double expectation = 0;
};

struct WaveOptions {
    std::uint64_t seed = 0;
    ShotShare share{};
    int maxThreads = 1;

    /// Called on several threads at once.
    std::function<void(const WaveEnding& ending, int thread)> onEnd{};

    /// Called on the calling thread after each chunk, with the number of shots that have ended or gone to other ranks.
    std::function<void(Index numShotsDone)> onProgress{};
};

/// Where a group left another: after its first `numShared` decisions.
struct Departure {
    int numShared = 0;

    /// The next decision if `isDecided`. Otherwise it has at most wasReadFlag, which says that the first draw is made.
    ShotDecision next{};
    bool isDecided = false;

    /// Of the shots whose first draw says that the state must be read.
    static Departure toRead(int decision) { return {decision, {ShotDecision::wasReadFlag}, false}; }

    static Departure toBranch(int decision, bool isRead, int branch) {
        return {decision, {static_cast<std::uint16_t>(branch | (isRead ? ShotDecision::wasReadFlag : 0))}, true};
    }
};

class Waves {
public:
    /// The circuit, which is the runner's, must outlive this.
    Waves(const ShotCircuit& circuit, ShotRunner& runner, WaveOptions options);

    /// Queues a group, and runs some if there are enough to fill the device. The samples take memory for each shot.
    void add(ShotGroup group, std::span<const ShotDecision> shared = {}, Departure departure = {});

    /// Runs every group to the end.
    void finish();

private:
    using Decisions = std::shared_ptr<const std::vector<ShotDecision>>;

    struct Member {
        ShotGroup group;
        Decisions shared;
        Departure departure;
    };

    /// What one thread keeps while it replays members.
    struct alignas(64) Replayer {
        ShotDivider divider;
        std::vector<Member> departed{};
        std::vector<Real> weights{};
        std::vector<Real> probabilities{};
    };

    void queue(Member member);
    void runChunk();
    void takeChunk();
    void replayChunk();
    void replay(Index member, int thread);
    ShotGroup divideFollowers(Index member, Replayer& replayer) const;
    [[nodiscard]] std::span<const ShotDecision> decisionsOf(Index member) const;

    const ShotCircuit& circuit_;
    ShotRunner& runner_;
    WaveOptions options_;
    Index chunkSize_;
    std::vector<int> forkOfDecision_;  ///< -1 for logic.
    std::vector<std::vector<Real>> minProbabilities_;
    std::vector<Replayer> replayers_;

    std::vector<Member> waiting_;  ///< The latest go first, which keeps the list short.
    Index numShotsWaiting_ = 0;
    Index numShotsAdded_ = 0;

    ShotMembers members_;
    ShotResults results_;
    std::vector<Departure> departures_;
    std::vector<Index> sampleStarts_;
};

}  // namespace quest::circuit
