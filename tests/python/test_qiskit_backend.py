"""What a user of AerSimulator and of Aer's primitives expects."""

import collections
import pickle

import numpy as np
import pytest
import warpquest as wq
from oracle import assert_close, assert_distribution, random_state, run_python
from qiskit import ClassicalRegister, QuantumCircuit, transpile
from qiskit.circuit import Instruction, Parameter, ParameterVector
from qiskit.circuit.library import RXGate, UnitaryGate, efficient_su2
from qiskit.exceptions import QiskitError
from qiskit.primitives import BackendEstimatorV2, BackendSamplerV2, StatevectorEstimator
from qiskit.quantum_info import DensityMatrix, Operator, SparseObservable, SparsePauliOp, Statevector, partial_trace
from warpquest.qiskit import EstimatorV2, SamplerV2, Simulator, objective


def bell():
    circuit = QuantumCircuit(2, name="bell", metadata={"tag": 1})
    circuit.h(0)
    circuit.cx(0, 1)
    return circuit


def measured(circuit):
    return circuit.measure_all(inplace=False)


def test_shots_seeds_and_memory(device):
    backend, circuit = Simulator(device=device.upper(), seed_simulator=7), measured(bell())
    job = backend.run([circuit, circuit], shots=500, memory=True)
    result = job.result()
    assert job.done() and result.success
    memory = result.get_memory(0)
    assert collections.Counter(memory) == result.get_counts(0)
    assert memory not in (sorted(memory), result.get_memory(1))
    assert pickle.loads(pickle.dumps(backend)).run(circuit, shots=500, memory=True).result().get_memory() == memory
    assert backend.run(circuit, seed_simulator=8, shots=500, memory=True).result().get_memory("bell") != memory
    assert sum(backend.run(circuit).result().get_counts(circuit).values()) == 1024
    assert result.results[0].header["metadata"] == {"tag": 1}
    assert result.results[0].metadata["device"] == device.upper()
    wide = QuantumCircuit(20).measure_all(inplace=False)
    wide.h(range(20))
    wide.measure_all()
    assert backend.run(wide, max_parallel_threads=1).result().results[0].metadata["parallel_state_update"] == 1
    with pytest.raises(QiskitError, match="No counts"):
        backend.run(bell()).result().get_counts()


def test_parameter_binds():
    theta, vector = Parameter("θ"), ParameterVector("v", 2)
    circuit = QuantumCircuit(2)
    circuit.rx(theta, 0)
    circuit.rx(vector[0] * vector[1], 1)
    circuit.measure_all()
    binds = [{theta: [0, np.pi], vector: [[2, np.pi / 2], [0, 1]]}, {}]
    counts = (
        Simulator().run([circuit, measured(QuantumCircuit(1))], parameter_binds=binds, shots=2).result().get_counts()
    )
    assert counts == [{"10": 2}, {"01": 2}, {"0": 2}]
    with pytest.raises(wq.Error, match="parameter_binds"):
        Simulator().run(circuit)


def test_options_are_checked():
    backend = Simulator(fusion_enable=True, precision="single")
    assert repr(backend) == "Simulator(precision='single', fusion_enable=True)"
    with pytest.warns(UserWarning, match="meas_level"):
        backend.run(bell(), meas_level=1)
    with pytest.raises(wq.Error, match="noise_modle"):
        backend.set_options(shots=5, noise_modle=None)
    assert backend.options.shots == 1024
    for options in ({"shots": 0}, {"device": "TPU"}, {"method": "guess"}):
        with pytest.raises(wq.Error, match=next(iter(options))):
            backend.run(bell(), **options)


def test_transpiling_keeps_the_circuits_width():
    backend = Simulator()
    assert transpile(bell(), backend, optimization_level=3).num_qubits == 2 < backend.configuration().n_qubits
    assert {"ecr", "if_else", "unitary"} <= set(backend.configuration().basis_gates)


