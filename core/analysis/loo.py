"""How well a fit predicts rows that it has not seen."""

from __future__ import annotations

from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from core.analysis.criteria import Criteria, criteria
from core.analysis.posterior import draws_of, observed_model_of
from core.diagnostics.chains import as_block
from core.diagnostics.ess import ess_basic
from core.errors import Refusal
from core.fit import Array, Fit
from core.simulate import log_likelihood_blocks

_MOST_DRAWS = 20_000
_known: WeakKeyDictionary[Fit, Criteria] = WeakKeyDictionary()


def loo(fit: Fit) -> Criteria:
    """PSIS-LOO and WAIC. Rows are in the order of the model's observed lines."""
    model = observed_model_of(fit, "predict")
    if fit.settings.prior_only:
        raise Refusal(
            "This fit ignores the data, so no row can be left out of it.",
            "Run it again with the data.",
        )
    if fit not in _known:
        sample = draws_of(fit).thinned(_MOST_DRAWS)
        efficiency = partial(relative_efficiency, sample.chain_lengths)
        blocks = log_likelihood_blocks(model, model.bind(sample.points))
        by_row = (np.ascontiguousarray(block.T) for _, _, block in blocks)
        _known[fit] = criteria(by_row, efficiency if sample.is_markov else None)
    return _known[fit]


def relative_efficiency(chain_lengths: tuple[int, ...], likelihoods: Array) -> Array:
    chains = np.split(likelihoods.T, np.cumsum(chain_lengths)[:-1])
    block = as_block(chains)
    return ess_basic(block) / max(block[0].size, 1)
