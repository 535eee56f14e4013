import models
import numpy as np
import pytest
import warpquest as wq
from oracle import assert_close

jax = pytest.importorskip("jax")
import jax.numpy as jnp  # noqa: E402
from warpquest.jax import expectations  # noqa: E402

VALUES = np.random.default_rng(0).random((4, 5, 3))


def exact(values):
    return models.expected(jnp, values[..., 0], values[..., 1:])


def loss_of(function):
    return lambda values: jnp.sin(function(values)).sum()


@pytest.mark.parametrize(
    "transform",
    [
        lambda f: f,
        lambda f: jax.jit(jax.vmap(f, 1)),
        lambda f: jax.grad(loss_of(f)),
        lambda f: jax.jit(jax.vmap(jax.vmap(jax.jacrev(f)))),
    ],
)
def test_transforms(device, transform):
    function = expectations(models.circuit(), models.OBSERVABLES, device=device)
    with jax.enable_x64():
        assert_close(transform(function)(VALUES), jax.jit(transform(exact))(VALUES))


def test_named_values_in_single_precision_are_one_batch(monkeypatch):
    sizes, run = [], wq.Circuit.run_batch
    monkeypatch.setattr(
        wq.Circuit, "run_batch", lambda self, rows, **k: sizes.append(rows.shape) or run(self, rows, **k)
    )
    function = expectations(models.circuit(), models.OBSERVABLES)

    def gradient(f):
        return jax.jit(jax.grad(lambda w: (jax.vmap(lambda x: f(x, w))(VALUES[0, :, 0]) ** 2).sum()))(VALUES[0, 0, 1:])

    found = gradient(lambda x, w: function({"x": x, "w": w}))
    assert found.dtype == jnp.float32
    assert_close(found, gradient(lambda x, w: models.expected(jnp, x, w)), 1e-5)
    assert sizes == [(5, 3), (5, 3)]


def test_refusals():
    function = expectations(models.circuit(), models.OBSERVABLES)
    with pytest.raises(wq.Error, match="last number must be 3"):
        jax.jit(function)(np.ones(2))
    with pytest.raises(TypeError, match="complex"):
        function(np.ones(3) * 1j)
    with pytest.raises(NotImplementedError, match="only first derivatives"):
        jax.jacrev(jax.grad(loss_of(function)))(np.ones(3))
    with pytest.raises(TypeError, match="must be a list"):
        expectations(models.circuit(), "Z0")
