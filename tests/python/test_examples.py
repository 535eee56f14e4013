import doctest
import re
import runpy

import pytest
import warpquest as wq
from oracle import ROOT


def numbers_from(name, capsys):
    runpy.run_path(str(ROOT / "examples" / "python" / name), run_name="__main__")
    return [float(number) for number in re.findall(r": +(-?[0-9.]+)", capsys.readouterr().out)]


def test_h2_reaches_the_ground_energy(capsys):
    variational, exact = numbers_from("h2.py", capsys)
    assert variational == pytest.approx(exact, abs=1e-6)
    assert exact == pytest.approx(-1.137270, abs=1e-6)


def test_maxcut_finds_a_largest_cut(capsys):
    pytest.importorskip("qiskit")
    mean, commonest, largest = numbers_from("maxcut.py", capsys)
    assert commonest == largest == 12
    assert mean > 11


def test_the_classifier_learns_the_circle(capsys):
    (accuracy,) = numbers_from("classifier.py", capsys)
    assert accuracy > 0.9


def test_the_packages_own_example():
    assert tuple(doctest.testmod(wq)) == (0, 4)
