/** @file
 * What the lanes of a block do to run a BatchProgram, on a GPU or on the host.
 *
 * A Block has two ways to run a function of a BatchLane on all of its lanes, and each ends with a barrier:
 * `forEachLane(body)`, and `sumOverGroups(place, body)`, which adds up the LaneSums that the lanes of each group return
 * and stores them in BatchLane::sumsAt(place, group).
 */
#pragma once

#include <cmath>

#include "core/backend/kernels/formulas.hpp"
#include "gpu/program/batch_program.hpp"
#include "gpu/program/tile_layout.hpp"

namespace quest::gpu {

inline constexpr int numLaneSums = 4;

struct LaneSums {
    double values[numLaneSums] = {};
};

QUEST_HOST_DEVICE PairMatrix operator*(const PairMatrix& x, const PairMatrix& y) {
    return {multiplyAdd(x.a, y.a, x.b * y.c), multiplyAdd(x.a, y.b, x.b * y.d), multiplyAdd(x.c, y.a, x.d * y.c),
            multiplyAdd(x.c, y.b, x.d * y.d)};
}

QUEST_HOST_DEVICE PairMatrix adjointOf(const PairMatrix& x) {
    return {conjugate(x.a), conjugate(x.c), conjugate(x.b), conjugate(x.d)};
}

/// One lane's part in the work on one member.
class BatchLane {
public:
    /// `shared` is the member's own shared memory.
    QUEST_HOST_DEVICE BatchLane(const BatchProgram& program, const BatchArrays& arrays, BatchAmplitude* shared,
                                Index member, int lane)
        : program_(program), shape_(program.shape), arrays_(arrays), ket_(shared), member_(member), lane_(lane) {}

    [[nodiscard]] QUEST_HOST_DEVICE double* sumsAt(int place, int group) const {
        // The lanes that read neighbouring places at the same time use different banks.
        return reinterpret_cast<double*>(ket_ + shape_.sumsOffset) + (group * numPlaces() + place) * numLaneSums;
    }

    QUEST_HOST_DEVICE void prepareState() const {
        for (int address = lane_; address < shape_.numAmps; address += shape_.lanesPerMember)
            ket_[address] = {address == 0 ? 1.0 : 0.0, 0};
    }

    QUEST_HOST_DEVICE void evaluateLevel(int level) const {
        for (int k = program_.levelStarts[level] + lane_; k < program_.levelStarts[level + 1];
             k += shape_.lanesPerMember) {
            const FormulaNode& node = program_.nodes[k];
            stepValues()[node.number - shape_.numVariables] =
                kernels::formulaValue(node.step, operand(node.step, 0), operand(node.step, 1));
        }
    }

    /// Works out the matrices of the butterflies from `first` to `end`.
    QUEST_HOST_DEVICE void prepareMatrices(int first, int end) const {
        if (first + lane_ >= end) return;
        const Butterfly& butterfly = program_.butterflies[first + lane_];
        PairMatrix matrix{{1, 0}, {0, 0}, {0, 0}, {1, 0}};
        QUEST_KEEP_LOOP
        for (int k = butterfly.firstFactor; k < butterfly.endFactor; k++)
            matrix = matrixOf(program_.factors[k]) * matrix;
        matrices()[lane_] = matrix;
    }

    /// `place` is the butterfly's position among those whose matrices were last prepared.
    QUEST_HOST_DEVICE void applyButterfly(const Butterfly& butterfly, int place) const {
        const PairMatrix matrix = matrices()[place];
        forEachPair(butterfly, [&](PairAddress address) { store(ket_, address, times(matrix, load(ket_, address))); });
    }

