import copy
import json
import math
import pickle

import numpy as np
import pytest
import warpquest as wq
from oracle import ROOT, assert_close, assert_distribution, controlled, embedded, pauli, rotation

CIRCUITS = ROOT / "examples" / "circuits"


def test_a_file_with_a_parameter_and_feed_forward(device):
    circuit = wq.Circuit.from_file(CIRCUITS / "teleport.qasm")
    result = circuit.run({"theta": math.pi / 3}, shots=1e6, seed=1, device=device)
    assert_distribution(result.counts, {f"{r} {k:02b}": (3 - 2 * r) / 16 for r in (0, 1) for k in range(4)})
    assert (result.shots, result.seed, result.device, result.num_histories) == (10**6, 1, device, 4)
    assert result.counts == circuit.run([math.pi / 3], shots=10**6, seed=1, device="cpu").counts
    assert result.expectation is None


def test_gate_calls_with_feed_forward_survive_text_and_pickling(device):
    circuit = wq.Circuit(3).ry(1, 0).measure(0, 2)
    with circuit.if_bit(2):
        circuit.unitary(pauli("X"), 1)
    circuit.reset(0).measure([0, 1])
    for twin in (circuit, wq.Circuit.from_qasm(circuit.to_qasm()), pickle.loads(pickle.dumps(circuit))):
        counts = twin.run(shots=10**5, device=device).counts
        assert_distribution(counts, {"000": math.cos(0.5) ** 2, "110": math.sin(0.5) ** 2})


def test_a_circuit_grows_after_a_run_and_apart_from_its_copy():
    circuit = wq.Circuit(2).x(0)
    assert circuit.run(shots=1).counts == {"01": 1}
    assert circuit.copy().x(1).run(shots=1).counts == {"11": 1}
    assert circuit.swap(0, 1).run(shots=1).counts == {"10": 1}


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_copies_are_independent(duplicate):
    circuit = wq.Circuit(2).x(0)
    twin = duplicate(circuit)
    twin.rx(twin.parameter("t"), 0).unitary(pauli("X"), 1).measure(1, 3)
    assert circuit.to_qasm() == wq.Circuit(2).x(0).to_qasm()
    assert circuit.h(1).h(1).run(shots=1).counts == {"01": 1}
    assert twin.run([0], shots=1).counts == {"1000": 1}

    model = wq.NoiseModel()
    duplicate(model).readout(1)
    assert circuit.run(shots=1, noise=model).counts == {"01": 1}

    register = wq.Register(2).x(0)
    assert (duplicate(register).x(1).measure(), register.measure()) == (3, 1)

    total = wq.PauliSum("Z0")
    other = duplicate(total)
    other += wq.PauliSum("Z1")
    assert (register.expectation(total), register.expectation(other)) == (-1, 0)


def test_a_copy_made_inside_a_condition_ends_it():
    circuit = wq.Circuit(3).measure(0)
    with circuit.if_bit(0):
        twin = circuit.x(1).copy()
    assert twin.x(2).measure_all().run(shots=1).counts == {"100": 1}


def test_whole_numbers_in_an_angle_divide_as_reals():
    circuit = wq.Circuit(1)
    t = circuit.parameter("t")
    assert_close(circuit.ry(t / 2 + 1 / t, 0).expectation("Z0", {"t": 3}), math.cos(3 / 2 + 1 / 3))


def test_inputs_of_every_type():
    circuit = wq.Circuit.from_qasm(
        "input bool flip; input int turns; input array[float, 2, 2] w; input bit[2] mask; qubit[2] q;"
        "if (flip && mask[1]) x q[1]; for int k in [1:turns] ry(w[1][0]) q[0];"
    )
    assert circuit.parameters == ("flip", "turns", "w", "mask")
    values = {"flip": True, "turns": np.int64(3), "w": [[9, 9], [-0.2, 9]], "mask": "10"}
    assert_close(circuit.statevector(values), [0, 0, math.cos(0.3), -math.sin(0.3)])
    assert_close(circuit.gradient("Z0", values), [0, 0, 3 * math.sin(0.6), 0])
    with pytest.raises(wq.Error, match="flip, turns, mask"):
        circuit.run(np.zeros(4))


def test_faults_in_text_give_their_position(tmp_path):
    with pytest.raises(wq.Error, match=r"<circuit>:2:\d+: error: index 2"):
        wq.Circuit.from_qasm("qubit[2] q;\nh q[2];")
    (path := tmp_path / "latin.qasm").write_bytes(b"qubit q; h caf\xe9;")
    with pytest.raises(wq.Error, match=r"latin\.qasm:1"):
        wq.Circuit.from_file(path)
    with pytest.raises(FileNotFoundError):
        wq.Circuit.from_file(tmp_path / "absent.qasm")
    with pytest.raises(wq.Error, match="cannot be extended"):
        wq.Circuit.from_qasm("qubit q;").h(0)


def variational():
    circuit = wq.Circuit(6)
    t, w = circuit.parameter("t"), circuit.parameter_array("w", 2, 3)
    for qubit, weight in enumerate(w.flat):
        circuit.ry(weight, qubit)
    return circuit.crx(2 * t - w[0, 1] / 3, 5, 0).rzz(np.sin(t) ** 2, 0, 3).pauli_rotation(1 / (2 - t) * -t, "X1 Y4")


OBSERVABLE = {"Y0 Z5": 1.5, "X3": -0.5, "Z1": 1, "I": 0.25}


