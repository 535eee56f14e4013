#include "profiling/catalogue.hpp"

#include <algorithm>

namespace quest::catalogue {

namespace {

constexpr auto kernelTable = std::to_array<Kernel>({
#include "core/runtime/kernel_rows.inc"
});

template <double Totals::*... fields>
double perRep(const Totals& launches) {
    return (0 + ... + (launches.*fields)) / launches.calls;
}

constexpr auto read = &Totals::bytesRead;
constexpr auto written = &Totals::bytesWritten;
constexpr auto modified = &Totals::bytesModified;

constexpr auto attributeTable = std::to_array<Attribute>({
    {"ProblemSize", perRep<&Totals::problemSize>},
    {"Reps", [](const Totals& launches) { return launches.calls; }},
    {"Iterations/Rep", perRep<&Totals::iterations>},
    {"Kernels/Rep", perRep<&Totals::kernels>},
    {"BytesRead/Rep", perRep<read, modified>},
    {"BytesWritten/Rep", perRep<written, modified>},
    {"BytesModifyWritten/Rep", perRep<modified>},
    {"BytesAtomicModifyWritten/Rep", perRep<>},  // No kernel uses atomics.
    {"BytesMoved/Rep", perRep<read, written, modified, modified>},
    {"BytesTouched/Rep", perRep<read, written, modified>},
    {"Flops/Rep", perRep<&Totals::flops>},
    {"BlockSize", perRep<&Totals::threads>},
    {.name = "Complexity", .text = &Kernel::complexity},
    {.name = "AlgorithmParallelism", .text = &Kernel::parallelism},
    {.name = "MaxPerfectLoopDimensions", .number = &Kernel::maxPerfectLoopDimensions},
    {.name = "MaxLoopDimensions", .number = &Kernel::maxLoopDimensions},
    {.name = "ProblemDimensionality", .number = &Kernel::problemDimensionality},
    {.name = "MaxArrayDimensions", .number = &Kernel::maxArrayDimensions},
    {.name = "NumArrays", .number = &Kernel::numArrays},
});

}  // namespace

std::span<const Kernel> kernels() { return kernelTable; }

const Kernel* find(std::string_view name) {
    const auto* const kernel = std::ranges::find(kernelTable, name, &Kernel::name);
    return kernel != kernelTable.end() ? kernel : nullptr;
}

std::span<const Attribute> attributes() { return attributeTable; }

}  // namespace quest::catalogue
