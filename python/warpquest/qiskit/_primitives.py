"""The V2 sampler and estimator, and gradients. A circuit is translated once for all its sets of values."""

from __future__ import annotations

import time
import uuid
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from qiskit.circuit import QuantumCircuit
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

from .._arguments import Device, Precision
from ._backend import DESCRIPTION, Simulator, job_metadata
from ._errors import refusal
from ._expectations import Estimation, Objective, terms_of_each
from ._experiments import Experiments
from ._lists import in_lists
from ._noise import noise_of
from ._options import DEFAULTS, checked, for_run
from ._shots import first_seed, shuffled_shots, spaced_seeds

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
            raise refusal(f"There are no options {unknown}. The options are {list(self.options)}.")
        self.options.update_options(**(options or {}))

    @classmethod
    def from_backend(cls, backend: Any, **arguments: Any) -> Self:
        """Takes a Simulator, or a device to mimic."""
        if Simulator not in type(backend).__mro__:
            # An AerSimulator's options carry over, except that its device is "CPU" even if nobody chose that.
            kept = {name: value for name, value in backend.options.items() if name in DEFAULTS and value is not None}
            backend = Simulator.from_backend(backend, **kept | {"device": "auto"})
        return cls(backend, **arguments)

    def _settings(self) -> tuple[dict[str, Any], np.random.Generator]:
        own = {name: value for name, value in self.options.backend_options.items() if name not in DESCRIPTION}
        defaults = dict(self.backend.options) | {name: checked(name, value) for name, value in own.items()}
        chosen = for_run(defaults, self.options.run_options)
        return chosen, np.random.default_rng(first_seed(chosen["seed_simulator"] if self.seed is None else self.seed))


def _sets_of(pub: SamplerPub | EstimatorPub) -> NDArray[np.float64]:
    """A row of values of the circuit's parameters for each of the pub's sets."""
    parameters = list(pub.circuit.parameters)
    return np.reshape(pub.parameter_values.as_array(parameters), (pub.parameter_values.size, len(parameters)))


def _metadata_of(pub: SamplerPub | EstimatorPub, start: float, options: Mapping[str, Any]) -> dict[str, Any]:
    seconds = time.perf_counter() - start
    return {"circuit_metadata": pub.circuit.metadata, "simulator_metadata": job_metadata(seconds, options)}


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
        noise = noise_of(chosen["noise_model"])
        for name in [pub.circuit.name for pub in coerced if not pub.circuit.cregs]:
            warnings.warn(f"{name} has no classical register, so it gives no samples. Measure it.", stacklevel=2)

        def translated(pub: SamplerPub) -> Experiments:
            seeds = spaced_seeds(first_seed(random), pub.parameter_values.size)
            return Experiments(pub.circuit, _sets_of(pub), seeds, noise, {**chosen, "shots": pub.shots})

        jobs = in_lists(map(translated, coerced))
        return _FinishedJob([self._sample(pub, job, chosen) for pub, job in zip(coerced, jobs, strict=True)])

    @staticmethod
    def _sample(pub: SamplerPub, experiments: Experiments, options: Mapping[str, Any]) -> SamplerPubResult:
        start, circuit, seeds = time.perf_counter(), pub.circuit, experiments.seeds
        packed = {bits: np.zeros((len(seeds), pub.shots, (bits.size + 7) // 8), np.uint8) for bits in circuit.cregs}
        positions = {bits: [circuit.find_bit(bit).index for bit in bits] for bits in circuit.cregs}
        for row, (seed, counts) in enumerate(zip(seeds, experiments.counts(), strict=True)):
            outcomes = np.frombuffer("".join(counts).encode(), np.uint8).reshape(len(counts), -1)[:, ::-1] == ord("1")
            order = shuffled_shots(counts, seed)
            for bits, array in packed.items():
                array[row] = np.packbits(outcomes[:, positions[bits]], axis=1, bitorder="little")[order, ::-1]
        fields = {bits.name: BitArray(a.reshape(pub.shape + a.shape[1:]), bits.size) for bits, a in packed.items()}
        metadata = {"shots": pub.shots} | _metadata_of(pub, start, options)
        return SamplerPubResult(DataBin(**fields, shape=pub.shape), metadata=metadata)


class EstimatorV2(_Primitive, BaseEstimatorV2):
    """Gives exact expectations. As in Aer, a precision above 0 adds normal noise of that deviation.

    A measurement dephases its qubit. Where classical control or trajectories divide the shots, it gives the mean
    over the back end's `shots`.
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
        draws = [(first_seed(random), random.normal(0, pub.precision, pub.shape)) for pub in coerced]
        jobs = in_lists(_estimation_of(pub, chosen, seed) for pub, (seed, _) in zip(coerced, draws, strict=True))
        parts = zip(coerced, jobs, draws, strict=True)
        return _FinishedJob([_estimate(pub, job, deviations, chosen) for pub, job, (_, deviations) in parts])


def _estimation_of(pub: EstimatorPub, options: Mapping[str, Any], seed: int) -> Estimation:
    rows, columns = (
        np.broadcast_to(np.arange(array.size).reshape(array.shape), pub.shape).ravel()
        for array in (pub.parameter_values, pub.observables)
    )
    return Estimation(pub.circuit, _sets_of(pub), terms_of_each(pub.observables), rows, columns, options, seed)


def _estimate(pub: EstimatorPub, estimation: Estimation, deviations: Any, options: Mapping[str, Any]) -> PubResult:
    start = time.perf_counter()
    means, errors = estimation.means_and_errors()
    evs, stds = means + np.ravel(deviations), np.hypot(errors, pub.precision)
    data = DataBin(evs=evs.reshape(pub.shape), stds=stds.reshape(pub.shape), shape=pub.shape)
    return PubResult(data, metadata={"target_precision": pub.precision} | _metadata_of(pub, start, options))


def objective(
    circuit: QuantumCircuit, observable: Any, *, device: Device = "auto", precision: Precision = "double"
) -> Callable[[ArrayLike], tuple[float, NDArray[np.float64]]]:
    """A function from the values of `circuit.parameters` to the expectation and its adjoint gradient.

    Pass it to SciPy's `minimize` with `jac=True`.
    """
    return Objective(circuit, observable, {"device": checked("device", device), "precision": precision})
