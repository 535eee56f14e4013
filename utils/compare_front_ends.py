#!/usr/bin/env python3
"""Times WarpQuEST beside other simulators, through PennyLane and through Cirq, in one run on the CPU.

    utils/compare_front_ends.py --quest build/release/quest

- training: a loss of 256 inputs and its gradient, through an embedding and three entangling layers, beside
  `default.qubit` and `lightning.qubit`.
- chemistry: the gradient of LiH's energy by its amplitudes, with two ansatzes, beside `lightning.qubit`.
- workloads: `simulate` and the final state of each of `quest bench`'s circuits, after the gates that entangle its
  initial state, in complex64, beside qsim with three fusion settings.

It needs the packages warpquest, pennylane and qsimcirq. Training uses PyTorch if that is installed, and else Autograd.
OMP_NUM_THREADS sets everyone's threads. The exit status is 1 if any results disagree.
"""

import argparse
import functools
import importlib.util
import math
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from typing import Any

import numpy as np
from comparison.warpquest import WarpQuEST
from comparison.workloads import Case, Gate

NUM_INPUTS = 256
NUM_LAYERS = 3
WORKLOADS = ("ansatz", "qft", "grid", "volume", "qaoa", "heisenberg", "adder")
QSIM_FUSION = (2, 3, 4)

# Each simulator's job, which returns the numbers to compare. WarpQuEST's is first.
Jobs = Mapping[str, Callable[[], Any]]


def device_named(name: str, num_qubits: int) -> Any:
    options = {"device": "cpu"} if name == "warpquest.qubit" else {}
    return import_module("pennylane").device(name, wires=num_qubits, **options)


def training(num_qubits: int, library: str) -> Jobs:
    qp = import_module("pennylane")
    random = np.random.default_rng(1)
    inputs, labels = random.normal(size=(NUM_INPUTS, num_qubits)), random.normal(size=NUM_INPUTS)
    start = random.normal(size=(NUM_LAYERS, num_qubits, 3))

    def circuit(features: Any, weights: Any) -> Any:
        qp.AngleEmbedding(features, range(num_qubits))
        qp.StronglyEntanglingLayers(weights, range(num_qubits))
        return [qp.expval(qp.Z(k)) for k in range(num_qubits)]

    def step(name: str, **options: Any) -> Callable[[], Any]:
        node = qp.QNode(circuit, device_named(name, num_qubits), **options)
        if library == "autograd":
            gradient = qp.grad(lambda weights: qp.numpy.mean((sum(node(inputs, weights)) - labels) ** 2))
            return lambda: gradient(qp.numpy.array(start))
        torch = import_module("torch")

        def run() -> Any:
            weights = torch.tensor(start, requires_grad=True)
            ((sum(node(torch.tensor(inputs), weights)) - torch.tensor(labels)) ** 2).mean().backward()
            return weights.grad

        return run

    return {
        "WarpQuEST": step("warpquest.qubit"),
        "default.qubit": step("default.qubit", diff_method="backprop"),
        "lightning.qubit": step("lightning.qubit", diff_method="adjoint", device_vjp=True),
    }


@functools.cache
def lithium_hydride() -> tuple[Any, int]:
    """Its Hamiltonian in the STO-3G basis, and its number of qubits."""
    qchem = import_module("pennylane").qchem
    hamiltonian, num_qubits = qchem.molecular_hamiltonian(
        qchem.Molecule(["Li", "H"], np.array([[0, 0, 0], [0, 0, 3.0]]))
    )
    return hamiltonian, num_qubits


def chemistry(template: str) -> Jobs:
    qp = import_module("pennylane")
    (hamiltonian, num_qubits), num_electrons = lithium_hydride(), 4
    singles, doubles = qp.qchem.excitations(num_electrons, num_qubits)
    reference, wires = qp.qchem.hf_state(num_electrons, num_qubits), range(num_qubits)
    start = qp.numpy.array(np.random.default_rng(1).normal(0, 0.1, len(singles) + len(doubles)))

    def circuit(amplitudes: Any) -> Any:
        if template == "UCCSD":
            qp.UCCSD(amplitudes, wires, *qp.qchem.excitations_to_wires(singles, doubles), reference)
        else:
            qp.AllSinglesDoubles(amplitudes, wires, reference, singles, doubles)
        return qp.expval(hamiltonian)

    def gradient(name: str) -> Callable[[], Any]:
        return functools.partial(
            qp.grad(qp.QNode(circuit, device_named(name, num_qubits), diff_method="adjoint")), start
        )

    return {"WarpQuEST": gradient("warpquest.qubit"), "lightning.qubit": gradient("lightning.qubit")}


