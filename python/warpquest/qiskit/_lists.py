"""Runs the small circuits of a job together, so that the library can spread them over its threads."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

from .. import _core

# How many circuits are translated before they run. Their translations are all in memory at once.
_CIRCUITS_PER_LIST = 256


class Listable(ABC):
    """A translated circuit, which runs by itself unless a list has run it."""

    found_in_list: dict[str, Any] | None = None

    @abstractmethod
    def suits_list(self) -> bool:
        """Whether one run of a small circuit is all that it needs."""

    @abstractmethod
    def entry(self) -> tuple[_core.Circuit, _core.Options]:
        """That run."""


_T = TypeVar("_T")


def in_lists(items: Iterable[_T]) -> Iterator[_T]:
    """Yields the same items. If a list is refused, each circuit is left to run alone, and to get its own error."""
    remaining = iter(items)
    while stretch := list(itertools.islice(remaining, _CIRCUITS_PER_LIST)):
        listed = [item for item in stretch if isinstance(item, Listable) and item.suits_list()]
        if len(listed) > 1:
            with suppress(_core.Error):
                circuits, options = zip(*(item.entry() for item in listed), strict=True)
                for item, found in zip(listed, _core.run_list(circuits, options), strict=True):
                    item.found_in_list = found
        yield from stretch
