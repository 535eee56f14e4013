OPENQASM 3.0;
qubit[3] q;
h q;
#pragma braket result expectation 2 * x(q[0]) @ hermitian([[0, -1im], [1im, 0]]) q[1]
#pragma braket result probability q[2]
