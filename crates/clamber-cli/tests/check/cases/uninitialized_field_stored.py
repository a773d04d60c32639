# expect: uninitialized-read
# severity: warning
# mentions: `hit.distance`
# A struct goes to the host with a field unset. Padding, and the rest of an array, may be.
from common import blank, build, q

prg = build("""
typedef struct { char kind; float distance; int path[4]; } Hit;
kernel void partly(global Hit *out) {
    Hit hit;
    hit.kind = 1;
    hit.path[0] = 0;
    *out = hit; // FAULT
}
kernel void wholly(global Hit *out) {
    Hit hit;
    hit.kind = 1;
    hit.distance = 2;
    hit.path[0] = 0;
    *out = hit;
}""")
for kernel in prg.all_kernels():
    kernel(q, (1,), None, blank(24))
