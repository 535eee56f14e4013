"""Weighted sums of Pauli strings."""

from __future__ import annotations

import cmath
import functools
import itertools
import operator
from collections.abc import Hashable, Iterable, Iterator, Mapping
from numbers import Complex
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np

from . import _core
from ._arguments import PathLike, c_path, integer
from ._foreign_paulis import foreign_terms, package_of

_String: TypeAlias = tuple[str, tuple[int, ...]]
"""The letters other than I, and their qubits in ascending order."""

_IDENTITY: _String = ("", ())
# Indexed by x + 2 z, where the letter is X^x Z^z up to a phase.
_LETTERS = "IXZY"
_POWERS_OF_I = (1, 1j, -1, -1j)
# A part of a product's coefficient that is this small beside what was added to give it is only rounding.
_ROUNDING = 1e-15


@runtime_checkable
class _HasTerms(Protocol):
    """Such as Qiskit's SparsePauliOp."""

    def to_list(self) -> Any: ...


class _HasWires(Protocol):
    """An operator of PennyLane."""

    @property
    def pauli_rep(self) -> Any: ...


def _c_text(text: str) -> str:
    if "\0" in text:
        raise _core.Error(f"The Pauli text {text[:80]!r} holds a null character.")
    return text


def _terms_in(native: _core.SparsePauliSum) -> list[tuple[_String, complex]]:
    weights, starts, letters, qubits = native.terms()
    strings = ((letters[start:end], tuple(qubits[start:end])) for start, end in itertools.pairwise(starts))
    return list(zip(strings, weights, strict=True))


@functools.lru_cache(maxsize=4096)
def string_of(label: str) -> _String:
    """An empty label is the identity."""
    try:
        terms = _terms_in(_core.SparsePauliSum.parse(_c_text(label.strip() or "I")))
    except _core.Error as error:
        reason = str(error).splitlines()[0].rpartition("error: ")[2].rstrip(".")
        raise _core.Error(f"{label!r} is not a Pauli string: {reason}. Write it as 'ZIIX' or as 'X0 Z3'.") from None
    if len(terms) != 1 or terms[0][1] != 1:
        raise _core.Error(f"{label!r} is not one Pauli string without a coefficient, such as 'ZIIX' or 'X0 Z3'.")
    return terms[0][0]


def factors_of(label: str) -> dict[int, str]:
    """The Pauli on each qubit where it is not the identity."""
    letters, qubits = string_of(label)
    return dict(zip(qubits, letters, strict=True))


def _label_of(string: _String) -> str:
    return " ".join(f"{letter}{qubit}" for letter, qubit in zip(*string, strict=True)) or "I"


def _is_symplectic(terms: Any) -> bool:
    """Whether it is a SparsePauliOp, which is recognised without importing Qiskit."""
    return hasattr(terms, "coeffs") and hasattr(getattr(terms, "paulis", None), "z")


def _from_symplectic(terms: Any) -> _core.SparsePauliSum:
    paulis = terms.paulis
    codes = paulis.x.astype(np.uint8) + 2 * paulis.z.astype(np.uint8)
    rows, qubits = np.nonzero(codes)
    letters = np.frombuffer(_LETTERS.encode(), np.uint8)[codes[rows, qubits]].tobytes().decode()
    weights = np.asarray(terms.coeffs, np.complex128) * np.conj(_POWERS_OF_I)[paulis.phase]
    return _core.SparsePauliSum(weights, np.searchsorted(rows, np.arange(len(codes) + 1)), letters, qubits.copy())


