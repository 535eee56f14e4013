#!/usr/bin/env python3
"""Times the energy and the gradient of the ansatz workload, on WarpQuEST and on PennyLane Lightning if it is installed.

    utils/compare_gradients.py --library build/libQuEST.so --qubits 20

The circuit has ten layers of RY, RZ and a chain of CX, every angle is a variable, and the observable is the sum of
Z_i Z_i+1 and of X_i. Lightning always runs on the CPU, with its adjoint method. OMP_NUM_THREADS sets everyone's
threads. The exit status is 1 if the two disagree.
"""

import argparse
import ctypes
import importlib
import importlib.util
import math
import random
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

NUM_LAYERS = 10
TOLERANCE = 1e-10

CIRCUIT = """OPENQASM 3.0;
include "stdgates.inc";
input array[float, {layers}, {n}, 2] w;
qubit[{n}] q;
for int layer in [0:{layers} - 1] {{
    for int k in [0:{n} - 1] {{ ry(w[layer, k, 0]) q[k]; rz(w[layer, k, 1]) q[k]; }}
    for int k in [0:{n} - 2] cx q[k], q[k + 1];
}}
"""


class Handle(ctypes.Structure):
    _fields_ = (("handle", ctypes.c_int64),)


class Result(ctypes.Structure):
    """Room for a CircuitResult, which is not read."""

    _fields_ = (("bytes", ctypes.c_char * 1024),)


class WarpQuEST:
    def __init__(self, path: str, num_qubits: int, uses_gpu: bool) -> None:
        self.library = library = ctypes.CDLL(path)
        library.createInlineCircuit.restype = library.createCircuitOptions.restype = Handle
        library.calcCircuitEnergies.restype = library.calcCircuitGradients.restype = Result
        library.initCustomQuESTEnv(0, int(uses_gpu), -1)
        self.circuit = library.createInlineCircuit(CIRCUIT.format(layers=NUM_LAYERS, n=num_qubits).encode())
        self.options = library.createCircuitOptions()
        library.setCircuitGpuAccel(self.options, int(uses_gpu))
        library.setCircuitPrecision(self.options, 64)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            file.writelines(f"1 [Z{k} Z{k + 1}]\n" for k in range(num_qubits - 1))
            file.writelines(f"1 [X{k}]\n" for k in range(num_qubits))
            file.flush()
            library.setCircuitObservableFromFile(self.options, file.name.encode())

    def evaluate(self, sets: list[list[float]], wants_gradient: bool) -> list[float]:
        """The last set's gradient, if wanted, and then its energy."""
        size = len(sets[0])
        array = ctypes.c_double * (size * len(sets))
        values = array(*(angle for angles in sets for angle in angles))
        energies, gradients = (ctypes.c_double * len(sets))(), array()
        arguments = self.circuit, self.options, values, ctypes.c_int64(len(sets)), energies
        if not wants_gradient:
            self.library.calcCircuitEnergies(*arguments)
            return [energies[-1]]
        self.library.calcCircuitGradients(*arguments, gradients)
        return [*gradients[-size:], energies[-1]]


class Lightning:
    """Executes tapes on the device itself, which leaves out the overhead of PennyLane's interfaces."""

    def __init__(self, num_qubits: int) -> None:
        self.qml = qml = importlib.import_module("pennylane")
        self.num_qubits = num_qubits
        self.device = qml.device("lightning.qubit", wires=num_qubits)
        terms = [qml.Z(k) @ qml.Z(k + 1) for k in range(num_qubits - 1)] + [qml.X(k) for k in range(num_qubits)]
        self.observable = qml.Hamiltonian([1.0] * len(terms), terms)

    def tape(self, angles: list[float]) -> Any:
        qml, angle = self.qml, iter(angles)
        gates = []
        for _ in range(NUM_LAYERS):
            gates += [rotation(next(angle), k) for k in range(self.num_qubits) for rotation in (qml.RY, qml.RZ)]
            gates += [qml.CNOT([k, k + 1]) for k in range(self.num_qubits - 1)]
        return qml.tape.QuantumScript(gates, [qml.expval(self.observable)], trainable_params=range(len(angles)))

    def evaluate(self, sets: list[list[float]], wants_gradient: bool) -> list[float]:
        tapes = tuple(map(self.tape, sets))
        if not wants_gradient:
            return [float(self.device.execute(tapes)[-1])]
        config = self.qml.devices.ExecutionConfig(gradient_method="adjoint")
        energies, gradients = self.device.execute_and_compute_derivatives(tapes, config)
        return [*map(float, gradients[-1]), float(energies[-1])]


def best_of(num_runs: int, job: Callable[[], list[float]]) -> tuple[float, list[float]]:
    seconds, numbers = math.inf, []
    for _ in range(num_runs):
        start = time.perf_counter()
        numbers = job()
        seconds = min(seconds, time.perf_counter() - start)
    return seconds, numbers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--library", metavar="PATH", required=True, help="the shared library")
    parser.add_argument("--qubits", metavar="N", type=int, default=20, help="default: 20")
    parser.add_argument("--device", choices=("cpu", "gpu"), default="cpu", help="WarpQuEST's (default: cpu)")
    parser.add_argument("--sets", metavar="N", type=int, default=1, help="of angles, in each call (default: 1)")
    parser.add_argument("--runs", metavar="N", type=int, default=3, help="the best is reported (default: 3)")
    parser.add_argument("--alone", action="store_true", help="leave Lightning out")
    options = parser.parse_args()
    if min(options.qubits - 1, options.sets, options.runs) < 1:
        parser.error("there must be at least two qubits, one set and one run")

    rng = random.Random(1)
    sets = [[rng.uniform(0, math.tau) for _ in range(2 * NUM_LAYERS * options.qubits)] for _ in range(options.sets)]
    ours = WarpQuEST(options.library, options.qubits, options.device == "gpu")
    simulators: dict[str, WarpQuEST | Lightning] = {f"WarpQuEST, {options.device.upper()}": ours}
    if not options.alone and importlib.util.find_spec("pennylane_lightning"):
        simulators["Lightning, CPU"] = Lightning(options.qubits)

    print(f"{options.qubits} qubits, {len(sets[0])} variables; milliseconds for each set\n")
    print("| Simulator | Energy | Gradient | Ratio |\n|---|---:|---:|---:|")
    results = []
    for name, simulator in simulators.items():
        energy_seconds, _ = best_of(options.runs, partial(simulator.evaluate, sets, False))
        seconds, numbers = best_of(options.runs, partial(simulator.evaluate, sets, True))
        results.append(numbers)
        scale = 1e3 / options.sets
        print(f"| {name} | {scale * energy_seconds:.1f} | {scale * seconds:.1f} | {seconds / energy_seconds:.1f} |")
    ours.library.finalizeQuESTEnv()

    print(f"\nEnergy {results[0][-1]:.12f}, length of the gradient {math.hypot(*results[0][:-1]):.12f}")
    if len(results) > 1:
        gap = math.dist(*results)
        print(f"Distance between the two results: {gap:.1e}")
        sys.exit(0 if gap < TOLERANCE else 1)


if __name__ == "__main__":
    main()