def test_saves(device):
    circuit, state = QuantumCircuit(3), Statevector(random_state(3))
    operator = SparsePauliOp(["XZ", "YI"], [1, 0.5])
    circuit.set_statevector(state)
    circuit.save_statevector("first")
    circuit.save_density_matrix([2, 0])
    circuit.save_probabilities([1, 0])
    circuit.save_probabilities_dict([2], label="dict")
    circuit.save_expectation_value(operator, [2, 1])
    circuit.save_amplitudes([5, 0])
    circuit.x(1)
    circuit.save_statevector()
    backend = Simulator(device=device)
    data = backend.run(transpile(measured(circuit), backend)).result().data()
    assert_close(data["first"].data, state.data)
    assert_close(data["statevector"].data, state.data[np.arange(8) ^ 2])
    assert_close(data["density_matrix"].data, partial_trace(state, [1]).reverse_qargs().data)
    assert_close(data["probabilities"], state.probabilities([1, 0]))
    assert_close(data["dict"][1], state.probabilities([2])[1])
    assert_close(data["expectation_value"], state.expectation_value(operator, [2, 1]).real)
    assert_close(data["amplitudes"], state.data[[5, 0]])
    assert sum(data["counts"].values()) == 1024

    circuit = bell()
    circuit.sx(1)
    expected = Operator(circuit)
    circuit.save_unitary()
    assert_close(backend.run(circuit).result().get_unitary().data, expected.data)


def test_a_state_saved_after_measurements_is_that_of_the_one_shot():
    circuit = QuantumCircuit(3, 3)
    circuit.measure(2, 2)
    circuit.h(range(3))
    circuit.measure([2, 0, 1], [2, 0, 1])
    circuit.save_statevector()
    circuit.save_probabilities([0])
    for seed in range(10):
        result = Simulator().run(circuit, shots=1, seed_simulator=seed).result()
        assert_close(abs(result.get_statevector()[int(*result.get_counts(), 2)]), 1)
    assert_close(Simulator().run(circuit, shots=400, seed_simulator=1).result().data()["probabilities"], [0.5] * 2, 0.1)


def test_saves_need_no_aer():
    script = """if True:
        import sys
        sys.modules["qiskit_aer"] = None
        import qiskit, warpquest.qiskit
        circuit = qiskit.QuantumCircuit(1)
        circuit.x(0)
        circuit.save_statevector()
        circuit.save_amplitudes_squared(["0x1"], conditional=True)
        circuit.save_unitary()
        circuit.save_superop()
        circuit.save_expectation_value_variance(qiskit.quantum_info.Pauli("X"), [0])
        mixed = qiskit.QuantumCircuit(1)
        mixed.set_density_matrix([[0.25, 0], [0, 0.75]])
        mixed.save_state()
        result = warpquest.qiskit.Simulator(device="CPU").run([circuit, mixed]).result()
        data = result.data(0)
        print(result.get_statevector(0)[1].real, *data["amplitudes_squared"][""], *data["expectation_value_variance"])
        print(data["unitary"][0, 1].real, data["superop"][0, 3].real, result.data(1)["density_matrix"][1, 1].real)
    """
    printed = run_python("-c", script, CUDA_VISIBLE_DEVICES="").split()
    assert_close(list(map(float, printed)), [1, 1, 0, 1, 1, 1, 0.75])


@pytest.mark.parametrize("method", ["statevector", "density_matrix"])
def test_aers_noise_models(device, method):
    aer = pytest.importorskip("qiskit_aer")
    noise, model = aer.noise, aer.noise.NoiseModel()
    model.add_all_qubit_quantum_error(noise.depolarizing_error(0.1, 1), ["sx", "labelled"])
    model.add_quantum_error(noise.amplitude_damping_error(0.3).tensor(noise.pauli_error([("X", 1)])), "cx", [2, 0])
    model.add_all_qubit_quantum_error(noise.thermal_relaxation_error(50, 70, 10), "x")
    circuit = QuantumCircuit(3)
    circuit.x(2)
    circuit.ry(0.4, 1)
    circuit.cx(2, 0)
    circuit.cx(0, 1)
    circuit.append(noise.phase_damping_error(0.5), [1])
    circuit.sx(1)
    circuit.unitary(np.eye(2), [2], label="labelled")
    saving = circuit.copy()
    saving.save_density_matrix([2, 0, 1])
    saving.save_probabilities()
    expected = aer.AerSimulator(noise_model=model, method="density_matrix").run(saving).result().data()

    backend = Simulator(noise_model=model, method=method, device=device)
    assert "h" not in backend.operation_names
    found = backend.run(saving, shots=10**9).result().data()["density_matrix"]
    assert_close(found.data, expected["density_matrix"].data, 1e-3 if method == "statevector" else 1e-9)
    evs = EstimatorV2(backend, options={"run_options": {"shots": 10**9}}).run([(circuit, "IIZ")]).result()[0].data.evs
    assert_close(evs, expected["probabilities"] @ np.tile([1, -1], 4), 1e-3 if method == "statevector" else 1e-9)

    model.add_readout_error([[0.9, 0.1], [0.3, 0.7]], [2])
    model.add_quantum_error(noise.pauli_error([("X", 1)]), "measure", [0])
    read = (np.array([[0.9, 0.3], [0.1, 0.7]]) @ expected["probabilities"].reshape(2, 4)).ravel()
    counts = backend.run(measured(circuit), shots=10**6).result().get_counts()
    assert_distribution(counts, {f"{k ^ 1:03b}": p for k, p in enumerate(read)})


