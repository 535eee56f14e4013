"""Expectations and gradients of a Qiskit circuit's final state."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from qiskit.circuit import Parameter, QuantumCircuit
from qiskit.quantum_info import Pauli, SparseObservable

from .._batches import run_sets
from .._core import Circuit, Error, Options
from .._paulis import sparse_sum
from ._angles import evaluated
from ._errors import refusal
from ._light_cone import names_in
from ._lists import Listable
from ._noise import noise_of
from ._options import library_options
from ._program import Term, pauli_sum
from ._saves import EXPECTATIONS, MEAN, SAVE_NAMES, STABILIZER_SAVES, STATE_METHODS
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


class Estimation(Listable):
    """For each k, the expectation of observable `columns[k]` with the values `sets[rows[k]]`.

    One simulation serves all the observables that a set of values needs.
    """

    def __init__(
        self,
        circuit: QuantumCircuit,
        sets: NDArray[np.float64],
        all_terms: list[list[Term]],
        rows: NDArray[np.intp],
        columns: NDArray[np.intp],
        options: Mapping[str, Any],
        first_seed: int,
    ) -> None:
        method = state_method(names_in(circuit), options["method"])
        if method not in STATE_METHODS:
            raise refusal(f"The method {method!r} has no state to estimate from. Use one of {STATE_METHODS}.")
        observed, noise = set[int]().union(*map(_qubits_of, all_terms)), noise_of(options["noise_model"])
        translation = Translation(circuit, noise, method, skipped=_SKIPPED, observed=observed)
        # The library reads the state before terminal measurements, but those that are still made must have acted.
        for qubit in sorted(translation.program.measured):
            translation.program.gate("id", [qubit])
        self._simulation = Simulation(translation, options, wants_mean=True)
        if not self._simulation.is_random:
            self._simulation.options.set("shots", "1")
        self._values, self._rows, self._columns = translation.values(sets), rows, columns
        self._sums = [pauli_sum(_after_dephasing(terms, translation.dephased)) for terms in all_terms]
        self._seeds = np.array(spaced_seeds(first_seed, len(sets)), np.uint64)

    def suits_list(self) -> bool:
        is_exact = not self._simulation.is_random
        return len(self._values) == 1 and len(self._rows) > 0 and is_exact and self._simulation.is_small

    def entry(self) -> tuple[Circuit, Options]:
        translation = self._simulation.translation
        builder = translation.builder.copy()
        builder.snapshot(EXPECTATIONS, MEAN, range(translation.circuit.num_qubits), None, self._sums)
        return builder.finish(), self._simulation.bind(self._values[0], int(self._seeds[0]))

    def means_and_errors(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        means, errors = np.zeros((2, len(self._rows)))
        if self.found_in_list is not None:
            means[:] = self.found_in_list["snapshots"][0].values[0][self._columns]
        if self.found_in_list is not None or not len(self._rows):
            return means, errors
        # Broadcasting gives every set as many positions. The sets that need the same observables are one batch.
        positions = np.argsort(self._rows, kind="stable").reshape(len(self._values), -1)
        rows_of_group: dict[tuple[int, ...], list[int]] = {}
        for row, group in enumerate(map(tuple, self._columns[positions].tolist())):
            rows_of_group.setdefault(group, []).append(row)
        native = self._simulation.translation.builder.finish()
        for group, rows in rows_of_group.items():
            sums = [self._sums[column] for column in group]
            found = self._simulation.estimate(native, self._values[rows], self._seeds[rows], sums)
            means[positions[rows]], errors[positions[rows]] = found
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
