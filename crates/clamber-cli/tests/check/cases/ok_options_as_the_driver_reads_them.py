# expect: clean --kernel checked --skip-checks api
# unchecked: kernels
# Drivers differ in what they make of quotes, and in whether an option beats their own macro.
import pyopencl as cl

from common import build, down, q, zeros

BODY = """(global int *out) {
#undef LATER
#define LATER 5
    out[0] = V;
}"""
SOURCE = f"kernel void checked{BODY}\nkernel void native{BODY}"
built = 0
for options in [
    "-D V='0'",
    '-D V="1 + 2" -DV2=x,y',
    r"-DV=sizeof(\"ab\")",
    '-DV=sizeof("abcdefghijk")',
    "-DLATER=1 -DV=(LATER*LATER)",
    "-DJOIN(a,b)=a##b -DTWICE(a)=2*a -DV=TWICE(JOIN(1,2))",
    "-DFLT_DIG=3 -DV=FLT_DIG",
    "-Dmax=min -DV=max(1,2) -w",
]:
    try:
        prg = build(SOURCE, options)
    except cl.RuntimeError:
        continue
    built += 1
    checked, native = zeros(1), zeros(1)
    prg.checked(q, (1,), None, checked)
    prg.native(q, (1,), None, native)
    assert down(checked, 1) == down(native, 1), options
assert built >= 4
