"""Writes a Cirq circuit into an outline, whose variables are the formulas of its symbols."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import cirq
import numpy as np
import sympy
from numpy.typing import NDArray

from .._outline import MAX_CONDITION_BITS, Angle, Outline
from ._gates import writer_for

# A wider matrix is not fused with other gates, so its decomposition is usually faster.
_MAX_MATRIX_QUBITS = 4


class UnresolvedError(Exception):
    """An operation can be written only once its symbols have their values."""


def _unsupported(op: Any, reason: str) -> TypeError:
    return TypeError(f"WarpQuEST's simulators don't support {op!r}: {reason}")


@functools.lru_cache(maxsize=32)
def _evaluator(formulas: tuple[sympy.Basic, ...]) -> tuple[list[sympy.Symbol], Callable[..., Any]]:
    symbols = sorted({symbol for formula in formulas for symbol in formula.free_symbols}, key=str)
    return symbols, sympy.lambdify(symbols, list(formulas), "scipy", dummify=True, docstring_limit=0)


@functools.lru_cache(maxsize=256)
def _truth_table(formula: sympy.Basic, widths: tuple[tuple[sympy.Basic, int], ...]) -> list[bool]:
    """For each value of these numbers and digits, with the last running fastest."""
    ranges = [map(sympy.Integer, range(2**width)) for _, width in widths]
    atoms = [atom for atom, _ in widths]
    return [bool(formula.xreplace(dict(zip(atoms, row, strict=True)))) for row in itertools.product(*ranges)]


class Translation:
    """The first of `qubits` is the highest, so a state's amplitudes are in Cirq's order."""

    def __init__(self, qubits: Sequence[cirq.Qid]) -> None:
        for qubit in qubits:
            if qubit.dimension != 2:
                raise ValueError(
                    f"WarpQuEST's simulators take only qubits, but {qubit} has dimension {qubit.dimension}."
                )
        self.qubits = qubits
        self.outline = Outline(len(qubits))
        self.records: dict[str, list[range]] = {}
        """The bits of each measurement of a key."""
        self.inverted: list[bool] = []
        """For each bit, whether Cirq's result is its opposite."""
        self._numbers = {qubit: len(qubits) - 1 - k for k, qubit in enumerate(qubits)}
        self._formulas: dict[sympy.Basic, int] = {}

    def add_all(self, operations: Iterable[cirq.Operation]) -> None:
        for op in operations:
            self.outline.blame(op)
            self._add(op.untagged)

    def values(self, resolvers: Sequence[cirq.ParamResolver]) -> NDArray[np.float64]:
        """A row for each resolver."""
        values = np.empty((len(resolvers), len(self._formulas)), complex)
        if self._formulas:
            symbols, evaluate = _evaluator(tuple(self._formulas))
            try:
                columns = [np.array([complex(each.value_of(symbol)) for each in resolvers]) for symbol in symbols]
            except TypeError:
                raise UnresolvedError from None
            with np.errstate(all="ignore"):
                for k, column in enumerate(evaluate(*(c if c.imag.any() else c.real for c in columns))):
                    values[:, k] = column
        if not (is_real := np.isfinite(values) & (abs(values.imag) < 1e-12)).all():
            row, k = np.argwhere(~is_real)[0]
            raise ValueError(f"{list(self._formulas)[k]} is not a finite real number for {resolvers[row]}.")
        return values.real.copy()

    def records_of(self, outcomes: dict[str, Any]) -> dict[str, NDArray[np.int8]]:
        """For each key, its results by repetition, measurement and qubit."""
        bits = (self.outline.bits_of(outcomes) ^ np.array(self.inverted)).view(np.int8)
        return {key: bits[:, np.array(instances)] for key, instances in self.records.items()}

    def _angle(self, value: Any) -> Angle:
        if isinstance(value, (float, int)) or not cirq.is_parameterized(value) or not value.free_symbols:
            return float(value)
        # Symbols with constant factors share a variable.
        factor, formula = value.as_independent(*value.free_symbols, as_Add=False)
        if not factor.is_real:
            factor, formula = 1, value
        if formula not in self._formulas:
            self._formulas[formula] = self.outline.add_variables(1)
        return self._formulas[formula], float(factor)

    def _qubits(self, qubits: Iterable[cirq.Qid]) -> tuple[int, ...]:
        return tuple([self._numbers[qubit] for qubit in qubits])

    def _add(self, op: Any) -> None:
        gate = op.gate
        if isinstance(op, cirq.ClassicallyControlledOperation):
            self._add_conditional(op)
        elif write := writer_for(gate):
            write(self.outline, gate, self._qubits(op.qubits), self._angle)
        elif isinstance(gate, cirq.MeasurementGate):
            self._measure(op)
        elif isinstance(gate, cirq.ResetChannel):
            self.outline.reset(self._qubits(op.qubits))
        elif isinstance(gate, cirq.StatePreparationChannel):
            self.outline.prepare(gate.state, self._qubits(op.qubits))
        elif isinstance(op, cirq.CircuitOperation):
            self._add_subcircuit(op)
        elif not (isinstance(gate, cirq.ControlledGate) and self._add_controlled(gate, op.qubits)):
            self._add_by_protocols(op)

    def _add_by_protocols(self, op: Any) -> None:
        """A matrix if the operation is narrow, or else its decomposition if it has one."""
        is_plain = not (cirq.is_parameterized(op) or cirq.is_measurement(op))
        is_narrow = len(op.qubits) <= _MAX_MATRIX_QUBITS or isinstance(op.gate, cirq.MatrixGate)
        if is_plain and is_narrow and self._add_matrices(op):
            return
        parts = cirq.decompose_once(op, None)
        if parts is not None and all(qubit in self._numbers for part in parts for qubit in part.qubits):
            for part in parts:
                self._add(part.untagged)
        elif cirq.is_parameterized(op):
            raise UnresolvedError
        elif cirq.is_measurement(op):
            raise _unsupported(op, "a channel cannot record which of its operators acted. Take away its key.")
        elif is_narrow or not self._add_matrices(op):
            raise _unsupported(op, "it has no unitary, Kraus operators or decomposition on the circuit's qubits.")

    def _add_matrices(self, op: Any) -> bool:
        if (matrix := cirq.unitary(op, None)) is not None:
            self.outline.unitary(matrix, self._qubits(op.qubits))
        elif (operators := cirq.kraus(op, None)) is not None:
            self.outline.channel(operators, self._qubits(op.qubits))
        else:
            return False
        return True

    def _add_controlled(self, gate: Any, qubits: Sequence[cirq.Qid]) -> bool:
        """Returns False for a controlled mixture."""
        count = gate.num_controls()
        base = gate.sub_gate.on(*qubits[count:])
        if not (writer_for(gate.sub_gate) or cirq.has_unitary(base)):
            return False
        for states in dict.fromkeys(gate.control_values.expand()):
            start = len(self.outline.steps)
            self._add(base)
            self.outline.control(start, self._qubits(qubits[:count]), tuple(map(int, states)))
        return True

    def _add_subcircuit(self, op: Any) -> None:
        if op.repeat_until is not None:
            raise _unsupported(op, "shots would differ in their number of results. Give it a number of repetitions.")
        if cirq.is_parameterized(op.repetitions):
            raise UnresolvedError
        for part in op.mapped_circuit().all_operations():
            self._add(part.untagged)

    def _measure(self, op: Any) -> None:
        gate, instances = op.gate, self.records.setdefault(op.gate.key, [])
        if instances and len(instances[0]) != len(op.qubits):
            raise ValueError(f"The key {gate.key} has measured {len(instances[0])} qubits, so it cannot take {op!r}.")
        bits = self.outline.measure(self._qubits(op.qubits))
        instances.append(bits)
        self.inverted += map(bool, gate.full_invert_mask())
        for indices, probabilities in gate.confusion_map.items():
            self.outline.confuse(probabilities, tuple(bits[k] for k in indices))

    def _bits(self, key: object, index: int = -1) -> range:
        instances = self.records.get(str(key), [])
        if not -len(instances) <= index < len(instances):
            raise ValueError(f"Measurement key {key} missing when testing classical control")
        return instances[index]

    def _flips(self, bits: Iterable[int]) -> int:
        return int(cirq.big_endian_bits_to_int(self.inverted[bit] for bit in bits))

    def _add_conditional(self, op: Any) -> None:
        conditions = sorted(op.classical_controls, key=repr)
        for condition in conditions:
            if isinstance(condition, cirq.SympyCondition):
                self._begin_formula(condition.expr, op)
            elif isinstance(condition, (cirq.KeyCondition, cirq.BitMaskKeyCondition)):
                self._begin_comparison(condition)
            else:
                raise _unsupported(op, "its condition is of another kind. Write it with SymPy.")
        self._add(op.without_classical_controls().untagged)
        for _ in conditions:
            self.outline.end_if()

    def _begin_comparison(self, condition: Any) -> None:
        bits = self._bits(condition.key, condition.index)
        mask, target = getattr(condition, "bitmask", None), getattr(condition, "target_value", 0)
        mask = (2 ** len(bits) - 1) & (-1 if mask is None else mask)
        is_equal = bool(getattr(condition, "equal_target", False))
        if target & ~mask or not mask:
            self.outline.begin_if((), [(target == 0) == is_equal])
            return
        places = [k for k in reversed(range(len(bits))) if mask >> k & 1]
        chosen = tuple(bits[-1 - k] for k in places)
        number = cirq.big_endian_bits_to_int(target >> k & 1 for k in places)
        self.outline.begin_if_spelling(chosen, number ^ self._flips(chosen), is_equal)

    def _begin_formula(self, formula: sympy.Basic, op: Any) -> None:
        """Its symbols stand for the numbers that keys spell, and its indexed ones for their digits."""
        digits = sorted(formula.atoms(sympy.Indexed), key=str)
        numbers = sorted(formula.xreplace({digit: sympy.Dummy() for digit in digits}).free_symbols, key=str)
        sources: dict[sympy.Basic, Sequence[int]] = {
            digit: [self._bits(digit.base.name)[int(digit.indices[0])]] for digit in digits
        }
        sources |= {number: self._bits(number.name) for number in numbers if not number.is_Dummy}
        bits = tuple(bit for own in sources.values() for bit in own)
        if len(bits) > MAX_CONDITION_BITS:
            raise _unsupported(
                op, f"its formula reads {len(bits)} bits, past {MAX_CONDITION_BITS}. Use a BitMaskKeyCondition."
            )
        table = _truth_table(formula, tuple((atom, len(own)) for atom, own in sources.items()))
        flips = self._flips(bits)
        self.outline.begin_if(bits, [table[number ^ flips] for number in range(len(table))])
