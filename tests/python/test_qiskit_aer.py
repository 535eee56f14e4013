"""Seeded random instructions, options and noise models, with the installed Aer as the reference."""

import copy
import pickle

import numpy as np
import pytest
import warpquest as wq
from oracle import assert_close, assert_distribution
from qiskit import QuantumCircuit, transpile
from qiskit import quantum_info as qi
from qiskit.circuit import Gate, Instruction, Parameter, library
from qiskit.exceptions import QiskitError
from qiskit.providers.fake_provider import GenericBackendV2
from warpquest.qiskit import EstimatorV2, SamplerV2, Simulator

aer = pytest.importorskip("qiskit_aer")
noise = aer.noise
primitives = pytest.importorskip("qiskit_aer.primitives")

STANDARD = library.get_standard_gate_name_mapping()
COMMON_GATES = ["x", "y", "h", "s", "sx", "t", "rx", "rz", "u", "r", "cx", "cz", "cp", "swap", "rzz", "rzx", "ccx"]
# Each name's numbers of angles and of targets.
MANY_CONTROLS = {"mcx": (0, 1), "mcy": (0, 1), "mcz": (0, 1), "mcsx": (0, 1), "mcswap": (0, 2), "mcp": (1, 1)} | {
    "mcrx": (1, 1),
    "mcrz": (1, 1),
    "mcr": (2, 1),
    "mcu2": (2, 1),
    "mcu3": (3, 1),
    "mcu": (4, 1),
}
SUBTYPES = [{}, {"pershot": True}, {"conditional": True}, {"unnormalized": True}]
SUBTYPES += [{"pershot": True, "conditional": True}, {"unnormalized": True, "conditional": True}]


def pick(random, items):
    return items[random.integers(len(items))]


def qubits_of(random, circuit, count):
    return random.permutation(circuit.num_qubits)[:count].tolist()


def random_gate(random, is_for_vectors):
    angles = random.uniform(-4, 4, 8)
    kind = random.integers(10 if is_for_vectors else 8)
    if kind == 4:
        return library.UnitaryGate(qi.random_unitary(4, random), label=pick(random, [None, "tagged"]))
    if kind == 5:
        return pick(random, [library.DiagonalGate(np.exp(1j * angles)), library.PauliGate("XZY")])
    if kind == 6:
        return pick(random, [library.CXGate(ctrl_state=0), library.CCXGate(ctrl_state=int(random.integers(3)))])
    if kind == 7:
        return pick(random, [library.CZGate(label="tagged"), library.XGate(label="quiet")])
    if kind == 8:
        return library.UCGate([qi.random_unitary(2, random).data for _ in range(4)])
    if kind == 9:
        name = pick(random, list(MANY_CONTROLS))
        return Gate(name, 2 + MANY_CONTROLS[name][1], angles[: MANY_CONTROLS[name][0]].tolist())
    gate = STANDARD[pick(random, COMMON_GATES)]
    return gate.base_class(*angles[: len(gate.params)])


def random_error(random, width):
    weights = random.dirichlet(np.ones(3))
    paulis = qi.random_pauli_list(width, 3, seed=random, phase=False)
    match random.integers(6):
        case 0:
            return noise.depolarizing_error(weights[0], width)
        case 1:
            return noise.PauliError(paulis, weights)
        case 2:
            return noise.PauliLindbladError(paulis, weights)
        case 3:
            return noise.mixed_unitary_error([(qi.random_unitary(2**width, random).data, p) for p in weights])
        case 4:
            return noise.kraus_error(qi.Kraus(qi.random_quantum_channel(2**width, rank=3, seed=random)).data)
    error = noise.reset_error(*weights[:2])
    for _ in range(width - 1):
        error = error.tensor(noise.thermal_relaxation_error(50, random.uniform(20, 90), 20, 0.2))
    return error


def random_model(random, num_qubits):
    model = noise.NoiseModel()
    for name, width in [("x", 1), ("h", 1), ("rx", 1), ("reset", 1), ("cx", 2), ("cz", 2), ("tagged", 2), ("ccx", 3)]:
        if random.random() < 0.8:
            model.add_all_qubit_quantum_error(random_error(random, width), name)
        model.add_quantum_error(
            random_error(random, width), name, random.permutation(num_qubits)[:width].tolist(), False
        )
    return model


def add_gates(random, circuit, count, is_for_vectors=False):
    for _ in range(count):
        gate = random_gate(random, is_for_vectors)
        circuit.append(gate, qubits_of(random, circuit, gate.num_qubits))


