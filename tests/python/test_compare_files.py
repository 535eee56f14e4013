"""utils/compare.py gives users' files to WarpQuEST and to a peer as the same gates."""

import sys
from pathlib import Path

import numpy as np
import pytest
import warpquest as wq

qiskit = pytest.importorskip("qiskit")
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "utils"))

from comparison.files import cases_of  # noqa: E402
from comparison.workloads import parse_gates  # noqa: E402

TEXT = """OPENQASM 2.0; include "qelib1.inc";
gate pair(t) a, b { h a; cry(t) a, b; }
qreg left[2]; qreg right[1]; creg c[3];
pair(0.3) left[1], right[0]; barrier left; t left; cswap right[0], left[0], left[1];
"""


def lower(folder, text):
    (folder / "mine.qasm").write_text(text, encoding="utf-8-sig", newline="\r\n")
    (folder / "out").mkdir()
    return cases_of([folder / "mine.qasm"], folder / "out")


def test_a_file_is_lowered_to_the_same_state(tmp_path):
    (case,) = lower(tmp_path, TEXT + "measure right[0] -> c[0];")
    assert case.qubits == 3
    text = case.files[0].read_text()
    assert len(parse_gates(text)) == text.count(" q[") - 1
    original, lowered = (wq.Circuit.from_qasm(each).statevector() for each in (TEXT, text))
    assert abs(np.vdot(original, lowered)) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(("ending", "message"), [("reset left[0]; h left[0];", "'reset'"), ("h nowhere;", "mine.qasm")])
def test_what_cannot_be_compared_is_named(tmp_path, ending, message):
    with pytest.raises(ValueError, match=message):
        lower(tmp_path, TEXT + ending)
