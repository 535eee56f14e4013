import numpy as np
import pytest
import warpquest as wq
from oracle import assert_close, controlled, embedded, pauli, random_state, rotation


@pytest.fixture
def circuit():
    """Its expectation of Z0 is cos(x * w[0] + w[1])."""
    circuit = wq.Circuit(1)
    x, w = circuit.parameter("x"), circuit.parameter_array("w", 2)
    return circuit.ry(x * w[0] + w[1], 0)


def test_the_values_in_a_dict_broadcast(circuit):
    x, w = np.linspace(-1, 1, 50), np.arange(6.0).reshape(3, 1, 2)
    angles = x * w[..., 0] + w[..., 1]
    energies, gradients = circuit.expectation_and_gradient("Z0", {"x": x, "w": w})
    np.testing.assert_allclose(energies, np.cos(angles), atol=1e-12)
    assert gradients.shape == (3, 50, 3)
    np.testing.assert_allclose(gradients[..., 1], -x * np.sin(angles), atol=1e-12)
    by_element = circuit.expectation("Z0", {"x": x, "w[0]": w[..., 0], "w[1]": w[..., 1]})
    np.testing.assert_allclose(by_element, energies, atol=1e-12)
    assert circuit.expectation("Z0", {"x": 2, "w": [1, 1]}) == pytest.approx(np.cos(3))
    assert circuit.expectation("Z0", {"x": [], "w": [1, 1]}).shape == (0,)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"x": np.ones(3), "w": np.ones((4, 2))}, r"x has \(3,\), w has \(4,\)"),
        ({"x": 1, "w": np.ones((2, 4))}, r"w has the shape \(2,\)"),
        ({"x": [1, 2, np.nan], "w": [1, 1]}, "'x' is nan in set 2"),
        ({"x": [1] * 20 + [1e90], "w": [1e300, 1]}, "in set 20"),
        ({"x": [1, 2]}, r"No value was given for w\[0\]"),
    ],
)
def test_bad_sets_are_refused(circuit, values, cause):
    with pytest.raises(wq.Error, match=cause):
        circuit.expectation("Z0", values)


def test_a_run_takes_one_set(circuit):
    with pytest.raises(wq.Error, match="one set of values"):
        circuit.run({"x": [1, 2], "w": [1, 1]})


OBSERVABLES = ["ZII", "IXY", {"ZZI": 0.5, "IIX": -1}]
MATRICES = [pauli("ZII"), pauli("IXY"), 0.5 * pauli("ZZI") - pauli("IIX")]


def layered():
    circuit = wq.Circuit(3)
    w = circuit.parameter_array("w", 2)
    return circuit.ry(w[0], 0).rx(w[1], 1).cx(0, 2).rzz(w[0] * w[1], 1, 2).ry(w[1], 2)


def state_of(values, start):
    a, b = values
    state = rotation("IXI", b) @ rotation("IIY", a) @ start
    return rotation("YII", b) @ rotation("ZZI", a * b) @ embedded(controlled(pauli("X")), [0, 2], 3) @ state


def energies_of(values, start):
    state = state_of(values, start)
    return np.array([(state.conj() @ matrix @ state).real for matrix in MATRICES])


@pytest.mark.parametrize("num_sets", [1, 3, 12])
def test_every_result_of_a_batch(device, num_sets):
    generator = np.random.default_rng(1)
    values, weights = generator.normal(size=(num_sets, 1, 2)), generator.normal(size=(num_sets, 2, 3))
    starts = np.array([random_state(3, seed) for seed in range(2)])
    found = layered().run_batch(
        values,
        observables=OBSERVABLES,
        gradients=True,
        weights=weights,
        jacobians=True,
        probabilities=[2, 0],
        states=True,
        density_matrices=True,
        initial_states=starts,
        device=device,
    )
    assert (found.shape, found.device, found.counts) == ((num_sets, 2), device, None)
    for k, j in np.ndindex(found.shape):
        row, start = values[k, 0], starts[j]
        state = state_of(row, start)
        jacobian = np.transpose([energies_of(row + h, start) - energies_of(row - h, start) for h in 1e-5 * np.eye(2)])
        assert_close(found.expectations[k, j], energies_of(row, start))
        assert_close(found.jacobians[k, j], jacobian / 2e-5, 1e-8)
        assert_close(found.gradients[k, j], weights[k, j] @ found.jacobians[k, j])
        assert_close(found.probabilities[k, j], (abs(state) ** 2).reshape(2, 2, 2).sum(1).T.ravel())
        assert_close(found.states[k, j], state)
        assert_close(found.density_matrices[k, j], np.outer(state, state.conj()))
    assert not found.expectation_errors.any()


