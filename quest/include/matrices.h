/** @file
 * Dense and diagonal matrices. An element is `elems[row][column]`, and a gate's k-th target is bit k of both.
 *
 * A created matrix starts as zeros. Set it with a setter, or write its `cpuElems` and then sync it. Its `is` flags
 * cache what validation found: -1 unknown, 0 no, 1 yes. They are trusted until the next set or sync.
 */
#ifndef QUEST_MATRICES_H
#define QUEST_MATRICES_H

#include "quest/include/paulis.h"
#include "quest/include/types.h"

/// A dense matrix on one qubit: a plain value.
typedef struct {
    int numQubits;
    qindex numRows;
    qcomp elems[2][2];
} CompMatr1;

/// A dense matrix on two qubits: a plain value.
typedef struct {
    int numQubits;
    qindex numRows;
    qcomp elems[4][4];
} CompMatr2;

/// A diagonal matrix on one qubit: a plain value.
typedef struct {
    int numQubits;
    qindex numElems;
    qcomp elems[2];
} DiagMatr1;

/// A diagonal matrix on two qubits: a plain value.
typedef struct {
    int numQubits;
    qindex numElems;
    qcomp elems[4];
} DiagMatr2;

/// A handle to a dense matrix on any number of qubits.
typedef struct {
    int numQubits;
    qindex numRows;
    int* isApproxUnitary;
    int* isApproxHermitian;
    int* wasGpuSynced;
    qcomp** cpuElems;     ///< The rows, which point into `cpuElemsFlat`.
    qcomp* cpuElemsFlat;  ///< Row-major.
    qcomp* gpuElemsFlat;  ///< Null unless the environment uses a GPU.
} CompMatr;

/// A handle to a diagonal matrix on any number of qubits.
typedef struct {
    int numQubits;
    qindex numElems;
    int* isApproxUnitary;
    int* isApproxHermitian;
    int* isApproxNonZero;
    int* isStrictlyNonNegative;
    int* wasGpuSynced;
    qcomp* cpuElems;
    qcomp* gpuElems;  ///< Null unless the environment uses a GPU.
} DiagMatr;

/// A handle to a diagonal matrix on all of a register's qubits, deployed as a state vector is.
typedef struct {
    int numQubits;
    qindex numElems;
    int isGpuAccelerated;
    int isMultithreaded;
    int isDistributed;
    qindex numElemsPerNode;
    int* isApproxUnitary;
    int* isApproxHermitian;
    int* isApproxNonZero;
    int* isStrictlyNonNegative;
    int* wasGpuSynced;
    qcomp* cpuElems;
    qcomp* gpuElems;  ///< Null unless `isGpuAccelerated`.
} FullStateDiagMatr;

/** @name Fixed-size matrices */

// C and C++ return complex numbers differently, so the library has the next few once for each language.

/// The 2 by 2 matrix with the given rows.
CompMatr1 getCompMatr1(qcomp** in);

/// The 4 by 4 matrix with the given rows.
CompMatr2 getCompMatr2(qcomp** in);

/// The matrix with the given 2 diagonal elements.
DiagMatr1 getDiagMatr1(qcomp* in);

/// The matrix with the given 4 diagonal elements.
DiagMatr2 getDiagMatr2(qcomp* in);

QUEST_BEGIN_C_LINKAGE

/** @name Creating and destroying */

/// A dense matrix of zeros, with 2^numQubits rows.
CompMatr createCompMatr(int numQubits);

/// A diagonal matrix of 2^numQubits zeros.
DiagMatr createDiagMatr(int numQubits);

/// A full-state diagonal of zeros, deployed as createQureg() would deploy a register of its size.
FullStateDiagMatr createFullStateDiagMatr(int numQubits);

/// A full-state diagonal of zeros. Each `use` flag is 1, 0, or -1 to choose by size.
FullStateDiagMatr createCustomFullStateDiagMatr(int numQubits, int useDistrib, int useGpuAccel, int useMultithread);

/// The diagonal of a sum of I and Z strings, on the qubits up to its highest Z.
FullStateDiagMatr createFullStateDiagMatrFromPauliStrSum(PauliStrSum in);

/// Frees the matrix.
void destroyCompMatr(CompMatr matrix);

/// Frees the matrix.
void destroyDiagMatr(DiagMatr matrix);

/// Frees the matrix.
void destroyFullStateDiagMatr(FullStateDiagMatr matrix);

/** @name Setting elements */

/// Copies the rows `vals` to the matrix, and syncs it.
void setCompMatr(CompMatr matr, qcomp** vals);

/// Copies the diagonal `in` to the matrix, and syncs it.
void setDiagMatr(DiagMatr out, qcomp* in);

/// Overwrites a range of the diagonal, keeps the rest, and syncs it.
void setFullStateDiagMatr(FullStateDiagMatr out, qindex startInd, qcomp* in, qindex numElems);

