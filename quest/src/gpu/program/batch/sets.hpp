/** @file
 * Runs members that differ in their values: their formulas and matrices, and the adjoint method for their gradients.
 */
#pragma once

#include "core/backend/kernels/formulas.hpp"
#include "gpu/program/batch/outputs.hpp"
#include "gpu/program/batch/passes.hpp"

namespace quest::gpu::batch {

QUEST_HOST_DEVICE PairMatrix adjointOf(const PairMatrix& x) {
    return {conjugate(x.a), conjugate(x.c), conjugate(x.b), conjugate(x.d)};
}

QUEST_HOST_DEVICE PairMatrix inverseOf(const PairMatrix& x) {
    const Amp determinant = x.a * x.d - x.b * x.c;
    const Amp factor = (1 / squaredMagnitude(determinant)) * conjugate(determinant);
    return {factor * x.d, -(factor * x.b), -(factor * x.c), factor * x.a};
}

/// A lane's part in working out its member's numbers, and the derivatives by them.
class Formulas {
public:
    QUEST_HOST_DEVICE explicit Formulas(const Lane& lane) : lane_(lane), program_(lane.program) {}

    QUEST_HOST_DEVICE void evaluateLevel(int level) const {
        forEachNode(level, [&](const FormulaNode& node) {
            if (level > 0)
                stepValues()[node.number - lane_.shape().numVariables] =
                    kernels::formulaValue(node.step, operand(node.step, 0), operand(node.step, 1));
            lane_.checkFinite(valueOf(node.number));
        });
    }

    [[nodiscard]] QUEST_HOST_DEVICE PairMatrix matrixOfButterfly(int butterfly) const {
        PairMatrix matrix = identityPair();
        QUEST_KEEP_LOOP
        for (int k = program_.factorStarts[butterfly]; k < program_.factorStarts[butterfly + 1]; k++)
            matrix = matrixOf(program_.factors[k]) * matrix;
        return matrix;
    }

    /// Turns the sums of undoStage into derivatives by the numbers in a butterfly's angles.
    QUEST_HOST_DEVICE void differentiateButterfly(int butterfly, int place) const {
        if (!program_.butterflies[butterfly].isVariable) return;

        // The derivative by the angle of a generator G is the trace of G H, with H = (C - C^dagger) / 2i.
        const LaneSums total = lane_.totalAt(place);
        const Amp corner{total.values[3] / 2, -total.values[2] / 2};
        PairMatrix overlaps{{total.values[0], 0}, corner, conjugate(corner), {total.values[1], 0}};
        const int first = program_.factorStarts[butterfly];
        QUEST_KEEP_LOOP
        for (int k = program_.factorStarts[butterfly + 1] - 1; k >= first; k--) {
            const Factor& factor = program_.factors[k];
            if (factor.number >= 0) {
                const PairMatrix weighted = program_.matrices[factor.matrix] * overlaps;
                uses()[factor.use] = factor.scale * (weighted.a.re + weighted.d.re);
            }
            if (k == first) break;
            const PairMatrix matrix = matrixOf(factor);
            overlaps = adjointOf(matrix) * overlaps * matrix;
        }
    }

    QUEST_HOST_DEVICE void differentiateLevel(int level) const {
        forEachNode(level, [&](const FormulaNode& node) {
            double slope = 0;
            for (int use = node.firstUse; use < node.endUse; use++) slope += uses()[use];
            if (level == 0) {
                lane_.arrays.rows.gradients[lane_.member * lane_.shape().numVariables + node.number] = slope;
                lane_.checkFinite(slope);
            }
            if (node.useOfFirst < 0) return;
            const kernels::FormulaSlopes slopes =
                kernels::formulaSlopes(node.step, operand(node.step, 0), operand(node.step, 1), valueOf(node.number));
            uses()[node.useOfFirst] = slope * slopes.byFirst;
            if (node.useOfSecond >= 0) uses()[node.useOfSecond] = slope * slopes.bySecond;
        });
    }

private:
    template <typename Visit>
    QUEST_HOST_DEVICE void forEachNode(int level, const Visit& visit) const {
        QUEST_KEEP_LOOP
        for (int k = program_.levelStarts[level] + lane_.number; k < program_.levelStarts[level + 1];
             k += lane_.stride())
            visit(program_.nodes[k]);
    }

