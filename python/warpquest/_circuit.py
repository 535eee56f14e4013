"""Circuits: built from gate calls or read from OpenQASM, and run for counts, states, energies and gradients."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _channels, _core, _qasm, _snapshots, _stabilizer
from ._arguments import Device, Method, PathLike, Precision, Qubits, c_path, choice, finite, listed, renamed, whole
from ._assembler import Assembler, variables_of
from ._batches import BatchOptions, BatchResult, run_sets, seeds_of
from ._expressions import Expression, parts_of
from ._gates import MAX_MAGNITUDE, Gates, checked_array
from ._instructions import END, GATE_NUMBERS, UNITARIES, Instruction, Modifiers, instruction, inverted, moved
from ._noise import NoiseLike
from ._options import make_options
from ._paulis import PauliSum, PauliSumLike, checked_list, sparse_sum
from ._program import FinishedCircuit, Program, Values
from ._register import Register
from ._snapshots import SnapshotKind, SnapshotMode

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

# Of the bits, or of one array. It leaves room for several within the library's limit on all variables together.
_MAX_ELEMENTS = 2**20

# docs/file-formats.md describes the versions.
_PICKLE_VERSION = 2


@dataclass(frozen=True)
class Result:
    """What `Circuit.run` found, and how."""

    counts: dict[str, int]
    """Each outcome that occurred. Bit 0 is rightmost, and a space separates the registers of an OpenQASM file."""
    shots: int
    seed: int
    """Repeats the run."""
    expectation: float | None
    """Of the observable, if there was one, before the terminal measurements."""
    expectation_error: float | None
    """The standard error over shots. It is 0 if they all ended in one state."""
    device: str
    is_density_matrix: bool
    num_simulated_qubits: int
    """The peak: the most qubits that one state held."""
    num_gates: int
    num_histories: int
    """The distinct paths that shots took through noise and mid-circuit measurements."""
    seconds: float
    noise_rule_uses: tuple[float, ...] = ()
    """For each rule of the noise model, in order, the mean number of times that it acted in a shot."""
    num_threads: int = 1
    """Of the CPU."""
    snapshots: dict[str, Any] = field(default_factory=dict)
    """What each `Circuit.snapshot` found, by its label."""
    record: list[str] | None = None
    """Each shot's outcome, if it was asked for or a snapshot is by shot. Such snapshots list shots in this order."""
    is_stabilizer: bool = False
    """Whether Stim ran the circuit."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A result that 0.1.0 pickled has no snapshots."""
        vars(self).update({"snapshots": {}} | state)


def _program_of_version_1(state: dict[str, Any]) -> Program:
    """Such a pickle holds a parsed program, or else the parts of an OpenQASM text."""
    if state["_parsed"] is not None:
        parsed: Program = state["_parsed"]
        return parsed
    registers = [f"qubit[{state['_num_qubits']}] qr;"] + [f"bit[{state['_num_bits']}] cr;"] * (state["_num_bits"] > 0)
    parts = state["_matrices"].definitions, state["_declarations"].values(), registers, state["_statements"]
    return Program("\n".join(["OPENQASM 3.0;", *(line for part in parts for line in part)]).encode())


def _scalar_or_array(array: Any) -> Any:
    return array.item() if isinstance(array, np.ndarray) and array.ndim == 0 else array


