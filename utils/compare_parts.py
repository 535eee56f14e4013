#!/usr/bin/env python3
"""Times a state that outgrows its share of the GPU, on WarpQuEST and on cuStateVec Ex, and checks that they agree.

    utils/compare_parts.py --quest build/quest                           31 qubits, with room for 29 on the card
    utils/compare_parts.py --quest build/quest --qubits 28 --on-card 25 qft grid

Both get the same memory for the state on the card, and keep the rest on the host. Neither is timed while it allocates,
and neither puts its qubits back in order. cuStateVec needs nvcc and the package custatevec-cu13, or CUQUANTUM_ROOT.
Without it, only WarpQuEST is timed. The exit status is 1 if a simulator fails or an amplitude differs.
"""

import argparse
import json
import subprocess
import sys
from contextlib import closing
from statistics import geometric_mean

from comparison.custatevec import CuStateVec
from comparison.measurement import TOLERANCES, Sample
from comparison.warpquest import WarpQuEST
from comparison.workloads import Case

BYTES_PER_AMPLITUDE = {"single": 8, "double": 16}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--quest", metavar="PATH", required=True, help="the quest command")
    parser.add_argument("workloads", metavar="WORKLOAD", nargs="*", default=["qft", "grid", "volume", "qaoa"])
    parser.add_argument("--qubits", type=int, default=31, help="of the state (default: 31)")
    parser.add_argument("--on-card", metavar="QUBITS", type=int, default=29, help="that the card holds (default: 29)")
    parser.add_argument("--seed", type=int, default=1, help="of the circuits (default: 1)")
    parser.add_argument("--runs", type=int, default=2, help="the best of this many is reported (default: 2)")
    options = parser.parse_args()
    if not 4 <= options.on_card < options.qubits:
        parser.error(
            f"--on-card is {options.on_card}, but must be at least 4 and less than the {options.qubits} qubits"
        )
    return options


def time_warpquest(quest: WarpQuEST, case: Case, options: argparse.Namespace) -> list[Sample]:
    cap = BYTES_PER_AMPLITUDE[quest.native_precision] << options.on_card
    # The cap is for each GPU, so only one may be used.
    settings = ["--set", f"gpu_memory={cap}", "--set", "gpus=0", "--set", "split=on", "--set", "execution=deferred"]
    output = quest.bench(case, *options.workloads, "--device", "gpu", "--runs", options.runs, "--json", *settings)
    return [
        Sample(row["seconds"], complex(row["probeReal"], row["probeImag"])) for row in json.loads(output)["results"]
    ]


def time_peer(quest: WarpQuEST, case: Case, options: argparse.Namespace) -> list[Sample]:
    with closing(CuStateVec(case, quest.threads, qubits_on_card=options.on_card)) as peer:
        workloads = (quest.workload(name, case) for name in options.workloads)
        return [
            min((peer.run(each, "default") for _ in range(options.runs)), key=lambda s: s.seconds) for each in workloads
        ]


def row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> int:
    options = parse_arguments()
    quest = WarpQuEST(options.quest, "gpu", options.seed)
    if quest.gpu is None or quest.native_precision not in BYTES_PER_AMPLITUDE:
        raise ValueError(f"{options.quest} must find a GPU, and be built in single or double precision")
    case = Case(options.qubits, is_single=quest.native_precision == "single", is_noisy=False)
    ours = time_warpquest(quest, case, options)
    print(f"Seconds for {options.qubits} qubits, with {options.on_card} on the {quest.hardware()}\n")
    print(row("", *options.workloads), "|---|" + "--:|" * len(ours), sep="\n")
    print(row(quest.name, *(f"{sample.seconds:.2f}" for sample in ours)), flush=True)
    try:
        theirs = time_peer(quest, case, options)
    except ModuleNotFoundError as missing:
        print(f"\n{CuStateVec.name} was not timed: {missing}.")
        return 0
    print(row(CuStateVec.name, *(f"{sample.seconds:.2f}" for sample in theirs)))
    pairs = list(zip(ours, theirs, strict=True))
    ratio = geometric_mean(peer.seconds / own.seconds for own, peer in pairs)
    print(f"\n{quest.name} is {ratio:.2f} times as fast, as a geometric mean.")

    tolerance = TOLERANCES[quest.native_precision] * 2 ** (-options.qubits / 2)
    faults = [
        f"The amplitudes of {name} differ: {own.amplitude} and {peer.amplitude}."
        for name, (own, peer) in zip(options.workloads, pairs, strict=True)
        if not abs(own.amplitude - peer.amplitude) <= tolerance
    ]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, ValueError, subprocess.CalledProcessError) as failure:
        sys.exit(f"compare_parts.py: {failure}")
