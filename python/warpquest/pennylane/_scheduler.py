"""Collects what a batch of tapes needs, and runs the requests that differ only in their values as one batch."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from .._outline import Outline
from ._libraries import Library
from ._operations import Translation

Compute: TypeAlias = Callable[[Outline, Any, Any], Any]
"""From an outline, its values and its initial states or None, to something with an entry for each set."""


@dataclass
class _Batch:
    outline: Outline
    compute: Compute
    library: Library
    values: list[Any] = field(default_factory=list)
    initial_states: list[Any] = field(default_factory=list)
    num_sets: int = 0
    results: Any = None

    def entries(self, start: int, end: int) -> Any:
        if self.results is None:
            values = self.values[0] if len(self.values) == 1 else self.library.concatenate(self.values, 0)
            states = None if self.initial_states[0] is None else np.concatenate(self.initial_states)
            self.results = self.compute(self.outline, values, states)
        return self.results if end - start == self.num_sets else self.results[start:end]


class Scheduler:
    def __init__(self) -> None:
        self._batches: dict[Hashable, _Batch] = {}

    def request(
        self,
        translation: Translation,
        outline: Outline,
        values: Any,
        library: Library,
        purpose: Sequence[Hashable],
        compute: Compute,
    ) -> Callable[[], Any]:
        """Returns a function that gives the entries, once every request is in. Equal purposes must compute the same."""
        key = outline.key(), tuple(purpose), translation.initial_states is None, id(library)
        batch = self._batches.setdefault(key, _Batch(outline, compute, library))
        start = batch.num_sets
        batch.values.append(values)
        batch.initial_states.append(translation.initial_states)
        batch.num_sets += translation.num_sets
        return lambda: batch.entries(start, start + translation.num_sets)
