#include "core/state/distributed_paulis.hpp"

#include <map>
#include <utility>

#include "core/backend/shard.hpp"
#include "core/operations/paulis.hpp"
#include "core/state/access.hpp"
#include "core/state/combinations.hpp"

namespace quest::state {

namespace {

using Terms = std::vector<PauliTerm>;

/// This rank's part, for terms that each move no more qubits than it holds.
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

/// For terms with one x, which is too wide.
Complex expectWide(Register& pure, Terms terms) {
    const std::vector<Operation> flips = narrow(terms.front()).flips;
    for (PauliTerm& term : terms) term = narrow(term).term;
    pure.permuteBy(flips);
    const Complex sum = expectNarrow(pure, std::move(terms));
    pure.permuteBy(flips);
    return sum;
}

}  // namespace

std::optional<PauliTerm> placedOrWanted(const PauliTerm& term, const Register& pure, Mask& wanted) {
    const int numBits = pure.spec().numLocalBits();
    const PauliMasks placed{pure.map()(term.string.x), pure.map()(term.string.z)};
    if (isSubset(placed.x, lowBits(numBits))) return specialised({placed, term.weight}, numBits, pure.firstIndex());
    if (countBits(wanted | term.string.x) <= numBits) wanted |= term.string.x;
    return std::nullopt;
}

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

Mask multiplyOverRanks(Register& target, const Terms& terms, Register& workspace) {
    noteTerms(target, terms);
    const int numBits = target.spec().numLocalBits();
    std::map<Mask, Terms> byRankFlips{{0, {}}};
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

}  // namespace quest::state
