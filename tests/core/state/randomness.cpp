#include <catch2/catch.hpp>

#include "core/base/philox.hpp"
#include "core/state/fixture.hpp"
#include "core/state/initialisations.hpp"
#include "core/state/probabilities.hpp"

namespace quest::test::state {

using namespace quest::state;

TEST_CASE("Philox gives its published answers", "[state]") {
    struct Case {
        std::uint64_t key, stream, counter, low, high;
    };
    constexpr std::uint64_t ones = ~std::uint64_t{0};
    for (const Case& known :
         {Case{0, 0, 0, 0xe169c58d6627e8d5, 0x9b00dbd8bc57ac4c},
          Case{ones, ones, ones, 0x41c83b0e408f276d, 0x6d5451fda20bc7c6},
          Case{0x299f31d0a4093822, 0x0370734413198a2e, 0x85a308d3243f6a88, 0x94fdccebd16cfe09, 0x24126ea15001e420}}) {
        const RandomBits bits = philox(known.key, known.stream, known.counter);
        CHECK(bits.low == known.low);
        CHECK(bits.high == known.high);
    }
    CHECK(toUniform(0) == 0);
    CHECK(toUniform(ones) < 1);
}

TEST_CASE("a random state depends on its key alone", "[state]") {
    constexpr int numQubits = 14;
    const auto reference = Place{}.make(numQubits);
    setRandomPure(*reference, 7);
    const oracle::Vector expected = amplitudesOf(*reference);
    requireClose(oracle::length(expected), 1);

    forEachPlace([&](const Place& place) {
        const auto state = place.make(numQubits);
        forEachDivisionOfWork(place, [&] {
            setRandomPure(*state, 8);
            CHECK(std::abs(oracle::innerProduct(amplitudesOf(*state), expected)) < 0.05);
            setRandomPure(*state, 7);
            requireClose(amplitudesOf(*state), expected, place.tolerance() / 100);
        });
    });
}

TEST_CASE("random states have the moments of the Haar measure", "[state]") {
    const auto state = Place{}.make(16);
    setRandomPure(*state, 1);
    oracle::Complex sumOfSquares;
    oracle::Real collisions = 0;
    for (const oracle::Complex amp : amplitudesOf(*state)) {
        sumOfSquares += amp * amp;
        collisions += std::norm(amp) * std::norm(amp);
    }
    CHECK(std::abs(sumOfSquares) < 0.03);
    CHECK(static_cast<double>(collisions * state->numAmps()) == Approx(2).margin(0.1));

    forEachPlace([](const Place& place) {
        const auto density = place.make(7, true);
        setRandomMixed(*density, 4, 1);
        requireClose(probabilityOf(*density), 1, place.tolerance());
        CHECK(purity(*density) == Approx(0.25 + 0.75 / 128).margin(0.01));
    });
}

}  // namespace quest::test::state