    /// Takes the bra and the ket back through a butterfly. Returns this lane's share of C = ket bra^dagger, a 2x2
    /// matrix, as Im C00, Im C11 and the parts of C01 - conj(C10), from which the derivative by any factor's angle
    /// follows.
    [[nodiscard]] QUEST_HOST_DEVICE LaneSums undoButterfly(const Butterfly& butterfly, int place) const {
        const PairMatrix matrix = adjointOf(matrices()[place]);
        double firstOverlap = 0;
        double secondOverlap = 0;
        BatchAmplitude cross{0, 0};
        forEachPair(butterfly, [&](PairAddress address) {
            const Pair k = load(ket_, address);
            const Pair b = load(bra(), address);
            firstOverlap = multiplyAdd(k.first, conjugate(b.first), {0, firstOverlap}).im;
            secondOverlap = multiplyAdd(k.second, conjugate(b.second), {0, secondOverlap}).im;
            cross = multiplyAdd(k.first, conjugate(b.second), multiplyAdd(-b.first, conjugate(k.second), cross));
            store(ket_, address, times(matrix, k));
            store(bra(), address, times(matrix, b));
        });
        return {{firstOverlap, secondOverlap, cross.re, cross.im}};
    }

    /// Returns this lane's share of the energy, and stores its share of the bra, which is the observable times the ket.
    template <bool WantsGradients>
    [[nodiscard]] QUEST_HOST_DEVICE LaneSums observe() const {
        const int stride = shape_.lanesPerMember;
        double energy = 0;
        QUEST_KEEP_LOOP
        for (int base = lane_; base < shape_.numAmps; base += ampsPerVisit * stride) {
            BatchAmplitude image[ampsPerVisit] = {};
            for (int k = 0; k < shape_.numTermGroups; k++) addImage(program_.termGroups[k], base, image);
            QUEST_UNROLL
            for (int k = 0; k < ampsPerVisit; k++) {
                energy = multiplyAdd(conjugate(ket_[base + k * stride]), image[k], {energy, 0}).re;
                if constexpr (WantsGradients) bra()[base + k * stride] = image[k];
            }
        }
        // Zero times a formula that is not finite is NaN, which the energy must then be.
        for (int k = lane_; k < shape_.numSteps; k += stride) energy += 0 * stepValues()[k];
        return {{energy, 0, 0, 0}};
    }

    QUEST_HOST_DEVICE void storeEnergy() const {
        if (lane_ == 0) arrays_.energies[member_] = totalAt(0).values[0];
    }

    /// Turns the sums of undoButterfly, for the butterflies from `first` to `end`, into derivatives by the numbers in
    /// the angles.
    QUEST_HOST_DEVICE void differentiateButterflies(int first, int end) const {
        if (first + lane_ >= end) return;
        const Butterfly& butterfly = program_.butterflies[first + lane_];
        if (!butterfly.isVariable) return;

        // The derivative by the angle of a generator G is the trace of G H, with H = (C - C^dagger) / 2i.
        const LaneSums total = totalAt(lane_);
        const BatchAmplitude corner{total.values[3] / 2, -total.values[2] / 2};
        PairMatrix overlaps{{total.values[0], 0}, corner, conjugate(corner), {total.values[1], 0}};
        QUEST_KEEP_LOOP
        for (int k = butterfly.endFactor - 1; k >= butterfly.firstFactor; k--) {
            const ButterflyFactor& factor = program_.factors[k];
            if (factor.number >= 0) {
                const PairMatrix weighted = factor.matrix * overlaps;
                uses()[factor.use] = factor.scale * (weighted.a.re + weighted.d.re);
            }
            if (k == butterfly.firstFactor) break;
            const PairMatrix matrix = matrixOf(factor);
            overlaps = adjointOf(matrix) * overlaps * matrix;
        }
    }

    QUEST_HOST_DEVICE void differentiateLevel(int level) const {
        for (int k = program_.levelStarts[level] + lane_; k < program_.levelStarts[level + 1];
             k += shape_.lanesPerMember) {
            const FormulaNode& node = program_.nodes[k];
            double slope = 0;
            for (int use = node.firstUse; use < node.endUse; use++) slope += uses()[use];
            if (level == 0) arrays_.gradients[member_ * shape_.numVariables + node.number] = slope;
            if (node.useOfFirst < 0) continue;
            const kernels::FormulaSlopes slopes =
                kernels::formulaSlopes(node.step, operand(node.step, 0), operand(node.step, 1), valueOf(node.number));
            uses()[node.useOfFirst] = slope * slopes.byFirst;
            if (node.useOfSecond >= 0) uses()[node.useOfSecond] = slope * slopes.bySecond;
        }
    }

private:
    /// The amplitudes that share the decoding of each of the observable's terms.
    static constexpr int ampsPerVisit = 4;

