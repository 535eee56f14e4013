// Every kind of result of runCircuitBatch(), against the oracle and against runs of single sets.
#include <cmath>
#include <thread>

#include "api/support/circuit_objects.hpp"
#include "batches.h"
#include "bindings.h"
#include "builder_common.hpp"
#include "mirrored.hpp"
#include "perftune.h"
#include "support/refusals.hpp"

namespace quest::test {

namespace {

using Numbers = std::vector<double>;
using Catch::Contains;

constexpr int numQubits = 5;
constexpr int numVariables = 3;
constexpr int numObservables = 3;
constexpr std::size_t numAmps = oracle::dimension(numQubits);

/// With few sets a batch runs them one by one, and with many it runs them together if it can.
constexpr std::array setCounts{qindex{1}, qindex{3}, qindex{11}};

enum class Noisiness : std::uint8_t { none, weak, strong };

/// A random circuit with variables, which the oracle can follow for any values.
class RandomCircuit {
public:
    RandomCircuit(Random& random, Noisiness noisiness) : random_(random) {
        for (int round = 0; round < 4; round++) {
            for (int qubit = 0; qubit < numQubits; qubit++) rotate({qubit}, {});
            addMatrix(random.qubits(1, numQubits));
            addMatrix(random.qubits(2, numQubits));
            if (noisiness != Noisiness::none) addWeakNoise();
            const oracle::Qubits order = random.qubits(numQubits, numQubits);
            rotate({order[0], order[1]}, {order[2]});
            rotate({order[4]}, {order.begin(), order.begin() + round + 1});
            shiftPhase(order[3]);
            if (noisiness == Noisiness::strong) addStrongNoise(round);
        }
    }

    [[nodiscard]] OwnedCircuit circuit() const { return builder_.circuit(); }

    [[nodiscard]] oracle::State after(oracle::State state, const std::vector<oracle::Real>& values) const {
        for (const Step& step : steps_) step(state, values);
        return state;
    }

private:
    using Step = std::function<void(oracle::State& state, const std::vector<oracle::Real>& values)>;

    void rotate(const oracle::Qubits& targets, const oracle::Qubits& controls) {
        const int variable = random_.integer(0, numVariables - 1);
        const oracle::Bits states = random_.bits(static_cast<int>(controls.size()));
        oracle::PauliString string(numQubits);
        std::string letters;
        for (const int target : targets) letters += "IXYZ"[string[target] = random_.integer(1, 3)];
        const CircuitModifiers modifiers{controls.data(), states.data(), static_cast<int>(controls.size()), {1, 0}};
        addCircuitPauliRotation(builder_, letters.c_str(), targets.data(), static_cast<int>(targets.size()),
                                {0, first_ + variable}, &modifiers);
        steps_.emplace_back([=](oracle::State& state, const std::vector<oracle::Real>& values) {
            oracle::applyGate(
                state, oracle::controlled(oracle::pauliExponential(string, -values[variable] / 2), controls, states));
        });
    }

    void shiftPhase(int qubit) {
        builder_.gate("p", {qubit}, {{0, builder_.apply("*", first_, first_ + 1)}});
        builder_.gate("gphase", {}, {{0, first_ + 2}});
        builder_.gate("h", {qubit});
        builder_.gate("cx", {qubit, (qubit + 1) % numQubits});
        steps_.emplace_back([=](oracle::State& state, const std::vector<oracle::Real>& values) {
            oracle::applyGate(state, oracle::dense(oracle::matrices::phase(values[0] * values[1]), {qubit}));
            oracle::applyGate(state, oracle::pauliExponential({}, values[2]));
            oracle::applyGate(state, oracle::dense(oracle::matrices::hadamard(), {qubit}));
            oracle::applyGate(
                state,
                oracle::controlled(oracle::dense(oracle::matrices::pauli(1), {(qubit + 1) % numQubits}), {qubit}));
        });
    }

    void addMatrix(const oracle::Qubits& qubits) {
        const oracle::Matrix matrix = random_.unitary(oracle::dimension(qubits.size()));
        addCircuitMatrix(builder_, qubits.data(), static_cast<int>(qubits.size()), flattened({matrix}).data(), nullptr,
                         nullptr);
        steps_.emplace_back([=](oracle::State& state, const auto& /*values*/) {
            oracle::applyGate(state, oracle::dense(matrix, qubits));
        });
    }

