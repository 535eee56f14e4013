"""The built-in profile."""

from __future__ import annotations

import html
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from . import _core
from ._arguments import PathLike, c_path
from ._runtime import require_started


@dataclass(frozen=True)
class ProfileEntry:
    """The totals of one kernel, copy, wait, message or region."""

    name: str
    kind: str
    device: str
    bound: str
    """"memory" or "arithmetic", whichever needs longer at its peak rate."""
    num_calls: float
    num_kernels: float
    num_gates: float
    seconds: float
    bytes_moved: float
    flops: float
    roofline_share: float
    """The time that the kernels need at the measured peak rates, over `seconds`."""


class Profile:
    """Where the time went. `warpquest.profile()` makes one, and fills it in at the end of its block."""

    entries: tuple[ProfileEntry, ...] = ()
    """The longest first."""
    total: ProfileEntry

    def save(self, path: PathLike) -> None:
        """Writes a file ending in .txt, .json, .csv, .html or .trace."""
        if self not in _saveable:
            raise _core.Error("Only the last profile can be saved. Save it after its block, and before the next.")
        _core.save_profile(c_path(path))

    def __repr__(self) -> str:
        width = max(len(row[0]) for row in self._rows())
        return "\n".join(name.ljust(width) + "".join(f"{cell:>12}" for cell in rest) for name, *rest in self._rows())

    def _repr_html_(self) -> str:
        rows = ("".join(f"<td>{html.escape(cell)}</td>" for cell in row) for row in self._rows())
        return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"

    def _rows(self) -> list[tuple[str, str, str, str, str]]:
        return [("name", "kind", "calls", "gates", "seconds")] + [
            (entry.name, entry.kind, f"{entry.num_calls:.0f}", f"{entry.num_gates:.0f}", f"{entry.seconds:.6f}")
            for entry in self.entries
        ]


_saveable: weakref.WeakSet[Profile] = weakref.WeakSet()
_recording: list[Profile] = []


@contextmanager
def profile() -> Iterator[Profile]:
    """Records every thread's kernels, copies and waits during a `with` block."""
    if _recording:
        raise _core.Error("A profile is already recording. Mark its parts with warpquest.region.")
    result = Profile()
    require_started()
    _core.start_profile()
    _recording.append(result)
    try:
        yield result
    finally:
        _recording.clear()
        _saveable.clear()
        _core.stop_profile()
        result.entries = tuple(ProfileEntry(*_core.profile_entry(k)) for k in range(_core.num_profile_entries()))
        result.total = ProfileEntry(*_core.profile_total())
        _saveable.add(result)


@contextmanager
def region(name: str) -> Iterator[None]:
    """Names a `with` block for the profile, for Nsight and for Kokkos tools. Regions nest."""
    require_started()
    _core.push_region(name)
    try:
        yield
    finally:
        _core.pop_region()
