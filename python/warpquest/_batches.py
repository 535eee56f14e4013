"""Runs a circuit for many sets of values. This is a layer over batches.h."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import Device, Method, Precision, whole
from ._gpu_arrays import GpuArray, borrowed, is_on_gpu, uploaded
from ._noise import NoiseLike

Progress: TypeAlias = bool | Callable[[float], object]
_Array: TypeAlias = NDArray[Any] | _core.GpuArray

_COMPLEX = ("initial_states", "states", "density_matrices")


class BatchOptions(TypedDict, total=False):
    """The keywords of `Circuit.run_batch` that say how it runs."""

    initial_state: ArrayLike | None
    initial_states: ArrayLike | None
    noise: NoiseLike | None
    method: Method
    shots: int
    seed: int | ArrayLike | None
    device: Device
    precision: Precision
    collective: bool
    progress: Progress


@dataclass(frozen=True)
class BatchResult:
    """What `Circuit.run_batch` found. What was not asked for is None.

    The first axes of each array are those of `shape`. If any input was on the GPU, the arrays are `GpuArray`s.
    """

    shape: tuple[int, ...]
    """Of the sets."""
    device: str
    is_density_matrix: bool
    num_simulated_qubits: int
    num_threads: int
    seconds: float
    expectations: Any = None
    """The last axis is that of the observables."""
    expectation_errors: Any = None
    """Their standard errors over shots, unless they are on the GPU. They are 0 unless shots end in different states."""
    gradients: Any = None
    """Of the observables' weighted sum. The last axis is that of the variables."""
    jacobians: Any = None
    """The last two axes are those of the observables and the variables."""
    probabilities: Any = None
    states: Any = None
    density_matrices: Any = None
    counts: list[dict[str, int]] | None = None
    """One for each set, with the last axis of `shape` running fastest. So are `records` and `snapshots`."""
    records: list[list[str]] | None = None
    snapshots: list[dict[str, Any]] | None = None
    is_stabilizer: bool = False
    """Whether Stim ran the circuit."""


def _input(role: str, given: Any, dtype: type[np.generic], size: int, meaning: str) -> _Array:
    array: _Array
    if isinstance(given, _core.GpuArray):
        array = given
    elif is_on_gpu(given):
        array = borrowed(role, given, dtype)
    elif dtype is np.float64 and np.iscomplexobj(given):
        raise TypeError(f"The {role} are complex. Make them real.")
    else:
        array = np.asarray(given, dtype)
    if array.shape[-1:] != (size,):
        raise _core.Error(f"The {role} have the shape {array.shape}, but its last number must be {size}: {meaning}.")
    return array


def _shape_of(inputs: Mapping[str, _Array], seeds: NDArray[np.uint64] | None) -> tuple[int, ...]:
    if len(inputs) == 1 and seeds is None:
        return inputs["values"].shape[:-1]
    shapes = {name.replace("_", " "): array.shape[:-1] for name, array in inputs.items()}
    if seeds is not None:
        shapes["seeds"] = seeds.shape
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        found = ", ".join(f"the {name} have {shape}" for name, shape in shapes.items() if shape)
        raise _core.Error(f"The shapes of the sets do not broadcast together: {found}.") from None


def _spread(name: str, array: _Array, shape: tuple[int, ...], on_gpu: bool) -> _Array:
    """The array with a row for each set, on the batch's device."""
    if isinstance(array, _core.GpuArray):
        if math.prod(array.shape[:-1]) != math.prod(shape):
            raise _core.Error(
                f"The {name.replace('_', ' ')} are on the GPU, where they are not broadcast. Give them the shape "
                f"{(*shape, array.shape[-1])} in place of {array.shape}."
            )
        return array
    if array.shape[:-1] != shape:
        array = np.broadcast_to(array, (*shape, array.shape[-1]))
    if not (array.flags.c_contiguous and array.flags.aligned):
        array = array.copy()
    return uploaded(array) if on_gpu else array


def seeds_of(given: ArrayLike) -> NDArray[np.uint64]:
    numbers = np.asarray(given, object)
    return np.array([whole("seed", seed, 0, _core.MAX_SEED) for seed in numbers.flat], np.uint64).reshape(numbers.shape)


