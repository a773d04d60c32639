"""The step that simulates Kernel Tuner's strategies, and compares the two tuners."""

import argparse
import contextlib
import io
import math
import shlex
import shutil
import statistics
import tempfile
import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from peer_steps import STRATEGIES, cost, read_cache, search
from workload import (
    CLAMBER_RUNS,
    CLAMBER_TABLE,
    ORIGINAL,
    PEER_CACHE,
    PEER_RUNS,
    Json,
    Space,
    Table,
    Variant,
    describe,
    records,
    variant_of,
    variants,
)

MARGIN = 0.03
# A simulated search has stalled after this much processor time without a new variant.
STALL_SECONDS = 2.0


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
