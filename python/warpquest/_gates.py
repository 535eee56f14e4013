"""The gate calls that circuits and registers share. Each writes OpenQASM, so the library owns the matrices."""

from __future__ import annotations

import difflib
import itertools
import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import Qubits, check_qubits, finite, listed, whole
from ._core import MAX_MATRIX_QUBITS
from ._expressions import Angle, Expression
from ._paulis import factors_of
from ._qasm import MatrixGate, control_modifiers, gate_call, matrix_gate

if TYPE_CHECKING:
    from typing_extensions import Self

# This is tighter than the parser's tolerance, so that a matrix is refused at its call.
_UNITARY_TOLERANCE = 9e-7
# A gate's matrix adds angles, and multiplies them by a power. An overflow there would fill the state with NaN.
_MAX_MAGNITUDE = 1e300


def _check_signature(name: str, num_angles: int, num_qubits: int) -> None:
    if name not in _core.GATES:
        hint = "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(name.lower(), _core.GATES, 1))
        raise _core.Error(f"gate: {name!r} is not the name of a built-in gate.{hint}")
    angles, qubits = _core.GATES[name]
    if num_angles != angles:
        raise _core.Error(f"gate: {name!r} takes {angles} parameter{'s' * (angles != 1)}, but was given {num_angles}.")
    # A global phase may list the qubits that it belongs to.
    if num_qubits != qubits and name != "gphase":
        raise _core.Error(f"gate: {name!r} takes {qubits} qubit{'s' * (qubits != 1)}, but was given {num_qubits}.")


def _real_literal(role: str, value: float) -> str:
    number = finite(role, value)
    if abs(number) > _MAX_MAGNITUDE:
        raise _core.Error(f"The {role} is {number}. Make its magnitude at most {_MAX_MAGNITUDE}.")
    return repr(number)


def _control_states(controls: list[int], states: Sequence[int] | None) -> list[int]:
    if states is None:
        return [1] * len(controls)
    if len(states) != len(controls):
        raise _core.Error(f"There are {len(controls)} controls, but {len(states)} control states.")
    return [whole("control state", state, 0, 1) for state in states]


