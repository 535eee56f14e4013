#include "quest/include/channels.h"

#include "api/support/boundary.hpp"
#include "api/support/matrices.hpp"
#include "api/support/records.hpp"
#include "api/support/rows.hpp"
#include "core/operations/channels.hpp"

using namespace quest;
using namespace quest::api;

namespace {

using Matrices = std::vector<std::vector<std::vector<qcomp>>>;

/// Operator k, in each of the forms that users give them.
qcomp* const* operatorAt(qcomp** const* matrices, int k, const KrausMap& /*map*/) {
    return nonNull(matrices, "matrices")[k];
}

const auto& operatorAt(const Matrices& matrices, int k, const KrausMap& map) {
    checkLength(matrices.size(), map.numMatrices, "Kraus operators");
    return matrices[k];
}

const qcomp* operatorAt(const qcomp* flat, int k, const KrausMap& map) {
    return nonNull(flat, "matrices") + k * map.numRows * map.numRows;
}

void rebuildSuperoperator(const KrausMap& map) {
    Record& record = recordOf(map);
    Record& superop = recordOf(map.superop);
    std::fill_n(map.superop.cpuElemsFlat, map.superop.numRows * map.superop.numRows, qcomp{});
    for (qcomp** rows : record.matrices)
        channels::addKrausOperator(map.superop.cpuElemsFlat, map.numRows,
                                   [&](Index row, Index column) { return rows[row][column]; });
    synchronise(superop);
    synchronise(record);
}

template <typename Source>
void set(const KrausMap& map, int numQubits, int numOperators, const Source& source) {
    const Record& record = recordOf(map);
    recordOf(map.superop);
    checkStatedCount(numQubits, map.numQubits, "numQb");
    checkStatedCount(numOperators, map.numMatrices, "numOps");
    Rows all;
    for (int k = 0; k < numOperators; k++) {
        const Rows rows = rowsOf(operatorAt(source, k, map), map.numRows);
        all.insert(all.end(), rows.begin(), rows.end());
    }
    copyRows(all, map.numRows, record.elements.host());
    rebuildSuperoperator(map);
}

template <typename Source>
KrausMap createMap(int numQubits, int numOperators, const Source& source) {
    const KrausMap map = allocateKrausMap(numQubits, numOperators);
    return filled(map, [&] { set(map, numQubits, numOperators, source); });
}

template <typename Source>
SuperOp createSuperoperator(int numQubits, const Source& source) {
    const SuperOp op = allocateSuperOp(numQubits);
    return filled(op, [&] { setSquare(op, numQubits, source); });
}

}  // namespace

KrausMap createKrausMap(int numQubits, int numOperators) {
    return call(__func__, [&] { return allocateKrausMap(numQubits, numOperators); });
}

SuperOp createSuperOp(int numQubits) {
    return call(__func__, [&] { return allocateSuperOp(numQubits); });
}

KrausMap createInlineKrausMap(int numQubits, int numOperators, std::vector<std::vector<std::vector<qcomp>>> matrices) {
    return call(__func__, [&] { return createMap(numQubits, numOperators, matrices); });
}

SuperOp createInlineSuperOp(int numQubits, std::vector<std::vector<qcomp>> matrix) {
    return call(__func__, [&] { return createSuperoperator(numQubits, matrix); });
}

void setKrausMap(KrausMap map, qcomp*** matrices) {
    call(__func__, [&] { set(map, map.numQubits, map.numMatrices, matrices); });
}

void setKrausMap(KrausMap map, std::vector<std::vector<std::vector<qcomp>>> matrices) {
    call(__func__, [&] { set(map, map.numQubits, map.numMatrices, matrices); });
}

void setInlineKrausMap(KrausMap map, int numQb, int numOps, std::vector<std::vector<std::vector<qcomp>>> matrices) {
    call(__func__, [&] { set(map, numQb, numOps, matrices); });
}

void setSuperOp(SuperOp op, qcomp** matrix) {
    call(__func__, [&] { setSquare(op, op.numQubits, matrix); });
}

void setSuperOp(SuperOp op, std::vector<std::vector<qcomp>> matrix) {
    call(__func__, [&] { setSquare(op, op.numQubits, matrix); });
}

void setInlineSuperOp(SuperOp op, int numQb, std::vector<std::vector<qcomp>> matrix) {
    call(__func__, [&] { setSquare(op, numQb, matrix); });
}

void syncKrausMap(KrausMap map) {
    call(__func__, [&] { rebuildSuperoperator(map); });
}

void syncSuperOp(SuperOp op) {
    call(__func__, [&] { synchronise(recordOf(op)); });
}

void destroyKrausMap(KrausMap map) {
    call(__func__, [&] { destroyObject(map); });
}

void destroySuperOp(SuperOp op) {
    call(__func__, [&] { destroyObject(op); });
}

// What the C macros of channels.h call. C passes an array as the address of its first element.

extern "C" void quest_setKrausMapFromArray(KrausMap map, const qcomp* matrices) {
    call("setKrausMap", [&] { set(map, map.numQubits, map.numMatrices, matrices); });
}

extern "C" void quest_setSuperOpFromArray(SuperOp op, const qcomp* matrix) {
    call("setSuperOp", [&] { setSquare(op, op.numQubits, matrix); });
}

extern "C" void quest_setInlineKrausMap(KrausMap map, int numQb, int numOps, const qcomp* matrices) {
    call("setInlineKrausMap", [&] { set(map, numQb, numOps, matrices); });
}

extern "C" void quest_setInlineSuperOp(SuperOp op, int numQb, const qcomp* matrix) {
    call("setInlineSuperOp", [&] { setSquare(op, numQb, matrix); });
}

extern "C" KrausMap quest_createInlineKrausMap(int numQb, int numOps, const qcomp* matrices) {
    return call("createInlineKrausMap", [&] { return createMap(numQb, numOps, matrices); });
}

extern "C" SuperOp quest_createInlineSuperOp(int numQb, const qcomp* matrix) {
    return call("createInlineSuperOp", [&] { return createSuperoperator(numQb, matrix); });
}
