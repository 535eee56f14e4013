"""Aer's noise models and channels. A channel becomes an empty gate, and a rule that puts that noise after it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from qiskit.quantum_info import Kraus

from .._core import MAX_CHANNEL_QUBITS, Error
from .._noise import NoiseModel

# Up to here, a mean over noise is taken exactly on a density matrix, and beyond it over trajectories.
MAX_QUBITS_FOR_EXACT_NOISE = 12

_MAX_OPERATORS = 256


def _operators_of(channel: Any) -> list[Any]:
    if not hasattr(channel, "circuits"):
        return list(Kraus(channel).data)
    # Taken branch by branch, unitary errors stay unitary, and trajectories draw those without reading the state.
    branches = zip(channel.circuits, channel.probabilities, strict=True)
    operators = [math.sqrt(weight) * matrix for circuit, weight in branches for matrix in Kraus(circuit).data]
    return operators if len(operators) <= _MAX_OPERATORS else list(Kraus(channel).data)


class Channels:
    def __init__(self, aer_model: Any) -> None:
        self._aer_model = aer_model
        self._gates: dict[int, tuple[str, object]] = {}
        self._read_out: set[int] = set()
        self.definitions: list[str] = []
        self.model = NoiseModel()

    def is_empty(self) -> bool:
        return not self._gates and not self._read_out

    def error_of(self, operation: Any, qubits: Sequence[int]) -> Any:
        """As in Aer, a label beats the name, and an error for these qubits beats the one for all."""
        if self._aer_model is None:
            return None
        name = getattr(operation, "label", None) or operation.name
        local = self._aer_model._local_quantum_errors.get(name, {}).get(tuple(qubits))
        return self._aer_model._default_quantum_errors.get(name) if local is None else local

    def gate_for(self, channel: Any) -> str:
        if id(channel) not in self._gates:
            if channel.num_qubits > MAX_CHANNEL_QUBITS:
                raise Error(
                    f"A channel acts on {channel.num_qubits} qubits, but at most {MAX_CHANNEL_QUBITS} can be simulated."
                )
            name = f"noise_{len(self._gates)}"
            # Holding the channel keeps its id from being reused.
            self._gates[id(channel)] = name, channel
            self.definitions.append(f"gate {name} {', '.join('ab'[: channel.num_qubits])} {{}}")
            self.model.kraus(_operators_of(channel), gates=name)
        return self._gates[id(channel)][0]

    def add_readout(self, qubit: int, place: int) -> None:
        """Adds the error of the circuit's `qubit`, which is simulated as `place`."""
        if self._aer_model is None or qubit in self._read_out:
            return
        local = self._aer_model._local_readout_errors
        if any(len(qubits) > 1 for qubits in local):
            raise Error("A readout error on several qubits cannot be simulated. Give each qubit its own.")
        error = local.get((qubit,), self._aer_model._default_readout_error)
        if error is not None:
            self._read_out.add(qubit)
            flips = np.asarray(error.probabilities)
            self.model.readout(flips[0, 1], flips[1, 0], qubits=place)