    void addChannel(CircuitChannel channel, const oracle::Qubits& qubits,
                    const std::vector<oracle::ChannelTerm>& terms) {
        addCircuitChannel(builder_, channel, qubits.data(), static_cast<int>(qubits.size()));
        destroyCircuitChannel(channel);
        steps_.emplace_back([=](oracle::State& state, const auto& /*values*/) { oracle::applyChannel(state, terms); });
    }

    void addKraus(const std::vector<oracle::Matrix>& operators, const oracle::Qubits& qubits) {
        std::vector<oracle::ChannelTerm> terms;
        terms.reserve(operators.size());
        for (const oracle::Matrix& matrix : operators) terms.push_back({1, oracle::dense(matrix, qubits)});
        addChannel(
            createKrausChannel(static_cast<int>(qubits.size()), flattened(operators).data(), std::ssize(operators)),
            qubits, terms);
    }

    void addDamping(oracle::Real probability, int qubit) {
        addKraus({{{1, 0}, {0, std::sqrt(1 - probability)}}, {{0, std::sqrt(probability)}, {0, 0}}}, {qubit});
    }

    /// X on all the qubits, or else Y on all.
    void addPaulis(const oracle::Qubits& qubits, double chanceOfX, double chanceOfY) {
        const std::string letters = std::string(qubits.size(), 'X') + std::string(qubits.size(), 'Y');
        addChannel(createPauliChannel(static_cast<int>(qubits.size()), letters.c_str(),
                                      std::array{chanceOfX, chanceOfY}.data(), 2),
                   qubits,
                   {{1 - oracle::Real{chanceOfX} - chanceOfY, oracle::pauliString({})},
                    {chanceOfX, oracle::pauliString(oracle::repeatedPauli(1, qubits))},
                    {chanceOfY, oracle::pauliString(oracle::repeatedPauli(2, qubits))}});
    }

    void addWeakNoise() {
        addDamping(0.1L, random_.integer(0, numQubits - 1));
        addPaulis(random_.qubits(2, numQubits), 0.02, 0.05);
        const oracle::Qubits qubits = random_.qubits(3, numQubits);
        const double rate = 0.03;
        const oracle::Real chance = -std::expm1(-2 * oracle::Real{rate}) / 2;
        addChannel(
            createPauliLindbladChannel(3, "YYY", &rate, 1), qubits,
            {{1 - chance, oracle::pauliString({})}, {chance, oracle::pauliString(oracle::repeatedPauli(2, qubits))}});
    }

    /// These have no inverse, or one that would magnify errors, or are too wide to be one operation.
    void addStrongNoise(int round) {
        const int qubit = random_.integer(0, numQubits - 1);
        addDamping(round == 0 ? 1 : 0.999L, qubit);
        if (round == 1) addKraus(random_.krausOperators(8, 2), random_.qubits(3, numQubits));
        if (round == 2) addPaulis(random_.qubits(3, numQubits), 0.1, 0.2);
        if (round != 2) return;
        addCircuitReset(builder_, &qubit, 1);
        steps_.emplace_back([=](oracle::State& state, const auto& /*values*/) {
            oracle::applyChannel(
                state, {{1, oracle::dense({{1, 0}, {0, 0}}, {qubit})}, {1, oracle::dense({{0, 1}, {0, 0}}, {qubit})}});
        });
    }

    Random& random_;
    Building builder_{numQubits};
    CircuitExpr first_ = addCircuitParamArray(builder_, "w", numVariables);
    std::vector<Step> steps_;
};

/// Sums of a few strings each, for the oracle and for the library.
struct RandomObservables {
    explicit RandomObservables(Random& random) {
        for (int number = 0; number < numObservables; number++) {
            oracle::PauliSum& sum = sums.emplace_back();
            std::string text;
            for (int term = 0; term < 4; term++) {
                sum.push_back(
                    {random.integer(1, 8) / 8.0L, random.pauliString(random.qubits(1 + (term % 3), numQubits))});
                sum.back().string.resize(numQubits);
                text += std::to_string(static_cast<double>(sum.back().coefficient.real())) + " ";
                for (int qubit = numQubits; qubit-- > 0;) text += "IXYZ"[sum.back().string[qubit]];
                text += '\n';
            }
            handles.push_back(createSparsePauliSumFromText(text.c_str()));
        }
    }
    RandomObservables(const RandomObservables&) = delete;
    RandomObservables& operator=(const RandomObservables&) = delete;
    ~RandomObservables() {
        for (const SparsePauliSum handle : handles) destroySparsePauliSum(handle);
    }

