/** @file
 * What a run keeps besides its counts: its snapshots, and the outcome of each shot. snapshots.h describes both.
 */
#pragma once

#include <map>
#include <mutex>

#include "circuit/dry_run.hpp"
#include "simulate/counts.hpp"
#include "simulate/read_snapshot.hpp"
#include "simulate/tally.hpp"

namespace quest::circuit {

/// The type `qindex`, since users read these arrays in place.
using PublicIndex = long long;

struct SnapshotResult {
    Index entrySize = 0;
    bool isComplex = false;
    std::vector<double> values;
    std::vector<double> numVisits;
    Counts outcomes;  ///< Unless the snapshot is a mean, the circuit's bits for each entry.
    std::vector<PublicIndex> shots;
    std::vector<PublicIndex> entries;
};

struct RunRecord {
    std::vector<SnapshotResult> snapshots;
    std::vector<PublicIndex> outcomeOfShot;  ///< Empty unless it was asked for.
};

/// Refuses a run whose record cannot fit in memory. Every rank decides alike.
void checkRecordFits(const Program& program, const DryRun& dryRun, Index numShots, bool recordsShots);

/// Whether that many visits to the program's snapshots can wait, with their readings, for the end of the run.
bool mayPostponeVisits(const Program& program, double numVisits);

/// Gathers a record from the groups of a shot tree. The tree numbers shots so that each group is a range. That order
/// follows the outcomes, so the record shuffles it.
class RecordKeeper {
public:
    /// `counts` has the run's bit registers. The program and the places, as in RunContext, must outlive the keeper.
    RecordKeeper(const Program& program, std::span<const int> places, const Counts& counts, Index numShots,
                 std::uint64_t seed, bool recordsShots);

    /// Lets several threads visit at once. Their readings are entered at the end, in order of turn.
    void postponeVisits() { arePostponed_ = true; }

    /// The group has reached the snapshot at which the trajectory stands. Call it once for each visit.
    void visit(Register& state, const TrajectoryRunner& trajectory, ShotGroup group, Index turn);

    [[nodiscard]] bool needsEndings() const { return !shotNumbers_.empty(); }

    /// Takes the run's whole tally, with its counts merged.
    RunRecord finish(const Tally& tally) &&;

private:
    /// What a snapshot needs while the run lasts.
    struct Progress {
        std::optional<SnapshotReader> reader;
        std::map<Counts::Key, Index> entryOfOutcome;
        std::vector<Index> lastShots;   ///< For each entry of amplitudes, the shot that it is from.
        std::vector<ShotGroup> groups;  ///< For each entry by shot.
    };

    struct Visit {
        int snapshot = 0;
        Location location = 0;
        ShotGroup group;
        Index turn = 0;
        Counts::Key outcome{};          ///< Unless the snapshot is a mean.
        std::vector<double> reading{};  ///< If the visit is postponed.
    };

    /// `read` writes the visit's reading.
    void enter(const Visit& visit, const std::function<void(std::span<double>)>& read);
    const SnapshotReader& readerOf(int snapshot);
    [[nodiscard]] Counts::Key outcomeAt(const TrajectoryRunner& trajectory) const;
    void addEntry(SnapshotResult& result, Location location);
    void reserveBytes(double bytes, Location location);
    Index lastShotOf(ShotGroup group);
    void listVisits(std::span<const ShotGroup> groups, SnapshotResult& result) const;

    const Program& program_;
    std::span<const int> places_;
    Counts::Key zeroKey_;
    Index numShots_;
    std::vector<Index> shotNumbers_;  ///< For each shot of the tree, if shots are recorded.
    Index rotation_ = 0;              ///< Otherwise, what is added to each shot's number in the tree.
    ShotGroup latestGroup_;           ///< Many snapshots in a row have one group, and so one last shot.
    Index latestLastShot_ = 0;

    RunRecord record_;
    std::vector<Progress> progress_;
    std::vector<double> reading_;
    double bytes_ = 0;
    double knownRoom_ = 0;

    bool arePostponed_ = false;
    std::mutex mutex_;
    std::vector<Visit> postponed_;
};

}  // namespace quest::circuit
