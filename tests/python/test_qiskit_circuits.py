"""Random circuits and every kind of instruction, against Qiskit's own results."""

import collections

import numpy as np
import pytest
import warpquest as wq
from oracle import assert_close, assert_distribution, random_state, random_unitary
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister, transpile
from qiskit.circuit import AnnotatedOperation, ControlModifier, Gate, InverseModifier, PowerModifier, library
from qiskit.circuit.classical import expr, types
from qiskit.quantum_info import Operator, SparsePauliOp, Statevector, random_clifford
from warpquest.qiskit import Simulator

STANDARD = [gate for gate in library.get_standard_gate_name_mapping().values() if isinstance(gate, Gate)]


def add_gates(circuit, gates, random):
    for gate in gates:
        qubits = random.permutation(circuit.num_qubits)[: gate.num_qubits].tolist()
        circuit.append(gate.base_class(*random.uniform(-7, 7, len(gate.params))), qubits)


def state_of(circuit, device):
    saving = circuit.copy()
    saving.save_statevector()
    return Simulator(device=device).run(saving).result().get_statevector().data


@pytest.mark.parametrize("seed", range(6))
def test_random_circuits_of_the_whole_standard_set(device, seed):
    random = np.random.default_rng(seed)
    circuit = QuantumCircuit(4 + seed, global_phase=seed)
    circuit.h(circuit.qubits)
    add_gates(circuit, [STANDARD[k] for k in random.permutation(2 * len(STANDARD)) % len(STANDARD)], random)
    expected = Statevector(circuit)
    assert_close(state_of(circuit, device), expected.data)
    circuit.measure_all()
    backend = Simulator(device=device)
    counts = backend.run(transpile(circuit, backend), shots=10**6).result().get_counts()
    assert_distribution(counts, expected.probabilities_dict())


def test_every_standard_gate_under_more_controls(device):
    random = np.random.default_rng(0)
    circuit = QuantumCircuit(6)
    circuit.initialize(random_state(6))
    expected = Statevector(random_state(6))
    for gate in STANDARD:
        base = gate.base_class(*random.uniform(-3, 3, len(gate.params)))
        qubits = random.permutation(6)[: base.num_qubits + 1].tolist()
        controlled = base.control(1, ctrl_state=int(random.integers(2)), annotated=False)
        circuit.append(controlled, qubits)
        expected = expected.evolve(Operator(controlled), qubits)
    assert_close(state_of(circuit, device), expected.data, 1e-9)


def custom_gate(name):
    circuit = QuantumCircuit(2, name=name, global_phase=0.4)
    circuit.cry(0.3, 1, 0)
    return circuit.to_gate()


OPERATIONS = [
    custom_gate("cx"),
    custom_gate("custom").control(2, ctrl_state=1, annotated=False),
    library.UnitaryGate(random_unitary(3)),
    library.UnitaryGate(random_unitary(5)),
    library.UnitaryGate(random_unitary(2)).control(1, annotated=False),
    library.MCXGate(5, ctrl_state=0b10110),
    library.MCPhaseGate(0.7, 4),
    library.MCMTGate(library.HGate(), 2, 2),
    library.CUGate(1, 2, 3, 4, ctrl_state=0),
    library.QFTGate(4),
    library.PermutationGate([2, 0, 1]),
    library.DiagonalGate(np.exp(1j * np.arange(8))),
    library.PauliGate("XYZ"),
    library.PauliEvolutionGate(SparsePauliOp(["XYZ", "ZZZ"], [0.3, 1]), 0.8),
    library.PauliEvolutionGate(SparsePauliOp(["III", "IZI"], [0.3, 1]), 0.8),
    library.UCGate([random_unitary(1), np.eye(2)] * 2),
    library.UCGate([random_unitary(1)] * 2 + [np.eye(2)] * 2),
    library.Isometry(random_unitary(2), 0, 0),
    AnnotatedOperation(custom_gate("custom"), [ControlModifier(1, 0), PowerModifier(0.3), ControlModifier(2, 1)]),
    AnnotatedOperation(library.RYGate(0.4), [PowerModifier(-5)]),
    library.StatePreparation(random_state(3)),
    library.StatePreparation(random_state(3)).inverse(),
    AnnotatedOperation(library.SGate(), [InverseModifier(), ControlModifier(2)]),
]


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.name)
def test_other_operations(device, operation):
    circuit, qubits = QuantumCircuit(6), [4, 0, 5, 2, 1, 3][: operation.num_qubits]
    circuit.prepare_state(random_state(6))
    circuit.append(operation, qubits)
    assert_close(state_of(circuit, device), Statevector(random_state(6)).evolve(Operator(operation), qubits).data, 1e-8)


