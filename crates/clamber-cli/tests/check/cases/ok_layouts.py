# expect: clean --skip-checks host
# Nested packing, macros in pragmas, and enumerations of unusual sizes.
import numpy as np

from common import blank, build, down, q, zeros

prg = build("""
#define TWO 2
#pragma pack(push, 1)
#pragma pack(push, TWO)
typedef struct { char a; int b; } Two;
#pragma pack(pop)
typedef struct { char a; int b; union { char c; long d; }; } One;
int size_of_local(void) { struct { char a; int b; } s; return sizeof s; }
#pragma pack(pop)
typedef enum __attribute__((packed)) { SMALL } Small;
enum Large { LARGE = 1L << 40 };
typedef const struct { Small a; char b; enum Large c; struct { short d; } e[2]; } Mixed;
kernel void fill(global One *ones, global Two *twos, global Mixed *mixed, global int *out) {
    int i = get_global_id(0);
    ones[i].a = 1, ones[i].b = i, ones[i].d = 2;
    twos[i].a = 1, twos[i].b = i;
    out[i] = mixed[i].a + mixed[i].e[1].d;
#pragma unroll TWO
    for (int k = 0; k < TWO; k++) out[i] += size_of_local();
}""")
one = np.dtype([("a", "i1"), ("b", "i4"), ("d", "i8")])
ones, out = blank(4 * 13), zeros(4)
prg.fill(q, (4,), None, ones, blank(4 * 6), blank(4 * 24), out)
assert down(ones, 4, one).tolist() == [(1, i, 2) for i in range(4)]
assert down(out, 4).tolist() == [10] * 4
