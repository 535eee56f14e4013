#include "gpu/program/compile.hpp"

#include <algorithm>
#include <cmath>

#include "core/planner/passes.hpp"
#include "core/settings/settings.hpp"

namespace quest::gpu {

namespace {

constexpr std::size_t bytesPerLine = 128;

/// Three such tiles fit a multiprocessor, so that one computes while the others wait for memory.
constexpr std::size_t preferredTileBytes = std::size_t{64} << 10;

/// Milliseconds on an H100 for 2^30 amplitudes in double precision. Only their ratios matter.
namespace cost {
constexpr double tensorStage = 2.1;
constexpr double tensorMatrixChange = 0.1;  ///< For each matrix that a tile uses.
constexpr double registerStage = 0.9;
constexpr double instruction = 0.12;
constexpr double multiply = 0.08;
constexpr double singlePrecisionShare = 0.6;
constexpr double hostMatrixProduct = 0.0005;  ///< The same for any number of amplitudes.
}  // namespace cost

bool isForced(GpuStages kind) { return settings::get(Setting::gpuStages) == static_cast<std::int64_t>(kind); }

bool mayUseTensorCores(int numTileBits, const DeviceInfo& device) {
    return device.hasDoubleTensorCores && !isForced(GpuStages::portable) &&
           sizeof(Amplitude<double>) << numTileBits <= device.maxSharedBytesPerBlock;
}

double costOf(const RegisterPass& pass, const StoreSpec& store) {
    double total = cost::instruction * static_cast<double>(pass.instructions.size());
    for (const auto& program : pass.programs)
        total += cost::registerStage * program.numStages +
                 cost::multiply * multipliesPerAmplitude(program, pass.instructions);
    return store.precision == Precision::single ? cost::singlePrecisionShare * total : total;
}

/// On a small register, the host takes longer to multiply the matrices out than the GPU takes to apply them.
double costOf(const Pass& pass, const std::vector<Group>& tensorStages, const StoreSpec& store) {
    double onDevice = 0;
    double onHost = 0;
    for (const Group& stage : tensorStages) {
        const Mask selectors = selectingBits(pass, stage);
        onDevice += cost::tensorStage + std::ldexp(cost::tensorMatrixChange, countBits(selectors & pass.tile));
        onHost += std::ldexp(cost::hostMatrixProduct, countBits(selectors)) * static_cast<double>(stage.members.size());
    }
    return std::max(onDevice, std::ldexp(onHost, 30 - store.numBits));
}

}  // namespace

TileShape chooseTileShape(const StoreSpec& store, const DeviceInfo& device) {
    const std::size_t amplitudeBytes = bytesPerAmplitude(store.precision);
    auto numBits = static_cast<int>(settings::get(Setting::gpuTileQubits));
    if (numBits == automatic)
        numBits = highestBit(preferredTileBytes /
                             (mayUseTensorCores(0, device) ? sizeof(Amplitude<double>) : amplitudeBytes));
    numBits =
        std::min({numBits, maxTileBits, store.numBits, highestBit(device.maxSharedBytesPerBlock / amplitudeBytes)});
    return {numBits, std::clamp(numBits - maxOperationTargets, 0, highestBit(bytesPerLine / amplitudeBytes))};
}

CompiledPass compile(const Pass& pass, const StoreSpec& store, const DeviceInfo& device) {
    const int effort = planningEffort(store);
    const auto tensorStages =
        mayUseTensorCores(countBits(pass.tile), device) ? planTensorStages(pass, effort) : std::nullopt;
    if (!tensorStages) return encodeRegisterPass(pass, store, effort);
    if (!isForced(GpuStages::tensor)) {
        RegisterPass inRegisters = encodeRegisterPass(pass, store, effort);
        if (costOf(inRegisters, store) <= costOf(pass, *tensorStages, store) + cost::instruction) return inRegisters;
    }
    return encodeTensorPass(pass, *tensorStages, store.numBits);
}

}  // namespace quest::gpu