    [[nodiscard]] oracle::Vector of(const oracle::State& state) const {
        oracle::Vector values;
        for (const oracle::PauliSum& sum : sums)
            values.emplace_back(oracle::expectation(state, oracle::pauliSum(sum)).real());
        return values;
    }

    std::vector<oracle::PauliSum> sums;
    std::vector<SparsePauliSum> handles;
};

Numbers randomNumbers(Random& random, qindex count) {
    Numbers numbers(count);
    for (double& number : numbers) number = static_cast<double>(random.real(-2, 2));
    return numbers;
}

Numbers randomStates(Random& random, qindex count, std::size_t size = numAmps) {
    Numbers parts;
    for (qindex set = 0; set < count; set++)
        for (const oracle::Complex amp : random.unitVector(size))
            parts.insert(parts.end(), {static_cast<double>(amp.real()), static_cast<double>(amp.imag())});
    return parts;
}

oracle::Vector lastRow(const Numbers& numbers, std::size_t size) {
    return {numbers.end() - std::ptrdiff_t(size), numbers.end()};
}

oracle::Vector lastComplexRow(const Numbers& parts, std::size_t size) {
    oracle::Vector row;
    for (std::size_t k = parts.size() - (2 * size); k < parts.size(); k += 2) row.emplace_back(parts[k], parts[k + 1]);
    return row;
}

/// The longest batch's inputs, and the oracle's results for its last set. A shorter batch takes the last sets.
class Trial {
public:
    Trial(Random& random, Noisiness noisiness, bool hasInitialStates)
        : isMixed_(noisiness != Noisiness::none),
          model_(random, noisiness),
          observables_(random),
          values_(randomNumbers(random, setCounts.back() * numVariables)),
          weights_(randomNumbers(random, setCounts.back() * numObservables)),
          initialStates_(hasInitialStates ? randomStates(random, setCounts.back()) : Numbers()),
          state_(stateAt(0, 0)) {
        // Central differences of the fourth order.
        constexpr oracle::Real step = 1e-4L;
        for (int variable = 0; variable < numVariables; variable++)
            for (const auto& [shift, weight] : {std::pair{-2, 1.0L}, {-1, -8.0L}, {1, 8.0L}, {2, -1.0L}}) {
                const oracle::Vector energies = observables_.of(stateAt(variable, shift * step));
                for (int k = 0; k < numObservables; k++) {
                    const oracle::Complex slope = energies[k] * weight / (12 * step);
                    jacobian_[(k * numVariables) + variable] += slope;
                    gradient_[variable] += slope * lastRow(weights_, numObservables)[k];
                }
            }
    }

