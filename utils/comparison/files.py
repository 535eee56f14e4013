"""Users' OpenQASM files, lowered by Qiskit to gates that every simulator has, so that all are given the same ones."""

import re
from importlib import import_module
from pathlib import Path
from typing import Any

from .workloads import Case

GATES = ("u3", "h", "rx", "ry", "rz", "cx", "cz", "cp", "swap", "rxx", "ryy", "rzz", "ccx")
HEADER = 'OPENQASM 2.0;\ninclude "qelib1.inc";\ngate ryy(t) a,b { sdg a; sdg b; rxx(t) a,b; s a; s b; }\n'


def load(path: Path) -> Any:
    try:
        qasm2, qasm3, exceptions = (import_module(f"qiskit.{name}") for name in ("qasm2", "qasm3", "exceptions"))
    except ModuleNotFoundError as error:
        raise ValueError("--files needs Qiskit: pip install 'qiskit[qasm3-import]'") from error
    text = path.read_text(encoding="utf-8-sig")
    try:
        if re.search(r"^\s*OPENQASM\s+2", text, re.MULTILINE):
            return qasm2.loads(text, include_path=[path.parent], custom_instructions=qasm2.LEGACY_CUSTOM_INSTRUCTIONS)
        return qasm3.loads(text)
    except exceptions.QiskitError as error:
        raise ValueError(f"Qiskit cannot read {path}: {error}") from error


def lowered(path: Path) -> tuple[int, str]:
    """The number of qubits, and the text. Final measurements are left out, and nothing is optimised."""
    circuit = load(path).remove_final_measurements(inplace=False)
    lines = [f"qreg q[{circuit.num_qubits}];"]
    for step in import_module("qiskit").transpile(circuit, basis_gates=GATES, optimization_level=0).data:
        if step.name == "barrier":
            continue
        if step.name not in GATES or step.is_parameterized():
            raise ValueError(
                f"{path} has a '{step.name}' that is not a gate with fixed angles, so it cannot be compared"
            )
        angles = f"({','.join(repr(float(angle)) for angle in step.params)})" if step.params else ""
        lines.append(f"{step.name}{angles} {','.join(f'q[{circuit.find_bit(q).index}]' for q in step.qubits)};")
    return circuit.num_qubits, HEADER + "\n".join(lines) + "\n"


def cases_of(paths: list[Path], folder: Path) -> list[Case]:
    """A case for each number of qubits. The lowered files are written to `folder`."""
    by_qubits: dict[int, list[Path]] = {}
    for path in paths:
        copy = folder / f"{path.stem}.qasm"
        if copy.exists():
            raise ValueError(f"two of the files are called {path.stem}: rename one")
        qubits, text = lowered(path)
        copy.write_text(text, encoding="utf-8")
        by_qubits.setdefault(qubits, []).append(copy)
    return [Case(qubits, files=tuple(files)) for qubits, files in sorted(by_qubits.items())]