def cirq_gate(gate: Gate) -> Any:
    """A gate that both simulators know by name where there is one, since neither should have to decompose it."""
    cirq = import_module("cirq")
    named = {"h": cirq.H, "x": cirq.X, "z": cirq.Z, "cx": cirq.CX, "cz": cirq.CZ, "ccx": cirq.CCX, "swap": cirq.SWAP}
    powers = {"rxx": cirq.XXPowGate, "ryy": cirq.YYPowGate, "rzz": cirq.ZZPowGate}
    if gate.name in named:
        return named[gate.name]
    if gate.name in ("rx", "ry", "rz"):
        return getattr(cirq, gate.name)(*gate.angles)
    if gate.name in powers:
        return powers[gate.name](exponent=gate.angles[0] / math.pi, global_shift=-0.5)
    if gate.name == "cp":
        return cirq.CZ ** (gate.angles[0] / math.pi)
    return cirq.MatrixGate(np.array(gate.operator().matrix))


def workload(quest: WarpQuEST, name: str, num_qubits: int) -> Jobs:
    cirq, qsimcirq = import_module("cirq"), import_module("qsimcirq")
    qubits, source = cirq.LineQubit.range(num_qubits), quest.workload(name, Case(num_qubits))
    gates = source.preparation + source.gates
    circuit = cirq.Circuit(cirq_gate(gate).on(*(qubits[k] for k in gate.qubits)) for gate in gates)
    simulators = {"WarpQuEST": import_module("warpquest.cirq").Simulator(device="cpu")}
    for size in QSIM_FUSION:
        options = qsimcirq.QSimOptions(max_fused_gate_size=size, cpu_threads=quest.threads)
        simulators[f"qsim, fusing {size}"] = qsimcirq.QSimSimulator(options)

    def job(simulator: Any) -> Any:
        return simulator.simulate(circuit).final_state_vector[:: 2 ** (num_qubits // 2) + 1] * 2 ** (num_qubits / 2)

    return {label: functools.partial(job, simulator) for label, simulator in simulators.items()}


def timed(job: Callable[[], Any], clock: Callable[[], float], budget: float) -> tuple[float, Any]:
    """The least time of as many runs as fit the budget, or of two, and the result. A long first run is not repeated."""
    times: list[float] = []
    while not times or (sum(times) < budget or (len(times) < 2 and times[0] < 4 * budget)):
        start = clock()
        result = job()
        times.append(clock() - start)
    return min(times), np.asarray(result)


def cases(options: argparse.Namespace) -> Iterator[tuple[str, str, Jobs, float]]:
    """Each one's job, name, simulators and tolerance."""
    if "training" in options.jobs:
        for size in options.training_qubits:
            yield "training", f"{size} qubits, {options.library}", training(size, options.library), 1e-7
    if "chemistry" in options.jobs:
        for template in ("UCCSD", "AllSinglesDoubles"):
            yield "chemistry", template, chemistry(template), 1e-9
    if "workloads" in options.jobs:
        quest = WarpQuEST(options.quest, "cpu", 1)
        for name in WORKLOADS:
            yield "workloads", f"{name}, {options.qubits} qubits", workload(quest, name, options.qubits), 1e-2


def main() -> None:
    jobs = ["training", "chemistry", "workloads"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=jobs)
    parser.add_argument("--quest", default="quest", help="the command, which writes the workloads")
    parser.add_argument("--qubits", type=int, default=24, help="of the workloads")
    parser.add_argument("--training-qubits", type=int, nargs="+", default=[4, 8, 12])
    default_library = "torch" if importlib.util.find_spec("torch") else "autograd"
    parser.add_argument("--library", choices=["torch", "autograd"], default=default_library, help="for training")
    parser.add_argument("--seconds", type=float, default=0.5, help="for which to repeat each short job")
    parser.add_argument(
        "--processor-time", action="store_true", help="and not wall time, for one thread of a busy machine"
    )
    options = parser.parse_args()
    clock = time.process_time if options.processor_time else time.perf_counter

    print(f"Threads: {os.environ.get('OMP_NUM_THREADS', os.cpu_count())}\n")
    print("| Job | Case | WarpQuEST, ms | Others, ms | Ratio to the best |\n|---|---|--:|---|--:|")
    ratios, do_agree = [], True
    for job, name, simulators, tolerance in cases(options):
        found = {label: timed(each, clock, options.seconds) for label, each in simulators.items()}
        seconds, result = found.pop("WarpQuEST")
        ratio = min(other for other, _ in found.values()) / seconds
        others = "; ".join(f"{label}: {1e3 * other:,.1f}" for label, (other, _) in found.items())
        print(f"| {job} | {name} | {1e3 * seconds:,.1f} | {others} | {ratio:.1f} |", flush=True)
        ratios += [ratio] * (job == "workloads")
        for label, (_, other) in found.items():
            if not np.allclose(result, other, rtol=tolerance, atol=tolerance):
                print(f"{label} disagrees on {name}, by {np.abs(result - other).max():.2g}.", file=sys.stderr)
                do_agree = False
    if ratios:
        print(f"\nThe workloads' geometric mean ratio is {statistics.geometric_mean(ratios):.1f}.")
    sys.exit(not do_agree)


if __name__ == "__main__":
    main()
