"""A circuit's instructions as Python keeps them, to copy, pickle, compose, invert and export the circuit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from . import _core
from ._expressions import Angle

GATE_NUMBERS = {name: number for number, name in enumerate(_core.GATES)}

Modifiers: TypeAlias = tuple[Sequence[int], Sequence[int], float] | None
"""The controls, their states and the power."""

Instruction: TypeAlias = tuple[str, Any, Sequence[int], Sequence[Angle], Modifiers]
"""The kind, its data, the qubits, the angles and the modifiers. It is a plain tuple, which is the quickest to make.

The kind is the name of the call that added it, except for "bits" and "end".

| Kind | Data |
|---|---|
| gate | The name in the table |
| unitary, diagonal, initialize | The array |
| multiplexer | The matrices. The qubits are the targets and then the selectors |
| pauli_rotation | A letter for each qubit |
| single_excitation, double_excitation, reset | None |
| compose | The Program of a circuit from OpenQASM, whose power is 1 or -1 |
| One of CHANNELS | The Channel |
| measure | The bits |
| readout_error | The bits and the probabilities |
| if_bit | The one bit in a list, and its value. The block lasts until the matching "end" |
| snapshot | The Request |
| parameter | The name and the shape |
| bits | How many bits the circuit has at least |
"""

UNITARIES = frozenset(
    [
        "gate",
        "unitary",
        "diagonal",
        "multiplexer",
        "pauli_rotation",
        "single_excitation",
        "double_excitation",
        "compose",
    ]
)
CHANNELS = frozenset(["depolarize", "dephase", "damp", "kraus", "pauli_channel", "pauli_lindblad"])
END: Instruction = ("end", None, (), (), None)


def instruction(kind: str, data: Any, qubits: Sequence[int] = ()) -> Instruction:
    return kind, data, qubits, (), None


def inverted(gate: Instruction) -> Instruction:
    kind, data, qubits, angles, modifiers = gate
    controls, states, power = modifiers or ((), (), 1.0)
    return kind, data, qubits, angles, (controls, states, -power) if controls or power != -1 else None


def moved(original: Instruction, qubit_map: Sequence[int], bit_map: Sequence[int]) -> Instruction:
    kind, data, qubits, angles, modifiers = original
    if kind == "measure":
        data = [bit_map[bit] for bit in data]
    elif kind in ("readout_error", "if_bit"):
        data = [bit_map[bit] for bit in data[0]], data[1]
    if modifiers is not None:
        modifiers = [qubit_map[qubit] for qubit in modifiers[0]], modifiers[1], modifiers[2]
    return kind, data, tuple([qubit_map[qubit] for qubit in qubits]), angles, modifiers