def test_mimicking_a_device():
    aer = pytest.importorskip("qiskit_aer")
    from qiskit.providers.fake_provider import GenericBackendV2

    machine = GenericBackendV2(5, seed=1)
    backend = Simulator.from_backend(machine)
    circuit = transpile(bell(), backend, initial_layout=[3, 1])
    circuit.delay(10**6, 3)
    circuit.save_density_matrix([3, 1])
    expected = aer.AerSimulator.from_backend(machine, method="density_matrix").run(circuit).result().data()
    assert DensityMatrix(expected["density_matrix"]).purity().real < 0.99
    assert_close(backend.run(circuit).result().data()["density_matrix"].data, expected["density_matrix"].data, 1e-8)


def test_the_sampler_keeps_shapes_registers_and_correlations(device):
    theta, wide, single = Parameter("theta"), ClassicalRegister(10, "wide"), ClassicalRegister(1, "single")
    circuit = QuantumCircuit(3)
    circuit.add_register(wide, single)
    circuit.ry(2 * theta, 2)
    circuit.measure(2, single[0])
    with circuit.if_test((single, 1)):
        circuit.x(0)
    circuit.x(1)
    circuit.measure([0, 1], [wide[9], wide[1]])
    angles = np.array([[0, 0.5, 1], [1.5, 0.2, 0.7]])
    sampler = SamplerV2(Simulator(device=device), seed=3, default_shots=10)
    first, second = sampler.run([(circuit, angles[..., None], 5000), measured(bell())]).result()
    assert (first.data.shape, first.data.wide.num_shots, second.data.meas.num_shots) == ((2, 3), 5000, 10)
    for index, angle in np.ndenumerate(angles):
        counts = first.join_data().get_counts(index)
        assert_distribution(counts, {"00000000010": np.cos(angle) ** 2, "11000000010": np.sin(angle) ** 2})
    assert sampler.run([(circuit, angles[..., None], 5000)]).result()[0].data.wide == first.data.wide


def test_the_estimator_broadcasts_as_qiskits_does(device):
    circuit = QuantumCircuit(5).compose(efficient_su2(4, reps=1), [4, 0, 1, 3])
    values = np.random.default_rng(0).uniform(0, 3, (3, circuit.num_parameters))
    observables = [[SparsePauliOp(["XIZYI", "ZZIIZ", "IIXII"], [1, -2, 3])], ["YXIIZ"]]
    pubs = [
        (circuit, observables, values),
        (circuit, "ZIIIX", values),
        (bell(), ["XX", "ZI"]),
    ]
    results = EstimatorV2(Simulator(device=device)).run(pubs).result()
    for ours, theirs in zip(results, StatevectorEstimator().run(pubs).result(), strict=True):
        assert_close(ours.data.evs, theirs.data.evs)
        assert_close(ours.data.stds, theirs.data.stds)
    assert_close(EstimatorV2().run([(bell(), SparseObservable("0+"))]).result()[0].data.evs, 0.25)
    noisy = EstimatorV2(seed=1).run([(bell(), ["ZZ"] * 400)], precision=0.1).result()[0].data
    assert_close([noisy.evs.mean(), noisy.evs.std(), noisy.stds[0]], [1, 0.1, 0.1], 0.02)


