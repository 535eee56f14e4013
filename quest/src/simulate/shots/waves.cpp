#include "simulate/shots/waves.hpp"

#include <algorithm>
#include <numeric>

#include "core/base/errors.hpp"
#include "simulate/shots/threads.hpp"

namespace quest::circuit {

namespace {

// These bound a chunk's memory, unless it has just one member.
constexpr Index maxSamplesPerChunk = Index{1} << 22;
constexpr Index maxDecisionsPerChunk = Index{1} << 25;

/// Replaying this many members takes about as long as waking a thread.
constexpr Index membersPerPiece = 8;

}  // namespace

Waves::Waves(const ShotCircuit& circuit, ShotRunner& runner, WaveOptions options)
    : circuit_(circuit),
      runner_(runner),
      options_(std::move(options)),
      chunkSize_(std::max<Index>(1, std::min(runner.chunkSize(), maxDecisionsPerChunk / (circuit.numDecisions + 1)))),
      replayers_(options_.maxThreads, Replayer{ShotDivider(options_.seed)}) {
    for (const ShotStep& step : circuit.steps)
        if (step.kind != ShotStep::Kind::gate)
            forkOfDecision_.push_back(step.kind == ShotStep::Kind::fork ? step.branches : -1);
    for (const ForkBranches& fork : circuit.forks)
        minProbabilities_.emplace_back(fork.minProbabilities.begin(), fork.minProbabilities.end());
    members_.seed = options_.seed;
}

void Waves::add(ShotGroup group, std::span<const ShotDecision> shared, Departure departure) {
    numShotsAdded_ += group.count;
    queue({group, std::make_shared<const std::vector<ShotDecision>>(shared.begin(), shared.end()), departure});
    while (std::ssize(waiting_) >= chunkSize_) runChunk();
}

void Waves::finish() {
    while (!waiting_.empty()) runChunk();
}

void Waves::queue(Member member) {
    numShotsWaiting_ += member.group.count;
    waiting_.push_back(std::move(member));
}

void Waves::runChunk() {
    takeChunk();
    runner_.run(members_, results_);
    replayChunk();
    for (Replayer& replayer : replayers_) {
        for (Member& member : replayer.departed) queue(std::move(member));
        replayer.departed.clear();
    }
    if (options_.onProgress) options_.onProgress(numShotsAdded_ - numShotsWaiting_);
    throwIfInterrupted();
}

void Waves::takeChunk() {
    members_.groups.clear();
    members_.numGiven.clear();
    members_.sampleKeys.clear();
    members_.decisions.clear();
    members_.decisions.reserve(std::min(std::ssize(waiting_), chunkSize_) * circuit_.numDecisions);
    departures_.clear();
    sampleStarts_.clear();
    for (Index numSamples = 0; !waiting_.empty() && std::ssize(departures_) < chunkSize_; waiting_.pop_back()) {
        const auto& [group, shared, departure] = waiting_.back();
        if (numSamples > 0 && numSamples + group.count > maxSamplesPerChunk) break;
        sampleStarts_.push_back(numSamples);
        numSamples += circuit_.wantsSamples ? group.count : 0;
        numShotsWaiting_ -= group.count;
        departures_.push_back(departure);
        members_.groups.push_back(group);
        members_.numGiven.push_back(departure.numShared + (departure.isDecided ? 1 : 0));
        members_.sampleKeys.push_back(streamAtEnd(options_.seed, group.first)());

        std::vector<ShotDecision>& rows = members_.decisions;
        rows.insert(rows.end(), shared->begin(), shared->begin() + departure.numShared);
        if (departure.numShared < circuit_.numDecisions) rows.push_back(departure.next);
        rows.resize(departures_.size() * circuit_.numDecisions);
    }
}

void Waves::replayChunk() {
    const Index numMembers = std::ssize(departures_);
    const Index numPieces = (numMembers + membersPerPiece - 1) / membersPerPiece;
    std::atomic<Index> nextPiece = 0;
    // A team of another size would make OpenMP end some threads, and start them again for the next chunk.
    runOnThreads(numPieces > 1 ? options_.maxThreads : 1, [&](int thread) {
        for (Index piece = nextPiece++; piece < numPieces; piece = nextPiece++)
            for (Index k = piece * membersPerPiece; k < std::min(numMembers, (piece + 1) * membersPerPiece); k++)
                replay(k, thread);
    });
}

std::span<const ShotDecision> Waves::decisionsOf(Index member) const {
    return std::span(members_.decisions).subspan(member * circuit_.numDecisions, circuit_.numDecisions);
}

void Waves::replay(Index member, int thread) {
    WaveEnding ending{divideFollowers(member, replayers_[thread]), decisionsOf(member), {}};
    if (ending.group.count == 0 || !options_.share.counts(ending.group)) return;
    if (circuit_.wantsSamples)
        ending.samples = std::span(results_.samples).subspan(sampleStarts_[member], ending.group.count);
    if (!circuit_.observable.empty()) ending.expectation = results_.expectations[member];
    options_.onEnd(ending, thread);
}

/// Returns the shots that stay with the leader, or none if they are another rank's.
ShotGroup Waves::divideFollowers(Index member, Replayer& replayer) const {
    ShotGroup group = members_.groups[member];
    if (group.count == 1) return group;
    const std::span<const ShotDecision> decisions = decisionsOf(member);
    Decisions shared;
    const auto divide = [&](int decision, bool isRead, int leadersBranch, std::span<const Real> probabilities) {
        const int numBranches = static_cast<int>(probabilities.size()) - (isRead ? 0 : 1);
        const auto parts = replayer.divider.divide(group, leadersBranch, drawNumber(decision, isRead), probabilities);
        for (const ShotPart& part : parts.subspan(1)) {
            if (!options_.share.follows(part.group, group)) continue;
            if (!shared) shared = std::make_shared<const std::vector<ShotDecision>>(decisions.begin(), decisions.end());
            replayer.departed.push_back({part.group, shared,
                                         part.branch == numBranches
                                             ? Departure::toRead(decision)
                                             : Departure::toBranch(decision, isRead, part.branch)});
        }
        group = options_.share.follows(parts[0].group, group) ? parts[0].group : ShotGroup{};
    };

    const Departure& departure = departures_[member];
    Index nextWeight = results_.weightStarts[member];
    for (int k = members_.numGiven[member]; k < circuit_.numDecisions && group.count > 1; k++) {
        const ShotDecision decision = decisions[k];
        if (forkOfDecision_[k] < 0 || decision.wasSkipped()) continue;
        const std::vector<Real>& minProbabilities = minProbabilities_[forkOfDecision_[k]];
        const int numBranches = static_cast<int>(minProbabilities.size()) - 1;
        if (k > departure.numShared || !departure.next.wasRead())
            divide(k, false, decision.wasRead() ? numBranches : decision.branch(), minProbabilities);
        if (!decision.wasRead() || group.count <= 1) continue;
        const auto weights = std::span(results_.weights).subspan(nextWeight, numBranches);
        nextWeight += numBranches;
        replayer.weights.assign(weights.begin(), weights.end());
        findExcessWeights(replayer.weights, minProbabilities, replayer.probabilities);
        divide(k, true, decision.branch(), replayer.probabilities);
    }
    return group;
}

}  // namespace quest::circuit
