"""What a snapshot asks for, and the form in which a Result gives it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from . import _core
from ._paulis import PauliSum, sparse_sum

SnapshotKind: TypeAlias = Literal["statevector", "probabilities", "density_matrix", "expectation"]
SnapshotMode: TypeAlias = Literal["mean", "outcome", "shot"]

# The numbers of snapshots.h.
KINDS = {"statevector": 0, "probabilities": 1, "density_matrix": 2, "expectation": 3}
MODES = {"mean": 0, "outcome": 1, "shot": 2}


@dataclass(frozen=True)
class Request:
    label: str
    kind: int
    mode: int
    observable: PauliSum | None

    def add_to(self, builder: _core.Builder, qubits: Sequence[int]) -> None:
        observables = [] if self.observable is None else [sparse_sum(self.observable)]
        builder.snapshot(self.kind, self.mode, qubits, None, observables)

    def read(self, found: _core.Snapshot, num_shots: int) -> Any:
        entries: list[Any] = list(found.values)
        if self.kind == KINDS["expectation"]:
            entries = [entry.item() for entry in entries]
        elif self.kind == KINDS["density_matrix"]:
            entries = [entry.reshape(math.isqrt(entry.size), -1) for entry in entries]
        if self.mode == MODES["mean"]:
            return entries[0] if entries else None
        if self.mode == MODES["outcome"]:
            return {outcome.replace(" ", ""): entry for outcome, entry in zip(found.outcomes, entries, strict=True)}
        # A circuit that is built in Python has no loop, so a shot visits a snapshot at most once.
        by_shot = [None] * num_shots
        for shot, entry in zip(found.shots.tolist(), found.entries.tolist(), strict=True):
            by_shot[shot] = entries[entry]
        return by_shot
