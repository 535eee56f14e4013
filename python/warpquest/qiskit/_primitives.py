"""The V2 sampler and estimator, and gradients. A circuit is translated once for all its sets of values."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from qiskit.circuit import Parameter, ParameterExpression, QuantumCircuit
from qiskit.primitives import (
    BaseEstimatorV2,
    BasePrimitiveJob,
    BaseSamplerV2,
    BitArray,
    DataBin,
    PrimitiveResult,
    PubResult,
    SamplerPubResult,
)
from qiskit.primitives.containers.estimator_pub import EstimatorPub
from qiskit.primitives.containers.sampler_pub import SamplerPub
from qiskit.providers import JobStatus, Options
from qiskit.quantum_info import SparseObservable

from .._arguments import Device, Precision
from .._core import Error
from .._paulis import PauliSum, factors_of
from ._backend import Simulator, run_arguments
from ._noise import MAX_QUBITS_FOR_EXACT_NOISE
from ._shots import first_seed, shuffled_shots, spaced_seeds
from ._translation import Translation, translate

if TYPE_CHECKING:
    from typing_extensions import Self


class _FinishedJob(BasePrimitiveJob):
    def __init__(self, results: list[PubResult]) -> None:
        super().__init__(str(uuid.uuid4()))
        self._result = PrimitiveResult(results, metadata={"version": 2})

    def result(self) -> PrimitiveResult:
        return self._result

    def status(self) -> JobStatus:
        return JobStatus.DONE

    def done(self) -> bool:
        return True

    def running(self) -> bool:
        return False

    in_final_state = done
    cancelled = cancel = running


class _Primitive:
    """`options` is as Aer's: its "backend_options" and "run_options" are both options of a Simulator."""

    def __init__(
        self, backend: Simulator | None, seed: Any, options: Mapping[str, Any] | None, **defaults: Any
    ) -> None:
        if backend is not None and not isinstance(backend, Simulator):
            raise TypeError("The backend must be a warpquest.qiskit.Simulator. To mimic another, use from_backend.")
        self.backend = backend or Simulator()
        self.seed = seed
        self.options = Options(backend_options={}, run_options={}, **defaults)
        if unknown := sorted(set(options or {}) - set(self.options)):
            raise Error(f"There are no options {unknown}. The options are {list(self.options)}.")
        self.options.update_options(**(options or {}))

    @classmethod
    def from_backend(cls, backend: Any, **arguments: Any) -> Self:
        """Takes a Simulator, or a device to mimic."""
        return cls(backend if isinstance(backend, Simulator) else Simulator.from_backend(backend), **arguments)

    def _settings(self) -> tuple[dict[str, Any], np.random.Generator]:
        chosen = dict(self.backend.options) | self.backend._checked(
            self.options.backend_options | self.options.run_options
        )
        return chosen, np.random.default_rng(first_seed(chosen["seed_simulator"] if self.seed is None else self.seed))


def _values_of(pub: SamplerPub | EstimatorPub, translation: Translation) -> NDArray[np.float64]:
    """The translation's variables, with a row for each of the pub's sets of values."""
    parameters = list(pub.circuit.parameters)
    rows = pub.parameter_values.as_array(parameters).reshape(pub.parameter_values.size, len(parameters))
    values = [translation.values(dict(zip(parameters, row, strict=True))) for row in rows.tolist()]
    return np.reshape(values, (len(rows), len(translation.angles)))


def _pauli_terms(observable: SparseObservable) -> Iterator[tuple[dict[int, str], complex]]:
    """Projectors are expanded."""
    for letters, qubits, weight in observable.as_paulis().to_sparse_list():
        yield dict(zip(qubits, letters, strict=True)), weight


def _placed(terms: Iterable[tuple[dict[int, str], complex]], places: Mapping[int, int]) -> PauliSum:
    """An idle qubit stays at 0, where Z is 1 and the expectations of X and Y vanish."""
    kept = []
    for string, weight in terms:
        factors = string.items()
        if all(letter == "Z" or qubit in places for qubit, letter in factors):
            kept.append((" ".join(f"{letter}{places[qubit]}" for qubit, letter in factors if qubit in places), weight))
    return PauliSum(kept)


