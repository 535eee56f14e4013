"""Angles that depend on a circuit's parameters."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Real
from typing import TypeAlias

from ._arguments import finite

FUNCTION_NAMES = frozenset(["abs", "sin", "cos", "tan", "arcsin", "arccos", "arctan", "exp", "log", "sqrt"])
"""What formulas call in OpenQASM, where a parameter of the same name would hide the function."""


def _operator(pattern: str) -> Callable[[Expression, Expression | float], Expression]:
    def method(self: Expression, other: Expression | float) -> Expression:
        if isinstance(other, Expression):
            return Expression(pattern.format(self, other), self._parameters | other._parameters)
        if isinstance(other, Real):
            return Expression(pattern.format(self, f"({finite('operand', other)!r})"), self._parameters)
        return NotImplemented  # type: ignore[no-any-return]

    return method


def _function(pattern: str) -> Callable[[Expression], Expression]:
    return lambda self: Expression(pattern.format(self), self._parameters)


class Expression:
    """A parameter from `Circuit.parameter`, or a formula of parameters.

    It takes + - * / and **. Its methods have NumPy's names, so `numpy.sin(theta)` works too.
    """

    __slots__ = ("_parameters", "_text")

    def __init__(self, text: str, parameters: frozenset[str]) -> None:
        self._text = text
        self._parameters = parameters

    def __repr__(self) -> str:
        return self._text

    __add__ = _operator("({0} + {1})")
    __radd__ = _operator("({1} + {0})")
    __sub__ = _operator("({0} - {1})")
    __rsub__ = _operator("({1} - {0})")
    __mul__ = _operator("({0} * {1})")
    __rmul__ = _operator("({1} * {0})")
    __truediv__ = _operator("({0} / {1})")
    __rtruediv__ = _operator("({1} / {0})")
    __pow__ = _operator("({0} ** {1})")
    __rpow__ = _operator("({1} ** {0})")
    __neg__ = _function("(-{})")
    __abs__ = _function("abs({})")
    sin = _function("sin({})")
    cos = _function("cos({})")
    tan = _function("tan({})")
    arcsin = _function("arcsin({})")
    arccos = _function("arccos({})")
    arctan = _function("arctan({})")
    exp = _function("exp({})")
    log = _function("log({})")
    sqrt = _function("sqrt({})")


Angle: TypeAlias = float | Expression
