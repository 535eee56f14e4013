#include "simulate/cliffords/clifford_steps.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "circuit/dry_run.hpp"
#include "circuit/flatten.hpp"
#include "circuit/native_gates.hpp"
#include "core/backend/ranks.hpp"
#include "core/operations/paulis.hpp"
#include "simulate/cliffords/pauli_algebra.hpp"
#include "simulate/run.hpp"
#include "simulate/shot_run.hpp"

namespace quest::circuit {

namespace {

using Json = nlohmann::json;

/// How far rounding may have moved a gate from a Clifford gate.
constexpr Real tolerance = std::max<Real>(1e-10, 16 * std::numeric_limits<NativeReal>::epsilon());

char letterOf(int code) { return std::string_view("IXYZ")[code]; }

/// The signed string that a unitary turns one Pauli into, if it gives only one.
std::optional<std::string> imageOf(const Matrix& unitary, PauliMasks pauli) {
    const int width = lowestBit(numRowsOf(unitary));
    const std::vector<Complex> weights = pauliWeightsOf(transformed(matrixOfString(pauli, width), unitary));
    const auto isPresent = [](Complex weight) { return std::abs(weight) > tolerance; };
    if (std::ranges::count_if(weights, isPresent) != 1) return std::nullopt;
    const auto found = std::ranges::find_if(weights, isPresent);
    std::string image = found->real() > 0 ? "+" : "-";
    for (int qubit = 0; qubit < width; qubit++)
        image += letterOf(paulis::codeAt(stringAt(found - weights.begin(), width), qubit));
    return image;
}

/// A rotation about a string of any length is described by the same rotation about Z.
std::optional<Json> tableauOf(Event gate) {
    static const NativeGate aboutZ{.kind = NativeGate::Kind::pauliRotation, .numTargets = 1, .paulis = "Z"};
    Json tableau{{"xs", Json::array()}, {"zs", Json::array()}};
    if (isPauliRotation(gate) && gate.numControls == 0) {
        tableau["axis"] = gate.native->paulis;
        if (gate.native->paulis.find_first_not_of('I') == std::string::npos) gate.parameters = {0};
        gate.native = &aboutZ;
        gate.qubits = {0};
    }
    const int width = static_cast<int>(gate.qubits.size());
    if (width > maxOperationTargets) return std::nullopt;
    if (width == 0) return tableau;
    const Matrix unitary = wholeMatrixOf(std::move(gate));
    for (int qubit = 0; qubit < width; qubit++) {
        const auto x = imageOf(unitary, {bit(qubit), 0});
        const auto z = imageOf(unitary, {0, bit(qubit)});
        if (!x || !z) return std::nullopt;
        tableau["xs"].push_back(*x);
        tableau["zs"].push_back(*z);
    }
    return tableau;
}

class StepWriter {
public:
    StepWriter(const Program& program, const FlatCircuit& circuit)
        : program_(program), circuit_(circuit), numberOfGate_(circuit.gates.size(), -1) {}

    Json write() && {
        for (const FlatStep& step : circuit_.steps) {
            conditions_.push_back(step.condition);
            qubits_.insert(qubits_.end(), step.qubits.begin(), step.qubits.end());
            add(step);
        }
        return {{"gates", std::move(gates_)}, {"channels", std::move(channels_)}, {"qubits", qubits_},
                {"kinds", std::move(kinds_)}, {"conditions", conditions_},        {"firsts", std::move(firsts_)},
                {"seconds", seconds_}};
    }

private:
    void add(const FlatStep& step) {
        const int width = static_cast<int>(step.qubits.size());
        switch (step.kind) {
            case FlatStep::Kind::gate:
                return add('g', numberOfGate(step), width);
            case FlatStep::Kind::channel:
                return add('c', numberOfChannel(step), width);
            case FlatStep::Kind::measure:
                return add('m', 0, 1);
            case FlatStep::Kind::reset:
                return add('r', 0, 1);
            case FlatStep::Kind::chance:
                return add('?', step.probability, 0);
            case FlatStep::Kind::logic:
                return add(std::string_view("!&|^")[static_cast<std::size_t>(step.logic)], step.first, step.second);
        }
    }

    void add(char kind, Json first, int second) {
        kinds_ += kind;
        firsts_.push_back(std::move(first));
        seconds_.push_back(second);
    }

    Index numberOfGate(const FlatStep& step) {
        Index& number = numberOfGate_[step.gate];
        if (number >= 0) return number;
        const Event& gate = circuit_.gates[step.gate];
        if (gate.kind != Event::Kind::gate) refuse(step, "prepare a state from its amplitudes; use Clifford gates");
        std::optional<Json> tableau = tableauOf(gate);
        if (!tableau) refuseGate(step, gate);
        number = std::ssize(gates_);
        gates_.push_back(std::move(*tableau));
        return number;
    }

