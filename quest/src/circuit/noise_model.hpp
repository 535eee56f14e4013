/** @file
 * Which noise follows which gates, and the errors of readout. docs/noise.md describes the file.
 */
#pragma once

#include <unordered_map>

#include "circuit/channel.hpp"
#include "circuit/event.hpp"

namespace quest::circuit {

/// The qubits that a rule is limited to, distinct and ascending; none means all.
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

    /// Gate rules of one width that name the same gates. A device's model has a rule for each qubit, but few groups, so
    /// matching it to a circuit does not visit every rule. The numbers are positions in `gateRules`.
    struct RuleGroup {
        std::size_t first = 0;
        std::vector<std::size_t> onEveryQubit{};
        std::unordered_map<int, std::vector<std::size_t>> onQubit{};
    };

    Sources sources;
    std::vector<GateRule> gateRules;
    std::vector<ReadoutRule> readoutRules;
    std::vector<RuleGroup> groups;

    /// Fills `groups`, once all the rules are there.
    void groupGateRules();

    [[nodiscard]] std::size_t numRules() const { return gateRules.size() + readoutRules.size(); }
};

inline constexpr std::int64_t maxNoiseBytes = 64 << 20;

/// Throws SourceError.
NoiseModel parseNoiseModel(std::string name, std::string text);

struct PlacedChannel {
    const Channel* channel = nullptr;
    std::array<int, maxNarrowChannelWidth> qubits{};  ///< Numbered as the program declares them.
    std::size_t rule = 0;
};

/// A noise model, matched to one program's gates and qubits. The model must outlive it.
class Noise {
public:
    Noise() = default;

    /// Refuses a rule whose gates could never take its channel, which would silently give no noise.
    Noise(const NoiseModel& model, const Program& program);

    [[nodiscard]] bool affectsGates() const { return !groupsOfGate_.empty(); }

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
    void matchGates(const Program& program);

    const NoiseModel* model_ = nullptr;
    std::vector<int> standIns_;  ///< For each gate, the first that no rule can tell from it.
    std::vector<std::vector<const NoiseModel::RuleGroup*>> groupsOfGate_;
    std::vector<bool> isNamed_;
    std::vector<FlipProbabilities> readout_;
};

}  // namespace quest::circuit
