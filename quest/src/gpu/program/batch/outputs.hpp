/** @file
 * What is read from a member's final state besides its energies: amplitudes, probabilities and samples.
 */
#pragma once

#include "gpu/program/batch/lane.hpp"

namespace quest::gpu::batch {

/// A density matrix's may be slightly negative.
QUEST_HOST_DEVICE double populationAt(const Lane& lane, unsigned address, int numWrittenBits) {
    const Amp amp = lane.ampAt(address, numWrittenBits);
    return lane.shape().isDensityMatrix ? amp.re : squaredMagnitude(amp);
}

QUEST_HOST_DEVICE void storeState(const Lane& lane, int numWrittenBits) {
    const unsigned numAmps = 1U << lane.shape().numQubits;
    double* const parts = lane.arrays.rows.states + 2 * lane.member * numAmps;
    QUEST_KEEP_LOOP
    for (unsigned index = lane.number; index < numAmps; index += lane.stride()) {
        const Amp amp = lane.ampAt(lane.program.maps[finalAddress](index), numWrittenBits);
        parts[2 * Index{index}] = amp.re;
        parts[2 * Index{index} + 1] = amp.im;
    }
}

template <typename Block>
QUEST_HOST_DEVICE void storeProbabilities(const Program& program, const Block& block, int numWrittenBits) {
    const Shape& shape = program.shape;
    const unsigned numStates = 1U << (shape.isDensityMatrix ? shape.numQubits / 2 : shape.numQubits);
    const unsigned numOutcomes = 1U << shape.numMeasuredQubits;
    const auto numLanes = static_cast<unsigned>(shape.lanesPerMember);
    const auto rowOf = [&](const Lane& lane) { return lane.arrays.rows.probabilities + lane.member * numOutcomes; };

    // If the outcomes are few, several lanes share each.
    const unsigned numSums = numOutcomes > numLanes ? numOutcomes : numLanes;
    block.forEachLane([&](const Lane& lane) {
        QUEST_KEEP_LOOP
        for (unsigned first = lane.number; first < numSums; first += numLanes) {
            double sum = 0;
            QUEST_KEEP_LOOP
            for (unsigned state = first; state < numStates; state += numSums)
                sum += populationAt(lane, program.maps[measuredAddress](state), numWrittenBits);
            (numOutcomes < numLanes ? lane.spareNumbers() : rowOf(lane))[first] = sum;
        }
    });
    if (numOutcomes >= numLanes) return;
    block.forEachLane([&](const Lane& lane) {
        if (static_cast<unsigned>(lane.number) >= numOutcomes) return;
        double sum = 0;
        QUEST_KEEP_LOOP
        for (unsigned k = lane.number; k < numLanes; k += numOutcomes) sum += lane.spareNumbers()[k];
        rowOf(lane)[lane.number] = sum;
    });
}

/// Draws as state::sample does: a uniform number picks a basis state from their running total, in ascending order. Each
/// lane sums one segment of the states, and a draw then finds its group, its segment and its state.
class Sampler {
public:
    QUEST_HOST_DEVICE Sampler(const Lane& lane, int numWrittenBits)
        : lane_(lane),
          numWrittenBits_(numWrittenBits),
          numStates_(1U << lane.shape().numSampledBits),
          length_(numStates_ / lane.stride() > slotsPerLane ? numStates_ / lane.stride() : slotsPerLane) {}

    [[nodiscard]] QUEST_HOST_DEVICE double sumSegment() const {
        double sum = 0;
        QUEST_KEEP_LOOP
        for (unsigned first = lane_.number * length_; first < (lane_.number + 1) * length_; first += slotsPerLane) {
            const Weights weights = weightsFrom(first);
            QUEST_UNROLL
            for (const double weight : weights.values) sum += weight;
        }
        return lane_.spareNumbers()[lane_.number] = sum;
    }

    QUEST_HOST_DEVICE void draw(Index* samples, Index numSamples, std::uint64_t key) const {
        if (lane_.number >= numSamples) return;
        const Shape& shape = lane_.shape();
        const double total = lane_.totalAt(0).values[0];
        if (!(total > 0 && isFinite(total))) return lane_.noteFault();
        QUEST_KEEP_LOOP
        for (Index k = lane_.number; k < numSamples; k += lane_.stride()) {
            double rest = total * toUniform(philox(key, 0, k).low);
            const int group = pick(lane_.sumsAt(0, 0), numLaneSums, shape.groupsPerMember, rest);
            const int firstLane = group * shape.lanesPerGroup;
            const int segment = firstLane + pick(lane_.spareNumbers() + firstLane, 1, shape.lanesPerGroup, rest);
            samples[k] = lane_.program.maps[sampledState](walk(segment * length_, rest));
        }
    }

private:
    struct Weights {
        double values[slotsPerLane];
    };

    [[nodiscard]] QUEST_HOST_DEVICE Weights weightsFrom(unsigned first) const {
        const AffineMap& map = lane_.program.maps[sampledAddress];
        const unsigned base = map(first);
        const unsigned axes[numAxes] = {map.columns[0], map.columns[1], map.columns[2]};
        Weights weights{};
        QUEST_UNROLL
        for (int k = 0; k < slotsPerLane; k++) {
            const double weight =
                first + k < numStates_ ? populationAt(lane_, base ^ offsetOfSlot(axes, k), numWrittenBits_) : 0;
            weights.values[k] = weight < 0 ? 0 : weight;
        }
        return weights;
    }

    /// Takes the weights before the chosen one from `rest`. If rounding leaves too much, the last positive one is
    /// chosen.
    QUEST_HOST_DEVICE static int pick(const double* weights, int stride, int count, double& rest) {
        int chosen = 0;
        double left = rest;
        QUEST_KEEP_LOOP
        for (int k = 0; k < count && left >= 0; k++) {
            if (!(weights[k * stride] > 0)) continue;
            chosen = k;
            rest = left;
            left -= weights[k * stride];
        }
        return chosen;
    }

    [[nodiscard]] QUEST_HOST_DEVICE unsigned walk(unsigned start, double rest) const {
        unsigned chosen = start;
        QUEST_KEEP_LOOP
        for (unsigned first = start; first < start + length_ && rest >= 0; first += slotsPerLane) {
            const Weights weights = weightsFrom(first);
            QUEST_UNROLL
            for (int k = 0; k < slotsPerLane; k++) {
                if (rest >= 0 && weights.values[k] > 0) chosen = first + k;
                rest -= weights.values[k];
            }
        }
        return chosen;
    }

    const Lane& lane_;
    int numWrittenBits_;
    unsigned numStates_;
    unsigned length_;
};

/// draw(lane, sampler) says where the lane's member wants its samples.
template <typename Block, typename Draw>
QUEST_HOST_DEVICE void storeSamples(const Block& block, int numWrittenBits, const Draw& draw) {
    block.forEachLane([](const Lane& lane) { lane.clearSums(1); });
    block.forWholeGroups([&](const Lane& lane) {
        Block::addUp(lane, 0, {{lane.isIdle() ? 0 : Sampler(lane, numWrittenBits).sumSegment(), 0, 0, 0}});
    });
    block.forEachLane([&](const Lane& lane) { draw(lane, Sampler(lane, numWrittenBits)); });
}

}  // namespace quest::gpu::batch
