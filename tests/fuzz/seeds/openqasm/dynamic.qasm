qubit[3] q; let r = q[0:1];
def read(qubit[2] p, bit flip) -> bit[2] { if (flip) x p; return measure p; }
bit[2] c; bit done; let flags = {done, c[1]}; let ends = {q[0], q[2]}; pow(1/2) @ x ends;
while (!done && c != 3) { c = read(r, c[0]); done = measure q[2]; if (c in {1}) break; else continue; }
