# expect: clean
# A list that is linked across shared allocations, and arguments that point into the middle of one.
import numpy as np
import pyopencl as cl

from common import build, down, q, shared, zeros

prg = build("""
typedef struct Node { global struct Node *next; long value; } Node;
kernel void walk(global void *head, global long *out) {
    long sum = 0;
    for (global Node *node = head; node; node = node->next) sum += node->value++;
    *out = sum;
}
kernel void twice(global const int *from, global int *to) {
    to[get_global_id(0)] = 2 * from[get_global_id(0)] + from[-1];
}
kernel void backwards(global const ulong *ends, global long *out) {
    *out = ((global const int *)ends[0])[-1];
}""")
address, out = 0, zeros(1, np.int64)
for value in range(1, 41):
    head = shared(np.array([address, value], np.uint64))
    address = head.svm_ptr
for total in [820, 860]:
    prg.walk(q, (1,), None, head, out)
    assert down(out, 1, np.int64) == total

v = shared(np.arange(16, dtype=np.int32))
view = np.frombuffer(v.buf, np.int32)
prg.twice(q, (4,), None, cl.SVM(view[3:]), cl.SVM(view[12:]))
prg.backwards(q, (1,), None, shared(np.array([v.svm_ptr + 64], np.uint64)), out)
assert down(out, 1, np.int64) == 14
