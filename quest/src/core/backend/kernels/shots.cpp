#include "core/backend/kernels/shots.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "core/base/errors.hpp"

namespace quest::kernels {

void Tally::add(std::vector<OutcomeCount> batch) {
    runs_.push_back(std::move(batch));
    while (runs_.size() > 1 && runs_[runs_.size() - 2].size() <= 2 * runs_.back().size()) mergeLastTwo();
}

std::vector<OutcomeCount> Tally::finish() {
    while (runs_.size() > 1) mergeLastTwo();
    return runs_.empty() ? std::vector<OutcomeCount>{} : std::move(runs_.back());
}

void Tally::mergeLastTwo() {
    const std::vector<OutcomeCount> second = std::move(runs_.back());
    runs_.pop_back();
    std::vector<OutcomeCount> merged;
    merged.reserve(runs_.back().size() + second.size());
    auto next = second.begin();
    for (OutcomeCount entry : runs_.back()) {
        while (next != second.end() && next->outcome < entry.outcome) merged.push_back(*next++);
        if (next != second.end() && next->outcome == entry.outcome) entry.count += (next++)->count;
        merged.push_back(entry);
    }
    merged.insert(merged.end(), next, second.end());
    runs_.back() = std::move(merged);
}

Tickets ticketsOfAllRanks(Index own) {
    const std::vector<Index> all = ranks::gather(own);
    return {std::reduce(all.begin(), all.begin() + ranks::own()), own, std::reduce(all.begin(), all.end())};
}

std::vector<OutcomeCount> countsOfAllRanks(const std::vector<OutcomeCount>& own) {
    Tally tally;
    for (int rank = 0; rank < ranks::count(); rank++)
        tally.add(ranks::fromRoot(rank == ranks::own() ? own : std::vector<OutcomeCount>{}, rank));
    return tally.finish();
}

void checkTotalWeight(Real total) {
    if (total > 0 && std::isfinite(total)) return;
    throw InputError(fmt::format(
        "The state's total probability is {}, so no shot can be drawn from it. Give the register a normalised state.",
        static_cast<double>(total)));
}

}  // namespace quest::kernels
