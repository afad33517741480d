"""A fitted model's observed lines at new values of its inputs."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from core import graph
from core.cancel import checkpoint
from core.data.table import Column, Table
from core.errors import InputError
from core.graph import Node
from core.language import grouping, outcomes, syntax
from core.language.build import prior_of
from core.language.distributions import Binder
from core.language.evaluator import Evaluator
from core.language.formulas import Value, held
from core.language.lines import Line
from core.language.places import Factor, Levels, Place, Positions, Rows, categories
from core.language.printing import notation
from core.language.syntax import Call, Expression, Index, Name
from core.model import Likelihood, Model, Prior
from core.wording import listed, nearest


@dataclass(frozen=True, eq=False)
class NewData:
    """Nodes over the fitted model's own variables, and over those of `unseen`."""

    likelihoods: tuple[Likelihood, ...]  # those that apply to some new row; `observed` is NaN
    unseen: tuple[Prior, ...]  # for levels that the fit never saw, each after those it depends on


def at(model: Model, new: Table) -> NewData:
    """The model on the rows of `new`, or on one row if it has no columns.

    A column of `new` stands in for any data of that name, typed in or derived, and a column
    called `lag(y, 1)` for that lag. Summaries such as `mean(x)` keep their fitted values.
    """
    if new.columns and not len(new):
        raise InputError("The new table has no rows.", "Add one.")
    evaluator = _Elsewhere(model, new)
    found = []
    for fitted in model.likelihoods:
        line = fitted.line
        assert line is not None
        rows = outcomes.rows_of(evaluator, line, evaluator.rows)
        if rows is None or not rows.dim.size:
            continue
        found.append(
            replace(
                fitted,
                observed=held(np.full(rows.dim.size, np.nan), rows),
                distribution=Binder(evaluator, line, rows).distribution(line.distribution),
                rows=rows.positions,
                censored=None,
                log_jacobian=None,
                outcome=None,
            )
        )
    if model.likelihoods and not found:
        raise InputError(
            "No observed line applies to these values.", "Choose values that pass a line's if."
        )
    return NewData(tuple(found), tuple(evaluator.unseen))


def inputs(model: Model, likelihood: Likelihood) -> dict[str, Column]:
    """The columns, typed-in data and lags that a line reads, on the line's own rows."""
    scope, line = model.scope, likelihood.line
    assert scope is not None and line is not None
    length = scope.outline.lengths.get(line)
    rows = Rows(1, likelihood.rows) if length is None else scope.whole(length).at(likelihood.rows)
    evaluator = Evaluator(scope)
    found = {}
    for name, source in sources(model, likelihood).items():
        checkpoint()
        found[name] = replace(evaluator.column(source, rows), name=name)
    return found


def sources(model: Model, likelihood: Likelihood) -> dict[str, Name | Call]:
    """The inputs as they are written, which takes no pass over the data."""
    scope, line = model.scope, likelihood.line
    assert scope is not None and line is not None
    return scope.outline.sources(*filter(None, (line.value, line.condition)))


def groups(model: Model) -> frozenset[str]:
    """The names that are used as an index."""
    nodes = (node for line in model.lines for node in syntax.walk(line.value))
    indices = (part for node in nodes if isinstance(node, Index) for part in node.indices)
    declared = (index for line in model.lines for index in line.indices)
    return frozenset(part.text for part in (*indices, *declared) if isinstance(part, Name))


