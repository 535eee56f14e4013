"""Qiskit's classical expressions, as OpenQASM."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from qiskit.circuit import Clbit
from qiskit.circuit.classical import expr, types

from .._core import Error
from .._qasm import literal

_WORD_BITS = 64
_BINARY = {
    "BIT_AND": "&",
    "BIT_OR": "|",
    "BIT_XOR": "^",
    "LOGIC_AND": "&&",
    "LOGIC_OR": "||",
    "EQUAL": "==",
    "NOT_EQUAL": "!=",
    "LESS": "<",
    "LESS_EQUAL": "<=",
    "GREATER": ">",
    "GREATER_EQUAL": ">=",
    "SHIFT_LEFT": "<<",
    "SHIFT_RIGHT": ">>",
    "ADD": "+",
    "SUB": "-",
    "MUL": "*",
    "DIV": "/",
}
_UNARY = {"BIT_NOT": "~", "LOGIC_NOT": "!", "NEGATE": "-"}


def _type_of(kind: types.Type) -> str:
    if kind.kind is types.Uint:
        return f"{'uint' if kind.width <= _WORD_BITS else 'bit'}[{kind.width}]"
    if kind.kind not in (types.Bool, types.Float):
        raise Error(f"A classical value of the type {kind} cannot be simulated.")
    return "bool" if kind.kind is types.Bool else "float"


class Classical:
    """All of a circuit's bits are the register `c`. `bits` gives the places there of the current block's."""

    def __init__(self) -> None:
        self._variables: dict[expr.Var, str] = {}

    def declarations(self) -> list[str]:
        """They make a block, where a variable made of bits is no register of the results."""
        return [f"{_type_of(variable.type)} {name};" for variable, name in self._variables.items()]

    def value(self, node: Any, bits: Mapping[Clbit, int]) -> str:
        """Takes an expression, a bit, a register, or a condition in the older form (bits, value)."""
        node = expr.lift_legacy_condition(node) if isinstance(node, tuple) else expr.lift(node)
        if isinstance(node, expr.Value):
            return literal(node.value) if node.type.kind is not types.Uint else self._integer(node)
        # Casting every result makes it wrap at the width that Qiskit gives it.
        return f"{_type_of(node.type)}({self._uncast(node, bits)})"

    def place(self, node: expr.Expr, bits: Mapping[Clbit, int]) -> str:
        if isinstance(node, expr.Index):
            return f"{self.place(node.target, bits)}[{self.value(node.index, bits)}]"
        if node.standalone:
            return self._variables.setdefault(node, f"v{len(self._variables)}")
        if isinstance(node.var, Clbit):
            return f"c[{bits[node.var]}]"
        return f"c[{literal([bits[bit] for bit in node.var])}]"

    @staticmethod
    def _integer(node: expr.Value) -> str:
        number, width = int(node.value), node.type.width
        return f"uint[{width}]({number})" if width <= _WORD_BITS else f'"{number:0{width}b}"'

    def _uncast(self, node: expr.Expr, bits: Mapping[Clbit, int]) -> str:
        if isinstance(node, expr.Binary):
            return f"{self.value(node.left, bits)} {_BINARY[node.op.name]} {self.value(node.right, bits)}"
        if isinstance(node, expr.Unary):
            return _UNARY[node.op.name] + self.value(node.operand, bits)
        if isinstance(node, expr.Cast):
            return self.value(node.operand, bits)
        if isinstance(node, expr.Index):
            return f"({self.value(node.target, bits)} >> {self.value(node.index, bits)}) & 1"
        if isinstance(node, expr.Var):
            return self.place(node, bits)
        raise Error(f"The classical expression {node} cannot be simulated.")
