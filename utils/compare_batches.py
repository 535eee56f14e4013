#!/usr/bin/env python3
"""Times many runs of one small circuit: sets of values beside JAX, and noisy shots beside Aer.

    utils/compare_batches.py --device gpu 4:262144 pauli:12:4096 noisy:12:100000
    utils/compare_batches.py --redraw gpu.json cpu.json --output batches

A case is CIRCUIT:QUBITS:COUNT, and the circuit is `ansatz` if it is left out. These have four layers, and their
observable is the sum of Z_i Z_i+1 and of X_i. Times are microseconds for each set, from NumPy arrays to NumPy arrays.

    ansatz      RY and RZ on each qubit, and a chain of CX
    controlled  RY on each qubit, and a chain of controlled RX
    pauli       RY on each qubit, and a chain of rotations about strings on three qubits
    shared      RX on each qubit by one angle, and a ring of RZZ by another

These are Qiskit circuits with damping, depolarising and readout noise. Times are microseconds for each shot.

    noisy       Ten cycles of random rotations and CZ on a grid
    code        Five rounds of a repetition code, with measurements and resets

JAX is left out if it is not installed. Its time is the better of two ways to write the circuit, without compilation.
The exit status is 1 if two simulators disagree.
"""

import argparse
import importlib
import importlib.util
import json
import re
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from comparison import batch_sets, batch_shots, report
from comparison.measurement import Record

FORMAT = 1


class Case(NamedTuple):
    circuit: str
    qubits: int
    size: int


def parse_case(text: str) -> Case:
    names = [*batch_sets.LAYERS, *batch_shots.CIRCUITS]
    match = re.fullmatch(rf"(?:({'|'.join(names)}):)?(\d+):(\d+)", text.lower())
    if not match or int(match[2]) < 3 or int(match[3]) < 1:
        raise argparse.ArgumentTypeError(
            f"'{text}' is not a case of at least 3 qubits, such as pauli:12:4096. The circuits are {', '.join(names)}"
        )
    return Case(match[1] or "ansatz", int(match[2]), int(match[3]))


def row(case: Case, job: str, own: float, peer_name: str, peer: float | None, agree: bool) -> Record:
    return case._asdict() | {"job": job, "own": own, "peerName": peer_name, "peer": peer, "agree": agree}


def measure_sets(cases: list[Case], device: str) -> Iterator[Record]:
    layers = [batch_sets.LAYERS[case.circuit](case.qubits) for case in cases]
    inputs = [
        np.random.default_rng(1).uniform(-3, 3, (case.size, batch_sets.NUM_LAYERS * layer.num_angles))
        for case, layer in zip(cases, layers, strict=True)
    ]
    parts = [
        values[: max(1, batch_sets.JAX_AMPLITUDES[device] >> case.qubits)]
        for case, values in zip(cases, inputs, strict=True)
    ]
    with ThreadPoolExecutor() as pool:
        peers = [
            batch_sets.on_jax(layer, case.qubits, device, part, pool) if importlib.util.find_spec("jax") else []
            for case, layer, part in zip(cases, layers, parts, strict=True)
        ]
    for case, layer, values, part, compiled in zip(cases, layers, inputs, parts, peers, strict=True):
        for k, calculation in enumerate(batch_sets.on_warpquest(layer, case.qubits, device)):
            own, results = batch_sets.measure(calculation, values)
            versions = [batch_sets.measure(version.result(), part) for version in compiled[k]] if compiled else []
            peer = min((time for time, _ in versions), default=None)
            agree = all(
                np.abs(results[: len(expected)].ravel() - expected.ravel()).max() <= batch_sets.TOLERANCE
                for _, expected in versions
            )
            yield row(case, ("energy", "gradient")[k], own, "JAX", peer, agree)


def measure(cases: list[Case], device: str) -> Iterator[Record]:
    yield from measure_sets([case for case in cases if case.circuit in batch_sets.LAYERS], device)
    for case in cases:
        if make := batch_shots.CIRCUITS.get(case.circuit):
            own, peer, agree = batch_shots.compare(make(case.qubits), case.size, device)
            yield row(case, "shot", own, "Aer", peer, agree)


def read_rows(path: Path) -> list[Record]:
    document = json.loads(path.read_bytes())
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{path} was not written by this version of compare_batches.py")
    return list(document["rows"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", type=parse_case)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--hardware", help="its name, for the tables and the chart (default: the device)")
    parser.add_argument("--redraw", metavar="JSON", nargs="+", type=Path, default=[], help="use these figures too")
    parser.add_argument("--output", metavar="STEM", help="write STEM.json, and with matplotlib STEM.svg")
    options = parser.parse_args()
    if not options.cases and not options.redraw:
        parser.error("give a case, such as 12:4096")

    rows = [each for path in options.redraw for each in read_rows(path)]
    print(report.BATCH_HEADING, *map(report.batch_row, rows), sep="", end="", flush=True)
    for found in measure(options.cases, options.device):
        rows.append(found | {"hardware": options.hardware or options.device.upper()})
        print(report.batch_row(rows[-1]), end="", flush=True)
    if not all(each["agree"] for each in rows):
        print("The simulators disagree.", file=sys.stderr)
        return 1
    if options.output:
        Path(f"{options.output}.json").write_text(json.dumps({"format": FORMAT, "rows": rows}, indent=1) + "\n")
        if importlib.util.find_spec("matplotlib"):
            Path(f"{options.output}.svg").write_text(report.batch_chart(rows), encoding="utf-8")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, ValueError, KeyError, ModuleNotFoundError) as failure:
        sys.exit(f"compare_batches.py: {failure!r}")