def test_a_clifford_and_the_forms_of_initialize():
    circuit = QuantumCircuit(6)
    circuit.x(range(6))
    circuit.initialize("+l", [0, 1])
    circuit.initialize(2, [2, 3])
    circuit.initialize([0, -0.6, 0, 0.8j], [5, 4])
    circuit.append(random_clifford(3, seed=1), [0, 2, 4])
    assert Statevector(state_of(circuit, "cpu")).equiv(Statevector(circuit))


def branches(circuit, qubits, bits, state, memory):
    """Each way that the circuit can go, as an unnormalised state and its bits, by Qiskit's own evolution."""
    paths = [(state, memory)]
    for instruction in circuit.data:
        own_qubits = [qubits[circuit.find_bit(qubit).index] for qubit in instruction.qubits]
        place = {bit: bits[k] for k, bit in enumerate(circuit.clbits)}
        paths = [after for path in paths for after in step(instruction, own_qubits, place, *path)]
    return paths


def step(instruction, qubits, place, state, memory):
    operation = instruction.operation

    def read(target):
        bits = target if isinstance(target, ClassicalRegister) else [target]
        return sum((memory >> place[bit] & 1) << k for k, bit in enumerate(bits))

    def enter(body, path=(state, memory)):
        return branches(body, qubits, [place[bit] for bit in instruction.clbits], *path)

    if operation.name == "measure":
        bit = 1 << place[instruction.clbits[0]]
        ends = [(state.evolve(np.diag([1 - k, k]), qubits), memory & ~bit | k * bit) for k in (0, 1)]
        return [end for end in ends if np.linalg.norm(end[0].data) > 1e-9]
    if operation.name == "reset":
        return [(state.evolve(np.outer([1, 0], row), qubits), memory) for row in np.eye(2)]
    if operation.name == "if_else":
        return enter(operation.blocks[int(read(operation.condition[0]) != operation.condition[1])])
    if operation.name == "switch_case":
        cases = operation.cases()
        return enter(cases.get(read(operation.target), operation.blocks[-1]))
    if operation.name == "for_loop":
        (items, variable, body), paths = operation.params, [(state, memory)]
        for item in items:
            paths = [after for path in paths for after in enter(body.assign_parameters({variable: item}), path)]
        return paths
    return [(state.evolve(operation.to_matrix(), qubits) if qubits else state, memory)]


def random_dynamic_circuit(seed):
    random = np.random.default_rng(seed)
    pair, rest = ClassicalRegister(2, "pair"), ClassicalRegister(2, "rest")
    circuit = QuantumCircuit(QuantumRegister(4), pair, rest)

    def gates(count=3):
        add_gates(circuit, [STANDARD[k] for k in random.integers(len(STANDARD), size=count)], random)

    def pick(count=4):
        return int(random.integers(count))

    circuit.ry(1, circuit.qubits)
    for kind in random.permutation(4):
        gates()
        circuit.measure(pick(), pick())
        if kind == 0:
            circuit.reset(pick())
        elif kind == 1:
            with circuit.if_test((pair, pick()) if seed % 2 else (circuit.clbits[pick()], 1)) as otherwise:
                gates()
                circuit.measure(pick(), pick())
            with otherwise:
                gates()
        elif kind == 2:
            with circuit.switch(rest) as case:
                for values in [(0, 3), (1,), (case.DEFAULT,)]:
                    with case(*values):
                        gates()
        else:
            with circuit.for_loop((1, 4, -2)) as turn:
                circuit.rx(0.3 * turn, pick())
                gates(1)
    circuit.measure([0, 3], [pick(2), 2 + pick(2)])
    return circuit