class SamplerV2(_Primitive, BaseSamplerV2):
    """Samples circuits, dynamic ones included."""

    def __init__(
        self,
        backend: Simulator | None = None,
        *,
        default_shots: int = 1024,
        seed: int | np.random.Generator | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(backend, seed, options, default_shots=default_shots)

    @property
    def default_shots(self) -> int:
        return int(self.options.default_shots)

    def run(self, pubs: Iterable[Any], *, shots: int | None = None) -> BasePrimitiveJob:
        """Returns once the job is done."""
        coerced = [SamplerPub.coerce(pub, self.default_shots if shots is None else shots) for pub in pubs]
        chosen, random = self._settings()
        return _FinishedJob([self._sample(pub, chosen, first_seed(random)) for pub in coerced])

    @staticmethod
    def _sample(pub: SamplerPub, options: Mapping[str, Any], first: int) -> SamplerPubResult:
        circuit = pub.circuit
        translation = translate(circuit, options["noise_model"])
        sets = _values_of(pub, translation)
        packed = {bits: np.zeros((len(sets), pub.shots, (bits.size + 7) // 8), np.uint8) for bits in circuit.cregs}
        for row, seed in enumerate(spaced_seeds(first, len(sets) if translation.measures else 0)):
            arguments = run_arguments(translation, options)
            counts = translation.circuit.run(sets[row], shots=pub.shots, seed=seed, **arguments).counts
            outcomes = np.frombuffer("".join(counts).encode(), np.uint8).reshape(len(counts), -1)[:, ::-1] == ord("1")
            order = shuffled_shots(counts, seed)
            for bits, array in packed.items():
                columns = outcomes[:, [circuit.find_bit(bit).index for bit in bits]]
                array[row] = np.packbits(columns, axis=1, bitorder="little")[order, ::-1]
        fields = {bits.name: BitArray(a.reshape(pub.shape + a.shape[1:]), bits.size) for bits, a in packed.items()}
        metadata = {"shots": pub.shots, "circuit_metadata": circuit.metadata}
        return SamplerPubResult(DataBin(**fields, shape=pub.shape), metadata=metadata)


class EstimatorV2(_Primitive, BaseEstimatorV2):
    """Gives exact expectations. As in Aer, a precision above 0 adds normal noise of that deviation.

    Where mid-circuit measurements or trajectories divide the shots, it gives the mean over the back end's `shots`.
    """

    def __init__(
        self,
        backend: Simulator | None = None,
        *,
        default_precision: float = 0.0,
        seed: int | np.random.Generator | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(backend, seed, options, default_precision=default_precision)

    @property
    def default_precision(self) -> float:
        return float(self.options.default_precision)

    def run(self, pubs: Iterable[Any], *, precision: float | None = None) -> BasePrimitiveJob:
        """Returns once the job is done."""
        coerced = [EstimatorPub.coerce(pub, self.default_precision if precision is None else precision) for pub in pubs]
        chosen, random = self._settings()
        return _FinishedJob([_estimate(pub, chosen, random) for pub in coerced])


def _estimate(pub: EstimatorPub, options: Mapping[str, Any], random: np.random.Generator) -> PubResult:
    translation = translate(pub.circuit, options["noise_model"])
    sets = _values_of(pub, translation)
    observables = [
        _placed(_pauli_terms(o), translation.places) for o in pub.observables.sparse_observables_array().flat
    ]
    rows, columns = (
        np.broadcast_to(np.arange(array.size).reshape(array.shape), pub.shape).ravel()
        for array in (pub.parameter_values, pub.observables)
    )
    circuit, arguments = translation.circuit, run_arguments(translation, options)
    means, errors = np.zeros(pub.size), np.zeros(pub.size)
    if translation.is_random or translation.noise:
        # Noise is exact on a density matrix, and one that is small costs little.
        if arguments["method"] == "auto" and translation.noise and circuit.num_qubits <= MAX_QUBITS_FOR_EXACT_NOISE:
            arguments["method"] = "density"
        for k, seed in enumerate(spaced_seeds(first_seed(random), pub.size)):
            observable = observables[columns[k]]
            result = circuit.run(sets[rows[k]], observable=observable, shots=options["shots"], seed=seed, **arguments)
            means[k], errors[k] = result.expectation, result.expectation_error
    elif len(observables) == 1:
        means[:] = circuit.expectation(observables[0], sets, **arguments)
    else:
        for row, values in enumerate(sets):
            state = circuit.simulate(values, device=options["device"], precision=options["precision"])
            means[rows == row] = [state.expectation(observables[column]) for column in columns[rows == row]]
            del state
    evs, stds = random.normal(means, pub.precision), np.hypot(errors, pub.precision)
    data = DataBin(evs=evs.reshape(pub.shape), stds=stds.reshape(pub.shape), shape=pub.shape)
    return PubResult(data, metadata={"target_precision": pub.precision, "circuit_metadata": pub.circuit.metadata})


def objective(
    circuit: QuantumCircuit, observable: Any, *, device: Device = "auto", precision: Precision = "double"
) -> Callable[[ArrayLike], tuple[float, NDArray[np.float64]]]:
    """A function from the values of `circuit.parameters` to the expectation and its adjoint gradient.

    Pass it to SciPy's `minimize` with `jac=True`.
    """
    translation = translate(circuit)
    terms = _placed(((factors_of(label), weight) for label, weight in PauliSum(observable)), translation.places)
    parameters = list(circuit.parameters)
    positions = {parameter: k for k, parameter in enumerate(parameters)}
    slopes = [(k, p, angle.gradient(p)) for k, angle in enumerate(translation.angles) for p in angle.parameters]

    def evaluate(values: ArrayLike) -> tuple[float, NDArray[np.float64]]:
        numbers = np.asarray(values, float)
        if numbers.shape != (len(parameters),):
            raise Error(f"The values have the shape {numbers.shape}, but there are {len(parameters)} parameters.")
        binding: dict[Parameter, float] = dict(zip(parameters, numbers.tolist(), strict=True))
        energy, by_angle = translation.circuit.expectation_and_gradient(
            terms, translation.values(binding), device=device, precision=precision
        )
        gradient = np.zeros(len(parameters))
        for k, parameter, slope in slopes:
            factor = slope.bind_all(binding) if isinstance(slope, ParameterExpression) else slope
            gradient[positions[parameter]] += by_angle[k] * factor.real
        return energy, gradient

    return evaluate
