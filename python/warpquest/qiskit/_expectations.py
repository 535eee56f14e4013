"""Expectations and gradients of a Qiskit circuit's final state."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from qiskit.circuit import Parameter, QuantumCircuit
from qiskit.quantum_info import Pauli, SparseObservable

from .._batches import run_sets
from .._core import Error
from .._paulis import sparse_sum
from ._angles import evaluated
from ._errors import refusal
from ._light_cone import names_in
from ._noise import noise_of
from ._options import library_options
from ._program import Term, pauli_sum
from ._saves import SAVE_NAMES, STABILIZER_SAVES, STATE_METHODS
from ._shots import spaced_seeds
from ._simulation import Simulation, state_method
from ._translation import Translation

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


def terms_of_each(observables: Any) -> list[list[Term]]:
    """Takes an ObservablesArray."""
    if hasattr(observables, "sparse_observables_array"):
        return list(map(_terms_of, observables.sparse_observables_array().flat))
    # Before Qiskit 2.1, the array holds dicts.
    return [_terms_of(SparseObservable.from_list(list(each.items()))) for each in np.asarray(observables).flat]


def _qubits_of(terms: list[Term]) -> set[int]:
    return {qubit for _, qubits, _ in terms for qubit in qubits}


def _after_dephasing(terms: list[Term], dephased: set[int]) -> list[Term]:
    def survives(letters: str, qubits: Any) -> bool:
        return all(letter == "Z" or qubit not in dephased for letter, qubit in zip(letters, qubits, strict=True))

    return [term for term in terms if survives(*term[:2])] if dephased else terms


def estimate(
    circuit: QuantumCircuit,
    sets: NDArray[np.float64],
    all_terms: list[list[Term]],
    rows: NDArray[np.intp],
    columns: NDArray[np.intp],
    options: Mapping[str, Any],
    first_seed: int,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The mean and its standard error, for each k, of observable `columns[k]` with the values `sets[rows[k]]`.

    One simulation serves all the observables that a set of values needs.
    """
    method = state_method(names_in(circuit), options["method"])
    if method not in STATE_METHODS:
        raise refusal(f"The method {method!r} has no state to estimate from. Use one of {STATE_METHODS}.")
    observed = set[int]().union(*map(_qubits_of, all_terms))
    translation = Translation(circuit, noise_of(options["noise_model"]), method, skipped=_SKIPPED, observed=observed)
    # The library reads the state before terminal measurements, but those that are still made must have acted.
    for qubit in sorted(translation.program.measured):
        translation.program.gate("id", [qubit])
    simulation = Simulation(translation, options, wants_mean=True)
    native, values = translation.builder.finish(), translation.values(sets)
    sums = [pauli_sum(_after_dephasing(terms, translation.dephased)) for terms in all_terms]
    seeds = np.array(spaced_seeds(first_seed, len(sets)), np.uint64)

    means, errors = np.zeros(len(rows)), np.zeros(len(rows))
    if not len(rows):
        return means, errors
    # Broadcasting gives every set as many positions. The sets that need the same observables are one batch.
    positions = np.argsort(rows, kind="stable").reshape(len(sets), -1)
    rows_of_group: dict[tuple[int, ...], list[int]] = {}
    for row, group in enumerate(map(tuple, columns[positions].tolist())):
        rows_of_group.setdefault(group, []).append(row)
    for group, own_rows in rows_of_group.items():
        found = simulation.estimate(native, values[own_rows], seeds[own_rows], [sums[column] for column in group])
        means[positions[own_rows]], errors[positions[own_rows]] = found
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