@pytest.mark.parametrize("seed", range(8))
def test_random_dynamic_circuits(device, seed):
    circuit, expected = random_dynamic_circuit(seed), collections.Counter()
    for state, memory in branches(circuit, range(4), range(4), Statevector.from_int(0, 16), 0):
        expected[f"{memory >> 2:02b} {memory & 3:02b}"] += np.linalg.norm(state.data) ** 2
    backend = Simulator(device=device, shots=10**7)
    for counts in backend.run([circuit, transpile(circuit, backend)]).result().get_counts():
        assert_distribution(counts, expected)


def test_loops_that_end_on_a_measurement(device):
    circuit = QuantumCircuit(2, 2)
    with circuit.while_loop((circuit.clbits[0], 0)):
        circuit.initialize([0.6, 0.8], 0)
        circuit.measure(0, 0)
        circuit.x(1)
    circuit.measure(1, 1)
    odd = 0.64 / (1 - 0.36**2)
    assert_distribution(
        Simulator(device=device).run(circuit, shots=10**5).result().get_counts(), {"11": odd, "01": 1 - odd}
    )

    circuit = QuantumCircuit(2, 2)
    with circuit.for_loop(range(3)) as turn:
        circuit.h(0)
        circuit.measure(0, 0)
        with circuit.if_test((0, 1)):
            circuit.break_loop()
        circuit.ry(turn + 1, 1)
        circuit.continue_loop()
        circuit.x(1)
    circuit.measure(1, 1)
    flipped = np.sin(0.5) ** 2 / 4 + np.sin(1.5) ** 2 / 8
    expected = {"11": flipped, "01": 7 / 8 - flipped, "10": np.sin(3) ** 2 / 8, "00": np.cos(3) ** 2 / 8}
    assert_distribution(Simulator(device=device).run(circuit, shots=10**6).result().get_counts(), expected)


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda a, b: expr.bit_not(a), 0b010),
        (lambda a, b: expr.bit_xor(a, expr.bit_or(b, 1)), 0b010),
        (lambda a, b: expr.shift_left(a, 1), 0b010),
        (lambda a, b: expr.shift_right(expr.bit_and(a, b), 2), 0b001),
        (lambda a, b: expr.add(a, b), 0b011),
        (lambda a, b: expr.div(expr.sub(a, b), expr.mul(b, 3)), 0b011),
        (lambda a, b: expr.logic_and(expr.less(a, b), expr.logic_not(a[1])), 1),
        (lambda a, b: expr.logic_or(expr.greater_equal(a, b), expr.not_equal(a, 5)), 0),
        (lambda a, b: expr.bit_xor(expr.index(b, 2), expr.bit_not(a[0])), 1),
        (lambda a, b: expr.greater(expr.div(expr.cast(a, types.Float()), 2.0), 2.25), 1),
    ],
)
def test_classical_expressions_wrap_as_qiskit_says(build, expected):
    a, out = ClassicalRegister(3, "a"), ClassicalRegister(3, "out")
    circuit = QuantumCircuit(QuantumRegister(3), a, out)
    circuit.x([0, 2])
    circuit.measure(range(3), a)
    b = circuit.add_var("b", expr.lift(2, types.Uint(3)))
    circuit.store(expr.index(b, 2), True)
    circuit.store(out, expr.cast(build(a, b), types.Uint(3)))
    assert Simulator().run(circuit, shots=1).result().get_counts() == {f"{expected:03b} 101": 1}


def test_a_condition_on_a_wide_register_and_idle_qubits():
    circuit = QuantumCircuit(127, 70)
    circuit.x(126)
    circuit.measure(126, 69)
    with circuit.if_test((circuit.cregs[0], 2**69)):
        circuit.x(100)
    circuit.measure(100, 0)
    assert Simulator().run(circuit, shots=3).result().get_counts() == {f"{2**69 + 1:b}": 3}


def test_an_opaque_gate_is_refused_by_name():
    circuit = QuantumCircuit(1)
    circuit.append(Gate("mystery", 1, []), [0])
    with pytest.raises(wq.Error, match="mystery"):
        Simulator().run(circuit)
