"""The library's environment, which starts when it is first needed and ends with the interpreter."""

from __future__ import annotations

import atexit
import itertools
import os
import sys
import threading
import weakref
from dataclasses import dataclass

from . import _core
from ._arguments import GPU_FLAGS, Device, choice, whole

_starting = threading.RLock()
_is_forked = False
_serials = itertools.count()
# In order of creation, so that all ranks visit them alike.
_registers: weakref.WeakValueDictionary[int, _core.Register] = weakref.WeakValueDictionary()


@dataclass(frozen=True)
class Environment:
    """What registers may use."""

    has_gpu: bool
    has_threads: bool
    rank: int
    num_ranks: int


def init(*, device: Device = "auto", independent: bool = False) -> None:
    """Starts the simulator now. Without this call, it starts when it is first needed.

    With "cpu" the GPU's driver is never started, and with "gpu" a missing GPU is an error. An independent process is
    on its own even under a launcher, and never starts MPI.
    """
    flag = choice("device", device, GPU_FLAGS)
    with _starting:
        if not _core.is_started():
            _start(flag, independent)
        elif flag >= 0 and flag != _core.environment()[0]:
            raise _core.Error(f"The simulator has already started {'without' if flag else 'with'} a GPU.")
        elif independent and _core.environment()[3] > 1:
            raise _core.Error("The simulator has already joined a job. Call init(independent=True) before using it.")


def require_started() -> None:
    if not _core.is_started():
        init()


def _start(gpu: int, independent: bool) -> None:
    is_rank = not independent and not _is_worker() and _core.is_under_launcher()
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi is None or not mpi.Is_initialized():
        _core.start(int(is_rank), False, gpu, -1)
        return
    if is_rank and not mpi.Is_finalized():
        try:
            _core.start(1, True, gpu, -1)
            return
        except _core.Error:
            # With no launcher, mpi4py's MPI may have set a launcher's variables, and need not be the library's MPI.
            if mpi.COMM_WORLD.Get_size() > 1:
                raise
    _core.start(0, True, gpu, -1)


def _is_worker() -> bool:
    """A rank's child inherits the launcher's variables, but is not a rank."""
    multiprocessing = sys.modules.get("multiprocessing")
    return _is_forked or (multiprocessing is not None and multiprocessing.parent_process() is not None)


def _after_fork() -> None:
    global _starting, _is_forked
    # Another thread may have held the lock, and only this thread lives on.
    _starting = threading.RLock()
    _is_forked = True
    for serial, register in list(_registers.items()):
        if any(register.describe()[2:]):
            # The GPU and MPI stay with the parent, so `synchronize` must pass over the registers that need them.
            del _registers[serial]
    _core.forget_other_threads()


_core.set_main_thread(threading.main_thread().ident or 0)
os.register_at_fork(after_in_child=_after_fork)
# Exit handlers run in reverse order, so those that a program registers after its imports can still use the library.
atexit.register(_core.stop)


def environment() -> Environment:
    """Describes the hardware in use. Under an MPI launcher, it also gives this process's rank."""
    require_started()
    return Environment(*_core.environment())


def seed(value: int | None = None) -> None:
    """Seeds measurements, samples, random states, and runs that have no seed of their own. None takes fresh entropy."""
    require_started()
    if value is None:
        _core.seed_from_entropy()
    else:
        _core.seed(divmod(whole("seed", value, 0, _core.MAX_SEED), 2**32))


def random_state() -> str:
    """The state of the generator that `seed` seeds, as one line of text. Save it with a register to resume exactly."""
    require_started()
    return _core.random_state()


def set_random_state(state: str) -> None:
    """Puts the generator in a state from `random_state`."""
    if not isinstance(state, str):
        raise TypeError(f"state must be the text from random_state(), but is of type {type(state).__name__}.")
    require_started()
    _core.set_random_state(state)


def synchronize() -> None:
    """Returns once every register's gates have been applied. Call it before reading a clock."""
    for register in _live_registers():
        register.synchronize()


def track(register: _core.Register) -> None:
    _registers[next(_serials)] = register


def _live_registers() -> list[_core.Register]:
    require_started()
    # Unlike iteration, `valuerefs` is safe while other threads create registers.
    return [register for reference in _registers.valuerefs() if (register := reference()) is not None]
