"""A circuit without its angles, as the front ends for PennyLane and Cirq write it.

Those packages hand over a new circuit on every call, which mostly differs from the last only in its angles. Outlines
can be compared, so equal ones run as one batch, and share one compiled circuit and its plans.
"""

from __future__ import annotations

import bisect
import functools
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _stabilizer
from ._arguments import Device, Precision, renamed
from ._assembler import Assembler
from ._batches import run_sets
from ._channels import Channel
from ._instructions import END, Instruction, inverted
from ._options import make_options
from ._register import Register

Angle: TypeAlias = float | tuple[int, float]
"""A constant, or the number of a variable and a factor for it."""

MAX_CONDITION_BITS = 16
"""Of a condition that is given by its truth table."""

# The cache keeps its circuits alive, so it takes none with more than this in arrays, or with more steps.
_MAX_CACHED_BYTES = 2**22
_MAX_CACHED_STEPS = 2**17


def times(angle: Angle, factor: float) -> Angle:
    return (angle[0], angle[1] * factor) if isinstance(angle, tuple) else angle * factor


class _Constants(tuple[tuple[int, ...], str, bytes]):
    """An array that can be hashed."""

    def __new__(cls, array: NDArray[Any]) -> _Constants:
        return super().__new__(cls, (array.shape, array.dtype.str, array.tobytes()))

    def array(self) -> NDArray[Any]:
        return np.frombuffer(self[2], self[1]).reshape(self[0])


