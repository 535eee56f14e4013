"""The simulators against Cirq's own."""

import collections
import pickle

import numpy as np
import pytest
from oracle import assert_close, assert_distribution, random_density, random_state, random_unitary

cirq = pytest.importorskip("cirq")
import sympy  # noqa: E402
from warpquest.cirq import DensityMatrixSimulator, Simulator  # noqa: E402

QUBITS = [*cirq.GridQubit.rect(1, 3), cirq.NamedQubit("a"), cirq.LineQubit(7)]
S, T = sympy.symbols("s t")
POWERS = "X Y Z H CZ CX CCX CCZ XX YY ZZ Swap ISwap"


def power(name):
    return lambda x: getattr(cirq, f"{name}PowGate")(exponent=x, global_shift=0.3)


# Each makes a gate of a number or a formula.
GATES = {name: power(name) for name in POWERS.split()} | {
    "rx": cirq.rx,
    "ry": cirq.ry,
    "rz": cirq.rz,
    "ms": lambda x: cirq.ms(0.4) ** x,
    "fsim": lambda x: cirq.FSimGate(x, 2 * x + 1),
    "phased fsim": lambda x: cirq.PhasedFSimGate(x, 0.2, 0.3, -x, 0.5),
    "phased x": lambda x: cirq.PhasedXPowGate(phase_exponent=x, exponent=0.3, global_shift=0.2),
    "phased xz": lambda x: cirq.PhasedXZGate(x_exponent=x, z_exponent=0.2, axis_phase_exponent=-x),
    "givens": cirq.givens,
    "phasor": lambda x: cirq.PauliStringPhasorGate(-cirq.DensePauliString("XYZZX"), exponent_neg=x, exponent_pos=0.2),
    "controlled": lambda x: cirq.ControlledGate(cirq.XX**x, control_values=[0, (0, 1)]),
    "sum of controls": lambda x: cirq.ControlledGate(cirq.Y**x, control_values=cirq.SumOfProducts([[0, 1], [1, 0]])),
    "diagonal": lambda x: cirq.DiagonalGate([x, 0.2, -x, 1]),
    "gradient": lambda x: cirq.PhaseGradientGate(num_qubits=5, exponent=x),
    "parallel": lambda x: cirq.ParallelGate(cirq.X**x, 2),
    "phase": lambda x: cirq.GlobalPhaseGate(1j**x),
    "matrix": lambda _: cirq.MatrixGate(random_unitary(3)),
    "controlled matrix": lambda _: cirq.MatrixGate(random_unitary(2)).controlled(),
    "fredkin": lambda _: cirq.CSWAP,
    "qft": lambda _: cirq.QuantumFourierTransformGate(5),
}


def random_circuit(seed, angles):
    random = np.random.default_rng(seed)
    circuit = cirq.Circuit(cirq.ry(k + 0.5)(qubit) for k, qubit in enumerate(QUBITS))
    for k in range(20):
        gate = GATES[random.choice(list(GATES))](angles[k % len(angles)])
        circuit.append(gate.on(*(QUBITS[j] for j in random.permutation(5)[: gate.num_qubits()])))
    return circuit


def counts_of(result, keys):
    rows = np.hstack([result.records[key].reshape(result.repetitions, -1) for key in keys])
    return collections.Counter("".join(map(str, row)) for row in rows.tolist())


@pytest.mark.parametrize("name", GATES)
@pytest.mark.parametrize("angle", [1, 0.37, T / 2])
def test_each_gate_with_its_phase(name, angle):
    gate = GATES[name](angle)
    circuit, start = cirq.Circuit(gate.on(*QUBITS[::-1][: gate.num_qubits()])), random_state(5)
    found = Simulator(dtype=np.complex128).simulate(circuit, {"t": -0.9}, QUBITS, start)
    expected = cirq.resolve_parameters(circuit, {"t": -0.9}).unitary(QUBITS, QUBITS) @ start
    assert_close(found.final_state_vector, expected)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_sweeps_of_random_circuits(device, seed, dtype):
    circuit = random_circuit(seed, [S, 0.3, 2 * T - S, sympy.sin(S * T)])
    sweep, tolerance = (
        cirq.Linspace("s", 0.1, 1, 3) * cirq.Points("t", [0.2, -1]),
        1e-11 if dtype == np.complex128 else 1e-5,
    )
    sums = [cirq.X(QUBITS[0]) * cirq.Y(QUBITS[3]) - 0.5 * cirq.Z(QUBITS[4]) + 1, cirq.Z(QUBITS[1])]

    def results(simulator):
        finals = simulator.simulate_sweep(circuit, sweep, QUBITS[::-1], 6)
        assert {final.final_state_vector.dtype for final in finals} == {np.dtype(dtype)}
        return (
            [final.final_state_vector for final in finals],
            simulator.simulate_expectation_values_sweep(circuit, sums, sweep),
            simulator.compute_amplitudes(circuit, [3, 17], sweep[1]),
            finals[0].bloch_vector_of(QUBITS[1]).round(3),
        )

    for found, expected in zip(
        results(Simulator(dtype=dtype, device=device)), results(cirq.Simulator(dtype=dtype)), strict=True
    ):
        assert_close(found, expected, tolerance)


