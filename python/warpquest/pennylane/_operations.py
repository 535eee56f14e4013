"""Writes PennyLane's operations into an outline, and collects their angles."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pennylane as qp
from pennylane.exceptions import DeviceError
from pennylane.ops import Adjoint, Conditional, Controlled, Evolution, MidMeasure
from pennylane.ops.qubit.observables import BasisStateProjector

from .._outline import MAX_CONDITION_BITS, Angle, Outline, times

_Qubits: TypeAlias = tuple[int, ...]

# A wider matrix is not fused with other gates, so its decomposition is usually faster.
_MAX_MATRIX_WIRES = 4

_TABLE_NAMES = {
    qp.X: "x",
    qp.Y: "y",
    qp.Z: "z",
    qp.H: "h",
    qp.S: "s",
    qp.T: "t",
    qp.SX: "sx",
    qp.CNOT: "cx",
    qp.CY: "cy",
    qp.CZ: "cz",
    qp.CH: "ch",
    qp.SWAP: "swap",
    qp.ISWAP: "iswap",
    qp.Toffoli: "ccx",
    qp.CCZ: "ccz",
    qp.CSWAP: "cswap",
    qp.RX: "rx",
    qp.RY: "ry",
    qp.RZ: "rz",
    qp.PhaseShift: "p",
    qp.U1: "p",
    qp.U2: "u2",
    qp.U3: "u3",
    qp.CRX: "crx",
    qp.CRY: "cry",
    qp.CRZ: "crz",
    qp.ControlledPhaseShift: "cp",
    qp.CPhaseShift00: "cphaseshift00",
    qp.CPhaseShift01: "cphaseshift01",
    qp.CPhaseShift10: "cphaseshift10",
    qp.IsingXX: "rxx",
    qp.IsingYY: "ryy",
    qp.IsingZZ: "rzz",
    qp.IsingXY: "xy",
    qp.PSWAP: "pswap",
}


class Block(NamedTuple):
    """One parameter of an operation, whose elements are consecutive variables."""

    data: Any
    is_batched: bool
    first: int
    size: int
    """For each member of the batch."""
    position: int
    """Among the tape's parameters."""


def _add_rot(outline: Outline, _op: Any, qubits: _Qubits, *angles: Angle) -> None:
    for name, angle in zip(("rz", "ry", "rz"), angles, strict=True):
        outline.gate(name, qubits, angle)


def _add_excitation(sign: int) -> Callable[..., None]:
    """With a sign, the basis states that the excitation leaves gain the phase of that sign times half its angle."""

    def add(outline: Outline, _op: Any, qubits: _Qubits, angle: Angle) -> None:
        outline.excitation(qubits, angle)
        if sign:
            outline.gate("gphase", (), times(angle, sign / 2))
            for first in (0, 1):
                outline.gate("gphase", (), times(angle, -sign / 2))
                half = len(qubits) // 2
                outline.control(len(outline.steps) - 1, qubits, (first,) * half + (1 - first,) * half)

    return add


def _add_fermionic(outline: Outline, ends: _Qubits, between: _Qubits, angle: Angle) -> None:
    """Jordan and Wigner's string of Zs only changes the sign of the angle, as CZs on either side of it do."""
    signs = [("gate", "cz", (qubit, ends[0]), (), None) for qubit in between]
    outline.steps += signs
    outline.excitation(ends, angle)
    outline.steps += signs


def _add_fermionic_double(outline: Outline, op: Any, qubits: _Qubits, angle: Angle) -> None:
    count = len(op.hyperparameters["wires1"])
    occupied, empty = qubits[:count], qubits[count:]
    ends = occupied[0], occupied[-1], empty[0], empty[-1]
    _add_fermionic(outline, ends, occupied[1:-1] + empty[1:-1], angle)


def _is_commuting_evolution(op: Any) -> bool:
    """Whether the generator is a real sum of Pauli words that commute, so that it is exactly a product of rotations."""
    if (terms := op.base.pauli_rep) is None:
        return False
    if not all(isinstance(weight, (int, float, complex)) and weight.imag == 0 for weight in terms.values()):
        return False
    is_diagonal = all(letter == "Z" for word in terms for letter in word.values())
    return is_diagonal or all(first.commutes_with(second) for first, second in itertools.combinations(terms, 2))


