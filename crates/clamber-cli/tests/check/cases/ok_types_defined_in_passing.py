# expect: clean
# Types that are defined in return types, parameter lists, casts and compound literals.
from common import build, down, iota, q, zeros

prg = build("""
#define BITS(x) ((union { float f; int i; }){x}).i
static struct Span { int from, to; } span(int i) { struct Span s = {i, i + 2}; return s; }
enum Side { LEFT, RIGHT } side(int i) { return i % 2 ? RIGHT : LEFT; }
enum { NO, YES } yes(void) { return YES; }
global union Word {
    int whole;
    short low;
} *word(global int *p) { return (global union Word *)p; }
kernel void other(global struct Pair { char a; } *pairs) { pairs->a = 0; }
kernel void blend(global struct Pair { int a, b; } *pairs, global int *out) {
    int i = get_global_id(0);
    struct Pair own = pairs[i];
    word(out + i)->whole = span(own.b).to + side(i) + yes();
    if (i == 0) out[i] += BITS(0.0f);
    else ((global struct Cell { int value; } *)out)[i].value += sizeof(struct { int a[3]; });
#if __clang_major__ >= 14
    for (struct { int k; } s = {0}; s.k < 2; s.k++)
#else
    // Older compilers, such as NVIDIA's, let a loop declare only variables.
    struct Count { int k; };
    for (struct Count s = {0}; s.k < sizeof(struct { char a[2]; }); s.k++)
#endif
        out[i] += BITS(1.0f) >> 29;
}""")
out = zeros(3)
prg.blend(q, (3,), None, iota(6), out)
assert down(out, 3).tolist() == [6, 21, 22]