@pytest.mark.parametrize(
    "asked",
    [
        {"counts": True},
        {"states": True, "initial_state": random_state(3)},
        {"probabilities": [1], "initial_states": random_state(3)},
        {"observables": OBSERVABLES, "jacobians": True, "noise": {"noise": [{"type": "damping", "probability": 0.01}]}},
        {"density_matrices": True, "noise": {"noise": [{"type": "damping", "probability": 1}]}},
    ],
)
def test_the_sets_of_a_small_circuit_run_together(device, asked):
    with wq.profile() as profile:
        layered().run_batch(np.ones((8, 2)), device=device, **asked)
    names = {entry.name for entry in profile.entries}
    assert any("batch" in name for name in names), names
    assert not any("Pass" in name or "Gate" in name for name in names), names


def test_the_short_forms_of_a_batch():
    circuit, values, start = layered(), np.linspace(-1, 1, 20).reshape(10, 2), random_state(3)
    assert_close(
        circuit.expectations(OBSERVABLES, values, initial_state=start), [energies_of(v, start) for v in values]
    )
    assert_close(circuit.probabilities(values[0]), abs(state_of(values[0], np.eye(8)[0])) ** 2)
    jacobians = circuit.jacobian(OBSERVABLES, values)
    assert_close(jacobians[:, 1], circuit.gradient("IXY", values))
    assert_close(circuit.vjp(OBSERVABLES, [1, 0, 2], values), jacobians[:, 0] + 2 * jacobians[:, 2])
    assert_close(wq.Circuit(1).h(0).expectation("X", initial_states=np.tile(np.eye(2), (5, 1))), [1, -1] * 5)
    assert circuit.jacobian(OBSERVABLES, np.empty((0, 2))).shape == (0, 3, 2)


@pytest.mark.parametrize("num_sets", [3, 12])
def test_each_set_has_the_counts_of_its_own_run(device, num_sets):
    values = np.linspace(0, 3, 2 * num_sets).reshape(-1, 2)
    for circuit in layered().measure([0, 2]), layered().measure(0).h(0).snapshot("p", "probabilities").measure(1):
        found = circuit.run_batch(values, record=True, shots=30, seed=7, device=device)
        runs = [circuit.run(row, shots=30, seed=7 + k, record=True) for k, row in enumerate(values)]
        assert found.counts == [run.counts for run in runs]
        assert found.records == [run.record for run in runs]
        for snapshots, run in zip(found.snapshots, runs, strict=True):
            assert_close(snapshots.get("p", 0), run.snapshots.get("p", 0))
        seeded = circuit.run_batch(values[1], counts=True, shots=30, seed=[8, 9, 8], device=device).counts
        assert seeded[0] == seeded[2] == runs[1].counts


def test_a_batch_follows_runs_that_hold_only_their_live_qubits():
    values = np.linspace(0, 3, 20).reshape(-1, 2)
    apart = wq.Circuit(6).compose(layered()).compose(layered(), [3, 4, 5])
    with wq.settings.override(live_qubits="on"):
        runs = [apart.run(row, shots=50, seed=k) for k, row in enumerate(values)]
        assert runs[0].num_simulated_qubits < 6
        assert apart.run_batch(values, counts=True, shots=50, seed=0).counts == [run.counts for run in runs]


@pytest.mark.parametrize("probability", [0.1, 1])
def test_the_gradient_of_a_noisy_circuit(device, probability):
    circuit, angles = wq.Circuit(1), np.linspace(0, 3, 9)[:, None]
    circuit.rx(circuit.parameter("t"), 0)
    noise = {"noise": [{"type": "damping", "probability": probability}]}
    energies, gradients = circuit.expectation_and_gradient("Z", angles, noise=noise, device=device)
    assert_close(energies, probability + (1 - probability) * np.cos(angles[:, 0]))
    assert_close(gradients, (probability - 1) * np.sin(angles))