/// Sets the matrix to the diagonal of a sum of I and Z strings.
void setFullStateDiagMatrFromPauliStrSum(FullStateDiagMatr out, PauliStrSum in);

/// Sets element j to `func(vars)`. The bits of j are cut into fields of the given widths, `vars[0]` lowest. With
/// `areSigned`, each field is read as two's complement.
void setDiagMatrFromMultiVarFunc(DiagMatr out, qcomp (*func)(qindex*), int* numQubitsPerVar, int numVars,
                                 int areSigned);

/// Sets element j to `lists[v0][v1]...`, where the v are fields of j with the given widths, v0 lowest. `lists` is
/// nested pointers: `qcomp*` for one dimension, `qcomp**` for two.
void setDiagMatrFromMultiDimLists(DiagMatr out, void* lists, int* numQubitsPerDim, int numDims);

/// setDiagMatrFromMultiVarFunc() for a full-state diagonal. If that is multithreaded, so are the calls of `func`.
void setFullStateDiagMatrFromMultiVarFunc(FullStateDiagMatr out, qcomp (*func)(qindex*), int* numQubitsPerVar,
                                          int numVars, int areSigned);

/// setDiagMatrFromMultiDimLists() for a full-state diagonal.
void setFullStateDiagMatrFromMultiDimLists(FullStateDiagMatr out, void* lists, int* numQubitsPerDim, int numDims);

/// Takes up direct writes to `cpuElems`: copies them to the GPU, if any, and forgets the cached properties.
void syncCompMatr(CompMatr matrix);

/// Takes up direct writes to `cpuElems`: copies them to the GPU, if any, and forgets the cached properties.
void syncDiagMatr(DiagMatr matrix);

/// Takes up direct writes to `cpuElems`: copies them to the GPU, if any, and forgets the cached properties.
void syncFullStateDiagMatr(FullStateDiagMatr matrix);

/** @name Reports */

/// Prints the matrix.
void reportCompMatr1(CompMatr1 matrix);

/// Prints the matrix.
void reportCompMatr2(CompMatr2 matrix);

/// Prints the matrix.
void reportDiagMatr1(DiagMatr1 matrix);

/// Prints the matrix.
void reportDiagMatr2(DiagMatr2 matrix);

/// Prints the matrix.
void reportCompMatr(CompMatr matrix);

/// Prints the matrix.
void reportDiagMatr(DiagMatr matrix);

/// Prints the matrix.
void reportFullStateDiagMatr(FullStateDiagMatr matrix);

QUEST_END_C_LINKAGE

#ifdef __cplusplus

/** @name C++ only */

/// getCompMatr1() from an array.
CompMatr1 getCompMatr1(qcomp in[2][2]);

/// getCompMatr2() from an array.
CompMatr2 getCompMatr2(qcomp in[4][4]);

/// getCompMatr1() from a vector of rows.
CompMatr1 getCompMatr1(std::vector<std::vector<qcomp>> in);

/// getCompMatr2() from a vector of rows.
CompMatr2 getCompMatr2(std::vector<std::vector<qcomp>> in);

/// getDiagMatr1() from a vector.
DiagMatr1 getDiagMatr1(std::vector<qcomp> in);

/// getDiagMatr2() from a vector.
DiagMatr2 getDiagMatr2(std::vector<qcomp> in);

/// setCompMatr() from a vector of rows.
void setCompMatr(CompMatr out, std::vector<std::vector<qcomp>> in);

/// setDiagMatr() from a vector.
void setDiagMatr(DiagMatr out, std::vector<qcomp> in);

/// setFullStateDiagMatr() from a vector.
void setFullStateDiagMatr(FullStateDiagMatr out, qindex startInd, std::vector<qcomp> in);

/// setCompMatr(), spelt as in C. `numQb` must be the matrix's.
void setInlineCompMatr(CompMatr matr, int numQb, std::vector<std::vector<qcomp>> in);

/// setDiagMatr(), spelt as in C. `numQb` must be the matrix's.
void setInlineDiagMatr(DiagMatr matr, int numQb, std::vector<qcomp> in);

/// setFullStateDiagMatr(), spelt as in C. `numElems` must be the vector's length.
void setInlineFullStateDiagMatr(FullStateDiagMatr matr, qindex startInd, qindex numElems, std::vector<qcomp> in);

/// A new dense matrix with the given rows.
CompMatr createInlineCompMatr(int numQb, std::vector<std::vector<qcomp>> elems);

/// A new diagonal matrix with the given elements.
DiagMatr createInlineDiagMatr(int numQb, std::vector<qcomp> elems);

/// getCompMatr1(), spelt as in C.
#define getInlineCompMatr1(...) getCompMatr1(__VA_ARGS__)

