"""Adjoint derivatives by a tape's trainable parameters, for programs that ask the device for them directly."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from pennylane.exceptions import DeviceError
from pennylane.measurements import ExpectationMP

from .._paulis import sparse_sum
from ._exact import settings_for
from ._libraries import NUMPY, values_of
from ._observables import has_reading, reading_of
from ._operations import Block, numbers_of, translated
from ._scheduler import Scheduler


def _one_or_tuple(items: Sequence[Any]) -> Any:
    return items[0] if len(items) == 1 else tuple(items)


class DifferentiatedTape:
    """Requests a tape's Jacobian, or with cotangents their product with it. The results come once all tapes have."""

    def __init__(self, tape: Any, scheduler: Scheduler, hardware: dict[str, Any], cotangents: Any = None) -> None:
        if tape.shots:
            raise DeviceError("Finite shots are not supported with adjoint differentiation on warpquest.qubit.")
        self._translation = translation = translated(tape)
        if translation.projections:
            raise DeviceError("Postselection is not supported with adjoint differentiation on warpquest.qubit.")
        for mp in tape.measurements:
            if not (isinstance(mp, ExpectationMP) and has_reading(mp)):
                raise DeviceError(f"Measurement {mp} is not supported with the adjoint derivatives of a tape.")
        blocks = {block.position: block for block in translation.blocks}
        if others := [position for position in tape.trainable_params if position not in blocks]:
            raise DeviceError(
                f"Parameter {others[0]}, of {tape.par_info[others[0]]['op'].name}, is not an angle, so adjoint "
                "differentiation is not supported for it. Take it out of the tape's trainable_params."
            )
        self._trainable = [blocks[position] for position in tape.trainable_params]

        sums = [reading_of(mp, tuple(translation.wires)).sums[0] for mp in tape.measurements]
        name, width = "jacobians" if cotangents is None else "gradients", translation.outline.num_variables
        rows = values_of(translation, NUMPY)
        if cotangents is not None:
            # The weights travel with the values, so that tapes of one shape still form one batch.
            listed = [cotangents] if len(sums) == 1 else cotangents
            weights = [np.broadcast_to(np.ravel(numbers_of(each).real), len(rows)) for each in listed]
            rows = np.column_stack([rows, *weights])

        def compute(outline: Any, joined: Any, states: Any) -> Any:
            request = {"observables": list(map(sparse_sum, sums)), "initial_states": states}
            request["weights"] = None if cotangents is None else joined[:, width:]
            return outline.run(joined[:, :width], [name], settings_for(outline, hardware), **request)[name]

        self._entries = scheduler.request(
            translation, translation.outline, rows, NUMPY, [name, *map(id, sums)], compute
        )

    def jacobian(self) -> Any:
        """For each measurement and parameter. With broadcasting, a member's derivative is by its own parameter."""
        by_measurement = np.moveaxis(self._entries(), 1, 0)
        return _one_or_tuple([_one_or_tuple([self._part(rows, b) for b in self._trainable]) for rows in by_measurement])

    def vjp(self) -> tuple[Any, ...]:
        """For each parameter, in its shape."""
        is_batched = self._translation.batch_size is not None
        parts = [(self._part(self._entries(), block), block) for block in self._trainable]
        return tuple(part.sum(axis=0) if is_batched and not block.is_batched else part for part, block in parts)

    def jvp(self, tangents: Sequence[Any]) -> Any:
        directions = np.zeros((self._translation.num_sets, self._translation.outline.num_variables))
        for block, tangent in zip(self._trainable, tangents, strict=True):
            directions[:, block.first : block.first + block.size] = numbers_of(tangent).reshape(-1, block.size)
        products = np.einsum("smv,sv->ms", self._entries(), directions)
        return _one_or_tuple(
            [row if self._translation.batch_size is not None else np.array(row[0]) for row in products]
        )

    def _part(self, rows: Any, block: Block) -> Any:
        sets = () if self._translation.batch_size is None else (len(rows),)
        return rows[:, block.first : block.first + block.size].reshape(sets + np.shape(block.data)[block.is_batched :])
