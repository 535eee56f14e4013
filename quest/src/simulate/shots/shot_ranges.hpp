/** @file
 * A set of shot numbers, held as ranges.
 */
#pragma once

#include <map>

#include "core/backend/shot_batch.hpp"

namespace quest::circuit {

class ShotRanges {
public:
    void add(ShotGroup group);

    /// How many of the group's shots are in the set.
    [[nodiscard]] Index numIn(ShotGroup group) const;

    [[nodiscard]] bool covers(ShotGroup group) const;

    /// Ascending. No two touch.
    [[nodiscard]] std::vector<ShotGroup> groups() const;

private:
    std::map<Index, Index> firstOfEnd_;  ///< Each range's first shot, by the shot after its last.
};

}  // namespace quest::circuit
