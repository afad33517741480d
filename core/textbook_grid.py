"""A grid whose points the user chose is read at those points, as a textbook reads it."""

from __future__ import annotations

from core.fit import Fit
from core.marginals import Marginal, Masses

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