def add_channels(random, circuit):
    circuit.reset(qubits_of(random, circuit, 1))
    circuit.append(random_error(random, 2), qubits_of(random, circuit, 2))
    circuit.append(qi.Kraus(qi.random_quantum_channel(4, seed=random)), qubits_of(random, circuit, 2))
    matrix = qi.SuperOp(qi.random_quantum_channel(2, seed=random)).data
    circuit.append(Instruction("superop", 1, 0, [matrix]), qubits_of(random, circuit, 1))


def add_mean_saves(random, circuit, prefix, **subtype):
    operator = qi.random_hermitian(4, seed=random)
    circuit.save_density_matrix(qubits_of(random, circuit, 2), f"{prefix} matrix", **subtype)
    circuit.save_probabilities(qubits_of(random, circuit, 3), f"{prefix} probabilities", **subtype)
    circuit.save_probabilities_dict(qubits_of(random, circuit, 2), f"{prefix} dict", **subtype)
    circuit.save_expectation_value(operator, qubits_of(random, circuit, 2), f"{prefix} mean", **subtype)
    circuit.save_expectation_value_variance(operator, qubits_of(random, circuit, 2), f"{prefix} variance", **subtype)
    circuit.save_amplitudes_squared([5, 0, 2], f"{prefix} squares", **subtype)


def assert_same(ours, theirs, tolerance=1e-8):
    assert type(ours).__name__ == type(theirs).__name__
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key in theirs:
            assert_same(ours[key], theirs[key], tolerance)
    elif isinstance(theirs, list):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair, tolerance)
    else:
        assert_close(np.asarray(ours), np.asarray(theirs), tolerance)


def both(circuit, **options):
    options = {"seed_simulator": 1, "shots": 3} | options
    return [kind(**options).run(circuit).result() for kind in (Simulator, aer.AerSimulator)]


def assert_same_data(circuit, tolerance=1e-8, **options):
    ours, theirs = both(circuit, **options)
    assert_same(ours.data(), theirs.data(), tolerance)
    for key in ("method", "measure_sampling", "num_qubits", "result_subtypes"):
        assert ours.results[0].metadata[key] == theirs.results[0].metadata[key], key
    assert ours.results[0].header == theirs.results[0].header


@pytest.mark.parametrize("seed", range(12))
def test_state_vectors(seed):
    random = np.random.default_rng(seed)
    circuit = QuantumCircuit(5, seed % 4, global_phase=seed)
    if seed % 3 == 1:
        circuit.set_statevector(qi.random_statevector(32, random))
    elif seed % 3 == 2:
        circuit.initialize(qi.random_statevector(32, random))
    add_gates(random, circuit, 25, is_for_vectors=True)
    subtype = SUBTYPES[seed % len(SUBTYPES)]
    add_mean_saves(random, circuit, "middle", **subtype)
    add_gates(random, circuit, 5, is_for_vectors=True)
    whole = {key: value for key, value in subtype.items() if key != "unnormalized"}
    circuit.save_state(**whole)
    circuit.save_statevector("vector", **whole)
    circuit.save_statevector_dict("ket", **whole)
    circuit.save_amplitudes([9, 0], **whole)
    assert_same_data(circuit, method=pick(random, ["automatic", "statevector"]), max_parallel_threads=1 + seed % 2)


@pytest.mark.parametrize("seed", range(12))
def test_density_matrices_under_noise_models(seed):
    random = np.random.default_rng(seed)
    circuit = QuantumCircuit(4)
    if seed % 2:
        circuit.set_density_matrix(qi.random_density_matrix(16, seed=random))
    add_gates(random, circuit, 20)
    add_channels(random, circuit)
    add_mean_saves(random, circuit, "middle", **SUBTYPES[seed % len(SUBTYPES)])
    add_gates(random, circuit, 5)
    circuit.save_state()
    assert_same_data(circuit, method="density_matrix", noise_model=random_model(random, 4), shots=1 + seed)


