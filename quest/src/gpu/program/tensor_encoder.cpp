#include "gpu/program/tensor_encoder.hpp"

#include <algorithm>
#include <utility>

#include "core/operations/matrix.hpp"

namespace quest::gpu {

namespace {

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

void pack(const BlockMatrix& matrix, fragment::Shape shape, bool isSingle, std::vector<MatrixStrip>& strips) {
    for (int k = 0; k < shape.numStrips(); k++) {
        MatrixStrip& strip = strips.emplace_back();
        for (int lane = 0; lane < fragment::numLanes; lane++) {
            const auto element = [&](int number) {
                const auto [row, column] = shape.ofMatrix(lane, number);
                return toAmplitude<double>(matrix.at(static_cast<int>(row), static_cast<int>(column)));
            };
            Amplitude<double>& pair = strip.ofLane[lane];
            pair = shape.isReal ? Amplitude<double>{element(2 * k).re, element(2 * k + 1).re} : element(k);
            if (isSingle) pair = {dropRoundingError(pair.re), dropRoundingError(pair.im)};
        }
    }
}

/// Which entries of a list number a chunk's rows and columns, in order.
struct ChunkBits {
    Targets rows;
    Targets columns;
};

Targets ledBy(std::initializer_list<int> leaders, Mask others, int size) {
    Targets order(leaders);
    for (const int k : BitsOf(topUp(0, others & ~order.mask(), size - order.size()))) order.append(k);
    return order;
}

/// In double precision, eight lanes access shared memory together. They differ in rows 0 and 1 and column 0, or when a
/// wide stage stores, in row 0 and columns 1 and 2. In single there are 16, which always differ in row 1 and column 1.
/// The slots are the first of the offsets, and earlier ones among the others are preferred.
ChunkBits chooseChunkBits(const std::vector<Address>& offsets, fragment::Shape shape, const Swizzle& swizzle,
                          bool isSingle) {
    const Mask slots = lowBits(shape.numRowBits());
    const Mask candidates = lowBits(static_cast<int>(offsets.size())) & ~slots;
    const auto ifSingle = [&](int k) { return isSingle ? bit(k) : 0; };
    const auto companions = [&](Mask chosen, Mask among) {
        Mask found = 0;
        for (const int k : BitsOf(among & ~chosen))
            if (swizzle.spreadsOverBanks(offsets, chosen | bit(k))) found |= bit(k);
        return found;
    };
    for (const int row0 : BitsOf(slots))
        for (const int row1 : BitsOf(companions(bit(row0), slots)))
            for (const int column1 : BitsOf(companions(bit(row0) | ifSingle(row1), candidates))) {
                const Mask others = candidates & ~bit(column1);
                const Mask lasts =
                    shape.isNarrow ? others : companions(bit(row0) | ifSingle(row1) | bit(column1), others);
                for (const int column0 : BitsOf(companions(bit(row0) | bit(row1) | ifSingle(column1), others)))
                    if (const Mask rest = lasts & ~bit(column0); rest != 0)
                        return {ledBy({row0, row1}, slots, shape.numRowBits()),
                                ledBy({column0, column1, lowestBit(rest)}, candidates, shape.numColumnBits())};
            }
    return {Targets::of(slots), ledBy({}, candidates, shape.numColumnBits())};
}

class StageEncoder {
public:
    /// `frame` has the flips that come before the stage.
    StageEncoder(const Pass& pass, const TensorStagePlan& plan, const Frame<Mask>& frame, const TileGeometry& geometry,
                 const Swizzle& swizzle)
        : pass_(pass), plan_(plan), frame_(frame), geometry_(geometry), swizzle_(swizzle) {
        for (const int member : plan.leadingPhases) phasePartners_ |= pass.operations[member].support() & ~plan.slots;
    }

    TensorStage encode(TensorPass& encoded) {
        stage_.shape = plan_.shape;
        stage_.numStrips = static_cast<std::uint8_t>(plan_.shape.numStrips());
        divideShare();
        chooseRowsAndColumns();
        stage_.firstStrip = static_cast<unsigned>(encoded.strips.size());
        for (const BlockMatrix& matrix : multiplyOut(pass_, plan_, rows_, selectors_))
            pack(matrix, plan_.shape, isSingle(), encoded.strips);
        encodeChunks();
        if (!plan_.leadingPhases.empty()) encodePhases(encoded.phaseRows);
        return stage_;
    }

private:
    [[nodiscard]] bool isSingle() const { return geometry_.bytesPerAmplitude == sizeof(Amplitude<float>); }
    [[nodiscard]] Address flipOf(int qubit) const { return geometry_.addressOf(frame_.flipOf(bit(qubit))); }
    [[nodiscard]] Address parityOf(int qubit) const { return geometry_.addressOf(frame_.parityOf(bit(qubit))); }
    [[nodiscard]] bool hasPhases(Address vector) const { return (geometry_.indexOf(vector) & phasePartners_) != 0; }

