#include "gpu/program/flip_encoder.hpp"

#include <algorithm>
#include <array>
#include <random>

namespace quest::gpu {

namespace {

/// A span this large takes 256 MiB of scratch in double precision.
constexpr int maxSpanBits = 24;

/// Enough threads take neighbouring indices to fill any warp.
constexpr int maxLaneBits = 6;

constexpr int numSampledWords = 8;

}  // namespace

int numSpanBits(int numStoreBits, TileShape shape) {
    return numStoreBits < numWordBits ? 0 : std::min({numStoreBits, 2 * shape.numBits, maxSpanBits});
}

std::vector<FlipStep> encodeFlips(const std::vector<Flip>& flips, int numStoreBits) {
    const FlipProgram slices{.numBits = numStoreBits};
    std::vector<FlipStep> steps;
    for (auto number = flips.size(); number-- > 0;) {
        const Flip& flip = flips[number];
        Mask rest = flip.controls.mask;
        const bool isPlain = countBits(rest) <= 2 && flip.controls.values == rest;
        const FlipStep::Kind plain = countBits(rest) == 2 ? FlipStep::Kind::twoControls : FlipStep::Kind::oneControl;
        do {
            FlipStep& step = steps.emplace_back();
            step.kind = isPlain ? plain : FlipStep::Kind::general;
            for (int k = 0; k < 2; k++, rest &= rest - 1) {
                step.controls[k] = rest != 0 ? lowestBit(rest) : slices.ones();
                step.inversions[k] = rest != 0 && !hasBit(flip.controls.values, lowestBit(rest)) ? -1 : 0;
            }
            step.target = rest == 0 ? flip.target : slices.sink();
            step.endsGate = rest == 0 ? -1 : 0;
        } while (rest != 0);
    }
    return steps;
}

FlipProgram makeFlipProgram(const FlipStep* steps, Index numSteps, int numStoreBits, Mask moved, int numSpanBits) {
    const Mask span = topUp(moved, ~Mask{0}, numSpanBits);
    FlipProgram program{steps, static_cast<int>(numSteps), numStoreBits, span, moved};
    Mask candidates = span & ~topUp(0, span, std::min(maxLaneBits, numSpanBits - numWordBits));
    for (int k = 0; k < numWordBits; k++) {
        // The highest moved bits come first, so that distant sources which share a line are read together.
        program.wordBits[k] = bit((moved & candidates) != 0 ? highestBit(moved & candidates) : lowestBit(candidates));
        program.wordPlaces[k] = extractBits(program.wordBits[k], span);
        candidates &= ~program.wordBits[k];
    }
    return program;
}

Mask sampleChangedBits(const FlipProgram& program) {
    std::array<Mask, maxIndexBits + 2> slices{};
    FlipWord word(program, slices.data(), 1);
    std::mt19937_64 random;  // NOLINT(*-seed, cert-msc*): plans must be reproducible.
    Mask changed = 0;
    for (int k = 0; k < numSampledWords; k++) {
        word.run(random());
        changed |= word.changedAmong(program.moved);
    }
    return changed;
}

}  // namespace quest::gpu
