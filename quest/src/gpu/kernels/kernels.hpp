/** @file
 * The launches of the kernels that apply operations, for amplitudes of type T, which is `float` or `double`. Those with
 * a parameter C compute in that type, which is T or `double`.
 */
#pragma once

#include "core/backend/store.hpp"
#include "gpu/program/bit_swaps.hpp"
#include "gpu/program/flip_program.hpp"
#include "gpu/program/register_stage.hpp"
#include "gpu/program/tensor_stage.hpp"
#include "gpu/runtime/stream.hpp"

namespace quest::gpu {

/// Larger matrices fit neither a thread's registers nor a kernel's arguments, and go through a tile.
inline constexpr int maxSingleOperationTargets = 3;

template <typename T, typename C>
void launchSingleOperation(Stream& stream, Amplitude<T>* amps, const StoreSpec& store, const Operation& operation);

template <typename T>
void launchTensorPass(Stream& stream, const Work& work, Amplitude<T>* amps, const TileProgram<TensorStage>& program,
                      const MatrixStrip* strips, const PhaseRow* phaseRows);

template <typename T, typename C>
void launchRegisterPass(Stream& stream, const Work& work, Amplitude<T>* amps, const TileProgram<RegisterStage>& program,
                        const Instruction* instructions, const Amplitude<C>* data);

template <typename T>
void launchBitSwaps(Stream& stream, const Work& work, Amplitude<T>* amps, const TileLayout& layout);

/// Adds to `*changed` the bits in which any index of the span differs from its source.
void launchFindChangedBits(Stream& stream, const FlipProgram& program, Mask* changed);

/// Writes the new amplitudes of one span contiguously into `gathered`. `outside` has the index bits outside the span.
/// They are wrong if it adds any of the watched bits to `*changed`.
template <typename T>
void launchGatherFlipped(Stream& stream, Index numGates, const Amplitude<T>* amps, const FlipProgram& program,
                         Mask outside, Amplitude<T>* gathered, Mask* changed);

}  // namespace quest::gpu
