// The circuit builder and its channels. These calls keep the GIL, which also gives a builder to one thread at a time.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/unique_ptr.h>

#include <algorithm>
#include <bit>
#include <climits>

#include "lists.hpp"

namespace quest::python {

namespace {

using OwnedChannel = Owned<CircuitChannel, destroyCircuitChannel>;
using Complexes = Array<const qcomp>;

struct Builder : Owned<CircuitBuilder, destroyCircuitBuilder> {
    using Owned::Owned;
    std::vector<SnapshotMode> snapshotModes;
};

using Class = nb::class_<Builder>;

void checkPowerOfTwo(std::size_t size, qindex exponent) {
    if (!std::has_single_bit(size) || std::countr_zero(size) != exponent)
        throw Refusal("The array has " + std::to_string(size) + " elements, but needs 2^" + std::to_string(exponent) +
                      ".");
}

std::unique_ptr<OwnedChannel> createKraus(const Complexes& operators) {
    if (operators.ndim() != 3 || operators.shape(1) != operators.shape(2) || !std::has_single_bit(operators.shape(1)))
        throw Refusal("Kraus operators must be a list of square matrices whose size is a power of two.");
    return std::make_unique<OwnedChannel>(createKrausChannel(std::countr_zero(operators.shape(1)), operators.data(),
                                                             static_cast<qindex>(operators.shape(0))));
}

template <auto create>
std::unique_ptr<OwnedChannel> createOfStrings(int width, const std::string& paulis, nb::handle numbers) {
    const List<double> weights(numbers);
    checkSize(paulis.size(), qindex{width} * weights.count(), "letters");
    return std::make_unique<OwnedChannel>(create(width, paulis.c_str(), weights.data(), weights.count()));
}

Expr ofUint(const Builder& self, const nb::int_& value, int width) {
    constexpr int wordBits = sizeof(unsigned long long) * CHAR_BIT;
    if (value < nb::int_(0) || nb::cast<int>(value.attr("bit_length")()) > std::max(width, 0))
        throw Refusal("An integer does not fit in " + std::to_string(width) + " unsigned bits.");
    std::vector<unsigned long long> words((std::max(width, 0) / wordBits) + 1);
    nb::object rest = value;
    for (unsigned long long& word : words) {
        word = PyLong_AsUnsignedLongLongMask(rest.ptr());
        rest = rest >> nb::int_(wordBits);
    }
    return {getCircuitExprOfUint(self.get(), words.data(), width)};
}

void bindDeclarations(Class& type) {
    type.def("add_bits",
             [](const Builder& self, const char* name, qindex size) { return addCircuitBits(self.get(), name, size); })
        .def("add_parameter",
             [](const Builder& self, const char* name) { return Expr{addCircuitParam(self.get(), name)}; })
        .def("add_parameter_array", [](const Builder& self, const char* name,
                                       qindex size) { return Expr{addCircuitParamArray(self.get(), name, size)}; })
        .def("add_variable", [](const Builder& self, int kind, int width) {
            return Expr{addCircuitVariable(self.get(), static_cast<CircuitType>(kind), width)};
        });
}

void bindExpressions(Class& type) {
    type.def("of_bool", [](const Builder& self, bool value) { return Expr{getCircuitExprOfBool(self.get(), value)}; })
        .def("of_real", [](const Builder& self, double value) { return Expr{getCircuitExprOfReal(self.get(), value)}; })
        .def("of_uint", ofUint)
        .def("of_bit", [](const Builder& self, qindex bit) { return Expr{getCircuitExprOfBit(self.get(), bit)}; })
        .def("of_bits",
             [](const Builder& self, nb::handle given) {
                 const List<qindex> bits(given);
                 return Expr{getCircuitExprOfBits(self.get(), bits.data(), bits.count())};
             })
        .def(
            "operate",
            [](const Builder& self, const char* operation, Expr first, std::optional<Expr> second) {
                return Expr{
                    getCircuitExprOfOperation(self.get(), operation, first.number, second ? second->number : 0)};
            },
            nb::arg(), nb::arg(), nb::arg("second") = nb::none())
        .def("cast", [](const Builder& self, Expr operand, int kind, int width) {
            return Expr{getCircuitExprOfCast(self.get(), operand.number, static_cast<CircuitType>(kind), width)};
        });
}

void addGate(const Builder& self, int gate, nb::handle givenQubits, nb::handle givenAngles, nb::handle modifiers) {
    const List<int> qubits(givenQubits);
    const List<CircuitAngle> angles(givenAngles);
    checkOperands(gate, qubits.size(), angles.size());
    addCircuitGate(self.get(), gate, qubits.data(), angles.data(), Modifiers(modifiers).get());
}

void addGates(const Builder& self, nb::handle givenGates, nb::handle givenQubits, nb::handle givenAngles) {
    const List<int> gates(givenGates);
    const List<int> qubits(givenQubits);
    const auto add = [&](std::span<const double> values, const CircuitExpr* exprs) {
        addCircuitGates(self.get(), gates.data(), gates.count(), qubits.data(), qubits.count(), values.data(), exprs,
                        std::ssize(values));
    };
    if (Array<const double> array; nb::ndarray_check(givenAngles) && nb::try_cast(givenAngles, array, false))
        return add({array.data(), array.size()}, nullptr);
    const List<CircuitAngle> angles(givenAngles);
    std::vector<double> values;
    std::vector<CircuitExpr> exprs;
    for (const CircuitAngle& angle : angles.span()) {
        values.push_back(angle.value);
        exprs.push_back(angle.expr);
    }
    add(values, exprs.data());
}

void addMatrix(const Builder& self, nb::handle qubits, const Complexes& matrix, nb::handle modifiers,
               const std::optional<std::string>& name) {
    const List<int> targets(qubits);
    checkPowerOfTwo(matrix.size(), qindex{2} * targets.count());
    addCircuitMatrix(self.get(), targets.data(), targets.count(), matrix.data(), Modifiers(modifiers).get(),
                     name ? name->c_str() : nullptr);
}

void addDiagonal(const Builder& self, nb::handle qubits, const Complexes& elements, nb::handle modifiers) {
    const List<int> targets(qubits);
    checkPowerOfTwo(elements.size(), targets.count());
    addCircuitDiagonal(self.get(), targets.data(), targets.count(), elements.data(), Modifiers(modifiers).get());
}

void addMultiplexer(const Builder& self, nb::handle givenTargets, nb::handle givenSelectors, const Complexes& matrices,
                    nb::handle modifiers) {
    const List<int> targets(givenTargets);
    const List<int> selectors(givenSelectors);
    checkPowerOfTwo(matrices.size(), (qindex{2} * targets.count()) + selectors.count());
    addCircuitMultiplexer(self.get(), targets.data(), targets.count(), selectors.data(), selectors.count(),
                          matrices.data(), Modifiers(modifiers).get());
}

void addPauliRotation(const Builder& self, const std::string& paulis, nb::handle given, nb::handle angle,
                      nb::handle modifiers) {
    const List<int> qubits(given);
    checkSize(paulis.size(), qubits.count(), "letters");
    addCircuitPauliRotation(self.get(), paulis.c_str(), qubits.data(), qubits.count(),
                            List<CircuitAngle>::convert(angle), Modifiers(modifiers).get());
}

void addExcitation(const Builder& self, nb::handle given, nb::handle angle, nb::handle modifiers) {
    const List<int> qubits(given);
    addCircuitExcitation(self.get(), qubits.data(), qubits.count(), List<CircuitAngle>::convert(angle),
                         Modifiers(modifiers).get());
}

void addGatesOf(const Builder& self, const OwnedCircuit& circuit, nb::handle given, bool isInverse) {
    const List<int> qubits(given);
    checkSize(qubits.size(), getCircuitNumQubits(circuit.get()), "qubits");
    addCircuitGatesOf(self.get(), circuit.get(), qubits.data(), isInverse);
}

void bindGates(Class& type) {
    const auto modifiers = nb::arg("modifiers") = nb::none();
    type.def("gate", addGate, nb::arg(), nb::arg(), nb::arg(), modifiers)
        .def("gates", addGates)
        .def("matrix", addMatrix, nb::arg(), nb::arg(), modifiers, nb::arg("name") = nb::none())
        .def("diagonal", addDiagonal, nb::arg(), nb::arg(), modifiers)
        .def("multiplexer", addMultiplexer, nb::arg(), nb::arg(), nb::arg(), modifiers)
        .def("pauli_rotation", addPauliRotation, nb::arg(), nb::arg(), nb::arg(), modifiers)
        .def("excitation", addExcitation, nb::arg(), nb::arg(), modifiers)
        .def("gates_of", addGatesOf);
}

template <auto add, int numIndicesPerElement>
void addState(const Builder& self, nb::handle given, const Complexes& elements) {
    const List<int> qubits(given);
    checkPowerOfTwo(elements.size(), qindex{numIndicesPerElement} * qubits.count());
    add(self.get(), qubits.data(), qubits.count(), elements.data());
}

qindex addSnapshot(Builder& self, int kind, int mode, nb::handle givenQubits, nb::handle givenIndices,
                   const std::vector<const OwnedSparseSum*>& observables) {
    const List<int> qubits(givenQubits);
    const List<qindex> indices = givenIndices.is_none() ? List<qindex>() : List<qindex>(givenIndices);
    std::vector<SparsePauliSum> sums;
    sums.reserve(observables.size());
    for (const OwnedSparseSum* sum : observables) sums.push_back(sum == nullptr ? SparsePauliSum{} : sum->get());
    const SnapshotSpec spec{.kind = static_cast<SnapshotKind>(kind),
                            .mode = static_cast<SnapshotMode>(mode),
                            .qubits = qubits.data(),
                            .numQubits = qubits.count(),
                            .indices = givenIndices.is_none() ? nullptr : indices.data(),
                            .numIndices = indices.count(),
                            .observables = sums.empty() ? nullptr : sums.data(),
                            .numObservables = std::ssize(sums),
                            .reserved = {}};
    const qindex number = addCircuitSnapshot(self.get(), spec);
    self.snapshotModes.push_back(spec.mode);
    return number;
}

void bindOtherInstructions(Class& type) {
    type.def("channel",
             [](const Builder& self, const OwnedChannel& channel, nb::handle given) {
                 const List<int> qubits(given);
                 addCircuitChannel(self.get(), channel.get(), qubits.data(), qubits.count());
             })
        .def("readout_error",
             [](const Builder& self, nb::handle given, const Array<const double>& probabilities) {
                 const List<qindex> bits(given);
                 checkPowerOfTwo(probabilities.size(), qindex{2} * bits.count());
                 addCircuitReadoutError(self.get(), bits.data(), bits.count(), probabilities.data());
             })
        .def("state_vector", addState<addCircuitStateVector, 1>)
        .def("density_matrix", addState<addCircuitDensityMatrix, 2>)
        .def("measure",
             [](const Builder& self, nb::handle givenQubits, nb::handle givenBits) {
                 const List<int> qubits(givenQubits);
                 const List<qindex> bits(givenBits);
                 checkSize(bits.size(), qubits.count(), "bits");
                 addCircuitMeasurement(self.get(), qubits.data(), bits.data(), qubits.count());
             })
        .def("reset",
             [](const Builder& self, nb::handle given) {
                 const List<int> qubits(given);
                 addCircuitReset(self.get(), qubits.data(), qubits.count());
             })
        .def("snapshot", addSnapshot, nb::arg(), nb::arg(), nb::arg(), nb::arg("indices") = nb::none(),
             nb::arg("observables") = nb::tuple());
}

void beginFor(const Builder& self, std::optional<Expr> variable, nb::handle given) {
    const CircuitExpr place = variable ? variable->number : 0;
    if (nb::isinstance<nb::int_>(given))
        return beginCircuitFor(self.get(), place, nullptr, List<qindex>::convert(given));
    const List<qindex> values(given);
    beginCircuitFor(self.get(), place, values.data(), values.count());
}

void bindControl(Class& type) {
    type.def("store", [](const Builder& self, Expr place,
                         Expr value) { addCircuitStore(self.get(), place.number, value.number); })
        .def("begin_if", [](const Builder& self, Expr condition) { beginCircuitIf(self.get(), condition.number); })
        .def("begin_else", [](const Builder& self) { beginCircuitElse(self.get()); })
        .def("begin_while",
             [](const Builder& self, Expr condition) { beginCircuitWhile(self.get(), condition.number); })
        .def("begin_for", beginFor, nb::arg().none(), nb::arg())
        .def("add_break", [](const Builder& self) { addCircuitBreak(self.get()); })
        .def("add_continue", [](const Builder& self) { addCircuitContinue(self.get()); })
        .def("end_block", [](const Builder& self) { endCircuitBlock(self.get()); });
}

}  // namespace

void bindBuilders(nb::module_& module) {
    nb::class_<Expr>(module, "Expr").def(nb::init<CircuitExpr>()).def_ro("number", &Expr::number);
    nb::class_<OwnedChannel>(module, "Channel")
        .def_static("kraus", createKraus)
        .def_static("pauli", createOfStrings<createPauliChannel>)
        .def_static("lindblad", createOfStrings<createPauliLindbladChannel>);

    Class type(module, "Builder");
    type.def("__init__", [](Builder* self, int numQubits) { new (self) Builder(createCircuitBuilder(numQubits)); })
        .def("copy",
             [](const Builder& self) {
                 auto twin = std::make_unique<Builder>(createCloneCircuitBuilder(self.get()));
                 twin->snapshotModes = self.snapshotModes;
                 return twin;
             })
        .def("finish",
             [](const Builder& self) {
                 auto circuit = std::make_unique<OwnedCircuit>(createCircuitFromBuilder(self.get()));
                 circuit->snapshotModes = self.snapshotModes;
                 return circuit;
             })
        .def("num_instructions", [](const Builder& self) { return getCircuitBuilderNumInstructions(self.get()); });
    bindDeclarations(type);
    bindExpressions(type);
    bindGates(type);
    bindOtherInstructions(type);
    bindControl(type);
}

}  // namespace quest::python
