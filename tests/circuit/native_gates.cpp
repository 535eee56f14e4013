// Native gates of every kind and width against the oracle, and their gradients against its finite differences.
#include <cmath>

#include "builder.h"
#include "common.hpp"
#include "gradients.h"
#include "support/random.hpp"
#include "support/refusals.hpp"

namespace quest::test {

namespace {

using oracle::Qubits;
using Numbers = std::vector<double>;

struct Builder : CircuitBuilder {
    explicit Builder(int numQubits) : CircuitBuilder(createCircuitBuilder(numQubits)) {}
    Builder(const Builder&) = delete;
    Builder& operator=(const Builder&) = delete;
    ~Builder() { destroyCircuitBuilder(*this); }
};

enum class GateKind : std::uint8_t { matrix, diagonal, multiplexer, diagonalMultiplexer, rotation, excitation };

struct Shape {
    GateKind kind;
    int numTargets;
    int numSelectors = 0;
    int numControls = 0;
};

/// A unitary that is made from its spectrum, so that its powers need no eigensolver.
class KnownUnitary {
public:
    KnownUnitary(Random& random, int numQubits, bool isDiagonal) {
        const std::size_t size = oracle::dimension(numQubits);
        for (std::size_t k = 0; k < size; k++) phases_.push_back(random.real(-3, 3));
        if (!isDiagonal) basis_ = random.unitary(size);
    }

    [[nodiscard]] oracle::Vector eigenvalues(oracle::Real power) const {
        oracle::Vector values;
        for (const oracle::Real phase : phases_) values.push_back(std::polar(1.0L, phase * power));
        return values;
    }

    [[nodiscard]] oracle::Matrix matrix(oracle::Real power) const {
        const oracle::Vector values = eigenvalues(power);
        oracle::Matrix result(values.size(), oracle::Vector(values.size()));
        for (std::size_t row = 0; row < values.size(); row++) {
            if (basis_.empty()) result[row][row] = values[row];
            for (std::size_t column = 0; column < basis_.size(); column++)
                for (std::size_t k = 0; k < values.size(); k++)
                    result[row][column] += basis_[row][k] * values[k] * std::conj(basis_[column][k]);
        }
        return result;
    }

private:
    std::vector<oracle::Real> phases_;
    oracle::Matrix basis_;
};

/// A random gate of one shape, on random qubits.
class RandomGate {
public:
    RandomGate(Random& random, Shape shape, int numQubits)
        : kind_(shape.kind), states_(random.bits(shape.numControls)) {
        const Qubits qubits = random.qubits(shape.numTargets + shape.numSelectors + shape.numControls, numQubits);
        targets_.assign(qubits.begin(), qubits.begin() + shape.numTargets);
        selectors_.assign(qubits.begin() + shape.numTargets, qubits.end() - shape.numControls);
        controls_.assign(qubits.end() - shape.numControls, qubits.end());
        string_.resize(numQubits);
        for (const int target : targets_) string_[target] = random.integer(0, 7) == 0 ? 0 : random.integer(1, 3);
        const bool isDiagonal = kind_ == GateKind::diagonal || kind_ == GateKind::diagonalMultiplexer;
        for (std::size_t k = 0; !hasAngle() && k < oracle::dimension(selectors_.size()); k++)
            blocks_.emplace_back(random, shape.numTargets, isDiagonal);
    }

    [[nodiscard]] bool hasAngle() const { return kind_ == GateKind::rotation || kind_ == GateKind::excitation; }

    void addTo(CircuitBuilder builder, CircuitAngle angle, CircuitAngle power) const {
        const CircuitModifiers modifiers{controls_.data(), states_.data(), static_cast<int>(controls_.size()), power};
        const int count = static_cast<int>(targets_.size());
        std::string letters;
        for (const int target : targets_) letters += "IXYZ"[string_[target]];
        if (kind_ == GateKind::rotation)
            addCircuitPauliRotation(builder, letters.c_str(), targets_.data(), count, angle, &modifiers);
        else if (kind_ == GateKind::excitation)
            addCircuitExcitation(builder, targets_.data(), count, angle, &modifiers);
        else if (kind_ == GateKind::diagonal)
            addCircuitDiagonal(builder, targets_.data(), count, toQcomps(blocks_[0].eigenvalues(1)).data(), &modifiers);
        else if (kind_ == GateKind::matrix)
            addCircuitMatrix(builder, targets_.data(), count, elements().data(), &modifiers, nullptr);
        else
            addCircuitMultiplexer(builder, targets_.data(), count, selectors_.data(),
                                  static_cast<int>(selectors_.size()), elements().data(), &modifiers);
    }

