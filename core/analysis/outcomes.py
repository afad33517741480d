"""An outcome, with every line that observes it, and the inputs that those lines read."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.data.table import Column
from core.distributions import Distribution, Standard
from core.errors import InputError
from core.fit import Array
from core.graph import Node
from core.language.new_data import inputs, sources
from core.model import Likelihood, Model
from core.names import Spellings
from core.wording import listed


@dataclass(frozen=True, eq=False)
class Outcome:
    """Arrays run over the rows of each line in turn. Ordered labels are numbered from 1."""

    model: Model
    lines: tuple[Likelihood, ...]

    @property
    def name(self) -> str:
        return self.lines[0].name

    @cached_property
    def rows(self) -> NDArray[np.int64]:
        return np.concatenate([line.rows for line in self.lines])

    @cached_property
    def values(self) -> Array:
        return np.concatenate([_values_of(line) for line in self.lines])

    @cached_property
    def censored(self) -> NDArray[np.bool_]:
        return self.per_row([line.censored for line in self.lines], 0) != 0

    @cached_property
    def trials(self) -> Array | None:
        """For counts of successes, the number of trials on each row, where that is known."""
        nodes = [trials_of(line.distribution) for line in self.lines]
        return self.per_row(nodes, 0) if all(node and node.is_data for node in nodes) else None

    @property
    def discrete(self) -> bool:
        return all(line.distribution.discrete for line in self.lines)

    @property
    def is_ordered(self) -> bool:
        return self.lines[0].categories is not None

    @property
    def is_binary(self) -> bool:
        return self.discrete and self.limits == (0, 1)

    @cached_property
    def limits(self) -> tuple[float, float]:
        ends = np.array(
            [own_scale(line, np.array(line.distribution.limits())) for line in self.lines]
        )
        return float(ends[:, 0].min()), float(ends[:, 1].max())

    @cached_property
    def labels(self) -> tuple[tuple[float, str], ...]:
        """Each value with its word, for an ordered outcome that is text."""
        line = self.lines[0]
        words = line.outcome and line.outcome.labels
        if not words or line.categories is None:
            return ()
        return tuple((k + 1.0, words[int(code)]) for k, code in enumerate(line.categories))

    @property
    def example(self) -> str:
        """A middling value, as one would type it."""
        middle = float(np.quantile(self.values, 0.5, method="lower"))
        return dict(self.labels).get(middle, f"{middle:.4g}" if middle % 1 else f"{middle:.0f}")

    @cached_property
    def inputs(self) -> dict[str, Column]:
        """What the lines read, in the order met; missing on the rows of a line that does not."""
        found = [inputs(self.model, line) for line in self.lines]
        direct = {
            name: replace(column, values=np.concatenate(self._parts(found, name)))
            for each in found
            for name, column in each.items()
        }
        table = self.model.table
        return direct | {
            name: Column(name, table[name].values[self.rows], table[name].labels)
            for name in self.of_levels
            if table is not None
        }

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        """Those of `inputs`, with no pass over the data."""
        return (*self._direct_names, *self.of_levels)

    @cached_property
    def _direct_names(self) -> tuple[str, ...]:
        return tuple({name: None for line in self.lines for name in sources(self.model, line)})

    @cached_property
    def of_levels(self) -> tuple[str, ...]:
        """The inputs that describe a level, and so matter only for one that the fit never saw."""
        return tuple({name: None for name in self._level_names() if name not in self._direct_names})

    def _level_names(self) -> Iterator[str]:
        table, lines = self.model.table, self.model.lines
        declared = {
            name.text: line for line in lines for name in line.names if line.role != "observed"
        }
        pending = [(name, False) for line in self.lines if line.line for name in line.line.uses]
        seen = set(pending)
        while pending and table is not None:
            name, is_of_level = pending.pop(0)
            if line := declared.get(name):
                beneath = [(used, is_of_level or bool(line.indices)) for used in line.uses]
                pending += [each for each in beneath if each not in seen]
                seen.update(beneath)
            elif is_of_level and name in table.names:
                yield name

    def _parts(self, found: list[dict[str, Column]], name: str) -> list[Array]:
        checkpoint()
        return [
            np.broadcast_to(each[name].values if name in each else np.nan, len(line.rows))
            for each, line in zip(found, self.lines, strict=True)
        ]

    def per_row(self, nodes: list[Node | None], otherwise: float) -> Array:
        """A data node for each line, as one array."""
        return np.concatenate(
            [
                np.broadcast_to(otherwise if node is None else node.value, len(line.rows))
                for node, line in zip(nodes, self.lines, strict=True)
            ]
        )


def outcomes_of(model: Model) -> dict[str, Outcome]:
    names = dict.fromkeys(line.name for line in model.likelihoods)
    return {
        name: Outcome(model, tuple(line for line in model.likelihoods if line.name == name))
        for name in names
    }


def outcome_of(model: Model, name: str | None = None) -> Outcome:
    """The outcome of that name, or else the first."""
    found = outcomes_of(model)
    name = name and Spellings(found)(name)
    if name is not None and name not in found:
        raise InputError(f"The model does not observe {name}.", f"Use {listed(list(found))}.")
    return found[name or next(iter(found))]


def own_scale(line: Likelihood, values: Array) -> Array:
    """From the scale of the line's distribution to that of `Outcome.values`."""
    return values if _is_text(line) else line.to_outcome(values)


def trials_of(distribution: Distribution) -> Node | None:
    """The n of a Binomial or its kin, even one that is truncated or has extra zeros."""
    while inner := getattr(distribution, "base", None) or getattr(distribution, "second", None):
        distribution = inner
    if isinstance(distribution, Standard) and distribution.family.arguments:
        is_count = distribution.family.arguments[0].domain == "count"
        return distribution.arguments[0] if is_count else None
    return None


def is_family(distribution: Distribution, name: str) -> bool:
    return isinstance(distribution, Standard) and distribution.family.name == name


def _is_text(line: Likelihood) -> bool:
    return line.outcome is not None and line.outcome.is_text


def _values_of(line: Likelihood) -> Array:
    source = line.observed.value if _is_text(line) or line.outcome is None else line.outcome.values
    return np.broadcast_to(source, len(line.rows))
