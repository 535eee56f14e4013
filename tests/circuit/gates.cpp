#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common.hpp"
#include "core/operations/gate_table.hpp"
#include "support/random.hpp"

namespace quest::test {

namespace {

using oracle::controlled;
using oracle::Operator;
using oracle::pi;
using oracle::Qubits;
using oracle::sequence;
using Angle = oracle::Real;

Operator phase(Angle angle) { return oracle::diagonal({std::polar(1.0L, angle)}, {}); }
Operator p(Angle angle, int q) { return oracle::dense(oracle::matrices::phase(angle), {q}); }
Operator h(int q) { return oracle::dense(oracle::matrices::hadamard(), {q}); }
Operator pauli(int code, int q) { return oracle::dense(oracle::matrices::pauli(code), {q}); }
Operator cx(int control, int q) { return controlled(pauli(1, q), {control}); }
Operator swap(int a, int b) { return oracle::dense(oracle::matrices::swap(), {a, b}); }

/// exp(-i angle P / 2), with one letter of P for each of the first qubits.
Operator turn(std::string_view letters, Angle angle, const Qubits& qubits) {
    oracle::PauliString string(*std::ranges::max_element(qubits) + 1);
    for (std::size_t k = 0; k < letters.size(); k++) string[qubits[k]] = letters[k] - 'X' + 1;
    return oracle::pauliExponential(string, -angle / 2);
}

Operator u(Angle theta, Angle phi, Angle lambda, int q) {
    return sequence({p(lambda, q), turn("Y", theta, {q}), p(phi, q)});
}
Operator sx(Angle sign, int q) { return sequence({h(q), p(sign * pi / 2, q), h(q)}); }
Operator about(const Operator& gate, Angle azimuth, int q) { return sequence({p(-azimuth, q), gate, p(azimuth, q)}); }
Operator xy(Angle xx, Angle yy, const Qubits& q) { return sequence({turn("XX", xx, q), turn("YY", yy, q)}); }

/// The phase gadget that the relative-phase Toffolis are built from.
Operator ladder(std::initializer_list<int> controls, int q) {
    std::vector<Operator> steps;
    Angle angle = pi / 4;
    for (const int control : controls) {
        steps.insert(steps.end(), {p(angle, q), cx(control, q)});
        angle = -angle;
    }
    steps.push_back(p(angle, q));
    return sequence(steps);
}

/// Each gate from textbook parts, under all its names. Neither list may be shorter than the longest gate needs.
std::vector<std::pair<std::string, Operator>> models(const std::vector<Angle>& a, const Qubits& q) {
    const auto c = [&](const Operator& gate, int count = 1) {
        return controlled(gate, {q.begin(), q.begin() + count});
    };
    const Operator edge = sequence({h(q[3]), ladder({q[2]}, q[3]), h(q[3])});
    return {
        {"U", sequence({u(a[0], a[1], a[2], q[0]), phase(a[0] / 2)})},
        {"u u3", u(a[0], a[1], a[2], q[0])},
        {"u2", u(pi / 2, a[0], a[1], q[0])},
        {"gphase", phase(a[0])},
        {"id i u0 delay", phase(0)},
        {"x", pauli(1, q[0])},
        {"y", pauli(2, q[0])},
        {"z", pauli(3, q[0])},
        {"h", h(q[0])},
        {"s", p(pi / 2, q[0])},
        {"sdg si", p(-pi / 2, q[0])},
        {"t", p(pi / 4, q[0])},
        {"tdg ti", p(-pi / 4, q[0])},
        {"sx v", sx(1, q[0])},
        {"sxdg vi", sx(-1, q[0])},
        {"rx", turn("X", a[0], q)},
        {"ry", turn("Y", a[0], q)},
        {"rz", turn("Z", a[0], q)},
        {"r prx", about(turn("X", a[0], q), a[1], q[0])},
        {"gpi", about(pauli(1, q[0]), a[0], q[0])},
        {"gpi2", about(turn("X", pi / 2, q), a[0], q[0])},
        {"p phase u1 phaseshift", p(a[0], q[0])},
        {"CX cx cnot", cx(q[0], q[1])},
        {"cy", c(pauli(2, q[1]))},
        {"cz", c(pauli(3, q[1]))},
        {"ch", c(h(q[1]))},
        {"cs", c(p(pi / 2, q[1]))},
        {"csdg", c(p(-pi / 2, q[1]))},
        {"csx cv", c(sx(1, q[1]))},
        {"crx", c(turn("X", a[0], {q[1]}))},
        {"cry", c(turn("Y", a[0], {q[1]}))},
        {"crz", c(turn("Z", a[0], {q[1]}))},
        {"cp cphase cu1 cphaseshift", c(p(a[0], q[1]))},
        {"cphaseshift00", controlled(phase(a[0]), {q[0], q[1]}, {0, 0})},
        {"cphaseshift01", controlled(phase(a[0]), {q[0], q[1]}, {0, 1})},
        {"cphaseshift10", controlled(phase(a[0]), {q[0], q[1]}, {1, 0})},
        {"cu3", c(u(a[0], a[1], a[2], q[1]))},
        {"cu", c(sequence({u(a[0], a[1], a[2], q[1]), phase(a[3])}))},
        {"swap", swap(q[0], q[1])},
        {"iswap", xy(-pi / 2, -pi / 2, q)},
        {"pswap", sequence({swap(q[0], q[1]), turn("ZZ", a[0], q), phase(a[0] / 2)})},
        {"dcx", sequence({cx(q[0], q[1]), cx(q[1], q[0])})},
        {"ecr", sequence({turn("ZX", pi / 4, q), pauli(1, q[0]), turn("ZX", -pi / 4, q)})},
        {"rxx xx", turn("XX", a[0], q)},
        {"ryy yy", turn("YY", a[0], q)},
        {"rzz zz", turn("ZZ", a[0], q)},
        {"rzx", turn("ZX", a[0], q)},
        {"xy", xy(-a[0] / 2, -a[0] / 2, q)},
        {"xx_plus_yy", about(xy(a[0] / 2, a[0] / 2, q), -a[1], q[0])},
        {"xx_minus_yy", about(xy(a[0] / 2, -a[0] / 2, q), a[1], q[1])},
        {"ms", about(about(turn("XX", a[2], q), a[0], q[0]), a[1], q[1])},
        {"ccx ccnot", c(pauli(1, q[2]), 2)},
        {"ccz", c(pauli(3, q[2]), 2)},
        {"cswap", c(swap(q[1], q[2]))},
        {"rccx", sequence({h(q[2]), ladder({q[1], q[0], q[1]}, q[2]), h(q[2])})},
        {"rc3x", sequence({edge, cx(q[0], q[3]), ladder({q[1], q[0], q[1]}, q[3]), edge})},
        {"c3x", c(pauli(1, q[3]), 3)},
        {"c3sqrtx", c(sx(1, q[3]), 3)},
        {"c4x", c(pauli(1, q[4]), 4)},
    };
}

struct Sample {
    std::string call;  ///< Such as "crx(0.3)".
    std::string operands;
    Operator model;
    int spareQubit;
};

/// The gate with random angles on random qubits of six.
Sample sampleOf(const quest::BuiltinGate& gate, Random& random) {
    const Qubits qubits = random.qubits(6, 6);
    std::vector<double> angles(4);
    for (double& angle : angles) angle = static_cast<double>(random.real(-6, 6));
    const auto all = models({angles.begin(), angles.end()}, qubits);
    const auto model = std::ranges::find_if(all, [&](const auto& entry) {
        return (" " + entry.first + " ").find(fmt::format(" {} ", gate.name)) != std::string::npos;
    });
    CAPTURE(gate.name);
    REQUIRE(model != all.end());
    const std::string operands = fmt::format("q[{}]", fmt::join(std::span(qubits).first(gate.numQubits()), "], q["));
    return {fmt::format("{}({})", gate.name, fmt::join(std::span(angles).first(gate.numParameters), ", ")),
            gate.numQubits() > 0 ? operands : "", model->second, qubits[5]};
}

}  // namespace

TEST_CASE("each built-in gate acts as its textbook definition") {
    forEachDeployment([](const Deployment& deployment) {
        Random random(1);
        for (const quest::BuiltinGate& gate : quest::builtinGates()) {
            const Sample sample = sampleOf(gate, random);
            const std::string header = gate.name == "delay" ? qasm2("qreg q[6];") : "qubit[6] q;";
            requireActsAs(header + sample.call + " " + sample.operands + ";", sample.model, deployment);
        }
    });
}

TEST_CASE("modifiers act on every built-in gate") {
    Random random(2);
    for (const quest::BuiltinGate& gate : quest::builtinGates()) {
        if (gate.name == "delay") continue;
        const Sample sample = sampleOf(gate, random);
        const std::string call = sample.call + " " + sample.operands + ";";
        const std::string withControl = fmt::format("{} q[{}], {};", sample.call, sample.spareQubit, sample.operands);
        const Operator& model = sample.model;
        requireActsAs(fmt::format("qubit[6] q; {0} inv @ {0}", call), phase(0));
        requireActsAs("qubit[6] q; pow(3) @ " + call, sequence({model, model, model}));
        requireActsAs(fmt::format("qubit[6] q; pow(0.25) @ {0} pow(0.75) @ {0}", call), model);
        requireActsAs("qubit[6] q; ctrl @ " + withControl, controlled(model, {sample.spareQubit}));
        requireActsAs("qubit[6] q; negctrl @ " + withControl, controlled(model, {sample.spareQubit}, {0}));
    }
}

TEST_CASE("only version 3's U has the factor exp(i theta / 2)") {
    for (const char* header : {"OPENQASM 2.0;", "include \"qelib1.inc\";", ""})
        requireActsAs(std::string(header) + "qreg q[1]; U(1, 2, 3) q;", u(1, 2, 3, 0));
    // These are the definitions of the specification's stdgates.inc.
    const std::string head = R"(OPENQASM 3; qubit[2] q;
        gate x a { U(pi, 0, pi) a; gphase(-pi / 2); }
        gate cx a, b { ctrl @ x a, b; }
        gate sx a { pow(0.5) @ x a; }
        gate cu(t, f, l, g) a, b { p(g - t / 2) a; ctrl @ U(t, f, l) a, b; })";
    requireActsAs(head + "cx q[0], q[1];", cx(0, 1));
    requireActsAs(head + "sx q[1];", sx(1, 1));
    requireActsAs(head + "cu(1, 2, 3, 4) q[0], q[1];", controlled(sequence({u(1, 2, 3, 1), phase(4)}), {0}));
}

