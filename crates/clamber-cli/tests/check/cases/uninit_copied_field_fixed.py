# expect: clean
# A struct may be copied with a field unset, if nothing reads that field.
from common import build, down, q, zeros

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
float reach(Hit given) { return given.found ? given.distance : 1; }
kernel void copies(global float *out) {
    const int i = get_global_id(0);
    const Hit first = recast(i);
    Hit all[2] = {0};
    all[i % 2] = cast(i);
    out[i] = first.found ? first.distance : 1;
    out[i] += all[i % 2].found ? all[i % 2].distance : all[1 - i % 2].distance;
    out[i] += reach(cast(i));
}
""")
out = zeros(3, "f4")
prg.copies(q, (3,), None, out)
assert list(down(out, 3, "f4")) == [2, 6, 21]
