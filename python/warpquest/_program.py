"""A finished circuit, and the values that each run gives its parameters."""

from __future__ import annotations

import functools
import math
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._gpu_arrays import borrowed, is_on_gpu
from ._qasm import literal

_COMMENT_OR_STRING = re.compile(rb'//[^\r\n]*|/\*.*?\*/|"[^"\n]*"', re.DOTALL)

Values: TypeAlias = Mapping[Any, ArrayLike] | ArrayLike | None


def _some(names: list[str], limit: int = 8) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")


def _reals(values: ArrayLike) -> NDArray[np.float64]:
    if isinstance(values, np.ndarray) and values.dtype == np.float64:
        return np.asarray(values)
    if is_on_gpu(values):
        raise TypeError(
            "These values are on the GPU. Copy them to the host, or give a batch one array with a row for each set."
        )
    if np.iscomplexobj(values):
        raise TypeError("The values of the parameters are complex. Make them real.")
    return np.asarray(values, np.float64)


def broadcast_sets(shapes: Mapping[tuple[int, ...], str]) -> tuple[int, ...]:
    """The shape of the sets, from those of the parameters' values. Each comes with the name of one that has it."""
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        found = _some([f"{name} has {shape}" for shape, name in shapes.items() if shape])
        raise _core.Error(f"The shapes of the sets do not broadcast together: {found}.") from None


class FinishedCircuit:
    """It never changes, so threads share it."""

    def __init__(self, circuit: _core.Circuit, inputs: dict[str, list[str]]) -> None:
        """`inputs` has the names of each parameter's variables."""
        self.circuit = circuit
        self.inputs = inputs
        self.variables = [variable for variables in inputs.values() for variable in variables]
        self._other_inputs = [name for name, variables in inputs.items() if not variables]

    def __deepcopy__(self, memo: object) -> FinishedCircuit:
        return self

    def sets_of(self, values: Values) -> tuple[NDArray[np.float64], dict[str, str]]:
        """The values of the variables along an array's last axis, and the text of the other inputs."""
        named = {} if values is None else values
        sets, others = self._split(named) if isinstance(named, Mapping) else (self._checked(named), {})
        self.check_given(others)
        return sets, others

    def batch_of(self, values: Values) -> tuple[NDArray[np.float64] | _core.GpuArray, dict[str, str]]:
        """As `sets_of`, but an array on the GPU stays there."""
        if not is_on_gpu(values):
            return self.sets_of(values)
        self.check_given({})
        sets = borrowed("values", values, np.float64)
        self._check_shape(sets.shape)
        return sets, {}

    @contextmanager
    def bound(self, values: Values, options: _core.Options) -> Iterator[_core.Circuit]:
        """The circuit to run with the options, which receive one set of values."""
        sets, others = self.sets_of(values)
        with self.with_inputs(others) as circuit:
            if sets.ndim > 1:
                raise _core.Error(f"This call takes one set of values, but the array's shape is {sets.shape}.")
            if not (is_finite := np.isfinite(sets)).all():
                raise _core.Error(f"Values must be finite, but {self.variables[is_finite.argmin()]!r} is not.")
            options.set_values(sets)
            yield circuit

    def with_inputs(self, texts: dict[str, str]) -> AbstractContextManager[_core.Circuit]:
        """A circuit whose inputs that are not variables have these values."""
        return nullcontext(self.circuit)

    @functools.cached_property
    def _positions(self) -> dict[str, int]:
        return {variable: k for k, variable in enumerate(self.variables)}

    def _span(self, name: str) -> slice:
        variables = self.inputs.get(name, [name])
        return slice(self._positions[variables[0]], self._positions[variables[-1]] + 1)

    def shape_of(self, name: str) -> tuple[int, ...]:
        if name not in self.inputs:
            return ()
        return tuple(int(index) + 1 for index in re.findall(r"\[(\d+)\]", self.inputs[name][-1]))

    def _checked(self, values: ArrayLike) -> NDArray[np.float64]:
        sets = np.atleast_1d(_reals(values))
        self._check_shape(sets.shape)
        return sets

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        if shape[-1:] != (len(self.variables),):
            raise _core.Error(
                f"The values have the shape {shape}, but its last number must be {len(self.variables)}: "
                f"the circuit's variables are [{_some(self.variables)}]."
            )

    def check_given(self, others: Mapping[str, str]) -> None:
        if self._other_inputs and (missing := [name for name in self._other_inputs if name not in others]):
            raise _core.Error(f"These inputs are not real numbers, so give them by name in a dict: {_some(missing)}.")

    def _split(self, values: Mapping[Any, ArrayLike]) -> tuple[NDArray[np.float64], dict[str, str]]:
        """A value may have further axes in front of its parameter's own, and those broadcast together."""
        columns: dict[str, NDArray[np.float64]] = {}
        others = {}
        for key, value in values.items():
            name = str(key)
            if name in self._positions or self.inputs.get(name):
                reals, shape = _reals(value), self.shape_of(name)
                num_leading = reals.ndim - len(shape)
                if num_leading < 0 or reals.shape[num_leading:] != shape:
                    raise _core.Error(f"{name} has the shape {shape}, but its value has {reals.shape}.")
                columns[name] = reals.reshape(*reals.shape[:num_leading], math.prod(shape))
            elif name in self.inputs:
                others[name] = literal(value)
            else:
                raise _core.Error(f"There is no parameter {name!r}. The circuit has [{_some(list(self.inputs))}].")
        return self._joined(columns), others

    def _joined(self, columns: dict[str, NDArray[np.float64]]) -> NDArray[np.float64]:
        shape = broadcast_sets({column.shape[:-1]: name for name, column in columns.items()})
        sets = np.empty((*shape, len(self.variables)))
        is_given = np.zeros(len(self.variables), bool)
        for name, column in columns.items():
            span = self._span(name)
            sets[..., span] = column
            is_given[span] = True
        if missing := [self.variables[k] for k in np.flatnonzero(~is_given)]:
            raise _core.Error(f"No value was given for {_some(missing)}.")
        return sets


