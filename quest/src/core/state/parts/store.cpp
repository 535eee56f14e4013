#include "core/state/parts/store.hpp"

#include <algorithm>
#include <utility>

#include "core/planner/passes.hpp"
#include "core/planner/plan_cache.hpp"
#include "core/planner/queue.hpp"

namespace quest::parts {

namespace {

/// Passes stop joining one visit at this many operations, so that a long run of them keeps the GPUs working.
constexpr std::size_t maxJoinedOperations = 1024;

}  // namespace

PartedStore::PartedStore(const StoreSpec& spec, const Layout& layout, const Hardware& hardware)
    : Store(spec), slots_(spec, layout, hardware), visitor_(slots_), kernels_(makeKernels(*this)) {}

PartedStore::PartedStore(const StoreSpec& spec, const Layout& layout)
    : Store(spec), slots_(spec, layout, modelledHardware()), visitor_(slots_), model_(makeModelStore(spec)) {
    slots_.assumeNoZeros();
}

PartedStore::~PartedStore() = default;

Traffic PartedStore::traffic() {
    startWaiting();
    return {.numPasses = numPasses_,
            .bytesSent = slots_.bytesSent(),
            .numVisits = visitor_.numVisits(),
            .numGpus = static_cast<int>(layout().gpus.size()),
            .bytesOnGpus = layout().bytesOnGpus(),
            .bytesOnHost = layout().bytesOnHost()};
}

/// A window need only move the bits that enter or leave a part. Those that leave go where those that enter have been.
PartedStore::Step PartedStore::stepOf(const Pass& pass) const {
    const Mask low = lowBits(layout().numPartBits);
    const BitMap& destination = pass.destination;
    const Mask entering = destination.inverse()(low) & ~low;
    Step step{pass.operations, {}, {}, nonDiagonalQubitsOf(pass.operations) | entering};
    Mask vacant = entering;
    for (const int position : BitsOf(low | entering)) {
        const int image = hasBit(low, destination[position]) ? destination[position] : lowestBit(vacant);
        step.inWindow.assign(position, image);
        vacant &= ~bit(image);
    }
    step.renaming = step.inWindow.inverse().then(destination);
    return step;
}

/// A queue turns any operation into those that a pass may hold.
void PartedStore::apply(const Operation& operation) {
    Queue queue;
    queue.push(operation);
    run({0, queue.take(), {}});
}

void PartedStore::run(const Pass& pass) {
    Step step = stepOf(pass);
    if (waiting_) {
        const BitMap earlierName = waiting_->renaming.inverse();
        const Mask needed = earlierName(step.needed);
        if (waiting_->operations.size() < maxJoinedOperations && visitor_.canHold(waiting_->needed | needed) &&
            waiting_->inWindow.isIdentity()) {
            for (Operation& operation : step.operations)
                waiting_->operations.push_back(relabelled(std::move(operation), earlierName));
            waiting_ = stepOf({0, std::move(waiting_->operations), waiting_->renaming.then(pass.destination)});
            return;
        }
        startWaiting(needed);
    }
    waiting_ = std::move(step);
}

void PartedStore::startWaiting(std::optional<Mask> neededNext) {
    if (!waiting_) return;
    Step step = std::move(*waiting_);
    waiting_.reset();
    if (!step.operations.empty() || !step.inWindow.isIdentity()) {
        Visit visit{.needed = step.needed, .neededNext = neededNext};
        const BitMap arrangement = visitor_.arrangementFor(visit);
        for (Operation& operation : step.operations) operation = relabelled(std::move(operation), arrangement);
        // Restoring the order of qubits that have this map is the permutation that the window must make.
        const BitMap startingMap = arrangement.inverse().then(step.inWindow.inverse()).then(arrangement);
        const Mask outside = ~lowBits(layout().numWindowBits);
        if (step.inWindow.isIdentity())
            visit.matters = [&](Index firstIndex) {
                return std::ranges::any_of(step.operations, [&](const Operation& operation) {
                    return operation.controls.within(outside).admit(firstIndex);
                });
            };
        // Every window asks the planner the same questions.
        PlanCache cache;
        const PlanCache::Use use(cache);
        Index numPasses = 0;
        visit.work = [&](Store& window, const Slots::Borrow& /*operand*/) {
            Shard shard(window, nullptr);
            BitMap map = startingMap;
            FlushState flush{.isInterruptible = false};
            runInPasses(step.operations, shard, map, QubitOrder::restored, flush);
            numPasses = shard.traffic().numPasses;
            // Profiles count a gate once, in the first window that it changes.
            for (Operation& operation : step.operations)
                if (operation.controls.within(outside).admit(window.spec().firstIndex)) operation.numGates = 0;
        };
        visitor_.run(visit);
        numPasses_ += numPasses;
    }
    visitor_.rename(step.renaming);
}

/// Takes as many of the pairs at a time as a window can.
void PartedStore::swapBits(const BitMap& pairs) {
    BitMap some;
    Mask needed = 0;
    for (const int first : BitsOf(pairs.displaced())) {
        const int second = pairs[first];
        if (second < first) continue;
        const Mask entering = first < layout().numPartBits ? bit(second) : 0;
        if (!visitor_.canHold(needed | entering)) {
            run({0, {}, std::exchange(some, {})});
            needed = 0;
        }
        some.swapImages(first, second);
        needed |= entering;
    }
    run({0, {}, some});
}

void PartedStore::upload(Index start, Index count, const void* source) {
    if (!model_) slots().upload(start, count, source);
}

void PartedStore::download(Index start, Index count, void* destination) {
    if (!model_) slots().download(start, count, destination);
}

void PartedStore::wait() { slots().finish(); }

Slots& PartedStore::slots() {
    startWaiting();
    return slots_;
}

Visitor& PartedStore::visitor() {
    startWaiting();
    return visitor_;
}

}  // namespace quest::parts
