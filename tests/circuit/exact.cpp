#include "exact.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "api/support/circuit_objects.hpp"
#include "circuit/step_table.hpp"

namespace quest::test {

namespace {

using circuit::Channel;
using circuit::Event;
using circuit::FlatStep;

constexpr oracle::Real impossible = 1e-15L;

oracle::Operator operatorOf(const Matrix& elements, const oracle::Qubits& qubits) {
    const std::size_t size = oracle::dimension(qubits.size());
    oracle::Matrix matrix(size, oracle::Vector(size));
    for (std::size_t k = 0; k < elements.size(); k++) matrix[k / size][k % size] = elements[k];
    return oracle::dense(matrix, qubits);
}

void applyGate(oracle::State& state, const Event& gate, const oracle::Qubits& qubits) {
    if (gate.kind == Event::Kind::preparation) {
        const std::size_t size = gate.preparation->elements.size();
        Matrix fromZero(size * size);
        for (std::size_t row = 0; row < size; row++) fromZero[row * size] = gate.preparation->elements[row];
        return oracle::applyGate(state, operatorOf(fromZero, qubits));
    }
    const auto firstTarget = qubits.end() - circuit::numTargetsOf(gate);
    const oracle::Qubits controls(qubits.begin(), firstTarget);
    oracle::Bits values(controls.size(), 1);
    for (int k = 0; k < gate.numControls; k++) values[k] = hasBit(gate.negativeControls, k) ? 0 : 1;
    oracle::applyGate(
        state, oracle::controlled(operatorOf(targetMatrixOf(gate), {firstTarget, qubits.end()}), controls, values));
}

void applyChannel(oracle::State& state, const Channel& channel, const oracle::Qubits& qubits) {
    REQUIRE(channel.kind != Channel::Kind::pauliLindblad);
    std::vector<oracle::ChannelTerm> terms;
    if (channel.kind == Channel::Kind::pauli) terms.push_back({channel.minProbabilities[0], oracle::sequence({})});
    for (const Channel::Branch& branch : channel.branches) terms.push_back({1, operatorOf(branch.kraus, qubits)});
    for (const Channel::PauliError& error : channel.errors) {
        oracle::PauliString string(state.numQubits);
        for (const auto [operand, code] : error.factors) string[qubits[operand]] = code;
        terms.push_back({error.probability, oracle::pauliString(string)});
    }
    oracle::applyChannel(state, terms);
}

oracle::State projected(oracle::State state, int qubit, int value, bool resets) {
    oracle::applyGate(state, oracle::projector({qubit}, value));
    if (resets && value == 1) oracle::applyGate(state, oracle::dense(oracle::matrices::pauli(1), {qubit}));
    return state;
}

oracle::State weighted(oracle::State state, oracle::Real weight) {
    state.amps = oracle::scaled(weight, state.amps);
    return state;
}

void follow(const circuit::BoundProgram& bound, circuit::Machine machine, oracle::State state, Exact& exact) {
    const auto probability = static_cast<double>(oracle::totalProbability(state));
    if (probability < impossible) return;
    while (machine.next().kind != Event::Kind::finished) {
        const Event& event = machine.current();
        if (event.kind == Event::Kind::measure) {
            const circuit::FlipProbabilities flips = bound.noise.readoutOf(event.qubits[0]);
            for (const int reported : {0, 1}) {
                oracle::State mixed =
                    weighted(projected(state, event.qubits[0], reported, false), 1 - flips.at(reported));
                mixed.amps = oracle::weightedSum(1, mixed.amps, flips.at(1 - reported),
                                                 projected(state, event.qubits[0], 1 - reported, false).amps);
                machine.supplyOutcome(event.measurement, reported == 1);
                follow(bound, machine, mixed, exact);
            }
            return;
        }
        if (event.kind == Event::Kind::reset) {
            state.amps = oracle::weightedSum(1, projected(state, event.qubits[0], 0, true).amps, 1,
                                             projected(state, event.qubits[0], 1, true).amps);
            continue;
        }
        if (event.kind == Event::Kind::gate) applyGate(state, event, event.qubits);
        std::vector<circuit::PlacedChannel> channels;
        bound.noise.appendChannelsAfter(event, channels);
        for (const auto& [channel, qubits, rule] : channels) {
            applyChannel(state, *channel, {qubits.begin(), qubits.begin() + channel->width});
            exact.ruleUses[rule] += probability;
        }
    }
    std::string outcome;
    for (const circuit::Value& bit : machine.outputBits()) outcome.insert(0, bit.integer != 0 ? "1" : "0");
    exact.distribution[outcome] += probability;
}

/// Each key has a character for each decision. One that nothing will read again is put back to '0'.
using Histories = std::map<std::string, oracle::State>;

void addTo(Histories& histories, const std::string& decisions, const oracle::State& state) {
    if (oracle::totalProbability(state) < impossible) return;
    const auto [found, isNew] = histories.try_emplace(decisions, state);
    if (!isNew) found->second.amps = oracle::weightedSum(1, found->second.amps, 1, state.amps);
}

/// The states in which a step decides 0 and 1.
std::array<oracle::State, 2> resultsOf(const circuit::FlatCircuit& flat, const FlatStep& step,
                                       const std::string& decisions, oracle::State state) {
    if (step.condition >= 0 && decisions[step.condition] == '0') return {state, weighted(state, 0)};
    if (step.kind == FlatStep::Kind::measure || step.kind == FlatStep::Kind::reset) {
        const bool resets = step.kind == FlatStep::Kind::reset;
        return {projected(state, step.qubits[0], 0, resets), projected(state, step.qubits[0], 1, resets)};
    }
    if (step.kind == FlatStep::Kind::gate) applyGate(state, flat.gates[step.gate], step.qubits);
    if (step.kind == FlatStep::Kind::channel) applyChannel(state, *step.channel, step.qubits);
    oracle::Real ofOne = step.kind == FlatStep::Kind::chance ? step.probability : 0;
    if (step.kind == FlatStep::Kind::logic)
        ofOne = logicValue(step.logic, decisions[step.first] == '1', decisions[step.second] == '1') ? 1 : 0;
    return {weighted(state, 1 - ofOne), weighted(state, ofOne)};
}

std::vector<std::size_t> lastReadsOf(const circuit::FlatCircuit& flat) {
    std::vector<std::size_t> lastReads(flat.numDecisions);
    const auto read = [&](int decision, std::size_t position) {
        if (decision >= 0) lastReads.at(decision) = position;
    };
    for (std::size_t k = 0; k < flat.steps.size(); k++) {
        read(flat.steps[k].condition, k);
        if (flat.steps[k].kind != FlatStep::Kind::logic) continue;
        read(flat.steps[k].first, k);
        read(flat.steps[k].second, k);
    }
    for (const circuit::FlatOutput& output : flat.outputs) read(output.decision, flat.steps.size());
    for (const circuit::FlatRuleUse& use : flat.ruleUses) read(use.condition, flat.steps.size());
    return lastReads;
}

Distribution misread(Distribution distribution, std::span<const circuit::FlatOutput> outputs) {
    std::map<int, std::vector<std::size_t>> positionsOfMeasurement;
    for (std::size_t k = 0; k < outputs.size(); k++)
        if (outputs[k].flips != circuit::FlipProbabilities{})
            positionsOfMeasurement[outputs[k].measurement].push_back(k);
    for (const auto& [measurement, positions] : positionsOfMeasurement)
        for (const auto& [outcome, probability] : std::exchange(distribution, {})) {
            const std::size_t top = outputs.size() - 1;
            const auto flip = static_cast<double>(outputs[positions[0]].flips.at(outcome[top - positions[0]] - '0'));
            std::string flipped = outcome;
            for (const std::size_t k : positions) flipped[top - k] ^= 1;
            distribution[outcome] += probability * (1 - flip);
            distribution[flipped] += probability * flip;
        }
    return distribution;
}

template <std::size_t size>
const char* pick(const std::array<const char*, size>& choices, Random& random) {
    return choices.at(random.integer(0, size - 1));
}

std::string randomGate(int numQubits, Random& random) {
    static constexpr std::array onOne{"h", "h", "x", "y", "t", "ry(0.7)", "rx(1.9)", "rx(pi)", "rz(0.4)", "sx"};
    static constexpr std::array onTwo{"cx",       "cx",       "cz",    "swap",     "cy",  "ch",          "rzz(0.8)",
                                      "rzx(1.1)", "rxx(0.6)", "iswap", "crx(1.3)", "dcx", "negctrl @ h", "cp(0.9)"};
    static constexpr std::array onThree{"ccx", "cswap", "ccz", "rccx", "negctrl @ cx", "ctrl @ rzz(1.2)"};
    const oracle::Qubits q = random.qubits(3, numQubits);
    const int kind = random.integer(0, 9);
    if (kind < 4) return fmt::format("{} q[{}];", pick(onOne, random), q[0]);
    if (kind < 8) return fmt::format("{} q[{}], q[{}];", pick(onTwo, random), q[0], q[1]);
    if (kind < 9) return fmt::format("cx q[{0}], q[{1}]; rz(0.9) q[{1}]; cx q[{0}], q[{1}];", q[0], q[1]);
    return fmt::format("{} q[{}], q[{}], q[{}];", pick(onThree, random), q[0], q[1], q[2]);
}

std::string randomCondition(int numQubits, Random& random) {
    static constexpr std::array forms{"c[{0}]",           "c[{0}]",          "!c[{0}]",          "c[{0}] && !c[{1}]",
                                      "c[{0}] || c[{1}]", "c[{0}] ^ c[{1}]", "c[{0}] == c[{1}]", "c == {0}",
                                      "c > {1}"};
    const oracle::Qubits bits = random.qubits(2, numQubits);
    return fmt::format(fmt::runtime(pick(forms, random)), bits[0], bits[1]);
}

std::string randomStatement(int numQubits, int depth, int& numMeasurementsLeft, Random& random) {
    const oracle::Qubits q = random.qubits(2, numQubits);
    const int kind = random.integer(0, 19);
    if (kind < 3 && numMeasurementsLeft-- > 0) return fmt::format("c[{}] = measure q[{}];", q[kind % 2], q[0]);
    if (kind == 3) return fmt::format("reset q[{}];", q[0]);
    if (kind < 16 || depth == 0) return randomGate(numQubits, random);
    const std::string condition = randomCondition(numQubits, random);
    const std::string body = randomStatement(numQubits, depth - 1, numMeasurementsLeft, random);
    if (kind == 16) return fmt::format("if ({}) {{ {} c[{}] = !c[{}]; }}", condition, body, q[0], q[1]);
    if (kind == 17) return fmt::format("if ({}) {{ {} }}", condition, body);
    const std::string shared = kind == 18 ? randomGate(numQubits, random) : "";
    const std::string other = randomStatement(numQubits, depth - 1, numMeasurementsLeft, random);
    return fmt::format("if ({0}) {{ {1} {2} }} else {{ {1} {3} }}", condition, shared, body, other);
}

std::string outcomeOf(const circuit::FlatCircuit& flat, std::size_t index, const std::string& decisions) {
    std::string outcome;
    for (const circuit::FlatOutput& output : flat.outputs) {
        const bool source =
            output.qubit >= 0 ? hasBit(index, output.qubit) : output.decision >= 0 && decisions[output.decision] == '1';
        outcome.insert(0, source != output.value ? "1" : "0");
    }
    return outcome;
}

}  // namespace

Bound::Bound(Circuit circuit, const std::string& noiseRules)
    : program_(circuit::liveCircuits().find(circuit.handle)->program()),
      inputs_(program_.inputs.size()),
      model_(noiseRules.empty()
                 ? circuit::NoiseModel{}
                 : circuit::parseNoiseModel("noise", R"({"version": 1, "noise": [)" + noiseRules + "]}")),
      bound_{program_, inputs_, circuit::Noise(model_, program_)} {}

Exact exactResultOf(const circuit::BoundProgram& bound) {
    Exact exact;
    follow(bound, bound.start(), oracle::classicalState(bound.program.numQubits, true), exact);
    return exact;
}

Exact exactResultOf(const circuit::FlatCircuit& flat) {
    const std::vector<std::size_t> lastReads = lastReadsOf(flat);
    Histories histories{{std::string(flat.numDecisions, '0'), oracle::classicalState(flat.numQubits, true)}};
    int numDecided = 0;
    for (std::size_t k = 0; k < flat.steps.size(); k++) {
        const bool decides = flat.steps[k].kind != FlatStep::Kind::gate;
        for (const auto& [before, state] : std::exchange(histories, {})) {
            const std::array results = resultsOf(flat, flat.steps[k], before, state);
            std::string decisions = before;
            for (int decision = 0; decision < numDecided; decision++)
                if (lastReads[decision] <= k) decisions[decision] = '0';
            addTo(histories, decisions, results[0]);
            if (decides && lastReads[numDecided] > k) decisions[numDecided] = '1';
            addTo(histories, decisions, results[1]);
        }
        numDecided += decides ? 1 : 0;
    }
    REQUIRE(numDecided == flat.numDecisions);

    Exact exact;
    for (const auto& [decisions, state] : histories) {
        for (const auto& [rule, condition, count] : flat.ruleUses)
            if (condition < 0 || decisions[condition] == '1')
                exact.ruleUses[rule] += static_cast<double>(oracle::totalProbability(state) * count);
        for (std::size_t index = 0; index < state.numRows(); index++)
            exact.distribution[outcomeOf(flat, index, decisions)] += static_cast<double>(state.at(index, index).real());
    }
    exact.distribution = misread(exact.distribution, flat.outputs);
    return exact;
}

bool hasFewHistories(const circuit::FlatCircuit& flat) {
    constexpr int maxRemembered = 16;
    const std::vector<std::size_t> lastReads = lastReadsOf(flat);
    std::ptrdiff_t numDecided = 0;
    for (std::size_t k = 0; k < flat.steps.size(); k++) {
        numDecided += flat.steps[k].kind != FlatStep::Kind::gate ? 1 : 0;
        const auto isRemembered = [k](std::size_t lastRead) { return lastRead > k; };
        if (std::count_if(lastReads.begin(), lastReads.begin() + numDecided, isRemembered) > maxRemembered)
            return false;
    }
    return true;
}

void requireSame(const Distribution& found, const Distribution& expected) {
    Distribution differences = found;
    for (const auto& [outcome, probability] : expected) differences[outcome] -= probability;
    const auto worst =
        std::ranges::max_element(differences, {}, [](const auto& entry) { return std::abs(entry.second); });
    CAPTURE(worst->first);
    REQUIRE(std::abs(worst->second) < (nativePrecision == Precision::fp32 ? 1e-5 : 1e-10));
}

std::string randomDynamicCircuit(int numQubits, int numStatements, Random& random) {
    std::string text = fmt::format("qubit[{0}] q; bit[{0}] c;\n", numQubits);
    int numMeasurementsLeft = 3;
    for (int k = 0; k < numStatements; k++) text += randomStatement(numQubits, 2, numMeasurementsLeft, random) + "\n";
    for (const int qubit : random.qubits(random.integer(1, numQubits), numQubits))
        text += fmt::format("c[{0}] = measure q[{0}];\n", qubit);
    return text;
}

std::string randomNoiseRules(Random& random) {
    static constexpr std::array rules{
        "", "", R"({"type": "depolarising", "probability": 0.2, "width": 2}, {"type": "readout", "probability": 0.1})",
        R"({"type": "pauli", "probabilities": {"X": 0.1, "Z": 0.2}, "gates": ["h", "cx", "x"]})",
        R"({"type": "damping", "probability": 0.2, "qubits": [0, 2]}, {"type": "dephasing", "probability": 0.1},
           {"type": "readout", "zeroToOne": 0.1, "oneToZero": 0.3})"};
    return pick(rules, random);
}

}  // namespace quest::test
