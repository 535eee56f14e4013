/** @file
 * The kernels without vectors: single gates on tiny stores, and programs for the tiles and real types that vectors
 * cannot serve.
 */
#include "cpu/simd/targets.hpp"

#include <array>
#include <utility>

#include "core/operations/matrix.hpp"
#include "cpu/host/elements.hpp"
#include "cpu/kernel_set.hpp"
#include "cpu/simd/portable_lanes.hpp"
#include "cpu/tile/tile_kernels-inl.hpp"

namespace quest::cpu {

namespace {

template <typename T>
class ScalarGate {
public:
    ScalarGate(Amplitude<T>* amps, int numBits, const Operation& operation, Share share)
        : amps_(amps), numBits_(numBits), operation_(operation), share_(share) {}

    void apply() const {
        switch (operation_.kind) {
            case Operation::Kind::dense:
                applyDense();
                break;
            case Operation::Kind::diagonal:
                applyDiagonal();
                break;
            case Operation::Kind::pauli:
                applyPauli();
                break;
            case Operation::Kind::swap:
                exchange(operation_.targets.mask(), bit(operation_.targets[0]), bit(operation_.targets[1]));
                break;
        }
    }

private:
    /// Visits this share of the indices that the controls admit and in which the `zeros` are 0.
    template <typename Body>
    void forEachIndex(Mask zeros, const Body& body) const {
        const Mask fixed = zeros | operation_.controls.mask;
        const Mask values = operation_.controls.values;
        Mask index = 0;
        Mask end = bit(numBits_);
        if (share_.count > 1) {
            const Index count = powerOfTwo(numBits_ - countBits(fixed));
            index = insertZeros(share_.begin(count), fixed);
            end = insertZeros(share_.end(count), fixed);
        }
        for (; index != end; index = ((index | fixed) + 1) & ~fixed) body(index | values);
    }

    void exchange(Mask zeros, Mask first, Mask second) const {
        forEachIndex(zeros, [&](Mask index) { std::swap(amps_[index ^ first], amps_[index ^ second]); });
    }

    static Amplitude<T> scaled(Amplitude<T> factor, Amplitude<T> amp) {
        return factor.im == 0 ? factor.re * amp : factor * amp;
    }

    void applyDense() const {
        if (isFlip(operation_)) return exchange(operation_.nonDiagonalQubits(), 0, operation_.nonDiagonalQubits());
        static constexpr std::array kernels{&ScalarGate::multiply<1>, &ScalarGate::multiply<2>,
                                            &ScalarGate::multiply<4>, &ScalarGate::multiply<8>,
                                            &ScalarGate::multiply<16>};
        (this->*kernels.at(operation_.targets.size()))();
    }

    template <std::size_t size>
    void multiply() const {
        std::array<Mask, size> offsets;
        std::array<Amplitude<T>, size * size> matrix;
        for (std::size_t k = 0; k < size; k++) offsets[k] = operation_.targets.spread(k);
        for (std::size_t k = 0; k < size * size; k++) matrix[k] = toAmplitude<T>(operation_.elements[k]);
        forEachIndex(offsets.back(), [&](Mask index) {
            std::array<Amplitude<T>, size> old;
            for (std::size_t k = 0; k < size; k++) old[k] = amps_[index | offsets[k]];
            for (std::size_t row = 0; row < size; row++) {
                Amplitude<T> sum = matrix[row * size] * old[0];
                for (std::size_t k = 1; k < size; k++) sum = multiplyAdd(matrix[row * size + k], old[k], sum);
                amps_[index | offsets[row]] = sum;
            }
        });
    }

    void applyDiagonal() const {
        forEachIndex(0, [&](Mask index) {
            amps_[index] = scaled(toAmplitude<T>(operation_.elements[operation_.targets.gather(index)]), amps_[index]);
        });
    }

    void applyPauli() const {
        const Mask x = operation_.string.x;
        const Mask z = operation_.string.z;
        const Complex identityWeight = operation_.elements[0];
        const Complex stringWeight = operation_.elements[1];
        if (x == 0) {
            const std::array factors{toAmplitude<T>(identityWeight + stringWeight),
                                     toAmplitude<T>(identityWeight - stringWeight)};
            forEachIndex(0, [&](Mask index) { amps_[index] = scaled(factors[hasOddParity(index & z)], amps_[index]); });
            return;
        }
        const Mask pivot = bit(highestBit(x));
        if (isXString(operation_)) {
            exchange(pivot, 0, x);
            return;
        }
        const Amplitude<T> stay = toAmplitude<T>(identityWeight);
        const Amplitude<T> cross = toAmplitude<T>(stringWeight) * toAmplitude<T>(operation_.string.phase());
        const std::array crossFrom{cross, -cross};
        const bool signsDiffer = hasOddParity(x & z);
        forEachIndex(pivot, [&](Mask index) {
            const bool isOdd = hasOddParity(index & z);
            const Amplitude<T> first = amps_[index];
            const Amplitude<T> second = amps_[index ^ x];
            amps_[index] = multiplyAdd(crossFrom[isOdd != signsDiffer], second, stay * first);
            amps_[index ^ x] = multiplyAdd(crossFrom[isOdd], first, stay * second);
        });
    }

    Amplitude<T>* amps_;
    int numBits_;
    const Operation& operation_;
    Share share_;
};

}  // namespace

template <typename T>
void applyScalar(Amplitude<T>* amps, int numBits, const Operation& operation, Share share) {
    ScalarGate<T>(amps, numBits, operation, share).apply();
}

template <typename T>
TileKernels<T> scalarTileKernels() {
    return HWY_NAMESPACE::TileRunner<PortableLanes<T, 1>>::kernels();
}

template void applyScalar(Amplitude<float>*, int, const Operation&, Share);
template void applyScalar(Amplitude<double>*, int, const Operation&, Share);
template TileKernels<float> scalarTileKernels();
template TileKernels<double> scalarTileKernels();
#if QUEST_FLOAT_PRECISION == 4
template void applyScalar(Amplitude<long double>*, int, const Operation&, Share);
template TileKernels<long double> scalarTileKernels();
#endif

}  // namespace quest::cpu
