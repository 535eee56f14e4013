"""Pieces of OpenQASM 3, the form in which every circuit reaches the library."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_MATRIX_QUBITS = 4


def control_modifiers(states: Sequence[int]) -> str:
    return "".join("ctrl @ " if state else "negctrl @ " for state in states)


def gate_call(name: str, angles: Sequence[str], operands: Sequence[str]) -> str:
    return f"{name}({', '.join(angles)}) {', '.join(operands)};" if angles else f"{name} {', '.join(operands)};"


def literal(value: ArrayLike) -> str:
    """A number, a truth value, or an array of those."""
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, (list, tuple)):
        return "{" + ", ".join(map(literal, value)) + "}"
    if isinstance(value, complex):
        return f"{value.real!r}{value.imag:+}im"
    return str(value).lower() if isinstance(value, bool) else str(value)


class MatrixGates:
    """Defines a gate for each distinct matrix, since only a named gate can take controls."""

    def __init__(self) -> None:
        self._names: dict[bytes, str] = {}
        self.definitions: list[str] = []

    def name_of(self, matrix: NDArray[np.complex128]) -> str:
        """The gate's first operand is the lowest bit of the matrix's indices."""
        key = matrix.tobytes()
        if key not in self._names:
            name = self._names[key] = f"unitary_{len(self._names)}"
            operands = [f"a{k}" for k in range(len(matrix).bit_length() - 1)]
            rows = literal(matrix).replace("{", "[").replace("}", "]")
            pragma = f"#pragma braket unitary({rows}) {', '.join(reversed(operands))}"
            self.definitions.append(f"gate {name} {', '.join(operands)} {{\n{pragma}\n}}")
        return self._names[key]
