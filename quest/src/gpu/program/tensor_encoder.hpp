/** @file
 * Works out the matrices, phases and addresses of a pass's tensor stages.
 */
#pragma once

#include <vector>

#include "gpu/program/tensor_planner.hpp"

namespace quest::gpu {

struct TensorPass {
    std::vector<TileProgram<TensorStage>> programs;
    std::vector<MatrixStrip> strips;
    std::vector<PhaseRow> phaseRows;
};

TensorPass encodeTensorPass(const Pass& pass, const TensorPlan& plan, const TileGeometry& geometry);

Index flopsPerAmplitude(const TileProgram<TensorStage>& program);

}  // namespace quest::gpu
