/** @file
 * The calls of builder.h that take a builder, and addCircuitSnapshot(). They turn pointers and counts into lists, and
 * circuit/builder.hpp checks what those hold.
 */
#include "circuit/builder.hpp"

#include <cstring>

#include "api/support/boundary.hpp"
#include "api/support/builder_objects.hpp"
#include "api/support/refusal.hpp"
#include "circuit/builder_checks.hpp"
#include "core/operations/gate_table.hpp"
#include "quest/include/snapshots.h"

namespace {

using namespace quest;
using namespace quest::circuit;

api::HandleTable<Builder>& liveBuilders() {
    return api::HandleTable<Builder>::instance("The CircuitBuilder was destroyed, or was never created.");
}

template <typename Body>
auto change(const char* function, CircuitBuilder builder, bool isInstruction, const Body& body) {
    return api::call(function, [&] {
        api::SlotLock lock;
        return liveBuilders().hold(builder.handle, lock)->change(isInstruction, body);
    });
}

template <typename Body>
auto addInstruction(const char* function, CircuitBuilder builder, const Body& body) {
    return change(function, builder, true, body);
}

/// For a declaration or an expression, which is not an instruction.
template <typename Body>
qindex declare(const char* function, CircuitBuilder builder, const Body& body) {
    return change(function, builder, false, body);
}

template <typename Element>
std::span<const Element> listOf(const Element* elements, qindex count, std::string_view noun) {
    if (count < 0) refuseAs(Fault::operand, "the number of {} is {}, which is negative", noun, count);
    if (elements == nullptr && count > 0)
        refuseAs(Fault::operand, "the {} are a null pointer; give {} of them", noun, count);
    return {elements, static_cast<std::size_t>(count)};
}

const char* textOf(const char* text, std::string_view role) {
    if (text == nullptr) refuseAs(Fault::operand, "the {} is a null pointer; give it as text", role);
    return text;
}

/// C lets an enumeration hold any integer, which C++ must not load as one.
template <typename Enumeration>
int checkedChoice(const Enumeration& choice, Enumeration last, std::string_view role) {
    int value = 0;
    static_assert(sizeof choice == sizeof value);
    std::memcpy(&value, &choice, sizeof value);
    if (value < 0 || value > static_cast<int>(last))
        refuseAs(Fault::operand, "{} is not a {}; use one of its named values", value, role);
    return value;
}

ExprType integerType(int width) {
    if (const std::int64_t limit = Limits().variableSize; width < 1 || width >= limit)
        refuseAs(width < 1 ? Fault::operand : Fault::limit, "the integer's width is {}; make it from 1 to {}", width,
                 limit - 1);
    return {Kind::unsignedInteger, static_cast<std::uint32_t>(width)};
}

ExprType typeOf(const CircuitType& type, int width) {
    const int choice = checkedChoice(type, CIRCUIT_TYPE_REAL, "CircuitType");
    if (choice == CIRCUIT_TYPE_UINT) return integerType(width);
    return {choice == CIRCUIT_TYPE_BOOL ? Kind::boolean : Kind::real};
}

Angle angleOf(CircuitAngle angle) { return {angle.value, angle.expr}; }

GateModifiers modifiersOf(const CircuitModifiers* given) {
    if (given == nullptr) return {};
    const std::span controls = listOf(given->controls, given->numControls, "controls");
    return {controls, {given->states, given->states == nullptr ? 0 : controls.size()}, angleOf(given->power)};
}

/// The position in builtinGates() of a public number. As in getQuESTGateInfo(), OpenQASM 3's `U` has none.
int positionOfGate(int number) {
    static const int omitted = findVersion3U();
    static const int count = static_cast<int>(builtinGates().size()) - 1;
    if (number < 0 || number >= count)
        refuseAs(Fault::operand, "there is no gate {}; use a number from 0 to {}, as getQuESTGateInfo() does", number,
                 count - 1);
    return number < omitted ? number : number + 1;
}

/// `angleAt(k)` gives the gate's angle k.
template <typename AngleAt>
void addTableGate(Builder& target, int position, std::span<const int> qubits, const AngleAt& angleAt,
                  const GateModifiers& modifiers) {
    std::array<Angle, maxTableAngles> angles{};
    const int count = target.program().gates[position].numParameters;
    for (int k = 0; k < count; k++) angles.at(k) = angleAt(k);
    target.addGate(position, qubits, std::span(angles).first(count), modifiers);
}

}  // namespace