    struct Pair {
        BatchAmplitude first, second;
    };

    struct PairAddress {
        unsigned first, second;
        bool isNegated;
    };

    QUEST_HOST_DEVICE static Pair load(const BatchAmplitude* amps, PairAddress address) {
        const BatchAmplitude second = amps[address.second];
        return {amps[address.first], address.isNegated ? -second : second};
    }

    QUEST_HOST_DEVICE static void store(BatchAmplitude* amps, PairAddress address, const Pair& pair) {
        amps[address.first] = pair.first;
        amps[address.second] = address.isNegated ? -pair.second : pair.second;
    }

    QUEST_HOST_DEVICE static Pair times(const PairMatrix& matrix, const Pair& pair) {
        return {multiplyAdd(matrix.a, pair.first, matrix.b * pair.second),
                multiplyAdd(matrix.c, pair.first, matrix.d * pair.second)};
    }

    template <typename Visit>
    QUEST_HOST_DEVICE void forEachPair(const Butterfly& butterfly, const Visit& visit) const {
        if (lane_ >= butterfly.numLanes) return;
        if (butterfly.hasSigns)
            visitPairs<Butterfly::signBit>(butterfly, visit);
        else
            visitPairs<0>(butterfly, visit);
    }

    template <unsigned SignBit, typename Visit>
    QUEST_HOST_DEVICE void visitPairs(const Butterfly& butterfly, const Visit& visit) const {
        const auto lane = static_cast<unsigned>(lane_);
        const unsigned base =
            butterfly.byLaneInGroup[lane % maxLanesPerGroup] ^ butterfly.byGroup[lane / maxLanesPerGroup];
        const unsigned flip = butterfly.flip;
        const int numRounds = butterfly.numRounds;
        QUEST_UNROLL
        for (int round = 0; round < pairsPerLane; round++) {
            if (round >= numRounds) continue;
            const unsigned coded = base ^ butterfly.byRound[round];
            const unsigned first = coded & ~SignBit;
            visit(PairAddress{first, first ^ flip, coded != first});
        }
    }

    QUEST_HOST_DEVICE void addImage(const AddressTermGroup& group, unsigned base,
                                    BatchAmplitude (&image)[ampsPerVisit]) const {
        const unsigned stride = shape_.lanesPerMember;
        double elements[ampsPerVisit] = {};
        QUEST_KEEP_LOOP
        for (int t = group.firstTerm; t < group.endTerm; t++) {
            const AddressTerm term = program_.terms[t];
            const double even = hasOddParity(base & term.signs) ? -term.weight : term.weight;
            const double odd = (term.signs & stride) != 0 ? -even : even;
            const double upperSign = (term.signs & (2 * stride)) != 0 ? -1 : 1;
            elements[0] += even;
            elements[1] += odd;
            elements[2] += upperSign * even;
            elements[3] += upperSign * odd;
        }
        QUEST_UNROLL
        for (int k = 0; k < ampsPerVisit; k++) {
            const BatchAmplitude amp = ket_[(base + k * stride) ^ group.flip];
            image[k] = image[k] + elements[k] * (group.isImaginary ? BatchAmplitude{-amp.im, amp.re} : amp);
        }
    }

    /// A generator is a Pauli matrix or a diagonal projector, so its square is diagonal, with entries of 0 or 1.
    [[nodiscard]] QUEST_HOST_DEVICE PairMatrix matrixOf(const ButterflyFactor& factor) const {
        const PairMatrix g = factor.matrix;
        if (factor.number < 0) return g;
        const double half = (factor.scale * valueOf(factor.number) + factor.offset) / 2;
        const double cosine = std::cos(half);
        const double sine = std::sin(half);
        const bool isDiagonal = g.b.re == 0 && g.b.im == 0;
        return {{isDiagonal && g.a.re == 0 ? 1 : cosine, -sine * g.a.re},
                {sine * g.b.im, -sine * g.b.re},
                {sine * g.c.im, -sine * g.c.re},
                {isDiagonal && g.d.re == 0 ? 1 : cosine, -sine * g.d.re}};
    }

