/** @file
 * Combines the values of any range of memory cells, in a time that is logarithmic once it has caught up with the
 * cells that changed. With it, comparing a wide register costs little more than the stores since the last comparison.
 */
#pragma once

#include <cstdint>
#include <vector>

namespace quest::circuit {

/// A segment tree, whose leaves are read only when a range is asked for. 0 must be the identity of `combine`.
class RangeTree {
public:
    /// Notes that these cells may have changed. It costs nothing before the first call of `over`.
    void touch(std::int64_t first, std::int64_t count = 1) {
        for (std::int64_t cell = first; cell < first + count && cell < numLeaves(); cell++) {
            if (isStale_[cell]) continue;
            isStale_[cell] = true;
            stale_.push_back(cell);
        }
    }

    [[nodiscard]] bool isInUse() const { return !nodes_.empty(); }

    /// The combination of leafOf(cell) for the cells from `first` up to `end`, of `numCells` in all.
    template <typename LeafOf, typename Combine>
    int over(std::int64_t first, std::int64_t end, std::int64_t numCells, const LeafOf& leafOf,
             const Combine& combine) {
        if (!isInUse()) {
            nodes_.resize(2 * numCells);
            isStale_.resize(numCells);
            touch(0, numCells);
        }
        for (const std::int64_t cell : stale_) {
            isStale_[cell] = false;
            std::int64_t node = numLeaves() + cell;
            for (int value = leafOf(cell); nodes_[node] != value; node /= 2) {
                nodes_[node] = value;
                if (node == 1) break;
                value = combine(value, nodes_[node ^ 1]);
            }
        }
        stale_.clear();

        int result = 0;
        for (first += numLeaves(), end += numLeaves(); first < end; first /= 2, end /= 2) {
            if (first % 2 == 1) result = combine(result, nodes_[first++]);
            if (end % 2 == 1) result = combine(result, nodes_[--end]);
        }
        return result;
    }

private:
    [[nodiscard]] std::int64_t numLeaves() const { return std::ssize(nodes_) / 2; }

    std::vector<int> nodes_;  ///< Node k combines nodes 2k and 2k + 1, and the second half are the leaves.
    std::vector<bool> isStale_;
    std::vector<std::int64_t> stale_;
};

}  // namespace quest::circuit
