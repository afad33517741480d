"""Predictions: at one set of values, against a predictor, and for a table."""

from __future__ import annotations

import numpy as np

from core.analysis.curves import Curve, Curves, band
from core.analysis.estimate import COMPARE, Estimate
from core.analysis.outcomes import Outcome
from core.analysis.predict import Forecast, Prediction
from core.analysis.request import TRIALS, Request, write_request
from core.cancel import checkpoint
from core.data.table import Column
from core.diagnostics.digits import supported
from core.plots.analysis import marks
from core.plots.analysis.ask import shaded
from core.plots.analysis.exhibit import (
    Exhibit,
    number,
    probability,
    span_text,
    summary_cells,
    summary_header,
)
from core.plots.figure import (
    Axis,
    Band,
    Cell,
    Colour,
    Figure,
    Line,
    Mark,
    Numbers,
    Panel,
    Points,
    Segments,
)
from core.wording import counted, percent

_OVERLAID_GROUPS = 4
_MOST_POINTS = 3_000
_MOST_COLUMNS = 50
_EXPECTED = "What the outcome averages at these values. Only the parameters are uncertain."
_NEW = "One new observation: the parameters' uncertainty, and the outcome's own scatter too."


def show_prediction(
    prediction: Prediction, request: Request, chance: Estimate | None, prob: float
) -> Exhibit:
    expected, new, of = prediction.expected, prediction.outcome, prediction.of
    if chance and request.test:
        _, operator, word = request.test
        limit = prediction.place_of(word)
        drawn = shaded(new, lambda x: COMPARE[operator](x, limit), chance.name, "prediction")
        headline = f"Pr({chance.name}) = {probability(chance)}"
    else:
        drawn = [marks.shape(new, "prediction")]
        headline = _sentence(prediction, prob)
    both = [new, *([expected] if expected and not expected.is_constant else [])]
    x = marks.x_axis(of.name, [new], of.labels)
    start, stop = marks.frame(both)
    shared = Axis(of.name, (start, stop), x.ticks, integer=x.integer)
    first = Panel(title="The expected value", message="It has none.")
    if expected:
        first = Panel(
            [marks.shape(expected)],
            title="The expected value",
            note=f"Pr({of.name} = 1)" if new.high == 1 and new.is_stems else "",
            x=Axis(of.name, (max(start, expected.low), min(stop, expected.high)), x.ticks),
            y=marks.y_axis(expected),
            tooltip=_EXPECTED,
        )
    second = Panel(drawn, title="A new observation", x=shared, y=marks.y_axis(new), tooltip=_NEW)
    values = write_request(Request(request.values))
    figure = Figure(
        [first, second], columns=2, caption=values and f"At {values}", name="prediction"
    )
    rows = [(expected.name, *summary_cells(expected, prob))] if expected else []
    rows.append((new.name, *summary_cells(new, prob)[:-1], _reach(prediction, prob, {})))
    notes = prediction.notes + _numbering(of)
    return Exhibit(headline, figure, Numbers(("", *summary_header(prob)), rows), notes)


def _numbering(of: Outcome) -> tuple[str, ...]:
    if not of.labels:
        return ()
    return (f"The table counts the categories from 1, so “{of.labels[0][1]}” is 1.",)


def _sentence(prediction: Prediction, prob: float) -> str:
    expected, new, of = prediction.expected, prediction.outcome, prediction.of
    if expected and new.is_stems and (new.low, new.high) == (0, 1):
        return f"Pr({of.name} = 1) is {number(expected.mean, expected)}"
    low, high = new.interval(prob)
    share = _share_between(new, low, high) if of.discrete else percent(prob)
    reach = f"{'are' if low == high else 'lie from'} {_reach(prediction, prob, dict(of.labels))}"
    if of.labels:
        values, masses = new.masses
        mode = float(values[masses.argmax()])
        likeliest = f"{dict(of.labels)[mode]} ({_share_between(new, mode, mode)})"
        return f"The likeliest {of.name} is {likeliest}; {share} of new ones {reach}"
    if expected:
        return f"Expect {of.name} = {number(expected.mean, expected)}; {share} of new ones {reach}"
    return f"{share} of new values of {of.name} {reach}"


def _share_between(new: Estimate, low: float, high: float) -> str:
    """A discrete interval takes in the whole of each end, so it holds more than its width."""
    if low <= new.low and new.high <= high:
        return "100%"
    share = new.between(low, high).mean
    return "over 99%" if share > 0.99 else f"{share:.0%}"


def _reach(prediction: Prediction, prob: float, words: dict[float, str]) -> str:
    new = prediction.outcome
    ends = new.interval(prob)
    if not prediction.of.discrete:
        return span_text([ends], new)
    return " to ".join(words.get(end) or supported(end, 0) for end in dict.fromkeys(ends))


