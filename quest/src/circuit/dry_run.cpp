#include "circuit/dry_run.hpp"

#include <fmt/core.h>

#include "core/base/philox.hpp"

namespace quest::circuit {

namespace {

class DryRunner {
public:
    explicit DryRunner(const BoundProgram& bound)
        : bound_(bound), machine_(bound.start()), isUnsettled_(bound.program.numQubits) {
        dryRun_.isDisturbed.resize(bound.program.numQubits);
    }

    DryRun run() {
        // Outcomes are invented here, and may lead where no real shot can go. So after the first, the number of steps
        // is capped and errors are ignored.
        constexpr std::int64_t maxInventedSteps = 1'000'000;
        if (followUntilOutcomeNeeded()) return dryRun_;
        const std::int64_t lastStep = machine_.numSteps() + maxInventedSteps;
        dryRun_.isDisturbed = bound_.program.mayBeDisturbed;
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
    /// Returns true at the program's end or at `lastStep`, and false if the program needs an outcome.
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
        bound_.noise.appendChannelsAfter(event, channels_);
        dryRun_.numChannels += std::ssize(channels_);
        for (const PlacedChannel& placed : channels_)
            dryRun_.expectedErrors += static_cast<double>(1 - placed.channel->minProbabilities[0]);
    }

    const BoundProgram& bound_;
    Machine machine_;
    DryRun dryRun_;
    std::vector<bool> isUnsettled_;
    std::vector<PlacedChannel> channels_;
};

class Recorder {
public:
    explicit Recorder(const Program& program)
        : maxGates_(program.limits.recordedGates), measuredAt_(program.numQubits) {
        recording_.dryRun.isDisturbed.resize(program.numQubits);
    }

    Recording run(Machine machine) && {
        while (!recording_.obstacle && machine.next().kind != Event::Kind::finished) take(machine.current());
        recording_.dryRun.numGates = std::ssize(recording_.gates);
        return std::move(recording_);
    }

private:
    void take(const Event& event) {
        if (event.kind == Event::Kind::gate) return takeGate(event);
        if (event.kind == Event::Kind::outcomeNeeded) return stop(event.location, "a use of a measurement's outcome");
        const int qubit = event.qubits[0];
        if (!recording_.dryRun.isDisturbed[qubit]) return;
        if (event.kind == Event::Kind::reset) return stop(event.location, "a reset");
        measuredAt_[qubit] = event.location;
    }

    void takeGate(const Event& gate) {
        if (std::ssize(recording_.gates) == maxGates_)
            return stop(gate.location, fmt::format("more gates than the limit of {}", maxGates_));
        for (const int qubit : gate.qubits) {
            if (const std::optional<Location> location = measuredAt_[qubit])
                return stop(*location, "a measurement of a qubit that a later gate uses");
            recording_.dryRun.isDisturbed[qubit] = true;
        }
        recording_.gates.push_back(gate);
    }

    void stop(Location location, std::string description) { recording_.obstacle = {location, std::move(description)}; }

    std::int64_t maxGates_;
    std::vector<std::optional<Location>> measuredAt_;
    Recording recording_;
};

}  // namespace

DryRun makeDryRun(const BoundProgram& bound) {
    DryRun found = DryRunner(bound).run();
    for (const MeasurementBasis& basis : bound.program.bases)
        for (const int qubit : basis.qubits) found.isDisturbed[qubit] = true;
    return found;
}

Recording record(const Program& program, const InputValues& inputs, Tape* tape) {
    return Recorder(program).run(Machine(program, inputs, nullptr, tape));
}

}  // namespace quest::circuit