class _Elsewhere(Evaluator):
    def __init__(self, model: Model, new: Table) -> None:
        assert model.scope is not None
        super().__init__(model.scope)
        self.new, self.groups = new, groups(model)
        self.rows = Rows.whole(max(len(new), 1), new)
        self.fitted = Evaluator(model.scope)
        self.prior_lines = {p.name: prior.line for prior in model.priors for p in prior.parameters}
        self.unseen: list[Prior] = []
        self._new_levels: dict[Levels, Levels] = {}

    def look_up(self, name: Name, place: Place) -> Value:
        line = self.outline.declared.get(name.text)
        if line and line.indices and place and self._new_levels.get(self.levels_of(line)) is place:
            assert isinstance(place, Levels)
            return self._fresh(name, line, place)
        is_given = name.text in self.new.names and name.text not in self.outline.varying
        if isinstance(place, Rows) and is_given:
            return self._given(name.text, place)
        if isinstance(place, Rows) and self.outline.is_row(name.text):
            return held(place.positions + 1.0 + max(self.scope.rows, default=0), place)
        return super().look_up(name, place)

    def _given(self, name: str, rows: Rows) -> Value:
        column, fitted = self.new.use(name), self.scope.column(name)
        column = Column(name, rows.take(column.values), column.labels)
        if np.isnan(column.values).any() and not self.lenient:
            row = rows.describe(int(np.argmax(np.isnan(column.values))))
            raise InputError(f"{name} has no value on {row} of the new data.", "Fill it in.")
        if fitted and fitted.labels and name not in self.groups:
            factor = self.ordering(Name(name, self.outline.lines[0].span))
            factor = factor or Factor(name, fitted.labels, is_text=True)
            codes = factor.locate(column)
            if (unknown := (codes < 0) & ~np.isnan(column.values)).any():
                label = grouping.shown(column, int(np.argmax(unknown)))
                raise InputError(
                    f"{name} is never {label} in the data.",
                    f"Use one of {listed(factor.labels)}.",
                )
            column = Column(name, np.where(codes < 0, np.nan, codes), factor.labels)
        return self.wrapped(column, rows)

    def source(self, name: Name) -> Column:
        near = nearest(name.text, self.new.names)
        raise InputError(
            f"The new data give no value for {name.text}.",
            f"Is {near} meant to be {name.text}?" if near else "Add one.",
        )

    def scalar(self, name: Name, line: Line, place: Place) -> Value:
        return self.defined(line, place)  # it may rest on a typed-in value that is now a column

    def summary(self, call: Call) -> Node:
        return self.fitted.settled(lambda: self.fitted.summary(call))

    def levels_of(self, line: Line) -> Levels:
        return self.fitted.levels_of(line)

    def check_label(self, label: Column, factor: Factor, written: Expression) -> None:
        """The new rows need not have every label."""

    def lagged(self, call: Call, place: Place) -> Value:
        name = notation(call)
        if isinstance(place, Rows) and name in self.new.names:
            return self._given(name, place)
        value = super().lagged(call, place)
        if np.isnan(value.value if isinstance(value, Node) else value.values).any():
            raise InputError(
                f"The new data give no value for {name}.", f"Add a column called {name}."
            )
        return value

    def whole(self, rows: Rows) -> Rows:
        return self.rows

    def at_levels(self, index: Index, line: Line, place: Place) -> Value:
        levels = self.levels_of(line)
        columns = [self.index_value(part, place) for part in index.indices]
        seen = _find(columns, levels)
        dim = place.dim if place and seen.ndim else None
        fitted = graph.gather(self.scope.nodes[index.name.text], graph.index(seen.clip(0), dim))
        if (seen >= 0).all():
            return fitted
        fresh = self._beyond(levels, line)
        unseen = _find(columns, fresh)
        if ((seen < 0) & (unseen < 0)).any():
            return super().at_levels(index, line, place)  # which says what is wrong
        values = self.named(index.name, fresh)
        assert isinstance(values, Node)
        drawn = graph.gather(values, graph.index(unseen.clip(0), dim))
        return graph.where(graph.data(seen >= 0, dim), fitted, drawn)

    def _beyond(self, levels: Levels, line: Line) -> Levels:
        """The levels, or their combinations, that the new rows have and the fit did not."""
        if levels not in self._new_levels:
            columns = [self.column(index, self.rows) for index in line.indices]
            factors = tuple(map(_widened, levels.factors, columns))
            codes = np.array([f.locate(c) for f, c in zip(factors, columns, strict=True)])
            is_new = (_find(columns, levels) < 0) & (codes >= 0).all(axis=0)
            distinct, inverse = np.unique(codes[:, is_new], axis=1, return_inverse=True)
            members = np.full(self.rows.dim.size, -1)
            members[is_new] = inverse.ravel()
            self._new_levels[levels] = Levels(factors, tuple(distinct), self.rows, members)
        return self._new_levels[levels]

    def _fresh(self, name: Name, line: Line, levels: Levels) -> Value:
        if line.role != "parameter":
            return self.as_node(self.defined(line, levels), name, levels)
        prior = prior_of(self, self.prior_lines[name.text] or line, levels)
        self.unseen.append(prior)
        self.known.update(((result.name, levels), result.node) for result in prior.parameters)
        return self.known[name.text, levels]


def _widened(factor: Factor, column: Column) -> Factor:
    extra = [label for label in categories(column)[0] if factor.position(label) < 0]
    return Factor(factor.name, (*factor.labels, *extra), factor.is_text or column.is_text)


def _find(columns: list[Column], levels: Levels) -> Positions:
    """The element of `levels` that has these labels, or -1."""
    shape = tuple(len(factor.labels) + 1 for factor in levels.factors)
    pairs = zip(levels.factors, columns, strict=True)
    codes = np.broadcast_arrays(*(f.locate(c).reshape(np.shape(c.values)) for f, c in pairs))
    wanted = np.ravel_multi_index(codes, shape, mode="wrap")
    held_keys = np.append(np.ravel_multi_index(levels.codes, shape), np.prod(shape))
    found = np.searchsorted(held_keys, wanted)
    return np.where(held_keys[found] == wanted, found, -1)
