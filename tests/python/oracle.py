"""Dense linear algebra that shares nothing with the library."""

import functools
import math
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.linalg import expm

ROOT = Path(__file__).resolve().parents[2]
PAULIS = {"I": np.eye(2), "X": np.array([[0, 1], [1, 0]]), "Y": np.array([[0, -1j], [1j, 0]]), "Z": np.diag([1, -1])}


def pauli(label: str) -> np.ndarray:
    return functools.reduce(np.kron, [PAULIS[letter] for letter in label])


def rotation(label: str, angle: float) -> np.ndarray:
    return expm(-0.5j * angle * pauli(label))


def controlled(matrix: np.ndarray, state: int = 1) -> np.ndarray:
    """The control is the lowest bit."""
    return np.kron(matrix, np.diag([1 - state, state])) + np.kron(np.eye(len(matrix)), np.diag([state, 1 - state]))


def embedded(matrix: np.ndarray, qubits: Sequence[int], num_qubits: int) -> np.ndarray:
    indices = np.arange(2**num_qubits)
    inner = sum((indices >> qubit & 1) << k for k, qubit in enumerate(qubits))
    outer = indices & ~sum(1 << qubit for qubit in qubits)
    return np.asarray(matrix)[np.ix_(inner, inner)] * (outer[:, None] == outer)


def random_state(num_qubits: int, seed: int = 0) -> np.ndarray:
    state = np.random.default_rng(seed).normal(size=(2**num_qubits, 2)) @ [1, 1j]
    return state / np.linalg.norm(state)


def random_unitary(num_qubits: int, seed: int = 0) -> np.ndarray:
    return np.linalg.qr(random_state(2 * num_qubits, seed).reshape(2**num_qubits, -1))[0]


def random_density(num_qubits: int, seed: int = 0) -> np.ndarray:
    root = random_state(2 * num_qubits, seed).reshape(2**num_qubits, -1)
    return root @ root.conj().T


def assert_close(actual: object, expected: object, tolerance: float = 1e-11) -> None:
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, equal_nan=False)


def assert_distribution(counts: Mapping[str, int], probabilities: Mapping[str, float]) -> None:
    """No outcome is impossible, and each count is within six standard deviations."""
    shots = sum(counts.values())
    for outcome in counts.keys() | probabilities.keys():
        mean = shots * probabilities.get(outcome, 0)
        assert abs(counts.get(outcome, 0) - mean) <= 6 * math.sqrt(mean) + 2 * (mean > 1e-9) + 1e-9, outcome


def run_python(*arguments: str | Path, launcher: Sequence[str] = (), **variables: str) -> str:
    command = [*launcher, sys.executable, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=os.environ | variables)
    assert done.returncode == 0, done.stderr
    return done.stdout
