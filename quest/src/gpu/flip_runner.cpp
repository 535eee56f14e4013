#include "gpu/flip_runner.hpp"

#include <new>
#include <optional>
#include <utility>

#include "core/backend/state_kernels.hpp"
#include "gpu/kernels/kernels.hpp"
#include "gpu/program/flip_encoder.hpp"

namespace quest::gpu {

namespace {

class FlipRunner {
public:
    /// Throws std::bad_alloc if there is no memory for a span.
    FlipRunner(Store& store, Stream& stream, int spanBits)
        : store_(store), stream_(stream), numBits_(store.spec().numBits), spanBits_(spanBits) {
        const std::size_t spanBytes = bytesPerAmplitude(store.spec().precision) << spanBits;
        gathered_ = static_cast<std::byte*>(stream.scratch(spanBytes + sizeof(Mask)));
        changed_ = reinterpret_cast<Mask*>(gathered_ + spanBytes);
    }

    [[nodiscard]] Index numSpans() const { return powerOfTwo(numBits_ - spanBits_); }

    /// Tries every index.
    Mask findChangedBits(const std::vector<FlipStep>& steps, Mask targets) {
        launchFindChangedBits(stream_, start(steps, targets, numBits_), changed_);
        return readChanged();
    }

    /// Applies the steps to the first spans, and returns to how many: it stops before one in which a watched bit
    /// changes.
    Index apply(const std::vector<FlipStep>& steps, Mask moved, Mask watched, Index count, Index numGates) {
        FlipProgram program = start(steps, moved, spanBits_);
        program.watched = watched;
        for (Index number = 0; number < count; number++) {
            const Domain domain{program.span, depositBits(number, ~program.span)};
            const auto gather = store_.spec().precision == Precision::fp32 ? &FlipRunner::gatherAs<float>
                                                                           : &FlipRunner::gatherAs<double>;
            (this->*gather)(program, domain.fixed, std::exchange(numGates, 0));
            if (watched != 0 && readChanged() != 0) return number;
            store_.kernels().unpack({domain, 0, domain.size()}, gathered_);
        }
        return count;
    }

private:
    FlipProgram start(const std::vector<FlipStep>& steps, Mask moved, int spanBits) {
        const Mask none = 0;
        stream_.copy(changed_, stream_.upload(&none, sizeof none), sizeof none);
        const auto* uploaded =
            static_cast<const FlipStep*>(stream_.upload(steps.data(), steps.size() * sizeof(FlipStep)));
        return makeFlipProgram(uploaded, std::ssize(steps), numBits_, moved, spanBits);
    }

    Mask readChanged() {
        Mask changed = 0;
        stream_.copy(&changed, changed_, sizeof changed);
        stream_.wait("quest::readChangedBits");
        return changed;
    }

    template <typename T>
    void gatherAs(const FlipProgram& program, Mask outside, Index numGates) {
        launchGatherFlipped(stream_, numGates, static_cast<const Amplitude<T>*>(store_.data()), program, outside,
                            reinterpret_cast<Amplitude<T>*>(gathered_), changed_);
    }

    Store& store_;
    Stream& stream_;
    int numBits_, spanBits_;
    std::byte* gathered_ = nullptr;
    Mask* changed_ = nullptr;  ///< On the device.
};

}  // namespace

bool tryFlipsBySpans(Store& store, Stream& stream, const std::vector<Flip>& flips, Index numGates) {
    const int numBits = store.spec().numBits;
    const TileShape shape = store.tileShape();
    const int spanBits = numSpanBits(numBits, shape);
    if (spanBits == 0) return false;
    const auto fits = [&](Mask changed) { return countBits(changed | lowBits(shape.numLowBits)) <= spanBits; };

    const std::vector<FlipStep> steps = encodeFlips(flips, numBits);
    Mask targets = 0;
    for (const Flip& flip : flips) targets |= bit(flip.target);
    const Mask expected =
        fits(targets) ? targets
                      : sampleChangedBits(makeFlipProgram(steps.data(), std::ssize(steps), numBits, targets, numBits));
    if (!fits(expected)) return false;

    std::optional<FlipRunner> runner;
    try {
        runner.emplace(store, stream, spanBits);
    } catch (const std::bad_alloc&) {
        return false;
    }
    const Index numDone = runner->apply(steps, expected, targets & ~expected, runner->numSpans(), numGates);
    if (numDone == runner->numSpans()) return true;

    // The sample missed a bit that seldom changes. The finished spans were only permuted within, so they can be undone.
    runner->apply(encodeFlips({flips.rbegin(), flips.rend()}, numBits), expected, 0, numDone, 0);
    const Mask changed = runner->findChangedBits(steps, targets);
    if (!fits(changed)) return false;
    runner->apply(steps, changed, 0, runner->numSpans(), 0);
    return true;
}

}  // namespace quest::gpu