CircuitBuilder createCircuitBuilder(int numQubits) {
    return api::call(__func__, [&] { return CircuitBuilder{liveBuilders().create(numQubits)}; });
}

CircuitBuilder createCloneCircuitBuilder(CircuitBuilder builder) {
    return api::call(__func__,
                     [&] { return CircuitBuilder{liveBuilders().create(*liveBuilders().find(builder.handle))}; });
}

void destroyCircuitBuilder(CircuitBuilder builder) {
    api::call(__func__, [&] { liveBuilders().destroy(builder.handle); });
}

Circuit createCircuitFromBuilder(CircuitBuilder builder) {
    return api::call(__func__,
                     [&] { return Circuit{liveCircuits().create(liveBuilders().find(builder.handle)->finish())}; });
}

qindex getCircuitBuilderNumInstructions(CircuitBuilder builder) {
    return api::call(__func__, [&] { return qindex{liveBuilders().find(builder.handle)->numInstructions()}; });
}

qindex addCircuitBits(CircuitBuilder builder, const char* name, qindex numBits) {
    return declare(__func__, builder, [&](Builder& target) { return target.addBits(textOf(name, "name"), numBits); });
}

CircuitExpr addCircuitParam(CircuitBuilder builder, const char* name) {
    return declare(__func__, builder, [&](Builder& target) { return target.addParameter(textOf(name, "name")); });
}

CircuitExpr addCircuitParamArray(CircuitBuilder builder, const char* name, qindex size) {
    return declare(__func__, builder,
                   [&](Builder& target) { return target.addParameters(textOf(name, "name"), size); });
}

CircuitExpr addCircuitVariable(CircuitBuilder builder, CircuitType type, int width) {
    return declare(__func__, builder, [&](Builder& target) { return target.addVariable(typeOf(type, width)); });
}

CircuitExpr getCircuitExprOfBool(CircuitBuilder builder, bool value) {
    return declare(__func__, builder, [&](Builder& target) { return target.expressionOfBool(value); });
}

CircuitExpr getCircuitExprOfReal(CircuitBuilder builder, double value) {
    return declare(__func__, builder, [&](Builder& target) { return target.expressionOfReal(value); });
}

CircuitExpr getCircuitExprOfUint(CircuitBuilder builder, const unsigned long long* words, int width) {
    return declare(__func__, builder, [&](Builder& target) {
        const ExprType type = integerType(width);
        return target.expressionOfInteger(listOf(words, (width + wordBits - 1) / wordBits, "words"), type);
    });
}

CircuitExpr getCircuitExprOfBit(CircuitBuilder builder, qindex bit) {
    return declare(__func__, builder, [&](Builder& target) { return target.expressionOfBit(bit); });
}

CircuitExpr getCircuitExprOfBits(CircuitBuilder builder, const qindex* bits, int numBits) {
    return declare(__func__, builder,
                   [&](Builder& target) { return target.expressionOfBits(listOf(bits, numBits, "bits")); });
}

CircuitExpr getCircuitExprOfOperation(CircuitBuilder builder, const char* operation, CircuitExpr first,
                                      CircuitExpr second) {
    return declare(__func__, builder, [&](Builder& target) {
        return target.expressionOfOperation(textOf(operation, "operation"), first, second);
    });
}

CircuitExpr getCircuitExprOfCast(CircuitBuilder builder, CircuitExpr operand, CircuitType type, int width) {
    return declare(__func__, builder,
                   [&](Builder& target) { return target.expressionOfCast(operand, typeOf(type, width)); });
}

void addCircuitGate(CircuitBuilder builder, int gate, const int* qubits, const CircuitAngle* angles,
                    const CircuitModifiers* modifiers) {
    addInstruction(__func__, builder, [&](Builder& target) {
        const int position = positionOfGate(gate);
        const Gate& info = target.program().gates[position];
        const std::span given = listOf(angles, info.numParameters, "angles");
        addTableGate(
            target, position, listOf(qubits, info.numQubits, "qubits"), [&](int k) { return angleOf(given[k]); },
            modifiersOf(modifiers));
    });
}

