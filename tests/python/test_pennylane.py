"""The device against `default.qubit` and `default.mixed`."""

import importlib

import numpy as np
import pytest
import warpquest as wq
from oracle import assert_close, assert_distribution, random_density, random_state, random_unitary

qp = pytest.importorskip("pennylane")
from pennylane.exceptions import DeviceError, QuantumFunctionError  # noqa: E402
from pennylane.tape import QuantumScript  # noqa: E402

WIRES = ["a", 3, -1, 0, "last"]
FIXED = "X Y Z H S T SX CNOT CY CZ CH SWAP ISWAP SISWAP ECR Toffoli CCZ CSWAP QubitSum"
ROTATIONS = (
    "RX RY RZ PhaseShift U1 U2 U3 Rot CRX CRY CRZ CRot ControlledPhaseShift CPhaseShift00 CPhaseShift01 CPhaseShift10 "
    "IsingXX IsingYY IsingZZ IsingXY PSWAP SingleExcitation SingleExcitationPlus SingleExcitationMinus "
    "DoubleExcitation DoubleExcitationPlus DoubleExcitationMinus OrbitalRotation FermionicSWAP"
)


def plain(name):
    gate = getattr(qp, name)
    return lambda x, w: gate(*(x[k] for k in range(gate.num_params)), wires=w[: gate.num_wires])


# Each makes a gate of three angles and five wires.
GATES = {name: plain(name) for name in f"{FIXED} {ROTATIONS}".split()} | {
    "GlobalPhase": lambda x, w: qp.ctrl(qp.GlobalPhase(x[0]), w[0]),
    "MultiRZ": lambda x, w: qp.MultiRZ(x[0], w[:4]),
    "PauliRot": lambda x, w: qp.PauliRot(x[0], "XIYZX", w),
    "MultiControlledX": lambda x, w: qp.MultiControlledX(w[:4], [1, 0, 0]),
    "Controlled": lambda x, w: qp.ctrl(qp.adjoint(qp.Rot(x[0], x[1], x[2], w[0])), w[1:3], [0, 1]),
    "Pow": lambda x, w: qp.pow(qp.CZ(w[:2]), 0.3),
    "Evolution": lambda x, w: qp.evolve(qp.X(w[0]) @ qp.Y(w[2]) - 0.5 * qp.Z(w[0]) @ qp.Z(w[2]), x[0]),
    "QubitUnitary": lambda x, w: qp.QubitUnitary(random_unitary(3), w[:3]),
    "ControlledUnitary": lambda x, w: qp.ctrl(qp.QubitUnitary(random_unitary(2), w[:2]), w[2]),
    "Diagonal": lambda x, w: qp.DiagonalQubitUnitary(np.exp(1j * np.arange(4)), w[:2]),
    "QFT": lambda x, w: qp.QFT(w),
    "FermionicSingle": lambda x, w: qp.FermionicSingleExcitation(x[0], w[:4]),
    "FermionicDouble": lambda x, w: qp.FermionicDoubleExcitation(x[0], w[:3], w[3:]),
    "FermionicDoubleWide": lambda x, w: qp.FermionicDoubleExcitation(x[0], w[:2], w[2:]),
    "AngleEmbedding": lambda x, w: qp.AngleEmbedding(x, w, "Y"),
    "BasicLayers": lambda x, w: qp.BasicEntanglerLayers(x.reshape(1, 3), w[:3]),
    "StrongLayers": lambda x, w: qp.StronglyEntanglingLayers(np.arange(8).reshape(2, 4, 1) * x, w[:4]),
}


def ours(**options):
    return qp.device("warpquest.qubit", **options)


def random_gates(seed, angles):
    random = np.random.default_rng(seed)
    # `default.mixed` cannot run this one.
    names = [name for name in GATES if name != "Evolution"]
    for k, wire in enumerate(WIRES):
        qp.RY(k + 0.5, wire)
    for k in range(len(angles)):
        GATES[random.choice(names)](angles[k], [WIRES[j] for j in random.permutation(5)])


