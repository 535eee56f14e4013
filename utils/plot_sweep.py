#!/usr/bin/env python3
"""Plots sweeps of the threads per block as SVG, on standard output.

Each argument is LABEL=FILE, where the file holds what this prints:

    quest bench --sweep default_num_gpu_threads_per_block=32..1024 --csv

A line is the total time of a file's workloads, over the least such total.
"""

import argparse
import csv
import math
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from pathlib import Path

SETTING = "default_num_gpu_threads_per_block"
WIDTH, HEIGHT = 720, 380
LEFT, RIGHT, TOP, BOTTOM = 60, 700, 60, 330
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"]
TICKS = [32, 64, 128, 256, 512, 1024]
DEFAULT = 128

Series = dict[int, float]


def read_series(path: Path) -> Series:
    totals: Series = defaultdict(float)
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            if row.get(SETTING, "").isdigit():
                totals[int(row[SETTING])] += float(row["seconds"])
    if not totals:
        raise SystemExit(f"{path} holds no sweep of {SETTING}.")
    return {size: seconds / min(totals.values()) for size, seconds in sorted(totals.items())}


def x_of(size: int) -> float:
    return LEFT + (RIGHT - LEFT) * math.log(size / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])


def y_of(ratio: float, highest: float) -> float:
    return BOTTOM - 8 - (BOTTOM - 8 - TOP) * math.log(ratio) / math.log(highest)


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#222") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def axes(highest: float) -> Iterator[str]:
    for size in TICKS:
        yield f'<path d="M{x_of(size):.0f} {TOP}V{BOTTOM}" stroke="{"#888" if size == DEFAULT else "#ddd"}"/>'
        yield text(x_of(size), BOTTOM + 18, f"{size} (default)" if size == DEFAULT else str(size))
    for ratio in (1, 1.1, 1.25, 1.5, 2, 3, 5, 10):
        if ratio <= highest:
            yield f'<path d="M{LEFT} {y_of(ratio, highest):.0f}H{RIGHT}" stroke="#ddd"/>'
            yield text(LEFT - 8, y_of(ratio, highest) + 4, f"{ratio:g}x", "end")
    yield text((LEFT + RIGHT) / 2, HEIGHT - 10, "Threads per block")


def plot(title: str, lines: dict[str, Series]) -> Iterator[str]:
    highest = 1.1 * max(max(series.values()) for series in lines.values())
    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}"'
    yield '  font-family="sans-serif" font-size="13">'
    yield f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>'
    yield text(LEFT, 22, title, "start")
    yield from axes(highest)
    for k, (label, series) in enumerate(lines.items()):
        colour = COLOURS[k % len(COLOURS)]
        points = " ".join(f"{x_of(size):.0f},{y_of(ratio, highest):.0f}" for size, ratio in series.items())
        yield f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>'
        yield text(LEFT + k * (RIGHT - LEFT) / len(lines), 46, f"\N{EM DASH} {label}", "start", colour)
    yield "</svg>"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sweeps", nargs="+", metavar="LABEL=FILE")
    parser.add_argument("--title", default="Time, over that at the best block size")
    arguments = parser.parse_args()
    files = {label or path: Path(path) for label, _, path in (sweep.rpartition("=") for sweep in arguments.sweeps)}
    print("\n".join(plot(arguments.title, {label: read_series(path) for label, path in files.items()})))


if __name__ == "__main__":
    main()