    void check(const Options& options, qindex numSets) const {
        CAPTURE(numSets);
        const qindex skipped = setCounts.back() - numSets;
        const oracle::Qubits qubits{3, 0, 4};
        Numbers energies(numSets * numObservables);
        Numbers probabilities(numSets * 8);
        Numbers states(numSets * 2 * numAmps);
        Numbers matrices(numSets * 2 * numAmps * numAmps);
        CircuitBatch batch{};
        batch.numSets = numSets;
        batch.values = &values_[skipped * numVariables];
        batch.initialStates = initialStates_.empty() ? nullptr : &initialStates_[skipped * 2 * numAmps];
        batch.observables = observables_.handles.data();
        batch.numObservables = numObservables;
        batch.expectations = energies.data();
        CircuitBatch forward = batch;
        forward.qubits = qubits.data();
        forward.numQubits = 3;
        forward.probabilities = probabilities.data();
        forward.states = isMixed_ ? nullptr : states.data();
        forward.densityMatrices = matrices.data();
        setCircuitMethod(options, isMixed_ ? CIRCUIT_METHOD_DENSITY : CIRCUIT_METHOD_AUTO);
        const bool isSingle =
            runCircuitBatch(circuit_, options, &forward).numRealBits == 32 || QUEST_FLOAT_PRECISION == 1;
        const oracle::Real tolerance = isSingle ? 2e-4L : 1e-12L;
        requireClose(lastRow(energies, numObservables), observables_.of(state_), tolerance);
        const std::vector<oracle::Real> chances = oracle::probabilities(state_, qubits);
        requireClose(lastRow(probabilities, 8), {chances.begin(), chances.end()}, tolerance);
        if (!isMixed_) requireClose(lastComplexRow(states, numAmps), state_.amps, tolerance);
        requireClose(lastComplexRow(matrices, numAmps * numAmps),
                     isMixed_ ? state_.amps : oracle::pureState(state_.amps, true).amps, tolerance);

        Numbers gradients(numSets * numVariables);
        Numbers jacobians(numSets * numObservables * numVariables);
        std::ranges::fill(energies, 0);
        batch.weights = &weights_[skipped * numObservables];
        batch.gradients = gradients.data();
        batch.jacobians = jacobians.data();
        setCircuitMethod(options, CIRCUIT_METHOD_AUTO);
        REQUIRE(runCircuitBatch(circuit_, options, &batch).isDensityMatrix == isMixed_);
        requireClose(lastRow(energies, numObservables), observables_.of(state_), tolerance);
        requireClose(lastRow(gradients, numVariables), gradient_, tolerance);
        requireClose(lastRow(jacobians, jacobian_.size()), jacobian_, tolerance);
    }

private:
    [[nodiscard]] oracle::State stateAt(int variable, oracle::Real shift) const {
        std::vector<oracle::Real> values(values_.end() - numVariables, values_.end());
        values[variable] += shift;
        const oracle::Vector start =
            initialStates_.empty() ? oracle::basisVector(numAmps, 0) : lastComplexRow(initialStates_, numAmps);
        return model_.after(oracle::pureState(start, isMixed_), values);
    }

    bool isMixed_;
    RandomCircuit model_;
    OwnedCircuit circuit_ = model_.circuit();
    RandomObservables observables_;
    Numbers values_;
    Numbers weights_;
    Numbers initialStates_;
    oracle::State state_;
    oracle::Vector gradient_ = oracle::Vector(numVariables);
    oracle::Vector jacobian_ = oracle::Vector(std::size_t{numObservables} * numVariables);
};

void checkAgainstOracle(const std::vector<Deployment>& places, const std::function<void(CircuitOptions)>& adjust = {}) {
    Random random(7);
    for (const Noisiness noisiness : {Noisiness::none, Noisiness::weak, Noisiness::strong})
        for (const bool hasInitialStates : {false, true}) {
            CAPTURE(static_cast<int>(noisiness), hasInitialStates);
            const Trial trial(random, noisiness, hasInitialStates);
            for (const Deployment& deployment : places)
                deployment.use([&] {
                    const Options options(deployment);
                    if (adjust) adjust(options);
                    // These sets run one by one, and a GPU takes a second to copy the tiny parts of each.
                    const bool isSlow = deployment.isInParts() && noisiness == Noisiness::strong;
                    for (const qindex numSets : setCounts)
                        if (numSets == 1 || !isSlow) trial.check(options, numSets);
                });
        }
}

constexpr const char* weakNoise = R"({"noise": [{"type": "damping", "probability": 0.05},
    {"type": "depolarising", "probability": 0.02, "width": 2}, {"type": "readout", "probability": 0.1}]})";
constexpr const char* readoutNoise = R"({"noise": [{"type": "readout", "zeroToOne": 0.1, "oneToZero": 0.2}]})";

std::string circuitWith(const std::string& ending) {
    return qasm3(
        "input float a; input float b; qubit[6] q; bit[3] c; bit[2] d; d[1] = measure q[2];\n"
        "gate g(t) x, y { ry(t) x; cx x, y; } for int k in [0:2] g(a + k * b) q[k], q[k + 1]; rz(b) q[4];\n" +
        ending);
}

