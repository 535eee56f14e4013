#include "core/tuning/candidates.hpp"

#include <algorithm>

#include "core/settings/kernels.hpp"

namespace quest::tuning {

namespace {

using settings::Layer;
using Values = std::vector<std::int64_t>;

/// Each alternative gives all of `varied` one of the values.
Axis axisOf(const std::vector<Setting>& varied, const Values& values) {
    Axis axis;
    for (const std::int64_t value : values) {
        Layer& changes = axis.emplace_back();
        for (const Setting setting : varied)
            if (!settings::isPinned(setting)) changes[settings::indexOf(setting)] = value;
    }
    return axis;
}

/// Every pair, for axes that vary different settings.
Axis product(const Axis& first, const Axis& second) {
    Axis pairs;
    for (const Layer& a : first)
        for (const Layer& b : second)
            std::ranges::transform(a, b, pairs.emplace_back().begin(), [](auto x, auto y) { return x ? x : y; });
    return pairs;
}

/// The valid tiles among these that do not exceed the store.
Axis tilesOf(Setting setting, int numBits, Values sizes) {
    const settings::Row& row = settings::rowOf(setting);
    std::erase_if(sizes, [&](std::int64_t size) { return size < row.min || size > row.max || size > numBits; });
    return axisOf({setting}, sizes);
}

Axis blocksOf(const std::vector<Setting>& kernels, const gpu::DeviceInfo& device, Values sizes) {
    const std::int64_t step = std::max<std::int64_t>(device.warpSize, settings::rowOf(Setting::gpuThreadsPerBlock).min);
    std::erase_if(sizes, [&](std::int64_t size) { return size % step != 0 || size > device.maxThreadsPerBlock; });
    return axisOf(kernels, sizes);
}

}  // namespace

Layer defaultsOn(Device device) {
    Layer values;
    for (const settings::Row& row : settings::table) {
        const std::int64_t value = settings::get(row.setting);
        const bool isImplied = row.isOfKernel() && value == settings::get(Setting::gpuThreadsPerBlock);
        if (row.sizedOn == device && !isImplied && !settings::isPinned(row.setting))
            values[settings::indexOf(row.setting)] = value;
    }
    return values;
}

std::vector<Axis> axesOnGpu(int numBits, const gpu::DeviceInfo& device, const std::vector<Setting>& kernels) {
    std::vector<Setting> passes{settings::blockSizeSettingOf("quest::tensorPass"),
                                settings::blockSizeSettingOf("quest::registerPass")};
    std::erase_if(passes, [&](Setting pass) { return std::ranges::count(kernels, pass) == 0; });

    // A small store needs small tiles to occupy every multiprocessor.
    constexpr int minBitsToFillGpu = 20;
    const Axis tiles = tilesOf(Setting::gpuTileQubits, numBits,
                               numBits >= minBitsToFillGpu ? Values{12, 11, 13, 10} : Values{10, 11, 9, 12, 8, 13});

    // The best block size follows the tile's, so the two are first varied together.
    std::vector<Axis> axes{product(tiles, blocksOf(passes, device, {128, 256, 64}))};
    if (device.hasDoubleTensorCores)
        axes.push_back(
            axisOf({Setting::gpuStages}, {static_cast<int>(GpuStages::tensor), static_cast<int>(GpuStages::portable)}));
    for (const Setting kernel : kernels)
        axes.push_back(blocksOf({kernel}, device, {256, 512, 128, 64, 1024, 192, 384, 32}));

    // The cap holds for every kernel, so even the lowest must fill the GPU.
    const std::int64_t count = device.numMultiprocessors;
    axes.push_back(axisOf({Setting::gpuMaxBlocks}, {24 * count, 96 * count}));
    axes.push_back(tiles);
    return axes;
}

std::vector<Axis> axesOnCpu(int numBits, int usualTileBits, int numThreads) {
    Values sizes;
    for (const int step : {1, -1, 2, -2, 3, -3}) sizes.push_back(usualTileBits + step);
    const Axis tiles = tilesOf(Setting::cpuTileQubits, numBits, sizes);

    // Fewer threads gain where they share cores, or have already filled the memory's channels.
    Values counts{numThreads / 2, 3 * numThreads / 4, numThreads / 4};
    std::erase(counts, 0);
    return {tiles, axisOf({Setting::cpuThreads}, counts), tiles};
}

}  // namespace quest::tuning
