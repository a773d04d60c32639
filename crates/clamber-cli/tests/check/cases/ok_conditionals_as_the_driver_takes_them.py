# expect: clean --kernel checked
# unchecked: kernels
# Builtins that are macros, the preprocessor's operators, search paths, and options from variables.
import os
import tempfile
from pathlib import Path

scratch = tempfile.TemporaryDirectory()
for name, text in [
    ("cpath/only_in_cpath.h", ""),
    ("listed/twice.h", "#define TWICE 1"),
    ("twice.h", "#define TWICE 2"),
    ("listed/nested.h", "#ifdef native_sin\n#define NESTED\n#endif"),
]:
    Path(scratch.name, name).parent.mkdir(exist_ok=True)
    Path(scratch.name, name).write_text(text)
os.chdir(scratch.name)
os.environ["CPATH"] = f"{scratch.name}/cpath"
for name in "POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS_APPEND":
    os.environ[name] = "-DADDED=7 -Dcount=count+1 -cl-single-precision-constant"

from common import build, down, q, zeros

CONDITIONS = [
    "defined(max)",
    "1 /* a comment\n of two lines */ && defined(min)",
    "JOIN(FLT_, RADIX) == 2",
    "defined(inline)",
    "defined(NESTED)",
    "TWICE == 1",
    "ADDED == 7",
    "CLK_LOCAL_MEM_FENCE + CLK_GLOBAL_MEM_FENCE == 3",
    "defined(__STDC_VERSION__)",
    "__SIZEOF_POINTER__ == 8",
    "__has_include(<only_in_cpath.h>)",
    "__has_include(<stddef.h>)",
    '__has_include("nested.h")',
    "__has_builtin(__builtin_ia32_pause)",
    "HAS(__builtin_elementwise_sqrt)",
    "HAS(__builtin_expect)",
    "__has_attribute(ATTRIBUTE)",
    "__has_extension(c_static_assert)",
]
tests = (f"#if {it}\nout[{i + 2}] = 1;\n#endif\n" for i, it in enumerate(CONDITIONS))
BODY = f"""(global int *out) {{
    out[0] = sizeof(1.0) + 10 * sizeof VALUE(FLT_MAX dot) + 1000 * sizeof QUOTED(dot);
#undef count
    int count = 3;
    out[1] = count;
{"".join(tests)}}}"""
HEAD = """
#include <twice.h>
#include "nested.h"
#define HAS(name) __has_builtin(name)
#define JOIN(a, b) a##b
#define QUOTED(x) #x
#define VALUE(x) QUOTED(x)
#define ATTRIBUTE aligned"""
source = f"{HEAD}\nkernel void checked{BODY}\nkernel void native{BODY}"
prg = build(source, "-I", f"{scratch.name}/listed")
length = len(CONDITIONS) + 2
checked, native = zeros(length), zeros(length)
prg.checked(q, (1,), None, checked)
prg.native(q, (1,), None, native)
rows = zip(["sizes", "count", *CONDITIONS], down(checked, length), down(native, length))
differing = [row for row in rows if row[1] != row[2]]
assert not differing, differing
