"""From model text to a Model, which every edit and every move of a slider waits for."""

from itertools import count

import numpy as np

from core.data.table import Table
from core.language import build_model
from tests.benchmarks.harness import Measurement, best_time, case_model, median_time

MULTILEVEL = """
y ~ Normal(a[group] + b * standardize(x), sigma)
a[group] ~ Normal(g * soil, tau)
c(b, g) ~ Normal(0, 1)
c(sigma, tau) ~ Exponential(1)
"""
_edits = count()


def build(text, table):
    """Each text is new, as it is after an edit, so that no cache answers."""
    return build_model(f"{text}\n# {next(_edits)}", table)


def bench_build_a_case():
    model = case_model("radon")
    seconds = median_time(lambda: build(model.text, model.table), 21)
    yield Measurement("Build radon from its text", 1000 * seconds, "ms", under=3)


def bench_build_on_many_rows():
    def seconds(rows):
        rng = np.random.default_rng(0)
        group = rng.integers(0, 1000, rows)
        x, y = rng.normal(size=(2, rows))
        table = Table.of({"group": group, "soil": group / 1000, "x": x, "y": y})
        return best_time(lambda: build(MULTILEVEL, table))

    yield Measurement("Build on a million rows", 1000 * seconds(1_000_000), "ms", under=200)


def bench_build_a_wide_model():
    def seconds(terms):
        columns = np.random.default_rng(0).normal(size=(terms + 1, 100))
        table = Table.of({f"x{k}": column for k, column in enumerate(columns)})
        mean = " + ".join(f"b{k} * x{k}" for k in range(1, terms + 1))
        priors = "\n".join(f"b{k} ~ Normal(0, 1)" for k in range(1, terms + 1))
        return best_time(lambda: build(f"x0 ~ Normal({mean}, 1)\n{priors}", table))

    yield Measurement("Build, 2,000 terms against 200", seconds(2000) / seconds(200), "x", under=15)
