#include "circuit/noise_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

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

/// The positions of a program's gates by name, ascending. Of the many matrices that can share a name, the first of each
/// width stands for the others.
using GatesByName = std::unordered_map<std::string_view, std::vector<int>>;

/// The gate that the program means by a rule's name. Refuses one that cannot take the rule's channel.
const Gate& gateNamed(const NoiseModel& model, const NoiseModel::GateName& gateName, int width, const Program& program,
                      const GatesByName& byName) {
    const auto& [name, pointer] = gateName;
    const auto found = byName.find(name);
    if (found == byName.end())
        model.sources.failAt(pointer, fmt::format("'{}' is neither a built-in gate nor one that the circuit defines{}",
                                                  name, name == "measure" ? "; use the type \"readout\"" : ""));
    // A definition hides a built-in gate of the same name, and comes after it.
    const Gate& gate = program.gates[found->second.back()];
    if (gate.native == nullptr && gate.numQubits > width && width > 1)
        model.sources.failAt(
            pointer, fmt::format("this channel is for {} qubits, but '{}' acts on {}", width, name, gate.numQubits));
    if (name == "delay" && program.hasDelayStatement)
        model.sources.failAt(pointer,
                             "OpenQASM 3's 'delay' is not a gate, so it would take no noise; write 'id' in the "
                             "circuit and in this rule");
    return gate;
}

/// The positions of the program's gates that the rule names, distinct and ascending.
std::vector<int> gatesNamedBy(const NoiseModel& model, const NoiseModel::GateRule& rule, const Program& program,
                              const GatesByName& byName) {
    std::vector<int> named;
    for (const NoiseModel::GateName& name : rule.gates) {
        const bool matchesAliases = hasAliases(gateNamed(model, name, rule.channel.width, program, byName));
        std::ranges::copy(byName.at(name.name), std::back_inserter(named));
        if (!matchesAliases) continue;
        for (const std::string_view alias : aliasesOf(findBuiltinGate(name.name)))
            if (const auto found = byName.find(alias); found != byName.end())
                std::ranges::copy_if(found->second, std::back_inserter(named),
                                     [&](int gate) { return hasAliases(program.gates[gate]); });
    }
    std::ranges::sort(named);
    named.erase(std::unique(named.begin(), named.end()), named.end());
    return named;
}

/// Flags the gates that may get a control: directly, or because the program adds one to a defined gate.
std::vector<bool> findControllable(const Program& program, const std::vector<int>& standIns) {
    const auto isControl = [](Modifier modifier) { return modifier <= Modifier::negativeControl; };
    std::vector<bool> flags(program.gates.size());
    for (const GateSite& site : program.sites) {
        if (std::ranges::none_of(site.modifiers, isControl)) continue;
        if (program.gates[site.gate].routine >= 0) return std::vector<bool>(flags.size(), true);
        flags[standIns[site.gate]] = true;
    }
    return flags;
}

/// Refuses a rule that can never act. A gate with fewer qubits than the channel takes it only when a control is added.
void checkWideEnough(const NoiseModel& model, const NoiseModel::GateRule& rule, const std::vector<int>& named,
                     const Program& program, const std::vector<bool>& isControllable) {
    for (const int gate : named)
        if (program.gates[gate].numQubits >= rule.channel.width || isControllable[gate]) return;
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

/// Visits those of the lowest `numQubits` qubits that the filter admits.
template <typename Visit>
void forEachAdmitted(const QubitFilter& filter, int numQubits, const Visit& visit) {
    if (filter.qubits.empty())
        for (int qubit = 0; qubit < numQubits; qubit++) visit(qubit);
    for (const int qubit : filter.qubits)
        if (qubit < numQubits) visit(qubit);
}

}  // namespace

bool QubitFilter::admits(int qubit) const { return qubits.empty() || std::ranges::binary_search(qubits, qubit); }

