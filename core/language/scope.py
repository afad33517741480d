"""Everything that a built model's names stand for."""

from __future__ import annotations

from dataclasses import dataclass, field

from core.data.table import Column, Table
from core.graph import Node
from core.language.outline import Outline
from core.language.places import Factor, Levels, Rows


@dataclass(eq=False)
class Scope:
    """Filled in as a model is built. Later questions only add to its caches, from any thread."""

    outline: Outline
    table: Table | None
    lists: dict[str, Column] = field(default_factory=dict)  # typed in
    rows: dict[int, Rows] = field(default_factory=dict)  # those in use, by the whole's length
    wholes: dict[int, Rows] = field(default_factory=dict)
    factors: dict[tuple[str, int], Factor] = field(default_factory=dict)
    levels: dict[tuple[tuple[str, ...], int], Levels] = field(default_factory=dict)
    summaries: dict[str, Node] = field(default_factory=dict)  # such as "mean(weight)"
    nodes: dict[str, Node] = field(default_factory=dict)  # parameters and per-level definitions
    elements: dict[str, dict[tuple[str, ...], Node]] = field(default_factory=dict)  # cut and Rho

    def whole(self, length: int) -> Rows:
        if length not in self.wholes:
            table = self.table if length == self.outline.table_length else None
            self.wholes[length] = Rows.whole(length, table)
        return self.wholes[length]

    def used(self, length: int) -> Rows:
        return self.rows.get(length) or self.whole(length)

    def column(self, name: str) -> Column | None:
        if self.table is not None and name in self.outline.columns:
            return self.table.use(name)
        return self.lists.get(name)
