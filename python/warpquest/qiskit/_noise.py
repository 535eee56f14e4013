"""Aer's noise models. A model is read once, and each of its errors is converted when a circuit first meets it."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from qiskit.circuit import CircuitInstruction, Delay, QuantumCircuit
from qiskit.converters import circuit_to_dag
from qiskit.transpiler import TransformationPass

from ._channels import Channel, channel_of_description, weights_of
from ._errors import refusal

# The qubits of a rule. A rule for all qubits has none.
_Qubits: TypeAlias = tuple[int, ...]
_MAX_REMEMBERED_DELAYS = 2**14


def _parts(values: Iterable[Any]) -> Iterator[Any]:
    """Everything in nested containers, their keys included."""
    for value in values:
        if isinstance(value, dict):
            yield from value
            yield from _parts(value.values())
        elif isinstance(value, (list, tuple)):
            yield from _parts(value)
        elif not isinstance(value, set):
            yield value


def stochastic_matrix(probabilities: Any) -> NDArray[np.float64]:
    """Aer accepts rows whose sums are slightly off."""
    matrix = np.array(probabilities, float)
    sums = matrix.sum(axis=-1, keepdims=True)
    return matrix / sums if np.abs(sums - 1).max() < 1e-4 else matrix


class Noise:
    """The rules of a model at one moment."""

    def __init__(self, model: Any, parts: list[Any]) -> None:
        # Holding the parts keeps their ids, by which a change is noticed, from being reused.
        self._parts = parts
        self._rules: dict[str, dict[_Qubits, Any]] = {}
        self._readout: dict[_Qubits, NDArray[np.float64]] = {}
        self._channels: dict[Any, Channel] = {}
        self._delays: dict[Any, list[tuple[CircuitInstruction, list[int]]]] = {}
        for error in model.to_dict()["errors"]:
            for qubits in map(tuple, error.get("gate_qubits", [()])):
                if error["type"] == "roerror":
                    self._readout[qubits] = stochastic_matrix(error["probabilities"])
                else:
                    for name in error["operations"]:
                        self._rules.setdefault(name, {})[qubits] = error
        # Relaxation during delays is a transpiler pass that the model holds, and `to_dict` leaves it out.
        self.passes = [part for part in parts if isinstance(part, TransformationPass)]
        self.passes_only_delays = all(
            [part for part in _parts(vars(each).values()) if isinstance(part, type)] == [Delay] for each in self.passes
        )
        self.names = frozenset(self._rules)
        """The names and labels that have quantum errors."""

    def has_own_error(self, name: str, qubits: Sequence[int]) -> bool:
        return tuple(qubits) in self._rules.get(name, ())

    def error(self, name: str, qubits: Sequence[int]) -> Channel | None:
        """An error for these qubits beats the one for all."""
        rules = self._rules.get(name)
        if rules is None or (error := rules.get(tuple(qubits)) or rules.get(())) is None:
            return None
        if id(error) not in self._channels:
            self._channels[id(error)] = channel_of_description(error)
        return self._channels[id(error)]

    def readout_errors(self, qubits: Sequence[int], bits: Sequence[int]) -> list[tuple[Sequence[int], Any]]:
        """The errors of one measurement, each with its bits. A joint error needs exactly its qubits, in order."""
        if (joint := self._readout.get(tuple(qubits))) is not None:
            return [(bits, joint)]
        each = [self._readout.get((qubit,), self._readout.get(())) for qubit in qubits]
        return [([bit], matrix) for bit, matrix in zip(bits, each, strict=True) if matrix is not None]

    def after_passes(self, operation: Any, qubits: Sequence[int]) -> list[tuple[CircuitInstruction, list[int]]]:
        """What the passes turn one operation into. They cannot see into control flow, so each gets its own circuit."""
        if not isinstance(operation, Delay):
            return self._run_passes(operation, qubits)
        if not isinstance(operation.duration, (int, float)):
            raise refusal(f"Noise depends on the duration {operation.duration}. Assign it a number before the run.")
        key = operation.duration, operation.unit, operation.label, qubits[0]
        if (found := self._delays.get(key)) is None:
            if len(self._delays) >= _MAX_REMEMBERED_DELAYS:
                self._delays.clear()
            found = self._delays[key] = self._run_passes(operation, qubits)
        return found

    def _run_passes(self, operation: Any, qubits: Sequence[int]) -> list[tuple[CircuitInstruction, list[int]]]:
        circuit = QuantumCircuit(max(qubits) + 1)
        circuit.append(operation, qubits, copy=False)
        dag = circuit_to_dag(circuit, copy_operations=False)
        for each in self.passes:
            dag = each.run(dag)
        return [
            (CircuitInstruction(node.op), [dag.find_bit(qubit).index for qubit in node.qargs])
            for node in dag.topological_op_nodes()
        ]


_read_models: dict[int, tuple[list[Any], Noise]] = {}


def noise_of(model: Any) -> Noise | None:
    """Reads a model, unless it is unchanged since the last time.

    A model cannot say whether it has changed, and `to_dict` is slow, so this compares the objects that it holds.
    """
    if model is None or model.is_ideal():
        return None
    parts = list(_parts(vars(model).values()))
    state = [part if isinstance(part, (str, tuple)) else (id(part), weights_of(part)) for part in parts]
    known = _read_models.get(id(model))
    if known is not None and known[0] == state:
        return known[1]
    noise = Noise(model, parts)
    if known is None:
        weakref.finalize(model, _read_models.pop, id(model), None)
    _read_models[id(model)] = state, noise
    return noise
