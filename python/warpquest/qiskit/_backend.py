"""The BackendV2."""

from __future__ import annotations

import datetime
import functools
import itertools
import logging
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from qiskit.circuit import ParameterVector, QuantumCircuit
from qiskit.providers import BackendV2, JobError, JobStatus, JobV1, Options
from qiskit.result import Result
from qiskit.result.models import ExperimentResult, ExperimentResultData
from qiskit.transpiler import Target

from .. import _core
from .._runtime import environment
from ._errors import fails_one_experiment, is_memory_failure, refusal
from ._experiments import Experiments, header_of
from ._final_saves import results_of_final_saves
from ._lists import in_lists
from ._noise import noise_of
from ._options import DEFAULTS, METHODS, checked, for_run, memory_limit_mb
from ._shots import first_seed, spaced_seeds
from ._target import custom_instructions, target_of

_T = TypeVar("_T")

_logger = logging.getLogger("warpquest.qiskit")
# These describe the machine to `transpile`, and do not limit what can be run.
DESCRIPTION = ("basis_gates", "coupling_map", "n_qubits")


class _FinishedJob(JobV1):
    def __init__(self, backend: BackendV2, circuits: list[QuantumCircuit], result: Result) -> None:
        super().__init__(backend, result.job_id)
        self._circuits, self._result = circuits, result

    def submit(self) -> None:
        raise JobError("The job has already run.")

    def result(self, timeout: float | None = None) -> Result:
        return self._result

    def status(self) -> JobStatus:
        return JobStatus.DONE

    def cancel(self) -> bool:
        return False

    def circuits(self) -> list[QuantumCircuit]:
        return self._circuits


class _Configuration(SimpleNamespace):
    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


def _loop_parameters(circuit: QuantumCircuit) -> Iterator[Any]:
    for instruction in circuit.data:
        if instruction.name == "for_loop":
            yield instruction.operation.params[1]
        for block in instruction.operation.blocks if instruction.is_control_flow() else ():
            yield from _loop_parameters(block)


def _sets_of(circuit: QuantumCircuit, binds: Mapping[Any, Any]) -> NDArray[np.float64]:
    """A row of values of `circuit.parameters` for each experiment."""
    if not circuit.num_parameters:
        return np.empty((1, 0))
    given: dict[Any, NDArray[Any]] = {}
    for key, values in binds.items():
        if isinstance(key, ParameterVector):
            given.update(zip(key, np.atleast_2d(values).T, strict=True))
        else:
            given[key] = np.atleast_1d(values)
    if any(parameter not in given for parameter in circuit.parameters):
        # Early releases of Qiskit 2 count a loop's own parameter among the circuit's.
        given = dict.fromkeys(_loop_parameters(circuit), np.zeros_like(next(iter(given.values()), [0]))) | given
    if missing := [parameter.name for parameter in circuit.parameters if parameter not in given]:
        raise refusal(f"{circuit.name} has no values for {missing}. Assign them, or pass parameter_binds.")
    columns = [given[parameter] for parameter in circuit.parameters]
    if len({column.shape for column in columns}) > 1 or columns[0].ndim > 1 or columns[0].size == 0:
        raise refusal(f"In the parameter_binds of {circuit.name}, give every parameter as many values, at least one.")
    return np.array(columns, float).T


def _unless_failed(step: Callable[[], _T]) -> _T | _core.Error:
    """A fault that fails only its own circuit is returned."""
    try:
        return step()
    except _core.Error as error:
        if not fails_one_experiment(error):
            raise
        return error


def _failed(circuit: QuantumCircuit, shots: int, seed: int, error: _core.Error) -> ExperimentResult:
    return ExperimentResult(
        shots=shots,
        success=False,
        data=ExperimentResultData(),
        status=f"ERROR: {error}",
        header=header_of(circuit),
        seed_simulator=seed,
        metadata={},
        time_taken=0.0,
    )


def job_metadata(seconds: float, options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "time_taken_execute": seconds,
        "parallel_experiments": 1,
        "omp_enabled": environment().has_threads,
        "max_memory_mb": memory_limit_mb(options),
    }


@functools.cache
def _has_ibm_runtime() -> bool:
    return all(find_spec(name) is not None for name in ("qiskit_ibm_runtime", "qiskit_aer"))


