#include "gpu/program/tensor_encoder.hpp"

#include <algorithm>

#include "core/operations/matrix.hpp"
#include "core/planner/partition.hpp"
#include "gpu/program/swizzle.hpp"

namespace quest::gpu {

namespace {

/// The index bits that number a chunk's rows and columns, in order.
struct ChunkBits {
    Targets rows;
    Targets columns;

    [[nodiscard]] unsigned offsetOf(fragment::Cell cell, const Swizzle& swizzle) const {
        return swizzle.offsetOfIndex(rows.spread(cell.row) | columns.spread(cell.column));
    }
};

Targets ledBy(std::initializer_list<int> leaders, Mask all) {
    Targets order(leaders);
    for (const int position : BitsOf(all & ~order.mask())) order.append(position);
    return order;
}

/// In double precision, eight lanes access shared memory together. When loading they differ in rows 0 and 1 and column
/// 0, and when storing in row 0 and columns 1 and 2. In single there are 16, which always differ in row 1 and column 1.
ChunkBits chooseChunkBits(Mask slots, Mask candidates, const Swizzle& swizzle, Precision precision) {
    const auto ifSingle = [&](int position) { return precision == Precision::fp32 ? bit(position) : 0; };
    const auto companions = [&](Mask chosen, Mask among) {
        Mask found = 0;
        for (const int position : BitsOf(among & ~chosen))
            if (swizzle.spreadsOverBanks(chosen | bit(position))) found |= bit(position);
        return found;
    };
    for (const int row0 : BitsOf(slots))
        for (const int row1 : BitsOf(companions(bit(row0), slots)))
            for (const int column1 : BitsOf(companions(bit(row0) | ifSingle(row1), candidates))) {
                const Mask others = candidates & ~bit(column1);
                const Mask lasts = companions(bit(row0) | ifSingle(row1) | bit(column1), others);
                for (const int column0 : BitsOf(companions(bit(row0) | bit(row1) | ifSingle(column1), others)))
                    if (const Mask rest = lasts & ~bit(column0); rest != 0)
                        return {ledBy({row0, row1}, slots), {column0, column1, lowestBit(rest)}};
            }
    return {Targets::of(slots), Targets::of(topUp(0, candidates, numColumnBits))};
}

/// The stage's matrix for each value of its selecting bits, which are appended to `selectors` in order of first use.
/// The matrices are duplicated only then, so the product of the earlier gates is computed once.
std::vector<BlockMatrix> multiplyOut(const Pass& pass, const TensorStagePlan& stage, const Targets& rows,
                                     Targets& selectors) {
    std::vector<BlockMatrix> matrices;
    matrices.reserve(bit(countBits(stage.selectors)));
    matrices.emplace_back(rows);
    for (const int member : stage.inMatrix) {
        const Operation& operation = pass.operations[member];
        for (const int position : BitsOf(operation.diagonalQubits() & ~stage.slots & ~selectors.mask())) {
            selectors.append(position);
            for (std::size_t k = 0, count = matrices.size(); k < count; k++) matrices.push_back(matrices[k]);
        }
        for (std::size_t k = 0; k < matrices.size(); k++) matrices[k].append(operation, selectors.spread(k));
    }
    return matrices;
}

void pack(const BlockMatrix& matrix, Precision precision, TensorMatrix& packed) {
    for (int k = 0; k < fragment::matrixLength; k++)
        for (int lane = 0; lane < fragment::numLanes; lane++) {
            const auto [row, column] = fragment::ofMatrix(lane, k);
            Amplitude<double>& element = packed.elements[k][lane];
            element = toAmplitude<double>(matrix.at(row, column));
            if (precision == Precision::fp32) element = {dropRoundingError(element.re), dropRoundingError(element.im)};
        }
}

/// Adds a table with a row for each value of `bits`, holding the product of the leading phases that involve them.
void addPhaseTable(const Pass& pass, const TensorStagePlan& stage, const Targets& rows, const std::vector<int>& bits,
                   std::vector<PhaseRow>& table) {
    const std::size_t first = table.size();
    std::ranges::fill(table.emplace_back().factors, Amplitude<double>{1, 0});
    for (const int position : bits) {
        const std::size_t half = table.size() - first;
        for (std::size_t k = 0; k < half; k++) table.push_back(table[first + k]);
        for (const int member : stage.leadingPhases) {
            const Operation& phase = pass.operations[member];
            if (!hasBit(phase.support(), position)) continue;
            for (int row = 0; row < blockLength; row++) {
                const std::array factors{toAmplitude<double>(diagonalElement(phase, rows.spread(row))),
                                         toAmplitude<double>(diagonalElement(phase, rows.spread(row) | bit(position)))};
                for (std::size_t k = 0; k < 2 * half; k++) {
                    Amplitude<double>& entry = table[first + k].factors[row];
                    entry = entry * factors[k < half ? 0 : 1];
                }
            }
        }
    }
}

PhaseTables encodePhases(const Pass& pass, const TensorStagePlan& stage, const ChunkBits& chunk,
                         const std::vector<int>& chunkNumberBits, std::vector<PhaseRow>& rows) {
    PhaseTables tables{static_cast<unsigned>(rows.size())};
    addPhaseTable(pass, stage, chunk.rows, {chunk.columns.begin(), chunk.columns.end()}, rows);
    addPhaseTable(pass, stage, chunk.rows, chunkNumberBits, rows);
    Mask untabulated = 0;
    for (const int member : stage.leadingPhases) untabulated |= pass.operations[member].support() & ~pass.tile;
    for (int digit = 0; untabulated != 0; digit++) {
        const Targets bits =
            Targets::of(insertZeros(lowBits(PhaseTables::digitBits) << (PhaseTables::digitBits * digit), pass.tile));
        if ((bits.mask() & untabulated) == 0) continue;
        untabulated &= ~bits.mask();
        tables.digits |= 1U << digit;
        addPhaseTable(pass, stage, chunk.rows, {bits.begin(), bits.end()}, rows);
    }
    return tables;
}

TensorStage encodeStage(const Pass& pass, const TensorStagePlan& plan, const Swizzle& swizzle, Precision precision,
                        TensorPass& encoded) {
    const Mask plainBits = pass.tile & ~plan.slots & ~plan.selectors;
    const ChunkBits chunk = chooseChunkBits(plan.slots, plainBits, swizzle, precision);

    TensorStage stage;
    const auto offsetsOf = [&](unsigned lane, unsigned element) {
        return chunk.offsetOf(fragment::ofInput(lane, element), swizzle) |
               (chunk.offsetOf(fragment::ofOutput(lane, element), swizzle) << 16);
    };
    for (int k = 0; k < TensorStage::numLaneBits; k++) stage.ofLaneBit[k] = offsetsOf(1U << k, 0);
    for (int k = 0; k < 2; k++) stage.ofElementBit[k] = offsetsOf(0, 1U << k);

    stage.firstMatrix = static_cast<unsigned>(encoded.matrices.size());
    stage.chunksPerMatrix = 1U << (countBits(plainBits) - numColumnBits);
    Targets selectors;
    for (const BlockMatrix& matrix : multiplyOut(pass, plan, chunk.rows, selectors))
        pack(matrix, precision, encoded.matrices.emplace_back());
    for (int k = 0; k < selectors.size(); k++)
        if (!hasBit(pass.tile, selectors[k])) stage.outsideTile.assign(k, selectors[k]);

    std::vector<int> chunkNumberBits;
    unsigned word = 0;
    for (const Mask part : {plainBits & ~chunk.columns.mask(), plan.selectors & pass.tile})
        for (const int position : BitsOf(part)) {
            word ^= (swizzle.offsetOf(position) * bytesPerAmplitude(precision)) |
                    (selectors.gather(bit(position)) << ChunkWord::offsetBits);
            stage.carries[chunkNumberBits.size()] = word;
            chunkNumberBits.push_back(position);
        }
    if (!plan.leadingPhases.empty()) stage.phases = encodePhases(pass, plan, chunk, chunkNumberBits, encoded.phaseRows);
    return stage;
}

TensorStagePlan planStage(const Pass& pass, const Group& group, bool usesLeadingPhases) {
    TensorStagePlan plan{group.qubits, {}, {}};
    Mask nonDiagonal = 0;
    for (const int member : group.members) {
        const Operation& operation = pass.operations[member];
        const bool isLeading =
            usesLeadingPhases && footprintOf(operation, member).isLeadingPair(plan.slots, nonDiagonal);
        (isLeading ? plan.leadingPhases : plan.inMatrix).push_back(member);
        if (!isLeading) plan.selectors |= operation.diagonalQubits() & ~plan.slots;
        nonDiagonal |= operation.nonDiagonalQubits();
    }
    return plan;
}

}  // namespace

std::vector<TensorStagePlan> planTensorStages(const Pass& pass, bool mayUseLeadingPhases, int effort) {
    // A chunk has one matrix, so its column bits cannot be selectors.
    const int maxSelectors = std::min(Selector::capacity, countBits(pass.tile) - numChunkBits);
    const auto fits = [&](const Operation& operation) { return countBits(operation.diagonalQubits()) <= maxSelectors; };
    if (maxSelectors < 0 || !std::ranges::all_of(pass.operations, fits)) return {};

    const GroupRules rules{.universe = pass.tile,
                           .size = numSlots,
                           .maxOutsideQubits = maxSelectors,
                           .areLeadingPairsFree = mayUseLeadingPhases};
    std::vector<TensorStagePlan> stages;
    for (const Group& group : partition(pass.operations, rules, effort)) {
        stages.push_back(planStage(pass, group, false));
        if (countBits(stages.back().selectors) > maxSelectors) stages.back() = planStage(pass, group, true);
    }
    return stages;
}

TensorPass encodeTensorPass(const Pass& pass, const ParityBasis& basis, const std::vector<TensorStagePlan>& stages,
                            const StoreSpec& store) {
    const Swizzle swizzle(store.numBits, pass.tile, pass.destination, bytesPerAmplitude(store.precision));
    const Swizzle ofCoordinates = swizzle.inBasis(basis);
    TensorPass encoded;
    std::vector<TensorStage> encodedStages;
    encodedStages.reserve(stages.size());
    for (const TensorStagePlan& stage : stages)
        encodedStages.push_back(encodeStage(pass, stage, ofCoordinates, store.precision, encoded));
    encoded.programs = makePrograms(swizzle, encodedStages, pass.occupied);
    return encoded;
}

Index flopsPerAmplitude(const TileProgram<TensorStage>& program) {
    // Three real 16x16 products make the complex one, after one addition. Leading phases take two complex products.
    constexpr Index perMatrix = Index{3} * 2 * blockLength + 1;
    constexpr Index perPhase = Index{2} * 6;
    Index total = 0;
    for (int k = 0; k < program.numStages; k++)
        total += perMatrix + (program.stages[k].phases.firstRow == PhaseTables::none ? 0 : perPhase);
    return total;
}

}  // namespace quest::gpu
