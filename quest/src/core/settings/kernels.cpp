#include "core/settings/kernels.hpp"

#include <algorithm>
#include <atomic>

#include "core/settings/table.hpp"

namespace quest::settings {

namespace {

constinit std::array<std::atomic<int>, table.size()> lastBlockSizes{};

}  // namespace

Setting blockSizeSettingOf(std::string_view kernel) {
    const auto* const row = std::ranges::find(table, kernel, &Row::kernel);
    return row != table.end() ? row->setting : Setting::gpuThreadsPerBlock;
}

void noteBlockSize(Setting ofKernel, int blockSize) {
    lastBlockSizes[indexOf(ofKernel)].store(blockSize, std::memory_order_relaxed);
}

int lastBlockSize(Setting ofKernel) { return lastBlockSizes[indexOf(ofKernel)].load(std::memory_order_relaxed); }

}  // namespace quest::settings
