"""Observables on light cones, against Qiskit's density matrices and closed forms."""

import itertools

import numpy as np
import pytest
import warpquest as wq
from oracle import assert_close
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.quantum_info import DensityMatrix, Kraus, Pauli, SparsePauliOp, Statevector
from warpquest.qiskit import EstimatorV2, objective

SIZE = 6
STANDARD = get_standard_gate_name_mapping()
NAMES = "h x y s t sx rx ry rz p u cx cz cy ch swap iswap rzz rxx ryy crz crx cp ccx cswap".split()  # noqa: SIM905


class Twin:
    """A random circuit, and its steps as functions from the values to Qiskit's operators."""

    def __init__(self, seed, is_noisy):
        self.random = np.random.default_rng(seed)
        self.circuit = wq.Circuit(SIZE)
        self.weights = self.circuit.parameter_array("w", 3)
        self.steps = []
        for qubit in self.random.permutation(SIZE)[:5].tolist():
            self.gate("u", [qubit])
        kinds = [self.gate] * 6 + [self.ladder] * 2 + [self.noise] * 3 * is_noisy
        for _ in range(12):
            self.random.choice(kinds)()

    def qubits(self, count):
        return self.random.permutation(SIZE)[:count].tolist()

    def angle(self):
        k, factor = self.random.integers(3), self.random.normal()
        forms = [lambda w: 0.0, lambda w: factor, lambda w: factor * w[k], lambda w: np.sin(w[k]) * w[k - 1]]
        return forms[self.random.integers(4)]

    def gate(self, name=None, qubits=None):
        gate = STANDARD[name or self.random.choice(NAMES)]
        qubits, angles = qubits or self.qubits(gate.num_qubits), [self.angle() for _ in gate.params]
        getattr(self.circuit, gate.name)(*(angle(self.weights) for angle in angles), *qubits)
        self.steps.append((lambda w: gate.base_class(*(angle(w) for angle in angles)), qubits))

    def ladder(self):
        """Diagonal gates between CNOTs, sometimes with another gate in the way."""
        first, second, third = self.qubits(3)
        pairs = [[first, second], [second, third]][: self.random.integers(1, 3)]
        for pair in pairs:
            self.gate("cx", pair)
        self.gate("rz", [pairs[-1][1]])
        for _ in range(self.random.integers(3)):
            self.gate(self.random.choice(["rzz", "cz", "rx"]))
        for pair in reversed(pairs):
            self.gate("cx", pair)

    def noise(self):
        kind, qubits = self.random.integers(5), self.qubits(self.random.integers(1, 4))
        labels = ["".join(self.random.choice(list("XYZ"), len(qubits))) for _ in range(2)]
        if kind == 0:
            errors = {labels[0]: 0.1, labels[1]: 0.05}
            self.circuit.pauli_channel(errors, qubits)
            self.mix(errors, qubits)
        elif kind == 1:
            self.circuit.pauli_lindblad({labels[0]: 0.1}, qubits)
            self.mix({labels[0]: (1 - np.exp(-0.2)) / 2}, qubits)
        elif kind == 2:
            self.circuit.measure(qubits[0]).z(qubits[0])
            self.mix({"Z": 0.5}, qubits[:1])
        else:
            p = 0.3 if kind == 3 else 1
            self.circuit.damp(p, qubits[0]) if kind == 3 else self.circuit.reset(qubits[0])
            channel = Kraus([np.diag([1, np.sqrt(1 - p)]), np.array([[0, np.sqrt(p)], [0, 0]])])
            self.steps.append((lambda w: channel, qubits[:1]))

    def mix(self, errors, qubits):
        every = errors | {"I" * len(qubits): 1 - sum(errors.values())}
        channel = Kraus([np.sqrt(p) * Pauli(label).to_matrix() for label, p in every.items()])
        self.steps.append((lambda w: channel, qubits))

    def observable(self):
        terms = [("".join(self.random.choice(list("XYZZ"), k)), self.qubits(k), self.random.normal()) for k in range(3)]
        singles = [(self.random.choice(list("XYZ")), [qubit], self.random.normal()) for qubit in self.qubits(3)]
        return SparsePauliOp.from_sparse_list(terms + singles, SIZE)

    def expected(self, observables, values, kind):
        state = kind.from_int(0, 2**SIZE)
        for make, qubits in self.steps:
            state = state.evolve(make(values), qubits)
        return np.array([state.expectation_value(observable).real for observable in observables])


