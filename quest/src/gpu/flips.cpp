#include "gpu/flips.hpp"

#include <new>
#include <utility>

#include "core/backend/state_kernels.hpp"
#include "gpu/kernels/kernels.hpp"
#include "gpu/program/flip_encoder.hpp"

namespace quest::gpu {

namespace {

const FlipStep* uploadSteps(Stream& stream, const std::vector<FlipStep>& steps) {
    return static_cast<const FlipStep*>(stream.stage(steps.data(), steps.size() * sizeof(FlipStep)));
}

/// Tries every index, which for a few hundred gates takes as long as a pass.
Mask findChangedBits(Stream& stream, FlipProgram whole, const std::vector<FlipStep>& steps, Mask* onDevice) {
    Mask changed = 0;
    stream.copy(onDevice, stream.stage(&changed, sizeof changed), sizeof changed);
    whole.steps = uploadSteps(stream, steps);
    launchFindChangedBits(stream, whole, onDevice);
    stream.copy(&changed, onDevice, sizeof changed);
    stream.wait("quest::readChangedBits");
    return changed;
}

template <typename T>
void applyBySpans(Store& store, Stream& stream, const FlipProgram& program, void* scratch, Index numGates) {
    const Mask outer = lowBits(program.numBits) & ~program.span;
    for (Mask number = 0; number < bit(countBits(outer)); number++) {
        const Domain domain{program.span, depositBits(number, outer)};
        launchGatherFlipped(stream, std::exchange(numGates, 0), static_cast<const Amplitude<T>*>(store.data()), program,
                            domain.fixed, static_cast<Amplitude<T>*>(scratch));
        store.kernels().unpack({domain, 0, domain.size()}, scratch);
    }
}

}  // namespace

bool tryFlipsOn(Store& store, Stream& stream, const std::vector<Flip>& flips, Index numGates) {
    const int numBits = store.spec().numBits;
    const TileShape shape = store.tileShape();
    const int spanBits = numSpanBits(numBits, shape);
    if (spanBits == 0) return false;
    const auto fits = [&](Mask changed) { return countBits(changed | lowBits(shape.numLowBits)) <= spanBits; };

    const std::vector<FlipStep> steps = encodeFlips(flips, numBits);
    Mask changed = 0;
    for (const Flip& flip : flips) changed |= bit(flip.target);
    const FlipProgram whole = makeFlipProgram(steps.data(), std::ssize(steps), numBits, changed, numBits);
    if (!fits(changed) && !fits(sampleChangedBits(whole))) return false;

    void* scratch = nullptr;
    try {
        scratch = stream.scratch(bytesPerAmplitude(store.spec().precision) << spanBits);
    } catch (const std::bad_alloc&) {
        return false;
    }
    if (!fits(changed)) changed = findChangedBits(stream, whole, steps, static_cast<Mask*>(scratch));
    if (!fits(changed)) return false;

    const FlipProgram program =
        makeFlipProgram(uploadSteps(stream, steps), std::ssize(steps), numBits, changed, spanBits);
    const auto apply = store.spec().precision == Precision::fp32 ? applyBySpans<float> : applyBySpans<double>;
    apply(store, stream, program, scratch, numGates);
    return true;
}

}  // namespace quest::gpu
