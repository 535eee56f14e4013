#include "simulate/cones/division.hpp"

#include <algorithm>
#include <cmath>

#include "circuit/basis_tracker.hpp"
#include "core/backend/costs.hpp"
#include "core/base/errors.hpp"
#include "core/operations/paulis.hpp"

namespace quest::circuit::cones {

namespace {

// The costs are fixed, in seconds, so that ranks agree and a seed draws alike on any number of threads.
constexpr double secondsPerUpdate = 2.5e-11;
constexpr double secondsPerUnthreadedUpdate = 2e-10;
constexpr double maxUnthreadedAmps = 1 << 13;
constexpr double secondsToCopyAngle = 5e-9;
constexpr double secondsPerCone = 1e-4;
constexpr double secondsToWriteStep = 2e-6;
constexpr double secondsToRunStep = 1e-7;

/// Ten times the true figure, so that a search which comes to nothing adds little to the run.
constexpr double secondsPerVisit = 5e-7;

/// The estimates are rough, so a change of method must promise this much.
constexpr double gainForOneCone = 1.25;
constexpr double gainForDivision = 4;

/// Below this for each gate, the search for cones would show in the time of a circuit that has none.
constexpr double minSecondsPerGate = 5e-5;

/// How many of a qubit's latest groups are tried for each term.
constexpr std::size_t maxCandidates = 64;

/// The time to update the amplitudes for one step of every run. Widths beyond any machine's count alike.
double secondsToUpdate(Index width, bool isMixed, const ConeWork& work) {
    const double length = std::exp2(static_cast<double>(std::min<Index>(width, Index{2} * maxConeQubits)));
    double numAmps = length;
    if (isMixed) numAmps *= width <= maxQubitsForExactNoise ? length : std::min(length, work.numShots);
    // A mixed state may be sampled, so its cones must not depend on the device.
    if (work.mayUseGpu && !isMixed) return work.numRuns * numAmps * gpu::costs.seconds.perUpdate;
    return work.numRuns *
           ((numAmps * secondsPerUpdate) + (std::min(numAmps, maxUnthreadedAmps) * secondsPerUnthreadedUpdate));
}

class Divider {
public:
    Divider(ConeFinder& finder, std::span<const Step> steps, int numQubits,
            std::span<const std::shared_ptr<const SparseSum>> observables, const ConeWork& work)
        : finder_(finder), observables_(observables), work_(work), groupsOfQubit_(numQubits) {
        for (Index k = 0; k < std::ssize(observables); k++)
            for (Index term = 0; term < observables[k]->size(); term++) terms_.push_back({k, term});
        BasisTracker basis(numQubits);
        for (const Step& step : steps) {
            isMixed_ |=
                step.channel != nullptr || (step.event.kind != Event::Kind::gate && !basis.areZero(step.event.qubits));
            basis.forget(step.event.qubits);
        }
        wholeSeconds_ =
            secondsToRun(std::ranges::count(basis.disturbed(), true), std::ssize(steps), std::ssize(terms_));
    }

    std::optional<std::vector<TermGroup>> run() && {
        if (work_.isForced) return divided(HUGE_VAL);
        std::vector<ConeFinder::Factor> factors;
        for (const TermNumber term : terms_) appendFactors(term, factors);
        TermGroup all{finder_.find(factors), terms_};
        const double seconds =
            secondsFor(all.cone.qubits.size(), finder_.stepsOf(all.cone).size(), all.terms.size()) * gainForOneCone;
        if (auto groups = divided(std::min(seconds, wholeSeconds_) / gainForDivision)) return groups;
        if (seconds < wholeSeconds_ && all.cone.qubits.size() <= maxConeQubits) return std::vector{std::move(all)};
        return std::nullopt;
    }

private:
    std::optional<std::vector<TermGroup>> divided(double maxSeconds) {
        // A short term's cone often lies within a long one's.
        std::ranges::stable_sort(terms_, std::greater(), [this](TermNumber term) { return weightOf(term); });
        const Index firstVisit = finder_.numVisits();
        std::vector<ConeFinder::Factor> factors;
        for (const TermNumber term : terms_) {
            factors.clear();
            appendFactors(term, factors);
            LightCone cone = finder_.find(factors);
            const bool isTooWide = cone.qubits.size() > maxConeQubits;
            if (isTooWide && !work_.isForced) return std::nullopt;
            add(term, std::move(cone));
            if (seconds_ + (static_cast<double>(finder_.numVisits() - firstVisit) * secondsPerVisit) > maxSeconds)
                return std::nullopt;
            if (isTooWide) break;
            throwIfInterrupted();
        }
        std::ranges::stable_sort(groups_, std::greater(),
                                 [](const TermGroup& group) { return group.cone.qubits.size(); });
        return std::move(groups_);
    }