/// Requires that each set has the counts and the record of shots that a run of it alone has.
void checkCountsOf(const OwnedCircuit& circuit, const char* noise, CircuitMethod method,
                   const std::vector<Deployment>& places, const std::function<void(CircuitOptions)>& adjust) {
    Random random(8);
    const Numbers values = randomNumbers(random, 2 * setCounts.back());
    const std::vector<unsigned long long> seeds{5, 1, 4, 1, 5, 9, 2, 6, 5, 3, 1ULL << 63};
    const bool isRecorded = method == CIRCUIT_METHOD_DENSITY;
    const auto prepare = [&](CircuitOptions options) {
        setCircuitShots(options, 40);
        setCircuitNoiseFromStr(options, noise);
        setCircuitMethod(options, method);
        setCircuitShotRecord(options, isRecorded);
    };
    const auto take = [&](ShotCounts counts) {
        const qindex* const record = isRecorded ? getShotRecord(counts) : nullptr;
        std::vector<qindex> shots(record, isRecorded ? record + 40 : record);
        return std::pair(takeHistogram(counts), std::move(shots));
    };
    const Options alone;
    prepare(alone);
    setCircuitDistribution(alone, 0);
    std::vector<std::pair<Histogram, std::vector<qindex>>> expected;
    for (std::size_t set = 0; set < seeds.size(); set++) {
        setCircuitValues(alone, &values[2 * set], 2);
        setCircuitSeed(alone, seeds[set]);
        expected.push_back(take(runCircuit(circuit, alone).counts));
    }
    for (const Deployment& deployment : places)
        for (const qindex numSets : {setCounts[1], setCounts[2]}) {
            const Options options(deployment);
            prepare(options);
            if (adjust) adjust(options);
            std::vector<ShotCounts> counts(numSets);
            CircuitBatch batch{};
            batch.numSets = numSets;
            batch.values = values.data();
            batch.seeds = seeds.data();
            batch.counts = counts.data();
            REQUIRE(runCircuitBatch(circuit, options, &batch).seed == seeds[numSets - 1]);
            for (qindex set = 0; set < numSets; set++) REQUIRE(take(counts[set]) == expected[set]);
        }
}

void checkCounts(const std::vector<Deployment>& places, const std::function<void(CircuitOptions)>& adjust = {}) {
    const std::string measured = "c[2] = measure q[0]; c[0] = measure q[3]; c[1] = measure q[4]; d[0] = measure q[0];";
    for (const std::string& text : {circuitWith(measured), circuitWith("c[1] = measure q[4];"),
                                    circuitWith("c[0] = measure q[1]; if (c[0]) h q[0]; reset q[3];" + measured),
                                    qasm3("input float a; input float b; qubit[4] q; rx(a) q[0]; crx(b) q[0], q[3];")})
        for (const char* noise : {static_cast<const char*>(nullptr), readoutNoise, weakNoise})
            for (const CircuitMethod method : bothSimulationMethods) {
                CAPTURE(text, noise == nullptr, method);
                checkCountsOf(OwnedCircuit(text), noise, method, places, adjust);
            }
}

void divideSets(CircuitOptions options) {
    setCircuitDistribution(options, 0);
    setCircuitCollective(options, true);
}

TEST_CASE("a batch has the oracle's expectations, derivatives, probabilities and states", "[batches]") {
    checkAgainstOracle(deployments());
}

TEST_CASE("a gradient through strong noise is right with room for few saved states, or none", "[batches]") {
    Random random(11);
    const Trial trial(random, Noisiness::strong, true);
    for (const Index room : {0, 1}) {
        const Options options;
        circuit::liveOptions().find(options.handle)->maxSavedStates = room;
        trial.check(options, 1);
    }
}

TEST_CASE("each set has the counts of its own run", "[batches]") { checkCounts(plainDeployments()); }

TEST_CASE("batches are right on a distributed state, and divided among replicas", "[.ranks][batch-ranks]") {
    checkAgainstOracle({distributedDeployments().front()});
    checkAgainstOracle({Deployment()}, divideSets);
    checkCounts({Deployment()}, divideSets);

    // Only the last rank meets this fault.
    const OwnedCircuit circuit(qasm3("input float a; qubit q; rx(sqrt(a)) q;"));
    const Options options;
    divideSets(options);
    setCircuitObservable(options, Owned(createInlinePauliStrSum("1 Z")));
    Numbers values(40, 1);
    values.back() = -1;
    REQUIRE_THAT(REQUIRE_REFUSED(calcCircuitEnergies, circuit, options, values.data(), 40, values.data()),
                 Contains("in set 39,"));
    values.back() = getQuESTEnv().rank;
    REQUIRE_THAT(REQUIRE_REFUSED(calcCircuitEnergies, circuit, options, values.data(), 40, values.data()),
                 Contains("different"));
    REQUIRE(values.front() == 1);
}