void addCircuitGates(CircuitBuilder builder, const int* gates, qindex numGates, const int* qubits, qindex numQubits,
                     const double* angles, const CircuitExpr* exprs, qindex numAngles) {
    addInstruction(__func__, builder, [&](Builder& target) {
        const std::span allQubits = listOf(qubits, numQubits, "qubits");
        const std::span allAngles = listOf(angles, numAngles, "angles");
        qindex qubit = 0;
        qindex angle = 0;
        const auto angleAt = [&](int k) {
            return Angle{allAngles[angle + k], exprs == nullptr ? 0 : exprs[angle + k]};
        };
        const auto refuseCounts = [&](std::string_view extent, qindex wantedQubits, qindex wantedAngles) {
            refuseAs(Fault::operand,
                     "the gates take {}{} qubits and {} angles, but the lists have {} and {}; give each gate its own",
                     extent, wantedQubits, wantedAngles, numQubits, numAngles);
        };
        for (const int gate : listOf(gates, numGates, "gates")) {
            const int position = positionOfGate(gate);
            const Gate& info = target.program().gates[position];
            if (qubit + info.numQubits > numQubits || angle + info.numParameters > numAngles)
                refuseCounts("at least ", qubit + info.numQubits, angle + info.numParameters);
            addTableGate(target, position, allQubits.subspan(qubit, info.numQubits), angleAt, {});
            qubit += info.numQubits;
            angle += info.numParameters;
        }
        if (qubit != numQubits || angle != numAngles) refuseCounts("", qubit, angle);
    });
}

void addCircuitMatrix(CircuitBuilder builder, const int* targets, int numTargets, const qcomp* matrix,
                      const CircuitModifiers* modifiers, const char* name) {
    addInstruction(__func__, builder, [&](Builder& target) {
        target.addMatrices(NativeGate::Kind::matrix, name == nullptr ? "unitary" : name,
                           listOf(targets, numTargets, "targets"), {}, matrix, modifiersOf(modifiers));
    });
}

void addCircuitDiagonal(CircuitBuilder builder, const int* targets, int numTargets, const qcomp* elements,
                        const CircuitModifiers* modifiers) {
    addInstruction(__func__, builder, [&](Builder& target) {
        target.addMatrices(NativeGate::Kind::diagonal, "diagonal", listOf(targets, numTargets, "targets"), {}, elements,
                           modifiersOf(modifiers));
    });
}

void addCircuitMultiplexer(CircuitBuilder builder, const int* targets, int numTargets, const int* selectors,
                           int numSelectors, const qcomp* matrices, const CircuitModifiers* modifiers) {
    addInstruction(__func__, builder, [&](Builder& target) {
        target.addMatrices(NativeGate::Kind::multiplexer, "multiplexer", listOf(targets, numTargets, "targets"),
                           listOf(selectors, numSelectors, "selectors"), matrices, modifiersOf(modifiers));
    });
}

void addCircuitPauliRotation(CircuitBuilder builder, const char* paulis, const int* qubits, int numQubits,
                             CircuitAngle angle, const CircuitModifiers* modifiers) {
    addInstruction(__func__, builder, [&](Builder& target) {
        target.addPauliRotation(paulis, listOf(qubits, numQubits, "qubits"), angleOf(angle), modifiersOf(modifiers));
    });
}

void addCircuitExcitation(CircuitBuilder builder, const int* qubits, int numQubits, CircuitAngle angle,
                          const CircuitModifiers* modifiers) {
    addInstruction(__func__, builder, [&](Builder& target) {
        target.addExcitation(listOf(qubits, numQubits, "qubits"), angleOf(angle), modifiersOf(modifiers));
    });
}

void addCircuitGatesOf(CircuitBuilder builder, Circuit circuit, const int* qubits, bool isInverse) {
    addInstruction(__func__, builder, [&](Builder& target) {
        const auto bound = liveCircuits().find(circuit.handle);
        target.addGatesOf(bound->program(), bound->inputs(), listOf(qubits, bound->program().numQubits, "qubits"),
                          isInverse);
    });
}

void addCircuitChannel(CircuitBuilder builder, CircuitChannel channel, const int* qubits, int numQubits) {
    addInstruction(__func__, builder, [&](Builder& target) {
        target.addChannel(channelOf(channel), listOf(qubits, numQubits, "qubits"));
    });
}

