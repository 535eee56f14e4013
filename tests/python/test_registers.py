import copy
import gc
import pickle

import numpy as np
import pytest
import warpquest as wq
from oracle import (
    assert_close,
    assert_distribution,
    embedded,
    pauli,
    random_density,
    random_state,
    random_unitary,
    rotation,
)
from scipy.linalg import expm

needs_gpu = pytest.mark.skipif(not wq.environment().has_gpu, reason="there is no GPU")


@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-12), ("single", 1e-6)])
@pytest.mark.parametrize("state", [random_state(6), random_density(3), np.asfortranarray(random_density(3))])
def test_arrays_and_checkpoints_round_trip(device, tmp_path, state, precision, tolerance):
    register = wq.Register.from_numpy(state, device=device, precision=precision)
    assert (register.device, register.precision, register.is_density_matrix) == (device, precision, state.ndim == 2)
    register.x(0).x(0).save(tmp_path / "état")
    for twin in (
        register,
        copy.deepcopy(register),
        pickle.loads(pickle.dumps(register)),
        wq.Register.load(tmp_path / "état"),
    ):
        assert_close(np.asarray(twin), state, tolerance)


def test_a_damaged_checkpoint_is_refused(tmp_path):
    path = tmp_path / "state"
    wq.Register(3).save(path)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(wq.Error, match="state"):
        wq.Register.load(path)


def test_readings(device):
    state, other = random_state(6), random_state(6, seed=1)
    register, second = (wq.Register.from_numpy(array, device=device) for array in (state, other))
    marginal = (abs(state) ** 2).reshape([2] * 6).sum(axis=(0, 2, 3, 5)).T.ravel()
    assert_close(register.probabilities([4, 1]), marginal)
    assert_distribution(register.sample(10**6, [4, 1]), {f"{k:02b}": p for k, p in enumerate(marginal)})
    assert register.sample(seed=5) == register.sample(seed=5) != register.sample(seed=6)
    assert_close(register.amplitude(37), state[37])
    assert_close(register.inner_product(second), np.vdot(state, other))
    assert_close(register.fidelity(second), abs(np.vdot(state, other)) ** 2)
    matrix = 0.5 * pauli("ZIIIIX") - 2 * pauli("IIYYII")
    assert_close(register.expectation({"X0 Z5": 0.5, "IIYYII": -2}), np.vdot(state, matrix @ state).real)
    assert_close(register.total_probability(), 1)


def test_measurement_collapses(device):
    outcomes = set()
    wq.seed(3)
    for _ in range(20):
        register = wq.Register(3, device=device).h(0).cx(0, 2)
        outcomes.add(outcome := register.measure([1, 2]))
        assert_close(register.probabilities()[5 if outcome else 0], 1)
    assert outcomes == {0, 2}
    assert_close(register.reset().ry(1, 1).postselect([0, 1], 2), np.sin(0.5) ** 2)
    assert register.measure() == 2


def test_overwriting_drops_earlier_gates(device):
    register = wq.Register(2, device=device)
    assert_close(register.h(0).reset(index=2).numpy(), [0, 0, 1, 0])
    assert_close(register.h(0).set_state(wq.Register(2, device=device).x(0)).numpy(), [0, 1, 0, 0])
    assert_close(wq.Register(2, density=True, device=device).set_state(register).numpy(), np.diag([0, 1, 0, 0]))
    assert_close(wq.Register(1, density=True, device=device).set_state([0.6, 0.8j]).numpy()[1, 0], 0.48j)
    assert 0 < register.randomize().probabilities()[0] < 1
    with pytest.raises(wq.Error, match="shape"):
        register.x(0).set_state([1, 0])


