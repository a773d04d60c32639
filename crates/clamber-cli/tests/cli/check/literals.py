"""Builds kernels from each kind of Python string. Each overruns at `v[9]`."""

import os
import sys
import textwrap
from pathlib import Path

import pyopencl as cl

sys.path.insert(0, ".hidden")
from elsewhere import IMPORTED

PLAIN = """
kernel void first(global int *v) { v[0] = 1; }
kernel void plain(global int *v) {
    v[9] = 1;
}
"""
RAW = r"""
#define TWO \
    2
kernel void raw(global int *v) {
    if (v[0] == '\t') return;
    v[9] = TWO;
}"""
ESCAPED = "kernel void escaped(global int *v) {\n\tv[0] = '\\0';\n\tv[9] = 1;\n}\n"
DEDENTED = """\
        kernel void dedented(global int *v) {
            v[9] = 1;
        }"""
TYPE = "int"
FORMATTED = f"""
kernel void formatted(global int *v) {{
    {TYPE} three = 3;
    v[9] = three;
}}"""
SOURCES = {
    "plain": PLAIN,
    "raw": RAW,
    "escaped": ESCAPED,
    "dedented": textwrap.dedent(DEDENTED),
    "formatted": FORMATTED,
    "imported": IMPORTED,
    "wrapped": "#define N 1\n\n" + Path("wrapped.cl").read_text() + "\ntypedef int t;",
}

devices = [it for platform in cl.get_platforms() for it in platform.get_devices()]
context = cl.Context([it for it in devices if os.environ["TEST_DEVICE"] in it.name][:1])
queue, buffer = cl.CommandQueue(context), cl.Buffer(context, 0, 4)
cl.enqueue_copy(queue, buffer, bytes(4))
for name, source in SOURCES.items():
    cl.Kernel(cl.Program(context, source).build(), name)(queue, (1,), None, buffer)
    queue.finish()
