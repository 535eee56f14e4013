"""Qiskit's sets of values as batches, its lists of circuits on several threads, and its Clifford circuits on Stim."""

import sys

import numpy as np
import pytest
import warpquest as wq
from oracle import assert_close, assert_distribution
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import efficient_su2, zz_feature_map
from qiskit.quantum_info import Pauli, SparsePauliOp, StabilizerState, Statevector, random_clifford
from qiskit_aer import AerSimulator, noise
from test_interrupts import assert_interrupted_within
from warpquest.qiskit import EstimatorV2, SamplerV2, Simulator


def variational():
    """Its angles are parameters, products of them, and functions that are not linear."""
    circuit = zz_feature_map(3, reps=1).compose(efficient_su2(3, reps=1))
    x, y = circuit.parameters[:2]
    circuit.rx(x.sin() * y + 1, 0)
    circuit.cry(x * x - y / (x + 7), 0, 2)
    return circuit


def depolarizing(*names):
    model = noise.NoiseModel()
    model.add_all_qubit_quantum_error(noise.depolarizing_error(0.05, 2), list(names))
    return model


def test_the_estimator_broadcasts_over_a_batch(device):
    circuit, labels = variational(), ["ZIZ", "XYI", "IIY"]
    sets = np.random.default_rng(1).random((40, circuit.num_parameters))
    states = [Statevector(circuit.assign_parameters(values)) for values in sets]
    expected = np.array([[state.expectation_value(Pauli(label)).real for state in states] for label in labels])
    estimator = EstimatorV2(Simulator(device=device))
    every, zipped = estimator.run(
        [(circuit, [[each] for each in labels], sets), (circuit, labels * 10, sets[:30])]
    ).result()
    assert_close(every.data.evs, expected)
    assert_close(zipped.data.evs, expected[np.arange(30) % 3, np.arange(30)])
    assert not every.data.stds.any()
    listed = estimator.run([(circuit, labels[::-1], values) for values in sets[:5]]).result()
    assert_close([each.data.evs for each in listed], expected[::-1, :5].T)


def test_the_sampler_and_parameter_binds_count_each_set(device):
    circuit = variational()
    sets = np.random.default_rng(2).random((20, circuit.num_parameters))
    expected = [Statevector(circuit.assign_parameters(values)).probabilities_dict() for values in sets]
    circuit.measure_all()
    backend = Simulator(device=device, seed_simulator=3, shots=4000)
    samples = SamplerV2(backend).run([(circuit, sets)], shots=4000).result()[0].data.meas
    result = backend.run(circuit, [dict(zip(circuit.parameters, sets.T, strict=True))]).result()
    for k, probabilities in enumerate(expected):
        assert_distribution(samples.get_counts(k), probabilities)
        assert_distribution(result.get_counts(k), probabilities)
    alone = backend.run(circuit.assign_parameters(sets[7]), seed_simulator=result.results[7].seed_simulator)
    assert alone.result().get_counts() == result.get_counts(7)


@pytest.mark.parametrize("model", [None, depolarizing("cx")])
def test_a_list_has_the_same_results_on_any_number_of_threads(model):
    circuit = variational()
    circuits = [circuit.assign_parameters(values) for values in np.random.default_rng(3).random((9, 15))]
    expected = [Statevector(each).probabilities() for each in circuits]
    for each in circuits:
        each.save_probabilities()
        each.measure_all()
    options = {"noise_model": model, "seed_simulator": 4, "memory": True, "shots": 2000}
    many, one = (Simulator(max_parallel_threads=count, **options).run(circuits).result() for count in (0, 1))
    for k in range(len(circuits)):
        assert many.get_memory(k) == one.get_memory(k)
        probabilities = many.data(k)["probabilities"]
        assert_distribution(many.get_counts(k), {f"{index:03b}": p for index, p in enumerate(probabilities)})
        if model is None:
            assert_close(probabilities, expected[k])


