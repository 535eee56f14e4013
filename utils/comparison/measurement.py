"""Times WarpQuEST and its peers side by side, and compares their amplitudes."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

from .warpquest import WarpQuEST
from .workloads import Case, Workload

Record = dict[str, Any]

# In units of a typical amplitude.
TOLERANCES = {"single": 1e-3, "double": 1e-10}

# A peer's run is not repeated once its runs have taken this long.
SECONDS_FOR_REPEATS = 3


class Sample(NamedTuple):
    seconds: float
    amplitude: complex


class Peer(ABC):
    """Another simulator, set up for one case. The constructor raises ModuleNotFoundError if it is not installed."""

    name: ClassVar[str]
    fusion_settings: ClassVar[Sequence[str]]
    version: str

    def __init__(self, case: Case, threads: int) -> None:
        self.case = case
        self.threads = threads

    @staticmethod
    @abstractmethod
    def precision_for(case: Case) -> str | None:
        """None if it sits this case out."""

    @abstractmethod
    def run(self, workload: Workload, fusion: str) -> Sample:
        """Times the workload's gates, but not the preparation of its state."""

    def close(self) -> None:  # noqa: B027 - most peers hold nothing that needs closing
        """Gives back the machine."""


def best_of(runs: int, peer: Peer, workload: Workload, fusion: str) -> Sample:
    samples: list[Sample] = []
    while len(samples) < runs and sum(sample.seconds for sample in samples) < SECONDS_FOR_REPEATS:
        samples.append(peer.run(workload, fusion))
    return min(samples, key=lambda sample: sample.seconds)


class Comparison:
    def __init__(
        self,
        quest: WarpQuEST,
        peers: Sequence[type[Peer]],
        runs: int,
        fusion: list[str] | None = None,
        tune_qubits: int | None = None,
    ) -> None:
        self.quest = quest
        self.peers = peers
        self.runs = runs
        self.tune_qubits = tune_qubits
        self.settings = {peer: [f for f in peer.fusion_settings if not fusion or f in fusion] for peer in peers}
        for peer, settings in self.settings.items():
            if not settings:
                raise ValueError(f"--fusion names none of {peer.name}'s settings: {', '.join(peer.fusion_settings)}")
        # A peer with one precision runs the same job for a single and a double case.
        self.finished: dict[tuple[str, Case], Record] = {}

    def measure(self, case: Case) -> Record:
        print(f"Timing {self.quest.name} on {case.qubits} qubits", file=sys.stderr)
        results = {record["name"]: own_result(record) for record in self.quest.time(case, self.runs)}
        precision = "single" if case.is_single else self.quest.native_precision
        own = {"name": self.quest.name, "version": self.quest.version, "precision": precision, "workloads": results}
        return {
            "hardware": self.quest.hardware(),
            "qubits": case.qubits,
            "isNoisy": case.is_noisy,
            "seed": self.quest.seed,
            "runs": self.runs,
            "simulators": [own, *self.measure_peers(case, list(results))],
        }

    def measure_peers(self, case: Case, names: list[str]) -> Iterator[Record]:
        for peer in self.peers:
            if (precision := peer.precision_for(case)) is None:
                continue
            job = replace(case, is_single=precision == "single")
            try:
                if (peer.name, job) not in self.finished:
                    self.finished[peer.name, job] = self.measure_peer(peer, job, names)
                yield self.finished[peer.name, job]
            except ModuleNotFoundError as error:
                print(f"Leaving out {peer.name}: {error}", file=sys.stderr)

    def measure_peer(self, kind: type[Peer], case: Case, names: list[str]) -> Record:
        trial = case if case.files else replace(case, qubits=min(case.qubits, self.tune_qubits or case.qubits))
        print(f"Timing {kind.name} on {case.qubits} qubits", file=sys.stderr)
        with closing(kind(trial, self.quest.threads)) as peer:
            runs = self.runs if trial == case else 1
            results = {name: self.fastest(peer, name, self.settings[kind], runs) for name in names}
        if trial != case:
            with closing(kind(case, self.quest.threads)) as peer:
                results = {name: self.fastest(peer, name, [results[name]["fusion"]], self.runs) for name in names}
        return {
            "name": kind.name,
            "version": peer.version,
            "precision": kind.precision_for(case),
            "fusionTried": self.settings[kind],
            "fusionChosenAtQubits": trial.qubits,
            "workloads": results,
        }

    def fastest(self, peer: Peer, name: str, settings: list[str], runs: int) -> Record:
        workload = self.quest.workload(name, peer.case)
        samples = {fusion: best_of(runs, peer, workload, fusion) for fusion in settings}
        fusion = min(samples, key=lambda setting: samples[setting].seconds)
        seconds, amplitude = samples[fusion]
        return {"seconds": seconds, "fusion": fusion, "probeReal": amplitude.real, "probeImag": amplitude.imag}


def own_result(record: Record) -> Record:
    kept = ("gates", "seconds", "firstSeconds", "kernels", "bytesMoved", "probeReal", "probeImag")
    return {key: record[key] for key in kept}


def disagreements(case: Record) -> Iterator[str]:
    own, *peers = case["simulators"]
    typical = 2 ** (-Case(case["qubits"], is_noisy=case["isNoisy"]).bits / 2)
    for peer in peers:
        tolerance = typical * TOLERANCES["single" if "single" in (own["precision"], peer["precision"]) else "double"]
        for name in own["workloads"]:
            results = own["workloads"][name], peer["workloads"][name]
            ours, theirs = (complex(result["probeReal"], result["probeImag"]) for result in results)
            # Written so that NaN is a difference.
            if not abs(ours - theirs) <= tolerance:
                yield f"{name} on {case['qubits']} qubits: {own['name']} gives {ours}, but {peer['name']} {theirs}"
