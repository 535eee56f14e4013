"""Cirq's results of a simulation, made without the several copies of the state that its own take."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import cirq
from numpy.typing import NDArray


class _FinalState:
    """Stands for Cirq's simulation state, which it makes only if a program asks for more than the array."""

    def __init__(self, array: NDArray[Any], qubits: Sequence[cirq.Qid]) -> None:
        self.array, self.qubits = array, tuple(qubits)
        self.qubit_map = {qubit: k for k, qubit in enumerate(qubits)}

    @functools.cached_property
    def _state(self) -> Any:
        kind = cirq.StateVectorSimulationState if self.array.ndim == 1 else cirq.DensityMatrixSimulationState
        return kind(initial_state=self.array, qubits=self.qubits, dtype=self.array.dtype.type)

    def create_merged_state(self) -> Any:
        return self._state

    def __getitem__(self, _qubit: cirq.Qid | None) -> Any:
        return self._state

    def __reduce__(self) -> tuple[type[_FinalState], tuple[Any, ...]]:
        return _FinalState, (self.array, self.qubits)

    def __repr__(self) -> str:
        return repr(self._state)


class VectorResult(cirq.StateVectorTrialResult):
    def __init__(
        self,
        params: cirq.ParamResolver,
        measurements: Mapping[str, Any],
        state: NDArray[Any],
        qubits: Sequence[cirq.Qid],
    ) -> None:
        super().__init__(params, measurements, _FinalState(state, qubits))
        self.final_state_vector = state


def density_result(
    params: cirq.ParamResolver, measurements: Mapping[str, Any], state: NDArray[Any], qubits: Sequence[cirq.Qid]
) -> cirq.DensityMatrixTrialResult:
    return cirq.DensityMatrixTrialResult(params, measurements, _FinalState(state, qubits))