def test_a_list_of_our_own_circuits():
    circuits = [wq.Circuit(2).ry(0.3 * k, 0).cx(0, 1) for k in range(7)] + [wq.Circuit(40).x(39)]
    circuits[0].rx(circuits[0].parameter("t"), 0)
    values = [[0.0]] + [None] * 7
    results = wq.run_circuits(circuits, values, shots=2000, seed=10, observable="Z1", record=True)
    assert_close([result.expectation for result in results], [*np.cos(0.3 * np.arange(7)), 1])
    for k, (circuit, result) in enumerate(zip(circuits, results, strict=True)):
        assert result.record == circuit.run(values[k], shots=2000, seed=10 + k, observable="Z1", record=True).record
    assert wq.run_circuits([]) == []
    with pytest.raises(wq.Error, match=r"In circuit 2.*No value was given for t"):
        wq.run_circuits([circuits[1], circuits[2], circuits[0]])
    with pytest.raises(wq.Error, match="8 circuits, but 1 sets"):
        wq.run_circuits(circuits, [None])


def test_ctrl_c_ends_a_list():
    circuit = efficient_su2(12, reps=10)
    circuit = circuit.assign_parameters(np.ones(circuit.num_parameters)).measure_all(inplace=False)
    backend = Simulator(noise_model=depolarizing("cx"), method="statevector", shots=10**8, device="CPU")
    assert_interrupted_within(lambda: backend.run([circuit] * 4))


def scrambled(size):
    """A Clifford circuit that needs all its qubits at once."""
    random, circuit = np.random.default_rng(5), QuantumCircuit(size)
    for _ in range(12):
        for first, second in random.permutation(size).reshape(-1, 2).tolist():
            circuit.compose(random_clifford(2, seed=random).to_circuit(), [first, second], inplace=True)
    return circuit


def test_the_stabilizer_method_agrees_with_aer():
    pytest.importorskip("stim")
    circuit = QuantumCircuit(4, 4).compose(scrambled(4))
    circuit.measure([0, 1], [0, 1])
    with circuit.if_test((circuit.cregs[0], 1)) as otherwise:
        circuit.ecr(2, 3)
    with otherwise:
        circuit.rz(np.pi / 2, 2)
        circuit.reset(3)
    circuit.h(2)
    circuit.measure([2, 3], [2, 3])
    model = depolarizing("cx", "ecr")
    model.add_all_qubit_readout_error([[0.9, 0.1], [0.2, 0.8]])
    aer = AerSimulator(method="stabilizer", noise_model=model, max_parallel_threads=1)
    theirs = aer.run(circuit, shots=6000, seed_simulator=1).result()
    ours = Simulator(method="stabilizer", noise_model=model).run(circuit, shots=1000, seed_simulator=1, memory=True)
    assert ours.result().results[0].metadata["method"] == "stabilizer"
    assert len(ours.result().get_memory()) == 1000
    assert_distribution(ours.result().get_counts(), {key: n / 6000 for key, n in theirs.get_counts().items()})

    circuit.t(0)
    circuit.measure(0, 0)
    assert Simulator(method="stabilizer").run(circuit).result().results[0].metadata["method"] == "statevector"


def test_wide_clifford_circuits_go_to_stim(monkeypatch):
    pytest.importorskip("stim")
    mixer, angle = scrambled(80), ParameterVector("t", 1)
    stabilizer = Pauli(StabilizerState(mixer).clifford.to_labels(mode="S")[0])
    circuit = QuantumCircuit(80)
    circuit.rx(angle[0], 0)
    circuit.compose(mixer, inplace=True)
    sets = [[0], [np.pi / 2], [np.pi]]
    assert_close(EstimatorV2().run([(circuit, SparsePauliOp(stabilizer), sets)]).result()[0].data.evs, [1, 0, -1])

    saved = circuit.copy()
    saved.save_expectation_value(SparsePauliOp(stabilizer), range(80), label="s")
    result = Simulator().run(saved, [{angle: sets}]).result()
    assert_close([result.data(k)["s"] for k in range(3)], [1, 0, -1])

    echo = circuit.compose(mixer.inverse()).measure_all(inplace=False)
    samples = SamplerV2(seed=1).run([(echo, sets)], shots=1000).result()[0].data.meas
    for k, p in enumerate([0, 0.5, 1]):
        assert_distribution(samples.get_counts(k), {"0" * 80: 1 - p, "0" * 79 + "1": p})
    status = Simulator().run(echo.assign_parameters([0.3])).result().status
    assert "Insufficient memory" in status
    assert "'rx(0.3)', which is not a Clifford gate" in status
    monkeypatch.setitem(sys.modules, "stim", None)
    assert "pip install stim" in Simulator().run(echo.assign_parameters([0])).result().status
