/** @file
 * Runs a batch on a GPU, in pieces that take turns on two streams, so that one is copied while another is computed.
 */
#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/backend/backends.hpp"
#include "core/base/errors.hpp"
#include "gpu/kernels/batch.hpp"
#include "gpu/program/batch_encoder.hpp"

namespace quest::gpu {

namespace {

/// A piece's arrays take about the first size. If that would leave the GPU idle, they may grow to the second,
/// which is limited by the time that it takes to pin memory.
constexpr Index usualPieceBytes = Index{4} << 20;
constexpr Index maxPieceBytes = Index{48} << 20;

constexpr Index maxChunkBytes = Index{256} << 20;
constexpr double secondsPerChunk = 0.1;

// Rough costs on an H100.
constexpr double secondsPerRun = 45e-6;
constexpr double secondsPerCopiedByte = 1.3e-10;  ///< By one thread of the host.
constexpr int maxSpeedupOfCopies = 3;
constexpr double secondsPerBarrier = 0.3e-6;
constexpr double secondsPerSweptAmp = 0.22e-9;  ///< On one multiprocessor.

/// The backward pass costs about this many forward passes, in time and in arithmetic.
constexpr Index backwardPassCost = 3;

template <typename T>
std::size_t paddedBytesOf(const std::vector<T>& table) {
    constexpr std::size_t alignment = alignof(BatchAmplitude);
    return (table.size() * sizeof(T) + alignment - 1) / alignment * alignment;
}

/// For the smallest circuits these copies take longer than all else, and one thread is slower than the link to the GPU.
void copyOnHost(void* destination, const void* source, Index bytes, int numThreads) {
    constexpr Index minBytesForThreads = Index{512} << 10;
    const int numShares = bytes < minBytesForThreads ? 1 : numThreads;
    launch(copyLaunch("quest::copy", Device::cpu, destination, source, bytes), [&] {
#if QUEST_COMPILE_OMP
#pragma omp parallel for schedule(static) num_threads(numShares) if (numShares > 1)
#endif
        for (int share = 0; share < numShares; share++) {
            const Index first = bytes * share / numShares;
            std::memcpy(static_cast<std::byte*>(destination) + first, static_cast<const std::byte*>(source) + first,
                        bytes * (share + 1) / numShares - first);
        }
    });
}

class Runner final : public BatchRunner {
public:
    Runner(EncodedBatch encoded, const BatchCircuit& circuit, int numThreads)
        : encoded_(std::move(encoded)),
          spec_{circuit.numQubits, Precision::fp64, Device::gpu},
          numGates_(std::ssize(circuit.gates)),
          numThreads_(numThreads) {
        encoded_.program([&](const auto& table) {
            const std::size_t offset = tables_.size();
            tables_.resize(offset + paddedBytesOf(table));
            if (!table.empty()) std::memcpy(tables_.data() + offset, table.data(), table.size() * sizeof(table[0]));
            return table.data();
        });
        for (const Butterfly& butterfly : encoded_.butterflies)
            numSweptAmps_ += Index{2} * butterfly.numLanes * butterfly.numRounds;
        if (shape().wantsGradients) numSweptAmps_ *= 1 + backwardPassCost;
    }

    [[nodiscard]] Index chunkSize() const override {
        const auto inTime = static_cast<Index>(secondsPerChunk / secondsPerMember());
        const Index inMemory = maxChunkBytes / (inputBytes() + outputBytes());
        return std::max<Index>(1, std::min(std::max(inTime, membersToFill(1)), inMemory));
    }

    [[nodiscard]] double estimateSeconds(Index numMembers) const override {
        const double numBarriers = (shape().numButterflies + shape().numLevels) * (shape().wantsGradients ? 2.0 : 1.0);
        const double latency = secondsOnMultiprocessor() + numBarriers * secondsPerBarrier;
        return secondsPerRun + latency + static_cast<double>(numMembers) * secondsPerMember();
    }

    std::vector<Index> run(const quest::BatchArrays& arrays) override {
        if (arrays.isOnDevice) throw InputError("This GPU's batches take only arrays in the host's memory.");
        run(arrays.values, arrays.numMembers, arrays.energies, arrays.gradients);
        std::vector<Index> faulty;
        for (Index member = 0; member < arrays.numMembers; member++) {
            bool isFinite = std::isfinite(arrays.energies[member]);
            for (Index k = 0; shape().wantsGradients && k < shape().numVariables; k++) {
                double& slope = arrays.gradients[(member * shape().numVariables) + k];
                if (arrays.weights != nullptr) slope *= arrays.weights[member];
                isFinite = isFinite && std::isfinite(slope);
            }
            if (!isFinite) faulty.push_back(member);
        }
        return faulty;
    }

private:
    void run(const double* values, Index numMembers, double* energies, double* gradients) {
        if (numMembers == 0) return;
        const Index pieceSize = std::min(numMembers, maxPieceSize());
        const Index numPieces = (numMembers + pieceSize - 1) / pieceSize;
        std::vector<Pipeline> pipelines;
        pipelines.push_back(openPipeline(pieceSize));
        if (numPieces > 1) pipelines.push_back(openPipeline(pieceSize));

        // Fetching results makes the host wait, so the next piece is started first.
        for (Index piece = 0; piece <= numPieces; piece++) {
            const Index first = piece * pieceSize;
            if (piece < numPieces)
                start(pipelines[piece % 2], values + first * shape().numVariables,
                      std::min(pieceSize, numMembers - first));
            if (piece > 0) fetch(pipelines[(piece - 1) % 2], first - pieceSize, energies, gradients);
        }
    }

    /// A stream, with its own copy of the program and room for one piece.
    struct Pipeline {
        Stream::Lease stream;
        BatchProgram program;
        double* onDevice;
        double* pinned;
        Index numMembers = 0;  ///< In the piece that was started last.
    };

