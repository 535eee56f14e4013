#include "quest/include/matrices.h"

#include "api/support/boundary.hpp"
#include "api/support/matrices.hpp"
#include "api/support/records.hpp"
#include "api/support/rows.hpp"
#include "core/state/environment.hpp"

using namespace quest;
using namespace quest::api;

namespace {

template <typename Matrix, typename Source>
Matrix denseValue(const Source& source) {
    constexpr Index size = std::extent_v<decltype(Matrix::elems)>;
    Matrix matrix{lowestBit(size), size, {}};
    const Rows rows = rowsOf(source, size);
    for (Index row = 0; row < size; row++) copyElements(rows[row], size, matrix.elems[row]);
    return matrix;
}

template <typename Matrix, typename Source>
Matrix diagonalValue(const Source& source) {
    constexpr Index size = std::extent_v<decltype(Matrix::elems)>;
    Matrix matrix{lowestBit(size), size, {}};
    copyElements(elementsOf(source, size), size, matrix.elems);
    return matrix;
}

template <typename Source>
void set(const CompMatr& matrix, int numQubits, const Source& source) {
    setSquare(matrix, numQubits, source);
}

template <typename Source>
void set(const DiagMatr& matrix, int numQubits, const Source& source) {
    Record& record = recordOf(matrix);
    checkStatedCount(numQubits, matrix.numQubits, "numQb");
    copyElements(elementsOf(source, matrix.numElems), matrix.numElems, matrix.cpuElems);
    synchronise(record);
}

template <typename Source>
void setRange(const FullStateDiagMatr& matrix, Index start, Index count, const Source& source) {
    Record& record = recordOf(matrix);
    checkRange(start, count, 1, matrix.numElems, "element");
    const qcomp* elements = elementsOf(source, count);
    const Index own = firstOwnElement(matrix);
    const Index first = std::max(start, own);
    const Index end = std::min<Index>(start + count, own + matrix.numElemsPerNode);
    if (first < end) copyElements(elements + (first - start), end - first, matrix.cpuElems + (first - own));
    synchronise(record);
}

template <typename Matrix, typename Source>
Matrix withElements(const Matrix& created, const Source& source) {
    return filled(created, [&] { set(created, created.numQubits, source); });
}

}  // namespace

CompMatr1 getCompMatr1(qcomp** in) {
    return call(__func__, [&] { return denseValue<CompMatr1>(in); });
}

CompMatr1 getCompMatr1(qcomp in[2][2]) {
    return call(__func__, [&] { return denseValue<CompMatr1>(reinterpret_cast<const qcomp*>(in)); });
}

CompMatr1 getCompMatr1(std::vector<std::vector<qcomp>> in) {
    return call(__func__, [&] { return denseValue<CompMatr1>(in); });
}

DiagMatr1 getDiagMatr1(qcomp* in) {
    return call(__func__, [&] { return diagonalValue<DiagMatr1>(in); });
}

DiagMatr1 getDiagMatr1(std::vector<qcomp> in) {
    return call(__func__, [&] { return diagonalValue<DiagMatr1>(in); });
}

CompMatr2 getCompMatr2(qcomp** in) {
    return call(__func__, [&] { return denseValue<CompMatr2>(in); });
}

CompMatr2 getCompMatr2(qcomp in[4][4]) {
    return call(__func__, [&] { return denseValue<CompMatr2>(reinterpret_cast<const qcomp*>(in)); });
}

CompMatr2 getCompMatr2(std::vector<std::vector<qcomp>> in) {
    return call(__func__, [&] { return denseValue<CompMatr2>(in); });
}

DiagMatr2 getDiagMatr2(qcomp* in) {
    return call(__func__, [&] { return diagonalValue<DiagMatr2>(in); });
}

DiagMatr2 getDiagMatr2(std::vector<qcomp> in) {
    return call(__func__, [&] { return diagonalValue<DiagMatr2>(in); });
}

CompMatr createCompMatr(int numQubits) {
    return call(__func__, [&] { return allocateCompMatr(numQubits); });
}

DiagMatr createDiagMatr(int numQubits) {
    return call(__func__, [&] { return allocateDiagMatr(numQubits); });
}

FullStateDiagMatr createFullStateDiagMatr(int numQubits) {
    return call(__func__, [&] { return allocateFullStateDiagMatr(numQubits); });
}

FullStateDiagMatr createCustomFullStateDiagMatr(int numQubits, int useDistrib, int useGpuAccel, int useMultithread) {
    return call(__func__,
                [&] { return allocateFullStateDiagMatr(numQubits, {useDistrib, useGpuAccel, useMultithread}); });
}

CompMatr createInlineCompMatr(int numQb, std::vector<std::vector<qcomp>> elems) {
    return call(__func__, [&] { return withElements(allocateCompMatr(numQb), elems); });
}

DiagMatr createInlineDiagMatr(int numQb, std::vector<qcomp> elems) {
    return call(__func__, [&] { return withElements(allocateDiagMatr(numQb), elems); });
}

