#include "core/state/expectations.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "core/backend/ranks.hpp"
#include "core/backend/shard.hpp"
#include "core/operations/paulis.hpp"
#include "core/planner/butterflies.hpp"
#include "core/state/access.hpp"
#include "core/state/initialisations.hpp"
#include "core/state/parts/piecewise.hpp"

namespace quest::state {

namespace {

/// Returns the term as this rank's kernels take it, if none of its non-diagonal qubits is on a rank bit of the flushed
/// register. Otherwise it adds those qubits to `wanted`, provided that a rank could hold them all.
std::optional<PauliTerm> placedOrWanted(const PauliTerm& term, const Register& pure, Mask& wanted) {
    const int numBits = pure.spec().numLocalBits();
    const PauliMasks placed{pure.map()(term.string.x), pure.map()(term.string.z)};
    if (isSubset(placed.x, lowBits(numBits))) return specialised({placed, term.weight}, numBits, pure.firstIndex());
    if (countBits(wanted | term.string.x) <= numBits) wanted |= term.string.x;
    return std::nullopt;
}

using Terms = std::vector<PauliTerm>;

/// This rank's part of the expectation of narrow terms, which have no more non-diagonal qubits than a rank holds.
Complex expectNarrow(Register& pure, Terms terms) {
    Complex sum;
    for (Mask wanted = 0; !terms.empty();) {
        Store& store = pure.holding(wanted);
        Terms ready;
        wanted = 0;
        std::erase_if(terms, [&](const PauliTerm& term) {
            const std::optional<PauliTerm> own = placedOrWanted(term, pure, wanted);
            if (own) ready.push_back(*own);
            return own.has_value();
        });
        if (!ready.empty()) sum += store.kernels().expectPauliSum(ready);
    }
    return sum;
}

/// This rank's part for terms that share one X mask, which is too wide. CNOTs before and after make them narrow.
Complex expectWide(Register& pure, Terms terms) {
    const std::vector<Operation> flips = narrow(terms.front()).flips;
    for (PauliTerm& term : terms) term = narrow(term).term;
    pure.permuteBy(flips);
    const Complex sum = expectNarrow(pure, std::move(terms));
    pure.permuteBy(flips);
    return sum;
}

/// <psi|sum|psi> for a distributed state vector. Each exchange brings the qubits of as many terms as will fit, so no
/// second state is needed.
Complex expectationOverRanks(Register& pure, std::span<const PauliTerm> terms) {
    const int numBits = pure.spec().numLocalBits();
    if (numBits == 0) {
        // No qubit can be brought to a rank that holds one amplitude.
        const auto whole = vectorLike(pure, pure.numQubits());
        setToClone(*whole, pure);
        return whole->ordered().kernels().expectPauliSum({terms.begin(), terms.end()});
    }
    Terms narrowTerms;
    std::map<Mask, Terms> wideTerms;
    for (const PauliTerm& term : terms)
        (countBits(term.string.x) <= numBits ? narrowTerms : wideTerms[term.string.x]).push_back(term);
    Complex sum = expectNarrow(pure, std::move(narrowTerms));
    for (auto& group : wideTerms) sum += expectWide(pure, std::move(group.second));
    pure.flushed();
    return summedOverRanks(pure, sum);
}

/// The terms as the kernels take them. For a state vector, which this flushes, qubits become index bits.
std::vector<PauliTerm> placed(Register& source, std::span<const PauliTerm> terms) {
    std::vector<PauliTerm> list(terms.begin(), terms.end());
    const BitMap bitOf = populationBitsOf(source);
    for (PauliTerm& term : list) term.string = {bitOf(term.string.x), bitOf(term.string.z)};
    return list;
}

Complex overlap(Register& pure, Register& density) {
    const PureOperand operand(pure, density);
    return summedOverRanks(density, density.ordered().kernels().overlapWithPure(operand.data()));
}

/// The amplitudes of `other` that match this rank's share of `own`, which is distributed if either is.
const void* matching(Register& other, const Register& own) {
    return addressOf(settled(other), own.firstIndex() - other.firstIndex());
}

Complex braket(Register& own, Register& other) {
    Store& store = own.ordered();
    return summedOverRanks(own, store.kernels().innerProduct(matching(other, own)));
}

bool isOnlySecondDistributed(const Register& a, const Register& b) { return b.isDistributed() && !a.isDistributed(); }

/// Leaves both registers flushed, with one qubit map and with `qubits` off the rank bits. Returns the ket's store.
Store& alignedHolding(Register& bra, Register& ket, Mask qubits) {
    Store& store = ket.holding(qubits);
    bra.holding(qubits).wait();
    if (bra.map().then(ket.map().inverse()).isIdentity()) return store;
    bra.ordered();
    ket.ordered();
    bra.holding(qubits).wait();
    return ket.holding(qubits);
}

/// Works on undistributed copies, for when a term has more non-diagonal qubits than a rank holds.
std::vector<Real> overlapsOfCopies(Register& bra, const std::vector<PauliTerm>& terms, Register& ket) {
    const auto wholeBra = vectorLike(bra, bra.numQubits());
    const auto wholeKet = vectorLike(ket, ket.numQubits());
    setToClone(*wholeBra, bra);
    setToClone(*wholeKet, ket);
    return wholeKet->ordered().kernels().overlapPauliTerms(terms, settled(*wholeBra).data());
}

std::vector<Real> overlapsInPieces(Register& bra, const std::vector<PauliTerm>& terms, Register& ket) {
    std::vector<Real> overlaps;
    for (const Complex overlap : piecewise::overlaps(bra.ordered(), terms, ket.ordered()))
        overlaps.push_back(overlap.imag());
    return overlaps;
}

}  // namespace

Complex expectationOfPauliSum(Register& source, std::span<const PauliTerm> terms) {
    noteTerms(source, terms);
    if (source.isDistributed() && !source.isDensityMatrix()) return expectationOverRanks(source, terms);
    StateKernels& kernels = source.flushed().kernels();
    const std::vector<PauliTerm> list = placed(source, terms);
    return source.isDensityMatrix() ? summedOverRanks(source, kernels.tracePauliSum(list, storedIndices(source)))
                                    : kernels.expectPauliSum(list);
}

std::unique_ptr<PendingSum> startExpectationOfPauliSum(Register& source, std::span<const PauliTerm> terms) {
    if (source.isDistributed()) return std::make_unique<ReadySum>(expectationOfPauliSum(source, terms));
    StateKernels& kernels = source.flushed().kernels();
    const std::vector<PauliTerm> list = placed(source, terms);
    return source.isDensityMatrix() ? kernels.startTracePauliSum(list, storedIndices(source))
                                    : kernels.startExpectPauliSum(list);
}

Complex expectationOfDiagonal(Register& source, Elements diagonal, Power power) {
    Store& store = source.isDensityMatrix() && !source.isDistributed() ? source.flushed() : source.ordered();
    const Populations populations = populationsOf(source);
    // If either is distributed, each rank takes its share of the basis states.
    const bool isShared = source.isDistributed() || diagonal.isDistributed;
    const int numBits = source.numQubits() - (isShared ? ranks::numBits() : 0);
    const Index first = isShared ? Index{ranks::own()} << numBits : 0;
    if (!diagonal.isDistributed)
        diagonal = {diagonal.host + first, diagonal.device != nullptr ? diagonal.device + first : nullptr};
    Complex sum;
    forEachPart(diagonal, numBits, power, store, [&](Index start, const DiagonalPart& part) {
        sum += store.kernels().expectDiagonal(populations, source.isDistributed() ? start : first + start, part);
    });
    if (isShared) ranks::sum(reinterpret_cast<Real*>(&sum), 2);
    return sum;
}

Complex innerProduct(Register& a, Register& b) {
    if (a.isDensityMatrix() != b.isDensityMatrix())
        return b.isDensityMatrix() ? overlap(a, b) : std::conj(overlap(b, a));
    requireOnePrecision(a, b);
    if (a.isInParts() || b.isInParts()) return piecewise::innerProduct(a.ordered(), b.ordered());
    return isOnlySecondDistributed(a, b) ? std::conj(braket(b, a)) : braket(a, b);
}

Real squaredDistance(Register& a, Register& b) {
    requireOnePrecision(a, b);
    if (a.isInParts() || b.isInParts()) return piecewise::squaredDistance(a.ordered(), b.ordered());
    Register& own = isOnlySecondDistributed(a, b) ? b : a;
    Register& other = &own == &a ? b : a;
    Store& store = own.ordered();
    return summedOverRanks(own, store.kernels().squaredDistance(matching(other, own))).real();
}

std::vector<Real> overlapsOf(Register& bra, const std::vector<PauliTerm>& terms, Register& ket) {
    if (bra.isInParts() || ket.isInParts()) return overlapsInPieces(bra, terms, ket);
    const int numBits = ket.spec().numLocalBits();
    if (std::ranges::any_of(terms, [&](const PauliTerm& term) { return countBits(term.string.x) > numBits; }))
        return overlapsOfCopies(bra, terms, ket);

    std::vector<Real> overlaps(terms.size());
    std::vector<Index> waiting(terms.size());
    std::iota(waiting.begin(), waiting.end(), 0);
    for (Mask wanted = 0; !waiting.empty();) {
        Store& store = alignedHolding(bra, ket, wanted);
        std::vector<PauliTerm> ready;
        std::vector<Index> numbers;
        wanted = 0;
        std::erase_if(waiting, [&](Index number) {
            const std::optional<PauliTerm> own = placedOrWanted(terms[number], ket, wanted);
            if (!own) return false;
            ready.push_back(*own);
            numbers.push_back(number);
            return true;
        });
        const std::vector<Real> found = store.kernels().overlapPauliTerms(ready, bra.holding(0).data());
        for (std::size_t k = 0; k < found.size(); k++) overlaps[numbers[k]] = found[k];
    }
    if (ket.isDistributed()) ranks::sum(overlaps.data(), std::ssize(overlaps));
    return overlaps;
}

std::vector<Real> applyToPair(Register& bra, std::vector<PairStep> steps, Register& ket) {
    bra.willChange();
    ket.willChange();
    Store& store = alignedHolding(bra, ket, 0);
    for (PairStep& step : steps) step.operation = relabelled(std::move(step.operation), ket.map());
    return runOnPair(bra.holding(0), steps, store);
}

}  // namespace quest::state
