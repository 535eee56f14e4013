#include "circuit/noise/noise_model.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace quest::circuit {

namespace {

void checkNames(const NoiseModel& model, const NoiseModel::GateRule& rule, const Program& program) {
    for (const auto& [name, location] : rule.gates) {
        // The last gate of a name is the one that the file sees.
        const auto gate = std::ranges::find(program.gates.rbegin(), program.gates.rend(), name, &Gate::name);
        if (gate == program.gates.rend())
            model.sources.fail(location,
                               fmt::format("'{}' is neither a built-in gate nor one that the circuit defines{}", name,
                                           name == "measure" ? "; use the type \"readout\"" : ""));
        if (gate->numQubits > rule.channel.width && rule.channel.width > 1)
            model.sources.fail(location, fmt::format("this channel is for {} qubits, but '{}' acts on {}",
                                                     rule.channel.width, name, gate->numQubits));
    }
}

FlipProbabilities composed(FlipProbabilities first, FlipProbabilities second) {
    return {(first[0] * (1 - second[1])) + ((1 - first[0]) * second[0]),
            (first[1] * (1 - second[0])) + ((1 - first[1]) * second[1])};
}

}  // namespace

bool QubitFilter::admits(int qubit) const { return qubits.empty() || std::ranges::binary_search(qubits, qubit); }

Noise::Noise(const NoiseModel& model, const Program& program) {
    if (!model.gateRules.empty()) {
        rulesOfGate_.resize(program.gates.size());
        isNamed_.resize(program.gates.size());
    }
    for (const NoiseModel::GateRule& rule : model.gateRules) {
        checkNames(model, rule, program);
        for (std::size_t gate = 0; gate < program.gates.size(); gate++) {
            const bool isNamed =
                std::ranges::count(rule.gates, program.gates[gate].name, &NoiseModel::GateName::name) > 0;
            if (isNamed) isNamed_[gate] = true;
            if (isNamed || rule.gates.empty()) rulesOfGate_[gate].push_back(&rule);
        }
    }
    for (const NoiseModel::ReadoutRule& rule : model.readoutRules) {
        readout_.resize(program.numQubits);
        for (int qubit = 0; qubit < program.numQubits; qubit++)
            if (rule.filter.admits(qubit)) readout_[qubit] = composed(readout_[qubit], rule.flips);
    }
}

void Noise::appendChannelsAfter(const Event& event, std::vector<PlacedChannel>& channels) const {
    if (!affectsGates() || event.isQuiet) return;
    for (const NoiseModel::GateRule* rule : rulesOfGate_[event.gate]) {
        const auto admits = [rule](int qubit) { return rule->filter.admits(qubit); };
        if (rule->channel.width == 1) {
            for (const int qubit : event.qubits)
                if (admits(qubit)) channels.push_back({&rule->channel, {qubit}});
        } else if (event.qubits.size() == 2 && std::ranges::all_of(event.qubits, admits)) {
            channels.push_back({&rule->channel, {event.qubits[0], event.qubits[1]}});
        }
    }
}

}  // namespace quest::circuit
