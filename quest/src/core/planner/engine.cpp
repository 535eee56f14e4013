#include "core/planner/engine.hpp"

#include "core/settings/settings.hpp"

namespace quest {

void Engine::defer(Operation operation) {
    if (!Queue::accepts(operation)) {
        flush(QubitOrder::any);
        store_.apply(relabelled(std::move(operation), map_));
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

void Engine::runQueue(QubitOrder order) {
    if (queue_.isEmpty() && order == QubitOrder::any) return;
    runInPasses(queue_.take(), store_, map_, order);
    isSettled_ = map_.isIdentity();
}

void Engine::forget() {
    queue_.take();
    map_ = {};
    isSettled_ = true;
}

}  // namespace quest
