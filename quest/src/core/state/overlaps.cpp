#include "core/state/overlaps.hpp"

#include <algorithm>
#include <numeric>

#include "core/backend/ranks.hpp"
#include "core/state/access.hpp"
#include "core/state/combinations.hpp"
#include "core/state/distributed_paulis.hpp"

namespace quest::state {

namespace {

/// Leaves both flushed, with one map and with `qubits` off the rank bits. Returns the ket's store.
Store& alignedHolding(Register& bra, Register& ket, Mask qubits) {
    Store& store = ket.holding(qubits);
    bra.holding(qubits).wait();
    if (bra.map().then(ket.map().inverse()).isIdentity()) return store;
    bra.ordered();
    ket.ordered();
    bra.holding(qubits).wait();
    return ket.holding(qubits);
}

/// For a state so thinly spread that a term moves more qubits than a rank holds.
std::vector<Real> overlapsOfCopies(Register& bra, const std::vector<PauliTerm>& terms, Register& ket) {
    const auto wholeBra = vectorLike(bra, bra.numQubits());
    const auto wholeKet = vectorLike(ket, ket.numQubits());
    setToClone(*wholeBra, bra);
    setToClone(*wholeKet, ket);
    return wholeKet->ordered().kernels().overlapPauliTerms(terms, settled(*wholeBra).data());
}

}  // namespace

void setToProduct(Register& target, const std::vector<PauliTerm>& terms, Register& source) {
    if (const Mask flipped = multiplyOverRanks(target, terms, source); flipped != 0) source.flipRankBits(flipped);
}

void setToSlice(Register& target, Register& source, Mask kept) {
    Store& original = source.flushed();
    BitRoutes routes;
    int numRouted = 0;
    for (const int qubit : BitsOf(kept)) routes.add(numRouted++, source.map()[qubit]);
    original.wait();
    Store& store = target.overwritten();
    store.kernels().trace(original.data(), routes, {}, 1);
    store.wait();
}

std::vector<Real> overlapsOf(Register& bra, const std::vector<PauliTerm>& terms, Register& ket) {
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

}  // namespace quest::state
