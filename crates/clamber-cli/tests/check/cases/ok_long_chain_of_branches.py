# expect: clean
# More `else if`s than a compiler lets braces nest. Only the first branch that holds may run.
from common import build, down, q, zeros

chain = " else ".join(f"if (i <= {k}) found = {k};" for k in range(300))
prg = build(f"""
kernel void rank(global int *out) {{
    int i = get_global_id(0), found;
    {chain} else found = -1;
    out[i] = found;
}}""")
out = zeros(302)
prg.rank(q, (302,), None, out)
assert down(out, 302).tolist() == [*range(300), -1, -1]
