"""The interpreter's exit, forked workers and MPI ranks."""

import multiprocessing
import os
import subprocess
import sys
import warnings
from pathlib import Path

import pytest
import warpquest as wq
from oracle import assert_close, run_python
from workloads import layers

needs_mpi = pytest.mark.skipif("MPIEXEC" not in os.environ, reason="there is no MPI")


STARTED = "wq.init(device='cpu')\nrank = wq.environment().rank\n"


def run_script(script, num_ranks=None, start=STARTED):
    launcher = [] if num_ranks is None else [os.environ["MPIEXEC"], "-n", str(num_ranks)]
    lenient = ["OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "OMPI_MCA_rmaps_base_oversubscribe"]
    preamble = f"import numpy as np, pytest, warpquest as wq\n{start}"
    return subprocess.run(
        [*launcher, sys.executable, "-c", f"{preamble}if True:{script}"],
        capture_output=True,
        text=True,
        timeout=120,
        cwd=Path(__file__).parent,
        env=os.environ | dict.fromkeys(lenient, "1"),
    )


def assert_succeeds(script, num_ranks=None, start=STARTED):
    done = run_script(script, num_ranks, start)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("num_ranks", [None, pytest.param(2, marks=needs_mpi)])
def test_daemon_threads_in_calls_do_not_disturb_the_exit(num_ranks):
    script = """
        import threading, workloads
        def own(size):
            return wq.Register(size, distributed=False)
        calls = [
            lambda: wq.Circuit(3).qft().run(),
            lambda: np.from_dlpack(own(4).h(0)),
            lambda: own(19).h(0).sample(10**14),
            lambda: own(2).evolve("X0 + Z0 Z1", 1, steps=2 * 10**9),
            lambda: own(22).apply(workloads.layers(22, 500), [1]).total_probability(),
        ]
        ready = threading.Barrier(len(calls) + 1)
        def repeat(call):
            ready.wait()
            while True:
                call()
        for call in calls:
            threading.Thread(target=repeat, args=[call], daemon=True).start()
        ready.wait()
        for _ in range(20):
            own(10).qft().total_probability()
    """
    assert_succeeds(script, num_ranks)


def test_the_exit_does_not_apply_gates_that_nothing_will_read():
    script = """
        import workloads
        wq.settings["queue_bytes"] = "1G"
        left_alive = wq.Register(24).apply(workloads.layers(24, 5000), [1])
    """
    assert_succeeds(script)


def test_an_exit_handler_can_use_the_library():
    script = "import atexit, warpquest as wq; atexit.register(lambda: print(wq.Register(2).x(1).measure())); wq.init()"
    assert run_python("-c", script).split() == ["2"]


def in_forked_workers(function, count):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with multiprocessing.get_context("fork").Pool(count, maxtasksperchild=1) as pool:
            return pool.map_async(function, range(count), 1).get(timeout=60)


def final_probability(_):
    return layers(16, 1).simulate([0.2]).probabilities(15)[1]


def test_a_forked_worker_does_not_wait_for_lost_threads():
    with wq.settings.override(default_num_cpu_threads=2):
        assert_close(in_forked_workers(final_probability, 1), [final_probability(0)])


def hardware(_):
    return wq.environment().has_gpu, wq.Register(20).device, wq.Circuit(20).qft().run().device


def test_a_forked_worker_uses_the_cpu():
    assert in_forked_workers(hardware, 1) == [(False, "cpu", "cpu")]


def draws(_):
    register = wq.Register(8).randomize()
    return wq.Circuit(1).run().seed, register.amplitude(0), str(register.sample())


def seeded_draws(_):
    return str(wq.Circuit(8).qft().run(seed=3).counts), str(wq.Register(8).qft().sample(seed=3))


def test_forked_workers_draw_independently_unless_seeded():
    wq.seed(None)
    wq.Register(1).sample(seed=1)
    for kind in zip(*in_forked_workers(draws, 3), draws(0), strict=True):
        assert len(set(kind)) == 4
    assert in_forked_workers(seeded_draws, 2) == [seeded_draws(0)] * 2
    wq.seed(5)
    first = in_forked_workers(draws, 2)
    wq.seed(5)
    assert in_forked_workers(draws, 2) == first


@needs_mpi
def test_ranks_share_a_register():
    script = """
        register = wq.Register(6, distributed=True).h(5).cx(5, 0)
        view = np.from_dlpack(register)
        assert register.is_distributed and view.shape == (32,)
        register.x(5)
        assert np.flatnonzero(view).tolist() == [1 - rank]
        if rank == 0:
            del view
        assert np.flatnonzero(register.x(5).h(4).h(4).numpy().round(9)).tolist() == [0, 33]
    """
    assert_succeeds(script, 2)


@needs_mpi
def test_ranks_load_a_checkpoint_in_its_precision(tmp_path):
    script = f"""
        for precision in ("single", "double"):
            wq.Register(6, distributed=True, precision=precision).x(5).save({str(tmp_path / "state")!r})
            loaded = wq.Register.load({str(tmp_path / "state")!r}, distributed=True)
            assert (loaded.precision, loaded.is_distributed, loaded.measure()) == (precision, True, 32)
    """
    assert_succeeds(script, 2)


@needs_mpi
def test_work_that_is_not_distributed_is_each_ranks_own(tmp_path):
    script = f"""
        assert wq.Register(1, distributed=False).rx(rank * np.pi, 0).sample(10) == {{str(rank): 10}}
        assert wq.Circuit(2).x(rank).run(shots=1).counts == {{("01", "10")[rank]: 1}}
        if rank == 1:
            wq.seed(4)
            wq.synchronize()
            circuit = wq.Circuit(2)
            circuit.ry(circuit.parameter("t"), 0).gate("ecr", [0, 1]).gate("ecr", [0, 1])
            assert circuit.gradient("Z0", [1]) == pytest.approx([-np.sin(1)])
            assert circuit.run([0], noise=wq.NoiseModel().readout(1), shots=1).counts == {{"11": 1}}
            own = circuit.simulate([np.pi])
            own.save({str(tmp_path / "own")!r})
            assert wq.Register.load({str(tmp_path / "own")!r}).copy().sample(1, seed=1) == {{"01": 1}}
            assert own.measure() == 1 and own.randomize().total_probability() == pytest.approx(1)
        shared = wq.Register(10, distributed=True).qft()
        outcome = shared.measure()
        assert abs(shared.amplitude(outcome)) == pytest.approx(1)
    """
    assert_succeeds(script, 2)


@needs_mpi
@pytest.mark.parametrize(
    "call",
    [
        "register.x(rank)",
        "register.apply(wq.Circuit(6).rx(rank, 0))",
        "register.reset(index=rank)",
        "register.unitary(np.eye(32) * (-1) ** rank, range(5))",
        "register.set_state(np.eye(64)[63 * rank])",
        "register.expectation(f'Z{rank}')",
        "register.probabilities(rank)",
        "register.amplitude(rank)",
        "register.sample(qubits=rank)",
    ],
)
def test_ranks_that_bring_different_work_to_a_shared_register_are_refused(call):
    script = f"""
        register = wq.Register(6, distributed=True)
        with pytest.raises(wq.Error, match="(?i)rank"):
            {call}
            register.total_probability()
    """
    assert_succeeds(script, 2)


@needs_mpi
@pytest.mark.parametrize("leave", ["raise RuntimeError", "raise SystemExit"])
def test_a_rank_that_ends_early_ends_the_job(leave):
    script = f"""
        if rank == 1:
            {leave}
        wq.Register(10, distributed=True).h(9).total_probability()
    """
    done = run_script(script, 2)
    assert done.returncode != 0
    assert "rank 1" in (done.stdout + done.stderr).lower()


@needs_mpi
def test_a_ranks_worker_is_not_a_rank():
    script = """
        import multiprocessing
        shared = wq.Register(6, distributed=True).h(5)
        def work():
            assert wq.environment().num_ranks == 1 and wq.Register(2).x(rank).measure() == 1 + rank
            with pytest.raises(wq.Error, match="fork"):
                shared.total_probability()
        worker = multiprocessing.get_context("fork").Process(target=work)
        worker.start()
        worker.join()
        assert worker.exitcode == 0 and shared.total_probability() == pytest.approx(1)
    """
    assert_succeeds(script, 2)


@needs_mpi
def test_a_ranks_subprocess_is_not_a_rank_even_if_it_starts_first():
    script = """
        import os, subprocess, sys
        child = [sys.executable, "-c", "import warpquest as wq; assert wq.environment().num_ranks == 1"]
        subprocess.run(child, check=True, close_fds=False)
        assert wq.environment().num_ranks == 2
        subprocess.run(child, check=True, env=dict(os.environ))
        with pytest.raises(wq.Error, match="already joined"):
            wq.init(independent=True)
    """
    assert_succeeds(script, 2, start="")


@needs_mpi
def test_independent_tasks_are_on_their_own():
    script = """
        wq.init(device="cpu", independent=True)
        assert wq.environment().num_ranks == 1 and wq.Circuit(1).x(0).run(shots=3).counts == {"1": 3}
    """
    assert_succeeds(script, 2, start="")


@needs_mpi
def test_mpi4py_may_have_started_mpi_with_no_launcher():
    """The module is a stand-in. It starts the real MPI, and leaves no launcher's variables, as under MPICH."""
    script = """
        import ctypes, os, sys, types
        mpi = ctypes.CDLL(wq._core.__file__)
        mpi.MPI_Init(None, None)
        os.unsetenv("PMIX_RANK")
        sys.modules["mpi4py.MPI"] = types.SimpleNamespace(Is_initialized=lambda: True, Is_finalized=lambda: False)
        assert wq.Register(2, device="cpu").x(1).measure() == 2
        mpi.MPI_Finalize()
    """
    assert_succeeds(script, start="")


@needs_mpi
def test_ranks_divide_the_shots_on_request():
    script = """
        text = "OPENQASM 3; include 'stdgates.inc'; qubit[3] q; bit[3] c; h q; c = measure q; h q; c = measure q;"
        circuit = wq.Circuit.from_qasm(text)
        alone = circuit.run(seed=1)
        assert circuit.run(seed=1, collective=True).counts == alone.counts
        assert sum(circuit.run(shots=10 + rank).counts.values()) == 10 + rank
        with pytest.raises(wq.Error, match="different"):
            circuit.run(shots=10 + rank, collective=True)
    """
    assert_succeeds(script, 2)
