#include "cpu/store.hpp"

#include <cstring>
#include <functional>
#include <optional>

#include "core/backend/backends.hpp"
#include "core/backend/costs.hpp"
#include "core/backend/part_device.hpp"
#include "core/backend/store.hpp"
#include "core/base/errors.hpp"
#include "core/base/host_memory.hpp"
#include "core/runtime/events.hpp"
#include "cpu/kernel_set.hpp"
#include "cpu/state/executor.hpp"
#include "cpu/tile/tile_engine.hpp"

namespace quest::cpu {

constinit const DeviceCosts costs{
    .seconds = {.perUpdate = 4e-10, .perMemoryPass = 3e-9, .perOperation = 5e-7, .perWait = 1e-6},
    .startSeconds = 0,
    .searchBits = 17,
    .maxDirectBits = 10,
    .planningBits = 14,
    .minBitsToSkipZeros = [](int numTileBits) { return numTileBits + 2; },
    .minBitsForGradientCone = [](int numTileBits) { return numTileBits + 2; },
    .progressBits = 30,
    .pollBits = 28,
    .minTermsPerPoll = 128,
};

namespace {

/// By Operation::Kind.
constexpr std::array<KernelInfo, 4> gateKernels{
    {{"quest::denseGate"}, {"quest::diagonalGate"}, {"quest::pauliGate"}, {"quest::swapGate"}}};
constexpr KernelInfo tilePassKernel{"quest::tilePass"};
constexpr KernelInfo swapBitsKernel{"quest::swapBits"};

/// By number of targets: a gate that changes fewer than 2^this amplitudes does not repay a VectorGate's preparation.
constexpr std::array<int, maxOperationTargets + 1> minBitsForVectors{7, 7, 7, 7, 8};

/// Waking a thread takes as long as updating a few thousand amplitudes.
constexpr int bitsPerThread = 12;

/// On a store this small, applying a gate takes less time than compiling it into a program.
constexpr int maxBitsForDirectPass = 9;

template <typename T>
class HostStore final : public Store {
public:
    /// Allocates the amplitudes, unless `borrowed` holds them.
    HostStore(const StoreSpec& spec, const KernelSet<T>& kernels, void* borrowed = nullptr)
        : Store(spec),
          data_(borrowed != nullptr ? borrowed : allocate()),
          kernels_(kernels),
          tiles_(spec, amps(), kernels.tile) {}

    [[nodiscard]] void* data() const override { return data_; }
    [[nodiscard]] TileShape tileShape() const override { return chooseTileShape(spec(), maxThreads()); }

    void apply(const Operation& operation) override {
        const int numFreeBits = spec().numBits - countBits(operation.controls.mask);
        const int numShares = threadsFor(powerOfTwo(numFreeBits));
        launch({gateKernels[static_cast<int>(operation.kind)], Device::cpu, workOf(operation, spec()), numShares}, [&] {
            if (kernels_.applyGate != nullptr && numFreeBits >= minBitsForVectors[operation.targets.size()])
                return applyWithVectors(operation, numShares);
            forEachShare(numShares, [&](Share share) { applyScalar(amps(), spec().numBits, operation, share); });
        });
    }

    void run(const Pass& pass) override {
        if (spec().numBits <= maxBitsForDirectPass && pass.tile == lowBits(spec().numBits)) {
            for (const Operation& operation : pass.operations) apply(operation);
            if (!pass.destination.isIdentity()) runTiles(tilePassKernel, {pass.tile, {}, pass.destination}, {});
            return;
        }
        runTiles(tilePassKernel, pass, {});
    }

    void swapBits(const BitMap& pairs) override {
        Pass withinTiles{chooseTileForSwaps(pairs, spec(), tileShape()), {}, {}};
        BitMap betweenTiles;
        for (const int position : BitsOf(pairs.displaced()))
            (hasBit(withinTiles.tile, position) ? withinTiles.destination : betweenTiles)
                .assign(position, pairs[position]);
        runTiles(swapBitsKernel, withinTiles, betweenTiles);
    }

    [[nodiscard]] bool takesButterflies() const override { return true; }

    void upload(Index start, Index count, const void* source) override {
        copy("quest::upload", static_cast<const std::byte*>(source), count, bytesAt(start));
    }

    void download(Index start, Index count, void* destination) override {
        copy("quest::download", bytesAt(start), count, static_cast<std::byte*>(destination));
    }

