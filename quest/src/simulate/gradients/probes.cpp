#include "simulate/gradients/probes.hpp"

#include <algorithm>
#include <cmath>

#include "circuit/native_gates.hpp"
#include "core/operations/gates.hpp"
#include "simulate/apply_gate.hpp"

namespace quest::circuit {

namespace {

/// What rounding leaves of a weight that should be zero.
constexpr Real negligible = 1e-14;

/// A gate on one qubit turns a Pauli string into a sum of at most three.
constexpr int maxGrowth = 3;

/// The projector on a control's value is (1 +- Z) / 2.
void multiplyByProjector(std::vector<PauliTerm>& terms, Controls controls) {
    for (const int qubit : BitsOf(controls.mask))
        for (std::size_t k = terms.size(); k-- > 0;) {
            terms[k].weight /= 2;
            const auto [string, weight] = terms[k];
            terms.push_back({{string.x, string.z | bit(qubit)}, hasBit(controls.values, qubit) ? -weight : weight});
        }
}

std::vector<PauliGenerator> pauliGeneratorsOf(const Event& gate, std::span<const int> places) {
    if (isPauliRotation(gate)) return generatorsOfPauliRotation(gate, places);
    const Targets targets = operandsOf(gate, places).targets;
    std::vector<PauliGenerator> generators;
    for (const auto& [node, matrix] : generatorsOf(gate)) {
        generators.push_back({node, pauliTermsOf(matrix, negligible)});
        for (PauliTerm& term : generators.back().terms)
            term.string = {targets.spread(term.string.x), targets.spread(term.string.z)};
    }
    return generators;
}

/// U^dagger Q U for U = a + b P, which needs no matrices. If Q anticommutes with P, it is Q (a* - b* P)(a + b P).
std::vector<PauliTerm> imageUnderRotation(PauliMasks string, const Operation& rotation) {
    const PauliMasks axis = rotation.string;
    if (commute(string, axis)) return {{string}};
    const Complex a = rotation.elements[0];
    const Complex b = rotation.elements[1];
    const PauliMasks product{string.x ^ axis.x, string.z ^ axis.z};
    const Complex phase = string.phase() * axis.phase() * std::conj(product.phase());
    const Complex weight =
        ((std::conj(a) * b) - (std::conj(b) * a)) * (hasOddParity(string.z & axis.x) ? -phase : phase);
    std::vector<PauliTerm> image{{string, std::norm(a) - std::norm(b)}, {product, weight}};
    std::erase_if(image, [](const PauliTerm& term) { return std::abs(term.weight) <= negligible; });
    return image;
}

}  // namespace

bool dependsOnVariables(const Event& gate) {
    return !gate.generators.empty() || std::ranges::any_of(gate.nodes, std::identity()) || hasTracedExponent(gate);
}

Controls controlsOf(const Event& gate, std::span<const int> places) {
    return gate.native != nullptr ? modifierControlsOf(gate, places) : operandsOf(gate, places).controls;
}

Probes probesOf(const Event& gate, std::span<const int> places) {
    Probes probes;
    if (!dependsOnVariables(gate)) return probes;
    const Controls controls = controlsOf(gate, places);
    const bool isExpanded = countBits(controls.mask) <= maxExpandedControls;
    const int width = static_cast<int>(gate.qubits.size()) - (isExpanded ? 0 : countBits(controls.mask));
    const double numStrings = std::ldexp(1, 2 * width) - 1;
    int number = 0;
    for (auto& [node, terms] : pauliGeneratorsOf(gate, places)) {
        if (isExpanded) {
            multiplyByProjector(terms, controls);
            // The identity contributes nothing, since <bra|ket> is the energy, which is real.
            std::erase_if(terms, [](const PauliTerm& term) { return (term.string.x | term.string.z) == 0; });
        }
        const auto maxTerms = static_cast<int>(std::min(numStrings, maxGrowth * static_cast<double>(terms.size())));
        for (const auto& [string, weight] : terms) probes.push_back({string, weight.real(), node, number, maxTerms});
        number++;
    }
    return probes;
}

Conjugation::Conjugation(const Event& gate, std::span<const int> places, bool isInverse) {
    if (isOneOperation(gate)) {
        operation_ = isInverse ? inverted(lower(gate, places)) : lower(gate, places);
        shape_ = footprintOf(operation_, 0);
    } else {
        const GateQubits qubits = qubitsOfWideGate(gate, places);
        shape_ = {.nonDiagonal = qubits.nonDiagonal, .nonDiagonalInX = qubits.all};
    }
}

bool Conjugation::commutesWith(PauliMasks string) const {
    const Mask clashes = (string.x & shape_.nonDiagonalInX) | (string.z & shape_.nonDiagonal);
    if (clashes == 0 || operation_.kind != Operation::Kind::pauli) return clashes == 0;
    return (string.x & operation_.controls.mask) == 0 && commute(string, operation_.string);
}

bool Conjugation::applyTo(Probes& probes, int maxFlips) {
    if (std::ranges::all_of(probes, [this](const Probe& probe) { return commutesWith(probe.string); })) return true;
    if (countBits(shape_.nonDiagonal | shape_.nonDiagonalInX) > maxWidth) return false;
    Probes result;
    result.reserve(probes.size() + maxGrowth);
    for (auto first = probes.begin(); first != probes.end();) {
        const auto last =
            std::find_if(first, probes.end(), [&](const Probe& probe) { return probe.generator != first->generator; });
        if (std::all_of(first, last, [this](const Probe& probe) { return commutesWith(probe.string); }))
            result.insert(result.end(), first, last);
        else if (!appendImage({first, last}, result, maxFlips))
            return false;
        first = last;
    }
    probes = std::move(result);
    return true;
}

bool Conjugation::appendImage(std::span<const Probe> generator, Probes& result, int maxFlips) {
    const Index start = std::ssize(result);
    const Mask others = ~operation_.support();
    for (const Probe& probe : generator)
        for (const auto& [local, weight] : imageOf(probe.string)) {
            Probe image = probe;
            image.string = {(probe.string.x & others) | local.x, (probe.string.z & others) | local.z};
            image.weight *= weight.real();
            if (countBits(image.string.x) > maxFlips) return false;
            const auto same = std::find_if(result.begin() + start, result.end(), [&](const Probe& earlier) {
                return earlier.string.x == image.string.x && earlier.string.z == image.string.z;
            });
            if (same == result.end())
                result.push_back(image);
            else
                same->weight += image.weight;
        }
    const auto isNegligible = [](const Probe& probe) { return std::abs(probe.weight) <= negligible; };
    result.erase(std::remove_if(result.begin() + start, result.end(), isNegligible), result.end());
    return std::ssize(result) - start <= generator.front().maxTerms;
}

/// U^dagger P U, where P is the part of the string that lies on the operation's qubits.
const std::vector<PauliTerm>& Conjugation::imageOf(PauliMasks string) {
    const Targets qubits = Targets::of(operation_.support());
    images_.resize(bit(2 * qubits.size()));
    const PauliMasks local{static_cast<Mask>(qubits.gather(string.x)), static_cast<Mask>(qubits.gather(string.z))};
    std::vector<PauliTerm>& image = images_[(local.x << qubits.size()) | local.z];
    if (!image.empty()) return image;
    if (operation_.kind == Operation::Kind::pauli && operation_.controls.mask == 0) {
        image = imageUnderRotation({string.x & qubits.mask(), string.z & qubits.mask()}, operation_);
    } else {
        if (inverse_.empty()) {
            BlockMatrix block(qubits);
            block.append(operation_);
            inverse_ = adjoint(matrixOf(block));
        }
        image = pauliTermsOf(transformed(matrixOf(gates::pauliString(local), qubits.size()), inverse_), negligible);
        for (PauliTerm& term : image) term.string = {qubits.spread(term.string.x), qubits.spread(term.string.z)};
    }
    return image;
}

}  // namespace quest::circuit