class Simulator(BackendV2):
    """A back end that takes the place of AerSimulator. Circuits need not be transpiled.

    Options may be given here, to `set_options` or to `run`:

        shots                 1024
        seed_simulator        None, for a fresh seed
        memory                False; True keeps each shot's outcome
        noise_model           None, or a qiskit_aer.noise.NoiseModel
        method                "automatic", "statevector", "density_matrix", "stabilizer", "unitary" or "superop"
        device                "auto", "CPU" or "GPU"
        precision             "double" or "single"
        max_parallel_threads  None, for all
        max_memory_mb         None, or a limit on the size of the state
        zero_threshold        1e-10, below which saved dicts leave an entry out
        enable_truncation     True; False keeps the qubits that no measurement or save depends on

    The options that only tune Aer are accepted, and have no effect.
    """

    def __new__(cls, *arguments: Any, **options: Any) -> Simulator:
        # Aer's primitives, and through them IBM's in local mode, run a back end only if it is an AerSimulator. They
        # replace any other by a new AerSimulator, which lacks its noise model.
        if sys.modules.get("qiskit_aer") or _has_ibm_runtime():
            import_module("qiskit_aer").AerSimulator.register(Simulator)
        made: Simulator = super().__new__(cls)
        return made

    def __init__(self, *, target: Target | None = None, **options: Any) -> None:
        """`target`, or the options `basis_gates`, `coupling_map` and `n_qubits`, limit what `transpile` writes."""
        super().__init__(name="warpquest_simulator", description="WarpQuEST", backend_version=_core.version)
        self._target = target
        self._description: dict[str, Any] = dict.fromkeys(DESCRIPTION)
        self.set_options(**options)

    @classmethod
    def from_backend(cls, backend: BackendV2, **options: Any) -> Simulator:
        """Mimics a device: its target, and the noise model that the package qiskit-aer derives from it.

        A Simulator or an AerSimulator keeps its own noise model, or its lack of one.
        """
        if not isinstance(backend, BackendV2):
            raise TypeError(f"from_backend takes a BackendV2, and not a {type(backend).__name__}.")
        if "noise_model" not in options:
            model = backend.options.get("noise_model")
            if model is None and not hasattr(backend, "available_methods"):
                if find_spec("qiskit_aer") is None:
                    raise ModuleNotFoundError(
                        "A device's noise needs Aer. Run: pip install qiskit-aer", name="qiskit_aer"
                    )
                model = import_module("qiskit_aer.noise").NoiseModel.from_backend(backend)
            options["noise_model"] = None if model is None or model.is_ideal() else model
        simulator = cls(target=backend.target, **options)
        simulator.name = f"warpquest_simulator_from({backend.name})"
        return simulator

    @property
    def target(self) -> Target:
        if self._target is not None:
            return self._target
        basis, edges, size = (self._description[name] for name in DESCRIPTION)
        noise = self.options.noise_model
        # Noise follows gates by name, so circuits must be transpiled to the gates that the model knows.
        if basis is None and noise is not None:
            basis = frozenset(noise.basis_gates)
        size = 1 + max(map(max, edges)) if edges else size or _core.MAX_QUBITS
        return target_of(self.options.method, basis, size, edges)

    @property
    def coupling_map(self) -> Any:
        # The base class would remember the first target's.
        return self.target.build_coupling_map()

    @property
    def max_circuits(self) -> None:
        return None

    def configuration(self) -> _Configuration:
        """The commonest fields of the description that Aer keeps for older programs."""
        edges = self.coupling_map
        return _Configuration(
            backend_name=self.name,
            backend_version=self.backend_version,
            description=self.description,
            n_qubits=self.num_qubits,
            num_qubits=self.num_qubits,
            basis_gates=list(self.operation_names),
            custom_instructions=custom_instructions(self.target, self.options.method),
            gates=[],
            coupling_map=None if edges is None else list(map(list, edges)),
            max_shots=_core.MAX_SHOTS,
            simulator=True,
            local=True,
            conditional=True,
            memory=True,
            open_pulse=False,
        )

    def properties(self) -> None:
        """A device's calibrations are in `target`."""

    def available_devices(self) -> tuple[str, ...]:
        return ("CPU", "GPU") if environment().has_gpu else ("CPU",)

    def available_methods(self) -> tuple[str, ...]:
        return METHODS

    def set_options(self, **fields: Any) -> None:
        """None restores a default. If one value is refused, no option changes."""
        described = {name: fields.pop(name) for name in DESCRIPTION if name in fields}
        options = {name: checked(name, value) for name, value in fields.items()}
        if (basis := described.get("basis_gates")) is not None:
            described["basis_gates"] = frozenset(basis) or None
        if (edges := described.get("coupling_map")) is not None:
            described["coupling_map"] = tuple(map(tuple, edges)) or None
        self._description = self._description | described
        super().set_options(**options)

    def set_option(self, key: str, value: Any) -> None:
        self.set_options(**{key: value})

    def clear_options(self) -> None:
        self.set_options(**dict.fromkeys([*DEFAULTS, *DESCRIPTION]))

    def set_max_qubits(self, max_qubits: int) -> None:
        """Sets the width that `transpile` may use, unless a device's target fixes it."""
        self.set_options(n_qubits=max_qubits)

    def run(
        self,
        circuits: QuantumCircuit | Iterable[QuantumCircuit],
        parameter_binds: Sequence[Mapping[Any, Any]] | None = None,
        **options: Any,
    ) -> JobV1:
        """Runs the circuits, and returns once the job is done.

        `parameter_binds` has a dict for each circuit, from each parameter to a list of values. The result has an
        experiment for each circuit and set of values. As in Aer, a circuit that does not fit, or that the method cannot
        serve, gives a failed experiment, and reading that raises the error.
        """
        start = time.perf_counter()
        listed = [circuits] if isinstance(circuits, QuantumCircuit) else list(circuits)
        if not all(isinstance(circuit, QuantumCircuit) for circuit in listed):
            raise TypeError("run takes a QuantumCircuit, or a list of them.")
        binds = parameter_binds or [{}] * len(listed)
        if isinstance(binds, Mapping) or len(binds) != len(listed):
            raise refusal(f"parameter_binds must be a list with a dict for each of the {len(listed)} circuits.")
        all_sets = list(map(_sets_of, listed, binds))
        chosen = for_run(self.options, options)
        noise = noise_of(chosen["noise_model"])
        seeds = spaced_seeds(first_seed(chosen["seed_simulator"]), sum(map(len, all_sets)))
        ends = itertools.accumulate(map(len, all_sets), initial=0)
        all_seeds = [seeds[first:end] for first, end in itertools.pairwise(ends)]

        def translated(circuit: QuantumCircuit, sets: Any, own_seeds: range) -> Experiments | _core.Error:
            return _unless_failed(lambda: Experiments(circuit, sets, own_seeds, noise, chosen))

        jobs = in_lists(map(translated, listed, all_sets, all_seeds))
        results: list[ExperimentResult] = []
        for circuit, sets, own_seeds, job in zip(listed, all_sets, all_seeds, jobs, strict=True):
            found = _unless_failed(job.results) if isinstance(job, Experiments) else job
            if isinstance(found, _core.Error) and is_memory_failure(found):
                found = (
                    _unless_failed(functools.partial(results_of_final_saves, circuit, sets, own_seeds, chosen)) or found
                )
            if isinstance(found, _core.Error):
                _logger.warning("A simulation failed. %s", found)
                found = [_failed(circuit, chosen["shots"], seed, found) for seed in own_seeds]
            results += found
        return _FinishedJob(self, listed, self._result_of(results, time.perf_counter() - start, chosen))

    def _result_of(self, results: list[ExperimentResult], seconds: float, options: Mapping[str, Any]) -> Result:
        failures = [result.status for result in results if not result.success]
        return Result(
            backend_name=self.name,
            backend_version=self.backend_version,
            job_id=str(uuid.uuid4()),
            success=not failures,
            results=results,
            date=datetime.datetime.now().isoformat(),
            status="COMPLETED"
            if not failures
            else "PARTIAL COMPLETED"
            if len(failures) < len(results)
            else failures[0],
            time_taken=seconds,
            metadata=job_metadata(seconds, options),
        )

    def __repr__(self) -> str:
        changed = {name: value for name, value in self.options.items() if value != DEFAULTS[name]}
        return f"Simulator({', '.join(f'{name}={value!r}' for name, value in changed.items())})"

    @classmethod
    def _default_options(cls) -> Options:
        return Options(**DEFAULTS)