@pytest.mark.parametrize("seed", range(4))
def test_unitaries_and_superoperators(seed):
    random = np.random.default_rng(seed)
    circuit = QuantumCircuit(4, global_phase=1)
    if seed % 2:
        circuit.set_unitary(qi.random_unitary(16, random))
    add_gates(random, circuit, 15)
    circuit.save_unitary("first", pershot=seed == 0)
    circuit.h(0)
    circuit.save_state()
    assert_same_data(circuit, method="unitary" if seed < 2 else "automatic")

    circuit = QuantumCircuit(3)
    if seed % 2:
        circuit.set_superop(qi.random_quantum_channel(8, seed=random))
    add_gates(random, circuit, 8)
    # Aer's superop method gets diagonal gates wrong.
    circuit.data = [instruction for instruction in circuit.data if instruction.name != "diagonal"]
    add_channels(random, circuit)
    circuit.save_superop()
    assert_same_data(circuit, method="superop", noise_model=random_model(random, 3))


@pytest.mark.parametrize("method", ["statevector", "density_matrix"])
@pytest.mark.parametrize("seed", range(3))
def test_saves_after_measurements_and_inside_control_flow(method, seed):
    random = np.random.default_rng(seed)
    circuit = QuantumCircuit(4, 2)
    circuit.h(range(4))
    add_gates(random, circuit, 4)
    circuit.h([0, 1])
    circuit.ry(0.8, [0, 1])
    circuit.measure([0, 1], [0, 1])
    with circuit.if_test((0, 1)) as otherwise:
        circuit.ry(0.3, 2)
        add_mean_saves(random, circuit, "if", conditional=True)
    with otherwise:
        circuit.cx(2, 3)
    add_mean_saves(random, circuit, "end", conditional=True)
    add_mean_saves(random, circuit, "mean")
    add_mean_saves(random, circuit, "sum", conditional=True, unnormalized=True)
    add_mean_saves(random, circuit, "each", conditional=True, pershot=True)
    ours, theirs = (result.data() for result in both(circuit, method=method, shots=200))
    assert ours.keys() == theirs.keys()
    counts = ours.pop("counts")
    for label, value in ours.items():
        prefix, kind = label.split()
        if prefix in ("if", "end"):
            for outcome in value.keys() & theirs[label].keys():
                assert_same(value[outcome], theirs[label][outcome])
        elif prefix == "each":
            assert {outcome: len(each) for outcome, each in value.items()} == counts
            outcome = max(counts, key=counts.get)
            assert_same(value[outcome][0], theirs[label][outcome][0])
        elif prefix == "sum" and kind == "probabilities":
            assert_same({outcome: round(each.sum()) for outcome, each in value.items()}, counts)
        elif prefix == "mean" and kind == "probabilities":
            assert_close(value, theirs[label], 0.15)


@pytest.mark.parametrize("method", ["automatic", "statevector", "density_matrix"])
@pytest.mark.parametrize("seed", range(3))
def test_noisy_counts(method, seed):
    random = np.random.default_rng(seed)
    circuit, model = QuantumCircuit(3, 3), random_model(random, 3)
    model.add_all_qubit_quantum_error(random_error(random, 1), "measure")
    model.add_all_qubit_readout_error(random.dirichlet([1, 1], 2))
    model.add_readout_error(random.dirichlet([1] * 4, 4), [2, 0], warnings=False)
    add_gates(random, circuit, 5)
    circuit.append(Instruction("measure", 2, 2, []), [2, 0] if seed else [0, 2], [0, 1])
    circuit.measure(1, 2)
    reference = aer.AerSimulator(method="density_matrix", noise_model=model, seed_simulator=seed)
    expected = reference.run(circuit, shots=40_000).result().get_counts()
    counts = (
        Simulator(method=method, noise_model=model).run(circuit, shots=4000, seed_simulator=seed).result().get_counts()
    )
    assert_distribution(counts, {outcome: count / 40_000 for outcome, count in expected.items()})


def test_a_readout_error_as_an_instruction():
    circuit = QuantumCircuit(2, 2)
    circuit.x(0)
    circuit.measure([0, 1], [0, 1])
    circuit.append(noise.ReadoutError(np.eye(4)[[1, 2, 3, 0]]), [], [1, 0])
    assert Simulator().run(circuit, shots=2).result().get_counts() == {"11": 2}


def test_saved_states_act_as_arrays_and_equal_qiskits():
    circuit = QuantumCircuit(1)
    circuit.x(0)
    circuit.save_statevector()
    circuit.save_unitary()
    circuit.save_superop()
    data = pickle.loads(pickle.dumps(Simulator().run(circuit).result())).data()
    assert qi.Statevector([0, 1]) == data["statevector"] != qi.Statevector([1, 0])
    assert data["superop"] == qi.SuperOp(library.XGate()) and qi.Kraus(data["superop"]).is_cptp()
    assert_close([data["unitary"][0, 1], len(data["unitary"]), *data["statevector"].real], [1, 2, 0, 1])


