"""Weighted sums of Pauli strings."""

from __future__ import annotations

import cmath
import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from numbers import Complex
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np

from . import _core
from ._arguments import PathLike, c_path

_LETTERS = "IXYZ"
_QUBIT_NUMBER = re.compile(r"(?<=[IXYZ])\s*([0-9]+)", re.IGNORECASE)


@runtime_checkable
class _HasTerms(Protocol):
    """Such as Qiskit's SparsePauliOp."""

    def to_list(self) -> Any: ...


def _c_text(text: str) -> str:
    if "\0" in text:
        raise _core.Error(f"The Pauli text {text[:80]!r} holds a null character.")
    return text


def _code_of(label: str) -> int:
    """Two bits for each qubit, as in the library's PauliStr. An empty label is the identity."""
    try:
        terms = list(_joined(_core.parse_terms(_c_text(label.strip() or "I"))))
    except _core.Error as error:
        reason = str(error).splitlines()[0].rpartition("error: ")[2].rstrip(".")
        raise _core.Error(f"{label!r} is not a Pauli string: {reason}. Write it as 'ZIIX' or as 'X0 Z3'.") from None
    if len(terms) != 1 or terms[0][1] != 1:
        raise _core.Error(f"{label!r} is not one Pauli string without a coefficient, such as 'ZIIX' or 'X0 Z3'.")
    return terms[0][0]


def _factors_in(code: int) -> dict[int, str]:
    letters = (_LETTERS[code >> shift & 3] for shift in range(0, code.bit_length(), 2))
    return {qubit: letter for qubit, letter in enumerate(letters) if letter != "I"}


def factors_of(label: str) -> dict[int, str]:
    """The Pauli on each qubit where it is not the identity. The qubits may be a circuit's, beyond a sum's reach."""
    if len(label) > _core.MAX_PAULI_QUBITS and label.isalpha():
        label = " ".join(f"{letter}{qubit}" for qubit, letter in enumerate(reversed(label)) if letter not in "Ii")
    qubits = sorted(set(map(int, _QUBIT_NUMBER.findall(label))))
    if max(qubits, default=0) < _core.MAX_PAULI_QUBITS:
        return _factors_in(_code_of(label))
    renumbered = _QUBIT_NUMBER.sub(lambda match: str(qubits.index(int(match[1]))), label)
    return {qubits[number]: letter for number, letter in _factors_in(_code_of(renumbered)).items()}


def _label_of(code: int) -> str:
    return " ".join(f"{letter}{qubit}" for qubit, letter in _factors_in(code).items()) or "I"


def _joined(terms: list[tuple[int, int, complex]]) -> Iterator[tuple[int, complex]]:
    return ((high << 64 | low, weight) for low, high, weight in terms)


def _coded(terms: PauliSumLike) -> Iterable[tuple[int, complex]]:
    if isinstance(terms, PauliSum):
        return terms._terms.items()
    if isinstance(terms, str):
        return _joined(_core.parse_terms(_c_text(terms)))
    if isinstance(terms, np.ndarray):
        raise TypeError("An observable cannot be a matrix. Give its Pauli strings, as in {'X0 Z3': 0.5}.")
    pairs: Iterable[Any] = (
        terms.items() if isinstance(terms, Mapping) else terms.to_list() if isinstance(terms, _HasTerms) else terms
    )
    return ((_code_of(a), b) if isinstance(a, str) else (_code_of(b), a) for a, b in pairs)


class PauliSum:
    """An observable or a Hamiltonian. It never changes, and equal strings are merged.

    A label is indexed, as "X0 Z3", or dense with qubit 0 rightmost, as "ZIIX". These are all the same sum, and any of
    them can stand wherever a PauliSum can:

        {"X0 Z3": 0.5, "Y1": -1}
        [("ZIIX", 0.5), ("IIYI", -1)]
        "0.5 X0 Z3 - Y1"
        qiskit.quantum_info.SparsePauliOp(["ZIIX", "IIYI"], [0.5, -1])
    """

    # Makes NumPy's scalars defer to __rmul__, and not iterate over the terms.
    __array_ufunc__ = None

    def __init__(self, terms: PauliSumLike = ()) -> None:
        self._terms: dict[int, complex] = {}
        self._add(_coded(terms))

    @staticmethod
    def from_file(path: PathLike) -> PauliSum:
        """Reads one term a line, as "0.5 X0 Z3", OpenFermion's "0.5 [X0 Z3] +" or "0.5 ZIIX"."""
        return PauliSum()._add(_joined(_core.read_terms(c_path(path))))

    @property
    def num_qubits(self) -> int:
        """One more than the highest qubit that a term acts on."""
        return (max(self._terms, default=0).bit_length() + 1) // 2

    def __len__(self) -> int:
        return len(self._terms)

    def __iter__(self) -> Iterator[tuple[str, complex]]:
        """Each term's indexed label and coefficient."""
        return ((_label_of(code), weight if weight.imag else weight.real) for code, weight in self._terms.items())

    def __repr__(self) -> str:
        return f"PauliSum({dict(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PauliSum) and self._terms == other._terms

    def __reduce__(self) -> tuple[type[PauliSum], tuple[list[tuple[str, complex]]]]:
        return PauliSum, (list(self),)

    def __add__(self, other: PauliSum | complex) -> PauliSum:
        """A number stands for that multiple of the identity."""
        if isinstance(other, PauliSum):
            return PauliSum(self)._add(other._terms.items())
        if not isinstance(other, Complex):
            return NotImplemented
        return PauliSum(self)._add([(0, other)] if other else [])

    __radd__ = __add__

    def __mul__(self, factor: complex) -> PauliSum:
        if not isinstance(factor, Complex):
            return NotImplemented
        return PauliSum()._add((code, weight * factor) for code, weight in self._terms.items())

    __rmul__ = __mul__

    def __neg__(self) -> PauliSum:
        return self * -1

    def __sub__(self, other: PauliSum | complex) -> PauliSum:
        return self + -other

    def __rsub__(self, other: complex) -> PauliSum:
        return -self + other

    def __truediv__(self, divisor: complex) -> PauliSum:
        return self * (1 / divisor)

    def _add(self, terms: Iterable[tuple[int, complex]]) -> PauliSum:
        for code, weight in terms:
            if not cmath.isfinite(weight):
                raise _core.Error(f"The coefficient of {_label_of(code)} is {weight}. Make it finite.")
            self._terms[code] = self._terms.get(code, 0) + complex(weight)
        return self

    @functools.cached_property
    def _native(self) -> _core.PauliSum:
        return _core.PauliSum([(code % 2**64, code >> 64, weight) for code, weight in (self._terms or {0: 0}).items()])


PauliSumLike: TypeAlias = (
    PauliSum | str | Mapping[str, complex] | Iterable[tuple[str, complex]] | Iterable[tuple[complex, str]] | _HasTerms
)


def native_sum(terms: PauliSumLike) -> _core.PauliSum:
    return (terms if isinstance(terms, PauliSum) else PauliSum(terms))._native