void addCircuitReadoutError(CircuitBuilder builder, const qindex* bits, int numBits, const double* probabilities) {
    addInstruction(__func__, builder,
                   [&](Builder& target) { target.addReadoutError(listOf(bits, numBits, "bits"), probabilities); });
}

void addCircuitStateVector(CircuitBuilder builder, const int* qubits, int numQubits, const qcomp* amps) {
    addInstruction(__func__, builder,
                   [&](Builder& target) { target.addPreparation(listOf(qubits, numQubits, "qubits"), amps, false); });
}

void addCircuitDensityMatrix(CircuitBuilder builder, const int* qubits, int numQubits, const qcomp* matrix) {
    addInstruction(__func__, builder,
                   [&](Builder& target) { target.addPreparation(listOf(qubits, numQubits, "qubits"), matrix, true); });
}

void addCircuitMeasurement(CircuitBuilder builder, const int* qubits, const qindex* bits, int numQubits) {
    addInstruction(__func__, builder, [&](Builder& target) {
        const std::span measured = listOf(qubits, numQubits, "qubits");
        target.addMeasurement(measured, listOf(bits, numQubits, "bits"));
    });
}

void addCircuitReset(CircuitBuilder builder, const int* qubits, int numQubits) {
    addInstruction(__func__, builder, [&](Builder& target) { target.addReset(listOf(qubits, numQubits, "qubits")); });
}

qindex addCircuitSnapshot(CircuitBuilder builder, SnapshotSpec spec) {
    return addInstruction(__func__, builder, [&](Builder& target) {
        const std::span qubits = listOf(spec.qubits, spec.numQubits, "qubits");
        const std::span indices = listOf(spec.indices, spec.numIndices, "indices");
        SnapshotRequest request{
            .kind = static_cast<SnapshotRequest::Kind>(checkedChoice(spec.kind, SNAPSHOT_EXPECTATIONS, "SnapshotKind")),
            .mode = static_cast<SnapshotRequest::Mode>(checkedChoice(spec.mode, SNAPSHOT_BY_SHOT, "SnapshotMode")),
            .qubits = {qubits.begin(), qubits.end()},
            .hasIndices = spec.indices != nullptr,
            .indices = {indices.begin(), indices.end()}};
        for (const SparsePauliSum sum : listOf(spec.observables, spec.numObservables, "observables"))
            request.observables.push_back(sparseSumOf(sum));
        return qindex{target.addSnapshot(std::move(request))};
    });
}

void addCircuitStore(CircuitBuilder builder, CircuitExpr place, CircuitExpr value) {
    addInstruction(__func__, builder, [&](Builder& target) { target.addStore(place, value); });
}

void beginCircuitIf(CircuitBuilder builder, CircuitExpr condition) {
    addInstruction(__func__, builder, [&](Builder& target) { target.beginIf(condition); });
}

void beginCircuitElse(CircuitBuilder builder) {
    addInstruction(__func__, builder, [](Builder& target) { target.beginElse(); });
}

void beginCircuitWhile(CircuitBuilder builder, CircuitExpr condition) {
    addInstruction(__func__, builder, [&](Builder& target) { target.beginWhile(condition); });
}

void beginCircuitFor(CircuitBuilder builder, CircuitExpr variable, const qindex* values, qindex numValues) {
    addInstruction(__func__, builder, [&](Builder& target) { target.beginFor(variable, values, numValues); });
}

void addCircuitBreak(CircuitBuilder builder) {
    addInstruction(__func__, builder, [](Builder& target) { target.addLoopExit(true); });
}

void addCircuitContinue(CircuitBuilder builder) {
    addInstruction(__func__, builder, [](Builder& target) { target.addLoopExit(false); });
}

void endCircuitBlock(CircuitBuilder builder) {
    addInstruction(__func__, builder, [](Builder& target) { target.endBlock(); });
}

CircuitFault getCircuitFault() {
    const api::Refusal& refusal = api::latestRefusal();
    return {static_cast<CircuitFaultCode>(refusal.fault),
            refusal.instruction == noInstruction ? -1 : qindex{refusal.instruction},
            refusal.cause.c_str(),
            {}};
}
