OPENQASM 3.0;
bit[2] b;
#pragma braket verbatim
box{ ms(0.1, 0.2, 0.3) $0, $12; cnot $12, $3; }
#pragma braket unitary([[0, -1.0im], [1.0im, 0]]) $0
@note /* text
b[0] = measure $0;
