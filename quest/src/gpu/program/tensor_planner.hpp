/** @file
 * Divides a pass into stages for the tensor cores.
 */
#pragma once

#include <optional>
#include <vector>

#include "core/backend/store.hpp"
#include "gpu/program/tensor_stage.hpp"
#include "gpu/program/tile_route.hpp"

namespace quest::gpu {

/// The operations of one stage, as indices into its pass's.
struct TensorStagePlan {
    Mask slots = 0;
    fragment::Shape shape{};
    std::vector<int> leadingPhases{};
    std::vector<int> inMatrix{};
    Mask selectors = 0;  ///< The diagonal qubits of the matrix's operations that are not slots.
    std::vector<int> flipsAfter{};
};

/// X and CX gates before and between the stages only change the addresses of later ones.
struct TensorPlan {
    std::vector<int> flipsBefore;
    std::vector<TensorStagePlan> stages;
};

/// Leading phases are looked up by index bits, so a pass has either those or free flips.
enum class TensorStyle : std::uint8_t { freeFlips, leadingPhases };

/// Gives nothing for a share that is smaller than two chunks, or if an operation has more diagonal qubits than can
/// select a matrix.
std::optional<TensorPlan> planTensorStages(const Pass& pass, const TileGeometry& geometry, TensorStyle style,
                                           int effort);

}  // namespace quest::gpu
