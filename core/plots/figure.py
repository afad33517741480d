"""A plot as plain data: a Figure is a grid of Panels, and a Panel holds marks.

Any thread may build one. Positions are in data units; sizes are in pixels of a 96 dpi screen. Text
is always plain text. Points that are not finite are skipped, and break a line. A mark with a
`label` gets a legend entry; marks with the same label share one.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from numpy.typing import ArrayLike

Role = Literal[
    "prior",
    "likelihood",
    "posterior",
    "exact",
    "approximation",
    "prediction",
    "data",
    "divergence",
    "good",
    "caution",
    "bad",
    "accent",
    "ink",  # the colour of text
    "muted",
    "faint",
    "paper",  # the colour of the background
]
Colour = Role | int
"""A role, or the number of a chain or series, from 0. The theme gives each its colour."""

Dash = Literal["solid", "dashed", "dotted"]
Symbol = Literal["circle", "ring", "square", "diamond", "triangle", "cross", "tick"]
Range = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Mark:
    _: KW_ONLY
    colour: Colour = "posterior"
    label: str = ""
    alpha: float = 1.0
    framed: bool = True  # whether an axis with no range of its own stretches to hold this mark


@dataclass(frozen=True, eq=False)
class Line(Mark):
    """A curve. A `y` of two dimensions is one curve a row, over a shared `x` or one like `y`.

    A long curve whose `x` rises is thinned to its envelope when drawn. A width of 1 is much the
    quickest for jagged curves.
    """

    x: ArrayLike
    y: ArrayLike
    width: float = 1.6
    dash: Dash = "solid"
    fill: float = 0.0  # the opacity of the area between the curve and y = 0


@dataclass(frozen=True, eq=False)
class Steps(Mark):
    """A histogram's outline: one more edge than there are heights."""

    edges: ArrayLike
    heights: ArrayLike
    width: float = 1.4
    fill: float = 0.0  # the opacity of the area under it


@dataclass(frozen=True, eq=False)
class Band(Mark):
    """The area between two curves; either may be one number."""

    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    _: KW_ONLY
    alpha: float = 0.25


@dataclass(frozen=True, eq=False)
class Bars(Mark):
    """Bars centred on `x`. If `horizontal`, `x` is on the upright axis and the bars lie down."""

    x: ArrayLike
    heights: ArrayLike
    width: ArrayLike = 0.8  # in data units
    base: ArrayLike = 0.0
    horizontal: bool = False


@dataclass(frozen=True, eq=False)
class Stems(Mark):
    """Masses: a line up from 0, with a dot on top."""

    x: ArrayLike
    y: ArrayLike
    size: float = 6.0


@dataclass(frozen=True, eq=False)
class Points(Mark):
    """A scatter. The symbol `tick` is a short upright stroke, for rugs."""

    x: ArrayLike
    y: ArrayLike
    size: float = 5.0
    symbol: Symbol = "circle"


@dataclass(frozen=True, eq=False)
class Rug(Mark):
    """Short strokes along the panel's foot."""

    x: ArrayLike


@dataclass(frozen=True, eq=False)
class Segments(Mark):
    """Straight lines from (x0, y0) to (x1, y1): intervals, branches, or with `arrow`, edges."""

    x0: ArrayLike
    y0: ArrayLike
    x1: ArrayLike
    y1: ArrayLike
    width: float = 1.4
    dash: Dash = "solid"
    arrow: bool = False


@dataclass(frozen=True, eq=False)
class Rule(Mark):
    """A reference line across the panel, where `axis` has the value `at`.

    With a `handle`, the user can drag it, and the view reports its moves under that name.
    """

    axis: Literal["x", "y"]
    at: float
    text: str = ""
    dash: Dash = "dashed"
    width: float = 1.0
    handle: str = ""
    _: KW_ONLY
    colour: Colour = "muted"


@dataclass(frozen=True, eq=False)
class Shade(Mark):
    """A stripe across the panel, between two values of `axis`. Either end may be infinite."""

    axis: Literal["x", "y"]
    low: float
    high: float
    text: str = ""
    _: KW_ONLY
    colour: Colour = "muted"
    alpha: float = 0.14


@dataclass(frozen=True, eq=False)
class Text(Mark):
    """Words at a point. With `relative`, x and y run from 0 to 1 across and up the panel."""

    x: float
    y: float
    text: str
    align: Literal["left", "centre", "right"] = "centre"
    valign: Literal["top", "middle", "bottom"] = "middle"
    scale: float = 1.0  # times the figure's font size
    bold: bool = False
    relative: bool = False
    _: KW_ONLY
    colour: Colour = "ink"


@dataclass(frozen=True, eq=False)
class Shape(Mark):
    """A node or a plate of a diagram, centred on (x, y). Its text shrinks to fit inside."""

    x: float
    y: float
    width: float
    height: float
    form: Literal["ellipse", "rectangle", "rounded"] = "ellipse"
    text: str = ""
    fill: Colour | None = None
    fill_alpha: float = 0.25
    dash: Dash = "solid"
    text_at: Literal["centre", "corner"] = "centre"  # a plate is named in its lower right corner
    _: KW_ONLY
    colour: Colour = "ink"


@dataclass(frozen=True, eq=False)
class HeatMap(Mark):
    """`z[j, i]` at the evenly spaced `x[i]`, `y[j]`: clear at its least, `colour` at its most."""

    x: ArrayLike
    y: ArrayLike
    z: ArrayLike


@dataclass(frozen=True, eq=False)
class Axis:
    label: str = ""
    range: Range | None = None  # None frames the marks; (high, low) turns the axis round
    ticks: Sequence[tuple[float, str]] | None = None  # categories; () for a label and no ticks
    visible: bool = True
    integer: bool = False  # ticks on whole numbers only
    from_zero: bool = False  # a framed range includes 0, as a density's should
    log: bool = False


@dataclass(frozen=True, eq=False)
class Panel:
    marks: Sequence[Mark] = ()
    _: KW_ONLY
    title: str = ""
    note: str = ""  # quiet text at the right of the title, such as "R-hat 1.00"
    x: Axis = Axis()
    y: Axis = Axis()
    equal_aspect: bool = False
    legend: bool = False  # a legend of its own; otherwise its entries join the figure's
    tooltip: str = ""
    message: str = ""  # shown in place of the marks
    key: str = ""  # names the panel in the view's signals; a zoom lasts while the key does


Cell = float | int | str | None


@dataclass(frozen=True, eq=False)
class Numbers:
    """A table of what a figure shows."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True, eq=False)
class Figure:
    """Panels in reading order, `columns` to a row. `None` leaves a cell empty."""

    panels: Sequence[Panel | None] = ()
    _: KW_ONLY
    columns: int = 1
    title: str = ""
    caption: str = ""  # a line under the panels, such as "Chain 3 is left out."
    legend: bool = True
    column_weights: Sequence[float] = ()
    row_weights: Sequence[float] = ()
    row_height: float = 0.0  # the least that a row needs; a view that is too short scrolls
    least_width: float = 0.0  # what its text needs; a narrower page has smaller lettering
    message: str = ""  # shown when there are no panels: what to do to get some
    name: str = "plot"  # for a file's name
    numbers: Numbers | None = None  # when the marks' own coordinates would not be the best table

    @property
    def rows(self) -> int:
        return -(-len(self.panels) // self.columns)


HIDDEN = Axis(visible=False)
