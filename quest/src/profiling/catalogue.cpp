#include "profiling/catalogue.hpp"

#include <algorithm>

namespace quest::catalogue {

namespace {

// After the two orders: perfect loops, all loops, the problem's dimensions, the arrays' dimensions, and arrays.
// clang-format off
constexpr auto kernelTable = std::to_array<Kernel>({
    {"quest::denseGate",           "N",     "N", 1, 3, 1, 1, 1, "One dense gate, on a CPU"},
    {"quest::diagonalGate",        "N",     "N", 1, 1, 1, 1, 1, "One diagonal gate, on a CPU"},
    {"quest::pauliGate",           "N",     "N", 1, 2, 1, 1, 1, "One Pauli string or rotation, on a CPU"},
    {"quest::swapGate",            "N",     "N", 1, 1, 1, 1, 1, "One swap, on a CPU"},
    {"quest::tilePass",            "N",     "N", 1, 5, 1, 1, 1, "Fused gates, a tile at a time in a CPU's cache"},
    {"quest::denseMatrix",         "N",     "N", 1, 3, 1, 1, 1, "One dense gate, on a GPU"},
    {"quest::diagonalMatrix",      "N",     "N", 1, 1, 1, 1, 1, "One diagonal gate, on a GPU"},
    {"quest::pauliString",         "N",     "N", 1, 2, 1, 1, 1, "One Pauli string or rotation, on a GPU"},
    {"quest::swapQubits",          "N",     "N", 1, 1, 1, 1, 1, "One swap, on a GPU"},
    {"quest::tensorPass",          "N",     "N", 1, 5, 1, 1, 1, "Fused gates, on a GPU's tensor cores"},
    {"quest::registerPass",        "N",     "N", 1, 5, 1, 1, 1, "Fused gates, in a GPU's registers"},
    {"quest::findChangedBits",     "N",     "N", 1, 2, 1, 1, 1, "The qubits that classical logic leaves changed"},
    {"quest::gatherFlipped",       "N",     "N", 1, 4, 1, 1, 3, "A run of classical logic, on a GPU"},
    {"quest::swapBits",            "N",     "N", 2, 2, 1, 1, 1, "Puts swapped qubits back in order"},
    {"quest::arrangeWideMatrix",   "N",     "N", 1, 1, 2, 2, 2, "Reorders a matrix of many targets"},
    {"quest::wideMatrixTiles",     "N",     "N", 2, 5, 2, 2, 1, "A matrix of many targets, a tile at a time"},
    {"quest::wideMatrixColumns",   "N",     "N", 1, 2, 2, 2, 3, "A matrix too wide for a tile"},
    {"quest::raiseDiagonal",       "N",     "N", 1, 1, 1, 1, 2, "The powers of a diagonal's elements"},
    {"quest::wideDiagonal",        "N",     "N", 2, 2, 1, 1, 2, "A diagonal of many targets"},
    {"quest::multiplyByPauliSum",  "N",     "N", 1, 5, 1, 1, 2, "Multiplies a state by a Pauli sum, a tile at a time"},
    {"quest::fill",                "N",     "N", 1, 1, 1, 1, 1, "Writes a basis or uniform state"},
    {"quest::fillDebug",           "N",     "N", 1, 1, 1, 1, 1, "Writes the debug state"},
    {"quest::randomNorm",          "N",     "N", 2, 2, 1, 1, 1, "The norm of a random state yet to be written"},
    {"quest::fillRandom",          "N",     "N", 1, 1, 1, 1, 1, "Writes a random state"},
    {"quest::fillPauliMatrix",     "N",     "N", 1, 2, 2, 2, 1, "Writes a Pauli sum's non-zero elements"},
    {"quest::gather",              "N",     "N", 1, 1, 2, 1, 2, "Reads a range or block of amplitudes"},
    {"quest::scatter",             "N",     "N", 1, 1, 2, 1, 2, "Writes a range or block of amplitudes"},
    {"quest::clone",               "N",     "N", 1, 1, 1, 1, 2, "Copies a state, in any precision"},
    {"quest::weightedSum",         "N",     "N", 1, 2, 1, 2, 2, "A linear combination of states"},
    {"quest::mixPure",             "N",     "N", 1, 1, 2, 2, 1, "Mixes a pure state into a density matrix"},
    {"quest::partialTrace",        "N",     "N", 1, 2, 2, 2, 2, "Traces qubits out of a density matrix"},
    {"quest::probability",         "N",     "N", 2, 2, 1, 1, 2, "Sums the weights of basis states"},
    {"quest::innerProduct",        "N",     "N", 2, 2, 1, 1, 3, "An inner product or purity"},
    {"quest::squaredDistance",     "N",     "N", 2, 2, 1, 1, 3, "The distance between density matrices"},
    {"quest::overlapWithPure",     "N",     "N", 2, 2, 2, 2, 2, "A density matrix's fidelity with a pure state"},
    {"quest::pauliExpectation",    "N",     "N", 1, 5, 1, 1, 1, "A Pauli sum's expectation, a tile at a time"},
    {"quest::pauliOverlaps",       "N",     "N", 1, 5, 1, 1, 2, "Pauli strings between two states, for a gradient"},
    {"quest::pauliTrace",          "N",     "N", 2, 2, 2, 2, 2, "A Pauli sum's expectation in a density matrix"},
    {"quest::diagonalExpectation", "N",     "N", 2, 2, 1, 1, 3, "A diagonal's expectation"},
    {"quest::sumPartials",         "N",     "N", 2, 2, 1, 1, 2, "The later levels of a reduction"},
    {"quest::sumBlocks",           "N",     "N", 2, 2, 1, 1, 2, "Sampling: each block's weight"},
    {"quest::issueTickets",        "N",     "N", 1, 1, 1, 1, 2, "Sampling: those weights as whole numbers"},
    {"quest::scan",                "N",     "N", 1, 1, 1, 1, 1, "Sampling: running totals"},
    {"quest::drawShots",           "N",     "N", 1, 2, 1, 1, 2, "Sampling: each shot's outcome"},
    {"quest::sort",                "NlogN", "N", 1, 2, 1, 1, 1, "Sampling: orders the outcomes"},
    {"quest::markOutcomes",        "N",     "N", 1, 1, 1, 1, 2, "Sampling: where each outcome starts"},
    {"quest::countOutcomes",       "N",     "N", 1, 2, 1, 1, 3, "Sampling: each outcome's count"},
    {"quest::pack",                "N",     "N", 1, 1, 1, 1, 2, "Gathers amplitudes for another rank"},
    {"quest::unpack",              "N",     "N", 1, 1, 1, 1, 2, "Stores amplitudes from another rank, or from scratch"},
    {"quest::swapWithNeighbour",   "N",     "N", 1, 1, 1, 1, 2, "Trades amplitudes in another rank's memory"},
});
// clang-format on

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
