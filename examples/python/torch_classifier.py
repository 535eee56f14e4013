"""Trains a network whose middle layer is a circuit, to tell the points inside a circle from those outside."""

import torch
import warpquest as wq
from warpquest.torch import Expectations

circuit = wq.Circuit(4)
features, weights = circuit.parameter_array("features", 4), circuit.parameter_array("weights", 2, 4)
for layer in weights:
    for qubit in range(4):
        circuit.rx(features[qubit], qubit).ry(layer[qubit], qubit)
    circuit.cz(0, 1).cz(2, 3).cz(1, 2)

torch.manual_seed(1)
quantum = Expectations(circuit, ["Z0", "Z1", "Z2", "Z3"], weights={"weights": torch.randn(2, 4)})
model = torch.nn.Sequential(torch.nn.Linear(2, 4), quantum, torch.nn.Linear(4, 1), torch.nn.Flatten(0))
points = 2 * torch.rand(3000, 2) - 1
labels = (points.square().sum(1) < 2 / torch.pi).float()

optimizer = torch.optim.Adam(model.parameters(), 0.1)
for _ in range(150):
    optimizer.zero_grad()
    torch.nn.functional.binary_cross_entropy_with_logits(model(points[:2000]), labels[:2000]).backward()
    optimizer.step()
print(f"Accuracy on 1,000 unseen points: {((model(points[2000:]) > 0) == labels[2000:]).float().mean():.3f}")
