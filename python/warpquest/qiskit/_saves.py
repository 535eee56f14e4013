"""Aer's instructions that save the state, or something of it, under a label in the result's data."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qiskit.circuit import Instruction, Parameter, QuantumCircuit
from qiskit.quantum_info import DensityMatrix, Operator, SparsePauliOp, Statevector
from qiskit.result import ProbDistribution

from .._core import Error
from .._register import Register
from ._noise import MAX_QUBITS_FOR_EXACT_NOISE
from ._translation import Translation, translate

_SMALLEST_PROBABILITY = 1e-10


class _Save(Instruction):
    """It has the name and the attributes of Aer's, so that either kind can be run."""

    _directive = True

    def __init__(self, name: str, num_qubits: int, label: str, subtype: str, params: Sequence[Any] = ()) -> None:
        super().__init__(name, num_qubits, 0, list(params), label=label)
        self._subtype = subtype

    def inverse(self, annotated: bool = False) -> Any:
        return self.copy()


def _append_save(
    circuit: QuantumCircuit, name: str, qubits: Any, label: str, pershot: bool, params: Sequence[Any] = ()
) -> Any:
    targets = circuit.qubits if qubits is None else list(qubits)
    subtype = "list" if pershot else "single" if name in _OF_ONE_SHOT else "average"
    return circuit.append(_Save(name, len(targets), label, subtype, params), targets)


def save_statevector(self: QuantumCircuit, label: str = "statevector", pershot: bool = False) -> Any:
    """Saves the state vector here, for `Result.get_statevector`."""
    return _append_save(self, "save_statevector", None, label, pershot)


def save_unitary(self: QuantumCircuit, label: str = "unitary") -> Any:
    """Saves the matrix of the gates so far, for `Result.get_unitary`."""
    return _append_save(self, "save_unitary", None, label, False)


def save_amplitudes(self: QuantumCircuit, params: Any, label: str = "amplitudes", pershot: bool = False) -> Any:
    """Saves the amplitudes of these basis states."""
    return _append_save(self, "save_amplitudes", None, label, pershot, params)


def _saver(name: str, default_label: str) -> Callable[..., Any]:
    def save(self: QuantumCircuit, qubits: Any = None, label: str = default_label, pershot: bool = False) -> Any:
        """Saves this of some qubits, by default all, as a mean over the shots."""
        return _append_save(self, name, qubits, label, pershot)

    return save


def save_expectation_value(
    self: QuantumCircuit, operator: Any, qubits: Any, label: str = "expectation_value", pershot: bool = False
) -> Any:
    """Saves the expectation of a Hermitian operator on these qubits, as a mean over the shots."""
    paulis = SparsePauliOp.from_operator(operator) if isinstance(operator, Operator) else SparsePauliOp(operator)
    if not np.allclose(paulis.coeffs.imag, 0):
        raise Error("save_expectation_value: the operator is not Hermitian.")
    terms = [(string, (weight.real, 0)) for string, weight in paulis.to_list()]
    return _append_save(self, "save_expval", qubits, label, pershot, terms)


def set_statevector(self: QuantumCircuit, state: Any) -> Any:
    """Sets the state of all the qubits."""
    return self.initialize(Statevector(state))


def add_circuit_methods() -> None:
    methods = {
        "save_statevector": save_statevector,
        "save_state": save_statevector,
        "save_unitary": save_unitary,
        "save_amplitudes": save_amplitudes,
        "save_density_matrix": _saver("save_density_matrix", "density_matrix"),
        "save_probabilities": _saver("save_probabilities", "probabilities"),
        "save_probabilities_dict": _saver("save_probabilities_dict", "probabilities"),
        "save_expectation_value": save_expectation_value,
        "set_statevector": set_statevector,
    }
    for name, method in methods.items():
        if not hasattr(QuantumCircuit, name):
            setattr(QuantumCircuit, name, method)


def _density_matrix(state: Register, qubits: list[int], _: Any) -> NDArray[np.complex128]:
    if state.is_density_matrix:
        size, ranks = 2 ** len(qubits), np.argsort(np.argsort(qubits))
        reduced = state.numpy() if len(qubits) == state.num_qubits else state.reduced(qubits).numpy()
        order = np.arange(size).reshape([2] * len(qubits)).transpose(len(qubits) - 1 - ranks[::-1]).ravel()
        return np.asarray(reduced[np.ix_(order, order)])
    axes = [state.num_qubits - 1 - qubit for qubit in reversed(qubits)]
    rows = np.moveaxis(state.numpy().reshape([2] * state.num_qubits), axes, range(len(axes))).reshape(
        2 ** len(axes), -1
    )
    return np.asarray(rows @ rows.conj().T)


