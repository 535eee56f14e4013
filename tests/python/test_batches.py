import numpy as np
import pytest
import warpquest as wq


@pytest.fixture
def circuit():
    """Its expectation of Z0 is cos(x * w[0] + w[1])."""
    circuit = wq.Circuit(1)
    x, w = circuit.parameter("x"), circuit.parameter_array("w", 2)
    return circuit.ry(x * w[0] + w[1], 0)


def test_the_values_in_a_dict_broadcast(circuit):
    x, w = np.linspace(-1, 1, 50), np.arange(6.0).reshape(3, 1, 2)
    angles = x * w[..., 0] + w[..., 1]
    energies, gradients = circuit.expectation_and_gradient("Z0", {"x": x, "w": w})
    np.testing.assert_allclose(energies, np.cos(angles), atol=1e-12)
    assert gradients.shape == (3, 50, 3)
    np.testing.assert_allclose(gradients[..., 1], -x * np.sin(angles), atol=1e-12)
    by_element = circuit.expectation("Z0", {"x": x, "w[0]": w[..., 0], "w[1]": w[..., 1]})
    np.testing.assert_allclose(by_element, energies, atol=1e-12)
    assert circuit.expectation("Z0", {"x": 2, "w": [1, 1]}) == pytest.approx(np.cos(3))
    assert circuit.expectation("Z0", {"x": [], "w": [1, 1]}).shape == (0,)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"x": np.ones(3), "w": np.ones((4, 2))}, r"x has \(3,\), w has \(4,\)"),
        ({"x": 1, "w": np.ones((2, 4))}, r"w has the shape \(2,\)"),
        ({"x": [1, 2, np.nan], "w": [1, 1]}, "'x' is nan in set 2"),
        ({"x": [1] * 20 + [1e90], "w": [1e300, 1]}, "in set 20"),
        ({"x": [1, 2]}, r"No value was given for w\[0\]"),
    ],
)
def test_bad_sets_are_refused(circuit, values, cause):
    with pytest.raises(wq.Error, match=cause):
        circuit.expectation("Z0", values)


def test_a_run_takes_one_set(circuit):
    with pytest.raises(wq.Error, match="one set of values"):
        circuit.run({"x": [1, 2], "w": [1, 1]})
