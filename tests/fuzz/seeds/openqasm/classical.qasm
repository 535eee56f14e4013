const uint n = 0x3;
array[int[8], 2, n] a = {{1, 2, 3}, {4, -5, 6}};
angle[8] t = pi / 2; complex[float[32]] z = sqrt(1 + 2im); bit[4] b = "01_10";
def sum(readonly array[int[8], #dim = 1] v) -> int { int s; for int x in v s += x; return s; }
int m = sum(a[1]) ** 2 % 7 << 1; m[0:1] = b[2:3]; t = -t * 3 / 2;
b = rotl(~b, m) ^ bit[4](popcount(b) + sizeof(a, 1));
switch (m) { case 1, 2 { end; } default { z /= real(z); } }
