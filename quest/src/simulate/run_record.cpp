#include "simulate/run_record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/output.hpp"
#include "core/state/capacity.hpp"
#include "simulate/shots/draws.hpp"

namespace quest::circuit {

namespace {

using Mode = SnapshotRequest::Mode;

constexpr double bytesPerRecordedShot = 2 * sizeof(Index);
constexpr double bytesPerShotVisit = 2 * sizeof(Index);
constexpr double bytesPerPostponedVisit = 256;  ///< Besides its reading.

bool hasSnapshotByShot(const Program& program) {
    return std::ranges::find(program.snapshots, Mode::byShot, &SnapshotRequest::mode) != program.snapshots.end();
}

/// Half of the memory is left for the state, and for arrays that are copied as they grow.
double roomForRecord() { return static_cast<double>(hostBytesOnAllRanks()) / 2; }

/// `knownRoom` spares most calls the system calls that find the room. It may start as 0.
bool fits(double bytes, double& knownRoom) {
    constexpr double small = 1 << 24;
    if (bytes < small || bytes <= knownRoom) return true;
    knownRoom = roomForRecord();
    return bytes <= knownRoom;
}

std::string describeExcess(double bytes) {
    constexpr double largestNamed = 1e24;
    return fmt::format("{}, but there is room for {}", bytes < largestNamed ? formatBytes(bytes) : "over 10^24 bytes",
                       formatBytes(roomForRecord()));
}

/// A uniform number below `count`.
Index drawBelow(Index count, RandomStream& random) {
    return static_cast<Index>((WideInteger{count} * random()) >> wordBits);
}

Index numDoublesOf(const SnapshotResult& result) { return result.entrySize * (result.isComplex ? 2 : 1); }

}  // namespace

void checkRecordFits(const Program& program, const DryRun& dryRun, Index numShots, bool recordsShots) {
    const auto shots = static_cast<double>(numShots);
    double knownRoom = 0;
    double bytes = shots * static_cast<double>(dryRun.numVisitsByShot) * bytesPerShotVisit;
    if (recordsShots || hasSnapshotByShot(program)) bytes += shots * bytesPerRecordedShot;
    if (!fits(bytes, knownRoom))
        throw CircuitError(Fault::memory,
                           fmt::format("A record of each of {} shots needs {}. Run fewer shots, or keep only counts "
                                       "and means.",
                                       numShots, describeExcess(bytes)));
    for (std::size_t k = 0; k < program.snapshots.size(); k++) {
        bytes += bytesPerEntryOf(program.snapshots[k]);
        if (!fits(bytes, knownRoom))
            program.sources.fail(locationOf(program, Opcode::snapshot, k),
                                 fmt::format("the snapshots up to this one need {}; read fewer qubits, or only some "
                                             "indices",
                                             describeExcess(bytes)),
                                 Fault::memory);
    }
}

/// Amplitudes are read for only some groups, which depend on the order.
bool mayPostponeVisits(const Program& program, double numVisits) {
    constexpr double maxBytes = 1 << 28;
    return std::ranges::all_of(program.snapshots, [&](const SnapshotRequest& request) {
        return request.kind != SnapshotRequest::Kind::amplitudes &&
               numVisits * (bytesPerPostponedVisit + bytesPerEntryOf(request)) <= maxBytes;
    });
}

RecordKeeper::RecordKeeper(const Program& program, std::span<const int> places, const Counts& counts, Index numShots,
                           std::uint64_t seed, bool recordsShots)
    : program_(program), places_(places), zeroKey_(counts.zeroKey()), numShots_(numShots) {
    progress_.resize(program.snapshots.size());
    record_.snapshots.reserve(program.snapshots.size());
    for (const SnapshotRequest& request : program.snapshots) {
        SnapshotResult& result = record_.snapshots.emplace_back();
        result.entrySize = static_cast<Index>(entrySizeOf(request));
        result.isComplex = hasComplexEntries(request);
        if (request.mode != Mode::mean) result.outcomes = counts.emptyCopy();
    }

    RandomStream random = streamOfRecord(seed);
    rotation_ = drawBelow(numShots, random);
    if (!recordsShots && !hasSnapshotByShot(program)) return;
    bytes_ = static_cast<double>(numShots) * bytesPerRecordedShot;
    shotNumbers_.resize(numShots);
    std::iota(shotNumbers_.begin(), shotNumbers_.end(), 0);
    for (Index k = numShots - 1; k > 0; k--) std::swap(shotNumbers_[k], shotNumbers_[drawBelow(k + 1, random)]);
}

const SnapshotReader& RecordKeeper::readerOf(int snapshot) {
    const std::scoped_lock lock(mutex_);
    std::optional<SnapshotReader>& reader = progress_[snapshot].reader;
    return reader ? *reader : reader.emplace(program_.snapshots[snapshot], places_);
}

void RecordKeeper::visit(Register& state, const TrajectoryRunner& trajectory, ShotGroup group, Index turn) {
    Visit visit{trajectory.snapshot(), trajectory.location(), group, turn};
    if (program_.snapshots[visit.snapshot].mode != Mode::mean) visit.outcome = outcomeAt(trajectory);
    const SnapshotReader& reader = readerOf(visit.snapshot);
    if (!arePostponed_) return enter(visit, [&](std::span<double> entry) { reader.read(state, trajectory, entry); });
    visit.reading.resize(numDoublesOf(record_.snapshots[visit.snapshot]));
    reader.read(state, trajectory, visit.reading);
    const std::scoped_lock lock(mutex_);
    reserveBytes(bytesPerPostponedVisit + static_cast<double>(visit.reading.size() * sizeof(double)), visit.location);
    postponed_.push_back(std::move(visit));
}

void RecordKeeper::enter(const Visit& visit, const std::function<void(std::span<double>)>& read) {
    const SnapshotRequest& request = program_.snapshots[visit.snapshot];
    SnapshotResult& result = record_.snapshots[visit.snapshot];
    Progress& progress = progress_[visit.snapshot];
    const ShotGroup group = visit.group;

    Index entry = 0;
    if (request.mode == Mode::mean) {
        if (result.numVisits.empty()) addEntry(result, visit.location);
    } else {
        const Counts::Key& outcome = visit.outcome;
        entry = std::ssize(result.numVisits);
        if (request.mode == Mode::byOutcome) entry = progress.entryOfOutcome.try_emplace(outcome, entry).first->second;
        if (entry == std::ssize(result.numVisits)) {
            addEntry(result, visit.location);
            result.outcomes.append(outcome, 1);
        }
    }
    const auto count = static_cast<double>(group.count);
    if (request.mode == Mode::byShot) {
        reserveBytes(count * bytesPerShotVisit, visit.location);
        progress.groups.push_back(group);
    }

    const std::span values = std::span(result.values).subspan(entry * numDoublesOf(result), numDoublesOf(result));
    const bool isFirst = result.numVisits[entry] == 0;
    result.numVisits[entry] += count;
    if (request.kind == SnapshotRequest::Kind::amplitudes && request.mode != Mode::byShot) {
        progress.lastShots.resize(result.numVisits.size());
        if (lastShotOf(group) < progress.lastShots[entry]) return;
        progress.lastShots[entry] = lastShotOf(group);
        read(values);
    } else if (isFirst) {
        read(values);
    } else {
        reading_.resize(values.size());
        read(reading_);
        const double share = count / result.numVisits[entry];
        for (std::size_t k = 0; k < values.size(); k++) values[k] += share * (reading_[k] - values[k]);
    }
}

Counts::Key RecordKeeper::outcomeAt(const TrajectoryRunner& trajectory) const {
    Counts::Key key = zeroKey_;
    const std::vector<Value> bits = trajectory.machine().outputBits();
    for (Index position = 0; position < std::ssize(bits); position++)
        if (bits[position].integer != 0) Counts::flip(key, {&position, 1});
    return key;
}

void RecordKeeper::addEntry(SnapshotResult& result, Location location) {
    reserveBytes(static_cast<double>((numDoublesOf(result) + 1) * sizeof(double)), location);
    result.values.resize(result.values.size() + numDoublesOf(result));
    result.numVisits.push_back(0);
}

/// How many entries a snapshot will have depends on the histories, so it is known only as the run goes on.
void RecordKeeper::reserveBytes(double bytes, Location location) {
    bytes_ += bytes;
    if (fits(bytes_, knownRoom_)) return;
    program_.sources.fail(
        location,
        fmt::format("the snapshots' entries need at least {}; run fewer shots, read fewer qubits, or take a mean",
                    describeExcess(bytes_)),
        Fault::memory);
}

Index RecordKeeper::lastShotOf(ShotGroup group) {
    if (shotNumbers_.empty()) {
        const Index first = (group.first + rotation_) % numShots_;
        return std::min(first + group.count, numShots_) - 1;
    }
    if (group.first != latestGroup_.first || group.count != latestGroup_.count) {
        latestGroup_ = group;
        latestLastShot_ = std::ranges::max(std::span(shotNumbers_).subspan(group.first, group.count));
    }
    return latestLastShot_;
}

/// A counting sort by shot. The entries of one shot were made in order of time, which the sort keeps.
void RecordKeeper::listVisits(std::span<const ShotGroup> groups, SnapshotResult& result) const {
    const auto shotsOf = [this](ShotGroup group) { return std::span(shotNumbers_).subspan(group.first, group.count); };
    std::vector<Index> starts(numShots_ + 1);
    for (const ShotGroup group : groups)
        for (const Index shot : shotsOf(group)) starts[shot + 1]++;
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    result.shots.resize(starts.back());
    result.entries.resize(starts.back());
    for (Index entry = 0; entry < std::ssize(groups); entry++)
        for (const Index shot : shotsOf(groups[entry])) {
            result.shots[starts[shot]] = shot;
            result.entries[starts[shot]++] = entry;
        }
}

RunRecord RecordKeeper::finish(const Tally& tally) && {
    std::ranges::stable_sort(postponed_, {}, &Visit::turn);
    for (const Visit& visit : postponed_)
        enter(visit, [&](std::span<double> entry) { std::ranges::copy(visit.reading, entry.begin()); });
    for (std::size_t k = 0; k < progress_.size(); k++)
        if (!progress_[k].groups.empty()) listVisits(progress_[k].groups, record_.snapshots[k]);
    record_.outcomeOfShot.resize(shotNumbers_.size());
    const Counts& endings = tally.endings;
    for (Index ending = 0; ending < endings.size(); ending++) {
        const Index outcome = tally.counts.find(endings.keyAt(ending));
        for (const Index shot : std::span(shotNumbers_).subspan(tally.firstShots[ending], endings.countAt(ending)))
            record_.outcomeOfShot[shot] = outcome;
    }
    return std::move(record_);
}

}  // namespace quest::circuit
