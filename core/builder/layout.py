"""Where each node and plate of a model's graph goes.

Influence flows from left to right between plates, and downwards within one, so that the arrows
that enter a plate seldom cross its nodes. One unit is the height of a row.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal, TypeVar

from core.terminal import text_width
from core.wording import shortened

_Key = TypeVar("_Key", bound=Hashable)
NODE_HEIGHT = 0.88
_ROW_IN_PLATE = 1.38
_COLUMN_GAP, _NODE_GAP, _PADDING, _CAPTION = 1.35, 0.17, 0.22, 0.55
_LETTER = 0.32
MOST_LETTERS = 17  # one very long name would shrink the whole graph


@dataclass(frozen=True)
class Variable:
    name: str
    kind: Literal["parameter", "definition", "observed", "data"]
    plate: str  # its plate's caption, or "" for a single number
    parents: tuple[str, ...]


@dataclass
class Box:
    """Centred on (x, y), with y growing downwards."""

    width: float
    height: float
    x: float = 0.0
    y: float = 0.0


@dataclass(frozen=True)
class Layout:
    nodes: Mapping[str, Box]
    plates: Mapping[str, Box]


@dataclass(eq=False)
class _Block:
    """A plate with its nodes, which are placed from its centre, or a lone node."""

    caption: str
    members: list[Variable] = field(default_factory=list)
    box: Box = field(default_factory=lambda: Box(0, 0))


def lay_out(variables: Sequence[Variable]) -> Layout:
    nodes = {
        v.name: Box(
            max(1.2, 0.65 + _LETTER * text_width(shortened(v.name, MOST_LETTERS))), NODE_HEIGHT
        )
        for v in variables
    }
    blocks: dict[tuple[str, str], _Block] = {}
    block_of: dict[str, _Block] = {}
    children: dict[str, list[str]] = defaultdict(list)
    for variable in variables:
        key = (variable.plate, "" if variable.plate else variable.name)
        block_of[variable.name] = blocks.setdefault(key, _Block(variable.plate))
        block_of[variable.name].members.append(variable)
        for parent in variable.parents:
            children[parent].append(variable.name)
    fed = {
        block: [block_of[child] for member in block.members for child in children[member.name]]
        for block in blocks.values()
    }
    right = 0.0
    placed: set[str] = set()
    for column in _layers(fed):
        wishes = []
        for block in column:
            _arrange(block, nodes, children)
            targets = [c for m in block.members for c in children[m.name] if c in placed]
            wishes.append(fmean(nodes[name].y for name in targets) if targets else 0.0)
        heights = [block.box.height + _NODE_GAP for block in column]
        width = max(block.box.width for block in column)
        for block, y in zip(column, _pack(wishes, heights), strict=True):
            block.box.x, block.box.y = right - width / 2, y
            for member in block.members:
                nodes[member.name].x += block.box.x
                nodes[member.name].y += y
                placed.add(member.name)
        right -= width + _COLUMN_GAP
    return Layout(nodes, {block.caption: block.box for block in blocks.values() if block.caption})


def _arrange(block: _Block, nodes: Mapping[str, Box], children: Mapping[str, list[str]]) -> None:
    """Size the block, and place its nodes about its centre."""
    boxes = {member.name: nodes[member.name] for member in block.members}
    if not block.caption:
        [box] = boxes.values()
        block.box = Box(box.width, box.height)
        return
    inner = {name: [child for child in children[name] if child in boxes] for name in boxes}
    layers = _layers(inner)
    if len(layers) == 1:  # nothing here feeds anything else here, so they stand in a column
        layers = [[name] for name in reversed(layers[0])]
    step = _ROW_IN_PLATE if any(inner.values()) else NODE_HEIGHT + _NODE_GAP
    for depth, layer in enumerate(layers):
        wishes = [fmean([boxes[child].x for child in inner[name]] or [0.0]) for name in layer]
        widths = [boxes[name].width + _NODE_GAP for name in layer]
        for name, x in zip(layer, _pack(wishes, widths), strict=True):
            boxes[name].x, boxes[name].y = x, ((len(layers) - 1) / 2 - depth) * step - _CAPTION / 2
    left = min(box.x - box.width / 2 for box in boxes.values())
    right = max(box.x + box.width / 2 for box in boxes.values())
    for box in boxes.values():
        box.x -= (left + right) / 2
    block.box = Box(
        max(right - left, 0.85 * _LETTER * text_width(block.caption)) + 2 * _PADDING,
        (len(layers) - 1) * step + NODE_HEIGHT + 2 * _PADDING + _CAPTION,
    )


def _layers(children: Mapping[_Key, Sequence[_Key]]) -> list[list[_Key]]:
    """Layer 0 feeds nothing, and each key comes just after the furthest one that it feeds."""
    left = dict.fromkeys(children)
    layers = []
    while left:
        # Plates can feed each other, though variables cannot; then the first written goes first.
        layer = [
            key for key in left if all(child not in left or child is key for child in children[key])
        ] or [next(iter(left))]
        layers.append(layer)
        for key in layer:
            del left[key]
    return layers


def _pack(wishes: Sequence[float], sizes: Sequence[float]) -> list[float]:
    """Centres as near to the wished ones as they can be without overlapping."""
    runs: list[list[int]] = []

    def extent(run: list[int]) -> tuple[float, float]:
        middle, size = fmean(wishes[at] for at in run), sum(sizes[at] for at in run)
        return middle - size / 2, middle + size / 2

    for at in sorted(range(len(wishes)), key=wishes.__getitem__):
        runs.append([at])
        while len(runs) > 1 and extent(runs[-2])[1] > extent(runs[-1])[0]:
            runs[-2:] = [runs[-2] + runs[-1]]
    centres = [0.0] * len(wishes)
    for run in runs:
        edge = extent(run)[0]
        for at in run:
            centres[at], edge = edge + sizes[at] / 2, edge + sizes[at]
    return centres
