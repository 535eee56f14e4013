"""WarpQuEST's side of the comparison, through the `quest` command."""

import json
import subprocess
from typing import Any

from .workloads import NOISY_WORKLOADS, Case, Workload, parse_gates

NATIVE_PRECISIONS = {4: "single", 8: "double"}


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
        self.cpu, self.gpu = environment["cpu"], environment["gpu"]

    def output(self, *arguments: str | int) -> str:
        return subprocess.run([self.command, *map(str, arguments)], check=True, stdout=subprocess.PIPE).stdout.decode()

    def hardware(self) -> str:
        if self.device == "gpu":
            return str(self.gpu["name"])
        return f"{self.cpu['name']}, {self.cpu['simdTarget']}, {self.threads} thread{'s' * (self.threads > 1)}"

    def bench(self, case: Case, *arguments: str | int) -> str:
        return self.output("bench", "--qubits", case.qubits, "--seed", self.seed, *arguments)

    def workload(self, name: str, case: Case) -> Workload:
        file = next((file for file in case.files if file.stem == name), None)
        text = file.read_text(encoding="utf-8") if file else self.bench(case, "--qasm", name)
        return Workload(name, case, parse_gates(text))

    def time(self, case: Case, runs: int) -> list[dict[str, Any]]:
        """The records of `quest bench`, one for each workload."""
        arguments = ["--device", self.device, "--set", "execution=deferred", "--runs", str(runs), "--json"]
        if case.is_single:
            arguments.append("--single")
        if case.is_noisy:
            arguments += ["--noisy", *NOISY_WORKLOADS]
        records = list(json.loads(self.bench(case, *arguments, *map(str, case.files)))["results"])
        for record, file in zip(records, case.files, strict=False):
            record["name"] = file.stem
        return records
