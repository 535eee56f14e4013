#include <catch2/catch.hpp>

#include "core/base/errors.hpp"
#include "core/state/access.hpp"
#include "core/state/amplitudes.hpp"
#include "core/state/expectations.hpp"
#include "core/state/fixture.hpp"
#include "core/state/initialisations.hpp"

namespace quest::test::state {

using namespace quest::state;

namespace {

/// Runs `check` for each ordered pair of places, with the looser of their tolerances.
void forEachPair(const std::function<void(const Place&, const Place&, oracle::Real)>& check) {
    std::vector<Place> places;
    forEachPlace([&](const Place& place) { places.push_back(place); });
    forEachPlace([&](const Place& first) {
        for (const Place& second : places) {
            CAPTURE(second.device == Device::gpu, bytesPerAmplitude(second.precision));
            check(first, second, std::max(first.tolerance(), second.tolerance()));
        }
    });
}

}  // namespace

TEST_CASE("short reads and writes go through the qubit map and leave it alone", "[state]") {
    Random random(1);
    forEachPlace([&](const Place& place) {
        oracle::State expected = random.arbitraryState(4, true);
        const auto density = place.holding(expected);

        const std::array<NativeComplex, 3> values{{{1, 2}, {3, 4}, {5, 6}}};
        writeAmplitudes(*density, 30, 3, values.data());
        std::ranges::copy(values, expected.amps.begin() + 30);
        const std::array rowsIn{values.data(), values.data() + 1};
        writeBlock(*density, {9, 14, 2, 2}, rowsIn.data());
        for (int k = 0; k < 4; k++) expected.at(9 + k / 2, 14 + k % 2) = rowsIn[k / 2][k % 2];

        requireClose(amplitudeAt(*density, 77), expected.amps[77], place.tolerance());
        std::array<NativeComplex, 6> block;
        readBlock(*density, {9, 13, 2, 3}, std::array{block.data(), block.data() + 3}.data());
        for (int k = 0; k < 6; k++) requireClose(block[k], expected.at(9 + k / 3, 13 + k % 3), place.tolerance());

        CHECK_FALSE(density->map().isIdentity());
        requireClose(amplitudesOf(*density), expected.amps, place.tolerance());
    });
}

TEST_CASE("a state vector meets a density matrix on any device and precision", "[state]") {
    Random random(2);
    const oracle::State psi = random.arbitraryState(4, false);
    const oracle::State rho = random.arbitraryState(4, true);
    const oracle::Vector projector = oracle::pureState(psi.amps, true).amps;
    forEachPair([&](const Place& first, const Place& second, oracle::Real tolerance) {
        const auto density = first.holding(rho);
        const auto pure = second.holding(psi);
        requireClose(innerProduct(*pure, *density), oracle::innerProduct(projector, rho.amps), tolerance);
        requireClose(innerProduct(*density, *pure), oracle::innerProduct(rho.amps, projector), tolerance);
        mixWith(*density, *pure, 0.25);
        requireClose(amplitudesOf(*density), oracle::weightedSum(0.75, rho.amps, 0.25, projector), tolerance);
        setPure(*density, *pure);
        requireClose(amplitudesOf(*density), projector, tolerance);
    });
}

TEST_CASE("clones convert precision, and other pairs of one kind must share it", "[state]") {
    Random random(3);
    const oracle::State rho = random.arbitraryState(3, true);
    const oracle::State sigma = random.arbitraryState(3, true);
    forEachPair([&](const Place& first, const Place& second, oracle::Real tolerance) {
        const auto target = first.holding(rho);
        const auto source = second.holding(sigma);
        if (first.precision == second.precision) {
            mixWith(*target, *source, 0.25);
            requireClose(amplitudesOf(*target), oracle::weightedSum(0.75, rho.amps, 0.25, sigma.amps), tolerance);
        } else {
            CHECK_THROWS_AS(mixWith(*target, *source, 0.25), InputError);
            CHECK_THROWS_AS(innerProduct(*target, *source), InputError);
            CHECK_THROWS_AS(squaredDistance(*target, *source), InputError);
            CHECK_THROWS_AS(setToWeightedSum(*target, std::array{WeightedRegister{1, source.get()}}), InputError);
            requireClose(amplitudesOf(*target), rho.amps, tolerance);
        }
        setToClone(*target, *source);
        requireClose(amplitudesOf(*target), sigma.amps, tolerance);
    });
}

TEST_CASE("a partial trace reads through the qubit map", "[state]") {
    Random random(4);
    const oracle::State rho = random.arbitraryState(5, true);
    forEachPlace([&](const Place& place) {
        const auto reduced = place.make(2, true);
        setToPartialTrace(*reduced, *place.holding(rho), 0b10101);
        requireClose(amplitudesOf(*reduced), oracle::partialTrace(rho, {0, 2, 4}).amps, place.tolerance());
    });
}

TEST_CASE("registers too large for scratch memory move in parts", "[state][large]") {
    constexpr int numQubits = partBits / 2 + 1;
    constexpr Index last = powerOfTwo(2 * numQubits) - 1;
    const auto debugAmp = [](Index k) { return oracle::Complex(2 * k, 2 * k + 1) / oracle::Real{10}; };
    forEachPair([&](const Place& first, const Place& second, oracle::Real tolerance) {
        const auto target = first.make(numQubits, true);
        const auto source = second.make(numQubits, true);
        setDebug(*source);
        setBlank(*target);
        if (first.precision == second.precision)
            mixWith(*target, *source, 1);
        else
            setToClone(*target, *source);
        for (const Index k : {Index{1}, last / 3, last}) requireClose(amplitudeAt(*target, k), debugAmp(k), tolerance);
    });
    forEachPlace([&](const Place& place) {
        const auto density = place.make(numQubits, true);
        setDebug(*density);
        constexpr Index size = 1100;
        std::vector<NativeComplex> table(size * size);
        std::vector<NativeComplex*> rows(size);
        for (Index r = 0; r < size; r++) rows[r] = &table[r * size];
        readBlock(*density, {5, 7, size, size}, rows.data());
        writeBlock(*density, {0, 0, size, size}, rows.data());
        requireClose(amplitudeAt(*density, 1099 + (Index{1000} << numQubits)),
                     debugAmp(1104 + (Index{1007} << numQubits)), place.tolerance());
    });
}

}  // namespace quest::test::state
