#include "core/backend/gpu_choice.hpp"

#include <algorithm>
#include <numeric>

#include "core/base/checks.hpp"
#include "core/base/output.hpp"

namespace quest::gpu {

namespace {

/// With less free memory, even a small register's staging areas and scratch memory might not fit.
constexpr std::size_t minFreeBytes = std::size_t{64} << 20;

/// The listed GPUs, or else all of them with `first` in front.
std::vector<int> candidatesOf(Runtime& from, const std::vector<int>& listed, int first) {
    const int count = from.numVisible();
    for (const int ordinal : listed)
        checkAlways(ordinal < count, "QUEST_GPUS lists GPU {}, but {} visible. List numbers from 0 to {}.", ordinal,
                    count == 1 ? "only one is" : fmt::format("only {} are", count), count - 1);
    if (!listed.empty()) return listed;
    std::vector<int> all(count);
    std::iota(all.begin(), all.end(), 0);
    std::stable_partition(all.begin(), all.end(), [&](int ordinal) { return ordinal == first; });
    return all;
}

Status examine(Runtime& from, int ordinal) {
    Status status = from.probe(ordinal);
    if (status.whyUnusable.empty() && status.freeBytes < minFreeBytes)
        status.whyUnusable = fmt::format("is full, with {} free", formatBytes(static_cast<double>(status.freeBytes)));
    return status;
}

}  // namespace

HomeChoice chooseHome(Runtime& from, const std::vector<int>& listed, std::optional<int> rankOnNode) {
    if (std::optional<std::string> reason = from.whyNoneVisible()) return {.whyNone = std::move(*reason)};
    std::vector<int> candidates = candidatesOf(from, listed, rankOnNode ? 0 : from.current());
    if (rankOnNode) candidates = {candidates[*rankOnNode % candidates.size()]};
    std::string reasons;
    for (const int ordinal : candidates) {
        const Status status = examine(from, ordinal);
        if (status.whyUnusable.empty()) return {ordinal, {}};
        reasons += fmt::format("{}GPU {} {}", reasons.empty() ? "" : "; ", ordinal, status.whyUnusable);
    }
    return {.whyNone = reasons};
}

std::vector<Room> roomsForParts(Runtime& from, const std::vector<int>& listed, int home) {
    const std::string model = from.probe(home).model;
    const std::vector<int> candidates = candidatesOf(from, listed, home);
    std::vector<Room> rooms;
    for (const int ordinal : candidates)
        if (const Status status = examine(from, ordinal); status.whyUnusable.empty() && status.model == model)
            rooms.push_back({ordinal, roomWithin(status.freeBytes) / std::ranges::count(candidates, ordinal)});
    return rooms;
}

std::size_t roomWithin(std::size_t freeBytes) {
    constexpr std::size_t usualReserve = std::size_t{1} << 30;
    return freeBytes - std::min(freeBytes / 2, std::max(usualReserve, freeBytes / 32));
}

}  // namespace quest::gpu
