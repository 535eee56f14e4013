"""Finds the ground energy of H2 with PennyLane's UCCSD circuit and adjoint gradients."""

from typing import Any

import pennylane as qp

molecule = qp.qchem.Molecule(["H", "H"], qp.numpy.array([[0, 0, 0], [0, 0, 1.4]], requires_grad=False))
hamiltonian, num_qubits = qp.qchem.molecular_hamiltonian(molecule)
singles, doubles = qp.qchem.excitations_to_wires(*qp.qchem.excitations(2, num_qubits))


@qp.qnode(qp.device("warpquest.qubit", wires=num_qubits))
def energy(amplitudes: Any) -> Any:
    qp.UCCSD(amplitudes, range(num_qubits), singles, doubles, qp.qchem.hf_state(2, num_qubits))
    return qp.expval(hamiltonian)


optimizer = qp.GradientDescentOptimizer(0.5)
amplitudes = qp.numpy.zeros(len(singles) + len(doubles))
for _ in range(40):
    amplitudes = optimizer.step(energy, amplitudes)
print(f"Variational energy: {energy(amplitudes):.6f}")
print(f"Exact energy:       {min(qp.eigvals(hamiltonian).real):.6f}")
