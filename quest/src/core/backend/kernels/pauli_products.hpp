/** @file
 * A Pauli sum times a state, on the tiles of tile_cover.hpp. Each pass adds the products of its terms to the result.
 */
#pragma once

#include "core/backend/kernels/pauli_terms.hpp"
#include "core/backend/kernels/tile_cover.hpp"

namespace quest::kernels {

/// An item is the places item + k * numItems, for k below rowsPerItem.
inline constexpr int rowBitsPerItem = 2;
inline constexpr int rowsPerItem = 1 << rowBitsPerItem;

/// A term's element in a row is `weight`, negated if `signs` has odd parity with the bits (tile, item, k), k lowest.
struct RowTerm {
    Sum weight;
    Mask signs;
    int flip;
    bool endsGroup;  ///< Whether the next term has another flip, or is in another pass.
};

template <typename T>
struct PauliProducts {
    using Rows = std::array<Sum, rowsPerItem>;

    static constexpr KernelInfo info = MultiplyByPauliSum<T>::info;
    Amplitude<T>* amps;
    const Amplitude<T>* source;
    const RowTerm* terms;
    PauliPass pass;
    int numTileBits;
    bool doesAdd;

    [[nodiscard]] std::size_t tileBytes() const { return sizeof(Sum) << numTileBits; }
    [[nodiscard]] Work cost() const {
        const Work result = doesAdd ? modifies<Amplitude<T>>() : writes<Amplitude<T>>();
        return repeated(reads<Amplitude<T>>() + result + flops(8 * pass.numTerms), powerOfTwo(numTileBits));
    }

    template <typename Team>
    QUEST_HOST_DEVICE void operator()(Index number, Team team, void* memory) const {
        auto* const tile = static_cast<Sum*>(memory);
        const Mask start = insertZeros(number, pass.pivots);
        loadTile(source, pass, numTileBits, start, team, tile);
        team.synchronise();
        for (int item = team.rank(); item < numItems(); item += team.size()) {
            const Mask first = start ^ pass.offsetOf(item);
            Rows rows{};
            if (doesAdd)
                for (int k = 0; k < rowsPerItem; k++)
                    rows[k] = convert<Real>(amps[first ^ pass.offsetOf(k * numItems())]);
            addProducts(rows, tile, number, item);
            for (int k = 0; k < rowsPerItem; k++) amps[first ^ pass.offsetOf(k * numItems())] = convert<T>(rows[k]);
        }
        team.synchronise();
    }

private:
    [[nodiscard]] QUEST_HOST_DEVICE int numItems() const { return 1 << (numTileBits - rowBitsPerItem); }

    QUEST_HOST_DEVICE void addProducts(Rows& rows, const Sum* tile, Index number, int item) const {
        const Mask position = static_cast<Mask>(number * numItems() + item) << rowBitsPerItem;
        for (const RowTerm *next = terms + pass.firstTerm, *end = next + pass.numTerms; next != end;) {
            Rows elements{};
            RowTerm term{};
            while (!term.endsGroup) {
                term = *next++;
                const Sum even = signOf(hasOddParity(position & term.signs)) * term.weight;
                const Sum odd = signOf(hasBit(term.signs, 0)) * even;
                const Real upper = signOf(hasBit(term.signs, 1));
                elements = {elements[0] + even, elements[1] + odd, elements[2] + upper * even,
                            elements[3] + upper * odd};
            }
            for (int k = 0; k < rowsPerItem; k++)
                rows[k] = multiplyAdd(elements[k], tile[(item + k * numItems()) ^ term.flip], rows[k]);
        }
    }
};

inline std::vector<RowTerm> rowTermsOf(const std::vector<PauliTerm>& terms, const TileCover& cover, int numTileBits) {
    std::vector<RowTerm> rowTerms;
    rowTerms.reserve(terms.size());
    for (const PauliPass& pass : cover.passes)
        for (Index k = pass.firstTerm, end = k + pass.numTerms; k < end; k++) {
            const auto [number, flip, signs] = cover.strings[k];
            // A string is Hermitian, so its rows have the conjugate phase of its columns.
            const Complex weight = terms[number].weight * std::conj(terms[number].string.phase());
            rowTerms.push_back({toAmplitude<Real>(weight), withTopBitsLowest(signs, numTileBits, rowBitsPerItem), flip,
                                k + 1 == end || cover.strings[k + 1].flip != flip});
        }
    return rowTerms;
}

/// There is at least one term, and the tile has at least pauliLowBits.
template <typename Executor, typename T>
void multiplyByPauliSum(Executor& executor, Amplitude<T>* amps, const Amplitude<T>* source, int numBits,
                        int numTileBits, const std::vector<PauliTerm>& terms, bool doesAdd,
                        bool isInterruptible = false) {
    // One dimension beyond the low bits lets every string into some tile.
    numTileBits = std::min(std::max(numTileBits, pauliLowBits + 1), numBits);
    const TileCover cover =
        coverWithTiles(terms, numTileBits, TileChoice::greedy, maxTermsPerKernel(Executor::device, numBits));
    const std::vector<RowTerm> rowTerms = rowTermsOf(terms, cover, numTileBits);
    const RowTerm* uploaded = executor.upload(rowTerms);
    InterruptPoll poll(executor, isInterruptible);
    for (const PauliPass& pass : cover.passes) {
        poll.beforeLaunching(pass.numTerms << numBits);
        executor.forEachTile(powerOfTwo(numBits - numTileBits),
                             PauliProducts<T>{amps, source, uploaded, pass, numTileBits, std::exchange(doesAdd, true)});
    }
}

}  // namespace quest::kernels
