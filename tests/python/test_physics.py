"""Reduced density matrices, entropies, resets and the evolutions that are not unitary."""

import numpy as np
import pytest
import warpquest as wq
from oracle import assert_close, pauli, random_density, random_state
from scipy.linalg import expm

ENERGY = {"XZ": 0.7, "IY": -0.4, "ZI": 0.3}


def dense(terms):
    return sum(weight * pauli(label) for label, weight in terms.items())


def reduced(rho, qubits):
    count = len(rho).bit_length() - 1
    axes = [count - 1 - qubit for qubit in reversed(qubits)]
    axes += [axis for axis in range(count) if axis not in axes]
    blocks = rho.reshape((2,) * 2 * count).transpose(axes + [count + axis for axis in axes])
    return np.einsum("ikjk->ij", blocks.reshape((2 ** len(qubits), len(rho) >> len(qubits)) * 2))


@pytest.mark.parametrize("is_density", [False, True])
@pytest.mark.parametrize("qubits", [[3], [4, 0], [1, 4, 2, 0], [0, 1, 2, 3, 4]])
def test_reduced_matrices_and_entropies(device, is_density, qubits):
    vector = random_state(5)
    rho = random_density(5) if is_density else np.outer(vector, vector.conj())
    register = wq.Register.from_numpy(rho if is_density else vector, device=device)
    assert_close(register.density_matrix(qubits), reduced(rho, qubits))
    if len(qubits) < 5:
        assert_close(register.reduced(qubits).numpy(), reduced(rho, sorted(qubits)))
    weights = np.linalg.eigvalsh(reduced(rho, qubits))
    weights = weights[weights > 1e-14]
    assert_close(register.entropy(qubits, base=np.e), -weights @ np.log(weights))
    assert_close(register.entropy(qubits, order=0.5), 2 * np.log2(np.sqrt(weights).sum()))
    assert_close(register.entropy(qubits, order=1 + 1e-13), register.entropy(qubits))
    assert_close(register.entropy(qubits, order=1e9), register.entropy(qubits, order=np.inf), 1e-7)


def test_a_wide_vector_needs_no_wide_matrix(device):
    register = wq.Register(20, device=device).h(0).cx(0, 19)
    assert_close(register.reduced([0, 19]).purity(), 1)
    assert_close(register.entropy(range(19)), 1)
    with pytest.raises(wq.Error, match="Keep fewer"):
        register.density_matrix()
    with pytest.raises(wq.Error, match="order is -1"):
        register.entropy(0, order=-1)


def test_a_reset_of_some_qubits(device):
    rho = random_density(3)
    register = wq.Register.from_numpy(rho, device=device).reset([2, 1], index=1)
    assert_close(register.numpy(), np.kron(np.diag([0, 0, 1, 0]), reduced(rho, [0])))
    wq.seed(1)
    partners = {int(wq.Register(2, device=device).h(0).cx(0, 1).reset(0).probabilities().argmax()) for _ in range(20)}
    assert partners == {0, 2}
    with pytest.raises(wq.Error, match="basis state is 2"):
        register.reset(0, index=2)


def test_imaginary_time(device):
    start = random_state(2)
    expected = expm(-0.8 * dense(ENERGY)) @ start
    register = wq.Register.from_numpy(start, device=device)
    assert_close(
        register.copy().evolve_imaginary(ENERGY, 0.8, steps=20, order=4, normalize=False).numpy(), expected, 1e-7
    )
    # Without normalising, this offset would leave nothing.
    register.evolve_imaginary(ENERGY | {"II": 1000}, 0.8, steps=20, order=4)
    assert_close(register.numpy(), expected / np.linalg.norm(expected), 1e-7)


def test_the_lindblad_equation(device):
    rho, one, energy = random_density(2), np.eye(4), dense(ENERGY)
    jumps = [(0.3, {"IX": 0.5, "IY": 0.5j}), (0.1, {"ZZ": 1})]
    generator = -1j * (np.kron(energy, one) - np.kron(one, energy.T))
    for rate, terms in jumps:
        jump = dense(terms)
        loss = jump.conj().T @ jump
        generator += rate * (np.kron(jump, jump.conj()) - (np.kron(loss, one) + np.kron(one, loss.T)) / 2)
    register = wq.Register.from_numpy(rho, device=device).evolve(ENERGY, 0.9, jumps=jumps, steps=20, order=4)
    assert_close(register.numpy().ravel(), expm(0.9 * generator) @ rho.ravel(), 1e-7)
    with pytest.raises(wq.Error, match="needs a density matrix"):
        wq.Register(2).evolve(ENERGY, 1, jumps=jumps)
