"""`clamber tune` against Kernel Tuner: the time to come within 3% of the best tiled GEMM.

Needs PyOpenCL and `kernel_tuner`. Every step but `launch` keeps its results in a directory,
so the steps can run at different times, and `report` needs no device.
"""

import argparse
import math
import sys
from pathlib import Path

from clamber_steps import clamber, exhaustive
from peer_steps import peer, peer_live
from report_step import report
from workload import SPACE, launch


def parameter(text: str) -> tuple[str, list[int]]:
    name, _, values = text.partition("=")
    if name not in SPACE:
        raise argparse.ArgumentTypeError(f"{name} is none of {', '.join(SPACE)}")
    return name, [int(value) for value in values.split(",")]


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(required=True)
    for step in (launch, clamber, exhaustive, peer, peer_live, report):
        command = steps.add_parser(step.__name__.replace("_", "-"), help=step.__doc__)
        command.set_defaults(step=step, narrowed=[])
        add = command.add_argument
        if step is not launch:
            add("directory", type=Path, help="where the results are kept")
        if step is launch:
            add("--draw", type=int, help="a seed that picks a variant in its place")
        if step is not report:
            add("--device", required=True, help="a part of the device's name")
            add("--size", type=int, default=2048, help="the side of the matrices")
        if step not in (launch, report):
            about = "other values for a parameter, as NAME=A,B"
            add("-D", dest="narrowed", type=parameter, action="append", help=about)
        if step in (clamber, exhaustive):
            add("--clamber", default="clamber", help="the command to run")
        if step is clamber:
            add("--seeds", type=int, default=5)
            add("--time", help="tune's time limit in seconds")
        if step is peer:
            add(
                "--time",
                type=float,
                default=math.inf,
                help="seconds after which to pause",
            )
        if step is peer_live:
            add("--strategy", required=True, help="a name that `report` prints")
            add("--seed", type=int, default=0)
            add("--time", type=float, default=60, help="seconds after which to stop")
        if step is report:
            add("--seeds", type=int, default=51)
            add("--strategy", action="append", help="simulate only these")
            add(
                "--judge",
                choices=("peer", "clamber"),
                default="peer",
                help="whose table decides",
            )

    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    options = parser.parse_args(words[:split])
    options.extra = words[split + 1 :]
    options.space = SPACE | dict(options.narrowed)
    if options.extra and options.step not in (clamber, exhaustive):
        parser.error("only `clamber` and `exhaustive` pass arguments on")
    if options.step is not report and (options.size <= 0 or options.size % 256):
        parser.error("--size must be a multiple of 256, the longest side of a tile")
    return options


def main() -> None:
    options = parse()
    if options.step not in (launch, report):
        options.directory.mkdir(parents=True, exist_ok=True)
    options.step(options)


if __name__ == "__main__":
    main()
