#include "core/state/access.hpp"

#include <fmt/format.h>

#include "core/backend/ranks.hpp"
#include "core/base/errors.hpp"
#include "core/state/initialisations.hpp"

namespace quest::state {

Store& settled(Register& source) {
    Store& store = source.ordered();
    store.wait();
    return store;
}

BitRoutes storedIndices(Register& source) {
    source.flushed();
    const int numBits = source.spec().numVectorQubits();
    const BitMap& map = source.map();
    BitRoutes routes;
    for (int qubit = 0; qubit < numBits; qubit++) routes.add(qubit, map[qubit]);
    return routes;
}

Populations populationsOf(Register& source) {
    source.flushed();
    const int numQubits = source.numQubits();
    Populations populations{numQubits - source.spec().numRankBits, source.isDensityMatrix(), {}};
    if (!source.isDensityMatrix()) return populations;
    const BitMap& map = source.map();
    const Controls own = ownBasisStates(source).value_or(Controls{});
    const Mask local = lowBits(source.spec().numLocalBits());
    for (const int qubit : BitsOf(lowBits(numQubits) & ~own.mask)) {
        populations.diagonal.add(qubit, map[qubit]);
        populations.diagonal.add(qubit, map[qubit + numQubits]);
    }
    populations.offset = map(own.values | own.values << numQubits) & local;
    return populations;
}

std::optional<Controls> ownBasisStates(Register& source) {
    source.flushed();
    const Mask rankBits = lowBits(source.spec().numRankBits) << source.spec().numLocalBits();
    const Mask first = source.firstIndex();
    if (!source.isDensityMatrix() || rankBits == 0) return Controls{rankBits, first};
    const BitMap qubitAt = source.map().inverse();
    const auto eitherSide = [&](Mask bits) {
        return (qubitAt(bits) | qubitAt(bits) >> source.numQubits()) & lowBits(source.numQubits());
    };
    // If a qubit's row and column are both rank bits, a rank in which they differ holds none of the diagonal.
    if ((eitherSide(first) & eitherSide(rankBits & ~first)) != 0) return std::nullopt;
    return Controls{eitherSide(rankBits), eitherSide(first)};
}

Complex summedOverRanks(const Register& source, Complex part) {
    if (source.isDistributed()) ranks::sum(reinterpret_cast<Real*>(&part), 2);
    return part;
}

void noteArguments(const Register& state, const Fingerprint& arguments) {
    if (state.isDistributed()) ranks::noteSharedWork(arguments);
}

void noteQubits(const Register& state, std::span<const int> qubits) {
    for (const int qubit : qubits) noteArguments(state, Fingerprint().add(qubit));
}

void noteTerms(const Register& state, std::span<const PauliTerm> terms) {
    if (!state.isDistributed()) return;
    for (const PauliTerm& term : terms)
        noteArguments(state, Fingerprint().add(term.string.x, term.string.z, term.weight));
}

void* addressOf(const Store& store, Index index) {
    return static_cast<std::byte*>(store.data()) + index * bytesPerAmplitude(store.spec().precision);
}

std::optional<Domain> ownPart(Domain domain, const Store& store) {
    const Mask local = lowBits(store.spec().numBits);
    if (((domain.fixed ^ store.spec().firstIndex) & ~local & ~domain.varying) != 0) return std::nullopt;
    return Domain{domain.varying & local, domain.fixed & local};
}

BitMap populationBitsOf(Register& source) {
    source.flushed();
    return source.isDensityMatrix() ? BitMap() : source.map();
}

std::unique_ptr<Register> vectorLike(const Register& model, int numQubits) {
    RegisterSpec spec = model.spec();
    spec.numQubits = numQubits;
    spec.isDensityMatrix = false;
    spec.numRankBits = 0;
    spec.maxBytesPerGpu = 0;
    return std::make_unique<Register>(spec);
}

void requireOnePrecision(const Register& first, const Register& second) {
    if (first.spec().precision == second.spec().precision) return;
    throw InputError(fmt::format(
        "The registers differ in precision: their amplitudes take {} and {} bytes. Clone one into a register of the "
        "other's precision first.",
        bytesPerAmplitude(first.spec().precision), bytesPerAmplitude(second.spec().precision)));
}

PureOperand::PureOperand(Register& pure, const Register& density) {
    if (pure.isDistributed() || pure.isInParts() || pure.spec().device != density.spec().device ||
        pure.spec().precision != density.spec().precision) {
        copy_ = vectorLike(density, pure.numQubits());
        setToClone(*copy_, pure);
    }
    data_ = settled(copy_ ? *copy_ : pure).data();
}

}  // namespace quest::state
