import copy
import gc
import pickle
import tracemalloc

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


@pytest.mark.parametrize("saved", ["double", "single"])
@pytest.mark.parametrize("asked", [None, "double", "single"])
def test_a_checkpoint_loads_in_its_own_precision_or_as_asked(device, tmp_path, saved, asked):
    state = random_state(6)
    wq.Register.from_numpy(state, precision=saved).save(tmp_path / "state")
    loaded = wq.Register.load(tmp_path / "state", precision=asked, device=device, distributed=False)
    assert (loaded.precision, loaded.device) == (asked or saved, device)
    assert_close(loaded.numpy(), state.astype(np.complex64) if "single" in (saved, asked) else state, 0)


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


def test_overwriting_keeps_no_matrix():
    register, matrices = wq.Register(1), [rotation("X", k) for k in range(3000)]
    tracemalloc.start()
    try:
        sizes = []
        for part in (matrices[:1000], matrices[1000:]):
            for matrix in part:
                register.unitary(matrix, 0).reset()
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert sizes[1] - sizes[0] < 50_000


def test_a_circuit_that_fails_leaves_the_old_state_or_a_refusal():
    register = wq.Register(2).x(1)
    for text in ("qubit[3] q; x q;", "qubit[2] q; x q[0]; int k = 2; x q[k];"):
        with pytest.raises(wq.Error):
            register.apply(wq.Circuit.from_qasm(text))
        assert_close(register.numpy(), [0, 0, 1, 0])
    with pytest.raises(wq.Error, match="index"):
        register.apply(wq.Circuit.from_qasm("qubit[2] q; x q[0]; bit b = measure q[1]; int k = 2 * int(b); x q[k];"))
    with pytest.raises(wq.Error, match="part way"):
        register.numpy()
    assert register.reset(index=1).measure() == 1


def test_a_samples_seed_is_its_own():
    register = wq.Register(8).randomize()
    wq.seed(1)
    expected = register.sample()
    wq.seed(1)
    register.sample(seed=2)
    assert register.sample() == expected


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
    register.x(5)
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


@pytest.mark.gpu
@pytest.mark.parametrize("precision", ["double", "single"])
@pytest.mark.parametrize("consumer", ["cupy", "torch"])
def test_dlpack_shares_the_gpus_memory(consumer, precision):
    module = pytest.importorskip(consumer)
    to_numpy = module.asnumpy if consumer == "cupy" else lambda tensor: tensor.cpu().numpy()
    assert wq.Register(6, device="gpu").__dlpack_device__() in [(2, 0), (10, 0)]
    assert_shares_memory(module.from_dlpack, to_numpy, "gpu", precision)


@pytest.mark.parametrize("precision", ["double", "single"])
def test_a_register_in_parts_is_copied_but_not_shared(device, precision):
    state = random_state(7)
    with wq.settings.override(split="cpu", gpu_memory=256):
        register = wq.Register.from_numpy(state, device=device, precision=precision).x(6)
    with pytest.raises(ValueError, match="split into parts"):
        register.__dlpack__()
    assert register.precision == precision
    assert_close(register.numpy(), np.roll(state, 64), 1e-6)


@pytest.mark.parametrize("density", [False, True])
def test_a_view_shows_the_state_after_every_call(density):
    register, twin = (wq.Register(6, density=density, device="cpu") for _ in range(2))
    view, other_view = np.from_dlpack(register), np.from_dlpack(register)
    del other_view
    for change in [
        lambda r: r.x(0),
        lambda r: r.swap(0, 5),
        lambda r: r.qft(),
        lambda r: r.unitary(random_unitary(2), [4, 1]),
        lambda r: r.unitary(random_unitary(5), range(5)),
        lambda r: r.apply(wq.Circuit(6).h(2).swap(2, 3)),
        lambda r: r.evolve("X0 Y5 + Z1", 0.3),
        lambda r: r.damp(0.2, 3) if density else r.t(3),
        lambda r: r.postselect([1], 1),
        lambda r: r.reset(index=9),
        lambda r: r.set_state(random_state(6)),
    ]:
        change(register)
        change(twin)
        assert_close(view, twin.numpy())


def test_a_write_through_a_view_is_seen():
    register = wq.Register(18, device="cpu").x(0)
    view = np.from_dlpack(register)
    register.reset()
    view[0], view[2**17 + 2] = 0, 1
    assert register.x(0).swap(1, 2).measure() == 2**17 + 5


def test_gates_are_fused_again_once_the_last_view_has_gone():
    register = wq.Register(16, device="cpu").randomize()

    def num_kernels():
        with wq.profile() as profile:
            for qubit in range(10):
                register.h(qubit)
        return profile.total.num_kernels

    view = np.from_dlpack(register)[1:]
    assert num_kernels() >= 10
    del view
    register.synchronize()
    assert num_kernels() < 5


def test_dlpack_copies_when_asked(device):
    register = wq.Register(2, device=device).x(0)
    taken = np.from_dlpack(register, device="cpu", copy=True)
    register.x(1).synchronize()
    assert_close(taken, [0, 1, 0, 0])
