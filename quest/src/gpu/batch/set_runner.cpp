/** @file
 * Runs a batch of sets on a GPU, in pieces that take turns on two streams, so that one is copied while another is
 * computed.
 */
#include <algorithm>
#include <cstring>

#include "gpu/batch/launcher.hpp"

namespace quest::gpu {

namespace {

using batch::Arena;
using batch::Launcher;

/// A piece's arrays take about the first size. If that would leave the GPU idle, they may grow to the second, which is
/// limited by the time that it takes to pin memory. Larger pieces are copied without pinned memory.
constexpr Index usualPieceBytes = Index{4} << 20;
constexpr Index maxPinnedBytes = Index{48} << 20;

// Measured beside an H100.
constexpr double secondsPerCopiedByte = 1.3e-10;  ///< By one thread of the host.
constexpr int maxSpeedupOfCopies = 3;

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
    Runner(batch::Encoded encoded, const BatchCircuit& circuit, const BatchSpec& spec)
        : launcher_(std::move(encoded), std::ssize(circuit.gates)),
          spec_(spec),
          numThreads_(spec.isMultithreaded ? cpu::numThreads() : 1) {
        BatchArrays rows;
        forEachInput(rows, rows, [&](auto*& array, auto*, Index length) { row_.bytesRead += length * sizeof *array; });
        forEachOutput(rows, rows,
                      [&](auto*& array, auto*, Index length) { row_.bytesWritten += length * sizeof *array; });
    }

    [[nodiscard]] Index chunkSize() const override { return launcher_.chunkSize(copySeconds(), rowBytes()); }

    [[nodiscard]] double estimateSeconds(Index numMembers) const override {
        const Index numWholeChunks = numMembers / chunkSize();
        return (static_cast<double>(numWholeChunks) * launcher_.estimateSeconds(chunkSize(), copySeconds())) +
               launcher_.estimateSeconds(numMembers % chunkSize(), copySeconds());
    }

    std::vector<Index> run(const BatchArrays& arrays) override {
        if (arrays.numMembers == 0) return {};
        const bool isPipelined = !arrays.isOnDevice && !shape().isTiled();
        const Index pieceSize = std::min(arrays.numMembers, isPipelined ? maxPieceSize() : chunkSize());
        const Index numPieces = (arrays.numMembers + pieceSize - 1) / pieceSize;
        std::vector<Piece> pieces;
        pieces.push_back(open(arrays, pieceSize));
        if (isPipelined && numPieces > 1) pieces.push_back(open(arrays, pieceSize));

        // Fetching results makes the host wait, so the next piece is started first.
        std::vector<Index> faulty;
        const Index lag = std::ssize(pieces) - 1;
        for (Index k = 0; k < numPieces + lag; k++) {
            if (k < numPieces)
                start(pieces[k % pieces.size()], arrays, k * pieceSize,
                      std::min(pieceSize, arrays.numMembers - (k * pieceSize)));
            if (k >= lag) fetch(pieces[(k - lag) % pieces.size()], arrays, faulty);
        }
        return faulty;
    }

private:
    /// Room for one piece.
    struct Piece {
        Launcher::Pipeline pipeline;
        std::byte* pinned = nullptr;  ///< Its results replace its inputs here.
        bool isStaged = false;        ///< Otherwise only the faults are.
        Index firstMember = 0;        ///< This and the arrays are those of the piece that was started last.
        batch::Arrays arrays{};
    };

    /// These call visit(an array of `own`, the same one of `given`, the length of a row) for each array in use.
    template <typename Visit>
    void forEachInput(BatchArrays& own, const BatchArrays& given, const Visit& visit) const {
        visit(own.values, given.values, shape().numVariables);
        if (spec_.hasInitialStates) visit(own.initialStates, given.initialStates, Index{2} << shape().numQubits);
        if (given.weights != nullptr) visit(own.weights, given.weights, shape().numObservables);
        if (spec_.numSamples > 0) visit(own.sampleKeys, given.sampleKeys, 1);
    }

    template <typename Visit>
    void forEachOutput(BatchArrays& own, const BatchArrays& given, const Visit& visit) const {
        visit(own.energies, given.energies, shape().numObservables);
        if (spec_.wantsGradients) visit(own.gradients, given.gradients, shape().numVariables);
        if (spec_.wantsStates) visit(own.states, given.states, Index{2} << shape().numQubits);
        if (spec_.wantsProbabilities)
            visit(own.probabilities, given.probabilities, powerOfTwo(shape().numMeasuredQubits));
        if (spec_.numSamples > 0) visit(own.samples, given.samples, spec_.numSamples);
    }

    /// Points a piece's arrays at the caller's if those are on the device, and otherwise into the arena, with the
    /// outputs and then the faults last. Returns the bytes that come before the outputs.
    Index layOut(batch::Arrays& arrays, const BatchArrays& given, Index first, Index count, Arena& arena) const {
        const auto place = [&]<typename T>(T*& array, T* whole, Index length) {
            array = given.isOnDevice && whole != nullptr ? whole + (first * length) : arena.take<T>(count * length);
        };
        forEachInput(arrays.rows, given, place);
        const Index inputBytes = arena.bytes();
        forEachOutput(arrays.rows, given, place);
        arrays.faults = arena.take<std::uint8_t>(count);
        arrays.rows.numMembers = count;
        arrays.numSamples = spec_.numSamples;
        return inputBytes;
    }

