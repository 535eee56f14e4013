"""Noisy shots of Qiskit circuits, on warpquest.qiskit and on Aer."""

import importlib
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Aer runs a few shots, and then as many as take about this long.
AER_SECONDS = 2


def _grid(num_qubits: int) -> Any:
    """Ten cycles of random rotations, and of CZ on a quarter of a square grid's edges."""
    circuit = importlib.import_module("qiskit").QuantumCircuit(num_qubits)
    random = np.random.default_rng(1)
    width = math.ceil(math.sqrt(num_qubits))
    for cycle in range(10):
        for qubit in range(num_qubits):
            circuit.u(*random.uniform(-3, 3, 3), qubit)
        step = 1 if cycle % 4 < 2 else width
        for qubit in range(num_qubits - step):
            position = qubit % width if step == 1 else qubit // width
            if position % 2 == cycle % 2 and (step > 1 or position + 1 < width):
                circuit.cz(qubit, qubit + step)
    circuit.measure_all()
    return circuit


def _code(num_qubits: int) -> Any:
    """Five rounds of a repetition code with over-rotations, whose odd qubits are measured and reset in each."""
    checks = range(1, num_qubits - 1, 2)
    circuit = importlib.import_module("qiskit").QuantumCircuit(num_qubits, 5 * len(checks))
    for first in range(0, circuit.num_clbits, len(checks)):
        circuit.rx(0.1, range(0, num_qubits, 2))
        for side in (-1, 1):
            circuit.cx([check + side for check in checks], checks)
        circuit.measure(checks, range(first, first + len(checks)))
        circuit.reset(checks)
    return circuit


CIRCUITS: dict[str, Callable[[int], Any]] = {"noisy": _grid, "code": _code}


def noise_model() -> Any:
    noise = importlib.import_module("qiskit_aer.noise")
    model = noise.NoiseModel()
    model.add_all_qubit_quantum_error(noise.amplitude_damping_error(0.002), ["u"])
    model.add_all_qubit_quantum_error(noise.depolarizing_error(0.005, 2), ["cz", "cx"])
    model.add_all_qubit_readout_error([[0.99, 0.01], [0.01, 0.99]])
    return model


def measure(backend: Any, circuit: Any, num_shots: int) -> tuple[float, NDArray[np.float64]]:
    """The microseconds for each shot, and how often each bit was 1."""
    start = time.perf_counter()
    result = backend.run(circuit, shots=num_shots, seed_simulator=1).result()
    seconds = time.perf_counter() - start
    counts = result.get_counts()
    bits = np.array([[digit == "1" for digit in key] for key in counts])
    return 1e6 * seconds / num_shots, np.fromiter(counts.values(), float) @ bits / num_shots


def compare(circuit: Any, num_shots: int, device: str) -> tuple[float, float, bool]:
    """WarpQuEST's and Aer's microseconds for each shot, and whether they agree. Aer runs on the CPU."""
    options = {"method": "statevector", "noise_model": noise_model()}
    own = importlib.import_module("warpquest.qiskit").Simulator(device=device.upper(), **options)
    peer = importlib.import_module("qiskit_aer").AerSimulator(**options)
    measure(own, circuit, min(num_shots, 100))
    own_time, own_means = measure(own, circuit, num_shots)
    num_peer_shots = 16
    peer_time, peer_means = measure(peer, circuit, num_peer_shots)
    if (num_that_fit := min(num_shots, int(1e6 * AER_SECONDS / peer_time))) > 2 * num_peer_shots:
        num_peer_shots = num_that_fit
        peer_time, peer_means = measure(peer, circuit, num_peer_shots)
    share = 1 / num_peer_shots + 1 / num_shots
    margins = 5 * np.sqrt(own_means * (1 - own_means) * share) + 3 * share
    return own_time, peer_time, bool(np.all(np.abs(own_means - peer_means) <= margins))
