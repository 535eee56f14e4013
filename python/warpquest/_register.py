"""State vectors and density matrices that live on a CPU, on a GPU or across ranks."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core, _runtime
from ._arguments import (
    GPU_FLAGS,
    PRECISION_BITS,
    Device,
    PathLike,
    Precision,
    Qubits,
    c_path,
    choice,
    finite,
    renamed,
    whole,
)
from ._assembler import Assembler
from ._core import MAX_INT, MAX_SEED, MAX_SHOTS
from ._expressions import Angle, Expression
from ._gates import Gates
from ._gpu_arrays import DLPACK_CPU
from ._instructions import GATE_NUMBERS, Instruction, Modifiers
from ._paulis import PauliSumLike, packed_sum
from ._program import Values

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._circuit import Circuit


class Register(Gates):
    """A quantum state that calls change in place. Gates are queued and fused, and applied when a result is needed.

    Threads may use different registers at once. The memory is freed with the last reference to the register or to a
    view of it.
    """

    def __init__(
        self,
        num_qubits: int,
        *,
        density: bool = False,
        device: Device = "auto",
        precision: Precision = "double",
        distributed: bool | None = None,
    ) -> None:
        """The zero state, as a vector or as a `density` matrix.

        The device, and under MPI whether the ranks share the state, are by default chosen by its size.
        """
        size = whole("number of qubits", num_qubits, 1, MAX_INT)
        gpu = choice("device", device, GPU_FLAGS)
        is_single = choice("precision", precision, PRECISION_BITS) == PRECISION_BITS["single"]
        _runtime.require_started()
        self._adopt(
            _core.Register.create(size, bool(density), _distribution_flag(distributed), gpu, is_single), is_single
        )

    @classmethod
    def from_numpy(cls, state: ArrayLike, *, device: Device = "auto", precision: Precision = "double") -> Register:
        """A copy of a vector of 2^n amplitudes, or of a square density matrix. It is not normalised."""
        array = np.asarray(state)
        num_qubits = max(len(np.atleast_1d(array)).bit_length() - 1, 1)
        return cls(num_qubits, density=array.ndim == 2, device=device, precision=precision).set_state(array)

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        device: Device = "auto",
        precision: Precision | None = None,
        distributed: bool | None = None,
    ) -> Register:
        """Reads a checkpoint, by default in the file's precision. It is placed as a new register would be."""
        bits = -1 if precision is None else choice("precision", precision, PRECISION_BITS)
        gpu = choice("device", device, GPU_FLAGS)
        _runtime.require_started()
        native = _core.Register.load(c_path(path), bits, _distribution_flag(distributed), gpu)
        return cls._of(native, native.is_single())

    def save(self, path: PathLike) -> None:
        """Writes a checkpoint. An earlier file at that path stays intact until the new one is complete."""
        self._native.save(c_path(path))

    def copy(self) -> Register:
        """A new register with the same state, device and precision."""
        return self._of(self._native.copy(), self._is_single)

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Register:
        return self.copy()

    def __reduce__(self) -> tuple[Callable[[ArrayLike], Register], tuple[ArrayLike]]:
        return functools.partial(Register.from_numpy, precision=self.precision), (self.numpy(),)

    def __repr__(self) -> str:
        kind = "density matrix" if self.is_density_matrix else "state vector"
        return f"<Register: {kind} of {self._num_qubits} qubits, {self.precision} precision, on the {self.device}>"

    @property
    def is_density_matrix(self) -> bool:
        """If not, it is a state vector."""
        return self._is_density

    @property
    def is_distributed(self) -> bool:
        """Whether the ranks share the state."""
        return self._is_distributed

    @property
    def device(self) -> Device:
        """Where the amplitudes are."""
        return "gpu" if self._is_on_gpu else "cpu"

    @property
    def precision(self) -> Precision:
        """Of the stored amplitudes."""
        return "single" if self._is_single else "double"

    def reset(self, qubits: Qubits | None = None, *, index: int = 0) -> Register:
        """Sets some qubits, by default all, to the basis state `index`, whose bit k belongs to `qubits[k]`.

        A state vector's qubits are measured first, which collapses those that are entangled with them.
        """
        order = self._qubits_or_all("reset", qubits)
        wanted = whole("basis state", index, 0, 2 ** len(order) - 1)
        if qubits is None:
            self._native.reset(wanted)
            return self
        if self._is_density:
            for qubit in order:
                self._native.damp(qubit, 1)
        flips = wanted ^ (self._native.measure(order) if order and not self._is_density else 0)
        self._add("reset", [("gate", "x", (qubit,), (), None) for k, qubit in enumerate(order) if flips >> k & 1])
        return self

    def randomize(self) -> Register:
        """Sets a Haar-random pure state."""
        self._native.randomize()
        return self

    def set_state(self, state: ArrayLike | Register) -> Register:
        """Copies an array or another register. A density matrix also takes a state vector."""
        if isinstance(state, Register):
            self._native.assign(state._native)
            return self
        array = np.asarray(state, np.complex128)
        vector = (2**self._num_qubits,)
        if array.shape not in (vector, self._shape):
            raise _core.Error(f"The array has the shape {array.shape}, but this register needs {self._shape}.")
        self._native.write(np.ascontiguousarray(array.T))
        return self

    def apply(self, circuit: Circuit, values: Values = None) -> Register:
        """Applies a circuit to the lowest qubits, bar its terminal measurements, so that `sample` can follow."""
        if not hasattr(type(circuit), "_program"):
            raise TypeError(f"apply takes a warpquest.Circuit, but was given a {type(circuit).__name__}.")
        options = _core.Options()
        with circuit._program.bound(values, options) as native:
            self._native.apply(native, options)
        return self

    def evolve(
        self,
        hamiltonian: PauliSumLike,
        time: float,
        *,
        jumps: Iterable[tuple[float, PauliSumLike]] = (),
        steps: int = 1,
        order: int = 2,
    ) -> Register:
        """Approximates exp(-i time H) by `steps` of the Trotter-Suzuki formula of an `order` that is 1 or even.

        With `jumps`, which are pairs of a rate and an operator, a density matrix follows the Lindblad equation.
        """
        energy, formula = packed_sum(hamiltonian), _formula(time, order, steps)
        if pairs := list(jumps):
            operators, rates = [packed_sum(jump) for _, jump in pairs], [finite("rate", rate) for rate, _ in pairs]
            self._density("Evolution with jumps").evolve_with_jumps(energy, operators, rates, *formula)
        else:
            self._native.evolve(energy, *formula)
        return self

    def evolve_imaginary(
        self, hamiltonian: PauliSumLike, time: float, *, steps: int = 1, order: int = 2, normalize: bool = True
    ) -> Register:
        """Approximates exp(-time H) as `evolve` does, which leads towards the ground state.

        The state is normalised after each step, unless `normalize` is False.
        """
        self._native.evolve_imaginary(packed_sum(hamiltonian), *_formula(time, order, steps), bool(normalize))
        return self

    def measure(self, qubits: Qubits | None = None) -> int:
        """Measures and collapses qubits, by default all. Bit k of the outcome belongs to `qubits[k]`."""
        return self._native.measure(self._qubits_or_all("measure", qubits))

    def postselect(self, qubits: Qubits, outcome: int) -> float:
        """Collapses qubits to an outcome, as `measure` gives it, and returns the probability that it had."""
        order = self._qubits_or_all("postselect", qubits)
        number = whole("outcome", outcome, 0, 2 ** len(order) - 1)
        return self._native.postselect(order, [number >> k & 1 for k in range(len(order))])

    def depolarize(self, probability: float, qubit: int, other: int | None = None) -> Register:
        """With that probability, one of the Pauli strings other than the identity, on one qubit or on two."""
        if other is None:
            self._density("depolarize").depolarize(qubit, probability)
        else:
            self._density("depolarize").depolarize_pair(qubit, other, probability)
        return self

    def dephase(self, probability: float, qubit: int, other: int | None = None) -> Register:
        """With that probability, Z; or on two qubits, one of ZI, IZ and ZZ."""
        if other is None:
            self._density("dephase").dephase(qubit, probability)
        else:
            self._density("dephase").dephase_pair(qubit, other, probability)
        return self

    def damp(self, probability: float, qubit: int) -> Register:
        """1 decays to 0 with that probability."""
        self._density("damp").damp(qubit, probability)
        return self

    def kraus(self, operators: ArrayLike, qubits: Qubits) -> Register:
        """The channel with these Kraus operators, whose indices have `qubits[k]` as bit k."""
        targets = self._qubits_or_all("kraus", qubits)
        array = np.ascontiguousarray(operators, np.complex128)
        if array.shape[1:] != (2 ** len(targets),) * 2:
            raise _core.Error(
                f"kraus: the list of operators has the shape {array.shape}, but the qubits are {targets}."
            )
        self._density("kraus").kraus(array, targets)
        return self

    def numpy(self) -> NDArray[np.complex128]:
        """A copy of the state on the host: a vector, or a square density matrix."""
        out = np.empty(self._shape, np.complex128)
        self._native.read(out)
        return out

    def amplitude(self, index: int) -> complex:
        """One amplitude of a state vector."""
        return self._native.amplitude(whole("basis state", index, 0, 2**self._num_qubits - 1))

    def probabilities(self, qubits: Qubits | None = None) -> NDArray[np.float64]:
        """The probability of each outcome of some qubits, by default all. `qubits[k]` is bit k of the index."""
        order = self._qubits_or_all("probabilities", qubits)
        out = np.empty(2 ** len(order))
        self._native.probabilities(order, out)
        return out

    def sample(self, shots: int = 1024, qubits: Qubits | None = None, *, seed: int | None = None) -> dict[str, int]:
        """Counts of some qubits, by default all, with `qubits[0]` rightmost. The state stays as it is.

        A `seed` repeats the counts, and has no effect on other calls.
        """
        order, count = self._qubits_or_all("sample", qubits), whole("number of shots", shots, 1, MAX_SHOTS)
        return self._native.sample(order, count, None if seed is None else whole("seed", seed, 0, MAX_SEED))

    def expectation(self, observable: PauliSumLike) -> float:
        """The exact expectation of a sum with real coefficients."""
        return self._native.expectation(packed_sum(observable))

    def total_probability(self) -> float:
        """The squared norm, or the trace."""
        return self._native.total_probability()

    def purity(self) -> float:
        """Tr(rho^2)."""
        return self._native.purity()

    def fidelity(self, other: Register) -> float:
        """|<a|b>|^2, or <psi|rho|psi>. At least one register must be a state vector."""
        return self._native.fidelity(_native_of(other))

    def inner_product(self, other: Register) -> complex:
        """<self|other>, or Tr(self^dagger other)."""
        return self._native.inner_product(_native_of(other))

    def density_matrix(self, qubits: Qubits | None = None) -> NDArray[np.complex128]:
        """The reduced density matrix of some qubits, by default all. `qubits[k]` is bit k of its indices."""
        order = self._qubits_or_all("density_matrix", qubits)
        try:
            out = np.empty((2 ** len(order),) * 2, np.complex128)
        except (MemoryError, ValueError):
            raise _core.Error(f"density_matrix: that of {len(order)} qubits does not fit. Keep fewer.") from None
        self._native.density_matrix(order, out)
        return out

    def entropy(self, qubits: Qubits | None = None, *, order: float = 1, base: float = 2) -> float:
        """The von Neumann entropy of some qubits, by default all, or Renyi's of another `order` from 0 to infinity."""
        if finite("base", base) <= 1:
            raise _core.Error(f"entropy: the base is {base}. Make it more than 1.")
        return self._native.entropy(self._qubits_or_all("entropy", qubits), order) / math.log2(base)

    def reduced(self, qubits: Qubits) -> Register:
        """A new density-matrix register of some of this one's qubits, in ascending order."""
        kept = self._qubits_or_all("reduced", qubits)
        if self._is_density:
            return self._of(self._native.reduced(kept), self._is_single)
        return self.from_numpy(self.density_matrix(sorted(kept)), device=self.device, precision=self.precision)

    def synchronize(self) -> None:
        """Returns once every gate has been applied."""
        self._native.synchronize()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("A register is converted by copying. For a view, use numpy.from_dlpack.")
        return np.asarray(self.numpy(), dtype)

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """A view of the register's own memory, for `from_dlpack` in NumPy, CuPy, PyTorch or JAX.

        It shows the state whenever a call on the register returns, so while it lives, gates are applied one call at a
        time. If the register is distributed, it is this rank's share. A register that is split into parts has no
        one address, and is refused.
        """
        if dl_device == DLPACK_CPU and self._is_on_gpu and copy is not False:
            return self.numpy().__dlpack__(max_version=max_version)
        source = self.copy() if copy else self
        return source._native.view().__dlpack__(max_version=max_version, dl_device=dl_device)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._native.view().__dlpack_device__() if self._is_on_gpu else DLPACK_CPU

    @property
    def _shape(self) -> tuple[int, ...]:
        return (2**self._num_qubits,) * (2 if self._is_density else 1)

    @classmethod
    def _of(cls, native: _core.Register, is_single: bool) -> Register:
        register = cls.__new__(cls)
        register._adopt(native, is_single)
        return register

    def _adopt(self, native: _core.Register, is_single: bool) -> None:
        self._native, self._is_single = native, is_single
        self._num_qubits, self._is_density, self._is_on_gpu, self._is_distributed = native.describe()
        _runtime.track(native)

    def _density(self, call: str) -> _core.Register:
        if not self._is_density:
            raise _core.Error(f"{call} needs a density matrix. Create the register with density=True.")
        return self._native

    def _checked_angles(self, call: str, angles: Sequence[Angle]) -> tuple[Angle, ...]:
        for angle in angles:
            if isinstance(angle, Expression):
                raise TypeError(
                    f"A register's gates take numbers, but the angle is {angle}. Put the gate in a Circuit."
                )
        return super()._checked_angles(call, angles)

    def _gate(
        self, name: str, qubits: tuple[int, ...], angles: tuple[Any, ...], modifiers: Modifiers = None, call: str = ""
    ) -> Self:
        for angle in angles:
            if not isinstance(angle, (float, int)):
                angles = self._checked_angles(call or name, angles)
                break
        try:
            self._native.gate(GATE_NUMBERS[name], qubits, angles, modifiers)
        except (_core.Error, TypeError, OverflowError) as error:
            self._explain(call or name, error, qubits, modifiers)
        return self

    def _add_rotation(self, call: str, letters: str | None, qubits: tuple[int, ...], angle: Any) -> Self:
        """A direct call is several times quicker than a circuit of one gate."""
        if letters is None:
            if len(qubits) == 2:
                return self._gate("xx_plus_yy", qubits, (angle, -math.pi / 2), None, call)
            return super()._add_rotation(call, letters, qubits, angle)
        if not isinstance(angle, float):
            (angle,) = self._checked_angles(call, [angle])
        try:
            self._native.pauli_rotation(letters, qubits, angle)
        except _core.Error as error:
            self._explain(call, error, qubits, None)
        return self

    def _add(self, call: str, instructions: Sequence[Instruction]) -> Self:
        try:
            assembler = Assembler(self._num_qubits)
            for instruction in instructions:
                assembler.add(instruction)
            self._native.apply_gates(assembler.finish())
        except _core.Error as error:
            raise renamed(call, error) from None
        return self


def _formula(time: float, order: int, steps: int) -> tuple[float, int, int]:
    return finite("time", time), whole("order", order, 1, MAX_INT), whole("number of steps", steps, 1, MAX_INT)


def _distribution_flag(distributed: bool | None) -> int:
    return -1 if distributed is None else int(distributed)


def _native_of(other: Register) -> _core.Register:
    if not isinstance(other, Register):
        raise TypeError(f"A Register is needed, not a {type(other).__name__}. Register.from_numpy makes one.")
    return other._native
