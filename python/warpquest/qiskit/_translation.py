"""Writes a QuantumCircuit as OpenQASM 3. Qiskit's own exporter would decompose gates that the library has whole."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from qiskit.circuit import (
    CASE_DEFAULT,
    CircuitInstruction,
    Clbit,
    ControlledGate,
    Parameter,
    ParameterExpression,
    QuantumCircuit,
)
from qiskit.circuit.classical import expr
from qiskit.circuit.library import Initialize, StatePreparation, UGate, UnitaryGate, get_standard_gate_name_mapping

from .._arguments import finite
from .._circuit import Circuit
from .._core import MAX_MATRIX_QUBITS, Error
from .._noise import NoiseModel
from .._qasm import control_modifiers, gate_call, matrix_gate
from ._classical import Classical
from ._noise import Channels
from ._synthesis import definition_of, preparation

_GATES = {name: name for name in get_standard_gate_name_mapping()} | {
    "c3sx": "c3sqrtx",
    "rcccx": "rc3x",
    "global_phase": "gphase",
}


@dataclass(frozen=True)
class Translation:
    """Each distinct angle that depends on parameters is one of the circuit's variables, and Qiskit evaluates it."""

    circuit: Circuit
    angles: list[ParameterExpression]
    places: dict[int, int]
    """Where each qubit that is not idle is simulated."""
    noise: NoiseModel | None
    measures: bool
    is_random: bool
    """Whether a measurement or a reset can make shots differ."""

    def values(self, binding: Mapping[Parameter, float]) -> NDArray[np.float64]:
        return np.array([binding[a] if isinstance(a, Parameter) else a.bind_all(binding) for a in self.angles], float)


@dataclass(frozen=True)
class _Site:
    """Where an instruction acts, in the outermost circuit's numbers."""

    qubits: Sequence[int]
    bits: Mapping[Clbit, int]
    controls: tuple[int, ...] = ()
    control_states: tuple[int, ...] = ()
    is_noisy: bool = True


def translate(
    circuit: QuantumCircuit,
    noise_model: Any = None,
    *,
    keeps_idle_qubits: bool = False,
    draws_every_outcome: bool = False,
) -> Translation:
    """With `draws_every_outcome`, no measurement is terminal: each collapses the state where it stands."""
    if noise_model is not None and (passes := noise_model._pass_manager()) is not None:
        circuit = passes.run(circuit)
    writer = _Writer(noise_model, draws_every_outcome)
    if keeps_idle_qubits:
        writer.places = {qubit: qubit for qubit in range(circuit.num_qubits)}
    writer.write_body(circuit, _Site(range(circuit.num_qubits), {}), range(circuit.num_clbits))
    return writer.finish(circuit)


