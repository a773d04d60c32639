# expect: out-of-bounds,out-of-bounds,out-of-bounds,out-of-bounds,data-race,data-race,access-violation,access-violation
# mentions: past the end of the shared memory that
# Faults in shared virtual memory, through arguments and through pointers that are stored in it.
import numpy as np
import pyopencl as cl

from common import build, q, shared, zeros

prg = build("""
typedef struct { global int *values; long length; } Row;
kernel void next(global const int *v, global int *out) {
    out[get_global_id(0)] = v[get_global_id(0) + 1]; // FAULT
}
kernel void last(global const Row *rows, global int *out) {
    global const Row *row = rows + get_global_id(0);
    out[get_global_id(0)] = *(row->values + row->length + 1); // FAULT
}
kernel void first(global const Row *rows, global int *out) {
    out[get_global_id(0)] = rows[get_global_id(0)].values[0]; // FAULT
}
kernel void before(global int *v) {
    v[-2] = v[-1];
    v[-3] = 0; // FAULT
}
kernel void stamp(global const Row *rows) {
    rows[get_global_id(0)].values[0] = get_global_id(0); // FAULT
}
kernel void both(global const Row *rows, global int *v) {
    v[get_global_id(0)] = rows->values[get_global_id(0) + 1]; // FAULT
}
kernel void fill(global int *v) {
    v[get_global_id(0)] = 1; // FAULT
}""")


def rows(*pairs):
    return shared(np.array(pairs, np.uint64))


v, out = shared(np.arange(50, dtype=np.int32)), zeros(50)
whole = (v.svm_ptr, 50)
prg.next(q, (50,), None, v, out)
prg.last(q, (1,), None, rows(whole), out)
prg.first(q, (2,), None, rows(whole, (0, 0)), out)
prg.before(q, (1,), None, cl.SVM(np.frombuffer(v.buf, np.int32)[2:]))
prg.stamp(q, (2,), None, rows(whole, whole))
prg.both(q, (8,), None, rows(whole), v)
with v.map_rw(q):
    prg.fill(q, (8,), None, v)
    prg.stamp(q, (1,), None, rows(whole))
    q.finish()
