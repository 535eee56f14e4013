#include "gpu/program/compile.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

#include "core/backend/backends.hpp"
#include "core/backend/costs.hpp"
#include "core/planner/passes.hpp"
#include "core/runtime/settings.hpp"
#include "gpu/program/parity_basis.hpp"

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

/// Three tiles of this size fit a multiprocessor, so that one computes while the others wait for memory.
constexpr std::size_t preferredTileBytes = std::size_t{64} << 10;

/// Up to this size, a store has too few full tiles to keep every multiprocessor busy, so its tiles are halved.
constexpr int maxBitsForHalfTiles = 22;

/// Up to this size a pass is too short to repay the start of a cluster, or the planning of its swaps.
constexpr int maxBitsWithoutClusters = 25;

/// With less planning effort, the store is so small that planning a pass twice would keep the GPU waiting.
constexpr int minEffortForParities = 4;

constexpr int maxEffortIfAwaited = 16;

/// Below this size, multiplying matrices out costs more than any register stage, so no tensor stages are planned.
constexpr int minBitsForTensorCores = 18;

bool isForced(GpuStages kind, const StoreSpec& store) {
    return settings::get(Setting::gpuStages, store) == static_cast<std::int64_t>(kind);
}

/// Chooses among the encodings of one pass. The unit is about a millisecond for 2^30 amplitudes on an H100, where the
/// constants were measured. Another GPU's arithmetic costs more or less in proportion to its rates.
class EncodingCosts {
public:
    EncodingCosts(const StoreSpec& store, const DeviceInfo& device)
        : numBits_(store.numBits),
          multiply_(perMultiply / (store.precision == Precision::fp32 && !computesInDouble(store, device)
                                       ? device.multiplyAdds.fp32
                                       : device.multiplyAdds.fp64)),
          tensorMultiply_(perTensorMultiply / device.multiplyAdds.fp64Tensor) {}

    [[nodiscard]] double of(const RegisterPass& pass) const {
        double total = perInstruction * static_cast<double>(pass.instructions.size());
        for (const auto& program : pass.programs)
            total += perRegisterStage * program.numStages +
                     multiply_ * arithmeticPerAmplitude(program, pass.instructions).multiplies;
        return total;
    }

    /// On a small register, the host takes longer to multiply the matrices out than the GPU takes to apply them.
    [[nodiscard]] double of(const Pass& pass, const TensorPlan& plan) const {
        double onDevice = 0;
        double onHost = 0;
        for (const TensorStagePlan& stage : plan.stages) {
            const double strips = stage.shape.numStrips();
            onDevice += perTensorStage + tensorMultiply_ * stage.shape.multipliesPerAmplitude() +
                        std::ldexp(perStrip * strips, countBits(stage.selectors & pass.tile)) +
                        (stage.leadingPhases.empty() ? 0 : multipliesForPhases * multiply_);
            onHost += std::ldexp(perHostProduct, countBits(stage.selectors) - (stage.shape.isNarrow ? 1 : 0)) *
                      static_cast<double>(stage.inMatrix.size() + productsToPack);
        }
        return std::max(onDevice, std::ldexp(onHost, 30 - numBits_));
    }

private:
    static constexpr double perRegisterStage = 1.1;
    static constexpr double perInstruction = 0.4;
    static constexpr double perTensorStage = 0.7;
    static constexpr double perStrip = 0.006;         ///< Of the matrices that one share uses.
    static constexpr double perHostProduct = 0.0005;  ///< The same for any number of amplitudes.
    static constexpr std::size_t productsToPack = 4;
    static constexpr double multipliesForPhases = 12;

    // At a rate of one in a clock.
    static constexpr double perMultiply = 7;
    static constexpr double perTensorMultiply = 4;

    int numBits_;
    double multiply_, tensorMultiply_;
};

/// The cheapest tensor stages that have been found for a pass.
class TensorChoice {
public:
    TensorChoice(const Pass& pass, const TileGeometry& geometry, const EncodingCosts& encodingCosts, int effort)
        : geometry_(geometry), costs_(encodingCosts), effort_(effort) {
        if (!offer(pass, TensorStyle::freeFlips)) return;
        const auto isPairPhase = [](const Operation& operation) {
            return operation.nonDiagonalQubits() == 0 && countBits(operation.diagonalQubits()) == 2;
        };
        if (std::ranges::any_of(pass.operations, isPairPhase)) offer(pass, TensorStyle::leadingPhases);
        if (effort < minEffortForParities) return;
        std::optional<Pass> rewritten = inParityBasis(pass);
        if (rewritten && offer(*rewritten, TensorStyle::freeFlips)) rewritten_ = std::move(rewritten);
    }

