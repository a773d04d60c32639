"""Clamber's formulas against pyoperon's: `python3 operon_quality.py TABLE.csv...`.

A table has a header, and its last column is the target. For each seed both get the same
random 75% of the rows and the same time, and their printed formulas are sized alike and
scored by NumPy on the other 25%. To give both the same cores, run this under `taskset`.
"""
# mypy: disable-error-code="import-not-found, import-untyped"

import argparse
import ast
import json
import math
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import TypedDict

import numpy
from pyoperon.sklearn import SymbolicRegressor
from sklearn.ensemble import RandomForestRegressor

from formulas import CLAMBER, TARGET, Columns, evolve, r2, size, write_table

SIDES = ("operon", "clamber")
SYMBOLS = "add,sub,mul,div,pow,sin,cos,exp,log,sqrt,square,tanh,abs,constant,variable"
TRAINING_SHARE = 0.75
# Operon prints a fixed number of decimals, and the least float has 45 zeros.
DECIMALS = 54


class Entry(TypedDict):
    """A formula, with its R² on the rows that its side got and on the others."""

    formula: str
    size: int
    train: float
    test: float


class Run(TypedDict):
    """One side's search with one seed."""

    settings: str
    seconds: float
    best: Entry
    front: list[Entry]


# By table, side and seed.
Results = dict[str, dict[str, dict[str, Run]]]
# The best formula, the front and the wall time.
Found = tuple[str, list[str], float]


def split(table: Path, seed: int) -> tuple[Columns, Columns]:
    """The training rows and the held-out rows."""
    rows = numpy.loadtxt(table, delimiter=",", skiprows=1)
    numpy.random.default_rng(seed).shuffle(rows)
    names = [*(f"x{column}" for column in range(rows.shape[1] - 1)), TARGET]
    train, test = numpy.split(rows, [round(TRAINING_SHARE * len(rows))])
    return dict(zip(names, train.T)), dict(zip(names, test.T))


def run_operon(train: Columns, seed: int, options: argparse.Namespace) -> Found:
    """Search with NSGA-II on fit and length, and Levenberg-Marquardt for constants."""
    names = [name for name in train if name != TARGET]
    inputs = numpy.column_stack([train[name] for name in names])
    # Choosing by description length needs the noise's scale. The default of 1 would
    # choose by the target's units, so a forest estimates it, outside Operon's time.
    forest = RandomForestRegressor(oob_score=True, random_state=seed)
    residuals = forest.fit(inputs, train[TARGET]).oob_prediction_ - train[TARGET]
    regressor = SymbolicRegressor(
        allowed_symbols=SYMBOLS,
        objectives=["r2", "length"],
        optimizer="lm",
        optimizer_iterations=options.iterations,
        max_length=options.max_length,
        model_selection_criterion=options.selection,
        uncertainty=[math.sqrt(numpy.mean(residuals**2))],
        generations=10**9,
        max_evaluations=sys.maxsize,
        max_time=options.time,
        n_threads=options.threads,
        random_state=seed,
    )
    start = time.perf_counter()
    regressor.fit(inputs, train[TARGET])
    wall = time.perf_counter() - start

    def text(tree: object) -> str:
        printed = regressor.get_model_string(tree, DECIMALS, names)
        return ast.unparse(ast.parse(printed.replace("^", "**")))

    front = [text(entry["tree"]) for entry in regressor.pareto_front_]
    return text(regressor.model_), front, wall


def run_clamber(train: Columns, seed: int, options: argparse.Namespace) -> Found:
    """Search with the defaults."""
    with tempfile.TemporaryDirectory() as directory:
        table = Path(directory, "train.csv")
        write_table(table, train)
        report, wall = evolve(options.clamber, table, seed, options.time)
    front = [entry["formula"] for entry in report["front"]]
    return report["best"]["formula"], front, wall


def run(side: str, table: Path, seed: int, options: argparse.Namespace) -> Run:
    """Search, and score what was found."""
    train, test = split(table, seed)
    settings = f"{options.time} s"
    if side == "operon":
        best, front, wall = run_operon(train, seed, options)
        settings += f", {options.threads} threads, length {options.max_length}"
        settings += f", {options.iterations} iterations, {options.selection}"
    else:
        best, front, wall = run_clamber(train, seed, options)

    def entry(text: str) -> Entry:
        return Entry(
            formula=text, size=size(text), train=r2(text, train), test=r2(text, test)
        )

    entries = [entry(text) for text in dict.fromkeys(front)]
    return Run(settings=settings, seconds=wall, best=entry(best), front=entries)


