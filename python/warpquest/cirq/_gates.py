"""Cirq's gates that have counterparts among the library's. Their global phases are kept."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import cirq

from .._outline import Angle, Outline, times

_Qubits: TypeAlias = tuple[int, ...]
# Takes an outline, the gate, its qubits, and a function that makes an angle of a number or a formula.
_Writer: TypeAlias = Callable[[Outline, Any, _Qubits, Callable[[Any], Angle]], None]


def _add_phase(outline: Outline, angle: Angle, factor: float) -> None:
    if factor:
        outline.gate("gphase", (), times(angle, factor))


def _power(whole: str | None, write: Callable[[Outline, _Qubits, Angle], None], shift: float = 0) -> _Writer:
    """For a power t of the gate `whole`, which is what `write` makes of the angle pi t, times exp(i pi t shift)."""

    def add(outline: Outline, gate: Any, qubits: _Qubits, angle_of: Callable[[Any], Angle]) -> None:
        exponent = angle_of(gate.exponent)
        if whole and exponent == 1:
            outline.gate(whole, qubits)
            _add_phase(outline, math.pi, gate.global_shift)
        else:
            write(outline, qubits, times(exponent, math.pi))
            _add_phase(outline, exponent, math.pi * (shift + gate.global_shift))

    return add


def _named(name: str) -> Callable[[Outline, _Qubits, Angle], None]:
    return lambda outline, qubits, angle: outline.gate(name, qubits, angle)


def _controlled(name: str, shift: float) -> Callable[[Outline, _Qubits, Angle], None]:
    """A rotation of the last qubit and its phase, where all the others are 1."""

    def write(outline: Outline, qubits: _Qubits, angle: Angle) -> None:
        start = len(outline.steps)
        outline.gate(name, qubits[-1:], angle)
        _add_phase(outline, angle, shift)
        outline.control(start, qubits[:-1], (1,) * (len(qubits) - 1))

    return write


def _write_hadamard(outline: Outline, qubits: _Qubits, angle: Angle) -> None:
    outline.gate("ry", qubits, -math.pi / 4)
    outline.gate("p", qubits, angle)
    outline.gate("ry", qubits, math.pi / 4)


def _write_swap(outline: Outline, qubits: _Qubits, angle: Angle) -> None:
    outline.gate("xy", qubits, times(angle, -1))
    outline.gate("rzz", qubits, times(angle, 0.5))


def _add_fsim(outline: Outline, gate: Any, qubits: _Qubits, angle_of: Callable[[Any], Angle]) -> None:
    outline.gate("xy", qubits, times(angle_of(gate.theta), -2))
    outline.gate("cp", qubits, times(angle_of(gate.phi), -1))


def _add_phasor(outline: Outline, gate: Any, qubits: _Qubits, angle_of: Callable[[Any], Angle]) -> None:
    """The eigenvalues 1 and -1 of the string each have their own phase."""
    letters = "".join("IXYZ"[code] for code in gate.dense_pauli_string.pauli_mask)
    for exponent, sign in ((gate.exponent_neg, 1), (gate.exponent_pos, -1)):
        if (angle := times(angle_of(exponent), math.pi)) != 0:
            outline.rotation(letters, qubits, times(angle, sign))
            _add_phase(outline, angle, 0.5)


_WRITERS: dict[type, _Writer] = {
    cirq.XPowGate: _power("x", _named("rx"), 0.5),
    cirq.YPowGate: _power("y", _named("ry"), 0.5),
    cirq.ZPowGate: _power("z", _named("p")),
    cirq.Rz: _power(None, _named("rz"), 0.5),
    cirq.HPowGate: _power("h", _write_hadamard),
    cirq.CZPowGate: _power("cz", _named("cp")),
    cirq.CXPowGate: _power("cx", _controlled("rx", 0.5)),
    cirq.CCXPowGate: _power("ccx", _controlled("rx", 0.5)),
    cirq.CCZPowGate: _power("ccz", _controlled("p", 0)),
    cirq.XXPowGate: _power(None, _named("rxx"), 0.5),
    cirq.YYPowGate: _power(None, _named("ryy"), 0.5),
    cirq.ZZPowGate: _power(None, _named("rzz"), 0.5),
    cirq.SwapPowGate: _power("swap", _write_swap, 0.25),
    cirq.ISwapPowGate: _power("iswap", _named("xy")),
    cirq.CSwapGate: lambda outline, _gate, qubits, _: outline.gate("cswap", qubits),
    cirq.FSimGate: _add_fsim,
    cirq.PauliStringPhasorGate: _add_phasor,
    cirq.IdentityGate: lambda *_: None,
    cirq.WaitGate: lambda *_: None,
}


def writer_for(gate: object) -> _Writer | None:
    kind: type = type(gate)
    return _writer_of_kind(kind)


@functools.cache
def _writer_of_kind(kind: type) -> _Writer | None:
    """A subclass of the program's own may have another matrix, so only Cirq's are known by their bases."""
    is_cirqs = kind.__module__.partition(".")[0] in ("cirq", "cirq_google")
    return next((_WRITERS[base] for base in kind.__mro__ if base in _WRITERS), None) if is_cirqs else None
