/** @file
 * Creates users' matrices and channels, all zeros and not yet synced. Each throws InputError if it cannot.
 */
#pragma once

#include "api/support/records.hpp"
#include "api/support/rows.hpp"
#include "core/state/environment.hpp"

namespace quest::api {

CompMatr allocateCompMatr(int numQubits);
DiagMatr allocateDiagMatr(int numQubits);
FullStateDiagMatr allocateFullStateDiagMatr(int numQubits, environment::Request request = {});
SuperOp allocateSuperOp(int numQubits);
KrausMap allocateKrausMap(int numQubits, int numOperators);

/// The index of the first element that this rank holds.
Index firstOwnElement(const FullStateDiagMatr& matrix);

/// Sets and syncs a CompMatr or a SuperOp, from anything that rowsOf takes.
template <typename Matrix, typename Source>
void setSquare(const Matrix& matrix, int statedQubits, const Source& source) {
    Record& record = recordOf(matrix);
    checkStatedCount(statedQubits, matrix.numQubits, "numQb");
    copyRows(rowsOf(source, matrix.numRows), matrix.numRows, matrix.cpuElemsFlat);
    synchronise(record);
}

}  // namespace quest::api
