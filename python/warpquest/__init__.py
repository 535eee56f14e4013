"""A state-vector and density-matrix quantum simulator for GPUs, CPUs and clusters.

>>> import warpquest as wq
>>> bell = wq.Circuit(2).h(0).cx(0, 1)
>>> sorted(bell.run(shots=1000).counts)
['00', '11']
>>> round(bell.expectation("X0 X1"), 6)
1.0

Qubit 0 is the lowest bit of an amplitude's index, and the rightmost character of an outcome or a Pauli label.
The modules `qiskit`, `pennylane`, `cirq`, `torch` and `jax` serve the users of those packages.
"""

from ._batches import BatchResult
from ._circuit import Circuit, Result
from ._circuit_lists import run_circuits
from ._core import Error
from ._core import version as _version
from ._expressions import Expression
from ._gpu_arrays import GpuArray
from ._noise import NoiseModel
from ._paulis import PauliSum
from ._profile import Profile, ProfileEntry, profile, region
from ._register import Register
from ._runtime import Environment, environment, init, random_state, seed, set_random_state, synchronize
from ._settings import Settings, settings

__version__: str = _version

__all__ = [
    "BatchResult",
    "Circuit",
    "Environment",
    "Error",
    "Expression",
    "GpuArray",
    "NoiseModel",
    "PauliSum",
    "Profile",
    "ProfileEntry",
    "Register",
    "Result",
    "Settings",
    "environment",
    "init",
    "profile",
    "random_state",
    "region",
    "run_circuits",
    "seed",
    "set_random_state",
    "settings",
    "synchronize",
]