def _add_evolution(outline: Outline, op: Any, qubits: _Qubits, angle: Angle) -> None:
    qubit_of = dict(zip(op.wires, qubits, strict=True))
    for word, weight in op.base.pauli_rep.items():
        outline.rotation("".join(word.values()), tuple(map(qubit_of.__getitem__, word)), times(angle, 2 * weight.real))


def _add_fermionic_single(outline: Outline, _op: Any, qubits: _Qubits, angle: Angle) -> None:
    _add_fermionic(outline, (qubits[0], qubits[-1]), qubits[1:-1], times(angle, -1))


def _add_pauli_rotation(outline: Outline, op: Any, qubits: _Qubits, angle: Angle) -> None:
    outline.rotation(op.hyperparameters.get("pauli_word", "Z" * len(qubits)), qubits, angle)


def _add_global_phase(outline: Outline, _op: Any, _qubits: _Qubits, angle: Angle) -> None:
    outline.gate("gphase", (), times(angle, -1))


# Gates whose parameters are all angles. Each function takes an outline, the operation, its qubits and its angles.
_COMPOUNDS: dict[type, Callable[..., None]] = {
    qp.Identity: lambda *_: None,
    qp.GlobalPhase: _add_global_phase,
    qp.Rot: _add_rot,
    qp.MultiRZ: _add_pauli_rotation,
    qp.PauliRot: _add_pauli_rotation,
    qp.SingleExcitation: _add_excitation(0),
    qp.SingleExcitationPlus: _add_excitation(1),
    qp.SingleExcitationMinus: _add_excitation(-1),
    qp.DoubleExcitation: _add_excitation(0),
    qp.DoubleExcitationPlus: _add_excitation(1),
    qp.DoubleExcitationMinus: _add_excitation(-1),
    qp.FermionicSingleExcitation: _add_fermionic_single,
    qp.FermionicDoubleExcitation: _add_fermionic_double,
}


def _add_embedding(outline: Outline, name: str, _op: Any, qubits: _Qubits, variables: range) -> None:
    for qubit, variable in zip(qubits, variables, strict=True):
        outline.gate(name, (qubit,), (variable, 1.0))


def _add_ring(outline: Outline, name: str, qubits: _Qubits, reach: int, count: int) -> None:
    for k in range(count):
        outline.gate(name, (qubits[k], qubits[(k + reach) % len(qubits)]))


def _add_basic_layers(outline: Outline, name: str, op: Any, qubits: _Qubits, variables: range) -> None:
    width = len(qubits)
    for start in range(0, len(variables), width):
        _add_embedding(outline, name, op, qubits, variables[start : start + width])
        _add_ring(outline, "cx", qubits, 1, width if width > 2 else width - 1)


def _add_strong_layers(outline: Outline, name: str, op: Any, qubits: _Qubits, variables: range) -> None:
    angles = ((variable, 1.0) for variable in variables)
    for reach in op.hyperparameters["ranges"]:
        for qubit in qubits:
            _add_rot(outline, op, (qubit,), next(angles), next(angles), next(angles))
        _add_ring(outline, name, qubits, reach, len(qubits) if len(qubits) > 1 else 0)


# The usual layers of a model. PennyLane takes far longer to decompose them than a small circuit takes to run. Each has
# its function, the axes of its one parameter, the hyperparameter that is a gate, and that gate's angles and qubits.
_LAYERS: dict[type, tuple[Callable[..., None], int, str, tuple[int, int]]] = {
    qp.AngleEmbedding: (_add_embedding, 1, "rotation", (1, 1)),
    qp.BasicEntanglerLayers: (_add_basic_layers, 2, "rotation", (1, 1)),
    qp.StronglyEntanglingLayers: (_add_strong_layers, 3, "imprimitive", (0, 2)),
}


def takes_angles(op: Any) -> bool:
    """Whether the operation is a gate whose parameters all become variables."""
    kind = type(op)
    if kind in _TABLE_NAMES or kind in _COMPOUNDS:
        return True
    if kind is Evolution:
        return _is_commuting_evolution(op)
    if kind in _LAYERS:
        _, _, role, signature = _LAYERS[kind]
        gate = op.hyperparameters[role]
        return gate in _TABLE_NAMES and (gate.num_params, gate.num_wires) == signature
    return isinstance(op, (Adjoint, Controlled, Conditional)) and takes_angles(op.base)