@pytest.mark.parametrize(
    ("keywords", "error", "cause"),
    [
        ({}, wq.Error, "no result is asked for"),
        ({"observables": "ZII"}, TypeError, "must be a list"),
        ({"gradients": True}, wq.Error, "no observables"),
        ({"observables": ["Z"], "weights": [1]}, wq.Error, "Ask for `gradients`"),
        ({"observables": ["Z"], "gradients": True, "weights": [1, 2]}, wq.Error, "last number must be 1"),
        ({"observables": ["Z"], "gradients": True, "weights": np.ones((3, 1))}, wq.Error, r"weights have \(3,\)"),
        ({"states": True, "initial_states": np.ones(8)}, wq.Error, "normalised.*in set 0"),
        ({"states": True, "noise": {"noise": []}}, wq.Error, "mixed"),
        ({"probabilities": [0, 3]}, wq.Error, "no qubit 3"),
        ({"counts": True, "seed": [-1]}, wq.Error, "seed is -1"),
        ({"counts": True, "shot": 1}, TypeError, "no keyword 'shot'"),
    ],
)
def test_bad_batches_are_refused(keywords, error, cause):
    with pytest.raises(error, match=cause):
        layered().run_batch(np.ones((2, 2)), **keywords)


def test_progress_is_reported_and_can_stop_a_batch(capsys):
    circuit, values, fractions = layered(), np.ones((20, 2)), []
    circuit.jacobian(OBSERVABLES, values, progress=fractions.append)
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    circuit.expectation("Z", values, progress=True)
    assert "100%" in capsys.readouterr().err
    with pytest.raises(ZeroDivisionError):
        circuit.expectation("Z", values, progress=lambda _: 1 / 0)
    with pytest.raises(wq.Error, match="progress function"):
        circuit.expectation("Z", values, progress=lambda _: circuit.expectation("Z", values))


def gpu_library(name):
    """Functions that move a NumPy array to the GPU, and that fetch any array through the library."""
    if name == "torch":
        torch = pytest.importorskip("torch")
        return lambda array: torch.as_tensor(array, device="cuda"), lambda array: torch.from_dlpack(array).cpu().numpy()
    jax = pytest.importorskip("jax")
    jax.config.update("jax_enable_x64", True)
    return lambda array: jax.device_put(array, jax.devices("gpu")[0]), lambda array: np.asarray(
        jax.numpy.from_dlpack(array)
    )


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["torch", "jax"])
def test_arrays_stay_on_the_gpu(library):
    send, fetch = gpu_library(library)
    generator, circuit = np.random.default_rng(2), layered()
    values, weights = generator.normal(size=(5, 4, 2)), generator.normal(size=(5, 4, 3))
    starts = np.array([random_state(3, seed) for seed in range(20)]).reshape(5, 4, 8)
    asked = {"observables": OBSERVABLES, "gradients": True, "probabilities": [1], "states": True}
    expected = circuit.run_batch(values, weights=weights, initial_states=starts, device="cpu", **asked)
    for given in (send(values), send(weights), send(starts)), (values, send(weights), starts):
        found = circuit.run_batch(given[0], weights=given[1], initial_states=given[2], **asked)
        assert found.device == "gpu"
        for name in "expectations", "gradients", "probabilities", "states":
            assert isinstance(getattr(found, name), wq.GpuArray)
            assert_close(fetch(getattr(found, name)), getattr(expected, name))

    assert_close(fetch(circuit.jacobian(OBSERVABLES, send(values))), circuit.jacobian(OBSERVABLES, values))
    matrices = circuit.run_batch(send(values), density_matrices=True).density_matrices
    assert_close(matrices.numpy(), circuit.run_batch(values, density_matrices=True).density_matrices)
    narrow = values.astype(np.float32)
    assert_close(fetch(circuit.expectation("Z", send(narrow)[:, ::2])), circuit.expectation("Z", narrow[:, ::2]))

    values[3, 1, 0], starts[0, 2] = np.nan, 1
    with pytest.raises(wq.Error, match="is nan in set 13"):
        circuit.expectation("Z", send(values))
    with pytest.raises(wq.Error, match=r"normalised.*in set 2,"):
        circuit.expectation("Z", [1, 2], initial_states=send(starts))
    with pytest.raises(wq.Error, match="not broadcast"):
        circuit.vjp(OBSERVABLES, weights, send(values[0, 0]))
