"""Saved expectations at the end of a circuit whose state does not fit. The estimator's methods need no whole state."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qiskit.circuit import CircuitInstruction, QuantumCircuit
from qiskit.result.models import ExperimentResult, ExperimentResultData

from ._expectations import Estimation
from ._experiments import Experiments
from ._light_cone import names_in
from ._noise import noise_of
from ._saves import SAVE_NAMES, STABILIZER_SAVES, saved_terms


def _circuit_of(model: QuantumCircuit, instructions: list[CircuitInstruction]) -> QuantumCircuit:
    circuit = model.copy_empty_like()
    for instruction in instructions:
        circuit.append(instruction, copy=False)
    return circuit


def results_of_final_saves(
    circuit: QuantumCircuit, sets: NDArray[np.float64], seeds: Sequence[int], options: Mapping[str, Any]
) -> list[ExperimentResult] | None:
    """There are none unless every save is a mean expectation, and only measurements follow those."""
    before, saves, measurements = list(circuit.data), list[CircuitInstruction](), list[CircuitInstruction]()
    for name, taken in (("measure", measurements), ("save_expval", saves)):
        while before and before[-1].name in (name, "barrier"):
            if (instruction := before.pop()).name == name:
                taken.insert(0, instruction)
    labels = [save.label or save.name for save in saves]
    if not saves or len(set(labels)) < len(saves) or any(save.operation._subtype != "average" for save in saves):
        return None
    start = _circuit_of(circuit, before)
    if not names_in(start).isdisjoint(SAVE_NAMES | STABILIZER_SAVES):
        return None

    sums = [list(saved_terms(save.params, [circuit.find_bit(q).index for q in save.qubits], 1)) for save in saves]
    rows, columns = np.indices((len(sets), len(sums))).reshape(2, -1)
    means, _ = Estimation(start, sets, sums, rows, columns, options, seeds[0]).means_and_errors()
    measured = _circuit_of(circuit, before + measurements)
    results = Experiments(measured, sets, seeds, noise_of(options["noise_model"]), options).results()
    for result, row in zip(results, means.reshape(len(sets), -1).tolist(), strict=True):
        result.data = ExperimentResultData(**result.data.to_dict(), **dict(zip(labels, row, strict=True)))
        result.metadata["result_types"] = dict.fromkeys(labels, "save_expval")
        result.metadata["result_subtypes"] = dict.fromkeys(labels, "average")
    return results
