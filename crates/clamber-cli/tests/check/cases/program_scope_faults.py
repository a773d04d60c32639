# expect: out-of-bounds,out-of-bounds,out-of-bounds,data-race,data-race
# needs: GLOBAL_VARIABLES
# Program-scope and static variables are checked as buffers are.
from common import build, q, with_variables, zeros

prg = build(
    """
global int weights[4] = {1, 2, 3, 4};
global int seen[4], total;
void mark(global int *list, int at) { list[at] = 1; } // FAULT
kernel void weigh(global int *out) {
    out[get_global_id(0)] = weights[get_global_id(0)]; // FAULT
}
kernel void visit(void) { mark(seen, get_global_id(0)); }
constant int low[2] = {1, 2}, high[3] = {3, 4, 5};
constant int *constant tables[2] = {low, high};
kernel void look_up(global int *out) { *out = tables[1][2] + tables[*out][2]; } // FAULT
kernel void add(void) { total += get_global_id(0); } // FAULT
int ticket(void) {
    static global int next = 7;
    return next++; // FAULT
}
kernel void queue_up(global int *out) { out[get_global_id(0)] = ticket(); }""",
    with_variables(),
)
prg.weigh(q, (5,), None, zeros(5))
prg.visit(q, (5,), None)
prg.look_up(q, (1,), None, zeros(1))
prg.add(q, (5,), None)
prg.queue_up(q, (5,), None, zeros(5))
