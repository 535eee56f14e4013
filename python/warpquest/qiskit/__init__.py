"""WarpQuEST for Qiskit: `Simulator` stands where `AerSimulator` did, and so do the two V2 primitives.

Importing this module gives QuantumCircuit Aer's `save_statevector` and its kin, unless it has them already.
"""

from .._extras import require

require("qiskit", "Qiskit")

from ._backend import Simulator
from ._circuit_methods import add_circuit_methods
from ._primitives import EstimatorV2, SamplerV2, objective

add_circuit_methods()

__all__ = ["EstimatorV2", "SamplerV2", "Simulator", "objective"]
