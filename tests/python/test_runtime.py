import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import warpquest as wq
from oracle import assert_close, run_python
from workloads import layers


def test_threads_use_separate_registers_and_share_a_circuit(device):
    circuit = layers(10, 3)

    def work(angle):
        register = wq.Register(10, device=device).rx(angle, 3).apply(circuit, [angle])
        return register.expectation("Z9"), circuit.expectation_and_gradient("Z9", [angle], device=device)[1][0]

    angles = np.linspace(0, 1, 24)
    with ThreadPoolExecutor(4) as pool:
        assert_close(list(pool.map(work, angles)), list(map(work, angles)))


def test_a_monitored_circuit_resumes_from_the_generators_state(tmp_path):
    def monitor(register):
        return [register.ry(1, k % 3).cx(k % 3, (k + 1) % 3).measure(k % 3) for k in range(40)]

    register = wq.Register(3).randomize()
    register.save(tmp_path / "state")
    generator = wq.random_state()
    unbroken = monitor(register)
    wq.seed(None)
    wq.set_random_state(generator)
    assert monitor(wq.Register.load(tmp_path / "state")) == unbroken
    with pytest.raises(wq.Error, match="damaged"):
        wq.set_random_state(generator[:-1])
    with pytest.raises(TypeError, match="text"):
        wq.set_random_state(None)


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
    register = wq.Register(16, device=device).randomize().x(0)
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
