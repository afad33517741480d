"""The exact, grid and quadratic engines."""

import numpy as np
from scipy import optimize, stats

from core.data import read_table
from core.engines.density import density_of
from core.examples import example
from core.graph.machine import loader
from core.language import build_model
from core.running import fit_model
from core.settings import GridRange, Settings
from tests.benchmarks.harness import Measurement, best_time, case_folder, case_model


def fit_afresh(model, **settings):
    """From a parsed model to its draws: the graph, any machine code, the search and the checks."""
    density_of.cache_clear()
    loader.load.cache_clear()
    return fit_model(model, Settings(seed=1, **settings))


def bench_grid_against_numpy():
    h = np.random.default_rng(0).normal(154.6, 7.7, 350)
    model = build_model(
        f"h = {h.tolist()}\nh ~ Normal(m, s)\nm ~ Normal(178, 20)\ns ~ Uniform(0, 50)"
    )
    ranges = {"m": GridRange(150, 160, 1000), "s": GridRange(5, 11, 1000)}
    means, sds = np.linspace(150, 160, 1000), np.linspace(5, 11, 1000)

    def with_numpy():
        heights = np.empty((1000, 1000))
        for row, mean in enumerate(means):
            terms = -0.5 * ((h - mean) / sds[:, None]) ** 2 - np.log(sds)[:, None]
            heights[row] = terms.sum(axis=1) - 0.5 * ((mean - 178) / 20) ** 2
        masses = np.exp(heights - heights.max())
        return masses / masses.sum()

    def ours():
        return fit_afresh(model, engine="grid", grid=ranges).details["masses"]

    np.testing.assert_allclose(ours(), with_numpy(), atol=1e-12)
    seconds = best_time(ours, 5)
    ratio = best_time(with_numpy) / seconds
    name = "Grid of 1,000 x 1,000 on 350 rows, against NumPy"
    yield Measurement(name, ratio, "x", at_least=20, note=f"{1000 * seconds:.0f} ms")


def bench_quap_against_scipy():
    """SciPy makes one climb and no check. We make four, and check the Gaussian afterwards."""
    model, table = case_model("howell"), read_table(case_folder("howell") / "data.csv")
    adults = table["age"].values >= 18
    height, weight = table["height"].values[adults], table["weight"].values[adults]
    centred = weight - weight.mean()

    def cost(point):
        a, b, sigma = point
        prior = stats.norm.logpdf(a, 178, 20) + stats.lognorm.logpdf(b, 1)
        prior += stats.uniform.logpdf(sigma, 0, 50)
        return -prior - stats.norm.logpdf(height, a + b * centred, sigma).sum()

    def with_scipy():
        """From the priors' medians, to the same products: mode, curvature and 10,000 draws."""
        bounds = [(None, None), (1e-6, None), (1e-6, 50)]
        mode = optimize.minimize(cost, [178, 1, 25], bounds=bounds).x
        steps = 1e-3 * np.eye(3)
        corners = [
            [[cost(mode + i * u + j * v) * i * j for i in (1, -1) for j in (1, -1)] for v in steps]
            for u in steps
        ]
        covariance = np.linalg.inv(np.sum(corners, axis=2) / 4e-6)
        stats.multivariate_normal(mode, covariance).rvs(10_000)
        return mode

    def ours():
        return fit_afresh(model, engine="quap").details["mode"]

    np.testing.assert_allclose(np.sort(ours()), np.sort(with_scipy()), rtol=1e-3)
    theirs, whole = best_time(with_scipy, 5), best_time(ours, 20)
    prepared = best_time(lambda: fit_model(model, Settings(engine="quap", seed=1)), 20)
    for name, seconds in (("from a new model", whole), ("density prepared", prepared)):
        name = f"quap on howell ({name}), against SciPy"
        yield Measurement(name, theirs / seconds, "x", at_least=20, note=f"{1000 * seconds:.1f} ms")


def bench_one_parameter():
    model = build_model(example("globe").text)
    for engine in ("exact", "grid", "quap"):
        seconds = best_time(lambda engine=engine: fit_afresh(model, engine=engine), 20)
        yield Measurement(f"globe with {engine}, from a new model", 1000 * seconds, "ms", under=10)
