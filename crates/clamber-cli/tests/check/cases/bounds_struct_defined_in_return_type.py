# expect: out-of-bounds
from common import build, q, zeros

prg = build("""
struct Span {
    int from, to;
} span(int i) { struct Span s = {i, i + 2}; return s; }
kernel void ends(global int *out) {
    out[get_global_id(0)] = span(get_global_id(0)).to; // FAULT
}""")
prg.ends(q, (9,), None, zeros(8))
