import math

import numpy as np
import pytest
import warpquest as wq
from oracle import PAULIS, assert_close, controlled, embedded, pauli, random_state, random_unitary, rotation
from scipy.linalg import block_diag

X, Y, Z = PAULIS["X"], PAULIS["Y"], PAULIS["Z"]
H = (X + Z) / math.sqrt(2)
SWAP = np.eye(4)[[0, 2, 1, 3]]
A, B, C = 0.3, -1.1, 2.6


def phase(angle):
    return np.diag([1, np.exp(1j * angle)])


GATES = {
    "x": ((), X),
    "y": ((), Y),
    "z": ((), Z),
    "h": ((), H),
    "s": ((), phase(math.pi / 2)),
    "sdg": ((), phase(-math.pi / 2)),
    "t": ((), phase(math.pi / 4)),
    "tdg": ((), phase(-math.pi / 4)),
    "sx": ((), H @ phase(math.pi / 2) @ H),
    "rx": ((A,), rotation("X", A)),
    "ry": ((A,), rotation("Y", A)),
    "rz": ((A,), rotation("Z", A)),
    "p": ((A,), phase(A)),
    "u": ((A, B, C), phase(B) @ rotation("Y", A) @ phase(C)),
    "swap": ((), SWAP),
    "iswap": ((), SWAP @ np.diag([1, 1j, 1j, 1])),
    "rxx": ((A,), rotation("XX", A)),
    "ryy": ((A,), rotation("YY", A)),
    "rzz": ((A,), rotation("ZZ", A)),
}
for base in ("x", "y", "z", "h", "rx", "ry", "rz", "p", "swap", "cx"):
    GATES["c" + base] = GATES[base][0], controlled(GATES[base][1])


def assert_acts_as(add, matrix, qubits, device):
    """On a register, and in a circuit."""
    start = random_state(7)
    expected = embedded(matrix, qubits, 7) @ start
    assert_close(add(wq.Register.from_numpy(start, device=device)).numpy(), expected)
    assert_close(wq.Register.from_numpy(start, device=device).apply(add(wq.Circuit(7))).numpy(), expected)


def test_each_named_gate_acts_as_its_matrix(device):
    for name, (angles, matrix) in GATES.items():
        qubits = [5, 0, 6][: len(matrix).bit_length() - 1]
        assert_acts_as(lambda target: getattr(target, name)(*angles, *qubits), matrix, qubits, device)  # noqa: B023


def test_modifiers(device):
    matrix = controlled(controlled(rotation("XZ", -A / 2), 1), 0)
    assert_acts_as(
        lambda target: target.gate("rzx", [3, 1], [A], controls=[6, 2], control_states=[0, 1], power=-0.5),
        matrix,
        [6, 2, 3, 1],
        device,
    )
    assert_acts_as(lambda target: target.mcx(np.array([4, 0]), 2), controlled(controlled(X)), [4, 0, 2], device)


@pytest.mark.parametrize("width", [1, 2, 4, 6])
def test_a_matrix_has_its_first_qubit_lowest(device, width):
    matrix, qubits = random_unitary(width), [6, 1, 4, 0, 3, 5][:width]
    assert_acts_as(
        lambda target: target.unitary(matrix, qubits, controls=2, control_states=[0]),
        controlled(matrix, 0),
        [2, *qubits],
        device,
    )


@pytest.mark.parametrize("width", [1, 3, 6])
def test_diagonals_and_multiplexers(device, width):
    qubits, phases = [6, 1, 4, 0, 3, 5][:width], np.exp(1j * np.arange(2**width) ** 2)
    assert_acts_as(
        lambda target: target.diagonal(phases, qubits, controls=2), controlled(np.diag(phases)), [2, *qubits], device
    )
    matrices = [random_unitary(1, seed) for seed in range(2**width)]
    assert_acts_as(lambda target: target.multiplexer(matrices, 2, qubits), block_diag(*matrices), [2, *qubits], device)
    pair = [random_unitary(width, seed) for seed in range(2)]
    assert_acts_as(lambda target: target.multiplexer(pair, qubits, 2), block_diag(*pair), [*qubits, 2], device)


def test_excitations_have_pennylanes_matrices(device):
    c, s = math.cos(B / 2), math.sin(B / 2)
    single, double = np.eye(4), np.eye(16)
    single[np.ix_([1, 2], [1, 2])] = double[np.ix_([3, 12], [3, 12])] = [[c, -s], [s, c]]
    # PennyLane's first wire is the highest bit of its matrices.
    assert_acts_as(lambda target: target.single_excitation(B, 5, 2), single, [2, 5], device)
    assert_acts_as(lambda target: target.double_excitation(B, 5, 2, 0, 6), double, [6, 0, 2, 5], device)


