"""What an engine keeps in a fit for its views, held to the shapes that those views rely on.

A sampler checks its own state, when the chains are carried on.
"""

from __future__ import annotations

import numpy as np

from core.files.project.checks import Damaged, expect, floats, items
from core.fit import Array, Fit
from core.marginals import Masses


def has_sound_details(fit: Fit) -> bool:
    try:
        _check(fit)
    except (Damaged, KeyError, TypeError):
        return False
    return True


def _check(fit: Fit) -> None:
    for marginal in fit.marginals.values():
        if isinstance(marginal, Masses):
            _check_masses(marginal)
    if "selection" in fit.details:
        expect(fit.details["selection"]["drop"], int)
        items(fit.details["selection"]["without"], int)
    for step in items(fit.details.get("updates", []), dict):
        items([step["name"], step["prior"], step["arithmetic"]], str)
    is_unsolved = not (fit.total_draws or fit.marginals or fit.details)
    if fit.engine in _BY_ENGINE and (fit.model or fit.details) and not is_unsolved:
        names = [fit.names[column] for column in fit.parameter_columns]
        _require(not fit.is_markov and len(fit.chains) == 1)
        _BY_ENGINE[fit.engine](fit, names)


def _check_formulas(fit: Fit, names: list[str]) -> None:
    """Views take a parameter's masses as the sign of a grid."""
    _require(not any(isinstance(fit.marginals.get(name), Masses) for name in names))


def _check_grid(fit: Fit, names: list[str]) -> None:
    axes = [expect(fit.marginals[name], Masses) for name in names]
    _check_shares(floats(fit.details["masses"], *(len(axis.points) for axis in axes)))
    _require(all(len(items(fit.details[key], bool)) == len(axes) for key in ("found", "even")))


def _check_quap(fit: Fit, names: list[str]) -> None:
    _check_formulas(fit, names)
    details, size = fit.details, len(names)
    _require(sorted(items(details["names"], str)) == sorted(names))
    _require(all(name in fit.marginals for name in names))
    for key, shape in (("mode", (size,)), ("axes", (size, size)), ("path", (None, size))):
        values = floats(details[key], *shape)
        _require(values.size > 0 and np.isfinite(values).all())


_BY_ENGINE = {"exact": _check_formulas, "grid": _check_grid, "quap": _check_quap}


def _check_masses(marginal: Masses) -> None:
    _check_shares(floats(marginal.masses, None))
    for places in (marginal.points, marginal.edges):
        if places is not None:
            _require(np.isfinite(floats(places, None)).all() and (places[1:] >= places[:-1]).all())
    if marginal.moments is not None:
        floats(marginal.moments, 2)


def _check_shares(masses: Array) -> None:
    _require(((masses >= 0) & (masses < 1.001)).all() and abs(masses.sum() - 1) < 1e-3)


def _require(holds: object) -> None:
    if not holds:
        raise Damaged("a fit's results do not match its parameters")
