import pytest
import warpquest as wq

EXPECTED = wq.PauliSum("0.5 X0 Z3 - Y1 + 2")


def test_pennylanes_operators():
    qp = pytest.importorskip("pennylane")
    operator = 0.5 * qp.X(0) @ qp.Z(3) - qp.Y(1) + 2 * qp.I(0)
    assert wq.PauliSum(operator) == wq.PauliSum(operator.pauli_rep) == EXPECTED
    assert wq.PauliSum(qp.X("b") @ qp.Z("a"), qubits="ab") == wq.PauliSum("Z0 X1")
    assert wq.Circuit(2).x(1).expectation(qp.Hamiltonian([0.25], [qp.Z(1)])) == -0.25
    with pytest.raises(wq.Error, match="'a', which has no number"):
        wq.PauliSum(qp.X("a"))
    with pytest.raises(wq.Error, match="not among the qubits"):
        wq.PauliSum(qp.X("a"), qubits="b")
    with pytest.raises(TypeError, match="pauli_decompose"):
        wq.PauliSum(qp.Projector([1], 0))


def test_cirqs_operators():
    cirq, sympy = pytest.importorskip("cirq"), pytest.importorskip("sympy")
    line, grid = cirq.LineQubit.range(4), cirq.GridQubit.rect(1, 2)
    assert wq.PauliSum(0.5 * cirq.X(line[0]) * cirq.Z(line[3]) - cirq.Y(line[1]) + 2) == EXPECTED
    assert wq.PauliSum(cirq.Z(line[2])) == wq.PauliSum("Z2")
    assert wq.PauliSum(1j * cirq.X(grid[1]), qubits=grid) == wq.PauliSum({"X1": 1j})
    with pytest.raises(wq.Error, match="has no number"):
        wq.PauliSum(cirq.X(grid[0]))
    with pytest.raises(TypeError, match="coefficient"):
        wq.PauliSum(cirq.PauliString(cirq.X(line[0]), coefficient=sympy.Symbol("t")))
    with pytest.raises(TypeError, match="not a sum of Pauli strings"):
        wq.PauliSum(cirq.H(line[0]))


def test_openfermions_operators():
    openfermion = pytest.importorskip("openfermion")
    assert wq.PauliSum(openfermion.QubitOperator("0.5 [X0 Z3] - [Y1] + 2 []")) == EXPECTED
    with pytest.raises(TypeError, match="jordan_wigner"):
        wq.PauliSum(openfermion.FermionOperator("1^ 0"))
