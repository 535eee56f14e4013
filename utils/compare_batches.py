#!/usr/bin/env python3
"""Times energies and gradients for many sets of values, on the package warpquest and on JAX if it is installed.

    utils/compare_batches.py --device gpu 4:262144 8:65536 12:4096

Each argument is QUBITS:SETS. The circuit has four layers of RY, RZ and a chain of CX, every angle is a variable, and
the observable is the sum of Z_i Z_i+1 and of X_i. Times are microseconds for each set, from NumPy arrays to NumPy
arrays, and leave out JAX's compilation. The exit status is 1 if the two disagree.
"""

import argparse
import functools
import importlib
import importlib.util
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

NUM_LAYERS = 4
TOLERANCE = 1e-10

Reals = NDArray[np.float64]
Calculation = Callable[[Reals], Any]


def on_warpquest(num_qubits: int, device: str) -> tuple[Calculation, Calculation]:
    warpquest = importlib.import_module("warpquest")
    circuit = warpquest.Circuit(num_qubits)
    for layer in circuit.parameter_array("w", NUM_LAYERS, num_qubits, 2):
        for qubit, (tilt, turn) in enumerate(layer):
            circuit.ry(tilt, qubit).rz(turn, qubit)
        for qubit in range(num_qubits - 1):
            circuit.cx(qubit, qubit + 1)
    terms = [f"Z{q} Z{q + 1}" for q in range(num_qubits - 1)] + [f"X{q}" for q in range(num_qubits)]
    observable = warpquest.PauliSum(dict.fromkeys(terms, 1))
    return (
        functools.partial(circuit.expectation, observable, device=device),
        functools.partial(circuit.gradient, observable, device=device),
    )


def on_jax(num_qubits: int, device: str) -> tuple[Calculation, Calculation]:
    jax, jnp = importlib.import_module("jax"), importlib.import_module("jax.numpy")
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_default_device", jax.devices(device)[0])
    indices = np.arange(2**num_qubits)
    signs = [1 - 2 * (indices >> qubit & 1) for qubit in range(num_qubits)]
    sources = indices.copy()  # A layer's CX gates together only permute the amplitudes.
    for qubit in reversed(range(num_qubits - 1)):
        sources ^= (sources >> qubit & 1) << qubit + 1
    diagonal = sum(signs[qubit] * signs[qubit + 1] for qubit in range(num_qubits - 1))

    def flipped(state: Any, qubit: int) -> Any:
        return jnp.flip(state.reshape(-1, 2, 2**qubit), 1).ravel()

    def apply_layer(state: Any, angles: Any) -> tuple[Any, None]:
        cosines, sines = jnp.cos(angles / 2), jnp.sin(angles / 2)
        for qubit, sign in enumerate(signs):
            state = cosines[qubit, 0] * state - sines[qubit, 0] * sign * flipped(state, qubit)
            state *= cosines[qubit, 1] - 1j * sines[qubit, 1] * sign
        return state[sources], None

    def energy(values: Any) -> Any:
        state, _ = jax.lax.scan(apply_layer, jnp.asarray(indices == 0, complex), values.reshape(NUM_LAYERS, -1, 2))
        return jnp.vdot(state, diagonal * state + sum(flipped(state, qubit) for qubit in range(num_qubits))).real

    return jax.jit(jax.vmap(energy)), jax.jit(jax.vmap(jax.grad(energy)))


def measure(calculation: Calculation, values: Reals) -> tuple[float, Reals]:
    """The best microseconds for each set, after a first call that is not timed; and the results."""
    results = np.asarray(calculation(values))
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        results = np.asarray(calculation(values))
        seconds.append(time.perf_counter() - start)
    return 1e6 * min(seconds) / len(values), results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="+", metavar="QUBITS:SETS")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    options = parser.parse_args()
    simulators = {"WarpQuEST": on_warpquest} | ({"JAX": on_jax} if importlib.util.find_spec("jax") else {})

    agree = True
    print(f"{'Qubits':>6} {'Sets':>8}  {'Simulator':10} {'Energy':>10} {'Gradient':>10}")
    for size in options.sizes:
        num_qubits, num_sets = map(int, size.split(":"))
        values = np.random.default_rng(1).uniform(-3, 3, (num_sets, 2 * NUM_LAYERS * num_qubits))
        found = []
        for name, prepare in simulators.items():
            times, results = zip(*(measure(each, values) for each in prepare(num_qubits, options.device)), strict=True)
            print(f"{num_qubits:6} {num_sets:8}  {name:10} {times[0]:10.3g} {times[1]:10.3g}", flush=True)
            found.append(np.column_stack(results))
        if not np.abs(found[0] - found[-1]).max() <= TOLERANCE:
            print("The simulators disagree.")
            agree = False
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
