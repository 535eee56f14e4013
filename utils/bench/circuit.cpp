#include "circuit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <utility>

namespace bench {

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

/// The file with plain line ends and blanks, and without a byte-order mark or the definition of a built-in gate.
std::string readPlainText(const std::string& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path).rdbuf();
    std::string text = bytes.str();
    constexpr auto replacements = std::to_array<std::pair<std::string_view, std::string_view>>(
        {{"\r\n", " \n"}, {"\r", "\n"}, {"\t", " "}, {"\xC2\xA0", " "}, {"\xEF\xBB\xBF", ""}, {ryyDefinition, ""}});
    for (const auto& [from, to] : replacements)
        for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at))
            text.replace(at, from.size(), to);
    return text;
}

void readStatement(std::string statement, Circuit& circuit) {
    std::ranges::replace_if(
        statement, [](char c) { return std::string_view("(),[]").find(c) != std::string::npos; }, ' ');
    std::istringstream words(statement);
    std::string name;
    if (!(words >> name) || name == "OPENQASM" || name == "include") return;

    std::string rest;
    if (name == "qreg") {
        if (circuit.numQubits != 0 || !(words >> rest >> circuit.numQubits) || circuit.numQubits < 1 || words >> rest)
            throw std::runtime_error("expected one register, as in 'qreg q[20];'");
        return;
    }
    Gate gate{&gateKind(name), {}, {}};
    for (std::size_t i = 0; i < gate.kind->numAngles; i++) words >> gate.angles[i];
    for (std::size_t i = 0; i < gate.kind->numQubits; i++) words >> rest >> gate.qubits[i];
    const auto isOutside = [&](int qubit) { return qubit < 0 || qubit >= circuit.numQubits; };
    if (!words || words >> rest || std::ranges::any_of(gate.qubits, isOutside))
        throw std::runtime_error(fmt::format("'{}' takes {} plain number(s) and {} qubit(s) of the register", name,
                                             gate.kind->numAngles, gate.kind->numQubits));
    circuit.gates.push_back(gate);
}

}  // namespace

const GateKind& gateKind(std::string_view name) {
    const auto* kind = std::ranges::find(gateKinds, name, &GateKind::name);
    if (kind == gateKinds.end())
        throw std::runtime_error(fmt::format("'{}' is not a benchmark gate; 'quest run' takes any OpenQASM", name));
    return *kind;
}

void Circuit::add(std::string_view name, Qubits qubits, std::array<double, 3> angles) {
    gates.push_back({&gateKind(name), qubits, {qreal(angles[0]), qreal(angles[1]), qreal(angles[2])}});
}

Circuit readQasm(const std::string& path) {
    std::istringstream file(readPlainText(path));
    Circuit circuit;
    std::string line;
    for (int number = 1; std::getline(file, line); number++) {
        try {
            if (line.find('\0') != std::string::npos) throw std::runtime_error("not UTF-8 text; save it as UTF-8");
            std::istringstream statements(line.substr(0, line.find("//")));
            for (std::string statement; std::getline(statements, statement, ';');) readStatement(statement, circuit);
        } catch (const std::runtime_error& error) {
            throw std::runtime_error(fmt::format("{}:{}: {}", path, number, error.what()));
        }
    }
    if (circuit.numQubits == 0)
        throw std::runtime_error(fmt::format("'{}' is neither a workload nor a readable file with a qreg", path));
    return circuit;
}

void printQasm(const Circuit& circuit) {
    fmt::print("OPENQASM 2.0;\ninclude \"qelib1.inc\";\n{}\nqreg q[{}];\n", ryyDefinition, circuit.numQubits);
    for (const auto& [kind, qubits, angles] : circuit.gates) {
        fmt::print("{}", kind->name);
        for (std::size_t i = 0; i < kind->numAngles; i++)
            fmt::print("{}{}{}", i == 0 ? "(" : "", angles[i], i + 1 < kind->numAngles ? "," : ")");
        for (std::size_t i = 0; i < kind->numQubits; i++) fmt::print("{}q[{}]", i == 0 ? " " : ",", qubits[i]);
        fmt::print(";\n");
    }
}

}  // namespace bench
