#include "core/state/expectations.hpp"

#include <barrier>
#include <catch2/catch.hpp>
#include <cstring>
#include <thread>

#include "core/backend/kernels/pauli_overlaps.hpp"
#include "core/state/fixture.hpp"
#include "core/state/initialisations.hpp"

namespace quest::test::state {

using namespace quest::state;

namespace {

/// More diagonal strings than one pass takes, X and Y on each qubit, and others of every weight.
oracle::PauliSum variedStrings(Random& random, int numQubits) {
    oracle::PauliSum sum;
    const auto anyQubits = [&] { return random.qubits(random.integer(1, numQubits), numQubits); };
    for (int k = 0; k < 140; k++) sum.push_back({random.real(-1, 1), oracle::repeatedPauli(3, anyQubits())});
    for (int k = 0; k < 2 * numQubits; k++) sum.push_back({1, oracle::repeatedPauli(1 + k % 2, {k / 2})});
    for (int k = 0; k < 20; k++) sum.push_back({random.real(-1, 1), random.pauliString(anyQubits())});
    return sum;
}

struct Example {
    explicit Example(int numQubits) {
        Random random(numQubits);
        bra = random.arbitraryState(numQubits, false);
        ket = random.arbitraryState(numQubits, false);
        sum = variedStrings(random, numQubits);
        for (const oracle::PauliTerm& term : sum)
            overlaps.emplace_back(oracle::innerProduct(bra.amps, oracle::pauliSum({term})(ket.amps)).imag());
    }

    oracle::State bra, ket;
    oracle::PauliSum sum;
    oracle::Vector overlaps;
};

/// Runs bodies as a GPU does, with a host thread for each of a block's.
class BlockEmulator {
public:
    static constexpr Device device = Device::gpu;

    explicit BlockEmulator(int blockSize) : blockSize_(blockSize) {}

    template <typename Body>
    static void forEach(Index count, const Body& body) {
        for (Index i = 0; i < count; i++) body(i);
    }

    template <typename Body>
    void forEachTile(Index count, const Body& body) const {
        std::vector<kernels::Sum> tile(body.tileBytes() / sizeof(kernels::Sum), {NAN, NAN});
        std::barrier<> barrier(blockSize_);
        std::vector<std::jthread> threads(blockSize_);
        for (int rank = 0; rank < blockSize_; rank++)
            threads[rank] = std::jthread([&, rank] {
                for (Index i = 0; i < count; i++) body(i, Team{rank, blockSize_, &barrier}, tile.data());
            });
    }

    void* scratch(std::size_t bytes) {
        scratch_.assign(bytes / sizeof(kernels::Sum), {NAN, NAN});
        return scratch_.data();
    }

    template <typename U>
    static const U* upload(const std::vector<U>& values) {
        return values.data();
    }

    static void copy(void* destination, const void* source, std::size_t bytes) {
        std::memcpy(destination, source, bytes);
    }
    static void wait(const char* /*reason*/) {}

private:
    struct Team {
        int own, count;
        std::barrier<>* barrier;

        [[nodiscard]] int rank() const { return own; }
        [[nodiscard]] int size() const { return count; }
        void synchronise() const { barrier->arrive_and_wait(); }
    };

    int blockSize_;
    std::vector<kernels::Sum> scratch_;
};

}  // namespace

TEST_CASE("products and overlaps of Pauli terms are right for every tile size", "[state]") {
    const int numQubits = GENERATE(1, 3, 6, 7, 12);
    const Example example(numQubits);
    const std::vector<PauliTerm> terms = toTerms(example.sum);
    const oracle::Vector product = oracle::pauliSum(example.sum)(example.ket.amps);
    forEachPlace([&](const Place& place) {
        for (const int tileQubits : {4, 9, 12}) {
            CAPTURE(numQubits, tileQubits);
            const ScopedSetting tile(place.device == Device::gpu ? Setting::gpuTileQubits : Setting::cpuTileQubits,
                                     tileQubits);
            const auto bra = place.holding(example.bra);
            const auto ket = place.holding(example.ket);
            const std::vector<Real> overlaps = overlapsOf(*bra, terms, *ket);
            requireClose({overlaps.begin(), overlaps.end()}, example.overlaps, place.tolerance());
            forEachDivisionOfWork(place, [&] { CHECK(overlapsOf(*bra, terms, *ket) == overlaps); });
            setToProduct(*bra, terms, *ket);
            requireClose(amplitudesOf(*bra), product, place.tolerance());
        }
    });
}

TEST_CASE("a GPU's overlaps are right, and the same for every block size", "[state]") {
    constexpr int numQubits = 10;
    const Example example(numQubits);
    std::vector<kernels::Sum> bra;
    std::vector<kernels::Sum> ket;
    for (const oracle::Complex amp : example.bra.amps) bra.push_back(toAmplitude<Real>(amp));
    for (const oracle::Complex amp : example.ket.amps) ket.push_back(toAmplitude<Real>(amp));
    const auto overlapsWith = [&](int blockSize) {
        BlockEmulator emulator(blockSize);
        return kernels::overlapPauliTerms(emulator, bra.data(), ket.data(), numQubits, 8, toTerms(example.sum));
    };
    const std::vector<Real> overlaps = overlapsWith(16);
    requireClose({overlaps.begin(), overlaps.end()}, example.overlaps);
    CHECK(overlapsWith(48) == overlaps);
}

TEST_CASE("a greedy tile takes strings that depend on each other together", "[state]") {
    std::vector<PauliTerm> terms;
    for (int qubit = 0; qubit < 26; qubit++) {
        const auto scattered = [](int k) { return bit(k * 7 % 26); };
        terms.insert(terms.end(), {{{scattered(qubit), 0}}, {{scattered(qubit) | scattered(qubit + 1), 0}}});
    }
    const auto numPasses = [&](kernels::TileChoice choice) {
        return kernels::coverWithTiles(terms, kernels::maxTileBits, choice).passes.size();
    };
    CHECK(numPasses(kernels::TileChoice::greedy) <= 4);
    CHECK(numPasses(kernels::TileChoice::inOrder) > 4);
}

}  // namespace quest::test::state
