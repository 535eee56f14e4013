"""Writes a circuit's instructions as OpenQASM 3, for `Circuit.to_qasm`."""

from __future__ import annotations

import cmath
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._expressions import FUNCTION_NAMES, Angle, Expression, parts_of, pieces_of
from ._instructions import Instruction, Modifiers

# A formula that is no deeper than this is well within the parser's limit on nesting.
_MAX_DEPTH = 16


def literal(value: ArrayLike) -> str:
    """A number, a truth value, or an array of those."""
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, (list, tuple)):
        return "{" + ", ".join(map(literal, value)) + "}"
    if isinstance(value, complex):
        return f"{value.real!r}{value.imag:+}im"
    return str(value).lower() if isinstance(value, bool) else str(value)


def can_name_parameter(name: str) -> bool:
    """Only the parser knows every word that OpenQASM reserves."""
    if not name.isidentifier() or name in FUNCTION_NAMES:
        return False
    try:
        _core.Circuit(f"OPENQASM 3.0; qubit qr; bit cr; input float {name};".encode(), b"")
    except _core.Error:
        return False
    return True


def export(
    instructions: Sequence[Instruction], num_qubits: int, num_bits: int, shapes: Mapping[str, tuple[int, ...]]
) -> str:
    writer = _Writer(shapes)
    inputs = [
        f"input array[float, {', '.join(map(str, shape))}] {name};" if shape else f"input float {name};"
        for name, shape in shapes.items()
    ]
    formulas = list(writer.formulas([angle for instruction in instructions for angle in instruction[3]]))
    registers = [f"qubit[{num_qubits}] qr;"] + [f"bit[{num_bits}] cr;"] * (num_bits > 0)
    statements = [statement for instruction in instructions for statement in writer.statements(instruction)]
    return "\n".join(["OPENQASM 3.0;", *writer.definitions, *inputs, *formulas, *registers, *statements, ""])


def _also_controlled(modifiers: Modifiers, controls: Sequence[int], number: int) -> Modifiers:
    """The gate acts only where the further controls spell the number."""
    earlier, states, power = modifiers or ((), (), 1)
    return [*earlier, *controls], [*states, *(number >> k & 1 for k in range(len(controls)))], power


def _refusal(what: str) -> _core.Error:
    return _core.Error(f"to_qasm: the circuit has {what}, which OpenQASM cannot express. To store it, pickle it.")


