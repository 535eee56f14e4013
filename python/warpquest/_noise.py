"""Noise models for circuits."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import PathLike, Qubits, c_path, finite, listed

_Gates: TypeAlias = str | Iterable[str] | None


class NoiseModel:
    """Rules that add noise after a circuit's gates, and errors to its readout.

    Each method adds a rule and returns the model. `gates` and `qubits` limit a rule, which otherwise holds for all. A
    one-qubit channel acts on each of a gate's qubits, and a two-qubit channel follows only two-qubit gates.
    """

    def __init__(self) -> None:
        self._rules: list[dict[str, Any]] = []

    def depolarize(
        self, probability: float, *, width: int = 1, gates: _Gates = None, qubits: Qubits | None = None
    ) -> NoiseModel:
        """With that probability, one of the Pauli strings on `width` qubits other than the identity."""
        return self._add("depolarising", gates, qubits, probability=finite("probability", probability), width=width)

    def dephase(
        self, probability: float, *, width: int = 1, gates: _Gates = None, qubits: Qubits | None = None
    ) -> NoiseModel:
        """With that probability, Z; or for a width of 2, one of ZI, IZ and ZZ."""
        return self._add("dephasing", gates, qubits, probability=finite("probability", probability), width=width)

    def damp(self, probability: float, *, gates: _Gates = None, qubits: Qubits | None = None) -> NoiseModel:
        """1 decays to 0 with that probability."""
        return self._add("damping", gates, qubits, probability=finite("probability", probability))

    def pauli(
        self, probabilities: Mapping[str, float], *, gates: _Gates = None, qubits: Qubits | None = None
    ) -> NoiseModel:
        """Each string, such as "X" or "ZX", with its probability. The rightmost letter is the gate's first qubit's."""
        checked = {label: finite("probability", value) for label, value in probabilities.items()}
        return self._add("pauli", gates, qubits, probabilities=checked)

    def kraus(self, operators: ArrayLike, *, gates: _Gates = None, qubits: Qubits | None = None) -> NoiseModel:
        """The channel with these 2 by 2 or 4 by 4 Kraus operators."""
        array = np.asarray(operators, np.complex128)
        return self._add("kraus", gates, qubits, operators=np.stack([array.real, array.imag], axis=-1).tolist())

    def readout(
        self, zero_to_one: float, one_to_zero: float | None = None, *, qubits: Qubits | None = None
    ) -> NoiseModel:
        """Measurements report the wrong bit with these probabilities. One serves for both."""
        up = finite("probability", zero_to_one)
        down = up if one_to_zero is None else finite("probability", one_to_zero)
        return self._add("readout", None, qubits, zeroToOne=up, oneToZero=down)

    def to_json(self) -> str:
        """The model as `quest run --noise` reads it."""
        return _json_of(self._rules)

    def __copy__(self) -> NoiseModel:
        twin = type(self).__new__(type(self))
        vars(twin).update(vars(self), _rules=list(self._rules))
        return twin

    def __repr__(self) -> str:
        return f"<NoiseModel: {', '.join(rule['type'] for rule in self._rules) or 'no rules'}>"

    def _add(self, kind: str, gates: _Gates, qubits: Qubits | None, **fields: object) -> NoiseModel:
        rule = {"type": kind, **fields}
        if gates is not None:
            rule["gates"] = [gates] if isinstance(gates, str) else list(gates)
        if qubits is not None:
            rule["qubits"] = listed(qubits)
        _core.Options().set_noise(_json_of([rule]))
        self._rules.append(rule)
        return self


def _json_of(rules: list[dict[str, Any]]) -> str:
    return '{"version": 1, "noise": [\n' + ",\n".join(map(json.dumps, rules)) + "\n]}\n"


NoiseLike: TypeAlias = NoiseModel | Mapping[str, Any] | PathLike


def set_noise(options: _core.Options, noise: NoiseLike) -> None:
    if isinstance(noise, NoiseModel):
        options.set_noise(noise.to_json())
    elif isinstance(noise, Mapping):
        options.set_noise(json.dumps(dict(noise), indent=1))
    else:
        options.set_noise_file(c_path(noise))
