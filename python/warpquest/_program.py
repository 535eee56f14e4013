"""Parsed OpenQASM, and the binding of its parameters."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._qasm import literal

Values: TypeAlias = Mapping[Any, ArrayLike] | ArrayLike | None


def _some(names: list[str], limit: int = 8) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")


def _reals(values: ArrayLike) -> NDArray[np.float64]:
    if np.iscomplexobj(values):
        raise TypeError("The values of the parameters are complex. Make them real.")
    reals = np.asarray(values, np.float64)
    if not np.isfinite(reals).all():
        raise _core.Error("The values of the parameters must be finite.")
    return reals


class Program:
    """Values are bound into a parsed circuit, so calls that overlap each borrow a parse of their own."""

    def __init__(self, source: bytes, name: bytes = b"<circuit>") -> None:
        self.source = source
        self._name = name
        parsed = _core.Circuit(source, name)
        self.num_qubits = parsed.num_qubits()
        self.inputs = parsed.inputs()
        self.variables = [variable for variables in self.inputs.values() for variable in variables]
        self._positions = {variable: k for k, variable in enumerate(self.variables)}
        self._idle = [parsed]

    def __reduce__(self) -> tuple[type[Program], tuple[bytes, bytes]]:
        return Program, (self.source, self._name)

    def __deepcopy__(self, memo: object) -> Program:
        """A program never changes, and to parse it again would read its includes again."""
        return self

    @contextmanager
    def with_sets(self, values: Values) -> Iterator[tuple[_core.Circuit, NDArray[np.float64]]]:
        """A circuit whose other inputs are bound, and the values of its variables along an array's last axis."""
        named = {} if values is None else values
        sets, others = self._split(named) if isinstance(named, Mapping) else (self._checked(named), {})
        if missing := [name for name, variables in self.inputs.items() if not variables and name not in others]:
            raise _core.Error(f"These inputs are not real numbers, so give them by name in a dict: {_some(missing)}.")
        try:
            parsed = self._idle.pop()
        except IndexError:
            parsed = _core.Circuit(self.source, self._name)
        try:
            for name, text in others.items():
                parsed.set_text(name, text)
            yield parsed, sets
        finally:
            self._idle.append(parsed)

    @contextmanager
    def bound(self, values: Values) -> Iterator[_core.Circuit]:
        """A circuit with every input bound."""
        with self.with_sets(values) as (parsed, sets):
            if sets.ndim > 1:
                raise _core.Error(f"This call takes one set of values, but the array's shape is {sets.shape}.")
            for name, variables in self.inputs.items():
                if variables == [name]:
                    parsed.set_real(name, sets[self._positions[name]])
                elif variables:
                    parsed.set_text(name, literal(sets[self._span(name)].reshape(self._shape(name))))
            yield parsed

    def _span(self, name: str) -> slice:
        variables = self.inputs.get(name, [name])
        return slice(self._positions[variables[0]], self._positions[variables[-1]] + 1)

    def _shape(self, name: str) -> tuple[int, ...]:
        if name not in self.inputs:
            return ()
        return tuple(int(index) + 1 for index in re.findall(r"\[(\d+)\]", self.inputs[name][-1]))

    def _checked(self, values: ArrayLike) -> NDArray[np.float64]:
        sets = np.atleast_1d(_reals(values))
        if sets.shape[-1] != len(self.variables):
            raise _core.Error(
                f"The values have the shape {sets.shape}, but its last number must be {len(self.variables)}: "
                f"the circuit's variables are [{_some(self.variables)}]."
            )
        return sets

    def _split(self, values: Mapping[Any, ArrayLike]) -> tuple[NDArray[np.float64], dict[str, str]]:
        flat = np.full(len(self.variables), np.nan)
        others = {}
        for key, value in values.items():
            name = str(key)
            if name in self._positions or self.inputs.get(name):
                reals = _reals(value)
                if reals.shape != self._shape(name):
                    raise _core.Error(f"{name} has the shape {self._shape(name)}, but its value has {reals.shape}.")
                flat[self._span(name)] = reals.ravel()
            elif name in self.inputs:
                others[name] = literal(value)
            else:
                raise _core.Error(f"There is no parameter {name!r}. The circuit has [{_some(list(self.inputs))}].")
        if missing := [self.variables[k] for k in np.flatnonzero(np.isnan(flat))]:
            raise _core.Error(f"No value was given for {_some(missing)}.")
        return flat, others
