"""The device."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pennylane as qp
from pennylane.devices import ExecutionConfig
from pennylane.devices.modifiers import simulator_tracking, single_tape_support
from pennylane.exceptions import DeviceError
from pennylane.tape import QuantumScript

from .. import _arguments, _core
from ._derivatives import DifferentiatedTape
from ._exact import ExactTape
from ._libraries import LIBRARIES, NUMPY
from ._operations import translated
from ._preprocessing import NAME, adjoint_obstacle, prepare, supports_adjoint
from ._sampling import SampledTape
from ._scheduler import Scheduler

_ADJOINT_NAMES = ("adjoint", "best", "device")
# PennyLane gives a device the library's own tensors only under this name. The gradients are still adjoint ones.
_ON_TENSORS = "backprop"


@contextmanager
def _running() -> Iterator[None]:
    try:
        with qp.QueuingManager.stop_recording():
            yield
    except _core.Error as error:
        raise DeviceError(f"{NAME}: {error}") from None


def _packed(results: Sequence[Any]) -> Any:
    return results[0] if len(results) == 1 else tuple(results)


@simulator_tracking
@single_tape_support
class Device(qp.devices.Device):
    """A simulator of state vectors, and of density matrices for tapes with channels.

    Broadcast parameters, and tapes that differ only in their angles, run as one batch. Gradients are by the adjoint
    method where that can serve, and otherwise by PennyLane's parameter-shift rule.
    """

    def __init__(
        self,
        wires: int | Iterable[Hashable] | None = None,
        shots: int | Sequence[int] | None = None,
        *,
        seed: int | np.random.Generator | str | None = "global",
        device: _arguments.Device = "auto",
        precision: _arguments.Precision = "double",
    ) -> None:
        """`wires` and `shots` are as for `default.qubit`. The `seed` "global" is drawn from NumPy's global generator.

        `device` is "auto", "cpu" or "gpu", and `precision` is "double" or "single".
        """
        super().__init__(wires=wires, shots=shots)
        with _running():
            _arguments.choice("device", device, _arguments.GPU_FLAGS)
            _arguments.choice("precision", precision, _arguments.PRECISION_BITS)
        self._hardware = {"device": device, "precision": precision}
        source: Any = np.random.randint(2**31) if isinstance(seed, str) and seed == "global" else seed
        self._rng = np.random.default_rng(source)

    @property
    def name(self) -> str:
        return NAME

    def supports_derivatives(
        self, execution_config: ExecutionConfig | None = None, circuit: QuantumScript | None = None
    ) -> bool:
        if execution_config is None:
            return True
        if execution_config.gradient_method not in _ADJOINT_NAMES or execution_config.derivative_order > 1:
            return False
        return circuit is None or supports_adjoint(circuit)

    supports_jvp = supports_vjp = supports_derivatives

    def setup_execution_config(
        self, config: ExecutionConfig | None = None, circuit: QuantumScript | None = None
    ) -> ExecutionConfig:
        config = config or ExecutionConfig()
        if config.device_options:
            raise DeviceError(f"The device option {min(config.device_options)!r} is not present on {NAME}.")
        if config.gradient_method not in _ADJOINT_NAMES:
            return config
        if config.interface in LIBRARIES:
            return replace(
                config, gradient_method=_ON_TENSORS, use_device_gradient=True, use_device_jacobian_product=False
            )
        return replace(config, gradient_method="adjoint", use_device_gradient=True)

    def preprocess_transforms(self, execution_config: ExecutionConfig | None = None) -> qp.CompilePipeline:
        method = None if execution_config is None else execution_config.gradient_method
        pipeline = qp.CompilePipeline()
        pipeline.add_transform(prepare, self.wires, method in (_ON_TENSORS, "adjoint"))
        return pipeline

    def execute(self, circuits: Sequence[QuantumScript], execution_config: ExecutionConfig | None = None) -> Any:
        scheduler = Scheduler()
        with _running():
            pending = [self._request(tape, scheduler, execution_config) for tape in circuits]
            return tuple(
                _packed(each.results() if isinstance(each, ExactTape) else list(map(_packed, each.results())))
                for each in pending
            )

    def compute_derivatives(
        self, circuits: Sequence[QuantumScript], execution_config: ExecutionConfig | None = None
    ) -> Any:
        with _running():
            return tuple(each.jacobian() for each in self._differentiated(circuits))

    def compute_jvp(
        self,
        circuits: Sequence[QuantumScript],
        tangents: Sequence[Any],
        execution_config: ExecutionConfig | None = None,
    ) -> Any:
        with _running():
            return tuple(each.jvp(own) for each, own in zip(self._differentiated(circuits), tangents, strict=True))

    def compute_vjp(
        self,
        circuits: Sequence[QuantumScript],
        cotangents: Sequence[Any],
        execution_config: ExecutionConfig | None = None,
    ) -> Any:
        with _running():
            return tuple(each.vjp() for each in self._differentiated(circuits, cotangents))

    def _differentiated(
        self, tapes: Sequence[QuantumScript], cotangents: Sequence[Any] | None = None
    ) -> list[DifferentiatedTape]:
        scheduler = Scheduler()
        pairs = zip(tapes, [None] * len(tapes) if cotangents is None else cotangents, strict=True)
        return [DifferentiatedTape(tape, scheduler, self._hardware, own) for tape, own in pairs]

    def _request(
        self, tape: QuantumScript, scheduler: Scheduler, config: ExecutionConfig | None
    ) -> ExactTape | SampledTape:
        translation = translated(tape)
        if tape.shots:
            mode = None if config is None else config.mcm_config.postselect_mode
            return SampledTape(tape, translation, scheduler, self._hardware, self._rng, mode)
        library = NUMPY
        if config is not None and config.gradient_method == _ON_TENSORS and not adjoint_obstacle(tape):
            library = LIBRARIES[config.interface]()
        return ExactTape(tape, translation, scheduler, self._hardware, library, self.tracker)
