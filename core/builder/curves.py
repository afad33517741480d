"""The prior and posterior curves that a card draws."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.cancel import checkpoint
from core.diagnostics.density import bulk_span, count_shares, kernel_density
from core.fit import Array, Fit, Quantity
from core.model import Model
from core.plots.diagnostics.priors import MarginalPrior, prior_of
from core.plots.figure import Range
from core.wording import decimal_places

Curve = tuple[Array, Array]
_POINTS, _LEVEL_POINTS = 200, 64
_MOST_DRAWS = 50_000
_MOST_LEVELS, _MOST_LABELS, _MOST_NAMES, _MOST_BARS = 30, 4, 3, 120
_WIDEST, _WIDEST_FOR_LEVELS = 6, 2  # the frame, in widths of the posterior


@dataclass(frozen=True, eq=False)
class Curves:
    name: str
    frame: Range
    is_count: bool
    prior: Curve | None
    posteriors: tuple[Curve, ...]  # one, or one for each of some levels
    summary: str
    mean: float  # of a lone posterior
    labels: tuple[str, ...]  # of the levels, if they are few enough to name


def curves_of(model: Model, fit: Fit | None, names: Sequence[str]) -> list[Curves]:
    """For those of `names` that are results. With no fit, or no draws yet, the priors alone."""
    if fit is not None and not fit.marginals and fit.total_draws < 20:
        fit = None
    found = []
    for name in names[:_MOST_NAMES]:
        checkpoint()
        quantities = [quantity for quantity in model.quantities if quantity.variable == name]
        with np.errstate(all="ignore"):
            curves = _curves(model, fit, quantities) if quantities else None
        found += [curves] if curves else []
    return found


def _curves(model: Model, fit: Fit | None, quantities: list[Quantity]) -> Curves | None:
    first = quantities[0]
    shown = quantities[:: math.ceil(len(quantities) / _MOST_LEVELS)]
    prior = prior_of(model, first.name)
    beliefs = [_Posterior(fit, quantity) for quantity in shown] if fit else []
    beliefs = [belief for belief in beliefs if abs(belief.span[0]) + abs(belief.span[1]) < 1e200]
    span = None
    if beliefs:
        span = min(each.span[0] for each in beliefs), max(each.span[1] for each in beliefs)
    frame = _frame(span, prior, first, _WIDEST if len(shown) == 1 else _WIDEST_FOR_LEVELS)
    if frame is None:
        return None
    is_count = first.discrete or (bool(beliefs) and beliefs[0].is_whole)
    if is_count:
        x = np.unique(np.round(np.linspace(*frame, _MOST_BARS)))
    else:
        x = np.unique(np.append(np.linspace(*frame, _POINTS), np.linspace(*(span or frame), 100)))
    points = _POINTS if len(shown) == 1 else _LEVEL_POINTS
    drawn = {
        belief: belief.masses(x) if is_count else belief.density(x, points) for belief in beliefs
    }
    drawn = {belief: curve for belief, curve in drawn.items() if len(curve[0])}
    summary, mean, labels = "", math.nan, []
    if len(quantities) == 1 and beliefs:
        summary, mean = beliefs[0].summary, beliefs[0].mean
    elif len(quantities) <= _MOST_LABELS:
        labels = [",".join(belief.quantity.labels)[:16] for belief in drawn]
    elif drawn:
        part = f"{len(drawn)} of " if len(drawn) < len(quantities) else "all "
        summary = f"{part}{len(quantities):,}"
    prior_curve = (x, prior.density(x)) if prior.density else None
    posteriors = tuple(drawn.values())
    return Curves(
        first.variable, frame, is_count, prior_curve, posteriors, summary, mean, tuple(labels)
    )


def _frame(
    span: Range | None, prior: MarginalPrior, quantity: Quantity, widest: float
) -> Range | None:
    """The whole prior, unless that would leave the posterior a spike."""
    ends = [*(span or ()), *(prior.span or ())]
    if not ends or not np.isfinite(ends).all():
        return None
    low, high = min(ends), max(ends)
    if span is not None and span[1] > span[0]:
        reach = (widest - 1) / 2 * (span[1] - span[0])
        low, high = max(low, span[0] - reach), min(high, span[1] + reach)
    if high - low > 0.4 * (quantity.high - quantity.low):
        return quantity.low, quantity.high
    margin = 0.04 * (high - low) or 1.0
    return max(low - margin, quantity.low), min(high + margin, quantity.high)


class _Posterior:
    def __init__(self, fit: Fit, quantity: Quantity) -> None:
        self.quantity, self.marginal = quantity, fit.marginals.get(quantity.name)
        self.span: Range = (math.nan, math.nan)
        self.is_whole = False
        if self.marginal is not None:
            self.span = self.marginal.bulk(tail=0.0005, reach=1)
            self.mean, self.sd = self.marginal.mean, self.marginal.sd
            return
        checkpoint()
        stride = max(math.ceil(fit.total_draws / _MOST_DRAWS), 1)
        draws = np.concatenate([chain[::stride] for chain in fit.by_chain(quantity.name)])
        self.draws = np.sort(draws[np.isfinite(draws)])
        if len(self.draws):
            self.span = bulk_span(self.draws, np.ones(len(self.draws)))
            self.mean, self.sd = float(self.draws.mean()), float(self.draws.std())
            self.is_whole = np.array_equal(self.draws, np.round(self.draws))

    @property
    def summary(self) -> str:
        if not 1e-6 < self.sd < 1e9:
            return f"{self.mean:.4g} ± {self.sd:.2g}"
        places = max(0, decimal_places(self.sd, 2))
        return f"{self.mean:z,.{places}f} ± {self.sd:,.{places}f}".replace("-", "−")

    def masses(self, x: Array) -> Curve:
        if self.marginal is not None:
            return x, self.marginal.density(x)
        return x, count_shares(self.draws, x)

    def density(self, x: Array, points: int) -> Curve:
        low, high = self.quantity.low, self.quantity.high
        if self.marginal is None:
            worth = len(self.draws) / 4  # a short run's curve should not show its noise
            return kernel_density(self.draws, low=low, high=high, ess=worth, points=points)
        return x, self.marginal.density(x)
