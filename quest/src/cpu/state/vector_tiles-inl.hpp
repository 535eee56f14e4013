/** @file
 * The functions of vector_tiles.hpp, over any kind of Lanes. Highway includes this once for each target.
 */
#if defined(QUEST_CPU_VECTOR_TILES) == defined(HWY_TARGET_TOGGLE)
#ifdef QUEST_CPU_VECTOR_TILES
#undef QUEST_CPU_VECTOR_TILES
#else
#define QUEST_CPU_VECTOR_TILES
#endif

#include <hwy/highway.h>

#include "cpu/state/vector_tiles.hpp"

HWY_BEFORE_NAMESPACE();
namespace quest::cpu::HWY_NAMESPACE {

/// -1 if `bits` has odd parity, or else 1.
HWY_INLINE double signOf(Mask bits) {
    static constexpr std::array<double, 2> signs{1, -1};
    return signs[hasOddParity(bits) ? 1 : 0];
}

/// A tile is kept as an array of real parts and one of imaginary parts, and a vector holds neighbouring items.
template <typename Lanes, typename T>
class PauliTilesOnVectors {
    using Body = kernels::PauliTiles<T>;
    using Vector = typename Lanes::Vector;
    using Product = kernels::PairProduct;

public:
    /// A chain here takes consecutive tiles, which share pages. The shared body deals them in turn.
    static void run(const Body& body, Index chain, void* memory) {
        const PauliTilesOnVectors tile(body, static_cast<double*>(memory));
        const Index tilesPerChain = body.numTiles / body.numChains;
        Amplitude<double> sum{};
        for (Index number = chain * tilesPerChain; number < (chain + 1) * tilesPerChain; number++) {
            tile.load(number);
            sum = sum + tile.evaluate(number);
        }
        kernels::Sum& total = body.sums[chain * body.numItems()];
        total = total + kernels::convert<Real>(sum);
    }

private:
    PauliTilesOnVectors(const Body& body, double* memory)
        : body_(body), size_(1 << body.numTileBits), re_(memory), im_(re_ + size_), products_(im_ + size_) {}

    void load(Index number) const {
        splitTile(body_.amps, body_.pass, insertZeros(number, body_.pass.pivots), size_, re_, im_);
    }

    /// A tile's cache lines are scattered, so the next tile's are prefetched a few at a time between the terms.
    [[nodiscard]] Amplitude<double> evaluate(Index number) const {
        const Mask nextStart = insertZeros((number + 1) & (body_.numTiles - 1), body_.pass.pivots);
        const Index placesPerTerm = size_ / body_.pass.numTerms + 1;
        constexpr int placesPerRequest = 64 / sizeof(Amplitude<T>);
        int requested = 0;
        Amplitude<double> sum{};
        for (Index k = 0; k < body_.pass.numTerms; k++) {
            for (; requested < size_ && requested < (k + 1) * placesPerTerm; requested += placesPerRequest)
                __builtin_prefetch(body_.amps + (nextStart ^ body_.pass.offsetOf(requested)), 0, 2);
            const kernels::TileTerm& term = body_.terms[body_.pass.firstTerm + k];
            if (term.startsGroup) multiplyPairs(term);
            sum = sum + signedSum(number, term.signs) * kernels::convert<double>(term.weight);
        }
        return sum;
    }

    void multiplyPairs(const kernels::TileTerm& term) const {
        if (term.product == Product::real) return multiplyPairsAs<Product::real>(term);
        if (term.product == Product::imaginary) return multiplyPairsAs<Product::imaginary>(term);
        if (term.product == Product::sum) return multiplyPairsAs<Product::sum>(term);
        multiplyPairsAs<Product::difference>(term);
    }

