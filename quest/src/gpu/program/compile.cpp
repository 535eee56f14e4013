#include "gpu/program/compile.hpp"

#include <algorithm>
#include <cmath>

#include "core/backend/backends.hpp"
#include "core/backend/costs.hpp"
#include "core/planner/passes.hpp"
#include "core/runtime/settings.hpp"

namespace quest::gpu {

// This file is part of every build, so a library without a GPU back end can also plan for a GPU.
constinit const DeviceCosts costs{
    .seconds = {.perUpdate = 1e-12, .perMemoryPass = 2e-11, .perOperation = 1e-6, .perWait = 3e-5},
    .startSeconds = 0.4,
    .searchBits = 23,
    .maxDirectBits = 0,
    .planningBits = 0,
    .minBitsToSkipZeros = [](int numTileBits) { return std::min(2 * numTileBits + 1, 24); },
    .minBitsForGradientCone = [](int numTileBits) { return 2 * numTileBits - 2; },
    .progressBits = 36,
    .pollBits = 38,
    .minTermsPerPoll = 1024,
};

namespace {

constexpr std::size_t bytesPerLine = 128;

/// Three tiles of this size fit a multiprocessor, so that one computes while the others wait for memory.
constexpr std::size_t preferredTileBytes = std::size_t{64} << 10;

/// Up to this size, a store has too few full tiles to keep every multiprocessor busy, so its tiles are halved.
constexpr int maxBitsForHalfTiles = 22;

/// With less planning effort, the store is so small that planning a pass twice would keep the GPU waiting.
constexpr int minEffortForParities = 4;

/// Below this size, multiplying matrices out costs more than any register stage, so no tensor stages are planned.
constexpr int minBitsForTensorCores = 18;

/// These costs only choose among the encodings of one pass, so they are not part of DeviceCosts. They are milliseconds
/// on an H100 for 2^30 amplitudes in double precision, and only their ratios matter.
namespace cost {
constexpr double tensorStage = 2.2;
constexpr double tensorMatrixChange = 0.05;  ///< For each matrix that a tile uses.
constexpr double tensorLeadingPhases = 3;
constexpr double registerStage = 1.1;
constexpr double instruction = 0.4;
constexpr double multiply = 0.11;
constexpr double hostMatrixProduct = 0.0005;  ///< The same for any number of amplitudes.
}  // namespace cost

bool isForced(GpuStages kind, const StoreSpec& store) {
    return settings::get(Setting::gpuStages, store) == static_cast<std::int64_t>(kind);
}

double costOf(const RegisterPass& pass) {
    double total = cost::instruction * static_cast<double>(pass.instructions.size());
    for (const auto& program : pass.programs)
        total += cost::registerStage * program.numStages +
                 cost::multiply * arithmeticPerAmplitude(program, pass.instructions).multiplies;
    return total;
}

/// On a small register, the host takes longer to multiply the matrices out than the GPU takes to apply them.
double costOf(const Pass& pass, const std::vector<TensorStagePlan>& stages, const StoreSpec& store) {
    double onDevice = 0;
    double onHost = 0;
    for (const TensorStagePlan& stage : stages) {
        onDevice += cost::tensorStage + std::ldexp(cost::tensorMatrixChange, countBits(stage.selectors & pass.tile)) +
                    (stage.leadingPhases.empty() ? 0 : cost::tensorLeadingPhases);
        onHost += std::ldexp(cost::hostMatrixProduct, countBits(stage.selectors)) *
                  static_cast<double>(stage.inMatrix.size());
    }
    return std::max(onDevice, std::ldexp(onHost, 30 - store.numBits));
}

std::vector<TensorStagePlan> cheapestTensorStages(const Pass& pass, const StoreSpec& store) {
    std::vector<TensorStagePlan> phased = planTensorStages(pass, true, planningEffort(store));
    const auto isPairPhase = [](const Operation& operation) {
        return operation.nonDiagonalQubits() == 0 && countBits(operation.diagonalQubits()) == 2;
    };
    if (std::ranges::none_of(pass.operations, isPairPhase)) return phased;
    std::vector<TensorStagePlan> plain = planTensorStages(pass, false, planningEffort(store));
    return std::move(costOf(pass, plain, store) <= costOf(pass, phased, store) ? plain : phased);
}

/// A pass's tensor stages, in whichever coordinates make them cheaper.
struct TensorPlan {
    std::optional<ParityPass> inParities;
    std::vector<TensorStagePlan> stages;
    double cost = 0;
};

TensorPlan planForTensorCores(const Pass& pass, const StoreSpec& store) {
    TensorPlan plain{std::nullopt, cheapestTensorStages(pass, store)};
    plain.cost = costOf(pass, plain.stages, store);
    if (plain.stages.empty() || planningEffort(store) < minEffortForParities) return plain;

    std::optional<ParityPass> rewritten = inParityBasis(pass);
    if (!rewritten) return plain;
    std::vector<TensorStagePlan> stages = cheapestTensorStages(rewritten->pass, store);
    const double cost = costOf(rewritten->pass, stages, store);
    if (stages.empty() || cost >= plain.cost) return plain;
    return {std::move(rewritten), std::move(stages), cost};
}

}  // namespace

TileShape chooseTileShape(const StoreSpec& store, const DeviceInfo& device) {
    const std::size_t amplitudeBytes = bytesPerAmplitude(store.precision);
    auto numBits = static_cast<int>(settings::get(Setting::gpuTileQubits, store));
    const std::size_t preferred = store.numBits <= maxBitsForHalfTiles ? preferredTileBytes / 2 : preferredTileBytes;
    // Where shared memory is smaller, as on AMD's GPUs, a second block must still fit.
    if (numBits == automatic)
        numBits = highestBit(std::min(preferred, device.maxSharedBytesPerBlock / 2) / amplitudeBytes);
    numBits =
        std::min({numBits, maxTileBits, store.numBits, highestBit(device.maxSharedBytesPerBlock / amplitudeBytes)});
    return {numBits, std::clamp(numBits - maxOperationTargets, 0, highestBit(bytesPerLine / amplitudeBytes))};
}

TileShape tileShapeOf(const StoreSpec& spec) {
    DeviceInfo device;
    device.maxSharedBytesPerBlock = 3 * preferredTileBytes;
    return chooseTileShape(spec, device);
}

bool computesInDouble(const StoreSpec& store, const DeviceInfo& device) {
    return device.hasDoubleTensorCores && !isForced(GpuStages::portable, store);
}

CompiledPass compile(const Pass& pass, const StoreSpec& store, const DeviceInfo& device) {
    TensorPlan plan;
    const bool mayGain = store.numBits >= minBitsForTensorCores || isForced(GpuStages::tensor, store);
    if (mayGain && computesInDouble(store, device)) plan = planForTensorCores(pass, store);
    if (plan.stages.empty() || !isForced(GpuStages::tensor, store)) {
        RegisterPass inRegisters = encodeRegisterPass(pass, store, planningEffort(store));
        inRegisters.computesInDouble = computesInDouble(store, device);
        if (plan.stages.empty() || costOf(inRegisters) < plan.cost) return inRegisters;
    }
    return plan.inParities ? encodeTensorPass(plan.inParities->pass, plan.inParities->basis, plan.stages, store)
                           : encodeTensorPass(pass, {}, plan.stages, store);
}

}  // namespace quest::gpu
