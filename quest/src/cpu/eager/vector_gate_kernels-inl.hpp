/** @file
 * The kernels that carry out a VectorGate, over any kind of Lanes. Highway includes this once for each target.
 */
#if defined(QUEST_CPU_VECTOR_GATE_KERNELS) == defined(HWY_TARGET_TOGGLE)
#ifdef QUEST_CPU_VECTOR_GATE_KERNELS
#undef QUEST_CPU_VECTOR_GATE_KERNELS
#else
#define QUEST_CPU_VECTOR_GATE_KERNELS
#endif

#include <hwy/highway.h>

#include "cpu/eager/vector_gate.hpp"
#include "cpu/host/machine.hpp"
#include "cpu/simd/visit-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace quest::cpu::HWY_NAMESPACE {

template <typename Lanes>
class VectorGateKernels {
    using T = typename Lanes::Scalar;
    using Vector = typename Lanes::Vector;
    using Action = typename VectorGate<T>::Action;

public:
    static void run(Amplitude<T>* amps, const VectorGate<T>& gate, Share share) {
        const Index size = gate.walk.size();
        const Index grain = std::min<Index>(size, maxRepeats);
        dispatch<0, 0>(amps, gate, {grain * share.begin(size / grain), grain * share.end(size / grain)});
    }

private:
    static constexpr int maxRepeats = 4;

    struct Range {
        Index first, last;
    };

    /// Finds the kernel that was compiled for the gate's numbers of rows and shuffles.
    template <int numRowBits, int numShuffleBits>
    static HWY_INLINE void dispatch(Amplitude<T>* amps, const VectorGate<T>& gate, Range range) {
        constexpr int numRows = 1 << numRowBits;
        constexpr int numShuffles = 1 << numShuffleBits;
        if constexpr (numRowBits + numShuffleBits < maxOperationTargets) {
            if constexpr (numShuffleBits == 0)
                if (gate.numRowBits > numRowBits) return dispatch<numRowBits + 1, 0>(amps, gate, range);
            if constexpr (2 * numShuffles < Lanes::count)
                if (gate.numShuffleBits > numShuffleBits)
                    return dispatch<numRowBits, numShuffleBits + 1>(amps, gate, range);
        }
        if constexpr (numRows <= 2 && numShuffles <= 2)
            if (gate.action == Action::move) return move<numRows, numShuffles>(amps, gate, range);
        if constexpr (numRows * numShuffles <= 2)
            if (gate.action == Action::multiplyReal) return multiply<numRows, numShuffles, true>(amps, gate, range);
        multiply<numRows, numShuffles, false>(amps, gate, range);
    }

    static HWY_INLINE typename Lanes::Shuffle shuffleOf(const VectorGate<T>& gate, int number) {
        return Lanes::shuffleToggling(2 * static_cast<int>(gate.shuffles[number]));
    }

    /// The address ahead may be past the store's end, which a prefetch ignores.
    static HWY_INLINE Vector loadStreaming(const T* source) {
        constexpr int realsAhead = prefetchBytes / sizeof(T);
        __builtin_prefetch(source + realsAhead);
        return Lanes::loadOnce(source);
    }

    template <int numRows, int numShuffles>
    static HWY_NOINLINE void move(Amplitude<T>* amps, const VectorGate<T>& gate, Range range) {
        const Mask partner = gate.rows[numRows - 1];
        const auto shuffle = shuffleOf(gate, numShuffles - 1);
        const T* flags = gate.coefficients.data();
        const auto firstMoves = Lanes::whereNonZero(Lanes::load(flags));
        const auto secondMoves = Lanes::whereNonZero(Lanes::load(flags + (numRows - 1) * Lanes::count));
        visit<maxRepeats / numRows>(
            gate.walk, gate.origin, range.first, range.last, [&](Position at) QUEST_KERNEL_BODY {
                T* first = &amps[at.address].re;
                T* second = &amps[at.address ^ partner].re;
                const Vector a = loadStreaming(first);
                const Vector b = numRows == 1 ? a : loadStreaming(second);
                Lanes::store(Lanes::choose(firstMoves, numShuffles == 1 ? b : Lanes::shuffled(b, shuffle), a), first);
                if constexpr (numRows == 2)
                    Lanes::store(Lanes::choose(secondMoves, numShuffles == 1 ? a : Lanes::shuffled(a, shuffle), b),
                                 second);
            });
    }

    template <int numTerms, bool isReal>
    static HWY_INLINE Vector sumOfProducts(const T* coefficients, const Vector* terms) {
        Vector byReal = Lanes::multiply(Lanes::load(coefficients), terms[0]);
        Vector byImaginary = Lanes::multiply(Lanes::load(coefficients + Lanes::count), terms[0]);
#pragma GCC unroll 16
        for (int k = 1; k < numTerms; k++) {
            coefficients += 2 * Lanes::count;
            byReal = Lanes::addProduct(byReal, Lanes::load(coefficients), terms[k]);
            byImaginary = Lanes::addProduct(byImaginary, Lanes::load(coefficients + Lanes::count), terms[k]);
        }
        return isReal ? byReal : Lanes::add(byReal, Lanes::swapNeighbours(byImaginary));
    }

    template <int numRows, int numShuffles, bool isReal>
    static HWY_NOINLINE void multiply(Amplitude<T>* amps, const VectorGate<T>& gate, Range range) {
        constexpr int numTerms = numRows * numShuffles;
        std::array<Mask, numRows> rows{};
        std::array<typename Lanes::Shuffle, numShuffles> shuffles{};
        for (int row = 1; row < numRows; row++) rows[row] = gate.rows[row];
        for (int k = 1; k < numShuffles; k++) shuffles[k] = shuffleOf(gate, k);

        visit<numTerms <= 2 ? maxRepeats / numRows : 1>(
            gate.walk, gate.origin, range.first, range.last, [&](Position at) QUEST_KERNEL_BODY {
                Vector terms[numTerms];  // std::array's constructor would not be compiled for the target.
#pragma GCC unroll 16
                for (int k = 0; k < numTerms; k++) {
                    const int shuffle = k % numShuffles;
                    terms[k] = shuffle == 0 ? loadStreaming(&amps[at.address ^ rows[k / numShuffles]].re)
                                            : Lanes::shuffled(terms[k - shuffle], shuffles[shuffle]);
                }
                const T* coefficients = gate.coefficients.data() + at.selector;
#pragma GCC unroll 4
                for (int row = 0; row < numRows; row++, coefficients += 2 * numTerms * Lanes::count)
                    Lanes::store(sumOfProducts<numTerms, isReal>(coefficients, terms),
                                 &amps[at.address ^ rows[row]].re);
            });
    }
};

}  // namespace quest::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
