/** @file
 * Turns a pass into register stages.
 */
#pragma once

#include <vector>

#include "core/backend/store.hpp"
#include "gpu/program/register_stage.hpp"
#include "gpu/program/tile_route.hpp"

namespace quest::gpu {

struct ArithmeticCount {
    double multiplies = 0;  ///< Fused with an addition or not. These determine the running time.
    double flops = 0;
};

struct RegisterPass {
    std::vector<TileProgram<RegisterStage>> programs;
    std::vector<Instruction> instructions;
    std::vector<Amplitude<double>> data;
    bool computesInDouble =
        false;  ///< Even if the store holds floats. Otherwise `data` is rounded to the store's type.
};

RegisterPass encodeRegisterPass(const Pass& pass, const TileGeometry& geometry, int effort);

/// The average arithmetic of one launch for each amplitude.
ArithmeticCount arithmeticPerAmplitude(const TileProgram<RegisterStage>& program,
                                       const std::vector<Instruction>& instructions);

}  // namespace quest::gpu
