OPENQASM 2.0;
include "hqslib1_dev.inc";
opaque delay_14(t) a;
qreg q[2]; creg a[3]; creg w[70];
U1q(0.1*pi,1) q[0]; Rxxyyzz(1,2,3) q[0],q[1]; order2 q[0],q[1]; delay_14(1) q;
measure q[0] -> w[66]; a[2] = a[0] ^ (~ w[66]); a = (a + 3) << 1;
barrier q[0],a[0]; if (w >= 5) ZZ q[0],q[1];