/// getCompMatr2(), spelt as in C.
#define getInlineCompMatr2(...) getCompMatr2(__VA_ARGS__)

/// getDiagMatr1(), spelt as in C.
#define getInlineDiagMatr1(...) getDiagMatr1(__VA_ARGS__)

/// getDiagMatr2(), spelt as in C.
#define getInlineDiagMatr2(...) getDiagMatr2(__VA_ARGS__)

#else

/** @name C only */

// What the macros call. Programs do not name these.
QUEST_BEGIN_C_LINKAGE
CompMatr1 quest_getCompMatr1FromArray(qcomp in[][2]);
CompMatr2 quest_getCompMatr2FromArray(qcomp in[][4]);
void quest_setCompMatrFromArray(CompMatr matr, qcomp in[][*]);
void quest_setInlineCompMatr(CompMatr matr, int numQb, qcomp in[][*]);
void quest_setInlineDiagMatr(DiagMatr matr, int numQb, qcomp* in);
void quest_setInlineFullStateDiagMatr(FullStateDiagMatr matr, qindex startInd, qindex numElems, qcomp* in);
CompMatr quest_createInlineCompMatr(int numQb, qcomp elems[][*]);
DiagMatr quest_createInlineDiagMatr(int numQb, qcomp* elems);
void quest_setDiagMatrFromCFunc(DiagMatr out, qcomp (*func)(qindex*), int* numQubitsPerVar, int numVars, int areSigned);
void quest_setFullStateDiagMatrFromCFunc(FullStateDiagMatr out, qcomp (*func)(qindex*), int* numQubitsPerVar,
                                         int numVars, int areSigned);
QUEST_END_C_LINKAGE

// The function that a C program passes returns its complex number as C does.
#define setDiagMatrFromMultiVarFunc(...) quest_setDiagMatrFromCFunc(__VA_ARGS__)
#define setFullStateDiagMatrFromMultiVarFunc(...) quest_setFullStateDiagMatrFromCFunc(__VA_ARGS__)

/// getCompMatr1() also takes a two-dimensional array.
#define getCompMatr1(...) \
    _Generic((__VA_ARGS__), qcomp * *: getCompMatr1, default: quest_getCompMatr1FromArray)(__VA_ARGS__)

/// getCompMatr2() also takes a two-dimensional array.
#define getCompMatr2(...) \
    _Generic((__VA_ARGS__), qcomp * *: getCompMatr2, default: quest_getCompMatr2FromArray)(__VA_ARGS__)

/// setCompMatr() also takes a two-dimensional array.
#define setCompMatr(matr, ...) \
    _Generic((__VA_ARGS__), qcomp * *: setCompMatr, default: quest_setCompMatrFromArray)((matr), __VA_ARGS__)

/// getCompMatr1() from a brace list, such as `{{0, 1}, {1, 0}}`. In every inline form, missing elements are 0.
#define getInlineCompMatr1(...) quest_getCompMatr1FromArray((qcomp[2][2])__VA_ARGS__)

/// getCompMatr2() from a brace list.
#define getInlineCompMatr2(...) quest_getCompMatr2FromArray((qcomp[4][4])__VA_ARGS__)

/// getDiagMatr1() from a brace list.
#define getInlineDiagMatr1(...) getDiagMatr1((qcomp[2])__VA_ARGS__)

/// getDiagMatr2() from a brace list.
#define getInlineDiagMatr2(...) getDiagMatr2((qcomp[4])__VA_ARGS__)

/// setCompMatr() from a brace list. `numQb` is a constant.
#define setInlineCompMatr(matr, numQb, ...) \
    quest_setInlineCompMatr((matr), (numQb), (qcomp[1 << (numQb)][1 << (numQb)]) __VA_ARGS__)

/// setDiagMatr() from a brace list. `numQb` is a constant.
#define setInlineDiagMatr(matr, numQb, ...) quest_setInlineDiagMatr((matr), (numQb), (qcomp[1 << (numQb)]) __VA_ARGS__)

/// setFullStateDiagMatr() from a brace list. `numElems` is a constant.
#define setInlineFullStateDiagMatr(matr, startInd, numElems, ...) \
    quest_setInlineFullStateDiagMatr((matr), (startInd), (numElems), (qcomp[(numElems)])__VA_ARGS__)

/// A new dense matrix from a brace list. `numQb` is a constant.
#define createInlineCompMatr(numQb, ...) \
    quest_createInlineCompMatr((numQb), (qcomp[1 << (numQb)][1 << (numQb)]) __VA_ARGS__)

/// A new diagonal matrix from a brace list. `numQb` is a constant.
#define createInlineDiagMatr(numQb, ...) quest_createInlineDiagMatr((numQb), (qcomp[1 << (numQb)]) __VA_ARGS__)

#endif

#endif
