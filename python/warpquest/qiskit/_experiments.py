"""Chooses a method for a circuit, runs it for each set of values, and words the results as Aer does."""

from __future__ import annotations

import functools
import time
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qiskit.circuit import QuantumCircuit
from qiskit.result.models import ExperimentResult, ExperimentResultData

from .. import _core
from ._errors import is_memory_failure, memory_failure, method_failure
from ._light_cone import names_in
from ._noise import Noise
from ._options import SUBSTITUTED_METHODS, library_options, memory_limit_mb
from ._saves import AMPLITUDES, OPERATOR_SAVES, SAVE_NAMES, STABILIZER_SAVES, Reading, Save
from ._shots import shuffled_shots
from ._stabilizers import StabilizerSave, aer_prefers_stabilizers, stabilizer_saves
from ._translation import Translation, evaluated

# Up to here, the automatic method takes a mean over noise exactly, on a density matrix.
_MAX_QUBITS_FOR_EXACT_NOISE = 12
# Up to here a density matrix costs next to nothing, so the automatic method follows Aer even if no error acts.
_MAX_QUBITS_FOR_AERS_CHOICE = 5
_STATE_SAVES = SAVE_NAMES - OPERATOR_SAVES - {"save_state"}
_OF_VECTORS = ("save_statevector", "save_statevector_dict", "save_amplitudes", "set_statevector", "initialize")
_LIBRARY_METHODS = {
    "automatic": "auto",
    "statevector": "trajectories",
    "unitary": "trajectories",
    "density_matrix": "density",
    "superop": "density",
}


def state_method(names: set[str], method: str) -> str:
    """The method for a circuit that has these instructions, as far as they decide it."""
    if method in SUBSTITUTED_METHODS:
        method = "automatic"
    return "density_matrix" if method == "automatic" and names & {"set_density_matrix", "superop"} else method


class Simulation:
    """A finished translation, and the options of its runs."""

    def __init__(self, translation: Translation, options: Mapping[str, Any], wants_mean: bool = False) -> None:
        """With `wants_mean`, the caller will add a snapshot of its own."""
        self.translation, self._shots = translation, options["shots"]
        program = translation.program
        self.method = program.method
        limit, size = options["max_memory_mb"] or -1, len(translation.active_qubits) * (1 + program.is_doubled)
        amplitude_bytes = 16 if options["precision"] == "double" else 8
        if self.method == "automatic":
            is_tight = 0 < limit < amplitude_bytes << 2 * size >> 20
            self.method = "statevector" if is_tight else self._automatic_method(wants_mean)
        is_density = _LIBRARY_METHODS[self.method] == "density"
        self.is_random = program.is_dynamic or (program.is_mixed and not is_density)
        """Whether the shots can end in different states."""
        self.required_mb = amplitude_bytes << size * (1 + is_density) >> 20
        if 0 < limit < self.required_mb:
            cause = (
                f"Required memory: {self.required_mb}M, max memory: {limit}M. Raise max_memory_mb, or use fewer qubits."
            )
            raise translation.blamed(memory_failure(cause))
        self.options = library_options(options)
        self.options.set("method", _LIBRARY_METHODS[self.method])
        self.options.set("shots", str(self._shots))

    def _automatic_method(self, wants_mean: bool) -> str:
        """Counts are alike by either method, so the library may choose. What is saved can depend on the choice."""
        translation = self.translation
        program, saves = translation.program, translation.saves.values()
        size = len(translation.active_qubits)
        if any(save.kind == AMPLITUDES for save in saves):
            return "statevector"
        if not program.is_mixed:
            follows_aer = size <= _MAX_QUBITS_FOR_AERS_CHOICE and aer_prefers_density(translation, self._shots)
            return "density_matrix" if follows_aer else "statevector"
        if not saves and not wants_mean:
            return "automatic"
        if any(not save.subtype.endswith("average") or save.name == "save_expval_var" for save in saves):
            return "density_matrix" if aer_prefers_density(translation, self._shots) else "statevector"
        return "density_matrix" if size <= _MAX_QUBITS_FOR_EXACT_NOISE and not program.is_dynamic else "automatic"

    def run(self, circuit: _core.Circuit, values: NDArray[np.float64], seed: int) -> dict[str, Any]:
        try:
            self.options.set("seed", str(seed))
            if values.size:
                self.options.set_values(values)
            return circuit.run(self.options)
        except _core.Error as error:
            if is_memory_failure(error) and 0 < self.required_mb.bit_length() <= 64:
                cause = f"{error.cause.rstrip('.')}. Required memory: {self.required_mb}M."
                raise self.translation.blamed(memory_failure(cause)) from None
            raise self.translation.blamed(error) from None


