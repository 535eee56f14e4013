/** @file
 * Runs a batch of shots on a GPU.
 */
#include <algorithm>

#include "gpu/batch/launcher.hpp"
#include "gpu/program/batch/shot_exchange.hpp"

namespace quest::gpu {

namespace {

using batch::Arena;
using batch::ShotExchange;

/// Measured beside an H100, for memory that is not pinned.
constexpr double secondsPerCopiedByte = 1.3e-10;

class Runner final : public ShotRunner {
public:
    Runner(batch::Encoded encoded, const ShotCircuit& circuit)
        : launcher_(std::move(encoded), std::ranges::count(circuit.steps, ShotStep::Kind::gate, &ShotStep::kind)),
          maxLoggedWeights_(ShotExchange::maxLoggedWeights(launcher_.encoded())),
          wantsSamples_(circuit.wantsSamples) {
        const Index decisionBytes = Index{sizeof(ShotDecision)} * shape().numDecisions;
        row_.bytesRead = Index{sizeof(batch::ShotMember)} + decisionBytes;
        row_.bytesWritten = decisionBytes + Index{sizeof(Index)};
    }

    [[nodiscard]] Index chunkSize() const override {
        return launcher_.chunkSize(copySeconds(), row_.bytesRead + (Index{sizeof(double)} * maxLoggedWeights_));
    }

    [[nodiscard]] double estimateSeconds(Index numMembers) const override {
        return launcher_.estimateSeconds(numMembers, copySeconds());
    }

    void run(ShotMembers& members, ShotResults& results) override {
        const ShotExchange exchange(members, wantsSamples_);
        const Index count = std::ssize(members.groups);
        std::vector<std::uint8_t> faults(count);
        std::vector<double> energies(count * shape().numObservables);
        results.samples.resize(exchange.numSamples);
        batch::ShotMember* shots = nullptr;
        const auto layOut = [&](batch::Arrays& arrays, Arena arena) {
            arrays.shots = shots = arena.take<batch::ShotMember>(count);
            arrays.decisions = arena.take<ShotDecision>(std::ssize(members.decisions));
            arrays.faults = arena.take<std::uint8_t>(count);
            arrays.rows.energies = arena.take<double>(std::ssize(energies));
            if (wantsSamples_) arrays.rows.samples = arena.take<Index>(exchange.numSamples);
            arrays.weightLog = arena.take<double>(maxLoggedWeights_ * exchange.numLogColumns);
            return arena.bytes();
        };
        batch::Arrays arrays;
        batch::Launcher::Pipeline pipeline = launcher_.open(count, layOut(arrays, Arena()));
        arrays = pipeline.arrays;
        layOut(arrays, Arena(pipeline.scratch));
        arrays.rows.numMembers = count;
        arrays.seed = members.seed;
        arrays.numLogColumns = exchange.numLogColumns;

        Stream& stream = *pipeline.stream;
        const auto send = [&]<typename T>(T* destination, const std::vector<T>& list) {
            if (!list.empty()) stream.copy(destination, list.data(), list.size() * sizeof(T));
        };
        const auto fetch = [&]<typename T>(std::vector<T>& list, const T* source) {
            if (!list.empty()) stream.copy(list.data(), source, list.size() * sizeof(T));
        };
        send(shots, exchange.shots);
        send(arrays.decisions, members.decisions);
        if (count > 0) launcher_.launch(pipeline, arrays, row_);
        stream.wait("quest::readBatchResults");
        fetch(members.decisions, arrays.decisions);
        fetch(faults, arrays.faults);
        fetch(energies, arrays.rows.energies);
        fetch(results.samples, arrays.rows.samples);
        stream.wait("quest::readBatchResults");
        std::vector<double> log(exchange.countWeights(launcher_.encoded(), members, results) * exchange.numLogColumns);
        fetch(log, arrays.weightLog);
        stream.wait("quest::readBatchResults");
        exchange.finish(faults, energies, log.data(), results);
    }

private:
    [[nodiscard]] double copySeconds() const {
        return secondsPerCopiedByte * static_cast<double>(row_.bytesRead + row_.bytesWritten);
    }

    [[nodiscard]] const batch::Shape& shape() const { return launcher_.shape(); }

    batch::Launcher launcher_;
    Index maxLoggedWeights_;
    bool wantsSamples_;
    Work row_;  ///< The bytes of one member's inputs and outputs.
};

}  // namespace

std::unique_ptr<ShotRunner> makeShotRunner(const ShotCircuit& circuit) try {
    std::optional<batch::Encoded> encoded = batch::encode(circuit, device());
    return encoded ? std::make_unique<Runner>(std::move(*encoded), circuit) : nullptr;
} catch (const std::bad_alloc&) {
    return nullptr;
}

}  // namespace quest::gpu
