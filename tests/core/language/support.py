import numpy as np

from core.data.table import Table
from core.graph import evaluate
from core.simulate import results

TABLE = Table.of(
    {
        "height": [1.5, 1.7, 1.6, None, 1.9],
        "weight": [50, 60, 55, 70, 80],
        "sex": ["male", "female", "male", "female", "male"],
        "g": [1, 1, 2, 2, 10],
        "sigma": [1, 2, 1, 2, 1],
        "k": [0, 3, 6, 1, 2],
    }
)


def names(model):
    return [quantity.name for quantity in model.quantities]


def bound(model, at):
    return model.bind(np.array([[at.get(name, np.nan) for name in names(model)]], dtype=float))


def values_of(model, at):
    return dict(zip(names(model), results(model, bound(model, at))[0], strict=True))


def log_likelihood(model, at):
    terms = evaluate([each.log_density for each in model.likelihoods], bound(model, at))
    return np.concatenate([term[0] for term in terms])


def log_prior(model, at):
    return sum(t.sum() for t in evaluate([p.log_density for p in model.priors], bound(model, at)))


def mended(text, error):
    for edit in sorted(error.edits, key=lambda edit: -edit.start):
        text = text[: edit.start] + edit.text + text[edit.end :]
    return text
