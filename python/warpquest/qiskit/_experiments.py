"""Runs circuits for their sets of values, and words the results as Aer does."""

from __future__ import annotations

import functools
import itertools
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qiskit.circuit import QuantumCircuit
from qiskit.result.models import ExperimentResult, ExperimentResultData

from .. import _core
from ._angles import evaluated
from ._errors import method_failure
from ._light_cone import names_in
from ._lists import Listable
from ._noise import Noise
from ._options import SUBSTITUTED_METHODS, memory_limit_mb
from ._saves import OPERATOR_SAVES, SAVE_NAMES, STABILIZER_SAVES, Reading, Save
from ._shots import shuffled_shots
from ._simulation import Simulation, aer_prefers_density, state_method
from ._stabilizers import StabilizerSave, aer_prefers_stabilizers, stabilizer_saves
from ._translation import Translation

_STATE_SAVES = SAVE_NAMES - OPERATOR_SAVES - {"save_state"}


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


class Experiments(Listable):
    """One circuit, translated once for all its sets of values."""

    def __init__(
        self,
        circuit: QuantumCircuit,
        sets: NDArray[np.float64],
        seeds: Sequence[int],
        noise: Noise | None,
        options: Mapping[str, Any],
    ) -> None:
        self._circuit, self.seeds, self._options = circuit, seeds, options
        self._phases = evaluated(circuit, [circuit.global_phase], sets)[:, 0].tolist()
        names = names_in(circuit)
        skipped, self._stabilizers = _stabilizers(circuit, names, sets, noise, options["method"])
        self._runs = [
            (Simulation(translation, options), translation.builder.finish(), translation.values(sets))
            for translation in _translations(circuit, names, skipped, noise, options)
        ]

    def suits_list(self) -> bool:
        return len(self.seeds) == len(self._runs) == 1 and self._runs[0][0].is_small

    def entry(self) -> tuple[_core.Circuit, _core.Options]:
        simulation, native, values = self._runs[0]
        return native, simulation.bind(values[0], self.seeds[0])

    def counts(self) -> list[dict[str, int]]:
        """For each set, the outcomes as strings of all the circuit's bits."""
        return [found["counts"] for found in self._run()[0]]

    def results(self) -> list[ExperimentResult]:
        return list(itertools.starmap(self._result, enumerate(zip(*self._run(), strict=True))))

    def _run(self) -> list[list[dict[str, Any]]]:
        """What each simulation found for each set."""
        if self.found_in_list is not None:
            return [[self.found_in_list]]
        return [simulation.run(native, values, self.seeds) for simulation, native, values in self._runs]

    def _result(self, row: int, findings: Sequence[Mapping[str, Any]]) -> ExperimentResult:
        start, circuit, options, seed = time.perf_counter(), self._circuit, self._options, self.seeds[row]
        data: dict[str, Any] = {}
        metadata: dict[str, Any] = {}
        for (simulation, _, _), found in zip(self._runs, findings, strict=True):
            translation, program = simulation.translation, simulation.translation.program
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
        metadata["time_taken"] = time.perf_counter() - start + sum(found["seconds"] for found in findings)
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
        is_stabilizer = "is_stabilizer" in found
        return {
            "method": "stabilizer" if is_stabilizer else simulation.method if program.is_doubled else method,
            "device": found["device"].upper(),
            "measure_sampling": is_sampled,
            "num_qubits": len(kept),
            "num_clbits": self._circuit.num_clbits,
            "active_input_qubits": active,
            "input_qubit_map": [[qubit, k] for k, qubit in enumerate(kept)],
            "remapped_qubits": kept != list(range(len(kept))),
            "required_memory_mb": 1 if is_stabilizer else max(simulation.required_mb, 1),
            "max_memory_mb": memory_limit_mb(self._options),
            "parallel_shots": 1,
            "parallel_state_update": found["num_threads"],
        }