def test_a_sweep_is_one_batch(runs):
    a, b = QUBITS[:2]
    inner = cirq.CircuitOperation(cirq.FrozenCircuit(cirq.X(a) ** S), repetitions=2, param_resolver={S: T / 2})
    circuit, sweep = cirq.Circuit(inner, cirq.CNOT(a, b)), cirq.Points("t", [0, 1, 2, 3])
    simulator = Simulator(noise=cirq.phase_flip(0.1))
    results = simulator.run_sweep(circuit + cirq.measure(a, b, key="m"), sweep, 5)
    assert [result.histogram(key="m") for result in results] == [{0: 5}, {3: 5}] * 2
    assert_close(simulator.simulate_expectation_values_sweep(circuit, cirq.Z(b), sweep), [[1], [-1]] * 2, 1e-6)
    assert len(simulator.simulate_sweep(circuit, sweep)) == 4
    assert runs == [4, 4, 4]


@pytest.mark.parametrize("seed", range(2))
def test_noise(device, seed):
    circuit = random_circuit(seed, [0.3, T])
    circuit.append([cirq.amplitude_damp(0.3)(QUBITS[0]), cirq.depolarize(0.1, 2)(*QUBITS[1:3]), cirq.reset(QUBITS[3])])
    circuit.append(cirq.X(QUBITS[4]).with_probability(T))
    options, values = {"noise": cirq.bit_flip(0.01), "dtype": np.complex128}, {"t": 0.4}
    peer = cirq.DensityMatrixSimulator(**options, split_untangled_states=False)
    own = DensityMatrixSimulator(**options, device=device)
    # With symbols, Cirq would split moments, and add noise after each part.
    resolved = cirq.resolve_parameters(circuit, values)
    for start in (random_density(5), None):
        rho = peer.simulate(resolved, initial_state=start).final_density_matrix
        assert_close(own.simulate(circuit, values, initial_state=start).final_density_matrix, rho)
    observable = cirq.Z(QUBITS[0]) + cirq.X(QUBITS[2])
    exact = peer.simulate_expectation_values(resolved, observable)
    assert_close(own.simulate_expectation_values(circuit, observable, values), exact)

    simulator = Simulator(**options, seed=seed, device=device)
    result = simulator.run(circuit + cirq.Circuit(cirq.measure(*sorted(QUBITS), key="m")), values, 20_000)
    assert_distribution(counts_of(result, "m"), {f"{k:05b}": weight for k, weight in enumerate(rho.diagonal().real)})


def test_a_final_state_with_noise_is_one_trajectory():
    circuit = cirq.Circuit(cirq.bit_flip(0.3)(QUBITS[0]))
    simulator = Simulator(seed=1)
    signs = simulator.simulate_expectation_values_sweep(circuit, cirq.Z(QUBITS[0]), [{}] * 400)
    assert_distribution(collections.Counter(f"{sign:.0f}" for (sign,) in signs), {"1": 0.7, "-1": 0.3})
    assert {abs(simulator.simulate(circuit).final_state_vector[0]).round(5) for _ in range(30)} == {0, 1}


