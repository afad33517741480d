"""Where each part of a figure goes, on a screen or a page of a given size."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, pairwise

from PySide6.QtCore import QRectF

from core.plots.figure import Axis, Figure, Panel
from core.plots.framing import Frame
from core.plots.scales import Scale, Tick, ticks_for
from gui.plots.legend import Legend, lay_out_legend
from gui.plots.look import Look
from gui.plots.page import is_list

TICK_GAP = 6.0
SLANT_DEGREES = 40.0
_LONGEST_SLANTED = 84.0
_SQUEEZE = 0.85
_SHORT_LIST, _LOOSEST_LINE = 520.0, 100.0
_WIDEST_GUTTER = 0.16
_CAPTION_LINES = 5
_SLANT_RISE = math.sin(math.radians(SLANT_DEGREES))


@dataclass(frozen=True)
class PlacedAxis:
    scale: Scale
    ticks: list[Tick]
    label: str
    shown: bool
    slanted: bool = False
    gutter: float = 0.0  # the width of an upright axis's label, if that is set level


@dataclass(frozen=True, eq=False)
class PlacedPanel:
    index: int
    panel: Panel
    cell: QRectF  # all that it may paint
    area: QRectF  # inside its axes
    x: PlacedAxis
    y: PlacedAxis
    legend: Legend
    depth: float  # of the labels under its axes


@dataclass(frozen=True)
class Layout:
    figure: Figure
    panels: list[PlacedPanel]
    legend: Legend
    caption: list[str]
    margin: float
    width: float
    height: float
    header_height: float
    footer_height: float


@dataclass
class _Draft:
    """A panel, and the room that it needs on each side."""

    index: int
    panel: Panel
    frame: Frame
    row: int
    column: int
    legend: Legend
    top: float
    bottom: float
    slanted: bool


def lay_out(
    figure: Figure,
    frames: Sequence[Frame | None],
    width: float,
    height: float,
    look: Look,
    *,
    may_grow: bool = False,
) -> Layout:
    """With `may_grow`, the layout is taller than `height` if the figure's rows need that."""
    margin = 2.0 if look.compact else 10.0
    inner = width - 2 * margin
    shared = [panel for panel in figure.panels if panel and not panel.legend]
    legend = lay_out_legend(shared if figure.legend and not look.compact else (), inner - 24, look)
    titled = bool(figure.title) and not look.compact
    header = math.ceil(margin * 0.8 + titled * (look.title.height + 4) + legend.height)
    caption = [] if look.compact else look.small.wrap(figure.caption, inner - 4, _CAPTION_LINES)
    footer = math.ceil(len(caption) * look.small.height + margin * (0.8 if caption else 0.3))
    if may_grow:
        room = max(min(height, useful_height(figure)) - header - footer, 0)
        height = header + footer + _scrolled_height(figure, room, look)
    gutter = _gutter(figure, (height - header - footer) / max(figure.rows, 1), inner, look)
    columns = _divide(margin + gutter, width - margin / 2, figure.column_weights, figure.columns)
    columns[0] = margin, columns[0][1]

    drafts = []
    for index, (panel, frame) in enumerate(zip(figure.panels, frames, strict=True)):
        if panel is not None and frame is not None:
            row, column = divmod(index, figure.columns)
            drafts.append(_draft(index, panel, frame, row, column, columns[column], look))
    tops, bottoms = [0.0] * figure.rows, [0.0] * figure.rows
    for draft in drafts:
        tops[draft.row] = max(tops[draft.row], draft.top)
        bottoms[draft.row] = max(bottoms[draft.row], draft.bottom)
    # With no weights, it is the plots that are equally tall, whatever their labels take.
    plots = max(height - header - footer - sum(tops) - sum(bottoms), 0) / max(figure.rows, 1)
    even = [plots + top + bottom for top, bottom in zip(tops, bottoms, strict=True)]
    rows = _divide(header, height - footer, figure.row_weights or even, figure.rows)
    levels = [
        (round(start + top), max(round(end - bottom), round(start + top) + 4))
        for (start, end), top, bottom in zip(rows, tops, bottoms, strict=True)
    ]
    placed = _place(drafts, rows, levels, columns, gutter, look)
    return Layout(figure, placed, legend, caption, margin, width, height, header, footer)


