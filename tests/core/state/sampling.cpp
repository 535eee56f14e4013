#include "core/state/probabilities.hpp"

#include <catch2/catch.hpp>
#include <cmath>
#include <map>

#include "core/base/errors.hpp"
#include "core/base/philox.hpp"
#include "core/state/fixture.hpp"
#include "core/state/initialisations.hpp"

namespace quest::test::state {

using namespace quest::state;

namespace {

using Counts = std::map<Index, Index>;

Counts draw(Register& source, const oracle::Qubits& qubits, Index numShots, std::uint64_t key) {
    const std::vector<OutcomeCount> list = sample(source, qubits, numShots, key);
    Counts counts;
    for (const auto& [outcome, count] : list) counts[outcome] = count;
    REQUIRE(counts.size() == list.size());
    REQUIRE(std::ranges::is_sorted(list, {}, &OutcomeCount::outcome));
    return counts;
}

/// Inverts the cumulative distribution over every basis state.
Counts expectedCounts(const oracle::State& state, const oracle::Qubits& qubits, Index numShots, std::uint64_t key) {
    std::vector<oracle::Real> cumulative = oracle::probabilities(state, oracle::firstQubits(state.numQubits));
    oracle::Real total = 0;
    for (oracle::Real& weight : cumulative) weight = total += std::max<oracle::Real>(weight, 0);
    Counts counts;
    RandomStream stream(key);
    for (Index shot = 0; shot < numShots; shot++) {
        const auto basisState = std::ranges::upper_bound(cumulative, stream.uniform() * total) - cumulative.begin();
        counts[oracle::gatherBits(basisState, qubits)]++;
    }
    return counts;
}

/// Amplitudes that single precision holds exactly, so that every place has the same distribution.
oracle::State coarseState(Random& random, int numQubits, bool isDensityMatrix) {
    oracle::State state = oracle::classicalState(numQubits, isDensityMatrix);
    for (oracle::Complex& amp : state.amps) amp = oracle::Complex(random.integer(-3, 9), random.integer(-9, 9));
    state.amps[0] = 1;
    return state;
}

}  // namespace

TEST_CASE("each shot lands where its draw falls in the cumulative distribution", "[state]") {
    const auto [numQubits, isDensityMatrix] = GENERATE(std::pair(1, false), std::pair(4, false), std::pair(15, false),
                                                       std::pair(1, true), std::pair(6, true));
    Random random(numQubits);
    const oracle::State state = coarseState(random, numQubits, isDensityMatrix);
    for (const int numSampled : {numQubits, numQubits / 2}) {
        const oracle::Qubits qubits = random.qubits(numSampled, numQubits);
        const Counts expected = expectedCounts(state, qubits, 3001, 5);
        forEachPlace([&](const Place& place) {
            forEachDivisionOfWork(place, [&] { CHECK((draw(*place.holding(state), qubits, 3001, 5) == expected)); });
        });
    }
}

TEST_CASE("shots beyond one batch continue the same stream", "[state]") {
    Random random(1);
    oracle::State state = coarseState(random, 6, false);
    // Rare outcomes, which some batches see and others do not.
    for (std::size_t index = 0; index < state.amps.size(); index += 2) state.amps[index] = 0x1p-4L;
    const Index numShots = powerOfTwo(20) + 400'000;
    const Counts expected = expectedCounts(state, oracle::firstQubits(6), numShots, 2);
    forEachPlace([&](const Place& place) {
        const auto source = place.holding(state);
        CHECK((draw(*source, oracle::firstQubits(6), numShots, 2) == expected));
        CHECK(draw(*source, {0}, 0, 2).empty());
    });
}

TEST_CASE("no shot has an outcome of probability zero", "[state]") {
    constexpr int numQubits = 14;
    const Counts possible{{17, 0}, {31, 0}, {32, 0}, {4099, 0}, {16000, 0}};
    oracle::State state = oracle::pureState(oracle::Vector(oracle::dimension(numQubits)));
    for (const auto& entry : possible) state.amps[entry.first] = std::sqrt(oracle::Real{0.2});
    forEachPlace([&](const Place& place) {
        const Counts counts = draw(*place.holding(state), oracle::firstQubits(numQubits), 50'000, 3);
        CHECK(std::ranges::equal(counts, possible, [](auto a, auto b) { return a.first == b.first; }));
    });
}

TEST_CASE("the counts of consecutive keys are independent", "[state]") {
    const auto coin = Place{}.make(1);
    setPlus(*coin);
    constexpr int numKeys = 1000;
    double sum = 0;
    double sumOfSquares = 0;
    for (int key = 0; key < numKeys; key++) {
        const auto excess = static_cast<double>(sample(*coin, std::vector{0}, 5000, key).at(0).count - 2500);
        sum += excess;
        sumOfSquares += excess * excess;
    }
    CHECK(sum / numKeys == Approx(0).margin(4));
    CHECK(std::sqrt(sumOfSquares / numKeys) == Approx(35.36).margin(3));
}

TEST_CASE("a state with no finite, positive weight is not sampled", "[state]") {
    const oracle::Real amp = GENERATE(0.0, HUGE_VAL, std::nan(""));
    forEachPlace([&](const Place& place) {
        CHECK_THROWS_AS(draw(*place.holding(oracle::pureState({amp, 0})), {0}, 10, 1), InputError);
    });
}

}  // namespace quest::test::state
