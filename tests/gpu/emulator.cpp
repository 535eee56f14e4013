#include "emulator.hpp"

#include <limits>

namespace quest::test {

namespace {

using namespace gpu;

template <typename T>
class Block {
public:
    explicit Block(Emulation& emulation) : emulation_(emulation) {}

    void load(const TileLayout& layout, Mask first) {
        tileBits_ = layout.bits;
        const T poison = std::numeric_limits<T>::quiet_NaN();
        tile_.assign(powerOfTwo(layout.numBits), {poison, poison});
        forEachSpot(layout, [&](const TileSpot& spot) {
            tile_.at(spot.loadedTo) = toAmplitude<T>(emulation_.amps.at(first + spot.index));
        });
        checkBanks(layout.numBatches(), [&](unsigned thread) { return layout.batch(thread).loadedTo; });
    }

    void store(const TileLayout& layout, Mask first) {
        forEachSpot(layout, [&](const TileSpot& spot) {
            emulation_.amps.at(first + spot.index) = {tile_.at(spot.storedFrom).re, tile_.at(spot.storedFrom).im};
        });
        checkBanks(layout.numBatches(), [&](unsigned thread) { return layout.batch(thread).storedFrom; });
    }

    void run(const RegisterPass& pass, const RegisterStage& stage, Mask first) {
        if (data_.empty())
            for (const auto& [re, im] : pass.data) data_.push_back({static_cast<T>(re), static_cast<T>(im)});
        const auto numBlocks = static_cast<unsigned>(tile_.size() / blockLength);
        for (unsigned number = 0; number < numBlocks; number++)
            RegisterBlock<T>(tile_.data(), stage, number, first).run(pass.instructions.data(), data_.data());
        checkBanks(numBlocks, [&](unsigned thread) { return combine(stage.blockOffsets, thread); });
    }

    void run(const TensorPass& pass, const TensorStage& stage, Mask first) {
        ChunkWord chunk{};
        for (unsigned number = 0; number < tile_.size() >> numChunkBits; number++) {
            // A warp begins anywhere, and then counts up.
            chunk = number % 3 == 0 ? stage.chunk(number) : stage.chunkAfter(chunk, number);
            if (stage.phases.firstRow != PhaseTables::none)
                applyPhases(pass.phaseRows, stage, chunk, number, extractBits(first, ~tileBits_));
            multiply(pass.matrices.at(stage.matrixForTile(first) + chunk.matrix()), stage, chunk);
        }
        checkBanks(fragment::numLanes,
                   [&](unsigned lane) { return stage.offsetsOf(lane).input[0] / sizeof(tile_[0]); });
        checkBanks(fragment::numLanes,
                   [&](unsigned lane) { return stage.offsetsOf(lane).output[0] / sizeof(tile_[0]); });
    }

private:
    template <typename Visit>
    static void forEachSpot(const TileLayout& layout, const Visit& visit) {
        for (unsigned number = 0; number < layout.numBatches(); number++)
            for (const TileSpot& spot : layout.inBatch) visit(layout.batch(number) ^ spot);
    }

    template <typename OffsetOf>
    void checkBanks(unsigned numThreads, const OffsetOf& offsetOf) {
        constexpr unsigned numBanks = 128 / sizeof(Amplitude<T>);
        Mask used = 0;
        for (unsigned thread = 0; thread < std::min(numThreads, numBanks); thread++)
            used |= bit(offsetOf(thread) % numBanks);
        if (countBits(used) < static_cast<int>(std::min(numThreads, numBanks))) emulation_.numBankConflicts++;
    }

