#include "circuit/dry_run.hpp"

#include "core/base/philox.hpp"

namespace quest::circuit {

namespace {

class DryRunner {
public:
    explicit DryRunner(const BoundProgram& boundProgram)
        : boundProgram_(boundProgram), machine_(boundProgram.start()), isUnsettled_(boundProgram.program.numQubits) {
        dryRun_.isDisturbed.resize(boundProgram.program.numQubits);
    }

    DryRun run() {
        // Invented outcomes may lead where no shot can go, so from then on the effort is capped and no error counts.
        constexpr std::int64_t maxInventedSteps = 1'000'000;
        if (followUntilOutcomeNeeded()) return dryRun_;
        const std::int64_t lastStep = machine_.numSteps() + maxInventedSteps;
        dryRun_.isDisturbed = boundProgram_.program.mayBeDisturbed;
        RandomStream random(0);
        try {
            do {
                dryRun_.numCollapses++;
                machine_.supplyOutcome(machine_.current().measurement, hasBit(random(), 0));
            } while (!followUntilOutcomeNeeded(lastStep));
        } catch (const SourceError&) {
            return dryRun_;
        }
        return dryRun_;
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
                    isUnsettled_[event.qubits[0]] = dryRun_.isDisturbed[event.qubits[0]];
                    break;
                default:
                    countGate(event);
            }
        }
        return true;
    }

    void countGate(const Event& event) {
        dryRun_.numGates += event.kind == Event::Kind::gate ? 1 : 0;
        for (const int qubit : event.qubits) {
            dryRun_.isDisturbed[qubit] = true;
            dryRun_.numCollapses += isUnsettled_[qubit] ? 1 : 0;
            isUnsettled_[qubit] = false;
        }
        channels_.clear();
        boundProgram_.noise.appendChannelsAfter(event, channels_);
        dryRun_.numChannels += std::ssize(channels_);
        for (const PlacedChannel& placed : channels_)
            dryRun_.expectedErrors += static_cast<double>(1 - placed.channel->minProbabilities[0]);
    }

    const BoundProgram& boundProgram_;
    Machine machine_;
    DryRun dryRun_;
    std::vector<bool> isUnsettled_;
    std::vector<PlacedChannel> channels_;
};

}  // namespace

DryRun makeDryRun(const BoundProgram& boundProgram) {
    DryRun found = DryRunner(boundProgram).run();
    for (const MeasurementBasis& basis : boundProgram.program.bases)
        for (const int qubit : basis.qubits) found.isDisturbed[qubit] = true;
    return found;
}

}  // namespace quest::circuit