class _Writer:
    def __init__(self, noise_model: Any, draws_every_outcome: bool) -> None:
        self.places: dict[int, int] = {}
        self._draws_every_outcome = draws_every_outcome
        self._lines: list[str] = []
        self._angles: dict[ParameterExpression, int] = {}
        self._touched: set[int] = set()
        self._loop_depth = 0
        self._measures = self._is_random = False
        self._definitions: dict[str, str] = {}
        self._classical = Classical()
        self._channels = Channels(noise_model)

    def finish(self, source: QuantumCircuit) -> Translation:
        header = [*self._definitions.values(), *self._channels.definitions, f"qubit[{len(self.places) or 1}] q;"]
        header += [f"bit[{source.num_clbits}] c;"] * (source.num_clbits > 0)
        header += [f"input array[float, {len(self._angles)}] a;"] * (len(self._angles) > 0)
        text = "\n".join(["OPENQASM 3.0;", *header, "{", *self._classical.declarations(), *self._lines, "}"])
        noise = None if self._channels.is_empty() else self._channels.model
        return Translation(
            Circuit.from_qasm(text), list(self._angles), self.places, noise, self._measures, self._is_random
        )

    def write_body(self, body: QuantumCircuit, site: _Site, bits: Sequence[int]) -> None:
        qubit_of = dict(zip(body.qubits, site.qubits, strict=True))
        bit_of = dict(zip(body.clbits, bits, strict=True))
        if body.global_phase != 0:
            self._write_gate("gphase", [body.global_phase], replace(site, qubits=()))
        for instruction in body.data:
            qubits = [qubit_of[qubit] for qubit in instruction.qubits]
            self._write(instruction, _Site(qubits, bit_of, site.controls, site.control_states, site.is_noisy))

    def _write(self, instruction: CircuitInstruction, site: _Site) -> None:
        name = instruction.name
        error = self._channels.error_of(instruction, site.qubits) if site.is_noisy else None
        if error is not None:
            site = replace(site, is_noisy=False)
        if name == "measure":
            self._write_channel(error, site)
            self._write_measure(instruction, site)
            return
        if instruction.is_standard_gate() and name in _GATES:
            self._write_gate(_GATES[name], instruction.params, site)
        elif name in self._HANDLERS:
            self._HANDLERS[name](self, instruction, site)
        else:
            self._write_composite(instruction, site)
        self._write_channel(error, site)

    def _operands(self, qubits: Sequence[int]) -> list[str]:
        self._touched.update(qubits)
        return [f"q[{self.places.setdefault(qubit, len(self.places))}]" for qubit in qubits]

    def _are_zero(self, site: _Site) -> bool:
        return self._loop_depth == 0 and not site.controls and self._touched.isdisjoint(site.qubits)

    def _angle(self, angle: float | ParameterExpression) -> str:
        if isinstance(angle, ParameterExpression) and angle.parameters:
            return f"a[{self._angles.setdefault(angle, len(self._angles))}]"
        return repr(finite("angle", angle))

    def _write_gate(self, name: str, angles: Sequence[float | ParameterExpression], site: _Site) -> None:
        operands = self._operands([*site.controls, *site.qubits])
        self._lines.append(
            gate_call(control_modifiers(site.control_states) + name, list(map(self._angle, angles)), operands)
        )

    def _write_composite(self, instruction: CircuitInstruction, site: _Site) -> None:
        operation = instruction.operation
        if operation.name.startswith(("save_", "set_")) and operation.definition is None:
            raise Error(f"The instruction {operation.name} is not supported here.")
        if isinstance(operation, UnitaryGate) and operation.num_qubits <= MAX_MATRIX_QUBITS:
            name, definition = matrix_gate(operation.to_matrix())
            self._definitions[name] = definition
            self._write_gate(name, [], site)
        elif (isinstance(operation, Initialize) and _are_amplitudes(operation)) or (
            isinstance(operation, StatePreparation) and _are_amplitudes(operation) and self._are_zero(site)
        ):
            self._write_state(operation.params, site)
        elif _is_plainly_controlled(operation):
            count = operation.num_ctrl_qubits
            states = site.control_states + tuple(operation.ctrl_state >> k & 1 for k in range(count))
            inner = _Site(site.qubits[count:], {}, (*site.controls, *site.qubits[:count]), states, is_noisy=False)
            self._write(CircuitInstruction(operation.base_gate), inner)
        else:
            self.write_body(definition_of(operation), site, [site.bits[bit] for bit in instruction.clbits])

    def _write_state(self, amplitudes: Sequence[complex], site: _Site) -> None:
        self._write_reset(None, site)
        self._lines += preparation(amplitudes, self._operands(site.qubits))

    def _write_channel(self, channel: Any, site: _Site) -> None:
        if channel is not None:
            self._write_gate(self._channels.gate_for(channel), [], site)

    def _write_measure(self, instruction: CircuitInstruction, site: _Site) -> None:
        bit = f"c[{site.bits[instruction.clbits[0]]}]"
        self._lines.append(f"{bit} = measure {self._operands(site.qubits)[0]};")
        if self._draws_every_outcome:
            self._lines.append(f"if ({bit}) {{}}")
        self._channels.add_readout(site.qubits[0], self.places[site.qubits[0]])
        self._measures = self._is_random = True

    def _write_reset(self, _: object, site: _Site) -> None:
        if not self._are_zero(site):
            self._lines.append(f"reset {', '.join(self._operands(site.qubits))};")
            self._is_random = True

    def _write_store(self, instruction: CircuitInstruction, site: _Site) -> None:
        store = instruction.operation
        place, value = self._classical.place(store.lvalue, site.bits), self._classical.value(store.rvalue, site.bits)
        self._lines.append(f"{place} = {value};")

    def _write_block(self, head: str, body: QuantumCircuit, instruction: CircuitInstruction, site: _Site) -> None:
        self._lines.append(head + " {")
        self.write_body(body, site, [site.bits[bit] for bit in instruction.clbits])
        self._lines.append("}")

    def _write_box(self, instruction: CircuitInstruction, site: _Site) -> None:
        self._write_block("", instruction.operation.blocks[0], instruction, site)

    def _write_if(self, instruction: CircuitInstruction, site: _Site) -> None:
        heads = f"if ({self._classical.value(instruction.operation.condition, site.bits)})", "else"
        for head, body in zip(heads, instruction.operation.blocks, strict=False):
            self._write_block(head, body, instruction, site)

    def _write_switch(self, instruction: CircuitInstruction, site: _Site) -> None:
        self._lines.append(f"switch ({self._classical.value(instruction.operation.target, site.bits)}) {{")
        for values, body in instruction.operation.cases_specifier():
            head = "default" if CASE_DEFAULT in values else "case " + ", ".join(str(int(value)) for value in values)
            self._write_block(head, body, instruction, site)
        self._lines.append("}")

    def _write_while(self, instruction: CircuitInstruction, site: _Site) -> None:
        head = f"while ({self._classical.value(instruction.operation.condition, site.bits)})"
        self._loop_depth += 1
        self._write_block(head, instruction.operation.blocks[0], instruction, site)
        self._loop_depth -= 1

    def _write_for(self, instruction: CircuitInstruction, site: _Site) -> None:
        items, variable, body = instruction.operation.params
        counter = f"i{self._loop_depth}"

        def write_turns(first: int, end: int) -> None:
            """A body that uses the loop's variable is written for each turn, and found by bisection."""
            if variable is not None and end - first > 1:
                middle = (first + end) // 2
                self._lines.append(f"if ({counter} < {middle}) {{")
                write_turns(first, middle)
                self._lines.append("} else {")
                write_turns(middle, end)
                self._lines.append("}")
            elif isinstance(variable, expr.Var):
                self._write_block(f"{self._classical.place(variable, {})} = {items[first]};", body, instruction, site)
            else:
                binding = {} if variable is None else {variable: items[first]}
                self._write_block("", body.assign_parameters(binding, strict=False), instruction, site)

        if len(items) > 0:
            self._loop_depth += 1
            self._lines.append(f"for int {counter} in [0:{len(items) - 1}] {{")
            write_turns(0, len(items))
            self._lines.append("}")
            self._loop_depth -= 1

    _HANDLERS: ClassVar[dict[str, Callable[[_Writer, CircuitInstruction, _Site], None]]] = {
        "barrier": lambda self, instruction, site: None,
        "delay": lambda self, instruction, site: None,
        "reset": _write_reset,
        "store": _write_store,
        "box": _write_box,
        "if_else": _write_if,
        "switch_case": _write_switch,
        "while_loop": _write_while,
        "for_loop": _write_for,
        "break_loop": lambda self, instruction, site: self._lines.append("break;"),
        "continue_loop": lambda self, instruction, site: self._lines.append("continue;"),
        "kraus": lambda self, instruction, site: self._write_channel(instruction.operation, site),
        "quantum_channel": lambda self, instruction, site: self._write_channel(
            instruction.operation._quantum_error, site
        ),
        "set_statevector": lambda self, instruction, site: self._write_state(instruction.operation.params[0], site),
    }


def _are_amplitudes(operation: Any) -> bool:
    """The other forms are a label, a basis state's number, and the inverse of a preparation."""
    is_forward = operation.name in ("initialize", "state_preparation")
    return is_forward and len(operation.params) == 2**operation.num_qubits and not isinstance(operation.params[0], str)


def _is_plainly_controlled(operation: Any) -> bool:
    """Not so are gates with ancillas or several targets, and CUGate, whose base gate lacks its phase."""
    return (
        isinstance(operation, ControlledGate)
        and operation.num_qubits == operation.num_ctrl_qubits + operation.base_gate.num_qubits
        and not isinstance(operation.base_gate, UGate)
    )
