"""Energies and gradients for many sets of values, on the package warpquest and on JAX."""

import functools
import importlib
import itertools
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

NUM_LAYERS = 4
TOLERANCE = 1e-10
PAULIS = {"X": np.array([[0, 1], [1, 0]]), "Y": np.array([[0, -1j], [1j, 0]]), "Z": np.diag([1, -1])}

# JAX's gradient keeps hundreds of states for each set, so it gets only as many sets as have this many amplitudes.
JAX_AMPLITUDES = {"cpu": 2**19, "gpu": 2**22}

Reals = NDArray[np.float64]
Calculation = Callable[[Reals], Any]
Versions = list[Future[Calculation]]


class Rotation(NamedTuple):
    """About a Pauli string, by one of its layer's angles."""

    paulis: dict[int, str]
    angle: int
    control: int | None = None


class Layer(NamedTuple):
    rotations: list[Rotation]
    has_chain: bool = False  # Whether a CX from each qubit to the next follows.

    @property
    def num_angles(self) -> int:
        return 1 + max(rotation.angle for rotation in self.rotations)


def _tilts(n: int) -> list[Rotation]:
    return [Rotation({q: "Y"}, q) for q in range(n)]


def _string(n: int, first: int) -> dict[int, str]:
    return {(first + k) % n: letter for k, letter in enumerate(("XZY", "YXX", "ZXZ")[first % 3])}


LAYERS: dict[str, Callable[[int], Layer]] = {
    "ansatz": lambda n: Layer([Rotation({q: p}, k * n + q) for q in range(n) for k, p in enumerate("YZ")], True),
    "controlled": lambda n: Layer([*_tilts(n), *(Rotation({q + 1: "X"}, n + q, q) for q in range(n - 1))]),
    "pauli": lambda n: Layer([*_tilts(n), *(Rotation(_string(n, q), n + q) for q in range(n - 2))]),
    "shared": lambda n: Layer(
        [*(Rotation({q: "X"}, 0) for q in range(n)), *(Rotation({q: "Z", (q + 1) % n: "Z"}, 1) for q in range(n))]
    ),
}


def on_warpquest(layer: Layer, num_qubits: int, device: str) -> list[Calculation]:
    warpquest = importlib.import_module("warpquest")
    circuit = warpquest.Circuit(num_qubits)
    for angles in circuit.parameter_array("w", NUM_LAYERS, layer.num_angles):
        for paulis, angle, control in layer.rotations:
            if control is None:
                circuit.pauli_rotation(angles[angle], " ".join(f"{letter}{q}" for q, letter in paulis.items()))
            else:
                circuit.crx(angles[angle], control, *paulis)
        for qubit in range(num_qubits - 1 if layer.has_chain else 0):
            circuit.cx(qubit, qubit + 1)
    terms = [f"Z{q} Z{q + 1}" for q in range(num_qubits - 1)] + [f"X{q}" for q in range(num_qubits)]
    observable = warpquest.PauliSum(dict.fromkeys(terms, 1))
    return [functools.partial(method, observable, device=device) for method in (circuit.expectation, circuit.gradient)]


def on_jax(layer: Layer, num_qubits: int, device: str, values: Reals, pool: Executor) -> list[Versions]:
    """The energy and the gradient, each in two versions, since neither is always the faster. The pool compiles them."""
    jax, jnp = importlib.import_module("jax"), importlib.import_module("jax.numpy")
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_default_device", jax.devices(device)[0])
    size = 2**num_qubits

    def bit(qubit: int) -> Any:
        return jnp.arange(size) >> qubit & 1

    def times_string(state: Any, paulis: dict[int, str]) -> Any:
        for qubit, letter in paulis.items():
            if letter != "X":
                state = state * (1 - 2 * bit(qubit)) * (1j if letter == "Y" else 1)
            if letter != "Z":
                state = jnp.flip(state.reshape(-1, 2, 2**qubit), 1).ravel()
        return state

    def times_matrix(state: Any, qubit: int, matrix: Any) -> Any:
        pairs = state.reshape(-1, 2, 2**qubit)
        return jnp.stack([row[0] * pairs[:, 0] + row[1] * pairs[:, 1] for row in matrix], 1).ravel()

    def apply_layer(uses_matrices: bool, state: Any, angles: Any) -> tuple[Any, None]:
        cosines, sines = jnp.cos(angles / 2), jnp.sin(angles / 2)
        for (qubits, control), rotations in itertools.groupby(layer.rotations, lambda r: ([*r.paulis], r.control)):
            rotated = state
            if uses_matrices and len(qubits) == 1:
                matrix = np.eye(2)
                for paulis, angle, _ in rotations:
                    matrix = cosines[angle] * matrix - 1j * sines[angle] * (PAULIS[paulis[qubits[0]]] @ matrix)
                rotated = times_matrix(state, qubits[0], matrix)
            else:
                for paulis, angle, _ in rotations:
                    rotated = cosines[angle] * rotated - 1j * sines[angle] * times_string(rotated, paulis)
            state = rotated if control is None else jnp.where(bit(control), rotated, state)
        # The chain's gates together only permute the amplitudes.
        indices = jnp.arange(size)
        return state[(indices ^ indices << 1) % size] if layer.has_chain else state, None

    def energy(uses_matrices: bool, row: Any) -> Any:
        start = jnp.asarray(jnp.arange(size) == 0, complex)
        state, _ = jax.lax.scan(functools.partial(apply_layer, uses_matrices), start, row.reshape(NUM_LAYERS, -1))
        diagonal = sum(1 - 2 * (bit(q) ^ bit(q + 1)) for q in range(num_qubits - 1))
        return jnp.vdot(state, diagonal * state + sum(times_string(state, {q: "X"}) for q in range(num_qubits))).real

    energies = [functools.partial(energy, uses_matrices) for uses_matrices in (False, True)]
    return [
        [pool.submit(jax.jit(jax.vmap(version)).lower(values).compile) for version in versions]
        for versions in (energies, map(jax.grad, energies))
    ]


def measure(calculation: Calculation, values: Reals) -> tuple[float, Reals]:
    """The best microseconds for each set, in up to five calls or about a second; and the results."""
    seconds: list[float] = []
    while len(seconds) < 2 or (len(seconds) < 5 and sum(seconds) < 1):
        start = time.perf_counter()
        results = np.asarray(calculation(values))
        seconds.append(time.perf_counter() - start)
    return 1e6 * min(seconds) / len(values), results
