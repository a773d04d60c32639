"""`clamber tune` against Kernel Tuner: the time to come within 3% of the best tiled GEMM.

Needs PyOpenCL and `kernel_tuner`. Every step but `launch` keeps its results in a directory,
so the steps can run at different times, and `report` needs no device.
"""
# mypy: disable-error-code="import-not-found, import-untyped"

import argparse
import contextlib
import importlib
import io
import itertools
import json
import math
import os
import random
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

Json = dict[str, Any]
Space = dict[str, list[int]]
Variant = tuple[int, ...]
# Each variant's kernel time in seconds.
Table = dict[Variant, float]

KERNEL = "gemm"
SOURCE = Path(__file__).with_suffix(".cl")
MARGIN = 0.03

SPACE: Space = {
    "GROUP_X": [8, 16, 32],
    "GROUP_Y": [8, 16, 32],
    "ITEM_X": [2, 4, 8],
    "ITEM_Y": [2, 4, 8],
    "DEPTH": [8, 16, 32],
    "VECTOR": [1, 4],
    "PAD": [0, 4],
    "UNROLL": [1, 8],
}
ORIGINAL = dict(zip(SPACE, (16, 16, 4, 4, 16, 1, 0, 1), strict=True))

# These mean the same in C and in Python, and both tuners get them as they stand.
RESTRICTIONS = [
    # A work-group has from 4 to 32 warps.
    "GROUP_X * GROUP_Y >= 128",
    "GROUP_X * GROUP_Y <= 1024",
    # A work-item has enough sums to repay its reads of local memory.
    "ITEM_X * ITEM_Y >= 8",
    # Unrolling leaves no remainder.
    "DEPTH % UNROLL == 0",
    # Registers and rows of the tiles hold whole vectors.
    "ITEM_X % VECTOR == 0",
    "ITEM_Y % VECTOR == 0",
    "PAD % VECTOR == 0",
    # The work-items share the loading of each tile evenly.
    "(ITEM_Y * DEPTH) % (GROUP_X * VECTOR) == 0",
    "(ITEM_X * DEPTH) % (GROUP_Y * VECTOR) == 0",
    # Neither side of C's tile is more than four times the other.
    "GROUP_X * ITEM_X <= 4 * GROUP_Y * ITEM_Y",
    "GROUP_Y * ITEM_Y <= 4 * GROUP_X * ITEM_X",
    # The sums take at most a quarter of a multiprocessor's registers.
    "GROUP_X * ITEM_X * GROUP_Y * ITEM_Y <= 16384",
    # The tiles fit in 48 KiB, and leave some bytes for the driver.
    "4 * DEPTH * (GROUP_X * ITEM_X + GROUP_Y * ITEM_Y + PAD) < 49152",
]

# Bayesian optimisation by default refits its model less often when variants cost no time, as in a
# simulation. Its method "multi-fast" does what the default does at real costs.
UNSTARTED = [
    "brute_force",
    "random_sample",
    "bayes_opt:multi-fast",
    "bayes_opt:multi-advanced",
    "bayes_opt:ei",
    "hybrid_vndx",
    "adaptive_tabu_greywolf",
]
# These accept a starting point. Clamber knows the original, so they also run from it.
STARTED = [
    "genetic_algorithm",
    "dual_annealing",
    "simulated_annealing",
    "diff_evo",
    "pso",
    "firefly_algorithm",
    "basinhopping",
    "greedy_ils",
    "greedy_mls",
    "ordered_greedy_mls",
    "mls",
]
FROM_ORIGINAL = "+original"
STRATEGIES = UNSTARTED + [
    name + start for name in STARTED for start in ("", FROM_ORIGINAL)
]
# A simulated search has stalled after this much processor time without a new variant.
STALL_SECONDS = 2.0
MOST_FAILURES = 20

PEER_CACHE = "peer.json"
PEER_RUNS = "peer-live.jsonl"
CLAMBER_TABLE = "exhaustive.json"
CLAMBER_RUNS = "clamber.jsonl"


def variants(space: Space) -> list[Variant]:
    rule = compile(" and ".join(RESTRICTIONS), "restrictions", "eval")
    every = itertools.product(*space.values())
    return [each for each in every if eval(rule, dict(zip(space, each, strict=True)))]


def variant_of(values: Mapping[str, Any]) -> Variant:
    return tuple(int(values.get(name, value)) for name, value in ORIGINAL.items())


