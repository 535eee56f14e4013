#include "simulate/cones/cone_program.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "circuit/basis_tracker.hpp"
#include "circuit/program_builder.hpp"
#include "core/operations/paulis.hpp"

namespace quest::circuit::cones {

namespace {

/// A pointer that owns nothing, for what outlives the cone's program.
template <typename Object>
std::shared_ptr<const Object> borrowed(const Object* object) {
    return {std::shared_ptr<void>(), object};
}

/// What a Pauli channel does to those of its operands whose place is not -1.
Channel marginalOf(Channel::Kind kind, std::span<const Channel::PauliError> errors, std::span<const int> places) {
    std::vector<int> positions;
    int width = 0;
    for (const int place : places) positions.push_back(place < 0 ? -1 : width++);
    const bool isLindblad = kind == Channel::Kind::pauliLindblad;
    std::map<std::string, double> totals;
    for (const Channel::PauliError& error : errors) {
        std::string string(width, 'I');
        for (const auto [operand, code] : error.factors)
            if (positions[operand] >= 0) string[positions[operand]] = std::string_view("IXYZ")[code];
        totals[string] += static_cast<double>(isLindblad ? -std::log1p(-2 * error.probability) / 2 : error.probability);
    }
    std::string letters;
    std::vector<double> numbers;
    for (const auto& [string, total] : totals) {
        letters += string;
        numbers.push_back(total);
    }
    return (isLindblad ? Channel::ofPauliRates : Channel::ofPauliProbabilities)(width, letters, numbers);
}

class ConeWriter {
public:
    ConeWriter(const Program& source, const LightCone& cone)
        : source_(source), cone_(cone), code_(Sources{}, source.limits), basis_(std::ssize(cone.qubits)) {
        code_.declareQubits(std::max<Index>(std::ssize(cone.qubits), 1), noInstruction);
    }

    void addStep(const Step& step, const Effect& effect) {
        const Event& event = step.event;
        std::vector<int> places;
        places.reserve(event.qubits.size());
        for (const int qubit : event.qubits) places.push_back(placeOf(qubit));
        if (step.channel != nullptr)
            addChannel(*step.channel, effect, places);
        else if (event.kind == Event::Kind::gate)
            addGate(event, places);
        else
            addResetOrPreparation(event, places);
        basis_.forget(places);
        result_.locations.push_back(event.location);
    }

    void addTerms(std::span<const std::shared_ptr<const SparseSum>> observables, std::span<const TermNumber> terms) {
        std::map<Index, SparseSum> sums;
        std::vector<std::pair<int, int>> factors;
        for (const auto [observable, term] : terms) {
            const SparseSum& sum = *observables[observable];
            NativeComplex weight = sum.weights[term];
            factors.clear();
            for (Index k = sum.starts[term]; k < sum.starts[term + 1]; k++) {
                if (const int place = placeOf(sum.qubits[k]); place >= 0)
                    factors.emplace_back(place, paulis::codeOf(sum.paulis[k]));
                else if (sum.paulis[k] != 'Z')
                    weight = 0;
            }
            sums[observable].append(weight, factors);
        }
        for (auto& [number, sum] : sums) {
            result_.observableNumbers.push_back(number);
            result_.observables.push_back(std::make_shared<SparseSum>(std::move(sum)));
        }
    }

    ConeProgram finish() && {
        result_.program = std::move(code_).finish(noInstruction);
        return std::move(result_);
    }

private:
    [[nodiscard]] Location here() const { return static_cast<Location>(result_.locations.size()); }

    [[nodiscard]] int placeOf(int qubit) const {
        const auto found = std::ranges::lower_bound(cone_.qubits, qubit);
        return found != cone_.qubits.end() && *found == qubit ? static_cast<int>(found - cone_.qubits.begin()) : -1;
    }

    /// Only a Pauli channel reaches outside the cone. This removes those qubits from `places`.
    void addChannel(const Channel& channel, const Effect& effect, std::vector<int>& places) {
        std::shared_ptr<const Channel> own = borrowed(&channel);
        if (std::ranges::count(places, -1) > 0) {
            own = std::make_shared<Channel>(marginalOf(channel.kind, effect.errors, places));
            std::erase(places, -1);
        }
        code_.emitChannel(std::move(own), places, here());
        result_.isMixed = true;
    }

    void addResetOrPreparation(const Event& event, std::span<const int> places) {
        result_.isMixed |= !basis_.areZero(places);
        if (event.kind == Event::Kind::preparation) {
            result_.isMixed |= event.preparation->isDensityMatrix;
            return code_.emitPreparation(borrowed(event.preparation), places, here());
        }
        code_.emitConstant(Value::ofQubit(places[0]), here());
        code_.emit(Opcode::reset, here());
    }

    void addGate(const Event& event, std::span<const int> places) {
        GateSite site{gateFor(event), static_cast<int>(places.size())};
        for (int k = 0; k < event.numControls; k++)
            site.modifiers.push_back(hasBit(event.negativeControls, k) ? Modifier::negativeControl : Modifier::control);
        for (std::size_t k = event.exponents.size(); k-- > 0;) {
            site.modifiers.push_back(Modifier::power);
            emitNumber(event.exponents[k].value, event.exponents[k].node);
        }
        for (std::size_t k = 0; k < event.parameters.size() && event.matrix.empty(); k++)
            emitNumber(event.parameters[k], event.nodes.empty() ? 0 : event.nodes[k]);
        for (const int place : places) code_.emitConstant(Value::ofQubit(place), here());
        const bool isConstant = site.modifiers.empty() && std::ranges::none_of(event.nodes, std::identity());
        code_.emitGate(std::move(site), here(), isConstant);
    }

    int gateFor(const Event& event) {
        const Gate& gate = source_.gates[event.gate];
        if (!event.matrix.empty())
            return code_.addGate({.name = gate.name, .numQubits = gate.numQubits, .matrix = event.matrix});
        if (event.native == nullptr) return event.gate;
        const auto [found, isNew] = copyOfGate_.try_emplace(event.gate);
        if (isNew) found->second = code_.addGate(gate);
        return found->second;
    }

    void emitNumber(double value, Node node) {
        if (node == 0) return code_.emitConstant(Value::ofReal(value), here());
        const auto [found, isNew] = inputOfNode_.try_emplace(node);
        if (isNew) {
            found->second = code_.declareInput("angle" + std::to_string(node), {Kind::real});
            result_.nodes.push_back(node);
            result_.values.push_back(value);
        }
        code_.emit(Opcode::input, here(), found->second);
    }

    const Program& source_;
    const LightCone& cone_;
    ProgramBuilder code_;
    BasisTracker basis_;
    std::unordered_map<int, int> copyOfGate_;
    std::unordered_map<Node, std::uint32_t> inputOfNode_;
    ConeProgram result_;
};

}  // namespace

ConeProgram writeCone(const Program& source, std::span<const Step> steps, const ConeFinder& finder,
                      std::span<const std::shared_ptr<const SparseSum>> observables, const TermGroup& group) {
    ConeWriter writer(source, group.cone);
    for (const int step : finder.stepsOf(group.cone)) writer.addStep(steps[step], finder.effectOf(step));
    writer.addTerms(observables, group.terms);
    return std::move(writer).finish();
}

}  // namespace quest::circuit::cones
