#include "circuit/execution/job.hpp"

#include "core/random/philox.hpp"

namespace quest::circuit {

namespace {

class Surveyor {
public:
    explicit Surveyor(const Job& job) : job_(job), machine_(job.start()), isUnsettled_(job.program.numQubits) {
        survey_.isDisturbed.resize(job.program.numQubits);
    }

    Survey run() {
        // Invented outcomes may lead where no shot can go, so from then on the effort is capped and no error counts.
        constexpr std::int64_t maxInventedSteps = 1'000'000;
        if (followUntilOutcomeNeeded()) return survey_;
        const std::int64_t lastStep = machine_.numSteps() + maxInventedSteps;
        survey_.isDisturbed = job_.program.mayBeDisturbed;
        RandomStream random(0);
        try {
            do {
                survey_.numCollapses++;
                machine_.supplyOutcome(machine_.current().measurement, hasBit(random(), 0));
            } while (!followUntilOutcomeNeeded(lastStep));
        } catch (const SourceError&) {
            return survey_;
        }
        return survey_;
    }

private:
    /// Returns whether there is no more to follow.
    bool followUntilOutcomeNeeded(std::int64_t lastStep = INT64_MAX) {
        while (machine_.numSteps() < lastStep) {
            const Event& event = machine_.next();
            switch (event.kind) {
                case Event::Kind::finished:
                    return true;
                case Event::Kind::outcomeNeeded:
                    return false;
                case Event::Kind::measure:
                case Event::Kind::reset:
                    isUnsettled_[event.qubits[0]] = survey_.isDisturbed[event.qubits[0]];
                    break;
                default:
                    countGate(event);
            }
        }
        return true;
    }

    void countGate(const Event& event) {
        survey_.numGates += event.kind == Event::Kind::gate ? 1 : 0;
        for (const int qubit : event.qubits) {
            survey_.isDisturbed[qubit] = true;
            survey_.numCollapses += isUnsettled_[qubit] ? 1 : 0;
            isUnsettled_[qubit] = false;
        }
        channels_.clear();
        job_.noise.appendChannelsAfter(event, channels_);
        survey_.numChannels += std::ssize(channels_);
        for (const PlacedChannel& placed : channels_)
            survey_.expectedErrors += static_cast<double>(1 - placed.channel->sureWeights[0]);
    }

    const Job& job_;
    Machine machine_;
    Survey survey_;
    std::vector<bool> isUnsettled_;
    std::vector<PlacedChannel> channels_;
};

}  // namespace

Survey survey(const Job& job) {
    Survey found = Surveyor(job).run();
    for (const MeasurementBasis& basis : job.program.bases)
        for (const int qubit : basis.qubits) found.isDisturbed[qubit] = true;
    return found;
}

}  // namespace quest::circuit
