#include "simulate/batches/replicas.hpp"

#include <algorithm>

#include "core/backend/ranks.hpp"
#include "simulate/batches/arrays.hpp"
#include "simulate/shots/replicas.hpp"

namespace quest::circuit {

namespace {

/// Each set's counts travel as their number of entries, and then each entry's count and key.
void shareCounts(const Batch& query, Index first, Index end) {
    std::vector<Mask> words;
    for (const Counts& counts : std::span(query.counts + first, query.counts + end)) {
        words.push_back(counts.size());
        for (Index entry = 0; entry < counts.size(); entry++) {
            words.push_back(counts.countAt(entry));
            words.insert(words.end(), counts.keyAt(entry).begin(), counts.keyAt(entry).end());
        }
    }
    const Counts model = query.counts[first].emptyCopy();
    const std::size_t keySize = model.zeroKey().size();
    words = ranks::concatenate(words.data(), std::ssize(words));
    const Mask* next = words.data();
    for (Counts& counts : std::span(query.counts, query.numSets)) {
        counts = model;
        for (Mask numEntries = *next++; numEntries > 0; numEntries--, next += 1 + keySize)
            counts.append({next + 1, keySize}, static_cast<Index>(*next));
    }
}

void shareResults(const Batch& query, Index first, Index end) {
    for (const auto& [array, rowSize] : outputsOf(query)) {
        if (rowSize == 0) continue;
        double* const numbers = query.*array;
        std::fill(numbers, numbers + (first * rowSize), 0.0);
        std::fill(numbers + (end * rowSize), numbers + (query.numSets * rowSize), 0.0);
        ranks::merge(numbers, query.numSets * rowSize * sizeof(double));
    }
    if (query.counts != nullptr) shareCounts(query, first, end);
}

}  // namespace

bool suitsReplicas(const Batch& query, const RunOptions& options) {
    const bool hasRecords = query.counts != nullptr && (options.recordsShots || !query.program.snapshots.empty());
    return query.numSets >= ranks::count() && !hasRecords;
}

RunResult runOnReplicas(const Batch& whole, SetRunner& runner, Index firstSet, Index numSets,
                        const ProgressHandler& handler) {
    const Batch query = sliceOf(whole, firstSet, numSets);
    ranks::noteSharedWork(fingerprintOfSets(query));
    ranks::barrier();
    const Index first = numSets * ranks::own() / ranks::count();
    const Index end = numSets * (ranks::own() + 1) / ranks::count();
    Replicas replicas;
    const ProgressHandler onProgress = [&](RunPhase phase, double fraction) {
        if (ranks::count() > 1) replicas.poll();  // Within a set, the rank may be acting alone.
        return !handler || handler(phase, fraction);
    };
    RunResult result;
    std::exception_ptr failure;
    const bool hasSucceeded = replicas.run([&] {
        try {
            result = runner.run(firstSet + first, end - first, onProgress);
        } catch (const Cancelled&) {
            throw;
        } catch (...) {
            failure = std::current_exception();
            throw;
        }
    });
    if (!hasSucceeded)
        ranks::agree([&] {
            if (failure) std::rethrow_exception(failure);
        });
    shareResults(query, first, end);
    if (query.seeds != nullptr) result.seed = query.seeds[query.numSets - 1];
    return result;
}

}  // namespace quest::circuit