def dense_energy(values):
    t, *w = values
    state = np.eye(64)[0]
    for matrix, qubits in [
        *((rotation("Y", weight), [qubit]) for qubit, weight in enumerate(w)),
        (controlled(rotation("X", 2 * t - w[1] / 3)), [5, 0]),
        (rotation("ZZ", math.sin(t) ** 2), [0, 3]),
        (rotation("YX", -t / (2 - t)), [1, 4]),
    ]:
        state = embedded(matrix, qubits, 6) @ state
    return np.vdot(state, (1.5 * pauli("ZIIIIY") - 0.5 * pauli("IIXIII") + pauli("IIIIZI")) @ state).real + 0.25


def test_energies_and_gradients_for_many_sets(device):
    circuit, sets = variational(), np.random.default_rng(0).uniform(-1, 1, (2, 1, 7))
    assert circuit.variables[:3] == ("t", "w[0][0]", "w[0][1]")
    energies, gradients = circuit.expectation_and_gradient(OBSERVABLE, sets, device=device)
    assert_close(circuit.expectation(OBSERVABLE, np.asfortranarray(sets), device=device), energies)
    for values, energy, gradient in zip(sets[:, 0], energies[:, 0], gradients[:, 0], strict=True):
        assert_close(energy, dense_energy(values))
        differences = [(dense_energy(values + step) - dense_energy(values - step)) / 2e-5 for step in 1e-5 * np.eye(7)]
        assert_close(gradient, differences, 1e-8)

    named = {"t": values[0], "w": values[1:].reshape(2, 3)}
    assert type(circuit.expectation(OBSERVABLE, named)) is float
    assert_close(circuit.run(named, observable=OBSERVABLE, device=device).expectation, energy)
    assert_close(circuit.simulate(values, device=device).expectation(OBSERVABLE), energy)
    assert_close(circuit.gradient(OBSERVABLE, named, device=device, precision="single"), gradient, 1e-5)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (None, "No value was given for t"),
        ({"t": 1}, r"w\[0\]\[0\]"),
        ({"theta": 1}, "no parameter 'theta'"),
        ({"t": 1, "w": np.zeros((3, 2))}, "shape"),
        ([1, 2], "must be 7"),
        ([math.nan] * 7, "finite"),
        (np.zeros((2, 7)), "one set"),
    ],
)
def test_bad_values_are_refused_even_after_good_ones(values, words):
    circuit = variational()
    circuit.run(np.zeros(7))
    with pytest.raises(wq.Error, match=words):
        circuit.run(values)


def test_bad_parameters_are_refused():
    circuit = variational()
    for name in ("t", "angle", "a b", "qr", "sin"):
        with pytest.raises(wq.Error, match=name):
            circuit.parameter(name)
    with pytest.raises(wq.Error, match="did not declare"):
        circuit.rx(wq.Circuit(1).parameter("other"), 0)
    with pytest.raises(wq.Error, match="cannot be declared"):
        circuit.parameter_array("huge", 2**20, 2**20)
    assert_close(circuit.expectation(OBSERVABLE, np.zeros(7)), dense_energy(np.zeros(7)))
    with pytest.raises(TypeError, match="numbers"):
        wq.Register(1).rx(circuit.parameter("x"), 0)


@pytest.mark.parametrize("method", ["density", "trajectories"])
def test_noise(device, tmp_path, method):
    circuit = wq.Circuit(2).x(0).cx(0, 1).measure_all()
    model = wq.NoiseModel().damp(0.2, gates="x").pauli({"XI": 0.1}, gates=["cx"]).readout(0, 0.5, qubits=0)
    (path := tmp_path / "noise.json").write_text(model.to_json())
    expected = {"00": 0.18 + 0.04, "01": 0.04, "10": 0.02 + 0.36, "11": 0.36}
    for noise in (model, path, json.loads(model.to_json())):
        result = circuit.run(shots=10**6, noise=noise, method=method, device=device)
        assert result.is_density_matrix == (method == "density")
        assert_distribution(result.counts, expected)
    assert_close(circuit.simulate(noise=model, device=device).numpy(), np.diag([0.18, 0.08, 0.02, 0.72]))
    assert_close(circuit.expectation("Z0", noise=model, method=method, shots=10**8, device=device), -0.6, 1e-3)


def test_a_result_says_how_often_each_noise_rule_acted():
    circuit = wq.Circuit(2).h(0).cx(0, 1).gate("cnot", [1, 0]).measure(0)
    model = wq.NoiseModel().depolarize(0.1, width=2, gates="cx").damp(0.1, gates="swap").dephase(0.1).readout(0.1)
    assert_close(circuit.run(noise=model).noise_rule_uses, [2, 0, 5, 1])
    assert circuit.run().noise_rule_uses == ()


def test_each_channel_of_a_model_is_the_registers():
    kraus = [np.diag([1, 0.6j]), [[0, 0.8], [0, 0]]]
    model = wq.NoiseModel().depolarize(0.1, width=2).dephase(0.2, qubits=[1]).kraus(kraus, gates="h")
    expected = wq.Register(2, density=True).h(0).kraus(kraus, 0).cx(0, 1).depolarize(0.1, 0, 1).dephase(0.2, 1)
    assert_close(wq.Circuit(2).h(0).cx(0, 1).simulate(noise=model).numpy(), expected.numpy())
    with pytest.raises(wq.Error, match="probability"):
        model.damp(1.5)


@pytest.mark.parametrize(
    ("name", "value"), [("shots", 0), ("shots", 10**30), ("seed", -1), ("seed", 2**64), ("method", "exact")]
)
def test_a_bad_option_is_refused_by_its_keyword(name, value):
    with pytest.raises(wq.Error, match=f"^{name} takes .* '{value}'"):
        wq.Circuit(1).run(**{name: value})
