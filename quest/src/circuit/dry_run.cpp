#include "circuit/dry_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "circuit/basis_tracker.hpp"
#include "core/base/philox.hpp"
#include "core/operations/gate_table.hpp"

namespace quest::circuit {

namespace {

/// Whether a gate takes basis states to superpositions, at least for most values of its parameters.
bool mayMix(const Event& gate) {
    static const std::array<bool, UINT8_MAX> ofBuiltins = [] {
        constexpr std::array<double, 4> anyAngles{0.3, 0.5, 0.7, 1.1};
        std::array<bool, UINT8_MAX> flags{};
        std::size_t position = 0;
        for (const BuiltinGate& builtin : builtinGates()) {
            const Matrix matrix = matrixOf(builtin.make(anyAngles), builtin.numTargets);
            flags.at(position++) = std::ssize(matrix) - std::ranges::count(matrix, Complex{}) > numRowsOf(matrix);
        }
        return flags;
    }();
    if (gate.native != nullptr) return gate.native->kind != NativeGate::Kind::diagonal;
    return !gate.matrix.empty() || ofBuiltins.at(gate.gate);
}

/// Finds DryRun::looksDense, with a few operations on words for each gate.
class DenseTest {
public:
    explicit DenseTest(int numDeclared) : numbers_(numDeclared, -1) {}

    void take(const Event& gate) {
        Mask past = 0;
        for (const int qubit : gate.qubits) {
            if (numbers_[qubit] < 0) numbers_[qubit] = numUsed_++;
            if (numUsed_ >= maxIndexBits) return;
            past |= pasts_.at(numbers_[qubit]) | bit(numbers_[qubit]);
        }
        for (const int qubit : gate.qubits) pasts_.at(numbers_[qubit]) = past;
        if (!mayMix(gate)) return;
        for (const int qubit : std::span(gate.qubits).last(numTargetsOf(gate)))
            pastsWhenMixed_.at(numbers_[qubit]) = past;
    }

    [[nodiscard]] bool hasPassed() const {
        return numUsed_ < maxIndexBits && std::ranges::count(pastsWhenMixed_, lowBits(numUsed_)) == numUsed_;
    }

private:
    std::vector<int> numbers_;  ///< For each declared qubit, in order of first use.
    int numUsed_ = 0;
    std::array<Mask, maxIndexBits> pasts_{};  ///< The qubits that each one depends on.
    std::array<Mask, maxIndexBits> pastsWhenMixed_{};
};

class DryRunner {
public:
    explicit DryRunner(const BoundProgram& bound)
        : bound_(bound), machine_(bound.start()), isUnsettled_(bound.program.numQubits) {}

