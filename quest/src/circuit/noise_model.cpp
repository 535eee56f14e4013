#include "circuit/noise_model.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace quest::circuit {

namespace {

/// Whether a rule may name this gate by an alias. Exporters define standard gates that the standard includes lack, and
/// such a definition keeps the built-in gate's aliases. A definition with one of Braket's names does not, since those
/// are short enough to be chosen for unrelated gates.
bool hasAliases(const Gate& gate) {
    const int position = findBuiltinGate(gate.name);
    if (position < 0) return false;
    const BuiltinGate& builtin = builtinGates()[position];
    return gate.routine < 0 || (builtin.library != Library::braket && builtin.numParameters == gate.numParameters &&
                                builtin.numQubits() == gate.numQubits);
}

/// The gate that the program means by a rule's name. Refuses one that cannot take the rule's channel.
const Gate& gateNamed(const NoiseModel& model, const NoiseModel::GateName& gateName, int width,
                      const Program& program) {
    const auto& [name, pointer] = gateName;
    // A definition hides a built-in gate of the same name, so the search starts from the end.
    const auto gate = std::ranges::find(program.gates.rbegin(), program.gates.rend(), name, &Gate::name);
    if (gate == program.gates.rend())
        model.sources.failAt(pointer, fmt::format("'{}' is neither a built-in gate nor one that the circuit defines{}",
                                                  name, name == "measure" ? "; use the type \"readout\"" : ""));
    if (gate->numQubits > width && width > 1)
        model.sources.failAt(
            pointer, fmt::format("this channel is for {} qubits, but '{}' acts on {}", width, name, gate->numQubits));
    if (name == "delay" && program.hasDelayStatement)
        model.sources.failAt(pointer,
                             "OpenQASM 3's 'delay' is not a gate, so it would take no noise; write 'id' in the "
                             "circuit and in this rule");
    return *gate;
}

/// For each of the program's gates, whether the rule names it.
std::vector<bool> gatesNamedBy(const NoiseModel& model, const NoiseModel::GateRule& rule, const Program& program) {
    std::vector<bool> isNamed(program.gates.size());
    for (const NoiseModel::GateName& name : rule.gates) {
        const bool matchesAliases = hasAliases(gateNamed(model, name, rule.channel.width, program));
        const auto aliases = matchesAliases ? aliasesOf(findBuiltinGate(name.name)) : std::vector<std::string_view>();
        for (std::size_t k = 0; k < isNamed.size(); k++) {
            const Gate& gate = program.gates[k];
            if (gate.name == name.name ||
                (std::ranges::count(aliases, std::string_view(gate.name)) > 0 && hasAliases(gate)))
                isNamed[k] = true;
        }
    }
    return isNamed;
}

/// Refuses a rule that can never act. A gate with fewer qubits than the channel takes it only when a control is added,
/// either to that gate or to a gate whose body uses it.
void checkWideEnough(const NoiseModel& model, const NoiseModel::GateRule& rule, const std::vector<bool>& isNamed,
                     const Program& program) {
    for (std::size_t k = 0; k < isNamed.size(); k++)
        if (isNamed[k] && program.gates[k].numQubits >= rule.channel.width) return;
    const auto isControl = [](Modifier modifier) { return modifier <= Modifier::negativeControl; };
    for (const GateSite& site : program.sites)
        if ((isNamed[site.gate] || program.gates[site.gate].routine >= 0) &&
            std::ranges::any_of(site.modifiers, isControl))
            return;
    const auto& [name, pointer] = rule.gates.front();
    model.sources.failAt(pointer,
                         fmt::format("this rule can never act: its channel has width {}, and '{}' acts on fewer "
                                     "qubits; change the width or the gates",
                                     rule.channel.width, name));
}

FlipProbabilities composed(FlipProbabilities first, FlipProbabilities second) {
    return {(first[0] * (1 - second[1])) + ((1 - first[0]) * second[0]),
            (first[1] * (1 - second[0])) + ((1 - first[1]) * second[1])};
}

}  // namespace

bool QubitFilter::admits(int qubit) const { return qubits.empty() || std::ranges::binary_search(qubits, qubit); }

Noise::Noise(const NoiseModel& model, const Program& program) : model_(&model) {
    if (!model.gateRules.empty()) {
        rulesOfGate_.resize(program.gates.size());
        isNamed_.resize(program.gates.size());
    }
    for (const NoiseModel::GateRule& rule : model.gateRules) {
        const std::vector<bool> isNamed = gatesNamedBy(model, rule, program);
        if (!rule.gates.empty()) checkWideEnough(model, rule, isNamed, program);
        for (std::size_t gate = 0; gate < program.gates.size(); gate++) {
            if (isNamed[gate]) isNamed_[gate] = true;
            if (isNamed[gate] || rule.gates.empty()) rulesOfGate_[gate].push_back(&rule);
        }
    }
    for (const NoiseModel::ReadoutRule& rule : model.readoutRules) {
        readout_.resize(program.numQubits);
        for (int qubit = 0; qubit < program.numQubits; qubit++)
            if (rule.filter.admits(qubit)) readout_[qubit] = composed(readout_[qubit], rule.flips);
    }
}

void Noise::countReadouts(std::span<const Index> measurementsOfQubit, std::span<Index> ruleUses) const {
    if (model_ == nullptr) return;
    for (const NoiseModel::ReadoutRule& rule : model_->readoutRules)
        for (int qubit = 0; qubit < std::ssize(measurementsOfQubit); qubit++)
            if (rule.filter.admits(qubit)) ruleUses[rule.number] += measurementsOfQubit[qubit];
}

void Noise::appendChannelsAfter(const Event& event, std::vector<PlacedChannel>& channels) const {
    if (!affectsGates() || event.isQuiet) return;
    for (const NoiseModel::GateRule* rule : rulesOfGate_[event.gate]) {
        const auto admits = [rule](int qubit) { return rule->filter.admits(qubit); };
        if (rule->channel.width == 1) {
            for (const int qubit : event.qubits)
                if (admits(qubit)) channels.push_back({&rule->channel, {qubit}, rule->number});
        } else if (event.qubits.size() == 2 && std::ranges::all_of(event.qubits, admits)) {
            channels.push_back({&rule->channel, {event.qubits[0], event.qubits[1]}, rule->number});
        }
    }
}

}  // namespace quest::circuit
