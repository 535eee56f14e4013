/** @file
 * Turns a pass into stages for the tensor cores.
 */
#pragma once

#include <vector>

#include "core/backend/store.hpp"
#include "gpu/program/parity_basis.hpp"
#include "gpu/program/tensor_stage.hpp"

namespace quest::gpu {

struct TensorPass {
    std::vector<TileProgram<TensorStage>> programs;
    std::vector<TensorMatrix> matrices;
    std::vector<PhaseRow> phaseRows;
};

/// The operations of one stage, as indices into its pass's.
struct TensorStagePlan {
    Mask slots = 0;
    std::vector<int> leadingPhases;
    std::vector<int> inMatrix;
    Mask selectors = 0;  ///< The diagonal qubits of the matrix's operations that are not slots.
};

/// Returns no stages for an empty pass, for a tile smaller than a chunk, or if an operation has more diagonal qubits
/// than can select a matrix.
std::vector<TensorStagePlan> planTensorStages(const Pass& pass, bool mayUseLeadingPhases, int effort);

TensorPass encodeTensorPass(const Pass& pass, const ParityBasis& basis, const std::vector<TensorStagePlan>& stages,
                            const StoreSpec& store);

Index flopsPerAmplitude(const TileProgram<TensorStage>& program);

}  // namespace quest::gpu
