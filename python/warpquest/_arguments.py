"""Checks of the arguments that several classes take, and their translation for the library."""

from __future__ import annotations

import math
import operator
import os
from collections.abc import Iterable, Mapping
from typing import Literal, SupportsFloat, SupportsIndex, TypeAlias, TypeVar

from ._core import Error

Device: TypeAlias = Literal["auto", "cpu", "gpu"]
Precision: TypeAlias = Literal["double", "single"]
Method: TypeAlias = Literal["auto", "density", "trajectories", "stabilizer"]
Qubits: TypeAlias = SupportsIndex | Iterable[SupportsIndex]
PathLike: TypeAlias = str | os.PathLike[str]

# The arguments of the calls that start the library and create registers.
GPU_FLAGS = {"auto": -1, "cpu": 0, "gpu": 1}
PRECISION_BITS = {"double": 64, "single": 32}

_T = TypeVar("_T")


def choice(role: str, value: str, table: Mapping[str, _T]) -> _T:
    key = str(value).lower()
    if key not in table:
        raise Error(f"The {role} is {value!r}. Make it one of {', '.join(map(repr, table))}.")
    return table[key]


def integer(role: str, value: SupportsIndex | float) -> int:
    """Takes a float such as 1e6 too."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, SupportsIndex):
        raise TypeError(f"The {role} is {value!r}. Make it a whole number.")
    return operator.index(value)


def whole(role: str, value: SupportsIndex | float, lowest: int, highest: int) -> int:
    number = integer(role, value)
    if not lowest <= number <= highest:
        raise Error(f"The {role} is {number}. Make it from {lowest} to {highest}.")
    return number


def finite(role: str, value: SupportsFloat) -> float:
    if isinstance(value, (str, complex)):
        raise TypeError(f"The {role} is {value!r}. Make it a real number.")
    number = float(value)
    if not math.isfinite(number):
        raise Error(f"The {role} is {number}. Make it finite.")
    return number


def listed(qubits: Qubits) -> list[int]:
    return list(map(operator.index, qubits)) if isinstance(qubits, Iterable) else [operator.index(qubits)]


def check_qubits(call: str, qubits: list[int], num_qubits: int) -> list[int]:
    for qubit in qubits:
        if not 0 <= qubit < num_qubits:
            raise Error(f"{call}: there is no qubit {qubit}. The qubits are 0 to {num_qubits - 1}.")
    if len(set(qubits)) < len(qubits):
        raise Error(f"{call}: the qubits are {qubits}. Make them distinct.")
    return qubits


def renamed(call: str, error: Error) -> Error:
    """The library's refusal, under the name of the user's call and without a number for the instruction."""
    named = Error(f"{call}: {error.cause or error}")
    vars(named).update(vars(error))
    return named


def c_path(path: PathLike) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise Error(f"The path {path!r} holds a null character.")
    return encoded