def within(run: Run, cap: int) -> list[Entry]:
    """The entries of a front that are small enough."""
    return [entry for entry in run["front"] if entry["size"] <= cap]


def no_larger(run: Run, cap: int) -> Entry | None:
    """The best entry if it is small enough, or else the largest that is."""
    if run["best"]["size"] <= cap:
        return run["best"]
    return max(within(run, cap), key=lambda e: (e["size"], e["train"]), default=None)


def fittest(run: Run, cap: int) -> Entry | None:
    """Of the entries that are small enough, the one that fits the training rows best."""
    return max(within(run, cap), key=lambda entry: entry["train"], default=None)


def medians(entries: list[Entry | None]) -> str:
    """The median size and held-out R². A seed with no entry counts as the worst."""
    if not entries:
        return f"{'-':>6} {'-':>12}"
    nodes = statistics.median(entry["size"] if entry else 0 for entry in entries)
    score = statistics.median(e["test"] if e else -math.inf for e in entries)
    return f"{nodes:6g} {score:12.7f}"


def report(name: str, sides: dict[str, dict[str, Run]], caps: list[int]) -> None:
    """Print a table's medians, over the seeds that each side that ran has."""
    seeds = set.intersection(*(set(runs) for runs in sides.values()))
    operon, clamber = (
        [sides[side][seed] for seed in sorted(seeds) if side in sides] for side in SIDES
    )
    print(f"\n{name}: medians of {len(seeds)} seeds")
    for side, runs in zip(SIDES, (operon, clamber)):
        if runs:
            settings = "; ".join(sorted({run["settings"] for run in runs}))
            seconds = statistics.median(run["seconds"] for run in runs)
            print(f"  {side} took {seconds:.1f} s ({settings})")
    print(f"  {'':<24}{'Operon':>19}{'Clamber':>19}")
    print(f"  {'':<24}" + f"{'size':>6} {'test R²':>12}" * 2)

    def row(label: str, theirs: list[Entry | None], ours: list[Entry | None]) -> None:
        print(f"  {label:<24}{medians(theirs)}{medians(ours)}", flush=True)

    chosen: list[Entry | None] = [run["best"] for run in operon]
    row("each side's choice", chosen, [run["best"] for run in clamber])
    pairs = zip(clamber, operon)
    matched = [no_larger(ours, theirs["best"]["size"]) for ours, theirs in pairs]
    row("within Operon's size", chosen, matched)
    for cap in caps:
        theirs, ours = ([fittest(run, cap) for run in r] for r in (operon, clamber))
        row(f"size up to {cap}", theirs, ours)


def arguments() -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("tables", type=Path, nargs="+", metavar="TABLE.csv")
    add("--clamber", type=Path, default=CLAMBER)
    add("--seeds", type=int, default=5)
    add("--time", type=int, default=30, help="seconds for each search")
    add("--caps", type=int, nargs="+", default=[15, 30, 60], metavar="SIZE")
    add("--only", choices=[*SIDES, "report"], help="run one side, or neither")
    add("--results", type=Path, metavar="FILE.json", help="keeps each side's last runs")
    add("--threads", type=int, default=2, help="Operon's")
    add("--max-length", type=int, default=50, help="Operon's, where w*x counts as 1")
    add("--iterations", type=int, default=10, help="of Operon's fit of constants")
    add("--selection", default="minimum_description_length", help="Operon's criterion")
    return parser.parse_args()


def main() -> None:
    """Run the searches one after another, and report each table."""
    options = arguments()
    is_kept = options.results and options.results.exists()
    results: Results = json.loads(options.results.read_text()) if is_kept else {}
    for table in options.tables:
        for side in (side for side in SIDES if options.only in (None, side)):
            runs = results.setdefault(table.name, {})[side] = {}
            for seed in range(options.seeds):
                runs[str(seed)] = run(side, table, seed, options)
                if options.results:
                    options.results.write_text(json.dumps(results, indent=1))
        if table.name not in results:
            raise SystemExit(f"there are no results for {table.name}")
        report(table.name, results[table.name], options.caps)


if __name__ == "__main__":
    main()
