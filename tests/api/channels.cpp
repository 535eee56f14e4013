// Creating, setting and destroying Kraus maps and superoperators.
#include <climits>

#include "api/common.hpp"

namespace quest::test {

namespace {

using Matrices = std::vector<Rows>;

/// Runs `setter` with new operators, and requires the superoperator sum of conj(K) (x) K.
void requireSetsMap(KrausMap map, Random& random, const std::function<void(Matrices&)>& setter) {
    const std::array operators = {random.matrix(2), random.matrix(2)};
    Matrices given = {toQcomps(operators[0]), toQcomps(operators[1])};
    *map.isApproxCPTP = *map.superop.wasGpuSynced = 0;
    setter(given);

    oracle::Vector expected(16);
    for (const oracle::Matrix& k : operators)
        for (int row = 0; row < 4; ++row)
            for (int column = 0; column < 4; ++column)
                expected[4 * row + column] += std::conj(k[row / 2][column / 2]) * k[row % 2][column % 2];
    requireClose(toOracle(map.superop.cpuElemsFlat, 16), expected);
    requireClose(toOracle(map.matrices[1][0], 2), operators[1][0]);
    requireEqual({*map.isApproxCPTP, *map.superop.wasGpuSynced}, {-1, 1});
}

void requireSetsSuperOp(SuperOp op, Random& random, const std::function<void(Rows&)>& setter) {
    const oracle::Matrix matrix = random.matrix(4);
    Rows given = toQcomps(matrix);
    *op.wasGpuSynced = 0;
    setter(given);
    for (int row = 0; row < 4; ++row) requireClose(toOracle(op.cpuElems[row], 4), matrix[row]);
    requireEqual({*op.wasGpuSynced}, {1});
}

}  // namespace

TEST_CASE("a Kraus map starts zero, and each setter rebuilds its superoperator", "[channels]") {
    const Owned map(createKrausMap(1, 2));
    requireEqual({map.numQubits, map.numMatrices, map.numRows, *map.isApproxCPTP}, {1, 2, 2, -1});
    requireEqual({map.superop.numQubits, map.superop.numRows, *map.superop.wasGpuSynced}, {1, 4, 0});
    requireClose(toOracle(map.matrices[1][1], 2), {0, 0});

    Random random(1);
    requireSetsMap(map, random, [&](Matrices& given) { setKrausMap(map, given); });
    requireSetsMap(map, random, [&](Matrices& given) { setInlineKrausMap(map, 1, 2, given); });
    requireSetsMap(map, random, [&](Matrices& given) {
        setKrausMap(map, std::array{pointersTo(given[0]).data(), pointersTo(given[1]).data()}.data());
    });
    requireSetsMap(map, random, [&](Matrices& given) {
        for (int k = 0; k < 4; ++k) std::ranges::copy(given[k / 2][k % 2], map.matrices[k / 2][k % 2]);
        syncKrausMap(map);
    });

    const oracle::Vector before = toOracle(map.matrices[0][0], 2);
    Rows zeros(2, Amps(2));
    std::array<qcomp*, 1> nullRow = {nullptr};
    REQUIRE_REFUSED(setKrausMap, map, static_cast<qcomp***>(nullptr));
    REQUIRE_REFUSED(setKrausMap, map, std::array<qcomp**, 2>{pointersTo(zeros).data(), nullptr}.data());
    REQUIRE_REFUSED(setKrausMap, map, std::array{pointersTo(zeros).data(), nullRow.data()}.data());
    REQUIRE_REFUSED(setInlineKrausMap, map, 2, 2, Matrices(2, zeros));
    REQUIRE_REFUSED(setInlineKrausMap, map, 1, 3, Matrices(2, zeros));
    for (const Matrices& misshapen : {Matrices(3, zeros), Matrices{zeros, {{1, 0}}}, Matrices{zeros, {{1, 0}, {1}}}}) {
        REQUIRE_REFUSED(setKrausMap, map, misshapen);
        REQUIRE_REFUSED(setInlineKrausMap, map, 1, 2, misshapen);
        REQUIRE_REFUSED(createInlineKrausMap, 1, 2, misshapen);
    }
    requireClose(toOracle(map.matrices[0][0], 2), before, 0);
}

TEST_CASE("a superoperator starts zero and unsynced, and each setter syncs it", "[channels]") {
    const Owned op(createSuperOp(1));
    requireEqual(
        {op.numQubits, op.numRows, *op.wasGpuSynced, op.gpuElemsFlat != nullptr, op.cpuElems[3] - op.cpuElemsFlat},
        {1, 4, 0, gpuFlag(), 12});
    requireClose(toOracle(op.cpuElemsFlat, 16), oracle::Vector(16));

    Random random(2);
    requireSetsSuperOp(op, random, [&](Rows& given) { setSuperOp(op, given); });
    requireSetsSuperOp(op, random, [&](Rows& given) { setSuperOp(op, pointersTo(given).data()); });
    requireSetsSuperOp(op, random, [&](Rows& given) { setInlineSuperOp(op, 1, given); });
    requireSetsSuperOp(op, random, [&](Rows& given) {
        for (int row = 0; row < 4; ++row) std::ranges::copy(given[row], op.cpuElems[row]);
        syncSuperOp(op);
    });

    REQUIRE_REFUSED(setSuperOp, op, static_cast<qcomp**>(nullptr));
    REQUIRE_REFUSED(setSuperOp, op, std::array<qcomp*, 2>{op.cpuElemsFlat, nullptr}.data());
    REQUIRE_REFUSED(setInlineSuperOp, op, 2, Rows(4, Amps(4)));
    for (const Rows& misshapen : {Rows(2, Amps(2)), Rows(4, Amps(3))}) {
        REQUIRE_REFUSED(setSuperOp, op, misshapen);
        REQUIRE_REFUSED(setInlineSuperOp, op, 1, misshapen);
        REQUIRE_REFUSED(createInlineSuperOp, 1, misshapen);
    }
}

TEST_CASE("channel creators refuse impossible sizes", "[channels]") {
    for (const int numQubits : {0, -1, 12, 15, 16, 100, INT_MAX}) {
        CAPTURE(numQubits);
        REQUIRE_REFUSED(createSuperOp, numQubits);
        REQUIRE_REFUSED(createKrausMap, numQubits, 1);
        REQUIRE_REFUSED(createInlineSuperOp, numQubits, Rows{{1}});
        REQUIRE_REFUSED(createInlineKrausMap, numQubits, 1, Matrices{{{1}}});
    }
    for (const int numOperators : {0, -1, INT_MAX}) REQUIRE_REFUSED(createKrausMap, 5, numOperators);
}

TEST_CASE("a bad channel handle is refused, never followed", "[channels]") {
    const Owned map(createKrausMap(1, 1));
    for (const KrausMap& bad : badHandles<KrausMap>(map, createKrausMap(1, 1))) {
        REQUIRE_REFUSED(destroyKrausMap, bad);
        REQUIRE_REFUSED(syncKrausMap, bad);
        REQUIRE_REFUSED(reportKrausMap, bad);
        REQUIRE_REFUSED(setKrausMap, bad, map.matrices);
        REQUIRE_REFUSED(setKrausMap, bad, Matrices(1, Rows(2, Amps(2))));
        REQUIRE_REFUSED(setInlineKrausMap, bad, 1, 1, Matrices(1, Rows(2, Amps(2))));
    }
    const Owned op(createSuperOp(1));
    for (const SuperOp& bad : badHandles<SuperOp>(op, createSuperOp(1))) {
        REQUIRE_REFUSED(destroySuperOp, bad);
        REQUIRE_REFUSED(syncSuperOp, bad);
        REQUIRE_REFUSED(reportSuperOp, bad);
        REQUIRE_REFUSED(setSuperOp, bad, op.cpuElems);
        REQUIRE_REFUSED(setSuperOp, bad, Rows(4, Amps(4)));
        REQUIRE_REFUSED(setInlineSuperOp, bad, 1, Rows(4, Amps(4)));
    }
}

TEST_CASE("noisy evolution converges on the solution of the Lindblad equation", "[channels]") {
    forEachDeployment([](const Deployment& deployment) {
        const Owned qureg(deployment.create(1, true));
        const Owned hamiltonian(createInlinePauliStrSum("0.5 Z"));
        Owned lowering(createInlinePauliStrSum("0.5 X\n0.5i Y"));
        qreal rate = 0.5;
        initPlusState(qureg);
        applyTrotterizedNoisyTimeEvolution(qureg, hamiltonian, &rate, &lowering, 1, 1, 4, 4, false);

        // Without jumps, this undoes half of the precession.
        applyTrotterizedNoisyTimeEvolution(qureg, hamiltonian, nullptr, nullptr, 0, -0.5, 1, 1, false);
        const oracle::Real excited = std::exp(-0.5L) / 2;
        const oracle::Complex coherence = std::polar(std::exp(-0.25L) / 2, 0.5L);
        requireClose(amplitudesOf(qureg), {1 - excited, coherence, std::conj(coherence), excited}, 1e-4L);
    });
}

}  // namespace quest::test
