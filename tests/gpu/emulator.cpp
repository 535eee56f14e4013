#include "emulator.hpp"

#include <limits>

namespace quest::test {

namespace {

using namespace gpu;

template <typename T>
class Block {
public:
    Block(Emulation& emulation, const DeviceInfo& device) : emulation_(emulation), device_(device) {}

    void load(const TileLayout& layout, Mask first) {
        checkSharedMemory(device_, sizeof(Amplitude<T>) << layout.numBits);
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
            for (const Amplitude<double> value : pass.data) data_.push_back(convertTo<T>(value));
        const auto numBlocks = static_cast<unsigned>(tile_.size() / blockLength);
        checkBlocksAreDisjoint(stage, numBlocks);
        forEachThread(numBlocks, [&](unsigned number) {
            const Instruction* const instructions = pass.instructions.data();
            if (pass.computesInDouble)
                RegisterBlock<T, double>(tile_.data(), stage, number, first).run(instructions, pass.data.data());
            else
                RegisterBlock<T, T>(tile_.data(), stage, number, first).run(instructions, data_.data());
        });
        checkBanks(numBlocks, [&](unsigned thread) { return combine(stage.blockOffsets, thread); });
    }

    void run(const TensorPass& pass, const TensorStage& stage, Mask first) {
        if (device_.warpSize != fragment::numLanes)
            throw std::logic_error(device_.name + " has warps of another width");
        ChunkWord chunk{};
        for (unsigned number = 0; number < tile_.size() >> numChunkBits; number++) {
            // A warp begins anywhere, and then counts up.
            chunk = number % 3 == 0 ? stage.chunk(number) : stage.chunkAfter(chunk, number);
            Chunk input = loadChunk(stage, chunk);
            if (stage.phases.firstRow != PhaseTables::none)
                applyPhases(pass.phaseRows, stage.phases, number, extractBits(first, ~tileBits_), input);
            storeProduct(pass.matrices.at(stage.matrixForTile(first) + chunk.matrix()), input, stage, chunk);
        }
        checkBanks(fragment::numLanes,
                   [&](unsigned lane) { return stage.offsetsOf<T>(lane).input[0] / sizeof(tile_[0]); });
        checkBanks(fragment::numLanes,
                   [&](unsigned lane) { return stage.offsetsOf<T>(lane).output[0] / sizeof(tile_[0]); });
    }

private:
    /// This is indexed by row and column. Tensor stages compute in double precision, whatever the tile holds.
    using Chunk = std::array<std::array<Amplitude<double>, 1 << numColumnBits>, blockLength>;

    /// Warps run in any order. The emulator runs the last warp first.
    template <typename Visit>
    void forEachThread(unsigned count, const Visit& visit) const {
        const auto width = static_cast<unsigned>(device_.warpSize);
        for (unsigned warp = (count + width - 1) / width; warp-- > 0;)
            for (unsigned thread = warp * width; thread < std::min(count, (warp + 1) * width); thread++) visit(thread);
    }

    template <typename Visit>
    void forEachSpot(const TileLayout& layout, const Visit& visit) const {
        forEachThread(layout.numBatches(), [&](unsigned number) {
            for (const TileSpot& spot : layout.inBatch) visit(layout.batch(number) ^ spot);
        });
    }

    void checkBlocksAreDisjoint(const RegisterStage& stage, unsigned numBlocks) const {
        std::vector<char> isTaken(tile_.size());
        for (unsigned number = 0; number < numBlocks; number++)
            for (unsigned k = 0; k < blockLength; k++)
                if (isTaken.at(combine(stage.blockOffsets, number) ^ combine(stage.slotOffsets, k))++ != 0)
                    throw std::logic_error("Two threads share an amplitude");
    }

    /// A warp's lanes are served in groups that span the banks once.
    template <typename OffsetOf>
    void checkBanks(unsigned numThreads, const OffsetOf& offsetOf) {
        constexpr unsigned numBanks = 128 / sizeof(Amplitude<T>);
        const unsigned numLanes = std::min(numThreads, static_cast<unsigned>(device_.warpSize));
        const unsigned groupSize = std::min(numLanes, numBanks);
        for (unsigned first = 0; first < numLanes; first += groupSize) {
            Mask used = 0;
            for (unsigned lane = first; lane < first + groupSize; lane++) used |= bit(offsetOf(lane) % numBanks);
            if (countBits(used) < static_cast<int>(groupSize)) emulation_.numBankConflicts++;
        }
    }

