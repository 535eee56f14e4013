#include "simulate/batches/rotations.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "circuit/native_gates.hpp"
#include "core/operations/gates.hpp"
#include "simulate/apply_gate.hpp"
#include "simulate/gradients/probes.hpp"

namespace quest::circuit {

namespace {

constexpr double pi = std::numbers::pi;

/// A whole power repeats a gate's factors.
constexpr double maxPower = 64;

/// A larger scale or offset could overflow an angle whose value is moderate.
constexpr double maxCoefficient = 1e100;

/// A rotation by scale * (the gate's parameter) + offset, or else the string itself.
struct Factor {
    PauliMasks string;
    int parameter = -1;  ///< -1 if the angle is just the offset.
    double scale = 1;
    double offset = 0;
    Controls controls{};
    bool isRotation = true;
};

/// In the order in which they act.
using Factors = std::vector<Factor>;

constexpr PauliMasks x0{1, 0};
constexpr PauliMasks y0{1, 1};
constexpr PauliMasks z0{0, 1};
constexpr PauliMasks z1{0, 2};
constexpr PauliMasks xx{3, 0};
constexpr PauliMasks yy{3, 3};
constexpr PauliMasks zz{0, 3};
constexpr Controls whereOne{1, 1};

Factor fixedRotation(PauliMasks string, double angle) { return {string, -1, 0, angle}; }
Factor pauli(PauliMasks string, Controls controls = {}) {
    return {.string = string, .controls = controls, .isRotation = false};
}

/// exp(i (scale * parameter + offset)) where the controls hold.
Factor phase(int parameter, Controls controls = {}, double scale = 1, double offset = 0) {
    return {{}, parameter, -2 * scale, -2 * offset, controls};
}

/// One gate stands for all those that differ from it only in name and in their built-in controls.
std::vector<std::pair<int, Factors>> builtinFactors() {
    const auto gate = findBuiltinGate;
    return {
        {gate("gphase"), {phase(0)}},
        {gate("u0"), {}},
        {gate("rx"), {{x0, 0}}},
        {gate("ry"), {{y0, 0}}},
        {gate("rz"), {{z0, 0}}},
        {gate("p"), {phase(0, whereOne)}},
        {gate("r"), {{z0, 1, -1}, {x0, 0}, {z0, 1}}},
        {gate("u2"), {phase(1, whereOne), fixedRotation(y0, pi / 2), phase(0, whereOne)}},
        {gate("u3"), {phase(2, whereOne), {y0, 0}, phase(1, whereOne)}},
        {findVersion3U(), {phase(2, whereOne), {y0, 0}, phase(1, whereOne), phase(0, {}, 0.5)}},
        {gate("cu"), {phase(2, whereOne), {y0, 0}, phase(1, whereOne), phase(3)}},
        {gate("gpi"), {pauli(x0), {z0, 0, 2}}},
        {gate("gpi2"), {{z0, 0, -1}, fixedRotation(x0, pi / 2), {z0, 0}}},
        {gate("rxx"), {{xx, 0}}},
        {gate("ryy"), {{yy, 0}}},
        {gate("rzz"), {{zz, 0}}},
        {gate("rzx"), {{{2, 1}, 0}}},
        {gate("xx_plus_yy"), {{z0, 1}, {xx, 0, 0.5}, {yy, 0, 0.5}, {z0, 1, -1}}},
        {gate("xx_minus_yy"), {{z0, 1, -1}, {xx, 0, 0.5}, {yy, 0, -0.5}, {z0, 1}}},
        {gate("xy"), {{xx, 0, -0.5}, {yy, 0, -0.5}}},
        {gate("cphaseshift00"), {phase(0, {3, 0})}},
        {gate("cphaseshift01"), {phase(0, {3, 2})}},
        {gate("cphaseshift10"), {phase(0, {3, 1})}},
        {gate("pswap"),
         {fixedRotation(xx, pi / 2), fixedRotation(yy, pi / 2), {zz, 0, 1, pi / 2}, phase(0, {}, 0.5, pi / 4)}},
        {gate("ms"), {{z0, 0, -1}, {z1, 1, -1}, {xx, 2}, {z0, 0}, {z1, 1}}},
    };
}

const Factors& factorsOfBuiltin(int position) {
    // The list is never destroyed, since a program's exit handlers may run circuits.
    static const auto& known = *new auto(builtinFactors());
    for (const auto& [other, factors] : known)
        if (builtinGates()[other].make == builtinGates()[position].make) return factors;
    throw NotBatchable();
}

/// The flips make the excitation's two basis states differ in qubit 0 alone.
Factors factorsOfExcitation(int numTargets) {
    const Mask others = lowBits(numTargets) & ~Mask{1};
    const Factor flips = pauli({others, 0}, whereOne);
    return {flips, {y0, 0, 1, 0, {others, others & ~lowBits(numTargets / 2)}}, flips};
}

/// On the register's qubits, with the gate's controls and without its powers.
Factors placedFactorsOf(const Event& gate, std::span<const int> places) {
    if (isPauliRotation(gate)) {
        const PauliMasks string = generatorsOfPauliRotation(gate, places).front().terms.front().string;
        return {{string, 0, 1, 0, modifierControlsOf(gate, places)}};
    }
    if (gate.native != nullptr && gate.native->kind != NativeGate::Kind::excitation) throw NotBatchable();
    const auto [targets, controls] = operandsOf(gate, places);
    Factors factors = gate.native != nullptr ? factorsOfExcitation(targets.size()) : factorsOfBuiltin(gate.gate);
    for (Factor& factor : factors) {
        factor.string = {targets.spread(factor.string.x), targets.spread(factor.string.z)};
        factor.controls = {controls.mask | targets.spread(factor.controls.mask),
                           controls.values | targets.spread(factor.controls.values)};
    }
    return factors;
}

void multiplyAngle(Factor& factor, double by) {
    factor.scale *= by;
    factor.offset *= by;
}

Factors raisedTo(Factors factors, double power) {
    if (std::abs(power) > maxPower) throw NotBatchable();
    if (factors.size() == 1) {
        multiplyAngle(factors.front(), power);
        return factors;
    }
    if (power < 0) {
        std::ranges::reverse(factors);
        for (Factor& factor : factors) multiplyAngle(factor, -1);
    }
    Factors product;
    for (int k = 0; k < static_cast<int>(std::abs(power)); k++)
        product.insert(product.end(), factors.begin(), factors.end());
    return product;
}

void appendFactor(Factor factor, const Event& gate, const FormulaTape& tape, bool keepsPhase,
                  std::vector<BatchGate>& list) {
    if (!factor.isRotation) return list.push_back({.fixed = gates::pauliString(factor.string, factor.controls)});
    if (!keepsPhase && (factor.string.x | factor.string.z) == 0 && countBits(factor.controls.mask) <= 1) {
        if (factor.controls.mask == 0) return;
        // Up to a global phase, a phase on one qubit is a rotation about Z, which needs no control.
        multiplyAngle(factor, factor.controls.values == 0 ? 0.5 : -0.5);
        factor.string.z = std::exchange(factor.controls, {}).mask;
    }
    if (factor.parameter < 0 || gate.nodes[factor.parameter] == 0) {
        const double angle =
            (factor.parameter < 0 ? 0 : factor.scale * gate.parameters[factor.parameter]) + factor.offset;
        if (!std::isfinite(static_cast<Real>(angle))) throw NotBatchable();
        const bool isPhase = (factor.string.x | factor.string.z) == 0;
        return list.push_back({.fixed = isPhase ? gates::phase(std::polar(Real{1}, Real{-angle / 2}), factor.controls)
                                                : gates::pauliRotation(factor.string, Real{angle}, factor.controls)});
    }
    const AffineForm& form = tape.formOf(gate.nodes[factor.parameter]);
    const VariableRotation rotation{factor.string, factor.controls, form.number, factor.scale * form.scale,
                                    (factor.scale * form.offset) + factor.offset};
    list.push_back({.isVariable = true, .rotation = rotation});
}

}  // namespace

void appendBatchGates(const Event& gate, std::span<const int> places, const FormulaTape& tape, bool keepsPhase,
                      std::vector<BatchGate>& gates) {
    if (!isOneOperation(gate)) throw NotBatchable();
    if (!dependsOnVariables(gate)) return gates.push_back({.fixed = lower(gate, places)});
    if (!gate.matrix.empty() || !std::ranges::all_of(gate.exponents, &Exponent::isWhole)) throw NotBatchable();
    for (const Node node : gate.nodes)
        if (node != 0 && !(std::abs(tape.formOf(node).scale) + std::abs(tape.formOf(node).offset) < maxCoefficient))
            throw NotBatchable();
    for (const Factor& factor : raisedTo(placedFactorsOf(gate, places), wholeExponentOf(gate)))
        appendFactor(factor, gate, tape, keepsPhase, gates);
}

}  // namespace quest::circuit
