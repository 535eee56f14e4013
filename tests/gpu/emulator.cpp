#include "emulator.hpp"

#include <limits>
#include <set>

namespace quest::test {

namespace {

using namespace gpu;

template <typename T>
class Block {
public:
    Block(Emulation& emulation, const DeviceInfo& device) : emulation_(emulation), device_(device) {}

    void load(const TileLayout& layout, Index share) {
        checkSharedMemory(device_, sizeof(Amplitude<T>) << layout.numBits);
        layout_ = &layout;
        share_ = share;
        const T poison = std::numeric_limits<T>::quiet_NaN();
        tile_.assign(powerOfTwo(layout.numBits), {poison, poison});
        forEachSpot(layout.load, layout.sourceOf(share), [&](const TileSpot& spot) {
            tile_.at(spot.offset) =
                toAmplitude<T>(layout.loadedOnlyIf.admit(spot.index) ? emulation_.amps.at(spot.index) : 0);
        });
    }

    void store() {
        forEachSpot(layout_->store, layout_->destinationOf(share_), [&](const TileSpot& spot) {
            emulation_.amps.at(spot.index) = {tile_.at(spot.offset).re, tile_.at(spot.offset).im};
        });
    }

    static void exchange(std::vector<Block>& cluster, const ShareExchange& exchange) {
        std::set<const void*> touched;
        for (unsigned self = 0; self < cluster.size(); self++) {
            Block& block = cluster[self];
            const auto batch = [&](unsigned number) {
                return exchange.batch(number, block.layout_->clusterBitsOf(self));
            };
            for (unsigned number = 0; number < exchange.numBatches(); number++)
                for (int k = 0; k < exchange.batchLength; k++) {
                    const ShareExchange::Swap swap = batch(number);
                    Amplitude<T>& own = block.tile_.at(swap.own ^ exchange.inBatch[k]);
                    Amplitude<T>& theirs = cluster.at(self ^ swap.distance).tile_.at(swap.theirs ^ exchange.inBatch[k]);
                    if (!touched.insert(&own).second || !touched.insert(&theirs).second)
                        throw std::logic_error("Two threads exchange one amplitude");
                    std::swap(own, theirs);
                }
            block.checkBanks(1U << exchange.numBatchBits, [&](unsigned thread) { return batch(thread).theirs; });
        }
    }

    void run(const RegisterPass& pass, const RegisterStage& stage) {
        const Mask first = layout_->firstIndexOfTile(share_) | stage.indexOfShare(layout_->clusterBitsOf(share_));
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

    void run(const TensorPass& pass, const TensorStage& stage) {
        if (device_.warpSize != fragment::numLanes)
            throw std::logic_error(device_.name + " has warps of another width");
        ChunkWord chunk{};
        for (unsigned number = 0; number < tile_.size() >> numChunkBits; number++) {
            // A warp begins anywhere, and then counts up.
            chunk =
                number % 3 == 0 ? stage.chunk(static_cast<unsigned>(share_), number) : stage.chunkAfter(chunk, number);
            if (number % 2 == 0 && stage.chunkAfter(chunk, 1).matrix() != chunk.matrix())
                throw std::logic_error("A pair of chunks has two matrices");
            Chunk input = loadChunk(stage, chunk);
            if (stage.phases.firstRow != PhaseTables::none) applyPhases(pass.phaseRows, stage.phases, number, input);
            storeProduct(pass.strips, input, stage, chunk);
        }
        checkBanks(fragment::numLanes,
                   [&](unsigned lane) { return stage.offsetsOf<T>(lane).input[0] / sizeof(tile_[0]); });
        checkBanks(fragment::numLanes,
                   [&](unsigned lane) { return stage.offsetsOf<T>(lane).output[0] / sizeof(tile_[0]); });
    }

private:
    /// This is indexed by row and column. Tensor stages compute in double precision, whatever the tile holds.
    using Chunk = std::array<std::array<Amplitude<double>, blockLength>, blockLength>;

    /// Warps run in any order. The emulator runs the last warp first.
    template <typename Visit>
    void forEachThread(unsigned count, const Visit& visit) const {
        const auto width = static_cast<unsigned>(device_.warpSize);
        for (unsigned warp = (count + width - 1) / width; warp-- > 0;)
            for (unsigned thread = warp * width; thread < std::min(count, (warp + 1) * width); thread++) visit(thread);
    }

    template <typename Visit>
    void forEachSpot(const TileTransfer& transfer, Mask first, const Visit& visit) {
        forEachThread(layout_->numBatches(), [&](unsigned number) {
            for (const TileSpot& spot : transfer.inBatch) visit(transfer.batch(number) ^ spot ^ TileSpot{first, 0});
        });
        checkBanks(layout_->numBatches(), [&](unsigned thread) { return transfer.batch(thread).offset; });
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
                const auto [row, column] = stage.shape.ofInput(lane, k);
                input[row][column] = convertTo<double>(at(chunk, offsets.input[k]));
            }
        }
        return input;
    }

