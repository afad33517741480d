"""How well a fit predicts rows that it has not seen."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from core.analysis.criteria import Criteria, Score, criteria
from core.analysis.posterior import draws_of, fitted_model_of
from core.cancel import checkpoint
from core.diagnostics.chains import as_block
from core.diagnostics.ess import ess_basic
from core.errors import InputError
from core.fit import Array, Fit
from core.graph import walk
from core.graph.vectors import GATHER
from core.language.observations import at_elements, with_rows
from core.model import Likelihood, Model
from core.running import fit_model
from core.simulate import log_likelihood_blocks

_MOST_DRAWS = 20_000
_MOST_REFITS, _FEW_ROWS = 20, 5
_REFIT_POINTS = 2_000_000  # of all the refitted grids together
_known: WeakKeyDictionary[Fit, Criteria] = WeakKeyDictionary()


def loo(fit: Fit) -> Criteria:
    """PSIS-LOO and WAIC. Rows are in the order of the model's observed lines."""
    model = fitted_model_of(fit, "leave out")
    if fit not in _known:
        sample = draws_of(fit).thinned(_MOST_DRAWS)
        efficiency = partial(relative_efficiency, sample.chain_lengths)
        lines, places = _distinct(model)
        blocks = log_likelihood_blocks(replace(model, likelihoods=lines), model.bind(sample.points))
        by_row = (np.ascontiguousarray(block.T) for _, _, block in blocks)
        found = criteria(by_row, efficiency if sample.is_markov else None).at(places)
        _known[fit] = _with_refits(fit, model, found)
    return _known[fit]


def _distinct(model: Model) -> tuple[tuple[Likelihood, ...], NDArray[np.intp]]:
    """One of each set of rows that are alike, as a survey's often are, and each row's place."""
    lines, places = list[Likelihood](), []
    for line in model.likelihoods:
        _, first, kinds = np.unique(_kinds(line), return_index=True, return_inverse=True)
        checkpoint()
        places.append(kinds + sum(len(each.rows) for each in lines))
        lines.append(at_elements(line, first))
    return tuple(lines), np.concatenate(places)


def _kinds(line: Likelihood) -> NDArray[np.intp]:
    """A number for each row, the same for rows whose log likelihood is the same function."""
    dim, count = line.observed.dim, len(line.rows)
    kinds = np.zeros(count, np.intp)
    for node in walk([line.log_density], lambda node: node.is_data or node.dim is not dim):
        if dim is None or node.dim is not dim:
            continue
        if node.is_data:
            checkpoint()
            codes = np.unique(node.value, return_inverse=True)[1]
            checkpoint()
            kinds = np.unique(kinds * count + codes, return_inverse=True)[1]
        if kinds.max() == count - 1 or not (node.is_data or node.op.llvm or node.op is GATHER):
            return np.arange(count)
    return kinds


def _with_refits(fit: Fit, model: Model, found: Criteria) -> Criteria:
    """With a marginal likelihood, a doubtful row's score is its ratio to the one without that row.

    A count parameter makes every row doubtful: one row can rule a value out, and no reweighting of
    the draws can bring that value back. So does having few rows, since k then often looks too low.
    """
    has_count = any(q.discrete and q.is_parameter for q in model.quantities)
    worst = np.argsort(found.loo.pointwise)
    all_are = has_count or len(worst) <= _FEW_ROWS
    doubtful = worst[(found.pareto_k[worst] > found.k_limit) | all_are][:_MOST_REFITS]
    if fit.log_marginal_likelihood is None or not len(doubtful):
        return found
    rows = [(at, row) for at, line in enumerate(model.likelihoods) for row in line.rows]
    pointwise, refitted = found.loo.pointwise.copy(), []
    for place in doubtful[: int(_REFIT_POINTS // np.size(fit.details.get("masses", 0)))]:
        which, row = rows[place]
        others = {
            at: x.rows[(x.rows != row) | (at != which)] for at, x in enumerate(model.likelihoods)
        }
        rest: float | None = 0.0
        if len(rows) > 1:
            try:
                settings = replace(fit.settings, engine=fit.engine, draws=1)
                rest = fit_model(with_rows(model, others), settings).log_marginal_likelihood
            except InputError:
                continue
        if rest is not None:
            pointwise[place] = fit.log_marginal_likelihood - rest
            refitted.append(int(place))
    penalty = found.loo.pointwise + found.loo.pointwise_penalty - pointwise
    return replace(found, loo=Score(pointwise, penalty), refitted=tuple(refitted))


def relative_efficiency(chain_lengths: tuple[int, ...], likelihoods: Array) -> Array:
    chains = np.split(likelihoods.T, np.cumsum(chain_lengths)[:-1])
    block = as_block(chains)
    return ess_basic(block) / max(block[0].size, 1)
