/** @file
 * A register's amplitudes on a GPU.
 */
#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/backend/backends.hpp"
#include "gpu/kernels/kernels.hpp"
#include "gpu/program/compile.hpp"
#include "gpu/state/kernels.hpp"

namespace quest::gpu {

namespace {

template <typename T>
class GpuStore final : public Store {
public:
    explicit GpuStore(const StoreSpec& spec)
        : Store(spec),
          stream_(Stream::lease()),
          memory_(deviceMemory(numAmps() * sizeof(Amplitude<T>))),
          kernels_(makeStateKernels(*this, *stream_)) {}

    [[nodiscard]] void* data() const override { return memory_.get(); }

    [[nodiscard]] TileShape tileShape() const override { return chooseTileShape(spec(), device()); }

    void apply(const Operation& operation) override {
        if (operation.kind != Operation::Kind::dense || operation.targets.size() <= maxSingleOperationTargets) {
            launchSingleOperation(*stream_, amps(), spec(), operation);
            return;
        }
        const int numTileBits = tileShape().numBits;
        run({topUp(operation.moves(), ~Mask{0}, numTileBits), {operation}, {}});
    }

    void run(const Pass& pass) override {
        if (spec().numBits >= numSlots) {
            std::visit([this](const auto& compiled) { launchPass(compiled); }, compile(pass, spec(), device()));
            return;
        }
        for (const Operation& operation : pass.operations) apply(operation);
        permuteBySingleSwaps(pass.destination);
    }

    void swapBits(const BitMap& pairs) override {
        if (spec().numBits >= numSlots)
            launchBitSwaps(*stream_, tripWith(0), amps(),
                           encodeBitSwaps(pairs, spec().numBits, tileShape().numBits, sizeof(Amplitude<T>)));
        else
            permuteBySingleSwaps(pairs);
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

    [[nodiscard]] StateKernels& kernels() override { return *kernels_; }

private:
    [[nodiscard]] Amplitude<T>* amps() const { return static_cast<Amplitude<T>*>(data()); }

    [[nodiscard]] Work tripWith(double flopsPerAmplitude) const {
        return {.bytesModified = numAmps() * Index{sizeof(Amplitude<T>)},
                .flops = std::llround(flopsPerAmplitude * static_cast<double>(numAmps()))};
    }

    /// For a store smaller than one thread's block.
    void permuteBySingleSwaps(BitMap destination) {
        while (const Mask displaced = destination.displaced()) {
            const int from = lowestBit(displaced);
            const int to = destination[from];
            apply(Operation::swap(from, to));
            destination.swapImages(from, to);
        }
    }

    void launchPass(const TensorPass& pass) {
        const void* matrices = stream_->stage(pass.matrices.data(), pass.matrices.size() * sizeof(TensorMatrix));
        for (const auto& program : pass.programs)
            launchTensorPass(*stream_, tripWith(TensorPass::flopsPerAmplitudePerStage * program.numStages), amps(),
                             program, static_cast<const TensorMatrix*>(matrices));
    }

    void launchPass(const RegisterPass& pass) {
        // Both go in one copy, since each costs the device several microseconds.
        const std::size_t dataStart = pass.instructions.size() * sizeof(Instruction) / sizeof(Amplitude<T>);
        std::vector<Amplitude<T>> image(dataStart + pass.data.size());
        std::memcpy(static_cast<void*>(image.data()), pass.instructions.data(), dataStart * sizeof(Amplitude<T>));
        std::ranges::transform(pass.data, image.begin() + dataStart, [](Amplitude<double> value) {
            return Amplitude<T>{static_cast<T>(value.re), static_cast<T>(value.im)};
        });
        const void* staged = stream_->stage(image.data(), image.size() * sizeof(Amplitude<T>));
        for (const auto& program : pass.programs)
            launchRegisterPass(*stream_, tripWith(2 * multipliesPerAmplitude(program, pass.instructions)), amps(),
                               program, static_cast<const Instruction*>(staged),
                               static_cast<const Amplitude<T>*>(staged) + dataStart);
    }

    Stream::Lease stream_;
    Memory memory_;  ///< Freed before the stream is handed back, which waits for its work.
    std::unique_ptr<StateKernels> kernels_;
};

}  // namespace

std::unique_ptr<Store> makeStore(const StoreSpec& spec) {
    if (spec.precision == Precision::single) return std::make_unique<GpuStore<float>>(spec);
    return std::make_unique<GpuStore<double>>(spec);
}

}  // namespace quest::gpu
