/** @file
 * The state kernels whose threads share a tile, divided as on a GPU and kept to AMD's limits.
 *
 * Each of a block's threads is a thread of the host. They meet only at barriers, so a body that relied on the lanes of
 * a warp keeping step would go wrong.
 */
#include <barrier>
#include <catch2/catch.hpp>
#include <limits>
#include <thread>

#include "core/kernels/pauli_tiles.hpp"
#include "core/kernels/wide_matrices.hpp"
#include "devices.hpp"
#include "support/matchers.hpp"
#include "support/random.hpp"

namespace quest::test {

namespace {

using kernels::Sum;

struct Team {
    int ownRank;
    int numThreads;
    std::barrier<>* barrier;

    [[nodiscard]] int rank() const { return ownRank; }
    [[nodiscard]] int size() const { return numThreads; }
    void synchronise() const { barrier->arrive_and_wait(); }
};

/// A grid of one block.
class EmulatedExecutor {
public:
    static constexpr Device device = Device::gpu;

    explicit EmulatedExecutor(int blockSize) : blockSize_(blockSize) {}

    template <typename Body>
    void forEach(Index count, const Body& body) {
        while (count-- > 0) body(count);
    }

    template <typename Body>
    void forEachTile(Index count, const Body& body) {
        checkSharedMemory(instinct, body.tileBytes());
        const Real poison = std::numeric_limits<Real>::quiet_NaN();
        std::vector<Sum> tile(body.tileBytes() / sizeof(Sum), {poison, poison});
        std::barrier<> barrier(blockSize_);
        std::vector<std::jthread> threads;
        threads.reserve(blockSize_);
        for (int rank = 0; rank < blockSize_; rank++)
            threads.emplace_back([&, rank] {
                for (Index i = 0; i < count; i++) body(i, Team{rank, blockSize_, &barrier}, tile.data());
            });
    }

    void* scratch(std::size_t bytes) {
        scratch_.resize(bytes / sizeof(Sum));
        return scratch_.data();
    }

    template <typename U>
    const U* stage(const std::vector<U>& values) {
        const auto copy = std::make_shared<std::vector<U>>(values);
        staged_ = copy;
        return copy->data();
    }

private:
    int blockSize_;
    std::vector<Sum> scratch_;
    std::shared_ptr<void> staged_;
};

constexpr int numBits = kernels::maxTileBits + 1;
constexpr std::array blockSizes{64, 192};

// A GPU has no long double.
constexpr bool isGpuPrecision = nativePrecision != Precision::extended;

std::vector<Sum> storeOf(const oracle::Vector& amps) {
    std::vector<Sum> store(amps.size());
    std::ranges::transform(amps, store.begin(), toAmplitude<Real, oracle::Real>);
    return store;
}

}  // namespace

TEST_CASE("blocks of 64-wide warps apply wide matrices") {
    if (!isGpuPrecision) return;
    Random random(1);
    for (const int blockSize : blockSizes)
        for (const int numTargets : {5, 7}) {
            CAPTURE(blockSize, numTargets);
            const oracle::Vector before = random.unitVector(powerOfTwo(numBits));
            const oracle::Matrix matrix = random.matrix(powerOfTwo(numTargets));
            const oracle::Qubits targets = random.qubits(numTargets, numBits);
            std::vector<NativeComplex> elements;
            for (const oracle::Vector& row : matrix) elements.insert(elements.end(), row.begin(), row.end());

            std::vector<Sum> store = storeOf(before);
            EmulatedExecutor executor(blockSize);
            kernels::applyMatrix(executor, store.data(), numBits, kernels::maxTileBits, {elements.data(), targets, {}});
            oracle::Vector after;
            for (const auto& [re, im] : store) after.emplace_back(re, im);
            requireClose(after, oracle::dense(matrix, targets)(before));
        }
}

TEST_CASE("the padded tile of every wide matrix fits AMD's shared memory") {
    for (int numTargets = 1; numTargets < kernels::maxTileBits; numTargets++) {
        kernels::MultiplyTiles<double> body{};
        body.numTargets = numTargets;
        body.numColumnBits = kernels::maxTileBits - numTargets;
        REQUIRE(body.tileBytes() <= instinct.maxSharedBytesPerBlock);
    }
}

TEST_CASE("blocks of 64-wide warps find the expectation of a Pauli sum") {
    if (!isGpuPrecision) return;
    Random random(2);
    const oracle::Vector amps = random.unitVector(powerOfTwo(numBits));
    std::vector<PauliTerm> terms(20);
    oracle::PauliSum sum;
    for (auto& [masks, weight] : terms) {
        masks = {static_cast<Mask>(random.integer(0, lowBits(numBits))),
                 static_cast<Mask>(random.integer(0, lowBits(numBits)))};
        weight = random.complex();
        oracle::PauliString string(numBits);
        for (int qubit = 0; qubit < numBits; qubit++)
            string[qubit] = (hasBit(masks.x, qubit) ? 1 : 0) ^ (hasBit(masks.z, qubit) ? 3 : 0);
        sum.push_back({weight, string});
    }
    for (const int blockSize : blockSizes) {
        CAPTURE(blockSize);
        EmulatedExecutor executor(blockSize);
        const Sum found =
            *kernels::expectPauliSum(executor, storeOf(amps).data(), numBits, kernels::maxTileBits, terms);
        requireClose({found.re, found.im}, oracle::expectation(oracle::pureState(amps), oracle::pauliSum(sum)));
    }
}

}  // namespace quest::test
