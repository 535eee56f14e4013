/** @file
 * The overlap Im <bra|P|ket> of each of many Pauli strings P, on the tiles of tile_cover.hpp.
 *
 * An overlap is a signed sum of the real or the imaginary parts of conj(bra[j ^ x]) ket[j]. An item is the places item
 * + k * numItems of a tile, for k below placesPerItem.
 *
 * The bra's tile is on chip, and a thread keeps its item of the ket in hardware registers. It has no room for a sum for
 * every term as well, so each batch of terms passes through a table on chip, with a row for each term and a column for
 * each item. Item i then adds up row i % 16, over the 16 columns around its own.
 */
#pragma once

#include "core/backend/kernels/fills.hpp"
#include "core/backend/kernels/pauli_terms.hpp"
#include "core/backend/kernels/tile_cover.hpp"

namespace quest::kernels {

inline constexpr int placeBitsPerItem = 3;
inline constexpr int placesPerItem = 1 << placeBitsPerItem;

/// Terms are summed over a tile a batch at a time, and a tile has at least as many items as a batch has terms.
inline constexpr int batchBits = 4;
inline constexpr int termsPerBatch = 1 << batchBits;
inline constexpr int minOverlapTileBits = placeBitsPerItem + batchBits;

/// Bounds the arguments and the scratch memory of a launch.
inline constexpr Index maxOverlapsPerPass = Index{8} * termsPerBatch;

struct alignas(16) OverlapTerm {
    /// A place counts negatively if `signs` has odd parity with the bits (tile, item, k), k lowest.
    Mask signs;

    int flip;
    bool isRealPart;
    bool startsGroup;  ///< Whether it needs other products than the term before.
};

struct OverlapPass : PauliPass {
    /// This many terms at the start come in twos, which take the real and the imaginary part of the same products.
    Index numPaired = 0;
};

struct OverlapPlan {
    /// The sum for an entry of `terms`, times `factor`, is the overlap of the caller's term `number`.
    struct Result {
        Index number;
        Real factor;
    };

    std::vector<OverlapPass> passes;
    std::vector<OverlapTerm> terms;
    std::vector<Result> results;
};

/// The weights are real, and `numTileBits` is from minOverlapTileBits to maxTileBits.
OverlapPlan planOverlaps(const std::vector<PauliTerm>& terms, int numTileBits);

/// Tiles are dealt in turn to a fixed number of chains, each with its own sums, so the order of additions does not
/// depend on which team does the work. A team is one thread, or a multiple of termsPerBatch.
template <typename T>
struct PauliOverlaps {
    using Kets = std::array<Sum, placesPerItem>;
    using Products = std::array<Real, placesPerItem>;

    static constexpr KernelInfo info{"quest::pauliOverlaps", Pattern::reduce};
    const Amplitude<T>* bra;
    const Amplitude<T>* ket;
    OverlapPass pass;
    int numTileBits;
    Index numTiles;
    Index numChains;
    int sumsPerChain;  ///< For each batch: one for each term if a team is one thread, or else one for each item.
    Real* sums = nullptr;

    /// The pass's terms are held by value, since a GPU keeps kernel arguments in a cache that the tiles cannot evict.
    std::array<OverlapTerm, maxOverlapsPerPass> terms{};

    [[nodiscard]] std::size_t tileBytes() const { return 2 * sizeof(Sum) << numTileBits; }
    [[nodiscard]] Work cost() const {
        return repeated(reads<Amplitude<T>>(2) + flops(5 * pass.numTerms), (numTiles / numChains) << numTileBits);
    }

    template <typename Team>
    QUEST_HOST_DEVICE void operator()(Index chain, Team team, void* memory) const {
        auto* const tile = static_cast<Sum*>(memory);
        for (Index number = chain; number < numTiles; number += numChains) {
            const Mask start = insertZeros(number, pass.pivots);
            loadTile(bra, pass, numTileBits, start, team, tile);
            // Threads that have no item still come to every barrier.
            for (int first = 0; first < numItems(); first += team.size())
                visit(chain, number, start, first + team.rank(), team, tile);
        }
    }