    Amplitude<T>& at(ChunkWord chunk, unsigned offset) {
        return tile_.at((chunk.offset() ^ offset) / sizeof(tile_[0]));
    }

    Chunk loadChunk(const TensorStage& stage, ChunkWord chunk) {
        Chunk input{};
        for (unsigned lane = 0; lane < fragment::numLanes; lane++) {
            const LaneOffsets offsets = stage.offsetsOf<T>(lane);
            for (unsigned k = 0; k < fragment::chunkLength; k++) {
                const auto [row, column] = fragment::ofInput(lane, k);
                input[row][column] = convertTo<double>(at(chunk, offsets.input[k]));
            }
        }
        return input;
    }

    void applyPhases(const std::vector<PhaseRow>& rows, const PhaseTables& tables, unsigned number, Index tileNumber,
                     Chunk& input) const {
        for (unsigned column = 0; column < 1U << numColumnBits; column++) {
            const auto multiplyBy = [&](unsigned tableRow) {
                for (int row = 0; row < blockLength; row++)
                    input[row][column] = input[row][column] * rows.at(tableRow).factors[row];
            };
            multiplyBy(tables.rowOfColumn(column));
            multiplyBy(tables.rowOfChunk(number));
            tables.forEachRowOfTile(tileNumber, tile_.size() >> numChunkBits, multiplyBy);
        }
    }

    /// What a warp's mma instructions do between them.
    void storeProduct(const TensorMatrix& packed, const Chunk& input, const TensorStage& stage, ChunkWord chunk) {
        Amplitude<double> matrix[blockLength][blockLength] = {};
        for (unsigned lane = 0; lane < fragment::numLanes; lane++)
            for (unsigned k = 0; k < fragment::matrixLength; k++) {
                const auto [row, column] = fragment::ofMatrix(lane, k);
                matrix[row][column] = packed.elements[k][lane];
            }
        for (unsigned lane = 0; lane < fragment::numLanes; lane++) {
            const LaneOffsets offsets = stage.offsetsOf<T>(lane);
            for (unsigned k = 0; k < fragment::chunkLength; k++) {
                const auto [row, column] = fragment::ofOutput(lane, k);
                Amplitude<double> sum{0, 0};
                for (int j = 0; j < blockLength; j++) sum = multiplyAdd(matrix[row][j], input[j][column], sum);
                const Amplitude<T> plainlyRounded{static_cast<T>(sum.re), static_cast<T>(sum.im)};
                at(chunk, offsets.output[k]) =
                    stage.phases.firstRow == PhaseTables::none ? plainlyRounded : convertTo<T>(sum);
            }
        }
    }

    Emulation& emulation_;
    const DeviceInfo& device_;
    Mask tileBits_ = 0;
    std::vector<Amplitude<T>> tile_;
    std::vector<Amplitude<T>> data_;
};

template <typename T, typename EncodedPass>
Emulation emulateIn(const EncodedPass& pass, const oracle::Vector& amps, const DeviceInfo& device) {
    Emulation emulation{amps};
    Block<T> block(emulation, device);
    for (const auto& program : pass.programs)
        for (Index number = 0; number < program.layout.numTiles; number++) {
            const Mask first = program.layout.firstIndex(program.layout.numberOf(number));
            block.load(program.layout, first);
            for (int k = 0; k < program.numStages; k++) block.run(pass, program.stages[k], first);
            block.store(program.layout, first);
        }
    return emulation;
}

}  // namespace

Emulation emulate(const CompiledPass& pass, Precision precision, const oracle::Vector& amps, const DeviceInfo& device) {
    const auto inPrecision = [&](const auto& encoded) {
        return precision == Precision::fp32 ? emulateIn<float>(encoded, amps, device)
                                            : emulateIn<double>(encoded, amps, device);
    };
    return std::visit(inPrecision, pass);
}

Emulation emulate(const BitSwapProgram& program, const oracle::Vector& amps, const DeviceInfo& device) {
    Emulation emulation{amps};
    checkSharedMemory(device, 2 * sizeof(Amplitude<double>) << program.layout.numBits);
    Block<double> own(emulation, device);
    Block<double> other(emulation, device);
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
