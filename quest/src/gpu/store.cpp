/** @file
 * A register's amplitudes on a GPU.
 */
#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "core/backend/backends.hpp"
#include "core/operations/work.hpp"
#include "gpu/kernels/kernels.hpp"
#include "gpu/program/compile.hpp"
#include "gpu/state/kernels.hpp"

namespace quest::gpu {

namespace {

/// Sends two lists to the device in one copy, since each costs it several microseconds.
template <typename First, typename Second>
std::pair<const First*, const Second*> stageBoth(Stream& stream, const std::vector<First>& first,
                                                 const std::vector<Second>& second) {
    static_assert(sizeof(First) % alignof(Second) == 0);
    const auto firstBytes = std::as_bytes(std::span(first));
    std::vector<std::byte> image(firstBytes.size() + std::span(second).size_bytes());
    std::ranges::copy(std::as_bytes(std::span(second)), std::ranges::copy(firstBytes, image.begin()).out);
    const auto* staged = static_cast<const First*>(stream.stage(image.data(), image.size()));
    return {staged, reinterpret_cast<const Second*>(staged + first.size())};
}

template <typename T>
class GpuStore final : public Store {
public:
    explicit GpuStore(const StoreSpec& spec)
        : Store(spec),
          stream_(Stream::lease(this->spec())),
          memory_(deviceMemory(numAmps() * sizeof(Amplitude<T>), "quest::amplitudes")),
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
            const CompiledPass compiled = compile(pass, spec(), device());
            if constexpr (QUEST_TENSOR_KERNELS)
                std::visit([&](const auto& encoded) { launchPass(encoded, numGatesIn(pass)); }, compiled);
            else
                launchPass(std::get<RegisterPass>(compiled), numGatesIn(pass));
            return;
        }
        for (const Operation& operation : pass.operations) apply(operation);
        permuteBySingleSwaps(pass.destination);
    }

    void swapBits(const BitMap& pairs) override {
        if (spec().numBits >= numSlots)
            launchBitSwaps(*stream_, tripWith(0, 0), amps(),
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

    [[nodiscard]] Work tripWith(double flopsPerAmplitude, Index numGates) const {
        Work work = workOfTrip(spec(), tileShape().numBits);
        work.flops = std::llround(flopsPerAmplitude * static_cast<double>(numAmps()));
        work.numGates = numGates;
        return work;
    }

    /// For a store smaller than one thread's block.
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
    void launchPass(const TensorPass& pass, Index numGates) {
        const auto [matrices, phaseRows] = stageBoth(*stream_, pass.matrices, pass.phaseRows);
        for (const auto& program : pass.programs) {
            Work work = tripWith(static_cast<double>(flopsPerAmplitude(program)), std::exchange(numGates, 0));
            work.arithmetic = Arithmetic::tensor;
            launchTensorPass(*stream_, work, amps(), program, matrices, phaseRows);
        }
    }

    void launchPass(const RegisterPass& pass, Index numGates) {
        std::vector<Amplitude<T>> rounded;
        rounded.reserve(pass.data.size());
        for (const auto& [re, im] : pass.data) rounded.push_back({static_cast<T>(re), static_cast<T>(im)});
        const auto [instructions, operands] = stageBoth(*stream_, pass.instructions, rounded);
        for (const auto& program : pass.programs)
            launchRegisterPass(
                *stream_,
                tripWith(arithmeticPerAmplitude(program, pass.instructions).flops, std::exchange(numGates, 0)), amps(),
                program, instructions, operands);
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
