"""The values of Qiskit's parameter expressions, for many sets of values at once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qiskit.circuit import Parameter, QuantumCircuit

from ._errors import refusal

# With fewer sets, binding each is faster than taking the expression apart.
_MIN_SETS_TO_EXPAND = 16
# A product of k factors expands to 2^k terms.
_MAX_PARAMETERS_IN_SLOPE = 3


def _bound(angle: Any, columns: Mapping[Parameter, NDArray[np.float64]]) -> Any:
    """Qiskit's own value, for one set after another."""
    parameters = list(getattr(angle, "parameters", ()))
    if not parameters:
        return complex(angle)
    bind = getattr(angle, "bind_all", angle.bind)
    rows = zip(*(columns[parameter].tolist() for parameter in parameters), strict=True)
    return np.array([complex(bind(dict(zip(parameters, row, strict=True)))) for row in rows])


def _expanded(angle: Any, columns: Mapping[Parameter, NDArray[np.float64]]) -> Any:
    """Most angles are linear in each parameter, and NumPy can then work out all the sets together."""
    total = 0j
    for parameter in sorted(getattr(angle, "parameters", ()), key=lambda each: each.name):
        # An expression that has no derivative, or no value at 0, is bound as it is.
        with suppress(ArithmeticError, RuntimeError, TypeError):
            slope = angle.gradient(parameter)
            others = getattr(slope, "parameters", ())
            if parameter not in others and len(others) <= _MAX_PARAMETERS_IN_SLOPE:
                total, angle = total + columns[parameter] * _expanded(slope, columns), angle.bind({parameter: 0.0})
    return total + _bound(angle, columns)


def evaluated(circuit: QuantumCircuit, angles: Sequence[Any], sets: NDArray[np.float64]) -> NDArray[np.float64]:
    """A column for each angle, from a row of values of `circuit.parameters` for each set."""
    values = np.empty((len(sets), len(angles)))
    if not angles:
        return values
    columns = dict(zip(circuit.parameters, sets.T, strict=True))
    value_of = _bound if len(sets) < _MIN_SETS_TO_EXPAND else _expanded
    for k, angle in enumerate(angles):
        if isinstance(angle, Parameter):
            values[:, k] = columns[angle]
        elif getattr(angle, "parameters", ()):
            try:
                with np.errstate(all="ignore"):
                    numbers = value_of(angle, columns)
            except (ArithmeticError, TypeError) as error:
                raise refusal(f"In the circuit {circuit.name!r}, the angle {angle} has no value: {error}") from None
            values[:, k] = np.where(np.abs(numbers.imag) < 1e-10, numbers.real, np.nan)
        else:
            values[:, k] = float(angle)
    if not (is_finite := np.isfinite(values).all(axis=0)).all():
        angle = angles[int(is_finite.argmin())]
        raise refusal(
            f"In the circuit {circuit.name!r}, the angle {angle} is not a finite real number for these values."
        )
    return values