    template <Product product>
    void multiplyPairsAs(const kernels::TileTerm& term) const {
        const int fromPivot = -(1 << term.pivot);
        const int flip = term.flip;
        if (flip < Lanes::count) {
            for (int pair = 0; pair < size_ / 2; pair++) {
                const int a = pair + (pair & fromPivot);
                products_[pair] = Body::template productOf<product>({re_[a], im_[a]}, {re_[a ^ flip], im_[a ^ flip]});
            }
            return;
        }
        // The members are copied to locals, since the compiler must assume that a vector store changes them.
        const auto [re, im, products, numPairs] = std::tuple(re_, im_, products_, size_ / 2);
        const auto shuffle = Lanes::shuffleToggling(flip & (Lanes::count - 1));
        for (int pair = 0; pair < numPairs; pair += Lanes::count) {
            const int a = pair + (pair & fromPivot);
            const int b = a ^ (flip & -Lanes::count);
            Lanes::store(productOf<product>(Lanes::load(re + a), Lanes::load(im + a),
                                            Lanes::shuffled(Lanes::load(re + b), shuffle),
                                            Lanes::shuffled(Lanes::load(im + b), shuffle)),
                         products + pair);
        }
    }

    template <Product product>
    static HWY_INLINE Vector productOf(Vector aRe, Vector aIm, Vector bRe, Vector bIm) {
        if (product == Product::real) return Lanes::addProduct(Lanes::multiply(aRe, bRe), aIm, bIm);
        if (product == Product::imaginary) return Lanes::subtractProduct(Lanes::multiply(aIm, bRe), aRe, bIm);
        const Vector first = Lanes::addProduct(Lanes::multiply(aRe, aRe), aIm, aIm);
        const Vector second = Lanes::addProduct(Lanes::multiply(bRe, bRe), bIm, bIm);
        return Lanes::addProduct(first, second, Lanes::broadcast(product == Product::sum ? 1 : -1));
    }

    [[nodiscard]] double signedSum(Index number, Mask signs) const {
        const int numItems = body_.numItems();
        const Mask itemSigns = signs >> kernels::pairBitsPerItem;
        const Vector s0 = Lanes::broadcast(signOf(signs & 1));
        const Vector s1 = Lanes::broadcast(signOf(signs & 2));
        const Vector s2 = Lanes::broadcast(signOf(signs & 4));
        Vector sums = Lanes::broadcast(0);
        for (int item = 0; item < numItems; item += Lanes::count) {
            const double* p = products_ + item;
            const Vector all =
                Lanes::addProduct(sumOfFour(p, numItems, s0, s1), s2, sumOfFour(p + 4 * numItems, numItems, s0, s1));
            sums = Lanes::addProduct(sums, all, Lanes::broadcast(signOf(item & itemSigns)));
        }
        alignas(64) std::array<double, Lanes::count> lanes{};
        Lanes::store(sums, lanes.data());
        double total = 0;
        for (int k = 0; k < Lanes::count; k++) total += signOf(k & itemSigns) * lanes[k];
        return signOf((number * numItems) & itemSigns) * total;
    }

    static HWY_INLINE Vector sumOfFour(const double* p, int stride, Vector s0, Vector s1) {
        return Lanes::addProduct(Lanes::addProduct(Lanes::load(p), s0, Lanes::load(p + stride)), s1,
                                 Lanes::addProduct(Lanes::load(p + 2 * stride), s0, Lanes::load(p + 3 * stride)));
    }

