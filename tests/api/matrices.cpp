// Creating, setting and destroying matrices.
#include <climits>

#include "api/common.hpp"

namespace quest::test {

namespace {

const oracle::Vector counting = {1, {2, 1}, 3, {4, -1}, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};

Amps firstElements(int count) { return toQcomps(oracle::Vector(counting.begin(), counting.begin() + count)); }

Rows countingRows(int size) {
    Rows rows(size);
    for (int k = 0; k < size * size; ++k) rows[k / size].emplace_back(counting[k]);
    return rows;
}

void requireCounting(const qcomp* elements, int count, Caller caller = Caller()) {
    requireClose(toOracle(elements, count), {counting.begin(), counting.begin() + count}, 0, caller);
}

void requireFlags(CompMatr m, int isSynced) {
    requireEqual({*m.isApproxUnitary, *m.isApproxHermitian, *m.wasGpuSynced}, {-1, -1, isSynced});
}

template <typename Diagonal>
void requireFlags(Diagonal m, int isSynced) {
    requireEqual(
        {*m.isApproxUnitary, *m.isApproxHermitian, *m.isApproxNonZero, *m.isStrictlyNonNegative, *m.wasGpuSynced},
        {-1, -1, -1, -1, isSynced});
}

/// Runs `setter` on a matrix whose flags are known, and requires that it ends synced with them forgotten.
void requireSets(CompMatr matrix, Action setter) {
    std::fill_n(matrix.cpuElemsFlat, 16, 0);
    *matrix.isApproxUnitary = *matrix.isApproxHermitian = *matrix.wasGpuSynced = 0;
    setter();
    requireFlags(matrix, 1);
    requireCounting(matrix.cpuElemsFlat, 16);
}

oracle::Vector applied(Qureg qureg, DiagMatr matrix) {
    leftapplyDiagMatr(qureg, oracle::firstQubits(matrix.numQubits), matrix);
    return amplitudesOf(qureg);
}

oracle::Vector applied(Qureg qureg, FullStateDiagMatr matrix) {
    leftapplyFullStateDiagMatr(qureg, matrix);
    return amplitudesOf(qureg);
}

/// Likewise, and that a register, which is on the GPU if there is one, sees the new elements.
template <typename Diagonal>
void requireSets(Diagonal matrix, const oracle::Vector& expected, Action setter) {
    *matrix.isApproxUnitary = *matrix.isApproxHermitian = *matrix.isApproxNonZero = *matrix.isStrictlyNonNegative = 1;
    *matrix.wasGpuSynced = 0;
    setter();
    requireFlags(matrix, 1);
    requireClose(toOracle(matrix.cpuElems, matrix.numElems), expected);

    const Owned qureg(createCustomQureg(matrix.numQubits, 0, 0, gpuFlag(), 0));
    setQuregAmps(qureg, 0, Amps(qureg.numAmps, 1));
    requireClose(applied(qureg, matrix), expected);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
qcomp twoVariables(qindex* values) { return {static_cast<qreal>(values[0]), static_cast<qreal>(values[1])}; }

// The first variable has the lowest two bits, and the second has one.
const oracle::Vector unsignedVariables = {0, 1, 2, 3, {0, 1}, {1, 1}, {2, 1}, {3, 1}};
const oracle::Vector signedVariables = {0, 1, -2, -1, {0, -1}, {1, -1}, {-2, -1}, {-1, -1}};
const Rows nestedLists = {{0, 1_i}, {1, 1 + 1_i}, {2, 2 + 1_i}, {3, 3 + 1_i}};

}  // namespace

TEST_CASE("fixed-size matrices are made from pointers, arrays and vectors", "[matrices]") {
    Rows two = countingRows(2);
    Rows four = countingRows(4);
    qcomp smallArray[2][2] = {{1, 2 + 1_i}, {3, 4 - 1_i}};
    qcomp largeArray[4][4];
    for (int row = 0; row < 4; ++row) std::ranges::copy(four[row], largeArray[row]);

    for (const CompMatr1& m : {getCompMatr1(two), getCompMatr1(pointersTo(two).data()), getCompMatr1(smallArray),
                               getInlineCompMatr1({{1, 2 + 1_i}, {3, 4 - 1_i}})}) {
        requireEqual({m.numQubits, m.numRows}, {1, 2});
        requireClose({m.elems[0][0], m.elems[0][1], m.elems[1][0], m.elems[1][1]}, {1, {2, 1}, 3, {4, -1}});
    }
    for (const CompMatr2& m : {getCompMatr2(four), getCompMatr2(pointersTo(four).data()), getCompMatr2(largeArray),
                               getInlineCompMatr2(four)}) {
        requireEqual({m.numQubits, m.numRows}, {2, 4});
        for (int row = 0; row < 4; ++row) requireClose(toOracle(m.elems[row], 4), toOracle(four[row].data(), 4));
    }
    for (const DiagMatr1& m : {getDiagMatr1(two[0]), getDiagMatr1(two[0].data()), getInlineDiagMatr1({1, 2 + 1_i})}) {
        requireEqual({m.numQubits, m.numElems}, {1, 2});
        requireCounting(m.elems, 2);
    }
    for (const DiagMatr2& m :
         {getDiagMatr2(four[0]), getDiagMatr2(four[0].data()), getInlineDiagMatr2({1, 2 + 1_i, 3, 4 - 1_i})}) {
        requireEqual({m.numQubits, m.numElems}, {2, 4});
        requireCounting(m.elems, 4);
    }

    std::array<qcomp*, 1> nullRow = {nullptr};
    REQUIRE_REFUSED(getCompMatr1, static_cast<qcomp**>(nullptr));
    REQUIRE_REFUSED(getCompMatr1, nullRow.data());
    REQUIRE_REFUSED(getCompMatr2, nullRow.data());
    REQUIRE_REFUSED(getDiagMatr1, static_cast<qcomp*>(nullptr));
    REQUIRE_REFUSED(getDiagMatr2, static_cast<qcomp*>(nullptr));
    REQUIRE_REFUSED(getCompMatr1, four);
    REQUIRE_REFUSED(getCompMatr1, Rows{{1, 0}, {0}});
    REQUIRE_REFUSED(getCompMatr2, two);
    REQUIRE_REFUSED(getDiagMatr1, four[0]);
    REQUIRE_REFUSED(getDiagMatr2, two[0]);
}

TEST_CASE("a dense matrix starts zero and unsynced, and each setter syncs it", "[matrices]") {
    const Owned m(createCompMatr(2));
    requireEqual({m.numQubits, m.numRows, m.gpuElemsFlat != nullptr, m.cpuElems[3] - m.cpuElemsFlat},
                 {2, 4, gpuFlag(), 12});
    requireClose(toOracle(m.cpuElemsFlat, 16), oracle::Vector(16));
    requireFlags(CompMatr(m), 0);

    Rows rows = countingRows(4);
    requireSets(m, [&] { setCompMatr(m, rows); });
    requireSets(m, [&] { setCompMatr(m, pointersTo(rows).data()); });
    requireSets(m, [&] { setInlineCompMatr(m, 2, rows); });
    requireSets(m, [&] {
        std::ranges::copy(firstElements(16), m.cpuElemsFlat);
        syncCompMatr(m);
    });

    Rows zeros(4, Amps(4));
    std::array<qcomp*, 2> shortList = {zeros[0].data(), nullptr};
    REQUIRE_REFUSED(setCompMatr, m, static_cast<qcomp**>(nullptr));
    REQUIRE_REFUSED(setCompMatr, m, shortList.data());
    REQUIRE_REFUSED(setInlineCompMatr, m, 1, zeros);
    for (const Rows& misshapen : {Rows(3, Amps(4)), Rows(4, Amps(5)), Rows{Amps(4), Amps(4), Amps(4), Amps(3)}}) {
        REQUIRE_REFUSED(setCompMatr, m, misshapen);
        REQUIRE_REFUSED(setInlineCompMatr, m, 2, misshapen);
        REQUIRE_REFUSED(createInlineCompMatr, 2, misshapen);
    }
    requireCounting(m.cpuElemsFlat, 16);
}

TEST_CASE("a diagonal matrix starts zero and unsynced, and each setter syncs it", "[matrices]") {
    const Owned owner(createDiagMatr(3));
    const DiagMatr m = owner;
    requireEqual({m.numQubits, m.numElems, m.gpuElems != nullptr}, {3, 8, gpuFlag()});
    requireClose(toOracle(m.cpuElems, 8), oracle::Vector(8));
    requireFlags(m, 0);

    Ints widths = {2, 1};
    Rows lists = nestedLists;
    Amps flat = toQcomps(signedVariables);
    requireSets(m, signedVariables, [&] { setDiagMatr(m, flat.data()); });
    requireSets(m, unsignedVariables, [&] { setDiagMatr(m, toQcomps(unsignedVariables)); });
    requireSets(m, signedVariables, [&] { setInlineDiagMatr(m, 3, flat); });
    requireSets(m, unsignedVariables, [&] { setDiagMatrFromMultiVarFunc(m, twoVariables, widths.data(), 2, 0); });
    requireSets(m, signedVariables, [&] { setDiagMatrFromMultiVarFunc(m, twoVariables, widths.data(), 2, 1); });
    requireSets(m, unsignedVariables, [&] {
        setDiagMatrFromMultiDimLists(m, static_cast<void*>(pointersTo(lists).data()), widths.data(), 2);
    });
    requireSets(m, signedVariables, [&] { setDiagMatrFromMultiDimLists(m, flat.data(), Ints{3}.data(), 1); });
    requireSets(m, oracle::Vector(8, 3), [&] {
        std::fill_n(m.cpuElems, 8, 3);
        syncDiagMatr(m);
    });

    REQUIRE_REFUSED(setDiagMatr, m, static_cast<qcomp*>(nullptr));
    REQUIRE_REFUSED(setDiagMatr, m, Amps(7));
    REQUIRE_REFUSED(setInlineDiagMatr, m, 2, Amps(8));
    REQUIRE_REFUSED(setInlineDiagMatr, m, 3, Amps(9));
    REQUIRE_REFUSED(createInlineDiagMatr, 3, Amps(4));
    requireClose(toOracle(m.cpuElems, 8), oracle::Vector(8, 3));
}

TEST_CASE("a full-state matrix is deployed as asked, and each setter syncs it", "[matrices]") {
    const Deployment on = GENERATE(from_range(plainDeployments()));
    const Owned owner(createCustomFullStateDiagMatr(3, 0, on.isGpu, on.isMultithreaded));
    const FullStateDiagMatr m = owner;
    requireEqual({m.numQubits, m.numElems, m.numElemsPerNode, m.isDistributed}, {3, 8, 8, 0});
    requireEqual({m.isGpuAccelerated, m.gpuElems != nullptr, m.isMultithreaded},
                 {on.isGpu, on.isGpu, on.isMultithreaded});
    requireFlags(m, 0);

    Ints widths = {2, 1};
    Rows lists = nestedLists;
    const Owned sum(createInlinePauliStrSum("1 III\n2i ZIZ\n0.5 IZI"));
    const oracle::Complex z = {0, 2};
    requireSets(m, {0, 0, 0, 0, 0, 0, 1, 2}, [&] { setFullStateDiagMatr(m, 6, {1, 2}); });
    requireSets(m, {0, 3, 0, 0, 0, 0, 1, 2}, [&] { setFullStateDiagMatr(m, 1, Amps{3}.data(), 1); });
    requireSets(m, {4, 5, 0, 0, 0, 0, 1, 2}, [&] { setInlineFullStateDiagMatr(m, 0, 2, {4, 5}); });
    requireSets(m, {1.5L + z, 1.5L - z, 0.5L + z, 0.5L - z, 1.5L - z, 1.5L + z, 0.5L - z, 0.5L + z},
                [&] { setFullStateDiagMatrFromPauliStrSum(m, sum); });
    requireSets(m, unsignedVariables,
                [&] { setFullStateDiagMatrFromMultiVarFunc(m, twoVariables, widths.data(), 2, 0); });
    requireSets(m, signedVariables,
                [&] { setFullStateDiagMatrFromMultiVarFunc(m, twoVariables, widths.data(), 2, 1); });
    requireSets(m, unsignedVariables, [&] {
        setFullStateDiagMatrFromMultiDimLists(m, static_cast<void*>(pointersTo(lists).data()), widths.data(), 2);
    });
    requireSets(m, oracle::Vector(8, 3), [&] {
        std::fill_n(m.cpuElems, 8, 3);
        syncFullStateDiagMatr(m);
    });

    for (const auto& range :
         std::vector<std::array<qindex, 2>>{{-1, 1}, {8, 1}, {0, 0}, {0, -1}, {7, 2}, {1, LLONG_MAX}})
        REQUIRE_REFUSED(setFullStateDiagMatr, m, range[0], Amps(2).data(), range[1]);
    REQUIRE_REFUSED(setFullStateDiagMatr, m, 0, nullptr, 1);
    REQUIRE_REFUSED(setFullStateDiagMatr, m, 7, Amps(2));
    REQUIRE_REFUSED(setInlineFullStateDiagMatr, m, 0, 3, Amps(2));
    REQUIRE_REFUSED(setInlineFullStateDiagMatr, m, 7, 2, Amps(2));
    for (const char* text : {"1 IIZ\n1 IXI", "1 YII", "1 ZIII"})
        REQUIRE_REFUSED(setFullStateDiagMatrFromPauliStrSum, m, Owned(createInlinePauliStrSum(text)));
    requireClose(toOracle(m.cpuElems, 8), oracle::Vector(8, 3));
}

TEST_CASE("a full-state matrix made from a sum is as wide as its highest Z", "[matrices]") {
    const Owned narrow(createFullStateDiagMatrFromPauliStrSum(Owned(createInlinePauliStrSum("3 IIII"))));
    const Owned wide(createFullStateDiagMatrFromPauliStrSum(Owned(createInlinePauliStrSum("3 IIZI"))));
    requireClose(toOracle(narrow.cpuElems, narrow.numElems), {3, 3});
    requireClose(toOracle(wide.cpuElems, wide.numElems), {3, 3, -3, -3});
    requireFlags(FullStateDiagMatr(wide), 1);

    for (const std::string& text : {std::string("1 XZ"), "1 Z" + std::string(63, 'I')})
        REQUIRE_REFUSED(createFullStateDiagMatrFromPauliStrSum, Owned(createInlinePauliStrSum(text)));
    REQUIRE_REFUSED(createFullStateDiagMatrFromPauliStrSum, garbage<PauliStrSum>());
    REQUIRE_REFUSED(setFullStateDiagMatrFromPauliStrSum, wide, garbage<PauliStrSum>());
}

TEST_CASE("the widths of variables must tile the matrix", "[matrices]") {
    const Owned diagonal(createDiagMatr(3));
    const Owned full(createFullStateDiagMatr(3));
    for (Ints widths : std::vector<Ints>{{}, {3, 0}, {4, -1}, {1, 1}, {2, 2}, {INT_MAX, INT_MAX, 5}}) {
        const int count = static_cast<int>(widths.size());
        Rows lists = nestedLists;
        REQUIRE_REFUSED(setDiagMatrFromMultiVarFunc, diagonal, twoVariables, widths.data(), count, 0);
        REQUIRE_REFUSED(setFullStateDiagMatrFromMultiVarFunc, full, twoVariables, widths.data(), count, 0);
        REQUIRE_REFUSED(setDiagMatrFromMultiDimLists, diagonal, static_cast<void*>(pointersTo(lists).data()),
                        widths.data(), count);
        REQUIRE_REFUSED(setFullStateDiagMatrFromMultiDimLists, full, static_cast<void*>(pointersTo(lists).data()),
                        widths.data(), count);
    }
    REQUIRE_REFUSED(setDiagMatrFromMultiVarFunc, diagonal, twoVariables, Ints{2, 1}.data(), 2, 2);
    REQUIRE_REFUSED(setFullStateDiagMatrFromMultiVarFunc, full, twoVariables, Ints{2, 1}.data(), 2, -1);
}

TEST_CASE("without a GPU, elements take effect unsynced", "[matrices]") {
    const Owned qureg(createQureg(1));
    const Owned full(createCustomFullStateDiagMatr(1, 0, 0, 0));
    full.cpuElems[0] = 2;
    leftapplyFullStateDiagMatr(qureg, full);
    requireState(qureg, {1, false, {2, 0}});
    if (gpuFlag() == 1) return;

    const Owned dense(createCompMatr(1));
    const Owned diagonal(createDiagMatr(1));
    dense.cpuElems[1][0] = 3;
    diagonal.cpuElems[1] = 5;
    leftapplyCompMatr(qureg, {0}, dense);
    leftapplyDiagMatr(qureg, {0}, diagonal);
    requireState(qureg, {1, false, {0, 30}});
}

TEST_CASE("matrix creators refuse impossible sizes and flags", "[matrices]") {
    for (const int numQubits : {0, -1, 25, 31, 32, 50, INT_MAX}) {
        REQUIRE_REFUSED(createCompMatr, numQubits);
        REQUIRE_REFUSED(createInlineCompMatr, numQubits, Rows{{1}});
    }
    for (const int numQubits : {0, -1, 50, 62, 63, 100, INT_MAX}) {
        REQUIRE_REFUSED(createDiagMatr, numQubits);
        REQUIRE_REFUSED(createInlineDiagMatr, numQubits, Amps{1});
        REQUIRE_REFUSED(createFullStateDiagMatr, numQubits);
        REQUIRE_REFUSED(createCustomFullStateDiagMatr, numQubits, 0, 0, 0);
    }
    for (const Ints& flags : std::vector<Ints>{{2, 0, 0}, {0, -2, 0}, {0, 0, 2}, {1, 0, 0}, {0, 1 + gpuFlag(), 0}})
        REQUIRE_REFUSED(createCustomFullStateDiagMatr, 2, flags[0], flags[1], flags[2]);
}

TEST_CASE("a bad matrix handle is refused, never followed", "[matrices]") {
    const Owned dense(createCompMatr(1));
    for (const CompMatr& bad : badHandles<CompMatr>(dense, createCompMatr(1))) {
        REQUIRE_REFUSED(destroyCompMatr, bad);
        REQUIRE_REFUSED(syncCompMatr, bad);
        REQUIRE_REFUSED(reportCompMatr, bad);
        REQUIRE_REFUSED(setCompMatr, bad, dense.cpuElems);
        REQUIRE_REFUSED(setCompMatr, bad, countingRows(2));
        REQUIRE_REFUSED(setInlineCompMatr, bad, 1, countingRows(2));
    }
    const Owned diagonal(createDiagMatr(1));
    for (const DiagMatr& bad : badHandles<DiagMatr>(diagonal, createDiagMatr(1))) {
        REQUIRE_REFUSED(destroyDiagMatr, bad);
        REQUIRE_REFUSED(syncDiagMatr, bad);
        REQUIRE_REFUSED(reportDiagMatr, bad);
        REQUIRE_REFUSED(setDiagMatr, bad, diagonal.cpuElems);
        REQUIRE_REFUSED(setDiagMatr, bad, Amps(2));
        REQUIRE_REFUSED(setInlineDiagMatr, bad, 1, Amps(2));
        REQUIRE_REFUSED(setDiagMatrFromMultiVarFunc, bad, twoVariables, Ints{1}.data(), 1, 0);
        REQUIRE_REFUSED(setDiagMatrFromMultiDimLists, bad, diagonal.cpuElems, Ints{1}.data(), 1);
    }
    const Owned full(createFullStateDiagMatr(1));
    for (const FullStateDiagMatr& bad : badHandles<FullStateDiagMatr>(full, createFullStateDiagMatr(1))) {
        REQUIRE_REFUSED(destroyFullStateDiagMatr, bad);
        REQUIRE_REFUSED(syncFullStateDiagMatr, bad);
        REQUIRE_REFUSED(reportFullStateDiagMatr, bad);
        REQUIRE_REFUSED(setFullStateDiagMatr, bad, 0, full.cpuElems, 1);
        REQUIRE_REFUSED(setFullStateDiagMatr, bad, 0, Amps(1));
        REQUIRE_REFUSED(setInlineFullStateDiagMatr, bad, 0, 1, Amps(1));
        REQUIRE_REFUSED(setFullStateDiagMatrFromPauliStrSum, bad, Owned(createInlinePauliStrSum("1 Z")));
        REQUIRE_REFUSED(setFullStateDiagMatrFromMultiVarFunc, bad, twoVariables, Ints{1}.data(), 1, 0);
        REQUIRE_REFUSED(setFullStateDiagMatrFromMultiDimLists, bad, full.cpuElems, Ints{1}.data(), 1);
    }
}

}  // namespace quest::test
