/** @file
 * Runs of classical logic: the GPU's program on the host, and on a GPU too where there is one.
 */
#include <catch2/catch.hpp>

#include "core/backend/backends.hpp"
#include "gpu/program/flip_encoder.hpp"
#include "support/matchers.hpp"
#include "support/operations.hpp"
#include "support/scoped_setting.hpp"
#include "support/stores.hpp"

namespace quest::test {

namespace {

Mask imageOf(Mask index, const std::vector<Flip>& flips) {
    for (const Flip& flip : flips) index ^= flip.controls.admit(index) ? bit(flip.target) : 0;
    return index;
}

std::vector<Flip> randomFlips(Random& random, int count, int numBits, Mask targets) {
    std::vector<Flip> flips;
    for (int k = 0; k < count; k++) {
        Flip& flip = flips.emplace_back(Flip{shuffled(random, targets)[0], {}});
        const oracle::Qubits others = shuffled(random, lowBits(numBits) & ~bit(flip.target));
        for (int j = 0; j < k % 6; j++) {
            flip.controls.mask |= bit(others[j]);
            flip.controls.values |= random.integer(0, 1) == 1 ? bit(others[j]) : 0;
        }
    }
    return flips;
}

/// Computes with every bit but `outputs`, changes those, and uncomputes.
std::vector<Flip> oracleOn(Random& random, int numBits, Mask outputs) {
    std::vector<Flip> computation = randomFlips(random, 60, numBits, lowBits(numBits) & ~outputs);
    for (Flip& flip : computation) flip.controls = flip.controls.within(~outputs);
    std::vector<Flip> flips = computation;
    for (const Flip& flip : randomFlips(random, 20, numBits, outputs)) flips.push_back(flip);
    flips.insert(flips.end(), computation.rbegin(), computation.rend());
    return flips;
}

}  // namespace

TEST_CASE("each index of a span is given the amplitude that the flips send there") {
    Random random(31);
    for (const auto& [numBits, spanBits] : {std::pair{6, 6}, {10, 8}, {14, 13}}) {
        const Mask outputs = bit(1) | bit(4) | bit(numBits - 1);
        const std::vector<Flip> flips = oracleOn(random, numBits, outputs);
        const std::vector<gpu::FlipStep> steps = gpu::encodeFlips(flips, numBits);
        const auto programFor = [&steps, numBits = numBits](Mask moved, int numSpanBits) {
            return gpu::makeFlipProgram(steps.data(), std::ssize(steps), numBits, moved, numSpanBits);
        };
        REQUIRE(gpu::sampleChangedBits(programFor(lowBits(numBits), numBits)) == outputs);

        const gpu::FlipProgram program = programFor(outputs, spanBits);
        const Mask outside = lowBits(numBits) & ~program.span;
        std::vector<Amplitude<double>> indices(bit(numBits));
        std::vector<Amplitude<double>> gathered(bit(spanBits), {-1, 0});
        for (Mask index = 0; index < indices.size(); index++) indices[index].re = static_cast<double>(index);
        std::vector<Mask> slices(program.numSlices());
        gpu::FlipWord word(program, slices.data(), 1);
        for (Index number = 0; number < powerOfTwo(spanBits - gpu::numWordBits); number++) {
            const Mask first = depositBits(program.placeOf(number), program.span) | outside;
            word.run(first);
            word.gather(indices.data(), first, gathered.data() + program.placeOf(number));
        }
        std::vector<Mask> arrivals;
        std::vector<Mask> places;
        for (Mask place = 0; place < gathered.size(); place++) {
            arrivals.push_back(imageOf(static_cast<Index>(gathered[place].re), flips));
            places.push_back(depositBits(place, program.span) | outside);
        }
        REQUIRE(arrivals == places);
    }
}

TEST_CASE("a GPU takes flips that leave few bits changed, and declines the rest untouched", "[kernels][gpu]") {
    constexpr int numBits = 18;
    const ScopedSetting tile(Setting::gpuTileQubits, 5);
    Random random(32);
    const oracle::Vector before = random.vector(powerOfTwo(numBits));

    // The last run of flips changes every bit, but of so few indices that only trying them all finds out.
    std::vector<Flip> rare;
    rare.reserve(numBits);
    for (int target = 0; target < numBits; target++)
        rare.push_back({target, Controls::allOnes(lowBits(numBits) & ~bit(target))});
    // This one seldom changes bit 3, and then only in the last span.
    std::vector<Flip> seldom = oracleOn(random, numBits, bit(0) | bit(9) | bit(17));
    seldom.push_back(rare[3]);
    for (const auto& [flips, isTaken] : {std::pair{randomFlips(random, 50, numBits, 0b11'0000'1010'0010'0100), true},
                                         {oracleOn(random, numBits, bit(0) | bit(9) | bit(17)), true},
                                         {randomFlips(random, 200, numBits, lowBits(numBits)), false},
                                         {seldom, true},
                                         {rare, false}}) {
        oracle::Vector after = before;
        for (Mask index = 0; isTaken && index < before.size(); index++) after[imageOf(index, flips)] = before[index];
        for (const Precision precision : {Precision::fp32, Precision::fp64}) {
            const auto store = gpu::makeStore({numBits, precision, Device::gpu});
            setContents(*store, before);
            REQUIRE(store->tryFlips(flips, 1) == isTaken);
            requireClose(contentsOf(*store), after, toleranceOf(precision));
        }
    }
}

}  // namespace quest::test
