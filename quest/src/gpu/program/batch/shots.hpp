/** @file
 * Runs members that differ in their decisions.
 *
 * The lanes first make every draw that needs no state. A leg then applies the gates up to the next fork that must
 * read the state, and leaves out all others, so butterflies may be fused and reordered across forks that seldom read.
 */
#pragma once

#include "gpu/program/batch/outputs.hpp"
#include "gpu/program/batch/passes.hpp"

namespace quest::gpu::batch {

/// Marks a decision that must be looked at in order: a logic step, a fork with a condition, or one that reads.
inline constexpr std::uint16_t isPendingFlag = 1U << 15;

/// A read whose branch is given serves only to normalise the state. A draw almost never picks a weight below 2^-53, so
/// the norm cannot underflow if this many in a row are skipped.
inline constexpr int maxSkippedReads = 12;

QUEST_HOST_DEVICE void drawWithoutState(const Lane& lane) {
    const ShotMember& shot = lane.arrays.shots[lane.member];
    QUEST_KEEP_LOOP
    for (int k = lane.number; k < lane.shape().numDecisions; k += lane.stride()) {
        const DecisionStep& step = lane.program.decisions[k];
        ShotDecision& decision = lane.decisions()[k];
        if (k >= shot.numGiven && step.numBranches > 0 && !(k == shot.numGiven && decision.wasRead())) {
            const double* const probabilities = lane.program.numbers + step.minProbabilities;
            const int branch = pickBranch(leadersDraw(lane.arrays.seed, shot.shot, drawNumber(k, false)),
                                          step.numBranches + 1, [&](int b) { return probabilities[b]; });
            decision.bits = branch == step.numBranches ? ShotDecision::wasReadFlag : branch;
        }
        if (decision.wasRead() || step.numBranches == 0 || step.condition >= 0) decision.bits |= isPendingFlag;
    }
    if (lane.number == 0) lane.leg() = {};
}

/// One lane settles the decisions up to the next that must read the state, which ends the next leg.
QUEST_HOST_DEVICE void planLeg(const Lane& lane) {
    Leg& leg = lane.leg();
    ShotDecision* const decisions = lane.decisions();
    const int numDecisions = lane.shape().numDecisions;
    const int numGiven = lane.arrays.shots[lane.member].numGiven;
    leg.from = leg.to;
    int k = leg.from + 1;
    QUEST_KEEP_LOOP
    for (; k < numDecisions; k++) {
        if ((decisions[k].bits & isPendingFlag) == 0) continue;
        decisions[k].bits &= ~isPendingFlag;
        const DecisionStep& step = lane.program.decisions[k];
        if (step.numBranches == 0)
            decisions[k].bits =
                logicValue(step.logic, decisions[step.first].branch() != 0, decisions[step.second].branch() != 0);
        else if (step.condition >= 0 && decisions[step.condition].branch() == 0)
            decisions[k].bits = ShotDecision::wasSkippedFlag;
        else if (decisions[k].wasRead() && (k >= numGiven || leg.numSkippedReads++ == maxSkippedReads))
            break;
    }
    leg.to = k < numDecisions ? k : numDecisions;
    leg.numSkippedReads = 0;
}

QUEST_HOST_DEVICE PreparedButterfly prepareForShot(const Lane& lane, int butterfly) {
    const Program& program = lane.program;
    const Leg& leg = lane.leg();
    PairMatrix product = identityPair();
    QUEST_KEEP_LOOP
    for (int k = program.factorStarts[butterfly]; k < program.factorStarts[butterfly + 1]; k++) {
        const Factor& factor = program.factors[k];
        if (factor.position <= leg.from || factor.position > leg.to) continue;
        if (factor.condition >= 0 && lane.decisions()[factor.condition].branch() == 0) continue;
        const ShotDecision decision = factor.decision < 0 ? ShotDecision{} : lane.decisions()[factor.decision];
        if (decision.wasSkipped()) continue;
        product = program.matrices[factor.matrix + decision.branch()] * product;
        if (factor.rescales && factor.decision == leg.from)
            product = {leg.scale * product.a, leg.scale * product.b, leg.scale * product.c, leg.scale * product.d};
    }
    PreparedButterfly prepared{program.butterflies[butterfly], product};
    if (isIdentity(product)) prepared.butterfly.opcode = opcodeOf(Form::idle, 0);
    return prepared;
}

/// The fork that the lane's member reads next, or null.
QUEST_HOST_DEVICE const DecisionStep* forkToRead(const Lane& lane) {
    if (lane.isIdle() || lane.leg().to >= lane.shape().numDecisions) return nullptr;
    return &lane.program.decisions[lane.leg().to];
}

/// A lane's share of the expectations of a fork's strings, from number `first` on.
QUEST_HOST_DEVICE LaneSums readStrings(const Lane& lane, const DecisionStep& fork, int first, int numWrittenBits) {
    ReadString strings[numLaneSums];
    QUEST_UNROLL
    for (int k = 0; k < numLaneSums; k++)
        strings[k] = first + k < fork.numStrings ? lane.program.strings[fork.firstString + first + k] : ReadString{};

    // The loads of several amplitudes are started together, to hide their latency.
    constexpr int numAtOnce = 4;
    LaneSums sums;
    QUEST_KEEP_LOOP
    for (unsigned base = lane.number; base < 1U << numWrittenBits; base += numAtOnce * lane.stride()) {
        Amp amps[numAtOnce];
        QUEST_UNROLL
        for (int j = 0; j < numAtOnce; j++) amps[j] = lane.ampAt(base + j * lane.stride(), numWrittenBits);
        QUEST_UNROLL
        for (int k = 0; k < numLaneSums; k++) {
            if (first + k >= fork.numStrings) continue;
            QUEST_UNROLL
            for (int j = 0; j < numAtOnce; j++) {
                const unsigned address = base + j * lane.stride();
                Amp other = strings[k].flip == 0 ? amps[j] : lane.ampAt(address ^ strings[k].flip, numWrittenBits);
                if (strings[k].isImaginary) other = {-other.im, other.re};
                const double term = (conjugate(amps[j]) * other).re;
                sums.values[k] += holds(strings[k].isNegated, address) ? -term : term;
            }
        }
    }
    return sums;
}

/// One lane draws the branch of a fork whose strings have been read, unless it is given.
QUEST_HOST_DEVICE void decide(const Lane& lane, const DecisionStep& fork) {
    double* const expectations = lane.spareNumbers();
    QUEST_KEEP_LOOP
    for (int first = 0; first < fork.numStrings; first += numLaneSums) {
        const LaneSums total = lane.totalAt(first / numLaneSums);
        QUEST_UNROLL
        for (int k = 0; k < numLaneSums; k++) expectations[first + k] = total.values[k];
    }
    const auto weightOf = [&](int branch) {
        const double* const effect = lane.program.numbers + fork.effects + branch * fork.numStrings;
        double weight = 0;
        QUEST_KEEP_LOOP
        for (int k = 0; k < fork.numStrings; k++) weight += effect[k] * expectations[k];
        return weight < 0 ? 0 : weight;
    };

    Leg& leg = lane.leg();
    const Arrays& arrays = lane.arrays;
    const ShotMember& shot = arrays.shots[lane.member];
    const double* const minProbabilities = lane.program.numbers + fork.minProbabilities;
    ShotDecision& decision = lane.decisions()[leg.to];
    if (leg.to >= shot.numGiven) {
        double total = 0;
        QUEST_KEEP_LOOP
        for (int branch = 0; branch < fork.numBranches; branch++) {
            const double weight = weightOf(branch);
            total += weight;
            if (shot.logColumn >= 0)
                arrays.weightLog[leg.numLoggedWeights++ * arrays.numLogColumns + shot.logColumn] = weight;
        }
        const double uniform = leadersDraw(arrays.seed, shot.shot, drawNumber(leg.to, true));
        int branch = pickBranch(uniform, fork.numBranches,
                                [&](int b) { return excessWeight(weightOf(b), total, minProbabilities[b]); });
        if (branch < 0) branch = pickBranch(uniform, fork.numBranches, weightOf);
        if (branch < 0 || !isFinite(total)) lane.noteFault();
        decision.bits = ShotDecision::wasReadFlag | (branch < 0 ? 0 : branch);
    }
    // The program's matrices are already divided by the root of a minProbability that is not 0.
    const double divisor = minProbabilities[decision.branch()];
    const double weight = weightOf(decision.branch());
    leg.scale = weight > 0 ? std::sqrt((divisor > 0 ? divisor : 1) / weight) : 1;
}

template <typename Block>
QUEST_HOST_DEVICE void readForks(const Program& program, const Block& block, int numWrittenBits) {
    const int numPlaces = (program.shape.maxStrings + numLaneSums - 1) / numLaneSums;
    block.forEachLane([&](const Lane& lane) { lane.clearSums(numPlaces); });
    block.forWholeGroups([&](const Lane& lane) {
        const DecisionStep* const fork = forkToRead(lane);
        QUEST_KEEP_LOOP
        for (int place = 0; place < numPlaces; place++) {
            const int first = place * numLaneSums;
            const bool reads = fork != nullptr && first < fork->numStrings;
            Block::addUp(lane, place, reads ? readStrings(lane, *fork, first, numWrittenBits) : LaneSums{});
        }
    });
}

/// Each shot takes the fork at which its last leg ended, and plans the next.
template <typename Block>
QUEST_HOST_DEVICE void startLegs(const Block& block, bool isFirst) {
    block.forEachLane([&](const Lane& lane) {
        if (lane.number != 0) return;
        if (const DecisionStep* const fork = isFirst ? nullptr : forkToRead(lane)) decide(lane, *fork);
        planLeg(lane);
    });
}

/// Runs the shots that one block holds. They run each leg together, until all have finished.
template <typename Block>
QUEST_HOST_DEVICE void runShots(const Program& program, const Arrays& arrays, const Block& block) {
    const Shape& shape = program.shape;
    block.forEachLane([](const Lane& lane) {
        startMember(lane);
        drawWithoutState(lane);
    });
    const auto prepare = [](const Lane& lane, int butterfly) { return prepareForShot(lane, butterfly); };
    int numWrittenBits = numBitsAtStart(shape);
    int firstPass = 0;
    QUEST_KEEP_LOOP
    for (bool isFirst = true, reads = true; reads; isFirst = false) {
        startLegs(block, isFirst);
        Positions positions{shape.numDecisions, -1};
        reads = false;
        block.forEachMember([&](const Lane& lane) {
            const Leg& leg = lane.leg();
            if (leg.from >= shape.numDecisions) return;
            positions = {leg.from < positions.from ? leg.from : positions.from,
                         leg.to > positions.to ? leg.to : positions.to};
            reads = reads || leg.to < shape.numDecisions;
        });

        // After the last leg come the passes that only observe.
        while (firstPass < shape.numGatePasses && program.passes[firstPass].stages.maxPosition <= positions.from)
            firstPass++;
        QUEST_KEEP_LOOP
        for (int k = firstPass; k < (reads ? shape.numGatePasses : shape.numPasses); k++) {
            const Pass& pass = program.passes[k];
            if (reads && pass.minLaterPosition > positions.to) break;
            if (k >= shape.numGatePasses || positions.meet(pass.stages))
                numWrittenBits = runPass<true, false>(program, block, k, numWrittenBits, positions, prepare);
        }
        if (reads) readForks(program, block, numWrittenBits);
    }

    if (arrays.rows.samples == nullptr) return;
    storeSamples(block, numWrittenBits, [&](const Lane& lane, const Sampler& sampler) {
        const ShotMember& shot = arrays.shots[lane.member];
        sampler.draw(arrays.rows.samples + shot.firstSample, shot.numSamples, shot.sampleKey);
    });
}

}  // namespace quest::gpu::batch
