"""One recorded move of a sampler, drawn over the posterior, with the reason for how it ended."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from core.engines.reference import reference, title_of
from core.fit import Array, Fit, Move
from core.model import Model
from core.plots.contours import contours
from core.plots.engines.curves import curve_of, span_of, surface_of
from core.plots.figure import (
    Axis,
    Bars,
    Colour,
    Figure,
    Line,
    Mark,
    Panel,
    Points,
    Range,
    Rule,
    Segments,
    Text,
)
from core.wording import counted

_BINS = 40
_SCATTERED = 600
_MOST_COUNTED = 200_000
_FRAMES = 60
_ENDINGS = {
    "u-turn": "the path turned back on itself",
    "divergence": "the energy blew up: a divergence",
    "depth": "the path reached the maximum depth",
}


@dataclass(frozen=True, eq=False)
class Backdrop:
    """The posterior that the chain is exploring, from a fit of its own."""

    model: Model
    names: tuple[str, ...]  # one or two
    spans: tuple[Range, ...]
    x: Array  # the curve of the first
    density: Array
    label: str
    contours: Mark | None


@np.errstate(all="ignore")
def backdrop_of(model: Model, prior_only: bool, names: Sequence[str]) -> Backdrop:
    best = reference(model, prior_only)
    spans = tuple(span_of(best, name) for name in names)
    label = f"Posterior ({title_of(best).replace('Exact', 'exact').replace('Fine', 'fine')})"
    lines = contours(*surface_of(best, *names), label=label, alpha=0.8) if len(names) > 1 else None
    return Backdrop(model, tuple(names), spans, *curve_of(best, names[0], spans[0]), label, lines)


def move_figures(fit: Fit, moves: Sequence[Move], backdrop: Backdrop) -> Iterator[Figure]:
    """The latest moves, as the frames of an animation."""
    return (move_figure(fit, move, backdrop) for move in moves[-_FRAMES:])


def posterior_figure(backdrop: Backdrop, caption: str) -> Figure:
    """Before there is a move to show."""
    axes = [Axis(name, span) for name, span in zip(backdrop.names, backdrop.spans, strict=True)]
    marks = [backdrop.contours or _curve(backdrop)]
    y = axes[1] if backdrop.contours else Axis("Density", from_zero=True)
    return Figure([Panel(marks, x=axes[0], y=y)], caption=caption, name="posterior")


@np.errstate(all="ignore")
def move_figure(fit: Fit, move: Move, backdrop: Backdrop) -> Figure:
    columns = [fit.columns[name] for name in backdrop.names]
    chain = fit.chains[move.chain]
    kept = move.iteration + 1 - len(chain.warmup)
    draws = chain.draws[:kept] if kept > 0 else chain.warmup[: move.iteration + 1]
    history = draws[:: -(-max(len(draws), 1) // _MOST_COUNTED), columns]
    stage = f"draw {kept:,}" if kept > 0 else f"warm-up {move.iteration + 1:,}"
    so_far = counted(len(draws), "draw" if kept > 0 else "warm-up draw")

    places = move.points[:, columns]
    beyond = None if move.unreflected is None else move.unreflected[columns]
    if beyond is not None and np.array_equal(beyond, places[-1]):
        beyond = None  # the bound belongs to a parameter that is not in view
    seen = np.vstack([places[[0, move.chosen]], places if move.doubling is None else places[:0]])
    seen = seen if beyond is None else np.vstack([seen, beyond])
    axes = [
        Axis(name, _holding(span, values))
        for name, span, values in zip(backdrop.names, backdrop.spans, seen.T, strict=True)
    ]
    if backdrop.contours:
        under = [
            backdrop.contours,
            Points(*_xy(history[-_SCATTERED:]), 3.5, alpha=0.3, label="Draws"),
        ]
        growing = [_growing(backdrop, history[:, 0], so_far)]
    else:
        under, growing = [_bars(backdrop, history[:, 0]), _curve(backdrop)], []
        axes.append(_density_axis(backdrop))
        places = _on_curve(backdrop, places)
        beyond = None if beyond is None else np.append(beyond, 0.0)
    if move.doubling is None:
        over = _proposal(fit, move, backdrop, places, beyond)
        reason, caption = _decision(move), _metropolis_story(fit, move)
    else:
        over = _path(move, places, joined=backdrop.contours is not None)
        reason, caption = _doublings(move, places[:, 0], backdrop.names[0]), _nuts_story(move)
    main = Panel(
        [*under, *over],
        title=f"Chain {move.chain + 1}, {stage}",
        note="" if growing else so_far,
        x=axes[0],
        y=axes[1],
        tooltip="A healthy chain wanders over the whole posterior, most often where it is high.",
        key="moves",
    )
    weights = [3.0, 1.05 if move.doubling is None else 1.7, 1.5][: 2 + len(growing)]
    panels = [main, reason, *growing]
    return Figure(
        panels, columns=len(panels), column_weights=weights, caption=caption, name="moves"
    )


def _xy(rows: Array) -> tuple[Array, Array]:
    return rows[:, 0], rows[:, 1]


def _holding(span: Range, values: Array) -> Range:
    """The span, widened by whole quarters if it must be, so that it seldom moves."""
    quarter = (span[1] - span[0]) / 4
    values = values[np.isfinite(values)]
    below = np.ceil((span[0] - values.min(initial=span[0])) / quarter)
    above = np.ceil((values.max(initial=span[1]) - span[1]) / quarter)
    return span[0] - quarter * (min(below, 40) + 0.1), span[1] + quarter * (min(above, 40) + 0.1)


def _curve(backdrop: Backdrop) -> Mark:
    return Line(backdrop.x, backdrop.density, width=2, colour="muted", label=backdrop.label)


def _peak(backdrop: Backdrop) -> float:
    return float(np.max(backdrop.density[np.isfinite(backdrop.density)], initial=1e-300))


def _density_axis(backdrop: Backdrop) -> Axis:
    return Axis("Density", (-0.03 * _peak(backdrop), 1.3 * _peak(backdrop)))


def _bars(backdrop: Backdrop, draws: Array) -> Mark:
    counts, edges = np.histogram(draws, _BINS, backdrop.spans[0])
    width = edges[1] - edges[0]
    heights = counts / (max(len(draws), 1) * width)
    # The first few draws would tower over the curve, so they stack up towards it instead.
    heights *= min(1, len(draws) / 100, 1.25 * _peak(backdrop) / heights.max(initial=1e-300))
    return Bars(edges[:-1] + width / 2, heights, 0.9 * width, alpha=0.3, label="Draws")


def _growing(backdrop: Backdrop, draws: Array, so_far: str) -> Panel:
    return Panel(
        [_bars(backdrop, draws), _curve(backdrop)],
        title=so_far,
        x=Axis(backdrop.names[0], backdrop.spans[0]),
        y=_density_axis(backdrop),
        tooltip="As draws arrive, the bars should grow into the curve.",
    )


def _on_curve(backdrop: Backdrop, places: Array) -> Array:
    heights = np.interp(places[:, 0], backdrop.x, backdrop.density, left=0, right=0)
    return np.column_stack([places, heights])


def _outcome(move: Move) -> Colour:
    return "good" if move.ending == "accepted" else "bad"


def _proposal(
    fit: Fit, move: Move, backdrop: Backdrop, places: Array, beyond: Array | None
) -> list[Mark]:
    start, end = _xy(places[:1]), _xy(places[1:])
    marks: list[Mark] = []
    if backdrop.contours is None:
        marks.append(Segments(places[:, 0], 0, *_xy(places), 1, "dotted", colour="ink"))
    if beyond is None:
        marks.append(Segments(*start, *end, 2, arrow=True, colour=_outcome(move)))
    else:
        for axis, name, value in zip("xy", backdrop.names, beyond, strict=False):
            quantity = fit.quantity(name)
            if (bound := min(max(value, quantity.low), quantity.high)) != value:
                marks.append(Rule("x" if axis == "x" else "y", bound, "bound", colour="ink"))
        marks += [
            Segments(*start, *_xy(beyond[None]), dash="dashed", colour="caution"),
            Segments(*_xy(beyond[None]), *end, 2, arrow=True, colour=_outcome(move)),
            Points(*_xy(beyond[None]), 9, "ring", colour="caution", label="Before reflection"),
        ]
    accepted = move.ending == "accepted"
    return [
        *marks,
        Points(*start, 10, colour="ink", label="Start"),
        Points(
            *end,
            11,
            "circle" if accepted else "cross",
            colour=_outcome(move),
            label=move.ending.capitalize(),
        ),
    ]


def _decision(move: Move) -> Panel:
    share = min(move.ratio, 1.0)
    return Panel(
        [
            Bars([0], [share], 0.7, colour="good", alpha=0.35),
            Bars([0], [1 - share], 0.7, base=share, colour="bad", alpha=0.18),
            Text(0, 1.02, f"ratio {_ratio(move)}", valign="bottom"),
            Segments([-0.42], [move.uniform], [0.42], [move.uniform], 2.5, colour="ink"),
            Text(
                0,
                move.uniform + (0.015 if move.uniform < 0.85 else -0.1),
                f"u = {move.uniform:.2f}",
                valign="bottom",
                bold=True,
            ),
        ],
        title=move.ending.capitalize(),
        x=Axis("Green accepts", (-0.5, 0.5), ticks=()),
        y=Axis("Uniform draw", (0, 1.12)),
        tooltip="The move is accepted when the uniform draw falls under the density ratio.",
    )


def _ratio(move: Move) -> str:
    return f"{move.ratio:.2f}" if 0.005 <= move.ratio < 100 else f"{move.ratio:.2g}"


def _metropolis_story(fit: Fit, move: Move) -> str:
    proposal = "The proposal" if move.unreflected is None else "Reflected at a bound, the proposal"
    bounded = any(q.is_parameter and (q.low > -np.inf or q.high < np.inf) for q in fit.quantities)
    scale = ", on the sampler's unbounded scale" if fit.settings.step is None and bounded else ""
    outcome = "is under that, so the chain moves" if move.chosen else "is not under it, so it stays"
    return (
        f"{proposal} has {_ratio(move)} times the density of the start{scale}. "
        f"The uniform draw, {move.uniform:.2f}, {outcome}."
    )


def _times(doubling: Array) -> Array:
    """Each point's place along the path, in leapfrog steps from the start."""
    forwards, backwards = np.cumsum(doubling > 0), np.cumsum(doubling < 0)
    return np.where(doubling < 0, np.negative(backwards), forwards).astype(float)


