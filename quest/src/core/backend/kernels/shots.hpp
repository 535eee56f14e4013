/** @file
 * Draws shots on the device that holds the state. It sums the weights of blocks of basis states and scans the sums.
 * Each shot then finds its block by binary search, and its basis state by a walk through that block.
 *
 * The sums are converted to integers, called tickets, before the scan. A parallel scan of reals would round differently
 * from run to run, and could give shots to a block of zeros. Every rank of a distributed state draws every shot, and
 * keeps those that fall in its share.
 */
#pragma once

#include <algorithm>
#include <vector>

#include "core/backend/kernels/reduction.hpp"
#include "core/backend/ranks.hpp"
#include "core/base/errors.hpp"
#include "core/base/host_memory.hpp"
#include "core/base/philox.hpp"

namespace quest::kernels {

/// The tickets that the whole state's weight earns, before rounding down.
inline constexpr Real ticketsInAll = 0x1p62;

/// The first of `count` ascending values that exceeds `limit`, or `count`.
QUEST_HOST_DEVICE Index firstAbove(const Index* values, Index count, Index limit) {
    Index first = 0;
    while (count > 0) {
        const Index half = count / 2;
        const bool isBeyond = values[first + half] <= limit;
        first += isBeyond ? half + 1 : 0;
        count = isBeyond ? count - half - 1 : half;
    }
    return first;
}

/// A weight, or zero if that is negative. NaN is kept, so that the total shows it.
template <typename Source>
struct Chance {
    using Value = Real;
    static constexpr KernelInfo info{"quest::sumBlocks", Pattern::reduce};
    Source populations;

    static Work cost() { return Source::cost(); }
    QUEST_HOST_DEVICE Real operator()(Mask i) const {
        const Real weight = populations(i).re;
        return weight < 0 ? 0 : weight;
    }
};

struct IssueTickets {
    static constexpr KernelInfo info{"quest::issueTickets"};
    Index* tickets;
    const Real* blockSums;
    Real total;

    static Work cost() { return reads<Real>() + writes<Index>() + flops(2); }
    QUEST_HOST_DEVICE void operator()(Index block) const {
        tickets[block] = static_cast<Index>(blockSums[block] / total * ticketsInAll);
    }
};

/// The outcome of a shot that falls to another rank or part.
inline constexpr Index elsewhere = -1;

template <typename Source>
struct DrawShots {
    static constexpr KernelInfo info{"quest::drawShots"};
    Index* outcomes;
    Chance<Source> chance;
    const Index* ticketEnds;
    Index numBlocks;
    Index blockSize;
    Real total;
    Tickets tickets;
    Shots shots;
    Index firstShot;

    /// The search ends in a cache line that no other shot has fetched, and the walk uses half of its last line.
    [[nodiscard]] Work cost() const {
        constexpr Index sectorsPerLine = 4;
        return repeated(Source::cost(), blockSize / 2) + repeated(readsSector(), sectorsPerLine * 3 / 2) +
               writes<Index>();
    }

    QUEST_HOST_DEVICE void operator()(Index i) const {
        const Index numTickets = tickets.inAll;
        const double draw = toUniform(philox(shots.key, 0, firstShot + i).low);
        const auto scaled = static_cast<Index>(draw * static_cast<double>(numTickets));
        const Index drawn = (scaled < numTickets ? scaled : numTickets - 1) - tickets.before;
        if (drawn < 0 || drawn >= tickets.own) {
            outcomes[i] = elsewhere;
            return;
        }
        // A part's blocks, which each round down, may have a few tickets less than the part was given.
        const Index ticket = drawn < ticketEnds[numBlocks - 1] ? drawn : ticketEnds[numBlocks - 1] - 1;
        const Index block = firstAbove(ticketEnds, numBlocks, ticket);
        const Index withinBlock = ticket - (block == 0 ? 0 : ticketEnds[block - 1]);
        const Index basisState = walk(block * blockSize, static_cast<Real>(withinBlock) / ticketsInAll * total);
        outcomes[i] = static_cast<Index>(shots.outcomeOf(shots.firstState + basisState));
    }

private:
    /// If rounding leaves some of `remaining` at the block's end, the last state with any weight takes the shot.
    [[nodiscard]] QUEST_HOST_DEVICE Index walk(Index first, Real remaining) const {
        Index chosen = first;
        for (Index index = first; index < first + blockSize && remaining >= 0; index++) {
            const Real weight = chance(index);
            chosen = weight > 0 ? index : chosen;
            remaining -= weight;
        }
        return chosen;
    }
};

struct MarkRuns {
    static constexpr KernelInfo info{"quest::markOutcomes"};
    Index* marks;
    const Index* sorted;

    static Work cost() { return reads<Index>() + writes<Index>(); }
    QUEST_HOST_DEVICE void operator()(Index i) const { marks[i] = i == 0 || sorted[i] != sorted[i - 1] ? 1 : 0; }
};

struct CountRuns {
    static constexpr KernelInfo info{"quest::countOutcomes"};
    OutcomeCount* counts;
    const Index* sorted;
    const Index* runNumbers;
    Index numShots;

