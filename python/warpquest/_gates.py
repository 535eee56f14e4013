"""The gate calls that circuits and registers share."""

from __future__ import annotations

import difflib
import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import Qubits, check_qubits, finite, listed, renamed, whole
from ._expressions import Angle, Expression
from ._instructions import Instruction, Modifiers
from ._paulis import string_of

if TYPE_CHECKING:
    from typing_extensions import Self

# A gate's matrix adds angles, and multiplies them by a power. An overflow there would fill the state with NaN.
MAX_MAGNITUDE = 1e300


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


def _bounded(call: str, role: str, value: float) -> float:
    try:
        number = finite(role, value)
    except _core.Error as error:
        raise renamed(call, error) from None
    if abs(number) > MAX_MAGNITUDE:
        raise _core.Error(f"{call}: the {role} is {number}. Make its magnitude at most {MAX_MAGNITUDE}.")
    return number


def _modifiers(call: str, controls: list[int], states: Sequence[int] | None, power: float = 1.0) -> Modifiers:
    if states is None:
        states = [1] * len(controls)
    elif len(states) == len(controls):
        states = [whole("control state", state, 0, 1) for state in states]
    else:
        raise _core.Error(f"{call}: there are {len(controls)} controls, but {len(states)} control states.")
    return (controls, states, _bounded(call, "power", power)) if controls or power != 1 else None


def checked_array(call: str, given: ArrayLike, qubits: list[int], *shapes: tuple[int, ...]) -> NDArray[np.complex128]:
    """A copy, since the caller may go on to change the original."""
    array = np.array(given, np.complex128, order="C")
    if not qubits:
        raise _core.Error(f"{call}: there are no qubits. Give at least one.")
    if array.shape not in shapes:
        wanted = " or ".join(map(str, shapes))
        raise _core.Error(f"{call}: the array has the shape {array.shape}, but the qubits {qubits} need {wanted}.")
    return array


