"""The simulators."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import cirq
import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._arguments import GPU_FLAGS, Device, Precision, choice, whole
from .._core import MAX_SHOTS
from .._paulis import PauliSum, sparse_sum
from .._register import Register
from .._snapshots import KINDS, MODES
from ._results import VectorResult, density_result
from ._translation import Translation, UnresolvedError

_PRECISIONS: dict[Any, Precision] = {np.dtype(np.complex64): "single", np.dtype(np.complex128): "double"}
# A wider state gains nothing from a batch, whose results are copies in double precision.
_MAX_BATCH_BITS = 16


@dataclass
class _Batch:
    """Some of a sweep's resolvers, for which the circuit has one outline."""

    translation: Translation
    resolvers: Sequence[cirq.ParamResolver]
    values: NDArray[np.float64]


class _Simulator(cirq.SimulatesSamples, cirq.SimulatesExpectationValues, cirq.SimulatesFinalState):
    _is_density = False

    def __init__(
        self,
        *,
        dtype: DTypeLike = np.complex64,
        noise: cirq.NOISE_MODEL_LIKE = None,
        seed: cirq.RANDOM_STATE_OR_SEED_LIKE = None,
        device: Device = "auto",
        split_untangled_states: bool = True,
    ) -> None:
        """`dtype`, `noise` and `seed` are as in Cirq, and `device` is "auto", "cpu" or "gpu".

        `split_untangled_states` changes no result in Cirq, and nothing here.
        """
        self._dtype = np.dtype(dtype)
        if self._dtype not in _PRECISIONS:
            raise ValueError(f"dtype must be complex64 or complex128, but was {self._dtype}.")
        choice("device", device, GPU_FLAGS)
        self._hardware: dict[str, Any] = {"device": device, "precision": _PRECISIONS[self._dtype]}
        self._noise = cirq.NoiseModel.from_noise_model_like(noise)
        self._prng = cirq.value.parse_random_state(seed)

    @property
    def noise(self) -> cirq.NoiseModel:
        return self._noise

    def run_sweep_iter(
        self, program: cirq.AbstractCircuit, params: cirq.Sweepable, repetitions: int = 1
    ) -> Iterator[cirq.Result]:
        """Samples the measurements, for all of the sweep in one batch."""
        if not program.has_measurements():
            raise ValueError("Circuit has no measurements to sample.")
        shots = whole("number of repetitions", repetitions, 0, MAX_SHOTS)
        for batch in self._batches(program, params):
            translation = batch.translation
            # What follows the last measurement, such as a moment of noise, cannot change a result.
            while translation.outline.steps[-1][0] not in ("measure", "confusion", "end"):
                translation.outline.steps.pop()
            outcomes = self._run_batch(batch, ["counts"], max(shots, 1), "auto")["outcomes"]
            for resolver, each in zip(batch.resolvers, outcomes, strict=True):
                records = {key: results[:shots] for key, results in translation.records_of(each).items()}
                yield cirq.ResultDict(params=resolver, records=records)

    def simulate_expectation_values_sweep_iter(
        self,
        program: cirq.AbstractCircuit,
        observables: cirq.PauliSumLike | list[cirq.PauliSumLike],
        params: cirq.Sweepable,
        qubit_order: cirq.QubitOrderOrList = cirq.QubitOrder.DEFAULT,
        initial_state: Any = None,
        permit_terminal_measurements: bool = False,
    ) -> Iterator[list[float]]:
        """The expectations in the state that `simulate` would give, for all of the sweep in one batch."""
        if not permit_terminal_measurements and program.are_any_measurements_terminal():
            raise ValueError(
                "Provided circuit has terminal measurements, which may skew expectation values. If this is "
                "intentional, set permit_terminal_measurements=True."
            )
        for batch in self._batches(program, params, qubit_order, initial_state):
            order = batch.translation.qubits[::-1]
            listed = observables if isinstance(observables, list) else [observables]
            sums = [sparse_sum(PauliSum(cirq.PauliSum.wrap(each), qubits=order)) for each in listed]
            if not sums:
                yield from ([] for _ in batch.resolvers)
            elif batch.translation.records:
                yield from (values.tolist() for _, values in self._after_measurements(batch, "expectation", sums))
            else:
                yield from self._run_batch(batch, ["expectations"], observables=sums)["expectations"].tolist()

    def _run(
        self, circuit: cirq.AbstractCircuit, param_resolver: cirq.ParamResolver, repetitions: int
    ) -> dict[str, Any]:
        return dict(next(self.run_sweep_iter(circuit, param_resolver, repetitions)).records)

    def _final_states(self, *sweep: Any) -> Iterator[tuple[Any, dict[str, Any], NDArray[Any], Sequence[cirq.Qid]]]:
        """Each resolver, with the measurements, the state and its qubits."""
        for batch in self._batches(*sweep):
            qubits, num_axes = batch.translation.qubits, 1 + self._is_density
            found: Iterator[tuple[dict[str, Any], Any]]
            if batch.translation.records:
                found = self._after_measurements(batch, "density_matrix" if self._is_density else "statevector")
            elif len(batch.resolvers) > 1 and num_axes * len(qubits) <= _MAX_BATCH_BITS:
                name = "density_matrices" if self._is_density else "states"
                found = (({}, state) for state in self._run_batch(batch, [name])[name])
            else:
                found = (({}, _array_of(register)) for register in self._registers(batch))
            for resolver, (measurements, state) in zip(batch.resolvers, found, strict=True):
                # A circuit of no qubits is simulated on one.
                elements = state if qubits else state.ravel()[:1]
                shaped = elements.reshape((2 ** len(qubits),) * num_axes)
                yield resolver, measurements, shaped.astype(self._dtype, copy=False), qubits

    def _registers(self, batch: _Batch) -> Iterator[Register]:
        outline = batch.translation.outline
        for row, seed in zip(batch.values, self._seeds(batch).tolist(), strict=True):
            yield outline.simulate(row, density=self._is_density, seed=seed, **self._hardware)

    def _after_measurements(self, batch: _Batch, kind: str, sums: Any = ()) -> Iterator[tuple[dict[str, Any], Any]]:
        """For one shot of each set: each key's last result, and a snapshot of the state that those have collapsed."""
        batch.translation.outline.read(KINDS[kind], MODES["shot"], sums)
        for outcomes in self._run_batch(batch, ["counts"])["outcomes"]:
            records = batch.translation.records_of(outcomes)
            (snapshot,) = outcomes["snapshots"]
            measurements = {key: results[0, -1].astype(np.uint8) for key, results in records.items()}
            yield measurements, np.array(snapshot.values[0])

    def _run_batch(
        self, batch: _Batch, wanted: list[str], shots: int = 1, method: str | None = None, **request: Any
    ) -> dict[str, Any]:
        """By default, noise and resets act as they do on this simulator's kind of state."""
        outline = batch.translation.outline
        if method is None:
            is_random = outline.is_mixed or any(step[0] in ("reset", "initialize") for step in outline.steps[1:])
            method = "auto" if not is_random else "density" if self._is_density else "trajectories"
        settings = self._hardware | {"shots": shots, "method": method}
        return outline.run(batch.values, wanted, settings, seeds=self._seeds(batch), **request)

    def _seeds(self, batch: _Batch) -> NDArray[np.uint64]:
        return np.asarray(self._prng.randint(2**63, size=len(batch.resolvers), dtype=np.uint64))

    def _batches(
        self,
        program: cirq.AbstractCircuit,
        params: cirq.Sweepable,
        qubit_order: cirq.QubitOrderOrList = cirq.QubitOrder.DEFAULT,
        initial_state: Any = None,
    ) -> Iterator[_Batch]:
        """One for the whole sweep, unless an operation or the noise must know the symbols' values."""
        resolvers = list(cirq.to_resolvers(params))
        qubits = cirq.QubitOrder.as_qubit_order(qubit_order).order_for(program.all_qubits())
        is_uniform = self._noise is cirq.NO_NOISE or isinstance(self._noise, cirq.ConstantQubitNoiseModel)
        try:
            if not is_uniform and cirq.is_parameterized(program):
                raise UnresolvedError
            translation = self._translated(program, qubits, initial_state)
            whole_sweep = _Batch(translation, resolvers, translation.values(resolvers))
        except UnresolvedError:
            whole_sweep = None
        if whole_sweep is not None:
            yield from [whole_sweep] if resolvers else []
            return
        for resolver in resolvers:
            resolved = cirq.resolve_parameters(program, resolver)
            cirq.sim.simulator.check_all_resolved(resolved)
            yield _Batch(self._translated(resolved, qubits, initial_state), [resolver], np.empty((1, 0)))

    def _translated(self, program: cirq.AbstractCircuit, qubits: Sequence[cirq.Qid], initial_state: Any) -> Translation:
        translation, count = Translation(qubits), len(qubits)
        outline = translation.outline
        outline.blame("initial_state")
        if isinstance(initial_state, Integral):
            index = whole("initial state", initial_state, 0, 2**count - 1)
            for qubit in range(count):
                if index >> qubit & 1:
                    outline.gate("x", (qubit,))
        elif initial_state is not None:
            validated = cirq.to_valid_density_matrix if self._is_density else cirq.to_valid_state_vector
            state = validated(initial_state, count, dtype=np.complex128, atol=1e-6)
            outline.prepare(state, tuple(reversed(range(count))))
        if self._noise is cirq.NO_NOISE:
            translation.add_all(program.all_operations())
        else:
            translation.add_all(cirq.flatten_to_ops(self._noise.noisy_moments(program, sorted(program.all_qubits()))))
        return translation


