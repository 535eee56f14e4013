#include "circuit/recording.hpp"

#include <fmt/core.h>

namespace quest::circuit {

namespace {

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

Recording record(const Program& program, const InputValues& inputs, Tape* tape) {
    return Recorder(program).run(Machine(program, inputs, nullptr, tape));
}

}  // namespace quest::circuit
