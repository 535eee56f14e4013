#include "quest/include/matrices.h"

#include <exception>
#include <functional>

#include "api/c_complex.hpp"
#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "api/support/matrices.hpp"
#include "api/support/pauli_sums.hpp"
#include "core/backend/backends.hpp"
#include "core/operations/paulis.hpp"

using namespace quest;
using namespace quest::api;

namespace {

using BlockWriter = std::function<void(Index first, std::span<qcomp> block)>;

bool usesThreads(const DiagMatr& /*matrix*/) { return false; }
bool usesThreads(const FullStateDiagMatr& matrix) { return matrix.isMultithreaded != 0; }

/// The first index and the number of the elements that this rank holds.
std::pair<Index, Index> shareOf(const DiagMatr& matrix) { return {0, matrix.numElems}; }
std::pair<Index, Index> shareOf(const FullStateDiagMatr& matrix) {
    return {firstOwnElement(matrix), matrix.numElemsPerNode};
}

/// Sets every element, in blocks that fit in cache. What a user's function throws must not leave an OpenMP region.
template <typename Diagonal>
void fill(const Diagonal& matrix, const BlockWriter& write) {
    const std::pair<Index, Index> share = shareOf(matrix);
    const Index size = std::min<Index>(share.second, 1 << 12);
    [[maybe_unused]] const int numThreads = usesThreads(matrix) ? cpu::numThreads() : 1;
    std::exception_ptr failure;
#pragma omp parallel for num_threads(numThreads)
    for (Index first = 0; first < share.second; first += size) {
        try {
            write(share.first + first, std::span(matrix.cpuElems + first, size));
        } catch (...) {
#pragma omp critical(questFillFailure)
            failure = std::current_exception();
        }
    }
    if (failure) std::rethrow_exception(failure);
    synchronise(recordOf(matrix));
}

/// How the bits of an element's index are cut into variables, lowest first.
struct Variables {
    const int* widths;
    int count;
    int areSigned = 0;

    void check(int numQubits) const {
        checkAlways(count >= 1 && count <= numQubits, "The number of variables is {}. Make it from 1 to {}.", count,
                    numQubits);
        Index total = 0;
        for (const int width : std::span(nonNull(widths, "numQubitsPerVar"), count)) {
            checkAlways(width >= 1, "A variable has {} qubits. Give each at least 1.", width);
            total += width;
        }
        checkAlways(total == numQubits, "The variables have {} qubits in all, but the matrix has {}. Make them equal.",
                    total, numQubits);
        checkIfValidating(areSigned == 0 || areSigned == 1, "areSigned is {}. Make it 0 or 1.", areSigned);
    }

    void decode(Index index, qindex* values) const {
        for (int k = 0; k < count; index >>= widths[k++]) {
            values[k] = index % powerOfTwo(widths[k]);
            if (areSigned != 0 && hasBit(index, widths[k] - 1)) values[k] -= powerOfTwo(widths[k]);
        }
    }
};

/// `source` is the user's function or lists, which `element` reads.
template <typename Diagonal, typename Source, typename Element>
void fillFromVariables(const Diagonal& matrix, Variables variables, Source* source, const Element& element) {
    recordOf(matrix);
    variables.check(matrix.numQubits);
    nonNull(source, "func or lists");
    fill(matrix, [&](Index first, std::span<qcomp> block) {
        std::array<qindex, maxIndexBits> values{};
        for (qcomp& out : block) {
            variables.decode(first++, values.data());
            out = element(values.data());
        }
    });
}

template <typename Diagonal, typename Result>
void fillFromFunction(const Diagonal& matrix, Result (*function)(qindex*), Variables variables) {
    fillFromVariables(matrix, variables, function, [&](qindex* values) { return qcomp(function(values)); });
}

template <typename Diagonal>
void fillFromLists(const Diagonal& matrix, void* lists, Variables variables) {
    fillFromVariables(matrix, variables, lists, [&](const qindex* values) {
        void* list = lists;
        for (int k = 0; k + 1 < variables.count; k++) list = static_cast<void**>(list)[values[k]];
        return static_cast<const qcomp*>(list)[values[variables.count - 1]];
    });
}

std::vector<PauliTerm> diagonalTerms(const PauliStrSum& sum, int numQubits) {
    std::vector<PauliTerm> terms = termsOf(sum, numQubits);
    checkIfValidating(unionOf(terms).x == 0, "The sum has an X or a Y, so it is not diagonal. Use only I and Z.");
    return terms;
}

void fillFromTerms(const FullStateDiagMatr& matrix, std::span<const PauliTerm> terms) {
    fill(matrix, [&](Index first, std::span<qcomp> block) { paulis::writeDiagonalBlock(terms, first, block); });
}

}  // namespace

void setDiagMatrFromMultiVarFunc(DiagMatr out, qcomp (*func)(qindex*), int* numQubitsPerVar, int numVars,
                                 int areSigned) {
    call(__func__, [&] { fillFromFunction(out, func, {numQubitsPerVar, numVars, areSigned}); });
}

extern "C" void quest_setDiagMatrFromCFunc(DiagMatr out, CComplex (*func)(qindex*), int* numQubitsPerVar, int numVars,
                                           int areSigned) {
    call("setDiagMatrFromMultiVarFunc", [&] { fillFromFunction(out, func, {numQubitsPerVar, numVars, areSigned}); });
}

void setDiagMatrFromMultiDimLists(DiagMatr out, void* lists, int* numQubitsPerDim, int numDims) {
    call(__func__, [&] { fillFromLists(out, lists, {numQubitsPerDim, numDims}); });
}

void setFullStateDiagMatrFromMultiVarFunc(FullStateDiagMatr out, qcomp (*func)(qindex*), int* numQubitsPerVar,
                                          int numVars, int areSigned) {
    call(__func__, [&] { fillFromFunction(out, func, {numQubitsPerVar, numVars, areSigned}); });
}

extern "C" void quest_setFullStateDiagMatrFromCFunc(FullStateDiagMatr out, CComplex (*func)(qindex*),
                                                    int* numQubitsPerVar, int numVars, int areSigned) {
    call("setFullStateDiagMatrFromMultiVarFunc",
         [&] { fillFromFunction(out, func, {numQubitsPerVar, numVars, areSigned}); });
}

void setFullStateDiagMatrFromMultiDimLists(FullStateDiagMatr out, void* lists, int* numQubitsPerDim, int numDims) {
    call(__func__, [&] { fillFromLists(out, lists, {numQubitsPerDim, numDims}); });
}

void setFullStateDiagMatrFromPauliStrSum(FullStateDiagMatr out, PauliStrSum in) {
    call(__func__, [&] {
        recordOf(out);
        fillFromTerms(out, diagonalTerms(in, out.numQubits));
    });
}

FullStateDiagMatr createFullStateDiagMatrFromPauliStrSum(PauliStrSum in) {
    return call(__func__, [&] {
        const std::vector<PauliTerm> terms = diagonalTerms(in, maxIndexBits);
        const FullStateDiagMatr matrix = allocateFullStateDiagMatr(paulis::widthOf(unionOf(terms)));
        return filled(matrix, [&] { fillFromTerms(matrix, terms); });
    });
}
