/** @file
 * Reads the snapshots and the shot record of a run. They are kept with its counts.
 */
#include "quest/include/snapshots.h"

#include "api/support/boundary.hpp"
#include "api/support/circuit_objects.hpp"
#include "simulate/run_record.hpp"

namespace {

using namespace quest;
using namespace quest::circuit;

static_assert(std::is_same_v<qindex, PublicIndex>);

const SnapshotResult& snapshotOf(const Counts& counts, qindex number) {
    const Index numSnapshots = counts.record() != nullptr ? std::ssize(counts.record()->snapshots) : 0;
    checkAlways(number >= 0 && number < numSnapshots, "There is no snapshot {}: the run had {}, numbered from 0.",
                number, numSnapshots);
    return counts.record()->snapshots[number];
}

}  // namespace

Snapshot getSnapshot(ShotCounts counts, qindex number) {
    return api::call(__func__, [&] {
        const auto found = liveCounts().find(counts.handle);
        const SnapshotResult& result = snapshotOf(*found, number);
        Snapshot snapshot{};
        snapshot.numEntries = std::ssize(result.numVisits);
        snapshot.entrySize = result.entrySize;
        snapshot.isComplex = result.isComplex;
        snapshot.values = result.values.data();
        snapshot.numVisits = result.numVisits.data();
        snapshot.numShotVisits = std::ssize(result.shots);
        snapshot.shots = result.shots.data();
        snapshot.entries = result.entries.data();
        return snapshot;
    });
}

const char* getSnapshotOutcome(ShotCounts counts, qindex number, qindex entry) {
    return api::call(__func__, [&] {
        const auto found = liveCounts().find(counts.handle);
        const SnapshotResult& result = snapshotOf(*found, number);
        checkAlways(entry >= 0 && entry < std::ssize(result.numVisits),
                    "There is no entry {}: snapshot {} has {}, numbered from 0.", entry, number,
                    result.numVisits.size());
        checkAlways(entry < result.outcomes.size(),
                    "Snapshot {} is a mean over all visits, so it has no outcome. Take it by outcome or by shot.",
                    number);
        thread_local std::string text;
        result.outcomes.writeText(entry, text);
        return text.c_str();
    });
}

const qindex* getShotRecord(ShotCounts counts) {
    return api::call(__func__, [&] {
        const auto found = liveCounts().find(counts.handle);
        checkAlways(found->record() != nullptr && !found->record()->outcomeOfShot.empty(),
                    "These counts have no record of each shot. Call setCircuitShotRecord before the run.");
        return static_cast<const qindex*>(found->record()->outcomeOfShot.data());
    });
}
