/** @file
 * Kraus maps and superoperators.
 *
 * A superoperator on n qubits acts on a block stacked by columns: its index is row + 2^n column. So rho -> A rho B is
 * the Kronecker product of B's transpose with A. New objects are all zeros.
 */
#ifndef QUEST_CHANNELS_H
#define QUEST_CHANNELS_H

#include "quest/include/types.h"

/// A handle to any linear map on the density matrix of `numQubits` qubits.
typedef struct {
    int numQubits;
    qindex numRows;       ///< 4^numQubits.
    qcomp** cpuElems;     ///< The rows, which point into `cpuElemsFlat`.
    qcomp* cpuElemsFlat;  ///< Row-major.
    qcomp* gpuElemsFlat;  ///< Null unless the environment uses a GPU.
    int* wasGpuSynced;
} SuperOp;

/// A handle to the channel that sends rho to the sum of K rho K^dagger.
typedef struct {
    int numQubits;
    int numMatrices;
    qindex numRows;     ///< 2^numQubits.
    qcomp*** matrices;  ///< Indexed by operator, row and column.
    SuperOp superop;    ///< Built from `matrices` by each set or sync.
    int* isApproxCPTP;  ///< -1 until a check needs it, then 0 or 1, and trusted.
} KrausMap;

QUEST_BEGIN_C_LINKAGE

/// A map of `numOperators` zero matrices, each with 2^numQubits rows.
KrausMap createKrausMap(int numQubits, int numOperators);

/// A zero superoperator, with 4^numQubits rows.
SuperOp createSuperOp(int numQubits);

/// Copies the operators to the map, and syncs it.
void setKrausMap(KrausMap map, qcomp*** matrices);

/// Copies the rows to the superoperator, and syncs it.
void setSuperOp(SuperOp op, qcomp** matrix);

/// Takes up direct writes to `matrices`, by rebuilding `superop`. It is needed even without a GPU.
void syncKrausMap(KrausMap map);

/// Takes up direct writes to `cpuElems`, by copying them to the GPU, if any.
void syncSuperOp(SuperOp op);

/// Frees the map and its superoperator.
void destroyKrausMap(KrausMap map);

/// Frees the superoperator.
void destroySuperOp(SuperOp op);

/// Prints each Kraus operator.
void reportKrausMap(KrausMap map);

/// Prints the superoperator.
void reportSuperOp(SuperOp op);

QUEST_END_C_LINKAGE

#ifdef __cplusplus

/** @name C++ only */

/// setKrausMap() from a vector of matrices.
void setKrausMap(KrausMap map, std::vector<std::vector<std::vector<qcomp>>> matrices);

/// setSuperOp() from a vector of rows.
void setSuperOp(SuperOp op, std::vector<std::vector<qcomp>> matrix);

/// setKrausMap(), spelt as in C. The two counts must be the map's.
void setInlineKrausMap(KrausMap map, int numQb, int numOps, std::vector<std::vector<std::vector<qcomp>>> matrices);

/// setSuperOp(), spelt as in C. `numQb` must be the superoperator's.
void setInlineSuperOp(SuperOp op, int numQb, std::vector<std::vector<qcomp>> matrix);

/// A new map with the given operators.
KrausMap createInlineKrausMap(int numQubits, int numOperators, std::vector<std::vector<std::vector<qcomp>>> matrices);

/// A new superoperator with the given rows.
SuperOp createInlineSuperOp(int numQubits, std::vector<std::vector<qcomp>> matrix);

#else

/** @name C only */

// What the macros call. Programs do not name these.
QUEST_BEGIN_C_LINKAGE
void quest_setKrausMapFromArray(KrausMap map, qcomp matrices[][*][*]);
void quest_setSuperOpFromArray(SuperOp op, qcomp matrix[][*]);
void quest_setInlineKrausMap(KrausMap map, int numQb, int numOps, qcomp matrices[][*][*]);
void quest_setInlineSuperOp(SuperOp op, int numQb, qcomp matrix[][*]);
KrausMap quest_createInlineKrausMap(int numQb, int numOps, qcomp matrices[][*][*]);
SuperOp quest_createInlineSuperOp(int numQb, qcomp matrix[][*]);
QUEST_END_C_LINKAGE

/// setKrausMap() also takes a three-dimensional array.
#define setKrausMap(map, ...) \
    _Generic((__VA_ARGS__), qcomp * **: setKrausMap, default: quest_setKrausMapFromArray)((map), __VA_ARGS__)

/// setSuperOp() also takes a two-dimensional array.
#define setSuperOp(op, ...) \
    _Generic((__VA_ARGS__), qcomp * *: setSuperOp, default: quest_setSuperOpFromArray)((op), __VA_ARGS__)

/// setKrausMap() from a brace list. The two counts are constants.
#define setInlineKrausMap(map, numQb, numOps, ...) \
    quest_setInlineKrausMap((map), (numQb), (numOps), (qcomp[(numOps)][1 << (numQb)][1 << (numQb)]) __VA_ARGS__)

/// setSuperOp() from a brace list. `numQb` is a constant.
#define setInlineSuperOp(op, numQb, ...) \
    quest_setInlineSuperOp((op), (numQb), (qcomp[1 << (2 * (numQb))][1 << (2 * (numQb))]) __VA_ARGS__)

/// A new map from a brace list. The two counts are constants.
#define createInlineKrausMap(numQb, numOps, ...) \
    quest_createInlineKrausMap((numQb), (numOps), (qcomp[(numOps)][1 << (numQb)][1 << (numQb)]) __VA_ARGS__)

/// A new superoperator from a brace list. `numQb` is a constant.
#define createInlineSuperOp(numQb, ...) \
    quest_createInlineSuperOp((numQb), (qcomp[1 << (2 * (numQb))][1 << (2 * (numQb))]) __VA_ARGS__)

#endif

#endif
