#include "simulate/cones/effects.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "circuit/native_gates.hpp"
#include "core/operations/gate_table.hpp"
#include "core/operations/paulis.hpp"
#include "simulate/cliffords/pauli_algebra.hpp"

namespace quest::circuit::cones {

namespace {

/// A string with less weight than this is only rounding.
constexpr Real negligible = 4 * std::numeric_limits<Real>::epsilon();

void addLettersOf(const Matrix& matrix, std::span<Letters> letters) {
    const std::vector<Complex> weights = pauliWeightsOf(matrix);
    const int width = lowestBit(numRowsOf(matrix));
    for (Index position = 0; position < std::ssize(weights); position++)
        for (int k = 0; k < width && std::abs(weights[position]) > negligible; k++)
            letters[k] = joined(letters[k], lettersOfCode(paulis::codeAt(stringAt(position, width), k)));
}

/// One unitary, or the Kraus operators of a channel.
Effect effectOfMatrices(std::span<const Matrix> matrices, bool mayMap) {
    const int width = lowestBit(numRowsOf(matrices.front()));
    Effect effect{.letters = std::vector<Letters>(width)};
    for (const Matrix& matrix : matrices) addLettersOf(matrix, effect.letters);
    // The image of a product is the product of the images only under a unitary.
    if (!mayMap || width > (matrices.size() == 1 ? Effect::maxMappedQubits : 1)) return effect;
    effect.kind = Effect::Kind::maps;
    for (int qubit = 0; qubit < width; qubit++)
        for (int code = 1; code < paulis::numCodes; code++) {
            PauliMasks string;
            paulis::place(string, qubit, code);
            Matrix image(matrices.front().size());
            for (const Matrix& matrix : matrices)
                std::ranges::transform(image, transformed(matrixOfString(string, width), adjoint(matrix)),
                                       image.begin(), std::plus());
            addLettersOf(image, effect.images.at(qubit).at(code - 1));
        }
    return effect;
}

Effect effectOfNativeGate(const NativeGate& gate) {
    Effect effect{.letters = std::vector(widthOf(gate), onlyZ)};
    for (int k = 0; k < gate.numTargets && gate.kind != NativeGate::Kind::diagonal; k++)
        effect.letters[k] = gate.paulis.empty() ? allLetters : lettersOfCode(paulis::codeOf(gate.paulis[k]));
    return effect;
}

/// Angles with no relation to pi or to each other stand for all values. A gate's powers have no letters that it lacks.
Effect effectOfGate(Event gate, Mask zeroAngles, bool hasModifiers) {
    if (gate.native != nullptr && (isPauliRotation(gate) || widthOf(*gate.native) > Effect::maxMappedQubits))
        return effectOfNativeGate(*gate.native);
    gate.qubits.resize(gate.qubits.size() - gate.numControls);
    gate.numControls = 0;
    gate.exponents.clear();
    for (int k = 0; k < std::ssize(gate.parameters); k++)
        gate.parameters[k] = hasBit(zeroAngles, k) ? 0 : std::exp(0.37 * k) * std::sqrt(0.7);
    const bool isInTable = gate.gate < std::ssize(builtinGates());
    if (gate.qubits.empty()) return {};
    if (isInTable && gate.qubits.size() > maxOperationTargets) {
        Effect effect{.letters = std::vector(gate.qubits.size(), allLetters)};
        std::fill_n(effect.letters.begin(), builtinGates()[gate.gate].numControls, onlyZ);
        return effect;
    }
    const Matrix matrix = wholeMatrixOf(gate);
    Effect effect = effectOfMatrices({&matrix, 1}, !hasModifiers);
    effect.isCnot = isInTable && !hasModifiers && std::ranges::count(aliasesOf(gate.gate), "cx") > 0;
    return effect;
}

Effect effectOfChannel(const Channel& channel) {
    auto errors = channel.kind == Channel::Kind::pauliLindblad ? channel.errors : pauliErrorsOf(channel);
    if (errors) {
        Effect effect{.kind = Effect::Kind::scales, .letters = std::vector<Letters>(channel.width)};
        for (const Channel::PauliError& error : *errors)
            for (const auto [operand, code] : error.factors)
                effect.letters[operand] = joined(effect.letters[operand], lettersOfCode(code));
        effect.errors = std::move(*errors);
        return effect;
    }
    if (!channel.isNarrow()) return {.letters = std::vector(channel.width, allLetters)};
    std::vector<Matrix> operators;
    operators.reserve(channel.branches.size());
    for (const Channel::Branch& branch : channel.branches) operators.push_back(branch.kraus);
    return effectOfMatrices(operators, true);
}

}  // namespace

const Effect& Effects::of(const Step& step) {
    const Event& event = step.event;
    if (step.channel != nullptr) {
        const auto [found, isNew] = ofChannel_.try_emplace(step.channel);
        if (isNew) found->second = effectOfChannel(*step.channel);
        return found->second;
    }
    if (event.kind != Event::Kind::gate)
        return others_.emplace_back(Effect{Effect::Kind::erases, std::vector(event.qubits.size(), allLetters)});
    // The matrix of a definition is for the present angles alone.
    if (!event.matrix.empty() && !event.parameters.empty())
        return others_.emplace_back(
            Effect{.letters = std::vector(event.qubits.size() - event.numControls, allLetters)});

    Mask zeroAngles = 0;
    for (int k = 0; k < std::ssize(event.parameters); k++)
        if (event.parameters[k] == 0 && (event.nodes.empty() || event.nodes[k] == 0)) zeroAngles |= bit(k);
    const bool hasModifiers = event.numControls > 0 || !event.exponents.empty();
    const auto [found, isNew] = ofGate_.try_emplace({event.gate, zeroAngles, hasModifiers});
    if (isNew) found->second = effectOfGate(event, zeroAngles, hasModifiers);
    return found->second;
}

}  // namespace quest::circuit::cones
