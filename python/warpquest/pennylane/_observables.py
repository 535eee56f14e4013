"""Measurements that follow from the expectations of Pauli sums, and so have adjoint gradients."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pennylane as qp
from pennylane.measurements import ExpectationMP, ProbabilityMP, VarianceMP
from pennylane.ops import Prod, SProd, Sum
from pennylane.pauli import PauliSentence, PauliWord

from .._paulis import PauliSum
from ._operations import numbers_of

# A matrix has up to 4^k Pauli words on k wires, and the probabilities need 2^k.
_MAX_MATRIX_WIRES = 6
_MAX_PROBABILITY_WIRES = 10
# The square of a sum has up to the square of its number of terms.
_MAX_TERMS_TO_SQUARE = 256

# Row p gives Tr(P m) / 2 from the elements of a matrix m, by rows.
_OVERLAPS = np.array([[1, 0, 0, 1], [0, 1, 1, 0], [0, 1j, -1j, 0], [1, 0, 0, -1]]) / 2


class Reading(NamedTuple):
    sums: list[PauliSum]
    finish: Callable[[Any], Any] | None
    """From their expectations along the last axis, in any library, to the result. None stands for the only one."""


def _sentence_of_matrix(matrix: Any, wires: Any) -> PauliSentence:
    count = len(wires)
    weights = matrix.reshape((2,) * 2 * count).transpose([k + side for k in range(count) for side in (0, count)])
    for _ in range(count):
        weights = (_OVERLAPS @ weights.reshape(4, -1)).T
    words = itertools.product("IXYZ", repeat=count)
    pairs = zip(words, weights.ravel().tolist(), strict=True)
    return PauliSentence({PauliWord(dict(zip(wires, word, strict=True))): weight for word, weight in pairs if weight})


def _is_sentence(obs: Any) -> bool:
    if obs.pauli_rep is not None:
        return True
    if isinstance(obs, (Sum, Prod, SProd)):
        return all(map(_is_sentence, [obs.base] if isinstance(obs, SProd) else obs.operands))
    return len(obs.wires) <= _MAX_MATRIX_WIRES and (obs.has_matrix or obs.has_sparse_matrix)


def _sentence_of(obs: Any) -> PauliSentence:
    if obs.pauli_rep is not None:
        return obs.pauli_rep
    if isinstance(obs, SProd):
        return complex(obs.scalar) * _sentence_of(obs.base)
    if isinstance(obs, (Sum, Prod)):
        return functools.reduce(operator.add if isinstance(obs, Sum) else operator.matmul, map(_sentence_of, obs))
    return _sentence_of_matrix(numbers_of(obs.matrix() if obs.has_matrix else obs.sparse_matrix()), obs.wires)


@functools.lru_cache(maxsize=1024)
def _sum_of(words: tuple[PauliWord, ...], weights: tuple[complex, ...], wires: tuple[Hashable, ...]) -> PauliSum:
    """Equal observables get one object, by which tapes with the same measurements are known."""
    return PauliSum(PauliSentence(zip(words, (weight.real for weight in weights), strict=True)), qubits=wires[::-1])


def _converted(sentence: Mapping[PauliWord, Any], wires: tuple[Hashable, ...]) -> PauliSum:
    """As in `default.qubit`, an expectation is the real part of the operator's."""
    return _sum_of(tuple(sentence), tuple(map(complex, sentence.values())), wires)


def has_reading(mp: Any) -> bool:
    if isinstance(mp, ProbabilityMP):
        return mp.obs is None and 0 < len(mp.wires) <= _MAX_PROBABILITY_WIRES
    if not isinstance(mp, (ExpectationMP, VarianceMP)):
        return False
    if mp.obs is None:
        return len(mp.wires) <= _MAX_MATRIX_WIRES
    return _is_sentence(mp.obs) and (isinstance(mp, ExpectationMP) or len(_sentence_of(mp.obs)) <= _MAX_TERMS_TO_SQUARE)


def _probability_reading(measured: Any, wires: tuple[Hashable, ...]) -> Reading:
    """The probabilities are the Walsh transform of the expectations of every string of Zs."""
    words = itertools.product("IZ", repeat=len(measured))
    sums = [_converted({PauliWord(dict(zip(measured, word, strict=True))): 1}, wires) for word in words]
    transform = functools.reduce(np.kron, [np.array([[0.5, 0.5], [0.5, -0.5]])] * len(measured))
    # Rounding may take a probability of 0 below it.
    return Reading(sums, lambda means: abs(qp.math.dot(means, qp.math.convert_like(transform, means))))


def reading_of(mp: Any, wires: tuple[Hashable, ...]) -> Reading:
    """For a measurement that has one. The wires are those of the translation."""
    if isinstance(mp, ProbabilityMP):
        return _probability_reading(mp.wires, wires)
    if mp.obs is None:
        sentence = _sentence_of_matrix(np.diag(numbers_of(mp.eigvals()).astype(float)), mp.wires)
    else:
        sentence = _sentence_of(mp.obs)
    if isinstance(mp, ExpectationMP):
        return Reading([_converted(sentence, wires)], None)
    sums = [_converted(sentence, wires), _converted(sentence @ sentence, wires)]
    return Reading(sums, lambda means: means[..., 1] - means[..., 0] ** 2)