    [[nodiscard]] oracle::Operator expected(oracle::Real angle, oracle::Real power) const {
        return oracle::controlled(uncontrolled(std::remainder(angle / 2, 2 * oracle::pi) * power, power), controls_,
                                  states_);
    }

private:
    [[nodiscard]] std::vector<qcomp> elements() const {
        oracle::Vector all;
        for (const KnownUnitary& block : blocks_)
            for (const oracle::Vector& row : block.matrix(1)) all.insert(all.end(), row.begin(), row.end());
        return toQcomps(all);
    }

    [[nodiscard]] oracle::Operator uncontrolled(oracle::Real halfAngle, oracle::Real power) const {
        if (kind_ == GateKind::rotation) return oracle::pauliExponential(string_, -halfAngle);
        if (kind_ == GateKind::diagonal) return oracle::diagonal(blocks_[0].eigenvalues(power), targets_);
        if (kind_ == GateKind::excitation) return oracle::dense(excitation(halfAngle), targets_);
        std::vector<oracle::Operator> branches;
        for (std::size_t value = 0; value < blocks_.size(); value++) {
            oracle::Bits bits;
            for (std::size_t k = 0; k < selectors_.size(); k++) bits.push_back(static_cast<int>((value >> k) & 1));
            branches.push_back(
                oracle::controlled(oracle::dense(blocks_[value].matrix(power), targets_), selectors_, bits));
        }
        return oracle::sequence(branches);
    }

    [[nodiscard]] oracle::Matrix excitation(oracle::Real halfAngle) const {
        const std::size_t size = oracle::dimension(targets_.size());
        const std::size_t a = size == 4 ? 0b10 : 0b1100;
        const std::size_t b = size == 4 ? 0b01 : 0b0011;
        oracle::Matrix matrix;
        for (std::size_t row = 0; row < size; row++) matrix.push_back(oracle::basisVector(size, row));
        matrix[a][a] = matrix[b][b] = std::cos(halfAngle);
        matrix[b][a] = std::sin(halfAngle);
        matrix[a][b] = -std::sin(halfAngle);
        return matrix;
    }

