"""The BackendV2."""

from __future__ import annotations

import datetime
import functools
import time
import uuid
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from qiskit import circuit as instructions
from qiskit.circuit import Instruction, Parameter, ParameterVector, QuantumCircuit, library
from qiskit.providers import BackendV2, JobStatus, JobV1, Options
from qiskit.result import Result
from qiskit.result.models import ExperimentResult, ExperimentResultData
from qiskit.transpiler import Target

from .. import _core
from .._arguments import GPU_FLAGS, PRECISION_BITS, choice, whole
from .._runtime import environment
from ._saves import SAVE_NAMES, Save, split_saves
from ._shots import first_seed, shuffled_shots, spaced_seeds
from ._translation import Translation, translate

# Aer's other methods give the same results as these, by other means.
_METHODS = {"automatic": "auto", "statevector": "trajectories", "density_matrix": "density"} | dict.fromkeys(
    ["stabilizer", "extended_stabilizer", "matrix_product_state", "tensor_network", "unitary"], "auto"
)
_ALWAYS = {
    "if_else": instructions.IfElseOp,
    "switch_case": instructions.SwitchCaseOp,
    "for_loop": instructions.ForLoopOp,
    "while_loop": instructions.WhileLoopOp,
    "break_loop": instructions.BreakLoopOp,
    "continue_loop": instructions.ContinueLoopOp,
    "box": instructions.BoxOp,
    "store": instructions.Store,
} | dict.fromkeys([*sorted(SAVE_NAMES), "set_statevector", "kraus", "quantum_channel"], Instruction)
_WIDE_GATES = {
    "unitary": library.UnitaryGate,
    "initialize": library.Initialize,
    "state_preparation": library.StatePreparation,
    "mcx": library.MCXGate,
    "mcphase": library.MCPhaseGate,
}


@functools.cache
def _target_of(basis: frozenset[str] | None) -> Target:
    target = Target(description="WarpQuEST", num_qubits=_core.MAX_QUBITS)
    for name, gate in library.get_standard_gate_name_mapping().items():
        if basis is None or name in basis or name in ("measure", "reset", "delay"):
            target.add_instruction(gate)
    for name, kind in (_ALWAYS | _WIDE_GATES).items():
        if basis is None or name in basis or name in _ALWAYS:
            target.add_instruction(kind, name=name)
    return target


class _FinishedJob(JobV1):
    def __init__(self, backend: BackendV2, result: Result) -> None:
        super().__init__(backend, result.job_id)
        self._result = result

    def submit(self) -> None:
        raise _core.Error("The job has already run.")

    def result(self, timeout: float | None = None) -> Result:
        return self._result

    def status(self) -> JobStatus:
        return JobStatus.DONE

    def cancel(self) -> bool:
        return False


def _bindings(circuit: QuantumCircuit, binds: Mapping[Any, Any]) -> list[dict[Parameter, float]]:
    columns: dict[Parameter, Any] = {}
    for key, values in binds.items():
        if isinstance(key, ParameterVector):
            columns.update(zip(key, np.atleast_2d(values).T, strict=True))
        else:
            columns[key] = np.atleast_1d(values)
    if missing := [parameter.name for parameter in circuit.parameters if parameter not in columns]:
        raise _core.Error(f"{circuit.name} has no values for {missing}. Assign them, or pass parameter_binds.")
    if len({len(column) for column in columns.values()}) > 1:
        raise _core.Error(f"In the parameter_binds of {circuit.name}, give every parameter as many values.")
    return [dict(zip(columns, map(float, row), strict=True)) for row in zip(*columns.values(), strict=True)] or [{}]


def _header_of(circuit: QuantumCircuit) -> dict[str, Any]:
    return {
        "name": circuit.name,
        "n_qubits": circuit.num_qubits,
        "memory_slots": circuit.num_clbits,
        "qreg_sizes": [[register.name, register.size] for register in circuit.qregs],
        "creg_sizes": [[register.name, register.size] for register in circuit.cregs],
        "global_phase": circuit.global_phase,
        "metadata": circuit.metadata,
    }


