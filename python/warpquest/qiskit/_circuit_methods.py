"""Methods of QuantumCircuit that save and set the state, for programs that do not import Aer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from qiskit.circuit import Instruction, QuantumCircuit
from qiskit.quantum_info import DensityMatrix, Operator, Pauli, SparsePauliOp, Statevector, SuperOp

from ._errors import refusal
from ._saves import LABEL_OF_METHOD

_Method = Callable[..., Any]


class _Directive(Instruction):
    """It has the name and the attributes of Aer's instruction, so that either kind can be run."""

    _directive = True


class _Save(_Directive):
    def __init__(self, name: str, num_qubits: int, label: str, subtype: str, params: Sequence[Any]) -> None:
        super().__init__(name, num_qubits, 0, list(params), label=label)
        self._subtype = subtype

    def inverse(self, annotated: bool = False) -> Any:
        return self.copy()


def _save(circuit: QuantumCircuit, name: str, qubits: Any, label: str, subtype: str, params: Sequence[Any] = ()) -> Any:
    targets = circuit.qubits if qubits is None else list(qubits)
    return circuit.append(_Save(name, len(targets), label, subtype, params), targets)


def _subtype(usual: str, pershot: bool, conditional: bool, unnormalized: bool = False) -> str:
    return ("c_" if conditional else "") + ("list" if pershot else "accum" if unnormalized else usual)


def _state_saver(name: str, default: str) -> _Method:
    def save(self: QuantumCircuit, label: str | None = None, pershot: bool = False, conditional: bool = False) -> Any:
        """Saves the whole state here."""
        return _save(self, name, None, label or default, _subtype("single", pershot, conditional))

    return save


def _mean_saver(name: str, default: str) -> _Method:
    def save(
        self: QuantumCircuit,
        qubits: Any = None,
        label: str = default,
        unnormalized: bool = False,
        pershot: bool = False,
        conditional: bool = False,
    ) -> Any:
        """Saves this of some qubits, by default all, as a mean over the shots."""
        return _save(self, name, qubits, label, _subtype("average", pershot, conditional, unnormalized))

    return save


def _expectation_saver(name: str, default: str) -> _Method:
    def save(
        self: QuantumCircuit,
        operator: Any,
        qubits: Any,
        label: str = default,
        unnormalized: bool = False,
        pershot: bool = False,
        conditional: bool = False,
    ) -> Any:
        """Saves this of a Hermitian operator on these qubits, as a mean over the shots."""
        is_paulis = isinstance(operator, (Pauli, SparsePauliOp, str))
        paulis = SparsePauliOp(operator) if is_paulis else SparsePauliOp.from_operator(Operator(operator))
        if not np.allclose(paulis.coeffs.imag, 0):
            raise refusal(f"The operator of {default} is not Hermitian.")
        if paulis.num_qubits != len(qubits := list(qubits)):
            raise refusal(f"The operator of {default} has {paulis.num_qubits} qubits, but {len(qubits)} were given.")
        # Each string has its weights in the operator and in its square.
        terms: list[Any] = [(string, (weight.real, 0)) for string, weight in paulis.to_list()]
        if name == "save_expval_var":
            terms += [(string, (0, weight.real)) for string, weight in paulis.dot(paulis).simplify(0, 0).to_list()]
        return _save(self, name, qubits, label, _subtype("average", pershot, conditional, unnormalized), terms)

    return save


def _basis_states(circuit: QuantumCircuit, states: Any) -> list[int]:
    numbers = [int(s, 16 if s.startswith("0x") else 2) if isinstance(s, str) else int(s) for s in states]
    if not all(0 <= number < 2**circuit.num_qubits for number in numbers):
        raise refusal(f"The basis states are {numbers}. Make them from 0 to {2**circuit.num_qubits - 1}.")
    return numbers


def _save_amplitudes(
    self: QuantumCircuit, params: Any, label: str = "amplitudes", pershot: bool = False, conditional: bool = False
) -> Any:
    """Saves the amplitudes of these basis states."""
    subtype = _subtype("single", pershot, conditional)
    return _save(self, "save_amplitudes", None, label, subtype, _basis_states(self, params))


def _save_amplitudes_squared(
    self: QuantumCircuit,
    params: Any,
    label: str = "amplitudes_squared",
    unnormalized: bool = False,
    pershot: bool = False,
    conditional: bool = False,
) -> Any:
    """Saves the probabilities of these basis states, as a mean over the shots."""
    subtype = _subtype("average", pershot, conditional, unnormalized)
    return _save(self, "save_amplitudes_sq", None, label, subtype, _basis_states(self, params))


def _setter(name: str, kind: Any, is_valid: Callable[[Any], bool]) -> _Method:
    def set_state(self: QuantumCircuit, state: Any) -> Any:
        """Replaces the state of all the qubits."""
        value = kind(state)
        if value.num_qubits != self.num_qubits or not is_valid(value):
            raise refusal(f"{name} needs a valid {kind.__name__} on the circuit's {self.num_qubits} qubits.")
        return self.append(_Directive(name, self.num_qubits, 0, [value.data]), self.qubits)

    return set_state


def add_circuit_methods() -> None:
    methods = {
        "save_state": _state_saver("save_state", LABEL_OF_METHOD),
        "save_statevector": _state_saver("save_statevector", "statevector"),
        "save_statevector_dict": _state_saver("save_statevector_dict", "statevector"),
        "save_unitary": _state_saver("save_unitary", "unitary"),
        "save_superop": _state_saver("save_superop", "superop"),
        "save_amplitudes": _save_amplitudes,
        "save_amplitudes_squared": _save_amplitudes_squared,
        "save_density_matrix": _mean_saver("save_density_matrix", "density_matrix"),
        "save_probabilities": _mean_saver("save_probabilities", "probabilities"),
        "save_probabilities_dict": _mean_saver("save_probabilities_dict", "probabilities"),
        "save_expectation_value": _expectation_saver("save_expval", "expectation_value"),
        "save_expectation_value_variance": _expectation_saver("save_expval_var", "expectation_value_variance"),
        "set_statevector": _setter("set_statevector", Statevector, Statevector.is_valid),
        "set_density_matrix": _setter("set_density_matrix", DensityMatrix, DensityMatrix.is_valid),
        "set_unitary": _setter("set_unitary", Operator, Operator.is_unitary),
        "set_superop": _setter("set_superop", SuperOp, SuperOp.is_cptp),
    }
    for name, method in methods.items():
        if not hasattr(QuantumCircuit, name):
            setattr(QuantumCircuit, name, method)
