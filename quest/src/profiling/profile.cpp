#include "profiling/profile.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "core/backend/ranks.hpp"

namespace quest {

Totals Totals::of(const Launch& launch, double seconds) {
    const Work& work = launch.work;
    return {.calls = 1,
            .kernels = isKernel(launch.kernel.pattern) ? 1.0 : 0.0,
            .gates = static_cast<double>(work.numGates),
            .seconds = seconds,
            .bytesRead = static_cast<double>(work.bytesRead),
            .bytesWritten = static_cast<double>(work.bytesWritten),
            .bytesModified = static_cast<double>(work.bytesModified),
            .flops = static_cast<double>(work.flops),
            .problemSize = static_cast<double>(work.problemSize),
            .iterations = static_cast<double>(work.iterations),
            .threads = static_cast<double>(launch.numThreads)};
}

void Totals::add(const Totals& other, double factor) {
    static constexpr std::array fields{&Totals::calls,
                                       &Totals::kernels,
                                       &Totals::gates,
                                       &Totals::seconds,
                                       &Totals::bytesRead,
                                       &Totals::bytesWritten,
                                       &Totals::bytesModified,
                                       &Totals::flops,
                                       &Totals::problemSize,
                                       &Totals::iterations,
                                       &Totals::threads,
                                       &Totals::memorySeconds,
                                       &Totals::arithmeticSeconds,
                                       &Totals::rooflineSeconds};
    static_assert(fields.size() * sizeof(double) == sizeof(Totals));
    for (const auto field : fields) this->*field += factor * other.*field;
}

}  // namespace quest

namespace quest::profile {

namespace {

/// An entry as it is sent between ranks. The names are sent separately, joined end to end.
struct Record {
    int rank;
    Kind kind;
    Device device;
    std::size_t nameLength;
    Totals totals;
};

struct Merged {
    Entry entry;
    std::vector<double> secondsOfRank;
    std::uint32_t position = 0;
};

using Key = std::tuple<Kind, Device, std::string>;

/// Each rank's entries in its own order, as pointers into `merged`.
std::vector<std::vector<Merged*>> gatherEntries(const std::vector<Entry>& own, std::map<Key, Merged>& merged) {
    std::vector<Record> records;
    std::string ownNames;
    for (const Entry& entry : own) {
        records.push_back({ranks::own(), entry.kind, entry.device, entry.name.size(), entry.totals});
        ownNames += entry.name;
    }
    const std::vector<char> names = ranks::concatenate(ownNames.data(), std::ssize(ownNames));
    std::vector<std::vector<Merged*>> ofRank(ranks::count());
    const char* next = names.data();
    for (const Record& record : ranks::concatenate(records.data(), std::ssize(records))) {
        const std::string name(next, record.nameLength);
        next += record.nameLength;
        Merged& row = merged[{record.kind, record.device, name}];
        row.entry.name = name;
        row.entry.kind = record.kind;
        row.entry.device = record.device;
        row.secondsOfRank.resize(ranks::count());
        row.entry.totals.add(record.totals, 1.0 / ranks::count());
        row.secondsOfRank[record.rank] = record.totals.seconds;
        ofRank[record.rank].push_back(&row);
    }
    return ofRank;
}

}  // namespace

Profile mergeOverRanks(Profile own) {
    own.entries.push_back(own.total);
    std::map<Key, Merged> merged;
    const auto entriesOfRank = gatherEntries(own.entries, merged);

    std::multimap<double, Merged*, std::greater<>> longestFirst;
    for (auto& [key, row] : merged) longestFirst.emplace(row.entry.totals.seconds, &row);
    own.entries.clear();
    for (const auto& [seconds, row] : longestFirst) {
        row->entry.minSeconds = std::ranges::min(row->secondsOfRank);
        row->entry.maxSeconds = std::ranges::max(row->secondsOfRank);
        row->position = static_cast<std::uint32_t>(own.entries.size());
        (row->entry.kind == Kind::total ? own.total : own.entries.emplace_back()) = row->entry;
    }

    for (Span& span : own.spans) {
        span.rank = ranks::own();
        span.entry = entriesOfRank[span.rank][span.entry]->position;
    }
    own.spans = ranks::concatenate(own.spans.data(), std::ssize(own.spans));

    std::array<Real, 2> sums{own.estimatedShare, static_cast<Real>(own.numOmittedSpans)};
    ranks::sum(sums.data(), sums.size());
    own.numRanks = ranks::count();
    own.estimatedShare = static_cast<double>(sums[0] / own.numRanks);
    own.numOmittedSpans = static_cast<Index>(sums[1]);
    return own;
}

}  // namespace quest::profile
