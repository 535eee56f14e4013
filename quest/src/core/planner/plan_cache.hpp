/** @file
 * Keeps the results of searchGroups, for a circuit that is run again with other angles.
 *
 * A search sees only the shapes of operations. The cache compares all of its arguments, so it never changes a plan.
 */
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <unordered_map>

#include "core/planner/partition.hpp"

namespace quest {

/// Threads may share a cache.
class PlanCache {
public:
    struct Question {
        std::vector<Footprint> items;
        GroupRules rules;
        int effort = 0;
        int maxGroups = 0;
        PlanRandom random;

        bool operator==(const Question& other) const = default;
    };

    /// While a Use object lives, this thread's searches go through the cache.
    class Use {
    public:
        explicit Use(PlanCache& cache);
        Use(const Use&) = delete;
        Use& operator=(const Use&) = delete;
        ~Use();

    private:
        PlanCache* earlier_;
    };

    /// The cache forgets everything when it would outgrow `maxBytes`.
    explicit PlanCache(Index maxBytes = Index{32} << 20) : maxBytes_(maxBytes) {}

    /// The cache that this thread uses, or null.
    static PlanCache* current();

    /// Calls `search` only for a new question. In either case, `random` ends in the state that the search leaves.
    Partition answer(Question question, PlanRandom& random, const std::function<Partition()>& search);

    [[nodiscard]] Index numSearches() const;

private:
    struct Answer {
        Partition partition;
        PlanRandom random;
    };
    struct Hash {
        std::size_t operator()(const Question& question) const;
    };

    mutable std::mutex mutex_;
    std::unordered_map<Question, Answer, Hash> answers_;
    Index maxBytes_;
    Index bytes_ = 0;
    Index numSearches_ = 0;
};

}  // namespace quest
