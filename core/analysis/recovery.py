"""Can a model recover its own parameters? Simulate data from known ones, refit, and see."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.analysis.curves import band
from core.analysis.posterior import draws_of, generator, observed_model_of
from core.analysis.refit import is_sound, refit
from core.errors import InputError, Refusal
from core.fit import Array, Fit, Quantity
from core.language.observations import with_outcomes
from core.model import Model
from core.simulate import draw_priors, improper, results, simulate_outcomes


@dataclass(frozen=True, eq=False)
class Recovery:
    """Arrays have a row for each round that gave a fit, and a column for each parameter."""

    quantities: tuple[Quantity, ...]
    truth: Array
    low: Array
    median: Array
    high: Array
    prob: float
    from_prior: bool
    planned: int
    failed: int  # rounds whose simulated data could not be fitted
    doubtful: int  # rounds that are counted although their verdict was bad

    @property
    def covered(self) -> NDArray[np.bool_]:
        return (self.low <= self.truth) & (self.truth <= self.high)

    @property
    def done(self) -> int:
        return len(self.truth) + self.failed


def recover(
    fit: Fit, rounds: int = 20, prob: float = 0.89, from_prior: bool | None = None
) -> Iterator[Recovery]:
    """The rounds so far, after each one.

    True values come from the prior, which makes `prob` the exact long-run coverage, or from the
    posterior, which keeps the simulated data like the real ones. The default is the prior, if it
    is proper.
    """
    model = observed_model_of(fit, "simulate")
    rng = generator(fit)
    from_prior = not improper(model) if from_prior is None else from_prior
    if from_prior:
        truths = results(model, draw_priors(model.priors, {}, rounds, rng))
    else:
        truths = rng.choice(draws_of(fit).thinned(4_000).points, rounds)
    columns = [at for at, quantity in enumerate(model.quantities) if quantity.is_parameter]
    quantities = tuple(model.quantities[column] for column in columns)
    found = np.empty((0, 4, len(columns)))
    failed = doubtful = 0
    for number, truth in enumerate(truths, start=1):
        try:
            again = refit(fit, _simulated(model, truth, rng), seed=number)
        except InputError as error:
            failed += 1
            if failed == min(rounds, 5) == number:
                raise Refusal(
                    f"The simulated data could not be fitted. {error.cause}",
                    "Take the true values from the posterior, or narrow the priors.",
                ) from error
        else:
            doubtful += not is_sound(again)
            ends = band(draws_of(again).points[:, columns], prob, discrete=True)
            found = np.concatenate([found, [[truth[columns], *ends]]])
        true, low, median, high = found.transpose(1, 0, 2)
        yield Recovery(
            quantities, true, low, median, high, prob, from_prior, rounds, failed, doubtful
        )


def _simulated(model: Model, truth: Array, rng: np.random.Generator) -> Model:
    """A row that was censored is watched for just as long again; any other, until it ends."""
    values, censored = {}, {}
    for at, line in enumerate(model.likelihoods):
        [drawn] = simulate_outcomes(line, model.bind(truth[None]), rng)
        if not np.isfinite(drawn).all():
            raise Refusal(f"Some true values give {line.name} an impossible argument.")
        if line.censored is not None:
            limit = np.where(line.censored.value != 0, line.observed.value, np.inf)
            censored[at], drawn = (drawn >= limit).astype(float), np.minimum(drawn, limit)
        values[at] = drawn
    return with_outcomes(model, values, censored)