class Gates(ABC):
    """Names, matrices and the order of arguments are Qiskit's. Each call returns the object, for chaining."""

    _num_qubits: int

    @property
    def num_qubits(self) -> int:
        return self._num_qubits

    def gate(
        self,
        name: str,
        qubits: Qubits,
        angles: Sequence[Angle] = (),
        *,
        controls: Qubits = (),
        control_states: Sequence[int] | None = None,
        power: float = 1,
    ) -> Self:
        """Any built-in gate of OpenQASM, Qiskit or Braket, such as "ecr" or "xx_plus_yy".

        It is raised to `power`, which is -1 for the inverse. It acts where each control is in its state, by default 1.
        """
        targets, extra = listed(qubits), listed(controls)
        _check_signature(name, len(angles), len(targets))
        modifiers = control_modifiers(_control_states(extra, control_states))
        # Without a modifier, `delay` would be read as OpenQASM's statement of that name.
        if power != 1 or name == "delay":
            modifiers += f"pow({_real_literal('power', power)}) @ "
        # OpenQASM 3's U has a global phase that Qiskit's lacks.
        return self._call(modifiers + ("u" if name == "U" else name), angles, *extra, *targets)

    def unitary(
        self, matrix: ArrayLike, qubits: Qubits, *, controls: Qubits = (), control_states: Sequence[int] | None = None
    ) -> Self:
        """A matrix whose indices have `qubits[k]` as bit k. A Circuit takes up to 4 qubits, and a Register any."""
        targets, extra = listed(qubits), listed(controls)
        check_qubits("unitary", extra + targets, self._num_qubits)
        states = _control_states(extra, control_states)
        elements = np.ascontiguousarray(matrix, np.complex128)
        size = 2 ** len(targets)
        if elements.shape != (size, size) or not targets:
            raise _core.Error(f"unitary: the matrix has the shape {elements.shape}, but the qubits are {targets}.")
        self._write_matrix(elements, targets, extra, states)
        return self

    def mcx(self, controls: Qubits, target: int) -> Self:
        """X where every control is 1."""
        return self.gate("x", target, controls=controls)

    def pauli_rotation(self, theta: Angle, label: str) -> Self:
        """exp(-i theta P / 2), for a Pauli string P such as "X0 Y1 Z3"."""
        factors = factors_of(label)
        qubits = check_qubits("pauli_rotation", sorted(factors), self._num_qubits)
        if not qubits:
            return self.gate("gphase", (), [-theta / 2])
        steps = [({"X": "h", "Y": "sx"}[factors[qubit]], [qubit]) for qubit in qubits if factors[qubit] != "Z"]
        steps += [("cx", list(pair)) for pair in itertools.pairwise(qubits)]
        before = [self._statement(name, (), *operands) for name, operands in steps]
        after = [self._statement("sxdg" if name == "sx" else name, (), *operands) for name, operands in reversed(steps)]
        self._write([*before, self._statement("rz", (theta,), qubits[-1]), *after])
        return self

    def qft(self, qubits: Qubits | None = None, *, inverse: bool = False) -> Self:
        """The Fourier transform of the number whose bit k is `qubits[k]`, by default on all the qubits."""
        order = self._qubits_or_all("qft", qubits)
        statements = []
        for high in reversed(range(len(order))):
            statements.append(self._statement("h", (), order[high]))
            for low in reversed(range(high)):
                angle = math.ldexp(-math.pi if inverse else math.pi, low - high)
                statements.append(self._statement("cp", (angle,), order[low], order[high]))
        statements += [self._statement("swap", (), order[k], order[-1 - k]) for k in range(len(order) // 2)]
        self._write(statements)
        return self

    def x(self, qubit: int) -> Self:
        """Pauli X."""
        return self._call("x", (), qubit)

    def y(self, qubit: int) -> Self:
        """Pauli Y."""
        return self._call("y", (), qubit)

    def z(self, qubit: int) -> Self:
        """Pauli Z."""
        return self._call("z", (), qubit)

    def h(self, qubit: int) -> Self:
        """Hadamard."""
        return self._call("h", (), qubit)

    def s(self, qubit: int) -> Self:
        """The square root of Z."""
        return self._call("s", (), qubit)

    def sdg(self, qubit: int) -> Self:
        """The inverse of S."""
        return self._call("sdg", (), qubit)

    def t(self, qubit: int) -> Self:
        """The square root of S."""
        return self._call("t", (), qubit)

    def tdg(self, qubit: int) -> Self:
        """The inverse of T."""
        return self._call("tdg", (), qubit)

    def sx(self, qubit: int) -> Self:
        """The square root of X."""
        return self._call("sx", (), qubit)

    def rx(self, theta: Angle, qubit: int) -> Self:
        """exp(-i theta X / 2)."""
        return self._call("rx", (theta,), qubit)

    def ry(self, theta: Angle, qubit: int) -> Self:
        """exp(-i theta Y / 2)."""
        return self._call("ry", (theta,), qubit)

    def rz(self, theta: Angle, qubit: int) -> Self:
        """exp(-i theta Z / 2)."""
        return self._call("rz", (theta,), qubit)

    def p(self, theta: Angle, qubit: int) -> Self:
        """Multiplies by exp(i theta) where the qubit is 1."""
        return self._call("p", (theta,), qubit)

    def u(self, theta: Angle, phi: Angle, lam: Angle, qubit: int) -> Self:
        """Any one-qubit gate, by its Euler angles."""
        return self._call("u", (theta, phi, lam), qubit)

    def cx(self, control: int, target: int) -> Self:
        """Controlled X."""
        return self._call("cx", (), control, target)

    def cy(self, control: int, target: int) -> Self:
        """Controlled Y."""
        return self._call("cy", (), control, target)

    def cz(self, control: int, target: int) -> Self:
        """Controlled Z."""
        return self._call("cz", (), control, target)

    def ch(self, control: int, target: int) -> Self:
        """Controlled Hadamard."""
        return self._call("ch", (), control, target)

    def crx(self, theta: Angle, control: int, target: int) -> Self:
        """Controlled `rx`."""
        return self._call("crx", (theta,), control, target)

    def cry(self, theta: Angle, control: int, target: int) -> Self:
        """Controlled `ry`."""
        return self._call("cry", (theta,), control, target)

    def crz(self, theta: Angle, control: int, target: int) -> Self:
        """Controlled `rz`."""
        return self._call("crz", (theta,), control, target)

    def cp(self, theta: Angle, control: int, target: int) -> Self:
        """Controlled `p`."""
        return self._call("cp", (theta,), control, target)

    def swap(self, first: int, second: int) -> Self:
        """Exchanges two qubits."""
        return self._call("swap", (), first, second)

    def iswap(self, first: int, second: int) -> Self:
        """Exchanges two qubits, with a factor of i where they differ."""
        return self._call("iswap", (), first, second)

    def rxx(self, theta: Angle, first: int, second: int) -> Self:
        """exp(-i theta XX / 2)."""
        return self._call("rxx", (theta,), first, second)

    def ryy(self, theta: Angle, first: int, second: int) -> Self:
        """exp(-i theta YY / 2)."""
        return self._call("ryy", (theta,), first, second)

    def rzz(self, theta: Angle, first: int, second: int) -> Self:
        """exp(-i theta ZZ / 2)."""
        return self._call("rzz", (theta,), first, second)

    def ccx(self, control1: int, control2: int, target: int) -> Self:
        """Toffoli."""
        return self._call("ccx", (), control1, control2, target)

    def cswap(self, control: int, first: int, second: int) -> Self:
        """Fredkin."""
        return self._call("cswap", (), control, first, second)

    def _call(self, name: str, angles: Sequence[Angle], *qubits: int) -> Self:
        self._write([self._statement(name, angles, *qubits)])
        return self

    def _statement(self, name: str, angles: Sequence[Angle], *qubits: int) -> str:
        checked = check_qubits(name, list(map(operator.index, qubits)), self._num_qubits)
        return gate_call(name, list(map(self._angle, angles)), [f"qr[{qubit}]" for qubit in checked])

    def _write_matrix(
        self, matrix: NDArray[np.complex128], targets: list[int], controls: list[int], states: list[int]
    ) -> None:
        if len(targets) > MAX_MATRIX_QUBITS:
            raise _core.Error(
                f"unitary: the matrix is on {len(targets)} qubits, but a Circuit takes at most {MAX_MATRIX_QUBITS}. "
                "Decompose it, or apply it to a Register."
            )
        if not np.abs(matrix @ matrix.conj().T - np.eye(len(matrix))).max() < _UNITARY_TOLERANCE:
            raise _core.Error("unitary: the matrix is not unitary.")
        gate = matrix_gate(matrix)
        self._write([self._statement(control_modifiers(states) + gate.name, (), *controls, *targets)], gate)

    def _qubits_or_all(self, call: str, qubits: Qubits | None) -> list[int]:
        return check_qubits(call, listed(range(self._num_qubits) if qubits is None else qubits), self._num_qubits)

    def _angle(self, angle: Angle) -> str:
        if not isinstance(angle, Expression):
            return _real_literal("angle", angle)
        self._check_parameters(angle)
        return str(angle)

    @abstractmethod
    def _check_parameters(self, angle: Expression) -> None: ...

    @abstractmethod
    def _write(self, statements: Sequence[str], matrix: MatrixGate | None = None) -> None:
        """Adds all of a call's statements or none, even if it is interrupted. The qubits are the register `qr`."""