class Circuit(Gates):
    """A circuit that can be run many times, from any threads.

    Where a method takes `values`, they are the parameters' values: a dict by name, or an array in the order of
    `variables`. `device` is "auto", "cpu" or "gpu", and `precision` is "double" or "single". `noise` is a NoiseModel,
    the path of a JSON noise model, or that file's contents as a dict. `initial_state` is a vector or a density matrix
    to start from, in place of the zero state.
    """

    def __init__(self, num_qubits: int, num_bits: int = 0, *, initial_state: ArrayLike | None = None) -> None:
        """An empty circuit. Measurements add classical bits as they need them."""
        self._num_qubits = whole("number of qubits", num_qubits, 1, _core.MAX_QUBITS)
        self._instructions = [instruction("bits", whole("number of bits", num_bits, 0, _MAX_ELEMENTS))]
        self._parsed: Program | None = None
        if initial_state is not None:
            self.initialize(initial_state)

    @classmethod
    def from_qasm(cls, text: str) -> Circuit:
        """Reads OpenQASM 2 or 3. Its `input` declarations are the parameters."""
        return cls._loaded(Program(text.encode()))

    @classmethod
    def from_file(cls, path: PathLike) -> Circuit:
        """Reads an OpenQASM 2 or 3 file, and any that it includes."""
        return cls._loaded(Program(Path(path).read_bytes(), c_path(path)))

    def to_qasm(self) -> str:
        """The text that was read, or else the calls as OpenQASM 3. What OpenQASM cannot express is refused."""
        if self._parsed is not None:
            return self._parsed.source.decode(errors="replace")
        assembler = self._assembler
        return _qasm.export(self._closed_instructions(), self._num_qubits, assembler.num_bits, assembler.shapes)

    def copy(self) -> Circuit:
        """A circuit that can be extended apart from this one."""
        twin = type(self).__new__(type(self))
        vars(twin).update(self._fields())
        return twin

    __copy__ = copy

    def __deepcopy__(self, memo: dict[int, Any]) -> Circuit:
        twin = memo[id(self)] = self.copy()
        # Instructions never change, so only what a subclass adds needs a deep copy.
        memo[id(twin._instructions)] = twin._instructions
        vars(twin).update(deepcopy(vars(twin), memo))
        return twin

    def __getstate__(self) -> tuple[int, list[Expression], dict[str, Any]]:
        """Pickle meets every formula after its operands, so a deep one does not make it recurse."""
        formulas = parts_of(angle for _, _, _, angles, _ in self._instructions for angle in angles)
        return _PICKLE_VERSION, formulas, self._fields()

    def __setstate__(self, state: tuple[int, list[Expression], dict[str, Any]] | dict[str, Any]) -> None:
        if isinstance(state, dict):
            vars(self).update(vars(self._loaded(_program_of_version_1(state))))
        elif state[0] == _PICKLE_VERSION:
            vars(self).update(state[2])
        else:
            raise _core.Error(f"This circuit was pickled in format {state[0]}, by a later release. Upgrade to load it.")

    def __repr__(self) -> str:
        return f"<Circuit: {self._num_qubits} qubits, {len(self.variables)} variables>"

    @property
    def parameters(self) -> tuple[str, ...]:
        """The parameters' names, in order of declaration."""
        return tuple(self._program.inputs)

    @property
    def variables(self) -> tuple[str, ...]:
        """The real numbers among the parameters, such as "theta" or "w[2][0]", in the order of a gradient."""
        return tuple(self._program.variables)

    def parameter(self, name: str) -> Expression:
        """Declares a real parameter, for use as an angle."""
        self._declare("parameter", name, ())
        return Expression(name)

    def parameter_array(self, name: str, *shape: int) -> NDArray[Any]:
        """Declares an array of real parameters, and returns their Expressions."""
        sizes = tuple(whole("size of an array", size, 1, _MAX_ELEMENTS) for size in shape or [0])
        self._declare("parameter_array", name, sizes)
        return np.fromiter(map(Expression, variables_of(name, sizes)), object).reshape(sizes)

    def compose(self, other: Circuit, qubits: Qubits | None = None, bits: Qubits | None = None) -> Circuit:
        """Adds another circuit to the end of this one, with its qubit k on `qubits[k]` and its bit k on `bits[k]`.

        By default they keep their numbers. Parameters of the same name become one. Like a gate call, and unlike
        Qiskit's `compose`, it changes this circuit.
        """
        if not isinstance(other, Circuit):
            raise TypeError(f"compose takes a warpquest.Circuit, but was given a {type(other).__name__}.")
        return self._compose("compose", other, qubits, bits)

    def inverse(self) -> Circuit:
        """A new circuit that undoes this one, with the same parameters. This one must have only gates."""
        declarations, gates = [], []
        for step in self._portable_instructions("inverse"):
            if step[0] in UNITARIES:
                gates.append(inverted(step))
            elif step[0] in ("parameter", "bits"):
                declarations.append(step)
            else:
                raise _core.Error(f"inverse: the circuit has a call of {step[0]}, but only gates can be inverted.")
        return Circuit(self._num_qubits)._add("inverse", declarations + gates[::-1])

    def initialize(self, state: ArrayLike, qubits: Qubits | None = None) -> Circuit:
        """Resets qubits, by default all, and puts them in a normalised vector or density matrix.

        The state's indices have `qubits[k]` as bit k.
        """
        return self._initialize("initialize", state, qubits)

    def measure(self, qubits: Qubits, bits: Qubits | None = None) -> Circuit:
        """Measures each qubit into its bit, by default the bit of the same number."""
        sources = self._qubits_or_all("measure", qubits)
        targets = sources if bits is None else [whole("bit", bit, 0, _MAX_ELEMENTS - 1) for bit in listed(bits)]
        if len(sources) != len(targets):
            raise _core.Error(f"measure: there are {len(sources)} qubits, but {len(targets)} bits.")
        declaration = instruction("bits", max(targets, default=-1) + 1)
        return self._add("measure", [declaration, instruction("measure", targets, sources)] if sources else [])

    def measure_all(self) -> Circuit:
        """Measures qubit k into bit k. A circuit with no measurement is run as if it ended so."""
        return self.measure(range(self._num_qubits))

    def reset(self, qubits: Qubits) -> Circuit:
        """Returns qubits to 0."""
        targets = self._qubits_or_all("reset", qubits)
        return self._add("reset", [instruction("reset", None, targets)] if targets else [])

    @contextmanager
    def if_bit(self, bit: int, value: int = 1) -> Iterator[None]:
        """What is added in the `with` block acts only in shots where the bit has that value."""
        condition = self._existing_bits("if_bit", [bit]), whole("value of a bit", value, 0, 1)
        self._add("if_bit", [instruction("if_bit", condition)])
        try:
            yield
        finally:
            self._add("if_bit", [END])

    def depolarize(self, probability: float, qubit: int, other: int | None = None) -> Circuit:
        """With that probability, one of the Pauli strings other than the identity, on one qubit or on two."""
        return self._add_uniform("depolarize", "IXYZ", probability, [qubit] if other is None else [qubit, other])

    def dephase(self, probability: float, qubit: int, other: int | None = None) -> Circuit:
        """With that probability, Z; or on two qubits, one of ZI, IZ and ZZ."""
        return self._add_uniform("dephase", "IZ", probability, [qubit] if other is None else [qubit, other])

    def damp(self, probability: float, qubit: int) -> Circuit:
        """1 decays to 0 with that probability."""
        return self._add_channel("damp", [qubit], lambda: _channels.damping(finite("probability", probability)))

    def kraus(self, operators: ArrayLike, qubits: Qubits) -> Circuit:
        """The channel with these Kraus operators, whose indices have `qubits[k]` as bit k."""
        targets, array = listed(qubits), np.asarray(operators)
        count = len(array) if array.ndim == 3 else 1
        checked = checked_array("kraus", array, targets, (count, *(2 ** len(targets),) * 2))
        return self._add_channel("kraus", targets, lambda: _channels.Channel("kraus", checked))

    def pauli_channel(self, probabilities: Mapping[str, float], qubits: Qubits | None = None) -> Circuit:
        """Each Pauli string, such as "ZX" or "X0 Z3", with its probability, and otherwise nothing.

        A label's qubit k is `qubits[k]`, by default the circuit's qubit k.
        """
        return self._add_strings("pauli_channel", "pauli", "probability", probabilities, qubits)

    def pauli_lindblad(self, rates: Mapping[str, float], qubits: Qubits | None = None) -> Circuit:
        """The exponential of the sum of rate (P rho P - rho), with the strings P given as in `pauli_channel`."""
        return self._add_strings("pauli_lindblad", "lindblad", "rate", rates, qubits)

    def readout_error(self, probabilities: ArrayLike, bits: Qubits) -> Circuit:
        """Replaces the number t that measured bits spell by r, with probability `probabilities[t][r]`.

        `bits[k]` is bit k of those numbers.
        """
        targets = self._existing_bits("readout_error", bits)
        array, shape = np.array(probabilities, np.float64, order="C"), (2 ** len(targets),) * 2
        if array.shape != shape:
            raise _core.Error(f"readout_error: the array has the shape {array.shape}, but the bits need {shape}.")
        return self._add("readout_error", [instruction("readout_error", (targets, array))])

    def snapshot(
        self,
        label: str,
        kind: SnapshotKind | None = None,
        qubits: Qubits | None = None,
        *,
        observable: PauliSumLike | None = None,
        by: SnapshotMode = "mean",
    ) -> Circuit:
        """Has `run` read the state here, into `Result.snapshots[label]`.

        `kind` is "statevector", "probabilities" or "density_matrix", of some qubits or all; or, with an `observable`,
        "expectation". By "mean", the result is the mean over the shots that come here, or for a state vector the last
        one's. By "outcome" it is a dict of those for each value that the bits have here, and by "shot" a list with an
        entry for each shot. None stands where no shot came.
        """
        total = None if observable is None else PauliSum(observable)
        number = choice("kind", kind or ("statevector" if total is None else "expectation"), _snapshots.KINDS)
        if (number == _snapshots.KINDS["expectation"]) != (total is not None):
            raise _core.Error("snapshot: the kind 'expectation' needs an observable, and no other kind takes one.")
        if qubits is None and total is not None:
            qubits = range(max(total.num_qubits, 1))
        request = _snapshots.Request(label, number, choice("value of `by`", by, _snapshots.MODES), total)
        return self._add("snapshot", [instruction("snapshot", request, self._qubits_or_all("snapshot", qubits))])

    def run(
        self,
        values: Values = None,
        *,
        shots: int = 1024,
        seed: int | None = None,
        noise: NoiseLike | None = None,
        method: Method = "auto",
        observable: PauliSumLike | None = None,
        record: bool = False,
        initial_state: ArrayLike | None = None,
        device: Device = "auto",
        precision: Precision = "double",
        collective: bool = False,
    ) -> Result:
        """Runs the circuit, and counts the outcomes. A seed gives the same counts on every device.

        `method` says how noise is simulated: on a "density" matrix, by "trajectories", or "auto" for the faster.
        "stabilizer" runs a Clifford circuit on Stim, as "auto" does if its state does not fit.
        `record` asks for each shot's outcome too. With `collective`, all ranks make the same call and divide the shots.
        """
        options = make_options(
            device=device,
            precision=precision,
            observable=observable,
            noise=noise,
            method=method,
            shots=shots,
            seed=seed,
        )
        options.set_record(bool(record))
        options.set_collective(bool(collective))
        circuit = self._starting_from(initial_state)
        with circuit._program.bound(values, options) as native:
            fields = _stabilizer.run(native, options, method, observable)
        circuit._read_outcomes(fields, fields["shots"])
        if observable is None:
            fields.update(expectation=None, expectation_error=None)
        return Result(**fields)

    def simulate(
        self,
        values: Values = None,
        *,
        noise: NoiseLike | None = None,
        density: bool | None = None,
        seed: int | None = None,
        initial_state: ArrayLike | None = None,
        device: Device = "auto",
        precision: Precision = "double",
    ) -> Register:
        """The state before the terminal measurements. Other measurements and resets are drawn, as in one shot.

        It is a density matrix if there is noise, a channel or an initial density matrix. With `density=False` it is
        then one trajectory.
        """
        options = make_options(noise=noise, seed=seed)
        circuit = self._starting_from(initial_state)
        is_density = noise is not None or circuit._is_mixed if density is None else density
        with circuit._program.bound(values, options) as native:
            register = Register(self._num_qubits, density=is_density, device=device, precision=precision)
            register._native.prepare(native, options)
        return register

    def statevector(
        self,
        values: Values = None,
        *,
        seed: int | None = None,
        initial_state: ArrayLike | None = None,
        device: Device = "auto",
    ) -> NDArray[np.complex128]:
        """The amplitudes before the terminal measurements."""
        circuit = self._starting_from(initial_state)
        if circuit._is_mixed:
            raise _core.Error(
                "statevector: the circuit has a channel or a density matrix, so its state is mixed. Call simulate() "
                "for the density matrix, or simulate(density=False) for one trajectory."
            )
        return circuit.simulate(values, seed=seed, device=device).numpy()

    def run_batch(
        self,
        values: Values = None,
        *,
        observables: Iterable[PauliSumLike] | None = None,
        gradients: bool = False,
        weights: ArrayLike | None = None,
        jacobians: bool = False,
        probabilities: Qubits | bool = False,
        states: bool = False,
        density_matrices: bool = False,
        counts: bool = False,
        record: bool = False,
        **options: Unpack[BatchOptions],
    ) -> BatchResult:
        """Runs the circuit for each of many sets of values, and finds what is asked for.

        `values` is an array with a row for each set, or a dict whose values may have further axes in front. Those axes
        broadcast with the first ones of `weights` and of `initial_states`, which are vectors. If any of these arrays is
        on the GPU, the results stay there.

        A list of `observables` asks for their expectations. `gradients` are those of their sum, with a set's `weights`
        if there are any, and `jacobians` has a gradient for each. `probabilities` is True, or the qubits whose
        probabilities are wanted. `states` and `density_matrices` are as `simulate` gives them, and `counts` and
        `record` as `run` does.

        Set k takes the seed `seed + k`, unless `seed` is an array that broadcasts with the sets. `progress` is True for
        a bar, or a function of the fraction done. With `collective`, all ranks make the same call, and divide the sets.
        """
        sums = [] if observables is None else [sparse_sum(observable) for observable in checked_list(observables)]
        if not sums and (observables is not None or gradients or jacobians):
            raise _core.Error("There are no observables. Give a list of one or more.")
        if weights is not None and not gradients:
            raise _core.Error("Weights are those of a gradient. Ask for `gradients` too.")
        if states and (self._is_mixed or options.get("noise") is not None) and options.get("method") != "trajectories":
            raise _core.Error(
                "With noise, the state is mixed. Ask for `density_matrices`, or for one trajectory of each set with "
                "method='trajectories'."
            )
        qubits = [] if isinstance(probabilities, bool) else self._qubits_or_all("probabilities", probabilities)
        if not qubits and not isinstance(probabilities, bool):
            raise _core.Error("There are no qubits for the probabilities. Give one or more, or True for all.")
        asked = {
            "expectations": sums,
            "expectation_errors": sums,
            "gradients": gradients,
            "jacobians": jacobians,
            "probabilities": qubits or probabilities,
            "states": states,
            "density_matrices": density_matrices,
            "counts": counts or record,
        }
        wanted = [name for name, is_wanted in asked.items() if is_wanted]
        if not wanted:
            raise _core.Error(
                "run_batch: no result is asked for. Give `observables`, or a keyword such as counts=True."
            )
        fields = self._run_sets(values, wanted, options, sums=sums, qubits=qubits, weights=weights, record=record)
        outcomes = fields.pop("outcomes")
        if counts or record:
            fields["counts"] = [each["counts"] for each in outcomes]
            fields["snapshots"] = [each["snapshots"] for each in outcomes]
            if record or any(each["record"] is not None for each in outcomes):
                fields["records"] = [each["record"] for each in outcomes]
        return BatchResult(**fields)

    def expectation(self, observable: PauliSumLike, values: Values = None, **options: Unpack[BatchOptions]) -> Any:
        """The expectation before the terminal measurements: a float, or an array if there are many sets.

        It is exact unless trajectories or mid-circuit measurements divide the shots, and is then their mean. The sets
        and the options are as in `run_batch`, but one seed serves every set.
        """
        return _scalar_or_array(self._run_sets(values, ["expectations"], options, observable)["expectations"])

    def expectation_and_gradient(
        self, observable: PauliSumLike, values: Values = None, **options: Unpack[BatchOptions]
    ) -> tuple[Any, Any]:
        """The expectation and its derivative by each of `variables`, as SciPy's `minimize(..., jac=True)` wants them.

        The adjoint method takes the time of a few expectations, however many variables there are. With noise, it runs
        on a density matrix.
        """
        fields = self._run_sets(values, ["expectations", "gradients"], options, observable)
        return _scalar_or_array(fields["expectations"]), fields["gradients"]

    def gradient(self, observable: PauliSumLike, values: Values = None, **options: Unpack[BatchOptions]) -> Any:
        """The gradient alone, from `expectation_and_gradient`."""
        return self.expectation_and_gradient(observable, values, **options)[1]

    def expectations(
        self, observables: Iterable[PauliSumLike], values: Values = None, **options: Unpack[BatchOptions]
    ) -> Any:
        """Each observable's expectation, along the last axis, from one simulation of each set."""
        return self.run_batch(values, observables=observables, **options).expectations

    def jacobian(
        self, observables: Iterable[PauliSumLike], values: Values = None, **options: Unpack[BatchOptions]
    ) -> Any:
        """Each observable's gradient. The last two axes are those of the observables and the variables."""
        return self.run_batch(values, observables=observables, jacobians=True, **options).jacobians

    def vjp(
        self,
        observables: Iterable[PauliSumLike],
        weights: ArrayLike,
        values: Values = None,
        **options: Unpack[BatchOptions],
    ) -> Any:
        """Each set's vector of weights times its Jacobian, for the cost of one gradient, as back-propagation needs."""
        return self.run_batch(values, observables=observables, gradients=True, weights=weights, **options).gradients

    def probabilities(
        self, values: Values = None, *, qubits: Qubits | None = None, **options: Unpack[BatchOptions]
    ) -> Any:
        """Of the outcomes of some qubits or all, before the terminal measurements. `qubits[k]` gives their bit k."""
        return self.run_batch(values, probabilities=True if qubits is None else qubits, **options).probabilities

    def _run_sets(
        self,
        values: Values,
        wanted: list[str],
        given: BatchOptions,
        observable: PauliSumLike | None = None,
        *,
        sums: Sequence[_core.SparsePauliSum] = (),
        qubits: Sequence[int] = (),
        weights: ArrayLike | None = None,
        record: bool = False,
    ) -> dict[str, Any]:
        """With one `observable` in place of `sums`, the results have no axis for it, and the sets share a seed."""
        named: dict[str, Any] = dict(given)
        if named and (unknown := named.keys() - BatchOptions.__optional_keys__):
            raise TypeError(
                f"There is no keyword {min(unknown)!r}. The options are {sorted(BatchOptions.__optional_keys__)}."
            )
        state, states = named.pop("initial_state", None), named.pop("initial_states", None)
        if state is not None and states is not None:
            raise _core.Error("There is both an initial_state and initial_states. Give only one of them.")
        progress, is_collective = named.pop("progress", False), named.pop("collective", False)
        seeds = first_seed = None
        if "seed" in named and np.ndim(named["seed"]) > 0:
            seeds = seeds_of(named.pop("seed"))
        options = make_options(observable=observable, **named)
        if observable is None and named.get("seed") is not None:
            first_seed = int(named["seed"])
        if record:
            options.set_record(True)
        if is_collective:
            options.set_collective(True)
        circuit = self._starting_from(state)
        program = circuit._program
        sets, others = program.batch_of(values)
        with program.with_inputs(others) as native:
            fields = run_sets(
                native,
                options,
                sets,
                wanted,
                observables=sums,
                qubits=qubits,
                weights=weights,
                initial_states=states,
                seeds=seeds,
                first_seed=first_seed,
                progress=progress,
                runner=_stabilizer.batch_runner(named.get("method", "auto"), observable),
            )
        for outcomes in fields["outcomes"]:
            circuit._read_outcomes(outcomes, sum(outcomes["counts"].values()))
        return fields

    def _read_outcomes(self, fields: dict[str, Any], shots: int) -> None:
        """Gives the library's counts, snapshots and record of one run the form that they have in a Result."""
        requests = {}
        if self._parsed is None:
            requests = self._assembler.snapshots
            if self._assembler.num_bit_registers > 1:
                fields["counts"] = {outcome.replace(" ", ""): count for outcome, count in fields["counts"].items()}
        # Another thread may have added snapshots since the run began.
        found = zip(list(requests.values()), fields["snapshots"], strict=False)
        fields["snapshots"] = {request.label: request.read(data, shots) for request, data in found}
        if fields["record"] is not None:
            fields["record"] = np.array(list(fields["counts"]), object)[fields["record"]].tolist()

    @classmethod
    def _loaded(cls, program: Program) -> Circuit:
        circuit = cls(max(program.circuit.num_qubits(), 1))
        circuit._parsed = program
        return circuit

    @functools.cached_property
    def _assembler(self) -> Assembler:
        """The instructions are the record. This follows them, and is made again if a call left it ahead of them."""
        if self._parsed is not None:
            raise _core.Error(
                "A circuit from OpenQASM cannot be extended. Compose it into a new Circuit, or apply it to a Register."
            )
        assembler = Assembler(self._num_qubits)
        for step in self._instructions:
            assembler.add(step)
        return assembler

    # The latest finished circuit, and the number of instructions that it has.
    _finished: tuple[int, FinishedCircuit] | None = None

    @property
    def _program(self) -> FinishedCircuit:
        if self._parsed is not None:
            return self._parsed
        size, finished = len(self._instructions), self._finished
        if finished is None or finished[0] != size:
            inputs = {name: variables_of(name, shape) for name, shape in self._assembler.shapes.items()}
            finished = self._finished = size, FinishedCircuit(self._assembler.finish(), inputs)
        return finished[1]

    @property
    def _is_mixed(self) -> bool:
        return self._parsed is None and self._assembler.is_mixed

    def _fields(self) -> dict[str, Any]:
        """The attributes of a copy."""
        fields = {name: value for name, value in vars(self).items() if name not in ("_assembler", "_finished")}
        return fields | {"_instructions": self._closed_instructions()}

    def _closed_instructions(self) -> list[Instruction]:
        """A copy may be made inside `if_bit`, whose blocks then end there."""
        kinds = [step[0] for step in self._instructions]
        return self._instructions + [END] * (kinds.count("if_bit") - kinds.count("end"))

    def _portable_instructions(self, call: str) -> list[Instruction]:
        if self._parsed is None:
            return self._closed_instructions()
        self._parsed.check_plain(call)
        return [instruction("compose", self._parsed, range(self._parsed.circuit.num_qubits()))]

    def _starting_from(self, state: ArrayLike | None) -> Circuit:
        if state is None:
            return self
        call = "initial_state"
        return Circuit(self._num_qubits)._initialize(call, state, None)._compose(call, self, None, None)

    def _initialize(self, call: str, state: ArrayLike, qubits: Qubits | None) -> Circuit:
        targets = self._qubits_or_all(call, qubits)
        array = checked_array(call, state, targets, (2 ** len(targets),), (2 ** len(targets),) * 2)
        return self._add(call, [instruction("initialize", array, targets)])

    def _compose(self, call: str, other: Circuit, qubits: Qubits | None, bits: Qubits | None) -> Circuit:
        steps = other._portable_instructions(call)
        num_bits = max((step[1] for step in steps if step[0] == "bits"), default=0)
        qubit_map = self._qubits_or_all(call, range(other._num_qubits) if qubits is None else qubits)
        bit_map = [whole("bit", bit, 0, _MAX_ELEMENTS - 1) for bit in listed(range(num_bits) if bits is None else bits)]
        for role, given, wanted in (("qubits", qubit_map, other._num_qubits), ("bits", bit_map, num_bits)):
            if len(given) != wanted or len(set(given)) != wanted:
                raise _core.Error(
                    f"{call}: the {role} are {given}, but the other circuit needs {wanted} distinct ones."
                )
        added = [instruction("bits", max(bit_map, default=-1) + 1)]
        shapes = self._assembler.shapes
        for step in steps:
            if step[0] == "parameter" and step[1][0] in shapes:
                name, shape = step[1]
                if shape != shapes[name]:
                    raise _core.Error(
                        f"{call}: the parameter {name!r} has the shape {shapes[name]} here, but {shape} in the other "
                        "circuit. Rename one of them."
                    )
            elif step[0] != "bits":
                added.append(step if qubits is None and bits is None else moved(step, qubit_map, bit_map))
        return self._add(call, added)

    def _declare(self, call: str, name: str, shape: tuple[int, ...]) -> None:
        if name in self._assembler.shapes:
            raise _core.Error(f"The parameter {name!r} is already declared.")
        if not _qasm.can_name_parameter(name):
            raise _core.Error(f"{name!r} cannot name a parameter. Use an identifier that OpenQASM does not reserve.")
        if math.prod(shape) > _MAX_ELEMENTS:
            raise _core.Error(f"The parameter {name!r} cannot be declared: it has over {_MAX_ELEMENTS} elements.")
        self._add(call, [instruction("parameter", (name, shape))])

    def _existing_bits(self, call: str, bits: Qubits) -> list[int]:
        numbers = listed(bits)
        for bit in numbers:
            if not 0 <= bit < self._assembler.num_bits:
                raise _core.Error(f"{call}: there is no bit {bit}. Measure into it first.")
        return numbers

    def _add_channel(self, call: str, qubits: Qubits, make: Callable[[], _channels.Channel]) -> Circuit:
        targets = self._qubits_or_all(call, qubits)
        try:
            channel = make()
        except _core.Error as error:
            raise renamed(call, error) from None
        return self._add(call, [instruction(call, channel, targets)])

    def _add_uniform(self, call: str, letters: str, probability: float, qubits: list[int]) -> Circuit:
        return self._add_channel(
            call, qubits, lambda: _channels.uniform(letters, len(qubits), finite("probability", probability))
        )

    def _add_strings(
        self, call: str, factory: str, role: str, weights: Mapping[str, float], qubits: Qubits | None
    ) -> Circuit:
        try:
            channel, support = _channels.of_labels(factory, role, weights)
        except _core.Error as error:
            raise renamed(call, error) from None
        if qubits is not None:
            given = self._qubits_or_all(call, qubits)
            if support[-1] >= len(given):
                raise _core.Error(f"{call}: a label needs {support[-1] + 1} qubits, but the qubits are {given}.")
            support = [given[k] for k in support]
        return self._add_channel(call, support, lambda: channel)

    def _gate(
        self, name: str, qubits: tuple[int, ...], angles: tuple[Any, ...], modifiers: Modifiers = None, call: str = ""
    ) -> Self:
        assembler = self._assembler
        try:
            lowered: Sequence[Any] = angles
            for angle in angles:
                if isinstance(angle, (float, int)) and -MAX_MAGNITUDE <= angle <= MAX_MAGNITUDE:
                    continue
                if not isinstance(angle, Expression):
                    angles = self._checked_angles(call or name, angles)
                lowered = assembler.lowered(angles)
            assembler.builder.gate(GATE_NUMBERS[name], qubits, lowered, modifiers)
            self._instructions.append(("gate", name, qubits, angles, modifiers))
        except (_core.Error, TypeError, OverflowError) as error:
            self._checked_angles(call or name, angles)
            self._explain(call or name, error, qubits, modifiers)
        except BaseException:
            del self._assembler
            raise
        return self

    def _add(self, call: str, instructions: Sequence[Instruction]) -> Self:
        assembler = self._assembler
        try:
            for step in instructions:
                assembler.add(step)
            self._instructions += instructions
        except _core.Error as error:
            if len(instructions) > 1:
                del self._assembler
            raise renamed(call, error) from None
        except BaseException:
            del self._assembler
            raise
        return self
