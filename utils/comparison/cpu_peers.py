"""qsim, Qiskit Aer and Qulacs. The work of translating a circuit in Python is never counted against them."""

import os
import time
from importlib import import_module, metadata
from typing import Any

from .measurement import Peer, Sample
from .workloads import Case, Gate, Workload


class Qsim(Peer):
    """Each run copies the state in and out, so the time of an empty circuit is subtracted."""

    name = "qsim"
    fusion_settings = ("2", "3", "4", "5")

    @staticmethod
    def precision_for(case: Case) -> str | None:
        return None if case.is_noisy else "single"

    def __init__(self, case: Case, threads: int) -> None:
        super().__init__(case, threads)
        self.qsimcirq, self.cirq, self.numpy = map(import_module, ("qsimcirq", "cirq", "numpy"))
        self.version = metadata.version("qsimcirq")
        self.circuits: dict[str, Any] = {}
        self.state: Any = None
        self.overhead = 0.0

    def translate(self, gates: list[Gate]) -> Any:
        qubits = self.cirq.LineQubit.range(self.case.qubits)
        circuit = self.cirq.Circuit()
        # qsim fuses no gate that has controls. Cirq lists the highest bit first.
        for operator in (gate.operator().without_controls() for gate in gates):
            matrix = self.cirq.MatrixGate(self.numpy.array(operator.matrix, complex), unitary_check=False)
            circuit.append(matrix.on(*(qubits[target] for target in reversed(operator.targets))))
        translated, _ = self.qsimcirq.QSimCircuit(circuit).translate_cirq_to_qsim(qubits[::-1])
        return translated

    def simulate(self, circuit: Any, fusion: str, state: Any) -> tuple[float, Any]:
        options = self.qsimcirq.QSimOptions(max_fused_gate_size=int(fusion), cpu_threads=self.threads).as_dict()
        start = time.perf_counter()
        final = self.qsimcirq.qsim.qsim_simulate_fullstate(options | {"c": circuit, "s": 0}, state)
        return time.perf_counter() - start, final

    def run(self, workload: Workload, fusion: str) -> Sample:
        if self.state is None:
            _, self.state = self.simulate(self.translate(workload.preparation), fusion, 0)
            self.overhead = min(self.simulate(self.translate([]), fusion, self.state)[0] for _ in range(3))
        if workload.name not in self.circuits:
            self.circuits[workload.name] = self.translate(workload.gates)
        seconds, final = self.simulate(self.circuits[workload.name], fusion, self.state)
        return Sample(seconds - self.overhead, complex(final.view(self.numpy.complex64)[self.case.probe]))


class DoublePrecisionPeer(Peer):
    @staticmethod
    def precision_for(case: Case) -> str | None:
        return None if case.is_noisy or case.is_single else "double"


class Aer(DoublePrecisionPeer):
    """Each run starts from nothing, so the time of the preparation alone is subtracted. Times are by Aer's clock."""

    name = "Qiskit Aer"
    fusion_settings = ("off", "2", "3", "4", "5")

    def __init__(self, case: Case, threads: int) -> None:
        super().__init__(case, threads)
        self.aer, self.qiskit = map(import_module, ("qiskit_aer", "qiskit"))
        self.version = metadata.version("qiskit-aer")
        self.overheads: dict[str, float] = {}

    def simulate(self, fusion: str, *parts: list[Gate]) -> Sample:
        circuit = self.qiskit.QuantumCircuit(self.case.qubits)
        for part in parts:
            for gate in part:
                getattr(circuit, "u" if gate.name == "u3" else gate.name)(*gate.angles, *gate.qubits)
            circuit.barrier()
        circuit.save_amplitudes([self.case.probe])
        options = {"fusion_enable": False} if fusion == "off" else {"fusion_max_qubit": int(fusion)}
        simulator = self.aer.AerSimulator(method="statevector", max_parallel_threads=self.threads, **options)
        result = simulator.run(circuit, shots=1).result()
        return Sample(result.results[0].time_taken, complex(result.data()["amplitudes"][0]))

    def run(self, workload: Workload, fusion: str) -> Sample:
        if fusion not in self.overheads:
            self.overheads[fusion] = self.simulate(fusion, workload.preparation).seconds
        seconds, amplitude = self.simulate(fusion, workload.preparation, workload.gates)
        return Sample(seconds - self.overheads[fusion], amplitude)


class Qulacs(DoublePrecisionPeer):
    """Its optimiser is a separate step, and slow on long circuits. That is not timed."""

    name = "Qulacs"
    fusion_settings = ("off", "light", "2", "3", "4")

    def __init__(self, case: Case, threads: int) -> None:
        super().__init__(case, threads)
        os.environ["QULACS_NUM_THREADS"] = str(threads)
        self.qulacs = import_module("qulacs")
        self.version = metadata.version("qulacs")
        self.prepared: Any = None

    def native_gate(self, gate: Gate) -> Any:
        library = self.qulacs.gate
        names = {"h": "H", "rx": "RotX", "ry": "RotY", "rz": "RotZ", "cx": "CNOT", "cz": "CZ", "swap": "SWAP"}
        if gate.name in names:
            return getattr(library, names[gate.name])(*gate.qubits, *gate.angles)
        if gate.name in ("rxx", "ryy", "rzz"):
            return library.PauliRotation(gate.qubits, ["ixyz".index(gate.name[1])] * 2, -gate.angles[0])
        operator = gate.operator()
        dense = library.DenseMatrix(list(operator.targets), operator.matrix)
        for control in operator.controls:
            dense.add_control_qubit(control, 1)
        return dense

    def translate(self, gates: list[Gate], fusion: str) -> Any:
        circuit = self.qulacs.QuantumCircuit(self.case.qubits)
        for gate in gates:
            circuit.add_gate(self.native_gate(gate))
        optimiser = self.qulacs.circuit.QuantumCircuitOptimizer()
        if fusion == "light":
            optimiser.optimize_light(circuit)
        elif fusion != "off":
            optimiser.optimize(circuit, int(fusion))
        return circuit

    def run(self, workload: Workload, fusion: str) -> Sample:
        if self.prepared is None:
            self.prepared = self.qulacs.QuantumState(self.case.qubits)
            self.translate(workload.preparation, "off").update_quantum_state(self.prepared)
        circuit = self.translate(workload.gates, fusion)
        state = self.prepared.copy()
        start = time.perf_counter()
        circuit.update_quantum_state(state)
        return Sample(time.perf_counter() - start, state.get_amplitude(self.case.probe))