    GateKind kind_;
    oracle::Bits states_;
    Qubits targets_, selectors_, controls_;
    oracle::PauliString string_;
    std::vector<KnownUnitary> blocks_;
};

/// Applies one gate of each shape, under each power that it takes, to a random state.
void checkShapes(const std::vector<Deployment>& places, int numQubits, bool isDensityMatrix,
                 const std::vector<Shape>& shapes, const Numbers& powers) {
    Random random(numQubits);
    for (const Shape shape : shapes) {
        CAPTURE(shape.kind, shape.numTargets, shape.numSelectors, shape.numControls, isDensityMatrix);
        const oracle::State start = random.validState(numQubits, isDensityMatrix);
        oracle::State expected = start;
        const Builder builder(numQubits);
        for (const double power : powers) {
            const RandomGate gate(random, shape, numQubits);
            const bool takesFractions = shape.numTargets <= 4 || gate.hasAngle() || shape.kind == GateKind::diagonal;
            if (power != std::trunc(power) && !takesFractions) continue;
            const auto angle = static_cast<double>(random.real(-12, 12));
            gate.addTo(builder, {angle, 0}, {power, 0});
            oracle::applyGate(expected, gate.expected(angle, power));
        }
        const OwnedCircuit circuit(createCircuitFromBuilder(builder));
        for (const Deployment& deployment : places)
            deployment.use([&] {
                const Owned<Qureg> qureg(deployment.create(numQubits, isDensityMatrix));
                loadOutOfOrder(qureg, start, 0, numQubits - 1);
                applyCircuit(qureg, circuit);
                requireClose(amplitudesOf(qureg), expected.amps, std::max(toleranceFor(qureg), 1e-12L) * 4);
            });
    }
}

void checkAllShapes(const std::vector<Deployment>& places) {
    using enum GateKind;
    const std::vector<Shape> shapes{{matrix, 1, 0, 2},
                                    {matrix, 4, 0, 1},
                                    {matrix, 5},
                                    {matrix, 5, 0, 1},
                                    {matrix, 6},
                                    {diagonal, 3, 0, 1},
                                    {diagonal, 5, 0, 1},
                                    {diagonal, 6},
                                    {multiplexer, 1, 2, 1},
                                    {multiplexer, 2, 0},
                                    {multiplexer, 2, 3, 1},
                                    {multiplexer, 4, 2},
                                    {multiplexer, 5, 1},
                                    {multiplexer, 5, 0},
                                    {diagonalMultiplexer, 2, 3, 1},
                                    {rotation, 0, 0, 2},
                                    {rotation, 1, 0, 1},
                                    {rotation, 3, 0, 2},
                                    {rotation, 5, 0, 1},
                                    {rotation, 6},
                                    {excitation, 2, 0, 1},
                                    {excitation, 4},
                                    {excitation, 4, 0, 2}};
    checkShapes(places, 6, false, shapes, {1, -1, 0, 2, -3, 0.5, -1.25});
    checkShapes(places, 6, true, shapes, {1, -2});

    // These have too many selectors to be queued, and powers that are multiplied out.
    checkShapes(places, 10, false, {{multiplexer, 1, 9}, {multiplexer, 2, 7, 1}}, {1, -1, 0.5});
    checkShapes(places, 13, false, {{matrix, 5, 0, 1}}, {3, -2});
}

/// Random gates whose angles and powers are variables, after a prepared state.
class RandomAnsatz {
public:
    /// Any qubits past the first six are touched only at the end, so that the earlier gates form a light cone.
    RandomAnsatz(int seed, const Qubits& prepared, int numQubits = numEarlyQubits)
        : random_(seed), numQubits_(numQubits), prepared_(prepared) {
        using enum GateKind;
        const std::vector<Shape> shapes{
            {rotation, 6}, {matrix, 5, 0, 1},     {rotation, 5, 0, 1},   {excitation, 2},     {rotation, 2, 0, 4},
            {diagonal, 5}, {excitation, 4, 0, 2}, {excitation, 2, 0, 4}, {multiplexer, 1, 4}, {rotation, 0, 0, 1},
            {rotation, 4}, {excitation, 4},       {diagonal, 2, 0, 1},   {multiplexer, 1, 1}, {rotation, 3}};
        for (int k = 0; k < numEarlyQubits; k++) addStep({matrix, 2});
        for (const int k : random_.qubits(static_cast<int>(shapes.size()), static_cast<int>(shapes.size())))
            addStep(shapes[k]);
        if (numQubits > numEarlyQubits) addStep({rotation, numQubits}, numQubits);
        for (int k = 0; k < 8; k++)
            observable_.push_back(
                {random_.integer(1, 8) / 8.0L, random_.pauliString(random_.qubits(1 + (k % numQubits_), numQubits_))});
    }

    void check(const std::vector<Deployment>& places) const {
        const Builder builder(numQubits_);
        const CircuitExpr first = addCircuitParamArray(builder, "w", std::ssize(values_));
        if (!prepared_.empty())
            addCircuitStateVector(builder, prepared_.data(), static_cast<int>(prepared_.size()),
                                  toQcomps(amps_).data());
        for (const Step& step : steps_)
            step.gate.addTo(builder, {0, first + step.angle},
                            {values_[step.power], step.isPowerVariable ? first + step.power : 0});
        const OwnedCircuit circuit(createCircuitFromBuilder(builder));
        const oracle::Vector expected = differences();
        for (const Deployment& deployment : places) deployment.use([&] { checkOn(deployment, circuit, expected); });
    }

private:
    static constexpr int numEarlyQubits = 6;

    struct Step {
        RandomGate gate;
        int angle;  ///< This and the power are positions among the values.
        int power;
        bool isPowerVariable;
    };

    void addStep(Shape shape, int numQubits = numEarlyQubits) {
        const bool isNarrow = shape.kind == GateKind::rotation || shape.numTargets + shape.numSelectors <= 4;
        const int choice = random_.integer(0, isNarrow ? 4 : 2);
        const int position = static_cast<int>(values_.size());
        steps_.push_back({RandomGate(random_, shape, numQubits), position, position + 1, choice == 4});
        values_.push_back(static_cast<double>(random_.real(-6, 6)) + (choice == 3 ? 4 * std::numbers::pi : 0));
        values_.push_back(Numbers{1, -1, 2, 0.5, -0.7}[choice]);
    }

