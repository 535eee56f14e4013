#include "gpu/batch/launcher.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "gpu/kernels/batch.hpp"

namespace quest::gpu::batch {

namespace {

constexpr Index maxChunkBytes = Index{256} << 20;
constexpr double secondsPerChunk = 0.1;

/// Seats up to this size are part of a stream's scratch memory.
constexpr Index maxScratchSeatBytes = Index{512} << 20;
constexpr Index maxBlocksPerMultiprocessor = 8;

// Measured on an H100. Those for an amplitude are on one multiprocessor, while all are busy.
constexpr double secondsPerRun = 45e-6;
constexpr double secondsPerBarrier = 0.3e-6;
constexpr double secondsPerStageAndAmp = 0.1e-9;
constexpr double secondsPerButterflyAndAmp = 0.08e-9;
constexpr double secondsPerMovedAmp = 0.25e-9;  ///< The rest of a move is hidden behind other blocks' arithmetic.

/// A block that has a multiprocessor to itself leaves it idle at barriers and while it waits for memory.
constexpr double slowdownAlone = 2;

/// Typical of a shot's draws, its reads of the state, and the passes that those repeat.
constexpr double slowdownOfShots = 1.6;

/// Undoing a stage costs about this many times as much as applying it, in time and in arithmetic.
constexpr Index backwardCost = 3;

Index bytesPerSeat(const Shape& shape) {
    return (shape.ampsPerSeat() * Index{sizeof(Amp)}) + (shape.numbersPerSeat() * Index{sizeof(double)});
}

}  // namespace

Launcher::Launcher(Encoded encoded, Index numGates)
    : encoded_(std::move(encoded)), spec_{shape().numBits, Precision::fp64, Device::gpu} {
    Arena sizes;
    encoded_.program([&]<typename T>(const std::vector<T>& table) { return sizes.take<T>(std::ssize(table)); });
    tables_.resize(sizes.bytes());
    Arena arena(tables_.data());
    encoded_.program([&]<typename T>(const std::vector<T>& table) {
        T* const copy = arena.take<T>(std::ssize(table));
        if (!table.empty()) std::memcpy(copy, table.data(), table.size() * sizeof(T));
        return copy;
    });

    const auto numThatFit = static_cast<Index>(device().maxSharedBytesPerBlock / shape().sharedBytes());
    Index numBlocks = std::min(numThatFit, maxBlocksPerMultiprocessor) * device().numMultiprocessors;
    const Index bytesPerBlock = shape().membersPerBlock * bytesPerSeat(shape());
    if (numBlocks * bytesPerBlock > maxScratchSeatBytes)
        numBlocks = std::min(numBlocks, static_cast<Index>(freeBytes() / 2) / bytesPerBlock);
    if (numBlocks == 0) throw std::bad_alloc();
    numResident_ = numBlocks * shape().membersPerBlock;
    work_.numGates = numGates;
    addUpWork();
}

void Launcher::addUpWork() {
    const Index directions = shape().wantsGradients ? 1 + backwardCost : 1;
    for (int k = 0; k < shape().numPasses; k++) {
        const Pass& pass = encoded_.passes[k];
        const Index numTiles = powerOfTwo(pass.numBits - shape().numTileBits);
        Index numStageAmps = 0;
        Index numButterflyAmps = 0;
        for (const Stage& stage :
             std::span(encoded_.stages).subspan(pass.stages.first, pass.stages.end - pass.stages.first)) {
            const Index numAmps = directions * numTiles * stage.numOccupiedLanes * slotsPerLane;
            numStageAmps += numAmps;
            numButterflyAmps += numAmps * (stage.butterflies.end - stage.butterflies.first);
        }
        Index numGroups = 0;
        Index numTerms = 0;
        for (int j = pass.firstObservation; j < pass.endObservation; j++) {
            const auto [observable, firstGroup, endGroup] = encoded_.observations[j];
            numGroups += endGroup - firstGroup + 1;
            numTerms += encoded_.termGroups[endGroup - 1].endTerm - encoded_.termGroups[firstGroup].firstTerm;
        }
        const bool hasStages = pass.stages.end > pass.stages.first;
        const Index numMoves = (hasStages ? 2 : 1) + (shape().wantsGradients ? (hasStages ? 4 : 2) : 0);
        const Index numMovedAmps = shape().isTiled() ? numMoves << pass.numBits : 0;

        // A butterfly costs two complex products and a sum for each amplitude, and a group a real product and a sum.
        work_.flops += (14 * numButterflyAmps) + ((4 * numGroups + numTerms / slotsPerLane) << pass.numBits);
        work_.bytesModified += numMovedAmps * Index{sizeof(Amp)} / 2;
        numButterflyAmps += (2 * numGroups + numTerms / slotsPerLane) << pass.numBits;
        secondsOnMultiprocessor_ += (secondsPerStageAndAmp * static_cast<double>(numStageAmps)) +
                                    (secondsPerButterflyAndAmp * static_cast<double>(numButterflyAmps)) +
                                    (secondsPerMovedAmp * static_cast<double>(numMovedAmps));
        secondsAtBarriers_ +=
            secondsPerBarrier * static_cast<double>(directions * (pass.stages.end - pass.stages.first + 3));
    }
    if (shape().numDecisions > 0) secondsOnMultiprocessor_ *= slowdownOfShots;
    work_.problemSize = powerOfTwo(shape().numBits);
}

Launcher::Pipeline Launcher::open(Index numMembers, Index scratchBytes) {
    // Where seats are free, more blocks than fit at once let the GPU share out the work.
    const Index numBlocks = (numMembers + shape().membersPerBlock - 1) / shape().membersPerBlock;
    Arrays arrays;
    arrays.numSeats = numBlocks * shape().membersPerBlock;
    if (shape().isTiled() || arrays.numSeats * bytesPerSeat(shape()) > maxScratchSeatBytes / 8)
        arrays.numSeats = std::min(arrays.numSeats, numResident_);
    const auto seat = [&](Arena& arena) {
        arrays.seatAmps = arena.take<Amp>(arrays.numSeats * shape().ampsPerSeat());
        arrays.seatNumbers = arena.take<double>(arrays.numSeats * shape().numbersPerSeat());
    };
    Arena sizes;
    seat(sizes);
    const bool isLarge = shape().isTiled() && sizes.bytes() > maxScratchSeatBytes;
    if (isLarge && sizes.bytes() > largeSeatBytes_) {
        largeSeats_.reset();
        largeSeatBytes_ = 0;
        largeSeats_ = deviceMemory(sizes.bytes());
        largeSeatBytes_ = sizes.bytes();
    }

    Stream::Lease stream = Stream::lease(spec_);
    const Index ownBytes = isLarge ? 0 : sizes.bytes();
    auto* const scratch = static_cast<std::byte*>(stream->scratch(ownBytes + scratchBytes));
    Arena seats(isLarge ? largeSeats_.get() : scratch);
    seat(seats);
    Arena tables(const_cast<void*>(stream->upload(tables_.data(), tables_.size())));
    const Program program =
        encoded_.program([&]<typename T>(const std::vector<T>& table) { return tables.take<T>(std::ssize(table)); });
    return {std::move(stream), program, arrays, scratch + ownBytes};
}

void Launcher::launch(Pipeline& pipeline, const Arrays& arrays, Work rowBytes) const {
    const Index numMembers = arrays.rows.numMembers;
    const Work work{.bytesRead = (numMembers * rowBytes.bytesRead) + std::ssize(tables_),
                    .bytesWritten = numMembers * rowBytes.bytesWritten,
                    .bytesModified = numMembers * work_.bytesModified,
                    .flops = numMembers * work_.flops,
                    .problemSize = numMembers * work_.problemSize,
                    .iterations = numMembers,
                    .numGates = numMembers * work_.numGates};
    launchBatch(*pipeline.stream, work, pipeline.program, arrays);
}

Index Launcher::chunkSize(double hostSeconds, Index bytes) const {
    const double seconds = std::max(secondsOnMultiprocessor_ / device().numMultiprocessors, hostSeconds);
    const auto numRounds = static_cast<Index>(secondsPerChunk / (seconds * static_cast<double>(numResident_)));
    return std::max<Index>(1, std::min(std::max<Index>(numRounds, 1) * numResident_, maxChunkBytes / bytes));
}

double Launcher::estimateSeconds(Index numMembers, double hostSeconds) const {
    const auto numBusy = static_cast<double>(std::min<Index>(device().numMultiprocessors, numResident_));
    const auto count = static_cast<double>(numMembers);
    return secondsPerRun + secondsAtBarriers_ +
           std::max(secondsOnMultiprocessor_ * std::max(slowdownAlone, count / numBusy), count * hostSeconds);
}

}  // namespace quest::gpu::batch
