/** @file
 * A register's amplitudes on a GPU.
 */
#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "core/backend/backends.hpp"
#include "core/backend/state_kernels.hpp"
#include "core/backend/store.hpp"
#include "gpu/flip_runner.hpp"
#include "gpu/kernels/kernels.hpp"
#include "gpu/program/compile.hpp"
#include "gpu/state/kernels.hpp"

namespace quest::gpu {

namespace {

/// Lists that go to the device in one copy, since each copy costs it several microseconds.
class UploadBatch {
public:
    /// These return the offset of the first item.
    template <typename Item>
    std::size_t add(std::span<const Item> items) {
        const std::size_t offset = bytes_.size();
        const std::span<const std::byte> added = std::as_bytes(items);
        bytes_.insert(bytes_.end(), added.begin(), added.end());
        return offset;
    }

    template <typename T>
    std::size_t addRounded(const std::vector<Amplitude<double>>& items) {
        if constexpr (std::is_same_v<T, double>) return add(std::span(items));
        std::vector<Amplitude<T>> rounded(items.size());
        std::ranges::transform(items, rounded.begin(), convertTo<T, double>);
        return add<Amplitude<T>>(rounded);
    }

    void send(Stream& stream) {
        onDevice_ = static_cast<const std::byte*>(stream.upload(bytes_.data(), bytes_.size()));
    }

    template <typename Item>
    [[nodiscard]] const Item* at(std::size_t offset) const {
        return reinterpret_cast<const Item*>(onDevice_ + offset);
    }

private:
    std::vector<std::byte> bytes_;
    const std::byte* onDevice_ = nullptr;
};

template <typename T>
class GpuStore final : public Store {
public:
    explicit GpuStore(const StoreSpec& spec)
        : Store(spec),
          stream_(Stream::lease(this->spec())),
          memory_(deviceMemory(numAmps() * sizeof(Amplitude<T>), "quest::amplitudes")),
          kernels_(makeStateKernels(*this, *stream_)) {}

    /// Borrows the stream and the memory.
    GpuStore(const StoreSpec& spec, Stream& stream, void* data)
        : Store(spec),
          stream_(&stream, [](Stream* /*stream*/) noexcept {}),
          memory_(static_cast<std::byte*>(data), [](void* /*memory*/) noexcept {}),
          kernels_(makeStateKernels(*this, stream)) {}

    [[nodiscard]] void* data() const override { return memory_.get(); }

    [[nodiscard]] TileShape tileShape() const override { return chooseTileShape(spec(), device()); }

    void apply(const Operation& operation) override {
        if (operation.kind != Operation::Kind::dense || operation.targets.size() <= maxSingleOperationTargets) {
            if (computesInDouble(spec(), device()))
                launchSingleOperation<T, double>(*stream_, amps(), spec(), operation);
            else
                launchSingleOperation<T, T>(*stream_, amps(), spec(), operation);
            return;
        }
        const int numTileBits = tileShape().numBits;
        run({topUp(operation.nonDiagonalQubits(), ~Mask{0}, numTileBits), {operation}, {}});
    }

    void run(const Pass& pass) override {
        if (spec().numBits >= numSlots) {
            const CompiledPass compiled = compile(pass, spec(), device());
            if constexpr (QUEST_TENSOR_KERNELS)
                std::visit([&](const auto& encoded) { launchPass(encoded, memoryWorkOf(pass)); }, compiled);
            else
                launchPass(std::get<RegisterPass>(compiled), memoryWorkOf(pass));
            return;
        }
        for (const Operation& operation : pass.operations) apply(operation);
        permuteBySingleSwaps(pass.destination);
    }

    void swapBits(const BitMap& pairs) override {
        if (spec().numBits >= numSlots)
            launchBitSwaps(*stream_, workOfMemoryPass(spec(), tileShape().numBits), amps(),
                           encodeBitSwaps(pairs, spec().numBits, tileShape().numBits, sizeof(Amplitude<T>)));
        else
            permuteBySingleSwaps(pairs);
    }

    [[nodiscard]] bool takesButterflies() const override { return true; }
    [[nodiscard]] bool takesFlips() const override { return true; }