def test_each_shots_state_belongs_to_its_memory():
    circuit = QuantumCircuit(2, 2)
    circuit.h([0, 1])
    circuit.measure([0, 1], [0, 1])
    circuit.save_statevector(pershot=True)
    result = Simulator().run(circuit, shots=50, memory=True).result()
    assert [f"{np.abs(state.data).argmax():02b}" for state in result.data()["statevector"]] == result.get_memory()


def test_every_save_and_set_passes_through_transpile():
    circuit = QuantumCircuit(3)
    circuit.set_density_matrix(qi.random_density_matrix(8, seed=1))
    circuit.append(library.QFTGate(3), range(3))
    circuit.append(noise.PauliLindbladError(["XY"], [0.1]), [2, 0])
    circuit.append(qi.Kraus(qi.random_quantum_channel(2, seed=1)), [1])
    add_mean_saves(np.random.default_rng(1), circuit, "end")
    for backend in Simulator(), Simulator(basis_gates=["u", "cx"]):
        transpiled = transpile(circuit, backend, optimization_level=1)
        assert_same(backend.run(transpiled).result().data(), backend.run(circuit).result().data())


def test_bound_parameters_and_global_phase():
    a, b = Parameter("a"), Parameter("b")
    circuit = QuantumCircuit(2, global_phase=a / 2)
    circuit.ry(a * b + 1, 0)
    circuit.crx(b.sin(), 0, 1)
    circuit.save_statevector()
    binds = [{a: [0.1, 2, 3], b: [1, -1, 0.5]}]
    ours = Simulator().run(circuit, parameter_binds=binds).result()
    assigned = [circuit.assign_parameters(values) for values in zip(*binds[0].values(), strict=True)]
    theirs = aer.AerSimulator().run(assigned).result()
    assert_same([ours.data(k) for k in range(3)], [theirs.data(k) for k in range(3)])


def test_delays_relax_inside_control_flow_and_idle_qubits_cost_nothing():
    line = [[k, k + 1] for k in range(39)]
    machine = GenericBackendV2(40, coupling_map=line, seed=1, control_flow=True)
    backend = Simulator.from_backend(machine, method="density_matrix")
    circuit = QuantumCircuit(40, 1)
    circuit.x([7, 20])
    circuit.delay(1000, range(40))
    with circuit.if_test((0, 0)):
        circuit.delay(machine.qubit_properties(7).t1, range(40), "s")
    circuit.save_expectation_value(qi.Pauli("I" * 32 + "Z" + "I" * 7), range(40))
    result = backend.run(circuit, shots=1).result()
    assert_close(result.data()["expectation_value"], 1 - 2 / np.e, 0.01)
    assert result.results[0].metadata["active_input_qubits"] == [7]

    circuit = QuantumCircuit(40)
    circuit.delay(1000, range(40))
    circuit.x(35)
    circuit.save_probabilities_dict()
    assert_close(backend.run(circuit).result().data()["probabilities"][2**35], 1, 0.01)


def test_a_wide_pauli_error():
    circuit = QuantumCircuit(14)
    circuit.append(noise.PauliLindbladError(["X" * 14], [0.3]), range(14))
    circuit.measure_all()
    flip = (1 - np.exp(-0.6)) / 2
    assert_distribution(Simulator().run(circuit).result().get_counts(), {"0" * 14: 1 - flip, "1" * 14: flip})


def test_a_model_is_read_once_until_it_changes(monkeypatch):
    model, reads, to_dict = noise.NoiseModel(), [], noise.NoiseModel.to_dict
    monkeypatch.setattr(noise.NoiseModel, "to_dict", lambda self: reads.append(1) or to_dict(self))
    flip = noise.pauli_error([("X", 1)])
    model.add_all_qubit_quantum_error(flip, "x")
    circuit, backend = QuantumCircuit(1), Simulator(noise_model=model, shots=1)
    circuit.x(0)
    circuit.measure_all()
    assert backend.run([circuit] * 2).result().get_counts() == [backend.run(circuit).result().get_counts()] * 2
    assert backend.run(circuit, seed_simulator=None).result().get_counts() == {"0": 1} and len(reads) == 1
    assert backend.run(circuit, noise_model=None).result().get_counts() == {"1": 1}
    model.add_all_qubit_quantum_error(flip, "x", warnings=False)
    assert backend.run(circuit).result().get_counts() == {"1": 1}
    model.add_readout_error([[1, 0], [1, 0]], [0])
    assert backend.run(circuit).result().get_counts() == {"0": 1}


