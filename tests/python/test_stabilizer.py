"""Clifford circuits on Stim, against density matrices and closed forms."""

import itertools
import math
import sys

import numpy as np
import pytest
import warpquest as wq
from oracle import PAULIS, assert_close, assert_distribution, controlled, embedded, pauli, rotation

pytest.importorskip("stim")

H = np.array([[1, 1], [1, -1]]) / math.sqrt(2)
S = np.diag([1, 1j])
SWAP = np.eye(4)[[0, 2, 1, 3]]
GATES = {name.lower(): PAULIS[name] for name in "XYZ"} | {
    "h": H,
    "s": S,
    "sdg": S.conj(),
    "sx": rotation("X", math.pi / 2),
    "cx": controlled(PAULIS["X"]),
    "cy": controlled(PAULIS["Y"]),
    "cz": controlled(PAULIS["Z"]),
    "swap": SWAP,
    "iswap": SWAP @ np.diag([1, 1j, 1j, 1]),
}
SIZE = 4


class Twin:
    """Builds a circuit, and follows it with a density matrix for each value of the bits."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.circuit = wq.Circuit(SIZE, SIZE)
        self.states = {0: np.diag(np.eye(2**SIZE)[0]).astype(complex)}
        self.condition = 0, 0

    def apply(self, operators, qubits, bit=None):
        """With a bit, operator k writes k to it."""
        mask, wanted = self.condition
        wide = [embedded(operator, qubits, SIZE) for operator in operators]
        before, self.states = self.states, {}
        for bits, state in before.items():
            for k, operator in enumerate(wide if bits & mask == wanted else [np.eye(2**SIZE)]):
                after = bits if bit is None or bits & mask != wanted else bits & ~(1 << bit) | k << bit
                self.states[after] = self.states.get(after, 0) + operator @ state @ operator.conj().T

    def qubits(self, count):
        return self.random.permutation(SIZE)[:count].tolist()

    def label(self, width):
        return "".join(self.random.choice(list("XYZ"), width))

    def gate(self, names=tuple(GATES)):
        name = self.random.choice(names)
        qubits = self.qubits(len(GATES[name]) // 2)
        getattr(self.circuit, name)(*qubits)
        self.apply([GATES[name]], qubits)

    def rotate(self):
        qubits, angle = self.qubits(self.random.integers(1, 5)), self.random.integers(-4, 5) * math.pi / 2
        label = self.label(len(qubits))
        self.circuit.pauli_rotation(angle, " ".join(f"{p}{q}" for p, q in zip(label[::-1], qubits, strict=True)))
        self.apply([rotation(label, angle)], qubits)

    def unitary(self):
        matrix = np.kron(GATES["iswap"], H @ S) @ np.kron(H, GATES["cy"])
        self.circuit.unitary(matrix, qubits := self.qubits(3))
        self.apply([matrix], qubits)

    def noise(self):
        qubits = self.qubits(self.random.integers(1, 4))
        errors = {self.label(len(qubits)): 0.07, self.label(len(qubits)): 0.02}
        if self.random.random() < 0.7:
            self.circuit.pauli_channel(errors, qubits)
            errors["I" * len(qubits)] = 1 - sum(errors.values())
            self.apply([math.sqrt(p) * pauli(label) for label, p in errors.items()], qubits)
            return
        self.circuit.pauli_lindblad(errors, qubits)
        for label, rate in errors.items():
            p = (1 - math.exp(-2 * rate)) / 2
            self.apply([math.sqrt(1 - p) * np.eye(2 ** len(qubits)), math.sqrt(p) * pauli(label)], qubits)

    def phase_damping(self):
        """No operator is a Pauli string, but the channel is a Pauli channel."""
        operators = [np.diag([1, 0.8]), np.diag([0, 0.6])]
        self.circuit.kraus(operators, qubits := self.qubits(1))
        self.apply(operators, qubits)

    def measure(self, qubit=None):
        bit = self.qubits(1)[0] if qubit is None else qubit
        qubit = self.qubits(1)[0] if qubit is None else qubit
        self.circuit.measure(qubit, bit)
        self.apply([np.diag([1, 0]), np.diag([0, 1])], [qubit], bit)

    def misread(self):
        (bit,), table = self.qubits(1), [[0.9, 0.1], [0.25, 0.75]]
        self.circuit.readout_error(table, bit)
        before, self.states = self.states, {}
        for (bits, state), reported in itertools.product(before.items(), range(2)):
            after = bits & ~(1 << bit) | reported << bit
            self.states[after] = self.states.get(after, 0) + table[bits >> bit & 1][reported] * state

    def reset(self):
        self.circuit.reset(qubits := self.qubits(1))
        self.apply([np.diag([1, 0]), np.array([[0, 1], [0, 0]])], qubits)

    def conditioned(self, add):
        (first, second), value = self.qubits(2), int(self.random.integers(2))
        with self.circuit.if_bit(first, value):
            self.condition = 1 << first, value << first
            self.gate(["x", "y", "z"])
            with self.circuit.if_bit(second):
                self.condition = 1 << first | 1 << second, value << first | 1 << second
                add()
        self.condition = 0, 0


@pytest.mark.parametrize("has_only_pauli_feedback", [True, False])
@pytest.mark.parametrize("seed", range(8))
def test_random_dynamic_circuits(seed, has_only_pauli_feedback):
    twin = Twin(seed)
    twin.measure()
    bodies = [twin.noise] if has_only_pauli_feedback else [twin.gate, twin.measure, twin.reset, twin.rotate]
    plain = [twin.gate] * 5 + [twin.rotate, twin.unitary, twin.noise, twin.phase_damping]
    plain += [twin.measure, twin.measure, twin.misread, twin.reset]
    for step in range(24):
        if step % 6 == 5:
            twin.conditioned(twin.random.choice(bodies))
        else:
            twin.random.choice(plain)()
    for qubit in range(SIZE):
        twin.circuit.z(qubit)
        twin.apply([PAULIS["Z"]], [qubit])
    observable = {"".join(label): twin.random.normal() for label in itertools.product("IXYZ", repeat=SIZE)}
    energy = sum(weight * np.trace(pauli(label) @ sum(twin.states.values())) for label, weight in observable.items())
    twin.measure(0)
    twin.measure(1)

    shots = 50000 if has_only_pauli_feedback else 1000
    result = twin.circuit.run(shots=shots, seed=seed, method="stabilizer", observable=observable)
    assert result.is_stabilizer
    assert_distribution(result.counts, {f"{bits:04b}": np.trace(state).real for bits, state in twin.states.items()})
    assert_close(result.expectation, energy.real, 6 * result.expectation_error + 1e-9)


def entangled(size, seed=0):
    """Random gates and their inverses, which need every qubit at once, and then a GHZ state."""
    random, mixer = np.random.default_rng(seed), wq.Circuit(size)
    for _ in range(8):
        for first, second in random.permutation(size).reshape(-1, 2).tolist():
            mixer.h(first).cx(first, second).s(second)
    circuit = wq.Circuit(size).compose(mixer).compose(mixer.inverse()).h(0)
    for qubit in range(1, size):
        circuit.cx(qubit - 1, qubit)
    return circuit


def test_what_does_not_fit_goes_to_stim():
    result = entangled(200).run(shots=4000, seed=5, record=True, observable={"X" * 200: 2, "Z0 Z199": 0.5, "Z3": 7})
    assert result.is_stabilizer
    assert_distribution(result.counts, {"0" * 200: 0.5, "1" * 200: 0.5})
    assert (result.expectation, result.expectation_error) == (2.5, 0)
    assert result.record.count("0" * 200) == result.counts["0" * 200]
    assert not entangled(6).run().is_stabilizer
    with pytest.raises(wq.Error, match="200 qubits"):
        entangled(200).run(method="trajectories")


def test_a_drawn_seed_repeats_the_run():
    circuit = wq.Circuit(40)
    for qubit in range(40):
        circuit.h(qubit)
    first = circuit.run(shots=10, method="stabilizer")
    assert circuit.run(shots=10, method="stabilizer", seed=first.seed).counts == first.counts
    assert circuit.run(shots=10, method="stabilizer").counts != first.counts


def test_openqasm_with_a_noise_model():
    circuit = wq.Circuit.from_qasm("""
        include "stdgates.inc";
        input float theta;
        qubit[3] q; bit[2] a; bit b;
        rx(theta) q[0]; x q[1];
        a[0] = measure q[0]; a[1] = measure q[1];
        if (a == 3) x q[2];
        b = measure q[2];
    """)
    noise = wq.NoiseModel().pauli({"X": 0.1}, gates="x").readout(0, 0.2, qubits=2)
    result = circuit.run({"theta": math.pi / 2}, shots=10**5, seed=1, noise=noise, method="stabilizer")
    expected = {"0 00": 0.05, "0 01": 0.05, "0 10": 0.45, "0 11": 0.45 * 0.28, "1 11": 0.45 * 0.72}
    assert_distribution(result.counts, expected)
    assert_close(result.noise_rule_uses, [1.45, 1], 0.01)


@pytest.mark.parametrize(
    ("add", "cause"),
    [
        (lambda circuit: circuit.t(1), "Instruction 1: .*'t', which is not a Clifford gate"),
        (lambda circuit: circuit.rz(math.pi / 2 + 1e-5, 0), r"'rz\(1.5708.*not a Clifford gate"),
        (lambda circuit: circuit.ch(0, 1), "not a Clifford gate"),
        (lambda circuit: circuit.pauli_rotation(0.3, "XXXXX"), "not a Clifford gate"),
        (lambda circuit: circuit.mcx([0, 1, 2, 3], 4), "more than 4 qubits"),
        (lambda circuit: circuit.damp(1e-4, 0), "not a Pauli channel"),
        (lambda circuit: circuit.initialize([0.6, 0.8], 2), "prepare a state"),
        (lambda circuit: circuit.snapshot("state"), "snapshot"),
        (lambda circuit: circuit.measure([0, 1]).readout_error(np.eye(4), [0, 1]), "joint readout error"),
    ],
)
def test_anything_else_is_refused(add, cause):
    with pytest.raises(wq.Error, match=cause):
        add(wq.Circuit(5).h(0)).run(method="stabilizer")


def test_refusals_name_their_causes(monkeypatch):
    loop = wq.Circuit.from_qasm("qubit q; bit b; while (!b) { U(pi / 2, 0, 0) q; b = measure q; }")
    with pytest.raises(wq.Error, match="loops on a measurement"):
        loop.run(method="stabilizer")
    with pytest.raises(wq.Error, match="acts on qubit 9"):
        wq.Circuit(2).run(method="stabilizer", observable="Z9")
    with pytest.raises(wq.Error, match=r"(?s)qubits.*Nor can Stim.*'t'"):
        wq.Circuit(100).h(0).t(0).h(0).compose(entangled(100)).run()
    monkeypatch.setitem(sys.modules, "stim", None)
    with pytest.raises(wq.Error, match="pip install stim"):
        wq.Circuit(2).run(method="stabilizer")
    with pytest.raises(wq.Error, match=r"(?s)qubits.*pip install stim"):
        entangled(100).run()


def test_stim_takes_over_only_if_the_live_qubits_would_be_slow():
    chain = wq.Circuit(100)
    for qubit in range(100):
        chain.h(qubit)
    for qubit in range(99):
        chain.cz(qubit, qubit + 1).h(qubit)
    few = chain.run(shots=10, seed=1)
    assert (few.is_stabilizer, few.num_simulated_qubits) == (False, 2)
    assert chain.run(shots=20_000, seed=1).is_stabilizer
    assert not chain.rx(0.3, 99).run(shots=20_000, seed=1).is_stabilizer
