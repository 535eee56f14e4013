import pickle

import numpy as np
import pytest
import warpquest as wq

SUM = wq.PauliSum({"X0 Z3": 0.5, "Y1": -1})


@pytest.mark.parametrize(
    "terms",
    [
        [("ZIIX", 0.5), ("iiyi", -1)],
        [(0.25, "Z3 X0"), (-1, "Y1"), (0.25, "X0Z3")],
        "0.5 X0 Z3 - 1 Y1",
        "0.5 [X0 Z3] +\n-1 [Y1]",
        "# not X0\n0.5 ZIIX\n-1 IIYI",
        pickle.loads(pickle.dumps(SUM)),
    ],
)
def test_every_spelling_gives_the_same_sum(terms, tmp_path):
    assert wq.PauliSum(terms) == SUM
    if isinstance(terms, str):
        (path := tmp_path / "sum.txt").write_bytes(("\ufeff" + terms.replace("\n", "\r\n")).encode())
        assert wq.PauliSum.from_file(path) == SUM


def test_a_string_may_leave_out_a_coefficient_of_one():
    assert wq.PauliSum("-Y1 + 5e-1 X0 Z3") == wq.PauliSum("Y1 + 0.5*X0*Z3 - 2 Y1") == SUM


def test_arithmetic():
    total = 1 - np.float64(2) * sum(wq.PauliSum(f"Z{k}") for k in (0, 40)) + SUM / 2
    assert dict(total) == {"I": 1, "Z0": -2, "Z40": -2, "X0 Z3": 0.25, "Y1": -0.5}
    assert (len(total), total.num_qubits) == (5, 41)
    assert wq.PauliSum("-2 Z40") == -2 * wq.PauliSum("Z40")
    assert wq.Circuit(41).x(40).expectation(total) == pytest.approx(1)
    assert wq.Register(1).expectation(wq.PauliSum()) == 0


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ("XQ", "not a Pauli"),
        ("X0 Z0", "twice"),
        ("Z64", "64"),
        ({"Z": np.nan}, "finite"),
        ("0.5 Q", ":1:"),
        ("Z5", "5"),
    ],
)
def test_bad_sums_are_refused(terms, words):
    with pytest.raises(wq.Error, match=words):
        wq.Register(2).expectation(terms)
