"""How many of 20 textbook formulas `clamber evolve` recovers: `python3 physics.py`.

Each search gets 1,000 rows without noise, and its best formula is scored on fresh ones.
"""

import argparse
import tempfile
import zlib
from pathlib import Path

import numpy

from formulas import CLAMBER, TARGET, Columns, evaluate, evolve, r2, size, write_table

ROWS = 1000
FRESH_ROWS = 10_000
RECOVERED = 0.99999

# Each law has its formula and the ranges that its variables are drawn from, uniformly.
LAWS: dict[str, tuple[str, dict[str, tuple[float, float]]]] = {
    "gravitation": ("G*m1*m2/r**2", {"G m1 m2": (1, 2), "r": (1, 5)}),
    "coulomb": ("q1*q2/(4*pi*eps*r**2)", {"q1 q2 eps r": (1, 5)}),
    "potential_energy": ("G*m1*m2*(1/r2 - 1/r1)", {"G m1 m2 r1 r2": (1, 5)}),
    "lorentz_force": ("q*(Ef + B*v*sin(theta))", {"q Ef B v theta": (1, 5)}),
    "oscillator_energy": ("m*(w**2 + w0**2)*x**2/4", {"m w w0 x": (1, 3)}),
    "centre_of_mass": ("(m1*r1 + m2*r2)/(m1 + m2)", {"m1 m2 r1 r2": (1, 5)}),
    "relativistic_momentum": (
        "m*v/sqrt(1 - v**2/c**2)",
        {"m": (1, 5), "v": (1, 2.7), "c": (3, 5)},
    ),
    "velocity_addition": ("(u + v)/(1 + u*v/c**2)", {"u v c": (1, 5)}),
    "doppler": ("w0/(1 - v/c)", {"w0": (1, 5), "v": (1, 2), "c": (3, 10)}),
    "gaussian": ("exp(-(x/sigma)**2/2)/(sqrt(2*pi)*sigma)", {"x sigma": (1, 3)}),
    "planck_oscillator": ("h*f/(exp(h*f/(k*T)) - 1)", {"h f k T": (1, 3)}),
    "barometric": ("n0*exp(-m*g*h/kT)", {"n0 kT": (1, 5), "m g h": (0.5, 2)}),
    "isothermal_work": ("n*k*T*log(V2/V1)", {"n k T V1 V2": (1, 5)}),
    "distance": ("sqrt((x2 - x1)**2 + (y2 - y1)**2)", {"x1 x2 y1 y2": (1, 5)}),
    "interference": ("I1 + I2 + 2*sqrt(I1*I2)*cos(delta)", {"I1 I2 delta": (1, 5)}),
    "lens": ("1/(1/d1 + n/d2)", {"d1 d2 n": (1, 5)}),
    "pendulum": ("2*pi*sqrt(L/g)", {"L": (0.1, 5), "g": (1, 25)}),
    "damped_oscillation": ("A*exp(-b*t)*cos(w*t)", {"A w t": (1, 3), "b": (0.1, 1)}),
    "diffraction": ("I0*sin(n*a/2)**2/sin(a/2)**2", {"I0 a": (1, 5), "n": (1, 3)}),
    "paramagnet": ("n*mu*tanh(mu*B/(k*T))", {"n mu B k T": (1, 5)}),
}


def sample(name: str, rows: int, seed: int) -> Columns:
    """Rows of a law. Samples of different lengths are independent."""
    formula, ranges = LAWS[name]
    random = numpy.random.default_rng([seed, rows, zlib.crc32(name.encode())])
    columns = {
        variable: random.uniform(low, high, rows)
        for variables, (low, high) in ranges.items()
        for variable in variables.split()
    }
    return columns | {TARGET: evaluate(formula, columns)}


def write(name: str, seed: int, directory: Path) -> Path:
    """Write the table that a search gets."""
    path = directory / f"{name}.csv"
    write_table(path, sample(name, ROWS, seed))
    return path


def main() -> None:
    """Search for each law in turn."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clamber", type=Path, default=CLAMBER)
    parser.add_argument("--time", type=float, default=30, help="seconds for each law")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", action="append", choices=LAWS, metavar="NAME")
    parser.add_argument("--write", type=Path, metavar="DIR", help="only write the CSVs")
    options = parser.parse_args()
    names = options.only or list(LAWS)
    if options.write:
        options.write.mkdir(parents=True, exist_ok=True)
        for name in names:
            write(name, options.seed, options.write)
        return

    print(f"{'law':<22} {'R²':>11} {'size':>5} {'seconds':>8}  recovered  formula")
    count = 0
    for name in names:
        with tempfile.TemporaryDirectory() as directory:
            table = write(name, options.seed, Path(directory))
            report, wall = evolve(options.clamber, table, options.seed, options.time)
        formula = report["best"]["formula"]
        score = r2(formula, sample(name, FRESH_ROWS, options.seed))
        count += score > RECOVERED
        verdict = "yes" if score > RECOVERED else "no"
        figures = f"{score:11.8f} {size(formula):5} {wall:8.1f}"
        print(f"{name:<22} {figures}  {verdict:<9}  {formula}", flush=True)
    print(f"recovered {count} of {len(names)}")


if __name__ == "__main__":
    main()