    DryRun run() {
        follow();
        for (const MeasurementBasis& measured : bound_.program.bases) basis_.forget(measured.qubits);
        dryRun_.isDisturbed = basis_.disturbed();
        return dryRun_;
    }

private:
    void follow() {
        // Outcomes are invented here, and may lead where no real shot can go. So after the first, the number of steps
        // is capped and errors are ignored.
        constexpr std::int64_t maxInventedSteps = 1'000'000;
        const bool hasEnded = followUntilOutcomeNeeded();
        dryRun_.looksDense = denseTest_.hasPassed();
        if (hasEnded) return;
        const std::int64_t lastStep = machine_.numSteps() + maxInventedSteps;
        for (int qubit = 0; qubit < bound_.program.numQubits; qubit++)
            if (bound_.program.mayBeDisturbed[qubit]) basis_.forget(qubit);
        RandomStream random(0);
        try {
            do {
                dryRun_.numCollapses++;
                machine_.supplyOutcome(machine_.current().measurement, hasBit(random(), 0));
            } while (!followUntilOutcomeNeeded(lastStep));
        } catch (const SourceError&) {
            return;
        }
    }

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
                    unsettle(event.qubits[0]);
                    break;
                case Event::Kind::channel:
                    countChannel(*bound_.program.channels[event.number], event.qubits);
                    break;
                case Event::Kind::preparation:
                    countPreparation(event.qubits);
                    break;
                case Event::Kind::snapshot:
                    countSnapshot(bound_.program.snapshots[event.number]);
                    break;
                case Event::Kind::readoutError:
                    break;
                case Event::Kind::gate:
                case Event::Kind::endOfNoisyGate:
                    countGate(event);
            }
        }
        return true;
    }

    void unsettle(int qubit) {
        isUnsettled_[qubit] = !basis_.isZero(qubit);
        if (!bound_.program.snapshots.empty()) unsettledSinceSnapshot_.push_back(qubit);
    }

    void settle(int qubit) {
        dryRun_.numCollapses += isUnsettled_[qubit] ? 1 : 0;
        isUnsettled_[qubit] = false;
    }

    void disturb(int qubit) {
        basis_.forget(qubit);
        settle(qubit);
    }

    void countGate(const Event& event) {
        dryRun_.numGates += event.kind == Event::Kind::gate ? 1 : 0;
        for (const int qubit : event.qubits) disturb(qubit);
        if (event.kind == Event::Kind::gate && dryRun_.numCollapses == 0) denseTest_.take(event);
        channels_.clear();
        bound_.noise.appendChannelsAfter(event, channels_);
        dryRun_.numChannels += std::ssize(channels_);
        for (const PlacedChannel& placed : channels_)
            dryRun_.expectedErrors += static_cast<double>(placed.channel->expectedErrors);
    }

    void countChannel(const Channel& channel, std::span<const int> qubits) {
        if (basis_.ignores(channel, qubits)) return;
        for (int k = 0; k < channel.width; k++)
            if (!basis_.staysZero(channel, qubits, k)) disturb(qubits[k]);
        dryRun_.numChannels++;
        dryRun_.expectedErrors += static_cast<double>(channel.expectedErrors);
        // A dense matrix costs about as much as one operation for each of its rows.
        if (!channel.isNarrow() || channel.kind == Channel::Kind::pauliLindblad)
            dryRun_.numChannelParts += channel.kind == Channel::Kind::kraus
                                           ? std::ssize(channel.branches) << channel.width
                                           : std::ssize(channel.errors);
    }

    void countPreparation(std::span<const int> qubits) {
        for (const int qubit : qubits) {
            if (std::ssize(qubits) < bound_.program.numQubits) unsettle(qubit);
            disturb(qubit);
        }
    }

    void countSnapshot(const SnapshotRequest& request) {
        for (const int qubit : unsettledSinceSnapshot_) settle(qubit);
        unsettledSinceSnapshot_.clear();
        dryRun_.numSnapshots++;
        dryRun_.numVisitsByShot += request.mode == SnapshotRequest::Mode::byShot ? 1 : 0;
    }

    const BoundProgram& bound_;
    Machine machine_;
    DryRun dryRun_;
    BasisTracker basis_{bound_.program.numQubits};
    DenseTest denseTest_{bound_.program.numQubits};
    std::vector<bool> isUnsettled_;
    std::vector<int> unsettledSinceSnapshot_;
    std::vector<PlacedChannel> channels_;
};

class Recorder {
public:
    Recorder(const BoundProgram& bound, bool mayBeMixed)
        : bound_(bound), mayBeMixed_(mayBeMixed), measuredAt_(bound.program.numQubits) {
        recording_.gates.reserve(bound.program.sites.size());
    }