def assert_same(found, expected, tolerance=1e-10):
    if isinstance(expected, (tuple, list)):
        assert len(found) == len(expected)
        for own, other in zip(found, expected, strict=True):
            assert_same(own, other, tolerance)
    else:
        assert_close(qp.math.toarray(found), qp.math.toarray(expected), tolerance)


def compare(function, *arguments, peer="default.qubit", wires=WIRES, tolerance=1e-10, **options):
    found = qp.QNode(function, ours(wires=wires, **options))(*arguments)
    assert_same(found, qp.QNode(function, qp.device(peer, wires=wires))(*arguments), tolerance)


@pytest.mark.parametrize("name", GATES)
def test_each_gate_with_its_phase(name):
    def circuit():
        qp.StatePrep(random_state(5), WIRES)
        GATES[name](np.array([0.3, -1.1, 2.4]), WIRES[::-1])
        return qp.state()

    compare(circuit)


def readings():
    matrix = random_density(2) + 0.1
    return [
        qp.expval(0.3 * qp.X("a") @ qp.Y(0) - qp.Z(3) + 2 * qp.I(0)),
        qp.expval(qp.Hermitian(matrix, [0, "a"]) @ qp.H(3) + qp.Projector([1], "last")),
        qp.var(qp.X(0) + qp.Z(0) @ qp.Y(3)),
        qp.probs(wires=["last", 3]),
    ]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_noisy", [False, True])
def test_random_circuits_and_every_exact_measurement(device, seed, is_noisy):
    def circuit(angles):
        random_gates(seed, angles)
        if is_noisy:
            qp.AmplitudeDamping(0.2, "a")
            qp.PauliError("XY", 0.1, [3, 0])
            qp.ThermalRelaxationError(0.1, 1.2, 1.3, 0.1, 0)
            qp.QubitChannel([0.6 * random_unitary(2), 0.8 * random_unitary(2, 1)], ["last", 3])
        others = qp.state(), qp.probs(), qp.probs(op=qp.Y(0) @ qp.X(3)), qp.density_matrix([0, "a"]), qp.purity([3])
        return *others, *readings()

    peer = "default.mixed" if is_noisy else "default.qubit"
    compare(circuit, np.random.default_rng(seed).normal(size=(12, 3)), peer=peer, device=device)


def test_entropies_and_wide_observables():
    def circuit():
        qp.StatePrep(random_state(7), range(7))
        wide = qp.Hermitian(random_density(7), [3, 1, 0, 2, 6, 5, 4])
        sparse = qp.SparseHamiltonian(qp.prod(*map(qp.Y, range(7))).sparse_matrix(), range(7))
        return qp.expval(wide), qp.var(wide), qp.expval(sparse), qp.vn_entropy([1, 4], 2), qp.mutual_info([0], [2, 3])

    compare(circuit, wires=7)


@pytest.mark.parametrize("wires", [[2, 0, 1], ["b", 5, 0]])
def test_the_order_of_wires_that_the_device_does_not_name(wires):
    def circuit():
        for k, wire in enumerate(wires):
            qp.RX(k + 1.0, wire)
        return qp.state(), qp.probs(), qp.expval(qp.Z(7))

    compare(circuit, wires=None)


def jacobian_with(library, function, angles):
    if library == "autograd":
        return qp.jacobian(lambda x: qp.math.hstack(function(x)))(qp.numpy.array(angles))
    module = pytest.importorskip(library.removesuffix("-jit"))
    if library == "torch":
        return module.autograd.functional.jacobian(lambda x: module.hstack(function(x)), module.tensor(angles))
    with module.enable_x64():
        jacobian = module.jacobian(lambda x: importlib.import_module("jax.numpy").hstack(function(x)))
        return np.array((module.jit(jacobian) if library == "jax-jit" else jacobian)(angles))


