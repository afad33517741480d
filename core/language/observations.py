"""The same model, with the same parameters, given other observations."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from core import graph
from core.data.table import Column
from core.fit import Array
from core.graph import Dim, Node
from core.graph.vectors import GATHER, rebuild
from core.language.outcomes import log_jacobian
from core.language.places import Positions
from core.model import Likelihood, Model


def with_rows(model: Model, rows: ArrayLike | Mapping[int, ArrayLike]) -> Model:
    """Only these observations, named as in `Likelihood.rows`, in any order and with any repeats.

    A mapping gives rows for each likelihood by its position. One left with none is dropped.
    """
    kept = []
    for at, likelihood in enumerate(model.likelihoods):
        wanted = np.asarray(rows.get(at, ()) if isinstance(rows, Mapping) else rows, dtype=np.intp)
        order = np.argsort(likelihood.rows, kind="stable")
        found = np.searchsorted(likelihood.rows[order], wanted).clip(max=len(order) - 1)
        chosen = order[found][likelihood.rows[order[found]] == wanted]
        if len(chosen):
            kept.append(at_elements(likelihood, chosen))
    used = max((len(likelihood.rows) for likelihood in kept), default=0)
    return replace(model, likelihoods=tuple(kept), rows=replace(model.rows, used=used))


def repeated(model: Model, times: int) -> Model:
    """With every observation counted this many times."""
    rows = (np.tile(likelihood.rows, times) for likelihood in model.likelihoods)
    return with_rows(model, dict(enumerate(rows)))


def with_outcomes(
    model: Model, values: Mapping[int, Array], censored: Mapping[int, Array] | None = None
) -> Model:
    """Other observed values, on the scale of `Likelihood.observed`, by likelihood's position.

    They are exact unless `censored` flags them. Arguments stay as they were, even those that
    read the outcome.
    """
    likelihoods = tuple(
        _with_values(likelihood, values[at], (censored or {}).get(at))
        if at in values
        else likelihood
        for at, likelihood in enumerate(model.likelihoods)
    )
    return replace(model, likelihoods=likelihoods)


def _with_values(likelihood: Likelihood, values: Array, censored: Array | None) -> Likelihood:
    dim = likelihood.observed.dim
    shape = (dim.size,) if dim else ()
    observed = graph.data(np.reshape(values, shape), dim)
    flags = None if censored is None else graph.data(np.reshape(censored, shape) != 0, dim)
    labels = likelihood.outcome.labels if likelihood.outcome else None
    own_scale = likelihood.to_outcome(np.atleast_1d(observed.value))
    return replace(
        likelihood,
        observed=observed,
        censored=flags,
        log_jacobian=log_jacobian(likelihood.transform, observed, likelihood.distribution, flags),
        outcome=Column(likelihood.name, own_scale, labels),
    )


def at_elements(likelihood: Likelihood, chosen: Positions) -> Likelihood:
    """Rebuilt from its leaves up, so that engines see the structure that they saw before."""
    old, new = likelihood.observed.dim, Dim("row", len(chosen))
    if old is None and len(chosen) == 1:
        return likelihood
    picks = graph.index(chosen, new)

    def taken(node: Node) -> Node:
        return graph.data(np.atleast_1d(node.value)[chosen], new)

    def is_leaf(node: Node) -> bool:
        return node.dim is not old or node.is_data or node.op.llvm is None

    moved: dict[Node, Node] = {}
    indices: dict[Node, Node] = {}
    for node in graph.walk(likelihood.distribution.nodes, is_leaf) if old else ():
        if node.dim is not old:
            continue
        if node.is_data:
            moved[node] = taken(node)
        elif node.op is GATHER:
            levels, positions = node.args
            if positions not in indices:
                indices[positions] = graph.index(positions.value[chosen], new)
            moved[node] = graph.gather(levels, indices[positions])
        elif is_leaf(node):
            moved[node] = graph.gather(node, picks)
        else:
            moved[node] = rebuild(node, [moved.get(arg, arg) for arg in node.args])
    outcome = likelihood.outcome
    return replace(
        likelihood,
        observed=taken(likelihood.observed),
        distribution=likelihood.distribution.with_nodes(lambda node: moved.get(node, node)),
        rows=likelihood.rows[chosen],
        censored=likelihood.censored and taken(likelihood.censored),
        log_jacobian=likelihood.log_jacobian and taken(likelihood.log_jacobian),
        outcome=outcome and Column(outcome.name, outcome.values[chosen], outcome.labels),
    )
