# expect: uninitialized-read,uninitialized-read,uninitialized-read
# advises: copied
# A miss has no distance, which goes unset through returns, a first value, an assignment and an argument.
from common import build, q, zeros

prg = build("""
typedef struct { char found; float distance; int path[2]; } Hit;
Hit cast(int found) {
    Hit hit;
    hit.found = found;
    if (found > 1) return (Hit){1, 7};
    if (found) hit.distance = 2;
    return hit;
}
Hit recast(int found) { return cast(found); }
float reach(Hit given) { return given.distance; } // FAULT
kernel void copies(global float *out) {
    const int i = get_global_id(0);
    const Hit first = recast(i);
    Hit all[2] = {0};
    all[i % 2] = cast(i);
    out[i] = first.distance; // FAULT
    out[i] += all[i % 2].distance; // FAULT
    out[i] += reach(cast(i));
}
""")
prg.copies(q, (3,), None, zeros(3, "f4"))