class Program(FinishedCircuit):
    """A circuit from OpenQASM."""

    def __init__(self, source: bytes, name: bytes = b"<circuit>") -> None:
        circuit = _core.Circuit(source, name)
        super().__init__(circuit, circuit.inputs())
        self.source = source
        self._name = name
        self._idle = [circuit]

    def __reduce__(self) -> tuple[type[Program], tuple[bytes, bytes]]:
        return Program, (self.source, self._name)

    def check_plain(self, call: str) -> None:
        """The library would fix the parameters and drop terminal measurements. It refuses all else but gates itself."""
        if self.inputs:
            found = f"the inputs {_some(list(self.inputs))}"
        elif self._collapse is not None:
            found = f"the statement {self._collapse}"
        else:
            return
        raise _core.Error(
            f"{call}: a circuit from OpenQASM must be plain gates, but this one has {found}. Remove that from the "
            "text, or use Register.apply."
        )

    @functools.cached_property
    def _collapse(self) -> str | None:
        """The first "measure" or "reset" in the text or in a file that it includes."""
        texts = [self.source, *(Path(os.fsdecode(path)).read_bytes() for path in self.circuit.includes())]
        match = re.search(rb"\b(measure|reset)\b", _COMMENT_OR_STRING.sub(b" ", b"\n".join(texts)))
        return None if match is None else match[0].decode()

    @contextmanager
    def with_inputs(self, texts: dict[str, str]) -> Iterator[_core.Circuit]:
        """Inputs that are not real are stored in the circuit, so overlapping calls each borrow their own parse."""
        if not texts:
            yield self.circuit
            return
        try:
            circuit = self._idle.pop()
        except IndexError:
            circuit = _core.Circuit(self.source, self._name)
        try:
            for name, text in texts.items():
                circuit.set_text(name, text)
            yield circuit
        finally:
            self._idle.append(circuit)
