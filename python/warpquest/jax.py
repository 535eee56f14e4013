"""WarpQuEST for JAX: a circuit's expectations as a function for `jax.jit`, `jax.grad` and `jax.vmap`."""

from __future__ import annotations

from ._extras import require

require("jax", "JAX")

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn

import jax
import jax.numpy as jnp
import numpy as np

from ._batches import BatchOptions
from ._circuit import Circuit
from ._differentiable import Differentiable, Model
from ._paulis import PauliSumLike

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["expectations"]


def _on_host(compute: Callable[..., Any], width: int, *arrays: jax.Array) -> jax.Array:
    """Calls the simulator. The result has the type and the sets of the first array, and `width` numbers for each."""
    result = jax.ShapeDtypeStruct((*arrays[0].shape[:-1], width), arrays[0].dtype)

    def callback(*given: Any) -> Any:
        return compute(*(np.asarray(array, np.float64) for array in given)).astype(result.dtype)

    # A callback would have to be compiled, which takes far longer than a small circuit does.
    if not any(isinstance(array, jax.core.Tracer) for array in arrays):
        return jnp.asarray(callback(*arrays))
    return jax.pure_callback(callback, result, *arrays, vmap_method="broadcast_all")


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _gradient(function: Differentiable, values: jax.Array, weights: jax.Array) -> jax.Array:
    return _on_host(function.backward, values.shape[-1], values, weights)


@_gradient.defjvp
def _refuse(function: Differentiable, *_: object) -> NoReturn:
    raise NotImplementedError(function.refusal)


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def apply(function: Differentiable, values: jax.Array) -> jax.Array:
    return _on_host(function.forward, function.num_observables, values)


apply.defvjp(
    lambda function, values: (apply(function, values), values),
    lambda function, values, weights: (_gradient(function, values, weights),),
)


def _real(given: Any) -> jax.Array:
    array = jnp.asarray(given)
    if jnp.iscomplexobj(array):
        raise TypeError("The values are complex. Make them real.")
    return array if jnp.issubdtype(array.dtype, jnp.floating) else array.astype(float)


def expectations(
    circuit: Circuit, observables: Iterable[PauliSumLike], **options: Unpack[BatchOptions]
) -> Callable[[Any], jax.Array]:
    """A function from the values of a circuit's parameters to each observable's expectation, along the last axis.

    The values are an array with the circuit's variables along its last axis, or a dict by name. Further axes in front
    broadcast together, and they and those of `jax.vmap` run as one batch. The `options` are those of
    `Circuit.run_batch`.
    """
    model = Model(circuit, observables, options)
    function = model.function()

    def evaluate(values: Any) -> jax.Array:
        if isinstance(values, Mapping):
            return apply(function, model.joined({str(name): _real(each) for name, each in values.items()}, jnp))
        model.check_width(array := _real(values), model.shapes)
        return apply(function, array)

    return evaluate