def test_a_registers_gates_draw_no_random_number():
    def draw_after(add):
        wq.seed(7)
        add(wq.Register(4)).synchronize()
        return wq.Register(4).randomize().amplitude(0)

    def gates(target):
        return target.h(0).qft().unitary(X, 1).pauli_rotation(A, "XY").double_excitation(A, 0, 1, 2, 3)

    assert draw_after(gates) == draw_after(lambda target: target)


def test_pauli_rotations_and_the_fourier_transform(device):
    assert_acts_as(lambda target: target.pauli_rotation(B, "Y6 X0 Z3"), rotation("YZX", B), [0, 3, 6], device)
    assert_acts_as(lambda target: target.pauli_rotation(B, "I"), pauli("I") * np.exp(-0.5j * B), [0], device)
    fourier = np.fft.ifft(np.eye(16), norm="ortho")
    assert_acts_as(lambda target: target.qft([2, 6, 0, 1]), fourier, [2, 6, 0, 1], device)
    assert_acts_as(lambda target: target.qft([2, 6, 0, 1], inverse=True), fourier.conj().T, [2, 6, 0, 1], device)


def test_gates_whose_names_mean_something_else_in_openqasm(device):
    assert_acts_as(lambda target: target.gate("delay", 3, [1.0]), pauli("I"), [3], device)
    qiskits = rotation("Z", 0.2) @ rotation("Y", B) @ rotation("Z", 0.3) * np.exp(0.25j)
    assert_acts_as(lambda target: target.gate("U", 3, [B, 0.2, 0.3], controls=1), controlled(qiskits), [1, 3], device)


def test_many_gates_keep_their_order(device):
    register, matrix = wq.Register(6, device=device), random_unitary(1)
    for _ in range(2100):
        register.unitary(matrix, 5).cx(5, 0)
    step = embedded(controlled(X), [5, 0], 6) @ embedded(matrix, [5], 6)
    assert_close(register.numpy(), np.linalg.matrix_power(step, 2100)[:, 0], 1e-9)


@pytest.mark.parametrize("kind", [wq.Circuit, wq.Register])
@pytest.mark.parametrize(
    ("add", "error", "words"),
    [
        (lambda target: target.h(2), wq.Error, "h: there is no qubit 2"),
        (lambda target: target.h(-1), wq.Error, "no qubit -1"),
        (lambda target: target.h(0.5), TypeError, "integer"),
        (lambda target: target.cx(1, 1), wq.Error, "distinct"),
        (lambda target: target.rx(math.nan, 0), wq.Error, "finite"),
        (lambda target: target.u(0, 1e308, 1e308, 0), wq.Error, "magnitude"),
        (lambda target: target.gate("h", 0, power=1e308), wq.Error, "magnitude"),
        (lambda target: target.rx(1j, 0), TypeError, "real"),
        (lambda target: target.pauli_rotation(math.inf, "X0 Y1"), wq.Error, "finite"),
        (lambda target: target.gate("hadamard", 0), wq.Error, "'hadamard' is not the name"),
        (lambda target: target.gate("ECR", [0, 1]), wq.Error, "mean 'ecr'"),
        (lambda target: target.gate("cx", 0), wq.Error, "takes 2 qubits"),
        (lambda target: target.gate("reset", 0), wq.Error, "reset"),
        (lambda target: target.gate("x q[0]; x", 0), wq.Error, "not the name"),
        (lambda target: target.gate("rx", 0), wq.Error, "takes 1 parameter"),
        (lambda target: target.gate("x", 0, controls=1, control_states=[2]), wq.Error, "control state"),
        (lambda target: target.unitary([[1, 1], [0, 1]], 0), wq.Error, "not unitary"),
        (lambda target: target.unitary(np.eye(4), 0), wq.Error, "shape"),
        (lambda target: target.pauli_rotation(1, "X0 Y70"), wq.Error, "pauli_rotation: there is no qubit 70"),
        (lambda target: target.h(2**70), wq.Error, "h: there is no qubit"),
        (lambda target: target.mcx([0], 0), wq.Error, "mcx: .*distinct"),
        (lambda target: target.rx("1", 0), TypeError, "real"),
        (lambda target: target.rx(np.complex128(1j), 0), TypeError, "real"),
        (lambda target: target.diagonal([1, 2], 0), wq.Error, "diagonal: "),
        (lambda target: target.multiplexer([X, X], 0, 0), wq.Error, "multiplexer: .*distinct"),
        (lambda target: target.multiplexer([X, 2 * X], 0, 1), wq.Error, "multiplexer: .*unitary"),
        (lambda target: target.single_excitation(1, 0, 2), wq.Error, "single_excitation: there is no qubit 2"),
    ],
)
def test_a_bad_gate_is_refused_at_its_call_and_changes_nothing(kind, add, error, words):
    target = kind(2).x(0)
    with pytest.raises(error, match=words):
        add(target)
    assert_close(target.statevector() if kind is wq.Circuit else target.numpy(), [0, 1, 0, 0])
