#include "simulate/batches/rounds.hpp"

#include <algorithm>
#include <limits>

#include "core/backend/ranks.hpp"
#include "simulate/batches/arrays.hpp"
#include "simulate/batches/one_set.hpp"
#include "simulate/shot_run.hpp"

namespace quest::circuit {

namespace {

/// A round that has lasted less than this is finished even if the job must stop.
constexpr double minSecondsToGiveUp = 1;

/// A light cone's values are left out, since another machine may round them differently.
Fingerprint signatureOf(const Batch& query) {
    Fingerprint print;
    print.add(fingerprintOf(query.program), query.numSets, query.counts != nullptr);
    for (const auto& field : outputsOf(query)) print.add(field.rowSize);
    for (const auto& observable : query.observables) observable->addTo(print);
    return print;
}

class Rounds {
public:
    Rounds(const Batch& query, const RunOptions& options)
        : query_(query),
          options_(options),
          journal_(*options.journal),
          entry_(journal_, EntryKind::query, signatureOf(query),
                 [this](WordWriter& write, std::vector<Register*>& /*states*/) { writeTo(write); }) {
        if (WordReader read = entry_.saved(); !read.isAtEnd()) readFrom(read);
    }

    RunResult run(const ParallelSets& parallel) && {
        if (numDone_ < query_.numSets && (runsAlone_ || !parallel.run))
            runOneAtATime(parallel.run ? numDone_ + 1 : query_.numSets);
        if (numDone_ < query_.numSets) runSideBySide(parallel);
        WordWriter write;
        writeTo(write);
        entry_.keep(std::move(write));
        return std::move(last_);
    }

private:
    [[nodiscard]] bool report(RunPhase phase, double numSetsUnderWay) const {
        return !options_.onProgress ||
               options_.onProgress(phase, std::min(1.0, (static_cast<double>(numDone_) + numSetsUnderWay) /
                                                            static_cast<double>(query_.numSets)));
    }

    void runOneAtATime(Index end) {
        SetEvaluator evaluator(query_, options_);
        while (numDone_ < end) {
            runsAlone_ = true;
            last_ = evaluator.evaluate(numDone_, [this](RunPhase phase, double part) { return report(phase, part); });
            endRound(numDone_ + 1);
        }
    }

    /// Rounds grow until they take long enough to keep the hardware busy.
    void runSideBySide(const ParallelSets& parallel) {
        const Index numBefore = numDone_;
        for (Index size = parallel.numRanks * parallel.numThreads; numDone_ < query_.numSets;) {
            const Index end = std::min(numDone_ + size, query_.numSets);
            const Index first = std::min(numDone_, end - parallel.numRanks);
            Stopwatch stopwatch;
            double seconds = 0;
            const auto onProgress = [&](RunPhase phase, double fraction) {
                seconds += stopwatch.lap();
                return report(phase, fraction * static_cast<double>(end - numDone_)) &&
                       (fraction >= 1 || seconds < minSecondsToGiveUp || !journal_.mustStop());
            };
            try {
                last_ = parallel.run(first, end - first, onProgress);
            } catch (const Cancelled&) {
                runsAlone_ = numDone_ == numBefore;
                journal_.requestStop();
                journal_.poll(0);
                throw;
            }
            if (!ranks::any(seconds + stopwatch.lap() >= journal_.secondsBetweenPolls())) size *= 2;
            endRound(end);
        }
    }

    void endRound(Index end) {
        numDone_ = end;
        runsAlone_ = false;
        entry_.dropChildren();
        journal_.poll(0);
    }

    /// A set that is under way may already have its energies, while it works on their gradients.
    template <typename Archive>
    void archiveNumbers(Archive& fields) {
        RegisterSpec& spec = last_.spec;
        fields(numDone_, runsAlone_, last_.seed, last_.numGates, last_.numHistories, spec.numQubits,
               spec.isDensityMatrix, spec.precision, spec.device, spec.isMultithreaded, spec.numRankBits);
        WordReader::require(numDone_ >= 0 && numDone_ <= query_.numSets);
        const Index numRows = std::min(numDone_ + 1, query_.numSets);
        for (const auto& [array, rowSize] : outputsOf(query_))
            fields.doubles(std::span(query_.*array, numRows * rowSize));
    }

    void writeTo(WordWriter& write) {
        archiveNumbers(write);
        last_.counts.writeTo(write);
        for (Index set = 0; set < numDone_ && query_.counts != nullptr; set++) query_.counts[set].writeTo(write);
    }

    void readFrom(WordReader& read) {
        archiveNumbers(read);
        last_.counts = Counts::readFrom(read);
        for (Index set = 0; set < numDone_ && query_.counts != nullptr; set++)
            query_.counts[set] = Counts::readFrom(read);
    }

    const Batch& query_;
    const RunOptions& options_;
    Journal& journal_;
    Journal::Entry entry_;
    Index numDone_ = 0;
    bool runsAlone_ = false;  ///< Whether the next set must run by itself.
    RunResult last_;
};

}  // namespace

RunResult runInRounds(const Batch& query, const RunOptions& options, const ParallelSets& parallel) {
    return Rounds(query, options).run(parallel);
}

RunResult runBatchResumably(Batch batch, RunOptions options, QueryRunner runner) {
    checkAlways(!batch.isOnDevice, "A checkpoint cannot hold arrays on the GPU. Give arrays on the host.");
    options.values.reset();  // If they count, they are among the inputs.
    Fingerprint sets = fingerprintOfSets(batch);
    sets.add(batch.counts != nullptr);
    return runResumably(batch.program, batch.inputs, options, sets, [&](const RunOptions& resumable) {
        // Sets without a seed each take one of their own. The call's gives them the same again when it resumes.
        std::vector<unsigned long long> seeds(batch.seeds == nullptr && !options.seed ? batch.numSets : 0);
        for (std::size_t set = 0; set < seeds.size(); set++)
            seeds[set] = philox(resumable.seed.value_or(0), set, 0).low & lowBits(std::numeric_limits<double>::digits);
        if (!seeds.empty()) batch.seeds = seeds.data();
        return runBatch(batch, resumable, runner);
    });
}

}  // namespace quest::circuit
