"""Expectations and gradients of a Qiskit circuit's final state."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from qiskit.circuit import Parameter, QuantumCircuit
from qiskit.quantum_info import Pauli, SparseObservable

from .._batches import run_sets
from .._core import Error
from .._paulis import sparse_sum
from ._errors import refusal
from ._experiments import Simulation, state_method
from ._light_cone import names_in
from ._noise import noise_of
from ._options import library_options
from ._program import Term, pauli_sum
from ._saves import BY_SHOT, EXPECTATIONS, MEAN, SAVE_NAMES, STABILIZER_SAVES, STATE_METHODS
from ._shots import spaced_seeds
from ._translation import Translation, evaluated

# With more shots, their record would cost too much, and a bound stands for the standard error.
_MAX_SHOTS_FOR_ERRORS = 2**20
_SKIPPED = SAVE_NAMES | STABILIZER_SAVES


def _terms_of(observable: Any) -> list[Term]:
    """Projectors are expanded."""
    if isinstance(observable, Pauli):
        observable = SparseObservable(observable)
    if isinstance(observable, SparseObservable):
        return list(observable.as_paulis().to_sparse_list())
    weights, starts, letters, qubits = sparse_sum(observable).terms()
    spans = map(slice, starts, starts[1:])
    return [(letters[span], qubits[span], weight) for span, weight in zip(spans, weights, strict=True)]


def _qubits_of(terms: list[Term]) -> set[int]:
    return {qubit for _, qubits, _ in terms for qubit in qubits}


def _after_dephasing(terms: list[Term], dephased: set[int]) -> list[Term]:
    def survives(letters: str, qubits: Any) -> bool:
        return all(letter == "Z" or qubit not in dephased for letter, qubit in zip(letters, qubits, strict=True))

    return [term for term in terms if survives(*term[:2])] if dephased else terms


def estimate(
    circuit: QuantumCircuit,
    sets: NDArray[np.float64],
    observables: Any,
    rows: NDArray[np.intp],
    columns: NDArray[np.intp],
    options: Mapping[str, Any],
    first_seed: int,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The mean and its standard error, for each k, of observable `columns[k]` with the values `sets[rows[k]]`.

    `observables` is an ObservablesArray. One run serves all the observables that a set of values needs.
    """
    if hasattr(observables, "sparse_observables_array"):
        listed = list(observables.sparse_observables_array().flat)
    else:
        # Before Qiskit 2.1, the array holds dicts.
        listed = [SparseObservable.from_list(list(each.items())) for each in np.asarray(observables).flat]
    all_terms = list(map(_terms_of, listed))
    method = state_method(names_in(circuit), options["method"])
    if method not in STATE_METHODS:
        raise refusal(f"The method {method!r} has no state to estimate from. Use one of {STATE_METHODS}.")
    observed = set[int]().union(*map(_qubits_of, all_terms))
    translation = Translation(circuit, noise_of(options["noise_model"]), method, skipped=_SKIPPED, observed=observed)
    # The snapshot follows every measurement that is still made.
    translation.program.is_dynamic |= bool(translation.program.measured)
    simulation = Simulation(translation, options, wants_mean=True)
    values, shots = translation.values(sets), options["shots"]
    sums = [pauli_sum(_after_dephasing(terms, translation.dephased)) for terms in all_terms]
    if not simulation.is_random:
        simulation.options.set("shots", "1")
    is_by_shot = simulation.is_random and shots <= _MAX_SHOTS_FOR_ERRORS

    positions_of_row: dict[int, list[int]] = {}
    for position, row in enumerate(rows.tolist()):
        positions_of_row.setdefault(row, []).append(position)
    rows_of_group: dict[tuple[int, ...], list[int]] = {}
    for row, positions in positions_of_row.items():
        rows_of_group.setdefault(tuple(columns[positions].tolist()), []).append(row)

    means, errors = np.zeros(len(rows)), np.zeros(len(rows))
    seeds = spaced_seeds(first_seed, len(sets))
    for group, own_rows in rows_of_group.items():
        builder = translation.builder.copy()
        mode = BY_SHOT if is_by_shot else MEAN
        builder.snapshot(EXPECTATIONS, mode, range(circuit.num_qubits), None, [sums[column] for column in group])
        native = builder.finish()
        for row in own_rows:
            snapshot, positions = simulation.run(native, values[row], seeds[row])["snapshots"][0], positions_of_row[row]
            if is_by_shot:
                shares = snapshot.num_visits / shots
                means[positions] = mean = shares @ snapshot.values
                errors[positions] = np.sqrt(shares @ (snapshot.values - mean) ** 2 / max(shots - 1, 1))
            else:
                means[positions] = snapshot.values[0]
    if simulation.is_random and not is_by_shot:
        norms = np.array([sum(abs(weight) for letters, _, weight in terms if letters) for terms in all_terms])
        errors = norms[columns] / math.sqrt(shots)
    return means, errors


class Objective:
    """The expectation before the last measurements, and its gradient by the circuit's parameters."""

    def __init__(self, circuit: QuantumCircuit, observable: Any, options: Mapping[str, Any]) -> None:
        terms = _terms_of(observable)
        if (highest := max(_qubits_of(terms), default=0)) >= circuit.num_qubits:
            raise refusal(f"The observable acts on qubit {highest}, but the circuit has {circuit.num_qubits} qubits.")
        self._translation = Translation(circuit.copy(), skipped=_SKIPPED, observed=_qubits_of(terms))
        self._native = self._translation.builder.finish()
        self._options = library_options(options)
        self._options.set_observable(pauli_sum(terms))
        positions = {parameter: k for k, parameter in enumerate(circuit.parameters)}
        pairs = [(k, angle, p) for k, angle in enumerate(self._translation.program.variables) for p in angle.parameters]
        self._angles = [k for k, _, _ in pairs]
        self._parameters = [positions[parameter] for _, _, parameter in pairs]
        self._slopes = [1.0 if isinstance(angle, Parameter) else _slope(angle, p) for _, angle, p in pairs]

    def __call__(self, values: ArrayLike) -> tuple[float, NDArray[np.float64]]:
        numbers, circuit = np.asarray(values, float), self._translation.circuit
        if numbers.shape != (circuit.num_parameters,):
            raise refusal(
                f"The values have the shape {numbers.shape}, but there are {circuit.num_parameters} parameters."
            )
        angles = self._translation.values(numbers[None])
        try:
            found = run_sets(self._native, self._options, angles, ["expectations", "gradients"])
        except Error as error:
            raise self._translation.blamed(error) from None
        gradient = np.zeros(len(numbers))
        slopes = evaluated(circuit, self._slopes, numbers[None])[0]
        np.add.at(gradient, self._parameters, found["gradients"][0, self._angles] * slopes)
        return found["expectations"].item(), gradient


def _slope(angle: Any, parameter: Parameter) -> Any:
    slope = angle.gradient(parameter)
    return slope.real if isinstance(slope, complex) else slope
