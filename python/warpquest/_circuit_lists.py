"""Runs a list of different circuits, spread over the threads."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from typing import Any

from . import _core, _stabilizer
from ._arguments import Device, Method, Precision, whole
from ._circuit import Circuit, Result
from ._noise import NoiseLike
from ._options import make_options
from ._paulis import PauliSumLike
from ._program import Values

MAX_QUBITS_IN_LIST = 20
"""The library gives a wider state all the threads, so a list gains nothing by holding it."""


def run_circuits(
    circuits: Iterable[Circuit],
    values: Sequence[Values] | None = None,
    *,
    shots: int = 1024,
    seed: int | None = None,
    noise: NoiseLike | None = None,
    method: Method = "auto",
    observable: PauliSumLike | None = None,
    record: bool = False,
    device: Device = "auto",
    precision: Precision = "double",
) -> list[Result]:
    """What `Circuit.run` gives for each circuit, with `values[k]` and the seed `seed + k` for circuit k.

    Small circuits each take one thread, which does not change their counts.
    """
    listed = list(circuits)
    if not all(isinstance(circuit, Circuit) for circuit in listed):
        raise TypeError("run_circuits takes a list of warpquest.Circuit.")
    all_values = [None] * len(listed) if values is None else list(values)
    if len(all_values) != len(listed):
        raise _core.Error(f"run_circuits: there are {len(listed)} circuits, but {len(all_values)} sets of values.")
    first = None if seed is None else whole("seed", seed, 0, _core.MAX_SEED)
    seeds = [None if first is None else (first + k) & _core.MAX_SEED for k in range(len(listed))]
    named: dict[str, Any] = {
        "shots": shots,
        "noise": noise,
        "method": method,
        "observable": observable,
        "device": device,
        "precision": precision,
    }

    results: dict[int, Result] = {}
    small = [k for k, circuit in enumerate(listed) if circuit.num_qubits <= MAX_QUBITS_IN_LIST]
    # If one is refused, they all run alone below, where the error gets its position and Stim can step in.
    with suppress(_core.Error), ExitStack() as stack:
        options = {k: make_options(seed=seeds[k], **named) for k in small if not _stabilizer.is_stabilizer(method)}
        natives = []
        for k, own in options.items():
            own.set_record(bool(record))
            natives.append(stack.enter_context(listed[k]._program.bound(all_values[k], own)))
        for k, fields in zip(options, _core.run_list(natives, list(options.values())), strict=True):
            listed[k]._read_outcomes(fields, fields["shots"])
            if observable is None:
                fields.update(expectation=None, expectation_error=None)
            results[k] = Result(**fields)

    for k in sorted(set(range(len(listed))) - results.keys()):
        try:
            results[k] = listed[k].run(all_values[k], seed=seeds[k], record=record, **named)
        except _core.Error as error:
            blamed = _core.Error(f"In circuit {k}, numbered from 0: {error}")
            vars(blamed).update(vars(error))
            raise blamed from None
    return [results[k] for k in range(len(listed))]
