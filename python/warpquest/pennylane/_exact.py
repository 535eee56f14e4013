"""The measurements of tapes without shots."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pennylane as qp
from pennylane import measurements as mps
from pennylane.exceptions import DeviceError

from .._differentiable import NO_SECOND_DERIVATIVES, Differentiable
from .._outline import Outline
from .._paulis import PauliSum, sparse_sum
from .._register import Register
from ._libraries import NUMPY, Library, values_of
from ._observables import has_reading, reading_of
from ._operations import Translation, numbers_of
from ._scheduler import Scheduler

# As in `default.qubit`, an outcome that is less likely than this cannot be postselected.
_LEAST_PROBABILITY = 1e-16


def settings_for(outline: Outline, hardware: dict[str, Any]) -> dict[str, Any]:
    return hardware | {"method": "density"} if outline.is_mixed else hardware


def function_of(
    outline: Outline, sums: Sequence[PauliSum], initial_states: Any, hardware: dict[str, Any], tracker: Any
) -> Differentiable:
    settings = settings_for(outline, hardware)
    request = {"observables": [sparse_sum(each) for each in sums], "initial_states": initial_states}

    def backward(values: Any, weights: Any) -> Any:
        if tracker is not None and tracker.active:
            tracker.update(vjp_batches=1, vjps=1)
            tracker.record()
        return outline.run(values, ["gradients"], settings, weights=weights, **request)["gradients"]

    return Differentiable(
        len(sums),
        lambda values: outline.run(values, ["expectations"], settings, **request)["expectations"],
        backward,
        f"{NO_SECOND_DERIVATIVES} Give the QNode max_diff=2, which uses the parameter-shift rule.",
    )


def final_register(translation: Translation, outline: Outline, row: Any, k: int, hardware: dict[str, Any]) -> Register:
    """The state of set k, whose values are `row`, after any postselection."""
    if translation.initial_states is None and not translation.projections:
        return outline.simulate(row, density=outline.is_mixed, **hardware)
    register = Register(outline.num_qubits, density=outline.is_mixed, **hardware)
    if translation.initial_states is not None:
        register.set_state(translation.initial_states[k])
    start = 0
    for step, qubits, outcome in translation.projections:
        outline.copy(start, step).apply(row, register)
        if register.probabilities(qubits)[outcome] < _LEAST_PROBABILITY:
            raise DeviceError("A postselected outcome has the probability 0, so there is no state after it.")
        register.postselect(qubits, outcome)
        start = step
    outline.copy(start).apply(row, register)
    return register


def _moments(register: Register, obs: Any, translation: Translation) -> tuple[float, float]:
    """The expectations of an observable that is given by its matrix, and of its square."""
    matrix = obs.sparse_matrix() if obs.has_sparse_matrix else numbers_of(qp.matrix(obs))
    if register.is_density_matrix:
        image = matrix @ register.density_matrix(translation.qubits(obs.wires)[::-1])
        return np.trace(image).real, np.trace(matrix @ image).real
    axes = [translation.wires.index(wire) for wire in obs.wires]
    state = np.moveaxis(register.numpy().reshape((2,) * register.num_qubits), axes, range(len(axes)))
    rows = state.reshape(2 ** len(axes), -1)
    image = matrix @ rows
    return np.vdot(rows, image).real, np.vdot(image, image).real


def _from_register(mp: Any, translation: Translation, register: Register) -> Any:
    qubits = translation.qubits(mp.wires or translation.wires)[::-1]
    if isinstance(mp, mps.DensityMatrixMP) or (isinstance(mp, mps.StateMP) and register.is_density_matrix):
        return register.density_matrix(qubits)
    if isinstance(mp, mps.PurityMP):
        return 2 ** -register.entropy(qubits, order=2)
    if isinstance(mp, mps.VnEntropyMP):
        return register.entropy(qubits) / math.log2(mp.log_base or math.e)
    if isinstance(mp, mps.MutualInfoMP):
        parts = sum(register.entropy(translation.qubits(wires)) for wires in mp.raw_wires)
        return (parts - register.entropy(qubits)) / math.log2(mp.log_base or math.e)
    if isinstance(mp, (mps.ExpectationMP, mps.VarianceMP)) and mp.obs is not None:
        mean, square = _moments(register, mp.obs, translation)
        return mean if isinstance(mp, mps.ExpectationMP) else square - mean**2
    process = mp.process_density_matrix if register.is_density_matrix else mp.process_state
    # A tape with no wires is simulated on one.
    return process(register.numpy()[: 2 ** len(translation.wires)], qp.wires.Wires(translation.wires))


class ExactTape:
    """Makes a tape's requests. Once all tapes have, `results` gives one for each measurement."""

    def __init__(
        self,
        tape: Any,
        translation: Translation,
        scheduler: Scheduler,
        hardware: dict[str, Any],
        library: Library = NUMPY,
        tracker: Any = None,
    ) -> None:
        self._translation, self._scheduler, self._hardware, self._library = translation, scheduler, hardware, library
        self._values = values_of(translation, library)
        self._measurements = tape.measurements
        self._readings = {
            k: reading_of(mp, tuple(translation.wires))
            for k, mp in enumerate(tape.measurements)
            if (library is not NUMPY or not isinstance(mp, mps.ProbabilityMP)) and has_reading(mp)
        }
        sums = [each for reading in self._readings.values() for each in reading.sums]
        if sums:
            self._means = self._request(
                translation.outline,
                ["expectations", *map(id, sums)],
                lambda outline, values, states: library.apply(
                    function_of(outline, sums, states, hardware, tracker), values
                ),
                lambda register: [register.expectation(each) for each in sums],
            )
        self._arrays = {
            k: request
            for k, mp in enumerate(tape.measurements)
            if k not in self._readings and (request := self._request_array(mp))
        }

    def results(self) -> list[Any]:
        translation = self._translation
        others = [k for k in range(len(self._measurements)) if k not in self._readings and k not in self._arrays]
        found = {k: array() for k, array in self._arrays.items()}
        if others:
            by_set = self._each_set(
                translation.outline,
                lambda register: [_from_register(self._measurements[k], translation, register) for k in others],
            )
            found |= {k: np.array(entries) for k, entries in zip(others, zip(*by_set, strict=True), strict=True)}
        if translation.batch_size is None:
            found = {k: entries[0] for k, entries in found.items()}
        if self._readings:
            found |= self._finished_readings()
        return [found[k] for k in range(len(self._measurements))]

    def _finished_readings(self) -> dict[int, Any]:
        means = self._means() if self._translation.batch_size is not None else self._means()[0]
        is_plain = all(reading.finish is None for reading in self._readings.values())
        if is_plain:
            return dict(zip(self._readings, self._library.unstack(means), strict=True))
        found, start = {}, 0
        for k, (sums, finish) in self._readings.items():
            own = means[..., start : start + len(sums)]
            found[k] = self._library.unstack(own)[0] if finish is None else finish(own)
            start += len(sums)
        return found

    def _request_array(self, mp: Any) -> Callable[[], Any] | None:
        """For the measurements that a batch gives as they are."""
        translation = self._translation
        qubits = list(translation.qubits(mp.wires or translation.wires)[::-1])
        if isinstance(mp, mps.ProbabilityMP) and qubits:
            outline, name = translation.rotated(mp.diagonalizing_gates()), "probabilities"
            read: Callable[[Register], Any] = functools.partial(Register.probabilities, qubits=qubits)
        elif type(mp) is mps.StateMP and qubits == list(range(translation.outline.num_qubits)):
            outline, read = translation.outline, Register.numpy
            name, qubits = "density_matrices" if outline.is_mixed else "states", []
        else:
            return None
        settings = settings_for(outline, self._hardware)
        return self._request(
            outline,
            [name, *qubits],
            lambda own, values, states: own.run(values, [name], settings, qubits=qubits, initial_states=states)[name],
            read,
        )

    def _request(
        self, outline: Outline, purpose: list[Any], compute: Any, read: Callable[[Register], Any]
    ) -> Callable[[], Any]:
        """A batch cannot postselect, so then `read` gets each set's register."""
        if self._translation.projections:
            return lambda: np.array(self._each_set(outline, read))
        return self._scheduler.request(self._translation, outline, self._values, self._library, purpose, compute)

    def _each_set(self, outline: Outline, read: Callable[[Register], Any]) -> list[Any]:
        rows = enumerate(self._values)
        return [read(final_register(self._translation, outline, row, k, self._hardware)) for k, row in rows]
