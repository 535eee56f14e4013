"""NVIDIA's cuStateVec Ex, through a timer that is compiled on first use, so that no Python is timed."""

import functools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from .measurement import Peer, Sample
from .workloads import Case, Operator, Workload

LIBRARY = "libcustatevec.so.1"


def find_installation() -> Path:
    package = find_spec("cuquantum")
    folders = [os.environ.get("CUQUANTUM_ROOT"), *((package and package.submodule_search_locations) or ())]
    for root in (Path(folder).resolve() for folder in folders if folder):
        if (root / "include/custatevecEx.h").exists() and (root / "lib" / LIBRARY).exists():
            return root
    raise ModuleNotFoundError("install custatevec-cu13, or set CUQUANTUM_ROOT to a folder with custatevecEx.h")


@functools.cache
def built_timer() -> tempfile.TemporaryDirectory[str]:
    root = find_installation()
    if shutil.which("nvcc") is None:
        raise ModuleNotFoundError("nvcc is not on the PATH")
    folder = tempfile.TemporaryDirectory()
    source = Path(__file__).with_name("custatevec_timer.cu")
    # The libraries that cuStateVec itself needs are found when it runs.
    linking = [f"-L{root}/lib", f"-l:{LIBRARY}", f"-Xlinker=--allow-shlib-undefined,-rpath,{root}/lib"]
    compiling = ["-O2", "-std=c++17", "-x", "c++", f"-I{root}/include", str(source)]
    subprocess.run(["nvcc", *compiling, *linking, "-o", f"{folder.name}/timer"], check=True)
    return folder


def listed(items: Iterable[object]) -> str:
    words = list(map(str, items))
    return " ".join([str(len(words)), *words])


def encoded(operator: Operator) -> str:
    """A diagonal matrix is given as its diagonal, which cuStateVec fuses far more widely."""
    rows = list(enumerate(operator.matrix))
    is_diagonal = not any(any(row[:k] + row[k + 1 :]) for k, row in rows)
    elements = [row[k] for k, row in rows] if is_diagonal else [element for _, row in rows for element in row]
    pairs = (f"({element.real},{element.imag})" for element in elements)
    return " ".join(map(listed, (operator.targets, operator.controls, pairs)))


class CuStateVec(Peer):
    name = "cuStateVec Ex"
    fusion_settings = ("default", "3", "4", "5", "6")

    @staticmethod
    def precision_for(case: Case) -> str:
        return "single" if case.is_single else "double"

    def __init__(self, case: Case, threads: int, qubits_on_card: int | None = None) -> None:
        super().__init__(case, threads)
        command = [f"{built_timer().name}/timer", self.precision_for(case), str(case.bits), str(case.probe)]
        command.append(str(qubits_on_card or case.bits))
        self.timer = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.version = self.reply().strip()

    def reply(self) -> str:
        assert self.timer.stdout
        if line := self.timer.stdout.readline():
            return str(line)
        raise subprocess.CalledProcessError(self.timer.wait(), "the cuStateVec timer")

    def run(self, workload: Workload, fusion: str) -> Sample:
        preparation = listed(map(encoded, workload.operators(workload.preparation, has_errors=False)))
        gates = listed(map(encoded, workload.operators(workload.gates, has_errors=True)))
        print(0 if fusion == "default" else fusion, preparation, gates, file=self.timer.stdin, flush=True)
        seconds, real, imag = map(float, self.reply().split())
        return Sample(seconds, complex(real, imag))

    def close(self) -> None:
        self.timer.communicate()
