"""Checks result.json and p.csv against t.csv, by evaluating each formula's text."""

import csv
import json
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal


def read(name: str) -> dict[str, list[str]]:
    header, *rows = csv.reader(Path(name).read_text("utf-8").splitlines())
    return {name: [row[at] for row in rows] for at, name in enumerate(header)}


result = json.loads(Path("result.json").read_text("utf-8"))
written = read("p.csv")
kept = np.array(written["row"], int)
table = {name: np.array(cells, float)[kept] for name, cells in read("t.csv").items()}
parts = np.array(written["part"])
actual = table[result["target"]]
weights = np.array(written.get("weight", np.ones(len(kept))), float)
assert_array_equal(np.array(written["actual"], float), actual)
for part in ["train", "validation", "test", "unused"]:
    assert (parts == part).sum() == result["rows"][part]

scope = dict(vars(np))
scope |= {symbol: table[name] for name, symbol in result["symbols"].items()}
power = {"squared": 2, "absolute": 1}[result["loss"]]
for entry in result["front"]:
    predicted = eval(entry["formula"], scope) + np.zeros(len(kept))
    if entry == result["best"]:
        assert_allclose(np.array(written["predicted"], float), predicted, rtol=1e-9)
    for prefix in ["train_", "validation_", "test_", ""]:
        rows = parts == prefix[:-1] if prefix else parts != "unused"
        y, w, error = actual[rows], weights[rows], (actual - predicted)[rows]
        spread = np.sum(w * (y - np.average(y, weights=w)) ** 2)
        r2 = 1 - np.sum(w * error**2) / spread
        loss = np.average(np.abs(error) ** power, weights=w)
        assert_allclose(entry[prefix + "r2"], r2, rtol=1e-9, atol=1e-9)
        assert_allclose(entry[prefix + "loss"], loss, rtol=1e-9)
