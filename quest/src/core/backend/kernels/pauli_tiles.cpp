#include "core/backend/kernels/pauli_tiles.hpp"

#include <algorithm>
#include <span>

namespace quest::kernels {

namespace {

TileTerm encode(const PauliTerm& term, const PlacedString& string, int numTileBits) {
    const int numPairBits = numTileBits - 1;
    const bool isDiagonal = string.flip == 0;

    // A diagonal term can pair the places in any way. The pivot is high, so that neighbouring items are adjacent.
    const Mask flip = isDiagonal ? bit(numPairBits) : string.flip;
    const int pivot = highestBit(flip);
    const bool signsDiffer = hasOddParity(flip & string.signs);
    const PairProduct product = isDiagonal ? (signsDiffer ? PairProduct::difference : PairProduct::sum)
                                           : (signsDiffer ? PairProduct::imaginary : PairProduct::real);

    // A pair contributes conj(b) a plus or minus its conjugate, which is twice the real or the imaginary part.
    const Sum factor = isDiagonal ? Sum{1, 0} : signsDiffer ? Sum{0, 2} : Sum{2, 0};

    const Mask pairSigns = (string.signs & lowBits(pivot)) | ((string.signs >> 1) & ~lowBits(pivot));
    return {.weight = factor * toAmplitude<Real>(term.weight * term.string.phase()),
            .signs = withTopBitsLowest(pairSigns, numPairBits, pairBitsPerItem),
            .flip = static_cast<std::uint16_t>(flip),
            .pivot = static_cast<std::uint8_t>(pivot),
            .product = product,
            .startsGroup = false};
}

void formGroups(std::span<TileTerm> terms) {
    const auto groupOf = [](const TileTerm& term) { return std::pair(term.flip, term.product); };
    std::ranges::sort(terms, {}, groupOf);
    for (std::size_t k = 0; k < terms.size(); k++)
        terms[k].startsGroup = k == 0 || groupOf(terms[k]) != groupOf(terms[k - 1]);
}

}  // namespace

PauliPlan planPauliSum(const std::vector<PauliTerm>& terms, int numTileBits, Index maxTermsPerPass) {
    TileCover cover = coverWithTiles(terms, numTileBits, TileChoice::inOrder, maxTermsPerPass);
    PauliPlan plan{std::move(cover.passes), {}};
    plan.terms.reserve(terms.size());
    for (const PlacedString& string : cover.strings)
        plan.terms.push_back(encode(terms[string.number], string, numTileBits));
    for (const PauliPass& pass : plan.passes) formGroups(std::span(plan.terms).subspan(pass.firstTerm, pass.numTerms));
    return plan;
}

}  // namespace quest::kernels