def _expectation(state: Register, qubits: list[int], terms: Any) -> float:
    def placed(string: str) -> str:
        return " ".join(f"{letter}{qubit}" for letter, qubit in zip(reversed(string), qubits, strict=True))

    return state.expectation([(placed(string), weights[0]) for string, weights in terms])


def _distribution(probabilities: NDArray[np.float64]) -> ProbDistribution:
    return ProbDistribution(
        {int(k): float(probabilities[k]) for k in np.flatnonzero(probabilities > _SMALLEST_PROBABILITY)}
    )


def _unchanged(value: Any) -> Any:
    return value


# For each instruction: what is read from a register, and what a reading or a mean of readings becomes.
_READERS: dict[str, tuple[Callable[[Register, list[int], Any], Any], Callable[[Any], Any]]] = {
    "save_statevector": (lambda state, qubits, params: state.numpy(), Statevector),
    "save_state": (lambda state, qubits, params: state.numpy(), Statevector),
    "save_amplitudes": (lambda state, qubits, params: list(map(state.amplitude, params)), np.array),
    "save_unitary": (lambda state, qubits, params: state.numpy().reshape(2 ** len(qubits), -1).T, Operator),
    "save_density_matrix": (_density_matrix, DensityMatrix),
    "save_probabilities": (lambda state, qubits, params: state.probabilities(qubits), _unchanged),
    "save_probabilities_dict": (lambda state, qubits, params: state.probabilities(qubits), _distribution),
    "save_expval": (_expectation, _unchanged),
}
_OF_ONE_SHOT = {"save_statevector", "save_state", "save_amplitudes", "save_unitary"}
SAVE_NAMES = frozenset(_READERS)


def _on_identity(circuit: QuantumCircuit) -> QuantumCircuit:
    """The state that it leaves is the circuit's matrix, by columns."""
    size = circuit.num_qubits
    doubled = QuantumCircuit(2 * size)
    doubled.h(range(size, 2 * size))
    doubled.cx(range(size, 2 * size), range(size))
    doubled.add_bits(circuit.clbits)
    return doubled.compose(circuit, range(size))


class Save:
    """One instruction, with the circuit before it."""

    def __init__(self, instruction: Any, before: QuantumCircuit, noise_model: Any) -> None:
        self._operation = instruction.operation
        self._qubits = [before.find_bit(qubit).index for qubit in instruction.qubits]
        self.label: str = self._operation.label
        if self._operation._subtype not in ("single", "list", "average"):
            raise Error(f"{instruction.name} cannot be conditional or unnormalised.")
        self._is_unitary = instruction.name == "save_unitary"
        source = _on_identity(before) if self._is_unitary else before
        self._before: Translation = translate(source, noise_model, keeps_idle_qubits=True, draws_every_outcome=True)
        self.is_random = self._before.is_random or self._before.noise is not None
        if self._is_unitary and self.is_random:
            raise Error("save_unitary cannot follow a measurement, a reset or noise.")

    def value(self, binding: Mapping[Parameter, float], seeds: Sequence[int], **deployment: Any) -> Any:
        """There is a seed for each shot."""
        before, subtype = self._before, self._operation._subtype
        read, present = _READERS[self._operation.name]
        is_exact_noise = subtype == "average" and before.noise is not None and not before.is_random
        is_exact_noise &= before.circuit.num_qubits <= MAX_QUBITS_FOR_EXACT_NOISE
        values = before.values(binding)

        def shot(seed: int) -> Any:
            state = before.circuit.simulate(values, noise=before.noise, density=is_exact_noise, seed=seed, **deployment)
            reading = read(state, self._qubits, self._operation.params)
            return reading * 2 ** (len(self._qubits) / 2) if self._is_unitary else reading

        if subtype == "list":
            return [present(shot(seed)) for seed in seeds]
        if subtype == "single" or is_exact_noise or not self.is_random:
            return present(shot(seeds[0]))
        return present(sum(map(shot, seeds)) / len(seeds))


def split_saves(circuit: QuantumCircuit, noise_model: Any) -> tuple[QuantumCircuit, list[Save]]:
    """The circuit without its saves, and those."""
    if SAVE_NAMES.isdisjoint(circuit.count_ops()):
        return circuit, []
    rest, saves = circuit.copy_empty_like(), []
    for instruction in circuit.data:
        if instruction.name in SAVE_NAMES:
            saves.append(Save(instruction, rest, noise_model))
        else:
            rest._append(instruction)
    if len({save.label for save in saves}) < len(saves):
        raise Error("Two instructions save under one label. Give each its own.")
    return rest, saves
