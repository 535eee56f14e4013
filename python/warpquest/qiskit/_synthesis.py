"""Instructions that have no gate in the library."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from qiskit import QuantumCircuit, transpile
from qiskit.exceptions import QiskitError

from .._core import Error
from .._qasm import control_modifiers, gate_call


def preparation(amplitudes: ArrayLike, operands: Sequence[str]) -> Iterator[str]:
    """Takes qubits from zero to a state, with a rotation of each qubit for each value of the qubits above it."""
    level = np.asarray(amplitudes, np.complex128)
    steps = []
    for target in range(len(operands)):
        zeros, ones = level[0::2], level[1::2]
        thetas, phis = 2 * np.arctan2(abs(ones), abs(zeros)), np.angle(ones) - np.angle(zeros)
        controls = operands[target + 1 :]
        for above in np.flatnonzero(ones).tolist():
            modifiers = control_modifiers([above >> k & 1 for k in range(len(controls))])
            angles = [str(thetas[above]), str(phis[above]), "0"]
            steps.append(gate_call(modifiers + "u", angles, [*controls, operands[target]]))
        level = np.hypot(abs(zeros), abs(ones)) * np.exp(1j * np.angle(zeros))
    yield f"gphase({np.angle(level[0])});"
    yield from reversed(steps)


def definition_of(operation: Any) -> QuantumCircuit:
    if (definition := getattr(operation, "definition", None)) is not None:
        return definition
    circuit = QuantumCircuit(operation.num_qubits, operation.num_clbits)
    circuit.append(operation, circuit.qubits, circuit.clbits)
    try:
        return transpile(circuit, basis_gates=["u", "cx"], optimization_level=0, qubits_initially_zero=False)
    except QiskitError as error:
        raise Error(f"The instruction {operation.name!r} is unknown, and has no definition.") from error
