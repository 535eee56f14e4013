"""Circuits that were pickled in each version of the format still load."""

import math
import pickle
from pathlib import Path

import pytest
import warpquest as wq

FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.mark.parametrize("version", [1, 2])
def test_pickled_circuits_load(version):
    # Each has rx(2 t) on qubit 0. The first then flips qubit 1 with a matrix, and the second is from OpenQASM.
    built, parsed = pickle.loads((FIXTURES / f"circuits_v{version}.pickle").read_bytes())
    assert built.expectation("Z0 Z1", {"t": 0.3}) == pytest.approx(-math.cos(0.6))
    assert built.run({"t": math.pi / 2}, shots=10).counts == {"11": 10}
    assert parsed.expectation("Z0", {"t": 0.3}) == pytest.approx(math.cos(0.6))


def test_a_pickle_from_a_later_release_is_refused():
    with pytest.raises(wq.Error, match="later release"):
        wq.Circuit.__new__(wq.Circuit).__setstate__((3, [], {}))
