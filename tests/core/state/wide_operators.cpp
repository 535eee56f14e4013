#include "core/state/wide_operators.hpp"

#include <catch2/catch.hpp>

#include "core/state/access.hpp"
#include "core/state/expectations.hpp"
#include "core/state/fixture.hpp"

namespace quest::test::state {

using namespace quest::state;

namespace {

struct Shape {
    int numQubits, numTargets, numControls;
    bool isDensityMatrix = false;
    Side side = Side::both;
};

using Apply = std::function<void(Register&, const oracle::Qubits& targets, Controls)>;
using Build = std::function<oracle::Operator(const oracle::Qubits& targets)>;

void checkOperator(Random& random, const Shape& shape, const Build& build, const Apply& apply) {
    CAPTURE(shape.numQubits, shape.numTargets, shape.numControls, shape.isDensityMatrix, shape.side);
    const oracle::Qubits qubits = random.qubits(shape.numTargets + shape.numControls, shape.numQubits);
    const oracle::Qubits targets(qubits.begin(), qubits.begin() + shape.numTargets);
    const oracle::Qubits controls(qubits.begin() + shape.numTargets, qubits.end());
    const oracle::Bits values = random.bits(shape.numControls);
    const Controls masks{oracle::scatterBits(lowBits(shape.numControls), controls),
                         oracle::scatterBits(oracle::fromBits(values), controls)};

    const oracle::State before = random.arbitraryState(shape.numQubits, shape.isDensityMatrix);
    oracle::State expected = before;
    const auto act = shape.side == Side::both   ? oracle::applyGate
                     : shape.side == Side::left ? oracle::applyOnLeft
                                                : oracle::applyOnRight;
    act(expected, oracle::controlled(build(targets), controls, values));
    forEachPlace([&](const Place& place) {
        forEachDivisionOfWork(place, [&] {
            const auto state = place.holding(before);
            apply(*state, targets, masks);
            requireClose(amplitudesOf(*state), expected.amps, place.tolerance());
        });
    });
}

}  // namespace

TEST_CASE("wide matrices are right in tiles and in batches", "[state]") {
    const Shape shape =
        GENERATE(Shape{5, 5, 0}, Shape{6, 5, 0}, Shape{7, 5, 2}, Shape{14, 5, 1}, Shape{13, 7, 0}, Shape{12, 10, 0},
                 Shape{6, 5, 1, true}, Shape{6, 6, 0, true, Side::left}, Shape{6, 5, 0, true, Side::right});
    const int tileQubits = GENERATE(4, 12);
    const ScopedSetting onCpu(Setting::cpuTileQubits, tileQubits);
    const ScopedSetting onGpu(Setting::gpuTileQubits, tileQubits);
    Random random(shape.numQubits);
    const oracle::Matrix matrix = random.matrix(oracle::dimension(shape.numTargets));
    oracle::Vector flat;
    for (const oracle::Vector& row : matrix) flat.insert(flat.end(), row.begin(), row.end());
    checkOperator(
        random, shape, [&](const oracle::Qubits& targets) { return oracle::dense(matrix, targets); },
        [&](Register& state, const oracle::Qubits& targets, Controls controls) {
            applyWideMatrix(state, targets, UserArray(flat, state.spec().device).elements(), shape.side, controls);
        });
}

TEST_CASE("wide diagonals are right with any power, wherever their elements are", "[state]") {
    const Shape shape = GENERATE(Shape{6, 6, 0}, Shape{14, 7, 2}, Shape{6, 5, 0, true}, Shape{6, 5, 1, true},
                                 Shape{6, 6, 0, true, Side::left}, Shape{6, 5, 0, true, Side::right});
    const Complex exponent = GENERATE(Complex(1), Complex(0), Complex(2.5, -0.5));
    const bool isOnHost = GENERATE(false, true);
    Random random(shape.numQubits);
    oracle::Vector elements = random.vector(oracle::dimension(shape.numTargets));
    oracle::Vector powers = oracle::power(elements, exponent);
    elements[3] = 0;
    powers[3] = exponent == Complex(0) ? 1 : 0;
    checkOperator(
        random, shape, [&](const oracle::Qubits& targets) { return oracle::diagonal(powers, targets); },
        [&](Register& state, const oracle::Qubits& targets, Controls controls) {
            const UserArray array(elements, isOnHost ? Device::cpu : state.spec().device);
            applyWideDiagonal(state, targets, array.elements(), shape.side, {exponent}, controls);
        });
}

TEST_CASE("a diagonal too long for scratch memory is taken in parts", "[state][large]") {
    constexpr int numQubits = partBits + 1;
    Random random(3);
    const oracle::State before = random.arbitraryState(numQubits, false);
    const oracle::Vector elements = random.vector(before.amps.size());
    oracle::Vector after = before.amps;
    for (std::size_t k = 0; k < after.size(); k++) after[k] *= elements[k].real() * elements[k].real();
    const UserArray array(elements, Device::cpu);
    const Power square{2, true};
    forEachPlace([&](const Place& place) {
        const auto state = place.holding(before);
        requireClose(expectationOfDiagonal(*state, array.elements(), square), oracle::innerProduct(before.amps, after),
                     place.tolerance());
        applyFullStateDiagonal(*state, array.elements(), Side::both, square);
        requireClose(amplitudesOf(*state), after, place.tolerance() / 100);
    });
}

}  // namespace quest::test::state