@pytest.mark.parametrize(
    ("library", "seed", "is_noisy"),
    [("autograd", 0, False), ("autograd", 1, True), ("torch", 2, False), ("torch", 3, True), ("jax-jit", 4, False)],
)
def test_adjoint_gradients_of_random_circuits(device, library, seed, is_noisy):
    def circuit(angles):
        random_gates(seed, angles)
        if is_noisy:
            qp.DepolarizingChannel(0.1, 0)
            qp.AmplitudeDamping(0.3, "a")
        return readings()

    angles = np.random.default_rng(seed).normal(size=(8, 3))
    found = jacobian_with(library, qp.QNode(circuit, ours(device=device), diff_method="adjoint"), angles)
    peer = qp.QNode(circuit, qp.device("default.mixed" if is_noisy else "default.qubit", wires=WIRES))
    # PennyLane's own back-propagation drops imaginary parts on some of these circuits.
    for step in 1e-5 * np.random.default_rng(seed).normal(size=(3, *angles.shape)):
        change = np.hstack(peer(angles + step)) - np.hstack(peer(angles - step))
        assert_same(np.tensordot(found, step, 2), change / 2, 1e-11)


@pytest.mark.parametrize("library", ["autograd", "torch", "jax", "jax-jit"])
def test_broadcasting_is_one_batch_each_way(library, runs):
    states = np.array([random_state(3, seed) for seed in range(9)])

    def circuit(x):
        qp.AmplitudeEmbedding(states, range(3))
        qp.AngleEmbedding(x[:27].reshape(9, 3), range(3))
        qp.RY(x[27], 0)
        qp.CRX(x[:9], [0, 2])
        qp.RX(0.4, 1)
        qp.StronglyEntanglingLayers(x[18:].reshape(2, 3, 3), range(3))
        return qp.expval(qp.Z(0)), qp.expval(qp.X(1) @ qp.Z(2))

    def loss(device):
        node = qp.QNode(circuit, device)
        return lambda x: [sum((each**2).sum() for each in node(x))]

    angles = np.random.default_rng(0).normal(size=36)
    found = jacobian_with(library, loss(ours()), angles)
    assert runs == [9, 9]
    assert_same(found, jacobian_with("autograd", loss(qp.device("default.qubit")), angles))


def test_tapes_of_one_shape_are_one_batch(runs):
    def tape(x):
        return QuantumScript([qp.RX(x, 0), qp.CNOT([0, 1])], [qp.expval(qp.Z(1) + qp.Z(0))])

    tapes = [tape(0.1), tape(np.array([0.2, 0.3])), QuantumScript([qp.X(0)], [qp.expval(qp.Z(0))]), tape(0.4)]
    assert_same(qp.execute(tapes, ours()), qp.execute(tapes, qp.device("default.qubit")))
    assert sorted(runs) == [1, 4]


def test_broadcast_matrices_and_states():
    def circuit(x):
        qp.QubitUnitary(np.array([random_unitary(1, seed) for seed in range(len(x))]), 0)
        qp.CRY(x, [0, 3])
        return qp.state(), qp.vn_entropy(0), qp.expval(qp.X(3))

    compare(circuit, np.array([0.3, 0.9]), wires=4)


def test_derivatives_of_tapes():
    operations = [qp.RX(0.3, 0), qp.CRY(0.8, [0, 1]), qp.H(1), qp.IsingXY(-0.4, [1, 0])]
    measurements = [qp.expval(qp.Z(0)), qp.expval(qp.X(1) @ qp.Z(0))]
    for count, trainable in [(2, [0, 2]), (1, [0, 1]), (2, [1]), (1, [2])]:
        tape = QuantumScript(operations, measurements[:count], trainable_params=trainable)
        for call, extra in [
            ("compute_derivatives", ()),
            ("execute_and_compute_jvp", ((0.5, -2.0)[: len(trainable)],)),
            ("compute_vjp", ((0.7, -0.2) if count == 2 else 0.7,)),
        ]:
            assert_same(getattr(ours(), call)(tape, *extra), getattr(qp.device("default.qubit"), call)(tape, *extra))
    angles = np.array([0.1, 0.2, 0.3])
    tape = QuantumScript([qp.RX(angles, 0), qp.RX(0.5, 0)], [qp.expval(qp.Z(0))])
    slopes = -np.sin(angles + 0.5) * [1, 2, 3]
    assert_same(ours().compute_vjp(tape, np.array([1, 2, 3])), (slopes, slopes.sum()))


