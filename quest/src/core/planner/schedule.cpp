#include "core/planner/schedule.hpp"

#include <array>

#include "core/planner/reversible.hpp"
#include "core/planner/untouched.hpp"

namespace quest {

namespace {

/// A light cone leaves out this many bits, and then fewer, so its passes cost 1/64 and then 1/8 of whole ones.
constexpr std::array bitsOutsideCones{6, 3};

void runLightCones(std::vector<Operation>& operations, Store& store, Course& course) {
    for (const int numOutside : bitsOutsideCones) {
        BitMap inPlace;
        runInPasses(takeLightCone(operations, course.untouched.mask, numOutside, store), store, inPlace,
                    QubitOrder::restored, course);
    }
}

/// Runs the reversible runs that are worth it, and all before them. Leaves the rest, renamed to the new index bits.
void runReversibleRuns(std::vector<Operation>& operations, Store& store, BitMap& map, Course& course) {
    BitMap positions;
    auto done = operations.begin();
    const auto takeUpTo = [&](auto end) {
        std::vector<Operation> part;
        for (; done != end; ++done) part.push_back(relabelled(std::move(*done), positions));
        return part;
    };
    const auto runInTiles = [&](std::vector<Operation> part) {
        const BitMap before = map;
        runInPasses(std::move(part), store, map, QubitOrder::any, course);
        positions = positions.then(before.inverse()).then(map);
    };
    for (const auto [first, last] : findReversibleRuns(operations, store)) {
        runInTiles(takeUpTo(operations.begin() + first));
        std::vector<Operation> run = takeUpTo(operations.begin() + last);
        if (course.unfinished.empty() && tryReversibleRun(run, store))
            course.untouched = {};
        else
            runInTiles(std::move(run));
    }
    if (done != operations.begin()) operations = takeUpTo(operations.end());
}

}  // namespace

void runOnStore(std::vector<Operation> operations, Store& store, BitMap& map, QubitOrder order, Course& course) {
    Controls& untouched = course.untouched;
    if (!operations.empty() && untouched.mask != 0) {
        if (isWorthChecking(untouched, store) && isZeroOutside(untouched, store)) {
            operations = simplifyUntouched(std::move(operations), store, untouched);
            runLightCones(operations, store, course);
        } else {
            untouched = {};
        }
    }
    if (store.takesFlips() && (untouched.mask & ~movedBy(operations)) == 0)
        runReversibleRuns(operations, store, map, course);
    if (!operations.empty() || !course.unfinished.empty())
        return runInPasses(std::move(operations), store, map, order, course);

    // A belief that has not been checked cannot spare the trips that restore order.
    const BitMap before = map;
    runInPasses({}, store, map, order);
    untouched = relabelled(untouched, before.inverse().then(map));
}

}  // namespace quest
