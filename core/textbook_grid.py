"""A grid whose points the user chose is read at those points, as a textbook reads it."""

from __future__ import annotations

import numpy as np

from core.fit import Array, Fit
from core.marginals import Marginal, Masses
from core.wording import decimal_places

FEW_POINTS = 80  # so few values are drawn as stems, and their quantiles are not interpolated


def chosen_axis(fit: Fit, name: str) -> Masses | None:
    """A continuous parameter's masses, if they lie on points that the user chose."""
    marginal = fit.marginals.get(name)
    if not isinstance(marginal, Masses) or marginal.discrete or "found" not in fit.details:
        return None
    names = (fit.names[column] for column in fit.parameter_columns)
    is_found = dict(zip(names, fit.details["found"], strict=True))
    return None if is_found.get(name, True) else marginal


def as_reported(fit: Fit, name: str) -> Marginal:
    """One of the fit's marginals. A few chosen points are the only values that it can take."""
    axis = chosen_axis(fit, name)
    if axis is not None and len(axis.points) <= FEW_POINTS:
        return Masses(axis.points, axis.masses)
    return fit.marginals[name]


@np.errstate(all="ignore")
def without_rounding_errors(values: Array) -> Array:
    """So that `a - b` has one value at 0.3 - 0.2 and at 0.2 - 0.1."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if not len(sizes):
        return values
    typical = float(np.quantile(sizes, 0.75))
    rounded = np.round(values, decimal_places(typical, 12)) + 0.0
    is_noise = np.abs(values) < 1e-14 * typical
    return np.where(is_noise | (np.abs(rounded - values) < 1e-12 * np.abs(values)), rounded, values)