    /// A generator is a Pauli matrix or a diagonal projector, so its square is diagonal, with entries of 0 or 1.
    [[nodiscard]] QUEST_HOST_DEVICE PairMatrix matrixOf(const Factor& factor) const {
        const PairMatrix g = program_.matrices[factor.matrix];
        if (factor.number < 0) return g;
        const double half = (factor.scale * valueOf(factor.number) + factor.offset) / 2;
        lane_.checkFinite(half);
        const double cosine = std::cos(half);
        const double sine = std::sin(half);
        const bool isDiagonal = g.b.re == 0 && g.b.im == 0;
        return {{isDiagonal && g.a.re == 0 ? 1 : cosine, -sine * g.a.re},
                {sine * g.b.im, -sine * g.b.re},
                {sine * g.c.im, -sine * g.c.re},
                {isDiagonal && g.d.re == 0 ? 1 : cosine, -sine * g.d.re}};
    }

    [[nodiscard]] QUEST_HOST_DEVICE double valueOf(int number) const {
        const int numVariables = lane_.shape().numVariables;
        return number < numVariables ? lane_.arrays.rows.values[lane_.member * numVariables + number]
                                     : stepValues()[number - numVariables];
    }

    [[nodiscard]] QUEST_HOST_DEVICE double operand(const FormulaStep& step, int position) const {
        return position < kernels::numOperands(step) ? valueOf(position == 0 ? step.first : step.second) : 0;
    }

    [[nodiscard]] QUEST_HOST_DEVICE double* stepValues() const {
        return lane_.arrays.seatNumbers + lane_.seat * lane_.shape().numbersPerSeat();
    }
    [[nodiscard]] QUEST_HOST_DEVICE double* uses() const { return stepValues() + lane_.shape().numSteps; }

