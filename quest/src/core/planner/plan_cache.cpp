#include "core/planner/plan_cache.hpp"

#include <utility>

namespace quest {

namespace {

PlanCache*& cacheOfThread() {
    thread_local PlanCache* cache = nullptr;  // NOLINT(*-avoid-non-const-global-variables)
    return cache;
}

}  // namespace

PlanCache::Use::Use(PlanCache& cache) : earlier_(std::exchange(cacheOfThread(), &cache)) {}
PlanCache::Use::~Use() { cacheOfThread() = earlier_; }

PlanCache* PlanCache::current() { return cacheOfThread(); }

std::size_t PlanCache::Hash::operator()(const Question& question) const {
    constexpr Mask multiplier = 1'000'003;
    Mask hash = question.rules.universe ^ question.rules.anchors;
    for (const Footprint& item : question.items)
        hash = ((hash * multiplier) + item.nonDiagonal) * multiplier + item.nonDiagonalInX;
    return hash;
}

Partition PlanCache::answer(Question question, PlanRandom& random, const std::function<Partition()>& search) {
    std::unique_lock lock(mutex_);
    if (const auto found = answers_.find(question); found != answers_.end()) {
        random = found->second.random;
        return found->second.partition;
    }
    lock.unlock();
    Partition partition = search();
    const auto bytes = static_cast<Index>(sizeof(Question) + sizeof(Answer) + partition.groups.size() * sizeof(Group) +
                                          question.items.size() * (sizeof(Footprint) + sizeof(int)));
    lock.lock();
    numSearches_++;
    if (bytes_ + bytes > maxBytes_) {
        answers_.clear();
        bytes_ = 0;
    }
    if (bytes <= maxBytes_ && answers_.try_emplace(std::move(question), Answer{partition, random}).second)
        bytes_ += bytes;
    return partition;
}

Index PlanCache::numSearches() const {
    const std::lock_guard lock(mutex_);
    return numSearches_;
}

}  // namespace quest
