# expect: out-of-bounds
# mentions: in this call of `at`
# 32,768 chains of calls lead to one access, which is more than a kernel may have sites. The chain
# nearest the kernel is still told apart.
from common import build, q, zeros

levels = "".join(
    f"int sum{n + 1}(global int *p) {{ return sum{n}(p) + sum{n}(p); }}\n"
    for n in range(15)
)
prg = build(f"""
int at(global int *p, int i) {{ return p[i]; }}
int sum0(global int *p) {{ return at(p, 0); }}
{levels}
kernel void total(global int *v, global int *out) {{
    *out = sum15(v);
    *out += at(v, 4); // FAULT
}}""")
prg.total(q, (1,), None, zeros(4), zeros(1))
