#include "gpu/program/batch/schedule.hpp"

#include <algorithm>
#include <bitset>

namespace quest::gpu::batch {

namespace {

constexpr std::size_t windowSize = 192;
static_assert(windowSize >= maxButterfliesPerPass);

/// Positions in a window of butterflies.
using Positions = std::bitset<windowSize>;

/// For each butterfly of a window, the earlier ones that it cannot overtake.
std::vector<Positions> prerequisitesIn(std::span<const LoweredButterfly> butterflies, std::span<const int> window) {
    std::vector<Positions> prerequisites(window.size());
    for (std::size_t later = 0; later < window.size(); later++)
        for (std::size_t earlier = 0; earlier < later; earlier++)
            if (!butterflies[window[later]].commutesWith(butterflies[window[earlier]]))
                prerequisites[later].set(earlier);
    return prerequisites;
}

/// Grows a tile one flip at a time, always by the one that lets the most butterflies run.
class TileSearch {
public:
    TileSearch(std::span<const LoweredButterfly> butterflies, std::span<const int> window, Basis& tile)
        : prerequisites_(prerequisitesIn(butterflies, window)), tile_(tile) {
        for (const int number : window) flips_.push_back(butterflies[number].flip);
    }

    Positions run(int numTileBits, std::size_t capacity) {
        findRemainders();
        done_ = runnableWith(0);
        while (tile_.size() < numTileBits && done_.count() < std::min(capacity, flips_.size())) {
            std::vector<Address> tried;
            Positions best;
            Address bestFlip = 0;
            for (std::size_t k = 0; k < flips_.size(); k++) {
                if (done_[k] || (prerequisites_[k] & ~done_).any() || std::ranges::count(tried, remainders_[k]) > 0)
                    continue;
                const Positions runnable = runnableWith(tried.emplace_back(remainders_[k]));
                if (runnable.count() <= best.count()) continue;
                best = runnable;
                bestFlip = flips_[k];
            }
            tile_.add(bestFlip);
            done_ = best;
            findRemainders();
        }
        return done_;
    }

private:
    void findRemainders() {
        remainders_.resize(flips_.size());
        std::ranges::transform(flips_, remainders_.begin(), [&](Address flip) { return tile_.remainderOf(flip); });
    }

    [[nodiscard]] Positions runnableWith(Address remainder) const {
        Positions runnable = done_;
        for (std::size_t k = 0; k < flips_.size(); k++)
            if ((remainders_[k] == 0 || remainders_[k] == remainder) && (prerequisites_[k] & ~runnable).none())
                runnable.set(k);
        return runnable;
    }

    std::vector<Positions> prerequisites_;
    Basis& tile_;
    std::vector<Address> flips_;
    std::vector<Address> remainders_;
    Positions done_;
};

/// A lane can reverse a matrix for all of its pairs, but not for some of them.
bool tryToJoin(ScheduledStage& stage, const LoweredButterfly& butterfly) {
    if (butterfly.flip == 0) return true;
    const std::vector<Address>& axes = stage.axes.vectors();
    const auto axis = std::ranges::find(axes, butterfly.flip) - axes.begin();
    if (axis == std::ssize(axes) && (axis == numAxes || stage.axes.spans(butterfly.flip))) return false;
    const bool isMatrix = butterfly.form == Form::matrix || butterfly.form == Form::controlledMatrix;
    const Predicate orientation = isMatrix ? butterfly.selector & ~always : 0;
    for (int other = 0; other < std::ssize(axes); other++)
        if (other != axis &&
            (hasOddParity(orientation & axes[other]) || hasOddParity(stage.orientations.at(other) & butterfly.flip)))
            return false;
    Predicate& own = stage.orientations.at(axis);
    if (orientation != 0 && own != 0 && own != orientation) return false;
    own |= orientation;
    stage.axes.add(butterfly.flip);
    return true;
}

}  // namespace

std::vector<ScheduledPass> schedulePasses(std::span<const LoweredButterfly> butterflies, const Basis& line,
                                          int numTileBits, bool isTiled, int capacity) {
    std::vector<ScheduledPass> passes;
    std::vector<int> window;
    for (int next = 0; next < std::ssize(butterflies) || !window.empty();) {
        const int segment = butterflies[window.empty() ? next : window.front()].segment;
        while (window.size() < windowSize && next < std::ssize(butterflies) && butterflies[next].segment == segment)
            window.push_back(next++);

        ScheduledPass& pass = passes.emplace_back(ScheduledPass{{}, line});
        const Positions chosen =
            isTiled ? TileSearch(butterflies, window, pass.tile).run(numTileBits, capacity) : ~Positions();
        std::vector<int> rest;
        for (std::size_t k = 0; k < window.size(); k++)
            (chosen[k] && std::ssize(pass.butterflies) < capacity ? pass.butterflies : rest).push_back(window[k]);
        window = std::move(rest);
    }
    return passes;
}

std::vector<ScheduledStage> scheduleStages(std::span<const LoweredButterfly> butterflies, std::span<const int> ofPass) {
    const std::vector<Positions> prerequisites = prerequisitesIn(butterflies, ofPass);
    std::vector<ScheduledStage> stages;
    for (Positions done; done.count() < ofPass.size();) {
        ScheduledStage& stage = stages.emplace_back();
        for (std::size_t k = 0; k < ofPass.size(); k++) {
            if (done[k] || (prerequisites[k] & ~done).any() || !tryToJoin(stage, butterflies[ofPass[k]])) continue;
            stage.butterflies.push_back(ofPass[k]);
            done.set(k);
        }
    }
    return stages;
}

}  // namespace quest::gpu::batch
