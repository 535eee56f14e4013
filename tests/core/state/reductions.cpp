#include <catch2/catch.hpp>

#include "core/backend/kernels/reduction.hpp"
#include "core/state/access.hpp"
#include "core/state/expectations.hpp"
#include "core/state/fixture.hpp"
#include "core/state/initialisations.hpp"
#include "core/state/probabilities.hpp"

namespace quest::test::state {

using namespace quest::state;

namespace {

oracle::Vector allProbabilities(Register& source, const oracle::Qubits& qubits) {
    std::vector<Real> values(oracle::dimension(qubits.size()));
    probabilitiesOfAllOutcomes(source, qubits, values.data());
    return {values.begin(), values.end()};
}

}  // namespace

TEST_CASE("bit routes reach every bit of a 64-bit index", "[state]") {
    BitRoutes routes;
    routes.add(0, 63);
    routes.add(0, 33);
    routes.add(63, 1);
    routes.addRun(40, bit(40) | bit(41) | bit(45));
    CHECK(routes(1) == (bit(63) | bit(33)));
    CHECK(routes(bit(63) | bit(41) | bit(42) | bit(7)) == (bit(1) | bit(41) | bit(45)));
}

TEST_CASE("a reduction of 45 bits folds each bit once, in little memory", "[state]") {
    const Device device = GENERATE(Device::cpu, Device::gpu);
    const Mask kept = GENERATE(Mask{0}, bit(44), bit(0) | bit(33), lowBits(20), lowBits(20) << 25);
    const kernels::Reduction reduction(device, Domain::of(45), kept);
    int numFolded = 0;
    for (const kernels::Fold& fold : reduction.folds) numFolded += countBits(fold.folded);
    CHECK(numFolded == 45 - countBits(kept));
    CHECK((reduction.folds.front().folded & kept) == 0);
    CHECK(reduction.folds.back().starts.size() == powerOfTwo(countBits(kept)));
    CHECK(reduction.numPartials < powerOfTwo(36));
}

TEST_CASE("outcome probabilities are right, and do not depend on how work is divided", "[state]") {
    const auto [numQubits, isDensityMatrix] = GENERATE(std::pair(1, false), std::pair(15, false), std::pair(7, true));
    Random random(numQubits);
    const oracle::State state = random.arbitraryState(numQubits, isDensityMatrix);
    for (const int count : {0, 1, numQubits / 2, numQubits - 1, numQubits}) {
        const oracle::Qubits qubits = random.qubits(count, numQubits);
        const std::vector<oracle::Real> expected = oracle::probabilities(state, qubits);
        const std::size_t outcome = oracle::fromBits(random.bits(count));
        const Controls masks{oracle::scatterBits(lowBits(count), qubits), oracle::scatterBits(outcome, qubits)};
        forEachPlace([&](const Place& place) {
            const auto source = place.holding(state);
            const oracle::Vector actual = allProbabilities(*source, qubits);
            requireClose(actual, {expected.begin(), expected.end()}, place.tolerance());
            requireClose(probabilityOf(*source, masks), expected[outcome], place.tolerance());
            forEachDivisionOfWork(place, [&] { CHECK((allProbabilities(*source, qubits) == actual)); });
        });
    }
}

TEST_CASE("the outcome at a threshold is the first whose cumulative probability exceeds it", "[state]") {
    constexpr int numQubits = 13;
    Random random(4);
    oracle::State state = random.validState(numQubits, false);
    const oracle::Qubits qubits = random.qubits(12, numQubits);
    for (std::size_t index = 0; index < state.amps.size(); index++)
        if (oracle::gatherBits(index, qubits) > 3000) state.amps[index] = 0;
    const std::vector<oracle::Real> weights = oracle::probabilities(state, qubits);
    forEachPlace([&](const Place& place) {
        const auto source = place.holding(state);
        for (const int outcome : {0, 3, 4, 1234, 3000}) {
            const auto before = std::accumulate(weights.begin(), weights.begin() + outcome, oracle::Real{0});
            const LikelyOutcome found = outcomeAtThreshold(*source, qubits, before + weights[outcome] / 2);
            CHECK(found.outcome == outcome);
            requireClose(found.probability, weights[outcome], place.tolerance() / 100);
        }
        CHECK(outcomeAtThreshold(*source, qubits, 2).outcome == 3000);
    });
}

TEST_CASE("sums over millions of amplitudes stay accurate", "[state][large]") {
    constexpr int numQubits = partBits + 1;
    forEachPlace([](const Place& place) {
        const auto state = place.make(numQubits);
        setPlus(*state);
        requireClose(probabilityOf(*state), 1, place.tolerance() / 10);
        requireClose(probabilityOf(*state, Controls::allOnes(bit(numQubits - 1))), 0.5, place.tolerance() / 10);

        setRandomPure(*state, 1);
        requireClose(innerProduct(*state, *state), 1, place.tolerance() / 10);
        oracle::Vector expected = amplitudesOf(*state);
        for (oracle::Complex& amp : expected) amp = std::norm(amp);
        requireClose(allProbabilities(*state, oracle::firstQubits(numQubits)), expected, place.tolerance() / 1000);
    });
}

}  // namespace quest::test::state
