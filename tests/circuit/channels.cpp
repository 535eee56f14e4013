/** @file
 * Channels, preparations and readout errors as instructions.
 */
#include <cmath>
#include <numeric>

#include "mirrored.hpp"
#include "support/refusals.hpp"

namespace quest::test {

namespace {

using oracle::firstQubits;

const oracle::Matrix flip = oracle::matrices::pauli(1);
const std::vector<oracle::Matrix> decay{{{1, 0}, {0, std::sqrt(0.7L)}}, {{0, std::sqrt(0.3L)}, {0, 0}}};

/// Requires the exact state from the density method, and a mean within chance of it from trajectories.
void requireFinalState(MirroredCircuit& mirrored, const std::vector<Deployment>& places) {
    const oracle::State expected = mirrored.mean();
    const qindex number = mirrored.snapshot(SNAPSHOT_DENSITY_MATRIX, SNAPSHOT_MEAN, firstQubits(expected.numQubits));
    forEachMethod(places, [&](const Options& options, bool isDensityMatrix) {
        setCircuitShots(options, isDensityMatrix ? 1 : 1'000'000'000'000);
        const OwnedRun run(mirrored.circuit(), options);
        requireClose(run.entry(number), rowsOf(expected), isDensityMatrix ? run.tolerance() : singleTolerance);
    });
}

void checkKrausChannels(const std::vector<Deployment>& places, int maxWidth) {
    Random random(1);
    for (int width = 1; width <= maxWidth; width++)
        for (const int numOperators : {1, 2, 4}) {
            CAPTURE(width, numOperators);
            const int numQubits = std::max(5, width);
            MirroredCircuit mirrored(numQubits, 0);
            mirrored.scramble(firstQubits(numQubits), random);
            mirrored.kraus(random.krausOperators(oracle::dimension(width), numOperators),
                           random.qubits(width, numQubits));
            mirrored.kraus(decay, {1});
            mirrored.gate(random.unitary(4), {1, 3});
            requireFinalState(mirrored, places);
        }
}

void checkPauliChannels(const std::vector<Deployment>& places) {
    Random random(2);
    const std::vector<std::vector<std::string>> cases{{"Y"},   {"X", "I", "Z"},  {"XY", "ZI", "YY"},
                                                      {"YXZ"}, {"ZZIZ", "IZIZ"}, {"XYZYY", "IIIIZ", "YIXII", "XYZYY"}};
    for (const auto& strings : cases)
        for (const bool isLindblad : {false, true}) {
            CAPTURE(strings, isLindblad);
            std::vector<double> numbers(strings.size());
            for (double& number : numbers) number = static_cast<double>(random.real(0.05L, 0.25L));
            // The last qubit is idle, unless the channel flips it.
            MirroredCircuit mirrored(5, 0);
            mirrored.scramble(firstQubits(4), random);
            oracle::Qubits qubits = random.qubits(static_cast<int>(strings[0].size()) - 1, 4);
            qubits.push_back(strings.size() == 1 ? oracle::otherQubits(5, qubits)[0] : 4);
            if (isLindblad)
                mirrored.lindblad(strings, numbers, qubits);
            else
                mirrored.paulis(strings, numbers, qubits);
            requireFinalState(mirrored, places);
        }
}

void checkPreparations(const std::vector<Deployment>& places) {
    Random random(3);
    for (const int width : {1, 2, 3, 5})
        for (const bool isAtStart : {true, false}) {
            CAPTURE(width, isAtStart);
            MirroredCircuit mirrored(5, 0);
            if (!isAtStart) mirrored.scramble(firstQubits(5), random);
            mirrored.prepare(random.validState(width, false), random.qubits(width, 5));
            mirrored.scramble(firstQubits(5), random);
            requireFinalState(mirrored, places);

            mirrored.prepare(random.validState(width, true), random.qubits(width, 5));
            const qindex number = mirrored.snapshot(SNAPSHOT_DENSITY_MATRIX, SNAPSHOT_MEAN, firstQubits(5));
            forEachMethod(places, [&](const Options& options, bool isDensityMatrix) {
                if (!isDensityMatrix) {
                    REQUIRE_REFUSED(runCircuit, mirrored.circuit(), options);
                    REQUIRE(getCircuitFault().code == CIRCUIT_FAULT_METHOD);
                    REQUIRE(getCircuitFault().instruction == getCircuitBuilderNumInstructions(mirrored.builder()) - 2);
                    setCircuitMethod(options, CIRCUIT_METHOD_AUTO);
                }
                const OwnedRun run(mirrored.circuit(), options);
                requireClose(run.entry(number), rowsOf(mirrored.mean()), run.tolerance());
            });
        }
}

std::vector<double> randomReadout(int numBits, Random& random) {
    std::vector<double> probabilities;
    for (std::size_t truth = 0; truth < oracle::dimension(numBits); truth++)
        for (const oracle::Complex amplitude : random.unitVector(oracle::dimension(numBits)))
            probabilities.push_back(static_cast<double>(std::norm(amplitude)));
    return probabilities;
}

}  // namespace

TEST_CASE("Kraus channels of up to six qubits give the oracle's state", "[channels]") {
    checkKrausChannels(deployments(), 6);
}

TEST_CASE("Pauli and Pauli-Lindblad channels give the oracle's state", "[channels]") {
    checkPauliChannels(deployments());
}

TEST_CASE("prepared qubits lose their state and take the new one", "[channels]") { checkPreparations(deployments()); }

TEST_CASE("channels and preparations work on several ranks", "[.ranks]") {
    checkKrausChannels(distributedDeployments(), 4);
    checkPauliChannels(distributedDeployments());
    checkPreparations(distributedDeployments());
}

TEST_CASE("a wide mixture of unitaries gives the oracle's state", "[channels]") {
    Random random(4);
    std::vector<oracle::Matrix> operators{random.unitary(32), random.unitary(32)};
    for (std::size_t k = 0; k < 2; k++)
        for (oracle::Vector& row : operators[k]) row = oracle::scaled(std::sqrt(k == 0 ? 0.2L : 0.8L), row);
    MirroredCircuit mirrored(5, 0);
    mirrored.scramble(firstQubits(5), random);
    mirrored.kraus(operators, random.qubits(5, 5));
    requireFinalState(mirrored, plainDeployments());
}

TEST_CASE("every generator of a long Pauli-Lindblad channel acts", "[channels]") {
    Random random(5);
    std::vector<std::string> strings(70, "II");
    for (std::string& letters : strings)
        for (char& letter : letters) letter = "IXYZ"[random.integer(0, 3)];
    MirroredCircuit mirrored(2, 0);
    mirrored.scramble({0, 1}, random);
    mirrored.lindblad(strings, std::vector<double>(strings.size(), 0.003), {1, 0});
    const qindex number = mirrored.snapshot(SNAPSHOT_DENSITY_MATRIX, SNAPSHOT_MEAN, {0, 1});
    forEachMethod({Deployment()}, [&](const Options& options, bool isDensityMatrix) {
        setCircuitShots(options, 4'000'000);
        const OwnedRun run(mirrored.circuit(), options);
        requireClose(run.entry(number), rowsOf(mirrored.mean()), isDensityMatrix ? run.tolerance() : 1e-3L);
    });
}

TEST_CASE("a channel does not simulate the qubits that it cannot flip", "[channels]") {
    const CircuitBuilder builder = createCircuitBuilder(100);
    const oracle::Qubits qubits = firstQubits(100);
    const CircuitChannel relaxation = createKrausChannel(1, flattened(decay).data(), 2);
    for (const int qubit : qubits) addCircuitChannel(builder, relaxation, &qubit, 1);
    std::vector<qindex> bits(100);
    std::iota(bits.begin(), bits.end(), addCircuitBits(builder, "c", 100));
    // The dry run cannot follow every branch of a circuit that computes with a measurement.
    if (GENERATE(false, true)) {
        addCircuitMeasurement(builder, qubits.data(), bits.data(), 1);
        beginCircuitIf(builder, getCircuitExprOfBit(builder, 0));
        addCircuitChannel(builder, relaxation, &qubits[1], 1);
        endCircuitBlock(builder);
    }
    const double probability = 0.25;
    const CircuitChannel error = createPauliChannel(100, (std::string(99, 'Z') + "X").c_str(), &probability, 1);
    addCircuitChannel(builder, error, qubits.data(), 100);
    addCircuitMeasurement(builder, qubits.data(), bits.data(), 100);
    destroyCircuitChannel(relaxation);
    destroyCircuitChannel(error);
    const OwnedCircuit circuit(createCircuitFromBuilder(builder));
    destroyCircuitBuilder(builder);
    forEachMethod({Deployment()}, [&](const Options& options, bool /*isDensityMatrix*/) {
        const auto [counts, result] = run(circuit, options);
        REQUIRE(result.numSimulatedQubits == 1);
        requireDistribution(counts, {{std::string(100, '0'), 0.75}, {"1" + std::string(99, '0'), 0.25}});
    });
}

TEST_CASE("the automatic method counts a circuit's channels", "[channels]") {
    Random random(6);
    MirroredCircuit mirrored(3, 0);
    for (int layer = 0; layer < 10; layer++) {
        mirrored.scramble({0, 1, 2}, random);
        mirrored.paulis({"XX", "ZY"}, {0.1, 0.1}, {0, 2});
    }
    const Options options;
    REQUIRE(run(mirrored.circuit(), options).result.isDensityMatrix);
    mirrored.snapshot(SNAPSHOT_AMPLITUDES, SNAPSHOT_MEAN, {0, 1, 2});
    REQUIRE_FALSE(run(mirrored.circuit(), options).result.isDensityMatrix);
}

TEST_CASE("a channel after a measurement does not change its bit", "[channels]") {
    Random random(7);
    MirroredCircuit mirrored(3, 4);
    mirrored.scramble({0, 1, 2}, random);
    mirrored.measure(0, 0);
    mirrored.measure(1, 1);
    mirrored.paulis({"XZY"}, {0.4}, {0, 1, 2});
    mirrored.prepare(random.validState(1, false), {1});
    mirrored.kraus(decay, {0});
    mirrored.measure(0, 2);
    mirrored.measure(1, 3);
    forEachMethod(plainDeployments(), [&](const Options& options, bool /*isDensityMatrix*/) {
        requireDistribution(run(mirrored.circuit(), options).counts, mirrored.distribution());
    });
}

TEST_CASE("a register keeps its norm under a channel, and skips snapshots", "[channels]") {
    Random random(8);
    MirroredCircuit mirrored(2, 1);
    mirrored.scramble({0, 1}, random);
    for (int k = 0; k < 5; k++) mirrored.kraus(decay, {k % 2});
    const oracle::State expected = mirrored.mean();
    mirrored.measure(0, 0);
    mirrored.snapshot(SNAPSHOT_AMPLITUDES, SNAPSHOT_BY_SHOT, {0, 1});
    for (const bool isDensityMatrix : {false, true}) {
        const Owned<Qureg> qureg = quregHolding(oracle::classicalState(2, isDensityMatrix));
        applyCircuit(qureg, mirrored.circuit());
        requireClose(calcTotalProb(qureg), 1);
        if (isDensityMatrix) requireState(qureg, expected);
    }
    mirrored.prepare(random.validState(1, true), {0});
    const oracle::State before = random.validState(2, false);
    const Owned<Qureg> pure = quregHolding(before);
    REQUIRE_REFUSED(applyCircuit, pure, mirrored.circuit());
    requireState(pure, before);
}

TEST_CASE("readout errors on several bits keep terminal sampling", "[channels]") {
    Random random(9);
    MirroredCircuit mirrored(3, 5);
    mirrored.scramble({0, 1, 2}, random);
    for (int qubit = 0; qubit < 3; qubit++) mirrored.measure(qubit, qubit);
    mirrored.measure(1, 3);
    mirrored.readoutError(randomReadout(2, random), {2, 0});
    mirrored.readoutError(randomReadout(3, random), {1, 4, 2});
    mirrored.readoutError({0.9, 0.1, 0.3, 0.7}, {0});
    mirrored.measure(2, 4);
    forEachMethod(plainDeployments(), [&](const Options& options, bool /*isDensityMatrix*/) {
        for (const qindex numShots : {30LL, 20'000LL, 100'000'000LL}) {
            setCircuitShots(options, numShots);
            const auto [counts, result] = run(mirrored.circuit(), options);
            REQUIRE(result.numHistories == 1);
            requireDistribution(counts, mirrored.distribution());
        }
    });
}

TEST_CASE("a condition sees the bit that a readout error reports", "[channels]") {
    Random random(10);
    MirroredCircuit mirrored(3, 4);
    mirrored.scramble({0, 1}, random);
    mirrored.measure(0, 0);
    mirrored.measure(1, 1);
    mirrored.readoutError({0.8, 0.2, 0.1, 0.9}, {1});
    mirrored.readoutError(randomReadout(2, random), {1, 0});
    mirrored.gate(flip, {2}, 0);
    mirrored.measure(2, 2);
    mirrored.measure(0, 3);
    mirrored.readoutError(randomReadout(2, random), {3, 1});
    forEachMethod(plainDeployments(), [&](const Options& options, bool /*isDensityMatrix*/) {
        setCircuitShots(options, 1'000'000);
        requireDistribution(run(mirrored.circuit(), options).counts, mirrored.distribution());
    });
}

TEST_CASE("a readout error follows the noise model's own", "[channels]") {
    MirroredCircuit mirrored(1, 1);
    mirrored.measure(0, 0);
    mirrored.readoutError({1, 0, 0.5, 0.5}, {0});
    const Options options;
    setCircuitNoiseFromStr(options, R"({"noise": [{"type": "readout", "probability": 0.4}]})");
    const OwnedRun run(mirrored.circuit(), options);
    requireDistribution(run.histogram(), {{"0", 0.8}, {"1", 0.2}});
    REQUIRE(getNoiseRuleUses(run.counts, 0) == 1);
}

TEST_CASE("what is not a channel is refused", "[channels]") {
    const auto requireFault = [](CircuitFaultCode code) { REQUIRE(getCircuitFault().code == code); };
    const std::vector<qcomp> leaky = flattened(decay);
    const std::vector<qcomp> undefined(4, std::nan(""));
    REQUIRE_REFUSED(createKrausChannel, 1, leaky.data(), 1);
    requireFault(CIRCUIT_FAULT_NUMBER);
    REQUIRE_REFUSED(createKrausChannel, 1, undefined.data(), 1);
    REQUIRE_REFUSED(createKrausChannel, 1, nullptr, 1);
    REQUIRE_REFUSED(createKrausChannel, 1, leaky.data(), 0);
    REQUIRE_REFUSED(createKrausChannel, 0, leaky.data(), 2);
    REQUIRE_REFUSED(createKrausChannel, 40, leaky.data(), 2);
    requireFault(CIRCUIT_FAULT_LIMIT);

    const std::array numbers{0.6, 0.6, -0.1, std::nan("")};
    REQUIRE_REFUSED(createPauliChannel, 1, "XZ", numbers.data(), 2);
    requireFault(CIRCUIT_FAULT_NUMBER);
    REQUIRE_REFUSED(createPauliChannel, 2, "XQ", numbers.data(), 1);
    requireFault(CIRCUIT_FAULT_OPERAND);
    REQUIRE_REFUSED(createPauliChannel, 2, "X", numbers.data(), 1);
    REQUIRE_REFUSED(createPauliLindbladChannel, 1, "X", &numbers[2], 1);
    REQUIRE_REFUSED(createPauliLindbladChannel, 1, "X", &numbers[3], 1);

    const CircuitChannel channel = createPauliLindbladChannel(1, "XZ", numbers.data(), 2);
    destroyCircuitChannel(channel);
    REQUIRE_REFUSED(destroyCircuitChannel, channel);
}

}  // namespace quest::test
