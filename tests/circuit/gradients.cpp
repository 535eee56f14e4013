// Gradients against the oracle's parameter shifts, and against differences of energies.
#include "gradients.h"

#include <cmath>

#include "api/support/circuit_objects.hpp"
#include "circuit/classical/tape.hpp"
#include "circuit/dry_run.hpp"
#include "common.hpp"
#include "simulate/gradients/cuts.hpp"
#include "support/random.hpp"
#include "support/refusals.hpp"

namespace quest::test {

namespace {

using Numbers = std::vector<double>;
using std::to_string;

constexpr oracle::Real tolerance = QUEST_FLOAT_PRECISION == 1 ? 2e-4L : 1e-10L;

/// The energy comes last.
oracle::Vector gradientAt(Circuit circuit, CircuitOptions options, const Numbers& values) {
    REQUIRE(getCircuitNumVariables(circuit) == std::ssize(values));
    Numbers results(values.size() + 1, NAN);
    calcCircuitGradients(circuit, options, values.data(), 1, &results.back(), results.data());
    return {results.begin(), results.end()};
}

Numbers randomValues(Random& random, qindex count) {
    Numbers values(count);
    for (double& value : values) value = static_cast<double>(random.real(0.2L, 0.9L));
    return values;
}

oracle::PauliSum randomObservable(Random& random, int numQubits) {
    oracle::PauliSum sum{{0.25L, {}}};
    for (int k = 0; k < 12; k++)
        sum.push_back({random.integer(-8, 8) / 8.0L,
                       random.pauliString(random.qubits(random.integer(1, k < 9 ? 2 : numQubits), numQubits))});
    return sum;
}

void observe(CircuitOptions options, const oracle::PauliSum& sum) {
    setCircuitObservable(options, Owned(toPauliStrSum(sum)));
}

/// Pauli rotations by multiples of shared variables, with any controls, among fixed gates.
class RandomCircuit {
public:
    RandomCircuit(int numQubits, int numGates, int seed)
        : random_(seed), numQubits_(numQubits), values_(randomValues(random_, numGates / 3)) {
        text_ = "input array[float, " + to_string(values_.size()) + "] w; qubit[" + to_string(numQubits) + "] q;\n";
        for (int qubit = 0; qubit < numQubits; qubit++) addFixed("h", oracle::matrices::hadamard(), {qubit});
        for (int k = 0; k < numGates; k++) addGate();
        expected_.resize(values_.size());
        for (std::size_t k = 0; k < gates_.size(); k++)
            if (gates_[k].factor != 0) expected_[gates_[k].variable] += gates_[k].factor * slopeOf(k);
        expected_.emplace_back(energyWith(0, 0));
    }

    void check(const Deployment& deployment) const {
        INFO(text_);
        const Options options(deployment);
        setCircuitDistribution(options, deployment.isDistributed ? 1 : 0);
        observe(options, observable_);
        const OwnedCircuit circuit(qasm3(text_));
        const oracle::Real allowed = deployment.isSingle ? 2e-4L : tolerance;
        requireClose(gradientAt(circuit, options, values_), expected_, allowed);
        double energy = NAN;
        const CircuitResult result = calcCircuitEnergies(circuit, options, values_.data(), 1, &energy);
        requireClose(energy, expected_.back(), allowed);
        REQUIRE(result.isGpuAccelerated == deployment.isGpu);
        if (deployment.isDistributed && 1 << numQubits_ >= getQuESTEnv().numNodes)
            REQUIRE(result.numNodes == getQuESTEnv().numNodes);
    }

private:
    struct Gate {
        std::function<oracle::Operator(oracle::Real shift)> make;
        int variable = 0;
        oracle::Real factor = 0;
    };

    void addGate() {
        const oracle::Qubits pair = random_.qubits(2, numQubits_);
        const int kind = random_.integer(0, 9);
        if (kind == 0) return addFixed("h", oracle::matrices::hadamard(), {pair[0]});
        if (kind == 1) return addFixed("t", oracle::matrices::phase(oracle::pi / 4), {pair[0]});
        if (kind == 2) return addFixed("swap", oracle::matrices::swap(), pair);
        if (kind <= 4) return addFixed("cx", {{1, 0, 0, 0}, {0, 0, 0, 1}, {0, 0, 1, 0}, {0, 1, 0, 0}}, pair);
        const int numTargets = kind == 5 ? 2 : 1;
        addRotation(numTargets, kind == 6 ? random_.integer(1, std::min(numQubits_ - 1, 5)) : 0);
    }