    [[nodiscard]] QUEST_HOST_DEVICE int numItems() const { return 1 << (numTileBits - placeBitsPerItem); }
    [[nodiscard]] QUEST_HOST_DEVICE int numTerms() const { return static_cast<int>(pass.numTerms); }

    /// The chain's sums for the batch of a term.
    [[nodiscard]] QUEST_HOST_DEVICE Real* sumsOf(Index chain, int term) const {
        return sums + ((term >> batchBits) * numChains + chain) * sumsPerChain;
    }

private:
    template <typename Team>
    QUEST_HOST_DEVICE void visit(Index chain, Index number, Mask start, int item, Team team, Sum* tile) const {
        auto* const table = reinterpret_cast<Real*>(tile + (1 << numTileBits));
        const bool isActive = item < numItems();
        Kets kets{};
        if (isActive) {
            const Mask index = start ^ pass.offsetOf(item);
            for (int k = 0; k < placesPerItem; k++) kets[k] = convert<Real>(ket[index ^ pass.offsetOf(k * numItems())]);
        }
        const Mask position = static_cast<Mask>(number * numItems() + item) << placeBitsPerItem;
        team.synchronise();
        for (int first = 0; first < numTerms(); first += termsPerBatch) {
            const int end = first + termsPerBatch < numTerms() ? first + termsPerBatch : numTerms();
            Real* const own = sumsOf(chain, first);
            const bool hasRow = team.size() > 1 && isActive && item % termsPerBatch < end - first;
            const Real earlier = hasRow ? own[item] : 0;  // Loaded early, to hide the latency.
            if (isActive) fillColumn(kets, tile, item, position, first, end, table);
            team.synchronise();
            if (hasRow) own[item] = earlier + sumOfRow(table, item);
            if (team.size() == 1)
                for (int row = 0; row < end - first; row++) own[row] += table[row * numItems() + item];
            team.synchronise();
        }
    }

    QUEST_HOST_DEVICE void fillColumn(const Kets& kets, const Sum* tile, int item, Mask position, int next, int end,
                                      Real* table) const {
        const auto enter = [&](int term, const Products& products, Mask signs) {
            table[term % termsPerBatch * numItems() + item] =
                signOf(hasOddParity(position & signs)) * signedSum(products, signs);
        };
        while (next < end && next < pass.numPaired) {
            const OverlapTerm first = terms[next];
            const Mask secondSigns = terms[next + 1].signs;
            Products real{};
            Products imaginary{};
            for (int k = 0; k < placesPerItem; k++) {
                const Sum product = conjugate(tile[(item + k * numItems()) ^ first.flip]) * kets[k];
                real[k] = product.re;
                imaginary[k] = product.im;
            }
            const Real second = signOf(hasOddParity(position & secondSigns)) * signedSum(imaginary, secondSigns);
            enter(next++, real, first.signs);
            table[next++ % termsPerBatch * numItems() + item] = second;
        }
        while (next < end) {  // NOLINT(bugprone-infinite-loop): `enter` advances it.
            const OverlapTerm first = terms[next];
            const Products products = first.isRealPart ? multiply<true>(kets, tile, item, first.flip)
                                                       : multiply<false>(kets, tile, item, first.flip);
            enter(next, products, first.signs);
            for (next++; next < end && !terms[next].startsGroup; next++) enter(next, products, terms[next].signs);
        }
    }

    template <bool isRealPart>
    [[nodiscard]] QUEST_HOST_DEVICE Products multiply(const Kets& kets, const Sum* tile, int item, int flip) const {
        Products products{};
        for (int k = 0; k < placesPerItem; k++) {
            const Sum product = conjugate(tile[(item + k * numItems()) ^ flip]) * kets[k];
            products[k] = isRealPart ? product.re : product.im;
        }
        return products;
    }

