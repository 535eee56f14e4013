"""Seeds for a job's experiments, and single shots from counts."""

from __future__ import annotations

import secrets
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from .._arguments import whole
from .._core import MAX_SEED

_STRIDE = 0x9E3779B9


def first_seed(seed: int | np.random.Generator | None) -> int:
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(2**32))
    return secrets.randbits(32) if seed is None else whole("seed", seed, 0, MAX_SEED // 2)


def spaced_seeds(first: int, count: int) -> range:
    """They are far apart, so that jobs with neighbouring seeds share none."""
    return range(first, first + count * _STRIDE, _STRIDE)


def shuffled_shots(counts: Mapping[str, int], seed: int) -> NDArray[np.intp]:
    """For each shot, the position of its outcome in `counts`."""
    return np.random.default_rng(seed).permutation(np.repeat(np.arange(len(counts)), list(counts.values())))