    /// Removes and returns a vector of `plain_` that changes the qubit, and makes the others leave it alone.
    Address takeVectorThatChanges(int qubit) {
        const auto changes = [parity = parityOf(qubit)](Address vector) { return hasOddParity(vector & parity); };
        const auto found = std::ranges::find_if(plain_, changes);
        if (found == plain_.end()) return 0;
        const Address taken = *found;
        plain_.erase(found);
        for (Address& vector : plain_) vector ^= changes(vector) ? taken : 0;
        return taken;
    }

    /// Finds vectors that, with the slots' flips, span the share and change no slot.
    void divideShare() {
        const std::vector<Address>& all = swizzle_.places().vectors();
        plain_.assign(all.begin(), all.begin() + geometry_.numShareBits);
        for (const int slot : BitsOf(plan_.slots)) takeVectorThatChanges(slot);
        for (const int selector : BitsOf(plan_.selectors))
            if (const Address vector = takeVectorThatChanges(selector)) selecting_.push_back(vector);
    }

    /// Bits with phases are best as columns, and next best as high bits of the chunk's number, which seldom change.
    void chooseRowsAndColumns() {
        const Targets slots = Targets::of(plan_.slots);
        std::stable_partition(plain_.begin(), plain_.end(), [&](Address vector) { return hasPhases(vector); });
        std::vector<Address> offsets;
        for (const int slot : slots) offsets.push_back(swizzle_.offsetOf(flipOf(slot)));
        for (const Address vector : plain_) offsets.push_back(swizzle_.offsetOf(vector));
        const ChunkBits chosen = chooseChunkBits(offsets, plan_.shape, swizzle_, isSingle());

        const auto offsetOf = [&](fragment::Cell cell) {
            unsigned offset = 0;
            for (const int k : BitsOf(chosen.rows.spread(cell.row) | chosen.columns.spread(cell.column)))
                offset ^= offsets[k];
            return offset;
        };
        const auto offsetsOf = [&](unsigned lane, unsigned element) {
            return offsetOf(plan_.shape.ofInput(lane, element)) | (offsetOf(plan_.shape.ofOutput(lane, element)) << 16);
        };
        for (int k = 0; k < TensorStage::numLaneBits; k++) stage_.ofLaneBit[k] = offsetsOf(1U << k, 0);
        for (int k = 0; k < 2; k++) stage_.ofElementBit[k] = offsetsOf(0, 1U << k);

        for (const int k : chosen.rows) rows_.append(slots[k]);
        for (const int k : chosen.columns) columns_.push_back(std::exchange(plain_[k - slots.size()], 0));
        std::erase(plain_, 0);
        std::stable_partition(plain_.begin(), plain_.end(), [&](Address vector) { return !hasPhases(vector); });
        stage_.chunksPerMatrix = static_cast<std::uint8_t>(1U << plain_.size());
        ofChunkBits_ = plain_;
        ofChunkBits_.insert(ofChunkBits_.end(), selecting_.begin(), selecting_.end());
    }

    /// The mask whose parity with a share's number is that of `mask` with the index of the share's first amplitude.
    [[nodiscard]] unsigned onShareNumber(Mask mask) const {
        const Address ofClusterBits =
            swizzle_.places().onCoordinates(geometry_.addressOf(mask)) >> geometry_.numShareBits;
        const Mask outside = lowBits(geometry_.numStoreBits) & ~geometry_.tile;
        return static_cast<unsigned>(extractBits(mask, outside) << geometry_.numClusterBits()) | ofClusterBits;
    }

    void encodeChunks() {
        const auto bytes = static_cast<unsigned>(geometry_.bytesPerAmplitude);
        unsigned word = 0;
        for (std::size_t k = 0; k < ofChunkBits_.size(); k++) {
            word ^= swizzle_.offsetOf(ofChunkBits_[k]) * bytes;
            for (int j = 0; j < selectors_.size(); j++)
                word ^= unsigned{hasOddParity(ofChunkBits_[k] & parityOf(selectors_[j]))}
                        << (ChunkWord::offsetBits + j);
            stage_.carries[k] = word;
        }
        for (int k = 0; k < selectors_.size(); k++) {
            stage_.selectors[k] = onShareNumber(frame_.parityOf(bit(selectors_[k])));
            stage_.firstWord ^= unsigned{frame_.isOddAtZero(bit(selectors_[k]))} << (ChunkWord::offsetBits + k);
        }
        for (int k = 0; k < rows_.size(); k++) {
            stage_.slotControls[k] = onShareNumber(frame_.parityOf(bit(rows_[k])));
            stage_.slotOffsets[k] = swizzle_.offsetOf(flipOf(rows_[k])) * bytes;
            stage_.firstWord ^= frame_.isOddAtZero(bit(rows_[k])) ? stage_.slotOffsets[k] : 0;
        }
    }

