"""The gates that the library applies whole, beyond its table, and what Qiskit makes of the others."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from qiskit.circuit import Clbit, ControlledGate, Gate, QuantumCircuit
from qiskit.circuit.library import DiagonalGate, PauliEvolutionGate, UGate, get_standard_gate_name_mapping
from qiskit.synthesis import LieTrotter, SuzukiTrotter
from qiskit.transpiler.passes import HighLevelSynthesis

from .. import _core
from .._instructions import GATE_NUMBERS
from ._errors import refusal
from ._program import Angle, Program

_STANDARD = {name: gate for name, gate in get_standard_gate_name_mapping().items() if isinstance(gate, Gate)}
_SPELLINGS = {name: name for name in _STANDARD} | {"c3sx": "c3sqrtx", "rcccx": "rc3x", "global_phase": "gphase"}
# The library's name for each of Qiskit's standard gates.
TABLE_NAMES = {name: spelling for name, spelling in _SPELLINGS.items() if spelling in GATE_NUMBERS}
_CONTROLLED_NAME = re.compile(r"m?c(x|y|z|sx|p|phase|u|u1|u2|u3|r|rx|ry|rz|swap)(?:_gray)?")
_OPEN_SUFFIX = re.compile(r"_o\d+$")


@dataclass(slots=True)
class Site:
    """Where an instruction acts, in the outermost circuit's numbers."""

    qubits: Sequence[int]
    bits: dict[Clbit, int]
    controls: tuple[int, ...] = ()
    control_states: tuple[int, ...] = ()
    is_noisy: bool = True

    def on(self, qubits: Sequence[int]) -> Site:
        return Site(qubits, self.bits, self.controls, self.control_states, self.is_noisy)

    def without_noise(self) -> Site:
        return Site(self.qubits, self.bits, self.controls, self.control_states, False)

    def controlled(self, count: int, state: int) -> Site:
        """The site of a base gate, whose controls are the first `count` qubits."""
        states = self.control_states + tuple(state >> k & 1 for k in range(count))
        return Site(self.qubits[count:], self.bits, (*self.controls, *self.qubits[:count]), states, False)


def _modifiers(program: Program, site: Site) -> Any:
    return (program.act_on(site.controls), site.control_states, 1.0) if site.controls else None


def add_table_gate(program: Program, name: str, angles: Sequence[Angle], site: Site) -> None:
    builder, modifiers = program.builder, _modifiers(program, site)
    builder.gate(GATE_NUMBERS[name], program.act_on(site.qubits), list(map(program.angle, angles)), modifiers)


def add_matrix(program: Program, matrix: Any, site: Site) -> None:
    builder, modifiers = program.builder, _modifiers(program, site)
    builder.matrix(program.act_on(site.qubits), np.ascontiguousarray(matrix, complex), modifiers)


def _add_multiplexer(program: Program, operation: Any, site: Site) -> None:
    matrices = np.array(operation.params, complex)
    width = matrices.shape[-1].bit_length() - 1
    selectors = site.qubits[width:]
    if len(matrices) < 2 ** len(selectors) and hasattr(operation, "simp_contr"):
        # A UCGate drops the selectors that make no difference, and numbers the others from the last qubit.
        selectors = [site.qubits[k] for k in sorted(len(site.qubits) - k for k in operation.simp_contr[1])]
    builder, modifiers = program.builder, _modifiers(program, site)
    builder.multiplexer(program.act_on(site.qubits[:width]), program.act_on(selectors), matrices, modifiers)


def _add_evolution(program: Program, operation: PauliEvolutionGate, site: Site) -> bool:
    """Follows the gate's own product formula, as `transpile` would."""
    formula = operation.synthesis
    if type(formula) not in (LieTrotter, SuzukiTrotter) or formula.atomic_evolution is not None:
        return False
    rotations = formula.expand(operation)
    if not all(set(letters) <= set("XYZ") for letters, _, _ in rotations):
        return False
    for letters, positions, angle in rotations:
        if letters:
            builder, qubits = program.builder, program.act_on([site.qubits[k] for k in positions])
            builder.pauli_rotation(letters, qubits, program.angle(angle), _modifiers(program, site))
        else:
            add_table_gate(program, "gphase", [-angle / 2], site.on(()))
    return True


def add_whole(program: Program, operation: Any, site: Site) -> bool:
    """Adds a gate that is given by its data, or returns False. A custom gate may have the same name, but no data."""
    name, params = operation.name, getattr(operation, "params", ())
    if not params:
        return False
    if name == "unitary" and isinstance(params[0], np.ndarray):
        add_matrix(program, params[0], site)
    elif name == "multiplexer" and np.ndim(params[0]) == 2 and not getattr(operation, "up_to_diagonal", False):
        _add_multiplexer(program, operation, site)
    elif name == "diagonal" and (isinstance(operation, DiagonalGate) or operation.definition is None):
        builder, modifiers = program.builder, _modifiers(program, site)
        builder.diagonal(program.act_on(site.qubits), np.array(params, complex), modifiers)
    elif name == "pauli" and isinstance(params[0], str):
        for letter, qubit in zip(reversed(params[0]), site.qubits, strict=True):
            if letter != "I":
                add_table_gate(program, letter.lower(), (), site.on([qubit]))
    else:
        return (
            isinstance(operation, PauliEvolutionGate) and not site.is_noisy and _add_evolution(program, operation, site)
        )
    return True


def closed_name(operation: Any) -> str:
    """The name without the suffix that open controls give it."""
    return _OPEN_SUFFIX.sub("", operation.name)


def is_plainly_controlled(operation: Any) -> bool:
    """Whether a gate is its base gate under its controls.

    Not so are gates with ancillas or several targets, and CUGate, whose base gate lacks its phase. Binding a circuit
    does not reach the definition of a custom base gate.
    """
    if not isinstance(operation, ControlledGate):
        return False
    base = operation.base_gate
    is_bound = not base.params or base.name == "unitary" or type(base) is type(_STANDARD.get(base.name))
    return is_bound and operation.num_qubits == operation.num_ctrl_qubits + base.num_qubits and type(base) is not UGate


def add_by_name(program: Program, operation: Any, site: Site) -> bool:
    """Adds a gate that has no definition, but a name that Aer knows, or returns False."""
    name, angles = closed_name(operation), list(operation.params)
    if match := _CONTROLLED_NAME.fullmatch(name):
        name = match[1]
        count = len(site.qubits) - _core.GATES[name][1]
        site = site.controlled(count, getattr(operation, "ctrl_state", -1))
        if name == "u" and len(angles) == 4:
            add_table_gate(program, "gphase", [angles.pop()], site.on(()))
    elif name in TABLE_NAMES:
        name = TABLE_NAMES[name]
    else:
        return False
    if _core.GATES[name][:2] != (len(angles), len(site.qubits)):
        return False
    add_table_gate(program, name, angles, site)
    return True


def is_known_name(operation: Any) -> bool:
    name = closed_name(operation)
    return (
        name in TABLE_NAMES or name in ("unitary", "diagonal", "multiplexer") or bool(_CONTROLLED_NAME.fullmatch(name))
    )


def synthesized(operation: Any) -> QuantumCircuit:
    """A circuit for an operation that has no definition, such as a Clifford or a permutation."""
    circuit = QuantumCircuit(operation.num_qubits, operation.num_clbits)
    circuit.append(operation, circuit.qubits, circuit.clbits)
    result = HighLevelSynthesis(qubits_initially_zero=False)(circuit)
    if any(instruction.name == operation.name for instruction in result.data):
        raise refusal("It has no definition. Give it one, or transpile the circuit to gates that have.")
    return result
