"""Aer's instructions that save the state, or something of it. Each is one of the library's snapshots."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qiskit.quantum_info import Choi
from qiskit.result import ProbDistribution

from .._core import Snapshot
from ._errors import method_failure
from ._program import Program, Term, pauli_sum
from ._states import DensityMatrix, Operator, Statevector, SuperOp

# The values of SnapshotKind and of SnapshotMode.
AMPLITUDES, PROBABILITIES, DENSITY_MATRIX, EXPECTATIONS = range(4)
MEAN, BY_OUTCOME, BY_SHOT = range(3)

# The label of a save_state that is to be named after the method.
LABEL_OF_METHOD = "_method_"

STATE_METHODS = ("automatic", "statevector", "density_matrix")
_VECTOR_METHODS = ("automatic", "statevector")
# Each instruction's kind of snapshot, and the methods that can serve it.
_SAVES = {
    "save_statevector": (AMPLITUDES, _VECTOR_METHODS),
    "save_statevector_dict": (AMPLITUDES, _VECTOR_METHODS),
    "save_amplitudes": (AMPLITUDES, _VECTOR_METHODS),
    "save_amplitudes_sq": (PROBABILITIES, STATE_METHODS),
    "save_probabilities": (PROBABILITIES, STATE_METHODS),
    "save_probabilities_dict": (PROBABILITIES, STATE_METHODS),
    "save_density_matrix": (DENSITY_MATRIX, STATE_METHODS),
    "save_expval": (EXPECTATIONS, STATE_METHODS),
    "save_expval_var": (EXPECTATIONS, STATE_METHODS),
    "save_unitary": (AMPLITUDES, ("unitary",)),
    "save_superop": (DENSITY_MATRIX, ("superop",)),
}
SAVE_NAMES = frozenset([*_SAVES, "save_state"])
OPERATOR_SAVES = frozenset(["save_unitary", "save_superop"])
# These are no snapshots: see _stabilizers.py.
STABILIZER_SAVES = frozenset(["save_stabilizer", "save_clifford"])
# Aer lists these by ascending qubit, whatever the order of the instruction's qubits.
_OF_WHOLE_STATE = OPERATOR_SAVES | {
    "save_state",
    "save_statevector",
    "save_statevector_dict",
    "save_amplitudes",
    "save_amplitudes_sq",
}


def saved_terms(params: Any, qubits: Sequence[int], power: int) -> Iterator[Term]:
    """The terms of the saved operator, or with a `power` of 2 those of its square."""
    for label, weights in params:
        if weights[power - 1] != 0:
            factors = [(letter, qubit) for letter, qubit in zip(label[::-1], qubits, strict=True) if letter != "I"]
            yield "".join(letter for letter, _ in factors), [qubit for _, qubit in factors], weights[power - 1]


def qubits_read(name: str, params: Any, qubits: Sequence[int]) -> Sequence[int]:
    """An expectation does not read the qubits on which its operator is the identity."""
    if name not in ("save_expval", "save_expval_var"):
        return qubits
    return [qubit for _, own, _ in saved_terms(params, qubits, 1) for qubit in own]


@dataclass(frozen=True)
class Reading:
    """What turns a run's snapshots into Aer's data."""

    is_sampled: bool
    """Whether one simulation gave all the shots. Aer then counts one visit to each save."""
    has_bits: bool
    zero_threshold: float
    global_phase: float


class Save:
    def __init__(self, program: Program, operation: Any, qubits: Sequence[int], has_global_phase: bool) -> None:
        """Adds the snapshot. With `has_global_phase`, amplitudes still lack the circuit's global phase."""
        self.name: str = operation.name
        self.label: str = operation.label or self.name
        # Aer's instructions keep `pershot`, `conditional` and `unnormalized` nowhere else.
        self.subtype: str = operation._subtype
        self._has_global_phase = has_global_phase
        if self.name in _OF_WHOLE_STATE:
            qubits = sorted(qubits)
        if self.name == "save_state":
            state = "statevector" if program.method == "automatic" else program.method
            self.name, self.label = f"save_{state}", state if self.label == LABEL_OF_METHOD else self.label
            if state == "density_matrix":
                self.subtype = self.subtype.replace("single", "average")
        self.kind, methods = _SAVES[self.name]
        program.require_method(*methods)
        builder = program.builder
        program.is_dynamic |= bool(program.measured)

        self._positions: Sequence[int] = range(len(qubits))
        indices, observables = None, []
        if self.name == "save_probabilities_dict":
            self._positions = [k for k, qubit in enumerate(qubits) if qubit in program.touched] or [0]
            qubits = [qubits[k] for k in self._positions]
        elif self.name in ("save_amplitudes", "save_amplitudes_sq"):
            indices = list(map(int, operation.params))
        elif self.kind == EXPECTATIONS:
            powers = (1, 2) if self.name == "save_expval_var" else (1,)
            observables = [pauli_sum(saved_terms(operation.params, range(len(qubits)), power)) for power in powers]
        elif program.is_doubled:
            qubits = program.with_partners(qubits)
            if not program.touched.issubset(qubits):
                raise method_failure("It leaves out qubits that gates act on. Save all the circuit's qubits.")

        self.is_by_shot = self.subtype.endswith("list")
        # A variance is not linear in the state, so it is taken for each shot before the mean.
        is_variance = self.name == "save_expval_var" and (program.is_mixed or program.is_dynamic)
        mode = BY_SHOT if self.is_by_shot or is_variance else BY_OUTCOME if self.subtype.startswith("c_") else MEAN
        self.number = builder.snapshot(self.kind, mode, program.place(qubits), indices, observables)

    def value(self, snapshot: Snapshot, reading: Reading) -> Any:
        """At least one shot must have reached the snapshot."""
        values: NDArray[Any] = snapshot.values
        visits = snapshot.num_visits
        if self.name == "save_expval_var":
            values = np.stack([values[:, 0], values[:, 1] - values[:, 0] ** 2], axis=1)
        elif self.kind == AMPLITUDES and self._has_global_phase and reading.global_phase != 0:
            values = values * cmath.exp(1j * reading.global_phase)

        def combined(entries: list[int]) -> Any:
            if self.is_by_shot:
                visited = entries[:1] if reading.is_sampled else entries
                if self.name == "save_expval":
                    return values[visited, 0]
                return [self._presented(values[k].copy(), reading) for k in visited]
            weights = visits[entries]
            mean = values[entries[0]] if len(entries) == 1 else weights @ values[entries] / weights.sum()
            is_sum = self.subtype.endswith("accum") and not reading.is_sampled
            return self._presented(mean * weights.sum() if is_sum else mean, reading)

        entries = snapshot.entries.tolist() if self.is_by_shot else list(range(len(values)))
        if not self.subtype.startswith("c_"):
            return combined(entries)
        keys = [hex(int(outcome, 2)) if reading.has_bits else "" for outcome in snapshot.outcomes]
        groups: dict[str, list[int]] = {}
        for entry in entries:
            groups.setdefault(keys[entry], []).append(entry)
        return {key: combined(group) for key, group in groups.items()}

    def _presented(self, entry: NDArray[Any], reading: Reading) -> Any:
        side = math.isqrt(entry.size)
        match self.name:
            case "save_expval":
                return float(entry[0])
            case "save_statevector":
                return Statevector(entry)
            case "save_density_matrix":
                return DensityMatrix(entry.reshape(side, side))
            case "save_unitary":
                return Operator(entry.reshape(side, side).T * math.sqrt(side))
            case "save_superop":
                return SuperOp(Choi(entry.reshape(side, side) * math.sqrt(side)))
            case "save_statevector_dict":
                return {hex(index): value for index, value in self._nonzero(entry, reading)}
            case "save_probabilities_dict":
                return ProbDistribution(dict(self._nonzero(entry, reading)))
        return entry

    def _nonzero(self, entry: NDArray[Any], reading: Reading) -> Iterator[tuple[int, Any]]:
        """The indices regain the idle qubits that the snapshot left out."""
        kept = np.flatnonzero(np.abs(entry) > reading.zero_threshold)
        indices = kept.tolist()
        if self._positions[-1] >= len(self._positions):
            indices = [sum((index >> k & 1) << p for k, p in enumerate(self._positions)) for index in indices]
        return zip(indices, entry[kept].tolist(), strict=True)