def _product(left: dict[_String, complex], right: dict[_String, complex]) -> Iterator[tuple[_String, complex]]:
    """A string is i^|x & z| X^x Z^z, where the masks x and z have a bit for each qubit that either sum acts on."""
    support = sorted({qubit for _, qubits in itertools.chain(left, right) for qubit in qubits})
    places = {qubit: 1 << k for k, qubit in enumerate(support)}

    def masked(terms: dict[_String, complex]) -> Iterator[tuple[int, int, complex]]:
        for string, weight in terms.items():
            x, z = (sum(places[q] for p, q in zip(*string, strict=True) if p != other) for other in "ZX")
            yield x, z, weight * _POWERS_OF_I[(x & z).bit_count() % 4]

    totals: dict[tuple[int, int], list[complex]] = {}
    for (x1, z1, first), (x2, z2, second) in itertools.product(masked(left), masked(right)):
        totals.setdefault((x1 ^ x2, z1 ^ z2), []).append(first * second * (-1) ** (z1 & x2).bit_count())
    for (x, z), addends in totals.items():
        total = complex(sum(addends)) * _POWERS_OF_I[-(x & z).bit_count() % 4]
        noise = _ROUNDING * sum(map(abs, addends))
        if cmath.isfinite(total):
            total = complex(*(0 if abs(part) <= noise else part for part in (total.real, total.imag)))
        if total:
            positions = list(_set_bits(x | z))
            letters = "".join(_LETTERS[(x >> k & 1) + 2 * (z >> k & 1)] for k in positions)
            yield (letters, tuple(support[k] for k in positions)), total


def _set_bits(mask: int) -> Iterator[int]:
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


def _terms_of(terms: PauliSumLike, labels: Iterable[Hashable] | None) -> Iterable[tuple[_String, complex]]:
    if package := package_of(terms):
        order = None if labels is None else list(labels)
        if order is not None and len(set(order)) < len(order):
            raise _core.Error(f"The qubits are {order}. Make them distinct.")
        return foreign_terms(package, terms, None if order is None else {label: k for k, label in enumerate(order)})
    if labels is not None:
        raise TypeError("Only an operator of PennyLane, Cirq or OpenFermion takes the order of its `qubits`.")
    if isinstance(terms, PauliSum):
        return terms._terms.items()
    if isinstance(terms, str):
        return _terms_in(_core.SparsePauliSum.parse(_c_text(terms)))
    if _is_symplectic(terms):
        return _terms_in(_from_symplectic(terms))
    if isinstance(terms, np.ndarray):
        raise TypeError("An observable cannot be a matrix. Give its Pauli strings, as in {'X0 Z3': 0.5}.")
    pairs: Any = (
        terms.items() if isinstance(terms, Mapping) else terms.to_list() if isinstance(terms, _HasTerms) else terms
    )
    return ((string_of(a), b) if isinstance(a, str) else (string_of(b), a) for a, b in pairs)