    Index numberOfChannel(const FlatStep& step) {
        const auto [found, isNew] = numberOfChannel_.try_emplace(step.channel, std::ssize(channels_));
        if (!isNew) return found->second;
        const auto errors = pauliErrorsOf(*step.channel);
        if (!errors) refuse(step, "apply the noise here, which is not a Pauli channel");
        Json& probabilities = channels_.emplace_back(Json::object());
        for (const Channel::PauliError& error : *errors) {
            std::string string(step.channel->width, 'I');
            for (const auto [operand, code] : error.factors) string[operand] = letterOf(code);
            const double total = probabilities.value(string, 0.0) + static_cast<double>(error.probability);
            probabilities[string] = total;
        }
        return found->second;
    }

    [[noreturn]] void refuseGate(const FlatStep& step, const Event& gate) const {
        std::string name = program_.gates[gate.gate].name;
        if (!gate.parameters.empty()) name += fmt::format("({})", fmt::join(gate.parameters, ", "));
        const char* const modifiers = gate.numControls > 0 || !gate.exponents.empty() ? " with its modifiers" : "";
        const bool isTooWide =
            gate.qubits.size() > maxOperationTargets && (gate.numControls > 0 || !isPauliRotation(gate));
        refuse(step, isTooWide ? fmt::format("apply '{}'{}, which acts on more than {} qubits", name, modifiers,
                                             maxOperationTargets)
                               : fmt::format("apply '{}'{}, which is not a Clifford gate", name, modifiers));
    }

    [[noreturn]] void refuse(const FlatStep& step, std::string_view action) const {
        program_.sources.fail(step.location, fmt::format("the stabilizer method cannot {}", action), Fault::method);
    }

    const Program& program_;
    const FlatCircuit& circuit_;
    std::vector<Index> numberOfGate_;
    std::unordered_map<const Channel*, Index> numberOfChannel_;
    Json gates_ = Json::array();
    Json channels_ = Json::array();
    std::string kinds_;
    std::vector<int> conditions_;
    Json firsts_ = Json::array();
    std::vector<int> seconds_;
    std::vector<int> qubits_;
};

[[noreturn]] void refuseUnflattened(const Program& program, Index maxSteps) {
    const auto refuseAt = [&](Location location, std::string_view action) {
        program.sources.fail(location, fmt::format("the stabilizer method cannot {}", action), Fault::method);
    };
    if (!program.snapshots.empty()) refuseAt(locationOf(program, Opcode::snapshot, 0), "take a snapshot");
    if (!program.bases.empty()) refuseAt(program.bases[0].location, "measure in another basis than Z");
    if (!program.preparations.empty())
        refuseAt(locationOf(program, Opcode::preparation, 0), "prepare a state from its elements; use Clifford gates");
    for (std::size_t k = 0; k < program.readoutErrors.size(); k++)
        if (program.readoutErrors[k]->numBits > 1)
            refuseAt(locationOf(program, Opcode::readoutError, k), "draw a joint readout error; give each bit its own");
    throw CircuitError(Fault::method,
                       fmt::format("The stabilizer method cannot run a circuit that loops on a measurement's outcome, "
                                   "does arithmetic with one, or has more than {} steps.",
                                   maxSteps));
}

}  // namespace

std::string describeCliffordSteps(const BoundProgram& bound, const RunOptions& options) {
    const FlattenOptions how{.keepsState = options.observable != nullptr};
    const std::optional<FlatCircuit> circuit = flatten(bound, how);
    if (!circuit) refuseUnflattened(bound.program, how.maxSteps);

    Json whole = StepWriter(bound.program, *circuit).write();
    Json& outputs = whole["outputs"] = Json::array();
    for (const auto& [qubit, decision, value, measurement, flips] : circuit->outputs)
        outputs.push_back(
            {qubit, decision, value, measurement, static_cast<double>(flips[0]), static_cast<double>(flips[1])});
    Json& uses = whole["ruleUses"] = Json::array();
    for (const auto& [rule, condition, count] : circuit->ruleUses) uses.push_back({rule, condition, count});
    whole["numRules"] = bound.noise.numRules();
    whole["numQubits"] = bound.program.numQubits;
    whole["registerSizes"] = registerSizesOf(bound.program);
    whole["shots"] = options.numShots;
    whole["recordsShots"] = options.recordsShots;
    const ranks::Alone alone(!options.isCollective);
    whole["seed"] = options.seed ? *options.seed : drawSeed();
    return whole.dump();
}

}  // namespace quest::circuit
