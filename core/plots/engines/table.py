"""The grid's table as a textbook prints it: value, prior, likelihood, product, posterior."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from core.engines.density import density_of
from core.fit import Array, Fit
from core.marginals import Masses
from core.plots.figure import Axis, Bars, Figure, Mark, Numbers, Panel, Segments, Text
from core.plots.request import PlotRequest

_SHOWN, _SAMPLED = 101, 21  # the most rows shown in full, and the rows shown of a longer table
_EXPORTED = 20_000
_LINE_HEIGHT = 20.0
_COLUMNS = ("Prior", "Likelihood", "Product", "Posterior")


def build(request: PlotRequest) -> Figure:
    fit = request.fit
    if not fit.marginals:
        return Figure(message="The grid is still being worked out.")
    masses = np.asarray(fit.details["masses"])
    shown, caption = _rows_shown(masses)
    header, points, logs = _table(fit, shown)
    texts = [
        [*(f"{value:.{_digits(points)}g}" for value in point), *map(_from_log, row)]
        for point, row in zip(points, logs, strict=True)
    ]
    width = len(header) + 1.6
    lines = np.arange(len(shown) + 1) + 0.5
    shares = masses.flat[shown] / (masses.flat[shown].max() or 1)
    marks: list[Mark] = [
        Segments(0.2, lines[1:], width, lines[1:], width=1, colour="faint"),
        Segments([0.2], [0.5], [width], [0.5], width=1, colour="muted"),
        Bars(lines[1:] - 0.5, 1.3 * shares, 0.56, base=len(header) + 0.25, horizontal=True),
        *(Text(x, 0, word, "right", bold=True) for x, word in enumerate(header, 1)),
        *(
            Text(x, y, word, "right")
            for y, row in enumerate(texts, 1)
            for x, word in enumerate(row, 1)
        ),
    ]
    if not all(fit.details["even"]):
        caption += " The points are unevenly spaced, so each mass allows for its cell's width."
    panel = Panel(
        marks,
        x=Axis(range=(0, width + 0.2), visible=False),
        y=Axis(range=(max(len(shown), 14) + 0.7, -0.7), visible=False),
        tooltip="A row's posterior is its product over the sum of all the products.",
    )
    return Figure(
        [panel],
        caption=caption.strip(),
        row_height=_LINE_HEIGHT * (len(shown) + 2),
        least_width=width * (6.5 * max(len(word) for row in (header, *texts) for word in row) + 6),
        numbers=_numbers(fit, masses),
    )


def _heaviest(masses: Array, count: int) -> NDArray[np.intp]:
    flat = masses.reshape(-1)
    return np.arange(len(flat)) if len(flat) <= count else np.argpartition(-flat, count)[:count]


def _rows_shown(masses: Array) -> tuple[NDArray[np.intp], str]:
    if masses.size <= _SHOWN:
        return np.arange(masses.size), ""
    if masses.ndim == 1:
        first, last = np.searchsorted(np.cumsum(masses), [1e-5, 1 - 1e-5])
        rows = np.unique(np.linspace(first, last, _SAMPLED).round().astype(int))
        return rows, f"{len(rows)} of the {masses.size:,} rows, spread over the posterior."
    rows = _heaviest(masses, _SAMPLED)
    rows = rows[np.argsort(-masses.flat[rows])]
    return rows, f"The {len(rows)} most probable of the {masses.size:,} rows."


def _table(fit: Fit, cells: NDArray[np.intp]) -> tuple[list[str], Array, Array]:
    """The header, each cell's point, and the logs of its four figures."""
    assert fit.model is not None
    density, masses = density_of(fit.model, fit.settings.prior_only), fit.details["masses"]
    axes = [m.points for name in density.names if isinstance(m := fit.marginals[name], Masses)]
    indices = np.unravel_index(cells, masses.shape)
    points = np.column_stack([axis[index] for axis, index in zip(axes, indices, strict=True)])
    prior, likelihood = density.parts(points)
    logs = np.column_stack([prior, likelihood, prior + likelihood, np.log(masses[indices])])
    return [*density.names, *_COLUMNS], points, logs


def _numbers(fit: Fit, masses: Array) -> Numbers:
    header, points, logs = _table(fit, np.sort(_heaviest(masses, _EXPORTED)))
    rows = np.column_stack([points, np.exp(logs), logs[:, 1]])  # a likelihood often underflows
    return Numbers([*header, "Log likelihood"], rows.tolist())


def _digits(points: Array) -> int:
    spans = np.maximum(np.ptp(points, axis=0), 1e-300)
    return int(np.clip(4 + np.log10(np.max(np.abs(points).max(axis=0) / spans) + 1), 4, 12))


def _from_log(log: float) -> str:
    """A number that may be too small for a float to hold."""
    if not math.isfinite(log):
        return "0" if log < 0 else "∞" if log > 0 else "–"
    if abs(log) < 700:
        return f"{math.exp(log):.4g}"
    exponent = math.floor(log / math.log(10))
    return f"{math.exp(log - exponent * math.log(10)):.4g}e{exponent}"
