"""Angles that depend on a circuit's parameters."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from numbers import Real
from typing import TypeAlias

from ._arguments import finite

FUNCTION_NAMES = frozenset(["abs", "sin", "cos", "tan", "arcsin", "arccos", "arctan", "exp", "log", "sqrt"])
"""What formulas call in OpenQASM, where a parameter of the same name would hide the function."""

# A formula that reuses its parts can be exponentially longer as text, so its repr is cut after this many pieces.
_MAX_PIECES = 1000


def _operator(symbol: str, *, is_reflected: bool = False) -> Callable[[Expression, Angle], Expression]:
    def method(self: Expression, other: Angle) -> Expression:
        if not isinstance(other, Expression):
            if not isinstance(other, Real):
                return NotImplemented  # type: ignore[no-any-return]
            other = finite("operand", other)
        return Expression(symbol, (other, self) if is_reflected else (self, other))

    return method


def _function(name: str) -> Callable[[Expression], Expression]:
    return lambda self: Expression(name, (self,))


class Expression:
    """A parameter from `Circuit.parameter`, or a formula of parameters. It never changes.

    It takes + - * / and **. Its methods have NumPy's names, so `numpy.sin(theta)` works too.
    """

    __slots__ = ("_name", "_operands")

    def __init__(self, name: str, operands: tuple[Angle, ...] = ()) -> None:
        """The name is an operation's, as OpenQASM spells it, or with no operands a variable's."""
        self._name = name
        self._operands = operands

    def __repr__(self) -> str:
        written: list[str] = []
        waiting: list[str | Expression] = [self]
        while waiting and len(written) < _MAX_PIECES:
            piece = waiting.pop()
            if isinstance(piece, str):
                written.append(piece)
            else:
                waiting += reversed(pieces_of(piece))
        return "".join(written) + "..." * bool(waiting)

    def __deepcopy__(self, memo: object) -> Expression:
        return self

    __add__ = _operator("+")
    __radd__ = _operator("+", is_reflected=True)
    __sub__ = _operator("-")
    __rsub__ = _operator("-", is_reflected=True)
    __mul__ = _operator("*")
    __rmul__ = _operator("*", is_reflected=True)
    __truediv__ = _operator("/")
    __rtruediv__ = _operator("/", is_reflected=True)
    __pow__ = _operator("**")
    __rpow__ = _operator("**", is_reflected=True)
    __neg__ = _function("-")
    __abs__ = _function("abs")
    sin = _function("sin")
    cos = _function("cos")
    tan = _function("tan")
    arcsin = _function("arcsin")
    arccos = _function("arccos")
    arctan = _function("arctan")
    exp = _function("exp")
    log = _function("log")
    sqrt = _function("sqrt")


Angle: TypeAlias = float | Expression


def pieces_of(formula: Expression) -> list[str | Expression]:
    """The text of the outermost operation, with its operands in their places."""
    name = formula._name
    operands = [operand if isinstance(operand, Expression) else f"({operand!r})" for operand in formula._operands]
    if not operands:
        return [name]
    if len(operands) == 2:
        return ["(", operands[0], f" {name} ", operands[1], ")"]
    return ["(-" if name == "-" else f"{name}(", operands[0], ")"]


def parts_of(angles: Iterable[Angle], known: Container[Expression] = ()) -> list[Expression]:
    """Each formula in the angles once, after its operands, bar those known. Any depth works, as nothing recurses."""
    found: dict[Expression, None] = {}
    waiting = [(angle, False) for angle in angles]
    while waiting:
        part, has_operands = waiting.pop()
        if not isinstance(part, Expression) or part in found or part in known:
            continue
        if has_operands:
            found[part] = None
        else:
            waiting.append((part, True))
            waiting += [(operand, False) for operand in part._operands]
    return list(found)