class Gates(ABC):
    """Names, matrices and the order of arguments are Qiskit's. Each call returns the object, for chaining."""

    _num_qubits: int

    @property
    def num_qubits(self) -> int:
        """They are numbered from 0."""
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
        modifiers = _modifiers(name, extra, control_states, power)
        if name == "gphase":
            check_qubits(name, extra + targets, self._num_qubits)
            targets = []
        return self._gate(name, tuple(targets), tuple(angles), modifiers)

    def unitary(
        self, matrix: ArrayLike, qubits: Qubits, *, controls: Qubits = (), control_states: Sequence[int] | None = None
    ) -> Self:
        """A matrix of any width, whose indices have `qubits[k]` as bit k."""
        targets = listed(qubits)
        array = checked_array("unitary", matrix, targets, (2 ** len(targets),) * 2)
        return self._add_array("unitary", array, targets, controls, control_states)

    def diagonal(
        self, elements: ArrayLike, qubits: Qubits, *, controls: Qubits = (), control_states: Sequence[int] | None = None
    ) -> Self:
        """A diagonal unitary of any width, given by its elements, whose indices have `qubits[k]` as bit k."""
        targets = listed(qubits)
        array = checked_array("diagonal", elements, targets, (2 ** len(targets),))
        return self._add_array("diagonal", array, targets, controls, control_states)

    def multiplexer(self, matrices: ArrayLike, qubits: Qubits, selectors: Qubits) -> Self:
        """Applies `matrices[n]` to the qubits where the selectors spell n, with `selectors[k]` as bit k."""
        targets, choosing = listed(qubits), listed(selectors)
        array = checked_array("multiplexer", matrices, targets, (2 ** len(choosing), *(2 ** len(targets),) * 2))
        return self._add_array("multiplexer", array, targets + choosing, (), None)

    def mcx(self, controls: Qubits, target: int) -> Self:
        """X where every control is 1."""
        extra = listed(controls)
        return self._gate("x", (target,), (), (extra, [1] * len(extra), 1.0), "mcx")

    def pauli_rotation(self, theta: Angle, label: str) -> Self:
        """exp(-i theta P / 2), for a Pauli string P such as "X0 Y1 Z3"."""
        letters, qubits = string_of(label)
        if not qubits:
            return self._gate("gphase", (), (-theta / 2,), None, "pauli_rotation")
        return self._add_rotation("pauli_rotation", letters, qubits, theta)

    def single_excitation(self, theta: Angle, first: int, second: int) -> Self:
        """PennyLane's SingleExcitation. With `first` leftmost, |01> becomes cos(theta/2) |01> + sin(theta/2) |10>."""
        return self._add_rotation("single_excitation", None, (first, second), theta)

    def double_excitation(self, theta: Angle, first: int, second: int, third: int, fourth: int) -> Self:
        """PennyLane's DoubleExcitation, which turns |0011> towards |1100> as `single_excitation` turns |01>."""
        return self._add_rotation("double_excitation", None, (first, second, third, fourth), theta)

    def qft(self, qubits: Qubits | None = None, *, inverse: bool = False) -> Self:
        """The Fourier transform of the number whose bit k is `qubits[k]`, by default on all the qubits."""
        order = self._qubits_or_all("qft", qubits)
        gates: list[Instruction] = []
        for high in reversed(range(len(order))):
            gates.append(("gate", "h", (order[high],), (), None))
            for low in reversed(range(high)):
                angle = math.ldexp(-math.pi if inverse else math.pi, low - high)
                gates.append(("gate", "cp", (order[low], order[high]), (angle,), None))
        gates += [("gate", "swap", (order[k], order[-1 - k]), (), None) for k in range(len(order) // 2)]
        return self._add("qft", gates)

    def x(self, qubit: int) -> Self:
        """Pauli X."""
        return self._gate("x", (qubit,), ())

    def y(self, qubit: int) -> Self:
        """Pauli Y."""
        return self._gate("y", (qubit,), ())

    def z(self, qubit: int) -> Self:
        """Pauli Z."""
        return self._gate("z", (qubit,), ())

    def h(self, qubit: int) -> Self:
        """Hadamard."""
        return self._gate("h", (qubit,), ())

    def s(self, qubit: int) -> Self:
        """The square root of Z."""
        return self._gate("s", (qubit,), ())

    def sdg(self, qubit: int) -> Self:
        """The inverse of S."""
        return self._gate("sdg", (qubit,), ())

    def t(self, qubit: int) -> Self:
        """The square root of S."""
        return self._gate("t", (qubit,), ())

    def tdg(self, qubit: int) -> Self:
        """The inverse of T."""
        return self._gate("tdg", (qubit,), ())

    def sx(self, qubit: int) -> Self:
        """The square root of X."""
        return self._gate("sx", (qubit,), ())

    def rx(self, theta: Angle, qubit: int) -> Self:
        """exp(-i theta X / 2)."""
        return self._gate("rx", (qubit,), (theta,))

    def ry(self, theta: Angle, qubit: int) -> Self:
        """exp(-i theta Y / 2)."""
        return self._gate("ry", (qubit,), (theta,))

    def rz(self, theta: Angle, qubit: int) -> Self:
        """exp(-i theta Z / 2)."""
        return self._gate("rz", (qubit,), (theta,))

    def p(self, theta: Angle, qubit: int) -> Self:
        """Multiplies by exp(i theta) where the qubit is 1."""
        return self._gate("p", (qubit,), (theta,))

    def u(self, theta: Angle, phi: Angle, lam: Angle, qubit: int) -> Self:
        """Any one-qubit gate, by its Euler angles."""
        return self._gate("u", (qubit,), (theta, phi, lam))

    def cx(self, control: int, target: int) -> Self:
        """Controlled X."""
        return self._gate("cx", (control, target), ())

    def cy(self, control: int, target: int) -> Self:
        """Controlled Y."""
        return self._gate("cy", (control, target), ())

    def cz(self, control: int, target: int) -> Self:
        """Controlled Z."""
        return self._gate("cz", (control, target), ())

    def ch(self, control: int, target: int) -> Self:
        """Controlled Hadamard."""
        return self._gate("ch", (control, target), ())

    def crx(self, theta: Angle, control: int, target: int) -> Self:
        """Controlled `rx`."""
        return self._gate("crx", (control, target), (theta,))

    def cry(self, theta: Angle, control: int, target: int) -> Self:
        """Controlled `ry`."""
        return self._gate("cry", (control, target), (theta,))

    def crz(self, theta: Angle, control: int, target: int) -> Self:
        """Controlled `rz`."""
        return self._gate("crz", (control, target), (theta,))

    def cp(self, theta: Angle, control: int, target: int) -> Self:
        """Controlled `p`."""
        return self._gate("cp", (control, target), (theta,))

    def swap(self, first: int, second: int) -> Self:
        """Exchanges two qubits."""
        return self._gate("swap", (first, second), ())

    def iswap(self, first: int, second: int) -> Self:
        """Exchanges two qubits, with a factor of i where they differ."""
        return self._gate("iswap", (first, second), ())

    def rxx(self, theta: Angle, first: int, second: int) -> Self:
        """exp(-i theta XX / 2)."""
        return self._gate("rxx", (first, second), (theta,))

    def ryy(self, theta: Angle, first: int, second: int) -> Self:
        """exp(-i theta YY / 2)."""
        return self._gate("ryy", (first, second), (theta,))

    def rzz(self, theta: Angle, first: int, second: int) -> Self:
        """exp(-i theta ZZ / 2)."""
        return self._gate("rzz", (first, second), (theta,))

    def ccx(self, control1: int, control2: int, target: int) -> Self:
        """Toffoli."""
        return self._gate("ccx", (control1, control2, target), ())

    def cswap(self, control: int, first: int, second: int) -> Self:
        """Fredkin."""
        return self._gate("cswap", (control, first, second), ())

    def _add_array(
        self,
        call: str,
        array: NDArray[np.complex128],
        qubits: list[int],
        controls: Qubits,
        states: Sequence[int] | None,
    ) -> Self:
        extra = listed(controls)
        check_qubits(call, extra + qubits, self._num_qubits)
        return self._add(call, [(call, array, qubits, (), _modifiers(call, extra, states))])

    def _add_rotation(self, call: str, letters: str | None, qubits: tuple[int, ...], angle: Angle) -> Self:
        is_plain = isinstance(angle, float) and -MAX_MAGNITUDE <= angle <= MAX_MAGNITUDE
        return self._add(
            call, [(call, letters, qubits, (angle,) if is_plain else self._checked_angles(call, [angle]), None)]
        )

    def _qubits_or_all(self, call: str, qubits: Qubits | None) -> list[int]:
        return check_qubits(call, listed(range(self._num_qubits) if qubits is None else qubits), self._num_qubits)

    def _checked_angles(self, call: str, angles: Sequence[Angle]) -> tuple[Angle, ...]:
        return tuple([x if isinstance(x, Expression) else _bounded(call, "angle", x) for x in angles])

    def _explain(self, call: str, error: Exception, qubits: Sequence[int], modifiers: Modifiers) -> NoReturn:
        """The library checks a gate first, so that Python's slower checks cost nothing unless one of them will fail."""
        operands = [*(modifiers[0] if modifiers else ()), *qubits]
        try:
            check_qubits(call, list(map(operator.index, operands)), self._num_qubits)
        except _core.Error as clearer:
            raise clearer from None
        except TypeError:
            raise TypeError(f"{call}: the qubits are {operands}. Make each an integer.") from None
        raise renamed(call, error) if isinstance(error, _core.Error) else error from None

    @abstractmethod
    def _gate(
        self, name: str, qubits: tuple[int, ...], angles: tuple[Angle, ...], modifiers: Modifiers = None, call: str = ""
    ) -> Self:
        """Adds a gate of the table. `call` is the user's, if that is not the gate's name."""

    @abstractmethod
    def _add(self, call: str, instructions: Sequence[Instruction]) -> Self:
        """Adds all of a call's instructions or none, even if it is interrupted."""