TEST_CASE("modifiers act on defined gates") {
    const std::string head = qasm3(R"(qubit[5] q;
        gate inner(a) r, s { ry(a) r; cx r, s; gphase(a); }
        gate g(a) r, s, t { inner(a / 2) t, r; for int k in [1:2] { rx(k * a) s; inv @ t s; } swap s, t; }
    )");
    const Operator step = p(-pi / 4, 1);
    const Operator g = sequence({turn("Y", 0.35L, {2}), cx(2, 0), phase(0.35L), turn("X", 0.7L, {1}), step,
                                 turn("X", 1.4L, {1}), step, swap(1, 2)});
    const std::string call = "g(0.7) q[0], q[1], q[2];";
    forEachDeploymentAndKind([&](const Deployment& deployment, bool isDensityMatrix) {
        requireActsAs(head + "ctrl @ negctrl @ g(0.7) q[4], q[3], q[0], q[1], q[2];", controlled(g, {4, 3}, {1, 0}),
                      deployment, isDensityMatrix);
    });
    requireActsAs(head + "pow(3) @ " + call + "inv @ pow(2) @ " + call + "pow(0) @ " + call, g);
    requireActsAs(head + "pow(40) @ " + call, sequence(std::vector(40, g)));
    requireActsAs(head + "pow(1. / 3) @ " + call + "pow(2) @ pow(1. / 3) @ " + call, g);
    requireActsAs(head + "gate root a, b, c { pow(0.5) @ g(0.7) a, b, c; } pow(2) @ root q[0], q[1], q[2];", g);
}

