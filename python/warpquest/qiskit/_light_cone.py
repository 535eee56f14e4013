"""Finds the instructions that can affect a result, so that idle and unread qubits are not simulated."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from qiskit.circuit import CONTROL_FLOW_OP_NAMES, CircuitInstruction, Gate, QuantumCircuit, Qubit

from ._saves import SAVE_NAMES, qubits_read

# These change only their own qubits, as gates do.
_LOCAL = frozenset(
    ["delay", "reset", "initialize", "kraus", "superop", "quantum_channel", "qerror_loc", "set_stabilizer"]
)


def names_in(circuit: QuantumCircuit) -> set[str]:
    """The names of the instructions, with those inside control flow."""
    names = set(circuit.count_ops())
    if not names.isdisjoint(CONTROL_FLOW_OP_NAMES):
        for instruction in circuit.data:
            if instruction.is_control_flow():
                names = names.union(*map(names_in, instruction.operation.blocks))
    return names


def is_local(instruction: CircuitInstruction) -> bool:
    return instruction.is_standard_gate() or instruction.name in _LOCAL or isinstance(instruction.operation, Gate)


class LightCone:
    """Grows backwards from the measurements and the saves."""

    def __init__(self, read: set[int], skipped: frozenset[str], reads_measurements: bool) -> None:
        """`read` are the qubits that are read at the end. Instructions with a `skipped` name count as absent."""
        self.qubits = set(read)
        self.dropped: list[CircuitInstruction] = []
        self._skipped = skipped | {"barrier"}
        self._reads_measurements = reads_measurements

    def prune(self, circuit: QuantumCircuit) -> list[CircuitInstruction]:
        instructions, kept = list(circuit.data), []
        qubit_of = {qubit: k for k, qubit in enumerate(circuit.qubits)}
        while instructions and (len(self.qubits) < len(qubit_of) or not qubit_of):
            instruction = instructions.pop()
            if self._takes(instruction, qubit_of):
                kept.append(instruction)
            else:
                self.dropped.append(instruction)
        return instructions + kept[::-1]

    def _takes(self, instruction: CircuitInstruction, qubit_of: Mapping[Qubit, int]) -> bool:
        name = instruction.name
        if name in self._skipped:
            return False
        qubits: Sequence[int] = [qubit_of[qubit] for qubit in instruction.qubits]
        if instruction.is_control_flow():
            self._take_blocks(instruction.operation.blocks, qubits)
            return True
        if name in ("break_loop", "continue_loop"):
            return True
        if name in SAVE_NAMES:
            qubits = qubits_read(name, instruction.params, qubits)
        elif qubits and self.qubits.isdisjoint(qubits):
            is_unread = name == "measure" and not self._reads_measurements
            if is_unread or is_local(instruction):
                return False
        self.qubits.update(qubits)
        return True

    def _take_blocks(self, blocks: Sequence[QuantumCircuit], qubits: Sequence[int]) -> None:
        """A loop's end comes before its next start, so the blocks are scanned until the cone stops growing."""
        size = -1
        while size < len(self.qubits):
            size = len(self.qubits)
            for block in blocks:
                qubit_of = dict(zip(block.qubits, qubits, strict=True))
                for instruction in reversed(block.data):
                    self._takes(instruction, qubit_of)
