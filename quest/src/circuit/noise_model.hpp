/** @file
 * Which noise follows which gates, and the errors of readout. docs/noise.md describes the file.
 */
#pragma once

#include "circuit/channel.hpp"
#include "circuit/event.hpp"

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
        std::string pointer;  ///< The JSON pointer to the name, for messages.
    };

    struct GateRule {
        Channel channel;
        std::vector<GateName> gates;  ///< None means all.
        QubitFilter filter;
        std::size_t number = 0;  ///< Its position among the rules of both kinds.
    };

    struct ReadoutRule {
        FlipProbabilities flips{};
        QubitFilter filter;
        std::size_t number = 0;
    };

    Sources sources;
    std::vector<GateRule> gateRules;
    std::vector<ReadoutRule> readoutRules;

    [[nodiscard]] std::size_t numRules() const { return gateRules.size() + readoutRules.size(); }
};

inline constexpr std::int64_t maxNoiseBytes = 64 << 20;

/// Throws SourceError.
NoiseModel parseNoiseModel(std::string name, std::string text);

struct PlacedChannel {
    const Channel* channel = nullptr;
    std::array<int, maxChannelWidth> qubits{};  ///< Numbered as the program declares them.
    std::size_t rule = 0;
};

/// A noise model, matched to one program's gates and qubits. The model must outlive it.
class Noise {
public:
    Noise() = default;

    /// Refuses a rule whose gates could never take its channel, which would silently give no noise.
    Noise(const NoiseModel& model, const Program& program);

    [[nodiscard]] bool affectsGates() const { return !rulesOfGate_.empty(); }

    [[nodiscard]] std::size_t numRules() const { return model_ == nullptr ? 0 : model_->numRules(); }

    /// For Machine: the gates that a rule names, or null if gates take no noise.
    [[nodiscard]] const std::vector<bool>* namedGates() const { return affectsGates() ? &isNamed_ : nullptr; }

    /// Appends the channels that follow an event, in order.
    void appendChannelsAfter(const Event& event, std::vector<PlacedChannel>& channels) const;

    [[nodiscard]] FlipProbabilities readoutOf(int qubit) const {
        return readout_.empty() ? FlipProbabilities{} : readout_[qubit];
    }

    /// Adds to the entry of each readout rule the measurements that it affects, given their number on each qubit.
    void countReadouts(std::span<const Index> measurementsOfQubit, std::span<Index> ruleUses) const;

private:
    const NoiseModel* model_ = nullptr;
    std::vector<std::vector<const NoiseModel::GateRule*>> rulesOfGate_;
    std::vector<bool> isNamed_;
    std::vector<FlipProbabilities> readout_;
};

}  // namespace quest::circuit
