"""The array libraries that differentiate a QNode. Each gets the simulator as one of its own operations."""

from __future__ import annotations

import functools
import itertools
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import autograd
import numpy as np
from autograd.numpy.numpy_boxes import ArrayBox
from pennylane.math import Interface

from .._differentiable import Differentiable
from ._operations import Block, Translation, numbers_of


def is_traced(data: Any) -> bool:
    """Whether a library is differentiating or compiling this parameter, so that it is not a plain number."""
    if isinstance(data, (float, complex, np.ndarray)):
        return False
    if isinstance(data, ArrayBox):
        return True
    jax, torch = sys.modules.get("jax"), sys.modules.get("torch")
    if torch is not None and isinstance(data, torch.Tensor):
        return bool(data.requires_grad and torch.is_grad_enabled())
    return jax is not None and isinstance(data, jax.core.Tracer)


class Library(NamedTuple):
    tensor_types: Any
    stack: Callable[[Sequence[Any]], Any]
    concatenate: Callable[[Sequence[Any], int], Any]
    aligned: Callable[[Sequence[Any]], list[Any]]
    """Makes real arrays of any library this one's, of one type and on one device."""
    apply: Callable[[Differentiable, Any], Any]
    unstack: Callable[[Any], Sequence[Any]]
    """Along the last axis."""


def _columns(array: Any) -> list[Any]:
    return [array[..., k][()] if isinstance(array, np.ndarray) else array[..., k] for k in range(array.shape[-1])]


NUMPY = Library((), np.array, np.concatenate, list, lambda function, values: function.forward(values), _columns)


@functools.cache
def _autograd() -> Library:
    @autograd.extend.primitive
    def forward(function: Differentiable, values: Any) -> Any:
        return function.forward(values)

    def backward(function: Differentiable, values: Any, weights: Any) -> Any:
        if is_traced(values) or is_traced(weights):
            raise NotImplementedError(function.refusal)
        return function.backward(values, weights)

    autograd.extend.defvjp(forward, None, lambda _, function, values: functools.partial(backward, function, values))
    return Library(ArrayBox, autograd.numpy.array, autograd.numpy.concatenate, list, forward, _columns)


@functools.cache
def _torch() -> Library:
    import torch

    from ..torch import apply

    def aligned(arrays: Sequence[Any]) -> list[Any]:
        device = next((array.device for array in arrays if torch.is_tensor(array) and not array.is_cpu), None)
        return [torch.as_tensor(array, dtype=torch.float64, device=device) for array in arrays]

    return Library(torch.Tensor, torch.stack, torch.cat, aligned, apply, lambda array: array.unbind(-1))


@functools.cache
def _jax() -> Library:
    import jax
    import jax.numpy as jnp

    from ..jax import apply

    def aligned(arrays: Sequence[Any]) -> list[Any]:
        return [jnp.asarray(array, float) for array in arrays]

    return Library(jax.Array, jnp.stack, jnp.concatenate, aligned, apply, _columns)


LIBRARIES = {Interface.AUTOGRAD: _autograd, Interface.TORCH: _torch, Interface.JAX: _jax, Interface.JAX_JIT: _jax}


def _stacked(blocks: list[Block], library: Library) -> Any:
    """A row for each member of the batch, or one for all, with the elements of blocks that are alike."""
    arrays = [block.data for block in blocks]
    if not isinstance(arrays[0], library.tensor_types):
        stack = np.array(arrays if isinstance(arrays[0], (float, np.ndarray)) else list(map(numbers_of, arrays)))
        if np.iscomplexobj(stack) and stack.imag.any():
            raise ValueError("An angle is complex. Make it real.")
        stack = stack.real.astype(float, copy=False)
    elif "complex" in str(getattr(arrays[0], "dtype", "")):
        raise ValueError("An angle is complex. Make it real.")
    else:
        stack = library.stack(arrays)
    if blocks[0].is_batched:
        return stack.swapaxes(0, 1).reshape(stack.shape[1], len(blocks) * blocks[0].size)
    return stack.reshape(1, -1)


def values_of(translation: Translation, library: Library) -> Any:
    """A row of values for each set. It takes few of the library's operations, since each is slow to differentiate."""
    groups: dict[Any, list[Block]] = {}
    for block in translation.blocks:
        data = block.data
        kind = type(data), block.is_batched, *(getattr(data, name, None) for name in ("shape", "dtype"))
        groups.setdefault((*kind, getattr(data, "is_cpu", True)), []).append(block)
    zeros, *parts = library.aligned(
        [np.zeros((translation.num_sets, 1)), *(_stacked(group, library) for group in groups.values())]
    )
    if not parts:
        return zeros[:, :0]
    parts = [part if part.shape[0] == translation.num_sets else part + zeros for part in parts]
    values = parts[0] if len(parts) == 1 else library.concatenate(parts, 1)
    blocks = [block for group in groups.values() for block in group]
    if all(first.first < second.first for first, second in itertools.pairwise(blocks)):
        return values
    return values[:, np.argsort([k for block in blocks for k in range(block.first, block.first + block.size)])]
