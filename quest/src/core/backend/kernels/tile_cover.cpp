#include "core/backend/kernels/tile_cover.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "core/backend/kernels/subspace.hpp"

namespace quest::kernels {

namespace {

/// A greedy choice looks at this many of the waiting lines. A string's line is its X mask without the low bits.
constexpr std::size_t windowSize = 128;

/// The least of the most frequent values, of a list that is not empty.
Mask commonestOf(std::vector<Mask>& values) {
    std::ranges::sort(values);
    Mask commonest = 0;
    std::ptrdiff_t mostCopies = 0;
    for (auto first = values.begin(); first != values.end();) {
        const auto last = std::upper_bound(first, values.end(), *first);
        if (last - first > mostCopies) std::tie(commonest, mostCopies) = std::pair(*first, last - first);
        first = last;
    }
    return commonest;
}

class Planner {
public:
    Planner(const std::vector<PauliTerm>& terms, int numTileBits, Index maxTermsPerPass)
        : numTileBits_(numTileBits), maxTermsPerPass_(maxTermsPerPass) {
        strings_.reserve(terms.size());
        for (const PauliTerm& term : terms) strings_.push_back({term.string.x, term.string.z, std::ssize(strings_)});
        std::ranges::sort(strings_, {}, [](const String& s) { return std::tie(s.x, s.z, s.number); });
        for (std::size_t k = 0; k < strings_.size(); k++)
            if (waiting_.try_emplace(lineOf(strings_[k]), k).second) lines_.push_back(lineOf(strings_[k]));
        cover_.strings.reserve(strings_.size());
    }

    TileCover plan(TileChoice choice) && {
        while (!waiting_.empty()) {
            Subspace tile = choice == TileChoice::greedy ? greedyTile() : tileInOrder();
            tile.topUp(numTileBits_);
            addPass(tile);
        }
        return std::move(cover_);
    }

private:
    struct String {
        Mask x, z;
        Index number;
    };

    /// The low bits are in every tile, so strings that differ only there join the same pass.
    static Mask lineOf(const String& string) { return string.x & ~lowBits(pauliLowBits); }

    /// Sorted masks share their high bits, so the span of the next few often holds many more.
    Subspace tileInOrder() {
        Subspace tile;
        for (; next_ < lines_.size() && tile.numDimensions() < numTileBits_; next_++)
            if (waiting_.contains(lines_[next_])) tile.include(lines_[next_]);
        return tile;
    }

    /// A line's residue is what the basis so far leaves of it. Adding a residue to the basis brings in every line that
    /// has it, so the commonest is added.
    Subspace greedyTile() {
        std::erase_if(window_, [this](Mask line) { return !waiting_.contains(line); });
        for (; next_ < lines_.size() && window_.size() < windowSize; next_++)
            if (waiting_.contains(lines_[next_])) window_.push_back(lines_[next_]);
        Subspace tile;
        std::vector<Mask> residues = window_;
        for (std::erase(residues, 0); !residues.empty() && tile.numDimensions() < numTileBits_;
             std::erase(residues, 0)) {
            const Mask chosen = commonestOf(residues);
            tile.include(chosen);
            for (Mask& residue : residues) residue ^= hasBit(residue, highestBit(chosen)) ? chosen : 0;
        }
        return tile;
    }

    void addPass(const Subspace& tile) {
        PauliPass pass = tile.pass();
        pass.firstTerm = std::ssize(cover_.strings);
        for (int place = 0; place < powerOfTwo(numTileBits_) && !waiting_.empty(); place += 1 << pauliLowBits)
            takeLine(pass.offsetOf(place), tile);
        for (; pass.firstTerm < std::ssize(cover_.strings); pass.firstTerm += pass.numTerms) {
            pass.numTerms = std::min<Index>(std::ssize(cover_.strings) - pass.firstTerm, maxTermsPerPass_);
            cover_.passes.push_back(pass);
        }
    }

    void takeLine(Mask line, const Subspace& tile) {
        const auto entry = waiting_.extract(line);
        if (entry.empty()) return;
        for (std::size_t k = entry.mapped(); k < strings_.size() && lineOf(strings_[k]) == line; k++) {
            const auto [x, z, number] = strings_[k];
            cover_.strings.push_back({number, static_cast<int>(tile.placeOf(x)), tile.signsOf(z)});
        }
    }

    int numTileBits_;
    Index maxTermsPerPass_;
    std::vector<String> strings_;
    std::vector<Mask> lines_;                        ///< Ascending.
    std::unordered_map<Mask, std::size_t> waiting_;  ///< The first string of each line that is in no pass yet.
    std::size_t next_ = 0;                           ///< No earlier line is waiting, unless it is in the window.
    std::vector<Mask> window_;
    TileCover cover_;
};

}  // namespace

TileCover coverWithTiles(const std::vector<PauliTerm>& terms, int numTileBits, TileChoice choice,
                         Index maxTermsPerPass) {
    return Planner(terms, numTileBits, maxTermsPerPass).plan(choice);
}

}  // namespace quest::kernels