@pytest.mark.parametrize(
    ("method", "add", "name"),
    [
        ("density_matrix", lambda circuit: circuit.save_statevector(), "save_statevector"),
        ("statevector", lambda circuit: circuit.set_density_matrix(np.eye(2) / 2), "set_density_matrix"),
        ("unitary", lambda circuit: circuit.measure_all(), "measure"),
        ("statevector", lambda circuit: circuit.save_stabilizer(), "save_stabilizer"),
        ("statevector", lambda circuit: circuit.save_unitary(), "save_unitary"),
    ],
)
def test_what_a_method_cannot_serve_fails_its_experiment(method, add, name):
    circuit = QuantumCircuit(1)
    circuit.h(0)
    add(circuit)
    if name.startswith("set_"):
        circuit.measure_all()
    for result in both(circuit, method=method):
        assert not result.success
        with pytest.raises(QiskitError, match=name):
            result.data()


def test_a_method_that_we_lack_is_served_only_where_the_answer_is_the_same():
    circuit = QuantumCircuit(3)
    circuit.set_stabilizer(qi.random_clifford(3, seed=1))
    circuit.save_probabilities()
    assert_same(*(result.data() for result in both(circuit, method="stabilizer")))
    circuit.save_state()
    assert "save_state" in Simulator(method="matrix_product_state").run(circuit).result().status
    with pytest.raises(aer.AerError, match="bond_dimension") as raised:
        Simulator(method="matrix_product_state", matrix_product_state_max_bond_dimension=2).run(circuit)
    assert isinstance(pickle.loads(pickle.dumps(raised.value)), wq.Error)


@pytest.mark.parametrize("method", ["automatic", "stabilizer"])
@pytest.mark.parametrize("seed", range(4))
def test_stabilizer_saves(method, seed):
    circuit = QuantumCircuit(3, seed % 2)
    if seed == 1:
        circuit.reset(0)
    elif seed == 2:
        circuit.h(1)
        circuit.set_stabilizer(qi.random_clifford(3, seed=9))
    circuit.compose(qi.random_clifford(3, seed=seed).to_circuit(), inplace=True)
    circuit.save_clifford()
    circuit.rz(np.pi / 2, 1)
    circuit.ecr(2, 0)
    circuit.save_state()
    circuit.save_stabilizer("each", pershot=seed != 2, conditional=seed > 0)
    ours, theirs = (result.data() for result in both(circuit, method=method))
    for label in ("stabilizer", "each", "clifford"):
        assert repr(ours.pop(label)) == repr(theirs.pop(label))
    assert ours == theirs


def test_a_stabilizer_save_is_wide_or_bound_or_refused():
    circuit, theta = QuantumCircuit(80), Parameter("theta")
    circuit.rx(theta, 0)
    circuit.cx(0, range(1, 80))
    expected = [qi.Clifford(circuit.assign_parameters([angle])) for angle in (0, np.pi / 2)]
    circuit.save_clifford()
    result = Simulator().run(circuit, parameter_binds=[{theta: [0, np.pi / 2]}]).result()
    assert [result.data(k)["clifford"] for k in range(2)] == expected

    model = noise.NoiseModel()
    model.add_all_qubit_quantum_error(noise.reset_error(0.5), "h")
    for add, options in [
        (lambda circuit: circuit.t(0), {}),
        (lambda circuit: circuit.reset(0), {}),
        (lambda circuit: circuit.measure(0, 0), {}),
        (lambda circuit: circuit.append(noise.depolarizing_error(0.5, 1), [0]), {}),
        (lambda circuit: None, {"noise_model": model}),
    ]:
        circuit = QuantumCircuit(1, 1)
        circuit.h(0)
        add(circuit)
        circuit.save_stabilizer()
        assert "only after Clifford gates" in Simulator(**options).run(circuit).result().status


@pytest.mark.parametrize("method", ["automatic", "matrix_product_state"])
@pytest.mark.parametrize("gate", ["x", "h", "initialize"])
def test_saves_by_shot_have_aers_length_under_noise(method, gate):
    circuit, model = QuantumCircuit(1), noise.NoiseModel()
    model.add_all_qubit_quantum_error(noise.depolarizing_error(0.3, 1), "x")
    if gate == "initialize":
        circuit.initialize([0, 1])
    circuit.append(STANDARD["h" if gate == "h" else "x"], [0])
    circuit.save_expectation_value(qi.Pauli("I"), [0], "each", pershot=True)
    circuit.save_expectation_value(qi.Pauli("I"), [0], "sum", unnormalized=True)
    assert_same(*(result.data() for result in both(circuit, method=method, noise_model=model, shots=9)))


