OPENQASM 3;
qubit[2] q; qubit[0] e; angle[3] a; array[int, 2, 0] none = {{}, {}};
gate g(t) { gphase(t); }
let all = e ++ q; let no = {};
#pragma braket noise generalized_amplitude_damping(0.1, 0.2) q[0]
#pragma braket noise two_qubit_dephasing(0.1) q[0], q[1]
#pragma braket noise kraus([[0.6, 0], [0, 0.6]], [[0, 0.8im], [0.8im, 0]]) q[1]
measure q -> a[0:1]; ctrl @ pow(0.5) @ g(a) all[0]; for int k in {} x e[:];