def describe(variant: Variant) -> str:
    return " ".join(
        f"{name}={value}" for name, value in zip(SPACE, variant, strict=True)
    )


def problem(size: int) -> tuple[list[Any], Any, float]:
    """The kernel's arguments, the right product, and the error to allow in it."""
    a, b = np.random.default_rng(1).uniform(-1, 1, (2, size, size)).astype(np.float32)
    product = (a.astype(np.float64) @ b.astype(np.float64)).astype(np.float32)
    return [np.int32(size), a, b, np.zeros_like(a)], product, 1e-6 * size


def find_device(fragment: str) -> tuple[int, int, Any]:
    """The platform's index, the device's index in it, and the device."""
    import pyopencl as cl

    seen = []
    for platform_index, platform in enumerate(cl.get_platforms()):
        with contextlib.suppress(cl.Error):
            for index, device in enumerate(platform.get_devices()):
                seen.append(f"{device.name} ({platform.name})")
                if fragment.lower() in seen[-1].lower():
                    return platform_index, index, device
    raise SystemExit(f"no device matches {fragment!r} among {seen}")


@contextlib.contextmanager
def cold_caches() -> Iterator[None]:
    """Gives this process and its children empty caches. Drivers read these when they load."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root:
        names = ("CLAMBER_CACHE_DIR", "CUDA_CACHE_PATH", "POCL_CACHE_DIR")
        caches = {name: tempfile.mkdtemp(dir=root) for name in names}
        with mock.patch.dict(os.environ, caches, PYOPENCL_NO_CACHE="1"):
            yield


def append(path: Path, record: Json) -> None:
    with path.open("a") as file:
        file.write(json.dumps(record) + "\n")


def records(path: Path) -> list[Json]:
    return (
        [json.loads(line) for line in path.read_text().splitlines()]
        if path.exists()
        else []
    )


def launch(options: argparse.Namespace) -> None:
    """Runs the original once and checks it against NumPy."""
    import pyopencl as cl

    device = find_device(options.device)[2]
    context = cl.Context([device])
    queue = cl.CommandQueue(
        context, properties=cl.command_queue_properties.PROFILING_ENABLE
    )
    original = ORIGINAL
    if options.draw is not None:
        drawn = random.Random(options.draw).choice(variants(SPACE))
        original = dict(zip(SPACE, drawn, strict=True))
    defines = [f"-D{name}={value}" for name, value in original.items()]
    kernel = cl.Kernel(cl.Program(context, SOURCE.read_text()).build(defines), KERNEL)
    (size, *matrices), product, error = problem(options.size)
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(context, flags, hostbuf=matrix) for matrix in matrices]
    items = (options.size // original["ITEM_X"], options.size // original["ITEM_Y"])
    event = kernel(
        queue, items, (original["GROUP_X"], original["GROUP_Y"]), size, *buffers
    )
    cl.enqueue_copy(queue, matrices[2], buffers[2])
    if not np.allclose(matrices[2], product, atol=error):
        raise SystemExit("the product differs from NumPy's")
    print(
        f"{device.name}: right, in {(event.profile.end - event.profile.start) / 1e6:.3f} ms"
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
        host = [sys.executable, __file__, "launch", "--device", options.device]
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


class Stop(BaseException):
    """Ends a search. It is no `Exception`, so that no strategy catches it."""


def cost(result: Json) -> float:
    """The seconds that Kernel Tuner spent on a variant itself, without its own overheads."""
    return (
        float(
            result["compile_time"]
            + result["verification_time"]
            + result["benchmark_time"]
        )
        / 1e3
    )


def search(
    strategy: str,
    seed: int,
    size: int,
    space: Space,
    stop: Callable[[Mapping[Variant, Json]], bool],
    **settings: Any,
) -> dict[Variant, Json]:
    """Runs Kernel Tuner until `stop` says so, and gives the variants in the order first tried.

    A strategy is written NAME[:METHOD][+original]. It may try as many variants as there are.
    """
    from kernel_tuner import tune_kernel, util
    from kernel_tuner.runners.sequential import SequentialRunner
    from kernel_tuner.runners.simulation import SimulationRunner

    name, _, method = strategy.removesuffix(FROM_ORIGINAL).partition(":")
    choices: Json = (
        {} if name == "brute_force" else {"max_fevals": len(variants(space))}
    )
    if method:
        choices["method"] = method
    if strategy.endswith(FROM_ORIGINAL):
        choices["x0"] = list(ORIGINAL.values())

    runner_class = (
        SimulationRunner if settings.get("simulation_mode") else SequentialRunner
    )
    run_batch = runner_class.run
    tried: dict[Variant, Json] = {}
    failures: list[Variant] = []

    def attempt(runner: Any, values: Any, tuning: Any) -> Any:
        """Records a failure that would otherwise end every resumed run at the same variant."""
        began = time.perf_counter()
        try:
            return run_batch(runner, [values], tuning)[0]
        except Exception as error:
            failures.append(tuple(values))
            if runner.simulation_mode or len(failures) > MOST_FAILURES:
                raise
            print(f"{describe(failures[-1])} failed: {error}", file=sys.stderr)
            result: Json = dict(zip(space, values, strict=True))
            result["__error__"] = util.RuntimeFailedConfig()
            result["compile_time"] = (time.perf_counter() - began) * 1e3
            result["verification_time"] = result["benchmark_time"] = 0
            util.store_cache(
                ",".join(map(str, values)), result, tuning.cachefile, tuning.cache
            )
            return result

    # Brute force takes no time limit and no strategy stops at a target, so batches are split.
    def run_singly(runner: Any, batch: Any, tuning: Any) -> list[Any]:
        results = []
        for values in batch:
            if stop(tried):
                raise Stop
            results.append(result := attempt(runner, values, tuning))
            if result:
                tried.setdefault(
                    variant_of(result), result | {"at": time.perf_counter()}
                )
        if not results and stop(tried):
            raise Stop
        return results

    random.seed(seed)
    np.random.seed(seed)
    with mock.patch.object(runner_class, "run", run_singly), contextlib.suppress(Stop):
        tune_kernel(
            KERNEL,
            SOURCE.read_text(),
            (size, size),
            tune_params=space,
            restrictions=list(RESTRICTIONS),
            block_size_names=["GROUP_X", "GROUP_Y"],
            grid_div_x=["GROUP_X", "ITEM_X"],
            grid_div_y=["GROUP_Y", "ITEM_Y"],
            lang="OpenCL",
            strategy=name,
            strategy_options=choices,
            quiet=True,
            **settings,
        )
    return tried


def search_device(
    options: argparse.Namespace, strategy: str, seed: int, cache: Path | None
) -> Json:
    """Runs Kernel Tuner on the device from cold caches, for about `options.time` at most."""
    with cold_caches():
        # Kernel Tuner imports CuPy late if it is installed, and is not to be charged for that.
        with contextlib.suppress(ImportError):
            importlib.import_module("cupy")
        importlib.import_module("kernel_tuner")
        platform, index, device = find_device(options.device)
        arguments, product, error = problem(options.size)
        start = time.perf_counter()
        tried = search(
            strategy,
            seed,
            options.size,
            options.space,
            lambda _: time.perf_counter() - start > options.time,
            arguments=arguments,
            answer=[None, None, None, product],
            atol=error,
            platform=platform,
            device=index,
            cache=cache,
        )
        wall = time.perf_counter() - start
    trace = [
        {"variant": variant, "at": result["at"] - start, "cost": cost(result)}
        for variant, result in tried.items()
    ]
    setting = {"device": device.name, "size": options.size, "space": options.space}
    return setting | {"strategy": strategy, "seed": seed, "wall": wall, "trace": trace}


def read_cache(path: Path) -> tuple[Json, dict[Variant, Json]]:
    from kernel_tuner import util

    cache = util.read_cache(str(path), open_cache=False)
    return cache, {variant_of(result): result for result in cache["cache"].values()}


def peer(options: argparse.Namespace) -> None:
    """Has Kernel Tuner time every variant, resuming from its cache file."""
    path = options.directory / PEER_CACHE
    record = search_device(options, "brute_force", 0, path)
    results, every = read_cache(path)[1], variants(options.space)
    left = sum(variant not in results for variant in every)
    failed = sum("__error__" in result for result in results.values())
    print(
        f"{record['device']}: {record['wall']:.1f} s; {len(every) - left} of {len(every)} variants "
        f"done, {failed} failed; {'run this step again' if left else 'complete'}"
    )


def peer_live(options: argparse.Namespace) -> None:
    """Runs one of Kernel Tuner's strategies on the device, to confirm the simulation."""
    record = search_device(options, options.strategy, options.seed, None)
    append(options.directory / PEER_RUNS, record)
    print(
        f"{record['device']}: {len(record['trace'])} variants in {record['wall']:.1f} s"
    )


