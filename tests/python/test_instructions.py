"""What a circuit holds beside gates, and circuits that are made from others."""

import copy
import math
import pickle

import numpy as np
import pytest
import warpquest as wq
from oracle import (
    assert_close,
    assert_distribution,
    controlled,
    embedded,
    pauli,
    random_density,
    random_state,
    random_unitary,
    rotation,
)
from scipy.linalg import expm


def matrix_of(circuit, values=None):
    basis = np.eye(2**circuit.num_qubits)
    return np.array([wq.Register.from_numpy(state).apply(circuit, values).numpy() for state in basis]).T


def every_kind_of_gate():
    circuit = wq.Circuit(5)
    t, w = circuit.parameter("t"), circuit.parameter_array("w", 2)
    circuit.h(0).u(t, 1, w[1], 3).gate("sx", 2, controls=[0, 4], control_states=[0, 1], power=0.3)
    circuit.unitary(random_unitary(2), [4, 1], controls=3).diagonal(np.exp(1j * np.arange(4)), [2, 0], controls=1)
    circuit.multiplexer([random_unitary(1, seed) for seed in range(4)], 1, [3, 0]).gate("gphase", (), [w[0]])
    circuit.pauli_rotation(t * w[0], "X0 Y2 Z4").single_excitation(-t, 3, 1).double_excitation(w[1], 4, 0, 2, 1)
    return circuit.gate("delay", 0, [1]).gate("U", 2, [1, 2, 3], power=-1)


VALUES = [0.4, -1.3, 2.1]


def test_the_text_of_a_wide_matrix():
    circuit = wq.Circuit(5).unitary(random_unitary(5), [3, 0, 4, 1, 2])
    assert_close(matrix_of(wq.Circuit.from_qasm(circuit.to_qasm())), matrix_of(circuit))


def test_the_inverse_and_the_text_of_every_kind_of_gate():
    circuit = every_kind_of_gate()
    matrix = matrix_of(circuit, VALUES)
    assert_close(matrix_of(circuit.inverse(), VALUES), matrix.conj().T)
    assert_close(matrix_of(circuit.inverse().inverse(), VALUES), matrix)
    assert_close(matrix_of(wq.Circuit.from_qasm(circuit.to_qasm()), VALUES), matrix)
    assert_close(matrix_of(wq.Circuit.from_qasm(circuit.inverse().to_qasm()), VALUES), matrix.conj().T)


def test_the_gradient_passes_through_every_kind_of_gate(device):
    circuit, observable = every_kind_of_gate().compose(wq.Circuit(5).qft()), {"X0 Z3": 1, "Y1": 0.5, "Z4": -2}
    circuit = wq.Circuit(5).qft().rx(1, 4).ry(2, 0).compose(circuit)
    steps = 1e-5 * np.eye(3)
    differences = (
        circuit.expectation(observable, VALUES + steps) - circuit.expectation(observable, VALUES - steps)
    ) / 2e-5
    assert_close(circuit.gradient(observable, VALUES, device=device), differences, 1e-8)


def test_compose_maps_qubits_and_merges_parameters():
    inner, outer, places = every_kind_of_gate(), wq.Circuit(6), [5, 2, 0, 3, 1]
    outer.ry(outer.parameter_array("w", 2)[1], 4)
    assert outer.compose(inner, places) is outer
    assert outer.variables == ("w[0]", "w[1]", "t")
    expected = embedded(matrix_of(inner, VALUES), places, 6) @ embedded(rotation("Y", VALUES[2]), [4], 6)
    assert_close(matrix_of(outer, {"t": VALUES[0], "w": VALUES[1:]}), expected)
    assert_close(matrix_of(inner.copy().compose(inner), VALUES), np.linalg.matrix_power(matrix_of(inner, VALUES), 2))


def test_compose_maps_bits():
    inner = wq.Circuit(2).x(0).measure(0)
    with inner.if_bit(0):
        inner.x(1)
    inner.measure(1).readout_error([[0, 1], [1, 0]], 0)
    assert wq.Circuit(3).compose(inner, [2, 0], [0, 3]).run(shots=5).counts == {"1000": 5}
    assert inner.compose(inner).run(shots=5).counts == {"11": 5}


def test_plain_gates_from_openqasm_compose_and_invert():
    loaded = wq.Circuit.from_qasm("qubit[2] q; // no measure\n gate g(t) a, b { rx(t) a; cx a, b; } g(0.3) q[0], q[1];")
    matrix = controlled(pauli("X")) @ np.kron(np.eye(2), rotation("X", 0.3))
    composed = pickle.loads(pickle.dumps(wq.Circuit(3).compose(loaded, [2, 0])))
    assert_close(matrix_of(composed), embedded(matrix, [2, 0], 3))
    assert_close(matrix_of(composed.inverse()), embedded(matrix.conj().T, [2, 0], 3))
    assert_close(matrix_of(loaded.inverse()), matrix.conj().T)