class _OutlineAssembler(Assembler):
    def __init__(self, num_qubits: int, num_bits: int, num_variables: int) -> None:
        super().__init__(num_qubits)
        self.num_bits = num_bits
        self._first = self.builder.add_parameter_array("angles", num_variables).number if num_variables else 0
        self._channels: dict[_Constants, Channel] = {}

    def add(self, instruction: Instruction) -> None:
        kind, data, *rest = instruction
        if kind == "kraus":
            if data not in self._channels:
                self._channels[data] = Channel("kraus", data.array())
            instruction = kind, self._channels[data], *rest  # type: ignore[assignment]
        elif isinstance(data, _Constants):
            instruction = kind, data.array(), *rest  # type: ignore[assignment]
        super().add(instruction)

    def lowered(self, angles: Sequence[Any]) -> list[float | _core.Expr]:
        return [self._scaled(*angle) if isinstance(angle, tuple) else angle for angle in angles]

    def _scaled(self, number: int, factor: float) -> _core.Expr:
        variable = _core.Expr(self._first + number)
        return variable if factor == 1 else self.builder.operate("*", self.builder.of_real(factor), variable)

    def _add_confusion(self, probabilities: Any, bits: Sequence[int]) -> None:
        self.builder.readout_error(bits, probabilities.real.copy())

    def _add_reading(self, data: tuple[int, int, Sequence[_core.SparsePauliSum]], qubits: Sequence[int]) -> None:
        self.builder.snapshot(data[0], data[1], qubits, None, data[2])

    def _add_if_spelling(self, data: tuple[int, bool], bits: Sequence[int]) -> None:
        builder, (number, is_equal) = self.builder, data
        operands = builder.of_bits(bits), builder.of_uint(number, len(bits))
        self._begin_if(builder.operate("==" if is_equal else "!=", *operands))

    def _add_if_table(self, table: bytes, bits: Sequence[int]) -> None:
        builder = self.builder

        @functools.cache
        def formula(part: bytes) -> _core.Expr:
            """Splits on the first bit that the part depends on. Equal parts share a formula, so most stay short."""
            if part.count(part[0]) == len(part):
                return builder.of_bool(bool(part[0]))
            low, high = part[: len(part) // 2], part[len(part) // 2 :]
            if low == high:
                return formula(low)
            bit, change = builder.of_bit(bits[1 - len(part).bit_length()]), bytes(map(int.__xor__, low, high))
            term = builder.operate("&", bit, formula(change)) if 0 in change else bit
            return builder.operate("^", formula(low), term) if 1 in low else term

        self._begin_if(formula(table))


class _StepError(Exception):
    """Its arguments are the number of a step and the builder's refusal of it."""


def _compile(sizes: tuple[int, int, int], steps: Sequence[Instruction]) -> tuple[_core.Circuit, list[int]]:
    """The circuit, and the number of each step's first instruction in it."""
    assembler = _OutlineAssembler(*sizes)
    starts = []
    try:
        for step in steps:
            starts.append(assembler.builder.num_instructions())
            assembler.add(step)
    except _core.Error as error:
        raise _StepError(len(starts) - 1, error) from None
    return assembler.finish(), starts


_compile_once = functools.lru_cache(maxsize=32)(_compile)


class Outline:
    """Steps are as a Circuit's instructions, but can be hashed.

    Here the first of a list of qubits or bits is the *highest* bit of an index, as in PennyLane and Cirq.
    """

    def __init__(self, num_qubits: int) -> None:
        self.num_qubits = max(num_qubits, 1)
        self.num_bits = 0
        self.num_variables = 0
        self.is_mixed = False
        """Whether there is a channel or a density matrix."""
        self.steps: list[Any] = []
        self._num_bytes = 0
        self._subjects: list[tuple[int, object]] = []

    def copy(self, start: int = 0, end: int | None = None) -> Outline:
        """One with those of the steps, which can be extended apart from this one."""
        twin = Outline(self.num_qubits)
        subjects = [(first - start, subject) for first, subject in self._subjects] if start else self._subjects.copy()
        vars(twin).update(vars(self), steps=self.steps[start:end], _subjects=subjects)
        return twin

    def key(self) -> Hashable:
        """Equal for outlines that differ only in the values of their variables."""
        return self._sizes(), tuple(self.steps)

    def blame(self, subject: object) -> None:
        """Errors in the steps from here on name this operation of the front end's."""
        self._subjects.append((len(self.steps), subject))

    def add_variables(self, count: int) -> int:
        """Returns the number of the first."""
        self.num_variables += count
        return self.num_variables - count

    def gate(self, name: str, qubits: tuple[int, ...], *angles: Angle) -> None:
        self.steps.append(("gate", name, qubits, angles, None))

    def rotation(self, letters: str, qubits: tuple[int, ...], angle: Angle) -> None:
        """exp(-i angle P / 2), where P has a letter of IXYZ for each qubit."""
        if "I" in letters:
            qubits = tuple(qubit for qubit, letter in zip(qubits, letters, strict=True) if letter != "I")
            letters = letters.replace("I", "")
        if letters:
            self.steps.append(("pauli_rotation", letters, qubits, (angle,), None))
        else:
            self.gate("gphase", (), times(angle, -0.5))

    def excitation(self, qubits: tuple[int, ...], angle: Angle) -> None:
        self.steps.append(
            ("single_excitation" if len(qubits) == 2 else "double_excitation", None, qubits, (angle,), None)
        )

    def unitary(self, matrix: ArrayLike, qubits: tuple[int, ...]) -> None:
        """Takes a diagonal as its elements."""
        array = np.asarray(matrix)
        if qubits:
            self._add_array("diagonal" if array.ndim == 1 else "unitary", array, qubits)
        else:
            self.gate("gphase", (), float(np.angle(array.item())))

    def channel(self, operators: ArrayLike, qubits: tuple[int, ...]) -> None:
        self._add_array("kraus", operators, qubits)
        self.is_mixed = True

    def prepare(self, state: ArrayLike, qubits: tuple[int, ...]) -> None:
        """Resets the qubits, and puts them in a vector or a density matrix."""
        self._add_array("initialize", state, qubits)
        self.is_mixed |= np.ndim(state) == 2

    def reset(self, qubits: tuple[int, ...]) -> None:
        self.steps.append(("reset", None, qubits, (), None))

    def measure(self, qubits: tuple[int, ...]) -> range:
        """Returns the new bits that get the outcomes."""
        bits = range(self.num_bits, self.num_bits + len(qubits))
        self.num_bits = bits.stop
        self.steps.append(("measure", bits, qubits, (), None))
        return bits

    def confuse(self, probabilities: ArrayLike, bits: tuple[int, ...]) -> None:
        """Replaces the number t that the bits spell by r, with probability `probabilities[t][r]`."""
        self._add_array("confusion", probabilities, bits)

    def read(self, kind: int, mode: int, observables: Sequence[_core.SparsePauliSum] = ()) -> None:
        """A snapshot of all the qubits."""
        self.steps.append(("reading", (kind, mode, tuple(observables)), range(self.num_qubits), (), None))

    def begin_if_spelling(self, bits: tuple[int, ...], number: int, is_equal: bool) -> None:
        """The steps up to `end_if` act if the bits spell the number, or else if they do not."""
        self.steps.append(("if_spelling", (number, is_equal), bits[::-1], (), None))

    def begin_if(self, bits: tuple[int, ...], table: Sequence[object]) -> None:
        """The steps up to `end_if` act if the table's entry for the number that the bits spell is true."""
        self.steps.append(("if_table", bytes(map(bool, table)), bits, (), None))

    def end_if(self) -> None:
        self.steps.append(END)

    def control(self, start: int, controls: tuple[int, ...], states: tuple[int, ...]) -> None:
        """Puts the gates from step `start` on under controls."""
        for k in range(start, len(self.steps)):
            *gate, modifiers = self.steps[k]
            others, values, power = modifiers or ((), (), 1.0)
            self.steps[k] = (*gate, (others + controls, values + states, power))

    def invert(self, start: int) -> None:
        """Replaces the gates from step `start` on by their inverse."""
        self.steps[start:] = map(inverted, reversed(self.steps[start:]))

    def run(
        self,
        values: NDArray[np.float64],
        wanted: Collection[str],
        settings: dict[str, Any],
        **request: Any,
    ) -> dict[str, Any]:
        """What `run_sets` gives for a row of `values` for each set. `settings` are those of `make_options`."""
        options = make_options(**settings)
        options.set_record("counts" in wanted)
        runner = _stabilizer.batch_runner(settings.get("method", "auto"), None)
        with self._compiled() as circuit:
            return run_sets(circuit, options, values, wanted, runner=runner, **request)

    def bits_of(self, outcomes: dict[str, Any]) -> NDArray[np.uint8]:
        """A row for each shot of one of a run's "outcomes", with a column for each bit."""
        digits = np.frombuffer("".join(outcomes["counts"]).encode(), np.uint8) - ord("0")
        return np.asarray(digits.reshape(-1, self.num_bits)[:, ::-1][outcomes["record"]])

    def simulate(
        self,
        values: NDArray[np.float64],
        *,
        density: bool,
        device: Device,
        precision: Precision,
        seed: int | None = None,
    ) -> Register:
        """The state that one set of values leads to."""
        options = make_options(seed=seed)
        options.set_values(values)
        register = Register(self.num_qubits, density=density, device=device, precision=precision)
        with self._compiled() as circuit:
            register._native.prepare(circuit, options)
        return register

    def apply(self, values: NDArray[np.float64], register: Register) -> None:
        options = make_options()
        options.set_values(values)
        with self._compiled() as circuit:
            register._native.apply(circuit, options)

    def _sizes(self) -> tuple[int, int, int]:
        return self.num_qubits, self.num_bits, self.num_variables

    def _add_array(self, kind: str, given: ArrayLike, operands: tuple[int, ...]) -> None:
        array = np.asarray(given, np.complex128)
        self._num_bytes += array.nbytes
        self.steps.append((kind, _Constants(array), operands[::-1], (), None))

    @contextmanager
    def _compiled(self) -> Iterator[_core.Circuit]:
        is_small = self._num_bytes <= _MAX_CACHED_BYTES and len(self.steps) <= _MAX_CACHED_STEPS
        try:
            circuit, starts = (_compile_once if is_small else _compile)(self._sizes(), tuple(self.steps))
        except _StepError as failure:
            raise self._blamed(*failure.args) from None
        try:
            yield circuit
        except _core.Error as error:
            if getattr(error, "instruction", -1) < 0:
                raise
            raise self._blamed(bisect.bisect_right(starts, error.instruction) - 1, error) from None

    def _blamed(self, step: int, error: _core.Error) -> _core.Error:
        subjects = [subject for first, subject in self._subjects if first <= step]
        return renamed(str(subjects[-1]), error) if subjects else error