def _new_share(of: Outcome, prob: float) -> str:
    return f"At least {percent(prob)}" if of.discrete else percent(prob)


def show_curves(found: Curves) -> Exhibit:
    of, curves = found.of, found.curves
    name = f"{of.name}, as a share of its trials" if found.is_share else of.name
    ticks = list(enumerate(found.labels)) or None
    x = Axis(found.against, (-0.6, len(found.x) - 0.4) if ticks else None, ticks)
    tooltip = "The inner band is the mean's uncertainty; most data should be in the outer one."
    if len(curves) <= _OVERLAID_GROUPS:
        drawn = [mark for at, curve in enumerate(curves) for mark in _curve(found, curve, at, True)]
        drawn.sort(key=lambda mark: not isinstance(mark, Band))
        panels = [Panel(drawn, x=x, y=Axis(name, ticks=of.labels or None), tooltip=tooltip)]
    else:
        heights = np.concatenate(
            [[*c.data_y, *c.outcome.ravel(), *c.expected.ravel()] for c in curves]
        )
        low, high = np.nanmin(heights), np.nanmax(heights)
        y = Axis(name, (low - 0.06 * (high - low), high + 0.06 * (high - low)), of.labels or None)
        panels = [
            Panel(
                _curve(found, c, 0, False), title=f"{found.by} {c.group}", x=x, y=y, tooltip=tooltip
            )
            for c in curves
        ]
    held, bands = write_request(Request(found.held)), ""
    if 1 < len(curves) <= _OVERLAID_GROUPS:  # the legend is taken up by the groups
        bands = f"Strong colour: the mean's {percent(found.prob)} interval."
        bands += "" if of.is_binary else " Faint: that of a new observation."
    figure = Figure(
        panels,
        columns=min(len(panels), 3 if len(panels) < 7 else 4),
        caption=" ".join(filter(None, (held and f"Held at {held}.", bands))),
        row_height=150,
        name="predictions",
        numbers=_curve_numbers(found),
    )
    headline = f"{of.name} against {found.against}" + (f", by {found.by}" if found.by else "")
    return Exhibit(headline, figure, None, found.notes)


def _curve(found: Curves, curve: Curve, at: int, overlaid: bool) -> list[Mark]:
    several = overlaid and len(found.curves) > 1
    mean: Colour = at if several else "posterior"
    wide: Colour = at if several else "prediction"
    width = percent(found.prob)
    labels = [
        f"{_new_share(found.of, found.prob)} of new observations",
        f"{width} interval of the mean",
        "Mean",
    ]
    if several:
        labels = ["", "", f"{found.by} = {curve.group}"]
    shift = (at - (len(found.curves) - 1) / 2) * 0.7 / len(found.curves) if several else 0.0
    x = found.x + shift if found.labels else found.x
    (low, middle, high), (least, median, most) = curve.expected, curve.outcome
    if np.isnan(middle).all():
        middle, labels[1:] = median, ["", labels[2] if several else "Median"]
    data = _data(found, curve, at if several else "data", shift)
    if found.labels:
        size = 8 if len(x) < 30 else 4
        drawn: list[Mark] = [
            Segments(x, least, x, most, 1.5 * size, colour=wide, alpha=0.22, label=labels[0]),
            *data,
            Segments(x, low, x, high, size / 2.5, colour=mean, label=labels[1]),
            Points(x, middle, size + 1, colour=mean, label=labels[2]),
        ]
    else:
        drawn = [
            Band(x, least, most, colour=wide, alpha=0.1 if several else 0.16, label=labels[0]),
            Band(x, low, high, colour=mean, alpha=0.3, label=labels[1]),
            *data,
            Line(x, middle, 2.0, colour=mean, label=labels[2]),
        ]
    return drawn[1:] if found.of.is_binary else drawn  # a new 0 or 1 fills the whole axis