    const Lane& lane_;
    const Program& program_;
};

QUEST_HOST_DEVICE void loadInitialState(const Lane& lane) {
    const unsigned numAmps = 1U << lane.shape().numQubits;
    const double* const parts = lane.arrays.rows.initialStates + 2 * lane.member * numAmps;
    QUEST_KEEP_LOOP
    for (unsigned index = lane.number; index < numAmps; index += lane.stride()) {
        const Amp amp{parts[2 * Index{index}], parts[2 * Index{index} + 1]};
        lane.checkFinite(squaredMagnitude(amp));
        lane.ket()[lane.program.maps[initialAddress](index)] = amp;
    }
}

/// A lane's share of the trace of an observable times a density matrix. That is linear in the ket, so the bra is the
/// observable itself, and is halved because only one side of the product varies.
template <bool WantsGradients>
QUEST_HOST_DEVICE double traceWith(const Lane& lane, const Observation& observation, int numWrittenBits) {
    const Program& program = lane.program;
    const int numRowBits = lane.shape().numQubits / 2;
    const double weight = WantsGradients ? weightOfObservable(lane, observation.observable) / 2 : 0;
    double energy = 0;
    QUEST_KEEP_LOOP
    for (unsigned row = lane.number; row < 1U << numRowBits; row += lane.stride()) {
        QUEST_KEEP_LOOP
        for (int k = observation.firstGroup; k < observation.endGroup; k++) {
            const TermGroup group = program.termGroups[k];
            const unsigned address = program.maps[finalAddress](row | ((row ^ group.flip) << numRowBits));
            if ((address >> numWrittenBits) != 0) continue;
            double size = 0;
            QUEST_KEEP_LOOP
            for (int t = group.firstTerm; t < group.endTerm; t++)
                size +=
                    holds(program.terms[t].isNegated.atBase, row) ? -program.terms[t].weight : program.terms[t].weight;
            const Amp element = group.isImaginary ? Amp{0, size} : Amp{size, 0};
            energy += (conjugate(element) * lane.ket()[address]).re;
            if constexpr (WantsGradients) lane.bra()[address] = lane.bra()[address] + weight * element;
        }
    }
    return energy;
}

template <bool WantsGradients, typename Block>
QUEST_HOST_DEVICE void observeDensityMatrix(const Program& program, const Block& block, int numWrittenBits) {
    QUEST_KEEP_LOOP
    for (int k = 0; k < program.shape.numDensityObservations; k++) {
        const Observation& observation = program.observations[k];
        block.forEachLane([](const Lane& lane) { lane.clearSums(1); });
        block.forWholeGroups([&](const Lane& lane) {
            const double energy = lane.isIdle() ? 0 : traceWith<WantsGradients>(lane, observation, numWrittenBits);
            Block::addUp(lane, 0, {{energy, 0, 0, 0}});
        });
        block.forEachLane([&](const Lane& lane) {
            if (lane.number == 0) lane.energies()[observation.observable] = lane.totalAt(0).values[0];
        });
    }
}

/// Takes the ket and the bra back through a pass, and finds the derivatives by the numbers in its angles.
template <typename Block>
QUEST_HOST_DEVICE void undoPass(const Program& program, const Block& block, int number) {
    const Pass& pass = program.passes[number];
    const auto forEachButterfly = [&](const Lane& lane, const auto& visit) {
        QUEST_KEEP_LOOP
        for (int k = pass.firstButterfly + lane.number; k < pass.endButterfly; k += lane.stride())
            visit(k, k - pass.firstButterfly);
    };
    block.forEachLane([&](const Lane& lane) {
        lane.clearSums(pass.endButterfly - pass.firstButterfly);
        forEachButterfly(lane, [&](int butterfly, int place) {
            const PairMatrix matrix = Formulas(lane).matrixOfButterfly(butterfly);
            lane.butterflies()[place] = {program.butterflies[butterfly], adjointOf(matrix)};
            if (const int offset = program.shape.inversesOffset; offset != 0)
                lane.butterflies()[place + offset].matrix = inverseOf(matrix);
        });
    });
    forEachTile(program, block, pass, pass.numBits, pass.numBits, {number > 0, true, number > 0}, [&](unsigned tile) {
        QUEST_KEEP_LOOP
        for (int k = pass.stages.end - 1; k >= pass.stages.first; k--)
            block.forWholeGroups([&](const Lane& lane) { undoStage<Block>(lane, program.stages[k], tile); });
    });
    block.forEachLane([&](const Lane& lane) {
        forEachButterfly(lane,
                         [&](int butterfly, int place) { Formulas(lane).differentiateButterfly(butterfly, place); });
    });
}

template <typename Block>
QUEST_HOST_DEVICE void storeOutputs(const Program& program, const Arrays& arrays, const Block& block,
                                    int numWrittenBits) {
    if (arrays.rows.states != nullptr) block.forEachLane([&](const Lane& lane) { storeState(lane, numWrittenBits); });
    if (arrays.rows.probabilities != nullptr) storeProbabilities(program, block, numWrittenBits);
    if (arrays.numSamples == 0) return;
    storeSamples(block, numWrittenBits, [&](const Lane& lane, const Sampler& sampler) {
        sampler.draw(arrays.rows.samples + lane.member * arrays.numSamples, arrays.numSamples,
                     arrays.rows.sampleKeys[lane.member]);
    });
}

/// Runs the members that one block holds, from their preparation to their results.
template <bool WantsGradients, typename Block>
QUEST_HOST_DEVICE void runSets(const Program& program, const Arrays& arrays, const Block& block) {
    const Shape& shape = program.shape;
    // The first pass that observes a tiled member starts its bra, if there is such a pass.
    const bool clearsBra = shape.wantsGradients && !(shape.isTiled() && shape.firstObservingPass < shape.numPasses);
    block.forEachLane([&](const Lane& lane) {
        startMember(lane);
        QUEST_KEEP_LOOP
        for (unsigned address = lane.number; clearsBra && address < 1U << shape.numBits; address += lane.stride())
            lane.bra()[address] = {0, 0};
    });
    int numWrittenBits = numBitsAtStart(shape);
    if (arrays.rows.initialStates != nullptr) {
        block.forEachLane([](const Lane& lane) { loadInitialState(lane); });
        numWrittenBits = shape.numBits;
    }
    QUEST_KEEP_LOOP
    for (int level = 0; level < shape.numLevels; level++)
        block.forEachLane([&](const Lane& lane) { Formulas(lane).evaluateLevel(level); });

    const auto prepare = [](const Lane& lane, int butterfly) {
        return PreparedButterfly{lane.program.butterflies[butterfly], Formulas(lane).matrixOfButterfly(butterfly)};
    };
    QUEST_KEEP_LOOP
    for (int k = 0; k < shape.numPasses; k++)
        numWrittenBits = runPass<false, WantsGradients>(program, block, k, numWrittenBits, {}, prepare);
    observeDensityMatrix<WantsGradients>(program, block, numWrittenBits);
    block.forEachLane([&](const Lane& lane) {
        QUEST_KEEP_LOOP
        for (int k = lane.number; k < shape.numObservables; k += lane.stride()) lane.checkFinite(lane.energies()[k]);
    });

    if constexpr (WantsGradients) {
        QUEST_KEEP_LOOP
        for (int k = shape.numGatePasses - 1; k >= 0; k--) undoPass(program, block, k);
        QUEST_KEEP_LOOP
        for (int level = shape.numLevels - 1; level >= 0; level--)
            block.forEachLane([&](const Lane& lane) { Formulas(lane).differentiateLevel(level); });
    } else {
        storeOutputs(program, arrays, block, numWrittenBits);
    }
}

}  // namespace quest::gpu::batch
