"""Sweeps the phase of a noisy GHZ state in Cirq, and finds the contrast of its parity's oscillation."""

import cirq
import numpy as np
import sympy
from warpquest.cirq import DensityMatrixSimulator, Simulator

qubits = cirq.LineQubit.range(5)
circuit = cirq.Circuit(
    cirq.H(qubits[0]),
    map(cirq.CNOT, qubits, qubits[1:]),
    cirq.Moment(cirq.rz(sympy.Symbol("phase")).on_each(qubits)),
    cirq.Moment(cirq.H.on_each(qubits)),
)
sweep, noise = cirq.Linspace("phase", 0, np.pi / len(qubits), 21), cirq.depolarize(0.005)

# Each sweep is one batch.
results = Simulator(noise=noise, seed=1).run_sweep(circuit + cirq.measure(*qubits, key="m"), sweep, 20_000)
sampled = [np.mean((-1) ** result.measurements["m"].sum(axis=1)) for result in results]
parity = cirq.PauliString(cirq.Z.on_each(qubits))
exact = DensityMatrixSimulator(noise=noise).simulate_expectation_values_sweep(circuit, parity, sweep)
print(f"Sampled contrast: {np.ptp(sampled) / 2:.3f}")
print(f"Exact contrast:   {np.ptp(exact) / 2:.3f}")