def _data(found: Curves, curve: Curve, colour: Colour, shift: float) -> list[Mark]:
    rng = np.random.default_rng(0)
    kept = rng.permutation(len(curve.data_x))[: _MOST_POINTS // min(len(found.curves), 6)]
    x, y, censored = curve.data_x[kept], curve.data_y[kept], curve.censored[kept]
    if found.labels:
        x = x + shift + rng.uniform(-0.2, 0.2, len(x)) / (len(found.curves) if shift else 1)
    if found.of.is_binary or found.of.is_ordered:
        y = y + rng.uniform(-1, 1, len(y)) * (0.025 if found.of.is_binary else 0.15)
    size, alpha = (6.0, 0.7) if len(found.of.rows) < 300 else (3.5, 0.35)
    label = "Data" if colour == "data" else ""
    drawn: list[Mark] = [
        Points(x[~censored], y[~censored], size, colour=colour, alpha=alpha, label=label)
    ]
    if censored.any():
        label = "Censored: at least this"
        drawn.append(
            Points(x[censored], y[censored], size + 2, "triangle", colour="caution", label=label)
        )
    return drawn


def _curve_numbers(found: Curves) -> Numbers:
    header = [found.against, *_saved_header(found.prob)]
    is_whole = found.of.discrete and not found.is_share
    rows = [
        [
            *([curve.group] if found.by else []),
            place,
            *_saved_cells(figures, is_whole, dict(found.of.labels)),
        ]
        for curve in found.curves
        for place, figures in zip(
            found.labels or found.x.tolist(),
            np.vstack([curve.expected[[1, 0, 2]], curve.outcome]).T.tolist(),
            strict=True,
        )
    ]
    return Numbers([found.by, *header] if found.by else header, rows)


def _saved_header(prob: float) -> list[str]:
    low, high = (f"{percent(prob)} {end}" for end in ("low", "high"))
    expected = [f"expected {each}" for each in ("mean", low, high)]
    return [*expected, *(f"new {each}" for each in (low, "median", high))]


def _saved_cells(figures: list[float], discrete: bool, words: dict[float, str]) -> list[Cell]:
    """In the order of `_saved_header`. A new value is written as the data would hold it."""
    new = (
        words.get(value) or (int(value) if discrete and value.is_integer() else value)
        for value in figures[3:]
    )
    return ["" if cell != cell else cell for cell in (*figures[:3], *new)]


def show_forecast(found: Forecast, prob: float) -> Exhibit:
    of, width = found.of, percent(prob)
    mean, (low, _, high) = found.expected.mean(axis=0), band(found.expected, prob)
    least, median, most = band(found.outcome, prob, of.discrete)
    x = np.arange(1, len(mean) + 1)
    size = float(np.clip(300 / len(x), 1, 10))
    on = slice(None, None, -(-len(x) // _MOST_POINTS))
    wide, narrow = f"{_new_share(of, prob)} of new observations", f"{width} interval of the mean"
    panel = Panel(
        [
            Segments(
                x[on], least[on], x[on], most[on], size, colour="prediction", alpha=0.3, label=wide
            ),
            Segments(x[on], low[on], x[on], high[on], max(size / 3, 1), label=narrow),
            Points(x[on], mean[on], max(size * 0.8, 2), label="Mean"),
        ][int(of.is_binary) :],  # a new 0 or 1 fills the whole axis
        x=Axis("Row of the new table", (0.4, len(x) + 0.6), integer=True),
        y=Axis(of.name, ticks=of.labels or None),
        tooltip="Each row's expected value, and the wider range of a new observation.",
    )
    figures = np.array([mean, low, high, least, median, most]).T.tolist()
    words, discrete = dict(of.labels), of.discrete
    saved = [_saved_cells(each, discrete, words) for each in figures]
    given = found.new.columns[:_MOST_COLUMNS]  # a row's name or id comes out beside its figures
    numbers = Numbers(
        [*(column.name for column in given), *_saved_header(prob)],
        [[*cells, *each] for *cells, each in zip(*map(_cells, given), saved, strict=True)],
    )
    used = [column for column in found.new.columns if column.name in (*of.input_names, TRIALS)]
    names = ["Row", *(c.name for c in used)]
    rows = []
    for row, each in enumerate(figures):
        checkpoint()
        cells = (column.text(row) for column in used)
        rows.append([f"{row + 1:,}", *cells, *_forecast_cells(each, discrete, words)])
    header = [
        *names,
        f"Expected {of.name}",
        f"Its {width} interval",
        f"{_new_share(of, prob)} of new ones",
    ]
    headline = f"{of.name} for {counted(len(x), 'new row')}"
    figure = Figure([panel], name="predictions", numbers=numbers)
    return Exhibit(headline, figure, Numbers(header, rows), found.notes + _numbering(of))


def _cells(column: Column) -> list[Cell]:
    checkpoint()
    labels, values = column.labels, column.values.tolist()
    return ["" if value != value else labels[int(value)] if labels else value for value in values]


def _forecast_cells(figures: list[float], discrete: bool, words: dict[float, str]) -> list[str]:
    mean, low, high, least, _, most = figures
    if np.isnan(least):
        return ["", "", ""]
    error = (high - low) / 100
    new = (
        words.get(end) or supported(end, 0 if discrete else (most - least) / 200)
        for end in (least, most)
    )
    return [
        supported(mean, error),
        f"{supported(low, error)} to {supported(high, error)}",
        " to ".join(new),
    ]