    void applyPhases(const std::vector<PhaseRow>& rows, const PhaseTables& tables, unsigned number,
                     Chunk& input) const {
        for (unsigned column = 0; column < PhaseTables::numColumns; column++) {
            const auto multiplyBy = [&](unsigned tableRow) {
                for (int row = 0; row < blockLength; row++)
                    input[row][column] = input[row][column] * rows.at(tableRow).factors[row];
            };
            multiplyBy(tables.rowOfColumn(column));
            multiplyBy(tables.rowOfChunk(number));
            tables.forEachRowOfShare(static_cast<unsigned>(share_), tile_.size() >> numChunkBits, multiplyBy);
        }
    }

    /// What a warp's mma instructions do between them.
    void storeProduct(const std::vector<MatrixStrip>& strips, const Chunk& input, const TensorStage& stage,
                      ChunkWord chunk) {
        Amplitude<double> matrix[blockLength][blockLength] = {};
        for (unsigned lane = 0; lane < fragment::numLanes; lane++)
            for (int k = 0; k < stage.shape.matrixLength(); k++) {
                const auto [row, column] = stage.shape.ofMatrix(lane, k);
                const Amplitude<double> pair =
                    strips.at(stage.stripOf(chunk) + (stage.shape.isReal ? k / 2 : k)).ofLane[lane];
                matrix[row][column] = stage.shape.isReal ? Amplitude<double>{k % 2 == 0 ? pair.re : pair.im, 0} : pair;
            }
        for (unsigned lane = 0; lane < fragment::numLanes; lane++) {
            const LaneOffsets offsets = stage.offsetsOf<T>(lane);
            for (unsigned k = 0; k < fragment::chunkLength; k++) {
                const auto [row, column] = stage.shape.ofOutput(lane, k);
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
    const TileLayout* layout_ = nullptr;
    Index share_ = 0;
    std::vector<Amplitude<T>> tile_;
    std::vector<Amplitude<T>> data_;
};

template <typename T, typename EncodedPass>
Emulation emulateIn(const EncodedPass& pass, const oracle::Vector& amps, const DeviceInfo& device) {
    Emulation emulation{amps};
    for (const auto& program : pass.programs) {
        const TileLayout& layout = program.layout;
        if (layout.blocksPerCluster() > (device.hasClusters ? 8U : 1U))
            throw std::length_error(device.name + " has no such clusters");
        std::vector<Block<T>> cluster(layout.blocksPerCluster(), Block<T>(emulation, device));
        for (Index visit = 0; visit < layout.numVisits();) {
            for (Block<T>& block : cluster) block.load(layout, layout.shareAt(visit++));
            for (int run = 0, k = 0; run <= program.numExchanges; run++) {
                for (; k < program.endOfRun(run); k++)
                    for (Block<T>& block : cluster) block.run(pass, program.stages[k]);
                if (run < program.numExchanges) Block<T>::exchange(cluster, program.exchanges[run]);
            }
            for (Block<T>& block : cluster) block.store();
        }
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

Emulation emulate(const TileLayout& bitSwaps, const oracle::Vector& amps, const DeviceInfo& device) {
    Emulation emulation{amps};
    checkSharedMemory(device, 2 * sizeof(Amplitude<double>) << bitSwaps.numBits);
    Block<double> own(emulation, device);
    Block<double> other(emulation, device);
    for (Index number = 0; number < bitSwaps.numTiles; number++) {
        const Index partner = bitSwaps.swaps.partnerOf(number);
        if (partner < number) continue;
        own.load(bitSwaps, number);
        other.load(bitSwaps, partner);
        own.store();
        other.store();
    }
    return emulation;
}

}  // namespace quest::test
