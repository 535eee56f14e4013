/** @file
 * The state kernels whose threads share a tile, divided as on a GPU and kept to AMD's limits.
 *
 * Each of a block's threads is a thread of the host. They meet only at barriers, so a body that relied on the lanes of
 * a warp keeping step would go wrong.
 */
#include <barrier>
#include <catch2/catch.hpp>
#include <cstring>
#include <limits>
#include <thread>

#include "core/backend/kernels/pauli_overlaps.hpp"
#include "core/backend/kernels/pauli_products.hpp"
#include "core/backend/kernels/pauli_tiles.hpp"
#include "core/backend/kernels/wide_matrices.hpp"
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
    const U* upload(const std::vector<U>& values) {
        const auto copy = std::make_shared<std::vector<U>>(values);
        staged_ = copy;
        return copy->data();
    }

    static void copy(void* destination, const void* source, std::size_t bytes) {
        std::memcpy(destination, source, bytes);
    }
    static void wait(const char* /*reason*/) {}

private:
    int blockSize_;
    std::vector<Sum> scratch_;
    std::shared_ptr<void> staged_;
};

constexpr int numBits = kernels::maxTileBits + 1;
constexpr std::array blockSizes{64, 192};

std::vector<Sum> storeOf(const oracle::Vector& amps) {
    std::vector<Sum> store(amps.size());
    std::ranges::transform(amps, store.begin(), toAmplitude<Real, oracle::Real>);
    return store;
}

oracle::Vector contentsOf(const std::vector<Sum>& store) {
    oracle::Vector amps;
    amps.reserve(store.size());
    for (const auto& [re, im] : store) amps.emplace_back(re, im);
    return amps;
}

/// The same terms, with real weights, for the kernels and for the oracle.
struct RandomSum {
    explicit RandomSum(Random& random) {
        const auto randomMask = [&] { return static_cast<Mask>(random.integer(0, lowBits(numBits))); };
        for (auto& [masks, weight] : terms) {
            masks = {randomMask(), randomMask()};
            weight = static_cast<Real>(random.real(-1, 1));
            oracle::PauliString string(numBits);
            for (int qubit = 0; qubit < numBits; qubit++)
                string[qubit] = (hasBit(masks.x, qubit) ? 1 : 0) ^ (hasBit(masks.z, qubit) ? 3 : 0);
            expected.push_back({weight, string});
        }
    }

    std::vector<PauliTerm> terms = std::vector<PauliTerm>(20);
    oracle::PauliSum expected;
};

}  // namespace

TEST_CASE("blocks of 64-wide warps apply wide matrices", "[gpu-precision]") {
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
            requireClose(contentsOf(store), oracle::dense(matrix, targets)(before));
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

TEST_CASE("blocks of 64-wide warps find the expectation, product and overlaps of a Pauli sum", "[gpu-precision]") {
    Random random(2);
    const oracle::Vector bra = random.unitVector(powerOfTwo(numBits));
    const oracle::Vector ket = random.unitVector(powerOfTwo(numBits));
    const std::vector<Sum> storedBra = storeOf(bra);
    const std::vector<Sum> storedKet = storeOf(ket);
    const RandomSum sum(random);
    const oracle::Vector product = oracle::pauliSum(sum.expected)(ket);
    oracle::Vector overlaps;
    overlaps.reserve(sum.terms.size());
    for (const oracle::PauliTerm& term : sum.expected)
        overlaps.emplace_back(oracle::innerProduct(bra, oracle::pauliSum({term})(ket)).imag());

    constexpr int tileBits = kernels::maxTileBits;
    for (const int blockSize : blockSizes) {
        CAPTURE(blockSize);
        EmulatedExecutor executor(blockSize);
        const Sum expectation = *kernels::expectPauliSum(executor, storedKet.data(), numBits, tileBits, sum.terms);
        requireClose({expectation.re, expectation.im}, oracle::innerProduct(ket, product));

        std::vector<Sum> result = storedBra;
        kernels::multiplyByPauliSum(executor, result.data(), storedKet.data(), numBits, tileBits, sum.terms, false);
        requireClose(contentsOf(result), product);

        const std::vector<Real> found =
            kernels::overlapPauliTerms(executor, storedBra.data(), storedKet.data(), numBits, tileBits, sum.terms);
        requireClose(oracle::Vector(found.begin(), found.end()), overlaps);
    }
}

}  // namespace quest::test
