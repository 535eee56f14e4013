/** @file
 * A pass of butterflies on one tile, over any kind of Lanes. Highway includes this once for each target.
 */
#if defined(QUEST_CPU_VECTOR_BUTTERFLIES) == defined(HWY_TARGET_TOGGLE)
#ifdef QUEST_CPU_VECTOR_BUTTERFLIES
#undef QUEST_CPU_VECTOR_BUTTERFLIES
#else
#define QUEST_CPU_VECTOR_BUTTERFLIES
#endif

#include <hwy/highway.h>

#include <numeric>

#include "cpu/simd/visit-inl.hpp"
#include "cpu/state/vector_tiles.hpp"

HWY_BEFORE_NAMESPACE();
namespace quest::cpu::HWY_NAMESPACE {

/// A tile is kept as an array of real parts and one of imaginary parts, and a vector holds neighbouring places.
template <typename Lanes, typename T>
class ButterfliesOnVectors {
    using Body = kernels::ButterflyTiles<T>;
    using Butterfly = kernels::Butterfly;
    using Form = Butterfly::Form;
    using Vector = typename Lanes::Vector;
    static constexpr int width = Lanes::count;
    static constexpr int lineSize = 1 << kernels::pauliLowBits;

public:
    static void run(const Body& body, Index number, void* memory) {
        const Tile tile(body, body.amps, number, number + 1, static_cast<double*>(memory));
        for (Index k = 0; k < body.pass.numTerms; k++) {
            tile.prefetch(k);
            applyAny(tile, body.butterflies[k]);
        }
        join(tile.re, tile.im, tile);
    }

    static void runPair(const kernels::ButterflyPairs<T>& pair, Index chain, void* memory) {
        const Body& body = pair.ket;
        for (Index number = chain; number < body.numTiles; number += pair.numChains) {
            const Index next = number + pair.numChains < body.numTiles ? number + pair.numChains : chain + 1;
            const Tile ket(body, body.amps, number, next, static_cast<double*>(memory));
            const Tile bra(body, pair.bra, number, next, ket.im + ket.stride());
            for (int k = 0, numOverlaps = 0; k < body.pass.numTerms; k++) {
                const Butterfly& butterfly = body.butterflies[k];
                const bool isOverlap = butterfly.form == Form::overlap;
                if (isOverlap) *pair.sumsOf(chain, numOverlaps++) += overlap(bra, butterfly, ket);
                for (const Tile* const tile : {&ket, &bra}) {
                    tile->prefetch(k);
                    if (!isOverlap) applyAny(*tile, butterfly);
                }
            }
            for (const Tile* const tile : {&ket, &bra}) join(tile->re, tile->im, *tile);
        }
    }

private:
    struct Tile {
        /// Loads the tile. `next` is the one that this thread is likely to take after it.
        Tile(const Body& owner, Amplitude<T>* state, Index own, Index next, double* memory)
            : body(owner),
              amps(state),
              number(own),
              start(insertZeros(own, body.pass.pivots)),
              nextStart(insertZeros(next & (body.numTiles - 1), body.pass.pivots)),
              re(memory),
              im(memory + stride()) {
            splitTile(amps, body.pass, start, 1 << body.numTileBits, re, im);
        }

        /// A gap keeps an amplitude's two parts out of one set of the cache.
        [[nodiscard]] int stride() const { return (1 << body.numTileBits) + (5 * lineSize); }

        /// A tile's cache lines are scattered, so the next tile's are requested a few at a time, before each step.
        void prefetch(Index step) const {
            constexpr int placesPerRequest = 64 / sizeof(Amplitude<T>);
            const Index count = (Index{1} << body.numTileBits) / placesPerRequest;
            for (Index k = step * count / body.pass.numTerms, end = (step + 1) * count / body.pass.numTerms; k < end;
                 k++)
                __builtin_prefetch(amps + (nextStart ^ body.pass.offsetOf(static_cast<int>(k) * placesPerRequest)), 0,
                                   2);
        }

