"""Pieces of OpenQASM 3, the form in which every circuit reaches the library."""

from __future__ import annotations

import functools
import hashlib
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray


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


class MatrixGate(NamedTuple):
    """A matrix is defined as a gate, since only a named gate can take controls."""

    name: str
    definition: str


def matrix_gate(matrix: NDArray[np.complex128]) -> MatrixGate:
    """The gate's first operand is the lowest bit of the matrix's indices. Its name depends only on the matrix."""
    return _matrix_gate(np.asarray(matrix, np.complex128).tobytes())


@functools.lru_cache(maxsize=256)
def _matrix_gate(elements: bytes) -> MatrixGate:
    flat = np.frombuffer(elements, np.complex128)
    size = math.isqrt(flat.size)
    name = f"unitary_{hashlib.blake2b(elements, digest_size=12).hexdigest()}"
    operands = [f"a{k}" for k in range(size.bit_length() - 1)]
    rows = literal(flat.reshape(size, size)).replace("{", "[").replace("}", "]")
    pragma = f"#pragma braket unitary({rows}) {', '.join(reversed(operands))}"
    return MatrixGate(name, f"gate {name} {', '.join(operands)} {{\n{pragma}\n}}")