TEST_CASE("where shots divide, a batch's results are their means, on any number of threads", "[batches]") {
    const OwnedCircuit circuit(qasm3("input float a; qubit[2] q; ry(a) q[0]; bit c = measure q[0]; if (c) h q[1];"));
    const std::array sums{createSparsePauliSumFromText("1 Z0"), createSparsePauliSumFromText("1 X1")};
    const Numbers values{0.3, 1, 2, 2.5, 3};
    const Numbers one{0, 0, 1, 0, 0, 0, 0, 0};
    Numbers initialStates;
    for (std::size_t set = 0; set < values.size(); set++)
        initialStates.insert(initialStates.end(), one.begin(), one.end());
    Numbers first;
    for (const Deployment& deployment : plainDeployments()) {
        const Options options(deployment);
        Numbers energies(10);
        Numbers errors(10);
        Numbers probabilities(20);
        CircuitBatch batch{};
        batch.numSets = 5;
        batch.values = values.data();
        batch.initialStates = initialStates.data();
        batch.observables = sums.data();
        batch.numObservables = 2;
        batch.expectations = energies.data();
        batch.expectationErrors = errors.data();
        batch.probabilities = probabilities.data();
        REQUIRE(runCircuitBatch(circuit, options, &batch).numHistories == 2);
        for (std::size_t set = 0; set < values.size(); set++) {
            const double chance = std::pow(std::cos(values[set] / 2), 2);
            const double error = std::sqrt(chance * (1 - chance) / 20'000);
            REQUIRE(energies[(2 * set) + 1] == Approx(chance).margin(6 * error));
            REQUIRE(errors[(2 * set) + 1] == Approx(error).epsilon(0.3));
            REQUIRE(energies[2 * set] == Approx(1 - (2 * energies[(2 * set) + 1])).margin(1e-5));
            REQUIRE(probabilities[(4 * set) + 3] == Approx(energies[(2 * set) + 1] / 2).margin(1e-5));
        }
        if (first.empty()) first = energies;
        requireClose(lastRow(energies, 10), lastRow(first, 10), singleTolerance);
    }
    for (const SparsePauliSum sum : sums) destroySparsePauliSum(sum);
}

TEST_CASE("sets that are spread over threads fail and stop as they do on one", "[batches]") {
    const OwnedCircuit circuit(qasm3("input float a; qubit q; if (a < 5) rx(sqrt(a)) q;"));
    const ScopedSettings threads(SettingValues{{"QUEST_DEFAULT_NUM_CPU_THREADS", "4"}});
    const Options options;
    setCircuitGpuAccel(options, 0);
    setCircuitObservable(options, Owned(createInlinePauliStrSum("1 Z")));
    Numbers values(200, 1);
    Numbers energies(200, 7);
    std::fill(values.begin() + 150, values.end(), -1);
    REQUIRE_THAT(REQUIRE_REFUSED(calcCircuitEnergies, circuit, options, values.data(), 200, energies.data()),
                 Contains("in set 150,"));

    // The handlers must run on the caller's thread alone.
    static std::thread::id caller;
    static std::atomic<bool> wasOnOtherThread;
    caller = std::this_thread::get_id();
    const auto isPastHalf = [](CircuitStage /*stage*/, double fraction, void* /*context*/) {
        if (std::this_thread::get_id() != caller) wasOnOtherThread = true;
        return fraction < 0.5;
    };
    setQuESTInterruptHandler([] {
        if (std::this_thread::get_id() != caller) wasOnOtherThread = true;
        return false;
    });
    setCircuitProgressHandler(options, isPastHalf, nullptr);
    const bool wasCancelled = calcCircuitEnergies(circuit, options, values.data(), 150, energies.data()).wasCancelled;
    setQuESTInterruptHandler(nullptr);
    REQUIRE(wasCancelled);
    REQUIRE_FALSE(wasOnOtherThread);
    REQUIRE(energies == Numbers(200, 7));
}

TEST_CASE("a bad batch is refused, and nothing is written", "[batches]") {
    const OwnedCircuit circuit(qasm3("input float a; qubit[2] q; rx(a) q[0];"));
    const Options options;
    setCircuitObservable(options, Owned(createInlinePauliStrSum("1 Z")));
    Random random(9);
    const Numbers values = randomNumbers(random, 11);
    Numbers results(44, 7);
    Numbers weights(11, 1);
    weights[9] = HUGE_VAL;
    Numbers states = randomStates(random, 11, 4);
    states[8 * 6] += 2;
    const std::array qubits{1, 1, 2};
    const std::array sums{createSparsePauliSumFromText("1 Z0"), createSparsePauliSumFromText("1 Z2")};
    const auto refusalWith = [&](const std::function<void(CircuitBatch&)>& change) {
        CircuitBatch batch{};
        batch.numSets = 11;
        batch.values = values.data();
        batch.probabilities = results.data();
        batch.gradients = results.data();
        change(batch);
        return REQUIRE_REFUSED(runCircuitBatch, circuit, options, &batch);
    };
    REQUIRE_THAT(refusalWith([&](CircuitBatch& batch) { batch.weights = weights.data(); }),
                 Contains("is inf in set 9,"));
    REQUIRE_THAT(refusalWith([&](CircuitBatch& batch) { batch.initialStates = states.data(); }),
                 Contains("normalised") && Contains("in set 6,"));
    for (const auto& [first, cause] : {std::pair{0, "listed twice"}, {1, "no qubit 2"}})
        REQUIRE_THAT(refusalWith([&, start = first](CircuitBatch& batch) {
                         batch.qubits = &qubits.at(start);
                         batch.numQubits = 2;
                     }),
                     Contains(cause));
    REQUIRE_THAT(refusalWith([&](CircuitBatch& batch) {
                     batch.observables = sums.data();
                     batch.numObservables = 2;
                 }),
                 Contains("Observable 1 acts on qubit 2"));
    REQUIRE_THAT(refusalWith([](CircuitBatch& batch) { batch.numSets = -1; }), Contains("number of sets"));
    REQUIRE_REFUSED(runCircuitBatch, circuit, options, nullptr);
    REQUIRE_REFUSED(createQuESTGpuArray, -1);
    if (getQuESTGpuOrdinal() < 0)
        REQUIRE_THAT(refusalWith([](CircuitBatch& batch) { batch.isOnGpu = true; }), Contains("GPU"));
    REQUIRE(results == Numbers(44, 7));
    for (const SparsePauliSum sum : sums) destroySparsePauliSum(sum);
}

TEST_CASE("a batch reads and writes arrays on the GPU", "[batches][gpu]") {
    Random random(10);
    const RandomObservables observables(random);
    constexpr qindex numSets = 11;
    // A runner takes the first circuit's arrays where they are. The second's go through the host.
    for (const Noisiness noisiness : {Noisiness::none, Noisiness::strong})
        for (const bool mayWriteEarly : {false, true}) {
            const OwnedCircuit circuit = RandomCircuit(random, noisiness).circuit();
            const Options options;
            std::array arrays{randomNumbers(random, numSets * numVariables),
                              randomStates(random, numSets),
                              randomNumbers(random, numSets * numObservables),
                              Numbers(numSets * numObservables),
                              Numbers(numSets * numVariables),
                              Numbers(numSets * numAmps)};
            std::array<double*, 6> onGpu{};
            for (std::size_t k = 0; k < arrays.size(); k++) {
                onGpu.at(k) = createQuESTGpuArray(std::ssize(arrays.at(k)));
                copyQuESTGpuArray(onGpu.at(k), arrays.at(k).data(), std::ssize(arrays.at(k)));
            }
            for (const bool isOnGpu : {false, true}) {
                const auto address = [&](std::size_t k) { return isOnGpu ? onGpu.at(k) : arrays.at(k).data(); };
                CircuitBatch batch{};
                batch.numSets = numSets;
                batch.isOnGpu = isOnGpu;
                batch.mayWriteEarly = mayWriteEarly;
                batch.observables = observables.handles.data();
                batch.numObservables = numObservables;
                batch.values = address(0);
                batch.initialStates = address(1);
                batch.weights = address(2);
                batch.expectations = address(3);
                batch.gradients = address(4);
                batch.probabilities = address(5);
                runCircuitBatch(circuit, options, &batch);
            }
            for (std::size_t k = 0; k < arrays.size(); k++) {
                Numbers found(arrays.at(k).size());
                copyQuESTGpuArray(found.data(), onGpu.at(k), std::ssize(found));
                destroyQuESTGpuArray(onGpu.at(k));
                requireClose(lastRow(found, found.size()), lastRow(arrays.at(k), found.size()),
                             QUEST_FLOAT_PRECISION == 1 ? 2e-4L : 1e-12L);
            }
        }
}

}  // namespace

}  // namespace quest::test
