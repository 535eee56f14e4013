"""What `transpile` may leave in a circuit for the Simulator."""

from __future__ import annotations

import functools

from qiskit import circuit as instructions
from qiskit.circuit import Gate, Instruction, library
from qiskit.transpiler import Target

from ._saves import SAVE_NAMES
from ._translation import FOREIGN_NAMES, SET_NAMES

_CONTROL = {
    "if_else": instructions.IfElseOp,
    "switch_case": instructions.SwitchCaseOp,
    "for_loop": instructions.ForLoopOp,
    "while_loop": instructions.WhileLoopOp,
    "break_loop": instructions.BreakLoopOp,
    "continue_loop": instructions.ContinueLoopOp,
    "box": instructions.BoxOp,
    "store": instructions.Store,
    "initialize": library.Initialize,
}
# Under these methods Aer has `initialize` turned into gates, which then take their noise.
_WITHOUT_INITIALIZE = ("density_matrix", "unitary", "superop")
_CHANNELS = ["kraus", "superop", "quantum_channel", "qerror_loc", "roerror"]
# No basis of gates can express these, so every target has them.
_ALWAYS = _CONTROL | dict.fromkeys([*sorted(SAVE_NAMES | SET_NAMES | FOREIGN_NAMES), *_CHANNELS], Instruction)
_MANY_CONTROLS = "mcy mcz mcsx mcp mcu mcu1 mcu2 mcu3 mcr mcrx mcry mcrz mcswap mcx_gray cu2"
_WIDE_GATES = {
    "unitary": library.UnitaryGate,
    "diagonal": library.DiagonalGate,
    "multiplexer": library.UCGate,
    "pauli": library.PauliGate,
    "PauliEvolution": library.PauliEvolutionGate,
    "state_preparation": library.StatePreparation,
    "mcx": library.MCXGate,
    "mcphase": library.MCPhaseGate,
} | dict.fromkeys(_MANY_CONTROLS.split(), Gate)


@functools.lru_cache(maxsize=32)
def target_of(
    method: str, basis: frozenset[str] | None, num_qubits: int, edges: tuple[tuple[int, ...], ...] | None
) -> Target:
    """`basis` limits the gates, and `edges` the pairs of qubits that they may act on."""
    target = Target(description="WarpQuEST", num_qubits=num_qubits)
    for name, gate in library.get_standard_gate_name_mapping().items():
        if basis is not None and name not in basis and name not in ("measure", "reset", "delay"):
            continue
        if edges is None:
            target.add_instruction(gate)
        elif gate.num_qubits in (1, 2):
            sites = edges if gate.num_qubits == 2 else [(qubit,) for qubit in range(num_qubits)]
            target.add_instruction(gate, dict.fromkeys(sites))
    for name, kind in (_ALWAYS | _WIDE_GATES).items():
        if name == "initialize" and (edges is not None or (basis is not None and method in _WITHOUT_INITIALIZE)):
            continue
        if name in _ALWAYS or (edges is None and (basis is None or name in basis)):
            target.add_instruction(kind, name=name)
    return target


def custom_instructions(target: Target, method: str) -> list[str]:
    """Aer's term for the instructions that stay in a target whatever its basis of gates."""
    kept = {*_ALWAYS, "measure", "reset", "delay"} - ({"initialize"} if method in _WITHOUT_INITIALIZE else set())
    return sorted(kept.intersection(target.operation_names))
