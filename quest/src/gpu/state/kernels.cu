/** @file
 * Runs the portable state kernels on a stream. core/backend/kernels/body.hpp says what an executor offers.
 */
#include <vector>

#include "core/backend/kernels/body.hpp"
#include "core/backend/kernels/pauli_overlaps.hpp"
#include "core/backend/kernels/portable_kernels.hpp"
#include "gpu/runtime/stream.hpp"
#include "gpu/state/kernels.hpp"

namespace quest::gpu {

namespace {

struct ThreadBlock {
    static __device__ int rank() { return static_cast<int>(threadIdx.x); }
    static __device__ int size() { return static_cast<int>(blockDim.x); }
    static __device__ void synchronise() { __syncthreads(); }
};

template <typename Body>
__global__ void __launch_bounds__(maxBlockSize) forEachItemKernel(Index count, const Body body) {
    const Index stride = Index{gridDim.x} * blockDim.x;
    for (Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += stride) body(i);
}

template <typename Body, int largestBlock = maxBlockSize>
__global__ void __launch_bounds__(largestBlock) forEachTileKernel(Index count, const Body body) {
    extern __shared__ kernels::Sum tileMemory[];
    for (Index i = blockIdx.x; i < count; i += gridDim.x) body(i, ThreadBlock{}, tileMemory);
}

/// A body that spills registers in the largest blocks has a high-register variant, for blocks up to this size.
template <typename Body>
inline constexpr int highRegisterBlockSizeOf = maxBlockSize;
template <typename T>
inline constexpr int highRegisterBlockSizeOf<kernels::PauliOverlaps<T>> = maxHighRegisterBlockSize;
template <typename T>
inline constexpr int highRegisterBlockSizeOf<kernels::ButterflyTiles<T>> = 2 * maxHighRegisterBlockSize;
template <typename T>
inline constexpr int highRegisterBlockSizeOf<kernels::ButterflyPairs<T>> = 2 * maxHighRegisterBlockSize;

class Executor {
public:
    static constexpr Device device = Device::gpu;

    explicit Executor(Stream& stream) : stream_(stream) {}

    template <typename Body>
    void forEach(Index count, const Body& body) {
        // Blocks that move one amplitude a thread finish faster than the GPU can start them.
        constexpr Index minCountToShare = powerOfTwo(22);
        constexpr Index itemsPerThread = 4;
        const Grid grid = gridOfThreads(count < minCountToShare ? count : count / itemsPerThread);
        stream_.launch(Body::info, kernels::workOfLoop(body.cost(), count), forEachItemKernel<Body>, grid, count, body);
    }

    template <typename Body>
    void forEachTile(Index count, const Body& body, Index numGates = 0) {
        const Grid grid = gridOfBlocks(count, body.tileBytes());
        stream_.launchEither(Body::info, kernels::workOfLoop(body.cost(), count, numGates),
                             forEachTileKernel<Body, highRegisterBlockSizeOf<Body>>, forEachTileKernel<Body>, grid,
                             count, body);
    }

    void* scratch(std::size_t bytes) { return stream_.scratch(bytes); }

    template <typename U>
    const U* upload(const std::vector<U>& values) {
        return static_cast<const U*>(stream_.upload(values.data(), values.size() * sizeof(U)));
    }

    void copy(void* destination, const void* source, std::size_t bytes) { stream_.copy(destination, source, bytes); }
    std::unique_ptr<PendingSum> startFetch(const void* sum, std::size_t bytes) {
        return startFetchOn(stream_, sum, bytes);
    }
    void wait(const char* reason) { stream_.wait(reason); }

    static std::size_t workspaceBytes(Index count) { return sortingWorkspaceBytes(count); }
    void scan(Index* values, Index count, kernels::Workspace workspace) { scanOn(stream_, values, count, workspace); }
    void sort(Index* values, Index count, kernels::Workspace workspace) { sortOn(stream_, values, count, workspace); }

private:
    Stream& stream_;
};

}  // namespace

std::unique_ptr<StateKernels> makeStateKernels(Store& store, Stream& stream) {
    return kernels::visitPrecision(store.spec().precision, [&](auto zero) -> std::unique_ptr<StateKernels> {
        return std::make_unique<kernels::PortableKernels<decltype(zero), Executor>>(store, Executor(stream));
    });
}

}  // namespace quest::gpu