class PauliSum:
    """An observable or a Hamiltonian. It never changes, and equal strings are merged.

    A label is indexed, as "X0 Z3", or dense with qubit 0 rightmost, as "ZIIX". These are all the same sum, and any of
    them can stand wherever a PauliSum can:

        {"X0 Z3": 0.5, "Y1": -1}
        [("ZIIX", 0.5), ("IIYI", -1)]
        "0.5 X0 Z3 - Y1"
        qiskit.quantum_info.SparsePauliOp(["ZIIX", "IIYI"], [0.5, -1])
        0.5 * pennylane.X(0) @ pennylane.Z(3) - pennylane.Y(1)
        0.5 * cirq.X(cirq.LineQubit(0)) * cirq.Z(cirq.LineQubit(3)) - cirq.Y(cirq.LineQubit(1))
        openfermion.QubitOperator("0.5 [X0 Z3] - [Y1]")

    Sums can be added, scaled, multiplied by `@` or `*`, and raised to whole powers.
    """

    # Makes NumPy's scalars defer to __rmul__, and not iterate over the terms.
    __array_ufunc__ = None

    def __init__(self, terms: PauliSumLike = (), *, qubits: Iterable[Hashable] | None = None) -> None:
        """`qubits[k]` is the operator's wire or qubit that becomes qubit k. Numbers and line qubits need no list."""
        self._terms: dict[_String, complex] = {}
        self._add(_terms_of(terms, qubits))

    @staticmethod
    def from_file(path: PathLike) -> PauliSum:
        """Reads one term a line, as "0.5 X0 Z3", OpenFermion's "0.5 [X0 Z3] +" or "0.5 ZIIX"."""
        return PauliSum()._add(_terms_in(_core.SparsePauliSum.read(c_path(path))))

    @property
    def num_qubits(self) -> int:
        """One more than the highest qubit that a term acts on."""
        return max((qubits[-1] + 1 for _, qubits in self._terms if qubits), default=0)

    def __len__(self) -> int:
        return len(self._terms)

    def __iter__(self) -> Iterator[tuple[str, complex]]:
        """Each term's indexed label and coefficient."""
        return ((_label_of(term), weight if weight.imag else weight.real) for term, weight in self._terms.items())

    def __repr__(self) -> str:
        return f"PauliSum({dict(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PauliSum) and self._terms == other._terms

    def __reduce__(self) -> tuple[type[PauliSum], tuple[list[tuple[str, complex]]]]:
        return PauliSum, (list(self),)

    def __add__(self, other: PauliSum | complex) -> PauliSum:
        """A number stands for that multiple of the identity."""
        if not isinstance(other, (PauliSum, Complex)):
            return NotImplemented
        total = PauliSum()
        total._terms = self._terms.copy()
        if isinstance(other, PauliSum):
            return total._add(other._terms.items())
        return total._add([(_IDENTITY, other)] if other else [])

    __radd__ = __add__

    def __mul__(self, factor: PauliSum | complex) -> PauliSum:
        if isinstance(factor, PauliSum):
            return self @ factor
        if not isinstance(factor, Complex):
            return NotImplemented
        return PauliSum()._add((string, weight * factor) for string, weight in self._terms.items())

    def __rmul__(self, factor: complex) -> PauliSum:
        return self.__mul__(factor)

    def __matmul__(self, other: PauliSum) -> PauliSum:
        """The product of the operators, of which `other` acts first. Terms that cancel are left out."""
        if not isinstance(other, PauliSum):
            return NotImplemented
        return PauliSum()._add(_product(self._terms, other._terms))

    def __pow__(self, exponent: int) -> PauliSum:
        if (count := integer("exponent", exponent)) < 0:
            raise _core.Error(f"The exponent of a PauliSum is {count}. Make it 0 or more.")
        return functools.reduce(operator.matmul, itertools.repeat(self, count), PauliSum() + 1)

    def __neg__(self) -> PauliSum:
        return self * -1

    def __sub__(self, other: PauliSum | complex) -> PauliSum:
        return self + -other

    def __rsub__(self, other: complex) -> PauliSum:
        return -self + other

    def __truediv__(self, divisor: complex) -> PauliSum:
        return self * (1 / divisor)

    def _add(self, terms: Iterable[tuple[_String, complex]]) -> PauliSum:
        for string, weight in terms:
            if not cmath.isfinite(weight):
                raise _core.Error(f"The coefficient of {_label_of(string)} is {weight}. Make it finite.")
            self._terms[string] = self._terms.get(string, 0) + complex(weight)
        return self

    @functools.cached_property
    def _sparse(self) -> _core.SparsePauliSum:
        starts = [0, *itertools.accumulate(len(letters) for letters, _ in self._terms)]
        letters = "".join(letters for letters, _ in self._terms)
        qubits = [qubit for _, qubits in self._terms for qubit in qubits]
        return _core.SparsePauliSum(list(self._terms.values()), starts, letters, qubits)

    @functools.cached_property
    def _packed(self) -> _core.PauliSum:
        return _core.PauliSum(self._sparse)


PauliSumLike: TypeAlias = PauliSum | str | Mapping[str, complex] | Iterable[Any] | _HasTerms | _HasWires


def checked_list(observables: Iterable[PauliSumLike]) -> Iterable[PauliSumLike]:
    """A single sum can be iterated over too, and would be mistaken for a list."""
    if isinstance(observables, (str, Mapping, PauliSum)) or hasattr(observables, "to_list") or package_of(observables):
        raise TypeError("The observables must be a list of Pauli sums. Put a single sum in a list.")
    return observables


def sparse_sum(terms: PauliSumLike) -> _core.SparsePauliSum:
    """The sum as a circuit takes it."""
    # Imaginary parts may cancel once equal strings are merged, which only a PauliSum does.
    if _is_symplectic(terms) and np.isreal(getattr(terms, "coeffs", ())).all():
        return _from_symplectic(terms)
    return (terms if isinstance(terms, PauliSum) else PauliSum(terms))._sparse


def packed_sum(terms: PauliSumLike) -> _core.PauliSum:
    """The sum as a register takes it."""
    return (terms if isinstance(terms, PauliSum) else PauliSum(terms))._packed