def test_a_measurement_in_an_included_file_is_not_dropped(tmp_path):
    (tmp_path / "end.inc").write_text("bit b = measure q;")
    (path := tmp_path / "main.qasm").write_text('OPENQASM 3; qubit q; h q; include "end.inc";')
    with pytest.raises(wq.Error, match=r"inverse: .*statement measure"):
        wq.Circuit.from_file(path).inverse()


@pytest.mark.parametrize("state", [random_state(3), random_density(3)])
def test_an_initial_state(device, state):
    step = embedded(controlled(rotation("Y", 0.7)), [2, 0], 3)
    rho = step @ (state if state.ndim == 2 else np.outer(state, state.conj())) @ step.conj().T
    plain = wq.Circuit(3).cry(0.7, 2, 0)
    for circuit, options in [
        (wq.Circuit(3, initial_state=state).cry(0.7, 2, 0), {}),
        (plain, {"initial_state": state}),
        (wq.Circuit.from_qasm(plain.to_qasm()), {"initial_state": state}),
    ]:
        assert_close(circuit.simulate(device=device, **options).numpy(), rho if state.ndim == 2 else step @ state)
        assert_close(circuit.expectation("XIY", device=device, **options), np.trace(rho @ pauli("XIY")).real)
        counts = circuit.run(shots=10**5, device=device, **options).counts
        assert_distribution(counts, {f"{k:03b}": p for k, p in enumerate(rho.diagonal().real)})
    assert_close(plain.statevector(), np.eye(8)[0])


def test_a_gradient_from_an_initial_state():
    circuit = wq.Circuit(1)
    circuit.ry(circuit.parameter("t"), 0)
    assert_close(circuit.gradient("Z", [0.3], initial_state=[math.cos(0.2), math.sin(0.2)]), [-math.sin(0.7)])


def test_initialize_resets_only_its_qubits():
    state = random_state(2)
    found = wq.Circuit(3).x(0).x(1).initialize(state, [2, 0]).statevector()
    assert_close(found[[2, 6, 3, 7]], state)


def mixture(weights):
    rest = math.sqrt(1 - sum(weights.values())) * np.eye(2 ** len(next(iter(weights))))
    return [rest] + [math.sqrt(weight) * pauli(label) for label, weight in weights.items()]


WIDE_KRAUS = random_unitary(4)[:, :8].reshape(2, 8, 8)
PAIRS = [a + b for a in "IXYZ" for b in "IXYZ"][1:]


@pytest.mark.parametrize(
    ("add", "operators", "qubits"),
    [
        (lambda c: c.depolarize(0.3, 2), mixture(dict.fromkeys("XYZ", 0.1)), [2]),
        (lambda c: c.depolarize(0.3, 2, 0), mixture(dict.fromkeys(PAIRS, 0.02)), [2, 0]),
        (lambda c: c.dephase(0.3, 1), mixture({"Z": 0.3}), [1]),
        (lambda c: c.dephase(0.3, 1, 3), mixture(dict.fromkeys(["ZI", "IZ", "ZZ"], 0.1)), [1, 3]),
        (lambda c: c.damp(0.36, 0), [np.diag([1, 0.8]), [[0, 0.6], [0, 0]]], [0]),
        (lambda c: c.kraus(WIDE_KRAUS, [3, 0, 2]), WIDE_KRAUS, [3, 0, 2]),
        (lambda c: c.pauli_channel({"XIZ": 0.2, "Y0": 0.1}, [3, 0, 1]), mixture({"XZ": 0.2, "IY": 0.1}), [3, 1]),
        (lambda c: c.pauli_channel({"X1 Y3": 0.25}), mixture({"YX": 0.25}), [1, 3]),
    ],
)
def test_a_channel_acts_as_its_kraus_operators(device, add, operators, qubits):
    state = random_state(4)
    branches = [embedded(operator, qubits, 4) @ state for operator in operators]
    rho = sum(np.outer(branch, branch.conj()) for branch in branches)
    circuit = pickle.loads(pickle.dumps(add(wq.Circuit(4, initial_state=state))))
    assert_close(circuit.simulate(device=device).numpy(), rho)
    assert_close(circuit.simulate(density=False, device=device).total_probability(), 1)
    for method in ("density", "trajectories"):
        counts = circuit.run(shots=10**5, method=method, device=device).counts
        assert_distribution(counts, {f"{k:04b}": p for k, p in enumerate(rho.diagonal().real)})
    with pytest.raises(wq.Error, match="mixed"):
        circuit.statevector()