    Recording run(Tape* tape) && {
        Machine machine(bound_.program, bound_.inputs, bound_.noise.namedGates(), tape);
        while (!recording_.obstacle && machine.next().kind != Event::Kind::finished) take(machine.current());
        recording_.dryRun.isDisturbed = basis_.disturbed();
        recording_.dryRun.numGates = std::ssize(recording_.gates);
        recording_.dryRun.numChannels = std::ssize(recording_.channels);
        return std::move(recording_);
    }

private:
    void take(const Event& event) {
        if (event.kind == Event::Kind::gate || event.kind == Event::Kind::endOfNoisyGate) return takeGate(event);
        if (event.kind == Event::Kind::outcomeNeeded) return stop(event.location, "a use of a measurement's outcome");
        if (event.kind == Event::Kind::snapshot || event.kind == Event::Kind::readoutError) return;
        if (event.kind == Event::Kind::channel)
            return takeChannel(*bound_.program.channels[event.number], event.qubits, event.location, "a channel");
        if (event.kind == Event::Kind::preparation) return takePreparation(event);
        const int qubit = event.qubits[0];
        if (basis_.isZero(qubit)) return;
        if (event.kind == Event::Kind::reset)
            return takeChannel(resetChannel(), event.qubits, event.location, "a reset");
        measuredAt_[qubit] = event.location;
    }

    void takePreparation(const Event& event) {
        if (event.preparation->isDensityMatrix && !mayBeMixed_)
            return stop(event.location, "the preparation of a density matrix", true);
        for (const int qubit : event.qubits) {
            if (!basis_.isZero(qubit))
                return stop(event.location, "the preparation of a qubit that was already in use");
            basis_.forget(qubit);
        }
        recording_.preparations.push_back(event);
    }

    void takeGate(const Event& gate) {
        const std::int64_t maxGates = bound_.program.limits.recordedGates;
        if (std::ssize(recording_.gates) + std::ssize(recording_.channels) >= maxGates)
            return stop(gate.location, fmt::format("more gates than the limit of {}", maxGates));
        for (const int qubit : gate.qubits)
            if (!disturb(qubit)) return;
        if (gate.kind == Event::Kind::gate) recording_.gates.push_back(gate);
        noise_.clear();
        bound_.noise.appendChannelsAfter(gate, noise_);
        for (const PlacedChannel& placed : noise_)
            takeChannel(*placed.channel, std::span(placed.qubits).first(placed.channel->width), gate.location, "noise");
    }

    void takeChannel(const Channel& channel, std::span<const int> qubits, Location location, const char* description) {
        if (!mayBeMixed_) return stop(location, description, true);
        if (basis_.ignores(channel, qubits)) return;
        for (int k = 0; k < channel.width; k++)
            if (!basis_.staysZero(channel, qubits, k) && !disturb(qubits[k])) return;
        recording_.channels.push_back({std::ssize(recording_.gates), &channel, {qubits.begin(), qubits.end()}});
    }

    /// Returns false if the qubit has been measured.
    bool disturb(int qubit) {
        if (const std::optional<Location> location = measuredAt_[qubit])
            stop(*location, "a measurement of a qubit that a later gate uses");
        basis_.forget(qubit);
        return !recording_.obstacle;
    }

    void stop(Location location, std::string description, bool needsDensityMatrix = false) {
        recording_.obstacle = {location, std::move(description), needsDensityMatrix};
    }

    const BoundProgram& bound_;
    bool mayBeMixed_;
    BasisTracker basis_{bound_.program.numQubits};
    std::vector<std::optional<Location>> measuredAt_;
    std::vector<PlacedChannel> noise_;
    Recording recording_;
};

}  // namespace

Location locationOf(const Program& program, Opcode opcode, std::size_t number) {
    const auto found = std::ranges::find_if(program.code, [&](const Instruction& instruction) {
        return instruction.opcode == opcode && instruction.a == number;
    });
    return (found == program.code.end() ? program.code.back() : *found).location;
}

DryRun makeDryRun(const BoundProgram& bound) { return DryRunner(bound).run(); }

Recording record(const BoundProgram& bound, Tape* tape, bool mayBeMixed) {
    return Recorder(bound, mayBeMixed).run(tape);
}

}  // namespace quest::circuit
