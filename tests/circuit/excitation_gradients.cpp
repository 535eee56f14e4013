// Gradients through runs of wide rotations that do not commute, against differences of the oracle's energies.
#include <cmath>

#include "api/support/circuit_objects.hpp"
#include "builder_common.hpp"
#include "gradients.h"
#include "mirrored.hpp"
#include "support/launch_counter.hpp"
#include "support/random.hpp"

namespace quest::test {

namespace {

using Values = std::vector<oracle::Real>;

constexpr int numVariables = 6;

/// Excitations of qubits and of fermions, with other gates among them if it is mixed.
class Ansatz {
public:
    Ansatz(Random& random, int numQubits, int numBlocks, bool isMixed) : random_(random), numQubits_(numQubits) {
        for (int qubit = 0; qubit < numQubits; qubit++) addFixed({qubit});
        for (int block = 0; block < numBlocks; block++) {
            if (block % 2 == 0) addExcitation();
            if (block % 2 == 1) addRotations();
            if (isMixed) addOtherGate(block);
        }
    }

    [[nodiscard]] OwnedCircuit circuit() const { return builder_.circuit(); }

    /// By central differences of the fourth order.
    [[nodiscard]] oracle::Vector gradientOf(const oracle::PauliSum& observable, const Values& values) const {
        constexpr oracle::Real step = 1e-4L;
        oracle::Vector gradient(numVariables);
        for (int variable = 0; variable < numVariables; variable++)
            for (const auto& [shift, weight] : {std::pair{-2, 1.0L}, {-1, -8.0L}, {1, 8.0L}, {2, -1.0L}}) {
                Values shifted = values;
                shifted[variable] += shift * step;
                oracle::State state = oracle::classicalState(numQubits_);
                for (const Gate& gate : gates_) oracle::applyGate(state, gate(shifted));
                gradient[variable] +=
                    oracle::expectation(state, oracle::pauliSum(observable)).real() * weight / (12 * step);
            }
        return gradient;
    }

private:
    using Gate = std::function<oracle::Operator(const Values& values)>;

    int anyVariable() { return random_.integer(0, numVariables - 1); }

    void addFixed(const oracle::Qubits& qubits) {
        const oracle::Matrix matrix = random_.unitary(oracle::dimension(qubits.size()));
        addCircuitMatrix(builder_, qubits.data(), static_cast<int>(qubits.size()), flattened({matrix}).data(), nullptr,
                         nullptr);
        gates_.emplace_back([=](const Values& /*values*/) { return oracle::dense(matrix, qubits); });
    }

    void addExcitation() {
        const oracle::Qubits qubits = random_.qubits(4, numQubits_);
        const int variable = anyVariable();
        addCircuitExcitation(builder_, qubits.data(), 4, {0, first_ + variable}, nullptr);
        gates_.emplace_back([=](const Values& values) {
            oracle::Matrix matrix(16, oracle::Vector(16));
            for (int k = 0; k < 16; k++) matrix[k][k] = k == 0b0011 || k == 0b1100 ? std::cos(values[variable] / 2) : 1;
            matrix[0b0011][0b1100] = std::sin(values[variable] / 2);
            matrix[0b1100][0b0011] = -matrix[0b0011][0b1100];
            return oracle::dense(matrix, qubits);
        });
    }

    /// The angle is a multiple of a variable, or of the product of two.
    void addRotation(const oracle::Qubits& targets, const std::string& letters, int variable, int other = -1,
                     const oracle::Qubits& controls = {}) {
        const double factor = random_.integer(-4, 4) / 4.0;
        const oracle::Bits states = random_.bits(static_cast<int>(controls.size()));
        const CircuitModifiers modifiers{controls.data(), states.data(), static_cast<int>(controls.size()), {1, 0}};
        const CircuitExpr base = other < 0 ? first_ + variable : builder_.apply("*", first_ + variable, first_ + other);
        addCircuitPauliRotation(builder_, letters.c_str(), targets.data(), static_cast<int>(targets.size()),
                                {0, builder_.apply("*", builder_.real(factor), base)}, &modifiers);
        oracle::PauliString string(numQubits_);
        for (std::size_t k = 0; k < targets.size(); k++) string[targets[k]] = letters[k] - 'X' + 1;
        gates_.emplace_back([=](const Values& values) {
            const oracle::Real angle = factor * values[variable] * (other < 0 ? 1 : values[other]);
            return oracle::controlled(oracle::pauliExponential(string, -angle / 2), controls, states);
        });
    }

