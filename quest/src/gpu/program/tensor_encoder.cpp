#include "gpu/program/tensor_encoder.hpp"

#include <algorithm>

#include "core/operations/matrix.hpp"
#include "gpu/program/swizzle.hpp"

namespace quest::gpu {

namespace {

/// The index bits that number a chunk's rows and columns, in order.
struct ChunkBits {
    Targets rows;
    Targets columns;

    [[nodiscard]] unsigned offsetOf(fragment::Cell cell, const Swizzle& swizzle) const {
        unsigned offset = 0;
        for (const int position : BitsOf(rows.spread(cell.row) | columns.spread(cell.column)))
            offset ^= swizzle.offsetOf(position);
        return offset;
    }
};

Targets ledBy(std::initializer_list<int> leaders, Mask all) {
    Targets order(leaders);
    for (const int position : BitsOf(all & ~order.mask())) order.append(position);
    return order;
}

/// Eight lanes access shared memory together. When loading they differ in rows 0 and 1 and column 0, and when storing
/// in row 0 and columns 1 and 2.
ChunkBits chooseChunkBits(Mask slots, Mask candidates, const Swizzle& swizzle) {
    const auto companions = [&](Mask chosen, Mask among) {
        Mask found = 0;
        for (const int position : BitsOf(among & ~chosen))
            if (swizzle.spreadsOverBanks(chosen | bit(position))) found |= bit(position);
        return found;
    };
    for (const int row0 : BitsOf(slots))
        for (const int row1 : BitsOf(companions(bit(row0), slots)))
            for (const int column0 : BitsOf(companions(bit(row0) | bit(row1), candidates)))
                for (const int column1 : BitsOf(companions(bit(row0), candidates & ~bit(column0))))
                    if (const Mask last = companions(bit(row0) | bit(column1), candidates & ~bit(column0)); last != 0)
                        return {ledBy({row0, row1}, slots), {column0, column1, lowestBit(last)}};
    return {Targets::of(slots), Targets::of(topUp(0, candidates, numColumnBits))};
}

/// The stage's matrix for each value of its selecting bits, which are listed in `selectors` as they first matter.
/// Matrices share their product up to that point.
std::vector<BlockMatrix> multiplyOut(const Pass& pass, const Group& stage, const Targets& rows, Targets& selectors) {
    std::vector<BlockMatrix> matrices;
    matrices.reserve(bit(countBits(selectingBits(pass, stage))));
    matrices.emplace_back(rows);
    for (const int member : stage.members) {
        const Operation& operation = pass.operations[member];
        for (const int position : BitsOf(operation.reads() & ~stage.qubits & ~selectors.mask())) {
            selectors.append(position);
            for (std::size_t k = 0, count = matrices.size(); k < count; k++) matrices.push_back(matrices[k]);
        }
        for (std::size_t k = 0; k < matrices.size(); k++) matrices[k].append(operation, selectors.spread(k));
    }
    return matrices;
}

void pack(const BlockMatrix& matrix, TensorMatrix& packed) {
    for (int k = 0; k < fragment::matrixLength; k++)
        for (int lane = 0; lane < fragment::numLanes; lane++) {
            const auto [row, column] = fragment::ofMatrix(lane, k);
            const Amplitude<double> element = toAmplitude<double>(matrix.at(row, column));
            packed.real[k / 2][lane].values[k % 2] = element.re;
            packed.imag[k / 2][lane].values[k % 2] = element.im;
        }
}

TensorStage encodeStage(const Pass& pass, const Group& group, const Swizzle& swizzle,
                        std::vector<TensorMatrix>& matrices) {
    const Mask plainBits = pass.tile & ~group.qubits & ~selectingBits(pass, group);
    const ChunkBits chunk = chooseChunkBits(group.qubits, plainBits, swizzle);

    TensorStage stage;
    const auto offsetsOf = [&](unsigned lane, unsigned element) {
        return chunk.offsetOf(fragment::ofInput(lane, element), swizzle) |
               (chunk.offsetOf(fragment::ofOutput(lane, element), swizzle) << 16);
    };
    for (int k = 0; k < TensorStage::numLaneBits; k++) stage.ofLaneBit[k] = offsetsOf(1U << k, 0);
    for (int k = 0; k < 2; k++) stage.ofElementBit[k] = offsetsOf(0, 1U << k);

    stage.firstMatrix = static_cast<unsigned>(matrices.size());
    Targets selectors;
    for (const BlockMatrix& matrix : multiplyOut(pass, group, chunk.rows, selectors))
        pack(matrix, matrices.emplace_back());

    unsigned* carry = stage.carries;
    unsigned word = 0;
    const auto addChunkBit = [&](int position, unsigned matrixStep) {
        word ^= (swizzle.offsetOf(position) * sizeof(Amplitude<double>)) | (matrixStep << ChunkWord::offsetBits);
        *carry++ = word;
    };
    for (const int position : BitsOf(plainBits & ~chunk.columns.mask())) addChunkBit(position, 0);
    for (int k = 0; k < selectors.size(); k++) {
        if (hasBit(pass.tile, selectors[k]))
            addChunkBit(selectors[k], 1U << k);
        else
            stage.outsideTile.assign(k, selectors[k]);
    }
    return stage;
}

}  // namespace

std::optional<std::vector<Group>> planTensorStages(const Pass& pass, int effort) {
    // The columns must not select, since a chunk has one matrix.
    const int maxSelectors = std::min(Selector::capacity, countBits(pass.tile) - numChunkBits);
    const auto fits = [&](const Operation& operation) { return countBits(operation.reads()) <= maxSelectors; };
    if (pass.operations.empty() || maxSelectors < 0 || !std::ranges::all_of(pass.operations, fits)) return std::nullopt;
    return partition(pass.operations, {.universe = pass.tile, .size = numSlots, .maxOutsideReads = maxSelectors},
                     effort);
}

Mask selectingBits(const Pass& pass, const Group& stage) {
    Mask reads = 0;
    for (const int member : stage.members) reads |= pass.operations[member].reads();
    return reads & ~stage.qubits;
}

TensorPass encodeTensorPass(const Pass& pass, const std::vector<Group>& stages, int numStoreBits) {
    const Swizzle swizzle(numStoreBits, pass.tile, pass.destination, sizeof(Amplitude<double>));
    TensorPass encoded;
    std::vector<TensorStage> encodedStages;
    encodedStages.reserve(stages.size());
    for (const Group& stage : stages) encodedStages.push_back(encodeStage(pass, stage, swizzle, encoded.matrices));
    encoded.programs = makePrograms(swizzle, encodedStages);
    return encoded;
}

}  // namespace quest::gpu
