/** @file
 * Encodes a run of flips, which the GPU applies a span at a time: it gathers the span into scratch, and copies it back.
 *
 * A span must hold every bit that the run changes. Arithmetic restores its inputs and helpers, so those are often far
 * fewer than the targets of its gates.
 */
#pragma once

#include <vector>

#include "core/backend/store.hpp"
#include "gpu/program/flip_program.hpp"

namespace quest::gpu {

/// The number of bits in a span, or 0 if the store is too small for a word.
int numSpanBits(int numStoreBits, TileShape shape);

/// The steps apply the flips in reverse order, since they lead from an index to its source.
std::vector<FlipStep> encodeFlips(const std::vector<Flip>& flips, int numStoreBits);

/// A program whose span is `moved` and the lowest other bits.
FlipProgram makeFlipProgram(const FlipStep* steps, Index numSteps, int numStoreBits, Mask moved, int numSpanBits);

/// Some of the bits that the program changes, found by running a few random words. Its steps must be in host memory.
Mask sampleChangedBits(const FlipProgram& program);

}  // namespace quest::gpu
