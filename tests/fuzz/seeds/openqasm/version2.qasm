OPENQASM 2.0;
include "qelib1.inc";
opaque delay(t) a;
gate pair(t) a, b { ry(t/2^2) a; barrier a; cu(t, -t, ln(2), 1e-3) a, b; }
qreg q[2]; qreg r[2]; creg c[2]; creg w[70];
pair(pi) q, r; rccx q[0], q[1], r[0];
measure q -> c; reset r; // note
if (c == 1) U(.1, 2., 3) r[1];
if (w == 590295810358705651714) CX q[0], r;