void NoiseModel::groupGateRules() {
    std::map<std::pair<int, std::vector<std::string_view>>, std::size_t> positions;
    for (std::size_t k = 0; k < gateRules.size(); k++) {
        const GateRule& rule = gateRules[k];
        std::vector<std::string_view> names;
        names.reserve(rule.gates.size());
        for (const GateName& gate : rule.gates) names.emplace_back(gate.name);
        const auto [found, isNew] = positions.try_emplace({rule.channel.width, std::move(names)}, groups.size());
        RuleGroup& group = isNew ? groups.emplace_back(RuleGroup{k}) : groups[found->second];
        if (rule.filter.qubits.empty()) group.onEveryQubit.push_back(k);
        for (const int qubit : rule.filter.qubits) group.onQubit[qubit].push_back(k);
    }
}

Noise::Noise(const NoiseModel& model, const Program& program) : model_(&model) {
    if (!model.gateRules.empty()) matchGates(program);
    if (!model.readoutRules.empty()) readout_.resize(program.numQubits);
    for (const NoiseModel::ReadoutRule& rule : model.readoutRules)
        forEachAdmitted(rule.filter, program.numQubits,
                        [&](int qubit) { readout_[qubit] = composed(readout_[qubit], rule.flips); });
}

void Noise::matchGates(const Program& program) {
    GatesByName byName;
    std::map<std::pair<std::string_view, int>, int> firstOfKind;
    for (const Gate& gate : program.gates) {
        const int position = static_cast<int>(standIns_.size());
        const bool isMatrix = gate.native != nullptr || !gate.matrix.empty();
        standIns_.push_back(isMatrix ? firstOfKind.try_emplace({gate.name, gate.numQubits}, position).first->second
                                     : position);
        if (standIns_.back() == position) byName[gate.name].push_back(position);
    }
    const std::vector<bool> isControllable = findControllable(program, standIns_);
    groupsOfGate_.resize(program.gates.size());
    isNamed_.resize(program.gates.size());
    for (const NoiseModel::RuleGroup& group : model_->groups) {
        const NoiseModel::GateRule& rule = model_->gateRules[group.first];
        if (rule.gates.empty()) {
            for (auto& groups : groupsOfGate_) groups.push_back(&group);
            continue;
        }
        const std::vector<int> named = gatesNamedBy(*model_, rule, program, byName);
        checkWideEnough(*model_, rule, named, program, isControllable);
        for (const int gate : named) {
            isNamed_[gate] = true;
            groupsOfGate_[gate].push_back(&group);
        }
    }
    for (std::size_t gate = 0; gate < isNamed_.size(); gate++) isNamed_[gate] = isNamed_[standIns_[gate]];
}

void Noise::countReadouts(std::span<const Index> measurementsOfQubit, std::span<Index> ruleUses) const {
    if (model_ == nullptr) return;
    for (const NoiseModel::ReadoutRule& rule : model_->readoutRules)
        forEachAdmitted(rule.filter, static_cast<int>(measurementsOfQubit.size()),
                        [&](int qubit) { ruleUses[rule.number] += measurementsOfQubit[qubit]; });
}

void Noise::appendChannelsAfter(const Event& event, std::vector<PlacedChannel>& channels) const {
    if (!affectsGates() || event.isQuiet) return;
    const auto numBefore = std::ssize(channels);
    const auto append = [&](const std::vector<std::size_t>& positions, int qubit) {
        for (const std::size_t position : positions) {
            const NoiseModel::GateRule& rule = model_->gateRules[position];
            if (rule.channel.width == 1)
                channels.push_back({&rule.channel, {qubit}, rule.number});
            else if (event.qubits.size() == 2 && qubit == event.qubits[0] && rule.filter.admits(event.qubits[1]))
                channels.push_back({&rule.channel, {qubit, event.qubits[1]}, rule.number});
        }
    };
    for (const NoiseModel::RuleGroup* group : groupsOfGate_[standIns_[event.gate]])
        for (const int qubit : event.qubits) {
            append(group->onEveryQubit, qubit);
            if (const auto found = group->onQubit.find(qubit); found != group->onQubit.end())
                append(found->second, qubit);
        }
    const std::span added = std::span(channels).subspan(numBefore);
    if (!std::ranges::is_sorted(added, {}, &PlacedChannel::rule))
        std::ranges::stable_sort(added, {}, &PlacedChannel::rule);
}

}  // namespace quest::circuit