        const Body& body;
        Amplitude<T>* amps;
        Index number;
        Mask start, nextStart;
        double* re;
        double* im;
    };

    /// The steps of a Gray code through a tile's vectors, and what each does to a key.
    struct Walk {
        /// It never flips the bit `fixed` of a place.
        Walk(const Butterfly& butterfly, int numTileBits, int fixed) {
            for (int move = width; move < 1 << numTileBits; move *= 2) {
                if (move == fixed) continue;
                moves[numMoves] = move;
                keyMoves[numMoves++] = butterfly.keyAt(move);
            }
        }

        std::array<int, kernels::PauliPass::maxBits + 1> moves{}, keyMoves{};
        int numMoves = 0;
    };

    struct Amp {
        Vector re, im;
    };

    /// For each key of a vector's first lane, the parts of its table's entry in every lane.
    template <Form form>
    struct LaneTables {
        static constexpr int numEntries = form == Form::general ? 2 : 1;
        alignas(64) std::array<double, (2 * numEntries * width) << Butterfly::maxKeyBits> parts;

        LaneTables(const Butterfly& butterfly, const kernels::Sum* table) {  // NOLINT(*-member-init): it is large.
            for (int lane = 0; lane < width; lane++) {
                const int laneKey = butterfly.keyAt(lane);
                for (int k = 0; k < numEntries << butterfly.numKeyBits; k++) {
                    const kernels::Sum entry = table[k ^ (laneKey * numEntries)];
                    parts[(2 * k * width) + lane] = static_cast<double>(entry.re);
                    parts[(((2 * k) + 1) * width) + lane] = static_cast<double>(entry.im);
                }
            }
        }

        [[nodiscard]] HWY_INLINE Amp at(int key, int entry) const {
            const double* const first = &parts[2 * width * ((key * numEntries) + entry)];
            return {Lanes::loadOnce(first), Lanes::loadOnce(first + width)};
        }
    };

    static HWY_INLINE void join(const double* __restrict re, const double* __restrict im, const Tile& tile) {
        for (int first = 0; first < 1 << tile.body.numTileBits; first += lineSize) {
            Amplitude<T>* const line = tile.amps + (tile.start ^ tile.body.pass.offsetOf(first));
            for (int k = 0; k < lineSize; k++) line[k] = {static_cast<T>(re[first + k]), static_cast<T>(im[first + k])};
        }
    }

    static HWY_INLINE Amp plusProduct(Amp sum, Amp a, Amp b) {
        return {Lanes::subtractProduct(Lanes::addProduct(sum.re, a.re, b.re), a.im, b.im),
                Lanes::addProduct(Lanes::addProduct(sum.im, a.re, b.im), a.im, b.re)};
    }

    template <Form form>
    static HWY_INLINE Amp combined(const LaneTables<form>& tables, int key, Amp own, Amp partner) {
        const Amp entry = tables.at(key, 0);
        const Amp scaled{Lanes::multiply(entry.re, own.re), Lanes::multiply(entry.re, own.im)};
        if constexpr (form == Form::real)
            return {Lanes::addProduct(scaled.re, entry.im, partner.re),
                    Lanes::addProduct(scaled.im, entry.im, partner.im)};
        const Amp turned = form == Form::imaginary ? partner : own;
        const Amp sum{Lanes::subtractProduct(scaled.re, entry.im, turned.im),
                      Lanes::addProduct(scaled.im, entry.im, turned.re)};
        if constexpr (form == Form::general) return plusProduct(sum, tables.at(key, 1), partner);
        return sum;
    }

    static void applyAny(const Tile& tile, const Butterfly& butterfly) {
        if (butterfly.form == Form::real) return applyAs<Form::real>(tile, butterfly);
        if (butterfly.form == Form::imaginary) return applyAs<Form::imaginary>(tile, butterfly);
        if (butterfly.form == Form::diagonal) return apply<Form::diagonal, false, false>(tile, butterfly);
        applyAs<Form::general>(tile, butterfly);
    }

