"""The library's circuit while it is being written, with what is known of it so far."""

from __future__ import annotations

import bisect
import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from qiskit.circuit import CircuitInstruction, ParameterExpression

from .. import _core
from .._instructions import GATE_NUMBERS
from ._channels import Channel
from ._errors import method_failure, refusal

Angle: TypeAlias = float | ParameterExpression
# A Pauli string: its letters, their qubits and its weight.
Term: TypeAlias = tuple[str, Sequence[int], complex]


def pauli_sum(terms: Iterable[Term]) -> _core.SparsePauliSum:
    weights, starts, letters, qubits = [], [0], [], list[int]()
    for string, own_qubits, weight in terms:
        weights.append(weight)
        letters.append(string)
        qubits += own_qubits
        starts.append(len(qubits))
    return _core.SparsePauliSum(weights, starts, "".join(letters), qubits)


class _PlacesByFirstUse(dict[int, int]):
    def __missing__(self, qubit: int) -> int:
        place = self[qubit] = len(self)
        return place


class Program:
    """Its methods take the outermost circuit's qubit numbers. Plain gates wait in lists, to be added in bulk."""

    def __init__(self, num_qubits: int, num_bits: int, method: str, keeps_order: bool) -> None:
        """Without `keeps_order`, qubits are placed by first use, so a seed's counts do not depend on the layout."""
        self.method = method
        self.num_qubits = num_qubits
        self.is_doubled = method in ("unitary", "superop")
        """If so, qubit q starts maximally entangled with qubit q + num_qubits, and the state holds an operator."""
        size = max(num_qubits * (2 if self.is_doubled else 1), 1)
        self.places = {qubit: qubit for qubit in range(size)} if keeps_order else _PlacesByFirstUse()
        self._builder = _core.Builder(size)
        # With no register, the library would sample every qubit.
        self._builder.add_bits("c", max(num_bits, 1))

        self.waiting: list[CircuitInstruction] = []
        self.gates: list[int] = []
        self.qubits: list[int] = []
        self.angles: list[Any] = []
        self._origin_starts: list[int] = []
        self._origins: list[Sequence[CircuitInstruction]] = []

        self.variables: dict[ParameterExpression, _core.Expr] = {}
        """Each distinct angle that depends on parameters is a variable, which Qiskit evaluates."""
        self.touched: set[int] = set()
        self.measured: set[int] = set()
        self.writes_bits = False
        self.is_mixed = False
        """Whether a channel or a reset makes state vectors differ between shots."""
        self.is_dynamic = False
        """Whether anything but the counts depends on a measurement."""
        self.is_run_by_shot = False
        """Whether Aer would simulate a state vector for each shot, although they may all be equal."""

    @property
    def builder(self) -> _core.Builder:
        """Asking for it adds the waiting gates, so that whatever is added next follows them."""
        if self.gates:
            self._add_waiting_gates()
        return self._builder

    def _add_waiting_gates(self) -> None:
        gates, qubits, angles, waiting = self.gates[:], self.qubits[:], self.angles[:], self.waiting[:]
        for pending in (self.gates, self.qubits, self.angles, self.waiting):
            pending.clear()
        if not set(map(type, angles)) <= {float} or not math.isfinite(sum(angles)):
            angles = self._checked_angles(angles, waiting)
        self._note_origins(waiting)
        self._builder.gates(gates, self.act_on(qubits), angles)

    def _checked_angles(self, angles: list[Any], gates: list[CircuitInstruction]) -> list[Any]:
        try:
            return list(map(self.angle, angles))
        except _core.Error:
            # The first pass did not know the gates' names.
            for gate in gates:
                for angle in gate.params:
                    self.angle(angle, f"An angle of {gate.name}")
            raise

    def _note_origins(self, instructions: Sequence[CircuitInstruction]) -> None:
        self._origin_starts.append(self._builder.num_instructions())
        self._origins.append(instructions)

    def begin(self, instruction: CircuitInstruction) -> None:
        """Blames this instruction for what is added next."""
        if self.gates:
            self._add_waiting_gates()
        self._note_origins([instruction])

    def origin(self, number: int) -> CircuitInstruction | None:
        """The Qiskit instruction behind one of the library's."""
        k = bisect.bisect_right(self._origin_starts, number) - 1
        return None if k < 0 else self._origins[k][min(number - self._origin_starts[k], len(self._origins[k]) - 1)]

    def angle(self, angle: Any, role: str = "An angle") -> float | _core.Expr:
        if isinstance(angle, ParameterExpression):
            if (variable := self.variables.get(angle)) is not None:
                return variable
            if angle.parameters:
                variable = self.variables[angle] = self._builder.add_parameter(f"a{len(self.variables)}")
                return variable
        number = complex(angle)
        if number.imag != 0 or not math.isfinite(number.real):
            raise refusal(f"{role} is {angle}. Make it a finite real number.")
        return number.real

    def place(self, qubits: Iterable[int]) -> list[int]:
        return list(map(self.places.__getitem__, qubits))

    def act_on(self, qubits: Sequence[int]) -> list[int]:
        """Notes that the qubits change, and returns their places."""
        self.touched.update(qubits)
        if self.measured and not self.measured.isdisjoint(qubits):
            self.is_dynamic = True
        return self.place(qubits)

    def are_zero(self, qubits: Sequence[int]) -> bool:
        if self.gates:
            self._add_waiting_gates()
        return self.touched.isdisjoint(qubits)

    def require_method(self, *methods: str) -> None:
        if self.method not in methods:
            raise method_failure(
                f"The method {self.method!r} cannot serve it. Use the method {' or '.join(map(repr, methods))}."
            )

    def gate(self, name: str, qubits: Sequence[int], angles: Sequence[Angle] = ()) -> None:
        self.builder.gate(GATE_NUMBERS[name], self.act_on(qubits), list(map(self.angle, angles)))

    def channel(self, channel: Channel, qubits: Sequence[int]) -> None:
        """As in Aer, a narrow error acts on the first of the qubits."""
        if channel.width > len(qubits):
            raise refusal(f"Its error acts on {channel.width} qubits, but it has {len(qubits)}. Make them match.")
        targets = qubits[: channel.width]
        if not (channel.keeps_zero and self.are_zero(targets)):
            self._mix()
            self.builder.channel(channel.native, self.act_on(targets))

    def reset(self, qubits: Sequence[int]) -> None:
        self.is_run_by_shot = True
        if not self.are_zero(qubits):
            self._mix()
            self.builder.reset(self.act_on(qubits))

    def _mix(self) -> None:
        if self.method == "unitary":
            raise method_failure("Noise and resets have no unitary matrix. Use the method 'superop' and save_superop.")
        self.is_mixed = True

    def measure(self, qubits: Sequence[int], bits: Sequence[int]) -> None:
        self.builder.measure(self.place(qubits), bits)
        self.measured.update(qubits)
        self.writes_bits = True

    def with_partners(self, qubits: Sequence[int]) -> list[int]:
        return [*qubits, *(qubit + self.num_qubits for qubit in qubits)]