def test_in_the_estimator_a_measurement_dephases():
    assert_close(EstimatorV2().run([(measured(bell()), ["YY", "ZZ"])]).result()[0].data.evs, [0, 1])
    circuit = QuantumCircuit(1, 1)
    circuit.ry(1, 0)
    circuit.measure(0, 0)
    circuit.ry(1, 0)
    assert_close(EstimatorV2().run([(circuit, "Z")]).result()[0].data.evs, np.cos(1) ** 2)
    with circuit.if_test((0, 1)):
        circuit.x(0)
    data = EstimatorV2(seed=1).run([(circuit, "X")]).result()[0].data
    assert_close([data.evs, 32 * data.stds], [np.sin(1) * np.cos(1), np.sin(1) ** 2], 0.1)


def test_a_save_in_a_loop_counts_every_turn():
    circuit = QuantumCircuit(1)
    with circuit.for_loop(range(3)):
        circuit.x(0)
        circuit.save_probabilities(unnormalized=True)
    assert_close(Simulator(method="density_matrix", shots=10).run(circuit).result().data()["probabilities"], [10, 20])


def test_a_gradient_by_parameters_that_the_observable_cannot_see():
    circuit = QuantumCircuit(2)
    circuit.x(0)
    circuit.ry(Parameter("a"), 1)
    assert_close(np.hstack(objective(measured(circuit), {"IZ": 2})([0.4])), [-2, 0])


def test_a_circuit_that_does_not_fit_fails_alone():
    wide = QuantumCircuit(50, name="wide")
    wide.rx(1, range(50))
    tangled = wide.copy()
    for k in range(150):
        tangled.cz(k % 50, (k + 1) % 50)
        tangled.rx(1, range(50))
    assert Simulator().run(measured(wide)).result().success
    result = Simulator().run([measured(tangled), measured(bell())]).result()
    assert (result.success, result.status) == (False, "PARTIAL COMPLETED")
    assert set(result.get_counts(1)) == {"00", "11"}
    with pytest.raises(QiskitError, match=r"'wide'.*Insufficient memory"):
        result.get_counts(0)
    wide.save_probabilities(range(20))
    assert "max memory: 4M" in Simulator(max_memory_mb=4).run(wide).result().status
    assert Simulator(max_memory_mb=16).run(wide).result().results[0].metadata["num_qubits"] == 20


def test_errors_name_the_instruction():
    for gate, words in [
        (RXGate(np.nan), "rx.*nan"),
        (UnitaryGate(np.ones((2, 2)), check_input=False), r"unitary on qubits \[1\]"),
        (Instruction("kraus", 1, 0, [np.eye(2) / 2]), "kraus on qubits"),
    ]:
        circuit = bell()
        circuit.append(gate, [1])
        with pytest.raises(wq.Error, match=f"'bell'.*{words}"):
            Simulator().run(measured(circuit))


def test_qiskits_own_primitives_take_the_backend():
    backend = Simulator(seed_simulator=1)
    counts = BackendSamplerV2(backend=backend).run([measured(bell())]).result()[0].data.meas.get_counts()
    assert_distribution(counts, {"00": 0.5, "11": 0.5})
    assert_close(BackendEstimatorV2(backend=backend).run([(bell(), "YY")]).result()[0].data.evs, -1)


def test_gradients_follow_parameter_expressions(device):
    a, b = Parameter("a"), Parameter("b")
    circuit = QuantumCircuit(4, global_phase=a)
    circuit.ry(b, 3)
    circuit.crx(a * b.sin() + 1, 3, 1)
    circuit.rzz(2 * a, 1, 3)
    circuit.u(a, b, a - b, 1)
    observable, values = SparsePauliOp(["XIYI", "IZZI"], [1, 2]), np.array([0.4, 1.3])

    def energy(at):
        return Statevector(circuit.assign_parameters(at)).expectation_value(observable).real

    found, gradient = objective(circuit, observable, device=device)(values)
    assert_close(found, energy(values))
    assert_close(gradient, [(energy(values + h) - energy(values - h)) / 2e-5 for h in 1e-5 * np.eye(2)], 1e-8)