def test_a_lindblad_channel_is_the_exponential_of_its_generator(device):
    rho, rates = random_density(3), {"XIZ": 0.2, "IYY": 0.7, "ZII": 0.05}
    generator = sum(rate * (np.kron(pauli(label), pauli(label).T) - np.eye(64)) for label, rate in rates.items())
    found = wq.Circuit(3, initial_state=rho).pauli_lindblad(rates).simulate(device=device).numpy()
    assert_close(found.ravel(), expm(generator) @ rho.ravel())


def test_a_readout_error_on_two_bits(device):
    table = np.random.default_rng(0).dirichlet(np.ones(4), 4)
    circuit = wq.Circuit(2).x(0).measure_all().readout_error(table, [1, 0])
    expected = {f"{number:02b}"[::-1]: p for number, p in enumerate(table[2])}
    assert_distribution(circuit.run(shots=10**5, device=device).counts, expected)


def test_snapshots_read_the_state_where_they_stand(device):
    state = random_state(3)
    circuit = wq.Circuit(3, initial_state=state).snapshot("psi").snapshot("p", "probabilities", [2, 0])
    circuit.snapshot("rho", "density_matrix", 1).snapshot("e", observable={"X0 Y2": 2}).h(0).measure_all()
    found = circuit.run(device=device).snapshots
    cube = state.reshape(2, 2, 2)
    assert list(found) == ["psi", "p", "rho", "e"]
    assert_close(found["psi"], state)
    assert_close(found["p"], (abs(cube) ** 2).sum(axis=1).T.ravel())
    assert_close(found["rho"], np.einsum("aib,ajb->ij", cube, cube.conj()))
    assert type(found["e"]) is float
    assert_close(found["e"], 2 * np.vdot(state, pauli("YIX") @ state).real)


def test_snapshots_by_outcome_and_by_shot_agree_with_the_record(device):
    circuit = wq.Circuit(3).h(0).cx(0, 1).measure(0).measure(2, 1).snapshot("z", observable="Z1", by="outcome")
    with circuit.if_bit(0):
        circuit.snapshot("psi", by="shot")
    with circuit.if_bit(1):
        circuit.snapshot("never", "probabilities")
    result = circuit.run(shots=200, device=device)
    assert result.snapshots["z"] == pytest.approx({"00": 1, "01": -1})
    assert result.snapshots["never"] is None
    assert set(result.record) == {"00", "01"}
    for outcome, state in zip(result.record, result.snapshots["psi"], strict=True):
        assert state is None if outcome == "00" else np.allclose(state, np.eye(8)[3])


def test_the_record_has_each_shots_outcome():
    circuit = wq.Circuit(3).qft()
    result = circuit.run(shots=500, seed=4, record=True)
    assert {outcome: result.record.count(outcome) for outcome in set(result.record)} == result.counts
    assert result.record == circuit.run(shots=500, seed=4, record=True).record != sorted(result.record)
    assert circuit.run(shots=500, seed=4).counts == result.counts
    assert circuit.run().record is None


def test_bits_that_nothing_is_measured_into_do_not_hide_the_qubits():
    circuit = wq.Circuit(3, 2).x(2)
    with circuit.if_bit(1, 0):
        circuit.x(0)
    assert circuit.run(shots=1).counts == {"101": 1}
    assert circuit.measure([1, 2], [0, 0]).run(shots=1).counts == {"01": 1}


def test_a_circuit_keeps_its_own_copy_of_an_array():
    matrix, angle = pauli("X").astype(complex), np.array(math.pi)
    circuit = wq.Circuit(2).unitary(matrix, 0).ry(angle, 1)
    matrix[:], angle[()] = np.eye(2), 0
    assert_close(circuit.copy().statevector(), [0, 0, 0, 1])


def test_a_sum_of_many_parameters_is_an_angle():
    circuit, values = wq.Circuit(1), np.linspace(0, 1e-4, 10_000)
    circuit.ry(sum(circuit.parameter_array("w", len(values))), 0)
    twins = [copy.deepcopy(circuit), pickle.loads(pickle.dumps(circuit)), wq.Circuit.from_qasm(circuit.to_qasm())]
    for twin in (circuit, *twins):
        energy, gradient = twin.expectation_and_gradient("Z", values)
        assert_close(energy, math.cos(values.sum()))
        assert_close(gradient, np.full(len(values), -math.sin(values.sum())))


