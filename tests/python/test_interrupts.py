"""Ctrl-C, and other signals."""

import itertools
import signal
import sys
from contextlib import contextmanager

import numpy as np
import pytest
import warpquest as wq
from oracle import assert_close, random_state, random_unitary
from workloads import layers, random_sum


@contextmanager
def handling_a_signal_soon(handler):
    """The timer counts the process's own time, so a busy machine does not make it fire before the call has begun."""
    earlier = signal.signal(signal.SIGPROF, handler)
    signal.setitimer(signal.ITIMER_PROF, 0.2)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, earlier)


def assert_interrupted_within(call):
    """A handler may use the library only once the call has returned, which shows that this one had not."""

    def handler(*_):
        with pytest.raises(wq.Error, match="signal's handler"):
            wq.Register(1)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), handling_a_signal_soon(handler):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda circuit: circuit.run([1], device="cpu"),
        lambda circuit: circuit.expectation("Z0", [1], device="cpu"),
        lambda circuit: circuit.gradient("Z0", [1], device="cpu"),
    ],
)
def test_ctrl_c_ends_a_long_circuit(call):
    circuit = layers(22, 500)
    assert_interrupted_within(lambda: call(circuit))
    assert wq.Circuit(1).x(0).run(shots=1).counts == {"1": 1}


def test_ctrl_c_ends_many_small_shots():
    circuit, noise = layers(8, 20), wq.NoiseModel().depolarize(0.1)
    assert_interrupted_within(lambda: circuit.run([1], noise=noise, method="trajectories", shots=10**9))


def test_ctrl_c_ends_work_that_has_no_gate():
    loop = wq.Circuit.from_qasm("input float t; qubit q; float s; for int k in [1:5000000] s += t;")
    assert_interrupted_within(lambda: loop.run([1]))
    # `floor` makes the sets run one by one.
    short = wq.Circuit.from_qasm("input float t; qubit q; float s; for int k in [1:5000] s += floor(t);")
    assert_interrupted_within(lambda: short.expectation("Z0", np.ones((10**4, 1))))


def test_ctrl_c_ends_a_long_batch():
    circuit = layers(10, 20)
    assert_interrupted_within(lambda: circuit.gradient("Z0", np.ones((10**6, 1)), device="cpu"))
    # Each thread has a set of its own here, which would take minutes.
    noisy = {"noise": {"noise": [{"type": "damping", "probability": 0.1}]}, "method": "trajectories", "shots": 10**6}
    assert_interrupted_within(lambda: circuit.expectations(["Z0", "Z1"], np.ones((64, 1)), device="cpu", **noisy))


def test_ctrl_c_ends_sampling(device):
    register = wq.Register(24, device=device)
    for qubit in range(24):
        register.h(qubit)
    assert_interrupted_within(lambda: register.sample(10**14))
    assert_close(register.probabilities(0), [0.5, 0.5])


@pytest.mark.parametrize("letters", ["IZ", "IXYZ"])
def test_ctrl_c_ends_a_long_expectation(letters):
    register, observable = wq.Register(22, device="cpu").x(0), random_sum(letters, 22, 30_000)
    circuit = wq.Circuit(22)
    t = circuit.parameter("t")
    for qubit in range(22):
        circuit.rx(t, qubit)
    assert_interrupted_within(lambda: register.expectation(observable))
    assert_interrupted_within(lambda: circuit.gradient(observable, [1], device="cpu"))
    assert_close(register.expectation("Z0"), -1)


def test_a_sum_that_is_cut_into_several_kernels_is_right():
    observable, num_qubits = random_sum("IZ", 20, 600), 20
    angles = np.linspace(0.1, 0.5, num_qubits)
    circuit = wq.Circuit(num_qubits)
    for qubit, angle in enumerate(circuit.parameter_array("w", num_qubits)):
        circuit.ry(angle, qubit)
    supports = np.array([[f"Z{k}" in label.split() for k in range(num_qubits)] for label, _ in observable])
    terms = np.where(supports, np.cos(angles), 1).prod(axis=1) * [weight for _, weight in observable]
    assert_close(circuit.expectation(observable, angles, device="cpu"), terms.sum(), 1e-9)
    assert_close(circuit.gradient(observable, angles, device="cpu"), -np.tan(angles) * (terms @ supports), 1e-9)


@pytest.mark.parametrize("hamiltonian", ["X0 Y7 Z9 + Z0 X2 + Y9 Y2", "X0 + Z0", "XXXXXXXXXX + YYYYYYYYYX"])
def test_an_interrupted_change_is_not_mistaken_for_a_state(device, hamiltonian):
    register = wq.Register(10, device=device)
    assert_interrupted_within(lambda: register.evolve(hamiltonian, 1, steps=2 * 10**9))
    for call in (register.numpy, lambda: register.x(0)):
        with pytest.raises(wq.Error, match="interrupted"):
            call()
    assert register.reset(index=5).measure() == 5


def interrupts_at(step, call, target):
    """Raises KeyboardInterrupt before one bytecode of the call. Returns False if the call has too few."""
    steps = itertools.count()

    def trace(frame, event, _):
        frame.f_trace_opcodes = True
        if event == "opcode" and "warpquest" in frame.f_globals["__name__"] and next(steps) == step:
            raise KeyboardInterrupt
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        call(target)
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(earlier)
    return False


GATE_CALLS = [
    lambda target: target.rx(1, 1),
    lambda target: target.qft(),
    lambda target: target.pauli_rotation(1, "X0 Y1"),
    lambda target: target.unitary(random_unitary(1), 1),
]
REGISTER_CALLS = [
    lambda register: register.set_state(random_state(2)),
    lambda register: register.set_state(wq.Register(2).x(1)),
    lambda register: register.reset(index=2),
    lambda register: register.apply(wq.Circuit(2).h(0)),
    lambda register: register.probabilities(),
]


@pytest.mark.parametrize(
    ("kind", "call"),
    [*itertools.product([wq.Register], GATE_CALLS + REGISTER_CALLS), *itertools.product([wq.Circuit], GATE_CALLS)],
)
def test_ctrl_c_at_any_bytecode_leaves_the_old_state_or_the_new(kind, call):
    read = wq.Register.numpy if kind is wq.Register else wq.Circuit.statevector
    old, new = kind(2).x(0), kind(2).x(0)
    call(new)
    allowed = read(old), read(new)
    for step in itertools.count():
        target = kind(2).x(0)
        was_interrupted = interrupts_at(step, call, target)
        assert any(np.allclose(read(target), state) for state in allowed), step
        assert np.allclose(read(target.copy()), read(target)), step
        if not was_interrupted and step > 0:
            break
