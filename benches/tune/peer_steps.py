"""The steps that run Kernel Tuner."""
# mypy: disable-error-code="import-not-found, import-untyped"

import argparse
import contextlib
import importlib
import random
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from workload import (
    KERNEL,
    ORIGINAL,
    PEER_CACHE,
    PEER_RUNS,
    RESTRICTIONS,
    SOURCE,
    Json,
    Space,
    Variant,
    append,
    cold_caches,
    describe,
    find_device,
    problem,
    variant_of,
    variants,
)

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
MOST_FAILURES = 20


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