    /// A term joins a group that already has all its qubits.
    void add(TermNumber term, LightCone cone) {
        TermGroup* const group = groupAround(cone.qubits);
        if (group == nullptr) {
            for (const int qubit : cone.qubits) groupsOfQubit_[qubit].push_back(groups_.size());
            seconds_ += secondsFor(groups_.emplace_back(TermGroup{std::move(cone), {term}}));
            return;
        }
        seconds_ -= secondsFor(*group);
        std::vector<int> blocks;
        std::ranges::set_union(group->cone.blocks, cone.blocks, std::back_inserter(blocks));
        group->cone.blocks = std::move(blocks);
        group->terms.push_back(term);
        seconds_ += secondsFor(*group);
    }

    TermGroup* groupAround(const std::vector<int>& qubits) {
        if (qubits.empty()) return groups_.empty() ? nullptr : &groups_.back();
        const auto numGroups = [this](int qubit) { return groupsOfQubit_[qubit].size(); };
        const std::span<const std::size_t> all = groupsOfQubit_[std::ranges::min(qubits, {}, numGroups)];
        for (const std::size_t group : all.last(std::min(all.size(), maxCandidates)))
            if (std::ranges::includes(groups_[group].cone.qubits, qubits)) return &groups_[group];
        return nullptr;
    }

    [[nodiscard]] Index weightOf(TermNumber number) const {
        const SparseSum& sum = *observables_[number.observable];
        return sum.starts[number.term + 1] - sum.starts[number.term];
    }

    void appendFactors(TermNumber number, std::vector<ConeFinder::Factor>& factors) const {
        const SparseSum& sum = *observables_[number.observable];
        for (Index k = sum.starts[number.term]; k < sum.starts[number.term + 1]; k++)
            factors.push_back({sum.qubits[k], lettersOfCode(paulis::codeOf(sum.paulis[k]))});
    }

    [[nodiscard]] double secondsFor(const TermGroup& group) const {
        return secondsFor(group.cone.qubits.size(), group.cone.blocks.size(), group.terms.size());
    }

    [[nodiscard]] double secondsFor(std::size_t width, std::size_t numSteps, std::size_t numTerms) const {
        return secondsPerCone +
               (static_cast<double>(numSteps) * (secondsToWriteStep + (work_.numRuns * secondsToCopyAngle))) +
               secondsToRun(static_cast<Index>(width), static_cast<Index>(numSteps), static_cast<Index>(numTerms));
    }

    [[nodiscard]] double secondsToRun(Index width, Index numSteps, Index numTerms) const {
        return static_cast<double>(numSteps + numTerms + 1) *
               ((work_.numRuns * secondsToRunStep) + secondsToUpdate(width, isMixed_, work_));
    }

    ConeFinder& finder_;
    std::span<const std::shared_ptr<const SparseSum>> observables_;
    ConeWork work_;
    std::vector<TermNumber> terms_;
    bool isMixed_ = false;
    double wholeSeconds_ = 0;

    std::vector<TermGroup> groups_;
    std::vector<std::vector<std::size_t>> groupsOfQubit_;
    double seconds_ = 0;  ///< For `groups_`.
};

}  // namespace

bool repaysSearch(int numQubits, bool mayBeMixed, const ConeWork& work) {
    return work.isForced || secondsToUpdate(numQubits, mayBeMixed, work) >= minSecondsPerGate;
}

std::optional<std::vector<TermGroup>> divideTerms(ConeFinder& finder, std::span<const Step> steps, int numQubits,
                                                  std::span<const std::shared_ptr<const SparseSum>> observables,
                                                  const ConeWork& work) {
    return Divider(finder, steps, numQubits, observables, work).run();
}

}  // namespace quest::circuit::cones
