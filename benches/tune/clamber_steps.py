"""The steps that run `clamber tune`."""

import argparse
import contextlib
import json
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from workload import (
    CLAMBER_RUNS,
    CLAMBER_TABLE,
    KERNEL,
    RESTRICTIONS,
    SOURCE,
    Json,
    append,
    cold_caches,
    describe,
    variant_of,
)


def run(command: list[str]) -> str:
    finished = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if finished.returncode != 0:
        status = finished.returncode
        raise SystemExit(
            f"{finished.stdout}\nstatus {status} from {shlex.join(command)}"
        )
    return finished.stdout


@contextlib.contextmanager
def captured(options: argparse.Namespace, *extra: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as root:
        directory = Path(root, "captures")
        host = [
            sys.executable,
            str(SOURCE.with_suffix(".py")),
            "launch",
            "--device",
            options.device,
        ]
        host += ["--size", str(options.size), *extra]
        with cold_caches():
            print(
                run([options.clamber, "capture", "-o", str(directory), "--", *host]),
                end="",
            )
        folders = list(directory.glob(f"*-{KERNEL}"))
        if len(folders) != 1:
            raise SystemExit(
                f"expected one capture of {KERNEL}, and found {len(folders)}"
            )
        yield folders[0]


def tune(options: argparse.Namespace, folder: Path, extra: list[str]) -> Json:
    """Times one whole `clamber tune` process from cold caches."""
    command = [
        options.clamber,
        "tune",
        str(folder),
        "--device",
        options.device,
        "--json",
    ]
    for name, values in options.space.items():
        command += ["-D", f"{name}={','.join(map(str, values))}"]
    command += ["--global-size", f"{options.size}/ITEM_X,{options.size}/ITEM_Y"]
    for restriction in RESTRICTIONS:
        command += ["--require", restriction]
    with cold_caches():
        start = time.perf_counter()
        printed = run(command + extra)
        wall = time.perf_counter() - start
    output = json.loads(printed)
    return {
        "size": options.size,
        "space": options.space,
        "wall": wall,
        "output": output,
    }


def summary(record: Json) -> str:
    output, best = record["output"], record["output"]["best"]
    return (
        f"{output['device']}: {record['wall']:.2f} s, {len(output['results'])} timed, "
        f"{len(output['rejected'])} rejected, best {best['seconds'] * 1e3:.4f} ms with "
        f"{describe(variant_of(best['defines']))}"
    )


def clamber(options: argparse.Namespace) -> None:
    """Captures a launch and tunes it, once for each seed. Arguments after -- go to tune."""
    extra = (["--time", options.time] if options.time else []) + options.extra
    for seed in range(1, options.seeds + 1):
        # The search starts from the original, so one that happened to suit it would flatter it.
        with captured(options, "--draw", str(seed)) as folder:
            record = tune(options, folder, ["--seed", str(seed), *extra])
        append(
            options.directory / CLAMBER_RUNS, record | {"seed": seed, "extra": extra}
        )
        print(f"seed {seed}: {summary(record)}", flush=True)


def exhaustive(options: argparse.Namespace) -> None:
    """Has Clamber time every variant. Arguments after -- go to tune."""
    with captured(options) as folder:
        record = tune(options, folder, ["--exhaustive", *options.extra])
    (options.directory / CLAMBER_TABLE).write_text(json.dumps(record) + "\n")
    print(summary(record))
