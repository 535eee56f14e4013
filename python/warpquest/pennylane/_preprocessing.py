"""Rewrites a tape into what the device runs, and says whether the adjoint method can differentiate it."""

from __future__ import annotations

from typing import Any

import pennylane as qp
from pennylane.allocation import Allocate
from pennylane.devices import preprocess
from pennylane.exceptions import DeviceError
from pennylane.measurements import ClassicalShadowMP, SampleMeasurement, ShadowExpvalMP, StateMeasurement
from pennylane.ops import MidMeasure
from pennylane.ops.qubit.observables import BasisStateProjector

from ._libraries import is_traced
from ._observables import has_reading
from ._operations import takes_angles, takes_constants

NAME = "warpquest.qubit"

# What PennyLane's graph of decompositions aims for, if the program has enabled it.
_TARGET_GATES = {
    *("PauliX", "PauliY", "PauliZ", "Hadamard", "S", "T", "SX", "CNOT", "CY", "CZ", "SWAP", "Toffoli", "CSWAP"),
    *("RX", "RY", "RZ", "Rot", "PhaseShift", "CRX", "CRY", "CRZ", "ControlledPhaseShift", "MultiControlledX"),
    *("IsingXX", "IsingYY", "IsingZZ", "MultiRZ", "PauliRot", "SingleExcitation", "DoubleExcitation"),
    *("GlobalPhase", "Identity", "MidMeasureMP"),
}


def _has_traced_data(op: Any) -> bool:
    """An Evolution's data leaves out that of its generator."""
    return any(map(is_traced, op.data)) or (isinstance(op, qp.ops.SymbolicOp) and _has_traced_data(op.base))


def _is_written(op: Any) -> bool:
    return takes_angles(op) or takes_constants(op)


def _is_differentiable(op: Any) -> bool:
    return takes_angles(op) or (takes_constants(op) and not _has_traced_data(op))


def _is_observable(obs: Any, *abilities: str) -> bool:
    """Whether it is on qubits, and each of its parts has one of the abilities."""
    if obs is None or obs.pauli_rep is not None:
        return True
    if isinstance(obs, (qp.ops.CompositeOp, qp.ops.SProd)):
        return all(_is_observable(part, *abilities) for part in getattr(obs, "operands", None) or [obs.base])
    return ".qutrit." not in type(obs).__module__ and any(getattr(obs, ability) for ability in abilities)


def _is_exact(mp: Any) -> bool:
    return isinstance(mp, StateMeasurement) and _is_observable(mp.obs, "has_matrix", "has_sparse_matrix")


def _is_sampled(mp: Any) -> bool:
    kinds = SampleMeasurement, ClassicalShadowMP, ShadowExpvalMP
    return isinstance(mp, kinds) and _is_observable(mp.obs, "has_diagonalizing_gates")


def _only(transformed: tuple[Any, Any]) -> Any:
    (tape,), _ = transformed
    return tape


def _decomposed(tape: Any, wires: Any, is_adjoint: bool) -> Any:
    is_kept = _is_differentiable if is_adjoint else _is_written
    first = tape.operations[0] if tape.operations else None
    is_prepared = isinstance(first, qp.StatePrep) and not (is_adjoint and _has_traced_data(first))
    if all(map(is_kept, tape.operations[is_prepared:])):
        return tape
    name = f"adjoint differentiation on {NAME}" if is_adjoint else NAME
    spare_wires = None if wires is None else [wire for wire in wires if wire not in tape.wires]
    options = {"skip_initial_state_prep": is_prepared, "device_wires": spare_wires, "target_gates": _TARGET_GATES}
    # The transform would copy the measurements, which for a molecule's Hamiltonian takes longer than its gradient.
    bare = _only(preprocess.decompose(qp.tape.QuantumScript(tape.operations), is_kept, name=name, **options))
    return tape.copy(operations=bare.operations, measurements=tape.measurements)


def _varies_in_structure(tape: Any) -> bool:
    """Whether broadcasting gives members different matrices, and not only different angles or initial states."""
    rest = tape.operations[bool(tape.operations) and isinstance(tape.operations[0], qp.StatePrep) :]
    return any(not takes_angles(op) and op.batch_size is not None for op in rest)


@qp.transform
def prepare(tape: Any, wires: Any, is_adjoint: bool) -> tuple[Any, Any]:
    """These steps are one transform, since each costs a fair part of a small circuit's time."""
    if is_adjoint and (reason := adjoint_obstacle(tape)) and any(map(is_traced, tape.get_parameters(False))):
        raise DeviceError(f"{reason} is not supported with adjoint differentiation on {NAME}. Use the parameter shift.")
    tape = _decomposed(tape, wires, is_adjoint)
    if any(isinstance(op, Allocate) for op in tape.operations):
        tape = _only(preprocess.device_resolve_dynamic_wires(tape, wires))
    tape = _only(preprocess.validate_device_wires.tape_transform(tape, wires, NAME))
    tape = _only(preprocess.validate_measurements.tape_transform(tape, _is_exact, _is_sampled, NAME))
    if not tape.shots and any(isinstance(op, MidMeasure) for op in tape.operations):
        # The outcomes are kept on further qubits, which need not be among the device's wires.
        tapes, finish = qp.defer_measurements(tape)
        if len(tapes) > 1 or tape.batch_size is not None:
            return [_decomposed(each, None, is_adjoint) for each in tapes], finish
        tape = _decomposed(tapes[0], None, is_adjoint)
    if _varies_in_structure(tape):
        return qp.transforms.broadcast_expand(tape)  # type: ignore[no-any-return]
    return (tape,), preprocess.null_postprocessing


def _has_traced_weights(obs: Any) -> bool:
    return any(map(is_traced, obs.data if obs.pauli_rep is None else obs.pauli_rep.values()))


def adjoint_obstacle(tape: Any) -> str | None:
    """What keeps the adjoint method from a tape, short of an operation that cannot be decomposed."""
    if tape.shots:
        return "A finite number of shots"
    for mp in tape.measurements:
        if mp.obs is not None and _has_traced_weights(mp.obs):
            return f"A trainable parameter in the observable {mp.obs.name}"
        if not has_reading(mp):
            return f"The measurement {mp}"
    for op in tape.operations:
        if isinstance(op, BasisStateProjector) or (isinstance(op, MidMeasure) and op.postselect is not None):
            return "Postselection"
    return None


def supports_adjoint(tape: Any) -> bool:
    if adjoint_obstacle(tape):
        return False
    doubtful = [op for op in tape.operations if not takes_angles(op) and _has_traced_data(op)]
    try:
        if doubtful:
            preprocess.decompose(qp.tape.QuantumScript(doubtful), _is_differentiable, skip_initial_state_prep=False)
    except DeviceError:
        return False
    return True