void destroyCompMatr(CompMatr matrix) {
    call(__func__, [&] { destroyObject(matrix); });
}

void syncCompMatr(CompMatr matrix) {
    call(__func__, [&] { synchronise(recordOf(matrix)); });
}

void destroyDiagMatr(DiagMatr matrix) {
    call(__func__, [&] { destroyObject(matrix); });
}

void syncDiagMatr(DiagMatr matrix) {
    call(__func__, [&] { synchronise(recordOf(matrix)); });
}

void destroyFullStateDiagMatr(FullStateDiagMatr matrix) {
    call(__func__, [&] { destroyObject(matrix); });
}

void syncFullStateDiagMatr(FullStateDiagMatr matrix) {
    call(__func__, [&] { synchronise(recordOf(matrix)); });
}

void setCompMatr(CompMatr matr, qcomp** vals) {
    call(__func__, [&] { set(matr, matr.numQubits, vals); });
}

void setCompMatr(CompMatr out, std::vector<std::vector<qcomp>> in) {
    call(__func__, [&] { set(out, out.numQubits, in); });
}

void setInlineCompMatr(CompMatr matr, int numQb, std::vector<std::vector<qcomp>> in) {
    call(__func__, [&] { set(matr, numQb, in); });
}

void setDiagMatr(DiagMatr out, qcomp* in) {
    call(__func__, [&] { set(out, out.numQubits, in); });
}

void setDiagMatr(DiagMatr out, std::vector<qcomp> in) {
    call(__func__, [&] { set(out, out.numQubits, in); });
}

void setInlineDiagMatr(DiagMatr matr, int numQb, std::vector<qcomp> in) {
    call(__func__, [&] { set(matr, numQb, in); });
}

void setFullStateDiagMatr(FullStateDiagMatr out, qindex startInd, qcomp* in, qindex numElems) {
    call(__func__, [&] { setRange(out, startInd, numElems, in); });
}

void setFullStateDiagMatr(FullStateDiagMatr out, qindex startInd, std::vector<qcomp> in) {
    call(__func__, [&] { setRange(out, startInd, std::ssize(in), in); });
}

void setInlineFullStateDiagMatr(FullStateDiagMatr matr, qindex startInd, qindex numElems, std::vector<qcomp> in) {
    call(__func__, [&] { setRange(matr, startInd, numElems, in); });
}

// What the C macros of matrices.h call. C passes an array as the address of its first element.

extern "C" void quest_setCompMatrFromArray(CompMatr matr, const qcomp* in) {
    call("setCompMatr", [&] { set(matr, matr.numQubits, in); });
}

extern "C" void quest_setInlineCompMatr(CompMatr matr, int numQb, const qcomp* in) {
    call("setInlineCompMatr", [&] { set(matr, numQb, in); });
}

extern "C" void quest_setInlineDiagMatr(DiagMatr matr, int numQb, const qcomp* in) {
    call("setInlineDiagMatr", [&] { set(matr, numQb, in); });
}

extern "C" void quest_setInlineFullStateDiagMatr(FullStateDiagMatr matr, qindex startInd, qindex numElems,
                                                 const qcomp* in) {
    call("setInlineFullStateDiagMatr", [&] { setRange(matr, startInd, numElems, in); });
}

extern "C" CompMatr quest_createInlineCompMatr(int numQb, const qcomp* elems) {
    return call("createInlineCompMatr", [&] { return withElements(allocateCompMatr(numQb), elems); });
}

extern "C" DiagMatr quest_createInlineDiagMatr(int numQb, const qcomp* elems) {
    return call("createInlineDiagMatr", [&] { return withElements(allocateDiagMatr(numQb), elems); });
}

#ifdef __clang__
// These matrices are too large for hardware registers, so C and C++ both return them through memory.
#pragma clang diagnostic ignored "-Wreturn-type-c-linkage"
#endif

// The forms that C programs call: see c_complex.hpp.
namespace quest::c_forms {

extern "C" CompMatr1 getCompMatr1(qcomp** in) {
    return call(__func__, [&] { return denseValue<CompMatr1>(in); });
}

extern "C" CompMatr2 getCompMatr2(qcomp** in) {
    return call(__func__, [&] { return denseValue<CompMatr2>(in); });
}

extern "C" DiagMatr1 getDiagMatr1(qcomp* in) {
    return call(__func__, [&] { return diagonalValue<DiagMatr1>(in); });
}

extern "C" DiagMatr2 getDiagMatr2(qcomp* in) {
    return call(__func__, [&] { return diagonalValue<DiagMatr2>(in); });
}

extern "C" CompMatr1 quest_getCompMatr1FromArray(const qcomp* in) {
    return call("getCompMatr1", [&] { return denseValue<CompMatr1>(in); });
}

extern "C" CompMatr2 quest_getCompMatr2FromArray(const qcomp* in) {
    return call("getCompMatr2", [&] { return denseValue<CompMatr2>(in); });
}

}  // namespace quest::c_forms