@dataclass
class Judge:
    """The one table of times by which both tuners' variants are rated."""

    table: Table

    def __post_init__(self) -> None:
        self.best = min(self.table.values())
        self.close = {
            variant for variant in self.table if self.excess(variant) <= MARGIN
        }

    def excess(self, variant: Variant) -> float:
        return self.table.get(variant, math.inf) / self.best - 1


def simulate(
    strategy: str, seed: int, size: int, space: Space, cache: Path, judge: Judge
) -> float:
    """The real cost of the variants tried up to the first close one, or infinity."""
    count, progressed = 0, math.inf

    def stop(tried: Mapping[Variant, Json]) -> bool:
        nonlocal count, progressed
        if len(tried) > count:
            count, progressed = len(tried), time.process_time()
        return (
            not judge.close.isdisjoint(tried)
            or time.process_time() - progressed > STALL_SECONDS
        )

    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        tried = search(
            strategy,
            seed,
            size,
            space,
            stop,
            arguments=[],
            cache=cache,
            simulation_mode=True,
        )
    return math.inf if judge.close.isdisjoint(tried) else sum(map(cost, tried.values()))


def report_strategies(
    options: argparse.Namespace, size: int, space: Space, judge: Judge
) -> tuple[float, str]:
    """Prints each strategy's figures, and gives the least median and its strategy."""
    print(
        f"\nKernel Tuner, simulated with {options.seeds} seeds: seconds to a close variant."
    )
    print(
        "Only building, verifying and timing count, and its start and its own work are free."
    )
    print(f"{'strategy':32}{'median':>9}{'25%':>9}{'75%':>9}{'arrived':>10}")
    medians = []
    with tempfile.TemporaryDirectory() as root:
        # Kernel Tuner may write to the file even in a simulation.
        cache = shutil.copyfile(options.directory / PEER_CACHE, Path(root, PEER_CACHE))
        for strategy in options.strategy or STRATEGIES:
            seeds = range(1 if strategy == "brute_force" else options.seeds)
            costs, errors = [], []
            for seed in seeds:
                try:
                    costs.append(simulate(strategy, seed, size, space, cache, judge))
                except Exception as error:  # noqa: BLE001
                    errors.append(error)
            row = f"{strategy:32}"
            if costs:
                costs.sort()
                medians.append((statistics.median(costs), strategy))
                quarter = len(costs) // 4
                row += f"{medians[-1][0]:9.2f}{costs[quarter]:9.2f}{costs[-1 - quarter]:9.2f}"
                row += f"{sum(map(math.isfinite, costs))}/{len(costs)}".rjust(10)
            if errors:
                row += f"  {len(errors)} left out for errors such as {errors[0]!r}"
            print(row, flush=True)
    return min(medians, default=(math.inf, "none"))


