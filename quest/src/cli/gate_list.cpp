#include "cli/gate_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <string_view>

namespace quest::cli {

namespace {

using Qubits = int*;
using Angles = const qreal*;

struct GateKind {
    std::string_view name;
    void (*apply)(Qureg qureg, Qubits qubits, Angles angles);
};

void applyU3(Qureg qureg, Qubits q, Angles angles) {
    const qreal cosine = std::cos(angles[0] / 2);
    const qreal sine = std::sin(angles[0] / 2);
    const qcomp left = std::polar<qreal>(1, angles[1]);
    const qcomp right = std::polar<qreal>(1, angles[2]);
    applyCompMatr1(qureg, q[0], getCompMatr1({{cosine, -sine * right}, {sine * left, cosine * left * right}}));
}

constexpr auto gateKinds = std::to_array<GateKind>({
    {"u3", applyU3},
    {"h", [](Qureg r, Qubits q, Angles) { applyHadamard(r, q[0]); }},
    {"rx", [](Qureg r, Qubits q, Angles a) { applyRotateX(r, q[0], a[0]); }},
    {"ry", [](Qureg r, Qubits q, Angles a) { applyRotateY(r, q[0], a[0]); }},
    {"rz", [](Qureg r, Qubits q, Angles a) { applyRotateZ(r, q[0], a[0]); }},
    {"cx", [](Qureg r, Qubits q, Angles) { applyControlledPauliX(r, q[0], q[1]); }},
    {"cz", [](Qureg r, Qubits q, Angles) { applyTwoQubitPhaseFlip(r, q[0], q[1]); }},
    {"cp", [](Qureg r, Qubits q, Angles a) { applyTwoQubitPhaseShift(r, q[0], q[1], a[0]); }},
    {"swap", [](Qureg r, Qubits q, Angles) { applySwap(r, q[0], q[1]); }},
    {"rxx", [](Qureg r, Qubits q, Angles a) { applyPauliGadget(r, getPauliStr("XX", q, 2), a[0]); }},
    {"ryy", [](Qureg r, Qubits q, Angles a) { applyPauliGadget(r, getPauliStr("YY", q, 2), a[0]); }},
    {"rzz", [](Qureg r, Qubits q, Angles a) { applyPhaseGadget(r, q, 2, a[0]); }},
    {"ccx", [](Qureg r, Qubits q, Angles) { applyMultiControlledPauliX(r, q, 2, q[2]); }},
});

/// qelib1.inc lacks this gate.
constexpr std::string_view ryyDefinition = "gate ryy(t) a,b { sdg a; sdg b; rxx(t) a,b; s a; s b; }";

}  // namespace

void GateList::add(const QuESTWorkloadGate& gate) {
    const auto* const kind = std::ranges::find(gateKinds, std::string_view(gate.name), &GateKind::name);
    gates.push_back({gate, gateKinds.at(kind - gateKinds.data()).apply});
}

void GateList::applyTo(Qureg qureg, qreal errorRate) const {
    for (const Gate& gate : gates) {
        auto qubits = std::to_array(gate.qubits);
        const std::array angles{qreal(gate.angles[0]), qreal(gate.angles[1]), qreal(gate.angles[2])};
        gate.apply(qureg, qubits.data(), angles.data());
        if (errorRate == 0 || gate.numQubits != 2) continue;
        mixDepolarising(qureg, qubits[0], errorRate);
        mixDepolarising(qureg, qubits[1], errorRate);
    }
}

std::vector<std::string> workloadNames() {
    std::vector<std::string> names(getQuESTNumWorkloads());
    for (int k = 0; k < std::ssize(names); k++) names[k] = getQuESTWorkloadName(k);
    return names;
}

GateList loadWorkload(const char* name, int numQubits, unsigned seed) {
    std::vector<QuESTWorkloadGate> gates(getQuESTWorkloadGates(nullptr, 0, name, numQubits, seed));
    getQuESTWorkloadGates(gates.data(), static_cast<int>(gates.size()), name, numQubits, seed);
    GateList circuit{numQubits, {}};
    for (const QuESTWorkloadGate& gate : gates) circuit.add(gate);
    return circuit;
}

void printQasm(const GateList& circuit) {
    fmt::print("OPENQASM 2.0;\ninclude \"qelib1.inc\";\n{}\nqreg q[{}];\n", ryyDefinition, circuit.numQubits);
    for (const GateList::Gate& gate : circuit.gates) {
        fmt::print("{}", gate.name);
        for (int i = 0; i < gate.numAngles; i++)
            fmt::print("{}{}{}", i == 0 ? "(" : "", qreal(gate.angles[i]), i + 1 < gate.numAngles ? "," : ")");
        for (int i = 0; i < gate.numQubits; i++) fmt::print("{}q[{}]", i == 0 ? " " : ",", gate.qubits[i]);
        fmt::print(";\n");
    }
}

}  // namespace quest::cli
