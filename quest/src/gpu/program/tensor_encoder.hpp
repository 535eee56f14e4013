/** @file
 * Turns a pass into stages for the tensor cores.
 */
#pragma once

#include <optional>
#include <vector>

#include "core/backend/store.hpp"
#include "core/planner/partition.hpp"
#include "gpu/program/tensor_stage.hpp"

namespace quest::gpu {

/// The tile is held in double precision, whatever the store's.
struct TensorPass {
    std::vector<TileProgram<TensorStage>> programs;
    std::vector<TensorMatrix> matrices;

    /// Three real 16x16 products make the complex one, after one addition.
    static constexpr Index flopsPerAmplitudePerStage = 3 * 2 * blockLength + 1;
};

/// Nothing if the pass is empty, the tile is smaller than a chunk, or an operation reads more bits than can select a
/// matrix.
std::optional<std::vector<Group>> planTensorStages(const Pass& pass, int effort);

/// The bits outside a stage's slots that select its matrix.
Mask selectingBits(const Pass& pass, const Group& stage);

TensorPass encodeTensorPass(const Pass& pass, const std::vector<Group>& stages, int numStoreBits);

}  // namespace quest::gpu