    [[nodiscard]] QUEST_HOST_DEVICE LaneSums totalAt(int place) const {
        LaneSums total;
        for (int group = 0; group < shape_.groupsPerMember; group++) {
            QUEST_UNROLL
            for (int k = 0; k < numLaneSums; k++) total.values[k] += sumsAt(place, group)[k];
        }
        return total;
    }

    [[nodiscard]] QUEST_HOST_DEVICE double valueOf(int number) const {
        return number < shape_.numVariables ? arrays_.values[member_ * shape_.numVariables + number]
                                            : stepValues()[number - shape_.numVariables];
    }

    [[nodiscard]] QUEST_HOST_DEVICE double operand(const FormulaStep& step, int position) const {
        return position < kernels::numOperands(step) ? valueOf(position == 0 ? step.first : step.second) : 0;
    }

    [[nodiscard]] QUEST_HOST_DEVICE int numPlaces() const { return shape_.wantsGradients ? shape_.lanesPerGroup : 1; }
    [[nodiscard]] QUEST_HOST_DEVICE BatchAmplitude* bra() const { return ket_ + shape_.numAmps; }
    [[nodiscard]] QUEST_HOST_DEVICE PairMatrix* matrices() const {
        return reinterpret_cast<PairMatrix*>(ket_ + shape_.matricesOffset);
    }
    [[nodiscard]] QUEST_HOST_DEVICE double* stepValues() const {
        return arrays_.workspace + member_ * shape_.workspacePerMember();
    }
    [[nodiscard]] QUEST_HOST_DEVICE double* uses() const { return stepValues() + shape_.numSteps; }

    const BatchProgram& program_;
    const BatchShape& shape_;
    const BatchArrays& arrays_;
    BatchAmplitude* ket_;
    Index member_;
    int lane_;
};

/// The adjoint method, from the final ket and its bra back to the variables.
template <typename Block>
QUEST_HOST_DEVICE void runBackwardPass(const BatchProgram& program, const Block& block) {
    const BatchShape& shape = program.shape;
    for (int end = shape.numButterflies; end > 0; end -= shape.lanesPerGroup) {
        const int first = end > shape.lanesPerGroup ? end - shape.lanesPerGroup : 0;
        block.forEachLane([&](const BatchLane& lane) { lane.prepareMatrices(first, end); });
        for (int k = end - 1; k >= first; k--)
            block.sumOverGroups(k - first, [&](const BatchLane& lane) {
                return lane.undoButterfly(program.butterflies[k], k - first);
            });
        block.forEachLane([&](const BatchLane& lane) { lane.differentiateButterflies(first, end); });
    }
    for (int level = shape.numLevels - 1; level >= 0; level--)
        block.forEachLane([&](const BatchLane& lane) { lane.differentiateLevel(level); });
}

/// Runs the members that one block holds, from their preparation to their results.
template <bool WantsGradients, typename Block>
QUEST_HOST_DEVICE void runMembers(const BatchProgram& program, const Block& block) {
    const BatchShape& shape = program.shape;
    block.forEachLane([](const BatchLane& lane) { lane.prepareState(); });
    for (int level = 1; level < shape.numLevels; level++)
        block.forEachLane([&](const BatchLane& lane) { lane.evaluateLevel(level); });
    for (int first = 0; first < shape.numButterflies; first += shape.lanesPerGroup) {
        const int end =
            first + shape.lanesPerGroup < shape.numButterflies ? first + shape.lanesPerGroup : shape.numButterflies;
        block.forEachLane([&](const BatchLane& lane) { lane.prepareMatrices(first, end); });
        for (int k = first; k < end; k++)
            block.forEachLane([&](const BatchLane& lane) { lane.applyButterfly(program.butterflies[k], k - first); });
    }
    block.sumOverGroups(0, [](const BatchLane& lane) { return lane.observe<WantsGradients>(); });
    block.forEachLane([](const BatchLane& lane) { lane.storeEnergy(); });
    if constexpr (WantsGradients) runBackwardPass(program, block);
}

}  // namespace quest::gpu
