#!/usr/bin/env python3
"""Times the benchmark circuits on WarpQuEST and on each peer that is installed, and checks that all agree.

    utils/compare.py --quest build/quest                         the standard cases, on the GPU if there is one
    utils/compare.py --quest build/quest --device cpu --without aer 22 22:single
    utils/compare.py --quest build/quest --files ghz.qasm vqe.qasm       your own circuits, in OpenQASM 2 or 3
    utils/compare.py --redraw cpu.json gpu.json --output speed   tables and chart from earlier figures

The CPU's peers are the Python packages qsimcirq, qiskit-aer and qulacs. The GPU's is cuStateVec Ex, which needs nvcc
and the package custatevec-cu13, or CUQUANTUM_ROOT. The chart needs matplotlib, and files need qiskit[qasm3-import].
OMP_NUM_THREADS sets everyone's threads. The exit status is 1 if a simulator fails or an amplitude differs.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from comparison import report
from comparison.cpu_peers import Aer, Qsim, Qulacs
from comparison.custatevec import CuStateVec
from comparison.files import cases_of
from comparison.measurement import Comparison, Peer, Record, disagreements
from comparison.warpquest import WarpQuEST
from comparison.workloads import Case

FORMAT = 1
PEERS: dict[str, list[type[Peer]]] = {"cpu": [Qsim, Aer, Qulacs], "gpu": [CuStateVec]}
PEER_NAMES = {peer.__name__.lower(): peer for peers in PEERS.values() for peer in peers}
STANDARD_CASES = {"cpu": ["24:single", "24"], "gpu": ["30", "30:single", "24", "20", "15:noisy"]}


def parse_case(text: str) -> Case:
    match = re.fullmatch(r"(\d+)(?::(single|noisy))?", text.lower())
    if not match:
        raise argparse.ArgumentTypeError(f"'{text}' is not a case, such as 24, 24:single or 12:noisy")
    return Case(int(match[1]), is_single=match[2] == "single", is_noisy=match[2] == "noisy")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--quest", metavar="PATH", help="the quest command")
    source.add_argument("--redraw", metavar="JSON", nargs="+", type=Path, help="measure nothing, and use these figures")
    parser.add_argument("cases", metavar="CASE", nargs="*", type=parse_case, help="QUBITS, then :single or :noisy")
    parser.add_argument("--files", metavar="QASM", nargs="+", type=Path, default=[], help="circuits of gates alone")
    parser.add_argument("--device", choices=PEERS)
    parser.add_argument("--seed", type=int, default=1, help="of the circuits (default: 1)")
    parser.add_argument("--runs", type=int, default=3, help="the best of this many is reported (default: 3)")
    parser.add_argument("--without", metavar="PEER", action="append", default=[], type=str.lower, choices=PEER_NAMES)
    parser.add_argument("--fusion", metavar="LIST", help="try only these of the peers' settings, as in default,4,5")
    parser.add_argument("--tune-qubits", metavar="N", type=int, help="choose among the settings at this smaller size")
    parser.add_argument("--output", metavar="STEM", default="comparison", help="of the .json, .md and .svg files")
    return parser.parse_args()


def save(path: str, text: str) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def measure(options: argparse.Namespace, folder: Path) -> list[Record]:
    quest = WarpQuEST(options.quest, options.device, options.seed)
    fusion = options.fusion and options.fusion.lower().replace(",", " ").split()
    peers = [peer for peer in PEERS[quest.device] if peer not in map(PEER_NAMES.get, options.without)]
    comparison = Comparison(quest, peers, options.runs, fusion, options.tune_qubits)
    cases = []
    for case in [*options.cases, *cases_of(options.files, folder)] or map(parse_case, STANDARD_CASES[quest.device]):
        cases.append(comparison.measure(case))
        save(f"{options.output}.json", json.dumps({"format": FORMAT, "cases": cases}, indent=1) + "\n")
    return cases


def read_cases(path: Path) -> list[Record]:
    try:
        document = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not JSON: {error}") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{path} was not written by this version of compare.py")
    try:
        for case in document["cases"]:
            report.markdown(case)
            list(disagreements(case))
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{path} lacks a figure, or has text in place of one: {error!r}") from error
    return list(document["cases"])


def main() -> int:
    options = parse_arguments()
    if options.redraw:
        cases = [case for path in options.redraw for case in read_cases(path)]
    else:
        with tempfile.TemporaryDirectory() as folder:
            cases = measure(options, Path(folder))
    tables = "\n".join(map(report.markdown, cases))
    print(tables)
    save(f"{options.output}.md", tables)
    faults = [fault for case in cases for fault in disagreements(case)]
    if faults:
        print(*faults, sep="\n", file=sys.stderr)
        return 1
    try:
        save(f"{options.output}.svg", report.chart(cases))
    except ModuleNotFoundError:
        print(f"To draw the chart, install matplotlib and use --redraw {options.output}.json.", file=sys.stderr)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, ValueError, subprocess.CalledProcessError) as failure:
        sys.exit(f"compare.py: {failure}")
