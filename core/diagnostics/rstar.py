"""R*: whether a classifier can tell the chains apart, from all the parameters at once.

After Lambert and Vehtari (2022). Each half-chain is a class. R* is the classifier's accuracy on
draws that it has not seen, over that of a guess.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from core.cancel import checkpoint
from core.diagnostics.chains import as_block, split
from core.diagnostics.ess import ess_of_halves
from core.errors import Refusal
from core.fit import Array, Fit

_MOST_DRAWS = 4000
_MOST_VALUES = 2_000_000
_LEAST_DRAWS = 40  # in each chain
_FOLDS = 4
_TREES = 30  # for each fold
_TREES_AT_ONCE = 3
_VAGUE = 1.6  # an interval that reaches this allows chains that are plainly apart


@dataclass(frozen=True, eq=False)
class RStar:
    value: float
    low: float  # a 99% interval, which allows for autocorrelation
    high: float
    error: float
    confusion: Array  # the share of each half-chain's draws (rows) given to each (columns)

    @property
    def ok(self) -> bool:
        return self.low <= 1

    @property
    def sentence(self) -> str:
        figure = f"R* is {self.value:.2f} (99% interval {self.low:.2f} to {self.high:.2f})"
        if self.ok and self.high > _VAGUE:
            return f"{figure}: there are too few effective draws to tell either way. Take more."
        if self.ok:
            return f"{figure}: a classifier cannot tell the chains apart."
        return (
            f"{figure}: a classifier can tell the chains apart, so they have not all explored the "
            "same posterior. Compare them in the pairs plot, and take more draws."
        )


def rstar(fit: Fit) -> RStar:
    """Takes a few seconds, and loads scikit-learn.

    The paper tests on draws picked at random, whose neighbours in an autocorrelated chain then give
    them away. Here each stretch of every half-chain is tested in turn, on a forest grown from the
    others; that also uses every draw, which narrows the interval.
    """
    from sklearn.ensemble import RandomForestClassifier

    halves = _ranked_halves(fit)
    features, classes, length = halves.shape
    points = halves.reshape(features, -1).T
    truth = np.repeat(np.arange(classes), length)
    fold = np.tile(np.arange(length) * _FOLDS // length, classes)
    guesses = np.empty_like(truth)
    for held_out in range(_FOLDS):
        tested = fold == held_out
        forest = RandomForestClassifier(
            min_samples_leaf=10, max_samples=0.6, warm_start=True, random_state=held_out
        )
        for trees in range(_TREES_AT_ONCE, _TREES + 1, _TREES_AT_ONCE):
            checkpoint()
            forest.set_params(n_estimators=trees).fit(points[~tested], truth[~tested])
        guesses[tested] = forest.predict(points[tested])

    right = (guesses == truth).reshape(1, classes, length).astype(float)
    ess = np.fmin(ess_of_halves(right - right.mean(axis=2, keepdims=True))[0], right.size)
    accuracy = float(right.mean())
    # Each draw both teaches and is tested, which can double the variance of a cross-validation.
    error = classes * math.sqrt(2 * accuracy * (1 - accuracy) / ess)
    value = classes * accuracy
    confusion = np.bincount(truth * classes + guesses, minlength=classes**2) / length
    low, high = max(value - 2.576 * error, 0), min(value + 2.576 * error, classes)
    return RStar(value, low, high, error, confusion.reshape(classes, classes))


def _ranked_halves(fit: Fit) -> Array:
    """The parameters as ranks: trees need no more, and work in single precision."""
    columns = fit.parameter_columns
    most = max(min(_MOST_DRAWS, _MOST_VALUES // max(len(columns), 1)), 100 * len(fit.chains))
    stride = max(math.ceil(fit.total_draws / most), 1)
    block = as_block([chain.draws[::stride, columns] for chain in fit.chains])
    if not fit.is_markov or not columns or block.shape[2] < _LEAST_DRAWS:
        raise Refusal(
            f"R* needs chains of at least {_LEAST_DRAWS} draws.",
            "Use a sampler, or take more draws.",
        )
    halves = split(block)
    for series in halves:
        checkpoint()
        series[:] = np.unique(series, return_inverse=True)[1].reshape(series.shape)
    return halves