def test_a_formula_that_reuses_its_parts_stays_small():
    circuit = wq.Circuit(1)
    angle = circuit.parameter("t")
    for _ in range(200):
        angle = (angle + angle) / 2
    text = circuit.ry(angle, 0).to_qasm()
    assert max(len(text), len(repr(angle))) < 20_000
    for twin in (circuit, wq.Circuit.from_qasm(text)):
        assert_close(twin.gradient("Z", [0.3]), [-math.sin(0.3)])


def with_array(size):
    circuit = wq.Circuit(2).x(1)
    circuit.parameter_array("w", size)
    return circuit


def loaded(text):
    return wq.Circuit.from_qasm(f"qubit[2] q; x q[1]; {text}")


@pytest.mark.parametrize(
    ("add", "words"),
    [
        (lambda c: c.compose(wq.Circuit(3)), "compose: there is no qubit 2"),
        (lambda c: c.compose(wq.Circuit(2), [0]), "compose: the qubits"),
        (lambda c: c.compose(wq.Circuit(2).measure_all(), bits=[1, 1]), "compose: the bits"),
        (lambda c: c.compose(with_array(2)), "compose: the parameter 'w'"),
        (lambda c: c.compose(wq.Circuit(2).x(1).measure(1, 5).snapshot("s")), "compose: .*label 's'"),
        (lambda c: c.compose(loaded("bit b = measure q[0];")), "compose: .*statement measure"),
        (lambda c: c.compose(loaded("input float t; rx(t) q;")), "compose: .*inputs t"),
        (lambda c: c.compose(loaded("reset q[1];")), "compose: .*reset"),
        (lambda c: c.inverse(), "inverse: .*measure"),
        (lambda c: c.to_qasm(), "to_qasm: .*snapshot"),
        (lambda c: c.initialize([1, 1], 0), "initialize: .*norm"),
        (lambda c: c.initialize([1, 0]), "initialize: .*shape"),
        (lambda c: c.run([0], initial_state=np.eye(4)), "initial_state: .*trace"),
        (lambda c: c.depolarize(1.5, 0), "depolarize: .*1.5"),
        (lambda c: c.dephase(0.1, 1, 1), "dephase: .*distinct"),
        (lambda c: c.damp(math.nan, 0), "damp: .*nan"),
        (lambda c: c.kraus([np.eye(2)] * 2, 0), "kraus: .*trace"),
        (lambda c: c.kraus(np.eye(2), 0), "kraus: .*shape"),
        (lambda c: c.pauli_channel({"X": 0.7, "Y": 0.7}), "pauli_channel: "),
        (lambda c: c.pauli_channel({"XX": 0.1}, 0), "pauli_channel: a label needs 2"),
        (lambda c: c.pauli_lindblad({"X": -1}), "pauli_lindblad: "),
        (lambda c: c.readout_error(np.eye(2), 1), "readout_error: there is no bit 1"),
        (lambda c: c.readout_error(np.ones((2, 2)), 0), "readout_error: "),
        (lambda c: c.snapshot("s"), "snapshot: .*label 's'"),
        (lambda c: c.snapshot("e", "expectation"), "snapshot: .*observable"),
        (lambda c: c.snapshot("e", observable="Z2"), "snapshot: there is no qubit 2"),
    ],
)
def test_a_refusal_names_the_call_and_changes_nothing(add, words):
    circuit = wq.Circuit(2)
    circuit.ry(circuit.parameter_array("w", 1)[0], 0).measure(0).snapshot("s")
    with pytest.raises(wq.Error, match=words):
        add(circuit)
    for twin in (circuit, circuit.copy()):
        result = twin.run([math.pi], shots=3)
        assert (result.counts, list(result.snapshots)) == ({"1": 3}, ["s"])
        assert_close(result.snapshots["s"], [0, 1, 0, 0])


@pytest.mark.parametrize(
    ("circuit", "words"),
    [
        (wq.Circuit(1).damp(0.1, 0), "damp"),
        (wq.Circuit(1, initial_state=[0, 1]), "initialize"),
        (loaded("").inverse(), "took from OpenQASM"),
    ],
)
def test_what_openqasm_cannot_say_is_refused_by_name(circuit, words):
    with pytest.raises(wq.Error, match=words):
        circuit.to_qasm()


def test_a_state_vector_refuses_a_density_matrix_and_stays_whole():
    register = wq.Register(1).x(0)
    with pytest.raises(wq.Error, match="density"):
        register.apply(wq.Circuit(1, initial_state=np.eye(2) / 2))
    assert register.measure() == 1
