#include "tuning/gate_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <stdexcept>

namespace quest::workloads {

namespace {

void applyU3(Qureg qureg, Qubits q, Angles angles) {
    const auto [theta, phi, lambda] = angles;
    const qreal cosine = std::cos(theta / 2);
    const qreal sine = std::sin(theta / 2);
    const qcomp left = std::polar<qreal>(1, phi);
    const qcomp right = std::polar<qreal>(1, lambda);
    applyCompMatr1(qureg, q[0], getCompMatr1({{cosine, -sine * right}, {sine * left, cosine * left * right}}));
}

constexpr auto gateKinds = std::to_array<GateKind>({
    {"u3", 1, 3, applyU3},
    {"h", 1, 0, [](Qureg r, Qubits q, Angles) { applyHadamard(r, q[0]); }},
    {"rx", 1, 1, [](Qureg r, Qubits q, Angles a) { applyRotateX(r, q[0], a[0]); }},
    {"ry", 1, 1, [](Qureg r, Qubits q, Angles a) { applyRotateY(r, q[0], a[0]); }},
    {"rz", 1, 1, [](Qureg r, Qubits q, Angles a) { applyRotateZ(r, q[0], a[0]); }},
    {"cx", 2, 0, [](Qureg r, Qubits q, Angles) { applyControlledPauliX(r, q[0], q[1]); }},
    {"cz", 2, 0, [](Qureg r, Qubits q, Angles) { applyTwoQubitPhaseFlip(r, q[0], q[1]); }},
    {"cp", 2, 1, [](Qureg r, Qubits q, Angles a) { applyTwoQubitPhaseShift(r, q[0], q[1], a[0]); }},
    {"swap", 2, 0, [](Qureg r, Qubits q, Angles) { applySwap(r, q[0], q[1]); }},
    {"rxx", 2, 1, [](Qureg r, Qubits q, Angles a) { applyPauliGadget(r, getPauliStr("XX", q.data(), 2), a[0]); }},
    {"ryy", 2, 1, [](Qureg r, Qubits q, Angles a) { applyPauliGadget(r, getPauliStr("YY", q.data(), 2), a[0]); }},
    {"rzz", 2, 1, [](Qureg r, Qubits q, Angles a) { applyPhaseGadget(r, q.data(), 2, a[0]); }},
    {"ccx", 3, 0, [](Qureg r, Qubits q, Angles) { applyMultiControlledPauliX(r, q.data(), 2, q[2]); }},
});

/// qelib1.inc lacks this gate.
constexpr std::string_view ryyDefinition = "gate ryy(t) a,b { sdg a; sdg b; rxx(t) a,b; s a; s b; }";

}  // namespace

void GateList::add(std::string_view name, Qubits qubits, std::array<double, 3> angles) {
    const auto* const kind = std::ranges::find(gateKinds, name, &GateKind::name);
    if (kind == gateKinds.end()) throw std::logic_error("a workload names an unknown gate");
    gates.push_back({kind, qubits, {qreal(angles[0]), qreal(angles[1]), qreal(angles[2])}});
}

void GateList::applyTo(Qureg qureg, qreal errorRate) const {
    for (const auto& [kind, qubits, angles] : gates) {
        kind->apply(qureg, qubits, angles);
        if (errorRate == 0 || kind->numQubits != 2) continue;
        mixDepolarising(qureg, qubits[0], errorRate);
        mixDepolarising(qureg, qubits[1], errorRate);
    }
}

void printQasm(const GateList& circuit) {
    fmt::print("OPENQASM 2.0;\ninclude \"qelib1.inc\";\n{}\nqreg q[{}];\n", ryyDefinition, circuit.numQubits);
    for (const auto& [kind, qubits, angles] : circuit.gates) {
        fmt::print("{}", kind->name);
        for (std::size_t i = 0; i < kind->numAngles; i++)
            fmt::print("{}{}{}", i == 0 ? "(" : "", angles[i], i + 1 < kind->numAngles ? "," : ")");
        for (std::size_t i = 0; i < kind->numQubits; i++) fmt::print("{}q[{}]", i == 0 ? " " : ",", qubits[i]);
        fmt::print(";\n");
    }
}

}  // namespace quest::workloads
