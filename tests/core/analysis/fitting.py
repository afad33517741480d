from functools import cache

import numpy as np

from core.data.table import Table
from core.fit import Chain, Fit
from core.language import build_model
from core.running import fit_model
from core.settings import Settings

GLOBE = "W = 6\nW ~ Binomial(9, p)\np ~ Uniform(0, 1)"
MARBLES = "seen = [1, 0, 1]\nseen ~ Bernoulli(blue / 4)\nblue ~ DiscreteUniform(0, 4)"
LINE = """
y ~ Normal(a + b * standardize(x), sigma)
a ~ Normal(0, 10)
b ~ Normal(0, 10)
sigma ~ Exponential(0.5)
"""


def fitted(text, table=None, **settings):
    table = Table.of(table) if isinstance(table, dict) else table
    return fit_model(build_model(text, table), Settings(**{"seed": 1} | settings))


def pinned(text, table=None, draws=2000, **values):
    """A fit whose draws are given, so that what follows from them has a closed form."""
    model = build_model(text, Table.of(table) if table else None)
    columns = [np.broadcast_to(values[each.variable], draws) for each in model.quantities]
    chain = Chain(np.column_stack(columns).astype(float))
    return Fit("given", model.quantities, (chain,), model, is_markov=False)


@cache
def line_table():
    rng = np.random.default_rng(3)
    x = rng.uniform(10, 30, 60)
    return Table.of({"x": x, "y": 2 + 0.5 * x + rng.normal(size=60), "z": rng.normal(size=60)})


@cache
def line_fit():
    return fitted(LINE, line_table(), engine="nuts")
