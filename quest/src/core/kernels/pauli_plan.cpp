#include "core/kernels/pauli_plan.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "core/kernels/pauli_terms.hpp"

namespace quest::kernels {

namespace {

/// A basis in reduced echelon form: a vector's highest bit is its pivot, which no other vector has.
class Subspace {
public:
    Subspace() {
        for (int k = 0; k < pauliLowBits; k++) include(bit(k));
    }

    [[nodiscard]] int numDimensions() const { return static_cast<int>(basis_.size()); }
    [[nodiscard]] Mask pivots() const { return pivots_; }

    void include(Mask vector) {
        vector ^= at(placeOf(vector));
        if (vector == 0) return;
        const int pivot = highestBit(vector);
        for (Mask& other : basis_) other ^= hasBit(other, pivot) ? vector : 0;
        basis_.insert(basis_.begin() + countBits(pivots_ & (bit(pivot) - 1)), vector);
        pivots_ |= bit(pivot);
    }

    /// A member's coordinates, and the inverse.
    [[nodiscard]] Mask placeOf(Mask member) const { return extractBits(member, pivots_); }
    [[nodiscard]] Mask at(Mask place) const {
        Mask member = 0;
        for (const int k : BitsOf(place & lowBits(numDimensions()))) member ^= basis_[k];
        return member;
    }

    /// The mask whose parity with a place is that of `z` with the member there.
    [[nodiscard]] Mask signsOf(Mask z) const {
        Mask signs = 0;
        for (int k = 0; k < numDimensions(); k++) signs |= hasOddParity(basis_[k] & z) ? bit(k) : 0;
        return signs;
    }

private:
    std::vector<Mask> basis_;
    Mask pivots_ = 0;
};

TileTerm encode(const SignedTerm& term, const Subspace& tile) {
    const int numPairBits = tile.numDimensions() - 1;
    const Mask placeSigns = tile.signsOf(term.z);

    // A diagonal term can pair the places in any way. The pivot is high, so that neighbouring items are adjacent.
    const Mask flip = term.x == 0 ? bit(numPairBits) : tile.placeOf(term.x);
    const int pivot = highestBit(flip);
    const bool signsDiffer = hasOddParity(flip & placeSigns);
    const PairProduct product = term.x == 0 ? (signsDiffer ? PairProduct::difference : PairProduct::sum)
                                            : (signsDiffer ? PairProduct::imaginary : PairProduct::real);

    // The two halves of a pair give conj(b) a and its conjugate.
    const Sum factor = term.x == 0 ? Sum{1, 0} : signsDiffer ? Sum{0, 2} : Sum{2, 0};

    const int numItemBits = numPairBits - pairBitsPerItem;
    const Mask pairSigns = extractBits(placeSigns, lowBits(tile.numDimensions()) & ~bit(pivot));
    const Mask tileSigns = extractBits(term.z, lowBits(highestBit(term.z | 1) + 1) & ~tile.pivots());
    return {.weight = factor * term.weight,
            .signs = (tileSigns << numPairBits) | ((pairSigns & lowBits(numItemBits)) << pairBitsPerItem) |
                     (pairSigns >> numItemBits),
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

class Planner {
public:
    Planner(const std::vector<PauliTerm>& terms, int numTileBits)
        : terms_(signedTerms(terms)), numTileBits_(numTileBits) {
        for (std::size_t k = 0; k < terms_.size(); k++) waiting_.try_emplace(lineOf(terms_[k]), k);
        plan_.terms.reserve(terms_.size());
    }

    PauliPlan plan() && {
        while (!waiting_.empty()) addPass(nextTile());
        return std::move(plan_);
    }

private:
    /// The low bits are in every tile, so terms that differ only there wait together.
    static Mask lineOf(const SignedTerm& term) { return term.x & ~lowBits(pauliLowBits); }

    /// Sorted masks share their high bits, so the span of the next few often holds many more.
    Subspace nextTile() {
        Subspace tile;
        for (; next_ < terms_.size() && tile.numDimensions() < numTileBits_; next_++)
            if (waiting_.contains(lineOf(terms_[next_]))) tile.include(terms_[next_].x);
        for (int k = pauliLowBits; tile.numDimensions() < numTileBits_; k++) tile.include(bit(k));
        return tile;
    }

    void addPass(const Subspace& tile) {
        PauliPass pass{.pivots = tile.pivots(), .firstTerm = std::ssize(plan_.terms)};
        for (Mask entry = 0; entry < pass.lower.size(); entry++) {
            pass.lower[entry] = tile.at(entry << pauliLowBits);
            pass.upper[entry] = tile.at(entry << (pauliLowBits + PauliPass::bitsPerTable));
        }
        for (int place = 0; place < powerOfTwo(numTileBits_) && !waiting_.empty(); place += 1 << pauliLowBits)
            takeLine(pass.offsetOf(place), tile);
        pass.numTerms = std::ssize(plan_.terms) - pass.firstTerm;
        formGroups(std::span(plan_.terms).subspan(pass.firstTerm));
        plan_.passes.push_back(pass);
    }

    void takeLine(Mask line, const Subspace& tile) {
        const auto entry = waiting_.extract(line);
        if (entry.empty()) return;
        for (std::size_t k = entry.mapped(); k < terms_.size() && lineOf(terms_[k]) == line; k++)
            plan_.terms.push_back(encode(terms_[k], tile));
    }

    std::vector<SignedTerm> terms_;
    int numTileBits_;
    std::unordered_map<Mask, std::size_t> waiting_;  ///< The first term of each line that is in no pass yet.
    std::size_t next_ = 0;                           ///< No earlier term is waiting.
    PauliPlan plan_;
};

}  // namespace

PauliPlan planPauliSum(const std::vector<PauliTerm>& terms, int numTileBits) {
    return Planner(terms, numTileBits).plan();
}

}  // namespace quest::kernels
