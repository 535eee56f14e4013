/** @file
 * Divides a batch's steps into stages. Addresses are vectors modulo 2: the flips of a stage span a subspace, and the
 * blocks are its cosets.
 */
#include <algorithm>

#include "cpu/batch/program.hpp"

namespace quest::cpu::batch {

namespace {

class Subspace {
public:
    [[nodiscard]] int dimension() const { return countBits(pivots_); }

    void add(Place address) {
        const Place rest = reduced(address);
        if (rest == 0) return;
        basis_.at(highestBit(rest)) = rest;
        pivots_ |= bit(highestBit(rest));
    }

    /// The number of the coset, which is linear in the address.
    [[nodiscard]] Mask blockOf(Place place) const {
        return extractBits(reduced(addressOf(place)), lowBits(maxQubits) & ~pivots_);
    }

private:
    [[nodiscard]] Place reduced(Place address) const {
        while ((address & pivots_) != 0) address ^= basis_[highestBit(address & pivots_)];
        return address;
    }

    std::array<Place, maxQubits> basis_{};  ///< By their highest bits, which are the pivots.
    Mask pivots_ = 0;
};

/// Keeps the directions that stay within a block. The others lead to the starts of the blocks that the step visits.
void confineToBlocks(Step& step, const Subspace& subspace, Program& program) {
    step.blockStarts = static_cast<int>(program.starts.size());
    program.starts.resize(program.starts.size() + program.numBlocks, nowhere);
    const std::span starts = std::span(program.starts).subspan(step.blockStarts);
    if (program.numBlocks == 1) {
        starts[0] = step.start;
        return;
    }

    std::vector<Mask> visited{subspace.blockOf(step.start)};
    starts[visited[0]] = step.start;
    int numKept = 0;
    for (int k = 0; k < step.numDirections; k++) {
        const Place direction = step.directions[k];
        const Mask move = subspace.blockOf(direction);
        if (const Place known = starts[visited[0] ^ move]; known != nowhere) {
            step.directions[numKept++] = direction ^ known ^ step.start;
            continue;
        }
        for (std::size_t old = 0, numOld = visited.size(); old < numOld; old++) {
            visited.push_back(visited[old] ^ move);
            starts[visited.back()] = starts[visited[old]] ^ direction;
        }
    }
    step.numDirections = numKept;

    // An addition to a key's sum need not wait for the last one if the key changes at each move.
    std::partition(step.directions.begin(), step.directions.begin() + numKept,
                   [](Place direction) { return keyOf(direction) != 0; });
}

}  // namespace

std::vector<Stage> formStages(std::span<const Step> steps, int numBlockBits, Program& program) {
    std::vector<Stage> stages;
    for (auto next = steps.begin(); next != steps.end();) {
        Stage& stage = stages.emplace_back();
        Subspace subspace;
        for (; next != steps.end(); ++next) {
            Subspace wider = subspace;
            for (int k = 0; k < next->numFlips; k++) wider.add(next->flips[k]);
            if (wider.dimension() > numBlockBits) break;
            subspace = wider;
            stage.push_back(*next);
        }
        for (int k = 0; k < program.numQubits && subspace.dimension() < numBlockBits; k++) subspace.add(Place{1} << k);
        for (Step& step : stage) confineToBlocks(step, subspace, program);
    }
    return stages;
}

}  // namespace quest::cpu::batch