    template <Form form>
    static void applyAs(const Tile& tile, const Butterfly& butterfly) {
        if (butterfly.flip < width) return apply<form, false, true>(tile, butterfly);
        if (butterfly.flip % width == 0) return apply<form, true, false>(tile, butterfly);
        apply<form, true, true>(tile, butterfly);
    }

    /// Visits the vectors, or the pairs of them, in the order of a Gray code, so that each key takes one XOR.
    template <Form form, bool pairsVectors, bool pairsLanes>
    static HWY_NOINLINE void apply(const Tile& tile, const Butterfly& butterfly) {
        const int numTileBits = tile.body.numTileBits;
        const LaneTables<form> tables(butterfly, tile.body.tables + butterfly.table);
        const int flip = butterfly.flip & -width;
        const int keyOfFlip = butterfly.keyAt(flip);
        const auto shuffle = Lanes::shuffleToggling(butterfly.flip % width);
        const auto aligned = [&](Amp amp) QUEST_KERNEL_BODY {
            return pairsLanes ? Amp{Lanes::shuffled(amp.re, shuffle), Lanes::shuffled(amp.im, shuffle)} : amp;
        };

        const Walk walk(butterfly, numTileBits, pairsVectors ? 1 << butterfly.pivot : 0);
        double* const re = tile.re;
        double* const im = tile.im;
        const auto put = [&](int place, Amp amp) QUEST_KERNEL_BODY {
            Lanes::store(amp.re, re + place);
            Lanes::store(amp.im, im + place);
        };
        int key = butterfly.keyAt(static_cast<Mask>(tile.number) << numTileBits);
        for (int count = 1, place = 0; count <= 1 << walk.numMoves; count++) {
            const Amp x{Lanes::loadOnce(re + place), Lanes::loadOnce(im + place)};
            if constexpr (pairsVectors) {
                const Amp y{Lanes::loadOnce(re + (place ^ flip)), Lanes::loadOnce(im + (place ^ flip))};
                put(place, combined(tables, key, x, aligned(y)));
                put(place ^ flip, combined(tables, key ^ keyOfFlip, y, aligned(x)));
            } else {
                put(place, combined(tables, key, x, aligned(x)));
            }
            place ^= walk.moves[lowestBit(count)];
            key ^= walk.keyMoves[lowestBit(count)];
        }
    }

    static HWY_NOINLINE double overlap(const Tile& bra, const Butterfly& butterfly, const Tile& ket) {
        const int numTileBits = ket.body.numTileBits;
        const LaneTables<Form::overlap> tables(butterfly, ket.body.tables + butterfly.table);
        const int flip = butterfly.flip & -width;
        const auto shuffle = Lanes::shuffleToggling(butterfly.flip % width);
        const Walk walk(butterfly, numTileBits, 0);
        Amp sums{Lanes::broadcast(0), Lanes::broadcast(0)};
        int key = butterfly.keyAt(static_cast<Mask>(ket.number) << numTileBits);
        for (int count = 1, place = 0; count <= 1 << walk.numMoves; count++) {
            const Amp partner{Lanes::shuffled(Lanes::load(ket.re + (place ^ flip)), shuffle),
                              Lanes::shuffled(Lanes::load(ket.im + (place ^ flip)), shuffle)};
            const Amp product = combined(tables, key, partner, partner);
            sums.im = Lanes::addProduct(sums.im, Lanes::load(bra.re + place), product.im);
            sums.re = Lanes::subtractProduct(sums.re, Lanes::load(bra.im + place), product.re);
            place ^= walk.moves[lowestBit(count)];
            key ^= walk.keyMoves[lowestBit(count)];
        }
        alignas(64) std::array<double, width> lanes{};
        Lanes::store(Lanes::add(sums.re, sums.im), lanes.data());
        return std::accumulate(lanes.begin(), lanes.end(), 0.0);
    }
};

}  // namespace quest::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