def useful_height(figure: Figure) -> float:
    """A short list, spread over a tall window, would be a few lines lost in a blank."""
    if not any(figure.panels) or not is_list(figure):
        return math.inf
    lines = sum(len(panel.y.ticks or ()) + 1 for panel in figure.panels[:: figure.columns] if panel)
    return max(_SHORT_LIST, (lines + 1) * _LOOSEST_LINE)


def _scrolled_height(figure: Figure, room: float, look: Look) -> float:
    """Rows give a little, so that a whole number of them are in sight."""
    row = figure.row_height * look.pixels / 12
    if figure.rows * row <= room:
        return room
    if figure.row_weights or figure.rows == 1:
        return figure.rows * row
    in_sight = min(math.floor(room / (row * _SQUEEZE)), figure.rows)
    return figure.rows * (room / in_sight if in_sight > 0 else row)


def _gutter(figure: Figure, row: float, width: float, look: Look) -> float:
    """The room for the rows' names beside them, if they are too long to stand on end."""
    if figure.rows < 3 or figure.columns < 3 or look.compact:
        return 0.0
    firsts = filter(None, figure.panels[:: figure.columns])
    widest = max((look.small.width(p.y.label) for p in firsts if not p.title), default=0.0)
    gutter = min(widest + 2, width * _WIDEST_GUTTER)
    return gutter if gutter > 0.8 * row + 2 else 0.0


def _divide(
    start: float, end: float, weights: Sequence[float], count: int
) -> list[tuple[float, float]]:
    shares = [*weights, *[1.0] * count][:count]
    each = max(end - start, 1.0) / (sum(shares) or 1.0)
    return list(pairwise(round(start + each * share) for share in accumulate(shares, initial=0)))


def _draft(
    index: int,
    panel: Panel,
    frame: Frame,
    row: int,
    column: int,
    sides: tuple[float, float],
    look: Look,
) -> _Draft:
    width = sides[1] - sides[0]
    legend = lay_out_legend([panel] if panel.legend and not look.compact else (), width - 50, look)
    headed = bool(panel.title or panel.note) and not look.compact
    top = (2.0 if look.compact else 7.0) + headed * (look.strong.height + 2) + legend.height
    bottom, slanted = 1.0 if look.compact else 4.0, False
    if panel.x.visible:
        if panel.x.ticks:
            widest = max(look.small.width(text) for _, text in panel.x.ticks[:200])
            crowded = (widest + 6) * len(panel.x.ticks) > width - 60
            slanted = crowded and widest > 2.5 * look.small.height and not look.compact
            bottom += min(widest, _LONGEST_SLANTED) * _SLANT_RISE if slanted else 0.0
        if panel.x.ticks is None or len(panel.x.ticks):
            bottom += look.small.height + TICK_GAP - 2
        if panel.x.label and not look.compact:
            bottom += look.small.height + 2
    return _Draft(index, panel, frame, row, column, legend, top, bottom, slanted)


def _place(
    drafts: list[_Draft],
    rows: list[tuple[float, float]],
    levels: list[tuple[int, int]],
    columns: list[tuple[float, float]],
    gutter: float,
    look: Look,
) -> list[PlacedPanel]:
    """A row's panels share their top and foot (`levels`), and a column's their left side."""
    lefts = [0.0] * len(columns)
    uprights = []
    for draft in drafts:
        (top, foot), (start, end) = levels[draft.row], columns[draft.column]
        upright = _upright(draft.panel.y, draft.frame[1], foot, top, end - start, look)
        upright = replace(upright, gutter=gutter) if draft.column == 0 else upright
        uprights.append(upright)
        lefts[draft.column] = max(lefts[draft.column], _room_at_left(upright, look))

    placed = []
    for draft, upright in zip(drafts, uprights, strict=True):
        (top, foot), (start, end) = levels[draft.row], columns[draft.column]
        left = round(start + lefts[draft.column])
        right = max(end - (4 if look.compact else 12), left + 4)
        if draft.panel.equal_aspect and draft.panel.title and not draft.panel.y.visible:
            # A square, so that the title stays near; of one side, so that the titles are level.
            spare = max(foot - top - round(columns[0][1] - columns[0][0]), 0) // 2
            top, foot = top + spare, foot - spare
        area = QRectF(left, top, right - left, foot - top)
        frame = draft.frame
        if draft.panel.equal_aspect:
            frame = _equalised(frame, area)
            upright = _upright(draft.panel.y, frame[1], foot, top, end - start, look)
        level = _level(draft.panel.x, frame[0], left, right, draft.slanted, look)
        cell = QRectF(
            start, rows[draft.row][0], end - start, rows[draft.row][1] - rows[draft.row][0]
        )
        placed.append(
            PlacedPanel(
                draft.index, draft.panel, cell, area, level, upright, draft.legend, draft.bottom
            )
        )
    return placed


