// Pauli sums, circuits, their options and their runs.
#include <nanobind/ndarray.h>
#include <nanobind/stl/tuple.h>

#include <climits>
#include <limits>

#include "core.hpp"
#include "quest/include/gradients.h"

namespace quest::python {

namespace {

using Term = std::tuple<unsigned long long, unsigned long long, qcomp>;
using Values = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Output = nb::ndarray<double, nb::c_contig, nb::device::cpu>;

std::vector<Term> takeTerms(PauliStrSum sum) {
    const OwnedSum owned(sum);
    std::vector<Term> terms;
    terms.reserve(sum.numTerms);
    for (qindex k = 0; k < sum.numTerms; k++)
        terms.emplace_back(sum.strings[k].lowPaulis, sum.strings[k].highPaulis, sum.coeffs[k]);
    return terms;
}

void bindSums(nb::module_& module) {
    nb::class_<OwnedSum>(module, "PauliSum").def("__init__", [](OwnedSum* self, const std::vector<Term>& terms) {
        std::vector<PauliStr> strings;
        std::vector<qcomp> weights;
        for (const auto& [low, high, weight] : terms) {
            strings.push_back({low, high});
            weights.push_back(weight);
        }
        new (self) OwnedSum(createPauliStrSum(strings.data(), weights.data(), std::ssize(terms)));
    });
    // Parsing a label is brief, so this call keeps the GIL: to take it back from a busy thread would cost far more.
    module.def("parse_terms", [](const char* text) { return takeTerms(createPauliStrSumFromText(text)); });
    module.def("read_terms", [](const nb::bytes& path) {
        const char* const name = path.c_str();
        const LibraryCall call;
        return takeTerms(createPauliStrSumFromTextFile(name));
    });
}

/// Gives Python the library's gates and limits, so that it can refuse an argument at the user's call.
void bindGatesAndLimits(nb::module_& module) {
    nb::dict gates;
    for (int k = 0; k < getQuESTNumGates(); k++) {
        const QuESTGateInfo gate = getQuESTGateInfo(k);
        gates[gate.name] = nb::make_tuple(gate.numAngles, gate.numControls + gate.numTargets);
    }
    module.attr("GATES") = gates;
    const CircuitLimits limits = getCircuitLimits();
    module.attr("MAX_SHOTS") = limits.maxShots;
    module.attr("MAX_QUBITS") = limits.maxQubits;
    module.attr("MAX_MATRIX_QUBITS") = limits.maxMatrixQubits;
    module.attr("MAX_CHANNEL_QUBITS") = limits.maxChannelQubits;
    module.attr("MAX_PAULI_QUBITS") = sizeof(PauliStr) * CHAR_BIT / 2;
    module.attr("MAX_SEED") = std::numeric_limits<decltype(CircuitResult::seed)>::max();
    module.attr("MAX_INT") = INT_MAX;
}

void bindOptions(nb::module_& module) {
    nb::class_<OwnedOptions>(module, "Options")
        .def("__init__", [](OwnedOptions* self) { new (self) OwnedOptions(createCircuitOptions()); })
        .def("set", [](const OwnedOptions& self, const char* name,
                       const char* value) { setCircuitOption(self.get(), name, value); })
        .def("set_noise", [](const OwnedOptions& self, const char* json) { setCircuitNoiseFromStr(self.get(), json); })
        .def("set_noise_file",
             [](const OwnedOptions& self, const nb::bytes& path) { setCircuitNoiseFromFile(self.get(), path.c_str()); })
        .def("set_observable",
             [](const OwnedOptions& self, const OwnedSum& sum) { setCircuitObservable(self.get(), sum.get()); });
}

/// Each input's name, with the names of its variables.
nb::dict inputsOf(const OwnedCircuit& circuit) {
    nb::dict inputs;
    qindex variable = 0;
    for (int k = 0; k < getCircuitNumParams(circuit.get()); k++) {
        nb::list names;
        for (const qindex end = variable + getCircuitParamNumVariables(circuit.get(), k); variable < end; variable++)
            names.append(getCircuitVariableName(circuit.get(), variable));
        inputs[getCircuitParamName(circuit.get(), k)] = names;
    }
    return inputs;
}

nb::dict run(const OwnedCircuit& circuit, const OwnedOptions& options) {
    const CircuitResult result = [&] {
        const LibraryCall call;
        return runCircuit(circuit.get(), options.get());
    }();
    nb::list uses;
    for (qindex rule = 0; rule < result.numNoiseRules; rule++) uses.append(getNoiseRuleUses(result.counts, rule));
    nb::dict fields;
    fields["counts"] = takeCounts(result.counts);
    fields["noise_rule_uses"] = nb::tuple(uses);
    fields["shots"] = result.numShots;
    fields["seed"] = result.seed;
    fields["expectation"] = result.expectation;
    fields["expectation_error"] = result.expectationError;
    fields["device"] = result.isGpuAccelerated ? "gpu" : "cpu";
    fields["is_density_matrix"] = result.isDensityMatrix;
    fields["num_simulated_qubits"] = result.numSimulatedQubits;
    fields["num_gates"] = result.numGates;
    fields["num_histories"] = result.numHistories;
    fields["seconds"] = result.simulationSeconds + result.samplingSeconds + result.observableSeconds;
    return fields;
}

qindex checkedNumSets(const OwnedCircuit& circuit, const Values& values, const Output& energies) {
    if (static_cast<qindex>(values.shape(1)) != getCircuitNumVariables(circuit.get()) ||
        energies.size() != values.shape(0))
        throw Refusal("The arrays do not fit the circuit's variables.");
    return static_cast<qindex>(values.shape(0));
}

void calcEnergies(const OwnedCircuit& circuit, const OwnedOptions& options, const Values& values,
                  const Output& energies) {
    calcCircuitEnergies(circuit.get(), options.get(), values.data(), checkedNumSets(circuit, values, energies),
                        energies.data());
}

void calcGradients(const OwnedCircuit& circuit, const OwnedOptions& options, const Values& values,
                   const Output& energies, const Output& gradients) {
    if (gradients.size() != values.size()) throw Refusal("The gradients do not fit the values.");
    calcCircuitGradients(circuit.get(), options.get(), values.data(), checkedNumSets(circuit, values, energies),
                         energies.data(), gradients.data());
}

void parse(OwnedCircuit* self, const nb::bytes& source, const nb::bytes& name) {
    const std::string_view text(source.c_str(), source.size());
    const char* const path = name.c_str();
    const LibraryCall call;
    new (self) OwnedCircuit(createCircuitFromBuffer(text.data(), text.size(), path));
}

}  // namespace

nb::dict takeCounts(ShotCounts counts) {
    const Owned<ShotCounts, destroyShotCounts> owned(counts);
    nb::dict histogram;
    for (qindex k = 0; k < counts.numOutcomes; k++) {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
        histogram[getShotOutcome(counts, k)] = getShotCount(counts, k);
    }
    return histogram;
}

void bindCircuits(nb::module_& module) {
    bindSums(module);
    bindGatesAndLimits(module);
    bindOptions(module);
    nb::class_<OwnedCircuit>(module, "Circuit")
        .def("__init__", parse)
        .def("num_qubits", [](const OwnedCircuit& self) { return getCircuitNumQubits(self.get()); })
        .def("inputs", inputsOf)
        .def("set_real",
             [](const OwnedCircuit& self, const char* name, double value) { setCircuitParam(self.get(), name, value); })
        .def("set_text", [](const OwnedCircuit& self, const char* name,
                            const char* value) { setCircuitParamFromStr(self.get(), name, value); })
        .def("run", run)
        .def("energies", calcEnergies, Unlocked())
        .def("gradients", calcGradients, Unlocked());
}

}  // namespace quest::python
