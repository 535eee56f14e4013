#include "circuit/flatten.hpp"

#include <algorithm>

#include "circuit/branch_tracer.hpp"
#include "circuit/flat_writer.hpp"

namespace quest::circuit {

namespace {

bool hasFlatForm(const Program& program) {
    return program.snapshots.empty() && program.bases.empty() &&
           std::ranges::none_of(program.preparations, [](const auto& state) { return state->isDensityMatrix; }) &&
           std::ranges::all_of(program.readoutErrors, [](const auto& error) { return error->numBits == 1; });
}

class Flattener {
public:
    Flattener(const BoundProgram& bound, const FlattenOptions& options)
        : bound_(bound), maxSteps_(options.maxSteps), machine_(bound.start()), writer_(table_, options.keepsState) {
        for (int qubit = 0; qubit < bound.program.numQubits; qubit++) writer_.addQubit();
    }

    std::optional<FlatCircuit> run() && {
        constexpr int literalsPerStep = 8;
        while (machine_.next().kind != Event::Kind::finished) {
            take(machine_.current(), tracer_.condition());
            if (writer_.numSteps() > maxSteps_ || writer_.logic().numLiterals() / literalsPerStep > maxSteps_)
                return std::nullopt;
        }
        std::vector<Literal> outputs;
        if (measuresEveryQubit(bound_.program))
            for (int qubit = 0; qubit < bound_.program.numQubits; qubit++) outputs.push_back(measure(qubit, always));
        else
            for (const Value& bit : machine_.outputBits()) outputs.push_back(tracer_.literalOf(bit));
        countReadouts();
        FlatCircuit circuit = std::move(writer_).finish(outputs);
        std::move(table_).moveInto(circuit);
        return circuit;
    }

private:
    void take(const Event& event, Literal condition) {
        writer_.setLocation(event.location);
        switch (event.kind) {
            case Event::Kind::measure:
                return tracer_.supply(event.measurement, measure(event.qubits[0], condition));
            case Event::Kind::reset:
                return writer_.reset(event.qubits[0], condition);
            case Event::Kind::readoutError: {
                const std::vector<Real>& matrix = bound_.program.readoutErrors[event.number]->probabilities;
                const Literal bit = tracer_.literalOf(machine_.misreadBits()[0]);
                return tracer_.supply(event.measurement, writer_.misread(bit, {matrix[1], matrix[2]}));
            }
            case Event::Kind::channel:
                return addChannel(*bound_.program.channels[event.number], event.qubits, condition);
            case Event::Kind::preparation:
                for (const int qubit : event.qubits) writer_.reset(qubit, condition);
                return writer_.addGate(table_.add(event), event.qubits, condition);
            case Event::Kind::gate:
                writer_.addGate(table_.add(event), event.qubits, condition);
                break;
            default:
                break;
        }
        channels_.clear();
        bound_.noise.appendChannelsAfter(event, channels_);
        for (const auto& [channel, qubits, rule] : channels_) {
            writer_.countUses(rule, condition, 1);
            addChannel(*channel, std::span(qubits).first(channel->width), condition);
        }
    }

    Literal measure(int qubit, Literal condition) {
        if (bound_.noise.numRules() > 0) measuredQubits_[condition].push_back(qubit);
        return writer_.misread(writer_.measure(qubit, condition), bound_.noise.readoutOf(qubit));
    }

    void addChannel(const Channel& channel, std::span<const int> qubits, Literal condition) {
        if (channel.branches.empty() && channel.errors.empty()) return;
        if (channel.kind != Channel::Kind::pauliLindblad) return writer_.addChannel(channel, qubits, condition);
        std::vector<const Channel*>& parts = partsOfChannel_[&channel];
        for (std::size_t k = 0; k < channel.errors.size(); k++) {
            Channel::PauliError error = channel.errors[k];
            std::vector<int> operands;
            for (Channel::PauliError::Factor& factor : error.factors) {
                operands.push_back(qubits[factor.operand]);
                factor.operand = static_cast<int>(operands.size()) - 1;
            }
            if (parts.size() == k)
                parts.push_back(table_.addPauliChannel(static_cast<int>(operands.size()), {&error, 1}));
            writer_.addChannel(*parts[k], operands, condition);
        }
    }

    void countReadouts() {
        for (const auto& [condition, qubits] : measuredQubits_) {
            std::vector<Index> numMeasurements(std::ranges::max(qubits) + 1);
            for (const int qubit : qubits) numMeasurements[qubit]++;
            std::vector<Index> uses(bound_.noise.numRules());
            bound_.noise.countReadouts(numMeasurements, uses);
            for (std::size_t rule = 0; rule < uses.size(); rule++)
                if (uses[rule] > 0) writer_.countUses(rule, condition, uses[rule]);
        }
    }

    const BoundProgram& bound_;
    std::int64_t maxSteps_;
    Machine machine_;
    StepTable table_;
    FlatWriter writer_;
    BranchTracer tracer_{machine_, writer_.logic()};
    std::vector<PlacedChannel> channels_;
    std::map<Literal, std::vector<int>> measuredQubits_;  ///< Under each condition.
    std::unordered_map<const Channel*, std::vector<const Channel*>> partsOfChannel_;
};

}  // namespace

std::optional<FlatCircuit> flatten(const BoundProgram& bound, const FlattenOptions& options) {
    if (!hasFlatForm(bound.program)) return std::nullopt;
    try {
        return Flattener(bound, options).run();
    } catch (const SourceError&) {
        return std::nullopt;
    }
}

}  // namespace quest::circuit
