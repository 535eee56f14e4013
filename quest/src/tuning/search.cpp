#include "tuning/search.hpp"

#include <algorithm>
#include <cmath>

#include "core/runtime/settings.hpp"

namespace quest::tuning {

namespace {

using settings::Layer;

/// A smaller gain may be real, but is unlikely to carry over to another circuit.
constexpr double minGain = 0.01;

/// With this many runs left, there is time to repeat doubtful ones.
constexpr double ampleRuns = 150;

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

Layer overlaid(Layer values, const Layer& changes) {
    for (std::size_t k = 0; k < values.size(); k++)
        if (changes[k]) values[k] = changes[k];
    return values;
}

struct Comparison {
    double incumbentSeconds = 0;
    double challengerSeconds = 0;
    bool isWon = false;
};

struct Screened {
    double seconds;
    Layer values;
};

class Search {
public:
    Search(Subject& subject, const Layer& defaults, double seconds)
        : subject_(subject), defaults_(defaults), tried_{defaults}, best_{defaults, seconds, seconds} {
        const double numRuns = subject.numRunsLeft();
        numRounds_ = numRuns >= ampleRuns ? 7 : (numRuns >= ampleRuns / 2 ? 5 : 3);
        if (numRuns >= 1) best_.secondsBefore = best_.secondsAfter = subject.time(defaults);
    }

    Finding run(const std::vector<Axis>& axes) {
        for (const Axis& axis : axes) numChanges_ += axis.size();
        for (const Axis& axis : axes) challengeWith(screen(axis));
        // The best of many noisy timings may be luck, so the winner must beat the defaults in fresh runs.
        if (best_.values != defaults_) {
            const Comparison last = compare(defaults_, best_.values);
            best_.secondsBefore = last.incumbentSeconds;
            best_.secondsAfter = last.challengerSeconds;
            if (!last.isWon) best_.values = defaults_;
        }
        if (best_.values == defaults_) best_.secondsAfter = best_.secondsBefore;
        return best_;
    }

private:
    /// Time is always kept for the final comparison with the defaults.
    bool hasTimeFor(int numRuns) {
        const bool hasTime = subject_.numRunsLeft() >= numRuns + 2 * numRounds_;
        best_.isComplete = best_.isComplete && hasTime;
        return hasTime;
    }

    /// Times each alternative, and returns them fastest first.
    std::vector<Screened> screen(const Axis& axis) {
        // The first launch of a kernel loads it, which can take this long.
        constexpr double loadingSeconds = 0.02;
        std::vector<Screened> screened;
        for (const Layer& changes : axis) {
            subject_.reached(static_cast<double>(numChangesSeen_++) / static_cast<double>(numChanges_));
            const Layer values = overlaid(best_.values, changes);
            if (std::ranges::count(tried_, values) != 0 || !hasTimeFor(1 + 2 * numRounds_)) continue;
            tried_.push_back(values);
            best_.numCandidates++;
            double seconds = subject_.time(values);
            if (seconds < best_.secondsAfter + loadingSeconds && subject_.numRunsLeft() >= ampleRuns)
                seconds = std::min(seconds, subject_.time(values));
            screened.push_back({seconds, values});
        }
        std::ranges::stable_sort(screened, {}, &Screened::seconds);
        return screened;
    }

    void challengeWith(const std::vector<Screened>& screened) {
        constexpr std::size_t maxChallengers = 3;
        for (std::size_t k = 0; k < std::min(screened.size(), maxChallengers); k++) {
            if (screened[k].seconds >= (1 - minGain / 2) * best_.secondsAfter || !hasTimeFor(numRounds_)) return;
            const Comparison outcome = compare(best_.values, screened[k].values);
            if (outcome.isWon) best_.values = screened[k].values;
            best_.secondsAfter = outcome.isWon ? outcome.challengerSeconds : outcome.incumbentSeconds;
        }
    }

