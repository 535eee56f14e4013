"""Hands instructions to the library's builder."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

from . import _core
from ._expressions import Angle, Expression, parts_of
from ._instructions import CHANNELS, GATE_NUMBERS, Instruction
from ._snapshots import Request


def variables_of(name: str, shape: tuple[int, ...]) -> list[str]:
    """A parameter's real numbers, with the last index running fastest."""
    indices = [[f"[{k}]" for k in range(size)] for size in shape]
    return [name + "".join(index) for index in itertools.product(*indices)]


class Assembler:
    """A builder, and what its instructions have declared. An instruction that is refused changes neither."""

    def __init__(self, num_qubits: int) -> None:
        self.builder = _core.Builder(num_qubits)
        self.shapes: dict[str, tuple[int, ...]] = {}
        self.snapshots: dict[str, Request] = {}
        self.num_bits = 0
        self.num_bit_registers = 0
        self.num_open_blocks = 0
        self.is_mixed = False
        """Whether there is a channel or a density matrix."""
        self._num_declared_bits = 0
        self._variables: dict[str, _core.Expr] = {}
        self._formulas: dict[Expression, _core.Expr] = {}

    def add(self, instruction: Instruction) -> None:
        kind, data, qubits, angles, modifiers = instruction
        builder = self.builder
        if kind == "gate":
            builder.gate(GATE_NUMBERS[data], qubits, self.lowered(angles) if angles else (), modifiers)
        elif kind == "unitary":
            builder.matrix(qubits, data, modifiers)
        elif kind == "diagonal":
            builder.diagonal(qubits, data, modifiers)
        elif kind == "multiplexer":
            width = data.shape[1].bit_length() - 1
            builder.multiplexer(qubits[:width], qubits[width:], data, modifiers)
        elif kind == "pauli_rotation":
            builder.pauli_rotation(data, qubits, self.lowered(angles)[0], modifiers)
        elif kind in ("single_excitation", "double_excitation"):
            builder.excitation(qubits, self.lowered(angles)[0], modifiers)
        elif kind == "compose":
            builder.gates_of(data.circuit, qubits, modifiers is not None)
        elif kind in CHANNELS:
            builder.channel(data.native, qubits)
            self.is_mixed = True
        else:
            getattr(self, f"_add_{kind}")(data, qubits)

    def lowered(self, angles: Sequence[Angle]) -> list[float | _core.Expr]:
        return [self._expr_of(angle) if isinstance(angle, Expression) else angle for angle in angles]

    def finish(self) -> _core.Circuit:
        """A run may be made inside `if_bit`, whose blocks then end there."""
        builder = self.builder.copy() if self.num_open_blocks else self.builder
        for _ in range(self.num_open_blocks):
            builder.end_block()
        return builder.finish()

    def _expr_of(self, angle: Expression) -> _core.Expr:
        if not angle._operands:
            if (variable := self._variables.get(angle._name)) is None:
                raise _core.Error(f"The angle has the parameter {angle}, which this circuit did not declare.")
            return variable
        formulas = self._formulas
        for part in parts_of([angle], formulas):
            operands = [formulas[x] if isinstance(x, Expression) else self.builder.of_real(x) for x in part._operands]
            formulas[part] = self.builder.operate(part._name, *operands) if operands else self._expr_of(part)
        return formulas[angle]

    def _add_parameter(self, data: tuple[str, tuple[int, ...]], _: object) -> None:
        name, shape = data
        first = self.builder.add_parameter_array(name, math.prod(shape)) if shape else self.builder.add_parameter(name)
        self.shapes[name] = shape
        for number, variable in enumerate(variables_of(name, shape), first.number):
            self._variables[variable] = _core.Expr(number)

    def _add_bits(self, total: int, _: object) -> None:
        self.num_bits = max(self.num_bits, total)
        if self.num_bit_registers:
            self._declare_bits()

    def _declare_bits(self) -> None:
        """Bits wait for the first measurement, since a circuit measures every qubit only if it has none.

        A builder's registers cannot grow, so further bits form a new one.
        """
        if self.num_bits > self._num_declared_bits:
            self.builder.add_bits(f"cr{self.num_bit_registers}", self.num_bits - self._num_declared_bits)
            self._num_declared_bits = self.num_bits
            self.num_bit_registers += 1

    def _add_initialize(self, state: Any, qubits: Sequence[int]) -> None:
        (self.builder.state_vector if state.ndim == 1 else self.builder.density_matrix)(qubits, state)
        self.is_mixed |= state.ndim == 2

    def _add_measure(self, bits: Sequence[int], qubits: Sequence[int]) -> None:
        self._declare_bits()
        for qubit, bit in zip(qubits, bits, strict=True):
            self.builder.measure((qubit,), (bit,))

    def _add_reset(self, _: None, qubits: Sequence[int]) -> None:
        self.builder.reset(qubits)

    def _add_readout_error(self, data: tuple[Sequence[int], Any], _: object) -> None:
        if not self.num_bit_registers:
            raise _core.Error("Nothing has been measured. Measure into the bits first.")
        self.builder.readout_error(*data)

    def _add_snapshot(self, request: Request, qubits: Sequence[int]) -> None:
        if request.label in self.snapshots:
            raise _core.Error(f"There is already a snapshot with the label {request.label!r}. Choose another.")
        request.add_to(self.builder, qubits)
        self.snapshots[request.label] = request

    def _add_if_bit(self, data: tuple[Sequence[int], int], _: object) -> None:
        (bit,), value = data
        condition = self.builder.of_bit(bit) if self.num_bit_registers else self.builder.of_bool(False)
        self._begin_if(condition if value else self.builder.operate("!", condition))

    def _begin_if(self, condition: _core.Expr) -> None:
        self.builder.begin_if(condition)
        self.num_open_blocks += 1

    def _add_end(self, _data: None, _qubits: object) -> None:
        self.builder.end_block()
        self.num_open_blocks -= 1
