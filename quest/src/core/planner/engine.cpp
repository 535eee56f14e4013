#include "core/planner/engine.hpp"

#include "core/backend/shard.hpp"
#include "core/base/errors.hpp"
#include "core/operations/paulis.hpp"
#include "core/runtime/settings.hpp"

namespace quest {

Engine::Engine(Shard& shard) : store_(shard), shard_(&shard), rankBits_(shard.rankBits()) {}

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
    queue_.push(relabelled(std::move(operation), map_));
    if (queue_.bytes() >= settings::get(Setting::queueBytes)) flush(QubitOrder::any);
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
    if (queue_.isEmpty() && order == QubitOrder::any) return;
    FlushState flush{.untouched = untouched_};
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
    map_ = {};
    untouched_ = {};
    isSettled_ = true;
}

void Engine::expectBasisState(Index index) {
    if (shard_ == nullptr) untouched_ = {lowBits(store_.spec().numBits), static_cast<Mask>(index)};
}

}  // namespace quest