def test_what_the_adjoint_method_cannot_do_falls_to_the_parameter_shift():
    def circuit(x):
        qp.RX(x[0], 0)
        qp.BitFlip(x[1], 0)
        return qp.expval(qp.Hamiltonian([x[2]], [qp.Z(0)]))

    x = qp.numpy.array([0.4, 0.1, 3])
    assert_same(
        qp.grad(qp.QNode(circuit, ours()))(x), np.array([-2.4 * np.sin(0.4), -6 * np.cos(0.4), 0.8 * np.cos(0.4)])
    )
    with pytest.raises(QuantumFunctionError, match="does not support adjoint"):
        qp.grad(qp.QNode(circuit, ours(), diff_method="adjoint"))(x)

    def rotation(x):
        qp.RX(x, 0)
        return qp.expval(qp.Z(0))

    def entangled(x):
        qp.IsingXX(x, [0, 1])
        return qp.vn_entropy(0)

    x = qp.numpy.array(0.4)
    slope = qp.grad(qp.QNode(entangled, ours(), diff_method="finite-diff"))(x)
    assert_same(slope, -np.sin(0.4) * np.log(np.tan(0.2)), 1e-5)
    assert_same(qp.grad(qp.grad(qp.QNode(rotation, ours(), max_diff=2)))(x), -np.cos(0.4))
    with pytest.raises(NotImplementedError, match="max_diff=2"):
        qp.grad(qp.grad(qp.QNode(rotation, ours())))(x)


def test_sampled_measurements_agree_with_exact_ones(device):
    def circuit():
        random_gates(5, np.random.default_rng(5).normal(size=(6, 3)))
        return *readings(), qp.probs(op=qp.Y(0) @ qp.X(3)), qp.var(qp.Y("a"))

    first, second = qp.QNode(circuit, ours(seed=1, device=device), shots=(40_000, 50_000))()
    exact = qp.QNode(circuit, qp.device("default.qubit"))()
    assert_same((first, second), (exact, exact), 0.04)
    assert_same(qp.QNode(circuit, ours(seed=1), shots=(40_000, 50_000))()[0], first)


def test_samples_have_pennylanes_shapes_and_share_their_shots():
    def circuit(x):
        qp.RX(x, "a")
        qp.CNOT(["a", 0])
        return qp.sample(), qp.sample(qp.Z(0)), qp.counts(wires=[0, 3], all_outcomes=True), qp.classical_shadow([0, 3])

    bits, signs, counts, shadow = qp.QNode(circuit, ours(wires=WIRES, seed=2), shots=500)(np.array([np.pi, 1]))
    assert (bits.shape, signs.shape, shadow.shape) == ((2, 500, 5), (2, 500), (2, 2, 500, 2))
    assert (bits[0] == [1, 0, 0, 1, 0]).all()
    assert (signs == 1 - 2 * bits[..., 3]).all()
    assert counts[0] == {"00": 0, "01": 0, "10": 500, "11": 0}
    assert_distribution(counts[1], {"00": np.cos(0.5) ** 2, "10": np.sin(0.5) ** 2})


def dynamic(x, postselect=None):
    qp.RY(x, "a")
    qp.CRX(1.1, ["a", 0])
    first = qp.measure("a", reset=True)
    qp.RX(0.9, "a")
    second, third = qp.measure("a", postselect=postselect), qp.measure(0)
    qp.cond(first + 2 * second - third == 1, qp.RY, qp.RX)(x, 3)
    qp.cond(first & ~third, qp.QFT)([3, "a"])
    return qp.expval(qp.X(3) + qp.Z("a")), qp.probs(op=[third, first]), qp.expval(first - 2 * third), qp.var(second)


