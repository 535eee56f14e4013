"""Decides which circuits go to Stim, which is an optional package."""

from __future__ import annotations

import functools
import json
import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._paulis import PauliSumLike, sparse_sum

# The values of CircuitFaultCode for a state that does not fit, and for an instruction that the method cannot serve.
MEMORY_FAULT, METHOD_FAULT = 5, 6

_T = TypeVar("_T")


def is_stabilizer(method: object) -> bool:
    return str(method).lower() == "stabilizer"


def is_installed() -> bool:
    return find_spec("stim") is not None


@functools.cache
def _was_installed() -> bool:
    """For what every call asks, since the search takes longer than a small circuit does."""
    return is_installed()


def _method_fault(message: str) -> _core.Error:
    error = _core.Error(message)
    vars(error).update(code=METHOD_FAULT, cause=message)
    return error


def run_on_stim(
    circuit: _core.Circuit, options: _core.Options, observables: Sequence[_core.SparsePauliSum] = ()
) -> dict[str, Any]:
    """The fields that `circuit.run(options)` gives, with `means` and `errors` for the observables."""
    start = time.perf_counter()
    # The library checks each observable, and keeps the final state for the last. Only the widest can be too wide.
    for observable in sorted(observables, key=lambda each: max(each.terms()[3], default=0)):
        options.set_observable(observable)
    description = json.loads(circuit.clifford_steps(options))
    if not is_installed():
        raise _method_fault("A Clifford circuit of any width can run on Stim. To get it, run: pip install stim")
    from ._stim import StimCircuit

    shots, seed = description["shots"], description["seed"]
    found = StimCircuit(description).sample(shots, seed, observables, records=description["recordsShots"])
    return {
        "counts": found.counts,
        "snapshots": [],
        "record": found.record,
        "noise_rule_uses": found.rule_uses,
        "shots": shots,
        "seed": seed,
        "means": found.means,
        "errors": found.errors,
        "device": "cpu",
        "is_density_matrix": False,
        "is_stabilizer": True,
        "num_simulated_qubits": description["numQubits"],
        "num_threads": 1,
        "num_gates": description["kinds"].count("g"),
        "num_histories": shots,
        "seconds": time.perf_counter() - start,
    }


def or_on_stim(options: _core.Options, natively: Callable[[], _T], on_stim: Callable[[], _T]) -> _T:
    """Turns to Stim if the whole state does not fit, and the live qubits would be slow. If Stim cannot serve, they run
    however long they take, and a refusal for memory gains Stim's reason."""
    note = None
    for is_impatient in (True, False) if _was_installed() else (False,):
        options.set("patience", str(int(is_impatient)))
        try:
            return natively()
        except _core.Error as error:
            if error.code != MEMORY_FAULT:
                raise
            refusal = error
        finally:
            options.set("patience", "0")
        if note is None:
            try:
                return on_stim()
            except _core.Error as error:
                if error.code != METHOD_FAULT:
                    raise
                note = str(error) if "pip install" in str(error) else f"Nor can Stim run it. {error}"
    explained = _core.Error(f"{refusal}\n{note}")
    vars(explained).update(vars(refusal), cause=f"{refusal.cause}\n{note}")
    raise explained


def by_method(method: object, options: _core.Options, natively: Callable[[], _T], on_stim: Callable[[], _T]) -> _T:
    if is_stabilizer(method):
        return on_stim()
    return or_on_stim(options, natively, on_stim) if str(method).lower() == "auto" else natively()


def run(circuit: _core.Circuit, options: _core.Options, method: str, observable: PauliSumLike | None) -> dict[str, Any]:
    """As `circuit.run(options)`, whose options have this observable."""

    def on_stim() -> dict[str, Any]:
        fields = run_on_stim(circuit, options, [] if observable is None else [sparse_sum(observable)])
        means, errors = fields.pop("means"), fields.pop("errors")
        return fields | {"expectation": float(means.sum()), "expectation_error": float(errors.sum())}

    return by_method(method, options, lambda: circuit.run(options), on_stim)


def run_batch_on_stim(
    circuit: _core.Circuit,
    options: _core.Options,
    num_sets: int,
    arrays: dict[str, Any],
    observables: Sequence[_core.SparsePauliSum],
    _qubits: Sequence[int],
    seeds: NDArray[np.uint64] | None,
    wants_counts: bool,
    progress: Callable[[float], object] | None,
) -> dict[str, Any]:
    """As `_core.run_batch`, one set after another."""
    if others := sorted(arrays.keys() - {"values", "expectations", "expectation_errors"}):
        raise _method_fault(f"The stabilizer method has counts and expectations, but no {others[0].replace('_', ' ')}.")
    if not isinstance(values := arrays["values"], np.ndarray):
        raise _method_fault("The stabilizer method runs on the CPU. Move the values to the host.")
    start, outcomes = time.perf_counter(), []
    for k, row in enumerate(values.reshape(num_sets, values.shape[-1])):
        options.set_values(row)
        if seeds is not None:
            options.set("seed", str(seeds[k]))
        fields = run_on_stim(circuit, options, observables)
        for name, key in (("expectations", "means"), ("expectation_errors", "errors")):
            if name in arrays:
                arrays[name].reshape(num_sets, -1)[k] = fields[key]
        if wants_counts:
            outcomes.append({name: fields[name] for name in ("counts", "record", "snapshots")})
        if progress is not None:
            progress((k + 1) / num_sets)
    return {
        "outcomes": outcomes,
        "device": "cpu",
        "is_density_matrix": False,
        "is_stabilizer": True,
        "num_simulated_qubits": circuit.num_qubits(),
        "num_threads": 1,
        "seconds": time.perf_counter() - start,
    }


def batch_runner(method: object, observable: PauliSumLike | None) -> Callable[..., dict[str, Any]]:
    """What stands in for `_core.run_batch`, for options that have this method and observable."""

    def runner(*request: Any) -> dict[str, Any]:
        def on_stim() -> dict[str, Any]:
            parts = list(request)
            if observable is not None:
                parts[4] = [sparse_sum(observable)]
            return run_batch_on_stim(*parts)

        return by_method(method, request[1], lambda: _core.run_batch(*request), on_stim)

    return runner
