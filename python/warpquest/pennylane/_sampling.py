"""The measurements of tapes with shots. Those that agree on each wire's basis share their samples."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pennylane as qp
from pennylane import measurements as mps
from pennylane.exceptions import DeviceError
from pennylane.transforms.dynamic_one_shot import fill_in_value

from .._outline import Outline
from ._exact import final_register
from ._libraries import NUMPY, values_of
from ._operations import Translation
from ._scheduler import Scheduler

# The types of the gates that turn each wire's basis into Z's.
_Bases: TypeAlias = dict[Hashable, tuple[type, ...]]
# From the bits of some shots, with a row for each, to a result.
_Process: TypeAlias = Callable[[Any], Any]

_BASES_OF_LETTERS: dict[str, tuple[type, ...]] = {"X": (qp.H,), "Y": (qp.Z, qp.S, qp.H), "Z": ()}
# Postselection with "fill-shots" gives up if it keeps too few of this many shots.
_MAX_SHOTS_TO_FILL = 2**24


@dataclass
class _Group:
    """Measurements that are taken from the same shots."""

    bases: _Bases | None
    """None if its gates are of another kind, so that it serves one measurement."""
    gates: list[Any] = field(default_factory=list)
    wires: dict[Hashable, int] = field(default_factory=dict)
    """The bit of each."""


def _terms_of(obs: Any) -> Iterator[tuple[float, Any]]:
    """An expectation is sampled term by term. Each is a Pauli word or another observable."""
    if obs.pauli_rep is not None:
        yield from ((complex(weight).real, word) for word, weight in obs.pauli_rep.items())
    elif isinstance(obs, qp.ops.Sum):
        for operand in obs:
            yield from _terms_of(operand)
    elif isinstance(obs, qp.ops.SProd):
        yield from ((weight * float(obs.scalar), term) for weight, term in _terms_of(obs.base))
    else:
        yield 1.0, obs


def _from_outcomes(mp: Any, bit_of: dict[Any, int]) -> _Process:
    """For a measurement of the outcomes of mid-circuit measurements."""
    values = mp.mv if isinstance(mp.mv, (list, tuple)) else [mp.mv]
    bits = [bit_of[measurement] for value in values for measurement in value.measurements]
    if values is mp.mv or isinstance(mp, mps.ProbabilityMP):
        wires = qp.wires.Wires(range(len(bits)))
        extra = {"all_outcomes": mp.all_outcomes} if isinstance(mp, mps.CountsMP) else {}
        return lambda shots: type(mp)(wires=wires, **extra).process_samples(shots[:, bits].astype(np.int64), wires)

    def process(shots: Any) -> Any:
        samples = np.asarray(mp.mv.processing_fn(*shots[:, bits].astype(np.int64).T))
        if isinstance(mp, mps.CountsMP):
            counts = dict.fromkeys(map(float, mp.mv.branches.values()), 0) if mp.all_outcomes else {}
            return counts | dict(zip(*np.unique(samples.astype(float), return_counts=True), strict=True))
        if isinstance(mp, mps.SampleMP):
            return samples
        return samples.mean() if isinstance(mp, mps.ExpectationMP) else samples.var()

    return process


class SampledTape:
    """Makes a tape's requests. Once all tapes have, `results` gives those of the measurements for each shot count."""

    def __init__(
        self,
        tape: Any,
        translation: Translation,
        scheduler: Scheduler,
        hardware: dict[str, Any],
        rng: np.random.Generator,
        postselect_mode: str | None,
    ) -> None:
        self._tape, self._translation, self._hardware, self._rng = tape, translation, hardware, rng
        self._mode = postselect_mode
        self._values = values_of(translation, NUMPY)
        self._groups: list[_Group] = []
        self._parts = [self._parts_of(mp) for mp in tape.measurements]
        self._requests = [self._request(group, scheduler) for group in self._groups]

    def results(self) -> list[list[Any]]:
        bits = [request() for request in self._requests]
        by_count = []
        for start, end in self._tape.shots.bins():
            kept = [[self._kept(shots[start:end]) for shots in sets] for sets in bits]
            pairs = zip(self._tape.measurements, self._parts, strict=True)
            by_count.append([self._gathered(self._entries(mp, parts, kept, end - start)) for mp, parts in pairs])
        return by_count

    def _entries(self, mp: Any, parts: list[tuple[int, _Process]], kept: list[list[Any]], count: int) -> list[Any]:
        """A measurement's result for each set."""
        if isinstance(mp, (mps.ClassicalShadowMP, mps.ShadowExpvalMP)):
            return [self._shadow(mp, k, count) for k in range(self._translation.num_sets)]
        entries = []
        for k in range(self._translation.num_sets):
            if not isinstance(mp, (mps.SampleMP, mps.CountsMP)) and any(len(kept[g][k]) == 0 for g, _ in parts):
                raise DeviceError(f"Postselection kept none of the {count} shots, so {mp} has no value. Take more.")
            found = [process(kept[group][k]) for group, process in parts]
            entry: Any = found[0] if len(found) == 1 else np.float64(sum(found))
            if isinstance(mp, mps.SampleMP) and self._mode == "pad-invalid-samples" and len(entry) < count:
                entry = np.concatenate([entry, np.full((count - len(entry), *entry.shape[1:]), fill_in_value)])
            entries.append(entry)
        return entries

    def _gathered(self, entries: list[Any]) -> Any:
        if self._translation.batch_size is None:
            return entries[0]
        if isinstance(entries[0], dict):
            return entries
        if len({np.shape(entry) for entry in entries}) > 1:
            raise DeviceError(
                "With postselection, broadcast samples differ in number. Use postselect_mode='fill-shots'."
            )
        return np.array(entries)

    def _shadow(self, mp: Any, k: int, count: int) -> Any:
        """Each shot has bases of its own, so PennyLane draws them from the state."""
        translation = self._translation
        if translation.outline.num_bits:
            raise DeviceError(f"{mp} is not supported after mid-circuit measurements on warpquest.qubit.")
        state = final_register(translation, translation.outline, self._values[k], k, self._hardware).numpy()
        process = mp.process_state_with_shots if state.ndim == 1 else mp.process_density_matrix_with_shots
        wires = qp.wires.Wires(translation.wires)
        return process(state.reshape((2,) * len(wires) * state.ndim), wires, count, rng=self._rng)

    def _parts_of(self, mp: Any) -> list[tuple[int, _Process]]:
        """The groups that a measurement reads, and what it makes of each. Its result is the sum of those."""
        if isinstance(mp, (mps.ClassicalShadowMP, mps.ShadowExpvalMP)):
            return []
        if mp.mv is not None:
            return [(self._group_with({})[0], _from_outcomes(mp, self._translation.bit_of))]
        if not isinstance(mp, mps.ExpectationMP) or mp.obs is None:
            return [self._part(mp)]
        return [
            self._word_part(term, weight) if isinstance(term, dict) else self._part(qp.expval(term), weight)
            for weight, term in _terms_of(mp.obs)
        ]

    def _word_part(self, word: dict[Hashable, str], weight: float) -> tuple[int, _Process]:
        group, bits = self._group_with({wire: _BASES_OF_LETTERS[letter] for wire, letter in word.items()})
        return group, lambda shots: weight * (1 - 2 * np.bitwise_xor.reduce(shots[:, bits], axis=1).mean())

    def _part(self, mp: Any, weight: float | None = None) -> tuple[int, _Process]:
        if isinstance(mp.obs, (qp.ops.CompositeOp, qp.ops.SProd)):
            # Unless it is simplified, a product such as X @ X has complex eigenvalues.
            mp = copy.copy(mp)
            mp.obs = qp.simplify(mp.obs)
        wires, gates = mp.wires or qp.wires.Wires(self._translation.wires), mp.diagonalizing_gates()
        if all(type(gate) in (qp.H, qp.S, qp.Z) for gate in gates):
            group, bits = self._group_with({w: tuple(type(g) for g in gates if g.wires[0] == w) for w in wires})
        else:
            self._groups.append(_Group(None, gates))
            group, bits = len(self._groups) - 1, self._bits(self._groups[-1], wires)

        def process(shots: Any) -> Any:
            result = mp.process_samples(shots[:, bits].astype(np.int64), wires)
            return result if weight is None else weight * result

        return group, process

    def _group_with(self, bases: _Bases) -> tuple[int, list[int]]:
        """The first group that can measure the wires in these bases, and their bits in it."""
        for number in itertools.count():
            if number == len(self._groups):
                self._groups.append(_Group({}))
            group = self._groups[number]
            if group.bases is not None and all(group.bases.get(wire, own) == own for wire, own in bases.items()):
                break
        assert group.bases is not None
        group.gates += [kind(wire) for wire, kinds in bases.items() if wire not in group.bases for kind in kinds]
        group.bases |= bases
        return number, self._bits(group, bases)

    def _bits(self, group: _Group, wires: Any) -> list[int]:
        first = self._translation.outline.num_bits
        return [group.wires.setdefault(wire, first + len(group.wires)) for wire in wires]

    def _request(self, group: _Group, scheduler: Scheduler) -> Callable[[], Any]:
        translation, count = self._translation, self._tape.shots.total_shots
        outline = translation.rotated(group.gates)
        if group.wires or not outline.num_bits:
            outline.measure(translation.qubits(group.wires) or (0,))
        if translation.postselected and self._mode == "fill-shots":
            return lambda: [self._filled(outline, k, count) for k in range(translation.num_sets)]
        return scheduler.request(
            translation,
            outline,
            self._values,
            NUMPY,
            ["samples", count],
            lambda own, values, states: self._sample(own, values, states, count),
        )

    def _sample(self, outline: Outline, values: Any, states: Any, count: int) -> list[Any]:
        seeds = self._rng.integers(2**63, size=len(values), dtype=np.uint64)
        fields = outline.run(values, ["counts"], self._hardware | {"shots": count}, seeds=seeds, initial_states=states)
        return [outline.bits_of(outcomes) for outcomes in fields["outcomes"]]

    def _kept(self, shots: Any) -> Any:
        wanted = self._translation.postselected
        return shots[(shots[:, list(wanted)] == list(wanted.values())).all(axis=1)] if wanted else shots

    def _filled(self, outline: Outline, k: int, count: int) -> Any:
        """Takes ever more shots of set k until postselection has kept enough."""
        states = self._translation.initial_states
        parts, num_kept, size = [], 0, count
        while num_kept < count:
            if size > max(_MAX_SHOTS_TO_FILL, 4 * count):
                raise DeviceError(
                    f"Postselection kept only {num_kept} of {size - count} shots, too few to fill {count}. Use "
                    "postselect_mode='hw-like', or no shots."
                )
            (shots,) = self._sample(outline, self._values[k : k + 1], None if states is None else states[k], size)
            parts.append(self._kept(shots))
            num_kept, size = num_kept + len(parts[-1]), 2 * size
        return np.concatenate(parts)[:count]
