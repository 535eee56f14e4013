#include "quest/include/quest.h"

#include "api/reports/environment_report.hpp"
#include "api/reports/layout.hpp"
#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "api/support/check_operators.hpp"
#include "api/support/handles.hpp"
#include "api/support/pauli_sums.hpp"
#include "core/base/output.hpp"
#include "core/operations/paulis.hpp"
#include "core/state/amplitudes.hpp"
#include "core/state/capacity.hpp"
#include "core/state/environment.hpp"

using namespace quest;
using namespace quest::api;

namespace {

using reports::counted;
using reports::currentStyle;
using reports::Style;

void printText(std::string text) {
    environment::requireLive();
    currentStyle().printLine(std::move(text));
}

void printScalar(std::string_view label, const std::string& number) {
    printText(label.empty() ? number : fmt::format("{}: {}", label, number));
}

std::string memory(Index bytes) { return formatBytes(static_cast<double>(bytes)); }

/// Gives a line such as `Name (3 qubits, 8 qcomps, 232 bytes):`. `size` is the handle's size in bytes.
std::string heading(const char* name, const std::string& contents, std::size_t size, Index numElements,
                    int numNodes = 1) {
    const std::string bytes = memory(static_cast<Index>(size + numElements * sizeof(qcomp)));
    if (numNodes > 1) return fmt::format("{} ({} over {} nodes, {} per node):\n", name, contents, numNodes, bytes);
    return fmt::format("{} ({}, {}):\n", name, contents, bytes);
}

template <typename Matrix, typename RowList>
void printDense(const char* name, const Matrix& matrix, const RowList& rows, int numQubits, Index size) {
    const Style style = currentStyle();
    const std::string contents = fmt::format("{}, {}x{} qcomps", counted(numQubits, "qubit"), size, size);
    style.printLines(heading(name, contents, sizeof matrix, std::is_array_v<RowList> ? 0 : size * size) +
                     reports::grid(style, size, [&](Index row, Index column) { return Complex(rows[row][column]); }));
}

template <typename Matrix, typename List>
void printDiagonal(const char* name, const Matrix& matrix, const List& elements, int numQubits) {
    const Style style = currentStyle();
    const Index size = powerOfTwo(numQubits);
    const std::string contents = fmt::format("{}, {} qcomps", counted(numQubits, "qubit"), size);
    style.printLines(heading(name, contents, sizeof matrix, std::is_array_v<List> ? 0 : size) +
                     reports::diagonal(style, size, [&](Index k) { return Complex(elements[k]); }));
}

/// Marks the first of a rank's rows.
std::string nodeLabel(Index index, Index numPerNode) {
    return index % numPerNode == 0 ? fmt::format("[node {}]", index / numPerNode) : "";
}

void printDistributedDiagonal(const FullStateDiagMatr& matrix) {
    const Style style = currentStyle();
    const std::string contents = fmt::format("{}, {} qcomps", counted(matrix.numQubits, "qubit"), matrix.numElems);
    style.printLines(heading("FullStateDiagMatr", contents, sizeof matrix, matrix.numElemsPerNode, ranks::count()) +
                     reports::diagonal(style, matrix.numElems, [&](Index k) {
                         Complex element = matrix.cpuElems[k % matrix.numElemsPerNode];
                         ranks::broadcast(&element, sizeof element, static_cast<int>(k / matrix.numElemsPerNode));
                         return element;
                     }));
}

void printKrausMap(const KrausMap& map) {
    const Style style = currentStyle();
    const Index size = map.numRows;
    const std::string contents =
        fmt::format("{0}, {1} {2}x{2} {3}, 1 {4}x{4} superoperator", counted(map.numQubits, "qubit"), map.numMatrices,
                    size, map.numMatrices == 1 ? "matrix" : "matrices", size * size);
    std::string text = heading("KrausMap", contents, sizeof map, (map.numMatrices + size * size) * size * size);
    for (int k = 0; k < map.numMatrices; k++)
        text += fmt::format("  [matrix {}]\n", k) + reports::grid(style, size, [&](Index row, Index column) {
                    return Complex(map.matrices[k][row][column]);
                });
    style.printLines(std::move(text));
}

void printSum(std::span<const PauliTerm> terms) {
    const Style style = currentStyle();
    const int width = paulis::widthOf(unionOf(terms));
    const Index count = std::ssize(terms);
    style.printLines(
        heading("PauliStrSum", counted(count, "term"), sizeof(PauliStrSum) + count * sizeof(PauliStr), count) +
        reports::table(style, count, [&](Index k) {
            return reports::Cells{style.complex(terms[k].weight), style.pauliString(terms[k].string, width)};
        }));
}

Index bytesOf(const Register& source) {
    return source.numLocalAmps() * static_cast<Index>(bytesPerAmplitude(source.spec().precision));
}

void printState(Register& source) {
    const Style style = currentStyle();
    const Index size = powerOfTwo(source.numQubits());
    const auto headingOf = [&](const std::string& shape) {
        return heading("Qureg", fmt::format("{} qubit {} qcomps", source.numQubits(), shape),
                       sizeof(Qureg) + bytesOf(source), 0, 1 << source.spec().numRankBits);
    };
    if (source.isDensityMatrix())
        style.printLines(headingOf(fmt::format("density matrix, {0}x{0}", size)) +
                         reports::grid(style, size, [&](Index row, Index column) {
                             return state::amplitudeAt(source, row + size * column);
                         }));
    else
        style.printLines(headingOf(fmt::format("statevector, {}", size)) + reports::table(style, size, [&](Index k) {
                             reports::Cells cells{style.complex(state::amplitudeAt(source, k)), fmt::format("|{}⟩", k)};
                             if (source.isDistributed()) cells.push_back(nodeLabel(k, source.numLocalAmps()));
                             return cells;
                         }));
}

void printParameters(const Qureg& qureg, const Register& source) {
    using reports::section;
    using std::to_string;
    const std::string bytes = memory(bytesOf(source));
    const bool isOnGpu = source.spec().device == Device::gpu;
    std::string text = "Qureg:\n";
    text += section("deployment", {{"isOmpEnabled", to_string(qureg.isMultithreaded)},
                                   {"isGpuEnabled", to_string(qureg.isGpuAccelerated)},
                                   {"isMpiEnabled", to_string(qureg.isDistributed)}});
    text += section("dimension", {{"isDensMatr", to_string(qureg.isDensityMatrix)},
                                  {"numQubits", to_string(qureg.numQubits)},
                                  {"numAmps", fmt::format("2^{} = {}", qureg.logNumAmps, qureg.numAmps)},
                                  {"precision", reports::nameOf(source.spec().precision)}});
    text += section(
        "distribution",
        {{"numNodes", to_string(qureg.numNodes)},
         {"numAmpsPerNode", to_string(qureg.numAmpsPerNode)},
         {"layout", source.isDistributed() ? "distributed"
                    : source.isInParts()   ? "one process, in parts"
                    : ranks::count() > 1   ? fmt::format("replicated on all {} ranks, not distributed", ranks::count())
                                           : "one process"}});
    const bool isMirrored = isOnGpu || source.isInParts();
    text += section("memory", {{"cpuAmps", isMirrored ? bytes + " (reserved; used only by a sync)" : bytes},
                               {"gpuAmps", isOnGpu && !source.isInParts() ? bytes : "N/A"}});
    if (source.isInParts()) {
        const Traffic traffic = source.traffic();
        text += section("parts", {{"numGpus", to_string(traffic.numGpus)},
                                  {"onGpus", formatBytes(traffic.bytesOnGpus)},
                                  {"onHost", formatBytes(traffic.bytesOnHost)},
                                  {"numVisits", to_string(traffic.numVisits)},
                                  {"copied", formatBytes(traffic.bytesSent)}});
    }
    currentStyle().printLines(std::move(text));
}

}  // namespace

