#include "simulate/cones/steps.hpp"

#include <array>
#include <utility>

#include "circuit/basis_tracker.hpp"

namespace quest::circuit::cones {

namespace {

class StepLister {
public:
    explicit StepLister(const BoundProgram& bound)
        : bound_(bound), basis_(bound.program.numQubits), measuredAt_(bound.program.numQubits) {}

    std::optional<std::vector<Step>> run(Tape* tape) && {
        Machine machine(bound_.program, bound_.inputs, bound_.noise.namedGates(), tape);
        while (machine.next().kind != Event::Kind::finished) {
            if (machine.current().kind == Event::Kind::outcomeNeeded ||
                std::ssize(steps_) > bound_.program.limits.recordedGates)
                return std::nullopt;
            take(machine.current());
        }
        return std::move(steps_);
    }

private:
    void take(const Event& event) {
        switch (event.kind) {
            case Event::Kind::measure:
                if (!basis_.isZero(event.qubits[0])) measuredAt_[event.qubits[0]] = event.location;
                return;
            case Event::Kind::reset:
            case Event::Kind::preparation:
                return add({event});
            case Event::Kind::channel:
                return add({event, bound_.program.channels[event.number].get()});
            case Event::Kind::gate:
                add({event});
                return addNoiseAfter(event);
            case Event::Kind::endOfNoisyGate:
                return addNoiseAfter(event);
            default:
                return;
        }
    }

    void addNoiseAfter(const Event& gate) {
        channels_.clear();
        bound_.noise.appendChannelsAfter(gate, channels_);
        for (const PlacedChannel& placed : channels_)
            add(channelStep(*placed.channel, std::span(placed.qubits).first(placed.channel->width), gate.location));
    }

    static Step channelStep(const Channel& channel, std::span<const int> qubits, Location location) {
        return {{.kind = Event::Kind::channel, .location = location, .qubits = {qubits.begin(), qubits.end()}},
                &channel};
    }

    void add(Step step) {
        static const Channel dephasing = Channel::ofPauliProbabilities(1, "Z", std::array{0.5});
        for (const int qubit : step.event.qubits) {
            basis_.forget(qubit);
            if (const std::optional<Location> location = std::exchange(measuredAt_[qubit], std::nullopt))
                steps_.push_back(channelStep(dephasing, {&qubit, 1}, *location));
        }
        if (!step.event.qubits.empty()) steps_.push_back(std::move(step));
    }

    const BoundProgram& bound_;
    BasisTracker basis_;
    std::vector<std::optional<Location>> measuredAt_;
    std::vector<PlacedChannel> channels_;
    std::vector<Step> steps_;
};

}  // namespace

std::optional<std::vector<Step>> stepsOf(const BoundProgram& bound, Tape* tape) { return StepLister(bound).run(tape); }

}  // namespace quest::circuit::cones
