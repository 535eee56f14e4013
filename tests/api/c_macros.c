#include "api/c_program.h"

int checkMatrixMacros(void) {
    qcomp array[2][2] = {{1, 2}, {3, 4 * I}};
    qcomp* rows[] = {array[1], array[0]};
    CHECK_CLOSE(getCompMatr1(array).elems[1][0], 3);
    CHECK_CLOSE(getCompMatr1(rows).elems[0][1], 4 * I);
    CHECK_CLOSE(getCompMatr2((qcomp[4][4]){{1}, {2, 5}}).elems[1][1], 5);
    qcomp row[] = {1, 2, 3, 4 * I};
    CHECK_CLOSE(getCompMatr2((qcomp*[]){row, row, row, row}).elems[2][3], 4 * I);
    CHECK_CLOSE(getInlineCompMatr1({{1, 2}, {3, 4}}).elems[0][1], 2);
    CHECK_CLOSE(getInlineCompMatr2({{1}, {2}, {3}, {4, 6}}).elems[3][1], 6);
    CHECK_CLOSE(getInlineDiagMatr1({1, getQcomp(2, 3)}).elems[1], 2 + 3 * I);
    CHECK_CLOSE(getInlineDiagMatr2({1, 2, 3}).elems[3], 0);

    const CompMatr dense = createInlineCompMatr(1, {{5, 6}, {7, 8}});
    CHECK_CLOSE(dense.cpuElems[1][0] + *dense.wasGpuSynced, 8);
    setCompMatr(dense, rows);
    CHECK_CLOSE(dense.cpuElems[1][0], 1);
    qcomp variable[dense.numRows][dense.numRows];
    for (int k = 0; k < 4; ++k) variable[k / 2][k % 2] = k;
    setCompMatr(dense, variable);
    CHECK_CLOSE(dense.cpuElems[1][0], 2);
    setInlineCompMatr(dense, 1, {{9}, {10}});
    CHECK_CLOSE(dense.cpuElems[1][0] + dense.cpuElems[1][1], 10);
    destroyCompMatr(dense);

    const DiagMatr diagonal = createInlineDiagMatr(2, {1, 2, 3, 4});
    CHECK_CLOSE(diagonal.cpuElems[2], 3);
    setInlineDiagMatr(diagonal, 2, {5, 6, 7});
    CHECK_CLOSE(diagonal.cpuElems[2] + diagonal.cpuElems[3], 7);
    destroyDiagMatr(diagonal);

    const FullStateDiagMatr full = createFullStateDiagMatr(3);
    setInlineFullStateDiagMatr(full, 5, 2, {8, 9});
    CHECK_CLOSE(full.cpuElems[6], 9);
    destroyFullStateDiagMatr(full);
    return 0;
}

int checkChannelMacros(void) {
    const KrausMap map = createInlineKrausMap(1, 2, {{{1, 0}, {0, 0}}, {{0, 2}, {0, 0}}});
    CHECK_CLOSE(map.superop.cpuElems[0][3], 4);
    setInlineKrausMap(map, 1, 2, {{{0}}, {{0}, {3}}});
    CHECK_CLOSE(map.superop.cpuElems[3][0], 9);
    qcomp operators[2][2][2] = {{{0}}, {{0, 5}}};
    setKrausMap(map, operators);
    CHECK_CLOSE(map.matrices[1][0][1], 5);
    qcomp* rows[] = {operators[1][1], operators[1][0]};
    qcomp** pointers[] = {rows, rows};
    setKrausMap(map, pointers);
    CHECK_CLOSE(map.matrices[0][1][1], 5);
    destroyKrausMap(map);

    const SuperOp op = createInlineSuperOp(1, {{1}, {2}, {3}, {4, 5, 6, 7}});
    CHECK_CLOSE(op.cpuElems[3][3], 7);
    setInlineSuperOp(op, 1, {{1}, {2}, {3, 0, 0, 8}});
    CHECK_CLOSE(op.cpuElems[2][3], 8);
    qcomp elements[4][4] = {{0}, {0, 0, 9}};
    setSuperOp(op, elements);
    CHECK_CLOSE(op.cpuElems[1][2], 9);
    setSuperOp(op, (qcomp*[]){elements[1], elements[0], elements[0], elements[0]});
    CHECK_CLOSE(op.cpuElems[0][2], 9);
    destroySuperOp(op);
    return 0;
}

int checkPauliMacros(void) {
    int codes[] = {1, 2, 3};
    int indices[] = {0, 5, 2};
    const qreal mask = 1 + (2 << 10) + (3 << 4);
    CHECK_CLOSE(getInlinePauliStr("XYZ", {0, 5, 2}).lowPaulis, mask);
    CHECK_CLOSE(getPauliStr("XYZ", indices, 3).lowPaulis, mask);
    CHECK_CLOSE(getPauliStr(codes, indices, 3).lowPaulis, mask);
    return 0;
}

void reportScalarsFromC(void) {
    reportScalar("complex", getQcomp(1, -2));
    reportScalar("real", 0.5);
    reportScalar("integer", 3);
    reportStr("text");
}
