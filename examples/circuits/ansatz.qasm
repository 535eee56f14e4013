// Two variables for --gradient. One is shared by three gates, and enters one of them through an expression.
OPENQASM 3.0;
include "stdgates.inc";

input float theta;
input float phi;

qubit[2] q;
ry(theta) q[0];
cx q[0], q[1];
cry(2 * phi) q[1], q[0];
rz(phi) q;