    const Body& body_;
    int size_;
    double* re_;
    double* im_;
    double* products_;
};

/// Tiles are kept as arrays of real and of imaginary parts, and a vector holds neighbouring items. Each term has a
/// vector of sums, which takes the signs of its lanes only at the end.
template <typename Lanes, typename T>
class PauliOverlapsOnVectors {
    using Body = kernels::PauliOverlaps<T>;
    using Vector = typename Lanes::Vector;
    using Eight = std::array<Vector, kernels::placesPerItem>;

public:
    /// A chain here takes consecutive tiles, which share pages. The shared body deals them in turn.
    static void run(const Body& body, Index chain, void* memory) {
        PauliOverlapsOnVectors tiles(body, static_cast<double*>(memory));
        const Index tilesPerChain = body.numTiles / body.numChains;
        for (Index number = chain * tilesPerChain; number < (chain + 1) * tilesPerChain; number++) tiles.visit(number);
        for (int term = 0; term < body.numTerms(); term++)
            for (int k = 0; k < Lanes::count; k++)
                body.sumsOf(chain, term)[term % kernels::termsPerBatch] +=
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

    void visit(Index number) {
        const Mask start = insertZeros(number, body_.pass.pivots);
        const Mask nextStart = insertZeros((number + 1) & (body_.numTiles - 1), body_.pass.pivots);
        splitTile(body_.bra, body_.pass, start, size_, bra_, bra_ + size_);
        splitTile(body_.ket, body_.pass, start, size_, ket_, ket_ + size_);
        for (int item = 0; item < body_.numItems(); item += Lanes::count) {
            prefetch(nextStart, item * kernels::placesPerItem);
            addTerms(item, static_cast<Mask>(number * body_.numItems() + item) << kernels::placeBitsPerItem);
        }
    }

    /// A tile's cache lines are scattered, so the next tile's are prefetched a few at a time.
    HWY_INLINE void prefetch(Mask start, int first) const {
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

/// A vector holds neighbouring rows of one column of the matrix, as they lie. Their products with an amplitude's real
/// and imaginary parts are summed apart, and joined at the end.
template <typename Lanes>
class MultiplyTilesOnVectors {
    using T = typename Lanes::Scalar;
    using Body = kernels::MultiplyTiles<T>;
    using Vector = typename Lanes::Vector;

public:
    static void run(const Body& body, Index number, void* memory) {
        auto* const tile = static_cast<Amplitude<T>*>(memory);
        Amplitude<T>* const start = body.startOf(number);
        body.load(start, LoneThread{}, tile);
        for (int row = 0; row < 1 << body.numTargets; row += 2 * rowsPerVector)
            for (int column = 0; column < 1 << body.numColumnBits; column += 2)
                multiply(body, tile, row, column, start);
    }

private:
    static constexpr int rowsPerVector = Lanes::count / 2;

    struct Sums {
        Vector byReal, byImaginary;
    };

    static HWY_INLINE void accumulate(Sums& sums, Vector elements, const Amplitude<T>& amp) {
        sums.byReal = Lanes::addProduct(sums.byReal, elements, Lanes::broadcast(amp.re));
        sums.byImaginary = Lanes::addProduct(sums.byImaginary, elements, Lanes::broadcast(amp.im));
    }

    static HWY_INLINE void store(const Body& body, const Sums& sums, int row, int column, Amplitude<T>* start) {
        alignas(64) std::array<T, Lanes::count> byReal{};
        alignas(64) std::array<T, Lanes::count> byImaginary{};
        Lanes::store(sums.byReal, byReal.data());
        Lanes::store(sums.byImaginary, byImaginary.data());
        for (int r = 0; r < rowsPerVector; r++)
            start[body.offsetOf(row + r, column)] = {byReal[2 * r] - byImaginary[2 * r + 1],
                                                     byReal[2 * r + 1] + byImaginary[2 * r]};
    }

    /// Computes two vectors of rows, in two columns.
    static HWY_INLINE void multiply(const Body& body, const Amplitude<T>* tile, int row, int column,
                                    Amplitude<T>* start) {
        const int numRows = 1 << body.numTargets;
        const int pitch = kernels::rowPitch(body.numColumnBits);
        Sums upperLeft{Lanes::broadcast(0), Lanes::broadcast(0)};
        Sums upperRight = upperLeft;
        Sums lowerLeft = upperLeft;
        Sums lowerRight = upperLeft;
        const Amplitude<T>* elements = body.arranged + row;
        const Amplitude<T>* inputs = tile + column;
        for (int k = 0; k < numRows; k++, elements += numRows, inputs += pitch) {
            const Vector upper = Lanes::load(&elements[0].re);
            const Vector lower = Lanes::load(&elements[rowsPerVector].re);
            accumulate(upperLeft, upper, inputs[0]);
            accumulate(lowerLeft, lower, inputs[0]);
            accumulate(upperRight, upper, inputs[1]);
            accumulate(lowerRight, lower, inputs[1]);
        }
        store(body, upperLeft, row, column, start);
        store(body, lowerLeft, row + rowsPerVector, column, start);
        store(body, upperRight, row, column + 1, start);
        store(body, lowerRight, row + rowsPerVector, column + 1, start);
    }
};

}  // namespace quest::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
