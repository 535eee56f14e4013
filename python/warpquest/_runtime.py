"""The library's environment, which starts when it is first needed and ends with the interpreter."""

from __future__ import annotations

import atexit
import itertools
import os
import sys
import threading
import weakref
from dataclasses import dataclass
from typing import Protocol

from . import _core
from ._arguments import GPU_FLAGS, MAX_SEED, Device, choice, whole


class _Buffered(Protocol):
    def _submit(self) -> None: ...


_lock = threading.Lock()
_is_started = False
_serials = itertools.count()
# In order of creation, so that all ranks visit them alike.
_registers: weakref.WeakValueDictionary[int, _Buffered] = weakref.WeakValueDictionary()


@dataclass(frozen=True)
class Environment:
    """What registers may use."""

    has_gpu: bool
    has_threads: bool
    rank: int
    num_ranks: int


def init(*, device: Device = "auto") -> None:
    """Starts the simulator now. Without this call, it starts when it is first needed.

    With "cpu" the GPU's driver is never started, and with "gpu" a missing GPU is an error.
    """
    flag = choice("device", device, GPU_FLAGS)
    with _lock:
        if not _is_started:
            _start(flag)
        elif flag >= 0 and flag != _core.environment()[0]:
            raise _core.Error(f"The simulator has already started {'without' if flag else 'with'} a GPU.")


def require_started() -> None:
    if not _is_started:
        init()


def _start(gpu: int) -> None:
    global _is_started
    is_distributed = _core.is_under_launcher()
    mpi = sys.modules.get("mpi4py.MPI")
    _core.start(int(is_distributed), is_distributed and mpi is not None and mpi.Is_initialized(), gpu, -1)
    # Nothing here reads a register's memory unannounced, so a CPU's gates can be fused too.
    if _core.get_setting("execution") == "auto":
        _core.set_setting("execution", "deferred")
    atexit.register(_core.stop)
    _is_started = True


def _after_fork() -> None:
    _core.set_main_thread(threading.get_ident())
    if _is_started:
        atexit.unregister(_core.stop)
        # OpenMP's threads do not survive a fork, and a team that waited for them would hang.
        _core.set_setting("default_num_cpu_threads", "1")


_core.set_main_thread(threading.main_thread().ident or 0)
os.register_at_fork(after_in_child=_after_fork)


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
        _core.seed(divmod(whole("seed", value, 0, MAX_SEED), 2**32))


def synchronize() -> None:
    """Returns once every register's gates have been applied. Call it before reading a clock."""
    submit_all()
    _core.synchronize()


def track(register: _Buffered) -> None:
    with _lock:
        _registers[next(_serials)] = register


def submit_all() -> None:
    """Hands the library the gate calls that registers still hold."""
    require_started()
    with _lock:
        live = list(_registers.values())
    for register in live:
        register._submit()
