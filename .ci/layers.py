#!/usr/bin/env python3
"""Checks that the folders of quest/src include each other in one direction only: layers.py [REPOSITORY]

docs/architecture.md describes the layers.
"""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# A layer includes only those of earlier rows.
ROWS = [
    ["core/base"],
    ["core/operations"],
    ["core/runtime"],
    ["core/backend"],
    ["core/planner"],
    ["cpu", "gpu", "comm"],
    ["core/state"],
    ["io"],
    ["circuit"],
    ["qasm"],
    ["simulate"],
    ["tuning"],
    ["profiling"],
    ["api"],
    ["cli"],
]
ROW_OF = {layer: number for number, row in enumerate(ROWS) for layer in row}
BACK_ENDS = {"cpu", "gpu", "comm"}

# These define only macros and types, so any layer may use them.
PUBLIC_CONSTANTS = {"quest/include/config.h", "quest/include/precision.h"}
OWNERS_OF_SYSTEM_HEADERS = {"gpu": re.compile(r"cuda|hip/|cub/|thrust/|rocprim/|nvtx"), "comm": re.compile(r"mpi")}
INCLUDE = re.compile(r'^#\s*(?:include|define HWY_TARGET_INCLUDE) (["<])([^">]+)', re.MULTILINE)


def layer_of(path: str) -> str | None:
    return next((layer for layer in ROW_OF if path.startswith(f"{layer}/")), None)


def fault_of(layer: str, bracket: str, header: str) -> str | None:
    """Why a file of this layer may not include the header, if it may not."""
    if bracket == "<":
        owner = next((owner for owner, names in OWNERS_OF_SYSTEM_HEADERS.items() if names.match(header)), layer)
        return None if owner == layer else f"only {owner} may"
    if header.startswith("quest/include/"):
        return None if layer in ("api", "cli") or header in PUBLIC_CONSTANTS else "only api and its clients may"
    other = layer_of(header)
    if other is None or other == layer:
        return None
    if layer == "cli":
        return "the command sees only the public headers"
    if other in BACK_ENDS:
        return "a back end is reached through core/backend"
    return None if ROW_OF[other] < ROW_OF[layer] else f"{other} is not below {layer}"


def faults(root: Path) -> Iterator[str]:
    source = root / "quest/src"
    folders: dict[str, set[str]] = defaultdict(set)
    for file in sorted(path for path in source.rglob("*") if path.suffix in (".cpp", ".hpp", ".cu", ".cuh")):
        path = file.relative_to(source)
        layer = layer_of(path.as_posix())
        if layer is None:
            yield f"{path} is in no layer."
            continue
        for bracket, header in INCLUDE.findall(file.read_text()):
            if fault := fault_of(layer, bracket, header):
                yield f"{path} includes {header}, but {fault}."
            if layer_of(header) and Path(header).parent != path.parent:
                folders[path.parent.as_posix()].add(Path(header).parent.as_posix())
    try:
        graphlib.TopologicalSorter(folders).prepare()
    except graphlib.CycleError as cycle:
        yield f"These folders include each other in a circle: {', '.join(cycle.args[1])}."
    for file in sorted((root / "python/src").glob("*.?pp")):
        for _, header in INCLUDE.findall(file.read_text()):
            if layer_of(header):
                yield f"{file.relative_to(root)} includes {header}, but Python sees only the public headers."


if __name__ == "__main__":
    found = list(faults(Path(sys.argv[1]) if sys.argv[1:] else ROOT))
    print(*found, f"The layers have {len(found)} faults.", sep="\n")
    sys.exit(bool(found))
