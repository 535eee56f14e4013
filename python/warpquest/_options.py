"""The options of a run."""

from __future__ import annotations

from typing import Any, get_args

from . import _core
from ._arguments import Method, integer
from ._noise import NoiseLike, set_noise
from ._paulis import PauliSumLike, sparse_sum
from ._runtime import require_started
from ._stabilizer import is_stabilizer

# The options that are whole numbers, as a TypeError names them.
_ROLES = {"shots": "number of shots", "seed": "seed", "threads": "number of threads"}


def make_options(
    *, observable: PauliSumLike | None = None, noise: NoiseLike | None = None, **named: Any
) -> _core.Options:
    """The `named` options go to the library as text, and it checks them. A seed of None is left to the library."""
    require_started()
    options = _core.Options()
    method = named.get("method", "auto")
    if str(method).lower() not in get_args(Method):
        raise _core.Error(f"method takes {'|'.join(get_args(Method))}, but was given '{method}'.")
    if is_stabilizer(method):
        del named["method"]
    for name, value in named.items():
        if name != "seed" or value is not None:
            options.set(name, str(integer(_ROLES[name], value) if name in _ROLES else value))
    if noise is not None:
        set_noise(options, noise)
    if observable is not None:
        options.set_observable(sparse_sum(observable))
    return options