    [[nodiscard]] Piece open(const BatchArrays& given, Index size) {
        batch::Arrays unused;
        Arena sizes;
        const Index inputBytes = layOut(unused, given, 0, size, sizes);
        const Index stagedBytes = std::max(inputBytes, sizes.bytes() - inputBytes);
        Piece piece{launcher_.open(size, sizes.bytes())};
        piece.isStaged = !given.isOnDevice && stagedBytes <= maxPinnedBytes;
        piece.pinned =
            static_cast<std::byte*>(piece.pipeline.stream->pinnedScratch(piece.isStaged ? stagedBytes : size));
        return piece;
    }

    /// The first of a piece's bytes that come back through pinned memory.
    [[nodiscard]] static const std::byte* firstStagedOutput(const Piece& piece) {
        return piece.isStaged ? reinterpret_cast<const std::byte*>(piece.arrays.rows.energies)
                              : reinterpret_cast<const std::byte*>(piece.arrays.faults);
    }

    /// Queues all of a piece's work.
    void start(Piece& piece, const BatchArrays& given, Index first, Index count) const {
        Stream& stream = *piece.pipeline.stream;
        auto* const onDevice = static_cast<std::byte*>(piece.pipeline.scratch);
        piece.firstMember = first;
        piece.arrays = piece.pipeline.arrays;
        Arena arena(onDevice);
        const Index inputBytes = layOut(piece.arrays, given, first, count, arena);
        forEachInput(piece.arrays.rows, given, [&]<typename T>(const T* array, const T* whole, Index length) {
            const Index offset = reinterpret_cast<const std::byte*>(array) - onDevice;
            if (length == 0 || given.isOnDevice) return;
            if (piece.isStaged)
                copyOnHost(piece.pinned + offset, whole + (first * length), count * length * sizeof(T), numThreads_);
            else
                stream.copy(onDevice + offset, whole + (first * length), count * length * sizeof(T));
        });
        if (piece.isStaged && inputBytes > 0) stream.copy(onDevice, piece.pinned, inputBytes);
        launcher_.launch(piece.pipeline, piece.arrays, row_);
        const std::byte* const outputs = firstStagedOutput(piece);
        stream.copy(piece.pinned, outputs, reinterpret_cast<const std::byte*>(piece.arrays.faults + count) - outputs);
    }

    void fetch(Piece& piece, const BatchArrays& given, std::vector<Index>& faulty) const {
        Stream& stream = *piece.pipeline.stream;
        const Index count = piece.arrays.rows.numMembers;
        const auto staged = [&](const void* array) {
            return piece.pinned + (static_cast<const std::byte*>(array) - firstStagedOutput(piece));
        };
        if (piece.isStaged) stream.wait("quest::readBatchResults");
        forEachOutput(piece.arrays.rows, given, [&]<typename T>(T* array, T* whole, Index length) {
            if (length == 0 || whole == nullptr || given.isOnDevice) return;
            T* const destination = whole + (piece.firstMember * length);
            if (piece.isStaged)
                copyOnHost(destination, staged(array), count * length * sizeof(T), numThreads_);
            else
                stream.copy(destination, array, count * length * sizeof(T));
        });
        if (!piece.isStaged) stream.wait("quest::readBatchResults");

        const std::byte* const faults = staged(piece.arrays.faults);
        if (std::memchr(faults, 1, count) == nullptr) return;
        for (Index k = 0; k < count; k++)
            if (faults[k] != std::byte{0}) faulty.push_back(piece.firstMember + k);
    }

    [[nodiscard]] Index maxPieceSize() const {
        const Index wanted = std::max(usualPieceBytes / rowBytes(), 2 * launcher_.numResident());
        return std::max<Index>(1, std::min(wanted, maxPinnedBytes / 2 / rowBytes()));
    }

    // These two are for one member.
    [[nodiscard]] Index rowBytes() const { return row_.bytesRead + row_.bytesWritten + 1; }
    [[nodiscard]] double copySeconds() const {
        return secondsPerCopiedByte * static_cast<double>(rowBytes()) / std::min(numThreads_, maxSpeedupOfCopies);
    }

    [[nodiscard]] const batch::Shape& shape() const { return launcher_.shape(); }

    Launcher launcher_;
    BatchSpec spec_;
    int numThreads_;  ///< For copies on the host.
    Work row_;        ///< The bytes of one member's inputs and outputs.
};

}  // namespace

std::unique_ptr<BatchRunner> makeBatchRunner(const BatchCircuit& circuit, const BatchSpec& spec) try {
    if (spec.precision != Precision::fp32 && spec.precision != Precision::fp64) return nullptr;
    std::optional<batch::Encoded> encoded = batch::encode(circuit, spec, device());
    return encoded ? std::make_unique<Runner>(std::move(*encoded), circuit, spec) : nullptr;
} catch (const std::bad_alloc&) {
    return nullptr;
}

}  // namespace quest::gpu
