"""Runs a Clifford circuit with Pauli noise on Stim, from the steps that `getCircuitCliffordSteps` describes.

Classical values are Python integers with a bit for each shot of a batch, so one piece of logic serves any batch size.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import stim
from numpy.typing import NDArray

from ._core import SparsePauliSum

# Pauli strings with their probabilities, of which at most one acts. Letter k is for a step's qubit k.
_Errors: TypeAlias = Sequence[tuple[str, float]]

# A batch holds about this many bits of frames and records, so memory is bounded and Ctrl-C is noticed soon.
_BITS_PER_BATCH = 2**26
_BATCH_SIZES = 2**8, 2**16
_ROTATIONS = {"+X": None, "-X": "pauli", "+Y": "SPP", "-Y": "SPP_DAG"}
_PAULI_BY_SIGNS = {"++": "I", "+-": "X", "--": "Y", "-+": "Z"}
_TWO_QUBIT_STRINGS = ["".join(pair) for pair in itertools.product("IXYZ", repeat=2)][1:]


@functools.cache
def _names_of_tableaus() -> dict[str, str]:
    gates = stim.gate_data().values()
    named = [each for each in gates if each.is_unitary and (each.is_single_qubit_gate or each.is_two_qubit_gate)]
    return {repr(each.tableau): each.name for each in named}


def _product(string: str, separator: str) -> str:
    return separator.join(f"{letter}{{{k}}}" for k, letter in enumerate(string) if letter != "I")


def _template_of_pauli(string: str) -> str:
    return "\n".join(f"{letter} {{{k}}}" for k, letter in enumerate(string) if letter != "I")


@dataclass(frozen=True)
class _Operation:
    template: str
    """Stim's text, with `{k}` for the step's qubit k."""
    errors: _Errors | None
    """What it does, if that is only to apply Pauli strings."""

    @classmethod
    def of_gate(cls, gate: Mapping[str, Any]) -> _Operation:
        xs, zs = gate["xs"], gate["zs"]
        if (axis := gate.get("axis")) is not None:
            name = _ROTATIONS[xs[0]] if axis.strip("I") else None
            if name in ("SPP", "SPP_DAG"):
                return cls(f"{name} {_product(axis, '*')}", None)
            string = axis if name else "I" * len(axis)
            return cls(_template_of_pauli(string), [(string, 1.0)])
        if all(
            x[1:] == z[1:].replace("Z", "X") and z[1:] == "I" * k + "Z" + "I" * (len(xs) - k - 1) and "Z" not in x
            for k, (x, z) in enumerate(zip(xs, zs, strict=True))
        ):
            string = "".join(_PAULI_BY_SIGNS[x[0] + z[0]] for x, z in zip(xs, zs, strict=True))
            return cls(_template_of_pauli(string), [(string, 1.0)])
        tableau = stim.Tableau.from_conjugated_generators(
            xs=list(map(stim.PauliString, xs)), zs=list(map(stim.PauliString, zs))
        )
        if (known := _names_of_tableaus().get(repr(tableau))) is not None:
            parts = [(known, list(range(len(xs))))]
        else:
            parts = [(part.name, [target.value for target in part.targets_copy()]) for part in tableau.to_circuit()]
        return cls("\n".join(name + "".join(f" {{{k}}}" for k in targets) for name, targets in parts), None)

    @classmethod
    def of_channel(cls, channel: Mapping[str, float]) -> _Operation:
        # Rounding may leave a total just over 1, which Stim would refuse.
        total = max(math.fsum(channel.values()), 1.0)
        errors = [(string, probability / total) for string, probability in channel.items()]
        width = len(errors[0][0]) if errors else 0
        if width in (1, 2):
            known = dict(errors)
            arguments = ",".join(repr(known.get(each, 0.0)) for each in ("XYZ", _TWO_QUBIT_STRINGS)[width - 1])
            return cls(f"PAULI_CHANNEL_{width}({arguments}) " + ("{0}", "{0} {1}")[width - 1], errors)
        lines: list[str] = []
        rest = 1.0
        for string, probability in errors:
            share = probability / rest if probability < rest else 1.0
            lines.append(f"{'ELSE_' if lines else ''}CORRELATED_ERROR({share!r}) {_product(string, ' ')}")
            rest -= probability
        return cls("\n".join(lines), errors)


@dataclass(frozen=True)
class _Conditioned:
    """A step that acts only in some shots."""

    condition: int
    circuit: stim.Circuit
    qubits: Sequence[int]
    errors: _Errors | None
    decision: int | None = None
    """Where its measurement's outcome goes."""


