# expect: clean
# needs: GLOBAL_VARIABLES && !defined(__NV_CL_C_VERSION)
# Two units share variables, some of which point to others, and each has a `static` one of one name.
# NVIDIA cannot link them, with or without the checker.
import pyopencl as cl

from common import ctx, down, q, with_variables, zeros

library = """
global int total = 100, even[4] = {1, 2, 3, 4}, odd[4];
global int *front = even, *back = odd, *end = odd + 4;
static global int calls = 7;
int ticket(void) { return atomic_inc(&calls); }
void add(int x) { atomic_add(&total, x); }
kernel void flip(void) {
    global int *old = front;
    front = back, back = old;
}"""
main = """
extern global int total, even[], *global front, *global back, *global end;
static global struct link { global struct link *next; int calls; } calls = {&calls, 0};
int ticket(void);
void add(int x);
kernel void advance(global int *out) {
    int i = get_global_id(0);
    back[i] = 2 * front[i % 4];
    add(i);
}
kernel void report(global int4 *out) {
    *out = (int4)(total, even[0], end[-1], ticket() + calls.next->next->calls++);
}"""
units = [cl.Program(ctx, text).compile([with_variables()]) for text in (main, library)]
prg, out = cl.link_program(ctx, units), zeros(4)
advance, flip, report = prg.advance, prg.flip, prg.report
for expected in [[106, 1, 8, 7], [112, 4, 8, 9]]:
    advance(q, (4,), None, out)
    flip(q, (1,), None)
    report(q, (1,), None, out)
    assert list(down(out, 4)) == expected
