"""Evaluates formulas as a user would: `evaluate.py numpy|sympy JOB.json`.

Writes every formula's rows in turn, as raw doubles.
"""

import json
import sys
from pathlib import Path

import numpy

job = json.loads(Path(sys.argv[2]).read_text(encoding="utf-8"))
columns = dict(zip(job["symbols"], numpy.array(job["columns"])))


def by_numpy(text):
    return eval(text, {**vars(numpy), **columns})


def by_sympy(text):
    import sympy

    symbols = {name: sympy.Symbol(name) for name in columns}
    expression = sympy.sympify(text, locals=symbols)
    used = list(expression.free_symbols)
    function = sympy.lambdify(used, expression, "numpy")
    return numpy.real(function(*(columns[symbol.name] for symbol in used)))


evaluate = {"numpy": by_numpy, "sympy": by_sympy}[sys.argv[1]]
numpy.seterr(all="ignore")
for text in job["formulas"]:
    values = numpy.full(len(job["columns"][0]), evaluate(text), float)
    sys.stdout.buffer.write(values.tobytes())