    void write(const std::string& name, const oracle::Qubits& qubits) {
        text_ += name;
        for (const int qubit : qubits) text_.append(" q[").append(to_string(qubit)).append("],");
        text_.back() = ';';
        text_ += '\n';
    }

    void addFixed(const char* name, const oracle::Matrix& matrix, const oracle::Qubits& qubits) {
        write(name, qubits);
        gates_.push_back({[=](oracle::Real /*shift*/) { return oracle::dense(matrix, qubits); }});
    }

    void addRotation(int numTargets, int numControls) {
        const oracle::Qubits qubits = random_.qubits(numControls + numTargets, numQubits_);
        const oracle::Qubits controls(qubits.begin(), qubits.end() - numTargets);
        const oracle::Bits states = random_.bits(numControls);
        const int code = random_.integer(1, 3);
        const int variable = random_.integer(0, static_cast<int>(values_.size()) - 1);
        const int factor = random_.integer(-3, 3);
        std::string name;
        for (const int state : states) name += state == 1 ? "ctrl @ " : "negctrl @ ";
        name.append("r").append(numTargets, "ixyz"[code]);
        write(name + "(1 + " + to_string(factor) + " * w[" + to_string(variable) + "])", qubits);
        const oracle::PauliString string = oracle::repeatedPauli(code, {qubits.end() - numTargets, qubits.end()});
        const oracle::Real angle = 1 + (factor * oracle::Real{values_[variable]});
        const auto make = [=](oracle::Real shift) {
            return oracle::controlled(oracle::pauliExponential(string, -(angle + shift) / 2), controls, states);
        };
        gates_.push_back({make, variable, static_cast<oracle::Real>(factor)});
    }

    [[nodiscard]] oracle::Real energyWith(std::size_t gate, oracle::Real shift) const {
        oracle::State state = oracle::classicalState(numQubits_);
        for (std::size_t k = 0; k < gates_.size(); k++) oracle::applyGate(state, gates_[k].make(k == gate ? shift : 0));
        return oracle::expectation(state, oracle::pauliSum(observable_)).real();
    }

    /// The four-term rule, which holds for controlled rotations too.
    [[nodiscard]] oracle::Real slopeOf(std::size_t gate) const {
        const auto difference = [&](oracle::Real shift) { return energyWith(gate, shift) - energyWith(gate, -shift); };
        const oracle::Real root = std::sqrt(2.0L);
        return ((root + 1) * difference(oracle::pi / 2) - (root - 1) * difference(3 * oracle::pi / 2)) / (4 * root);
    }

