// Circuits, their options and their runs.
#include <algorithm>
#include <climits>
#include <limits>

#include "lists.hpp"
#include "quest/include/batches.h"
#include "quest/include/cliffords.h"
#include "quest/include/gradients.h"

namespace quest::python {

namespace {

/// What one snapshot found, as arrays that keep the run's counts alive.
struct Reading {
    nb::object values;
    nb::object numVisits;
    nb::list outcomes;
    nb::object shots;
    nb::object entries;
};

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
        .def("set_observable", [](const OwnedOptions& self,
                                  const OwnedSparseSum& sum) { setCircuitSparseObservable(self.get(), sum.get()); })
        .def("set_values",
             [](const OwnedOptions& self, const Array<const double>& values) {
                 setCircuitValues(self.get(), values.size() == 0 ? nullptr : values.data(),
                                  static_cast<qindex>(values.size()));
             })
        .def("set_collective",
             [](const OwnedOptions& self, bool isCollective) { setCircuitCollective(self.get(), isCollective); })
        .def("set_record", [](OwnedOptions& self, bool isRecorded) {
            setCircuitShotRecord(self.get(), isRecorded);
            self.isRecorded = isRecorded;
        });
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

/// The array shares the counts' memory, since a snapshot may be as large as the state.
template <typename Element, typename... Sizes>
nb::object arrayOf(const Element* elements, nb::handle owner, Sizes... sizes) {
    // An empty array still needs an address.
    static const Element nothing{};
    auto* const data = const_cast<Element*>(elements == nullptr ? &nothing : elements);
    return nb::cast(nb::ndarray<nb::numpy, Element>(data, {static_cast<std::size_t>(sizes)...}, owner));
}

Reading readSnapshot(ShotCounts counts, nb::handle owner, qindex number, SnapshotMode mode) {
    const Snapshot found = getSnapshot(counts, number);
    nb::list outcomes;
    for (qindex entry = 0; mode != SNAPSHOT_MEAN && entry < found.numEntries; entry++)
        outcomes.append(getSnapshotOutcome(counts, number, entry));
    return {found.isComplex
                ? arrayOf(reinterpret_cast<const qcomp*>(found.values), owner, found.numEntries, found.entrySize)
                : arrayOf(found.values, owner, found.numEntries, found.entrySize),
            arrayOf(found.numVisits, owner, found.numEntries), outcomes,
            arrayOf(found.shots, owner, found.numShotVisits), arrayOf(found.entries, owner, found.numShotVisits)};
}

std::string cliffordStepsOf(const OwnedCircuit& circuit, const OwnedOptions& options) {
    return getCircuitCliffordSteps(circuit.get(), options.get());
}

nb::list includesOf(const OwnedCircuit& circuit) {
    nb::list paths;
    for (int k = 0; k < getCircuitNumIncludes(circuit.get()); k++)
        paths.append(nb::bytes(getCircuitIncludePath(circuit.get(), k)));
    return paths;
}

nb::dict fieldsOf(const OwnedCircuit& circuit, const OwnedOptions& options, const CircuitResult& result,
                  nb::handle owner) {
    nb::dict fields = outcomesOf(circuit, options, result.counts, owner, result.numShots);
    nb::list uses;
    for (qindex rule = 0; rule < result.numNoiseRules; rule++) uses.append(getNoiseRuleUses(result.counts, rule));
    fields["noise_rule_uses"] = nb::tuple(uses);
    fields["shots"] = result.numShots;
    fields["seed"] = result.seed;
    fields["expectation"] = result.expectation;
    fields["expectation_error"] = result.expectationError;
    fields["device"] = result.isGpuAccelerated ? "gpu" : "cpu";
    fields["is_density_matrix"] = result.isDensityMatrix;
    fields["num_simulated_qubits"] = result.numSimulatedQubits;
    fields["num_threads"] = result.numThreads;
    fields["num_gates"] = result.numGates;
    fields["num_histories"] = result.numHistories;
    fields["seconds"] = result.simulationSeconds + result.samplingSeconds + result.observableSeconds;
    return fields;
}

nb::dict run(const OwnedCircuit& circuit, const OwnedOptions& options) {
    const CircuitResult result = [&] {
        const LibraryCall call;
        return runCircuit(circuit.get(), options.get());
    }();
    return fieldsOf(circuit, options, result, ownerOf(result.counts));
}

nb::list runList(const std::vector<const OwnedCircuit*>& circuits, const std::vector<const OwnedOptions*>& options) {
    checkSize(options.size(), std::ssize(circuits), "options");
    std::vector<Circuit> circuitHandles;
    std::vector<CircuitOptions> optionHandles;
    for (std::size_t k = 0; k < circuits.size(); k++) {
        if (circuits[k] == nullptr || options[k] == nullptr) throw Refusal("A circuit or its options are None.");
        circuitHandles.push_back(circuits[k]->get());
        optionHandles.push_back(options[k]->get());
    }
    std::vector<CircuitResult> results(circuits.size());
    {
        const LibraryCall call;
        runCircuitList(circuitHandles.data(), optionHandles.data(), std::ssize(results), results.data());
    }
    std::vector<nb::capsule> owners;
    owners.reserve(results.size());
    for (const CircuitResult& result : results) owners.push_back(ownerOf(result.counts));
    nb::list found;
    for (std::size_t k = 0; k < results.size(); k++)
        found.append(fieldsOf(*circuits[k], *options[k], results[k], owners[k]));
    return found;
}

void parse(OwnedCircuit* self, const nb::bytes& source, const nb::bytes& name) {
    const std::string_view text(source.c_str(), source.size());
    const char* const path = name.c_str();
    const LibraryCall call;
    new (self) OwnedCircuit(createCircuitFromBuffer(text.data(), text.size(), path));
}

}  // namespace

nb::dict histogramOf(ShotCounts counts) {
    nb::dict histogram;
    for (qindex k = 0; k < counts.numOutcomes; k++) {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
        histogram[getShotOutcome(counts, k)] = getShotCount(counts, k);
    }
    return histogram;
}

nb::capsule ownerOf(ShotCounts counts) {
    return {new OwnedCounts(counts), [](void* dead) noexcept { delete static_cast<OwnedCounts*>(dead); }};
}

nb::dict outcomesOf(const OwnedCircuit& circuit, const OwnedOptions& options, ShotCounts counts, nb::handle owner,
                    qindex numShots) {
    const std::vector<SnapshotMode>& modes = circuit.snapshotModes;
    nb::list snapshots;
    for (qindex k = 0; k < std::ssize(modes); k++) snapshots.append(readSnapshot(counts, owner, k, modes[k]));
    const bool isRecorded = options.isRecorded || std::ranges::count(modes, SNAPSHOT_BY_SHOT) > 0;
    nb::dict fields;
    fields["counts"] = histogramOf(counts);
    fields["snapshots"] = snapshots;
    fields["record"] = isRecorded ? arrayOf(getShotRecord(counts), owner, numShots) : nb::none();
    return fields;
}

void bindCircuits(nb::module_& module) {
    bindGatesAndLimits(module);
    bindOptions(module);
    module.def("run_list", runList);
    nb::class_<Reading>(module, "Snapshot")
        .def_ro("values", &Reading::values)
        .def_ro("num_visits", &Reading::numVisits)
        .def_ro("outcomes", &Reading::outcomes)
        .def_ro("shots", &Reading::shots)
        .def_ro("entries", &Reading::entries);
    nb::class_<OwnedCircuit>(module, "Circuit")
        .def("__init__", parse)
        .def("num_qubits", [](const OwnedCircuit& self) { return getCircuitNumQubits(self.get()); })
        .def("inputs", inputsOf)
        .def("clifford_steps", cliffordStepsOf, Unlocked())
        .def("includes", includesOf)
        .def("set_text", [](const OwnedCircuit& self, const char* name,
                            const char* value) { setCircuitParamFromStr(self.get(), name, value); })
        .def("run", run);
}

}  // namespace quest::python
