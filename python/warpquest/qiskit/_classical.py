"""Qiskit's classical expressions, as the builder's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from qiskit.circuit import Clbit
from qiskit.circuit.classical import expr, types

from .._core import Builder, Expr
from ._errors import refusal

# The values of CircuitType.
_BOOL, _UINT, _REAL = range(3)
_OPERATORS = {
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
    "BIT_NOT": "~",
    "LOGIC_NOT": "!",
    "NEGATE": "-",
}


def _type_of(kind: types.Type) -> tuple[int, int]:
    if kind.kind is types.Uint:
        return _UINT, kind.width
    if kind.kind not in (types.Bool, types.Float):
        raise refusal(f"A classical value of the type {kind} cannot be simulated.")
    return _BOOL if kind.kind is types.Bool else _REAL, 0


class Classical:
    """The variables of one circuit. In each call, `bits` numbers the bits of the block that holds the expression."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._variables: dict[expr.Var, Expr] = {}

    def new_variable(self, kind: types.Type) -> Expr:
        return self._builder.add_variable(*_type_of(kind))

    def constant(self, value: Any, kind: types.Type) -> Expr:
        number, width = _type_of(kind)
        if number == _UINT:
            return self._builder.of_uint(int(value), width)
        return self._builder.of_bool(bool(value)) if number == _BOOL else self._builder.of_real(value)

    def condition(self, condition: Any, bits: Mapping[Clbit, int]) -> Expr:
        """Takes an expression, or the older form (bits, value)."""
        return self.value(expr.lift_legacy_condition(condition) if isinstance(condition, tuple) else condition, bits)

    def value(self, node: expr.Expr, bits: Mapping[Clbit, int]) -> Expr:
        builder = self._builder
        if isinstance(node, expr.Value):
            return self.constant(node.value, node.type)
        if isinstance(node, expr.Binary):
            return builder.operate(_OPERATORS[node.op.name], self.value(node.left, bits), self.value(node.right, bits))
        if isinstance(node, expr.Unary):
            return builder.operate(_OPERATORS[node.op.name], self.value(node.operand, bits))
        if isinstance(node, expr.Cast):
            return builder.cast(self.value(node.operand, bits), *_type_of(node.type))
        if isinstance(node, expr.Index):
            return builder.operate("[]", self.value(node.target, bits), self.value(node.index, bits))
        if not isinstance(node, expr.Var):
            raise refusal(f"The classical expression {node} cannot be simulated.")
        if node.standalone:
            if node not in self._variables:
                self._variables[node] = self.new_variable(node.type)
            return self._variables[node]
        if isinstance(node.var, Clbit):
            return builder.of_bit(bits[node.var])
        return builder.of_bits([bits[bit] for bit in node.var])
