# expect: clean
# Each kind of node and type in clang's dump that is not an operator or a plain number.
from common import build, down, q, zeros

prg = build("""
typedef struct Node Node;
struct Node { int value; Node *next; };
typedef struct { int a; struct { int b, c; } inner; } Nest;
typedef int T;
constant sampler_t sampler = CLK_FILTER_NEAREST;
global int (*rows(global int *p))[4] { return (global int (*)[4])p; }
kernel void blend(global T *out) {
    int name(void);
    Node last = {1}, first = {.next = &last, .value = 2};
    Nest nest = {.inner = {3, 4}, .inner.c = 5};
    int few[4] = {6};
    __typeof__(first.value) same = 0;
    __typeof__(*out) *fourth = &(*rows(out))[3];
    int4 lanes = __builtin_shufflevector((int4)(7), (int4)(8), 0, 1, 4, 5);
    float4 real = __builtin_convertvector(lanes, float4);
    out[0] = first.next->value + nest.inner.c + few[3] + (same ?: 9) + (int)real.w;
    out[1] = ({ int t = name(); t; }) + sizeof "ab" + vec_step(real);
    out[2] = __builtin_types_compatible_p(T, int) + __builtin_offsetof(Nest, inner) + (&few[2] - few);
    {
        typedef char T;
        *fourth = (T)1;
    }
}
int name(void) { return sizeof __func__; }""")
out = zeros(4)
prg.blend(q, (1,), None, out)
assert down(out, 4).tolist() == [23, 12, 7, 1]
