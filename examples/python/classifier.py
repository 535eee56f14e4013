"""Trains a two-qubit classifier to tell the points inside a circle from those outside, on 4,000 points at a time."""

import numpy as np
import warpquest as wq

NUM_LAYERS = 5
NUM_STEPS = 150
LEARNING_RATE = 0.1

# Each layer reads the point again, with its own weights and biases.
circuit = wq.Circuit(2)
point = circuit.parameter_array("point", 2)
weights = circuit.parameter_array("weights", NUM_LAYERS, 2, 3)
for layer in weights:
    for qubit, (scale, bias, turn) in enumerate(layer):
        circuit.ry(scale * point[qubit] + bias, qubit)
        circuit.rz(turn, qubit)
    circuit.cz(0, 1)

random = np.random.default_rng(1)
points = random.uniform(-1, 1, (6000, 2))
labels = np.where((points**2).sum(axis=1) < 2 / np.pi, 1, -1)
training, test = slice(4000), slice(4000, None)

# Adam lowers the mean squared error. One call gives every point's prediction and gradient.
values = random.normal(0, 1, weights.shape)
mean, variance = np.zeros(weights.shape), np.zeros(weights.shape)
for step in range(1, NUM_STEPS + 1):
    predictions, gradients = circuit.expectation_and_gradient("Z0", {"point": points[training], "weights": values})
    errors = predictions - labels[training]
    slope = (2 * errors[:, None] * gradients[:, point.size :]).mean(axis=0).reshape(weights.shape)
    mean = 0.9 * mean + 0.1 * slope
    variance = 0.999 * variance + 0.001 * slope**2
    values -= LEARNING_RATE * (mean / (1 - 0.9**step)) / (np.sqrt(variance / (1 - 0.999**step)) + 1e-8)

predictions = circuit.expectation("Z0", {"point": points[test], "weights": values})
print(f"Accuracy on 2,000 unseen points: {np.mean(np.sign(predictions) == labels[test]):.3f}")