TEST_CASE("a fractional power is the principal one") {
    requireActsAs(qasm3("qubit q; pow(0.5) @ x q;"), sx(1, 0));
    requireActsAs(qasm3("qubit q; pow(-1/2) @ x q;"), sx(-1, 0));
    requireActsAs(qasm3("qubit q; pow(0.5) @ inv @ z q;"), p(pi / 2, 0));
    requireActsAs(qasm3("qubit q; inv @ pow(0.5) @ z q;"), p(-pi / 2, 0));
    requireActsAs(qasm3("qubit q; pow(0.5) @ pow(2) @ x q;"), phase(0));
    requireActsAs(qasm3("qubit[2] q; pow(0.5) @ swap q[0], q[1];"),
                  oracle::dense(oracle::matrices::sqrtSwap(), {0, 1}));
}

TEST_CASE("roots of random four-qubit gates multiply back") {
    Random random(3);
    for (int trial = 0; trial < 40; trial++) {
        std::string text = "qubit[4] q; gate g q0, q1, q2, q3 {";
        for (int k = 0; k <= trial; k++) {
            const Qubits q = random.qubits(2, 4);
            // Clifford gates and shifts have repeated and evenly spaced eigenvalues, which are the hard cases.
            const auto names = std::to_array({"cx", "swap", "cz", "dcx", "ch", "cry(0.7)"});
            text += fmt::format("{} q{}, q{};", names.at(random.integer(0, trial % 2 == 0 ? 3 : 5)), q[0], q[1]);
        }
        const std::string call = " @ g q[0], q[1], q[2], q[3];";
        requireActsAs(fmt::format("{0}}} pow(0.5){1} pow(0.5){1} inv{1}", text, call), phase(0));
    }
}