// NOLINTBEGIN(performance-unnecessary-value-param): QuEST takes strings by value.

void reportStr(const char* str) {
    call(__func__, [&] { printText(nonNull(str, "str")); });
}

void reportStr(std::string str) {
    call(__func__, [&] { printText(std::move(str)); });
}

void reportScalar(const char* label, qcomp num) {
    call(__func__, [&] { printScalar(nonNull(label, "label"), currentStyle().complex(num)); });
}

void reportScalar(const char* label, qreal num) {
    call(__func__, [&] { printScalar(nonNull(label, "label"), currentStyle().real(num)); });
}

void reportScalar(std::string label, qcomp num) {
    call(__func__, [&] { printScalar(label, currentStyle().complex(num)); });
}

void reportScalar(std::string label, qreal num) {
    call(__func__, [&] { printScalar(label, currentStyle().real(num)); });
}

void reportQureg(Qureg qureg) {
    call(__func__, [&] { printState(*Locked(qureg)); });
}

void reportQuregParams(Qureg qureg) {
    call(__func__, [&] { printParameters(qureg, *Locked(qureg)); });
}

void reportCompMatr1(CompMatr1 matrix) {
    call(__func__, [&] {
        checkFixedSize(matrix.numQubits, matrix.numRows, 1);
        printDense("CompMatr1", matrix, matrix.elems, 1, 2);
    });
}