@pytest.mark.parametrize("is_noisy", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_random_circuits_on_their_cones(device, seed, is_noisy):
    twin = Twin(seed, is_noisy)
    observables, sets = [twin.observable() for _ in range(3)], twin.random.normal(size=(9, 3))
    weights, kind = twin.random.normal(size=(9, 3)), DensityMatrix if is_noisy else Statevector
    expected = twin.expected(observables, sets[-1], kind)
    shifts = [
        [twin.expected(observables, sets[-1] + sign * step, kind) for step in 1e-5 * np.eye(3)] for sign in (1, -1)
    ]
    jacobian = np.subtract(*shifts).T / 2e-5
    with wq.settings.override(live_qubits="on"):
        for chosen in (slice(None), slice(-1, None)):
            assert_close(twin.circuit.expectations(observables, sets[chosen], device=device)[-1], expected)
            assert_close(twin.circuit.jacobian(observables, sets[chosen], device=device)[-1], jacobian, 1e-7)
            found = twin.circuit.vjp(observables, weights[chosen], sets[chosen], device=device)
            assert_close(found[-1], weights[-1] @ jacobian, 1e-7)


def ring(size):
    return [(qubit, (qubit + 1) % size) for qubit in range(size)]


def qaoa(edges, size):
    circuit = wq.Circuit(size)
    gamma, beta = circuit.parameter("gamma"), circuit.parameter("beta")
    for qubit in range(size):
        circuit.h(qubit)
    for edge in edges:
        circuit.rzz(gamma, *edge)
    for qubit in range(size):
        circuit.rx(2 * beta, qubit)
    return circuit


def test_noise_on_a_wide_circuit_is_exact():
    """Each term of a ring of 100 has the cone that it has in a ring of 6."""
    noise = wq.NoiseModel().depolarize(0.02, width=2, gates="rzz").damp(0.03, gates=["h", "rx"])
    with wq.settings.override(live_qubits="off"):
        energy, gradient = qaoa(ring(6), 6).expectation_and_gradient("Z2 Z3", [0.7, 0.3], noise=noise)
    cost = {f"Z{q} Z{q + 1}": 1 for q in range(2, 92)}
    result = qaoa(ring(100), 100).run_batch([0.7, 0.3], observables=[cost], gradients=True, noise=noise)
    assert (result.num_simulated_qubits, result.is_density_matrix) == (4, True)
    assert_close(result.expectations, [90 * energy], 1e-10)
    assert_close(result.gradients, 90 * gradient, 1e-10)

    sampled = qaoa(ring(100), 100).run_batch(
        [0.7, 0.3], observables=[cost], noise=noise, method="trajectories", shots=300, seed=1
    )
    assert 0 < sampled.expectation_errors[0] < 0.3
    assert_close(sampled.expectations, [90 * energy], 5 * sampled.expectation_errors[0])


def test_a_bad_value_names_its_set():
    circuit = qaoa(ring(100), 100)
    circuit.ry(np.sqrt(circuit.parameter("x")), 0)
    sets = np.ones((20, 3))
    sets[7, 2] = -1
    with pytest.raises(wq.Error, match="in set 7"):
        circuit.expectation("Z0 Z1", sets)
    sets[7, 2] = 0
    with pytest.raises(wq.Error, match=r"no finite derivative.*in set 7"):
        circuit.gradient("Z0 Z1", sets)
    sets[7, 2] = np.nan
    with pytest.raises(wq.Error, match="'x' is nan in set 7"):
        circuit.expectation("Z0 Z1", sets)


def test_the_qiskit_estimator_and_objective_use_cones():
    """On a ring, one round of QAOA gives each edge sin(4 beta) sin(2 gamma) / 2."""
    angles, circuit = ParameterVector("a", 2), QuantumCircuit(127)
    circuit.h(range(127))
    for first, second in ring(127):
        circuit.cx(first, second)
        circuit.rz(angles[0], second)
        circuit.cx(first, second)
    circuit.rx(2 * angles[1], range(127))
    terms = [SparsePauliOp.from_sparse_list([("ZZ", edge, 1)], 127) for edge in ring(127)]
    sets = np.array(list(itertools.product(np.linspace(0, 1, 5), repeat=2)))
    found = EstimatorV2().run([(circuit, [[term] for term in terms], sets)]).result()[0].data.evs
    assert_close(found, np.tile(np.sin(4 * sets[:, 1]) * np.sin(2 * sets[:, 0]) / 2, (127, 1)))

    energy, gradient = objective(circuit, SparsePauliOp.sum(terms))([0.4, 0.1])
    assert_close(energy, 127 * np.sin(0.4) * np.sin(0.8) / 2)
    assert_close(gradient, [127 * np.sin(0.4) * np.cos(0.8), 254 * np.cos(0.4) * np.sin(0.8)])
