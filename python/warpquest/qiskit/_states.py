"""Qiskit's states and operators, which also act as arrays, as those in Aer's results do.

The classes keep Qiskit's names, since Qiskit tells the forms of a channel apart by name.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from qiskit import quantum_info


class _ActsAsArray:
    data: Any

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "data" or not hasattr(np.ndarray, name):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.data, name)

    def __len__(self) -> int:
        return len(self.data)

    def __iter__(self) -> Iterator[Any]:
        yield from self.data

    def __eq__(self, other: object) -> bool:
        # Qiskit compares only objects of exactly one type.
        plain = type(self).__bases__[-1]
        return isinstance(other, plain) and bool(plain(self) == plain(other))


class _ActsAsMatrix(_ActsAsArray):
    def __getitem__(self, key: Any) -> Any:
        return self.data[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self.data[key] = value


class Statevector(_ActsAsArray, quantum_info.Statevector):
    """A saved state vector."""


class DensityMatrix(_ActsAsMatrix, quantum_info.DensityMatrix):
    """A saved density matrix."""


class Operator(_ActsAsMatrix, quantum_info.Operator):
    """A saved unitary."""


class SuperOp(_ActsAsMatrix, quantum_info.SuperOp):
    """A saved superoperator."""
