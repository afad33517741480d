"""The model as a graph: what depends on what, with a plate round whatever is repeated."""

from __future__ import annotations

import math
from collections import Counter
from typing import Literal

from core.builder.layout import MOST_LETTERS, Box, Variable, lay_out
from core.builder.routes import way_round
from core.language.new_data import groups
from core.model import Model
from core.plots.figure import Axis, Figure, Mark, Panel, Segments, Shape
from core.wording import shortened

_MOST_NODES = 80
_MOST_ROUTED = 60  # arrows; a denser graph has no way round, and the search is slow
_LEAST_WIDTH, _LEAST_HEIGHT = 8.0, 3.2  # so that a small graph is not blown up
_LEAST_PIXELS = 18  # for a row; a taller graph scrolls
_TOOLTIP = (
    "Arrows run from what is used to what uses it. Shaded nodes are observed, boxes are other "
    "data, dashed nodes are definitions, and a plate repeats what it holds."
)


def graph_figure(model: Model) -> Figure:
    variables = variables_of(model)
    if len(variables) > _MOST_NODES:
        return Figure(message=f"With {len(variables):,} variables, a graph would be too dense.")
    layout = lay_out(variables)
    marks: list[Mark] = [
        Shape(*_place(box), "rounded", caption, "muted", 0.06, text_at="corner", colour="muted")
        for caption, box in layout.plates.items()
    ]
    kinds = {variable.name: variable.kind for variable in variables}

    arrows, shafts, bends = [], [], []
    links = [(v.name, parent) for v in variables for parent in v.parents]
    for name, parent in links:
        tail, head = layout.nodes[parent], layout.nodes[name]
        others = [box for box in layout.nodes.values() if box is not tail and box is not head]
        bend = way_round(tail, head, others) if len(links) <= _MOST_ROUTED else None
        if bend:
            bends.append(bend)
            shafts.append((*_rim(tail, bend, kinds[parent]), bend.x, -bend.y))
        start = (bend.x, -bend.y) if bend else _rim(tail, head, kinds[parent])
        arrows.append((*start, *_rim(head, bend or tail, kinds[name])))
    for ends in filter(None, (arrows, shafts)):
        x0, y0, x1, y1 = zip(*ends, strict=True)
        marks.append(Segments(x0, y0, x1, y1, width=1.1, arrow=ends is arrows, colour="muted"))
    for variable in variables:
        marks += _node(variable, layout.nodes[variable.name])
    boxes = [*layout.nodes.values(), *layout.plates.values(), *bends]
    x = _extent([(box.x, box.width) for box in boxes], _LEAST_WIDTH)
    y = _extent([(-box.y, box.height) for box in boxes], _LEAST_HEIGHT)
    panel = Panel(
        marks,
        x=Axis(range=x, visible=False),
        y=Axis(range=y, visible=False),
        equal_aspect=True,
        tooltip=_TOOLTIP,
    )
    return Figure([panel], name="model graph", row_height=(y[1] - y[0]) * _LEAST_PIXELS)


def variables_of(model: Model) -> list[Variable]:
    sizes = Counter(quantity.variable for quantity in model.quantities)
    rows = max((len(likelihood.rows) for likelihood in model.likelihoods), default=0)
    plates: dict[tuple[str, ...], str] = {(): "", ("row",): f"{rows:,} rows" if rows else "rows"}
    found: dict[str, Variable] = {}
    indices = groups(model)
    # Correlated effects share a node.
    node_of = {
        name.text: ", ".join(each.text for each in line.names)
        for line in model.lines
        for name in line.names
    }
    for line in model.lines:
        if line.role in ("keep", "levels"):
            continue
        caption = " × ".join(shortened(dim, MOST_LETTERS) for dim in line.dims)
        caption += f" ({sizes[line.name]:,})" if sizes[line.name] else ""
        while line.dims not in plates and caption in plates.values():
            caption += "′"  # two long names that were shortened alike
        plate = plates.setdefault(line.dims, caption)
        # An index is shown by the plates, not by an arrow.
        uses = [node_of.get(name, name) for name in line.uses if name not in indices]
        name = node_of[line.name]
        earlier = found.get(name)
        parents = dict.fromkeys([*(earlier.parents if earlier else ()), *uses])
        kind = "observed" if earlier and earlier.kind == "observed" else line.role
        found[name] = Variable(name, kind, plate, tuple(p for p in parents if p != name))
    columns = model.table.names if model.table else ()
    for variable in list(found.values()):
        for name in variable.parents:
            if name in columns and name not in found:
                found[name] = Variable(name, "data", variable.plate or plates[("row",)], ())
    return [
        Variable(v.name, v.kind, v.plate, tuple(p for p in v.parents if p in found))
        for v in found.values()
    ]


def _place(box: Box) -> tuple[float, float, float, float]:
    return box.x, -box.y, box.width, box.height


def _node(variable: Variable, box: Box) -> list[Mark]:
    name, place = shortened(variable.name, MOST_LETTERS), _place(box)
    form: Literal["rounded", "ellipse"] = "rounded" if variable.kind == "data" else "ellipse"
    backing = Shape(*place, form, fill="paper", fill_alpha=1, colour="paper")
    match variable.kind:
        case "observed":
            return [backing, Shape(*place, form, name, "data", 0.24, colour="data")]
        case "parameter":
            return [backing, Shape(*place, form, name, colour="posterior")]
        case "definition":
            return [backing, Shape(*place, form, name, dash="dashed", colour="muted")]
    return [backing, Shape(*place, form, name, "data", 0.08, colour="muted")]


def _rim(box: Box, towards: Box, kind: str) -> tuple[float, float]:
    """Where a line to the other node leaves this one."""
    dx, dy = towards.x - box.x, towards.y - box.y
    across, down = abs(dx) / (box.width / 2 + 0.04), abs(dy) / (box.height / 2 + 0.04)
    reach = max(across, down) if kind == "data" else math.hypot(across, down)
    return box.x + dx / reach, -(box.y + dy / reach)


def _extent(spans: list[tuple[float, float]], least: float) -> tuple[float, float]:
    low, high = min(at - size / 2 for at, size in spans), max(at + size / 2 for at, size in spans)
    margin = max(0.1, (least - (high - low)) / 2)
    return low - margin, high + margin