@pytest.mark.parametrize("postselect", [None, 1])
def test_mid_circuit_measurements(device, postselect):
    expected = qp.QNode(dynamic, qp.device("default.qubit"))(0.8, postselect)
    assert_same(qp.QNode(dynamic, ours(wires=["a", 0, 3], device=device))(0.8, postselect), expected)
    assert_same(qp.QNode(dynamic, ours(seed=3, device=device), shots=100_000)(0.8, postselect), expected, 0.04)
    gradients = [
        qp.grad(lambda x, each=each: qp.QNode(dynamic, each)(x)[0])(qp.numpy.array(0.8))
        for each in (ours(device=device), qp.device("default.qubit"))
    ]
    assert_same(*gradients)


def test_postselection_discards_or_fills_shots():
    def circuit(angle):
        qp.RX(angle, 0)
        qp.CNOT([0, 1])
        outcome = qp.measure(0, postselect=1)
        return qp.sample(wires=1), qp.counts(outcome), qp.expval(qp.Z(1))

    kept, counts, _ = qp.QNode(circuit, ours(seed=4), shots=1000)(np.pi / 2)
    assert 400 < len(kept) < 600 and kept.all() and counts == {1: len(kept)}
    assert qp.QNode(circuit, ours(seed=4), shots=1000, postselect_mode="fill-shots")(0.5)[1] == {1: 1000}
    with pytest.raises(DeviceError, match="kept none"):
        qp.QNode(circuit, ours(), shots=10)(0.0)


def test_a_wide_shallow_circuit():
    @qp.qnode(ours())
    def circuit(x):
        qp.AngleEmbedding(x, range(100))
        for k in range(99):
            qp.CZ([k, k + 1])
        return qp.expval(qp.sum(*map(qp.Z, range(100))))

    x = qp.numpy.linspace(0, 1, 100)
    assert_same(qp.grad(circuit)(x), -np.sin(x))


def test_odd_measurements():
    assert_same(qp.QNode(lambda: qp.state(), ours())(), np.ones(1))
    samples = qp.QNode(lambda: qp.sample(2 * qp.X(0) @ qp.X(0)), ours(), shots=3)()
    assert samples.tolist() == [2, 2, 2] and samples.dtype == float
    for shots in (None, 10):
        for observable in (qp.GellMann(0, 3), qp.NumberOperator(0)):
            with pytest.raises(DeviceError, match="not accepted"):
                qp.execute([QuantumScript([], [qp.expval(observable)], shots)], ours())


class Opaque(qp.operation.Operation):
    pass


@pytest.mark.parametrize(
    ("operations", "kind", "message"),
    [
        ([Opaque(0)], DeviceError, r"Opaque.* not supported with warpquest\.qubit"),
        ([qp.X(2)], qp.exceptions.WireError, "not found on the device"),
        ([qp.H(0), qp.QubitUnitary(np.ones((2, 2)), 1)], DeviceError, "(?s)QubitUnitary.*unitary"),
        ([qp.RX(np.nan, 0)], DeviceError, "finite"),
        ([qp.RX(1j, 0)], ValueError, "complex"),
        ([qp.Projector([1], 0)], DeviceError, "probability 0"),
    ],
)
def test_refusals_are_in_pennylanes_terms(operations, kind, message):
    with pytest.raises(kind, match=message) as caught:
        qp.execute([QuantumScript(operations, [qp.probs()])], ours(wires=2))
    assert not isinstance(caught.value, wq.Error)


@pytest.mark.gpu
def test_pytorchs_tensors_stay_on_the_gpu():
    torch = pytest.importorskip("torch")

    @qp.qnode(ours())
    def circuit(x):
        qp.RX(x, 0)
        qp.RZ(0.3, 0)
        return qp.expval(qp.Z(0))

    x = torch.linspace(0, 1, 50, dtype=torch.float64, device="cuda", requires_grad=True)
    found = circuit(x)
    found.sum().backward()
    assert found.is_cuda and torch.allclose(found, x.cos()) and torch.allclose(x.grad, -x.sin())
