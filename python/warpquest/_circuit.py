"""Circuits: built from gate calls or read from OpenQASM, and run for counts, states, energies and gradients."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import Device, Method, PathLike, Precision, Qubits, c_path, integer, listed, whole
from ._expressions import FUNCTION_NAMES, Expression
from ._gates import Gates
from ._noise import NoiseLike, set_noise
from ._paulis import PauliSumLike, native_sum
from ._program import Program, Values
from ._qasm import MatrixGate
from ._register import Register
from ._runtime import require_started

# Of one bit register or array. It leaves room for several within the library's limit on all variables together.
_MAX_ELEMENTS = 2**20
# An angle with no more brackets than this is well within the parser's limit on nesting.
_FEW_BRACKETS = 16
# The options that are whole numbers, as a TypeError names them.
_ROLES = {"shots": "number of shots", "seed": "seed"}


@dataclass(frozen=True)
class Result:
    """What `Circuit.run` found, and how."""

    counts: dict[str, int]
    """Each outcome that occurred. Bit 0 is rightmost, and a space separates the registers of an OpenQASM file."""
    shots: int
    seed: int
    """Repeats the run."""
    expectation: float | None
    """Of the observable, if there was one, before the terminal measurements."""
    expectation_error: float | None
    """The standard error over shots. It is 0 if they all ended in one state."""
    device: str
    is_density_matrix: bool
    num_simulated_qubits: int
    num_gates: int
    num_histories: int
    """The distinct paths that shots took through noise and mid-circuit measurements."""
    seconds: float
    noise_rule_uses: tuple[float, ...] = ()
    """For each rule of the noise model, in order, the mean number of times that it acted in a shot."""


def _options(*, observable: PauliSumLike | None = None, noise: NoiseLike | None = None, **named: Any) -> _core.Options:
    """The `named` options go to the library as text, and it checks them. A seed of None is left to the library."""
    require_started()
    options = _core.Options()
    for name, value in named.items():
        if name != "seed" or value is not None:
            options.set(name, str(integer(_ROLES[name], value) if name in _ROLES else value))
    if noise is not None:
        set_noise(options, noise)
    if observable is not None:
        options.set_observable(native_sum(observable))
    return options


def _parse_error(text: str) -> str | None:
    try:
        _core.Circuit(f"OPENQASM 3.0; qubit qr; bit cr; {text}".encode(), b"")
    except _core.Error as error:
        return str(error).splitlines()[0].partition("error: ")[2]
    return None


class Circuit(Gates):
    """A circuit that can be run many times, from any threads, on one parse.

    Where a method takes `values`, they are the parameters' values: a dict by name, or an array in the order of
    `variables`. `device` is "auto", "cpu" or "gpu", and `precision` is "double" or "single". `noise` is a NoiseModel,
    the path of a JSON noise model, or that file's contents as a dict.
    """

    def __init__(self, num_qubits: int, num_bits: int = 0) -> None:
        """An empty circuit. Measurements add classical bits as they need them."""
        self._num_qubits = whole("number of qubits", num_qubits, 1, _core.MAX_QUBITS)
        self._num_bits = whole("number of bits", num_bits, 0, _MAX_ELEMENTS)
        self._definitions: dict[str, str] = {}
        self._declarations: dict[str, str] = {}
        self._statements: list[str] = []
        self._parsed: Program | None = None
        self._is_loaded = False

    @classmethod
    def from_qasm(cls, text: str) -> Circuit:
        """Reads OpenQASM 2 or 3. Its `input` declarations are the parameters."""
        return cls._loaded(Program(text.encode()))

    @classmethod
    def from_file(cls, path: PathLike) -> Circuit:
        """Reads an OpenQASM 2 or 3 file, and any that it includes."""
        return cls._loaded(Program(Path(path).read_bytes(), c_path(path)))

    def to_qasm(self) -> str:
        """The text that was read, or else the gate calls as OpenQASM 3."""
        if self._parsed is not None:
            return self._parsed.source.decode(errors="replace")
        registers = [f"qubit[{self._num_qubits}] qr;"] + [f"bit[{self._num_bits}] cr;"] * (self._num_bits > 0)
        parts = [self._definitions.values(), self._declarations.values(), registers, self._closed_statements()]
        return "OPENQASM 3.0;\n" + "".join(f"{line}\n" for part in parts for line in part)

    def copy(self) -> Circuit:
        """A circuit that can be extended apart from this one."""
        twin = type(self).__new__(type(self))
        vars(twin).update(vars(self))
        twin._definitions, twin._declarations = dict(self._definitions), dict(self._declarations)
        twin._statements = self._closed_statements()
        return twin

    __copy__ = copy

    def __deepcopy__(self, memo: dict[int, Any]) -> Circuit:
        twin = memo[id(self)] = self.copy()
        vars(twin).update(deepcopy(vars(twin), memo))
        return twin

    def __repr__(self) -> str:
        return f"<Circuit: {self._num_qubits} qubits, {len(self.variables)} variables>"

    @property
    def parameters(self) -> tuple[str, ...]:
        """The parameters' names, in order of declaration."""
        return tuple(self._program.inputs)

    @property
    def variables(self) -> tuple[str, ...]:
        """The real numbers among the parameters, such as "theta" or "w[2][0]", in the order of a gradient."""
        return tuple(self._program.variables)

    def parameter(self, name: str) -> Expression:
        """Declares a real parameter, for use as an angle."""
        self._declare(name, "float")
        return Expression(name, frozenset([name]))

    def parameter_array(self, name: str, *shape: int) -> NDArray[Any]:
        """Declares an array of real parameters, and returns their Expressions."""
        sizes = [whole("size of an array", size, 1, _MAX_ELEMENTS) for size in shape or [0]]
        self._declare(name, f"array[float, {', '.join(map(str, sizes))}]")
        elements = np.empty(sizes, object)
        for index in np.ndindex(*sizes):
            elements[index] = Expression(name + "".join(f"[{k}]" for k in index), frozenset([name]))
        return elements

    def measure(self, qubits: Qubits, bits: Qubits | None = None) -> Circuit:
        """Measures each qubit into its bit, by default the bit of the same number."""
        sources = self._qubits_or_all("measure", qubits)
        targets = sources if bits is None else [whole("bit", bit, 0, _MAX_ELEMENTS - 1) for bit in listed(bits)]
        if len(sources) != len(targets):
            raise _core.Error(f"measure: there are {len(sources)} qubits, but {len(targets)} bits.")
        self._will_change()
        self._num_bits = max(self._num_bits, max(targets, default=-1) + 1)
        self._write([f"cr[{bit}] = measure qr[{qubit}];" for qubit, bit in zip(sources, targets, strict=True)])
        return self

    def measure_all(self) -> Circuit:
        """Measures qubit k into bit k. A circuit with no measurement is run as if it ended so."""
        return self.measure(range(self._num_qubits))

    def reset(self, qubits: Qubits) -> Circuit:
        """Returns qubits to 0."""
        self._write([f"reset qr[{qubit}];" for qubit in self._qubits_or_all("reset", qubits)])
        return self

    @contextmanager
    def if_bit(self, bit: int, value: int = 1) -> Iterator[None]:
        """What is added in the `with` block acts only in shots where the bit has that value."""
        if not 0 <= bit < self._num_bits:
            raise _core.Error(f"if_bit: there is no bit {bit}. Measure into it first.")
        self._write([f"if (cr[{whole('bit', bit, 0, _MAX_ELEMENTS)}] == {whole('value of a bit', value, 0, 1)}) {{"])
        try:
            yield
        finally:
            self._write(["}"])

    def run(
        self,
        values: Values = None,
        *,
        shots: int = 1024,
        seed: int | None = None,
        noise: NoiseLike | None = None,
        method: Method = "auto",
        observable: PauliSumLike | None = None,
        device: Device = "auto",
        precision: Precision = "double",
    ) -> Result:
        """Runs from the zero state, and counts the outcomes. A seed gives the same counts on every device.

        `method` says how noise is simulated: on a "density" matrix, by "trajectories", or "auto" for the faster.
        """
        options = _options(
            device=device,
            precision=precision,
            observable=observable,
            noise=noise,
            method=method,
            shots=shots,
            seed=seed,
        )
        with self._program.bound(values) as parsed:
            fields = parsed.run(options)
        if observable is None:
            fields.update(expectation=None, expectation_error=None)
        return Result(**fields)

    def simulate(
        self,
        values: Values = None,
        *,
        noise: NoiseLike | None = None,
        density: bool | None = None,
        seed: int | None = None,
        device: Device = "auto",
        precision: Precision = "double",
    ) -> Register:
        """The state before the terminal measurements. Other measurements and resets are drawn, as in one shot.

        It is a density matrix if there is noise. With `density=False` it is then one trajectory.
        """
        options = _options(noise=noise, seed=seed)
        is_density = noise is not None if density is None else density
        with self._program.bound(values) as parsed:
            register = Register(self._num_qubits, density=is_density, device=device, precision=precision)
            register._native.prepare(parsed, options)
        return register

    def statevector(
        self, values: Values = None, *, seed: int | None = None, device: Device = "auto"
    ) -> NDArray[np.complex128]:
        """The amplitudes before the terminal measurements."""
        return self.simulate(values, seed=seed, device=device).numpy()

    def expectation(
        self,
        observable: PauliSumLike,
        values: Values = None,
        *,
        noise: NoiseLike | None = None,
        method: Method = "auto",
        shots: int = 1024,
        seed: int | None = None,
        device: Device = "auto",
        precision: Precision = "double",
    ) -> Any:
        """The expectation before the terminal measurements: a float, or an array if `values` has a row for each set.

        It is exact unless trajectories or mid-circuit measurements divide the shots, and is then their mean.
        """
        options = _options(
            device=device,
            precision=precision,
            observable=observable,
            noise=noise,
            method=method,
            shots=shots,
            seed=seed,
        )
        with self._program.with_sets(values) as (parsed, sets):
            energies = np.empty(sets.shape[:-1])
            if energies.size:
                parsed.energies(options, sets.reshape(energies.size, sets.shape[-1]), energies)
        return energies if energies.ndim else energies.item()

    def expectation_and_gradient(
        self,
        observable: PauliSumLike,
        values: Values = None,
        *,
        device: Device = "auto",
        precision: Precision = "double",
    ) -> tuple[Any, NDArray[np.float64]]:
        """The expectation and its derivative by each of `variables`, as SciPy's `minimize(..., jac=True)` wants them.

        The adjoint method takes the time of a few expectations, however many variables there are.
        """
        options = _options(device=device, precision=precision, observable=observable)
        with self._program.with_sets(values) as (parsed, sets):
            energies, gradients = np.empty(sets.shape[:-1]), np.empty(sets.shape)
            if energies.size:
                parsed.gradients(options, sets.reshape(energies.size, sets.shape[-1]), energies, gradients)
        return energies if energies.ndim else energies.item(), gradients

    def gradient(
        self,
        observable: PauliSumLike,
        values: Values = None,
        *,
        device: Device = "auto",
        precision: Precision = "double",
    ) -> NDArray[np.float64]:
        """The gradient alone, from `expectation_and_gradient`."""
        return self.expectation_and_gradient(observable, values, device=device, precision=precision)[1]

    @classmethod
    def _loaded(cls, program: Program) -> Circuit:
        circuit = cls(max(program.num_qubits, 1))
        circuit._parsed, circuit._is_loaded = program, True
        return circuit

    @property
    def _program(self) -> Program:
        if self._parsed is None:
            self._parsed = Program(self.to_qasm().encode())
        return self._parsed

    def _will_change(self) -> None:
        if self._is_loaded:
            raise _core.Error("A circuit from OpenQASM cannot be extended. Apply it to a Register, and go on there.")
        self._parsed = None

    def _declare(self, name: str, kind: str) -> None:
        if name in self._declarations:
            raise _core.Error(f"The parameter {name!r} is already declared.")
        if not name.isidentifier() or name in FUNCTION_NAMES or _parse_error(f"input float {name};") is not None:
            raise _core.Error(f"{name!r} cannot name a parameter. Use an identifier that OpenQASM does not reserve.")
        if (error := _parse_error(f"input {kind} {name};")) is not None:
            raise _core.Error(f"The parameter {name!r} cannot be declared: {error}.")
        self._will_change()
        self._declarations[name] = f"input {kind} {name};"

    def _check_parameters(self, angle: Expression) -> None:
        if not angle._parameters <= self._declarations.keys():
            raise _core.Error(f"The angle {angle} has a parameter that this circuit did not declare.")
        if str(angle).count("(") > _FEW_BRACKETS:
            declarations = " ".join(self._declarations[name] for name in angle._parameters)
            if (error := _parse_error(f"{declarations} if (cr) {{ gphase({angle}); }}")) is not None:
                raise _core.Error(f"The formula of this angle cannot be used: {error}.")

    def _write(self, statements: Sequence[str], matrix: MatrixGate | None = None) -> None:
        self._will_change()
        if matrix is not None:
            self._definitions[matrix.name] = matrix.definition
        self._statements.extend(statements)

    def _closed_statements(self) -> list[str]:
        """A copy or a run may be made inside `if_bit`, whose blocks then end there."""
        num_open = sum(statement.endswith("{") - (statement == "}") for statement in self._statements)
        return self._statements + ["}"] * num_open
