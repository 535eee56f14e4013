"""WarpQuEST's side of the comparison, through the `quest` command."""

import json
import platform
import re
import subprocess
from pathlib import Path
from typing import Any

from .workloads import NOISY_WORKLOADS, Case, Workload, parse_gates

NATIVE_PRECISIONS = {4: "single", 8: "double"}


def processor_name() -> str:
    listing = Path("/proc/cpuinfo")
    match = listing.exists() and re.search(r"model name\s*: (.*)", listing.read_text())
    return match[1] if match else platform.machine()


class WarpQuEST:
    name = "WarpQuEST"

    def __init__(self, command: str, device: str | None, seed: int) -> None:
        self.command = command
        self.seed = seed
        environment = json.loads(self.output("env", "--json"))
        self.version: str = environment["version"]
        self.device: str = device or environment["deployment"]["device"]
        self.threads: int = environment["deployment"]["threads"]
        self.native_precision = NATIVE_PRECISIONS.get(environment["build"]["realBytes"], "long double")
        self.fields = dict(re.findall(r"(\w+)\.{3,}(.*)", self.output("env")))

    def output(self, *arguments: str | int) -> str:
        return subprocess.run([self.command, *map(str, arguments)], check=True, stdout=subprocess.PIPE).stdout.decode()

    def hardware(self) -> str:
        if self.device == "gpu":
            return str(self.fields["gpuName"])
        return f"{processor_name()}, {self.fields['simdTarget']}, {self.threads} thread{'s' * (self.threads > 1)}"

    def bench(self, case: Case, *arguments: str | int) -> str:
        return self.output("bench", "--qubits", case.qubits, "--seed", self.seed, *arguments)

    def workload(self, name: str, case: Case) -> Workload:
        return Workload(name, case, parse_gates(self.bench(case, "--qasm", name)))

    def time(self, case: Case, runs: int) -> list[dict[str, Any]]:
        """The records of `quest bench`, one for each workload."""
        arguments = ["--device", self.device, "--set", "execution=deferred", "--runs", str(runs), "--json"]
        if case.is_single:
            arguments.append("--single")
        if case.is_noisy:
            arguments += ["--noisy", *NOISY_WORKLOADS]
        return list(json.loads(self.bench(case, *arguments))["results"])
