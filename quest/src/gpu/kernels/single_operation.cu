/** @file
 * The kernels for one operation on its own. A thread loads the few amplitudes that mix, updates them and stores them.
 */
#include "core/backend/store.hpp"
#include "gpu/kernels/kernels.hpp"

namespace quest::gpu {

namespace {

/// The sets of `Size` amplitudes that an operation mixes with each other.
template <int Size>
struct Sets {
    Index count;
    Controls fixed;      ///< The control and target bits, with their values in a set's first index.
    Mask offsets[Size];  ///< From that index to each member, by XOR.
};

template <typename T, int Size>
struct DenseUpdate {
    static constexpr KernelInfo info{"quest::denseMatrix"};
    Amplitude<T> matrix[Size * Size];

    __device__ Amplitude<T> operator()(const Amplitude<T> (&old)[Size], int row, Mask /*index*/) const {
        Amplitude<T> sum = matrix[row * Size] * old[0];
        QUEST_UNROLL
        for (int column = 1; column < Size; column++) sum = multiplyAdd(matrix[row * Size + column], old[column], sum);
        return sum;
    }
};

template <typename T>
struct DiagonalUpdate {
    static constexpr KernelInfo info{"quest::diagonalMatrix"};
    Amplitude<T> diagonal[1 << maxOperationTargets];
    Selector targets;

    __device__ Amplitude<T> operator()(const Amplitude<T> (&old)[1], int /*row*/, Mask index) const {
        return diagonal[targets(index)] * old[0];
    }
};

/// A string with no X or Y has sets of one, in which an amplitude is its own partner.
template <typename T, int Size>
struct PauliUpdate {
    static constexpr KernelInfo info{"quest::pauliString"};
    Amplitude<T> own, partner;
    PauliMasks string;

    __device__ Amplitude<T> operator()(const Amplitude<T> (&old)[Size], int row, Mask index) const {
        const Amplitude<T> weight = hasOddParity((index ^ string.x) & string.z) ? -partner : partner;
        return multiplyAdd(own, old[row], weight * old[Size - 1 - row]);
    }
};

template <typename T>
struct SwapUpdate {
    static constexpr KernelInfo info{"quest::swapQubits"};

    __device__ Amplitude<T> operator()(const Amplitude<T> (&old)[2], int row, Mask /*index*/) const {
        return old[1 - row];
    }
};

/// A thread loads this many sets before it stores any, so that enough bytes are in flight to fill the memory bus.
template <int Size>
constexpr int setsPerThread = Size < 4 ? 4 / Size : 1;

template <typename T, typename C, int Size, typename Update>
__global__ __launch_bounds__(maxBlockSize) void updateSets(Amplitude<T>* amps, const __grid_constant__ Sets<Size> sets,
                                                           const __grid_constant__ Update update) {
    constexpr int batch = setsPerThread<Size>;
    const Index perBlock = Index{blockDim.x} * batch;
    for (Index start = blockIdx.x * perBlock + threadIdx.x; start < sets.count; start += gridDim.x * perBlock) {
        Mask first[batch];
        Amplitude<T> loaded[batch][Size];
        QUEST_UNROLL
        for (int k = 0; k < batch; k++) {
            if (start + k * blockDim.x >= sets.count) break;
            first[k] = insertZeros(start + k * blockDim.x, sets.fixed.mask) | sets.fixed.values;
            QUEST_UNROLL
            for (int row = 0; row < Size; row++) loaded[k][row] = amps[first[k] ^ sets.offsets[row]];
        }
        QUEST_UNROLL
        for (int k = 0; k < batch; k++) {
            if (start + k * blockDim.x >= sets.count) break;
            Amplitude<C> old[Size];
            QUEST_UNROLL
            for (int row = 0; row < Size; row++) old[row] = convertTo<C>(loaded[k][row]);
            QUEST_UNROLL
            for (int row = 0; row < Size; row++) {
                const Mask index = first[k] ^ sets.offsets[row];
                amps[index] = convertTo<T>(update(old, row, index));
            }
        }
    }
}

template <typename T, typename C>
class Launcher {
public:
    Launcher(Stream& stream, Amplitude<T>* amps, const StoreSpec& store, const Operation& operation)
        : stream_(stream), amps_(amps), store_(store), operation_(operation) {}