    Random random_;
    int numQubits_;
    Numbers values_;
    oracle::PauliSum observable_ = randomObservable(random_, numQubits_);
    std::string text_;
    std::vector<Gate> gates_;
    oracle::Vector expected_;
};

void checkRandomCircuits(const std::vector<Deployment>& places) {
    int seed = 0;
    for (const int numQubits : {2, 3, 4, 5, 6, 6, 9}) {
        const RandomCircuit circuit(numQubits, 42, seed++);
        for (const Deployment& deployment : places) deployment.use([&] { circuit.check(deployment); });
    }
}

/// Compares with a central difference of order eight. `body` acts on six entangled qubits q.
void requireDifferences(const std::string& preamble, const std::string& body) {
    INFO(body);
    const std::string mix =
        "for int k in [0:5] { U(k + 1, 0.3 * k, 0.7) q[k]; ctrl @ U(2, 1, 0) q[k], q[(k + 1) % 6]; }\n";
    const OwnedCircuit circuit(preamble + " qubit[6] q;\n" + mix + body + "\n" + mix);
    Random random(1);
    const Options options;
    setCircuitPrecision(options, 64);
    observe(options, randomObservable(random, 6));
    const Numbers values = randomValues(random, getCircuitNumVariables(circuit));

    constexpr double step = 1.0 / 512;
    const Numbers weights{1. / 280, -4. / 105, 1. / 5, -4. / 5, 0, 4. / 5, -1. / 5, 4. / 105, -1. / 280};
    Numbers expected(values.size() + 1);
    for (std::size_t variable = 0; variable < values.size(); variable++) {
        Numbers sets;
        for (int k = -4; k <= 4; k++) {
            sets.insert(sets.end(), values.begin(), values.end());
            sets[sets.size() - values.size() + variable] += k * step;
        }
        Numbers energies(weights.size());
        calcCircuitEnergies(circuit, options, sets.data(), std::ssize(energies), energies.data());
        for (std::size_t k = 0; k < weights.size(); k++) expected[variable] += weights[k] * energies[k] / step;
        expected.back() = energies[4];
    }
    requireClose(gradientAt(circuit, options, values), {expected.begin(), expected.end()}, 1e-10L);
}

std::string ansatz(int numQubits, int numLayers) {
    return qasm3("const int n = " + to_string(numQubits) + "; const int layers = " + to_string(numLayers) + R"(;
        input array[float, layers, n, 2] w; qubit[n] q;
        for int layer in [0:layers - 1] {
            for int k in [0:n - 1] { ry(w[layer, k, 0]) q[k]; rz(w[layer, k, 1]) q[k]; }
            for int k in [0:n - 2] cx q[k], q[k + 1];
        })");
}

/// Against the two-term rule, on a register of several whole tiles.
void checkAnsatz(const std::vector<Deployment>& places) {
    constexpr int numQubits = 13;
    const OwnedCircuit circuit(ansatz(numQubits, 3));
    Random random(3);
    const oracle::PauliSum observable = randomObservable(random, numQubits);
    const Numbers values = randomValues(random, getCircuitNumVariables(circuit));
    Numbers sets;
    for (std::size_t k = 0; k <= 2 * values.size(); k++) {
        sets.insert(sets.end(), values.begin(), values.end());
        if (k < 2 * values.size()) sets[(k * values.size()) + (k / 2)] += k % 2 == 0 ? M_PI_2 : -M_PI_2;
    }
    const Options plain(Deployment{});
    observe(plain, observable);
    Numbers energies((2 * values.size()) + 1);
    calcCircuitEnergies(circuit, plain, sets.data(), std::ssize(energies), energies.data());
    oracle::Vector expected;
    for (std::size_t k = 0; k < values.size(); k++) expected.emplace_back((energies[2 * k] - energies[2 * k + 1]) / 2);
    expected.emplace_back(energies.back());
    for (const Deployment& deployment : places)
        deployment.use([&] {
            const Options options(deployment);
            setCircuitDistribution(options, deployment.isDistributed ? 1 : 0);
            observe(options, observable);
            requireClose(gradientAt(circuit, options, values), expected, deployment.isSingle ? 2e-4L : tolerance);
        });
}

struct Measuring : Options {
    explicit Measuring(const char* sum = "1 Z") { setCircuitObservable(*this, Owned(createInlinePauliStrSum(sum))); }
};

std::string refusalOfGradient(const std::string& body, const Options& options = Measuring()) {
    const OwnedCircuit circuit(qasm3("input float t; qubit[5] q; bit c;\n" + body));
    const double value = 1;
    double slope = 7;
    std::string message = REQUIRE_REFUSED(calcCircuitGradients, circuit, options, &value, 1, &slope, &slope);
    REQUIRE(slope == 7);
    return message;
}

}  // namespace

TEST_CASE("gradients of random circuits match parameter shifts", "[gradients]") {
    checkRandomCircuits(deployments());
    checkAnsatz(deployments());
}

TEST_CASE("gradients on several ranks match parameter shifts", "[.ranks]") {
    checkRandomCircuits(distributedDeployments());
    checkAnsatz(distributedDeployments());
}

TEST_CASE("every parameter of every built-in gate can be differentiated, under any modifiers", "[gradients]") {
    for (const quest::BuiltinGate& gate : quest::builtinGates()) {
        if (gate.numParameters == 0 || gate.name == "delay") continue;  // In version 3 that is a keyword.
        std::string call = std::string(gate.name) + "(";
        for (int k = 0; k < gate.numParameters; k++) call.append(k == 0 ? "w[" : ", w[").append(to_string(k)) += ']';
        call += ')';
        const std::string input = "input array[float, " + to_string(gate.numParameters) + "] w;";
        for (const auto& [modifiers, numControls] :
             {std::pair("", 0), {"negctrl @ inv @ ", 1}, {"ctrl @ pow(3) @ ", 1}, {"ctrl(2) @ negctrl(2) @ ", 4}}) {
            std::string line = modifiers + call;
            for (int k = 0; k < numControls + gate.numQubits(); k++)
                line.append(k == 0 ? " q[" : ", q[").append(to_string(5 - k)) += ']';
            requireDifferences(gate.library == quest::Library::braket ? "OPENQASM 3.0;" + input : qasm3(input),
                               line + ";");
        }
    }
}

TEST_CASE("gradients follow variables through the whole language", "[gradients]") {
    const std::string pair = "gate g(s, t) u, v { rx(s * t) u; negctrl @ ry(t) u, v; gphase(s); inv @ p(-s) v; }";
    for (const char* expression :
         {"a + b - a * b / (1 + a)", "-a ** b + 2 ** a + (-b) ** 3 + pow(a, 2)",
          "(a + 9) % (b + 3.5) + mod(a + 3, b + 2)", "sin(a) * cos(b) + tan(a * b)",
          "arcsin(a) + arccos(b) * arctan(a)", "exp(a) + log(b) + sqrt(a + b)", "abs(-a) + floor(b) + a * ceiling(b)",
          "real(exp(a * 1im) / (b + 2im)) + imag((a + b * 1im) ** (b + 1im))", "abs(sqrt(a - b * 1im))",
          "angle(a) * 3 - angle(b) / 2"})
        requireDifferences(qasm3("input float a; input float b;"), std::string("rx(") + expression + ") q[1];");
    for (const char* body :
         {"rx(a) q; rzz(b) q[0], q[3]; ry(a * b) q[1:3];",
          "g(a, b) q[2], q[0]; ctrl @ inv @ g(b, 2 * a) q[4], q[1], q[2];",
          "gate outer(s) u, v { g(s, s / 2) v, u; pow(2) @ g(1, s) u, v; } pow(-2) @ outer(a - b) q[0], q[1];",
          "pow(0.3) @ U(a, b, 1) q[0]; pow(-0.6) @ pow(2) @ xx_plus_yy(a, b) q[1], q[2];",
          "ctrl @ pow(0.5) @ g(a, b) q[5], q[1], q[3]; pow(17) @ g(a / 9, b / 9) q[0], q[1];",
          "pow(a) @ x q[0]; inv @ pow(b) @ cz q[0], q[1]; pow(a) @ g(b, a) q[2], q[3];",
          "pow(a - a + 1) @ g(a, b) q[0], q[1]; pow(2) @ pow(a) @ pow(b) @ ry(a) q[2];",
          "float x = a; for int k in [1:3] { x = x * b + k; ry(x) q[k]; x /= 2; }",
          "for float x in {a, b, a + b} crx(x) q[3], q[0];",
          "def f(float x, qubit u) -> float { ry(x * x) u; return 2 * x; } rz(f(f(a, q[0]) + b, q[1])) q[1];",
          "array[float, 2] v = {a, 1}; v[1] = b * v[0]; U(v[0], v[1], v[-1]) q[4];",
          "rx(a) q[0]; ccx q[0], q[1], q[2]; cswap q[2], q[0], q[5]; ry(b) q[2];"})
        requireDifferences(qasm3("input float a; input angle b;" + pair), body);
}

TEST_CASE("variables are the real inputs, in order", "[gradients]") {
    const OwnedCircuit circuit(qasm3(R"(input angle a; input int k; input array[float, 2, 3] w; input float unused;
        qubit[40] q; bit c; reset q; rx(a + k * w[1, 0]) q[0]; c = measure q[0]; x q[39];)"));
    REQUIRE(getCircuitNumVariables(circuit) == 8);
    requireEqual({getCircuitParamNumVariables(circuit, 0), getCircuitParamNumVariables(circuit, 1),
                  getCircuitParamNumVariables(circuit, 2)},
                 {1, 0, 6});
    for (const auto& [index, name] : {std::pair(0, "a"), {3, "w[0][2]"}, {4, "w[1][0]"}, {7, "unused"}})
        REQUIRE(getCircuitVariableName(circuit, index) == std::string(name));
    REQUIRE_REFUSED(getCircuitVariableName, circuit, 8);
    REQUIRE_REFUSED(getCircuitParamNumVariables, circuit, 4);

    const Measuring options;
    for (const auto& [name, value] : {std::pair("a", "0.25"), {"k", "3"}, {"w", "{{0, 0, 0}, {0.5, 0, 0}}"}})
        setCircuitParamFromStr(circuit, name, value);
    Numbers slopes(16);
    requireContains(REQUIRE_REFUSED(calcCircuitGradients, circuit, options, nullptr, 1, nullptr, slopes.data()),
                    "'unused' has no value");
    setCircuitParam(circuit, "unused", 1);

    const Numbers sets{1, 0, 0, 0, 0, 0, 0, 0, 0, 9, 9, 9, 1, 9, 9, 9};
    REQUIRE(calcCircuitGradients(circuit, options, sets.data(), 2, nullptr, slopes.data()).numSimulatedQubits == 2);
    const double one = -std::sin(1.0);
    const double three = -std::sin(3.0);
    requireClose({slopes.begin(), slopes.end()}, {one, 0, 0, 0, 3 * one, 0, 0, 0, three, 0, 0, 0, 3 * three, 0, 0, 0},
                 tolerance);
    calcCircuitGradients(circuit, options, nullptr, 1, &slopes[8], slopes.data());
    requireClose(oracle::Vector{slopes[0], slopes[8]}, {-std::sin(1.75), std::cos(1.75)}, tolerance);
}

TEST_CASE("what cannot be differentiated is refused where it stands", "[gradients]") {
    for (const auto& [body, cause] :
         {std::pair("rx(t) q[0]; c = measure q[0]; h q[0];", "a measurement of a qubit that a later gate uses"),
          {"rx(t) q[0]; c = measure q[0]; if (c) x q[1];", "a measurement's outcome"},
          {"rx(t) q[0]; reset q[0];", "a reset"},
          {"if (t > 0) x q[0];", "a condition"},
          {"if (t) x q[0];", "a condition"},
          {"for int k in [0:t] x q[0];", "a condition"},
          {"x q[int(t)];", "an integer"},
          {"angle[8] a = t; if (a[3]) x q[0];", "bits"},
          {"angle[8] a = t; a[3] = 1;", "bits"},
          {"angle a = t; rx(a << 1) q[0];", "bits"},
          {"rx(sqrt(t - 1)) q[0];", "no finite derivative"},
          {"gate g a, b, d, e, f { x a; } pow(t) @ g q[0], q[1], q[2], q[3], q[4];", "at most 4 qubits"}}) {
        CAPTURE(body);
        const std::string message = refusalOfGradient(body);
        requireContains(message, cause);
        requireContains(message, "<circuit>:3:");
    }
    requireContains(refusalOfGradient("rx(t) q[0];", Options()), "no observable");
    requireContains(refusalOfGradient("qubit[49] r; rx(t) r; for int k in [0:48] cry(1) r[k], q[0];"),
                    "a pair of states of 50 qubits");
    const Measuring noisy;
    setCircuitNoiseFromFile(noisy, QUEST_SOURCE_DIR "/examples/circuits/noise.json");
    setCircuitMethod(noisy, CIRCUIT_METHOD_TRAJECTORIES);
    requireContains(refusalOfGradient("h q[0]; cx q[0], q[1];", noisy), "with noise");

    const OwnedCircuit circuit(qasm3("input float t; qubit q; rx(t) q;"));
    const Measuring options;
    Numbers values{1, NAN};
    double* const list = values.data();
    requireContains(REQUIRE_REFUSED(calcCircuitEnergies, circuit, options, list, 2, list), "'t' is nan in set 1");
    REQUIRE_REFUSED(calcCircuitEnergies, circuit, options, list, -1, list);
    REQUIRE_REFUSED(calcCircuitEnergies, circuit, options, nullptr, 2, list);
    REQUIRE_REFUSED(calcCircuitEnergies, circuit, options, list, 1, nullptr);
    REQUIRE_REFUSED(calcCircuitGradients, circuit, options, list, 1, list, nullptr);
    REQUIRE(values[0] == 1);
}

TEST_CASE("energies alone may have branches, measurements and noise", "[gradients]") {
    const Numbers values{0.5, 2, 0.25};
    Numbers energies(3);
    const Measuring options;
    calcCircuitEnergies(OwnedCircuit(qasm3("input float t; qubit[2] q; if (t > 1) x q[1]; else rx(t) q[0];")), options,
                        values.data(), 3, energies.data());
    requireClose({energies.begin(), energies.end()}, {std::cos(0.5), 1, std::cos(0.25)}, tolerance);

    const OwnedCircuit dynamic(qasm3("input float t; qubit[2] q; rx(t) q[1]; bit c = measure q[1]; if (c) h q[0];"));
    for (const char* noise : {static_cast<const char*>(nullptr), QUEST_SOURCE_DIR "/examples/circuits/noise.json"}) {
        setCircuitNoiseFromFile(options, noise);
        calcCircuitEnergies(dynamic, options, values.data(), 3, energies.data());
        for (int k = 0; k < 3; k++) {
            setCircuitParam(dynamic, "t", values[k]);
            REQUIRE(energies[k] == run(dynamic, options).result.expectation);
        }
    }
}

TEST_CASE("a gradient reports its progress, and can be cancelled at any report", "[gradients]") {
    struct Watcher {
        std::size_t patience;
        Numbers fractions{};
    };
    const OwnedCircuit circuit(ansatz(4, 6));
    const Numbers values(2 * getCircuitNumVariables(circuit), 0.5);
    const Measuring options;
    for (Watcher watcher{1};; watcher = {watcher.patience + 1}) {
        const auto watch = [](CircuitStage /*stage*/, double fraction, void* context) {
            auto& [patience, fractions] = *static_cast<Watcher*>(context);
            fractions.push_back(fraction);
            return fractions.size() < patience;
        };
        setCircuitProgressHandler(options, watch, &watcher);
        Numbers slopes(values.size(), 7);
        const bool wasCancelled =
            calcCircuitGradients(circuit, options, values.data(), 2, nullptr, slopes.data()).wasCancelled;
        REQUIRE((slopes == Numbers(values.size(), 7)) == wasCancelled);
        if (wasCancelled) continue;
        REQUIRE(watcher.fractions.size() > 4);
        REQUIRE(std::ranges::is_sorted(watcher.fractions));
        REQUIRE(watcher.fractions.back() == 1);
        break;
    }
}

TEST_CASE("other values reuse a circuit's plan", "[gradients]") {
    forEachDeployment([](const Deployment& deployment) {
        const OwnedCircuit circuit(ansatz(12, 3));
        const PlanCache& plans = circuit::liveCircuits().find(circuit.handle)->plans();
        Random random(4);
        const Options options(deployment);
        observe(options, randomObservable(random, 12));
        gradientAt(circuit, options, randomValues(random, 72));
        const Index numSearches = plans.numSearches();
        REQUIRE(numSearches > 0);
        gradientAt(circuit, options, randomValues(random, 72));
        REQUIRE(plans.numSearches() == numSearches);
    });
}

TEST_CASE("one cut serves two layers of an ansatz, and most of it needs only small registers", "[gradients]") {
    const OwnedCircuit parsed(ansatz(26, 10));
    const auto bound = circuit::liveCircuits().find(parsed.handle);
    Random random(5);
    circuit::InputValues inputs = bound->inputs();
    bound->variables().assign(inputs, randomValues(random, 520));
    bound->variables().trace(inputs);
    circuit::Tape tape(520);
    const circuit::Recording recording = circuit::record({bound->program(), inputs}, &tape);
    circuit::Segment whole{{}, oracle::firstQubits(26)};
    for (const circuit::Event& gate : recording.gates) whole.gates.push_back(&gate);
    circuit::CutFinder finder(whole.gates, whole.places, maxIndexBits);
    int numCuts = 0;
    while (finder.next()) numCuts++;
    REQUIRE(numCuts == 5);

    // In layer k, from 0, the cone has the rotations of 23 - k qubits and the CX gates between them.
    const circuit::Cone cone = findCone(whole, 26).value_or(circuit::Cone{});
    REQUIRE(cone.qubits == lowBits(23));
    REQUIRE(cone.inner.gates.size() == 3 * 185 - 10);
}

}  // namespace quest::test