@dataclass(frozen=True)
class _Stage:
    """Steps that every shot takes, then the decisions that wait for them, and then perhaps a conditioned step."""

    circuit: stim.Circuit
    decisions: list[tuple[int, str, int, Any, Any]]
    """The number, the kind of step, its condition and two operands. A measurement's is its place in the circuit."""
    conditioned: _Conditioned | None


def _packed(bits: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")


def _unpacked(values: Sequence[int], size: int) -> NDArray[np.uint8]:
    """A row of 0 and 1 for each value."""
    length = (size + 7) // 8
    data = np.frombuffer(b"".join(value.to_bytes(length, "little") for value in values), np.uint8)
    return np.unpackbits(data.reshape(len(values), length), axis=1, count=size, bitorder="little")


class _Shot:
    """One shot on a tableau, which takes any conditioned step."""

    size = ones = 1

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self.simulator = stim.TableauSimulator(seed=int(random.integers(2**63)))

    def run(self, circuit: stim.Circuit) -> list[int]:
        """Returns the outcomes of the circuit's measurements."""
        self.simulator.do_circuit(circuit)
        count = circuit.num_measurements
        return list(map(int, self.simulator.current_measurement_record()[-count:])) if count else []

    def run_where(self, step: _Conditioned, shots: int) -> list[int]:
        return self.run(step.circuit)

    def chance(self, probability: float) -> int:
        return int(self._random.random() < probability)

    def expectations(self, strings: Sequence[stim.PauliString]) -> NDArray[np.int8]:
        return np.array(list(map(self.simulator.peek_observable_expectation, strings)), np.int8).reshape(-1, 1)


@dataclass(frozen=True)
class _Reference:
    """One shot without noise or conditioned steps."""

    outcomes: list[int]
    expectations: NDArray[np.int8]


class _Frames:
    """Many shots, each held as the Pauli string by which it differs from the reference."""

    def __init__(self, random: np.random.Generator, size: int, num_qubits: int, reference: _Reference) -> None:
        self.size, self.ones = size, (1 << size) - 1
        self._random, self._reference = random, reference
        self._outcomes = iter(reference.outcomes)
        self._simulator = stim.FlipSimulator(batch_size=size, num_qubits=num_qubits, seed=int(random.integers(2**63)))

    def run(self, circuit: stim.Circuit) -> list[int]:
        return [flips ^ self.ones if next(self._outcomes) else flips for flips in self._flips_of(circuit)]

    def run_where(self, step: _Conditioned, shots: int) -> list[int]:
        """A row of the record that holds the shots lets Stim's own feedback apply the string."""
        assert step.errors is not None
        ends = list(itertools.accumulate(probability for _, probability in step.errors))
        branches = None if ends[:1] == [1.0] else np.searchsorted(ends, self._random.random(self.size), "right")
        for k, (string, _) in enumerate(step.errors):
            if chosen := shots if branches is None else shots & _packed(branches == k):
                self._simulator.append_measurement_flips(_unpacked([chosen], self.size).view(np.bool_))
                factors = [(letter, qubit) for letter, qubit in zip(string, step.qubits, strict=True) if letter != "I"]
                self._simulator.do(stim.Circuit("\n".join(f"C{letter} rec[-1] {qubit}" for letter, qubit in factors)))
        return []

    def chance(self, probability: float) -> int:
        return _packed(self._random.random(self.size) < probability)

    def expectations(self, strings: Sequence[stim.PauliString]) -> NDArray[np.int8]:
        """A string whose expectation is not 0 stabilises the state up to a sign, so measuring it changes nothing."""
        values = np.repeat(self._reference.expectations, self.size, axis=1)
        rows = [k for k in np.flatnonzero(values[:, 0]) if strings[k].weight]
        circuit = stim.Circuit()
        for row in rows:
            circuit.append("MPP", stim.target_combined_paulis(strings[row]))
        values[rows] *= 1 - 2 * _unpacked(self._flips_of(circuit), self.size).view(np.int8)
        return values

    def _flips_of(self, circuit: stim.Circuit) -> list[int]:
        first = self._simulator.num_measurements
        self._simulator.do(circuit)
        read = functools.partial(self._simulator.get_measurement_flips, bit_packed=True)
        rows = (read(record_index=k) for k in range(first, self._simulator.num_measurements))
        return [int.from_bytes(row.tobytes(), "little") & self.ones for row in rows]


@dataclass(frozen=True)
class Samples:
    counts: dict[str, int]
    record: NDArray[np.intp] | None
    """For each shot, the position of its outcome in `counts`."""
    rule_uses: tuple[float, ...]
    """How often each noise rule acted, as a mean over the shots."""
    means: NDArray[np.float64]
    """Of each observable, before the terminal measurements."""
    errors: NDArray[np.float64]
    """The standard errors of the means."""


class _Observables:
    """Sums of Pauli strings, and their running means over shots."""

    def __init__(self, sums: Sequence[SparsePauliSum], num_qubits: int) -> None:
        numbers: dict[tuple[str, tuple[int, ...]], int] = {}
        self._sums = []
        for weights, starts, letters, qubits in (each.terms() for each in sums):
            keys = [(letters[start:end], tuple(qubits[start:end])) for start, end in itertools.pairwise(starts)]
            self._sums.append((np.real(weights), [numbers.setdefault(key, len(numbers)) for key in keys]))
        self.strings = [stim.PauliString(num_qubits) for _ in numbers]
        for string, key in zip(self.strings, numbers, strict=True):
            for letter, qubit in zip(*key, strict=True):
                string[qubit] = letter
        self._first: NDArray[np.float64] | None = None
        self._totals = np.zeros((2, len(sums)))

    def add(self, signs: NDArray[np.int8]) -> None:
        """Deviations are from the first shot, so that shots which all agree give an exact mean."""
        values = np.array([(weights[:, None] * signs[rows]).sum(axis=0) for weights, rows in self._sums])
        if self._first is None:
            self._first = values[:, 0]
        deviations = values - self._first[:, None]
        self._totals += deviations.sum(axis=1), (deviations**2).sum(axis=1)

    def means_and_errors(self, shots: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        shift, squares = self._totals / shots
        errors = np.sqrt(np.maximum(squares - shift**2, 0) / max(shots - 1, 1))
        return shift if self._first is None else self._first + shift, errors


class StimCircuit:
    """The library's description of a circuit, in Stim's terms."""

    def __init__(self, description: Mapping[str, Any]) -> None:
        self._num_qubits: int = max(description["numQubits"], 1)
        self._outputs = description["outputs"]
        self._register_sizes: list[int] = description["registerSizes"]
        self._rule_uses, self._num_rules = description["ruleUses"], description["numRules"]
        self._stages = list(self._stages_of(description))
        self._sampled = sorted({qubit for qubit, *_ in self._outputs} - {-1})
        self._measurements = stim.Circuit(" ".join(["M", *map(str, self._sampled)]))
        self._has_frames = all(each.conditioned is None or each.conditioned.errors is not None for each in self._stages)

    @staticmethod
    def _stages_of(description: Mapping[str, Any]) -> Iterator[_Stage]:
        operations = {
            "g": list(map(_Operation.of_gate, description["gates"])),
            "c": list(map(_Operation.of_channel, description["channels"])),
            "m": [_Operation("M {0}", None)],
            "r": [_Operation("MR {0}", None)],
        }
        columns = (description[name] for name in ("kinds", "conditions", "firsts", "seconds"))
        all_qubits = iter(description["qubits"])
        lines: list[str] = []
        decisions: list[tuple[int, str, int, Any, Any]] = []
        decision, num_measured = -1, 0
        for kind, condition, first, second in zip(*columns, strict=True):
            decision += kind != "g"
            if kind not in operations:
                decisions.append((decision, kind, condition, first, second))
                continue
            operation, qubits = operations[kind][first], list(itertools.islice(all_qubits, second))
            text = operation.template.format(*qubits)
            if condition < 0:
                lines.append(text)
                if kind in "mr":
                    decisions.append((decision, "m", condition, num_measured, None))
                    num_measured += 1
            else:
                own = decision if kind in "mr" else None
                conditioned = _Conditioned(condition, stim.Circuit(text), qubits, operation.errors, own)
                yield _Stage(stim.Circuit("\n".join(lines)), decisions, conditioned)
                lines, decisions, num_measured = [], [], 0
        yield _Stage(stim.Circuit("\n".join(lines)), decisions, None)

    def sample(
        self, shots: int, seed: int, observables: Sequence[SparsePauliSum] = (), *, records: bool = False
    ) -> Samples:
        random, sums = np.random.default_rng(seed), _Observables(observables, self._num_qubits)
        counts: Counter[bytes] = Counter()
        record: list[bytes] = []
        uses = [0] * self._num_rules
        for batch in self._batches(shots, random, sums.strings):
            values = self._decide(batch)
            for rule, condition, count in self._rule_uses:
                uses[rule] += count * values[condition].bit_count()
            if observables:
                sums.add(batch.expectations(sums.strings))
            outcomes = self._texts_of(self._bits_of(batch, values), batch.size)
            counts.update(outcomes)
            if records:
                record += outcomes
        positions = {outcome: k for k, outcome in enumerate(sorted(counts))}
        return Samples(
            {outcome.decode(): counts[outcome] for outcome in positions},
            np.fromiter(map(positions.__getitem__, record), np.intp) if records else None,
            tuple(total / shots for total in uses),
            *sums.means_and_errors(shots),
        )

    def _batches(
        self, shots: int, random: np.random.Generator, strings: Sequence[stim.PauliString]
    ) -> Iterator[_Shot | _Frames]:
        if not self._has_frames:
            yield from (_Shot(random) for _ in range(shots))
            return
        shot, whole = _Shot(random), stim.Circuit()
        for stage in self._stages:
            whole += stage.circuit
        outcomes = shot.run(whole.without_noise())
        expectations = shot.expectations(strings)
        reference = _Reference(outcomes + shot.run(self._measurements), expectations)
        # Outputs take a byte for each shot, and terms take a number.
        width = self._num_qubits + len(reference.outcomes) + len(self._stages) + 8 * len(self._outputs)
        size = int(np.clip(_BITS_PER_BATCH // (width + 8 * len(strings)), *_BATCH_SIZES))
        for first in range(0, shots, size):
            yield _Frames(random, min(size, shots - first), self._num_qubits, reference)

    def _decide(self, batch: _Shot | _Frames) -> dict[int, int]:
        """Runs the steps, and returns their decisions. Number -1, which stands for no condition, always holds."""
        values = {-1: batch.ones}
        for stage in self._stages:
            outcomes = batch.run(stage.circuit)
            for decision, kind, condition, first, second in stage.decisions:
                if kind == "m":
                    value = outcomes[first]
                elif kind == "?":
                    value = batch.chance(first)
                elif kind == "!":
                    value = ~values[first]
                else:
                    left, right = values[first], values[second]
                    value = left & right if kind == "&" else left | right if kind == "|" else left ^ right
                values[decision] = value & values[condition]
            if (step := stage.conditioned) is not None:
                outcomes = batch.run_where(step, values[step.condition]) if values[step.condition] else [0]
                if step.decision is not None:
                    values[step.decision] = outcomes[0]
        return values

    def _bits_of(self, batch: _Shot | _Frames, values: Mapping[int, int]) -> list[int]:
        sampled = dict(zip(self._sampled, batch.run(self._measurements), strict=True))
        misreadings: dict[int, list[int]] = {}
        bits = []
        for qubit, decision, is_inverted, measurement, *probabilities in self._outputs:
            bit = sampled[qubit] if qubit >= 0 else values[decision] if decision >= 0 else 0
            bit ^= batch.ones if is_inverted else 0
            if any(probabilities):
                if (flips := misreadings.get(measurement)) is None:
                    flips = misreadings[measurement] = list(map(batch.chance, probabilities))
                bit ^= (flips[0] & ~bit) | (flips[1] & bit)
            bits.append(bit)
        return bits

    def _texts_of(self, bits: list[int], size: int) -> list[bytes]:
        """The lowest bit is rightmost, and a space separates registers."""
        if not bits:
            return [b""] * size
        ends = list(itertools.accumulate(self._register_sizes))[:-1]
        letters = np.insert(_unpacked(bits, size) + ord("0"), ends, ord(" "), axis=0)
        texts: list[bytes] = np.ascontiguousarray(letters[::-1].T).view(f"S{len(letters)}").ravel().tolist()
        return texts
