#include "simulate/apply_channel.hpp"

#include <algorithm>
#include <array>

#include "core/operations/gates.hpp"
#include "core/state/expectations.hpp"
#include "core/state/initialisations.hpp"
#include "core/state/reduced_matrices.hpp"
#include "io/sources.hpp"
#include "simulate/apply_gate.hpp"

namespace quest::circuit {

namespace {

std::unique_ptr<Register> scratchLike(const Register& density) try {
    return std::make_unique<Register>(density.spec());
} catch (const InputError& error) {
    throw CircuitError(Fault::memory, std::string("A wide channel needs a copy of the state. ") + error.what());
}

std::vector<int> columnsOf(const Register& density, std::span<const int> places) {
    std::vector<int> columns(places.begin(), places.end());
    for (int& qubit : columns) qubit += density.numQubits();
    return columns;
}

void applyToBothSides(Register& density, const Matrix& kraus, std::span<const int> places) {
    Matrix conjugate = kraus;
    for (Complex& element : conjugate) element = std::conj(element);
    applyMatrixToVector(density, places, kraus);
    applyMatrixToVector(density, columnsOf(density, places), conjugate);
}

/// The register gathers the terms. The last operator acts on the copy of the original state, which is then not needed.
void applyOperatorsInTurn(Register& density, const Channel& channel, std::span<const int> places) {
    const auto original = channel.branches.size() > 1 ? scratchLike(density) : nullptr;
    const auto spare = channel.branches.size() > 2 ? scratchLike(density) : nullptr;
    if (original) state::setToClone(*original, density);
    applyToBothSides(density, channel.branches[0].kraus, places);
    for (std::size_t k = 1; k < channel.branches.size(); k++) {
        Register& term = k + 1 < channel.branches.size() ? *spare : *original;
        state::setToClone(term, *original);
        applyToBothSides(term, channel.branches[k].kraus, places);
        state::setToWeightedSum(density, std::array<state::WeightedRegister, 2>{{{1, &density}, {1, &term}}});
    }
}

void applyWideKraus(Register& density, const Channel& channel, std::span<const int> places) {
    // The ranks of a small distributed register may hold too few qubits for a superoperator.
    if (channel.wideSuperoperator.empty() || 2 * channel.width > density.spec().numLocalBits())
        return applyOperatorsInTurn(density, channel, places);
    std::vector<int> qubits = columnsOf(density, places);
    qubits.insert(qubits.begin(), places.begin(), places.end());
    applyMatrixToVector(density, qubits, channel.wideSuperoperator);
}

/// P rho P is P on the rows and its conjugate on the columns, and each Y changes sign when conjugated.
PauliTerm onBothSides(const Channel::PauliError& error, std::span<const int> places, int numQubits) {
    const auto [x, z] = error.placedOn(places);
    return {{x | (x << numQubits), z | (z << numQubits)}, hasOddParity(x & z) ? -error.probability : error.probability};
}

std::vector<Operation> independentErrorsOf(const Channel& channel, std::span<const int> places, int numQubits) {
    std::vector<Operation> operations;
    for (const Channel::PauliError& error : channel.errors) {
        const auto [string, weight] = onBothSides(error, places, numQubits);
        if ((string.x | string.z) != 0) operations.push_back(Operation::pauli(string, 1 - error.probability, weight));
    }
    return operations;
}

std::optional<std::vector<Operation>> exclusiveErrorsOf(const Channel& channel, std::span<const int> places,
                                                        int numQubits) {
    if (channel.errors.size() <= 1) return independentErrorsOf(channel, places, numQubits);
    Mask qubits = 0;
    for (const int place : places) qubits |= place < 0 ? 0 : bit(place);
    if (countBits(qubits) > maxNarrowChannelWidth) return std::nullopt;
    std::vector<PauliTerm> terms;
    for (const Channel::PauliError& error : channel.errors) {
        const auto [x, z] = error.placedOn(places);
        terms.push_back({{extractBits(x, qubits), extractBits(z, qubits)}, error.probability});
    }
    return std::vector{channels::pauliNoise(Targets::of(qubits), terms, numQubits)};
}

void applyWideErrors(Register& density, const Channel& channel, std::span<const int> places) {
    std::vector<PauliTerm> terms{{{}, channel.minProbabilities[0]}};
    for (const Channel::PauliError& error : channel.errors)
        terms.push_back(onBothSides(error, places, density.numQubits()));
    state::multiplyByPauliSum(density, terms, Side::left, *scratchLike(density));
}

}  // namespace

std::optional<std::vector<Operation>> superoperatorsOf(const Channel& channel, std::span<const int> places,
                                                       int numQubits) {
    if (channel.kind == Channel::Kind::pauliLindblad) return independentErrorsOf(channel, places, numQubits);
    if (!channel.isNarrow() || std::ranges::min(places) < 0)
        return channel.kind == Channel::Kind::pauli ? exclusiveErrorsOf(channel, places, numQubits) : std::nullopt;
    std::array<int, maxOperationTargets> qubits{};
    for (int k = 0; k < channel.width; k++) {
        qubits.at(k) = places[k];
        qubits.at(k + channel.width) = places[k] + numQubits;
    }
    std::vector<Operation> operations;
    operations.push_back(placed(channel.superoperator, qubits));
    return operations;
}

void applyToDensityMatrix(Register& density, const Channel& channel, std::span<const int> places) {
    std::optional<std::vector<Operation>> operations = superoperatorsOf(channel, places, density.numQubits());
    if (!operations)
        return channel.kind == Channel::Kind::pauli ? applyWideErrors(density, channel, places)
                                                    : applyWideKraus(density, channel, places);
    for (Operation& operation : *operations) density.applyToVector(std::move(operation));
}

void weighKrausOperators(Register& pure, const Channel& channel, std::span<const int> places,
                         std::vector<Real>& weights) {
    const Matrix reduced = channel.isNarrow() ? Matrix() : state::reducedDensityMatrix(pure, places);
    weights.clear();
    for (const Channel::Branch& branch : channel.branches) {
        Real weight = 0;
        if (channel.isNarrow()) {
            std::vector<PauliTerm> effect = branch.effectTerms;
            for (PauliTerm& term : effect) term.string = placed(gates::pauliString(term.string), places).string;
            weight = state::expectationOfPauliSum(pure, effect).real();
        }
        for (std::size_t k = 0; k < reduced.size(); k++) weight += (branch.effect[k] * std::conj(reduced[k])).real();
        weights.push_back(std::max<Real>(0, weight));
    }
}

}  // namespace quest::circuit
