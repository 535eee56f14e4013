"""Chooses a method for a translated circuit, and runs it for sets of values, in the library or on Stim."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core, _stabilizer
from .._batches import run_sets
from .._circuit_lists import MAX_QUBITS_IN_LIST
from ._errors import is_memory_failure, memory_failure
from ._options import SUBSTITUTED_METHODS, library_options
from ._saves import AMPLITUDES
from ._translation import Translation

# Up to here, the automatic method takes a mean over noise exactly, on a density matrix.
_MAX_QUBITS_FOR_EXACT_NOISE = 12
# Up to here a density matrix costs next to nothing, so the automatic method follows Aer even if no error acts.
_MAX_QUBITS_FOR_AERS_CHOICE = 5
_OF_VECTORS = ("save_statevector", "save_statevector_dict", "save_amplitudes", "set_statevector", "initialize")
_LIBRARY_METHODS = {
    "automatic": "auto",
    "statevector": "trajectories",
    "unitary": "trajectories",
    "density_matrix": "density",
    "superop": "density",
}


def state_method(names: set[str], method: str) -> str:
    """The method for a circuit that has these instructions, as far as they decide it."""
    if method in SUBSTITUTED_METHODS:
        method = "automatic"
    return "density_matrix" if method == "automatic" and names & {"set_density_matrix", "superop"} else method


def aer_prefers_density(translation: Translation, shots: int) -> bool:
    """Aer's rule, which decides what save_state and the saves by shot hold under the automatic method."""
    return (
        translation.has_quantum_errors
        and not translation.program.is_dynamic
        and shots > 2 ** len(translation.active_qubits)
        and translation.names.isdisjoint(_OF_VECTORS)
    )


class Simulation:
    """A finished translation, and the options of its runs."""

    def __init__(self, translation: Translation, options: Mapping[str, Any], wants_mean: bool = False) -> None:
        """With `wants_mean`, the caller will ask for expectations."""
        self.translation, self._shots = translation, options["shots"]
        program = translation.program
        self.method = program.method
        limit, size = options["max_memory_mb"] or -1, len(translation.active_qubits) * (1 + program.is_doubled)
        amplitude_bytes = 16 if options["precision"] == "double" else 8
        if self.method == "automatic":
            is_tight = 0 < limit < amplitude_bytes << 2 * size >> 20
            self.method = "statevector" if is_tight else self._automatic_method(wants_mean)
        is_density = _LIBRARY_METHODS[self.method] == "density"
        self.is_random = program.is_dynamic or (program.is_mixed and not is_density)
        """Whether the shots can end in different states."""
        self._num_bits = size * (1 + is_density)
        self.required_mb = amplitude_bytes << self._num_bits >> 20
        self._may_use_stim = options["method"] in ("automatic", *SUBSTITUTED_METHODS) and not translation.saves
        self._prefers_stim = self._may_use_stim and options["method"] == "stabilizer" and _stabilizer.is_installed()
        self._refusal: _core.Error | None = None
        if 0 < limit < self.required_mb:
            cause = (
                f"Required memory: {self.required_mb}M, max memory: {limit}M. Raise max_memory_mb, or use fewer qubits."
            )
            self._refusal = memory_failure(cause)
        self.options = library_options(options)
        self.options.set("method", _LIBRARY_METHODS[self.method])
        self.options.set("shots", str(self._shots))

    def _automatic_method(self, wants_mean: bool) -> str:
        """Counts are alike by either method, so the library may choose. What is saved can depend on the choice."""
        translation = self.translation
        program, saves = translation.program, translation.saves.values()
        size = len(translation.active_qubits)
        if any(save.kind == AMPLITUDES for save in saves):
            return "statevector"
        if not program.is_mixed:
            follows_aer = size <= _MAX_QUBITS_FOR_AERS_CHOICE and aer_prefers_density(translation, self._shots)
            return "density_matrix" if follows_aer else "statevector"
        if not saves and not wants_mean:
            return "automatic"
        if any(not save.subtype.endswith("average") or save.name == "save_expval_var" for save in saves):
            return "density_matrix" if aer_prefers_density(translation, self._shots) else "statevector"
        return "density_matrix" if size <= _MAX_QUBITS_FOR_EXACT_NOISE and not program.is_dynamic else "automatic"

    @property
    def is_small(self) -> bool:
        """Whether the library may give it one thread of many, as one of a list."""
        return self._num_bits <= MAX_QUBITS_IN_LIST and self._refusal is None and not self._prefers_stim

    def bind(self, values: NDArray[np.float64], seed: int) -> _core.Options:
        """The options for one set of values."""
        self.options.set("seed", str(seed))
        if values.size:
            self.options.set_values(values)
        return self.options

    def run(self, circuit: _core.Circuit, values: NDArray[np.float64], seeds: ArrayLike) -> list[dict[str, Any]]:
        """For each row of values, the outcomes and a description of the run."""
        fields = self._run_sets(circuit, values, seeds, ["counts"])
        fields["seconds"] /= max(len(values), 1)
        return [fields | outcomes for outcomes in fields["outcomes"]]

    def estimate(
        self,
        circuit: _core.Circuit,
        values: NDArray[np.float64],
        seeds: ArrayLike,
        observables: Sequence[_core.SparsePauliSum],
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The means and their standard errors, with a row for each row of values."""
        fields = self._run_sets(circuit, values, seeds, ["expectations", "expectation_errors"], observables)
        return fields["expectations"], fields["expectation_errors"]

    def _run_sets(
        self,
        circuit: _core.Circuit,
        values: NDArray[np.float64],
        seeds: ArrayLike,
        wanted: list[str],
        observables: Sequence[_core.SparsePauliSum] = (),
    ) -> dict[str, Any]:
        try:
            numbers = np.array(seeds, np.uint64)
            return run_sets(
                circuit, self.options, values, wanted, observables=observables, seeds=numbers, runner=self._run_batch
            )
        except _core.Error as error:
            raise self.translation.blamed(error) from None

    def _run_batch(self, *request: Any) -> dict[str, Any]:
        """Aer's other methods are exact too, so a circuit that Stim cannot run is not refused for that."""

        def natively() -> dict[str, Any]:
            if self._refusal is not None:
                raise self._refusal
            try:
                return _core.run_batch(*request)
            except _core.Error as error:
                is_whole = "light cone" not in error.cause
                if is_memory_failure(error) and is_whole and 0 < self.required_mb.bit_length() <= 64:
                    raise memory_failure(f"{error.cause.rstrip('.')}. Required memory: {self.required_mb}M.") from None
                raise

        def on_stim() -> dict[str, Any]:
            if self.translation.program.is_mixed:
                self.options.set("shots", str(self._shots))
            return _stabilizer.run_batch_on_stim(*request)

        if self._prefers_stim:
            try:
                return on_stim()
            except _core.Error as error:
                if error.code != _stabilizer.METHOD_FAULT:
                    raise
        return _stabilizer.or_on_stim(self.options, natively, on_stim) if self._may_use_stim else natively()
