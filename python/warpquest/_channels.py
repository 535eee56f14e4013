"""The channels that a circuit takes as instructions."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._arguments import finite
from ._paulis import factors_of


class Channel:
    """A checked channel that can be pickled. `factory` names the method of `_core.Channel` that takes the arguments."""

    def __init__(self, factory: str, *arguments: Any) -> None:
        self._recipe = factory, *arguments
        self.native: _core.Channel = getattr(_core.Channel, factory)(*arguments)

    def __reduce__(self) -> tuple[type[Channel], tuple[Any, ...]]:
        return Channel, self._recipe


def _checked(probability: float) -> float:
    if not 0 <= probability <= 1:
        raise _core.Error(f"The probability is {probability}. Make it from 0 to 1.")
    return probability


@functools.lru_cache(maxsize=256)
def uniform(letters: str, width: int, probability: float) -> Channel:
    """With that probability, one of the strings of these letters other than the identity. The first letter is I."""
    strings = ["".join(string) for string in itertools.product(letters, repeat=width)][1:]
    return Channel("pauli", width, "".join(strings), [_checked(probability) / len(strings)] * len(strings))


@functools.lru_cache(maxsize=256)
def damping(probability: float) -> Channel:
    decay, rest = math.sqrt(_checked(probability)), math.sqrt(1 - probability)
    return Channel("kraus", np.array([[[1, 0], [0, rest]], [[0, decay], [0, 0]]], np.complex128))


def of_labels(factory: str, role: str, weights: Mapping[str, float]) -> tuple[Channel, list[int]]:
    """The channel on only those qubits that the labels act on, and those qubits."""
    strings = [factors_of(label) for label in weights]
    support = sorted(set().union(*strings)) or [0]
    letters = "".join([string.get(qubit, "I") for string in strings for qubit in support])
    return Channel(factory, len(support), letters, [finite(role, weight) for weight in weights.values()]), support
