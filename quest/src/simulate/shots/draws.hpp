/** @file
 * Random draws for a whole group of shots at once.
 *
 * Unlike those of <random>, they give the same answer on every platform, and a change of a probability within rounding
 * almost never changes it. A seed thus gives the same counts on every device.
 */
#pragma once

#include <span>
#include <vector>

#include "core/backend/shot_batch.hpp"
#include "core/backend/state_kernels.hpp"

namespace quest::circuit {

/// How many of `count` uniform numbers are below `probability`, in time that grows at most with log(count).
Index drawBinomial(Index count, double probability, RandomStream& random);

/// The outcomes that occur in `count` draws, ascending. Weights are divided by their total, and a negative one counts
/// as zero. Throws InputError if the total is zero or not finite.
std::vector<OutcomeCount> drawMultinomial(Index count, std::span<const Real> weights, RandomStream& random);

/// The outcome of one draw from weights that add up to about 1.
Index drawOne(std::span<const Real> weights, RandomStream& random);

/// The relative probabilities of a fork's second draw, from the squared norm that each branch's operator leaves.
void findExcessWeights(std::span<const Real> weights, std::span<const Real> minProbabilities,
                       std::vector<Real>& probabilities);

/// The stream of a group's terminal measurements and readout errors. Each group that ends has a leader of its own.
RandomStream streamAtEnd(std::uint64_t seed, Index leader);

/// The stream that shuffles the record of a run's shots.
RandomStream streamOfRecord(std::uint64_t seed);

/// The shots of a group that take one branch.
struct ShotPart {
    int branch = 0;
    ShotGroup group;
};

/// Divides groups at forks. The leader draws as it would alone, so a device can simulate it without knowing of the
/// others, its followers. One thread may use a divider at a time.
class ShotDivider {
public:
    explicit ShotDivider(std::uint64_t seed);

    /// Throws InputError if the probabilities' total is zero or not finite.
    [[nodiscard]] int leadersBranch(Index leader, std::uint64_t draw, std::span<const Real> probabilities) const;

    /// The parts last until the next call. The leader's is numbered first, so the leader goes on leading it.
    std::span<const ShotPart> divide(ShotGroup group, int leadersBranch, std::uint64_t draw,
                                     std::span<const Real> probabilities);

private:
    std::uint64_t seed_;
    std::uint64_t followersKey_;
    std::vector<Real> remaining_;
    std::vector<ShotPart> parts_;
};

}  // namespace quest::circuit