    void applyPhases(const std::vector<PhaseRow>& rows, const TensorStage& stage, ChunkWord chunk, unsigned number,
                     Index tileNumber) {
        for (unsigned lane = 0; lane < fragment::numLanes; lane++)
            for (unsigned k = 0; k < fragment::chunkLength; k++) {
                const fragment::Cell cell = fragment::ofInput(lane, k);
                Amplitude<T>& amplitude =
                    tile_.at((chunk.offset() ^ stage.offsetsOf(lane).input[k]) / sizeof(tile_[0]));
                const auto multiplyBy = [&](unsigned row) { amplitude = amplitude * rows.at(row).factors[cell.row]; };
                multiplyBy(stage.phases.rowOfColumn(cell.column));
                multiplyBy(stage.phases.rowOfChunk(number));
                stage.phases.forEachRowOfTile(tileNumber, tile_.size() >> numChunkBits, multiplyBy);
            }
    }

    /// What a warp's mma instructions do between them.
    void multiply(const TensorMatrix& packed, const TensorStage& stage, ChunkWord chunk) {
        Amplitude<T> matrix[blockLength][blockLength] = {};
        Amplitude<T> input[blockLength][1 << numColumnBits] = {};
        const auto at = [&](unsigned offset) -> Amplitude<T>& {
            return tile_.at((chunk.offset() ^ offset) / sizeof(tile_[0]));
        };
        for (unsigned lane = 0; lane < fragment::numLanes; lane++) {
            for (unsigned k = 0; k < fragment::matrixLength; k++) {
                const auto [row, column] = fragment::ofMatrix(lane, k);
                matrix[row][column] = {packed.real[k / 2][lane].values[k % 2], packed.imag[k / 2][lane].values[k % 2]};
            }
            const LaneOffsets offsets = stage.offsetsOf(lane);
            for (unsigned k = 0; k < fragment::chunkLength; k++)
                input[fragment::ofInput(lane, k).row][fragment::ofInput(lane, k).column] = at(offsets.input[k]);
        }
        for (unsigned lane = 0; lane < fragment::numLanes; lane++) {
            const LaneOffsets offsets = stage.offsetsOf(lane);
            for (unsigned k = 0; k < fragment::chunkLength; k++) {
                const auto [row, column] = fragment::ofOutput(lane, k);
                Amplitude<T> sum{0, 0};
                for (int j = 0; j < blockLength; j++) sum = multiplyAdd(matrix[row][j], input[j][column], sum);
                at(offsets.output[k]) = sum;
            }
        }
    }

    Emulation& emulation_;
    Mask tileBits_ = 0;
    std::vector<Amplitude<T>> tile_;
    std::vector<Amplitude<T>> data_;
};

template <typename T, typename EncodedPass>
Emulation emulateIn(const EncodedPass& pass, const oracle::Vector& amps) {
    Emulation emulation{amps};
    Block<T> block(emulation);
    for (const auto& program : pass.programs)
        for (Index number = 0; number < program.layout.numTiles; number++) {
            const Mask first = program.layout.firstIndex(number);
            block.load(program.layout, first);
            for (int k = 0; k < program.numStages; k++) block.run(pass, program.stages[k], first);
            block.store(program.layout, first);
        }
    return emulation;
}

}  // namespace

Emulation emulate(const CompiledPass& pass, Precision precision, const oracle::Vector& amps) {
    if (const auto* tensor = std::get_if<TensorPass>(&pass)) return emulateIn<double>(*tensor, amps);
    const auto& inRegisters = std::get<RegisterPass>(pass);
    return precision == Precision::single ? emulateIn<float>(inRegisters, amps) : emulateIn<double>(inRegisters, amps);
}

Emulation emulate(const BitSwapProgram& program, const oracle::Vector& amps) {
    Emulation emulation{amps};
    Block<double> own(emulation);
    Block<double> other(emulation);
    for (Index number = 0; number < program.layout.numTiles; number++) {
        const Mask first = program.layout.firstIndex(number);
        const Mask partner = program.partnerOf(first);
        if (partner < first) continue;
        own.load(program.layout, first);
        other.load(program.layout, partner);
        own.store(program.layout, partner);
        other.store(program.layout, first);
    }
    return emulation;
}

}  // namespace quest::test
