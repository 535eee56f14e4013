OPENQASM 3.1;
include "stdgates.inc";
input float θ;
qubit[4] q;
gate g(a) r, s { for int k in [0:1] rx(k * a) r; ctrl @ gphase(a) s; swap r, s; }
negctrl(2) @ inv @ pow(0.5) @ g(θ) q[0], q[1], q[2], q[3];
pow(-3) @ g(τ) q[{0, 2}], q[1:2:3];
let r = q[:1] ++ q[-1];
box[10ns] { delay[durationof({ x r; })] r; h r; }
