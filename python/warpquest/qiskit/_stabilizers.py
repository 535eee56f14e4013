"""Aer's saves of a stabilizer state. Where only Clifford gates come before them, Qiskit multiplies those out."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from qiskit.circuit import CONTROL_FLOW_OP_NAMES, CircuitInstruction, QuantumCircuit
from qiskit.exceptions import QiskitError
from qiskit.quantum_info import Clifford, StabilizerState

from ._errors import method_failure
from ._light_cone import names_in
from ._noise import Noise
from ._saves import LABEL_OF_METHOD, SAVE_NAMES, STABILIZER_SAVES, Reading

_NAMES = """
    id x y z h s sdg sx sxdg rz cx cy cz swap ecr pauli barrier delay reset measure roerror set_stabilizer save_state
    save_expval save_expval_var save_probabilities save_probabilities_dict save_amplitudes_sq
"""
_CLIFFORD_NAMES = STABILIZER_SAVES.union(CONTROL_FLOW_OP_NAMES, _NAMES.split())
_WITHOUT_EFFECT = SAVE_NAMES | {"barrier", "delay"}


@dataclass(frozen=True)
class StabilizerSave:
    name: str
    subtype: str
    clifford: Clifford
    has_reset: bool
    """Whether the circuit has a reset, for which Aer simulates each shot."""

    def value(self, shots: int, reading: Reading) -> Any:
        """Every shot has the same state here, and has measured nothing yet."""
        is_by_shot = self.subtype.endswith("list")
        count = shots if is_by_shot and (self.has_reset or not reading.is_sampled) else 1
        states = [self.clifford.copy() for _ in range(count)]
        if self.name == "save_stabilizer":
            states = list(map(StabilizerState, states))
        value = states if is_by_shot else states[0]
        return {"0x0" if reading.has_bits else "": value} if self.subtype.startswith("c_") else value


def aer_prefers_stabilizers(circuit: QuantumCircuit, names: set[str], noise: Noise | None) -> bool:
    """Whether Aer's automatic method is sure to take a circuit with these instructions to its stabilizer method."""
    if not names <= _CLIFFORD_NAMES or (noise is not None and noise.names):
        return False
    angles = (instruction.params[0] for instruction in circuit.data if instruction.name == "rz")
    return all(
        not getattr(angle, "parameters", None) and abs(math.remainder(angle, math.pi / 2)) < 1e-10 for angle in angles
    )


def _is_classical(instruction: CircuitInstruction) -> bool:
    return bool(instruction.clbits) or instruction.is_control_flow() or instruction.name == "store"


def _clifford_after(start: Clifford, circuit: QuantumCircuit, instructions: list[CircuitInstruction]) -> Clifford:
    gates = QuantumCircuit(circuit.qubits)
    for instruction in instructions:
        if _is_classical(instruction):
            raise QiskitError(f"{instruction.name} is not a gate")
        gates.append(instruction, copy=False)
    return start.compose(gates)


def stabilizer_saves(circuit: QuantumCircuit, noise: Noise | None, names: frozenset[str]) -> dict[str, StabilizerSave]:
    """The saves that have these `names`, by label. The circuit's parameters must have been assigned."""

    def failure(cause: str) -> Exception:
        return method_failure(
            f"In the circuit {circuit.name!r}, {cause}. WarpQuEST saves a stabilizer state only after Clifford gates "
            "without noise, outside control flow. Use save_statevector or save_density_matrix."
        )

    if noise is not None and (noise.names - {"measure"} or noise.passes):
        raise failure("the gates have noise")
    clifford, saves = Clifford(QuantumCircuit(circuit.num_qubits)), dict[str, StabilizerSave]()
    waiting: list[CircuitInstruction] = []
    untouched, has_reset = set(circuit.qubits), "reset" in circuit.count_ops()
    for instruction in circuit.data:
        name, operation = instruction.name, instruction.operation
        if instruction.is_control_flow() and any(not names.isdisjoint(names_in(each)) for each in operation.blocks):
            raise failure(f"{name} holds such a save")
        if name in names or name == "set_stabilizer":
            if list(instruction.qubits) != circuit.qubits:
                raise failure(f"{name} does not act on all the qubits in order")
            if name == "set_stabilizer" and not any(map(_is_classical, waiting)):
                clifford, waiting, untouched = Clifford.from_dict(operation.params[0]), [], set()
                continue
        if name in names:
            try:
                clifford, waiting = _clifford_after(clifford, circuit, waiting), []
            except QiskitError as error:
                raise failure(f"{name} follows something else ({error.message})") from None
            label = "stabilizer" if operation.label == LABEL_OF_METHOD else operation.label
            if label in saves:
                raise method_failure(f"In the circuit {circuit.name!r}, two saves have the label {label!r}.")
            saves[label] = StabilizerSave(
                name.replace("save_state", "save_stabilizer"), operation._subtype, clifford, has_reset
            )
        elif name not in _WITHOUT_EFFECT and not (name == "reset" and untouched.issuperset(instruction.qubits)):
            waiting.append(instruction)
            untouched.difference_update(instruction.qubits)
    return saves
