#include "cpu/state/executor.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <span>

#include "core/backend/backends.hpp"
#include "core/backend/kernels/portable_kernels.hpp"

namespace quest::cpu {

namespace {

/// Many shots of a few qubits have a narrow range of outcomes, and counting those is much faster than comparing them.
void sortIndices(Index* values, Index count) {
    if (count == 0) return;
    const auto [least, greatest] = std::ranges::minmax(std::span(values, count));
    if (greatest / 4 - least / 4 >= count) return std::sort(values, values + count);
    std::vector<Index> counts(greatest - least + 1);
    for (Index k = 0; k < count; k++) counts[values[k] - least]++;
    for (Index k = 0; k < std::ssize(counts); k++) values = std::fill_n(values, counts[k], least + k);
}

}  // namespace

std::byte* Buffer::reserve(std::size_t bytes) {
    const std::size_t numLines = (bytes + sizeof(Line) - 1) / sizeof(Line);
    if (numLines > numLines_) {
        lines_.reset(new Line[numLines]);  // NOLINT(modernize-make-unique): that would zero it.
        numLines_ = numLines;
    }
    return reinterpret_cast<std::byte*>(lines_.get());
}

void Executor::copy(void* destination, const void* source, std::size_t bytes) {
    launch(copyLaunch("quest::copy", device, destination, source, bytes),
           [&] { std::memcpy(destination, source, bytes); });
}

std::unique_ptr<PendingSum> Executor::startFetch(const void* sum, std::size_t bytes) {
    Complex value;
    copy(&value, sum, bytes);
    return std::make_unique<ReadySum>(value);
}

void Executor::scan(Index* values, Index count, kernels::Workspace /*workspace*/) {
    launch({{"quest::scan", Pattern::scan}, device, kernels::workOfScan(count)},
           [&] { std::inclusive_scan(values, values + count, values); });
}

void Executor::sort(Index* values, Index count, kernels::Workspace /*workspace*/) {
    launch({{"quest::sort"}, device, kernels::workOfScan(count)}, [&] { sortIndices(values, count); });
}

int Executor::numThreadsFor(Index count, const Work& work) const {
    // A byte and a FLOP take about equally long, and this many of them repay the waking of threads.
    constexpr Index minCostForThreads = powerOfTwo(17);
    const Index cost = work.bytesRead + work.bytesWritten + work.bytesModified + work.flops;
    return count > 1 && cost >= minCostForThreads ? numThreads(store_) : 1;
}

std::unique_ptr<StateKernels> makeStateKernels(Store& store) {
    return kernels::visitPrecision(store.spec().precision, [&](auto zero) -> std::unique_ptr<StateKernels> {
        using Kernels = kernels::PortableKernels<decltype(zero), Executor>;
        return std::make_unique<Kernels>(store, Executor(store.spec()));
    });
}

}  // namespace quest::cpu