def aer_prefers_density(translation: Translation, shots: int) -> bool:
    """Aer's rule, which decides what save_state and the saves by shot hold under the automatic method."""
    return (
        translation.has_quantum_errors
        and not translation.program.is_dynamic
        and shots > 2 ** len(translation.active_qubits)
        and translation.names.isdisjoint(_OF_VECTORS)
    )


def _stabilizers(
    circuit: QuantumCircuit, names: set[str], sets: NDArray[np.float64], noise: Noise | None, method: str
) -> tuple[frozenset[str], list[dict[str, StabilizerSave]]]:
    """The names of the instructions that save a stabilizer state, and their saves for each set of values."""
    required = STABILIZER_SAVES & names if method in ("automatic", "stabilizer") else frozenset()
    served = required
    if "save_state" in names and (
        required or method == "stabilizer" or (method == "automatic" and aer_prefers_stabilizers(circuit, names, noise))
    ):
        served |= {"save_state"}
    if served:
        try:
            return served, [stabilizer_saves(circuit.assign_parameters(values), noise, served) for values in sets]
        except _core.Error:
            # The automatic method can give save_state another form.
            if required or method == "stabilizer":
                raise
    return frozenset(), [{}] * len(sets)


def _translations(
    circuit: QuantumCircuit, names: set[str], skipped: frozenset[str], noise: Noise | None, options: Mapping[str, Any]
) -> list[Translation]:
    """The automatic method simulates the state and each saved operator apart."""
    names, asked = names - skipped, options["method"]
    translate = functools.partial(Translation, circuit, noise, truncates=options["enable_truncation"])
    if asked in SUBSTITUTED_METHODS and "save_state" in names:
        raise method_failure(
            f"In the circuit {circuit.name!r}, save_state needs the state of the method {asked!r}, which WarpQuEST "
            "lacks. Use save_statevector or save_density_matrix."
        )
    method = state_method(names, asked)
    if asked in SUBSTITUTED_METHODS and method == "automatic" and not names.isdisjoint(SAVE_NAMES):
        # Aer's methods follow each shot, which decides what is saved by shot or summed over the shots.
        method = "statevector"
    operators = [kind for kind in ("unitary", "superop") if names & {f"save_{kind}", f"set_{kind}"}]
    if asked == "automatic" and operators:
        translations = [
            translate(kind, skipped=skipped | _STATE_SAVES | OPERATOR_SAVES - {f"save_{kind}"}, observed=set())
            for kind in operators
        ]
        if names & (_STATE_SAVES | {"measure"}):
            translations.insert(0, translate(method, skipped=skipped | SAVE_NAMES - _STATE_SAVES))
        return translations
    translation = translate(method, skipped=skipped)
    is_open = method == "automatic" and "save_state" in names
    if is_open and aer_prefers_density(translation, options["shots"]):
        translation = translate("density_matrix", skipped=skipped)
    return [translation]


def header_of(circuit: QuantumCircuit, global_phase: float = 0.0) -> dict[str, Any]:
    return {
        "name": circuit.name,
        "n_qubits": circuit.num_qubits,
        "memory_slots": circuit.num_clbits,
        "qreg_sizes": [[register.name, register.size] for register in circuit.qregs],
        "creg_sizes": [[register.name, register.size] for register in circuit.cregs],
        "global_phase": global_phase,
        "metadata": circuit.metadata,
    }


def _note_save(metadata: dict[str, Any], label: str, save: Save | StabilizerSave) -> None:
    metadata.setdefault("result_types", {})[label] = save.name
    metadata.setdefault("result_subtypes", {})[label] = save.subtype