def test_channels(device):
    rho = random_density(3)
    pairs = [a + b for a in "IXYZ" for b in "IXYZ"][1:]
    kraus = random_unitary(3)[:, :4].reshape(2, 4, 4)

    def mixture(labels):
        return [0.9**0.5 * np.eye(2 ** len(labels[0]))] + [(0.1 / len(labels)) ** 0.5 * pauli(x) for x in labels]

    for apply, operators, qubits in [
        (lambda r: r.depolarize(0.1, 2), mixture("XYZ"), [2]),
        (lambda r: r.depolarize(0.1, 2, 0), mixture(pairs), [2, 0]),
        (lambda r: r.dephase(0.1, 1), mixture("Z"), [1]),
        (lambda r: r.dephase(0.1, 1, 2), mixture(["ZI", "IZ", "ZZ"]), [1, 2]),
        (lambda r: r.damp(0.36, 0), [np.diag([1, 0.8]), [[0, 0.6], [0, 0]]], [0]),
        (lambda r: r.kraus(kraus, [2, 0]), kraus, [2, 0]),
    ]:
        wide = [embedded(k, qubits, 3) @ embedded(rotation("Y", 1), [2], 3) for k in operators]
        expected = sum(k @ rho @ k.conj().T for k in wide)
        register = apply(wq.Register.from_numpy(rho, device=device).ry(1, 2))
        assert_close(register.numpy(), expected)
    assert_close(register.purity(), np.trace(expected @ expected).real)
    assert_close(register.reduced(0).numpy(), np.einsum("aiaj->ij", expected.reshape(4, 2, 4, 2)))
    with pytest.raises(wq.Error, match="density"):
        wq.Register(1).damp(0.1, 0)


def test_time_evolution(device):
    state = random_state(3)
    register = wq.Register.from_numpy(state, device=device).evolve({"XXI": 1, "IZY": 0.5}, 0.7, steps=20, order=4)
    assert_close(register.numpy(), expm(-0.7j * (pauli("XXI") + 0.5 * pauli("IZY"))) @ state, 1e-6)


def test_impossible_registers_are_refused():
    for arguments, words in [({"num_qubits": 50}, "50"), ({"num_qubits": 0}, "from 1"), ({"device": "tpu"}, "'gpu'")]:
        with pytest.raises(wq.Error, match=words):
            wq.Register(**{"num_qubits": 2} | arguments)


def assert_shares_memory(from_dlpack, to_numpy, device, precision):
    state, tolerance = random_state(6), 1e-6 if precision == "single" else 1e-12
    register = wq.Register.from_numpy(state, device=device, precision=precision).swap(0, 5).swap(0, 5).x(5)
    view = from_dlpack(register)
    assert to_numpy(view).dtype == (np.complex64 if precision == "single" else np.complex128)
    assert_close(to_numpy(view), np.roll(state, 32), tolerance)
    register.x(5).synchronize()
    assert_close(to_numpy(view), state, tolerance)
    view *= -1
    assert_close(register.numpy(), -state, tolerance)
    del register
    gc.collect()
    assert_close(to_numpy(view), -state, tolerance)

    rho = random_density(3)
    assert_close(to_numpy(from_dlpack(wq.Register.from_numpy(rho, device=device, precision=precision))), rho, tolerance)


@pytest.mark.parametrize("precision", ["double", "single"])
def test_dlpack_shares_the_hosts_memory(precision):
    assert_shares_memory(np.from_dlpack, np.asarray, "cpu", precision)


@needs_gpu
@pytest.mark.parametrize("precision", ["double", "single"])
@pytest.mark.parametrize("consumer", ["cupy", "torch"])
def test_dlpack_shares_the_gpus_memory(consumer, precision):
    module = pytest.importorskip(consumer)
    to_numpy = module.asnumpy if consumer == "cupy" else lambda tensor: tensor.cpu().numpy()
    assert wq.Register(6, device="gpu").__dlpack_device__() in [(2, 0), (10, 0)]
    assert_shares_memory(module.from_dlpack, to_numpy, "gpu", precision)


def test_dlpack_copies_when_asked(device):
    register = wq.Register(2, device=device).x(0)
    taken = np.from_dlpack(register, device="cpu", copy=True)
    register.x(1).synchronize()
    assert_close(taken, [0, 1, 0, 0])
