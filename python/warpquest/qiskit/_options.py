"""The options of a Simulator, which are Aer's."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping
from typing import Any

from .. import _core
from .._arguments import GPU_FLAGS, PRECISION_BITS, choice, whole
from .._options import make_options
from ._errors import refusal, reworded

METHODS = ("automatic", "statevector", "density_matrix", "unitary", "superop")
# What these would save or sample is had from a state vector or a density matrix.
SUBSTITUTED_METHODS = ("stabilizer", "extended_stabilizer", "matrix_product_state", "tensor_network")

_OBEYED = {
    "shots": 1024,
    "seed_simulator": None,
    "memory": False,
    "noise_model": None,
    "method": "automatic",
    "device": "auto",
    "precision": "double",
    "max_parallel_threads": None,
    "max_memory_mb": None,
    "zero_threshold": 1e-10,
    "enable_truncation": True,
}
# These make Aer's matrix product states approximate, which no method here imitates.
_TRUNCATIONS = {"matrix_product_state_max_bond_dimension": None, "matrix_product_state_truncation_threshold": 1e-16}
# These choose how Aer computes, and not what an exact simulation gives.
_TUNING = """
    accept_distributed_results batched_shots_gpu batched_shots_gpu_max_qubits blocking_enable blocking_qubits
    chop_threshold chunk_swap_buffer_qubits cuStateVec_enable executor
    extended_stabilizer_approximation_error extended_stabilizer_metropolis_mixing_time
    extended_stabilizer_norm_estimation_repetitions extended_stabilizer_norm_estimation_samples
    extended_stabilizer_parallel_threshold extended_stabilizer_probabilities_snapshot_samples
    extended_stabilizer_sampling_method fusion_enable fusion_max_qubit fusion_parallelization_threshold
    fusion_threshold fusion_verbose max_job_size max_parallel_experiments max_parallel_shots max_shot_size mps_lapack
    mps_log_data mps_omp_threads mps_parallel_threshold mps_sample_measure_algorithm mps_swap_direction
    num_threads_per_device runtime_parameter_bind_enable shot_branching_enable shot_branching_sampling_enable
    stabilizer_max_snapshot_probabilities statevector_parallel_threshold statevector_sample_measure_opt
    tensor_network_num_sampling_qubits use_cuTensorNet_autotuning validation_threshold
"""
DEFAULTS: dict[str, Any] = _OBEYED | _TRUNCATIONS | dict.fromkeys(_TUNING.split())

_RANGES = {
    "shots": (1, _core.MAX_SHOTS),
    "seed_simulator": (0, _core.MAX_SEED // 2),
    "max_parallel_threads": (0, _core.MAX_INT),
    "max_memory_mb": (-1, _core.MAX_SHOTS),
}
_CHOICES: dict[str, Any] = {"method": METHODS + SUBSTITUTED_METHODS, "device": GPU_FLAGS, "precision": PRECISION_BITS}


def checked(name: str, value: Any) -> Any:
    """The value to store for an option. None restores the default."""
    if name not in DEFAULTS:
        raise refusal(f"There is no option {name!r}. The options are {', '.join(_OBEYED)}, and those that tune Aer.")
    if value is None:
        return DEFAULTS[name]
    try:
        if name in _RANGES and not (name == "seed_simulator" and hasattr(value, "integers")):
            return whole(f"option {name}", value, *_RANGES[name])
        if name in _CHOICES:
            word = choice(name, value, {word: word for word in _CHOICES[name]})
            return value if name == "device" else word
    except _core.Error as error:
        raise reworded(error, "Invalid option") from None
    if name == "noise_model" and not hasattr(value, "noise_instructions"):
        raise TypeError("The noise_model must be a qiskit_aer.noise.NoiseModel.")
    return value


def for_run(defaults: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """As in Aer, None leaves the back end's value, except that it removes a noise model."""
    if "parameterizations" in changes:
        raise refusal("The option parameterizations is internal to Aer. Pass parameter_binds instead.")
    # Qiskit's own primitives and experiments pass options for hardware, so these cannot be refused.
    if unknown := sorted(name for name, value in changes.items() if name not in DEFAULTS and value is not None):
        warnings.warn(f"WarpQuEST ignores the options {unknown}. It has {list(_OBEYED)}.", stacklevel=3)
    given = {name: value for name, value in changes.items() if value is not None or name == "noise_model"}
    chosen = {name: checked(name, given.get(name, defaults[name])) for name in DEFAULTS}
    if chosen["method"] == "matrix_product_state":
        for name, default in _TRUNCATIONS.items():
            if chosen[name] != default and (default is None or chosen[name] > default):
                raise refusal(f"WarpQuEST simulates exactly, and cannot truncate as {name} asks. Remove that option.")
    return chosen


def memory_limit_mb(options: Mapping[str, Any]) -> int:
    """The option max_memory_mb, or else all the machine's memory."""
    limit: int = options["max_memory_mb"] or -1
    return limit if limit > 0 else os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20


def library_options(options: Mapping[str, Any]) -> _core.Options:
    """Where and how precisely the library is to run."""
    threads = {"threads": count} if (count := options.get("max_parallel_threads")) else {}
    return make_options(device=options["device"], precision=options["precision"], **threads)
