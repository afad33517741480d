"""Many figures from one fit: every plot of it, or one plot as its run went."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from core.cancel import checkpoint
from core.errors import Refusal
from core.fit import Chain, Fit
from core.plots.figure import Figure
from core.plots.kinds import PlotKind, kinds_for
from core.plots.request import PlotRequest

_FRAMES = 50


def every_figure(request: PlotRequest) -> Iterator[Figure]:
    for kind in kinds_for(request.fit):
        if kind.listed:
            checkpoint()
            yield kind.build(request)


def run_frames(kind: PlotKind, request: PlotRequest) -> Iterator[Figure]:
    """The plot as it looked while the draws came in."""
    fit = request.fit
    if not fit.is_markov:
        raise Refusal("Only a run of chains can be animated.", "Use Metropolis or NUTS.")
    longest = max(len(chain.draws) for chain in fit.chains)
    for count in np.unique(np.ceil(np.linspace(0, 1, _FRAMES + 1)[1:] ** 1.5 * longest)):
        checkpoint()
        yield kind.build(replace(request, fit=_first(fit, int(count)), summary=None))


def _first(fit: Fit, count: int) -> Fit:
    def cut(chain: Chain) -> Chain:
        stats = {name: values[:count] for name, values in chain.stats.items()}
        return replace(chain, draws=chain.draws[:count], stats=stats)

    chains = tuple(map(cut, fit.chains))
    running = any(len(chain.draws) > count for chain in fit.chains)
    return replace(fit, chains=chains, running=running, key=f"{fit.key}/replay")
