"""Fits made from arrays, for the tests and benchmarks of diagnostics and their plots."""

import csv
import json
from pathlib import Path

import numpy as np

from core.fit import Chain, Fit, Quantity

ORACLE = Path(__file__).parents[2] / "fixtures" / "oracle"
ORACLE_CASES = sorted(path.stem for path in ORACLE.glob("*.csv"))


def fit_of(stats=None, **variables):
    """Each variable, and each of `stats`, is a sequence of chains."""
    count = len(next(iter(variables.values())))
    chains = tuple(
        Chain(
            np.column_stack([np.asarray(values[c], float) for values in variables.values()]),
            {name: np.asarray(values[c]) for name, values in (stats or {}).items()},
        )
        for c in range(count)
    )
    return Fit("file", tuple(Quantity(name) for name in variables), chains)


def fit_of_block(block):
    """From an array of (quantities, chains, draws)."""
    quantities = tuple(Quantity("a", (str(level + 1),)) for level in range(len(block)))
    chains = tuple(Chain(np.ascontiguousarray(block[:, c].T)) for c in range(block.shape[1]))
    return Fit("file", quantities, chains)


def autoregressive(rng, phi, *shape):
    """Standard normal draws with this correlation from each to the next, along the last axis."""
    from scipy.signal import lfilter

    shocks = rng.standard_normal(shape)
    shocks[..., 1:] *= np.sqrt(1 - phi**2)
    return lfilter([1], [1, -phi], shocks)


def oracle(case):
    """The case's draws as a Fit, and R's figures for each variable."""
    with open(ORACLE / f"{case}.csv", newline="") as file:
        header, *rows = csv.reader(file)
    table = np.array([[float(cell.replace("NA", "nan")) for cell in row] for row in rows])
    count = int(table[:, 0].max())
    variables = {name: table[:, 3 + at].reshape(count, -1) for at, name in enumerate(header[3:])}
    return fit_of(**variables), json.loads((ORACLE / f"{case}.expected.json").read_text())
