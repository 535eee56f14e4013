#include <catch2/catch.hpp>

#include "core/backend/kernels/pauli_tiles.hpp"
#include "core/base/philox.hpp"
#include "core/state/expectations.hpp"
#include "core/state/fixture.hpp"
#include "core/state/initialisations.hpp"

namespace quest::test::state {

using namespace quest::state;

namespace {

/// Strings of every weight, with diagonal ones, repeats, and several that share an X mask.
oracle::PauliSum variedSum(Random& random, int numQubits, int numMasks) {
    oracle::PauliSum sum{{random.complex(), {}}};
    for (int k = 0; k < numMasks; k++) {
        oracle::PauliString string = random.pauliString(random.qubits(random.integer(1, numQubits), numQubits));
        sum.push_back({random.complex(), string});
        for (int& code : string) code = random.integer(0, 3) == 0 ? 3 - code : code;
        sum.push_back({random.complex(), string});
        for (int& code : string) code = code >= 2 ? 3 : 0;
        sum.push_back({random.complex(), string});
    }
    return sum;
}

}  // namespace

TEST_CASE("the expectation of a Pauli sum is right for every tile size", "[state]") {
    const int numQubits = GENERATE(1, 3, 4, 5, 9, 14);
    Random random(numQubits);
    const oracle::State state = random.arbitraryState(numQubits, false);
    const oracle::PauliSum sum = variedSum(random, numQubits, 24);
    const oracle::Complex expected = oracle::expectation(state, oracle::pauliSum(sum));
    forEachPlace([&](const Place& place) {
        for (const int tileQubits : {4, 5, 8, 12}) {
            CAPTURE(numQubits, tileQubits);
            const ScopedSetting tile(place.device == Device::gpu ? Setting::gpuTileQubits : Setting::cpuTileQubits,
                                     tileQubits);
            const auto source = place.holding(state);
            const Complex value = expectationOfPauliSum(*source, toTerms(sum));
            requireClose(value, expected, place.tolerance());
            forEachDivisionOfWork(place, [&] { CHECK(expectationOfPauliSum(*source, toTerms(sum)) == value); });
        }
    });
}

TEST_CASE("Pauli sums act on density matrices as their matrices do", "[state]") {
    constexpr int numQubits = 5;
    Random random(2);
    const oracle::PauliSum sum = variedSum(random, numQubits, 7);
    const oracle::Operator matrix = oracle::pauliSum(sum);
    forEachPlace([&](const Place& place) {
        oracle::State expected = random.arbitraryState(numQubits, true);
        const auto density = place.holding(expected);
        const auto workspace = place.make(numQubits, true);
        requireClose(expectationOfPauliSum(*density, toTerms(sum)), oracle::expectation(expected, matrix),
                     place.tolerance());

        multiplyByPauliSum(*density, toTerms(sum), Side::left, *workspace);
        oracle::applyOnLeft(expected, matrix);
        multiplyByPauliSum(*density, toTerms(sum), Side::right, *workspace);
        oracle::applyOnRight(expected, matrix);
        requireClose(amplitudesOf(*density), expected.amps, place.tolerance());

        setToPauliSum(*density, toTerms(sum));
        requireClose(amplitudesOf(*density), oracle::matrixOf(matrix, numQubits).amps, place.tolerance());
    });
}

TEST_CASE("a pass serves at least eight X masks, whatever their weight", "[state]") {
    constexpr int numMasks = 8000;
    RandomStream stream(1);
    std::vector<PauliTerm> terms;
    for (int k = 0; k < numMasks; k++) {
        const Mask x = stream() & lowBits(45);
        terms.insert(terms.end(), {{{x, 0}}, {{x, stream() & lowBits(45) & ~x}}});
    }
    const kernels::PauliPlan plan = kernels::planPauliSum(terms, kernels::maxTileBits);
    CHECK(plan.passes.size() <= numMasks / 8);
    CHECK(plan.terms.size() == terms.size());
    CHECK(std::ranges::count_if(plan.terms, &kernels::TileTerm::startsGroup) == numMasks);
}

TEST_CASE("all X masks on eight high qubits share one pass", "[state]") {
    std::vector<PauliTerm> terms(bit(kernels::maxTileBits));
    for (Mask x = 0; x < terms.size(); x++) terms[x].string.x = depositBits(x, 0x8421'0842'0007);
    CHECK(kernels::planPauliSum(terms, kernels::maxTileBits).passes.size() == 1);
}

TEST_CASE("the worked example of Pauli tiles is what the planner gives") {
    std::vector<PauliTerm> terms{{{40, 0}}, {{41, bit(4)}}};
    const kernels::TileCover cover = kernels::coverWithTiles(terms, 4, kernels::TileChoice::inOrder);
    REQUIRE(cover.passes.size() == 1);
    REQUIRE(cover.passes[0].pivots == 0b100111);
    REQUIRE(cover.passes[0].offsetOf(8) == 40);
    REQUIRE(cover.strings[0].flip == 8);
    REQUIRE(cover.strings[1].flip == 9);
    REQUIRE(cover.strings[1].signs == 32);

    terms.push_back({{bit(4), 0}});
    REQUIRE(kernels::coverWithTiles(terms, 4, kernels::TileChoice::inOrder).passes.size() == 2);
}

}  // namespace quest::test::state