class _Writer:
    def __init__(self, parameters: Mapping[str, object]) -> None:
        self.definitions: list[str] = []
        self._parameters = parameters
        self._serials = itertools.count()
        self._matrices: dict[bytes, str] = {}
        self._texts: dict[Expression, str] = {}

    def formulas(self, angles: list[Angle]) -> Iterator[str]:
        """Declares a variable for each part that is deep or is used again, so the text stays shallow and linear."""
        parts = parts_of(angles)
        uses = Counter(itertools.chain(angles, *(part._operands for part in parts)))
        depths: dict[Angle, int] = {}
        for part in parts:
            text = "".join(piece if isinstance(piece, str) else self._texts[piece] for piece in pieces_of(part))
            depth = max((depths.get(operand, 0) + 1 for operand in part._operands), default=0)
            if depth >= _MAX_DEPTH or (depth > 1 and uses[part] > 1):
                name = self._new_name("formula")
                yield f"float {name} = {text};"
                text, depth = name, 0
            self._texts[part], depths[part] = text, depth

    def statements(self, instruction: Instruction) -> list[str]:
        kind, data, qubits, angles, modifiers = instruction
        if kind == "gate":
            return [self._call(data, qubits, angles, modifiers)]
        if kind == "unitary":
            return [self._call(self._define(data), qubits, (), modifiers)]
        if kind == "diagonal":
            return [
                self._call("gphase", (), [cmath.phase(element)], _also_controlled(modifiers, qubits, number))
                for number, element in enumerate(data.tolist())
            ]
        if kind == "multiplexer":
            width = data.shape[1].bit_length() - 1
            targets, selectors = qubits[:width], qubits[width:]
            return [
                self._call(self._define(matrix), targets, (), _also_controlled(modifiers, selectors, number))
                for number, matrix in enumerate(data)
            ]
        if kind == "pauli_rotation":
            steps = [({"X": "h", "Y": "sx"}[p], [qubit]) for p, qubit in zip(data, qubits, strict=True) if p != "Z"]
            steps += [("cx", list(pair)) for pair in itertools.pairwise(qubits)]
            return self._conjugated(steps, self._call("rz", qubits[-1:], angles, modifiers))
        if kind in ("single_excitation", "double_excitation"):
            # After these flips, the two states that mix differ only in the first qubit.
            first, *rest = qubits
            half = len(qubits) // 2
            rotation = self._call("ry", [first], angles, _also_controlled(modifiers, rest, 2**half - 1 << half - 1))
            return self._conjugated([("cx", [first, qubit]) for qubit in rest], rotation)
        return self._statements_of_other(kind, instruction)

    def _statements_of_other(self, kind: str, instruction: Instruction) -> list[str]:
        _, data, qubits, _, _ = instruction
        if kind == "measure":
            return [f"cr[{bit}] = measure qr[{qubit}];" for qubit, bit in zip(qubits, data, strict=True)]
        if kind == "reset":
            return [f"reset qr[{qubit}];" for qubit in qubits]
        if kind == "if_bit":
            return [f"if (cr[{data[0][0]}] == {data[1]}) {{"]
        if kind == "end":
            return ["}"]
        if kind in ("parameter", "bits"):
            return []
        if kind == "compose":
            raise _core.Error(
                "to_qasm: the circuit has gates that compose or inverse took from OpenQASM, and only the library "
                "holds those. To store it, pickle it."
            )
        raise _refusal(f"a call of {kind}")

    def _conjugated(self, steps: list[tuple[str, list[int]]], middle: str) -> list[str]:
        undoing = [self._call("sxdg" if name == "sx" else name, qubits) for name, qubits in reversed(steps)]
        return [*itertools.starmap(self._call, steps), middle, *undoing]

    def _call(self, name: str, qubits: Sequence[int], angles: Sequence[Angle] = (), modifiers: Modifiers = None) -> str:
        controls, states, power = modifiers or ((), (), 1)
        text = "".join("ctrl @ " if state else "negctrl @ " for state in states)
        # Without a modifier, `delay` would be read as OpenQASM's statement of that name.
        if power != 1 or name == "delay":
            text += "inv @ " if power == -1 else f"pow({power!r}) @ "
        # OpenQASM 3's U has a global phase that Qiskit's lacks.
        text += "u" if name == "U" else name
        if angles:
            text += f"({', '.join(self._texts[x] if isinstance(x, Expression) else repr(float(x)) for x in angles)})"
        return f"{text} {', '.join(f'qr[{int(qubit)}]' for qubit in (*controls, *qubits))};"

    def _define(self, matrix: NDArray[np.complex128]) -> str:
        """A matrix is defined as a gate, since only a named gate can take controls."""
        width = len(matrix).bit_length() - 1
        if (key := matrix.tobytes()) not in self._matrices:
            name = self._matrices[key] = self._new_name("unitary")
            operands = [f"a{k}" for k in range(width)]
            rows = literal(matrix).replace("{", "[").replace("}", "]")
            pragma = f"#pragma braket unitary({rows}) {', '.join(reversed(operands))}"
            self.definitions.append(f"gate {name} {', '.join(operands)} {{\n{pragma}\n}}")
        return self._matrices[key]

    def _new_name(self, stem: str) -> str:
        return next(name for serial in self._serials if (name := f"{stem}_{serial}") not in self._parameters)


class MatrixGates:
    """A circuit's pickle of version 1 holds one of these, with the `definitions` of its matrix gates."""
