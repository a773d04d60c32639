"""pyoperon's fitness throughput on Clamber's trees: `python3 operon_fitness.py TREES`.

TREES is a JSON list of formulas in postfix order, as a model file stores them, over
`+ - * /` and five columns. Fitness is the mean squared error after linear scaling.
It is timed in two ways: by the evaluator of Operon's own search, and by its batch
interpreter with NumPy for the sums. Compare with the faster.
"""
# mypy: disable-error-code="import-not-found, import-untyped"

import argparse
import json
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy
import pyoperon
from threadpoolctl import threadpool_limits

from formulas import Array
from measure import processor_name

Formula = list[float | dict[str, int] | str]

COLUMNS = 5
SAMPLED_TREES = 100
# A batch's values stay in the cache, and a task's batches hide the hand-over.
VALUES_PER_BATCH = 800_000
BATCHES_PER_TASK = 6
OPERATORS = {
    "add": (pyoperon.Node.Add, numpy.add),
    "sub": (pyoperon.Node.Sub, numpy.subtract),
    "mul": (pyoperon.Node.Mul, numpy.multiply),
    "div": (pyoperon.Node.Div, numpy.divide),
}


class Fitness:
    """A population and a table, as Operon holds them."""

    def __init__(self, formulas: list[Formula], table: Any) -> None:
        # Operon's objects point at each other without owning, so all of them are kept.
        self.dataset = pyoperon.Dataset(table)
        *inputs, target = sorted(self.dataset.Variables, key=lambda v: v.Index)
        self.hashes = [variable.Hash for variable in inputs]
        self.problem = pyoperon.Problem(self.dataset)
        self.problem.TrainingRange = pyoperon.Range(0, len(table))
        self.problem.Target = target
        self.problem.InputHashes = self.hashes
        self.parts = (self.problem, pyoperon.DispatchTable(), pyoperon.MSE())
        self.evaluator = pyoperon.Evaluator(*self.parts, True)
        self.random = pyoperon.RandomGenerator(1)
        self.individuals = [self.individual(formula) for formula in formulas]
        self.trees = [individual.Genotype for individual in self.individuals]
        self.target = table[:, -1] - table[:, -1].mean()
        self.variance = self.target.var()
        self.ones = numpy.ones_like(self.target)
        self.batch = max(1, VALUES_PER_BATCH // len(table))
        self.values = numpy.empty((self.batch, len(table)), numpy.float32)

    def individual(self, formula: Formula) -> Any:
        """Operon's postfix order has the first operand last."""
        stack: list[list[Any]] = []
        for node in formula:
            if isinstance(node, str):
                stack.append(stack.pop() + stack.pop() + [OPERATORS[node][0]()])
            elif isinstance(node, dict):
                variable = pyoperon.Node.Variable(1.0)
                variable.HashValue = self.hashes[node["column"]]
                stack.append([variable])
            else:
                stack.append([pyoperon.Node.Constant(node)])
        individual = pyoperon.Individual()
        individual.Genotype = pyoperon.Tree(stack.pop()).UpdateNodes()
        return individual

    def error(self, tree: int) -> float:
        """A tree's fitness by the evaluator."""
        return float(self.evaluator(self.random, self.individuals[tree])[0])


# The bindings hold Python's lock while they evaluate, so the work goes to forked
# processes. They inherit this, and only numbers pass between them.
fitness: Fitness


def by_evaluator(first: int) -> list[float]:
    """The fitness of the batch that starts at a tree, all by Operon."""
    batch = range(len(fitness.trees))[first : first + fitness.batch]
    return [fitness.error(tree) for tree in batch]


def by_interpreter(first: int) -> list[float]:
    """The same, from Operon's values."""
    batch = fitness.trees[first : first + fitness.batch]
    found, rows = fitness.values[: len(batch)], len(fitness.target)
    everything = pyoperon.Range(0, rows)
    pyoperon.EvaluateTrees(batch, fitness.dataset, everything, found.ravel(), 1)
    with numpy.errstate(all="ignore"):
        found -= (found @ fitness.ones / rows)[:, None]
        squares = numpy.vecdot(found, found)
        explained = (found @ fitness.target / numpy.sqrt(squares)) ** 2 / rows
    errors: list[float] = (fitness.variance - explained).tolist()
    # The evaluator sums in double precision, so it can score what overflows here.
    for at in numpy.flatnonzero(numpy.isinf(squares)):
        errors[at] = fitness.error(first + int(at))
    return errors


def values(formula: Formula, table: Any) -> Array:
    """A formula's values by NumPy, computed in the table's precision."""
    stack: list[Any] = []
    for node in formula:
        if isinstance(node, str):
            right = stack.pop()
            stack.append(OPERATORS[node][1](stack.pop(), right))
        elif isinstance(node, dict):
            stack.append(table[:, node["column"]])
        else:
            stack.append(numpy.full(len(table), node, table.dtype))
    return numpy.asarray(stack.pop(), numpy.float64)


def expected_errors(formulas: list[Formula], table: Any) -> dict[int, float]:
    """NumPy's fitness of sampled trees, but for those that rounding would decide."""
    target = table[:, -1].astype(numpy.float64)
    wide = table.astype(numpy.float64)
    errors = {}
    for tree in range(0, len(formulas), max(1, len(formulas) // SAMPLED_TREES)):
        with numpy.errstate(all="ignore"):
            single, double = (values(formulas[tree], t) for t in (table, wide))
            rounding = abs(single - double).max() + 1e-7 * abs(double.mean())
            if rounding < 1e-4 * double.std() < numpy.inf:
                unexplained = 1 - numpy.corrcoef(double, target)[0, 1] ** 2
                errors[tree] = float(target.var() * unexplained)
    return {tree: error for tree, error in errors.items() if numpy.isfinite(error)}


def main() -> None:
    """Time whole passes over the population, and check each."""
    global fitness
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", type=Path)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    formulas = json.loads(options.trees.read_text())
    inputs = numpy.random.default_rng(1).uniform(1, 5, (options.rows, COLUMNS))
    # With unequal weights, a tree with its operands or columns swapped scores otherwise.
    target = inputs @ numpy.arange(1, COLUMNS + 1) + inputs[:, 0] * inputs[:, 1]
    table = numpy.asfortranarray(numpy.column_stack([inputs, target]), numpy.float32)
    fitness = Fitness(formulas, table)
    expected = expected_errors(formulas, table)
    if not expected:
        raise SystemExit("FAILED: no sampled tree is stable enough to check")

    print(
        f"pyoperon {version('pyoperon')} on {processor_name()}, "
        f"{options.threads} processes"
    )
    nodes = sum(map(len, formulas))
    print(
        f"{len(formulas)} trees, {nodes} nodes, {options.rows} rows; "
        f"{len(expected)} trees checked"
    )
    threadpool_limits(1)
    firsts = range(0, len(formulas), fitness.batch)
    per_task = min(BATCHES_PER_TASK, 1 + len(firsts) // (16 * options.threads))

    def run(method: Callable[[int], list[float]]) -> float:
        start = time.perf_counter()
        batches = pool.map(method, firsts, per_task)
        elapsed = time.perf_counter() - start
        errors = [error for batch in batches for error in batch]
        for tree, error in expected.items():
            if not abs(errors[tree] - error) <= 1e-4 * fitness.variance:
                raise SystemExit(f"FAILED: tree {tree}: {errors[tree]}, not {error}")
        return elapsed

    with multiprocessing.get_context("fork").Pool(options.threads) as pool:
        for method in (by_evaluator, by_interpreter):
            # The first pass also copies the pages that each process writes to.
            run(method)
            times = [run(method) for _ in range(options.repeats)]
            median = statistics.median(times)
            print(
                f"{method.__name__:<15} {median * 1e3:9.1f} ms  "
                f"min {min(times) * 1e3:9.1f}  "
                f"{nodes * options.rows / median:.3g} nodes/s",
                flush=True,
            )


if __name__ == "__main__":
    main()