TEST_CASE("registers, slices and aliases broadcast") {
    requireActsAs(qasm2("qreg a[2]; qreg b[2]; cx a, b; cx a[0], b;"),
                  sequence({cx(0, 2), cx(1, 3), cx(0, 2), cx(0, 3)}));
    requireActsAs(qasm3("qubit[5] q; let r = q[{4, 0}] ++ q[-3]; cx r[0:1], q[3:-2:1]; h r[2]; x q[:1]; z q[3:];"),
                  sequence({cx(4, 3), cx(0, 1), h(2), pauli(1, 0), pauli(1, 1), pauli(3, 3), pauli(3, 4)}));
}

TEST_CASE("a file's own definition beats a built-in gate, from there on") {
    requireActsAs("qubit[2] q; gate CX a, b { ctrl @ x b, a; } CX q[0], q[1];", cx(1, 0));
    requireActsAs(qasm2("qreg q[1]; p(0.5) q; gate p(a) r { ry(a) r; } p(0.5) q;"),
                  sequence({p(0.5, 0), turn("Y", 0.5, {0})}));
}

TEST_CASE("Braket's unitary pragma has its first operand as the highest bit") {
    requireActsAs(
        "qubit[2] q;\n#pragma braket unitary([[1,0,0,0], [0,1.0,0,0], [0,0,0,-1.0im], [0,0,0 + 1im,0]]) q[0], q[1]\nh "
        "q[0];",
        sequence({controlled(pauli(2, 1), {0}), h(0)}));
}

TEST_CASE("faults that other simulators have had with gates") {
    forEachDeployment([](const Deployment& deployment) {
        requireActsAs(qasm3("qubit q; ctrl @ gphase(0.3) q;"), p(0.3L, 0), deployment);
        requireActsAs(qasm2("qreg q[2]; crz(pi) q[1], q[0];"), oracle::diagonal({1, 1, -oracle::i, oracle::i}, {0, 1}),
                      deployment);
        requireActsAs(qasm3("qubit[8] q; ctrl(6) @ x q[0], q[2], q[3], q[5], q[6], q[7], q[4];"),
                      controlled(pauli(1, 4), {0, 2, 3, 5, 6, 7}), deployment);

        const Owned<Qureg> wide(deployment.create(15));
        applyCircuit(wide, OwnedCircuit(qasm2("qreg q[15]; h q[0]; cx q[1], q[0]; x q[0]; s q[0]; x q[0];")));
        const oracle::Vector amps = amplitudesOf(wide);
        requireClose({amps[0], amps[1]}, oracle::scaled(std::sqrt(0.5L), {oracle::i, 1}), toleranceFor(wide));

        const Owned<Qureg> single(deployment.create(1));
        const OwnedCircuit circuit(qasm3("input float theta; qubit q; x q; rx(theta) q; y q;"));
        setCircuitParam(circuit, "theta", 1);
        applyCircuit(single, circuit);
        requireClose(amplitudesOf(single), {-oracle::i * std::cos(0.5L), std::sin(0.5L)}, singleTolerance);
    });
}

}  // namespace quest::test
