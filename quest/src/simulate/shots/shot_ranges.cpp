#include "simulate/shots/shot_ranges.hpp"

#include <algorithm>

namespace quest::circuit {

void ShotRanges::add(ShotGroup group) {
    Index first = group.first;
    Index end = first + group.count;
    auto next = firstOfEnd_.lower_bound(first);
    for (; next != firstOfEnd_.end() && next->second <= end; next = firstOfEnd_.erase(next)) {
        first = std::min(first, next->second);
        end = std::max(end, next->first);
    }
    firstOfEnd_.emplace_hint(next, end, first);
}

Index ShotRanges::numIn(ShotGroup group) const {
    const Index end = group.first + group.count;
    Index count = 0;
    for (auto next = firstOfEnd_.upper_bound(group.first); next != firstOfEnd_.end() && next->second < end; ++next)
        count += std::min(end, next->first) - std::max(group.first, next->second);
    return count;
}

bool ShotRanges::covers(ShotGroup group) const {
    const auto range = firstOfEnd_.lower_bound(group.first + group.count);
    return range != firstOfEnd_.end() && range->second <= group.first;
}

std::vector<ShotGroup> ShotRanges::groups() const {
    std::vector<ShotGroup> all;
    all.reserve(firstOfEnd_.size());
    for (const auto& [end, first] : firstOfEnd_) all.push_back({first, end - first});
    return all;
}

}  // namespace quest::circuit
