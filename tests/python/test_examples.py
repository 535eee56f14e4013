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


def test_pennylane_reaches_the_ground_energy(capsys):
    pytest.importorskip("pennylane")
    variational, exact = numbers_from("pennylane_vqe.py", capsys)
    assert variational == pytest.approx(exact, abs=2e-6)


def test_cirqs_samples_have_the_exact_contrast(capsys):
    pytest.importorskip("cirq")
    sampled, exact = numbers_from("cirq_sweep.py", capsys)
    assert sampled == pytest.approx(exact, abs=0.02) and 0.5 < exact < 0.95


def test_pytorch_learns_the_circle(capsys):
    pytest.importorskip("torch")
    assert numbers_from("torch_classifier.py", capsys)[0] > 0.95


def test_jax_fits_the_curve(capsys):
    pytest.importorskip("jax")
    assert numbers_from("jax_regression.py", capsys)[0] < 0.002


def test_the_packages_own_example():
    assert tuple(doctest.testmod(wq)) == (0, 4)
