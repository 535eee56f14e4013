"""WarpQuEST for PyTorch: a circuit's expectations as a module that can be differentiated."""

from __future__ import annotations

from ._extras import require

require("torch", "PyTorch")

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import torch

from . import _core
from ._batches import BatchOptions
from ._circuit import Circuit
from ._differentiable import Differentiable, Model
from ._paulis import PauliSumLike

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Expectations"]


def _exported(tensor: torch.Tensor) -> Any:
    tensor = tensor.detach().to(torch.float64)
    return tensor.contiguous() if tensor.is_cuda and tensor.numel() else tensor.numpy(force=True)


def _imported(array: Any, like: torch.Tensor) -> torch.Tensor:
    tensor = torch.from_numpy(array) if isinstance(array, np.ndarray) else torch.from_dlpack(array)
    return tensor.to(like.device, like.dtype)


def _with_sets_first(size: int, axes: tuple[int | None, ...], *tensors: torch.Tensor) -> list[torch.Tensor]:
    """Makes the axis over which `torch.vmap` maps one more axis of sets."""
    pairs = zip(tensors, axes[1:], strict=True)
    return [tensor.expand(size, *tensor.shape) if axis is None else tensor.movedim(axis, 0) for tensor, axis in pairs]


class _Gradient(torch.autograd.Function):
    @staticmethod
    def forward(function: Differentiable, values: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        return _imported(function.backward(_exported(values), _exported(weights)), values)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.function = inputs[0]

    @staticmethod
    def backward(ctx: Any, *_: torch.Tensor) -> NoReturn:
        raise NotImplementedError(ctx.function.refusal)

    @staticmethod
    def vmap(info: Any, axes: Any, function: Differentiable, *tensors: torch.Tensor) -> tuple[torch.Tensor, int]:
        return _Gradient.apply(function, *_with_sets_first(info.batch_size, axes, *tensors)), 0


class _Expectation(torch.autograd.Function):
    @staticmethod
    def forward(function: Differentiable, values: torch.Tensor) -> torch.Tensor:
        return _imported(function.forward(_exported(values)), values)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.function = inputs[0]
        ctx.save_for_backward(inputs[1])

    @staticmethod
    def backward(ctx: Any, weights: torch.Tensor) -> tuple[None, torch.Tensor]:
        return None, _Gradient.apply(ctx.function, *ctx.saved_tensors, weights)

    @staticmethod
    def vmap(info: Any, axes: Any, function: Differentiable, values: torch.Tensor) -> tuple[torch.Tensor, int]:
        return _Expectation.apply(function, *_with_sets_first(info.batch_size, axes, values)), 0


def apply(function: Differentiable, values: torch.Tensor) -> torch.Tensor:
    return _Expectation.apply(function, values)


def _real(role: str, given: Any, device: torch.device | None = None) -> torch.Tensor:
    tensor = given if isinstance(given, torch.Tensor) else torch.as_tensor(given, device=device)
    if tensor.is_complex():
        raise TypeError(f"The {role} are complex. Make them real.")
    return tensor if tensor.is_floating_point() else tensor.to(torch.get_default_dtype())


class Expectations(torch.nn.Module):
    """A circuit's expectations as a function of its parameters, for a batch of any shape.

    The gradient takes the time of a few evaluations, however many parameters and observables there are. Tensors on
    the GPU stay there. The results have the values' type and device.
    """

    def __init__(
        self,
        circuit: Circuit,
        observables: Iterable[PauliSumLike],
        weights: Mapping[str, Any] | None = None,
        **options: Unpack[BatchOptions],
    ) -> None:
        """The circuit's parameters that are named in `weights` become the module's, and start from those values.

        The `options` are those of `Circuit.run_batch`.
        """
        super().__init__()
        self._model = Model(circuit, observables, options)
        self.weights = torch.nn.ParameterDict()
        for name, given in (weights or {}).items():
            start = _real("weights", given).detach().clone()
            if self._model.shapes.get(name) != tuple(start.shape):
                raise _core.Error(
                    f"The weight {name!r} has the shape {tuple(start.shape)}, but the circuit's parameters and their "
                    f"shapes are {self._model.shapes}."
                )
            self.weights[name] = torch.nn.Parameter(start)

    def forward(self, values: torch.Tensor | Mapping[str, Any] | None = None) -> torch.Tensor:
        """Each observable's expectation, along the last axis.

        `values` has the elements of the other parameters along its last axis, in order of declaration. Or it is a dict
        by name, whose tensors may have further axes in front, which broadcast together.
        """
        model = self._model
        if values is None or isinstance(values, Mapping):
            tensors = [each for each in (*(values or {}).values(), *self.weights.values()) if torch.is_tensor(each)]
            device = tensors[0].device if tensors else None
            named = {str(name): _real("values", each, device) for name, each in (values or {}).items()}
            if shared := named.keys() & set(self.weights):
                raise _core.Error(f"{min(shared)!r} is one of the module's weights, so it takes no value.")
        elif self.weights:
            named = model.split(_real("values", values), [name for name in model.shapes if name not in self.weights])
        else:
            model.check_width(array := _real("values", values), model.shapes)
            return apply(model.function(), array)
        return apply(model.function(), model.joined(named | dict(self.weights), torch))

    def extra_repr(self) -> str:
        return f"parameters={self._model.shapes}"
