import copy
import pickle

import models
import pytest
import warpquest as wq

torch = pytest.importorskip("torch")
from warpquest.torch import Expectations  # noqa: E402


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def values(request):
    rows = torch.rand(4, 5, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    return rows.to(request.param).requires_grad_()


def exact(values):
    return models.expected(torch, values[..., 0], values[..., 1:])


def test_values_and_gradients_keep_their_device_and_type(values):
    layer = Expectations(models.circuit(), models.OBSERVABLES)
    for given in (values, values.transpose(0, 1), values.float(), values[0, 0], values[:0]):
        torch.testing.assert_close(layer(given), exact(given))
        gradients = [torch.autograd.grad(f(given).sin().sum(), given)[0] for f in (layer, exact)]
        torch.testing.assert_close(*gradients)


def test_named_values_broadcast(values):
    x, w = values[:, :1, 0], values[0, :, 1:]
    found, expected = Expectations(models.circuit(), models.OBSERVABLES)({"x": x, "w": w}), models.expected(torch, x, w)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad((each**2).sum(), (x, w)) for each in (found, expected)))


def test_function_transforms(values):
    layer = Expectations(models.circuit(), models.OBSERVABLES)
    torch.testing.assert_close(*(torch.vmap(torch.func.jacrev(f), 1)(values) for f in (layer, exact)))
    with pytest.raises(NotImplementedError, match="only first derivatives"):
        torch.autograd.functional.hessian(lambda x: layer(x).sum(), values[0, 0])


def test_a_module_trains_and_is_saved(values):
    start = {"w": torch.tensor([1.0, 0.5])}
    model = torch.nn.Sequential(Expectations(models.circuit(), models.OBSERVABLES, start)).double().to(values.device)
    inputs, goal = values.detach()[..., :1], torch.tensor([1.4, 0.9], dtype=torch.float64, device=values.device)
    optimizer = torch.optim.LBFGS(model.parameters(), max_iter=50, line_search_fn="strong_wolfe")

    def loss():
        optimizer.zero_grad()
        total = ((model(inputs) - models.expected(torch, inputs[..., 0], goal)) ** 2).sum()
        total.backward()
        return total

    optimizer.step(loss)
    torch.testing.assert_close(model.state_dict()["0.weights.w"], goal, atol=1e-4, rtol=0)
    for twin in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        torch.testing.assert_close(twin(inputs), model(inputs))


def test_noise_is_exact(values):
    layer = Expectations(models.circuit().depolarize(0.3, 0), ["Z0"])
    torch.testing.assert_close(layer(values), 0.6 * exact(values)[..., :1])
    assert torch.autograd.gradcheck(layer, values[0, :2])


@pytest.mark.gpu
def test_nothing_is_copied_to_the_host(monkeypatch):
    for owner, name in ((torch.Tensor, "numpy"), (torch.Tensor, "cpu"), (wq.GpuArray, "numpy")):
        monkeypatch.setattr(owner, name, None)
    values = torch.rand(1000, 3, device="cuda", requires_grad=True)
    Expectations(models.circuit(), models.OBSERVABLES)(values).sum().backward()
    torch.testing.assert_close(values.grad, torch.autograd.grad(exact(values).sum(), values)[0])


@pytest.mark.parametrize(
    ("weights", "given", "kind", "message"),
    [
        (None, [1.0, 2.0], wq.Error, "last number must be 3"),
        (None, [1j, 0, 0], TypeError, "complex"),
        (None, {"x": 1}, wq.Error, r"parameters are \['x', 'w'\]"),
        (None, {"x": 1, "w": [1, 2, 3]}, wq.Error, r"w has the shape \(2,\)"),
        ({"w": [1.0]}, [1.0], wq.Error, "The weight 'w' has the shape"),
        ({"w": [1, 2]}, {"x": 1, "w": [1, 2]}, wq.Error, "takes no value"),
    ],
)
def test_refusals(weights, given, kind, message):
    with pytest.raises(kind, match=message):
        Expectations(models.circuit(), models.OBSERVABLES, weights)(given)
