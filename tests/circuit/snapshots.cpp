/** @file
 * Snapshots, and the record of each shot.
 */
#include <numeric>

#include "api/support/circuit_objects.hpp"
#include "mirrored.hpp"
#include "support/refusals.hpp"

namespace quest::test {

namespace {

using oracle::firstQubits;

const oracle::Matrix hadamard = oracle::matrices::hadamard();

oracle::Vector probabilitiesOf(const oracle::State& state, const oracle::Qubits& qubits) {
    const std::vector<oracle::Real> probabilities = oracle::probabilities(state, qubits);
    return {probabilities.begin(), probabilities.end()};
}

oracle::Vector picked(const oracle::Vector& values, const std::vector<qindex>& indices) {
    oracle::Vector result;
    for (const qindex index : indices) result.push_back(values[index]);
    return result;
}

oracle::State normalised(oracle::State state) {
    state.amps = oracle::scaled(1 / oracle::totalProbability(state), state.amps);
    return state;
}

/// Adds the expectations of Y0 Z1 + 2 X2, and of Z2 - Z0, on three qubits.
qindex addExpectations(CircuitBuilder builder, const oracle::Qubits& qubits) {
    const std::array sums{createSparsePauliSumFromText("1 IZY\n2 XII"), createSparsePauliSumFromText("1 ZII\n-1 IIZ")};
    SnapshotSpec spec{};
    spec.kind = SNAPSHOT_EXPECTATIONS;
    spec.qubits = qubits.data();
    spec.numQubits = 3;
    spec.observables = sums.data();
    spec.numObservables = 2;
    const qindex number = addCircuitSnapshot(builder, spec);
    for (const SparsePauliSum sum : sums) destroySparsePauliSum(sum);
    return number;
}

/// Qubits 2 and 6 are idle.
void checkEveryKind(const std::vector<Deployment>& places) {
    Random random(1);
    MirroredCircuit mirrored(7, 0);
    std::map<qindex, oracle::Vector> expected;
    for (int width = 0; width <= 7; width++) {
        mirrored.scramble({0, 5, 3, 1, 4}, random);
        const oracle::State state = mirrored.mean();
        const oracle::Qubits qubits = random.qubits(std::max(width, 1), 7);
        const std::vector<qindex> indices{random.integer(0, (1 << qubits.size()) - 1), 1, 0};
        expected[mirrored.snapshot(SNAPSHOT_PROBABILITIES, SNAPSHOT_MEAN, qubits)] = probabilitiesOf(state, qubits);
        expected[mirrored.snapshot(SNAPSHOT_PROBABILITIES, SNAPSHOT_BY_OUTCOME, qubits, indices)] =
            picked(probabilitiesOf(state, qubits), indices);
        expected[mirrored.snapshot(SNAPSHOT_DENSITY_MATRIX, SNAPSHOT_BY_SHOT, qubits)] =
            rowsOf(reducedTo(state, qubits));
        const oracle::Qubits observed = random.qubits(3, 7);
        const oracle::State reduced = reducedTo(state, observed);
        expected[addExpectations(mirrored.builder(), observed)] = {
            oracle::expectation(reduced, oracle::pauliSum({{1, {2, 3, 0}}, {2, {0, 0, 1}}})),
            oracle::expectation(reduced, oracle::pauliSum({{1, {0, 0, 3}}, {-1, {3, 0, 0}}}))};
    }
    forEachMethod(places, [&](const Options& options, bool /*isDensityMatrix*/) {
        setCircuitShots(options, 3);
        const OwnedRun run(mirrored.circuit(), options);
        REQUIRE(run.numSimulatedQubits == 5);
        REQUIRE(run.numHistories == 1);
        REQUIRE(run.histogram() == Histogram{{"", 3}});
        for (const auto& [number, values] : expected) {
            CAPTURE(number);
            REQUIRE(getSnapshot(run.counts, number).numEntries == 1);
            REQUIRE(getSnapshot(run.counts, number).numVisits[0] == 3);
            requireClose(run.entry(number), values, run.tolerance());
        }
    });
}

/// Eleven qubits, so that a few amplitudes are read one by one. Qubit 4 of the twelve is idle.
void checkAmplitudes(const std::vector<Deployment>& places) {
    Random random(2);
    const oracle::Vector prepared = random.unitVector(oracle::dimension(11));
    const oracle::Qubits active = oracle::otherQubits(12, {4});
    const CircuitBuilder builder = createCircuitBuilder(12);
    addCircuitStateVector(builder, active.data(), 11, toQcomps(prepared).data());
    const std::vector<oracle::Qubits> orders{active, firstQubits(12), random.qubits(12, 12)};
    const std::vector<qindex> indices{2047, 0, 16, 1001};
    for (const oracle::Qubits& qubits : orders)
        for (const SnapshotKind kind : {SNAPSHOT_AMPLITUDES, SNAPSHOT_PROBABILITIES}) {
            SnapshotSpec spec{};
            spec.kind = kind;
            spec.qubits = qubits.data();
            spec.numQubits = static_cast<int>(qubits.size());
            addCircuitSnapshot(builder, spec);
            spec.indices = indices.data();
            spec.numIndices = std::ssize(indices);
            addCircuitSnapshot(builder, spec);
        }
    const OwnedCircuit circuit(createCircuitFromBuilder(builder));
    destroyCircuitBuilder(builder);
    forEachMethod(places, [&](const Options& options, bool isDensityMatrix) {
        if (isDensityMatrix) {
            REQUIRE_REFUSED(runCircuit, circuit, options);
            REQUIRE(getCircuitFault().code == CIRCUIT_FAULT_METHOD);
            REQUIRE(getCircuitFault().instruction == 1);
            return;
        }
        const OwnedRun run(circuit, options);
        qindex number = 0;
        for (const oracle::Qubits& qubits : orders) {
            oracle::Vector expected(oracle::dimension(qubits.size()));
            for (std::size_t k = 0; k < prepared.size(); k++)
                expected[oracle::gatherBits(oracle::scatterBits(k, active), qubits)] = prepared[k];
            for (int kind = 0; kind < 2; kind++) {
                requireClose(run.entry(number++), expected, run.tolerance() / 10);
                requireClose(run.entry(number++), picked(expected, indices), run.tolerance() / 10);
                for (oracle::Complex& value : expected) value = std::norm(value);
            }
        }
    });
}

/// Each bit is written once, so the bits at a snapshot determine its state, and a shot's outcome its whole history.
void checkHistories(const std::vector<Deployment>& places) {
    constexpr int numRounds = 4;
    constexpr qindex numShots = 500;
    Random random(3);
    MirroredCircuit mirrored(4, numRounds + 1);
    const oracle::Qubits read{3, 0};
    std::vector<MirroredCircuit::Branches> branches;
    for (int round = 0; round < numRounds; round++) {
        for (int layer = 0; layer < 1 + (6 * (round % 2)); layer++) mirrored.scramble(firstQubits(4), random);
        mirrored.measure(round, round);
        if (round == 1) mirrored.reset(round);
        for (const SnapshotMode mode : {SNAPSHOT_MEAN, SNAPSHOT_BY_OUTCOME, SNAPSHOT_BY_SHOT})
            mirrored.snapshot(SNAPSHOT_DENSITY_MATRIX, mode, read);
        branches.push_back(mirrored.branches());
        mirrored.gate(random.unitary(2), {(round + 1) % 4}, round);
    }
    mirrored.measure(1, numRounds);

    const auto check = [&](const OwnedRun& run) {
        const qindex* const record = getShotRecord(run.counts);
        for (qindex round = 0; round < numRounds; round++) {
            CAPTURE(round);
            const auto stateOf = [&](const std::string& bits) {
                return rowsOf(reducedTo(normalised(branches[round].at(bits)), read));
            };
            const Snapshot byShot = getSnapshot(run.counts, (3 * round) + 2);
            REQUIRE(byShot.numShotVisits == numShots);
            Histogram visits;
            for (qindex shot = 0; shot < numShots; shot++) {
                std::string bits = getShotOutcome(run.counts, record[shot]);
                bits.replace(0, numRounds - round, numRounds - round, '0');
                visits[bits]++;
                if (byShot.shots[shot] != shot ||
                    bits != getSnapshotOutcome(run.counts, (3 * round) + 2, byShot.entries[shot]))
                    FAIL("shot " << shot << " has another's entry");
            }
            oracle::Vector mean(16);
            for (const auto& [bits, count] : visits)
                mean = oracle::weightedSum(1, mean, static_cast<oracle::Real>(count) / numShots, stateOf(bits));
            requireClose(run.entry(3 * round), mean, 10 * run.tolerance());
            REQUIRE(getSnapshot(run.counts, 3 * round).numVisits[0] == numShots);
            for (const qindex number : {(3 * round) + 1, (3 * round) + 2}) {
                const Snapshot snapshot = getSnapshot(run.counts, number);
                REQUIRE(snapshot.numEntries == std::ssize(visits));
                for (qindex entry = 0; entry < snapshot.numEntries; entry++) {
                    const std::string bits = getSnapshotOutcome(run.counts, number, entry);
                    REQUIRE(static_cast<qindex>(snapshot.numVisits[entry]) == visits.at(bits));
                    requireClose(run.entry(number, entry), stateOf(bits), 10 * run.tolerance());
                }
            }
        }
        requireDistribution(run.histogram(), mirrored.distribution());
    };
    forEachMethod(places, [&](const Options& options, bool /*isDensityMatrix*/) {
        setCircuitShots(options, numShots);
        for (const Index room : {0, 1, 64}) {
            CAPTURE(room);
            circuit::liveOptions().find(options.handle)->maxSavedStates = room;
            check(OwnedRun(mirrored.circuit(), options));
        }
    });
}

}  // namespace

TEST_CASE("every kind of snapshot is exact when the shots share one history", "[snapshots]") {
    checkEveryKind(deployments());
}

TEST_CASE("snapshots give prepared amplitudes in any order, with their phase", "[snapshots]") {
    checkAmplitudes(deployments());
}

TEST_CASE("each shot visits a snapshot once, however much is replayed", "[snapshots]") {
    checkHistories(deployments());
}

TEST_CASE("snapshots work on several ranks", "[.ranks]") {
    checkEveryKind(distributedDeployments());
    checkAmplitudes(distributedDeployments());
    checkHistories(distributedDeployments());
}

TEST_CASE("a reduced density matrix is right when the state is read in parts", "[snapshots]") {
    constexpr int numQubits = 18;
    Random random(4);
    const oracle::Vector amps = random.unitVector(oracle::dimension(numQubits));
    const oracle::Qubits qubits{17, 2, 9};
    const CircuitBuilder builder = createCircuitBuilder(numQubits);
    addCircuitStateVector(builder, firstQubits(numQubits).data(), numQubits, toQcomps(amps).data());
    SnapshotSpec spec{};
    spec.kind = SNAPSHOT_DENSITY_MATRIX;
    spec.qubits = qubits.data();
    spec.numQubits = 3;
    addCircuitSnapshot(builder, spec);
    const OwnedCircuit circuit(createCircuitFromBuilder(builder));
    destroyCircuitBuilder(builder);
    oracle::Vector expected(64);
    for (std::size_t index = 0; index < amps.size(); index++)
        for (std::size_t column = 0; column < 8; column++)
            expected[(8 * oracle::gatherBits(index, qubits)) + column] +=
                amps[index] *
                std::conj(amps[(index & ~oracle::scatterBits(7, qubits)) | oracle::scatterBits(column, qubits)]);
    for (const Deployment& deployment : plainDeployments()) {
        const OwnedRun run(circuit, Options(deployment));
        requireClose(run.entry(0), expected, run.tolerance());
    }
}

TEST_CASE("the density method makes resets exact with one shot", "[snapshots]") {
    Random random(5);
    MirroredCircuit mirrored(3, 0);
    mirrored.scramble({0, 1, 2}, random);
    mirrored.reset(1);
    const qindex number = mirrored.snapshot(SNAPSHOT_DENSITY_MATRIX, SNAPSHOT_MEAN, {0, 1, 2});
    const Options options;
    setCircuitMethod(options, CIRCUIT_METHOD_DENSITY);
    setCircuitShots(options, 1);
    const OwnedRun run(mirrored.circuit(), options);
    requireClose(run.entry(number), rowsOf(mirrored.mean()), run.tolerance());
}

TEST_CASE("a snapshot in a loop or a branch counts every visit", "[snapshots]") {
    MirroredCircuit mirrored(2, 1);
    mirrored.gate(hadamard, {0});
    mirrored.measure(0, 0);
    beginCircuitIf(mirrored.builder(), getCircuitExprOfBit(mirrored.builder(), 0));
    beginCircuitFor(mirrored.builder(), 0, nullptr, 3);
    mirrored.gate(oracle::matrices::pauli(1), {1});
    const qindex byShot = mirrored.snapshot(SNAPSHOT_PROBABILITIES, SNAPSHOT_BY_SHOT, {1});
    const qindex mean = mirrored.snapshot(SNAPSHOT_PROBABILITIES, SNAPSHOT_MEAN, {1});
    const qindex last = mirrored.snapshot(SNAPSHOT_AMPLITUDES, SNAPSHOT_MEAN, {0, 1});
    endCircuitBlock(mirrored.builder());
    endCircuitBlock(mirrored.builder());
    beginCircuitFor(mirrored.builder(), 0, nullptr, 0);
    const qindex unreached = mirrored.snapshot(SNAPSHOT_PROBABILITIES, SNAPSHOT_MEAN, {1});
    endCircuitBlock(mirrored.builder());
    const Options options;
    setCircuitShots(options, 50);
    const OwnedRun run(mirrored.circuit(), options);
    const Snapshot visits = getSnapshot(run.counts, byShot);
    REQUIRE(visits.numShotVisits == 3 * run.histogram().at("1"));
    for (qindex k = 0; k < visits.numShotVisits; k++) {
        REQUIRE(getShotOutcome(run.counts, getShotRecord(run.counts)[visits.shots[k]]) == std::string("1"));
        requireClose(run.entry(byShot, visits.entries[k])[1], k % 3 == 1 ? 0 : 1, run.tolerance());
    }
    requireClose(run.entry(mean), {1.0L / 3, 2.0L / 3}, run.tolerance());
    requireClose(run.entry(last), {0, 0, 0, 1}, run.tolerance());
    REQUIRE(getSnapshot(run.counts, unreached).numEntries == 0);
    REQUIRE_REFUSED(getSnapshotOutcome, run.counts, mean, 0);
    REQUIRE_REFUSED(getSnapshotOutcome, run.counts, byShot, 3);
    REQUIRE_REFUSED(getSnapshot, run.counts, unreached + 1);
}

TEST_CASE("amplitudes are those of the last shot", "[snapshots]") {
    MirroredCircuit mirrored(1, 1);
    mirrored.gate(oracle::matrices::rotation(oracle::pi / 3, 0, 1, 0), {0});
    mirrored.measure(0, 0);
    mirrored.snapshot(SNAPSHOT_AMPLITUDES, SNAPSHOT_MEAN, {0});
    const OwnedCircuit circuit = mirrored.circuit();
    const Options options;
    setCircuitShots(options, 40);
    for (const bool isRecorded : {false, true}) {
        setCircuitShotRecord(options, isRecorded);
        Histogram lastOutcomes;
        for (int seed = 0; seed < 400; seed++) {
            setCircuitSeed(options, seed);
            const OwnedRun run(circuit, options);
            const std::string outcome = std::abs(run.entry(0)[1]) > 0.5L ? "1" : "0";
            lastOutcomes[outcome]++;
            if (isRecorded) REQUIRE(getShotOutcome(run.counts, getShotRecord(run.counts)[39]) == outcome);
        }
        requireDistribution(lastOutcomes, mirrored.distribution());
    }
}

TEST_CASE("a snapshot by outcome sees the bits that were reported", "[snapshots]") {
    MirroredCircuit mirrored(1, 1);
    mirrored.gate(hadamard, {0});
    mirrored.measure(0, 0);
    mirrored.readoutError({0.9, 0.1, 0.3, 0.7}, {0});
    mirrored.snapshot(SNAPSHOT_PROBABILITIES, SNAPSHOT_BY_OUTCOME, {0});
    const Options options;
    setCircuitShots(options, 1'000'000'000'000);
    const OwnedRun run(mirrored.circuit(), options);
    for (qindex entry = 0; entry < 2; entry++) {
        const std::string bits = getSnapshotOutcome(run.counts, 0, entry);
        requireClose(run.entry(0, entry), probabilitiesOf(normalised(mirrored.branches().at(bits)), {0}), 1e-5L);
        REQUIRE(static_cast<qindex>(getSnapshot(run.counts, 0).numVisits[entry]) == run.histogram().at(bits));
    }
}

TEST_CASE("the shot record lists the counts in random order", "[snapshots]") {
    const OwnedCircuit circuit(
        qasm3("qubit[3] q; bit[70] c; h q; c[69] = measure q[0]; if (c[69]) x q[1]; c[0] = measure q[1];"));
    const Options options;
    setCircuitNoiseFromStr(options, R"({"noise": [{"type": "readout", "probability": 0.1}]})");
    const OwnedRun plain(circuit, options);
    REQUIRE_REFUSED(getShotRecord, plain.counts);
    setCircuitShotRecord(options, true);
    const OwnedRun recorded(circuit, options);
    REQUIRE(recorded.histogram() == plain.histogram());

    const std::span record(getShotRecord(recorded.counts), recorded.numShots);
    REQUIRE(std::ranges::equal(record, std::span(getShotRecord(OwnedRun(circuit, options).counts), record.size())));
    Histogram outcomes;
    for (const qindex outcome : record) outcomes[getShotOutcome(recorded.counts, outcome)]++;
    REQUIRE(outcomes == plain.histogram());
    Histogram repeats;
    for (std::size_t k = 0; k < record.size(); k += 2) repeats[record[k] == record[k + 1] ? "same" : "other"]++;
    requireDistribution(repeats, {{"same", 0.25}, {"other", 0.75}});
}

TEST_CASE("results that cannot fit are refused before the run", "[snapshots]") {
    const Options options;
    setCircuitShots(options, 1'000'000'000'000'000);
    setCircuitShotRecord(options, true);
    REQUIRE_REFUSED(runCircuit, OwnedCircuit(qasm3("qubit q; h q;")), options);
    REQUIRE(getCircuitFault().code == CIRCUIT_FAULT_MEMORY);

    const CircuitBuilder builder = createCircuitBuilder(40);
    const oracle::Qubits qubits = firstQubits(40);
    SnapshotSpec spec{};
    spec.qubits = qubits.data();
    spec.numQubits = 40;
    addCircuitSnapshot(builder, spec);
    REQUIRE_REFUSED(runCircuit, OwnedCircuit(createCircuitFromBuilder(builder)), Options());
    REQUIRE(getCircuitFault().code == CIRCUIT_FAULT_MEMORY);
    REQUIRE(getCircuitFault().instruction == 0);
    destroyCircuitBuilder(builder);
}

TEST_CASE("amplitudes that leave out an entangled qubit are refused", "[snapshots]") {
    Random random(6);
    MirroredCircuit mirrored(3, 0);
    mirrored.scramble({0, 2}, random);
    mirrored.snapshot(SNAPSHOT_AMPLITUDES, SNAPSHOT_MEAN, {0, 1});
    REQUIRE_THAT(REQUIRE_REFUSED(runCircuit, mirrored.circuit(), Options()), Catch::Contains("lacks qubit 2"));
}

TEST_CASE("a limit on threads holds for its own run only", "[snapshots]") {
    const ScopedSettings settings(SettingValues{{"QUEST_DEFAULT_NUM_CPU_THREADS", "3"}});
    const OwnedCircuit circuit(qasm3("qubit[17] q; h q;"));
    const Options limited;
    const Options free;
    setCircuitGpuAccel(limited, 0);
    setCircuitGpuAccel(free, 0);
    const int usual = run(circuit, free).result.numThreads;
    setCircuitOption(limited, "threads", "2");
    REQUIRE(run(circuit, limited).result.numThreads == std::min(usual, 2));
    REQUIRE(run(circuit, free).result.numThreads == usual);
}

}  // namespace quest::test
