// What is particular to several ranks. CTest runs these under a launcher.
#include <unistd.h>

#include <catch2/catch.hpp>
#include <cstdio>
#include <map>

#include "core/backend/ranks.hpp"
#include "quest/include/checkpoints.h"
#include "quest/include/circuit.h"
#include "quest/include/distribution.h"
#include "support/output.hpp"
#include "support/random.hpp"
#include "support/refusals.hpp"
#include "support/registers.hpp"

namespace quest::test {

namespace {

using Catch::Contains;

void forEachDistribution(const std::function<void(const Deployment&)>& body) {
    REQUIRE(ranks::count() > 1);
    for (const Deployment& deployment : distributedDeployments()) deployment.use([&] { body(deployment); });
}

std::map<std::string, qindex> sampled(Qureg qureg, std::vector<int> qubits) {
    const ShotCounts counts = sampleQureg(qureg, qubits.data(), static_cast<int>(qubits.size()), 2000);
    std::map<std::string, qindex> all;
    for (qindex k = 0; k < counts.numOutcomes; k++) all[getShotOutcome(counts, k)] = getShotCount(counts, k);
    destroyShotCounts(counts);
    return all;
}

}  // namespace

TEST_CASE("lists of any lengths are joined in order of rank, whatever a new element holds", "[.ranks]") {
    struct Item {
        int value = -1;
    };
    const std::vector own(Index{5} * ranks::own(), Item{ranks::own()});
    std::vector<int> joined;
    for (const Item item : ranks::concatenate(own.data(), std::ssize(own))) joined.push_back(item.value);
    std::vector<int> expected;
    for (int rank = 0; rank < ranks::count(); rank++) expected.insert(expected.end(), Index{5} * rank, rank);
    REQUIRE(joined == expected);
}

TEST_CASE("a distributed register describes this rank's share", "[.ranks]") {
    const QuESTEnv env = getQuESTEnv();
    const Owned qureg(createForcedDensityQureg(4));
    REQUIRE((env.isDistributed && qureg.isDistributed == 1 && qureg.rank == env.rank));
    REQUIRE((qureg.numNodes == env.numNodes && 1 << qureg.logNumNodes == env.numNodes));
    REQUIRE(qureg.numAmpsPerNode == 256 / env.numNodes);
    REQUIRE(qureg.logNumColsPerNode == 4 - qureg.logNumNodes);
    REQUIRE((qureg.cpuCommBuffer != nullptr && (qureg.gpuCommBuffer != nullptr) == env.isGpuAccelerated));

    const Owned small(createQureg(8));
    REQUIRE((small.isDistributed == 0 && small.rank == 0 && small.numNodes == 1 && small.cpuCommBuffer == nullptr));
    const ScopedSettings threshold(SettingValues{{"QUEST_MIN_QUBITS_FOR_DISTRIBUTION", "5"}});
    REQUIRE(Owned(createQureg(5 + qureg.logNumNodes)).isDistributed == 1);
    REQUIRE(Owned(createQureg(4 + qureg.logNumNodes)).isDistributed == 0);
}

TEST_CASE("what ranks cannot share is refused on all of them", "[.ranks]") {
    const int numRankBits = ranks::numBits();
    if (numRankBits > 1)
        REQUIRE_THAT(REQUIRE_REFUSED(createCustomQureg, numRankBits - 1, 1, 1, 0, 0), Contains("column"));
    REQUIRE_THAT(REQUIRE_REFUSED(createCustomQureg, 50, 0, 1, 0, 0), Contains("on each rank"));
    const Owned qureg(createCustomQureg(numRankBits + 1, 0, 1, 0, 0));
    REQUIRE_THAT(REQUIRE_REFUSED(applySqrtSwap, qureg, 0, 1), Contains("each rank holds only 2^1"));

    // One element, on the last rank, spoils the matrix for all.
    const Owned matrix(createCustomFullStateDiagMatr(qureg.numQubits, 1, 0, 0));
    std::vector<qcomp> elements(matrix.numElems, 1);
    elements.back() = 2;
    setFullStateDiagMatr(matrix, 0, elements);
    REQUIRE_THAT(REQUIRE_REFUSED(applyFullStateDiagMatr, qureg, matrix), Contains("not unitary"));
}

TEST_CASE("dense gates on rank bits, one after another, give the state of one rank", "[.ranks]") {
    if (ranks::count() > 4) return;
    forEachDistribution([](const Deployment& deployment) {
        Random random(1);
        oracle::State state = random.validState(5, false);
        const Owned qureg = quregHolding(state, deployment);
        for (const oracle::Qubits& targets : {oracle::Qubits{0, 3, 4}, {0, 1, 3}}) {
            const oracle::Matrix matrix = random.unitary(8);
            applyCompMatr(qureg, targets, Owned(createInlineCompMatr(3, toQcomps(matrix))));
            oracle::applyGate(state, oracle::dense(matrix, targets));
        }
        requireState(qureg, state);
    });
}

TEST_CASE("a CNOT from the lowest qubit to the highest of 20 moves exactly the right amplitudes", "[.ranks]") {
    const int usesGpu = getQuESTEnv().isGpuAccelerated ? 1 : 0;
    const Owned whole(createCustomQureg(20, 0, 0, usesGpu, 0));
    const Owned split(createCustomQureg(20, 0, 1, usesGpu, 0));
    for (const Qureg& qureg : {Qureg(whole), Qureg(split)}) {
        setQuESTSeeds({7});
        initRandomPureState(qureg);
        applyControlledPauliX(qureg, 0, 19);
    }
    requireClose(calcTotalProb(split), 1);
    requireClose(calcInnerProduct(whole, split), 1);
}

TEST_CASE("all ranks measure alike, with the default seeds or with seeds that differ", "[.ranks]") {
    const Owned qureg(createForcedQureg(8));
    for (const bool isSeeded : {false, true}) {
        isSeeded ? setQuESTSeeds({static_cast<unsigned>(ranks::own())}) : setQuESTSeedsToDefault();
        initPlusState(qureg);
        const std::vector<Index> outcomes = ranks::gather(applyMultiQubitMeasurement(qureg, {0, 1, 2, 3, 4, 5, 6, 7}));
        REQUIRE(outcomes == std::vector(outcomes.size(), outcomes[0]));
    }
}

TEST_CASE("a seed gives the random states, counts and outcomes that it gives on one rank", "[.ranks]") {
    const bool isDensityMatrix = GENERATE(false, true);
    const auto history = [&](const Deployment& deployment) {
        const Owned qureg(deployment.create(6, isDensityMatrix));
        setQuESTSeeds({11});
        isDensityMatrix ? initRandomMixedState(qureg, 3) : initRandomPureState(qureg);
        applyHadamard(qureg, 5);
        std::vector all{sampled(qureg, {5, 0, 3, 4})};
        for (const int qubit : {5, 1, 4}) all.push_back({{"measured", applyQubitMeasurement(qureg, qubit)}});
        // Whole ranks now hold nothing but zeros, and may give no shot.
        all.push_back(sampled(qureg, {0, 1, 2, 3, 4, 5}));
        REQUIRE(all.back().size() <= 8);
        return all;
    };
    const auto expected = history({});
    forEachDistribution([&](const Deployment& deployment) {
        if (!deployment.isSingle) REQUIRE((history(deployment) == expected));
    });
}

TEST_CASE("a checkpoint moves between distributed and replicated registers", "[.ranks]") {
    // The larger register has whole chunks on each rank.
    const int numQubits = GENERATE_COPY(5, 16 + ranks::numBits());
    const std::string path = ranks::fromRoot(std::string(P_tmpdir "/quest-ranks-") + std::to_string(getpid()));
    for (const int isSavedDistributed : {0, 1}) {
        const Owned saved(createCustomQureg(numQubits, 0, isSavedDistributed, -1, 0));
        initRandomPureState(saved);
        applyHadamard(saved, numQubits - 1);
        saveQuregToFile(saved, path);
        ranks::barrier();
        const ScopedSettings threshold({{"QUEST_MIN_QUBITS_FOR_DISTRIBUTION", isSavedDistributed == 1 ? "64" : "0"},
                                        {"QUEST_MIN_QUBITS_FOR_GPU", saved.isGpuAccelerated == 1 ? "0" : "64"}});
        const Owned loaded(createQuregFromFile(path));
        REQUIRE(loaded.isDistributed == 1 - isSavedDistributed);
        requireClose(calcInnerProduct(saved, loaded), 1);
    }
    const std::string onlyOnRoot = ranks::isRoot() ? path : path + "-absent";
    REQUIRE_THAT(REQUIRE_REFUSED(createCustomQuregFromFile, onlyOnRoot.c_str(), 0, 1, -1, -1),
                 Contains("On rank 1: Cannot read"));
    if (ranks::isRoot()) REQUIRE(std::remove(path.c_str()) == 0);
}

TEST_CASE("work that is not distributed is each rank's own, and needs no other rank", "[.ranks]") {
    const int rank = ranks::own();
    const CircuitOptions options = createCircuitOptions();
    setCircuitProgressHandler(options, [](CircuitStage, double, void*) { return true; }, nullptr);
    // Each rank makes a different number of calls.
    for (int round = 0; round < rank; round++) {
        const std::string text = "qubit[4] q; x q[" + std::to_string(rank % 4) + "];";
        const Circuit circuit = createInlineCircuit(text.c_str());
        const Owned qureg(createQureg(4));
        applyCircuit(qureg, circuit);
        REQUIRE(applyMultiQubitMeasurement(qureg, {0, 1, 2, 3}) == 1 << rank % 4);
        const ShotCounts counts = runCircuit(circuit, options).counts;
        REQUIRE(std::stoi(getShotOutcome(counts, 0), nullptr, 2) == 1 << rank % 4);
        destroyShotCounts(counts);
        destroyCircuit(circuit);
        const Owned diagonal(createFullStateDiagMatr(3));
    }
    destroyCircuitOptions(options);
    syncQuESTEnv();
}

TEST_CASE("distributed work draws from the root's generator, whatever the others hold", "[.ranks]") {
    const Owned sum(createInlinePauliStrSum("1 XIZYII\n2 ZXIIIY\n3 IYXIZI\n4 YZIXIX"));
    const auto history = [&](int useDistrib, unsigned seed) {
        setQuESTSeedsOfRank(&seed, 1);
        const Owned qureg(createCustomQureg(6, 0, useDistrib, 0, 0));
        initRandomPureState(qureg);
        applyTrotterizedUnitaryTimeEvolution(qureg, sum, 1, 1, 2, true);
        const auto counts = sampled(qureg, {5, 0, 3});
        return std::tuple{counts, applyQubitMeasurement(qureg, 5), applyMultiQubitMeasurement(qureg, {0, 1, 2, 3, 4})};
    };
    const auto expected = history(0, 0);
    REQUIRE((history(1, ranks::own()) == expected));
    REQUIRE((history(0, ranks::own()) == expected) == ranks::isRoot());
}

TEST_CASE("ranks that bring different circuits or options to shared work are refused", "[.ranks]") {
    const bool isLast = ranks::own() == ranks::count() - 1;
    const Circuit same = createInlineCircuit("qubit[6] q; h q;");
    const Circuit different = createInlineCircuit(isLast ? "qubit[6] q; h q; z q[0];" : "qubit[6] q; h q;");
    const CircuitOptions options = createCircuitOptions();
    const bool isDistributed = GENERATE(false, true);
    isDistributed ? setCircuitDistribution(options, 1) : setCircuitCollective(options, true);
    REQUIRE_THAT(REQUIRE_REFUSED(runCircuit, different, options), Contains("different circuits"));
    setCircuitShots(options, isLast ? 10 : 20);
    REQUIRE_THAT(REQUIRE_REFUSED(runCircuit, same, options), Contains("different circuits"));

    const Owned qureg(createCustomQureg(6, 0, 1, 0, 0));
    REQUIRE_THAT(REQUIRE_REFUSED(applyCircuit, qureg, different), Contains("different circuits"));
    requireClose(calcProbOfBasisState(qureg, 0), 1);
    destroyCircuitOptions(options);
    destroyCircuit(different);
    destroyCircuit(same);
}

TEST_CASE("a register that ranks have changed in different ways is refused until it is initialised", "[.ranks]") {
    const Owned qureg(createCustomQureg(6, 0, 1, 0, 0));
    applyRotateX(qureg, 0, ranks::own());
    REQUIRE_THAT(REQUIRE_REFUSED(calcTotalProb, qureg), Contains("different circuits"));
    REQUIRE_THAT(REQUIRE_REFUSED(calcTotalProb, qureg), Contains("holds no state"));
    REQUIRE_THAT(REQUIRE_REFUSED(applyPauliX, qureg, 0), Contains("holds no state"));
    initPlusState(qureg);
    requireClose(calcTotalProb(qureg), 1);
}

TEST_CASE("every rank gets the root's bytes", "[.ranks]") {
    std::vector<int> values(100, ranks::own() + 1);
    const std::size_t size = values.size() * sizeof(int);
    REQUIRE_THAT(REQUIRE_REFUSED(checkQuESTBytesAgree, values.data(), size), Contains("different"));
    broadcastQuESTBytes(values.data(), size);
    checkQuESTBytesAgree(values.data(), size);
    REQUIRE(values == std::vector<int>(100, 1));
}

TEST_CASE("only the root reports, and it says whether a register is replicated", "[.ranks]") {
    const Owned split(createCustomQureg(4, 0, 1, 0, 0));
    const Owned whole(createCustomQureg(4, 0, 0, 0, 0));
    const std::string text = outputOf([&] {
        reportQureg(split);
        reportQuregParams(whole);
        reportQuESTEnv();
    });
    if (ranks::isRoot())
        REQUIRE_THAT(text, Contains("per node") && Contains("[node 1]") && Contains("replicated on all") &&
                               Contains("QUEST_MAX_MESSAGE_BYTES") && Contains("QUEST_MAX_BYTES_IN_FLIGHT"));
    else
        REQUIRE(text.empty());
}

}  // namespace quest::test