    [[nodiscard]] oracle::Real energyWith(int variable, oracle::Real shift) const {
        oracle::Vector psi(oracle::dimension(numQubits_));
        for (std::size_t k = 0; k < amps_.size(); k++) psi[oracle::scatterBits(k, prepared_)] = amps_[k];
        const auto at = [&](int k, bool isVariable) { return values_[k] + (isVariable && k == variable ? shift : 0); };
        for (const Step& step : steps_)
            psi = step.gate.expected(at(step.angle, true), at(step.power, step.isPowerVariable))(psi);
        return oracle::expectation(oracle::pureState(psi), oracle::pauliSum(observable_)).real();
    }

    /// The energy comes last.
    [[nodiscard]] oracle::Vector differences() const {
        constexpr oracle::Real step = 1e-6L;
        oracle::Vector slopes;
        for (int k = 0; k < std::ssize(values_); k++)
            slopes.emplace_back((energyWith(k, step) - energyWith(k, -step)) / (2 * step));
        slopes.emplace_back(energyWith(0, 0));
        return slopes;
    }

    void checkOn(const Deployment& deployment, Circuit circuit, const oracle::Vector& expected) const {
        const oracle::Real allowed = deployment.isSingle || QUEST_FLOAT_PRECISION == 1 ? 2e-4L : 1e-8L;
        const Options options(deployment);
        setCircuitDistribution(options, deployment.isDistributed ? 1 : 0);
        setCircuitObservable(options, Owned(toPauliStrSum(observable_)));
        Numbers results(values_.size() + 1, NAN);
        calcCircuitGradients(circuit, options, values_.data(), 1, &results.back(), results.data());
        requireClose(oracle::Vector(results.begin(), results.end()), expected, allowed);
        double energy = NAN;
        calcCircuitEnergies(circuit, options, values_.data(), 1, &energy);
        requireClose(energy, expected.back(), allowed);
    }

