#include "core/backend/kernels/pauli_overlaps.hpp"

#include <algorithm>
#include <span>

namespace quest::kernels {

namespace {

bool takesRealPart(const PauliTerm& term) { return hasOddParity(term.string.x & term.string.z); }

/// Sorts a pass's strings by flip, and puts first the flips that have exactly one string for the real part and one for
/// the imaginary part. Returns the number of those strings.
Index pairUp(std::span<PlacedString> strings, const std::vector<PauliTerm>& terms) {
    const auto isReal = [&](const PlacedString& string) { return takesRealPart(terms[string.number]); };
    std::ranges::stable_sort(strings, {},
                             [&](const PlacedString& string) { return std::pair(string.flip, !isReal(string)); });
    std::vector<PlacedString> paired;
    std::vector<PlacedString> others;
    for (auto first = strings.begin(); first != strings.end();) {
        const auto last = std::ranges::upper_bound(first, strings.end(), first->flip, {}, &PlacedString::flip);
        std::vector<PlacedString>& list = last - first == 2 && isReal(first[0]) && !isReal(first[1]) ? paired : others;
        list.insert(list.end(), first, last);
        first = last;
    }
    std::ranges::copy(others, std::ranges::copy(paired, strings.begin()).out);
    return std::ssize(paired);
}

void append(OverlapPlan& plan, const PauliTerm& term, const PlacedString& string, int numTileBits) {
    const bool isRealPart = takesRealPart(term);
    const bool startsGroup =
        plan.terms.empty() || plan.terms.back().flip != string.flip || plan.terms.back().isRealPart != isRealPart;
    plan.terms.push_back(
        {withTopBitsLowest(string.signs, numTileBits, placeBitsPerItem), string.flip, isRealPart, startsGroup});
    const Complex phase = term.string.phase();
    plan.results.push_back({string.number, term.weight.real() * (isRealPart ? phase.imag() : phase.real())});
}

}  // namespace

OverlapPlan planOverlaps(const std::vector<PauliTerm>& terms, int numTileBits) {
    TileCover cover = coverWithTiles(terms, numTileBits, TileChoice::greedy);
    OverlapPlan plan;
    for (const PauliPass& whole : cover.passes) {
        const Index numPaired = pairUp(std::span(cover.strings).subspan(whole.firstTerm, whole.numTerms), terms);
        for (Index numDone = 0; numDone < whole.numTerms; numDone += maxOverlapsPerPass) {
            OverlapPass pass{whole};
            pass.firstTerm += numDone;
            pass.numTerms = std::min(maxOverlapsPerPass, whole.numTerms - numDone);
            pass.numPaired = std::clamp<Index>(numPaired - numDone, 0, pass.numTerms);
            plan.passes.push_back(pass);
        }
    }
    for (const PlacedString& string : cover.strings) append(plan, terms[string.number], string, numTileBits);
    return plan;
}

}  // namespace quest::kernels
