"""Aer's quantum errors and Qiskit's channels, as the library's channels."""

from __future__ import annotations

import functools
import math
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from qiskit.circuit import Gate
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.quantum_info import Pauli

from .. import _core
from ._errors import refusal

_Operators: TypeAlias = NDArray[np.complex128]
# One outcome of an error, as its `to_dict` lists it: steps that have a name, qubits and perhaps parameters.
_Branch: TypeAlias = Sequence[Mapping[str, Any]]

_STANDARD_GATES = {name: gate for name, gate in get_standard_gate_name_mapping().items() if isinstance(gate, Gate)}
_PAULI_STEPS = {"id": "I", "x": "X", "y": "Y", "z": "Z"}
# In this order, the position of a product is the exclusive or of its factors' positions.
_LETTERS = "IXZY"
_RESET = np.array([[[1, 0], [0, 0]], [[0, 1], [0, 0]]], complex)
_NEGLIGIBLE_WEIGHT = 1e-15
# The Kraus operators of a wider error would take too long to multiply out.
_MAX_DENSE_QUBITS = 10
# Qiskit accepts channels and probabilities that are this far from normalised.
_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Channel:
    native: _core.Channel
    width: int
    keeps_zero: bool
    """Whether it leaves |0> as it is, so that an idle qubit stays idle."""


def kraus_channel(operators: ArrayLike) -> Channel:
    stack = np.array(operators, complex)
    if stack.ndim != 3 or stack.shape[1] != stack.shape[2]:
        raise refusal(f"The Kraus operators have the shape {stack.shape[1:]}. Make them square matrices of one size.")
    rows = stack.reshape(-1, stack.shape[2])
    excess = rows.conj().T @ rows - np.eye(stack.shape[2])
    if 1e-13 < np.abs(excess).max() < _TOLERANCE:
        stack -= stack @ excess / 2
    return Channel(_core.Channel.kraus(stack), stack.shape[1].bit_length() - 1, not stack[:, 1:, 0].any())


def _pauli_channel(make: Any, strings: Sequence[str], weights: Sequence[float]) -> Channel:
    width, letters = len(strings[0]), "".join(strings)
    return Channel(make(width, letters, weights), width, not {"X", "Y"} & set(letters))


@functools.cache
def dephasing() -> Channel:
    """What a measurement does if its outcome is forgotten."""
    return _pauli_channel(_core.Channel.pauli, ["Z"], [0.5])


def _pauli_string(branch: _Branch, width: int) -> str | None:
    codes = [0] * width
    for step in branch:
        label = step["params"][0] if step["name"] == "pauli" else _PAULI_STEPS.get(step["name"])
        if label is None:
            return None
        for qubit, letter in zip(step["qubits"], reversed(label.lstrip("+-i")), strict=True):
            codes[qubit] ^= _LETTERS.index(letter)
    return "".join(_LETTERS[code] for code in codes)


def _step_operators(step: Mapping[str, Any]) -> _Operators:
    name, params = step["name"], step.get("params", ())
    if name in ("kraus", "unitary"):
        return np.array(params, complex)
    if name == "reset":
        return _RESET
    if name == "pauli":
        return np.array([Pauli(params[0]).to_matrix()])
    if name == "diagonal":
        return np.array([np.diag(params)], complex)
    if name not in _STANDARD_GATES:
        raise refusal(f"A quantum error holds the instruction {name}. Write it with standard gates, unitary or kraus.")
    return np.array([_STANDARD_GATES[name].base_class(*params).to_matrix()])


def _widened(operators: _Operators, qubits: Sequence[int], width: int) -> _Operators:
    """Operators on some of an error's qubits, as operators on all."""
    states = np.arange(2**width)
    own = sum(((states >> qubit & 1) << k for k, qubit in enumerate(qubits)), np.zeros_like(states))
    rest = states & ~sum(1 << qubit for qubit in qubits)
    return np.asarray(operators[:, own[:, None], own] * (rest[:, None] == rest))


def _fewest(operators: _Operators) -> _Operators:
    """The same map, with no more operators than a matrix has elements."""
    size = operators.shape[1]
    if len(operators) <= size * size:
        return operators
    _, weights, vectors = np.linalg.svd(operators.reshape(len(operators), -1), full_matrices=False)
    return np.asarray((weights[:, None] * vectors)[weights**2 > _NEGLIGIBLE_WEIGHT].reshape(-1, size, size))


def _mixture(branches: Sequence[_Branch], probabilities: Sequence[float], width: int) -> Channel:
    """Unitary branches stay apart, since a trajectory draws those without reading the state."""
    if width > _MAX_DENSE_QUBITS:
        raise refusal(
            f"A quantum error acts on {width} qubits, but only Pauli errors may act on more than "
            f"{_MAX_DENSE_QUBITS}. Split it into narrower errors."
        )
    size = 2**width
    steps: dict[Any, _Operators] = {}
    unitaries, others = [], []
    for branch, probability in zip(branches, probabilities, strict=True):
        product = math.sqrt(probability) * np.eye(size, dtype=complex)[None]
        for step in branch:
            if step["name"] in ("id", "barrier", "delay"):
                continue
            key = step["name"], tuple(step["qubits"]), tuple(map(id, step.get("params", ())))
            if key not in steps:
                steps[key] = _widened(_step_operators(step), step["qubits"], width)
            product = _fewest((steps[key][:, None] @ product).reshape(-1, size, size))
        if len(product) == 1:
            unitaries.append(product)
        else:
            others.append(product)
    if len(unitaries) > 4 * size * size:
        unitaries, others = [], unitaries + others
    return kraus_channel(np.concatenate(unitaries + ([_fewest(np.concatenate(others))] if others else [])))


def channel_of_description(error: Mapping[str, Any]) -> Channel:
    """Takes what one of Aer's quantum errors returns from `to_dict`."""
    branches = error["instructions"]
    width = 1 + max((qubit for branch in branches for step in branch for qubit in step["qubits"]), default=0)
    strings = [string for branch in branches if (string := _pauli_string(branch, width)) is not None]
    if error["type"] == "plerror":
        return _pauli_channel(_core.Channel.lindblad, strings, error["rates"])
    probabilities = np.array(error["probabilities"], float)
    if abs(probabilities.sum() - 1) > _TOLERANCE or probabilities.min() < -_TOLERANCE:
        raise refusal(f"An error has the probabilities {probabilities}. Make them nonnegative, with a sum of 1.")
    probabilities = probabilities.clip(0)
    weights = (probabilities / probabilities.sum()).tolist()
    if len(strings) == len(branches):
        return _pauli_channel(_core.Channel.pauli, strings, weights)
    return _mixture(branches, weights, width)


def weights_of(error: Any) -> bytes:
    """The numbers of an error that a program can change in place."""
    return np.asarray(getattr(error, "rates", getattr(error, "probabilities", ()))).tobytes()


_converted: dict[int, tuple[bytes, Channel]] = {}


def channel_of_error(error: Any) -> Channel:
    """Converts one of Aer's quantum errors, once for as long as it lives unchanged."""
    weights, known = weights_of(error), _converted.get(id(error))
    if known is not None and known[0] == weights:
        return known[1]
    channel = channel_of_description(error.to_dict())
    if known is None:
        weakref.finalize(error, _converted.pop, id(error), None)
    _converted[id(error)] = weights, channel
    return channel
