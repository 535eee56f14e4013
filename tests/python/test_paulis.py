import pickle

import numpy as np
import pytest
import warpquest as wq
from oracle import assert_close, pauli

SUM = wq.PauliSum({"X0 Z3": 0.5, "Y1": -1})


@pytest.mark.parametrize(
    "terms",
    [
        [("ZIIX", 0.5), ("iiyi", -1)],
        [(0.25, "Z3 X0"), (-1, "Y1"), (0.25, "X0Z3")],
        "0.5 X0 Z3 - 1 Y1",
        "0.5 [X0 Z3] +\n-1 [Y1]",
        "# not X0\n0.5 ZIIX\n-1 IIYI",
        pickle.loads(pickle.dumps(SUM)),
    ],
)
def test_every_spelling_gives_the_same_sum(terms, tmp_path):
    assert wq.PauliSum(terms) == SUM
    if isinstance(terms, str):
        (path := tmp_path / "sum.txt").write_bytes(("\ufeff" + terms.replace("\n", "\r\n")).encode())
        assert wq.PauliSum.from_file(path) == SUM


def test_a_string_may_leave_out_a_coefficient_of_one():
    assert wq.PauliSum("-Y1 + 5e-1 X0 Z3") == wq.PauliSum("Y1 + 0.5*X0*Z3 - 2 Y1") == SUM


def test_a_line_is_a_term():
    assert dict(wq.PauliSum("Z0\nZ1")) == {"Z0": 1, "Z1": 1}
    assert dict(wq.PauliSum("1.0 Z 0")) == {"Z0": 1}


@pytest.mark.parametrize("label", ["Y3 X100", "X" + "I" * 96 + "YIII"])
def test_a_rotation_reaches_all_of_a_circuits_qubits(label):
    circuit = wq.Circuit(101).pauli_rotation(np.pi, label).measure([3, 100, 0], [0, 1, 2])
    assert circuit.run(shots=1).counts == {"011": 1}


def test_a_circuits_observable_reaches_all_of_its_qubits():
    circuit = wq.Circuit(500)
    circuit.ry(circuit.parameter("t"), 499).cx(499, 70)
    observable = wq.PauliSum({"X70 X499": 2, "Z300": 1})
    assert observable.num_qubits == 500
    assert_close(circuit.expectation(observable, [0.3]), 2 * np.sin(0.3) + 1)
    assert_close(circuit.gradient(observable, [0.3]), [2 * np.cos(0.3)])


def matrix_of(total):
    def dense(label):
        letters = {int(factor[1:]): factor[0] for factor in label.split() if factor != "I"}
        return "".join(letters.get(qubit, "I") for qubit in (2, 1, 0))

    return sum(weight * pauli(dense(label)) for label, weight in total)


def test_products_are_those_of_the_matrices():
    random = np.random.default_rng(0)
    left, right = (
        wq.PauliSum([("".join(random.choice(list("IXYZ"), 3)), complex(*random.normal(size=2))) for _ in range(20)])
        for _ in range(2)
    )
    assert_close(matrix_of(left @ right), matrix_of(left) @ matrix_of(right))
    assert left * right == left @ right != right @ left
    assert_close(matrix_of(left**3), np.linalg.matrix_power(matrix_of(left), 3))
    assert dict(left**0) == {"I": 1}
    assert dict(wq.PauliSum("X100 + Y100") ** 2) == {"I": 2}
    assert dict(wq.PauliSum("X100 Z2") @ wq.PauliSum("Y100")) == {"Z2 Z100": 1j}
    with pytest.raises(wq.Error, match="exponent"):
        left**-1


def test_a_power_of_an_observable_is_an_observable():
    total = wq.PauliSum("0.1 X0 Y1 + 0.7 Z0 + 0.3 Y0 Z2 - 1.9 X1 + 0.6 Y0 Y1 Y2")
    assert_close(wq.Register(3).expectation(total**5), np.linalg.matrix_power(matrix_of(total), 5)[0, 0].real)


def test_a_sparse_pauli_op_of_any_width():
    operator = pytest.importorskip("qiskit.quantum_info").SparsePauliOp
    wide = operator.from_sparse_list([("ZY", [0, 99], 2), ("", [], 0.5), ("X", [3], 1j), ("X", [3], -1j)], 100)
    assert dict(wq.PauliSum(wide)) == {"Z0 Y99": 2, "I": 0.5, "X3": 0}
    for observable in (wide, wide.simplify()):
        assert_close(wq.Circuit(100).sx(99).expectation(observable), -1.5)


def test_arithmetic():
    total = 1 - np.float64(2) * sum(wq.PauliSum(f"Z{k}") for k in (0, 40)) + SUM / 2
    assert dict(total) == {"I": 1, "Z0": -2, "Z40": -2, "X0 Z3": 0.25, "Y1": -0.5}
    assert (len(total), total.num_qubits) == (5, 41)
    assert wq.PauliSum("-2 Z40") == -2 * wq.PauliSum("Z40")
    assert wq.Circuit(41).x(40).expectation(total) == pytest.approx(1)
    assert wq.Register(1).expectation(wq.PauliSum()) == 0


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ("XQ", ":1:"),
        ({"XQ": 1}, "not a Pauli"),
        ({"Z0\nZ1": 1}, "not one Pauli"),
        ({"2 Z0": 1}, "coefficient"),
        ("Z0\0Z1", "null"),
        ("X0 Z0", "twice"),
        ("Z64", "63"),
        ({"Z": np.nan}, "finite"),
        ("0.5 Q", ":1:"),
        ("Z5", "5"),
    ],
)
def test_bad_sums_are_refused(terms, words):
    with pytest.raises(wq.Error, match=words):
        wq.Register(2).expectation(terms)
