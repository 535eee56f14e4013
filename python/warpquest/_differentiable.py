"""Expectations as a function of an array of values, for the libraries that differentiate programs."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from . import _core
from ._batches import BatchOptions
from ._circuit import Circuit
from ._paulis import PauliSum, PauliSumLike, checked_list
from ._program import broadcast_sets

NO_SECOND_DERIVATIVES = "The adjoint method gives only first derivatives."


@dataclass(frozen=True, eq=False)
class Differentiable:
    """Its arrays have any axes of sets in front. They are NumPy's, or on the GPU with DLPack."""

    num_observables: int
    forward: Callable[[Any], Any]
    """From the values to the expectations."""
    backward: Callable[[Any, Any], Any]
    """From the values and a weight for each expectation, to the gradient of the weighted sum."""
    refusal: str = NO_SECOND_DERIVATIVES
    """For a program that differentiates the gradient."""


class Model:
    """A circuit with its observables and options. It can be pickled."""

    def __init__(self, circuit: Circuit, observables: Iterable[PauliSumLike], options: BatchOptions) -> None:
        if not isinstance(circuit, Circuit):
            raise TypeError(f"A warpquest.Circuit is needed, not a {type(circuit).__name__}.")
        self._circuit = circuit.copy()
        self._observables = [PauliSum(observable) for observable in checked_list(observables)]
        self._options = options.copy()
        # A gradient with noise is exact, so the expectations must be too.
        if circuit._is_mixed or options.get("noise") is not None:
            self._options.setdefault("method", "density")
        program = circuit._program
        self.shapes = {name: program.shape_of(name) for name, variables in program.inputs.items() if variables}
        """Of each parameter, in order."""
        # What can be checked now is, since JAX would bury an error from inside a compiled function.
        program.check_given({})
        if not self._observables:
            raise _core.Error("There are no observables. Give a list of one or more.")

    def function(self) -> Differentiable:
        circuit, observables, options = self._circuit, self._observables, self._options
        return Differentiable(
            len(observables),
            lambda values: circuit.expectations(observables, values, **options),
            lambda values, weights: circuit.vjp(observables, weights, values, **options),
        )

    def split(self, values: Any, names: Iterable[str]) -> dict[str, Any]:
        """The parameters of these names, whose elements follow each other along the last axis of an array."""
        sizes = {name: math.prod(self.shapes[name]) for name in names}
        self.check_width(values, sizes)
        named, start = {}, 0
        for name, size in sizes.items():
            named[name] = values[..., start : start + size].reshape(*values.shape[:-1], *self.shapes[name])
            start += size
        return named

    def check_width(self, values: Any, names: Iterable[str]) -> None:
        listed = list(names)
        width = sum(math.prod(self.shapes[name]) for name in listed)
        if tuple(values.shape[-1:]) != (width,):
            raise _core.Error(
                f"The values have the shape {tuple(values.shape)}, but its last number must be {width}: they are the "
                f"elements of the parameters {listed}."
            )

    def joined(self, named: Mapping[str, Any], library: Any) -> Any:
        """The array of values, made with the functions of `library` so that it can be differentiated."""
        if named.keys() != self.shapes.keys():
            raise _core.Error(
                f"The values are for {list(named)}, but the circuit's parameters are {list(self.shapes)}."
            )
        columns = []
        for name, shape in self.shapes.items():
            own = tuple(named[name].shape)
            sets = own[: max(len(own) - len(shape), 0)]
            if sets + shape != own:
                raise _core.Error(f"{name} has the shape {shape}, but its value has {own}.")
            columns.append(named[name].reshape(*sets, math.prod(shape)))
        shapes = {tuple(column.shape[:-1]): name for name, column in zip(self.shapes, columns, strict=True)}
        sets = broadcast_sets(shapes)
        return library.concatenate([library.broadcast_to(column, (*sets, column.shape[-1])) for column in columns], -1)
