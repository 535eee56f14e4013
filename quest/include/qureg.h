/** @file
 * Registers: state vectors and density matrices.
 *
 * Qubit 0 is the least significant bit of a basis index. A density matrix of N qubits is stored by columns: its flat
 * index is row + 2^N column.
 */
#ifndef QUEST_QUREG_H
#define QUEST_QUREG_H

#include "quest/include/types.h"

// The form in which raw_amplitudes.h reaches a field.
typedef struct {
    qcomp* at[1];
} QuESTAmpsField;

/// A handle to a register. Copy it freely, and destroy the register through any one copy.
typedef struct {
    int isMultithreaded;
    int isGpuAccelerated;
    int isDistributed;
    int rank;
    int numNodes;
    int logNumNodes;
    int isDensityMatrix;
    int numQubits;
    qindex numAmps;  ///< 2^N, or 4^N for a density matrix.
    qindex logNumAmps;
    qindex numAmpsPerNode;
    qindex logNumAmpsPerNode;
    qindex logNumColsPerNode;  ///< 0 for a state vector.
    union {
        qcomp* cpuAmps;  ///< The amplitudes; with a GPU, the mirror that the sync functions copy.
        QuESTAmpsField cpuAmpsField;
    };
    union {
        qcomp* gpuAmps;  ///< Null without a GPU.
        QuESTAmpsField gpuAmpsField;
    };
    qcomp* cpuCommBuffer;       ///< Null unless distributed.
    qcomp* gpuCommBuffer;       ///< Null unless distributed on GPUs.
    unsigned long long handle;  ///< The library's name for the register.
    qindex reserved[4];
} Qureg;

#include "quest/include/raw_amplitudes.h"

QUEST_BEGIN_C_LINKAGE

/** @name Creation */

/// A state vector in |0>, on the deployment that suits its size.
Qureg createQureg(int numQubits);

/// A density matrix in |0><0|, on the deployment that suits its size.
Qureg createDensityQureg(int numQubits);

/// A state vector in |0> that uses every deployment of the environment, however small it is.
Qureg createForcedQureg(int numQubits);

/// A density matrix in |0><0| that uses every deployment of the environment, however small it is.
Qureg createForcedDensityQureg(int numQubits);

/// A register in the zero state. Each `use` flag is 1, 0, or -1 to choose by size.
Qureg createCustomQureg(int numQubits, int isDensMatr, int useDistrib, int useGpuAccel, int useMultithread);

/// A new register with the kind, deployment, precision and amplitudes of `qureg`.
Qureg createCloneQureg(Qureg qureg);

/// Frees the register. Every copy of its handle is refused from then on.
void destroyQureg(Qureg qureg);

/** @name Reports */

/// Prints the register's deployment, dimensions and memory.
void reportQuregParams(Qureg qureg);

/// Prints the register's amplitudes, within the limits of setQuESTMaxNumReportedItems().
void reportQureg(Qureg qureg);

/** @name Host and GPU copies */

/// Finishes the register's work, then copies `cpuAmps` to `gpuAmps` if it is on a GPU.
void syncQuregToGpu(Qureg qureg);

/// Finishes the register's work, then copies `gpuAmps` to `cpuAmps` if it is on a GPU.
void syncQuregFromGpu(Qureg qureg);

/// syncQuregToGpu() for a range of flat indices.
void syncSubQuregToGpu(Qureg qureg, qindex localStartInd, qindex numLocalAmps);

/// syncQuregFromGpu() for a range of flat indices.
void syncSubQuregFromGpu(Qureg qureg, qindex localStartInd, qindex numLocalAmps);

/** @name Reading amplitudes */

/// Copies a range of a state vector's amplitudes to `outAmps`. No getter needs a sync first.
void getQuregAmps(qcomp* outAmps, Qureg qureg, qindex startInd, qindex numAmps);

/// Copies a block of a density matrix: `outAmps[r][c]` is the element at (startRow + r, startCol + c).
void getDensityQuregAmps(qcomp** outAmps, Qureg qureg, qindex startRow, qindex startCol, qindex numRows,
                         qindex numCols);

QUEST_END_C_LINKAGE

// C and C++ return complex numbers differently, so the library has the next few once for each language.

/// A state vector's amplitude of the basis state `index`.
qcomp getQuregAmp(Qureg qureg, qindex index);

/// One element of a density matrix.
qcomp getDensityQuregAmp(Qureg qureg, qindex row, qindex column);

#ifdef __cplusplus

/** @name C++ only */

/// A range of a state vector's amplitudes.
std::vector<qcomp> getQuregAmps(Qureg qureg, qindex startInd, qindex numAmps);

/// A block of a density matrix, as a vector of rows.
std::vector<std::vector<qcomp>> getDensityQuregAmps(Qureg qureg, qindex startRow, qindex startCol, qindex numRows,
                                                    qindex numCols);

#endif

#endif
