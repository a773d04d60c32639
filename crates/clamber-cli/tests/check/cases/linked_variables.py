# expect: data-race,out-of-bounds
# needs: GLOBAL_VARIABLES
# mentions: past the end of `large`
# One unit reads a variable that the other writes, and a pointer that a kernel has moved is overrun.
import pyopencl as cl

from common import ctx, q, with_variables, zeros

library = """
global int total, small[2], large[4], *cursor = small;
void set(int x) { total = x; } // FAULT
kernel void grow(void) { cursor = large; }"""
main = """
extern global int total, *global cursor;
void set(int x);
kernel void use(global int *out) {
    if (get_global_id(0) == 0) set(1);
    else cursor[get_global_id(0)] = total; // FAULT
}"""
units = [cl.Program(ctx, text).compile([with_variables()]) for text in (main, library)]
prg = cl.link_program(ctx, units)
prg.grow(q, (1,), None)
prg.use(q, (5,), None, zeros(1))
