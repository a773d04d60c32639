"""Running `clamber evolve`, and scoring any tool's printed formula the same way."""

import ast
import json
import math
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy
from numpy.typing import NDArray

Array = NDArray[numpy.float64]
Columns = dict[str, Array]

CLAMBER = Path(__file__).parents[2] / "target/release/clamber"
TARGET = "y"
FUNCTIONS = ("abs", "cos", "exp", "log", "sin", "sqrt", "tanh")


def evaluate(formula: str, columns: Columns) -> Any:
    """A Python expression's value by NumPy, in double precision."""
    names = {name: getattr(numpy, name) for name in (*FUNCTIONS, "pi")}
    with numpy.errstate(all="ignore"):
        return eval(formula, {"__builtins__": {}, **names, **columns})


def r2(formula: str, columns: Columns) -> float:
    """R² against the target, or minus infinity unless all values are real and finite."""
    try:
        predicted = evaluate(formula, columns)
    except ArithmeticError:
        return -math.inf
    if numpy.iscomplexobj(predicted) or not numpy.isfinite(predicted).all():
        return -math.inf
    target = columns[TARGET]
    return float(1 - numpy.mean((predicted - target) ** 2) / numpy.var(target))


def size(formula: str) -> int:
    """The operators, variables and constants of a printed formula.

    A sign and a factor of 1 are free, and a square is one operator.
    """

    def is_number(node: ast.expr, value: int) -> bool:
        return isinstance(node, ast.Constant) and node.value == value

    def count(node: ast.expr) -> int:
        match node:
            case ast.BinOp(left, ast.Pow(), right) if is_number(right, 2):
                return 1 + count(left)
            case ast.BinOp(left, ast.Mult(), right) if is_number(left, 1):
                return count(right)
            case ast.BinOp(left, ast.Mult(), right) if is_number(right, 1):
                return count(left)
            case ast.BinOp(left, _, right):
                return 1 + count(left) + count(right)
            case ast.UnaryOp(_, operand):
                return count(operand)
            case ast.Call(_, arguments):
                return 1 + sum(map(count, arguments))
            case _:
                return 1

    return count(ast.parse(formula, mode="eval").body)


def write_table(path: Path, columns: Columns) -> None:
    """Write a CSV that keeps every bit."""
    rows = numpy.column_stack(list(columns.values())).tolist()
    lines = [",".join(columns), *(",".join(map(repr, row)) for row in rows)]
    path.write_text("\n".join(lines) + "\n")


def evolve(clamber: Path, table: Path, seed: int, seconds: float) -> tuple[Any, float]:
    """The JSON of one search with the default settings, and its wall time."""
    command = [str(clamber), "evolve", str(table), "--target", TARGET, "--json"]
    command += ["--seed", str(seed), "--time", f"{seconds:g}"]
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    wall = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr}")
    return json.loads(done.stdout), wall