def report_clamber(runs: list[Json], judge: Judge, peer_seconds: float) -> None:
    for extra in dict.fromkeys(shlex.join(record["extra"]) for record in runs):
        print(f"\nclamber tune {extra}".rstrip())
        print(
            f"{'seed':>6}{'process, s':>12}{'first close, s':>16}{'timed':>7}{'pick':>9}"
        )
        arrivals, answers = [], []
        for record in runs:
            if shlex.join(record["extra"]) != extra:
                continue
            output = record["output"]
            timed = [output["original"], *output["results"]]
            close = (
                each for each in timed if variant_of(each["defines"]) in judge.close
            )
            arrivals.append(min((each["found_at"] for each in close), default=math.inf))
            excess = judge.excess(variant_of(output["best"]["defines"]))
            answers.append(record["wall"] if excess <= MARGIN else math.inf)
            print(
                f"{record['seed']:6}{record['wall']:12.2f}{arrivals[-1]:16.2f}"
                f"{len(output['results']):7}{excess:+9.1%}"
            )
        print(f"{sum(map(math.isfinite, answers))} of {len(answers)} picks are close.")
        for what, times in (
            ("first close variant", arrivals),
            ("exit with a close pick", answers),
        ):
            median = statistics.median(times)
            ratio = f"; the peer needs {peer_seconds / median:.1f} times that"
            print(
                f"Median to the {what}: {median:.2f} s{ratio if 0 < median < math.inf else ''}"
            )