class Simulator(BackendV2):
    """A back end that takes the place of AerSimulator. Circuits need not be transpiled.

    Options may be given here, to `set_options` or to `run`:

        shots           1024
        seed_simulator  None, for a fresh seed
        memory          False; True keeps each shot's outcome
        noise_model     None, or a qiskit_aer.noise.NoiseModel
        method          "automatic"; with noise, "density_matrix" or "statevector" (trajectories) force the choice
        device          "auto", "CPU" or "GPU"
        precision       "double" or "single"

    Aer's other options tune Aer, and are ignored with a warning.
    """

    def __init__(
        self, *, target: Target | None = None, basis_gates: Iterable[str] | None = None, **options: Any
    ) -> None:
        """`target` or `basis_gates` limit what `transpile` writes, but not what can be run."""
        super().__init__(name="warpquest_simulator", description="WarpQuEST", backend_version=_core.version)
        self._target = target
        self._basis = frozenset(basis_gates or ())
        self.set_options(**options)

    @classmethod
    def from_backend(cls, backend: BackendV2, **options: Any) -> Simulator:
        """Mimics a device: its target, and the noise model that the package qiskit-aer derives from it."""
        if "noise_model" not in options:
            from qiskit_aer.noise import NoiseModel

            options["noise_model"] = NoiseModel.from_backend(backend)
        return cls(target=backend.target, **options)

    @property
    def target(self) -> Target:
        if self._target is not None:
            return self._target
        noise = self.options.noise_model
        # Noise follows gates by name, so circuits must be transpiled to the gates that the model knows.
        return _target_of(self._basis or (None if noise is None or noise.is_ideal() else frozenset(noise.basis_gates)))

    @property
    def max_circuits(self) -> None:
        return None

    def configuration(self) -> SimpleNamespace:
        """The commonest fields of the description that Aer keeps for older programs."""
        return SimpleNamespace(
            backend_name=self.name,
            backend_version=self.backend_version,
            n_qubits=self.num_qubits,
            num_qubits=self.num_qubits,
            basis_gates=list(self.operation_names),
            coupling_map=None if self.coupling_map is None else list(map(list, self.coupling_map)),
            max_shots=_core.MAX_SHOTS,
            simulator=True,
            local=True,
        )

    def available_devices(self) -> tuple[str, ...]:
        return ("CPU", "GPU") if environment().has_gpu else ("CPU",)

    def available_methods(self) -> tuple[str, ...]:
        return "automatic", "statevector", "density_matrix"

    def set_options(self, **fields: Any) -> None:
        super().set_options(**self._checked(fields))

    def run(
        self,
        circuits: QuantumCircuit | Iterable[QuantumCircuit],
        parameter_binds: Sequence[Mapping[Any, Any]] | None = None,
        **options: Any,
    ) -> JobV1:
        """Runs the circuits, and returns once the job is done.

        `parameter_binds` has a dict for each circuit, from each parameter to a list of values. The result has an
        experiment for each circuit and set of values.
        """
        start = time.perf_counter()
        listed = [circuits] if isinstance(circuits, QuantumCircuit) else list(circuits)
        if not all(isinstance(circuit, QuantumCircuit) for circuit in listed):
            raise TypeError("run takes a QuantumCircuit, or a list of them.")
        binds = parameter_binds or [{}] * len(listed)
        if len(binds) != len(listed):
            raise _core.Error(f"There are {len(listed)} circuits, but {len(binds)} dicts in parameter_binds.")
        bindings = list(map(_bindings, listed, binds))
        chosen = dict(self.options) | self._checked(options)
        seeds = iter(spaced_seeds(first_seed(chosen["seed_simulator"]), sum(map(len, bindings))))
        experiments = [
            experiment
            for circuit, sets in zip(listed, bindings, strict=True)
            for experiment in _experiments(circuit, sets, seeds, chosen)
        ]
        result = Result(
            backend_name=self.name,
            backend_version=self.backend_version,
            job_id=str(uuid.uuid4()),
            success=True,
            results=experiments,
            date=datetime.datetime.now().isoformat(),
            status="COMPLETED",
            time_taken=time.perf_counter() - start,
            metadata={},
        )
        return _FinishedJob(self, result)

    def __repr__(self) -> str:
        defaults = self._default_options()
        return f"Simulator({', '.join(f'{k}={v!r}' for k, v in self.options.items() if v != defaults[k])})"

    @classmethod
    def _default_options(cls) -> Options:
        return Options(
            shots=1024,
            seed_simulator=None,
            memory=False,
            noise_model=None,
            method="automatic",
            device="auto",
            precision="double",
        )

    def _checked(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """None restores a default."""
        defaults = self._default_options()
        if unknown := sorted(fields.keys() - set(defaults)):
            warnings.warn(f"WarpQuEST ignores the options {unknown}. It has {list(defaults)}.", stacklevel=3)
        known = {name: defaults[name] if value is None else value for name, value in fields.items() if name in defaults}
        for name, table in (("method", _METHODS), ("device", GPU_FLAGS), ("precision", PRECISION_BITS)):
            choice(name, known.get(name, defaults[name]), dict(table))
        if "shots" in known:
            known["shots"] = whole("number of shots", known["shots"], 1, _core.MAX_SHOTS)
        if known.get("noise_model") is not None and not hasattr(known["noise_model"], "_local_quantum_errors"):
            raise TypeError("The noise_model must be a qiskit_aer.noise.NoiseModel.")
        return known


def run_arguments(translation: Translation, options: Mapping[str, Any]) -> dict[str, Any]:
    """What Circuit.run and Circuit.expectation take, from a Simulator's options."""
    # Without noise, a density matrix would only cost more.
    method = choice("method", options["method"], _METHODS) if translation.noise else "auto"
    return {"noise": translation.noise, "method": method} | {key: options[key] for key in ("device", "precision")}


def _experiments(
    circuit: QuantumCircuit, bindings: list[dict[Parameter, float]], seeds: Iterator[int], options: Mapping[str, Any]
) -> Iterator[ExperimentResult]:
    rest, saves = split_saves(circuit, options["noise_model"])
    shots = options["shots"]
    # One shot that is drawn as the saves draw theirs ends as theirs do, so its counts belong to their states.
    follows_saves = shots == 1 and any(save.is_random for save in saves)
    translation = translate(
        rest, options["noise_model"], keeps_idle_qubits=follows_saves, draws_every_outcome=follows_saves
    )
    arguments = run_arguments(translation, options)
    if follows_saves:
        arguments["method"] = "trajectories"
    for binding, seed in zip(bindings, seeds, strict=False):
        start = time.perf_counter()
        data = _saved(saves, binding, spaced_seeds(seed, shots), options)
        metadata = {}
        if translation.measures:
            result = translation.circuit.run(translation.values(binding), shots=shots, seed=seed, **arguments)
            outcomes = [hex(int(outcome, 2)) for outcome in result.counts]
            data["counts"] = dict(zip(outcomes, result.counts.values(), strict=True))
            if options["memory"]:
                data["memory"] = [outcomes[k] for k in shuffled_shots(result.counts, seed).tolist()]
            method = "density_matrix" if result.is_density_matrix else "statevector"
            metadata = {"method": method, "device": result.device.upper(), "num_qubits": result.num_simulated_qubits}
        yield ExperimentResult(
            shots=shots,
            success=True,
            data=ExperimentResultData(**data),
            status="DONE",
            header=_header_of(circuit),
            seed_simulator=seed,
            metadata=metadata,
            time_taken=time.perf_counter() - start,
        )


def _saved(
    saves: list[Save], binding: Mapping[Parameter, float], seeds: range, options: Mapping[str, Any]
) -> dict[str, Any]:
    deployment = {key: options[key] for key in ("device", "precision")}
    return {save.label: save.value(binding, seeds, **deployment) for save in saves}