def _is_constant_gate(op: Any) -> bool:
    if isinstance(op, (Adjoint, Controlled)):
        return _is_constant_gate(op.base)
    if isinstance(op, (qp.BasisState, qp.QubitUnitary, qp.DiagonalQubitUnitary)):
        return True
    if not (op.has_matrix or op.has_sparse_matrix):
        return False
    # Angles in a decomposition can be broadcast, and leave tapes with one outline.
    return not op.has_decomposition or (not op.data and len(op.wires) <= _MAX_MATRIX_WIRES)


def takes_constants(op: Any) -> bool:
    """Whether the operation is written as it is, provided that its parameters are plain numbers."""
    if isinstance(op, Conditional):
        return takes_constants(op.base)
    others = (MidMeasure, BasisStateProjector, qp.operation.Channel, qp.QubitDensityMatrix)
    return isinstance(op, others) or _is_constant_gate(op)


def numbers_of(data: Any) -> Any:
    """A NumPy array, from any library's tensor or from a sparse matrix."""
    return np.asarray(data.toarray() if hasattr(data, "toarray") else qp.math.toarray(data))


class Translation:
    """A tape's operations. The first wire is the highest qubit, so a state's amplitudes are in PennyLane's order."""

    def __init__(self, tape: Any, wires: Sequence[Hashable]) -> None:
        self.wires = wires
        self.qubit_of = {wire: len(wires) - 1 - k for k, wire in enumerate(wires)}
        self.outline = Outline(len(wires))
        self.blocks: list[Block] = []
        self.batch_size: int | None = None
        self.initial_states: Any = None
        """A vector for each member of the batch, if they differ."""
        self.bit_of: dict[Any, int] = {}
        """For each mid-circuit measurement."""
        self.postselected: dict[int, int] = {}
        """The value that a bit must have for a shot to count."""
        self.projections: list[tuple[int, _Qubits, int]] = []
        """Without shots: the step before which some qubits are postselected, and their outcome."""
        self._has_shots = bool(tape.shots)
        self._position = 0
        for k, op in enumerate(tape.operations):
            self.outline.blame(op)
            if k == 0 and isinstance(op, qp.StatePrep):
                self._prepare(op)
            else:
                self.add(op, self.outline)
            self._position += len(op.data)

    @property
    def num_sets(self) -> int:
        return 1 if self.batch_size is None else self.batch_size

    def qubits(self, wires: Iterable[Hashable]) -> _Qubits:
        return tuple([self.qubit_of[wire] for wire in wires])

    def rotated(self, gates: Iterable[Any]) -> Outline:
        """The outline, followed by an observable's diagonalizing gates. Those add no variables."""
        outline = self.outline.copy()
        for gate in gates:
            outline.blame(gate)
            if takes_angles(gate) and not gate.data:
                self.add(gate, outline)
            else:
                outline.unitary(numbers_of(qp.matrix(gate)), self.qubits(gate.wires))
        return outline

    def add(self, op: Any, outline: Outline) -> None:
        kind, qubits, start = type(op), self.qubits(op.wires.labels), len(outline.steps)
        if kind in _TABLE_NAMES:
            outline.gate(_TABLE_NAMES[kind], qubits, *self._angles(op))
        elif kind in _COMPOUNDS:
            _COMPOUNDS[kind](outline, op, qubits, *self._angles(op))
        elif kind is Evolution and takes_angles(op):
            _add_evolution(outline, op, qubits, *self._angles(op))
        elif kind in _LAYERS and takes_angles(op):
            add, num_axes, role, _ = _LAYERS[kind]
            add(outline, _TABLE_NAMES[op.hyperparameters[role]], op, qubits, self._variables(op.data[0], num_axes))
        elif isinstance(op, Conditional):
            self._add_conditional(op)
        elif not (takes_angles(op) or takes_constants(op)):
            raise DeviceError(
                f"Operator {op} is not supported with warpquest.qubit as it is. Apply the device's preprocessing first."
            )
        elif isinstance(op, Controlled):
            self.add(op.base, outline)
            outline.control(start, self.qubits(op.control_wires), tuple(map(int, op.control_values)))
        elif isinstance(op, Adjoint):
            self.add(op.base, outline)
            outline.invert(start)
        else:
            self._add_constant(op, qubits, outline)

    def _add_constant(self, op: Any, qubits: _Qubits, outline: Outline) -> None:
        if isinstance(op, MidMeasure):
            (self.bit_of[op],) = self._measure(qubits, [op.postselect])
            if op.reset:
                outline.reset(qubits)
        elif isinstance(op, BasisStateProjector):
            digits = [int(digit) for digit in op.data[0]]
            if self._has_shots:
                self._measure(qubits, digits)
            else:
                self.projections.append((len(outline.steps), qubits, sum(d << k for k, d in enumerate(digits))))
        elif isinstance(op, qp.BasisState):
            for k in np.flatnonzero(numbers_of(op.data[0])):
                outline.gate("x", (qubits[k],))
        elif isinstance(op, qp.operation.Channel):
            outline.channel([numbers_of(matrix) for matrix in op.kraus_matrices()], qubits)
        elif isinstance(op, qp.QubitDensityMatrix):
            outline.prepare(numbers_of(op.data[0]), qubits)
        elif op.batch_size is not None:
            raise DeviceError(f"Broadcasting over {op.name} needs the device's preprocessing. Apply that first.")
        elif isinstance(op, qp.DiagonalQubitUnitary):
            outline.unitary(numbers_of(op.data[0]), qubits)
        else:
            outline.unitary(numbers_of(op.matrix() if op.has_matrix else op.sparse_matrix()), qubits)

    def _prepare(self, op: Any) -> None:
        if op.batch_size is None:
            self.outline.prepare(numbers_of(op.data[0]).ravel(), self.qubits(op.wires))
        else:
            self._note_batch(op.batch_size)
            self.initial_states = numbers_of(op.state_vector(list(self.wires))).reshape(op.batch_size, -1)

    def _measure(self, qubits: _Qubits, wanted: Sequence[int | None]) -> range:
        if not self._has_shots:
            raise DeviceError("Without shots, mid-circuit measurements need the device's preprocessing. Apply that.")
        bits = self.outline.measure(qubits)
        self.postselected |= {bit: value for bit, value in zip(bits, wanted, strict=True) if value is not None}
        return bits

    def _add_conditional(self, op: Any) -> None:
        condition = op.meas_val
        if len(condition.measurements) > MAX_CONDITION_BITS:
            raise DeviceError(
                f"{op.name} depends on {len(condition.measurements)} measurements, but warpquest.qubit supports "
                f"{MAX_CONDITION_BITS} in one condition. Split the condition."
            )
        bits = tuple(self.bit_of[measurement] for measurement in condition.measurements)
        self.outline.begin_if(bits, list(condition.branches.values()))
        self.add(op.base, self.outline)
        self.outline.end_if()

    def _angles(self, op: Any) -> list[Angle]:
        return [(self._variables(data, 0, k).start, 1.0) for k, data in enumerate(op.data)]

    def _variables(self, data: Any, num_axes: int, offset: int = 0) -> range:
        shape: Any = getattr(data, "shape", ())
        if is_batched := len(shape) > num_axes:
            self._note_batch(shape[0])
        size = math.prod(shape[is_batched:])
        first = self.outline.add_variables(size)
        self.blocks.append(Block(data, is_batched, first, size, self._position + offset))
        return range(first, first + size)

    def _note_batch(self, size: int) -> None:
        if self.batch_size not in (None, size):
            raise ValueError(f"The operations' batch sizes do not match: they include {self.batch_size} and {size}.")
        self.batch_size = size


def translated(tape: Any) -> Translation:
    """The wires are in the order that `default.qubit` gives a state or a sample that names none."""
    wires = tape.wires.labels
    if states := [mp.wires for mp in tape.measurements if type(mp) is qp.measurements.StateMP and mp.wires]:
        return Translation(tape, tuple(dict.fromkeys((*states[0], *wires))))
    if any(not mp.wires and mp.obs is None for mp in tape.measurements):
        numbered, count = set(tape.op_wires), len(tape.op_wires)
        if numbered == set(range(count)) and set(wires) == set(range(len(wires))):
            wires = tuple(range(len(wires)))
    return Translation(tape, wires)