def report_live(runs: list[Json], results: dict[Variant, Json], judge: Judge) -> None:
    for record in runs:
        trace = record["trace"]
        close = (step["at"] for step in trace if tuple(step["variant"]) in judge.close)
        print(
            f"\nLive {record['strategy']}, seed {record['seed']}: first close variant at "
            f"{min(close, default=math.inf):.2f} s. Its {len(trace)} variants took "
            f"{record['wall']:.2f} s in all and {sum(step['cost'] for step in trace):.2f} s "
            "themselves, for which the simulation charges "
            f"{sum(cost(results[tuple(step['variant'])]) for step in trace):.2f} s."
        )


def cross_check(peers: Judge, ours: Judge) -> None:
    shared = peers.table.keys() & ours.table.keys()
    ratios = [ours.table[variant] / peers.table[variant] for variant in shared]
    low, middle, high = np.percentile(ratios, [5, 50, 95])
    print(
        f"\n{len(shared)} variants are in both tables, and "
        f"{len(peers.table.keys() ^ ours.table.keys())} in one only. Clamber's time over Kernel "
        f"Tuner's has a median of {middle:.3f}, and 90% lie from {low:.3f} to {high:.3f}."
    )
    print(f"{'close by either table':77}{'peer':>8}{'clamber':>9}")
    for variant in sorted(peers.close | ours.close, key=peers.excess):
        print(
            f"{describe(variant):77}{peers.excess(variant):+8.1%}{ours.excess(variant):+9.1%}"
        )


def report(options: argparse.Namespace) -> None:
    """Simulates Kernel Tuner's strategies from its cache file, and compares the tuners."""
    if not (options.directory / PEER_CACHE).exists():
        raise SystemExit(
            f"{options.directory} has no {PEER_CACHE}: run the step `peer`"
        )
    cache, results = read_cache(options.directory / PEER_CACHE)
    device, size, space = (
        cache["device_name"],
        cache["problem_size"][0],
        cache["tune_params"],
    )
    if results.keys() != set(variants(space)):
        raise SystemExit(
            f"{PEER_CACHE} has {len(results)} of {len(variants(space))} variants"
        )
    tables, runs, live = (
        records(options.directory / name)
        for name in (CLAMBER_TABLE, CLAMBER_RUNS, PEER_RUNS)
    )
    for record in tables + runs + live:
        if (record["size"], record["space"]) != (size, space):
            raise SystemExit("the steps were run with different sizes or spaces")
        if (other := record.get("output", record)["device"]).strip() != device.strip():
            print(
                f"Warning: {PEER_CACHE} is from {device}, and another result is from {other}."
            )

    times = {
        key: each["time"] / 1e3
        for key, each in results.items()
        if "__error__" not in each
    }
    judges = {"peer": Judge(times)}
    walls = {"peer": sum(map(cost, results.values()))}
    for record in tables:
        timed = [record["output"]["original"], *record["output"]["results"]]
        judges["clamber"] = Judge(
            {variant_of(each["defines"]): each["seconds"] for each in timed}
        )
        walls["clamber"] = record["wall"]
    if options.judge not in judges:
        raise SystemExit(
            f"{options.directory} has no {CLAMBER_TABLE}: run the step `exhaustive`"
        )

    print(
        f"{device}; N = {size}; {len(results)} variants; close is within {MARGIN:.0%}"
    )
    for name, judge in judges.items():
        excesses = [judge.excess(variant) for variant in judge.table]
        print(
            f"Exhaustive, {name}: {len(excesses)} timed in {walls[name]:.1f} s, "
            f"{len(judge.close)} close; best {judge.best * 1e3:.4f} ms "
            f"({2 * size**3 / judge.best / 1e9:,.0f} GFLOP/s), original "
            f"{judge.excess(variant_of(ORIGINAL)):+.0%}, median "
            f"{statistics.median(excesses):+.0%}, worst {max(excesses):+.0%}"
        )
    if tables:
        cross_check(judges["peer"], judges["clamber"])

    judge = judges[options.judge]
    print(f"\nEverything below is judged by the exhaustive table of: {options.judge}.")
    seconds, strongest = report_strategies(options, size, space, judge)
    print(f"The strongest on {device} is {strongest}, with {seconds:.2f} s.")
    report_live(live, results, judge)
    report_clamber(runs, judge, seconds)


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