@contextmanager
def _reporter(progress: Progress) -> Iterator[Callable[[float], object] | None]:
    """True stands for a bar on standard error, which is erased at the end."""
    if callable(progress) or not progress:
        yield progress if callable(progress) else None
        return
    width = 30

    def draw(fraction: float) -> None:
        print(f"\r[{'#' * int(width * fraction):{width}}] {fraction:4.0%}", end="", file=sys.stderr, flush=True)

    try:
        yield draw
    finally:
        print("\r" + " " * (width + 7), end="\r", file=sys.stderr, flush=True)


def run_sets(
    circuit: _core.Circuit,
    options: _core.Options,
    values: _Array,
    wanted: Collection[str],
    *,
    observables: Sequence[_core.SparsePauliSum] = (),
    qubits: Sequence[int] = (),
    weights: ArrayLike | None = None,
    initial_states: ArrayLike | None = None,
    seeds: NDArray[np.uint64] | None = None,
    first_seed: int | None = None,
    progress: Progress = False,
    runner: Callable[..., dict[str, Any]] = _core.run_batch,
) -> dict[str, Any]:
    """The fields of a BatchResult, for the arrays that are `wanted`, with "outcomes" in place of the three lists.

    If "counts" is wanted, "outcomes" has for each set the "counts", "record" and "snapshots" of `_core.Circuit.run`.
    `values` has the variables along its last axis. With no `observables`, the options' one is used, and has no axis.
    With `first_seed`, set k takes that seed plus k. `runner` stands in for `_core.run_batch`.
    """
    sums = (len(observables),) if observables else ()
    inputs = {"values": values}
    if weights is not None:
        inputs["weights"] = _input("weights", weights, np.float64, math.prod(sums), "one for each observable")
    if initial_states is not None:
        size = 2 ** circuit.num_qubits()
        inputs["initial_states"] = _input("initial states", initial_states, np.complex128, size, "each is a vector")
    shape = _shape_of(inputs, seeds)
    num_sets = math.prod(shape)
    if seeds is not None:
        seeds = np.broadcast_to(seeds, shape).flatten()
    elif first_seed is not None:
        seeds = np.arange(num_sets, dtype=np.uint64) + np.uint64(first_seed)
    on_gpu = _core.GpuArray in map(type, inputs.values())
    arrays = {name: _spread(name, array, shape, on_gpu) for name, array in inputs.items()}

    fields: dict[str, Any] = {"shape": shape}
    for name in wanted:
        if name == "counts" or (on_gpu and name == "expectation_errors"):
            continue
        full = (*shape, *_row_shape(name, sums, values.shape[-1], len(qubits), circuit))
        dtype = np.complex128 if name in _COMPLEX else np.float64
        # The library writes a density matrix column by column.
        is_transposed = name == "density_matrices"
        if on_gpu:
            arrays[name] = native = _core.GpuArray(full, dtype is np.complex128)
            fields[name] = GpuArray(native, dtype, is_transposed=is_transposed)
        else:
            arrays[name] = array = np.empty(full, dtype)
            fields[name] = array.swapaxes(-1, -2) if is_transposed else array
    request = circuit, options, num_sets, arrays, observables, qubits, seeds, "counts" in wanted
    if progress is False:
        return fields | runner(*request, None)
    with _reporter(progress) as report:
        return fields | runner(*request, report)


def _row_shape(
    name: str, sums: tuple[int, ...], num_variables: int, num_qubits: int, circuit: _core.Circuit
) -> tuple[int, ...]:
    if name in ("expectations", "expectation_errors"):
        return sums
    if name in ("gradients", "jacobians"):
        return (*sums, num_variables) if name == "jacobians" else (num_variables,)
    width = (name == "probabilities" and num_qubits) or circuit.num_qubits()
    row: tuple[int, ...] = (2**width,) * (2 if name == "density_matrices" else 1)
    if math.prod(row) > 2**40:
        raise _core.Error(
            f"The {name.replace('_', ' ')} of {width} qubits fit in no memory. Ask for the probabilities of fewer "
            "qubits, or for counts."
        )
    return row
