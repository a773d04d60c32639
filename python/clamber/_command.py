"""The `clamber` executable that the package carries."""

import os
import sys

_NAME = "clamber.exe" if os.name == "nt" else "clamber"
PATH = os.path.join(os.path.dirname(os.path.abspath(__file__)), "bin", _NAME)


def main() -> None:
    """Becomes the command."""
    if os.name == "nt":
        import subprocess

        sys.exit(subprocess.call([PATH, *sys.argv[1:]]))
    import signal

    # Python ignores these, and a program under `clamber check` would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PATH, ["clamber", *sys.argv[1:]])


def include_dir() -> str:
    """The directory of Clamber's device headers, for a compiler's `-I` option.

    With it, a kernel can `#include <clamber/stop.h>`. The path needs no quoting.
    """
    import subprocess

    from ._errors import Error

    done = subprocess.run([PATH, "include-dir"], capture_output=True, check=False)
    if done.returncode != 0:
        raise Error(os.fsdecode(done.stderr).strip())
    return os.fsdecode(done.stdout).removesuffix("\n")
