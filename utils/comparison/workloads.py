"""The circuits of `quest bench`, as named gates and as matrices."""

import cmath
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

Matrix = list[list[complex]]

# These three and Workload.preparation repeat what `quest bench` does. The amplitudes agree only if they match it.
PROBE_PATTERN = 0x2B5AD6B5AD6B5
ERROR_RATE = 1e-3
NOISY_WORKLOADS = ("grid", "qaoa")


@dataclass(frozen=True)
class Case:
    qubits: int
    is_single: bool = False
    is_noisy: bool = False
    files: tuple[
        Path, ...
    ] = ()  # Timed in place of the built-in circuits. They are in the form that parse_gates reads.

    @property
    def bits(self) -> int:
        """A density matrix is simulated as a vector of twice the qubits."""
        return self.qubits * (2 if self.is_noisy else 1)

    @property
    def probe(self) -> int:
        """The index of the amplitude that is compared."""
        row = PROBE_PATTERN % (1 << self.qubits)
        return row + (row // 2 << self.qubits) if self.is_noisy else row


@dataclass(frozen=True)
class Operator:
    """The first target is the lowest bit of the matrix's indices."""

    matrix: Matrix
    targets: tuple[int, ...]
    controls: tuple[int, ...] = ()

    def conjugate_on_columns(self, qubits: int) -> "Operator":
        return Operator(
            [[element.conjugate() for element in row] for row in self.matrix],
            tuple(target + qubits for target in self.targets),
            tuple(control + qubits for control in self.controls),
        )

    def without_controls(self) -> "Operator":
        size = len(self.matrix) << len(self.controls)
        idle = size - len(self.matrix)
        rows: Matrix = [[complex(row == column) for column in range(size)] for row in range(idle)]
        return Operator(rows + [[0j] * idle + row for row in self.matrix], self.targets + self.controls)


PAULIS: dict[str, Matrix] = {"x": [[0, 1], [1, 0]], "y": [[0, -1j], [1j, 0]], "z": [[1, 0], [0, -1]]}


def rotation(paulis: str) -> Callable[[float], Matrix]:
    indices = range(1 << len(paulis))

    def string(row: int, column: int) -> complex:
        return math.prod(PAULIS[pauli][row >> k & 1][column >> k & 1] for k, pauli in enumerate(paulis))

    return lambda angle: [
        [math.cos(angle / 2) * (row == column) - 1j * math.sin(angle / 2) * string(row, column) for column in indices]
        for row in indices
    ]


def euler_rotation(polar: float, after: float, before: float) -> Matrix:
    stay, cross = math.cos(polar / 2), math.sin(polar / 2)
    return [[stay, -cmath.rect(cross, before)], [cmath.rect(cross, after), cmath.rect(stay, before + after)]]


# Each gate's matrix on its targets. Its name begins with a c for each control, and those come first among its qubits.
MATRICES: dict[str, Callable[..., Matrix]] = {
    "u3": euler_rotation,
    "h": lambda: [[0.5**0.5, 0.5**0.5], [0.5**0.5, -(0.5**0.5)]],
    "x": lambda: PAULIS["x"],
    "z": lambda: PAULIS["z"],
    "p": lambda angle: [[1, 0], [0, cmath.rect(1, angle)]],
    "swap": lambda: [[complex(column == source) for column in range(4)] for source in (0, 2, 1, 3)],
    **{f"r{paulis}": rotation(paulis) for paulis in ("x", "y", "z", "xx", "yy", "zz")},
}


@dataclass(frozen=True)
class Gate:
    name: str
    qubits: tuple[int, ...]
    angles: tuple[float, ...] = ()

    def operator(self) -> Operator:
        base = self.name.lstrip("c")
        num_controls = len(self.name) - len(base)
        return Operator(MATRICES[base](*self.angles), self.qubits[num_controls:], self.qubits[:num_controls])


def parse_gates(qasm: str) -> list[Gate]:
    """Reads only what `quest bench --qasm` prints: a header up to the register, then a gate a line."""
    gates = []
    for line in qasm.partition("qreg")[2].splitlines()[1:]:
        head, operands = line.split()
        name, *angles = re.findall(r"[^(,)]+", head)
        gates.append(Gate(name, tuple(map(int, re.findall(r"\d+", operands))), tuple(map(float, angles))))
    return gates


def depolarisation(qubit: int, qubits: int) -> Operator:
    flip = 2 * ERROR_RATE / 3
    coherence = 1 - 2 * flip
    matrix: Matrix = [[1 - flip, 0, 0, flip], [0, coherence, 0, 0], [0, 0, coherence, 0], [flip, 0, 0, 1 - flip]]
    return Operator(matrix, (qubit, qubit + qubits))


@dataclass(frozen=True)
class Workload:
    name: str
    case: Case
    gates: list[Gate]

    @property
    def preparation(self) -> list[Gate]:
        """Makes the entangled state from which the gates are timed."""
        qubits = range(self.case.qubits)
        rotations = [Gate("u3", (q,), (1 + 0.03 * q, 0.1 * q, 0)) for q in qubits]
        return rotations + [Gate("cz", (q, q + 1)) for q in qubits[:-1]]

    def operators(self, gates: list[Gate], has_errors: bool) -> Iterator[Operator]:
        """What the gates do to the case's vector."""
        for gate in gates:
            yield (operator := gate.operator())
            if self.case.is_noisy:
                yield operator.conjugate_on_columns(self.case.qubits)
                if has_errors and len(gate.qubits) == 2:
                    yield from (depolarisation(qubit, self.case.qubits) for qubit in gate.qubits)
