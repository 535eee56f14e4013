"""WarpQuEST for Cirq: simulators that stand where Cirq's or qsim's did."""

from .._extras import require

require("cirq", "Cirq")

from ._simulators import DensityMatrixSimulator, Simulator

__all__ = ["DensityMatrixSimulator", "Simulator"]