    /// There is nothing to wait for, since every call finishes before it returns.
    void wait() override {}

    [[nodiscard]] StateKernels& kernels() override { return *stateKernels_; }

private:
    static Index bytesOf(Index count) { return count * static_cast<Index>(sizeof(Amplitude<T>)); }

    [[nodiscard]] Amplitude<T>* amps() const { return static_cast<Amplitude<T>*>(data_); }
    [[nodiscard]] std::byte* bytesAt(Index start) const { return static_cast<std::byte*>(data()) + bytesOf(start); }
    [[nodiscard]] int maxThreads() const { return numThreads(spec()); }

    [[nodiscard]] int threadsFor(Index count) const {
        const Index worthwhile = count >> bitsPerThread;
        return worthwhile <= 1 ? 1 : static_cast<int>(std::min<Index>(worthwhile, maxThreads()));
    }

    /// Not inlined, so that a tiny store's gates need no stack space for a VectorGate.
    [[gnu::noinline]] void applyWithVectors(const Operation& operation, int numShares) {
        if constexpr (!std::is_same_v<T, long double>) {
            const VectorGate<T> gate(operation, spec().numBits, kernels_.tile.numLaneBits - 1);
            forEachShare(numShares, [&](Share share) { kernels_.applyGate(amps(), gate, share); });
        }
    }

    void runTiles(const KernelInfo& kernel, const Pass& pass, const BitMap& pairs) {
        Work work = workOfMemoryPass(spec(), countBits(pass.tile), pass.occupied);
        work.numGates = numGatesIn(pass);
        for (const Operation& operation : pass.operations)
            work.flops += workOf(operation, spec()).flops >> countBits(pass.occupied.mask);
        const int numShares = static_cast<int>(std::min<Index>(maxThreads(), work.iterations));
        launch({kernel, Device::cpu, work, numShares}, [&] { tiles_.run(pass, pairs, numShares); });
    }

    /// A user may pass the store's own memory, so the source and destination may overlap.
    void copy(const char* name, const std::byte* source, Index count, std::byte* destination) const {
        if (count == 0) return;
        const Index size = bytesOf(count);
        const bool doOverlap = std::less<const std::byte*>()(source, destination + size) &&
                               std::less<const std::byte*>()(destination, source + size);
        const int numShares = doOverlap ? 1 : threadsFor(count);
        launch(copyLaunch(name, Device::cpu, destination, source, size), [&] {
            forEachShare(numShares, [&](Share share) {
                const Index first = share.begin(size);
                std::memmove(destination + first, source + first, share.end(size) - first);
            });
        });
    }

    void* allocate() {
        const std::size_t bytes = bytesOf(numAmps());
        void* const own = memory_.emplace(bytes, HostMemory::Use::whole).data();
        observed_.emplace(Allocation{Space::host, "quest::amplitudes", own, bytes});
        return own;
    }

    std::optional<HostMemory> memory_;
    std::optional<ObservedAllocation> observed_;
    void* data_;
    KernelSet<T> kernels_;
    TileEngine<T> tiles_;
    std::unique_ptr<StateKernels> stateKernels_ = makeStateKernels(*this);
};

}  // namespace

template <typename T>
std::unique_ptr<Store> makeStoreWith(const StoreSpec& spec, const KernelSet<T>& kernels, void* data) {
    if (spec.numBits > maxStoreBits) throw std::bad_alloc();
    return std::make_unique<HostStore<T>>(spec, kernels, data);
}

template std::unique_ptr<Store> makeStoreWith(const StoreSpec&, const KernelSet<float>&, void*);
template std::unique_ptr<Store> makeStoreWith(const StoreSpec&, const KernelSet<double>&, void*);

std::unique_ptr<Store> makeStore(const StoreSpec& spec) { return makeView(spec, nullptr); }

std::unique_ptr<Store> makeView(const StoreSpec& spec, void* data) {
    if (spec.precision == Precision::fp32) return makeStoreWith(spec, vectorKernels<float>(), data);
    if (spec.precision == Precision::fp64) return makeStoreWith(spec, vectorKernels<double>(), data);
#if QUEST_FLOAT_PRECISION == 4
    return makeStoreWith(spec, scalarKernels<long double>(), data);
#else
    throw InputError("long double amplitudes need a library built with QUEST_FLOAT_PRECISION=4");
#endif
}

}  // namespace quest::cpu
