#include "simulate/read_snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/state/amplitudes.hpp"
#include "core/state/expectations.hpp"
#include "core/state/probabilities.hpp"
#include "core/state/reduced_matrices.hpp"

namespace quest::circuit {

namespace {

using SnapshotKind = SnapshotRequest::Kind;

/// Reading one amplitude alone takes about as long as reading this many in a row.
constexpr Index ampsPerSingleRead = 256;

/// The next index, in ascending order, that has no bits outside `mask`.
Mask nextWithin(Mask index, Mask mask) { return (index - mask) & mask; }

}  // namespace

bool hasComplexEntries(const SnapshotRequest& request) {
    return request.kind == SnapshotKind::amplitudes || request.kind == SnapshotKind::densityMatrix;
}

double entrySizeOf(const SnapshotRequest& request) {
    const auto numQubits = static_cast<double>(request.qubits.size());
    if (request.kind == SnapshotKind::expectations) return static_cast<double>(request.observables.size());
    if (request.kind == SnapshotKind::densityMatrix) return std::exp2(2 * numQubits);
    return request.hasIndices ? static_cast<double>(request.indices.size()) : std::exp2(numQubits);
}

double bytesPerEntryOf(const SnapshotRequest& request) {
    return entrySizeOf(request) * (hasComplexEntries(request) ? 2 : 1) * sizeof(double);
}

SnapshotReader::SnapshotReader(const SnapshotRequest& request, std::span<const int> places) : request_(&request) {
    std::vector<int> placeOfOperand;
    placeOfOperand.reserve(request.qubits.size());
    for (const int qubit : request.qubits) placeOfOperand.push_back(places[qubit]);
    for (const auto& observable : request.observables) observables_.push_back(placedTerms(*observable, placeOfOperand));
    for (int k = 0; k < std::ssize(placeOfOperand); k++) {
        if (placeOfOperand[k] < 0) continue;
        places_.push_back(placeOfOperand[k]);
        // Qubits past the width of an index are 0 in every index.
        if (k < maxIndexBits) simulated_ |= bit(k);
    }
}

void SnapshotReader::read(Register& state, const TrajectoryRunner& trajectory, std::span<double> entry) const {
    const Amplitudes complexEntry(reinterpret_cast<std::complex<double>*>(entry.data()), entry.size() / 2);
    switch (request_->kind) {
        case SnapshotKind::amplitudes:
            readAmplitudes(state, trajectory, complexEntry);
            break;
        case SnapshotKind::probabilities:
            readProbabilities(state, entry);
            break;
        case SnapshotKind::densityMatrix:
            readDensityMatrix(state, complexEntry);
            break;
        case SnapshotKind::expectations:
            for (std::size_t k = 0; k < entry.size(); k++)
                entry[k] = static_cast<double>(state::expectationOfPauliSum(state, observables_[k]).real());
    }
    if (trajectory.isNormalised()) return;
    const auto norm = static_cast<double>(state::probabilityOf(state));
    const double divisor = request_->kind == SnapshotKind::amplitudes ? std::sqrt(norm) : norm;
    for (double& value : entry) value /= divisor;
}

void SnapshotReader::readAmplitudes(Register& state, const TrajectoryRunner& trajectory, Amplitudes entry) const {
    BitRoutes toState;
    Mask unlisted = lowBits(state.numQubits());
    auto place = places_.begin();
    for (const int k : BitsOf(simulated_)) toState.add(k, *place++);
    for (const int listed : places_) unlisted &= ~bit(listed);
    Mask fixed = 0;
    for (const int other : BitsOf(unlisted)) {
        if (!trajectory.basis().isKnown(other))
            trajectory.fail(fmt::format("a snapshot of amplitudes must list every qubit that is acted on, but this "
                                        "lacks qubit {}; add it, or read a density matrix",
                                        trajectory.declaredQubitAt(other)),
                            Fault::operand);
        if (!trajectory.basis().isZero(other)) fixed |= bit(other);
    }

    const bool isWhole = !request_->hasIndices && unlisted == 0 && std::ssize(entry) == state.numAmps();
    if (isWhole && std::ranges::is_sorted(places_))
        return state::readAmplitudes(state, 0, state.numAmps(), entry.data());

    const Index numWanted = request_->hasIndices ? std::ssize(entry) : powerOfTwo(countBits(simulated_));
    std::vector<std::complex<double>> all(numWanted < state.numAmps() / ampsPerSingleRead ? 0 : state.numAmps());
    if (!all.empty()) state::readAmplitudes(state, 0, state.numAmps(), all.data());
    const auto amplitudeAt = [&](Mask index) {
        const auto inState = static_cast<Index>(toState(index) | fixed);
        return all.empty() ? std::complex<double>(state::amplitudeAt(state, inState)) : all[inState];
    };
    std::ranges::fill(entry, 0);
    Mask next = 0;
    for (Index k = 0; k < numWanted; k++, next = nextWithin(next, simulated_))
        if (!request_->hasIndices)
            entry[next] = amplitudeAt(next);
        else if (isSimulated(request_->indices[k]))
            entry[k] = amplitudeAt(request_->indices[k]);
}

void SnapshotReader::readProbabilities(Register& state, std::span<double> entry) const {
    const Index numOutcomes = powerOfTwo(static_cast<int>(places_.size()));
    if (!request_->hasIndices && std::ssize(entry) == numOutcomes)
        return state::probabilitiesOfAllOutcomes(state, places_, entry.data());

    const bool isTableRepaid = !request_->hasIndices || std::ssize(entry) >= numOutcomes / ampsPerSingleRead;
    std::vector<double> all(isTableRepaid ? numOutcomes : 0);
    if (isTableRepaid) state::probabilitiesOfAllOutcomes(state, places_, all.data());
    std::ranges::fill(entry, 0);
    if (!request_->hasIndices) {
        Mask index = 0;
        for (const double probability : all) {
            entry[index] = probability;
            index = nextWithin(index, simulated_);
        }
        return;
    }
    BitRoutes toState;
    for (int k = 0; k < std::ssize(places_); k++) toState.add(k, places_[k]);
    for (std::size_t k = 0; k < entry.size(); k++) {
        if (!isSimulated(request_->indices[k])) continue;
        const Mask outcome = extractBits(request_->indices[k], simulated_);
        entry[k] = isTableRepaid
                       ? all[outcome]
                       : static_cast<double>(state::probabilityOf(state, {toState(numOutcomes - 1), toState(outcome)}));
    }
}

void SnapshotReader::readDensityMatrix(Register& state, Amplitudes entry) const {
    const std::vector<Complex> reduced = state::reducedDensityMatrix(state, places_);
    const Mask simulated = simulated_ | (simulated_ << request_->qubits.size());
    std::ranges::fill(entry, 0);
    Mask index = 0;
    for (const Complex element : reduced) {
        entry[index] = std::complex<double>(element);
        index = nextWithin(index, simulated);
    }
}

}  // namespace quest::circuit
