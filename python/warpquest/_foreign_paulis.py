"""Reads the operators of PennyLane, Cirq and OpenFermion, which are recognised without importing those packages."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from numbers import Integral
from typing import Any, TypeAlias

from ._core import Error

# Each qubit's label with its letter, and the coefficient.
_Term: TypeAlias = tuple[Iterable[tuple[Any, str]], Any]


def _pennylane_terms(operator: Any) -> Iterable[_Term]:
    if (sentence := getattr(operator, "pauli_rep", None)) is None:
        raise TypeError(f"{operator} is not a sum of Pauli words. Make it one with pennylane.pauli_decompose.")
    return ((word.items(), weight) for word, weight in sentence.items())


def _cirq_terms(operator: Any) -> Iterable[_Term]:
    for string in operator if type(operator).__name__ == "PauliSum" else [operator]:
        if not hasattr(string, "items"):
            raise TypeError(f"{operator} is not a sum of Pauli strings on qubits. Make it a cirq.PauliSum.")
        yield ((qubit, str(pauli)) for qubit, pauli in string.items()), string.coefficient


def _openfermion_terms(operator: Any) -> Iterable[_Term]:
    if not set(getattr(operator, "actions", [None])) <= set("XYZ"):
        raise TypeError(f"A {type(operator).__name__} is not on qubits. Map it with openfermion.jordan_wigner.")
    return operator.terms.items()  # type: ignore[no-any-return]


_READERS = {"pennylane": _pennylane_terms, "cirq": _cirq_terms, "openfermion": _openfermion_terms}


def package_of(operator: object) -> str | None:
    """The package whose operator this is, if it is one of the three."""
    packages = (kind.__module__.partition(".")[0] for kind in type(operator).__mro__)
    return next((package for package in packages if package in _READERS), None)


def _number_of(label: Any, numbers: Mapping[Hashable, int] | None) -> int:
    if numbers is not None:
        if label not in numbers:
            raise Error(f"The operator acts on {label!r}, which is not among the qubits. Add it to them.")
        return numbers[label]
    number = label.x if type(label).__name__ == "LineQubit" else label
    if not isinstance(number, Integral) or int(number) < 0:
        raise Error(f"The operator acts on {label!r}, which has no number. Give PauliSum the order of the `qubits`.")
    return int(number)


def foreign_terms(
    package: str, operator: Any, numbers: Mapping[Hashable, int] | None
) -> Iterator[tuple[tuple[str, tuple[int, ...]], complex]]:
    """Each term's letters and ascending qubits, and its coefficient. `numbers` has the qubit of each label."""
    for factors, weight in _READERS[package](operator):
        ordered = sorted((_number_of(label, numbers), letter) for label, letter in factors if letter != "I")
        try:
            coefficient = complex(weight)
        except TypeError:
            raise TypeError(f"The operator has the coefficient {weight}. Make it a number.") from None
        yield ("".join(letter for _, letter in ordered), tuple(qubit for qubit, _ in ordered)), coefficient