    [[nodiscard]] Pipeline openPipeline(Index pieceSize) const {
        Stream::Lease stream = Stream::lease(spec_);
        auto* const onDevice = static_cast<double*>(stream->scratch(pieceSize * deviceBytes()));
        auto* const pinned =
            static_cast<double*>(stream->pinnedScratch(pieceSize * std::max(inputBytes(), outputBytes())));
        const auto* next = static_cast<const std::byte*>(stream->upload(tables_.data(), tables_.size()));
        const BatchProgram program = encoded_.program([&](const auto& table) {
            return reinterpret_cast<decltype(table.data())>(std::exchange(next, next + paddedBytesOf(table)));
        });
        return {std::move(stream), program, onDevice, pinned};
    }

    /// Queues all of a piece's work. Its energies and then its gradients will replace its values in pinned memory.
    void start(Pipeline& pipeline, const double* values, Index numMembers) const {
        pipeline.numMembers = numMembers;
        double* const workspace = pipeline.onDevice + numMembers * shape().numVariables;
        double* const energies = workspace + numMembers * shape().workspacePerMember();
        if (inputBytes() > 0) {
            copyOnHost(pipeline.pinned, values, numMembers * inputBytes(), numThreads_);
            pipeline.stream->copy(pipeline.onDevice, pipeline.pinned, numMembers * inputBytes());
        }
        launchBatch(*pipeline.stream, workOf(numMembers), pipeline.program,
                    {numMembers, pipeline.onDevice, workspace, energies, energies + numMembers});
        pipeline.stream->copy(pipeline.pinned, energies, numMembers * outputBytes());
    }

    void fetch(const Pipeline& pipeline, Index firstMember, double* energies, double* gradients) const {
        const Index numMembers = pipeline.numMembers;
        pipeline.stream->wait("quest::readBatchResults");
        copyOnHost(energies + firstMember, pipeline.pinned, numMembers * Index{sizeof(double)}, numThreads_);
        if (shape().wantsGradients && inputBytes() > 0)
            copyOnHost(gradients + firstMember * shape().numVariables, pipeline.pinned + numMembers,
                       numMembers * inputBytes(), numThreads_);
    }

    [[nodiscard]] Work workOf(Index numMembers) const {
        // A swept amplitude costs two complex products and a sum. A group of terms costs a real product and a sum.
        const Index observableFlops = (std::ssize(encoded_.terms) + 4 * (shape().numTermGroups + 1)) * shape().numAmps;
        Work work;
        work.bytesRead = numMembers * inputBytes() + std::ssize(tables_);
        work.bytesWritten = numMembers * (deviceBytes() - inputBytes());
        work.flops = numMembers * (14 * numSweptAmps_ + observableFlops);
        work.problemSize = numMembers << spec_.numBits;
        work.iterations = numMembers;
        work.numGates = numMembers * numGates_;
        return work;
    }

    [[nodiscard]] Index maxPieceSize() const {
        const Index wanted = std::max(usualPieceBytes / deviceBytes(), membersToFill(8));
        return std::max<Index>(1, std::min(wanted, maxPieceBytes / deviceBytes()));
    }

    [[nodiscard]] Index membersToFill(Index blocksPerMultiprocessor) const {
        return blocksPerMultiprocessor * device().numMultiprocessors * shape().membersPerBlock;
    }

    [[nodiscard]] double secondsOnMultiprocessor() const {
        const Index numObservedAmps = (std::ssize(encoded_.terms) + shape().numTermGroups + 4) * shape().numAmps / 4;
        return secondsPerSweptAmp * static_cast<double>(numSweptAmps_ + numObservedAmps);
    }

    [[nodiscard]] double secondsPerMember() const {
        return std::max(secondsOnMultiprocessor() / device().numMultiprocessors,
                        secondsPerCopiedByte * static_cast<double>(inputBytes() + outputBytes()) /
                            std::min(numThreads_, maxSpeedupOfCopies));
    }

    // These sizes are for one member.
    [[nodiscard]] Index inputBytes() const { return Index{sizeof(double)} * shape().numVariables; }
    [[nodiscard]] Index outputBytes() const {
        return Index{sizeof(double)} + (shape().wantsGradients ? inputBytes() : 0);
    }
    [[nodiscard]] Index deviceBytes() const {
        return inputBytes() + outputBytes() + Index{sizeof(double)} * shape().workspacePerMember();
    }

    [[nodiscard]] const BatchShape& shape() const { return encoded_.shape; }

    EncodedBatch encoded_;
    std::vector<std::byte> tables_;  ///< The program's tables, end to end.
    StoreSpec spec_;                 ///< One member, for the settings that depend on its size.
    Index numGates_;
    int numThreads_;          ///< For copies on the host.
    Index numSweptAmps_ = 0;  ///< For one member, with the backward pass at its cost in forward passes.
};

}  // namespace

std::unique_ptr<BatchRunner> makeBatchRunner(const BatchCircuit& circuit, const BatchSpec& spec) {
    if (spec.precision != Precision::fp32 && spec.precision != Precision::fp64) return nullptr;
    if (circuit.isDensityMatrix || circuit.observables.size() != 1 || spec.hasInitialStates || spec.wantsStates ||
        spec.wantsProbabilities || spec.numSamples > 0)
        return nullptr;
    std::optional<EncodedBatch> encoded = encodeBatch(circuit, spec.wantsGradients, device().maxSharedBytesPerBlock);
    if (!encoded) return nullptr;
    return std::make_unique<Runner>(std::move(*encoded), circuit, spec.isMultithreaded ? cpu::numThreads() : 1);
}

}  // namespace quest::gpu