    /// They have one flip. The fourth has a variable of its own, and the last commutes with no other.
    void addRotations() {
        const oracle::Qubits qubits = random_.qubits(6, numQubits_);
        const int variable = anyVariable();
        for (const char* letters : {"XXXYZZ", "YXYYZZ", "XYXXZZ"}) addRotation(qubits, letters, variable);
        addRotation(qubits, "YYYXZZ", anyVariable());
        addRotation(qubits, "XXYYZZ", variable);
    }

    void addOtherGate(int block) {
        const oracle::Qubits qubits = random_.qubits(6, numQubits_);
        const auto some = [&](int first, int end) { return oracle::Qubits(&qubits[first], qubits.data() + end); };
        if (block % 10 == 1) addRotation(some(0, 3), "ZZZ", anyVariable());
        if (block % 10 == 2) addRotation(some(0, 1), "Y", anyVariable(), anyVariable());
        if (block % 10 == 3) addRotation(some(0, 2), "XZ", anyVariable(), -1, some(2, 4));
        if (block % 10 == 4) addFixed(some(0, 1));
        if (block % 10 == 5) addRotation(some(0, 1), "Z", anyVariable(), -1, some(1, 2));
        // Each of these ends a run.
        if (block == 7) addRotation(some(0, 1), "X", anyVariable(), -1, some(1, 5));
        if (block == 16) addFixed(some(0, 2));
        if (block != 23) return;
        builder_.gate("swap", some(0, 2));
        gates_.emplace_back(
            [pair = some(0, 2)](const Values& /*values*/) { return oracle::dense(oracle::matrices::swap(), pair); });
    }

    Random& random_;
    int numQubits_;
    Building builder_{numQubits_};
    CircuitExpr first_ = addCircuitParamArray(builder_, "w", numVariables);
    std::vector<Gate> gates_;
};

oracle::PauliSum randomObservable(Random& random, int numQubits) {
    oracle::PauliSum sum{{1, oracle::repeatedPauli(3, oracle::firstQubits(numQubits))}};
    for (int k = 0; k < 4; k++) sum.push_back({k + 1.0L, random.pauliString(random.qubits(2, numQubits))});
    return sum;
}

oracle::Vector gradientOf(Circuit circuit, CircuitOptions options, const oracle::PauliSum& sum, const Values& values) {
    setCircuitObservable(options, Owned(toPauliStrSum(sum)));
    const std::vector<double> given(values.begin(), values.end());
    std::vector<double> gradient(numVariables, NAN);
    double energy = 0;
    calcCircuitGradients(circuit, options, given.data(), 1, &energy, gradient.data());
    return {gradient.begin(), gradient.end()};
}

}  // namespace

TEST_CASE("gradients through excitations are the oracle's", "[gradients]") {
    Random random(21);
    const Values values{0.5, -1.25, 0, 2, 0.75, -0.375};
    for (const auto& [numQubits, numBlocks] : {std::pair{7, 32}, {9, 32}, {12, 7}}) {
        CAPTURE(numQubits);
        const Ansatz ansatz(random, numQubits, numBlocks, true);
        const oracle::PauliSum observable = randomObservable(random, numQubits);
        const oracle::Vector expected = ansatz.gradientOf(observable, values);
        for (const Deployment& deployment : deployments()) {
            if (deployment.isInParts() && numQubits > 7) continue;
            deployment.use([&] {
                requireClose(gradientOf(ansatz.circuit(), Options(deployment), observable, values), expected,
                             deployment.isSingle || QUEST_FLOAT_PRECISION == 1 ? 5e-4L : 1e-10L);
            });
        }
    }
}

TEST_CASE("excitations share the passes of a gradient", "[gradients]") {
    constexpr int numQubits = 13;
    constexpr int numBlocks = 80;
    Random random(22);
    const Ansatz ansatz(random, numQubits, numBlocks, false);
    LaunchCounter counter;
    gradientOf(ansatz.circuit(), Options(Deployment{}), randomObservable(random, numQubits), Values(numVariables, 0.5));
    REQUIRE(counter.byKernel["quest::pauliOverlaps"] <= 8);
    REQUIRE((counter.byKernel["quest::butterflyPass"] > 0 && counter.byKernel["quest::butterflyPass"] < numBlocks / 2));
}

}  // namespace quest::test