    /// The two alternate, so that drift in the machine's speed affects both. The challenger must win every round,
    /// or six of seven, and by more than the rounds differ among themselves.
    Comparison compare(const Layer& incumbent, const Layer& challenger) {
        std::vector<double> incumbentTimes;
        std::vector<double> gains;
        int lossesLeft = numRounds_ / 7;
        for (int round = 0; round < numRounds_ && lossesLeft >= 0; round++) {
            const bool isIncumbentFirst = round % 2 == 0;
            const double first = subject_.time(isIncumbentFirst ? incumbent : challenger);
            const double second = subject_.time(isIncumbentFirst ? challenger : incumbent);
            incumbentTimes.push_back(isIncumbentFirst ? first : second);
            gains.push_back(1 - (isIncumbentFirst ? second / first : first / second));
            if (gains.back() <= 0) lossesLeft--;
        }
        const double gain = median(gains);
        for (double& each : gains) each = std::abs(each - gain);
        const double noise = 2 * median(gains);
        const double seconds = median(incumbentTimes);
        return {seconds, (1 - gain) * seconds, lossesLeft >= 0 && gain > std::max(minGain, noise)};
    }

    Subject& subject_;
    Layer defaults_;
    std::vector<Layer> tried_;
    Finding best_;
    int numRounds_ = 0;
    std::size_t numChanges_ = 0;
    std::size_t numChangesSeen_ = 0;
};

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

/// Combines each alternative of one axis with each of another. The axes must vary different settings.
Axis product(const Axis& first, const Axis& second) {
    Axis pairs;
    for (const Layer& a : first)
        for (const Layer& b : second)
            std::ranges::transform(a, b, pairs.emplace_back().begin(), [](auto x, auto y) { return x ? x : y; });
    return pairs;
}

/// Keeps the tile sizes that are valid and no larger than the store.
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

Finding search(Subject& subject, const Layer& defaults, double seconds, const std::vector<Axis>& axes) {
    return Search(subject, defaults, seconds).run(axes);
}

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

std::vector<Axis> blockSizeAxes(const gpu::DeviceInfo& device, const std::vector<Setting>& kernels) {
    std::vector<Axis> axes;
    axes.reserve(kernels.size());
    for (const Setting kernel : kernels)
        axes.push_back(blocksOf({kernel}, device, {256, 512, 128, 64, 1024, 192, 384, 32}));
    return axes;
}

std::vector<Axis> axesOnGpu(int numBits, const gpu::DeviceInfo& device, const std::vector<Setting>& kernels) {
    std::vector<Setting> passes{settings::blockSizeSettingOf("quest::tensorPass"),
                                settings::blockSizeSettingOf("quest::registerPass")};
    std::erase_if(passes, [&](Setting pass) { return std::ranges::count(kernels, pass) == 0; });

    // A small store needs small tiles to occupy every multiprocessor.
    constexpr int minBitsToFillGpu = 20;
    const Axis tiles = tilesOf(Setting::gpuTileQubits, numBits,
                               numBits >= minBitsToFillGpu ? Values{12, 11, 13, 10} : Values{10, 11, 9, 12, 8, 13});

    // The best block size depends on the tile size, so the two are first varied together.
    std::vector<Axis> axes{product(tiles, blocksOf(passes, device, {128, 256, 64}))};
    if (device.hasDoubleTensorCores)
        axes.push_back(
            axisOf({Setting::gpuStages}, {static_cast<int>(GpuStages::tensor), static_cast<int>(GpuStages::portable)}));
    std::ranges::copy(blockSizeAxes(device, kernels), std::back_inserter(axes));

    // The limit on blocks applies to every kernel, so even its lowest value must fill the GPU.
    const std::int64_t count = device.numMultiprocessors;
    axes.push_back(axisOf({Setting::gpuMaxBlocks}, {24 * count, 96 * count}));
    axes.push_back(tiles);
    return axes;
}

std::vector<Axis> axesOnCpu(int numBits, int usualTileBits, int numThreads) {
    Values sizes;
    for (const int step : {1, -1, 2, -2, 3, -3}) sizes.push_back(usualTileBits + step);
    const Axis tiles = tilesOf(Setting::cpuTileQubits, numBits, sizes);

    // Fewer threads can be faster if they share cores, or already saturate the memory's bandwidth.
    Values counts{numThreads / 2, 3 * numThreads / 4, numThreads / 4};
    std::erase(counts, 0);
    return {tiles, axisOf({Setting::cpuThreads}, counts), tiles};
}

}  // namespace quest::tuning
