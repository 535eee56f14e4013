"""Writes a QuantumCircuit, with its noise, into one of the library's circuits."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from qiskit.circuit import (
    CASE_DEFAULT,
    CONTROL_FLOW_OP_NAMES,
    AnnotatedOperation,
    CircuitInstruction,
    ControlledGate,
    ControlModifier,
    Gate,
    InverseModifier,
    Parameter,
    QuantumCircuit,
    Qubit,
)
from qiskit.circuit.classical import expr, types
from qiskit.quantum_info import Choi, Clifford, Kraus, Operator, SuperOp

from .._core import Error, Expr
from .._instructions import GATE_NUMBERS
from . import _gates
from ._angles import evaluated
from ._channels import Channel, channel_of_error, dephasing, kraus_channel
from ._classical import Classical
from ._errors import method_failure, refusal, reworded
from ._gates import TABLE_NAMES, Site
from ._light_cone import LightCone, is_local, names_in
from ._noise import Noise, stochastic_matrix
from ._program import Program
from ._saves import SAVE_NAMES, STABILIZER_SAVES, STATE_METHODS, Save

SET_NAMES = frozenset(["set_statevector", "set_density_matrix", "set_unitary", "set_superop", "set_stabilizer"])
FOREIGN_NAMES = STABILIZER_SAVES | {"save_matrix_product_state", "set_matrix_product_state"}

_TABLE_NUMBERS = {name: GATE_NUMBERS[spelling] for name, spelling in TABLE_NAMES.items()}
# Aer finds the noise of these by name, even if they have a label.
_UNLABELLED = frozenset(["reset", "initialize", "diagonal", "multiplexer"])
# A power of a wider gate is cheaper as a loop than as a matrix.
_MAX_QUBITS_FOR_MATRIX_POWER = 6


def _normalized(state: Any, norm: float) -> NDArray[np.complex128]:
    """Qiskit accepts states that are less exactly normalised than the library does."""
    return np.ascontiguousarray(state / norm if abs(norm - 1) < 1e-4 else state, complex)


class Translation:
    """One circuit under one method. It serves every set of values for the parameters."""

    def __init__(
        self,
        circuit: QuantumCircuit,
        noise: Noise | None = None,
        method: str = "automatic",
        *,
        skipped: frozenset[str] = frozenset(),
        observed: set[int] | None = None,
        truncates: bool = True,
    ) -> None:
        """Instructions with a `skipped` name are left out, and if it `truncates`, so are those that nothing reads.

        If the caller wants no counts, `observed` are the qubits that it reads at the end. Measurements then only
        dephase, unless classical control needs their outcomes.
        """
        self.circuit = circuit
        self.saves: dict[str, Save] = {}
        self.dephased: set[int] = set()
        """Qubits whose last measurement was left out. The caller must take their X and Y as 0."""
        self._noise, self._skipped = noise, skipped
        self._channels: dict[int, tuple[Any, Channel]] = {}
        self._has_global_phase = True
        self._depth = 0
        self.has_quantum_errors = noise is not None and bool(noise.names)

        self.names = names = names_in(circuit)
        is_classical = not names.isdisjoint(CONTROL_FLOW_OP_NAMES - {"box"})
        self._dephases = observed is not None and not is_classical and self._has_no_hidden_bits(circuit)
        # As in Aer, passes run only on circuits that have a delay. Those for delays also find one in a nested circuit.
        self._has_passes = noise is not None and bool(noise.passes) and (noise.passes_only_delays or "delay" in names)
        self._passes_see_all = noise is not None and self._has_passes and not noise.passes_only_delays
        read = (observed or set()) if truncates else set(range(circuit.num_qubits))
        cone = LightCone(read, skipped, reads_measurements=not self._dephases)
        instructions = cone.prune(circuit)
        self.active_qubits = cone.qubits
        self._last_measurements = self._find_last_measurements(instructions) if self._dephases else set()

        keeps_order = observed is not None or method not in STATE_METHODS or not names.isdisjoint(SAVE_NAMES)
        self.program = Program(circuit.num_qubits, circuit.num_clbits, method, keeps_order)
        self.program.is_run_by_shot = is_classical or self.has_quantum_errors
        self._classical = Classical(self.program.builder)
        try:
            self._check_dropped(cone.dropped)
            if self.program.is_doubled:
                for qubit in sorted(self.active_qubits):
                    self.program.gate("h", [qubit + circuit.num_qubits])
                    self.program.gate("cx", [qubit + circuit.num_qubits, qubit])
            site = Site((), {bit: k for k, bit in enumerate(circuit.clbits)}, is_noisy=noise is not None)
            self._write_all(instructions, {qubit: k for k, qubit in enumerate(circuit.qubits)}, site)
            self.builder = self.program.builder
        except Error as error:
            raise self.blamed(error) from None

    def blamed(self, error: Error) -> Error:
        """The error in terms of the Qiskit circuit."""
        subject, number = f"In the circuit {self.circuit.name!r}", getattr(error, "instruction", -1)
        if number >= 0 and (origin := self.program.origin(number)) is not None:
            return reworded(error, f"{subject}, {origin.name}")
        return reworded(error, subject)

    def values(self, sets: NDArray[np.float64]) -> NDArray[np.float64]:
        """The library's variables, from a row of values of `circuit.parameters` for each set."""
        return evaluated(self.circuit, list(self.program.variables), sets)

    @staticmethod
    def _has_no_hidden_bits(circuit: QuantumCircuit) -> bool:
        """A composite instruction with bits may hold classical control."""
        return not circuit.num_clbits or all(each.name == "measure" or not each.clbits for each in circuit.data)

    @staticmethod
    def _find_last_measurements(instructions: list[CircuitInstruction]) -> set[int]:
        later: set[Qubit] = set()
        found = set()
        for instruction in reversed(instructions):
            if instruction.name == "measure" and later.isdisjoint(instruction.qubits):
                found.add(id(instruction))
            if instruction.name != "barrier":
                later.update(instruction.qubits)
        return found

    def _check_dropped(self, instructions: list[CircuitInstruction]) -> None:
        """An unknown gate is a mistake even where it cannot affect the result."""
        for instruction in instructions:
            if instruction.is_standard_gate() or type(operation := instruction.operation) is not Gate:
                continue
            if operation.definition is None and not _gates.is_known_name(operation):
                self._write(instruction, Site([self.circuit.find_bit(q).index for q in instruction.qubits], {}))

    # ---- Sequences ----

    def _write_all(self, instructions: Iterable[CircuitInstruction], qubit_of: dict[Qubit, int], site: Site) -> None:
        program, number_of = self.program, qubit_of.__getitem__
        waiting, gates, qubits, angles = program.waiting, program.gates, program.qubits, program.angles
        noise = self._noise if site.is_noisy else None
        table = {} if site.controls or (noise is not None and self._passes_see_all) else _TABLE_NUMBERS
        noisy_names = frozenset() if noise is None else noise.names
        for instruction in instructions:
            name = instruction.name
            if name in table and instruction.is_standard_gate():
                waiting.append(instruction)
                gates.append(table[name])
                qubits += map(number_of, instruction.qubits)
                angles += instruction.params
                if noisy_names and (key := instruction.label or name) in noisy_names:
                    self._write_gate_error(name, key, list(map(number_of, instruction.qubits)))
            elif name != "barrier" and name not in self._skipped:
                self._write(instruction, site.on(list(map(number_of, instruction.qubits))))

    def _write_gate_error(self, name: str, key: str, qubits: list[int]) -> None:
        try:
            self._write_error(key, qubits)
        except Error as error:
            raise reworded(error, f"{name} on qubits {qubits}") from None

    def _write_body(self, body: QuantumCircuit, instruction: CircuitInstruction, site: Site) -> None:
        qubit_of = dict(zip(body.qubits, site.qubits, strict=True))
        bits = dict(zip(body.clbits, self._bits_of(instruction, site), strict=True))
        inner = Site((), bits, site.controls, site.control_states, site.is_noisy)
        if body.global_phase != 0:
            _gates.add_table_gate(self.program, "gphase", [body.global_phase], inner)
        instructions = body.data
        if not self.active_qubits.issuperset(site.qubits):
            idle = {qubit for qubit, number in qubit_of.items() if number not in self.active_qubits}
            instructions = [each for each in instructions if idle.isdisjoint(each.qubits) or not is_local(each)]
        self._depth += 1
        self._write_all(instructions, qubit_of, inner)
        self._depth -= 1

    @staticmethod
    def _bits_of(instruction: CircuitInstruction, site: Site) -> list[int]:
        return [site.bits[bit] for bit in instruction.clbits]

    def _write(self, instruction: CircuitInstruction, site: Site, has_passed: bool = False) -> None:
        name = instruction.name
        self.program.begin(instruction)
        try:
            handler = self._HANDLERS.get(name)
            if handler is not None and not isinstance(instruction.operation, Gate):
                handler(self, instruction, site)
            elif self._noise is None or not site.is_noisy:
                self._write_operation(instruction, site)
            elif self._has_passes and not has_passed and site.qubits and (name == "delay" or self._passes_see_all):
                for part, qubits in self._noise.after_passes(instruction.operation, site.qubits):
                    self._write(part, site.on(qubits), has_passed=True)
            else:
                self._write_noisy(self._noise, instruction, site)
        except Error as error:
            if instruction.is_control_flow():
                raise
            raise reworded(error, f"{name} on qubits {list(site.qubits)}" if site.qubits else name) from None

    # ---- Noise ----

    def _write_error(self, name: str, qubits: Sequence[int]) -> None:
        if self._noise is not None and (channel := self._noise.error(name, qubits)) is not None:
            self.program.channel(channel, qubits)

    def _write_errors_of_each(self, name: str, site: Site) -> None:
        """A measurement or a reset of several qubits takes their joint error, or else the error of each."""
        if self._noise is not None and site.is_noisy and name in self._noise.names:
            is_joint = self._noise.has_own_error(name, site.qubits)
            for qubits in [site.qubits] if is_joint else [[qubit] for qubit in site.qubits]:
                self._write_error(name, qubits)

    def _write_noisy(self, noise: Noise, instruction: CircuitInstruction, site: Site) -> None:
        """An operation that has no error of its own takes those of the gates in its definition."""
        operation = instruction.operation
        name = _gates.closed_name(operation)
        label = None if name in _UNLABELLED else instruction.label
        if name != operation.name and isinstance(operation, ControlledGate) and _gates.is_known_name(operation):
            # Aer runs an open control as a closed one between two X gates, and each of the three has its noise.
            flipped = [site.qubits[k] for k in range(operation.num_ctrl_qubits) if not operation.ctrl_state >> k & 1]
            closed = operation.to_mutable()
            closed.ctrl_state = None
            self._write_flips(flipped, label)
            self._write_noisy(noise, CircuitInstruction(closed), site)
            self._write_flips(flipped, label)
        elif (channel := noise.error(label or name, site.qubits)) is not None:
            self._write_operation(instruction, site.without_noise())
            self.program.channel(channel, site.qubits)
        else:
            self._write_operation(instruction, site.without_noise() if _gates.is_known_name(operation) else site)

    def _write_flips(self, qubits: list[int], label: str | None) -> None:
        for qubit in qubits:
            self.program.gate("x", [qubit])
            if label is None:
                self._write_error("x", [qubit])

    def _write_channel(self, instruction: CircuitInstruction, site: Site) -> None:
        operation = instruction.operation
        if id(operation) not in self._channels:
            # Holding the operation keeps its id from being reused.
            self._channels[id(operation)] = operation, self._channel_of(operation)
        self.program.is_run_by_shot = True
        self.has_quantum_errors |= operation.name == "quantum_channel"
        self.program.channel(self._channels[id(operation)][1], site.qubits)

    @staticmethod
    def _channel_of(operation: Any) -> Channel:
        if operation.name == "kraus":
            return kraus_channel(operation.params)
        if operation.name == "quantum_channel":
            # The instruction's definition is a dense channel, which a wide Pauli error could not afford.
            return channel_of_error(next(part for part in vars(operation).values() if hasattr(part, "to_dict")))
        channel = SuperOp(operation.params[0])
        if not channel.is_cptp():
            raise refusal("It is not a channel. Make it completely positive and trace-preserving.")
        return kraus_channel(Kraus(channel).data)

    def _write_readout_error(self, instruction: CircuitInstruction, site: Site) -> None:
        self.program.builder.readout_error(self._bits_of(instruction, site), stochastic_matrix(instruction.params))

    # ---- Gates ----

    def _write_operation(self, instruction: CircuitInstruction, site: Site) -> None:
        name, program = instruction.name, self.program
        if name in TABLE_NAMES and instruction.is_standard_gate():
            _gates.add_table_gate(program, TABLE_NAMES[name], instruction.params, site)
            return
        operation = instruction.operation
        if name == "delay" and not isinstance(operation, Gate):
            return
        if _gates.add_whole(program, operation, site) or self._write_preparation(operation, site):
            return
        if isinstance(operation, AnnotatedOperation):
            self._write_annotated(operation.base_op, operation.modifiers, site.without_noise())
        elif _gates.is_plainly_controlled(operation):
            inner = site.controlled(operation.num_ctrl_qubits, operation.ctrl_state)
            self._write_operation(CircuitInstruction(operation.base_gate), inner)
        elif (definition := self._definition_of(operation)) is not None:
            self._write_body(definition, instruction, site)
        elif not (isinstance(operation, Gate) and _gates.add_by_name(program, operation, site)):
            self._write_body(_gates.synthesized(operation), instruction, site)

    @staticmethod
    def _definition_of(operation: Any) -> QuantumCircuit | None:
        if type(operation).__module__.startswith("qiskit_aer.") and isinstance(operation, ControlledGate):
            # Aer's gates with many controls are only names, and their open forms are defined by those names.
            return None
        return getattr(operation, "definition", None)

    def _write_annotated(self, base: Any, modifiers: Sequence[Any], site: Site) -> None:
        """Controls commute with powers, so they are taken first."""
        for modifier in reversed(modifiers):
            if isinstance(modifier, ControlModifier):
                site = site.controlled(modifier.num_ctrl_qubits, modifier.ctrl_state)
        others = [modifier for modifier in modifiers if not isinstance(modifier, ControlModifier)]
        powers = [-1 if isinstance(modifier, InverseModifier) else modifier.power for modifier in others]
        base = base.to_instruction() if isinstance(base, Clifford) else base
        is_open = any(getattr(param, "parameters", None) for param in getattr(base, "params", ()))
        power = math.prod(powers)
        is_whole = all(each == int(each) for each in powers)
        if not is_whole and is_open:
            raise refusal("It is a fractional power of a gate with parameters. Assign them before the run.")
        if not is_whole or (abs(power) > 1 and not is_open and base.num_qubits <= _MAX_QUBITS_FOR_MATRIX_POWER):
            _gates.add_matrix(self.program, Operator(AnnotatedOperation(base, others)).data, site)
        elif power != 0:
            self._enter_loop(site)
            self.program.builder.begin_for(None, int(abs(power)))
            self._write_operation(CircuitInstruction(base if power > 0 else base.inverse()), site)
            self.program.builder.end_block()

    # ---- Preparation, measurement and saves ----

    def _write_preparation(self, operation: Any, site: Site) -> bool:
        """Takes those that list amplitudes. The definitions of the others are a few gates."""
        if operation.name not in ("initialize", "state_preparation") or site.controls:
            return False
        params = operation.params
        if len(params) != 2 ** len(site.qubits) or not isinstance(params[0], (int, float, complex)):
            return False
        # Unlike `initialize`, a StatePreparation is a unitary gate, which prepares its state only from |0>.
        if operation.name == "state_preparation" and not self.program.are_zero(site.qubits):
            return False
        self._prepare(np.array(params, complex), site.qubits)
        return True

    def _prepare(self, amplitudes: NDArray[np.complex128], qubits: Sequence[int]) -> None:
        program = self.program
        if program.method != "superop":
            program.require_method(*STATE_METHODS)
        are_zero = program.are_zero(qubits)
        if not program.touched.issubset(qubits):
            program.is_run_by_shot = True
            program.is_mixed |= not are_zero
        program.builder.state_vector(program.act_on(qubits), _normalized(amplitudes, float(np.linalg.norm(amplitudes))))

    def _write_set(self, instruction: CircuitInstruction, site: Site) -> None:
        name, state, program, qubits = instruction.name, instruction.params[0], self.program, site.qubits
        if name in ("set_unitary", "set_superop"):
            program.require_method(name.removeprefix("set_"))
            qubits = program.with_partners(qubits)
        elif name == "set_density_matrix":
            program.require_method("density_matrix")
        else:
            program.require_method(*STATE_METHODS)
        builder = program.builder
        if name == "set_stabilizer":
            if not program.are_zero(qubits):
                program.reset(qubits)
            self._write_body(Clifford.from_dict(state).to_circuit(), instruction, site.without_noise())
        elif name == "set_statevector":
            self._prepare(np.asarray(state, complex), qubits)
        elif name == "set_unitary":
            amplitudes = np.transpose(state).ravel() / math.sqrt(len(state))
            builder.state_vector(program.act_on(qubits), _normalized(amplitudes, float(np.linalg.norm(amplitudes))))
        else:
            matrix = Choi(SuperOp(state)).data / 2 ** len(site.qubits) if name == "set_superop" else np.asarray(state)
            builder.density_matrix(program.act_on(qubits), _normalized(matrix, np.trace(matrix).real))
        if self._depth == 0:
            self._has_global_phase = False

    def _write_save(self, instruction: CircuitInstruction, site: Site) -> None:
        save = Save(self.program, instruction.operation, site.qubits, self._has_global_phase)
        if self.saves.setdefault(save.label, save) is not save:
            raise method_failure(f"The label {save.label!r} is already in use. Give each save its own.")

    def _refuse_foreign(self, instruction: CircuitInstruction, site: Site) -> None:
        if instruction.name in STABILIZER_SAVES:
            raise method_failure(
                "It needs the method 'stabilizer' or 'automatic', and a place outside nested circuits."
            )
        raise method_failure("WarpQuEST holds no matrix product states. Use a state vector instead.")

    def _write_measure(self, instruction: CircuitInstruction, site: Site) -> None:
        program, bits = self.program, self._bits_of(instruction, site)
        program.require_method(*STATE_METHODS)
        self._write_errors_of_each("measure", site)
        if id(instruction) in self._last_measurements:
            self.dephased.update(site.qubits)
        elif self._dephases:
            for qubit in site.qubits:
                program.channel(dephasing(), [qubit])
        else:
            program.measure(site.qubits, bits)
            if self._noise is not None and site.is_noisy:
                for own_bits, matrix in self._noise.readout_errors(site.qubits, bits):
                    program.builder.readout_error(own_bits, matrix)

    def _write_reset(self, instruction: CircuitInstruction, site: Site) -> None:
        self.program.reset(site.qubits)
        self._write_errors_of_each("reset", site)

    # ---- Classical control ----

    def _note_classical_read(self) -> None:
        self.program.is_dynamic |= self.program.writes_bits

    def _enter_loop(self, site: Site) -> None:
        """A later turn follows everything in the body, so its qubits cannot be assumed to be |0>."""
        self.program.touched.update(self.active_qubits.intersection(site.qubits))

    def _write_loop_body(self, body: QuantumCircuit, instruction: CircuitInstruction, site: Site) -> None:
        self._enter_loop(site)
        names = names_in(body)
        # A save that is visited in many turns cannot count as one visit.
        self.program.is_dynamic |= "measure" in names or not names.isdisjoint(SAVE_NAMES - self._skipped)
        self.program.is_mixed |= self.has_quantum_errors or bool(names & {"reset", "kraus", "quantum_channel"})
        self._write_body(body, instruction, site)

    def _write_store(self, instruction: CircuitInstruction, site: Site) -> None:
        store, program = instruction.operation, self.program
        place, value = (self._classical.value(side, site.bits) for side in (store.lvalue, store.rvalue))
        program.builder.store(place, value)
        self._note_classical_read()
        program.writes_bits |= any(not variable.standalone for variable in expr.iter_vars(store.lvalue))
        program.is_run_by_shot = True

    def _write_if(self, instruction: CircuitInstruction, site: Site) -> None:
        operation = instruction.operation
        self._note_classical_read()
        self.program.builder.begin_if(self._classical.condition(operation.condition, site.bits))
        self._write_body(operation.blocks[0], instruction, site)
        if len(operation.blocks) > 1:
            self.program.builder.begin_else()
            self._write_body(operation.blocks[1], instruction, site)
        self.program.builder.end_block()

    def _write_switch(self, instruction: CircuitInstruction, site: Site) -> None:
        """The target is copied, since a case may change its bits."""
        target, classical, builder = expr.lift(instruction.operation.target), self._classical, self.program.builder
        self._note_classical_read()
        copy = classical.new_variable(target.type)
        builder.store(copy, classical.value(target, site.bits))
        is_matched = builder.of_bool(False)
        for values, body in instruction.operation.cases_specifier():
            condition = builder.operate("!", is_matched)
            if CASE_DEFAULT not in values:
                condition = builder.of_bool(False)
                for value in values:
                    is_equal = builder.operate("==", copy, classical.constant(value, target.type))
                    condition = builder.operate("||", condition, is_equal)
                is_matched = builder.operate("||", is_matched, condition)
            self.program.builder.begin_if(condition)
            self._write_body(body, instruction, site)
            self.program.builder.end_block()

    def _write_while(self, instruction: CircuitInstruction, site: Site) -> None:
        self._note_classical_read()
        self.program.builder.begin_while(self._classical.condition(instruction.operation.condition, site.bits))
        self._write_loop_body(instruction.operation.blocks[0], instruction, site)
        self.program.builder.end_block()

    def _write_for(self, instruction: CircuitInstruction, site: Site) -> None:
        items, variable, body = instruction.operation.params
        if len(items) == 0:
            return
        kind = types.Uint(len(items).bit_length())

        def write_turns(counter: Expr, first: int, end: int) -> None:
            """A body whose angles use the loop's parameter is written for each turn, and found by bisection."""
            if end - first == 1:
                self._write_loop_body(body.assign_parameters({variable: items[first]}), instruction, site)
                return
            middle, builder = (first + end) // 2, self.program.builder
            builder.begin_if(builder.operate("<", counter, self._classical.constant(middle, kind)))
            write_turns(counter, first, middle)
            self.program.builder.begin_else()
            write_turns(counter, middle, end)
            self.program.builder.end_block()

        if isinstance(variable, Parameter) and variable in body.parameters:
            counter = self._classical.new_variable(kind)
            self.program.builder.begin_for(counter, len(items))
            write_turns(counter, 0, len(items))
        else:
            if isinstance(variable, expr.Var):
                self.program.builder.begin_for(self._classical.value(variable, {}), list(items))
            else:
                self.program.builder.begin_for(None, len(items))
            self._write_loop_body(body, instruction, site)
        self.program.builder.end_block()

    _HANDLERS: ClassVar[dict[str, Callable[[Translation, CircuitInstruction, Site], None]]] = {
        "measure": _write_measure,
        "reset": _write_reset,
        "roerror": _write_readout_error,
        "qerror_loc": lambda self, instruction, site: self._write_error(instruction.label, site.qubits),
        "store": _write_store,
        "box": lambda self, instruction, site: self._write_body(instruction.operation.blocks[0], instruction, site),
        "if_else": _write_if,
        "switch_case": _write_switch,
        "while_loop": _write_while,
        "for_loop": _write_for,
        "break_loop": lambda self, instruction, site: self.program.builder.add_break(),
        "continue_loop": lambda self, instruction, site: self.program.builder.add_continue(),
        **dict.fromkeys(["kraus", "superop", "quantum_channel"], _write_channel),
        **dict.fromkeys(SAVE_NAMES, _write_save),
        **dict.fromkeys(SET_NAMES, _write_set),
        **dict.fromkeys(FOREIGN_NAMES, _refuse_foreign),
    }
