"""Finds the ground energy of the hydrogen molecule with a variational circuit, adjoint gradients and SciPy."""

import numpy as np
import warpquest as wq
from scipy.optimize import minimize

# H2 at 0.7414 angstrom in the STO-3G basis, by the Jordan-Wigner mapping, in Hartree.
HAMILTONIAN = wq.PauliSum(
    {
        "I": -0.0988639698,
        "Z0": 0.1711977490,
        "Z1": 0.1711977490,
        "Z2": -0.2227859304,
        "Z3": -0.2227859304,
        "Z0 Z1": 0.1686221916,
        "Z0 Z2": 0.1205448221,
        "Z0 Z3": 0.1658670241,
        "Z1 Z2": 0.1658670241,
        "Z1 Z3": 0.1205448221,
        "Z2 Z3": 0.1743484419,
        "X0 X1 Y2 Y3": -0.0453222021,
        "X0 Y1 Y2 X3": 0.0453222021,
        "Y0 X1 X2 Y3": 0.0453222021,
        "Y0 Y1 X2 X3": -0.0453222021,
    }
)


def ansatz() -> wq.Circuit:
    """The Hartree-Fock state, with two single excitations and the double one."""
    circuit = wq.Circuit(4).x(0).x(1)
    for low, theta in enumerate(circuit.parameter_array("singles", 2)):
        circuit.pauli_rotation(theta, f"Y{low} Z{low + 1} X{low + 2}")
        circuit.pauli_rotation(-theta, f"X{low} Z{low + 1} Y{low + 2}")
    return circuit.pauli_rotation(circuit.parameter("double"), "Y0 X1 X2 X3")


def lowest_eigenvalue(hamiltonian: wq.PauliSum) -> float:
    paulis = {"X": [[0, 1], [1, 0]], "Y": [[0, -1j], [1j, 0]], "Z": [[1, 0], [0, -1]]}
    matrix = np.zeros((16, 16), complex)
    for label, weight in hamiltonian:
        factors = {int(word[1:]): np.array(paulis[word[0]]) for word in label.split() if word != "I"}
        first, second, third, fourth = (factors.get(qubit, np.eye(2)) for qubit in range(4))
        matrix += weight * np.kron(np.kron(fourth, third), np.kron(second, first))
    return float(np.linalg.eigvalsh(matrix)[0])


def main() -> None:
    circuit = ansatz()
    start = np.full(len(circuit.variables), 0.1)
    found = minimize(lambda values: circuit.expectation_and_gradient(HAMILTONIAN, values), start, jac=True)
    print(f"variational energy: {found.fun:.9f} Hartree, after {found.nfev} gradients")
    print(f"exact energy:       {lowest_eigenvalue(HAMILTONIAN):.9f} Hartree")


if __name__ == "__main__":
    main()