    /// Each item starts at its own column, so that neighbours read different banks.
    [[nodiscard]] QUEST_HOST_DEVICE Real sumOfRow(const Real* table, int item) const {
        const Real* const row = table + item % termsPerBatch * numItems();
        Real sum = 0;
        for (int k = 0; k < termsPerBatch; k++) sum += row[item ^ k];
        return sum;
    }
};

/// The overlaps in a store that is smaller than a tile. An item is a term.
template <typename T>
struct SmallOverlaps {
    static constexpr KernelInfo info = PauliOverlaps<T>::info;
    const Amplitude<T>* bra;
    const Amplitude<T>* ket;
    const SignedTerm* terms;
    Index numAmps;
    Real* overlaps;

    [[nodiscard]] Work cost() const { return repeated(reads<Amplitude<T>>(2) + flops(12), numAmps) + writes<Real>(); }

    QUEST_HOST_DEVICE void operator()(Index number) const {
        const SignedTerm term = terms[number];
        Real sum = 0;
        for (Index j = 0; j < numAmps; j++)
            sum += (conjugate(convert<Real>(bra[j ^ term.x])) * term.inColumn(j) * convert<Real>(ket[j])).im;
        overlaps[number] = sum;
    }
};

/// Runs one pass, and returns the sum for each of its terms.
template <typename Executor, typename T>
std::vector<Real> sumOverlapPass(Executor& executor, PauliOverlaps<T>& body) {
    const Index numBatches = (body.pass.numTerms + termsPerBatch - 1) / termsPerBatch;
    const Index sumsPerBatch = body.numChains * body.sumsPerChain;
    const Index numSums = numBatches * sumsPerBatch;
    const Domain domain = Domain::of(bitsToNumber(numSums));
    const Reduction reduction(Executor::device, domain, (domain.varying & ~(sumsPerBatch - 1)) | lowBits(batchBits));
    const auto [sums, partials] = scratchArrays<Sum, Real>(executor, numSums / 2, reduction.numPartials);
    executor.forEach(numSums / 2, Fill<Real>{sums, 0, 0, 0});
    body.sums = reinterpret_cast<Real*>(sums);
    executor.forEachTile(body.numChains, body);
    const PaddedPartials padded{body.sums, static_cast<Mask>(numSums)};
    std::vector<Real> totals(body.pass.numTerms);
    fetch(executor, totals.data(), reduce(executor, reduction, padded, partials), body.pass.numTerms);
    return totals;
}

template <typename Executor, typename T>
std::vector<Real> overlapPauliTerms(Executor& executor, const Amplitude<T>* bra, const Amplitude<T>* ket, int numBits,
                                    int numTileBits, const std::vector<PauliTerm>& terms,
                                    bool isInterruptible = false) {
    std::vector<Real> overlaps(terms.size());
    if (terms.empty()) return overlaps;
    if (numBits < minOverlapTileBits) {
        const auto count = static_cast<Index>(terms.size());
        std::vector<SignedTerm> list(count);
        std::transform(terms.begin(), terms.end(), list.begin(), signedTerm);
        const auto [sums] = scratchArrays<Real>(executor, count);
        executor.forEach(count, SmallOverlaps<T>{bra, ket, executor.upload(list), powerOfTwo(numBits), sums});
        fetch(executor, overlaps.data(), sums, count);
        return overlaps;
    }
    constexpr bool isGpu = Executor::device == Device::gpu;
    numTileBits = std::max(numTileBits, int{minOverlapTileBits});
    const Index numTiles = powerOfTwo(numBits - numTileBits);
    const Index numChains = std::min(numTiles, powerOfTwo(isGpu ? 12 : 9));
    const int sumsPerChain = 1 << (isGpu ? numTileBits - placeBitsPerItem : batchBits);
    const OverlapPlan plan = planOverlaps(terms, numTileBits);
    auto result = plan.results.begin();
    InterruptPoll poll(executor, isInterruptible);
    for (const OverlapPass& pass : plan.passes) {
        poll.beforeLaunching(pass.numTerms << numBits);
        PauliOverlaps<T> body{bra, ket, pass, numTileBits, numTiles, numChains, sumsPerChain};
        std::copy_n(plan.terms.begin() + pass.firstTerm, pass.numTerms, body.terms.begin());
        for (const Real sum : sumOverlapPass(executor, body)) {
            overlaps[result->number] = result->factor * sum;
            ++result;
        }
    }
    return overlaps;
}

}  // namespace quest::kernels