    static Work cost() { return reads<Index>(2) + writes<OutcomeCount>(); }
    QUEST_HOST_DEVICE void operator()(Index i) const {
        if (i > 0 && sorted[i] == sorted[i - 1]) return;
        counts[runNumbers[i] - 1] = {sorted[i], firstAbove(sorted + i, numShots - i, sorted[i])};
    }
};

/// Merges the sorted counts of batches, always two of like size, so that the time is that of a merge sort.
class Tally {
public:
    void add(std::vector<OutcomeCount> batch);
    std::vector<OutcomeCount> finish();

private:
    void mergeLastTwo();

    std::vector<std::vector<OutcomeCount>> runs_;
};

/// Throws InputError unless the total is positive and finite.
void checkTotalWeight(Real total);

/// These two are collective.
Tickets ticketsOfAllRanks(Index own);
std::vector<OutcomeCount> countsOfAllRanks(const std::vector<OutcomeCount>& own);

/// The scratch arrays of a batch of shots.
struct ShotArrays {
    Index* outcomes;
    Index* runNumbers;
    OutcomeCount* counts;
    Workspace workspace;
};

template <typename Executor>
std::vector<OutcomeCount> countOutcomes(Executor& executor, const ShotArrays& arrays, Index numShots) {
    executor.sort(arrays.outcomes, numShots, arrays.workspace);
    executor.forEach(numShots, MarkRuns{arrays.runNumbers, arrays.outcomes});
    executor.scan(arrays.runNumbers, numShots, arrays.workspace);
    executor.forEach(numShots, CountRuns{arrays.counts, arrays.outcomes, arrays.runNumbers, numShots});

    Index numRuns = 0;
    fetch(executor, &numRuns, arrays.runNumbers + numShots - 1, 1);
    std::vector<OutcomeCount> counts;
    reserveForFilling(counts, numRuns);
    counts.resize(numRuns);
    fetch(executor, counts.data(), arrays.counts, numRuns);
    return counts;
}

template <typename Executor, typename Source>
std::vector<OutcomeCount> sample(Executor& executor, const Source& populations, int numQubits, const Shots& shots,
                                 bool isDistributed) {
    // Smaller blocks shorten each shot's walk, and lengthen the scan.
    constexpr int maxBlockNumberBits = 22;
    constexpr int minBlockBits = 4;
    constexpr Index maxShotsPerBatch = powerOfTwo(20);

    const int blockBits = std::max(numQubits - maxBlockNumberBits, std::min(numQubits, minBlockBits));
    const Index numBlocks = powerOfTwo(numQubits - blockBits);
    const Index batchSize = std::min(shots.count, maxShotsPerBatch);
    const Reduction ofBlocks(Executor::device, Domain::of(numQubits), lowBits(numQubits) & ~lowBits(blockBits));
    const Reduction ofTotal(Executor::device, Domain::of(numQubits - blockBits));
    const std::size_t workspaceBytes = Executor::workspaceBytes(std::max(batchSize, numBlocks));
    const auto [blockPartials, totalPartials, ticketEnds, outcomes, runNumbers, counts, spare] =
        scratchArrays<Real, Real, Index, Index, Index, OutcomeCount, std::byte>(
            executor, ofBlocks.numPartials, ofTotal.numPartials, numBlocks, batchSize, batchSize, batchSize,
            static_cast<Index>(workspaceBytes));
    const ShotArrays arrays{outcomes, runNumbers, counts, {spare, workspaceBytes}};

    const Chance<Source> chance{populations};
    const Real* blockSums = reduce(executor, ofBlocks, chance, blockPartials);
    const bool isPart = shots.tickets.inAll > 0;
    Real total = isPart ? shots.totalWeight : sumOf(executor, ofTotal, Partials<Real>{blockSums}, totalPartials);
    if (isDistributed) ranks::sum(&total, 1);
    checkTotalWeight(total);
    executor.forEach(numBlocks, IssueTickets{ticketEnds, blockSums, total});
    executor.scan(ticketEnds, numBlocks, arrays.workspace);
    Tickets tickets = shots.tickets;
    if (!isPart) tickets.own = tickets.inAll = fetchOne(executor, ticketEnds + numBlocks - 1);
    if (isDistributed) tickets = ticketsOfAllRanks(tickets.own);

    Tally tally;
    DrawShots<Source> draw{outcomes, chance, ticketEnds, numBlocks, powerOfTwo(blockBits), total, tickets, shots, 0};
    while (draw.firstShot < shots.count) {
        if (draw.firstShot > 0 && !isDistributed) throwIfInterrupted();
        const Index numShots = std::min(batchSize, shots.count - draw.firstShot);
        executor.forEach(numShots, draw);
        tally.add(countOutcomes(executor, arrays, numShots));
        draw.firstShot += numShots;
    }
    std::vector<OutcomeCount> own = tally.finish();
    if (!own.empty() && own.front().outcome == elsewhere) own.erase(own.begin());
    return isDistributed ? countsOfAllRanks(own) : std::move(own);
}

}  // namespace quest::kernels
