"""A small model with known derivatives, for the tests of PyTorch and JAX."""

import warpquest as wq

OBSERVABLES = ["Z0", "Z1", "0.5 Z0 Z1"]


def circuit():
    made = wq.Circuit(2)
    x, w = made.parameter("x"), made.parameter_array("w", 2)
    return made.rx(x * w[0], 0).ry(w[1], 1).cx(0, 1)


def expected(library, x, w):
    """With either library's functions."""
    first, second = library.cos(x * w[..., 0]), library.cos(w[..., 1] + 0 * x)
    return library.stack([first, first * second, 0.5 * second], -1)