    template <int Size>
    void dense() const {
        DenseUpdate<C, Size> update{};
        copyElements(update.matrix);
        Sets<Size> sets = setsApartFrom<Size>(operation_.nonDiagonalQubits());
        for (int row = 0; row < Size; row++) sets.offsets[row] = operation_.targets.spread(row);
        launch(sets, update);
    }

    void diagonal() const {
        DiagonalUpdate<C> update{};
        copyElements(update.diagonal);
        update.targets = Selector::of(operation_.targets);
        launch(setsApartFrom<1>(0), update);
    }

    template <int Size>
    void pauli() const {
        const PauliMasks string = operation_.string;
        Sets<Size> sets = setsApartFrom<Size>(Size == 1 ? 0 : bit(highestBit(string.x)));
        sets.offsets[Size - 1] = string.x;
        launch(sets, PauliUpdate<C, Size>{toAmplitude<C>(operation_.elements[0]),
                                          toAmplitude<C>(operation_.elements[1] * string.phase()), string});
    }

    void swap() const {
        Sets<2> sets = setsApartFrom<2>(operation_.nonDiagonalQubits());
        for (int row = 0; row < 2; row++) sets.offsets[row] = bit(operation_.targets[row]);
        launch(sets, SwapUpdate<C>{});
    }

private:
    void copyElements(Amplitude<C>* destination) const {
        for (const Complex& element : operation_.elements) *destination++ = toAmplitude<C>(element);
    }

    template <int Size>
    [[nodiscard]] Sets<Size> setsApartFrom(Mask zeroBits) const {
        const Controls fixed{operation_.controls.mask | zeroBits, operation_.controls.values};
        return {powerOfTwo(store_.numBits - countBits(fixed.mask)), fixed, {}};
    }

    template <int Size, typename Update>
    void launch(const Sets<Size>& sets, const Update& update) const {
        Work work = workOf(operation_, store_);
        if (std::is_same_v<C, double>) work.arithmetic = Arithmetic::fp64;
        stream_.launch(Update::info, work, updateSets<T, C, Size, Update>,
                       gridOfThreads(sets.count / setsPerThread<Size>), amps_, sets, update);
    }

    Stream& stream_;
    Amplitude<T>* amps_;
    const StoreSpec& store_;
    const Operation& operation_;
};

}  // namespace

template <typename T, typename C>
void launchSingleOperation(Stream& stream, Amplitude<T>* amps, const StoreSpec& store, const Operation& operation) {
    const Launcher<T, C> launcher(stream, amps, store, operation);
    switch (operation.kind) {
        case Operation::Kind::dense:
            if (operation.targets.size() == 1) return launcher.template dense<2>();
            if (operation.targets.size() == 2) return launcher.template dense<4>();
            return launcher.template dense<1 << maxSingleOperationTargets>();
        case Operation::Kind::diagonal:
            return launcher.diagonal();
        case Operation::Kind::pauli:
            return operation.string.x == 0 ? launcher.template pauli<1>() : launcher.template pauli<2>();
        case Operation::Kind::swap:
            return launcher.swap();
    }
}

template void launchSingleOperation<float, float>(Stream&, Amplitude<float>*, const StoreSpec&, const Operation&);
template void launchSingleOperation<float, double>(Stream&, Amplitude<float>*, const StoreSpec&, const Operation&);
template void launchSingleOperation<double, double>(Stream&, Amplitude<double>*, const StoreSpec&, const Operation&);

}  // namespace quest::gpu
