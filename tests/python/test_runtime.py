import json
import multiprocessing
import os
import signal
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
import warpquest as wq
from oracle import assert_close, run_python


def layers(num_qubits, count):
    """No test waits for the longest of these, which would take hours."""
    return wq.Circuit.from_qasm(
        f"input float t; qubit[{num_qubits}] q; for int k in [1:{count}] {{"
        f"ry(t) q; for int j in [1:{num_qubits - 1}] cx q[j - 1], q[j]; }}"
    )


@contextmanager
def ctrl_c_soon():
    """The signal comes from a Python thread, which can only run if the call releases the GIL."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            yield
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, earlier)


@pytest.mark.parametrize(
    "call",
    [
        lambda circuit: circuit.run([1], device="cpu"),
        lambda circuit: circuit.expectation("Z0", [1], device="cpu"),
        lambda circuit: circuit.gradient("Z0", [1], device="cpu"),
    ],
)
def test_ctrl_c_ends_a_long_call(call):
    circuit = layers(22, 500)
    with ctrl_c_soon():
        call(circuit)
    assert wq.Circuit(1).x(0).run(shots=1).counts == {"1": 1}


def test_ctrl_c_ends_many_small_shots():
    circuit, noise = layers(8, 20), wq.NoiseModel().depolarize(0.1)
    with ctrl_c_soon():
        circuit.run([1], noise=noise, method="trajectories", shots=10**9)


def test_an_interrupted_change_is_not_mistaken_for_a_state(device):
    register = wq.Register(10, device=device)
    with wq.settings.override(queue_bytes="64K"), ctrl_c_soon():
        register.evolve({"X0 Y7 Z9": 1, "Z0 X2": 1, "Y9 Y2": 1}, 1, steps=10**9)
    with pytest.raises(wq.Error, match="interrupted"):
        register.numpy()
    assert register.reset(index=5).measure() == 5


def test_threads_use_separate_registers_and_share_a_circuit(device):
    circuit = layers(10, 3)

    def work(angle):
        register = wq.Register(10, device=device).rx(angle, 3).apply(circuit, [angle])
        return register.expectation("Z9"), circuit.expectation_and_gradient("Z9", [angle], device=device)[1][0]

    angles = np.linspace(0, 1, 24)
    with ThreadPoolExecutor(4) as pool:
        assert_close(list(pool.map(work, angles)), list(map(work, angles)))


def final_probability(angle):
    return layers(16, 1).simulate([angle], device="cpu").probabilities(15)[1]


def test_a_forked_worker_does_not_wait_for_lost_threads():
    with wq.settings.override(default_num_cpu_threads=2), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        expected = final_probability(0.2)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert_close(pool.apply_async(final_probability, [0.2]).get(timeout=60), expected)


def test_settings():
    name = "QUEST_MIN_QUBITS_FOR_THREADS"
    before = wq.settings[name], wq.settings.source(name)
    with wq.settings.override(min_qubits_for_threads=3):
        assert (dict(wq.settings)[name], wq.settings.source(name)) == ("3", "call")
        with pytest.raises(wq.Error, match="many"), wq.settings.override(queue_bytes="1K", **{name: "many"}):
            pass
        assert (wq.settings[name], wq.settings.source("queue_bytes")) == ("3", "compiled")
    assert (wq.settings[name], wq.settings.source(name)) == before
    assert "threads" not in wq.settings
    assert "multithreaded" in wq.settings.help(name)


def test_the_profile_counts_fused_gates_where_they_were_called(device, tmp_path):
    register = wq.Register(8, device=device).randomize().x(0)
    with wq.profile() as profile:
        with wq.region("<layer>"):
            for qubit in range(8):
                register.h(qubit)
        register.t(0)
    (region,) = (entry for entry in profile.entries if entry.kind == "region")
    assert (region.name, region.num_gates, profile.total.num_gates) == ("<layer>", 8, 9)
    assert any(entry.num_gates > entry.num_calls for entry in profile.entries if entry.kind == "kernel")
    assert "<layer>" in repr(profile)
    assert "&lt;layer&gt;" in profile._repr_html_()
    profile.save(tmp_path / "profile.json")
    assert "<layer>" in json.dumps(json.loads((tmp_path / "profile.json").read_text()))


def test_a_failed_start_is_an_exception_and_can_be_retried(tmp_path):
    script = """if True:
        import os, warpquest as wq
        try:
            wq.Register(1)
        except wq.Error as error:
            print("QUEST_QUEUE_BYTES" in str(error))
        del os.environ["QUEST_QUEUE_BYTES"]
        wq.init(device="cpu")
        left_alive = wq.Register(3).x(1)
        print(left_alive.measure(), wq.environment().has_gpu)
    """
    output = run_python("-c", script, QUEST_QUEUE_BYTES="lots", CUDA_VISIBLE_DEVICES="")
    assert output.split() == ["True", "2", "False"]


@pytest.mark.skipif("MPIEXEC" not in os.environ, reason="there is no MPI")
def test_ranks_share_a_register():
    script = """if True:
        import numpy as np, warpquest as wq
        wq.init(device="cpu")
        register = wq.Register(6, distributed=True).h(5).cx(5, 0)
        assert register.is_distributed and np.from_dlpack(register).shape == (32,)
        assert np.flatnonzero(register.numpy()).tolist() == [0, 33]
        print(wq.environment().rank, flush=True)
    """
    lenient = ["OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "OMPI_MCA_rmaps_base_oversubscribe"]
    output = run_python("-c", script, launcher=[os.environ["MPIEXEC"], "-n", "2"], **dict.fromkeys(lenient, "1"))
    assert sorted("".join(output.split())) == ["0", "1"]