    bool tryFlips(const std::vector<Flip>& flips, Index numGates) override {
        return tryFlipsBySpans(*this, *stream_, flips, numGates);
    }

    void upload(Index start, Index count, const void* source) override {
        stream_->copy(amps() + start, source, count * sizeof(Amplitude<T>));
        stream_->wait("quest::finishUpload");
    }

    void download(Index start, Index count, void* destination) override {
        stream_->copy(destination, amps() + start, count * sizeof(Amplitude<T>));
        stream_->wait("quest::finishDownload");
    }

    void wait() override { stream_->wait("quest::synchronise"); }

    void orderWithProgram() override { stream_->useDefaultStream(); }

    [[nodiscard]] StateKernels& kernels() override { return *kernels_; }

private:
    [[nodiscard]] Amplitude<T>* amps() const { return static_cast<Amplitude<T>*>(data()); }

    [[nodiscard]] Work memoryWorkOf(const Pass& pass) const {
        Work work = workOfMemoryPass(spec(), countBits(pass.tile), pass.occupied);
        work.numGates = numGatesIn(pass);
        const Index read = work.bytesModified >> countBits(pass.occupiedInTile.mask);
        work.bytesWritten += work.bytesModified - read;
        work.bytesModified = read;
        return work;
    }

    /// Serves a store with fewer amplitudes than one thread holds during a pass.
    void permuteBySingleSwaps(BitMap destination) {
        while (const Mask displaced = destination.displaced()) {
            const int from = lowestBit(displaced);
            const int to = destination[from];
            Operation swap = Operation::swap(from, to);
            swap.numGates = 0;
            apply(swap);
            destination.swapImages(from, to);
        }
    }

    /// If a pass takes several launches, the first is credited with its gates.
    void launchPass(const TensorPass& pass, Work work) {
        UploadBatch batch;
        const std::size_t strips = batch.add(std::span(pass.strips));
        const std::size_t phaseRows = batch.add(std::span(pass.phaseRows));
        batch.send(*stream_);
        work.arithmetic = Arithmetic::fp64Tensor;
        for (const auto& program : pass.programs) {
            work.flops = flopsPerAmplitude(program) * work.problemSize;
            launchTensorPass(*stream_, work, amps(), program, batch.at<MatrixStrip>(strips),
                             batch.at<PhaseRow>(phaseRows));
            work.numGates = 0;
        }
    }

    void launchPass(const RegisterPass& pass, Work work) {
        if (!pass.computesInDouble) return launchPassIn<T>(pass, work);
        work.arithmetic = Arithmetic::fp64;
        launchPassIn<double>(pass, work);
    }

    template <typename C>
    void launchPassIn(const RegisterPass& pass, Work work) {
        UploadBatch batch;
        const std::size_t instructions = batch.add(std::span(pass.instructions));
        const std::size_t operands = batch.addRounded<C>(pass.data);
        batch.send(*stream_);
        for (const auto& program : pass.programs) {
            work.flops = std::llround(arithmeticPerAmplitude(program, pass.instructions).flops *
                                      static_cast<double>(work.problemSize));
            launchRegisterPass(*stream_, work, amps(), program, batch.at<Instruction>(instructions),
                               batch.at<Amplitude<C>>(operands));
            work.numGates = 0;
        }
    }

    Stream::Lease stream_;
    Memory memory_;  ///< Freed before the stream is handed back, which waits for its work.
    std::unique_ptr<StateKernels> kernels_;
};

}  // namespace

std::unique_ptr<Store> makeStore(const StoreSpec& spec) {
    if (spec.precision == Precision::fp32) return std::make_unique<GpuStore<float>>(spec);
    return std::make_unique<GpuStore<double>>(spec);
}

std::unique_ptr<Store> makeView(const StoreSpec& spec, Stream& stream, void* data) {
    if (spec.precision == Precision::fp32) return std::make_unique<GpuStore<float>>(spec, stream, data);
    return std::make_unique<GpuStore<double>>(spec, stream, data);
}

}  // namespace quest::gpu
