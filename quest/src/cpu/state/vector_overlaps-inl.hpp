/** @file
 * The body of core/backend/kernels/pauli_overlaps.hpp, over any kind of Lanes. Highway includes this once for each
 * target.
 */
#if defined(QUEST_CPU_VECTOR_OVERLAPS) == defined(HWY_TARGET_TOGGLE)
#ifdef QUEST_CPU_VECTOR_OVERLAPS
#undef QUEST_CPU_VECTOR_OVERLAPS
#else
#define QUEST_CPU_VECTOR_OVERLAPS
#endif

#include <hwy/highway.h>

#include "cpu/state/vector_tiles.hpp"

HWY_BEFORE_NAMESPACE();
namespace quest::cpu::HWY_NAMESPACE {

/// Tiles are kept as arrays of real and of imaginary parts, and a vector holds neighbouring items. Each term has a
/// vector of sums, which takes the signs of its lanes only at the end.
template <typename Lanes, typename T>
class PauliOverlapsOnVectors {
    using Body = kernels::PauliOverlaps<T>;
    using Vector = typename Lanes::Vector;
    using Eight = std::array<Vector, kernels::placesPerItem>;

public:
    /// Takes consecutive tiles, which share pages, where the body would deal them in turn.
    static void run(const Body& body, Index lane, void* memory) {
        PauliOverlapsOnVectors tiles(body, static_cast<double*>(memory));
        const Index tilesPerLane = body.numTiles / body.numLanes;
        for (Index number = lane * tilesPerLane; number < (lane + 1) * tilesPerLane; number++) tiles.visit(number);
        for (int term = 0; term < body.numTerms(); term++)
            for (int k = 0; k < Lanes::count; k++)
                body.sumsOf(lane, term)[term % kernels::termsPerBatch] +=
                    signOf((k << kernels::placeBitsPerItem) & body.terms[term].signs) *
                    tiles.sums_[term * Lanes::count + k];
    }

private:
    struct Parts {
        Eight re, im;
    };

    PauliOverlapsOnVectors(const Body& body, double* memory)
        : body_(body), size_(1 << body.numTileBits), bra_(memory), ket_(bra_ + 2 * size_) {
        for (int toggle = 0; toggle < Lanes::count; toggle++) shuffles_[toggle] = Lanes::shuffleToggling(toggle);
    }

    static HWY_INLINE double signOf(Mask bits) {
        static constexpr std::array<double, 2> signs{1, -1};
        return signs[hasOddParity(bits) ? 1 : 0];
    }

    void visit(Index number) {
        const Mask start = insertZeros(number, body_.pass.pivots);
        const Mask nextStart = insertZeros((number + 1) & (body_.numTiles - 1), body_.pass.pivots);
        splitTile(body_.bra, body_.pass, start, size_, bra_, bra_ + size_);
        splitTile(body_.ket, body_.pass, start, size_, ket_, ket_ + size_);
        for (int item = 0; item < body_.numItems(); item += Lanes::count) {
            request(nextStart, item * kernels::placesPerItem);
            addTerms(item, static_cast<Mask>(number * body_.numItems() + item) << kernels::placeBitsPerItem);
        }
    }

    /// A tile's lines are scattered, so the next tile's are requested a few at a time.
    HWY_INLINE void request(Mask start, int first) const {
        constexpr int placesPerRequest = 64 / sizeof(Amplitude<T>);
        for (int place = first; place < first + Lanes::count * kernels::placesPerItem; place += placesPerRequest) {
            const Mask index = start ^ body_.pass.offsetOf(place);
            __builtin_prefetch(body_.bra + index, 0, 2);
            __builtin_prefetch(body_.ket + index, 0, 2);
        }
    }

    HWY_INLINE void addTerms(int item, Mask position) {
        const kernels::OverlapTerm* const terms = body_.terms.data();
        const int numTerms = body_.numTerms();
        for (int next = 0; next < numTerms;) {
            const int flip = terms[next].flip;
            const Parts products = multiply(item, flip);
            for (; next < numTerms && terms[next].flip == flip; next++) {
                const Mask signs = terms[next].signs;
                const Vector sum =
                    terms[next].isRealPart ? signedSum(products.re, signs) : signedSum(products.im, signs);
                double* const total = &sums_[next * Lanes::count];
                Lanes::store(Lanes::addProduct(Lanes::load(total), sum, Lanes::broadcast(signOf(position & signs))),
                             total);
            }
        }
    }

    [[nodiscard]] HWY_INLINE Parts multiply(int item, int flip) const {
        const auto shuffle = shuffles_[flip & (Lanes::count - 1)];
        const int numItems = size_ / kernels::placesPerItem;
        Parts products;
#pragma GCC unroll 8
        for (int k = 0; k < kernels::placesPerItem; k++) {
            const int place = item + k * numItems;
            const int partner = place ^ (flip & -Lanes::count);
            const Vector ketRe = Lanes::load(ket_ + place);
            const Vector ketIm = Lanes::load(ket_ + size_ + place);
            const Vector braRe = Lanes::shuffled(Lanes::load(bra_ + partner), shuffle);
            const Vector braIm = Lanes::shuffled(Lanes::load(bra_ + size_ + partner), shuffle);
            products.re[k] = Lanes::addProduct(Lanes::multiply(ketRe, braRe), ketIm, braIm);
            products.im[k] = Lanes::subtractProduct(Lanes::multiply(ketIm, braRe), ketRe, braIm);
        }
        return products;
    }

    static HWY_INLINE Vector signedSum(const Eight& p, Mask signs) {
        const Vector s0 = Lanes::broadcast(signOf(signs & 1));
        const Vector s1 = Lanes::broadcast(signOf(signs & 2));
        const Vector lower =
            Lanes::addProduct(Lanes::addProduct(p[0], s0, p[1]), s1, Lanes::addProduct(p[2], s0, p[3]));
        const Vector upper =
            Lanes::addProduct(Lanes::addProduct(p[4], s0, p[5]), s1, Lanes::addProduct(p[6], s0, p[7]));
        return Lanes::addProduct(lower, Lanes::broadcast(signOf(signs & 4)), upper);
    }

    alignas(64) std::array<double, kernels::maxOverlapsPerPass * Lanes::count> sums_{};
    std::array<typename Lanes::Shuffle, Lanes::count> shuffles_;
    const Body& body_;
    int size_;
    double* bra_;
    double* ket_;
};

}  // namespace quest::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
