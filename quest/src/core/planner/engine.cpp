#include "core/planner/engine.hpp"

#include <utility>

#include "core/backend/costs.hpp"
#include "core/backend/shard.hpp"
#include "core/base/errors.hpp"
#include "core/operations/paulis.hpp"
#include "core/planner/ladders.hpp"
#include "core/runtime/settings.hpp"

namespace quest {

Engine::Engine(Shard& shard) : store_(shard), shard_(&shard), rankBits_(shard.rankBits()) {}

/// On a smaller store, the search would show in the time.
bool Engine::repaysLookingForLadders() const {
    const StoreSpec& spec = store_.spec();
    return rankBits_ == 0 && spec.numBits >= costsOf(spec.device).searchBits && store_.takesButterflies();
}

// NOLINTNEXTLINE(misc-no-recursion): the parts of a wide rotation are narrow.
void Engine::defer(Operation operation) {
    if ((rankBits_ != 0 || isInParts_) && isWide(operation)) {
        applyWide(std::move(operation));
        return;
    }
    isSettled_ = false;
    if (operation.kind == Operation::Kind::swap && operation.controls.mask == 0) {
        map_.swapImages(operation.targets[0], operation.targets[1]);
        return;
    }
    operation = relabelled(std::move(operation), map_);
    const Index limit = settings::get(Setting::queueBytes);
    if (looksForLadders_) {
        unmergedBytes_ += static_cast<Index>(sizeof(Operation) + operation.elements.size() * sizeof(Complex));
        unmerged_.push_back(std::move(operation));
        if (unmergedBytes_ >= limit) queueUnmerged();
    } else {
        queue_.push(std::move(operation));
    }
    if (queue_.bytes() >= limit) flush(QubitOrder::any);
}

void Engine::queueUnmerged() {
    unmergedBytes_ = 0;
    for (Operation& operation : foldLadders(std::exchange(unmerged_, {}))) queue_.push(std::move(operation));
}

// NOLINTNEXTLINE(misc-no-recursion)
void Engine::applyWide(Operation rotation) {
    if (!isInParts_ && countBits(rotation.nonDiagonalQubits()) <= store_.spec().numBits) {
        makeLocal(rotation.nonDiagonalQubits());
        store_.apply(relabelled(std::move(rotation), map_));
        return;
    }
    const auto [flips, term] = narrow({rotation.string, rotation.elements[1]});
    rotation.string = term.string;
    rotation.elements[1] = term.weight;
    for (const Operation& flip : flips) defer(flip);
    defer(std::move(rotation));
    for (const Operation& flip : flips) defer(flip);
}

void Engine::makeLocal(Mask qubits) {
    flush(QubitOrder::any);
    if ((map_(qubits) & rankBits_) == 0) return;
    quest::makeLocal(qubits, *shard_, map_);
    isSettled_ = map_.isIdentity();
}

void Engine::splitOn(const std::vector<int>& qubits) {
    flush(QubitOrder::any);
    if (rankBits_ == 0) return;
    quest::splitOn(qubits, *shard_, map_);
    isSettled_ = map_.isIdentity();
}

void Engine::runQueue(QubitOrder order) {
    queueUnmerged();
    if (queue_.isEmpty() && order == QubitOrder::any) return;
    FlushState flush{.untouched = untouched_, .isUntouchedCertain = std::exchange(isUntouchedCertain_, false)};
    if (rankBits_ != 0)
        runOnRanks(queue_.take(), *shard_, map_, order);
    else
        runOnStore(queue_.take(), store_, map_, order, flush);
    untouched_ = flush.untouched;
    if (!flush.unfinished.empty()) {
        for (Operation& operation : flush.unfinished) queue_.push(std::move(operation));
        throw Interruption();
    }
    isSettled_ = map_.isIdentity();
}

void Engine::forget() {
    queue_.take();
    unmerged_.clear();
    unmergedBytes_ = 0;
    map_ = {};
    untouched_ = {};
    isSettled_ = true;
}

void Engine::expectBasisState(Index index, bool isCertain) {
    isUntouchedCertain_ = isCertain;
    if (shard_ == nullptr) untouched_ = {lowBits(store_.spec().numBits), static_cast<Mask>(index)};
}

}  // namespace quest