    /// Adds a table with a row for each value of some index bits, holding the product of the phases that involve them.
    void addPhaseTable(std::span<const Mask> bits, std::vector<PhaseRow>& table) const {
        const std::size_t first = table.size();
        std::ranges::fill(table.emplace_back().factors, Amplitude<double>{1, 0});
        for (const Mask own : bits) {
            const std::size_t half = table.size() - first;
            for (std::size_t k = 0; k < half; k++) table.push_back(table[first + k]);
            for (const int member : plan_.leadingPhases) {
                const Operation& phase = pass_.operations[member];
                if ((phase.support() & own) == 0) continue;
                for (int row = 0; row < blockLength; row++) {
                    const std::array factors{toAmplitude<double>(diagonalElement(phase, rows_.spread(row))),
                                             toAmplitude<double>(diagonalElement(phase, rows_.spread(row) | own))};
                    for (std::size_t k = 0; k < 2 * half; k++) {
                        Amplitude<double>& entry = table[first + k].factors[row];
                        entry = entry * factors[k < half ? 0 : 1];
                    }
                }
            }
        }
    }

    [[nodiscard]] std::vector<Mask> indicesOf(std::span<const Address> vectors) const {
        std::vector<Mask> indices;
        for (const Address vector : vectors) indices.push_back(geometry_.indexOf(vector));
        return indices;
    }

    /// No flip is free here, so every vector is one index bit.
    void encodePhases(std::vector<PhaseRow>& rows) {
        PhaseTables& tables = stage_.phases;
        tables.firstRow = static_cast<unsigned>(rows.size());
        addPhaseTable(indicesOf(columns_), rows);
        const auto firstActive = std::ranges::find_if(ofChunkBits_, [&](Address vector) { return hasPhases(vector); });
        tables.numIdleChunkBits = static_cast<std::uint8_t>(firstActive - ofChunkBits_.begin());
        addPhaseTable(indicesOf({firstActive, ofChunkBits_.end()}), rows);

        std::vector<Mask> ofShareBits =
            indicesOf(std::span(swizzle_.places().vectors()).subspan(geometry_.numShareBits));
        for (const int position : BitsOf(lowBits(geometry_.numStoreBits) & ~geometry_.tile))
            ofShareBits.push_back(bit(position));
        ofShareBits.resize(TensorStage::maxShareNumberBits);
        for (std::size_t digit = 0; digit < ofShareBits.size() / PhaseTables::digitBits; digit++) {
            const auto bits = std::span(ofShareBits).subspan(digit * PhaseTables::digitBits, PhaseTables::digitBits);
            if (std::ranges::none_of(bits, [&](Mask own) { return (own & phasePartners_) != 0; })) continue;
            tables.digits |= 1U << digit;
            addPhaseTable(bits, rows);
        }
    }

    const Pass& pass_;
    const TensorStagePlan& plan_;
    const Frame<Mask>& frame_;
    const TileGeometry& geometry_;
    const Swizzle& swizzle_;
    Mask phasePartners_ = 0;
    Targets rows_, selectors_;
    std::vector<Address> plain_, selecting_;  ///< Vectors that change no selector, and ones that do.
    std::vector<Address> columns_, ofChunkBits_;
    TensorStage stage_;
};

void applyFlips(const Pass& pass, const std::vector<int>& members, Frame<Mask>& frame) {
    for (const int member : members) {
        const Operation& flip = pass.operations[member];
        if (flip.controls.mask != 0) frame.applyControlledX(lowestBit(flip.controls.mask), flip.targets[0]);
        if (flip.controls.values == 0) frame.applyX(flip.targets[0]);
    }
}

}  // namespace

TensorPass encodeTensorPass(const Pass& pass, const TensorPlan& plan, const TileGeometry& geometry) {
    Frame<Mask> last(geometry.numStoreBits);
    applyFlips(pass, plan.flipsBefore, last);
    Frame<Mask> frame = last;
    std::vector<StageFlips> flips;
    for (const TensorStagePlan& stage : plan.stages) {
        std::ranges::transform(Targets::of(stage.slots), flips.emplace_back().begin(),
                               [&](int slot) { return geometry.addressOf(last.flipOf(bit(slot))); });
        applyFlips(pass, stage.flipsAfter, last);
    }
    TensorPass encoded;
    encoded.programs =
        makePrograms<TensorStage>(pass, geometry, flips, last, [&](std::size_t k, const Swizzle& swizzle) {
            const TensorStage stage = StageEncoder(pass, plan.stages[k], frame, geometry, swizzle).encode(encoded);
            applyFlips(pass, plan.stages[k].flipsAfter, frame);
            return stage;
        });
    return encoded;
}

Index flopsPerAmplitude(const TileProgram<TensorStage>& program) {
    constexpr Index perComplexProduct = 6;
    const int chunkBitsPerWarp = program.layout.numBits - numChunkBits - 2;  // With the usual four warps.
    Index total = 0;
    for (const TensorStage& stage : std::span(program.stages).first(program.numStages)) {
        // The three products of a complex matrix need one addition first.
        total += 2 * stage.shape.multipliesPerAmplitude() + (stage.shape.isReal ? 0 : 1);
        if (stage.phases.firstRow != PhaseTables::none)
            total += perComplexProduct * (stage.phases.numIdleChunkBits < chunkBitsPerWarp ? 2 : 1);
    }
    return total;
}

}  // namespace quest::gpu