def _upright(
    axis: Axis, span: tuple[float, float], foot: float, top: float, width: float, look: Look
) -> PlacedAxis:
    scale = Scale(*span, foot, top, axis.log)
    if not axis.visible or look.compact:
        return PlacedAxis(scale, [], "", False)
    line = look.small.height
    spacing = line * (1.7 if scale.length < 120 else 2.6)
    ticks, label = _ticks(axis, scale, 0.0, spacing)
    ticks = _spaced(ticks, scale, line * 0.85)
    if axis.ticks:
        ticks = [(at, look.small.elide(text, width * 0.4)) for at, text in ticks]
    return PlacedAxis(scale, ticks, label, True)


def _level(
    axis: Axis, span: tuple[float, float], left: float, right: float, slanted: bool, look: Look
) -> PlacedAxis:
    scale, letters = Scale(*span, left, right, axis.log), look.small
    if not axis.visible:
        return PlacedAxis(scale, [], "", False)
    ticks, label = _ticks(axis, scale, letters.width("0"), letters.height * 3.2)
    if slanted:
        ticks = _spaced(ticks, scale, letters.height / _SLANT_RISE * 0.85)
        ticks = [(at, letters.elide(text, _LONGEST_SLANTED)) for at, text in ticks]
    elif ticks:
        ticks = _spaced(ticks, scale, max(letters.width(text) for _, text in ticks[:200]) + 3)
    return PlacedAxis(scale, ticks, "" if look.compact else label, True, slanted)


def _ticks(axis: Axis, scale: Scale, digit: float, least: float) -> tuple[list[Tick], str]:
    """Each takes `least` room, or more if its label needs that at `digit` for a figure."""
    span = scale.low, scale.high
    if axis.ticks is not None:
        return ticks_for(axis, span, scale.length, len)
    return _numbered(axis.label, axis.integer, axis.log, span, scale.length, digit, least)


@lru_cache(maxsize=256)  # a live plot's axes seldom move
def _numbered(
    label: str,
    integer: bool,
    log: bool,
    span: tuple[float, float],
    length: float,
    digit: float,
    least: float,
) -> tuple[list[Tick], str]:
    def room(text: str) -> float:
        return max(digit * (len(text) - (text.count(".") + text.count(",")) / 2 + 2), least)

    return ticks_for(Axis(label, integer=integer, log=log), span, length, room)


def _spaced(ticks: list[Tick], scale: Scale, least: float) -> list[Tick]:
    """Leave out the ticks whose labels would run into the one before."""
    kept, last = [], -math.inf
    for tick in ticks:
        if abs(scale.place(tick[0]) - last) >= least:
            kept.append(tick)
            last = scale.place(tick[0])
    return kept


def _room_at_left(axis: PlacedAxis, look: Look) -> float:
    room = 4.0 + ((axis.gutter or look.small.height) + 3 if axis.label else 0.0)
    if axis.ticks:
        widest = max(look.small.width(text) for _, text in axis.ticks)
        room += max(widest, look.small.width("0.0")) + TICK_GAP - 3
    return room


def _equalised(frame: Frame, area: QRectF) -> Frame:
    """Widen one range until a unit is as long across as up."""
    lengths = area.width(), area.height()
    units = [abs(high - low) / length for (low, high), length in zip(frame, lengths, strict=True)]
    spans = []
    for (low, high), unit in zip(frame, units, strict=True):
        extra = (high - low) * (max(units) / unit - 1) / 2
        spans.append((low - extra, high + extra))
    return spans[0], spans[1]
