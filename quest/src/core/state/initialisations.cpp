#include "core/state/initialisations.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "core/backend/ranks.hpp"
#include "core/backend/shard.hpp"
#include "core/base/errors.hpp"
#include "core/state/access.hpp"
#include "core/state/amplitudes.hpp"
#include "core/state/parts/piecewise.hpp"

namespace quest::state {

namespace {

/// Fills `target` from `start` on in `source`, which has its precision and is on the other device.
void transfer(Store& target, Store& source, Index start) {
    if (target.spec().device == Device::gpu)
        target.upload(0, target.numAmps(), addressOf(source, start));
    else
        source.download(start, target.numAmps(), target.data());
}

/// Copies between any devices, precisions and distributions, through a table on the host. Both registers are in order.
void transferAndConvert(Register& target, Register& source) {
    std::vector<Complex> table(std::min(target.numLocalAmps(), powerOfTwo(partBits)));
    Region part{.start = target.firstIndex(), .numColumns = std::ssize(table), .routes = storedIndices(target)};
    for (; part.start < target.firstIndex() + target.numLocalAmps(); part.start += part.size()) {
        source.ordered().kernels().read(part, table.data());
        if (source.isDistributed() && !target.isDistributed())
            ranks::merge(table.data(), table.size() * sizeof(Complex));
        target.ordered().kernels().write(part, table.data());
    }
}

/// Mixes a part at a time, since the device may have no room for all of `other`.
void mixAcrossDevices(Register& density, Register& other, Real probability) {
    const auto buffer = vectorLike(density, std::min(density.spec().numLocalBits(), partBits));
    Store& part = buffer->overwritten();
    Store& source = settled(other);
    Store& store = density.ordered();
    for (Index start = 0; start < store.numAmps(); start += part.numAmps()) {
        transfer(part, source, start);
        store.kernels().combine(start, part.numAmps(),
                                {{1 - probability, addressOf(store, start)}, {probability, part.data()}});
        store.wait();
    }
}

/// rho P is the transpose of P on the column qubits, and each Y changes sign when transposed.
PauliTerm onColumns(const PauliTerm& term, int numQubits) {
    const auto [x, z] = term.string;
    return {{x << numQubits, z << numQubits}, hasOddParity(x & z) ? -term.weight : term.weight};
}

/// Sets `target` to the sum times `workspace`. The sum is on vector qubits, and may flip rank bits, which leaves the
/// shares of `workspace` on other ranks. Returns the rank bits whose flip would bring them back.
Mask multiplyOverRanks(Register& target, const std::vector<PauliTerm>& terms, Register& workspace) {
    if (target.isInParts() || workspace.isInParts()) {
        piecewise::multiply(target.overwritten(), terms, workspace.ordered());
        return 0;
    }
    noteTerms(target, terms);
    const int numBits = target.spec().numLocalBits();
    std::map<Mask, std::vector<PauliTerm>> byRankFlips{{0, {}}};
    for (const PauliTerm& term : terms) {
        const Mask flips = term.string.x & ~lowBits(numBits);
        byRankFlips[flips].push_back(specialised(term, numBits, static_cast<Index>(target.firstIndex() ^ flips)));
    }
    Store& store = target.overwritten();
    Mask flipped = 0;
    for (const auto& [flips, group] : byRankFlips) {
        if (flips != 0) workspace.flipRankBits(flips ^ std::exchange(flipped, flips));
        store.kernels().multiply(group, settled(workspace).data(), flips != 0);
        store.wait();
    }
    return flipped;
}

void fillRandom(Register& pure, std::uint64_t key, std::uint64_t stream) {
    StateKernels& kernels = pure.overwritten().kernels();
    kernels.fillRandom(key, stream, summedOverRanks(pure, kernels.sumRandomWeights(key, stream)).real());
}

/// As StateKernels::trace, from one register to another.
void traceInto(Register& target, Store& source, const BitRoutes& kept, const BitRoutes& traced, int numTracedBits) {
    Store& store = target.overwritten();
    source.wait();
    if (store.isInParts() || source.isInParts()) {
        BitRoutes routes;
        for (int k = 0; k < numTracedBits + store.spec().numBits; k++)
            for (const int place : BitsOf(k < numTracedBits ? traced(bit(k)) : kept(bit(k - numTracedBits))))
                routes.add(k, place);
        piecewise::trace(store, source, routes, numTracedBits);
    } else {
        store.kernels().trace(source.data(), kept, traced, powerOfTwo(numTracedBits));
    }
    store.wait();
}

}  // namespace

void setBlank(Register& target) { target.overwritten().kernels().fill(0, 0, 0); }

void setClassical(Register& target, Index basisState) {
    noteArguments(target, Fingerprint().add(basisState));
    const Index column = target.isDensityMatrix() ? basisState << target.numQubits() : 0;
    target.overwritten().kernels().fill(0, column + basisState, 1);
    target.expectBasisState(column + basisState);
}

void setPlus(Register& target) {
    const Real value = std::sqrt(1 / static_cast<Real>(target.numAmps()));
    target.overwritten().kernels().fill(value, 0, value);
}

void setDebug(Register& target) { target.overwritten().kernels().fillDebug(); }

void setPure(Register& target, Register& pure) {
    if (!target.isDensityMatrix()) {
        setToClone(target, pure);
        return;
    }
    const PureOperand operand(pure, target);
    Store& store = target.overwritten();
    store.kernels().mixPure(0, 1, operand.data());
    store.wait();
}

void setPure(Register& target, const NativeComplex* amplitudes) {
    if (!target.isDensityMatrix()) {
        writeAmplitudes(target, 0, target.numAmps(), amplitudes);
        return;
    }
    const auto pure = vectorLike(target, target.numQubits());
    writeAmplitudes(*pure, 0, pure->numAmps(), amplitudes);
    setPure(target, *pure);
}

void setRandomPure(Register& target, std::uint64_t key) {
    if (target.isDensityMatrix())
        setRandomMixed(target, 1, key);
    else
        fillRandom(target, key, 0);
}

void setRandomMixed(Register& density, Index numPureStates, std::uint64_t key) {
    const auto pure = vectorLike(density, density.numQubits());
    Store& store = density.overwritten();
    for (Index k = 0; k < numPureStates; k++) {
        if (k > 0 && !density.isDistributed()) throwIfInterrupted();
        fillRandom(*pure, key, k);
        store.kernels().mixPure(k == 0 ? 0 : 1, 1 / static_cast<Real>(numPureStates), settled(*pure).data());
        store.wait();
    }
}

void setToPauliSum(Register& density, std::span<const PauliTerm> terms) {
    noteTerms(density, terms);
    density.overwritten().kernels().fillPauliMatrix({terms.begin(), terms.end()});
}

void setToClone(Register& target, Register& source) {
    if (&target == &source) return;
    Store& original = settled(source);
    Store& store = target.overwritten();
    const bool isAlike = target.isDistributed() == source.isDistributed();
    if (target.isInParts() || source.isInParts())
        piecewise::copy(store, original);
    else if (isAlike && store.spec().device == original.spec().device)
        store.kernels().copyFrom(original);
    else if (isAlike && store.spec().precision == original.spec().precision)
        transfer(store, original, 0);
    else
        transferAndConvert(target, source);
    store.wait();
}

void setToWeightedSum(Register& target, std::span<const WeightedRegister> terms) {
    std::vector<WeightedAmplitudes> inputs;
    std::vector<piecewise::WeightedStore> stores;
    bool isAnyInParts = target.isInParts();
    for (const auto& [weight, source] : terms) {
        requireOnePrecision(target, *source);
        stores.push_back({weight, &settled(*source)});
        inputs.push_back({weight, stores.back().store->data()});
        isAnyInParts |= source->isInParts();
    }
    // If the target is an input, it has just been put in order, and has no queue to lose.
    Store& store = target.overwritten();
    if (isAnyInParts)
        piecewise::combine(store, stores);
    else
        store.kernels().combine(0, store.numAmps(), inputs);
    store.wait();
}

void mixWith(Register& density, Register& other, Real probability) {
    density.willChange();
    if (!other.isDensityMatrix()) {
        const PureOperand pure(other, density);
        Store& store = density.ordered();
        store.kernels().mixPure(1 - probability, probability, pure.data());
        store.wait();
        return;
    }
    requireOnePrecision(density, other);
    if (density.spec().device != other.spec().device && !density.isInParts() && !other.isInParts())
        mixAcrossDevices(density, other, probability);
    else
        setToWeightedSum(density,
                         std::array<WeightedRegister, 2>{{{1 - probability, &density}, {probability, &other}}});
}

void setToPartialTrace(Register& target, Register& source, Mask tracedOut) {
    if (tracedOut == 0) {
        setToClone(target, source);
        return;
    }
    requireOnePrecision(target, source);
    noteArguments(source, Fingerprint().add(tracedOut));
    // Once the source is split on the same qubits as the target, each rank holds all that its share needs.
    const Mask keptQubits = lowBits(source.numQubits()) & ~tracedOut;
    std::vector<int> splitting;
    for (const int qubit : BitsOf(keptQubits)) splitting.push_back(qubit + source.numQubits());
    splitting.erase(splitting.begin(), splitting.end() - source.spec().numRankBits);
    // A source in parts is read in tables, each of which lies in few parts if it is in order.
    Store& original = source.isInParts() ? source.ordered() : source.splitOn(splitting);

    BitRoutes kept;
    BitRoutes traced;
    int numKept = 0;
    int numTraced = 0;
    for (int qubit = 0; qubit < source.numQubits(); qubit++) {
        const int rowBit = source.map()[qubit];
        const int columnBit = source.map()[qubit + source.numQubits()];
        if (hasBit(tracedOut, qubit)) {
            traced.add(numTraced, rowBit);
            traced.add(numTraced++, columnBit);
        } else {
            kept.add(numKept, rowBit);
            kept.add(target.numQubits() + numKept++, columnBit);
        }
    }
    traceInto(target, original, kept, traced, numTraced);
    source.flushed();
}

void multiplyByPauliSum(Register& target, std::span<const PauliTerm> terms, Side side, Register& workspace) {
    requireOnePrecision(target, workspace);
    std::vector<PauliTerm> onVector(terms.begin(), terms.end());
    if (side == Side::right)
        for (PauliTerm& term : onVector) term = onColumns(term, target.numQubits());
    setToClone(workspace, target);
    multiplyOverRanks(target, onVector, workspace);
}

void setToProduct(Register& target, const std::vector<PauliTerm>& terms, Register& source) {
    if (const Mask flipped = multiplyOverRanks(target, terms, source); flipped != 0) source.flipRankBits(flipped);
}

void setToSlice(Register& target, Register& source, Mask kept) {
    Store& original = source.flushed();
    BitRoutes routes;
    int numRouted = 0;
    for (const int qubit : BitsOf(kept)) routes.add(numRouted++, source.map()[qubit]);
    traceInto(target, original, routes, {}, 0);
}

}  // namespace quest::state