def _array_of(register: Register) -> NDArray[Any]:
    """A state on the host is not copied."""
    is_here = register.device == "cpu" and not register.is_distributed
    return np.from_dlpack(register) if is_here else register.numpy()


class Simulator(_Simulator, cirq.SimulatesAmplitudes):
    """A simulator of state vectors. With noise, a final state or an expectation is one trajectory's, as in Cirq."""

    def simulate_sweep_iter(
        self,
        program: cirq.AbstractCircuit,
        params: cirq.Sweepable,
        qubit_order: cirq.QubitOrderOrList = cirq.QubitOrder.DEFAULT,
        initial_state: Any = None,
    ) -> Iterator[cirq.StateVectorTrialResult]:
        """The final states, which measurements have collapsed."""
        return (VectorResult(*found) for found in self._final_states(program, params, qubit_order, initial_state))

    def compute_amplitudes_sweep_iter(
        self,
        program: cirq.AbstractCircuit,
        bitstrings: Sequence[int],
        params: cirq.Sweepable,
        qubit_order: cirq.QubitOrderOrList = cirq.QubitOrder.DEFAULT,
    ) -> Iterator[Sequence[complex]]:
        """The final amplitudes of some basis states."""
        if np.ndim(bitstrings) != 1:
            raise ValueError(f"The bitstrings must be a list of integers, but have the shape {np.shape(bitstrings)}.")
        return (state[list(bitstrings)].tolist() for _, _, state, _ in self._final_states(program, params, qubit_order))


class DensityMatrixSimulator(_Simulator):
    """A simulator of density matrices, whose final states and expectations with noise are exact."""

    _is_density = True

    def simulate_sweep_iter(
        self,
        program: cirq.AbstractCircuit,
        params: cirq.Sweepable,
        qubit_order: cirq.QubitOrderOrList = cirq.QubitOrder.DEFAULT,
        initial_state: Any = None,
    ) -> Iterator[cirq.DensityMatrixTrialResult]:
        """The final density matrices, which measurements have collapsed."""
        return (density_result(*found) for found in self._final_states(program, params, qubit_order, initial_state))
