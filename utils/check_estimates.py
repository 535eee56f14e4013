#!/usr/bin/env python3
"""Compares the kernels' work estimates with Nsight Compute's counters, on an NVIDIA GPU.

    utils/check_estimates.py bytes build/quest kernels --qubits 28
    utils/check_estimates.py flops build/quest bench --qubits 28 --runs 1 qft

The command runs once, under ncu and the built-in profile, and must take only one profile. The exit status is 1 if a
kernel's estimate is out by more than the tolerance.
"""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

DRAM_READ = "dram__bytes_read.sum"
DRAM_WRITE = "dram__bytes_write.sum"
CACHE_WRITE = "lts__t_sectors_srcunit_tex_op_write.sum"
FLOP_WEIGHTS = {"sm__ops_path_tensor_src_fp64.sum": 1} | {
    f"smsp__sass_thread_inst_executed_op_{precision}{operation}_pred_on.sum": weight
    for precision in "df"
    for operation, weight in [("add", 1), ("mul", 1), ("fma", 2)]
}
TILE_KERNELS = "tensorPass|registerPass"
OWN_KERNELS = TILE_KERNELS + "|swapBits|findChangedBits|gatherFlipped|updateSets|forEachItemKernel|forEachTileKernel"
GPU_TRACK = 3
TOLERANCES = {"bytes": 0.1, "flops": 0.2}

# Fewer bytes than this are lost among instructions and operands.
MIN_BYTES = 4 << 20
# A kernel that writes less than this ends with much of it still in the second-level cache.
MIN_BYTES_REACHING_DRAM = 512 << 20


def run(quantity: str, command: list[str], folder: Path) -> None:
    """Leaves counters.csv and profile.trace in the folder."""
    metrics = [DRAM_READ, DRAM_WRITE, CACHE_WRITE] if quantity == "bytes" else list(FLOP_WEIGHTS)
    options = ["--clock-control", "none", "--csv", "--page", "raw", "--print-units", "base"]
    options += ["--print-kernel-base", "demangled", "--metrics", ",".join(metrics)]
    options += ["--log-file", str(folder / "counters.csv")]
    if quantity == "flops":
        options += ["--kernel-name", f"regex:{TILE_KERNELS}"]
    variables = os.environ | {"QUEST_PROFILE": str(folder / "profile.trace")}
    subprocess.run(["ncu", *options, *command], env=variables, stdout=subprocess.DEVNULL, check=True)


def read_counters(path: Path) -> list[Counter[str]]:
    """The counters of each launch up to the profile's end. Thrust's consecutive kernels make one launch."""
    launches: list[Counter[str]] = []
    follows_thrust = False
    for row in csv.DictReader(line for line in path.read_text().splitlines() if line.startswith('"')):
        if "measureTraffic" in row["Kernel Name"]:
            break
        if not row["ID"]:
            continue
        is_thrust = not re.search(OWN_KERNELS, row["Kernel Name"])
        if not (is_thrust and follows_thrust):
            launches.append(Counter())
        launches[-1].update({key: int(value.replace(",", "")) for key, value in row.items() if key.endswith(".sum")})
        follows_thrust = is_thrust
    return launches


def read_estimates(path: Path, quantity: str) -> list[dict[str, Any]]:
    wanted = TILE_KERNELS if quantity == "flops" else ""
    return [
        event
        for event in json.loads(path.read_text())["traceEvents"]
        if event.get("cat") == "kernel" and event["tid"] == GPU_TRACK and re.search(wanted, event["name"])
    ]


def measured(quantity: str, counters: Counter[str]) -> int:
    if quantity == "flops":
        return sum(weight * counters[metric] for metric, weight in FLOP_WEIGHTS.items())
    written = 32 * counters[CACHE_WRITE]
    return counters[DRAM_READ] + (written if written < MIN_BYTES_REACHING_DRAM else counters[DRAM_WRITE])


def compare(quantity: str, folder: Path) -> bool:
    events = read_estimates(folder / "profile.trace", quantity)
    if not events:
        sys.exit("The command launched no such kernel on a GPU.")
    launches = read_counters(folder / "counters.csv")[-len(events) :]
    pairs = defaultdict(list)
    for event, counters in zip(events, launches, strict=True):
        estimate = event["args"]["bytesMoved" if quantity == "bytes" else "flops"]
        pairs[event["name"]].append((estimate, measured(quantity, counters)))

    print(f"{'kernel':28} {'launches':>8} {'estimated':>15} {'measured':>15} {'error':>8}")
    all_agree = True
    for name, values in sorted(pairs.items()):
        estimates, counts = zip(*values, strict=True)
        error = sum(estimates) / max(sum(counts), 1) - 1
        is_judged = max(estimates) >= MIN_BYTES if quantity == "bytes" else max(counts) > 0
        agrees = abs(error) <= TOLERANCES[quantity]
        all_agree &= agrees or not is_judged
        verdict = ("" if agrees else "OUT") if is_judged else "too small to judge"
        print(f"{name:28} {len(values):8} {sum(estimates):15.0f} {sum(counts):15} {error:+8.1%} {verdict}")
    return all_agree


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--keep", type=Path, help="a folder for the counters; with no command, they are read from it")
    parser.add_argument("quantity", choices=TOLERANCES)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    if not arguments.command and not arguments.keep:
        parser.error("a command is needed")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        if arguments.command:
            run(arguments.quantity, arguments.command, folder)
        sys.exit(0 if compare(arguments.quantity, folder) else 1)


if __name__ == "__main__":
    main()