void reportDiagMatr1(DiagMatr1 matrix) {
    call(__func__, [&] {
        checkFixedSize(matrix.numQubits, matrix.numElems, 1);
        printDiagonal("DiagMatr1", matrix, matrix.elems, 1);
    });
}

void reportCompMatr2(CompMatr2 matrix) {
    call(__func__, [&] {
        checkFixedSize(matrix.numQubits, matrix.numRows, 2);
        printDense("CompMatr2", matrix, matrix.elems, 2, 4);
    });
}

void reportDiagMatr2(DiagMatr2 matrix) {
    call(__func__, [&] {
        checkFixedSize(matrix.numQubits, matrix.numElems, 2);
        printDiagonal("DiagMatr2", matrix, matrix.elems, 2);
    });
}

void reportCompMatr(CompMatr matrix) {
    call(__func__, [&] {
        syncedElements(matrix);
        printDense("CompMatr", matrix, matrix.cpuElems, matrix.numQubits, matrix.numRows);
    });
}

void reportDiagMatr(DiagMatr matrix) {
    call(__func__, [&] { printDiagonal("DiagMatr", matrix, syncedElements(matrix).host, matrix.numQubits); });
}

void reportFullStateDiagMatr(FullStateDiagMatr matrix) {
    call(__func__, [&] {
        if (syncedElements(matrix).isDistributed)
            printDistributedDiagonal(matrix);
        else
            printDiagonal("FullStateDiagMatr", matrix, matrix.cpuElems, matrix.numQubits);
    });
}

void reportSuperOp(SuperOp op) {
    call(__func__, [&] {
        syncedElements(op);
        printDense("SuperOp", op, op.cpuElems, op.numQubits, op.numRows);
    });
}

void reportKrausMap(KrausMap map) {
    call(__func__, [&] {
        recordOf(map);
        syncedElements(map.superop);
        printKrausMap(map);
    });
}

void reportPauliStr(PauliStr str) {
    call(__func__, [&] {
        const Style style = currentStyle();
        const PauliMasks string = masksOf(str);
        style.printLine(style.pauliString(string, paulis::widthOf(string)));
    });
}

void reportPauliStrSum(PauliStrSum sum) {
    call(__func__, [&] { printSum(termsOf(sum)); });
}

// NOLINTEND(performance-unnecessary-value-param)
