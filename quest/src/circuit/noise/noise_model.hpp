/** @file
 * Which noise follows which gates, and the errors of readout. docs/noise.md describes the file.
 */
#pragma once

#include "circuit/execution/event.hpp"
#include "circuit/noise/channel.hpp"

namespace quest::circuit {

/// The qubits that a rule is limited to, ascending; none means all.
struct QubitFilter {
    std::vector<int> qubits;

    [[nodiscard]] bool admits(int qubit) const;
};

/// The probability that a true 0, and a true 1, is reported as the other.
using FlipProbabilities = std::array<Real, 2>;

struct NoiseModel {
    struct GateName {
        std::string name;
        Location location = 0;
    };

    struct GateRule {
        Channel channel;
        std::vector<GateName> gates;  ///< None means all.
        QubitFilter filter;
    };

    struct ReadoutRule {
        FlipProbabilities flips{};
        QubitFilter filter;
    };

    Sources sources;
    std::vector<GateRule> gateRules;
    std::vector<ReadoutRule> readoutRules;
};

inline constexpr std::int64_t maxNoiseBytes = 64 << 20;

/// Throws SourceError.
NoiseModel parseNoiseModel(std::string name, std::string text);

struct PlacedChannel {
    const Channel* channel = nullptr;
    std::array<int, maxChannelWidth> qubits{};  ///< As declared.
};

/// A model, looked up for one program's gates and qubits. It refers to the model.
class Noise {
public:
    Noise() = default;

    /// Refuses a gate name that the program could never use, which would silently give no noise.
    Noise(const NoiseModel& model, const Program& program);

    [[nodiscard]] bool affectsGates() const { return !rulesOfGate_.empty(); }

    /// For Machine: the gates that a rule names, or null if gates take no noise.
    [[nodiscard]] const std::vector<bool>* namedGates() const { return affectsGates() ? &isNamed_ : nullptr; }

    /// Appends the channels that follow an event, in order.
    void appendChannelsAfter(const Event& event, std::vector<PlacedChannel>& channels) const;

    [[nodiscard]] FlipProbabilities readoutOf(int qubit) const {
        return readout_.empty() ? FlipProbabilities{} : readout_[qubit];
    }

private:
    std::vector<std::vector<const NoiseModel::GateRule*>> rulesOfGate_;
    std::vector<bool> isNamed_;
    std::vector<FlipProbabilities> readout_;
};

}  // namespace quest::circuit
