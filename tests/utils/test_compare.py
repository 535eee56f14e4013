"""Tests utils/compare.py with a peer in plain Python: test_compare.py PATH/TO/quest"""

import json
import math
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "utils"))

from comparison import report  # noqa: E402
from comparison.measurement import Comparison, Peer, Sample, disagreements  # noqa: E402
from comparison.warpquest import WarpQuEST  # noqa: E402
from comparison.workloads import Case, Operator, Workload  # noqa: E402

QUEST = sys.argv.pop(1)


def applied(operator: Operator, state: list[complex]) -> list[complex]:
    dense = operator.without_controls()
    offsets = [sum((k >> j & 1) << target for j, target in enumerate(dense.targets)) for k in range(len(dense.matrix))]
    rows = dict(zip(offsets, dense.matrix, strict=True))
    mask = offsets[-1]
    return [
        sum(
            element * state[index & ~mask | offset] for element, offset in zip(rows[index & mask], offsets, strict=True)
        )
        for index in range(len(state))
    ]


class PlainPeer(Peer):
    """Its fusion setting is the number of seconds that it claims to take."""

    name = "plain"
    version = "1"
    fusion_settings = ("5", "3", "4")

    @staticmethod
    def precision_for(case: Case) -> str:
        return "double"

    def run(self, workload: Workload, fusion: str) -> Sample:
        state = [complex(index == 0) for index in range(1 << self.case.bits)]
        for operator in [*workload.operators(workload.preparation, False), *workload.operators(workload.gates, True)]:
            state = applied(operator, state)
        return Sample(float(fusion), state[self.case.probe])


class AbsentPeer(PlainPeer):
    name = "absent"

    def __init__(self, case: Case, threads: int) -> None:
        raise ModuleNotFoundError("not installed")


def compare(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    # -S hides any peers that are installed.
    command = [sys.executable, "-S", ROOT / "utils/compare.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


class CompareTest(unittest.TestCase):
    def setUp(self) -> None:
        self.quest = WarpQuEST(QUEST, "cpu", seed=5)
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.stem = Path(folder.name, "figures")

    def test_a_peer_is_given_the_same_circuits_and_its_best_setting(self) -> None:
        case = Comparison(self.quest, [AbsentPeer, PlainPeer], runs=1, tune_qubits=4).measure(Case(5))
        _, peer = case["simulators"]
        self.assertEqual([result["fusion"] for result in peer["workloads"].values()], ["3"] * 7)
        self.assertEqual(list(disagreements(case)), [])

    def test_noise_is_the_same_and_a_wrong_amplitude_fails(self) -> None:
        case = Comparison(self.quest, [PlainPeer], runs=1, fusion=["4"]).measure(Case(4, is_noisy=True))
        self.assertEqual(list(disagreements(case)), [])
        for error in (1e-3, math.nan):
            case["simulators"][1]["workloads"]["qaoa"]["probeImag"] += error
            self.stem.write_text(json.dumps({"format": 1, "cases": [case]}))
            result = compare("--redraw", self.stem, "--output", self.stem)
            self.assertEqual(result.returncode, 1)
            self.assertRegex(result.stderr, r"\Aqaoa on 4 qubits: WarpQuEST gives .*, but plain .*\n\Z")

    def test_ratios_are_averaged_geometrically(self) -> None:
        own, peer = ({"workloads": {"a": {"seconds": a}, "b": {"seconds": b}}} for a, b in ((1, 2), (2, 16)))
        self.assertAlmostEqual(report.mean_speedup(peer, own), 4)
        self.assertEqual(report.mean_without_adder(peer, own), "")
        own["workloads"]["adder"], peer["workloads"]["adder"] = {"seconds": 1}, {"seconds": 100}
        self.assertEqual(report.mean_without_adder(peer, own), ", or 4.00 without adder")

    def test_saved_figures_give_the_same_tables(self) -> None:
        measured = compare(
            "--quest", QUEST, "--device", "cpu", "--output", self.stem, "--without", "Aer", "4:single", "4"
        )
        self.assertEqual(measured.returncode, 0, measured.stderr)
        self.assertEqual(re.findall(r"Leaving out (\w+)", measured.stderr), ["qsim", "qsim", "Qulacs"])
        self.assertIn("4 qubits, single precision", measured.stdout)
        self.assertEqual(compare("--redraw", f"{self.stem}.json", "--output", self.stem).stdout, measured.stdout)

    def test_bad_arguments_are_named(self) -> None:
        self.assertIn("'4:half' is not a case", compare("--quest", QUEST, "4:half").stderr)
        self.assertIn("none of qsim's settings", compare("--quest", QUEST, "--device", "cpu", "--fusion", "9").stderr)
        self.assertIn("LICENSE is not JSON", compare("--redraw", ROOT / "LICENSE").stderr)
        self.stem.write_text('{"format": 1, "cases": [{}]}')
        self.assertIn("figures lacks a figure", compare("--redraw", self.stem).stderr)


if __name__ == "__main__":
    unittest.main()
