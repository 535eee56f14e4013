"""Fits a one-qubit circuit to a curve, with a training step that JAX compiles."""

import jax
import jax.numpy as jnp
import warpquest as wq
from warpquest.jax import expectations

circuit = wq.Circuit(1)
x, weights = circuit.parameter("x"), circuit.parameter_array("weights", 4, 2)
for tilt, turn in weights:
    circuit.ry(tilt, 0).rz(x + turn, 0)
model = expectations(circuit, ["X0"])

points = jnp.linspace(-jnp.pi, jnp.pi, 200)
curve = 0.5 * jnp.sin(points) + 0.3 * jnp.cos(2 * points)


def loss(values: jax.Array) -> jax.Array:
    predictions = jax.vmap(lambda point: model({"x": point, "weights": values})[0])(points)
    return jnp.mean((predictions - curve) ** 2)


step = jax.jit(lambda values: values - 0.5 * jax.grad(loss)(values))
values = jax.random.normal(jax.random.key(1), weights.shape)
for _ in range(300):
    values = step(values)
print(f"Mean squared error: {loss(values):.5f}")
