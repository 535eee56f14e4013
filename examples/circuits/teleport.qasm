// Teleports ry(theta)|0> from q[0] to q[2], so `result` is 1 with probability sin^2(theta / 2).
//     quest run teleport.qasm --param theta=pi/3
OPENQASM 3.0;
include "stdgates.inc";

input float theta;
qubit[3] q;
bit[2] key;
bit result;

ry(theta) q[0];
h q[1];
cx q[1], q[2];

cx q[0], q[1];
h q[0];
key = measure q[0:1];
if (key[1]) x q[2];
if (key[0]) z q[2];

result = measure q[2];