def test_a_delay_relaxes_inside_a_nested_circuit():
    backend, inner = Simulator.from_backend(GenericBackendV2(2, seed=1), method="density_matrix"), QuantumCircuit(1)
    inner.x(0)
    inner.delay(10**6, 0)
    circuit = QuantumCircuit(1)
    circuit.append(inner.to_instruction(), [0])
    circuit.save_probabilities()
    flat = aer.AerSimulator(noise_model=backend.options.noise_model).run(circuit.decompose()).result()
    assert_same(backend.run(circuit).result().data(), flat.data())


def test_truncation_memory_and_the_basis_are_reported_as_in_aer():
    circuit = QuantumCircuit(6, 2)
    circuit.t([0, 1, 2, 4])
    circuit.measure([0, 1], [0, 1])
    for truncates in (True, False):
        ours, theirs = both(circuit, enable_truncation=truncates, max_memory_mb=64)
        assert ours.metadata["max_memory_mb"] == theirs.metadata["max_memory_mb"]
        for key in ("num_qubits", "active_input_qubits", "required_memory_mb", "max_memory_mb"):
            assert ours.results[0].metadata[key] == theirs.results[0].metadata[key], key
    wide = QuantumCircuit(50)
    for k in range(150):
        wide.rx(1, range(50))
        wide.cz(k % 50, (k + 1) % 50)
    wide.measure_all()
    assert all(f"Required memory: {2**34}M" in result.status for result in both(wide, method="statevector"))
    for kind in (Simulator, aer.AerSimulator):
        described = kind(noise_model=noise.NoiseModel(["sx", "cz"])).configuration()
        assert set(described.to_dict()["basis_gates"]) - set(described.custom_instructions) == {"sx", "cz"}


def test_every_option_of_aer_is_known():
    options = dict(aer.AerSimulator().options.items())
    assert Simulator(**options).options.fusion_enable is True


@pytest.mark.parametrize("seed", range(3))
def test_the_estimator(seed):
    random = np.random.default_rng(seed)
    circuit, theta = QuantumCircuit(4), Parameter("theta")
    circuit.ry(theta, range(4))
    add_gates(random, circuit, 10)
    add_channels(random, circuit)
    observables = [[qi.SparsePauliOp.from_operator(qi.random_hermitian(16, seed=random))], ["IIXZ"]]
    options = {"backend_options": {"method": "density_matrix", "noise_model": random_model(random, 4), "shots": 1}}
    pubs = [(circuit, observables, [0.3, 1, 2]), (circuit, ["XIII", "IIYI"], [0.3, 1])]
    ours, theirs = (kind(options=options).run(pubs).result() for kind in (EstimatorV2, primitives.EstimatorV2))
    for mine, reference in zip(ours, theirs, strict=True):
        assert_close(mine.data.evs, reference.data.evs, 1e-8)
        assert mine.metadata.keys() == reference.metadata.keys()


def flipping_backend(kind):
    model = noise.NoiseModel()
    model.add_all_qubit_readout_error([[0, 1], [1, 0]])
    return kind(noise_model=model)


def test_primitives_keep_the_noise_of_either_back_end():
    circuit = QuantumCircuit(1).measure_all(inplace=False)
    for sampler in (
        primitives.SamplerV2.from_backend(copy.deepcopy(flipping_backend(Simulator))),
        SamplerV2.from_backend(flipping_backend(aer.AerSimulator)),
    ):
        assert sampler.run([circuit], shots=5).result()[0].data.meas.get_counts() == {"1": 5}


@pytest.mark.filterwarnings("ignore")
def test_ibms_primitives_in_local_mode_keep_the_noise():
    runtime = pytest.importorskip("qiskit_ibm_runtime")
    backend = flipping_backend(Simulator)
    result = runtime.SamplerV2(backend).run([QuantumCircuit(1).measure_all(inplace=False)], shots=5).result()
    assert result[0].data.meas.get_counts() == {"1": 5}
    estimator = runtime.EstimatorV2(backend, options={"resilience_level": 0})
    assert_close(estimator.run([(QuantumCircuit(1), "Z")]).result()[0].data.evs, -1)