class Experiments:
    """One circuit, translated once for all its sets of values."""

    def __init__(
        self, circuit: QuantumCircuit, sets: NDArray[np.float64], noise: Noise | None, options: Mapping[str, Any]
    ) -> None:
        self._circuit, self._options = circuit, options
        self._phases = evaluated(circuit, [circuit.global_phase], sets)[:, 0].tolist()
        names = names_in(circuit)
        skipped, self._stabilizers = _stabilizers(circuit, names, sets, noise, options["method"])
        self._runs = [
            (Simulation(translation, options), translation.builder.finish(), translation.values(sets))
            for translation in _translations(circuit, names, skipped, noise, options)
        ]

    def counts(self, row: int, seed: int) -> dict[str, int]:
        """The outcomes as strings of all the circuit's bits."""
        simulation, native, values = self._runs[0]
        counts: dict[str, int] = simulation.run(native, values[row], seed)["counts"]
        return counts

    def result(self, row: int, seed: int) -> ExperimentResult:
        start, circuit, options = time.perf_counter(), self._circuit, self._options
        data: dict[str, Any] = {}
        metadata: dict[str, Any] = {}
        for simulation, native, values in self._runs:
            translation, program = simulation.translation, simulation.translation.program
            found = simulation.run(native, values[row], seed)
            is_sampled = not program.is_dynamic and (found["is_density_matrix"] or not program.is_run_by_shot)
            metadata = metadata or self._metadata(simulation, found, is_sampled)
            # Aer has counts for bits that nothing writes only if the circuit saves something.
            has_saves = translation.saves or self._stabilizers[row]
            if program.writes_bits or (circuit.num_clbits and has_saves and not program.is_doubled):
                data.update(self._shots(found, seed))
            reading = Reading(is_sampled, circuit.num_clbits > 0, options["zero_threshold"], self._phases[row])
            for label, save in translation.saves.items():
                if len((snapshot := found["snapshots"][save.number]).values):
                    data[label] = save.value(snapshot, reading)
                    _note_save(metadata, label, save)
        for label, stabilizer in self._stabilizers[row].items():
            if label in data:
                raise method_failure(f"In the circuit {circuit.name!r}, two saves have the label {label!r}.")
            data[label] = stabilizer.value(options["shots"], reading)
            _note_save(metadata, label, stabilizer)
        metadata["time_taken"] = time.perf_counter() - start
        return ExperimentResult(
            shots=options["shots"],
            success=True,
            data=ExperimentResultData(**data),
            status="DONE",
            header=header_of(circuit, self._phases[row]),
            seed_simulator=seed,
            metadata=metadata,
            time_taken=metadata["time_taken"],
        )

    def _shots(self, found: Mapping[str, Any], seed: int) -> dict[str, Any]:
        counts = found["counts"]
        outcomes = [hex(int(outcome, 2)) for outcome in counts]
        data: dict[str, Any] = {"counts": dict(zip(outcomes, counts.values(), strict=True))}
        if self._options["memory"]:
            # The library keeps a record if saves by shot must agree with it.
            order = shuffled_shots(counts, seed) if found["record"] is None else found["record"]
            data["memory"] = [outcomes[k] for k in order.tolist()]
        return data

    def _metadata(self, simulation: Simulation, found: Mapping[str, Any], is_sampled: bool) -> dict[str, Any]:
        translation, program = simulation.translation, simulation.translation.program
        kept = sorted(translation.active_qubits)
        active = kept if self._options["enable_truncation"] else sorted((program.touched | program.measured) & {*kept})
        method = "density_matrix" if found["is_density_matrix"] else "statevector"
        return {
            "method": simulation.method if program.is_doubled else method,
            "device": found["device"].upper(),
            "measure_sampling": is_sampled,
            "num_qubits": len(kept),
            "num_clbits": self._circuit.num_clbits,
            "active_input_qubits": active,
            "input_qubit_map": [[qubit, k] for k, qubit in enumerate(kept)],
            "remapped_qubits": kept != list(range(len(kept))),
            "required_memory_mb": max(simulation.required_mb, 1),
            "max_memory_mb": memory_limit_mb(self._options),
            "parallel_shots": 1,
            "parallel_state_update": found["num_threads"],
        }