def _path(move: Move, places: Array, *, joined: bool) -> list[Mark]:
    assert move.doubling is not None
    order, rounds = np.argsort(_times(move.doubling)), np.abs(move.doubling).astype(int)
    marks: list[Mark] = (
        [Line(*_xy(places[order]), width=1.4, colour="ink", alpha=0.7)] if joined else []
    )
    size = 7 if len(places) < 70 else 4
    marks += [
        Points(*_xy(places[rounds == number]), size, colour=number - 1)
        for number in range(1, rounds.max() + 1)
    ]
    marks += [
        Points(*_xy(places[:1]), 10, colour="ink", label="Start"),
        Points(*_xy(places[[move.chosen]]), 17, "ring", colour="good", label="Chosen"),
    ]
    if move.ending == "divergence":
        last = places[np.isfinite(places).all(axis=1)][-2:]
        marks.append(Points(*_xy(last), 12, "cross", colour="divergence", label="Divergence"))
    elif move.ending == "u-turn":
        marks.append(Points(*_xy(places[-1:]), 9, "triangle", colour="ink", label="U-turn found"))
    return marks


def _doublings(move: Move, values: Array, name: str) -> Panel:
    assert move.doubling is not None
    places = np.column_stack([_times(move.doubling), values])
    steady = values[:-1] if move.ending == "divergence" and len(values) > 2 else values
    margin = 0.15 * np.ptp(steady[np.isfinite(steady)])
    span = (np.nanmin(steady) - margin, np.nanmax(steady) + margin)
    return Panel(
        _path(move, places, joined=True),
        title="Doublings",
        note="a colour each",
        x=Axis("Leapfrog step", integer=True),
        y=Axis(name, span if 0 < margin < np.inf else None),
        tooltip="The path doubles, forwards or backwards at random, until it turns back.",
    )


def _nuts_story(move: Move) -> str:
    assert move.doubling is not None
    rounds, steps = int(np.abs(move.doubling).max()), len(move.points) - 1
    chosen = int(_times(move.doubling)[move.chosen])
    draw = f"The draw is the point at step {chosen}" if chosen else "The chain stays at its start"
    return (
        f"After {counted(rounds, 'doubling')} and {counted(steps, 'leapfrog step')}, "
        f"{_ENDINGS[move.ending]}. {draw}, picked at random by weight."
    )
