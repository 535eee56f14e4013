"""Solves a MaxCut instance by QAOA, through Qiskit's estimator and sampler."""

import itertools
from collections.abc import Sequence

import numpy as np
from qiskit.circuit.library import qaoa_ansatz
from qiskit.quantum_info import SparsePauliOp
from scipy.optimize import minimize
from warpquest.qiskit import EstimatorV2, SamplerV2

# The Petersen graph: a ring, its spokes and a star.
NUM_NODES = 10
EDGES = [edge for k in range(5) for edge in ((k, (k + 1) % 5), (k, k + 5), (k + 5, (k + 2) % 5 + 5))]


def cut_size(sides: Sequence[str]) -> int:
    return sum(sides[a] != sides[b] for a, b in EDGES)


def main() -> None:
    # An edge adds -1 if it is cut, and +1 if not.
    cost = SparsePauliOp.from_sparse_list([("ZZ", edge, 1.0) for edge in EDGES], NUM_NODES)
    circuit = qaoa_ansatz(cost, reps=2)

    estimator = EstimatorV2()
    found = minimize(
        lambda angles: float(estimator.run([(circuit, cost, angles)]).result()[0].data.evs),
        np.array([-0.5, -0.3, 0.2, 0.4]),
        method="Nelder-Mead",
        tol=1e-2,
    )
    print(f"mean cut: {(len(EDGES) - found.fun) / 2:.2f} of {len(EDGES)} edges")

    circuit.measure_all()
    counts = SamplerV2(seed=1).run([(circuit, found.x)]).result()[0].data.meas.get_counts()
    commonest = max(counts, key=counts.get)[::-1]
    print(f"commonest cut: {cut_size(commonest)} edges, with sides {commonest}")
    print(f"largest cut: {max(map(cut_size, itertools.product('01', repeat=NUM_NODES)))} edges")


if __name__ == "__main__":
    main()