    Random random_;
    int numQubits_;
    Qubits prepared_;
    oracle::Vector amps_ =
        prepared_.empty() ? oracle::Vector{1} : random_.unitVector(oracle::dimension(prepared_.size()));
    std::vector<Step> steps_;
    Numbers values_;
    oracle::PauliSum observable_;
};

void checkGradients(const std::vector<Deployment>& places) {
    for (int seed = 0; seed < 4; seed++) {
        CAPTURE(seed);
        RandomAnsatz(seed, seed % 3 == 0 ? Qubits{4, 0, 5} : Qubits{}).check(places);
    }
}

}  // namespace

TEST_CASE("native gates act as the oracle's under controls and powers", "[native]") { checkAllShapes(deployments()); }

TEST_CASE("native gates act as the oracle's on several ranks", "[.ranks][native-ranks]") {
    checkAllShapes(distributedDeployments());
    checkShapes(distributedDeployments(), 8, true, {{GateKind::multiplexer, 1, 7}}, {1});
}

TEST_CASE("a multiplexer with many selectors acts on both sides of a density matrix", "[native]") {
    checkShapes(plainDeployments(), 8, true, {{GateKind::multiplexer, 1, 7}}, {1});
}

TEST_CASE("gradients through native gates match the oracle's differences", "[native]") {
    checkGradients(deployments());
}

TEST_CASE("gradients through native gates match on several ranks", "[.ranks][native-ranks]") {
    checkGradients(distributedDeployments());
}

TEST_CASE("native gates are undone in the smaller registers of a light cone", "[native]") {
    RandomAnsatz(7, {}, 9).check(deployments());
}

TEST_CASE("a run with wide gates can be planned for any number of ranks", "[native]") {
    Random random(1);
    const Builder builder(9);
    for (const Shape shape : {Shape{GateKind::matrix, 6}, {GateKind::diagonal, 9}, {GateKind::multiplexer, 1, 8}})
        RandomGate(random, shape, 9).addTo(builder, {}, {1, 0});
    const OwnedCircuit circuit(createCircuitFromBuilder(builder));
    const Options options;
    for (const int numNodes : {1, 4, 64}) {
        const CircuitResult result = planCircuit(circuit, options, numNodes);
        requireEqual({result.numNodes, result.numGates}, {numNodes, 3});
    }
}

TEST_CASE("a huge whole power of a wide matrix keeps the state normalised", "[native]") {
    Random random(1);
    const Builder builder(5);
    RandomGate(random, {GateKind::matrix, 5}, 5).addTo(builder, {}, {1e30, 0});
    const Owned<Qureg> qureg = quregHolding(random.validState(5, false));
    applyCircuit(qureg, OwnedCircuit(createCircuitFromBuilder(builder)));
    requireClose(calcTotalProb(qureg), 1, 100 * nativeTolerance);
}

TEST_CASE("the principal power of a rotation by a full turn is a phase", "[native]") {
    const Qubits qubits = oracle::firstQubits(5);
    const CircuitModifiers root{nullptr, nullptr, 0, {0.5, 0}};
    const Builder builder(5);
    addCircuitPauliRotation(builder, "XYZXY", qubits.data(), 5, {2 * std::numbers::pi, 0}, &root);
    const oracle::State start = Random(1).validState(5, false);
    const Owned<Qureg> qureg = quregHolding(start);
    applyCircuit(qureg, OwnedCircuit(createCircuitFromBuilder(builder)));
    requireClose(amplitudesOf(qureg), oracle::scaled(oracle::i, start.amps), std::max(nativeTolerance, 1e-12L));
}

TEST_CASE("a power of a wide gate that cannot be had exactly is refused at its instruction", "[native]") {
    Random random(1);
    const Options options;
    setCircuitObservable(options, Owned(createInlinePauliStrSum("1 Z")));
    const double value = 0.5;
    double result = 0;
    for (const GateKind kind : {GateKind::matrix, GateKind::diagonal}) {
        const Builder builder(5);
        RandomGate(random, {GateKind::matrix, 1}, 5).addTo(builder, {}, {1, 0});
        const qindex number = getCircuitBuilderNumInstructions(builder);
        RandomGate(random, {kind, 5}, 5).addTo(builder, {}, {0, addCircuitParam(builder, "p")});
        const OwnedCircuit circuit(createCircuitFromBuilder(builder));
        REQUIRE_THAT(REQUIRE_REFUSED(calcCircuitGradients, circuit, options, &value, 1, nullptr, &result),
                     Catch::Contains("differentiated power"));
        REQUIRE(getCircuitFault().instruction == number);
        if (kind == GateKind::diagonal) continue;
        REQUIRE_THAT(REQUIRE_REFUSED(calcCircuitEnergies, circuit, options, &value, 1, &result),
                     Catch::Contains("fractional power"));
        REQUIRE(getCircuitFault().instruction == number);
    }
}

TEST_CASE("a gradient passes through a channel on a density matrix, but not by trajectories", "[native]") {
    const int qubit = 0;
    const double flip = 0.25;
    const Builder builder(1);
    addCircuitPauliRotation(builder, "Y", &qubit, 1, {0, addCircuitParam(builder, "a")}, nullptr);
    const CircuitChannel channel = createPauliChannel(1, "X", &flip, 1);
    addCircuitChannel(builder, channel, &qubit, 1);
    destroyCircuitChannel(channel);
    const OwnedCircuit circuit(createCircuitFromBuilder(builder));
    const Options options;
    setCircuitMethod(options, CIRCUIT_METHOD_DENSITY);
    setCircuitObservable(options, Owned(createInlinePauliStrSum("1 Z")));
    const double angle = 0.7;
    double result = 0;
    calcCircuitEnergies(circuit, options, &angle, 1, &result);
    requireClose(result, std::cos(angle) / 2, std::max(nativeTolerance, 1e-12L));
    calcCircuitGradients(circuit, options, &angle, 1, nullptr, &result);
    requireClose(result, -std::sin(angle) / 2, std::max(nativeTolerance, 1e-12L));
    setCircuitMethod(options, CIRCUIT_METHOD_TRAJECTORIES);
    REQUIRE_REFUSED(calcCircuitGradients, circuit, options, &angle, 1, nullptr, &result);
    REQUIRE(getCircuitFault().code == CIRCUIT_FAULT_METHOD);
}

}  // namespace quest::test