    /// Infinite if the tensor cores cannot take the pass.
    [[nodiscard]] double cost() const { return cost_; }

    [[nodiscard]] TensorPass encode(const Pass& pass) const {
        return encodeTensorPass(rewritten_ ? *rewritten_ : pass, plan_, geometry_);
    }

private:
    bool offer(const Pass& pass, TensorStyle style) {
        std::optional<TensorPlan> plan = planTensorStages(pass, geometry_, style, effort_);
        if (!plan) return false;
        const double cost = costs_.of(pass, *plan);
        if (cost >= cost_) return false;
        cost_ = cost;
        plan_ = std::move(*plan);
        return true;
    }

    const TileGeometry& geometry_;
    const EncodingCosts& costs_;
    int effort_;
    double cost_ = HUGE_VAL;
    TensorPlan plan_;
    std::optional<Pass> rewritten_;
};

CompiledPass compileWith(const Pass& pass, const TileGeometry& geometry, const StoreSpec& store,
                         const DeviceInfo& device) {
    const EncodingCosts encodingCosts(store, device);
    const bool isTensorForced = isForced(GpuStages::tensor, store);
    std::optional<TensorChoice> tensor;
    if ((store.numBits >= minBitsForTensorCores || isTensorForced) && computesInDouble(store, device))
        tensor.emplace(pass, geometry, encodingCosts,
                       std::min(planningEffort(store), pass.isAwaited ? maxEffortIfAwaited : INT_MAX));
    if (tensor && isTensorForced && tensor->cost() < HUGE_VAL) return tensor->encode(pass);

    // Where both kinds are possible, tensor stages nearly always win on a large store.
    const int effort = tensor && tensor->cost() < HUGE_VAL ? std::min(planningEffort(store), 4) : planningEffort(store);
    RegisterPass inRegisters = encodeRegisterPass(pass, geometry, effort);
    inRegisters.computesInDouble = computesInDouble(store, device);
    if (tensor && tensor->cost() < encodingCosts.of(inRegisters)) return tensor->encode(pass);
    return inRegisters;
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
    TileShape shape{numBits, TileGeometry{.numShareBits = numBits, .bytesPerAmplitude = amplitudeBytes}.numLowBits()};

    const auto clusterBits = static_cast<int>(settings::get(Setting::gpuClusterQubits, store));
    if (!device.hasClusters || (clusterBits == automatic && store.numBits <= maxBitsWithoutClusters)) return shape;
    shape.maxClusterBits = std::min(clusterBits == automatic ? maxClusterBits : clusterBits, store.numBits - numBits);
    shape.minClusterBits = clusterBits == automatic ? 0 : shape.maxClusterBits;
    // A cluster that swaps bits outside the tile holds two tiles.
    if (shape.maxClusterBits > 0 && shape.minClusterBits < maxClusterBits)
        shape.maxBitsToSwapOutside = numBits + std::min(shape.maxClusterBits, maxClusterBits - 1);
    return shape;
}

TileGeometry geometryOf(const Pass& pass, const StoreSpec& store, const DeviceInfo& device) {
    TileGeometry geometry{store.numBits, pass.tile, countBits(pass.tile), bytesPerAmplitude(store.precision)};
    const TileShape shape = chooseTileShape(store, device);
    if (shape.maxClusterBits == 0 || geometry.numShareBits <= shape.numBits) return geometry;
    const Mask needed =
        nonDiagonalQubitsOf(pass.operations) | (pass.destination.displaced() & pass.tile) | lowBits(shape.numLowBits);
    geometry.tile = topUp(needed, pass.tile, shape.numBits);
    geometry.numShareBits = shape.numBits;
    return geometry;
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
    const TileGeometry geometry = geometryOf(pass, store, device);
    if (geometry.tile == pass.tile) return compileWith(pass, geometry, store, device);
    Pass smaller = pass;
    smaller.tile = geometry.tile;
    return compileWith(smaller, geometry, store, device);
}

}  // namespace quest::gpu
