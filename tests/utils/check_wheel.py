"""Checks a wheel that auditwheel has repaired, with the Python in which it is installed."""

import argparse
import importlib.metadata
import json
import re
import subprocess
import sys
from pathlib import Path

import warpquest as wq

MAX_BYTES = 100_000_000
CARRIED = re.compile(r"/lib(fmt|hwy|gomp|cudart|QuEST)[^/]*$")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("--cuda", action="store_true", help="require code for NVIDIA's GPUs")
    arguments = parser.parse_args()
    assert "manylinux" in arguments.wheel.name, arguments.wheel
    assert ("abi3" in arguments.wheel.name) == (sys.version_info >= (3, 12)), arguments.wheel
    assert arguments.wheel.stat().st_size < MAX_BYTES

    ghz = wq.Circuit(18).h(0)
    for qubit in range(17):
        ghz.cx(qubit, qubit + 1)
    assert sorted(ghz.run(shots=100, seed=1).counts) == ["0" * 18, "1" * 18]

    own = {Path(file.locate()).resolve() for file in importlib.metadata.files("warpquest") or []}
    loaded = {line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
    foreign = [path for path in loaded if CARRIED.search(path) and Path(path) not in own]
    assert not foreign, f"The package loads the system's {foreign}"

    command = [sys.executable, "-c", "import warpquest_command; warpquest_command.main()", "env", "--json"]
    report = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert not arguments.cuda or "CUDA" in json.dumps(json.loads(report)), report


if __name__ == "__main__":
    main()