@pytest.mark.parametrize(
    "condition",
    [
        "m",
        cirq.KeyCondition(cirq.MeasurementKey("r"), 0),
        cirq.BitMaskKeyCondition("m", target_value=4, equal_target=True, bitmask=5),
        cirq.BitMaskKeyCondition("m", target_value=3),
        cirq.BitMaskKeyCondition("m", target_value=8, equal_target=True),
        sympy.Symbol("m") > 2 + sympy.Symbol("r"),
        sympy.Xor(sympy.IndexedBase("m")[0], sympy.IndexedBase("m")[2]),
    ],
)
def test_classical_control(condition):
    a, b, c, d, e = QUBITS
    circuit = cirq.Circuit(
        cirq.H.on_each(a, b, c, d),
        cirq.measure(a, b, c, key="m", invert_mask=(True,)),
        cirq.measure(d, key="r"),
        cirq.H(d),
        cirq.measure(d, key="r"),
        cirq.X(e).with_classical_controls(condition),
        cirq.measure(e, key="out"),
    )
    found = counts_of(Simulator(seed=1).run(circuit, repetitions=300), ["m", "r", "out"])
    assert found.keys() == counts_of(cirq.Simulator(seed=1).run(circuit, repetitions=200), ["m", "r", "out"]).keys()


def test_measurements_collapse_the_final_state(device):
    a, b, c = QUBITS[:3]
    circuit = cirq.Circuit(cirq.H(a), cirq.CNOT(a, b), cirq.H(c), cirq.measure(a, key="m", invert_mask=(True,)))
    results = Simulator(seed=2, device=device).simulate_sweep(circuit, [{}] * 12)
    assert {result.measurements["m"].item() for result in results} == {0, 1}
    for result in results:
        pair = [0, 0, 0, 1] if result.measurements["m"] == 0 else [1, 0, 0, 0]
        assert_close(result.final_state_vector, np.kron(pair, [0.5**0.5] * 2), 1e-6)
    final = DensityMatrixSimulator(seed=2, device=device).simulate(circuit)
    assert_close(final.final_density_matrix[0, 1], 0.5 * final.measurements["m"].item(), 1e-6)
    (sign,) = Simulator().simulate_expectation_values(circuit, cirq.Z(b), permit_terminal_measurements=True)
    assert_close(abs(sign), 1, 1e-6)


def test_results_are_cirqs():
    a, b = QUBITS[:2]
    circuit = cirq.Circuit(cirq.H(a), cirq.CNOT(a, b))
    found, expected = (each.simulate(circuit) for each in (Simulator(), cirq.Simulator(split_untangled_states=False)))
    assert str(found) == str(expected) and found.qubit_map == expected.qubit_map
    assert pickle.loads(pickle.dumps(found)) == found
    assert Simulator().simulate(cirq.Circuit()).final_state_vector.tolist() == [1]
    circuit.append([cirq.measure_single_paulistring(cirq.X(a) * cirq.X(b), key="xx"), cirq.measure(a, b, key="m")])
    first, second = (Simulator(seed=5).run(circuit, repetitions=50) for _ in range(2))
    assert first == second and not first.measurements["xx"].any() and set(first.data["m"]) == {0, 3}
    assert Simulator().run(circuit, repetitions=0).repetitions == 0
    confused = cirq.measure(a, b, key="m", confusion_map={(1, 0): np.eye(4)[[2, 0, 1, 3]]})
    assert Simulator().run(cirq.Circuit(confused)).measurements["m"].tolist() == [[0, 1]]


class Opaque(cirq.testing.SingleQubitGate):
    pass


@pytest.mark.parametrize(
    ("operation", "kind", "message"),
    [
        (Opaque()(QUBITS[0]), TypeError, "don't support .*Opaque"),
        (cirq.IdentityGate(qid_shape=[3])(cirq.LineQid(0, 3)), ValueError, "dimension 3"),
        (cirq.X(QUBITS[0]) ** S, ValueError, "symbols were not specified"),
        (cirq.X(QUBITS[0]) ** sympy.sqrt(T), ValueError, r"sqrt\(t\) is not a finite real"),
        (cirq.X(QUBITS[0]).with_classical_controls("m"), ValueError, "key m missing"),
        (cirq.KrausChannel([np.eye(2)], key="k")(QUBITS[0]), TypeError, "Take away its key"),
        (cirq.KrausChannel([2 * np.eye(2)])(QUBITS[0]), ValueError, "(?s)Kraus.*trace"),
    ],
)
def test_refusals_are_in_cirqs_terms(operation, kind, message):
    with pytest.raises(kind, match=message):
        Simulator().simulate(cirq.Circuit(operation), {"t": -1})
